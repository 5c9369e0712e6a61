package cli

import (
	"context"
	"errors"
	"io"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/project"
)

// decidePlan returns the request that follows a plan, or nil if none is to.
func (a *app) decidePlan(ctx context.Context, e *project.Env, o *askOptions, plan commands.Outcome) (*commands.Action, error) {
	console := a.console()
	if console == nil || o.asJSON || o.events {
		return plan.Unattended, nil
	}
	if !terminal.IsTerminal(a.stdout) { // the plan went into a pipe, unseen
		screen := rendered(a.stderr, e.Config)
		_, err := io.WriteString(screen, plan.Result.Markdown())
		if err := errors.Join(err, screen.Close()); err != nil {
			return nil, err
		}
	}
	for {
		key, err := console.Choose(ctx, "Run this plan?",
			terminal.Option{Key: 'y', Label: "run it"}, terminal.Option{Key: 'm', Label: "give feedback"},
			terminal.Option{Key: 'n', Label: "plan again"}, terminal.Option{Key: 'q', Label: "stop"})
		switch key {
		case 'y':
			return new(commands.RunPlan(plan.Session)), nil
		case 'n':
			return new(commands.PlanAgain(plan.Session)), nil
		case 'm':
			feedback, err := terminal.Compose(ctx, console.In, a.stderr)
			if !errors.Is(err, io.EOF) {
				return &commands.Action{Verb: "ask", Args: &chat.AskArgs{Session: plan.Session, Prompt: feedback, Plan: true}}, err
			}
		default:
			return nil, err
		}
	}
}

// holdPlan ends a run whose plan has not been approved.
func (a *app) holdPlan(e *project.Env, o *askOptions, result *chat.AskResult) error {
	if result.Session != "" {
		a.say("Nothing was changed. Run the plan with: %s --run-plan", a.resumeCommand(o, result.Session))
	}
	return a.report(e, o, result, exit.Error{Code: exit.Pending})
}
