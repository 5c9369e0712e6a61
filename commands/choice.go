package commands

import (
	"context"
	"fmt"
	"slices"

	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// Choice is the verdict on the hunks that the user has chosen.
type Choice struct {
	Diagnostics *proposal.Diagnostics `json:"diagnostics,omitempty"`
	// Verdict is a sentence if leaving the other hunks out adds an error, or may.
	Verdict string `json:"verdict,omitempty"`
}

// judge adds the verdict on what the user has now chosen. An editor gets it
// afterwards, so that the user's next key does not wait for a compiler.
func (d *Decision) judge(ctx context.Context, e *project.Env) {
	if !d.changesVerdict() {
		return
	}
	id, picked := d.Proposal.ID, d.Action == event.Accepted
	if _, inEditor := e.Host.(job.Editor); inEditor {
		d.followUp = func(ctx context.Context, e *project.Env) (string, error) {
			c, err := judgeChoice(ctx, e, id, picked)
			return c.Verdict, err
		}
		return
	}
	c, err := judgeChoice(ctx, e, id, picked)
	if err != nil { // the decision stands all the same
		e.Warn("what you chose could not be compiled: " + err.Error())
		return
	}
	d.Choice = c
	if latest, err := e.Show(project.HunkRef{ID: id}); err == nil {
		d.Proposal = latest
	}
}

// changesVerdict reports whether the proposal's diagnostics may not hold for what the user has now chosen.
func (d *Decision) changesVerdict() bool {
	v := d.Proposal
	accepted, pending, rejected := v.Numbers(proposal.Accepted), v.Numbers(proposal.Pending), v.Numbers(proposal.Rejected)
	known := v.Status.Diagnostics //nolint:staticcheck // the proposal has a field of that name too
	switch {
	case known == nil || len(accepted)+len(pending) == 0 || d.Action == event.Undone:
		return false
	case d.Action == event.Accepted:
		return len(pending) > 0 || known.Stale && len(rejected) > 0
	}
	return known.Stale
}

// judgeChoice compiles the files with the chosen hunks, against the files without the proposal.
// If the user has just picked hunks to accept, those that are still pending are not chosen.
func judgeChoice(ctx context.Context, e *project.Env, id string, picked bool) (Choice, error) {
	v, err := e.Show(project.HunkRef{ID: id})
	if err != nil {
		return Choice{}, err
	}
	e, release := e.WithShellOf(v.Proposal)
	defer release()
	pending, leftOut := v.Numbers(proposal.Pending), v.Numbers(proposal.Rejected)
	var found *proposal.Diagnostics
	if picked && len(pending) > 0 { // the stored verdict stays that of accepting the rest too
		leftOut = slices.Sorted(slices.Values(append(leftOut, pending...)))
		d, err := v.Effect(e.Workspace, nil)
		if err != nil {
			return Choice{}, err
		}
		found = e.Diagnose(ctx, d)
	} else {
		p, err := e.Rediagnose(ctx, v.Proposal, pending)
		if err != nil {
			return Choice{}, err
		}
		found = p.Diagnostics
	}

	c := Choice{Diagnostics: found}
	if latest, err := e.Show(project.HunkRef{ID: id}); err == nil && sameStates(latest, v) { // or the user has gone on deciding
		c.Verdict = verdictWithout(leftOut, v.Proposal.Diagnostics, found)
	}
	return c, ctx.Err()
}

func sameStates(a, b *project.ProposalView) bool {
	return slices.EqualFunc(a.Status.Hunks, b.Status.Hunks, func(x, y proposal.HunkStatus) bool { return x.State == y.State })
}

// verdictWithout says what leaving hunks out leads to, given the diagnostics before and after. It is empty if all is well.
func verdictWithout(leftOut []int, before, after *proposal.Diagnostics) string {
	if after == nil || len(leftOut) == 0 {
		return ""
	}
	without := "without " + proposal.HunkList(leftOut)
	added := after.Beyond(before)
	switch {
	case len(added) > 0:
		return without + ", " + sumUpErrors(added, "no longer compiles")
	case len(after.Errors) > 0:
		return without + ", " + sumUpErrors(after.Errors, "still does not compile")
	case len(after.Unchecked) > 0 && (before == nil || len(before.Unchecked) == 0):
		return fmt.Sprintf("%s, %s could not be checked: %s", without, after.Unchecked[0].Path, after.Unchecked[0].Why)
	}
	return ""
}

// sumUpErrors quotes the first error and counts the rest.
func sumUpErrors(errors []proposal.Problem, state string) string {
	first := errors[0]
	summary := fmt.Sprintf("%s:%d %s: %s", first.Path, first.Line, state, first.Message)
	if len(errors) > 1 {
		summary += " (and " + prose.Count(len(errors)-1, "more error") + ")"
	}
	return summary
}
