package chat

import (
	"context"
	"errors"
	"slices"

	"pillion/workspace/proposal"
)

// checkpoint saves the draft before a wait, if it has changed, so that it outlives a kill.
func (t *turn) checkpoint() {
	changes := t.draft.Changes()
	if !t.changed() && t.saved == nil || slices.Equal(changes, t.saved) {
		return
	}
	t.saved = changes
	if err := t.session.SaveDraft(t.Root, changes); err != nil {
		t.Warn("the edits so far could not be saved: " + err.Error())
	}
}

// recoverDraft makes an incomplete proposal of what a killed turn had edited. This turn
// then goes on from it, as it would after a cancel.
func (t *turn) recoverDraft(ctx context.Context) error {
	changes, err := t.session.SavedDraft(t.Root)
	draft := t.Workspace.NewDraft()
	if err == nil {
		err = draft.Absorb(changes)
	}
	if err != nil {
		t.Warn("the edits of the turn that was stopped are lost: " + err.Error())
		return t.session.DropDraft()
	}
	if len(changes) == 0 {
		return nil
	}

	meta := proposal.Meta{Summary: t.subject(), Session: t.session.ID, Incomplete: "pillion was stopped before the turn ended"}
	p, err := t.Propose(ctx, draft, meta, t.pendingProposal())
	if p == nil && err != nil {
		return err
	}
	if p != nil {
		t.state.Proposal = p.ID
	}
	return errors.Join(err, t.session.SetState(t.state), t.session.DropDraft())
}

// pendingProposal returns the conversation's last proposal, if a hunk of it is pending.
func (t *turn) pendingProposal() *proposal.Proposal {
	if t.state.Proposal == "" {
		return nil
	}
	p, err := t.Proposals.Find(t.Workspace, t.state.Proposal, proposal.Choice{})
	if err != nil || len(t.Proposals.Status(t.Workspace, p).Numbers(proposal.Pending)) == 0 {
		return nil
	}
	return p
}
