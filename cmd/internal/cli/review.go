package cli

import (
	"context"
	"errors"

	"pillion/cmd/internal/terminal/review"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// review walks the user through a proposal's pending hunks, or just the given ones. It then
// applies what they chose in one step, and sends their comments as one refinement.
func (a *app) review(ctx context.Context, e *project.Env, id string, only ...int) error {
	refinement, err := a.decideHunks(ctx, e, id, only, true)
	if refinement == nil {
		return err
	}
	return a.refine(ctx, e, &askOptions{}, refinement)
}

// decideHunks is a review up to its comments, which it returns.
func (a *app) decideHunks(ctx context.Context, e *project.Env, id string, hunks []int, takesComments bool) (*chat.RefineArgs, error) {
	v, err := e.Show(project.HunkRef{ID: id})
	if err != nil {
		return nil, err
	}
	if len(hunks) == 0 {
		hunks = v.Numbers(proposal.Pending)
	}
	a.say("")
	a.describe(v)
	if len(hunks) == 0 {
		a.say("No hunk is pending.")
		return nil, nil
	}
	r := review.New(v, hunks)
	r.NoComments = !takesComments
	if err := r.Walk(ctx, e, a.console(), a.editText); err != nil {
		a.say("Nothing was applied. Review it later with: pillion proposal review %s", id)
		return nil, err
	}
	for _, action := range r.Decisions() {
		outcome, err := commands.Do(ctx, e, action.Verb, action.Args)
		switch {
		case errors.Is(err, proposal.ErrNothing): // another front has decided the same meanwhile
		case err != nil:
			return nil, a.explain(outcome, err, false)
		case outcome.Wrote:
			a.say("%s\nUndo with: pillion proposal undo %s", outcome.Result.Markdown(), id)
		default:
			a.say("%s", outcome.Result.Markdown())
		}
	}
	refinement := r.Refinement()
	if refinement == nil {
		a.sayWhatIsLeft(e, id)
	}
	return refinement, nil
}

func (a *app) sayWhatIsLeft(e *project.Env, id string) {
	v, err := e.Show(project.HunkRef{ID: id})
	switch {
	case err != nil:
	case len(v.Overview(v.Status).Conflicts) > 0:
		a.say("Some hunks overlap later edits. Redo them with: pillion proposal refine %s", id)
	case v.State == proposal.Pending:
		a.say("Review the rest with: pillion proposal review %s", id)
	}
}

// refine asks for a proposal's next revision, and deals with that as with any turn's.
func (a *app) refine(ctx context.Context, e *project.Env, o *askOptions, args *chat.RefineArgs) error {
	outcome, err := a.turn(ctx, e, o, commands.Action{Verb: "refine", Args: args})
	result, began := outcome.Result.(*chat.AskResult)
	if !began {
		return a.refuse(o, err)
	}
	return a.settle(ctx, e, o, result, err)
}
