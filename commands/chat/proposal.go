package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/commands/project"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/session"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// maxRecap bounds a diff that is quoted to the model.
const maxRecap = 32 << 10

const redoConflicts = "Redo the edits that no longer apply."

// openDraft starts the turn's draft, on top of what is still pending of the
// conversation's last proposal. It returns what the model must be told about
// the fate of its earlier edits.
func (t *turn) openDraft(lastID string) (recap string, err error) {
	t.draft = t.Workspace.NewDraft()
	p := t.args.refines
	if p == nil && lastID != "" {
		if p, err = t.Proposals.Get(lastID); errors.Is(err, proposal.ErrNotFound) {
			return "Files may have changed since your last turn; read them before you edit.\n\n", nil
		}
	}
	if p == nil {
		return "", err
	}

	var b strings.Builder
	tell := func(what string, hunks []int) {
		if len(hunks) > 0 {
			fmt.Fprintf(&b, "%s\n%s\n", what, fenced("diff", fmt.Sprintf("%.*s", maxRecap, p.Diff(hunks...).Text)))
		}
	}
	status := t.Proposals.Status(t.Workspace, p)
	tell("The user rejected these edits; they are not in the files:", status.Numbers(proposal.Rejected))
	if pending := status.Numbers(proposal.Pending); len(pending) > 0 {
		var conflicts []int
		if t.draft, conflicts, err = p.Draft(t.Workspace); err != nil {
			return "", err
		}
		t.base, t.start = p, t.draft.Changes()
		if p.ID != lastID {
			tell("These edits are already in your draft:", slices.DeleteFunc(pending, func(n int) bool { return slices.Contains(conflicts, n) }))
		}
		tell("The user has since changed the lines of these edits, so they are not in your draft. "+
			"Make them again on the current text, keeping what the user wrote:", conflicts)
	}
	return b.String(), nil
}

// store saves the draft as a proposal, and what a later turn needs.
func (t *turn) store(ctx context.Context) error {
	err := t.propose(ctx)
	if t.proposal == nil && t.base != nil && t.args.refines == nil {
		t.Warn(fmt.Sprintf("proposal %s, from an earlier turn, is still waiting for review", t.base.ID))
	}
	state := session.State{Root: t.Workspace.Root(), Rules: t.agent.Gate.Rules()}
	if p := cmp.Or(t.proposal, t.base); p != nil {
		state.Proposal = p.ID
	}
	if state.Proposal == "" && len(state.Rules) == 0 && t.session.State.Root == "" {
		return err
	}
	return errors.Join(err, t.session.SetState(state))
}

// propose stores the draft, unless it is as it started.
func (t *turn) propose(ctx context.Context) (err error) {
	if slices.Equal(t.start, t.draft.Changes()) {
		return nil
	}
	out := t.agent.Outcome
	meta := proposal.Meta{Summary: cmp.Or(out.Final, t.subject()), Comment: t.args.Comment}
	if t.applied = false; slices.Equal(t.checked, t.draft.Changes()) {
		meta.Check = t.check
	}
	if t.args.Unsaved == nil {
		meta.Session = t.session.ID
	}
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
	t.proposal, err = t.Propose(ctx, t.draft, meta, t.base)
	t.base = nil
	return err
}

// subject is the latest request that says what the work is.
func (t *turn) subject() string {
	for _, turn := range slices.Backward(t.session.Turns) {
		if turn.Prompt != RunPlan && turn.Prompt != redoConflicts {
			return turn.Prompt
		}
	}
	if t.base != nil {
		return t.base.Summary
	}
	return t.request()
}

// autoAccept applies the proposal for a user who has asked not to review.
func (t *turn) autoAccept(ctx context.Context) error {
	p := t.proposal
	if p == nil || t.applied || t.Config.ReviewMode != policy.Never || t.args.Propose {
		return nil
	}
	if c := p.Check; c != nil && c.Outcome != proposal.Passed {
		return fmt.Errorf("the check did not pass (%s: %s)\n%s", c.Command, c.Outcome, strings.TrimSpace(c.Output))
	}
	_, err := t.Proposals.Accept(ctx, t.Workspace, p.ID, proposal.Choice{Revision: p.Revision}, t.Applier())
	t.applied = err == nil
	return err
}

