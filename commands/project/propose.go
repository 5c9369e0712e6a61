package project

import (
	"cmp"
	"context"
	"errors"
	"time"

	"pillion/engines/agent/event"
	"pillion/engines/prose"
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
	p, err := e.store(ctx, d, meta, base)
	if p != nil {
		p = e.followTyping(ctx, d, p)
		e.recordShell(p)
		e.Emit(proposedEvent(p))
	}
	return p, cmp.Or(err, checkErr)
}

// ProposeUncompiled stores a draft whose diagnostics are still being made, and says so. Call AddVerdict when they are.
func (e *Env) ProposeUncompiled(
	ctx context.Context, d *workspace.Draft, meta proposal.Meta, base *proposal.Proposal,
) (*proposal.Proposal, error) {
	meta.Diagnostics = unchecked(d, "it is still being compiled")
	p, err := e.store(ctx, d, meta, base)
	if p != nil {
		e.recordShell(p)
		e.Emit(proposedEvent(p))
	}
	return p, err
}

// ProposeLeftovers stores edits that belong to no job, without waiting for a verdict. It returns nil if there are none.
func (e *Env) ProposeLeftovers(d *workspace.Draft, meta proposal.Meta) (*proposal.Proposal, error) {
	if len(d.Changes()) == 0 {
		return nil, nil
	}
	meta.Diagnostics = unchecked(d, "it was edited outside a turn")
	return e.Proposals.Create(d, meta)
}

// unchecked returns diagnostics that give one reason for each file of a draft.
func unchecked(d *workspace.Draft, why string) *proposal.Diagnostics {
	found := &proposal.Diagnostics{State: proposal.NotChecked, Started: time.Now()}
	for _, change := range d.Changes() {
		found.Unchecked = append(found.Unchecked, proposal.Unchecked{Path: change.Path, Why: why})
	}
	return found
}

// AddVerdict gives a proposal from ProposeUncompiled the diagnostics of its draft, and a check if that is not nil.
// It keeps the revision, and so what the user has decided meanwhile.
func (e *Env) AddVerdict(ctx context.Context, d *workspace.Draft, p *proposal.Proposal, c *proposal.Check) (*proposal.Proposal, error) {
	judged, err := e.Proposals.SetDiagnostics(context.WithoutCancel(ctx), d, p.ID, p.Revision, e.Diagnose(ctx, d))
	if err == nil && c != nil {
		judged, err = e.Proposals.SetCheck(context.WithoutCancel(ctx), d, p.ID, p.Revision, c)
	}
	switch {
	case errors.Is(err, proposal.ErrStale): // the user has edited a hunk, and this verdict is of the older text
		return e.Proposals.Get(p.ID)
	case err != nil:
		return p, err
	}
	e.recordShell(judged)
	return judged, nil
}

// store saves a draft as a new proposal, or as the next revision of base.
func (e *Env) store(ctx context.Context, d *workspace.Draft, meta proposal.Meta, base *proposal.Proposal) (*proposal.Proposal, error) {
	meta.Summary = prose.Headline(meta.Summary)
	if base == nil {
		return e.Proposals.Create(d, meta)
	}
	return e.Proposals.Revise(context.WithoutCancel(ctx), base.ID, d, meta)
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
