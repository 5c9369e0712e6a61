package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"pillion/commands/chat"
	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/prose"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

func init() {
	declare(spec[CheckArgs, *CheckResult]{
		Verb: Verb{
			Name: "check", Summary: "Compile and check a proposal again, with its pending or chosen hunks",
			Fronts: LSP, Bare: "proposal", Judges: true,
		},
		Resolve: func(_ *CheckArgs, place project.Place) (string, error) { return titleOn("check", place), nil },
		Run:     Check,
		Describe: func(r *CheckResult, _ string) Outcome {
			return Outcome{Proposal: r.ID, Message: r.message(), Next: r.Next}
		},
	})
}

// CheckArgs name the hunks to check.
type CheckArgs struct {
	project.HunkRef
	// Tests runs the project's tests, if no check is set and its files show how.
	Tests bool `json:"tests,omitempty"`
	// Keep also makes those tests the project's check.
	Keep bool `json:"keep,omitempty"`
}

// CheckResult is a proposal whose verdict has just been renewed.
type CheckResult struct {
	*project.ProposalView
	// Verdict is a sentence if leaving hunks out adds an error, or may.
	Verdict string   `json:"verdict,omitempty"`
	Kept    bool     `json:"kept,omitempty"` // the tests are now the project's check
	Next    []Action `json:"-"`
}

// Markdown implements Result.
func (r *CheckResult) Markdown() string {
	heading := fmt.Sprintf("Proposal %s: %s.\n", r.ID, r.Overview(r.Status).Verdict())
	if r.Check == nil {
		return heading
	}
	return heading + "\n" + prose.Fence("console", "$ "+r.Check.Command+"\n"+r.Check.Output) + "\n"
}

// CheckActions are the ways to a better verdict on a proposal: renewing one that is
// stale, or else running tests that have not run.
func CheckActions(e *project.Env, v *project.ProposalView) []Action {
	if v.Overview(v.Status).Stale() {
		return []Action{{Title: "Check again", Verb: "check", Args: &CheckArgs{HunkRef: project.HunkRef{ID: v.ID, Revision: v.Revision}}}}
	}
	if tests := TestsFor(v.Proposal); tests != "" && e.Config.Check == "" {
		return []Action{RunTests(v.ID, tests)}
	}
	return nil
}

// message is the result in one line.
func (r *CheckResult) message() string {
	line := cmp.Or(r.Overview(r.Status).Verdict(), "nothing to check")
	if r.Check != nil {
		line += ": " + r.Check.Command
	}
	if r.Kept {
		line += ", which is now the check in " + config.ProjectFile
	}
	if r.Verdict != "" {
		line = r.Verdict + "; " + line
	}
	return line
}

// Check compiles the given hunks, or else those still pending, over the files as they
// are now, and runs the check on them. It stores both outcomes with the proposal.
// Errors in the code and a check that fails are results, not errors.
func Check(ctx context.Context, e *project.Env, args CheckArgs) (*CheckResult, error) {
	v, err := e.Show(args.HunkRef)
	if err != nil {
		return nil, err
	}
	e, suggested, err := withTests(e, args, v.Proposal)
	if err != nil {
		return nil, err
	}
	d, conflicts, err := v.Draft(e.Workspace, args.Hunks...)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, fmt.Errorf("cannot check %s of proposal %s, where the text has changed since; reject or redo that first",
			HunkList(conflicts), v.ID)
	}

	r := &CheckResult{Kept: suggested && args.Keep}
	if r.Kept { // first, since a later write would make the new verdict stale
		if err := e.KeepCheck(e.Config.Check); err != nil {
			return nil, err
		}
	} else if suggested {
		r.Next = []Action{keepTests(v.ID, e.Config.Check)}
	}
	chosen := args.Hunks
	if len(chosen) == 0 {
		chosen = v.Numbers(proposal.Pending)
	}
	p, err := e.Rediagnose(ctx, v.Proposal, chosen)
	if err == nil {
		p, err = recheck(ctx, e, p, d)
	}
	if err != nil {
		return nil, err
	}
	chat.Note(e, p.Session, event.Checked{Check: p.Check, Diagnostics: p.Diagnostics})

	leftOut := slices.Concat(v.Numbers(proposal.Pending), v.Numbers(proposal.Rejected))
	leftOut = slices.DeleteFunc(leftOut, func(n int) bool { return slices.Contains(chosen, n) })
	slices.Sort(leftOut)
	r.Verdict = verdictWithout(leftOut, v.Proposal.Diagnostics, p.Diagnostics)
	r.ProposalView = &project.ProposalView{Proposal: p, Status: e.Proposals.Status(e.Workspace, p, args.Hunks...)}
	return r, nil
}

// recheck runs the check, if one is set, on a draft of p, and stores its outcome.
func recheck(ctx context.Context, e *project.Env, p *proposal.Proposal, d *workspace.Draft) (*proposal.Proposal, error) {
	e, release := e.WithShellOf(p)
	defer release()
	e.CodeApproved = true
	check, err := e.RunCheck(ctx, d)
	if check == nil {
		return p, err
	}
	return e.Proposals.SetCheck(ctx, d, p.ID, p.Revision, check)
}
