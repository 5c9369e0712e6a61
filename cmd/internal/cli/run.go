// Package cli is the command line: its commands, their flags and their output.
package cli

import (
	"errors"

	"pillion/cmd/internal/compat"
	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/engines/agent/policy"
)

// Run carries out a command line and returns its exit code.
func Run(argv []string) int {
	a := newApp()
	ctx := watchSignals()
	a.tool = compat.ToolNamed(argv[0])
	cmd, err := a.execute(ctx, argv[1:])
	a.close()
	if err == nil {
		return 0
	}

	end := exit.Error{Code: exit.Failure, Err: err}
	if ctx.Err() != nil || errors.Is(err, policy.ErrCancelled) || errors.Is(err, terminal.ErrInterrupted) {
		end = exit.Error{Code: exit.Interrupted, Err: errors.New("interrupted")}
	} else {
		errors.As(err, &end)
	}
	a.complain(end)
	return int(compat.ExitCode(a.tool, cmd, end.Code))
}

func (a *app) complain(err error) {
	if text := exit.Message(err); text != "" {
		a.host.println(terminal.PaletteOf(a.stderr).Red("pillion:"), terminal.Sanitize(text))
	}
}
