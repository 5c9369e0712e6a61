package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// maxRecap bounds a diff that is quoted to the model.
const maxRecap = 32 << 10

// edits follows a turn's draft: where it started, its last check, and the proposal
// that it became.
type edits struct {
	draft  *workspace.Draft
	viewer *tools.Viewer // shows the draft to the model

	base         *proposal.Proposal // whose pending hunks the draft started with, if any
	start        []workspace.Change // what the draft held then
	pendingPatch string             // the same, as a patch
	undecided    []int              // the hunks of base that were pending when the turn took it up

	saved []workspace.Change // what the draft held at the last checkpoint

	early []workspace.Change // what the draft held when base was proposed from it in mid-turn, if it was

	check   *proposal.Check
	checked []workspace.Change // what the draft held for that check

	proposal *proposal.Proposal
	applied  bool
}

// buildOn notes that the draft now holds the pending hunks of p.
func (e *edits) buildOn(p *proposal.Proposal) {
	e.base, e.start = p, e.draft.Changes()
}

// startOver empties the draft, once its proposal has been decided.
func (e *edits) startOver() {
	e.draft.Reset()
	e.base, e.start, e.check = nil, nil, nil
}

// changed reports whether the draft differs from what it started with.
func (e *edits) changed() bool { return !slices.Equal(e.start, e.draft.Changes()) }

func (e *edits) changedPaths() (paths []string) {
	for _, c := range e.draft.Changes() {
		paths = append(paths, c.Path)
	}
	return paths
}

// currentCheck returns the last check if that was of the draft and its packages as they are now.
func (t *turn) currentCheck() *proposal.Check {
	if t.check == nil || !slices.Equal(t.checked, t.draft.Changes()) || t.Shell.InstalledSince(t.check.Started) {
		return nil
	}
	return t.check
}

// openDraft starts the turn's draft, on top of what is still pending of the
// conversation's last proposal. It returns what the model must be told about
// the fate of its earlier edits.
func (t *turn) openDraft() (recap string, err error) {
	t.draft = t.Workspace.NewDraft()
	p := t.args.refines
	if p == nil && t.state.Proposal != "" {
		p, err = t.Proposals.Find(t.Workspace, t.state.Proposal, proposal.Choice{})
	}
	if errors.Is(err, proposal.ErrNotFound) || errors.Is(err, proposal.ErrElsewhere) {
		return "Files may have changed since your last turn; read them before you edit.\n\n", nil
	}
	if p == nil {
		return "", err
	}

	status := t.Proposals.Status(t.Workspace, p)
	if accepted := status.Numbers(proposal.Accepted); len(accepted) > 0 {
		recap = "The user accepted your earlier edits, so they are in the files, apart from any that are listed below.\n\n"
	}
	recap += quoteHunks("The user rejected these edits; they are not in the files:", p, status.Numbers(proposal.Rejected))
	pending := status.Numbers(proposal.Pending)
	if len(pending) == 0 {
		return recap, nil
	}
	var conflicts []int
	t.draft, conflicts, err = p.Draft(t.Workspace)
	if err != nil {
		return "", err
	}
	t.buildOn(p)
	t.undecided = slices.Clone(pending)
	pending = slices.DeleteFunc(pending, func(n int) bool { return slices.Contains(conflicts, n) })
	if len(pending) > 0 {
		t.pendingPatch = p.Patch(pending...)
	}
	if p.ID != t.state.Proposal || t.editedByUser(p) {
		recap += quoteHunks("These edits are already in your draft:", p, pending)
	}
	return recap + quoteHunks("The user has since changed the lines of these edits, so they are not in your draft. "+
		"Make them again on the current text, keeping what the user wrote:", p, conflicts), nil
}

// editedByUser reports whether the user has rewritten a hunk of p since the last turn.
func (t *turn) editedByUser(p *proposal.Proposal) bool {
	for _, e := range slices.Backward(t.session.Events()) {
		switch data := e.Data.(type) {
		case event.TurnStarted:
			return false
		case event.Decided:
			if data.Action == event.Edited && data.Proposal == p.ID {
				return true
			}
		}
	}
	return false
}

