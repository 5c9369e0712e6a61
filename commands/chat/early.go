package chat

import (
	"context"
	"slices"
	"time"

	"pillion/commands/job"
	"pillion/engines/agent/policy"
	"pillion/workspace/proposal"
)

// A slow compiler must not keep the user from reading the edits. In an editor they
// are then proposed early, and the proposal gets its verdict afterwards.

// patience is how long a draft is compiled before it is proposed without the outcome.
const patience = 3 * time.Second

// diagnoseOrProposeEarly compiles the draft, and proposes it meanwhile if that takes long.
func (t *turn) diagnoseOrProposeEarly(ctx context.Context) *proposal.Diagnostics {
	if _, inEditor := t.Host.(job.Editor); !inEditor || t.Config.ReviewMode == policy.Never {
		return t.Diagnose(ctx, t.draft)
	}
	found := make(chan *proposal.Diagnostics, 1)
	go func() { found <- t.Diagnose(ctx, t.draft) }()
	select {
	case diagnostics := <-found:
		return diagnostics
	case <-time.After(patience):
	}
	if t.changed() && !t.isProposedEarly() {
		if p, err := t.ProposeUncompiled(ctx, t.draft, t.meta(ctx), t.base); p != nil && err == nil { // or else at the turn's end
			t.base, t.early = p, t.draft.Changes()
			view := t.View(p) // any rejected hunk that it has was rejected during this turn
			t.undecided = slices.Concat(view.Numbers(proposal.Pending), view.Numbers(proposal.Rejected))
		}
	}
	return <-found
}

// isProposedEarly reports whether the draft, as it is now, is the proposal t.base.
func (t *turn) isProposedEarly() bool {
	return t.early != nil && slices.Equal(t.early, t.draft.Changes())
}

// decidedEarly reports whether the user has accepted or rejected a part of an early proposal.
func (t *turn) decidedEarly() bool {
	if !t.isProposedEarly() {
		return false
	}
	latest, err := t.Proposals.Find(t.Workspace, t.base.ID, proposal.Choice{})
	return err == nil && len(t.View(latest).Numbers(proposal.Pending)) < t.base.Hunks()
}