// beforeLive has the edits so far reviewed, since a live command sees the
// user's files and not the draft. The turn then goes on with an empty draft.
// The model reads its error.
func (t *turn) beforeLive(ctx context.Context) (err error) {
	if t.args.Propose {
		return errors.New("this run only proposes, so no command can run live; tell the user what to run after accepting")
	}
	if len(t.draft.Changes()) > 0 {
		if err := t.reviewDraft(ctx); err != nil {
			return err
		}
	}
	if dirty := t.Workspace.Buffers().Dirty(); len(dirty) > 0 {
		t.Warn(fmt.Sprintf("a live command sees only what is saved; %s unsaved", prose.Count(len(dirty), "file")))
	}
	return nil
}

func (t *turn) reviewDraft(ctx context.Context) (err error) {
	if !slices.Equal(t.start, t.draft.Changes()) {
		if err := t.checkDraft(ctx); err != nil {
			return err
		}
	}
	t.proposal = t.base
	if err := t.propose(ctx); err != nil || t.proposal == nil {
		return err
	}
	p := t.proposal
	if t.Config.ReviewMode == policy.Never {
		err = t.autoAccept(ctx)
	} else {
		err = t.Host.Review(ctx, p)
	}
	if latest, err := t.Proposals.Get(p.ID); err == nil {
		p, t.proposal = latest, latest
	}
	status := t.Proposals.Status(t.Workspace, p)
	if status.State == proposal.Pending {
		t.base, t.start = p, t.draft.Changes()
		return errors.Join(errors.New("not run: your edits have not been accepted yet; finish, and tell the user what to run afterwards"), err)
	}
	t.draft.Reset()
	t.base, t.start, t.check, t.applied = nil, nil, nil, status.State == proposal.Accepted
	if rejected := status.Numbers(proposal.Rejected); len(rejected) > 0 {
		t.proposal, t.applied = nil, false // the review has said what became of it
		return fmt.Errorf("not run: the user rejected these edits; ask again if the command still makes sense\n%.*s", maxRecap, p.Diff(rejected...).Text)
	}
	return err
}

// RefineArgs asks for changes to a proposal.
type RefineArgs struct {
	ID     string `json:"proposal,omitempty"` // empty means the only pending one
	Prompt string `json:"prompt,omitempty"`   // empty redoes the hunks that are in conflict
	// Propose applies nothing, whatever the review mode.
	Propose bool `json:"propose,omitempty"`
}

// Refine continues a proposal's conversation on top of its pending hunks. The
// result is the proposal's next revision.
func Refine(ctx context.Context, e *project.Env, a RefineArgs) (*AskResult, error) {
	args, err := Refinement(e, a)
	if err != nil {
		return nil, err
	}
	return Ask(ctx, e, args)
}

// Refinement returns the request that Refine makes.
func Refinement(e *project.Env, a RefineArgs) (AskArgs, error) {
	p, err := e.FindProposal(a.ID)
	if err != nil {
		return AskArgs{}, err
	}
	args := AskArgs{Prompt: a.Prompt, Propose: a.Propose, refines: p}
	if strings.TrimSpace(a.Prompt) == "" {
		if !slices.ContainsFunc(e.Proposals.Status(e.Workspace, p).Hunks, func(h proposal.HunkStatus) bool { return h.Conflict }) {
			return args, errors.New("say what to change: no hunk is in conflict, so there is nothing to redo")
		}
		args.Prompt = redoConflicts
	}
	// A proposal outlives a session that was deleted.
	if _, err := e.Sessions.Find(p.Session); p.Session != "" && err == nil {
		args.Session = p.Session
	}
	return args, nil
}