// quoteHunks returns a sentence with the diff of some hunks, or "" for no hunks.
func quoteHunks(sentence string, p *proposal.Proposal, hunks []int) string {
	if len(hunks) == 0 {
		return ""
	}
	return sentence + "\n" + fenced("diff", fmt.Sprintf("%.*s", maxRecap, p.Diff(hunks...).Text)) + "\n"
}

// store saves the draft as a proposal, and what a later turn needs.
func (t *turn) store(ctx context.Context, incomplete string) error {
	err := t.propose(ctx, incomplete)
	if t.saved != nil && (err == nil || t.proposal != nil) {
		err = errors.Join(err, t.session.DropDraft())
	}
	t.state.Rules = t.gate.Rules()
	t.state.ShownStandIn = t.draft.RefusesStandIns()
	t.state.Proposal = ""
	if p := cmp.Or(t.proposal, t.base); p != nil {
		t.state.Proposal = p.ID
	}
	if !t.args.plans() {
		t.state.Comment = nil
	}
	return errors.Join(err, t.session.SetState(t.state))
}

// propose stores the draft, unless it is as it started.
func (t *turn) propose(ctx context.Context, incomplete string) (err error) {
	t.followDecisions()
	completesBase := incomplete == "" && t.resumesBase()
	switch {
	case t.isProposedEarly():
		t.proposal, err = t.AddVerdict(ctx, t.draft, t.base, t.currentCheck())
	case t.changed() || t.early != nil || completesBase:
		meta := t.meta(ctx)
		meta.Check, meta.Incomplete = t.currentCheck(), incomplete
		t.proposal, err = t.Propose(ctx, t.draft, meta, t.base)
	default:
		return nil
	}
	t.base, t.early, t.applied = nil, nil, false
	return err
}

// resumesBase reports whether the turn goes on with edits that are incomplete only because their turn
// was stopped. If it finishes with nothing to add, they are all of the work.
func (t *turn) resumesBase() bool {
	return t.args.Action == Continue && t.base != nil && (t.base.Incomplete == whyCancelled || t.base.Incomplete == whyKilled)
}

// meta returns what a proposal of the draft says about itself, apart from its verdict.
func (t *turn) meta(ctx context.Context) proposal.Meta {
	out := t.agent.Result()
	meta := proposal.Meta{Summary: cmp.Or(out.Final, t.subject()), Session: t.session.ID, Comment: t.state.Comment}
	meta.Pictures, meta.Restorable = t.eyes.Pictures(ctx, t.base), t.undecided
	if t.web != nil {
		meta.Sources = t.web.Sources(out.Text + "\n" + out.Final)
	}
	if t.base != nil {
		for _, url := range t.base.Sources {
			if !slices.Contains(meta.Sources, url) {
				meta.Sources = append(meta.Sources, url)
			}
		}
	}
	return meta
}

// subject is the latest request that says what the work is.
func (t *turn) subject() string {
	for _, turn := range slices.Backward(t.session.Turns) {
		if !turn.FollowsUp {
			return turn.Prompt
		}
	}
	if t.base != nil {
		return t.base.Summary
	}
	return t.args.request()
}

// autoAccept applies the proposal for a user who has asked not to review.
func (t *turn) autoAccept(ctx context.Context) error {
	p := t.proposal
	if p == nil || t.applied || t.Config.ReviewMode != policy.Never || t.args.Propose {
		return nil
	}
	if p.Incomplete != "" {
		return errors.New("the proposal is incomplete: " + p.Incomplete)
	}
	if c := p.Check; c != nil && c.Outcome != proposal.Passed {
		return fmt.Errorf("the check did not pass (%s: %s)\n%s", c.Command, c.Outcome, strings.TrimSpace(c.Output))
	}
	d, err := t.Proposals.Accept(ctx, t.Workspace, p.ID, proposal.Choice{Revision: p.Revision}, t.Applier())
	if err != nil {
		return err
	}
	t.applied = true
	t.Emit(event.Decided{Proposal: p.ID, Action: event.Accepted, Hunks: d.Hunks, Paths: d.Paths})
	t.warnOfErrors(p)
	if due := t.OfferInstall(ctx, d.Proposal); due != "" {
		t.Warn("the edits need packages that your own files lack; install them with `" + due + "`")
	}
	return nil
}
