package cli

import (
	"context"
	"errors"
	"io"

	"pillion/cmd/internal/terminal"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/session"
)

// chat takes turns until the user leaves. A turn that fails, or that Ctrl+C
// stops, ends only itself.
func (a *app) chat(ctx context.Context, e *project.Env, o *askOptions, args chat.AskArgs) (err error) {
	history, err := a.recall(args.Session)
	if err != nil {
		return err
	}
	defer func() {
		if args.Session != "" && args.Unsaved == nil {
			a.say("Continue with: %s --chat", a.resumeCommand(o, args.Session))
		}
	}()
	for compose := args.Empty(); ; compose = true {
		if compose {
			if args.Prompt, err = terminal.Compose(ctx, a.console().In, a.stderr, history); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		history, args.Plan = append(history, args.Prompt), o.plan
		stopped := a.interruptible(ctx, func(ctx context.Context) { err = a.converse(ctx, e, o, &args) })
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case stopped:
			a.say("Stopped.")
		default:
			a.complain(err)
		}
		a.say("")
	}
}

// recall says which session goes on, if one does, and returns its prompts.
func (a *app) recall(id string) (prompts []string, err error) {
	if id == "" {
		return nil, nil
	}
	s, err := a.service.Sessions.Read(id)
	if err != nil {
		return nil, err
	}
	a.say("Continuing %s: %s\n", session.Short(id), s.Info().Title)
	for _, turn := range s.Turns {
		prompts = append(prompts, turn.Prompt)
	}
	return prompts, nil
}
