package cli

import (
	"cmp"
	"context"
	"encoding/json"

	"mvdan.cc/sh/v3/syntax"

	"pillion/cmd/internal/exit"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/session"
)

func (a *app) ask(ctx context.Context, o *askOptions, words []string) error {
	words = o.skillsDirs.takeFrom(words)
	if done, err := a.manage(ctx, o, words); done {
		return err
	}
	e, err := a.askEnv(o)
	if err != nil {
		return a.refuse(o, err)
	}
	if done, err := a.list(ctx, e, o); done {
		return err
	}
	args := o.request(e.Config)
	if o.events {
		a.host.events = json.NewEncoder(a.stdout)
		a.host.events.SetEscapeHTML(false)
	}
	e, err = a.prepare(ctx, e, o, words, &args)
	switch {
	case err != nil:
		err = a.refuse(o, err)
	case o.chat:
		return a.chat(ctx, e, o, args)
	default:
		err = a.converse(ctx, e, o, args)
	}
	if err != nil && o.written != "" {
		a.say("Your prompt was:\n%s\n", o.written)
	}
	return err
}

// prepare fills in the request, and returns the environment to run it in.
func (a *app) prepare(ctx context.Context, e *project.Env, o *askOptions, words []string, args *chat.AskArgs) (*project.Env, error) {
	if o.chat && a.console() == nil {
		return nil, exit.Usagef("--chat needs a terminal; in a script, use --continue for each turn")
	}
	if err := a.pickSession(e, o, args); err != nil {
		return nil, err
	}
	if err := a.gather(ctx, o, words, args); err != nil {
		return nil, err
	}
	if args.Empty() && !o.chat {
		return nil, exit.Usagef("there is nothing to ask: give a prompt, pipe something in, or use --chat")
	}
	return a.firstUse(ctx, e, o)
}

// askEnv loads the settings and lays the flags over them.
func (a *app) askEnv(o *askOptions) (*project.Env, error) {
	e, err := a.env(o.workspace)
	if err != nil {
		return nil, err
	}
	return e, o.override(e.Config)
}

// resumeCommand returns the command line that continues a session as this run
// would: in its workspace, and through its link, which may read other settings.
func (a *app) resumeCommand(o *askOptions, id string) string {
	command := cmp.Or(string(a.tool), "pillion ask")
	if quoted, err := syntax.Quote(o.workspace, syntax.LangBash); o.workspace != "" && err == nil {
		command += " --workspace " + quoted
	}
	return command + " --continue " + session.Short(id)
}

// firstUse runs the wizard for a person who has no settings and no model.
func (a *app) firstUse(ctx context.Context, e *project.Env, o *askOptions) (*project.Env, error) {
	answererKnown := o.agent != "" || e.Config.Agents.Default != "" || o.last || o.resume != ""
	if e.Config.File != "" || answererKnown || o.asJSON || a.console() == nil {
		return e, nil
	}
	if e.HasModel(ctx) {
		return e, nil
	}
	if err := a.runWizard(ctx); err != nil {
		return nil, err
	}
	return a.askEnv(o)
}

// pickSession comes before the user writes anything, so that a wrong name costs
// them nothing.
func (a *app) pickSession(e *project.Env, o *askOptions, args *chat.AskArgs) (err error) {
	if o.last {
		args.Session, err = e.Sessions.Last(e.Root)
	} else if o.resume != "" || o.given("continue") {
		args.Session, err = e.Sessions.Find(o.resume)
	}
	if err != nil || !o.noSave {
		return err
	}
	args.Unsaved = new(session.Session)
	if args.Session != "" {
		args.Unsaved, err = e.Sessions.Read(args.Session)
	}
	if err == nil {
		args.Unsaved.Detach()
	}
	return err
}
