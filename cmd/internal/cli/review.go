package cli

import (
	"context"
	"errors"
	"slices"

	"pillion/commands"
	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// review walks the user through a proposal's pending hunks, or just the given
// ones, and then applies what they chose in one step.
func (a *app) review(ctx context.Context, e *project.Env, id string, only ...int) error {
	v, err := e.Show(project.HunkRef{ID: id})
	if err != nil {
		return err
	}
	hunks := slices.DeleteFunc(slices.Clone(v.Status.Hunks), func(h proposal.HunkStatus) bool {
		return len(only) > 0 && !slices.Contains(only, h.Number) || len(only) == 0 && h.State != proposal.Pending
	})
	a.say("")
	a.describe(v)
	if len(hunks) == 0 {
		a.say("No hunk is pending.")
		return nil
	}
	verdict, err := a.console().Review(ctx, v.Diff(), hunks)
	if err != nil {
		a.say("Nothing was applied. Review it later with: pillion proposal review %s", id)
		return err
	}

	decide := func(verb string, hunks []int) error {
		if len(hunks) == 0 {
			return nil
		}
		outcome, err := commands.Do(ctx, e, verb, &project.HunkRef{ID: id, Revision: v.Revision, Hunks: hunks})
		if err == nil {
			a.say("%s", outcome.Result.Markdown())
		}
		return a.explain(outcome, err, false)
	}
	if err := decide("reject", verdict.Reject); err != nil && !errors.Is(err, proposal.ErrNothing) {
		return err
	}
	if err := decide("accept", verdict.Accept); err != nil {
		return err
	}
	if len(verdict.Accept) > 0 {
		a.say("Undo with: pillion proposal undo %s", id)
	}
	left := slices.DeleteFunc(hunks, func(h proposal.HunkStatus) bool {
		return slices.Contains(verdict.Accept, h.Number) || slices.Contains(verdict.Reject, h.Number)
	})
	if slices.ContainsFunc(left, func(h proposal.HunkStatus) bool { return h.Conflict }) {
		a.say("Some hunks overlap later edits. Redo them with: pillion proposal refine %s", id)
	} else if len(left) > 0 {
		a.say("Review the rest with: pillion proposal review %s", id)
	}
	return nil
}
