package commands

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"pillion/commands/chat"
	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/prose"
)

func init() {
	declare(spec[project.HunkRef, *CheckResult]{
		Verb:    Verb{Name: "check", Summary: "Run the check again, on a proposal's pending or chosen hunks", Fronts: LSP, Bare: "proposal"},
		Resolve: func(_ *project.HunkRef, place project.Place) (string, error) { return titleOn("check", place), nil },
		Run:     Check,
		Describe: func(r *CheckResult, _ string) Outcome {
			return Outcome{Proposal: r.ID, Message: fmt.Sprintf("check %s: %s", r.Check.Outcome, r.Check.Command)}
		},
	})
}

// CheckResult is a proposal whose check has just run.
type CheckResult struct{ *project.ProposalView }

// Markdown implements Result.
func (r *CheckResult) Markdown() string {
	heading := fmt.Sprintf("Proposal %s: check %s.\n\n", r.ID, r.Check.Outcome)
	return heading + prose.Fence("console", "$ "+r.Check.Command+"\n"+r.Check.Output) + "\n"
}

// Check runs the check on the given hunks, or else those still pending, over the
// files as they are now, and stores the outcome with the proposal. A check that
// fails is a result, not an error.
func Check(ctx context.Context, e *project.Env, args project.HunkRef) (*CheckResult, error) {
	if strings.TrimSpace(e.Config.Check) == "" {
		return nil, fmt.Errorf("no check is set; put a line such as `check: %s` in %s",
			cmp.Or(project.SuggestCheck(e.Workspace.Root()), "make test"), config.ProjectFile)
	}
	v, err := e.Show(args)
	if err != nil {
		return nil, err
	}
	d, conflicts, err := v.Draft(e.Workspace, args.Hunks...)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, fmt.Errorf("cannot check %s of proposal %s, where the text has changed since; reject or redo that first", HunkList(conflicts), v.ID)
	}
	installed, release := e.ShellOf(v.Proposal)
	defer release()
	e = e.WithShell(installed)
	e.CodeApproved = true
	check, err := e.RunCheck(ctx, d)
	if err != nil {
		return nil, err
	}
	p, err := e.Proposals.SetCheck(ctx, d, v.ID, v.Revision, check)
	if err != nil {
		return nil, err
	}
	chat.Note(e, p.Session, event.Checked{Check: check})
	return &CheckResult{e.View(p)}, nil
}
