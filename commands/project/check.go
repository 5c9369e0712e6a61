package project

import (
	"context"
	"errors"
	"strings"
	"time"

	"pillion/engines/proc"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

// checkOutput is how much of the end of a check's output a proposal keeps, in bytes.
const checkOutput = 6000

// RunCheck runs the check command on a draft. It returns nil if none is set, and
// an error only if the job was cancelled: a check that cannot run says so itself.
func (e *Env) RunCheck(ctx context.Context, d *workspace.Draft) (*proposal.Check, error) {
	command := strings.TrimSpace(e.Config.Check)
	if command == "" {
		return nil, nil
	}
	check := &proposal.Check{Command: command, Outcome: proposal.NotRun}
	if e.Config.CheckFromProject() {
		if err := e.Trust(ctx, command); errors.Is(err, ErrUntrusted) {
			check.Output = ErrUntrusted.Error() + "; trust it from a terminal or an editor, or set it yourself with PILLION_CHECK"
			return check, nil
		} else if err != nil {
			return nil, err
		}
	}

	check.Started = time.Now()
	e.Progress("Checking: " + command)
	// It runs code that a model wrote, and a model reads why it failed.
	c := shadow.Command{Script: command, Strict: true}
	limits := shell.Limits{Timeout: e.Config.CheckTimeout, MaxOutput: 4 * checkOutput}
	o, err := shell.RunOnce(ctx, e.NewShadow(), shadow.Options{Purpose: "check", Env: shell.Unattended()}, d, c, limits)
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
