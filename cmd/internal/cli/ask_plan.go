package cli

import (
	"context"
	"errors"
	"io"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/policy"
)

// decidePlan sets args to the turn that follows a plan, if one is to.
func (a *app) decidePlan(ctx context.Context, e *project.Env, o *askOptions, plan string, args *chat.AskArgs) (goOn bool, err error) {
	console := a.console()
	if console == nil || o.asJSON || o.events {
		args.Prompt, args.Action, args.Plan = "", chat.RunPlan, false
		return e.Config.ReviewMode == policy.Never, nil
	}
	if !terminal.IsTerminal(a.stdout) { // the plan went into a pipe, unseen
		screen := rendered(a.stderr, e.Config)
		_, err = io.WriteString(screen, plan)
		if err = errors.Join(err, screen.Close()); err != nil {
			return false, err
		}
	}
	for {
		key, err := console.Choose(ctx, "Run this plan?",
			terminal.Option{Key: 'y', Label: "run it"}, terminal.Option{Key: 'm', Label: "give feedback"},
			terminal.Option{Key: 'n', Label: "plan again"}, terminal.Option{Key: 'q', Label: "stop"})
		switch key {
		case 'y':
			args.Prompt, args.Action, args.Plan = "", chat.RunPlan, false
		case 'n':
			args.Prompt, args.Action = "", chat.Replan
		case 'm':
			if args.Prompt, err = terminal.Compose(ctx, console.In, a.stderr); errors.Is(err, io.EOF) {
				continue
			}
		}
		return key != 'q', err
	}
}

// holdPlan ends a run whose plan has not been approved.
func (a *app) holdPlan(e *project.Env, o *askOptions, result *chat.AskResult) error {
	if result.Session != "" && !o.chat {
		a.say("Nothing was changed. Run the plan with: %s --run-plan", a.resumeCommand(o, result.Session))
	}
	return a.report(e, o, result, exit.Error{Code: exit.Pending})
}
