package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"pillion/commands/config"
	"pillion/engines/proc"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

// checkOutput is how much of the end of a check's output a proposal keeps, in bytes.
const checkOutput = 6000

// runCheck runs the check command on a draft. It returns nil if none is set, and
// an error only if the job was cancelled: a check that cannot run says so itself.
func (e *Env) runCheck(ctx context.Context, d *workspace.Draft) (*proposal.Check, error) {
	command := strings.TrimSpace(e.Config.Check)
	if command == "" {
		return nil, nil
	}
	check := &proposal.Check{Command: command, Outcome: proposal.NotRun}
	if e.Config.CheckFromProject() {
		if err := e.trust(ctx, command); errors.Is(err, ErrUntrusted) {
			check.Output = ErrUntrusted.Error() + "; trust it from a terminal or an editor, or set it yourself with PILLION_CHECK"
			return check, nil
		} else if err != nil {
			return nil, err
		}
	}

	e.Host.Progress("Checking: " + command)
	// It runs code that a model wrote, and a model reads why it failed.
	c := shadow.Command{Script: command, Strict: true, ForModel: true}
	o, err := shell.Run(ctx, e.newShadow(), d, c, shell.Limits{Timeout: e.Config.CheckTimeout, MaxOutput: 4 * checkOutput})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		check.Output = err.Error()
		return check, nil
	}
	check.ExitCode, check.Seconds = o.ExitCode, float64(o.Duration.Milliseconds())/1000
	check.Output = strings.TrimRight(proc.Tail(strings.ToValidUTF8(o.Output, "\uFFFD"), checkOutput), "\n")
	switch {
	case o.Succeeded():
		check.Outcome = proposal.Passed
		return check, nil
	case o.TimedOut:
		check.Outcome = proposal.TimedOut
	default:
		check.Outcome = proposal.Failed
	}
	if missed := o.Missed(""); len(missed) > 0 {
		check.Output += "\n[withheld as secret, unless listed under allow-secrets: " + shell.List(missed, ", ") + "]"
	}
	return check, nil
}

// CheckResult is a proposal whose check has just run.
type CheckResult struct{ *ProposalView }

// Markdown implements Result.
func (r *CheckResult) Markdown() string {
	heading := fmt.Sprintf("Proposal %s: check %s.\n\n", r.ID, r.Check.Outcome)
	return heading + fenced("console", "$ "+r.Check.Command+"\n"+r.Check.Output)
}

// Check runs the check on the given hunks, or else those still pending, over the
// files as they are now, and stores the outcome with the proposal. A check that
// fails is a result, not an error.
func Check(ctx context.Context, e *Env, args DecideArgs) (*CheckResult, error) {
	if strings.TrimSpace(e.Config.Check) == "" {
		return nil, fmt.Errorf("no check is set; put a line such as `check: %s` in %s",
			cmp.Or(SuggestCheck(e.Workspace.Root()), "make test"), config.ProjectFile)
	}
	v, err := Show(ctx, e, args)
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
	check, err := e.runCheck(ctx, d)
	if err != nil {
		return nil, err
	}
	p, err := e.Proposals.SetCheck(ctx, d, v.ID, v.Revision, check)
	if err != nil {
		return nil, err
	}
	return &CheckResult{e.View(p)}, nil
}
