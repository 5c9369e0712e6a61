// Pillion runs web searches, image analysis and reviewed AI edits, as a
// language server beside an editor or from the command line.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"pillion/cmd/pillion/terminal"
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

func main() {
	if len(os.Args) > 1 && os.Args[1] != "lsp" && os.Args[1] != "mcp" {
		collectLate()
	}
	os.Exit(run(os.Args))
}

// collectLate moves the first garbage collection from a heap of 4 MiB to one of
// 48, which most commands end before. A server would only idle larger for it.
func collectLate() {
	usual := debug.SetGCPercent(1200)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

func run(argv []string) int {
	a := newApp()
	ctx := a.watchSignals()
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
