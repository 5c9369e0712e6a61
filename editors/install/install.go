// Package install is what the editors' set-ups share. A set-up only looks and
// returns a Plan, so a dry run is the same code as a real one, and a plan with
// no steps means that the integration is current.
package install

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Request says what to plan.
type Request struct {
	// Binary is the absolute path of the pillion that the editor will start.
	Binary string
	// Remove asks for the integration to be taken out.
	Remove bool
	// NoKeys leaves out the key bindings, where set-up is what writes them.
	NoKeys bool
}

// Plan is what set-up will do.
type Plan struct {
	Steps []Step
	// Notes say what was left alone, and why.
	Notes []string
	// Next tells the user how to start, once the steps have run.
	Next string
}

// Add appends a step that has no diff to show.
func (p *Plan) Add(title string, run func(context.Context) error) {
	p.Steps = append(p.Steps, Step{Title: title, Run: run})
}

// Step is one change.
type Step struct {
	// Title is an imperative line, such as "write PATH".
	Title string
	// Diff shows the change, if it is to a file that the user keeps.
	Diff string
	Run  func(context.Context) error
}

// State is how an editor stands, for `pillion doctor`.
type State struct {
	// Version is the editor's own; it is empty if the editor was not found.
	Version string
	// SetUp says that the integration is installed.
	SetUp bool
	// Problem says why an installed integration needs set-up again.
	Problem string
}

type envKey struct{}

// WithEnv gives the programs that set-up and inspection run an environment. The
// caller knows which variables hold keys, and leaves them out.
func WithEnv(ctx context.Context, env []string) context.Context {
	return context.WithValue(ctx, envKey{}, env)
}

// Command is exec.CommandContext in the environment from WithEnv.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, _ = ctx.Value(envKey{}).([]string)
	return cmd
}

// Output runs cmd and returns its standard output. A failure carries what the
// program had to say.
func Output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if err == nil {
		return string(out), nil
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if said := strings.TrimSpace(string(out) + string(exit.Stderr)); said != "" {
			err = fmt.Errorf("%w\n%s", err, said)
		}
	}
	return "", fmt.Errorf("%s: %w", cmd.Args[0], err)
}
