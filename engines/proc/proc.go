// Package proc runs subprocesses so that none outlives its job: whatever a
// command started ends when the command exits, times out or is cancelled, and
// when pillion itself dies.
package proc

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"pillion/workspace/process"
)

const (
	// drain is how long output is awaited once a command has exited. A
	// descendant may hold the pipe open for ever.
	drain = 500 * time.Millisecond
	// grace is the time between asking a command to stop and killing it.
	grace = 2 * time.Second

	defaultMaxOutput = 64 << 20
)

// Options says how to run a command.
type Options struct {
	// Timeout ends the command; zero means never.
	Timeout time.Duration
	// MaxOutput is how many bytes of each stream are kept, half from its start
	// and half from its end. Zero means 64 MiB.
	MaxOutput int
	// Combine sends standard error to Result.Stdout too, in the order written.
	Combine bool
	// Terminal lets the command use our terminal, to ask for a passphrase for
	// example. On Unix it then shares our process group, so its descendants are
	// left to the terminal's signals.
	Terminal bool
	// KillAtOnce gives a command that is ended no time to stop by itself.
	KillAtOnce bool
}

// Result is what a command did. It is filled in as far as it is known, also
// when Run returns an error.
type Result struct {
	Stdout, Stderr []byte
	// Truncated says that a line in the output stands for what was left out.
	Truncated bool
	// ExitCode is 128 plus the signal's number if a signal ended the command.
	ExitCode int
	Duration time.Duration
}

// ErrTimeout reports that Options.Timeout ran out.
var ErrTimeout = errors.New("timed out")

// ExitError reports that a command ran and failed.
type ExitError struct {
	Program string
	Code    int
	Stderr  string // its end
}

func (e *ExitError) Error() string {
	msg := fmt.Sprintf("%s exited with status %d", e.Program, e.Code)
	if e.Stderr != "" {
		msg += ": " + e.Stderr
	}
	return msg
}

// Run runs cmd, which comes from exec.Command, and waits for it. Streams that
// cmd leaves unset are captured; an unset standard input is empty.
//
// The error is an *ExitError, wraps ErrTimeout, is the cause of ctx's end, or
// says why the command did not start (exec.ErrNotFound, for one).
func Run(ctx context.Context, cmd *exec.Cmd, o Options) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	program := filepath.Base(cmd.Path)
	if o.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("%s %w after %s", program, ErrTimeout, o.Timeout))
		defer cancel()
	}
	stdout, stderr := NewCapture(o.MaxOutput), NewCapture(o.MaxOutput)
	if cmd.Stdout == nil {
		cmd.Stdout = stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = stderr
		if o.Combine {
			cmd.Stderr = cmd.Stdout
		}
	}
	cmd.WaitDelay = drain

	began := time.Now()
	g, err := process.Start(cmd, o.Terminal)
	if err != nil {
		return Result{}, err
	}
	defer g.Close()
	err = wait(ctx, cmd, g, o.KillAtOnce)

	res := Result{
		Stdout:    stdout.Bytes(),
		Stderr:    stderr.Bytes(),
		Truncated: stdout.Truncated() || stderr.Truncated(),
		ExitCode:  process.ExitCode(cmd.ProcessState),
		Duration:  time.Since(began),
	}
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		err = &ExitError{Program: program, Code: res.ExitCode, Stderr: strings.TrimSpace(Tail(string(res.Stderr), 1000))}
	}
	return res, err
}

// wait returns when cmd has exited, stopping it first if ctx ends.
func wait(ctx context.Context, cmd *exec.Cmd, g *process.Group, killAtOnce bool) error {
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		if errors.Is(err, exec.ErrWaitDelay) {
			return nil
		}
		return err
	case <-ctx.Done():
	}
	if killAtOnce {
		g.Kill()
	} else {
		g.Stop()
	}
	select {
	case <-exited:
	case <-time.After(grace):
		g.Kill()
		<-exited
	}
	return context.Cause(ctx)
}
