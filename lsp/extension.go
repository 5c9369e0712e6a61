package lsp

import (
	"context"
	"fmt"
	"slices"

	"go.lsp.dev/jsonrpc2"

	"pillion/lsp/review"
	"pillion/workspace/proposal"
)

// The pillion/… extension. docs/lsp.md is its contract.
const (
	methodState = "pillion/state"
	methodText  = "pillion/text"
	methodEvent = "pillion/event"
	methodDone  = "pillion/done"
	methodDiff  = "pillion/diff"
)

type textParams struct {
	Job  string `json:"job"`
	Text string `json:"text"`
}

type diffParams struct {
	Proposal string `json:"proposal"`
	Path     string `json:"path"`
}

type diffResult struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// diff returns a file's text as it is, and with its pending hunks accepted.
func (s *server) diff(ctx context.Context, p *diffParams) (*diffResult, error) {
	jsonrpc2.Async(ctx) // it reads files
	if err := s.publisher.settle(ctx); err != nil {
		return nil, err
	}
	r := s.reviews.List().Get(p.Proposal)
	if r == nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "there is no proposal %q", p.Proposal)
	}
	i := slices.IndexFunc(r.Files, func(f proposal.File) bool { return len(f.Hunks) > 0 && (f.Path == p.Path || f.From == p.Path) })
	if i < 0 || p.Path == "" {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "proposal %s does not change %q", r.ID, p.Path)
	}
	first := r.Located[r.Files[i].Hunks[0].Number-1]
	before, err := r.Workspace.Lookup(first.Path)
	after := before
	if pending := r.ByPath[first.AbsPath].Numbers(review.Pending); pending != nil && err == nil {
		target := first.Path
		if first.Kind == proposal.Move && first.Shown() == review.Pending {
			target = r.Files[i].Path
		}
		draft, _, draftErr := r.Draft(r.Workspace, pending...)
		err = draftErr
		if err == nil {
			after, err = draft.Lookup(target)
		}
	}
	if err != nil {
		return nil, jsonrpc2.NewError(requestFailed, err.Error())
	}
	result := &diffResult{before.Text, after.Text}
	if before.Binary() {
		result.Before = fmt.Sprintf("(%d bytes of binary data)\n", len(before.Text))
	}
	if after.Binary() {
		result.After = fmt.Sprintf("(%d bytes of binary data)\n", len(after.Text))
	}
	return result, nil
}
