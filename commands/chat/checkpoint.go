package chat

import (
	"context"
	"errors"
	"slices"
	"strings"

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

	meta := proposal.Meta{Summary: t.subject(), Session: t.session.ID, Incomplete: whyKilled}
	rejected := t.rejectedSinceTheKill()
	p, err := t.Propose(ctx, draft, meta, t.pendingProposal())
	if p == nil && err != nil {
		return err
	}
	if p != nil {
		t.state.Proposal = p.ID
		err = errors.Join(err, t.rejectAgain(ctx, p, rejected))
	}
	return errors.Join(err, t.session.SetState(t.state), t.session.DropDraft())
}

// rejectedSinceTheKill returns the rejected hunks of the proposal that the killed turn built on.
// Its saved draft still has them.
func (t *turn) rejectedSinceTheKill() (keys []string) {
	if t.state.Proposal == "" || t.session.Turns[len(t.session.Turns)-1].Pending == "" {
		return nil
	}
	p, err := t.Proposals.Find(t.Workspace, t.state.Proposal, proposal.Choice{})
	if err != nil {
		return nil
	}
	rejected := t.Proposals.Status(t.Workspace, p).Numbers(proposal.Rejected)
	for _, h := range p.Diff().Hunks {
		if slices.Contains(rejected, h.Number) {
			keys = append(keys, hunkKey(p, h))
		}
	}
	return keys
}

// rejectAgain rejects the hunks of p that have one of the keys.
func (t *turn) rejectAgain(ctx context.Context, p *proposal.Proposal, keys []string) error {
	var again []int
	for _, h := range p.Diff().Hunks {
		if slices.Contains(keys, hunkKey(p, h)) {
			again = append(again, h.Number)
		}
	}
	if len(again) == 0 {
		return nil
	}
	_, err := t.Proposals.Reject(ctx, t.Workspace, p.ID, proposal.Choice{Hunks: again})
	if errors.Is(err, proposal.ErrNothing) {
		return nil
	}
	return err
}

// hunkKey is equal for the same change in two proposals, whatever its number.
func hunkKey(p *proposal.Proposal, h proposal.DiffHunk) string {
	_, lines, _ := strings.Cut(h.Text, "\n")
	return p.Files[h.File].Path + "\n" + lines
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
