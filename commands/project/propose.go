package project

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"pillion/engines/agent/event"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// Propose stores a draft as a proposal. Every proposal is made here, so each has
// the same verdict: it gets its diagnostics, and the check runs unless meta has its
// outcome for this draft, or says that the work was cut off.
// With a base, the proposal is that one's next revision.
//
// It returns nil if the draft changes nothing. A cancelled check does not lose the
// draft: the proposal then comes with the error.
func (e *Env) Propose(ctx context.Context, d *workspace.Draft, meta proposal.Meta, base *proposal.Proposal) (*proposal.Proposal, error) {
	meta.Diagnostics = e.Diagnose(ctx, d)
	var checkErr error
	if meta.Check == nil && meta.Incomplete == "" && ctx.Err() == nil && len(d.Changes()) > 0 {
		meta.Check, checkErr = e.RunCheck(ctx, d)
	}
	meta.Summary = Headline(meta.Summary)

	var p *proposal.Proposal
	var err error
	if base == nil {
		p, err = e.Proposals.Create(d, meta)
	} else {
		p, err = e.Proposals.Revise(context.WithoutCancel(ctx), base.ID, d, meta)
	}
	if p != nil {
		p = e.followTyping(ctx, d, p)
		e.recordShell(p)
		e.Emit(proposedEvent(p))
	}
	return p, cmp.Or(err, checkErr)
}

func proposedEvent(p *proposal.Proposal) event.Proposed {
	data := event.Proposed{
		Proposal: p.ID, Revision: p.Revision, Summary: p.Summary, Hunks: p.Hunks(),
		Check: p.Check, Diagnostics: p.Diagnostics, Incomplete: p.Incomplete,
	}
	for _, f := range p.Files {
		if len(f.Hunks) > 0 {
			data.Paths = append(data.Paths, f.Path)
		}
	}
	return data
}

// Headline returns the start of text's first line.
func Headline(text string) string {
	const most = 120
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if short := fmt.Sprintf("%.*s", most, line); short != line {
		return short + "…"
	}
	return strings.TrimSpace(line)
}
