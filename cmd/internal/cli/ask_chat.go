package cli

import (
	"context"
	"os"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/conversation"
	"pillion/commands/chat"
	"pillion/commands/job"
	"pillion/commands/project"
)

// canChat reports whether a person is at the terminal, with nothing piped in or out.
func (a *app) canChat() bool {
	return terminal.IsTerminal(a.stdin) && terminal.IsTerminal(a.stdout) && os.Getenv("TERM") != "dumb" && a.console() != nil
}

// openChat serves a bare pillion. Without a model it opens too, and offers to set one up.
func (a *app) openChat(ctx context.Context, o *askOptions) error {
	e, err := a.askEnv(o)
	if err != nil {
		return err
	}
	args := o.request(e.Config)
	if err := a.pickSession(e, o, &args); err != nil {
		return err
	}
	return a.chat(ctx, e, o, args)
}

// chat holds a conversation at the terminal until the user leaves.
func (a *app) chat(ctx context.Context, e *project.Env, o *askOptions, first chat.AskArgs) error {
	a.host.pause()
	newEnv := func(host job.Host) (*project.Env, error) {
		e, err := a.jobEnv(e.Root, host)
		if err != nil {
			return nil, err
		}
		return e, o.override(e.Config)
	}
	options := conversation.Options{
		Console: a.console(), Env: e, First: first,
		NewEnv:       newEnv,
		Editor:       a.editText,
		SetUp:        func() error { return a.chooseSettings(ctx) },
		EditSettings: func() error { return a.editSettings("") },
	}
	if !terminal.IsTerminal(a.stdout) {
		options.Answers = a.stdout
	}
	left, err := conversation.Run(ctx, options)
	if left != (conversation.Left{}) {
		a.say("")
	}
	if left.Proposal != "" {
		a.say("A proposal is pending: pillion proposal review %s", left.Proposal)
	}
	if left.Session != "" {
		a.say("Continue with: %s --chat", a.resumeCommand(o, left.Session))
	}
	return err
}
