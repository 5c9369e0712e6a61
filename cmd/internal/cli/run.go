// Package cli is the command line: its commands and flags, output and exit codes.
package cli

import (
	"errors"
	"fmt"

	"pillion/cmd/internal/terminal"
	"pillion/engines/agent/policy"
	"pillion/engines/secret"
)

// The exit codes, which scripts depend on.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitPending     = 3 // a proposal or plan waits for the user
	exitInterrupted = 130
)

// exitError ends the process with a code of its own. With a nil err nothing is
// printed.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprint("exit status ", e.code)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// usageError reports a command line that makes no sense.
func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// Run carries out a command line and returns its exit code.
func Run(argv []string) int {
	a := newApp()
	ctx := watchSignals()
	a.tool = toolNamed(argv[0])
	err := a.execute(ctx, argv[1:])
	a.close()
	if err == nil {
		return 0
	}

	exit := exitError{exitFailure, err}
	if ctx.Err() != nil || errors.Is(err, policy.ErrCancelled) || errors.Is(err, terminal.ErrInterrupted) {
		exit = exitError{exitInterrupted, errors.New("interrupted")}
	} else {
		errors.As(err, &exit)
	}
	a.complain(exit)
	if exit.code == exitUsage && a.tool != "" && a.command != "guard" {
		return exitFailure // as those tools do, but from guard it would mean "deny"
	}
	return exit.code
}

// message is what the user is told about err, which may be nothing.
func message(err error) string {
	if exit := (exitError{}); err == nil || errors.As(err, &exit) && exit.err == nil {
		return ""
	}
	return secret.Hide(err.Error())
}

func (a *app) complain(err error) {
	if text := message(err); text != "" {
		a.host.println(terminal.PaletteOf(a.stderr).Red("pillion:"), terminal.Sanitize(text))
	}
}
