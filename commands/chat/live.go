package chat

import (
	"context"
	"errors"
	"fmt"

	"pillion/commands/job"
	"pillion/engines/agent"
	"pillion/engines/agent/policy"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// beforeLive has the edits so far reviewed, since a live command sees the
// user's files and not the draft. The turn then goes on with an empty draft.
// The model reads its error.
func (t *turn) beforeLive(ctx context.Context) error {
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

// reviewDraft proposes the draft in mid-turn, and returns nil once all of it is accepted.
func (t *turn) reviewDraft(ctx context.Context) error {
	if t.changed() {
		if err := t.checkDraft(ctx); err != nil {
			return err
		}
	}
	t.proposal = t.base
	if err := t.propose(ctx, ""); err != nil || t.proposal == nil {
		return err
	}
	reviewErr := t.review(ctx)
	if latest, err := t.Proposals.Find(t.Workspace, t.proposal.ID, proposal.Choice{}); err == nil {
		t.absorbDecisions(t.proposal, latest)
		t.proposal = latest
	}

	p := t.proposal
	status := t.Proposals.Status(t.Workspace, p)
	if status.State == proposal.Pending {
		t.buildOn(p)
		const unaccepted = "not run: your edits have not been accepted yet; finish, and tell the user what to run afterwards"
		return errors.Join(errors.New(unaccepted), reviewErr)
	}
	t.startOver()
	t.applied = status.State == proposal.Accepted
	if rejected := status.Numbers(proposal.Rejected); len(rejected) > 0 {
		t.proposal, t.applied = nil, false // the review has said what became of it
		return fmt.Errorf("not run: the user rejected these edits; ask again if the command still makes sense\n%.*s",
			maxRecap, p.Diff(rejected...).Text)
	}
	return reviewErr
}

func (t *turn) review(ctx context.Context) error {
	if t.Config.ReviewMode == policy.Never {
		return t.autoAccept(ctx)
	}
	if reviewer, ok := t.Host.(job.Reviewer); ok {
		return reviewer.Review(ctx, t.proposal)
	}
	return agent.ErrNobody
}
