// Package shell runs a command to its end, in a shadow of the workspace or on
// the user's own files, and says what became of its work.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"pillion/engines/proc"
	"pillion/engines/secret"
	"pillion/workspace"
	"pillion/workspace/shadow"
)

// Limits bound one command.
type Limits struct {
	Timeout   time.Duration // zero means none
	MaxOutput int           // bytes of Outcome.Output, from its start and its end
}

// Outcome is how a command ended. Failing and timing out are outcomes, not errors.
type Outcome struct {
	shadow.Report
	Output   string
	ExitCode int
	TimedOut bool
	Duration time.Duration
}

// Succeeded reports whether the command exited in time with status 0.
func (o Outcome) Succeeded() bool { return o.ExitCode == 0 && !o.TimedOut }

// Status is "exit 0", "exit 1" and so on, or "timed out after 1m0s".
func (o Outcome) Status() string {
	if o.TimedOut {
		return fmt.Sprintf("timed out after %s", o.Duration.Round(100*time.Millisecond))
	}
	return fmt.Sprintf("exit %d", o.ExitCode)
}

// Run runs c in a view that holds d. A command that is ForModel gets pillion's
// environment without keys, and any other only c.Env. c.Output, if set, also
// receives the output as it comes.
func Run(ctx context.Context, s *shadow.Shadow, d *workspace.Draft, c shadow.Command, l Limits) (Outcome, error) {
	var o Outcome
	output := complete(&c, l)
	report, err := s.Run(ctx, d, c, func(cmd *exec.Cmd) error {
		if err := o.wait(ctx, cmd, c.Terminal, l); !o.TimedOut || c.ForModel {
			return err
		}
		return nil // the user may want what it had done by then
	})
	o.Report, o.Output = report, string(output.Bytes())
	if errors.Is(err, proc.ErrTimeout) {
		err = nil
	}
	return o, err
}

// Live runs a model's script on the user's own files.
func Live(ctx context.Context, s *shadow.Shadow, script string, l Limits) (Outcome, error) {
	var o Outcome
	c := shadow.Command{Script: script, ForModel: true}
	output := complete(&c, l)
	cmd, flush, err := s.Live(ctx, c)
	if err != nil {
		return o, err
	}
	if err = o.wait(ctx, cmd, false, l); o.TimedOut {
		err = nil
	}
	flush()
	o.Output = string(output.Bytes())
	return o, err
}

// complete gives c its environment and a place for its output.
func complete(c *shadow.Command, l Limits) *proc.Capture {
	if c.Scrub = Scrubber(); c.ForModel {
		c.Env = append(secret.Environ(), c.Env...)
	}

	output := proc.NewCapture(l.MaxOutput)
	if c.Output == nil {
		c.Output = output
	} else if !c.Terminal {
		c.Output = io.MultiWriter(output, c.Output)
	}
	return output
}

// wait fails only if the command did not come to its own end.
func (o *Outcome) wait(ctx context.Context, cmd *exec.Cmd, terminal bool, l Limits) error {
	if terminal {
		defer proc.AdoptOrphans()()
	}
	res, err := proc.Run(ctx, cmd, proc.Options{Timeout: l.Timeout, Terminal: terminal})
	o.ExitCode, o.Duration, o.TimedOut = res.ExitCode, res.Duration, errors.Is(err, proc.ErrTimeout)
	if _, exited := errors.AsType[*proc.ExitError](err); exited {
		return nil
	}
	return err
}

// Probe says which mechanism the workspace's commands get.
func Probe(ctx context.Context, s *shadow.Shadow) (shadow.Report, error) {
	return s.Probe(ctx, func(cmd *exec.Cmd) error {
		_, err := proc.Run(ctx, cmd, proc.Options{})
		return err
	})
}
