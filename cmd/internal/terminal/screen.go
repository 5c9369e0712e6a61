package terminal

import (
	"context"
	"errors"
	"io"

	tea "charm.land/bubbletea/v2"
)

// RunScreen runs a model until it quits. Signals are left to the caller's ctx.
func RunScreen(ctx context.Context, in *Keyboard, out io.Writer, model tea.Model) error {
	const framesPerSecond = 120 // a streamed word waits for the next
	program := tea.NewProgram(model,
		tea.WithContext(ctx), tea.WithInput(in.File), tea.WithOutput(out), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))
	_, err := program.Run()
	if errors.Is(err, tea.ErrProgramKilled) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
