package commands

import (
	"context"
	"errors"
	"slices"

	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/workspace/proposal"
)

// The decisions that change a proposal and no file.
func init() {
	declareDecision("restore", "Take a rejection back", event.Restored, Restore)
	declareDecision("editHunk", "Give a hunk other new lines, before accepting it", event.Edited, EditHunk)
}

// Restore makes rejected hunks pending again.
func Restore(ctx context.Context, e *project.Env, ref project.HunkRef) (*Decision, error) {
	d, err := e.Proposals.Reopen(ctx, e.Workspace, ref.ID, ref.Choice())
	return decided(e, event.Restored, d, err)
}

// EditHunkArgs names one hunk, and the lines that are to be its new side.
type EditHunkArgs struct {
	project.HunkRef
	Lines []string `json:"lines"` // without their endings; an empty list only removes
}

// EditHunk stores the proposal's next revision, in which one hunk has the user's lines.
func EditHunk(ctx context.Context, e *project.Env, a EditHunkArgs) (*Decision, error) {
	if a.Lines == nil {
		return nil, errors.New("give the hunk's new lines")
	}
	p, err := e.Proposals.EditHunk(ctx, e.Workspace, a.ID, a.Choice(), a.Lines)
	if err != nil {
		return nil, err
	}
	d := proposal.Decision{Proposal: p, Hunks: a.Hunks}
	for _, f := range p.Files {
		if slices.ContainsFunc(f.Hunks, func(h proposal.Hunk) bool { return slices.Contains(a.Hunks, h.Number) }) {
			d.Paths = append(d.Paths, f.Path)
		}
	}
	return decided(e, event.Edited, d, nil)
}
