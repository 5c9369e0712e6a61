// Package shell runs commands for a model or a user, in a shadow of the workspace
// or on the user's own files, and says what became of their work.
package shell

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"pillion/engines/proc"
	"pillion/engines/secret"
	"pillion/workspace"
	"pillion/workspace/shadow"
)

// Limits bound one command.
type Limits struct {
	Timeout   time.Duration // zero means none
	MaxOutput int           // bytes of Result.Output, from its start and its end
}

// Result is how a command ended. Failing and timing out are results, not errors.
type Result struct {
	shadow.Report
	Output string
}

// Succeeded reports whether the command exited in time with status 0.
func (o Result) Succeeded() bool { return o.ExitCode == 0 && !o.TimedOut }

// add includes the report of an earlier harvest.
func (o *Result) add(earlier shadow.Report) {
	o.Changed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Changed, o.Changed))))
	o.Discarded = slices.Concat(earlier.Discarded, o.Discarded)
	o.Lost = slices.Concat(earlier.Lost, o.Lost)
}

// Status is "exit 0", "exit 1" and so on, or "timed out after 1m0s".
func (o Result) Status() string {
	if o.TimedOut {
		return fmt.Sprintf("timed out after %s", o.Duration.Round(100*time.Millisecond))
	}
	return fmt.Sprintf("exit %d", o.ExitCode)
}

// Unattended returns the environment for commands that no person watches:
// pillion's own without keys, and with no pager, editor or prompt.
func Unattended() []string {
	return append(secret.Environ(),
		"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "AWS_PAGER=", "SYSTEMD_PAGER=cat",
		"EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_SEQUENCE_EDITOR=false", "GIT_MERGE_AUTOEDIT=no", "BROWSER=true",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=false", "SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=never", "SUDO_ASKPASS=false",
		"GCM_INTERACTIVE=never", "GH_PROMPT_DISABLED=1", "PIP_NO_INPUT=1", "DEBIAN_FRONTEND=noninteractive",
		"COREPACK_ENABLE_DOWNLOAD_PROMPT=0", "npm_config_update_notifier=false",
		"PYTHONUNBUFFERED=1",
	)
}

// Run runs c to its end in a view that it syncs to d. c.Output, if set, also
// receives the output as it comes.
func Run(ctx context.Context, s *shadow.View, d *workspace.Draft, c shadow.Command, l Limits) (Result, error) {
	output := complete(&c, l)
	report, err := s.Run(ctx, d, c)
	return Result{Report: report, Output: string(output.Bytes())}, err
}

// Live runs c on the user's own files, with no environment but c.Env.
func Live(ctx context.Context, s *shadow.Shadow, c shadow.Command, l Limits) (Result, error) {
	output := complete(&c, l)
	exit, err := s.Live(ctx, c)
	return Result{Report: shadow.Report{Exit: exit}, Output: string(output.Bytes())}, err
}

// complete gives c its limits and a place for its output.
func complete(c *shadow.Command, l Limits) *proc.Capture {
	c.Scrub, c.Timeout = Scrubber(), l.Timeout
	output := proc.NewCapture(l.MaxOutput)
	if c.Output == nil {
		c.Output = output
	} else if !c.Terminal {
		c.Output = io.MultiWriter(output, c.Output)
	}
	return output
}
