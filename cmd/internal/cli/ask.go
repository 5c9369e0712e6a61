package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/session"
	"pillion/engines/llm"
)

func (a *app) ask(ctx context.Context, o *askOptions, words []string) error {
	if slices.Equal(o.skillsDirs, []string{"--json"}) { // the bare flag took the next one for its folder
		o.skillsDirs, o.listSkillsDirs, o.asJSON = nil, true, true
	}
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
	args := chat.AskArgs{Plan: o.plan, Propose: o.propose, Agent: o.agent, ModelIsSet: o.api != "" || o.model != ""}
	if o.agent != "" {
		args.Model = o.model
	}
	if o.runPlan {
		args.Action = chat.RunPlan
	}
	if o.events {
		a.host.events = json.NewEncoder(a.stdout)
		a.host.events.SetEscapeHTML(false)
	}
	if e, err = a.prepare(ctx, e, o, words, &args); err != nil {
		err = a.refuse(o, err)
	} else if o.chat {
		return a.chat(ctx, e, o, args)
	} else {
		err = a.converse(ctx, e, o, &args)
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
	if err := a.request(ctx, o, words, args); err != nil {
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
	if e.Config.File != "" || o.agent != "" || e.Config.Agents.Default != "" || o.last || o.resume != "" || o.asJSON || a.console() == nil {
		return e, nil
	}
	if _, err := llm.Connect(ctx, e.Config.Settings, e.Cooldowns); !errors.Is(err, llm.ErrNoModel) {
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

// converse takes one request to its end: through its plan if it has one, and
// then the review of its edits. It leaves args ready for a next request.
func (a *app) converse(ctx context.Context, e *project.Env, o *askOptions, args *chat.AskArgs) error {
	var earlier chat.AskResult
	for {
		args.Pipe = chat.PipeOptions{Minimal: e.Config.Minimal, Format: string(e.Config.Format)}
		result, err := a.turn(ctx, e, o, "ask", new(*args))
		if result == nil {
			return a.report(e, o, &earlier, err)
		}
		result.Include(&earlier)
		earlier, args.Session, args.Input, args.Images, args.Action = *result, result.Session, "", nil, ""
		if result.Session != "" {
			o.written = "" // the session has it
		}
		if err != nil || !result.Plan {
			return a.settle(ctx, e, o, result, err)
		}
		if goOn, err := a.decidePlan(ctx, e, o, result.Answer, args); err != nil {
			return err
		} else if !goOn {
			return a.holdPlan(e, o, result)
		}
	}
}

var errWithdrawn = errors.New("the answer broke off after part of it was printed; without --raw it is asked for again")

// turn runs the agent and shows its answer. A terminal gets it as it arrives. A
// pipe gets it once it is whole, because a reply that breaks off is asked for
// again and bytes in a pipe cannot be taken back.
func (a *app) turn(ctx context.Context, e *project.Env, o *askOptions, verb string, args any) (*chat.AskResult, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	out, onTerminal := a.markdownWriter(), terminal.IsTerminal(a.stdout)
	// An answer that must be JSON may be asked for again.
	streams := !o.events && e.Config.Format != "json" && !o.asJSON && (onTerminal || e.Config.Raw && !o.propose)
	a.host.answer, a.host.onRestart, a.host.unasked = nil, nil, ""
	if streams {
		a.host.answer = out
	}
	if streams && !onTerminal {
		a.host.onRestart = func() { cancel(errWithdrawn) }
	}

	outcome, err := commands.Do(ctx, e, verb, args)
	result, _ := outcome.Result.(*chat.AskResult)
	a.host.pause()
	if errors.Is(context.Cause(ctx), errWithdrawn) {
		err = errWithdrawn
	}
	switch {
	case streams || o.asJSON || o.events || result == nil || result.Answer == "":
	case o.propose && !result.Plan && result.Proposal != nil: // stdout is for the patch
		a.say("%s", result.Answer)
	default:
		_, writeErr := io.WriteString(out, result.Answer)
		err = cmp.Or(err, writeErr)
	}
	return result, cmp.Or(err, out.Close())
}

// settle deals with a finished turn's edits.
func (a *app) settle(ctx context.Context, e *project.Env, o *askOptions, result *chat.AskResult, err error) error {
	p := result.Proposal
	switch {
	case p == nil:
		if err == nil && a.host.unasked != "" {
			err = fmt.Errorf("the agent needed approval and there is no terminal to ask on (%s); run it in one, or pass --review-mode never", a.host.unasked)
		}
	case result.Applied:
		a.sayApplied(p)
	case err != nil:
		a.say("Nothing was applied. The edits so far are kept: pillion proposal review %s", p.ID)
	case o.propose || o.asJSON || o.events || a.console() == nil:
		if err = a.offer(e, p, o.propose && !o.asJSON && !o.events); err == nil && !o.propose {
			err = exit.Error{Code: exit.Pending}
		}
	default:
		err = a.review(ctx, e, p.ID)
	}
	return a.report(e, o, result, err)
}

// report prints what ends a run, and passes its error on.
func (a *app) report(e *project.Env, o *askOptions, result *chat.AskResult, err error) error {
	if u := result.Usage; e.Config.ShowTokenUsage && result.Requests > 0 {
		a.say("Tokens: %d input (%d cached), %d output, %d total", u.Input, u.Cached, u.Output, u.Input+u.Output)
	}
	if result.Session != "" && !o.chat && !e.Config.HideToolStatus && terminal.IsTerminal(a.stderr) {
		a.host.println(terminal.PaletteOf(a.stderr).Dim("session " + session.Short(result.Session)))
	}
	if !o.asJSON {
		return err
	}
	return a.printResult(result, err)
}

// refuse ends a run that could not begin. A script still gets its one object.
func (a *app) refuse(o *askOptions, err error) error {
	if !o.asJSON {
		return err
	}
	return a.printResult(&chat.AskResult{}, err)
}

func (a *app) printResult(result *chat.AskResult, err error) error {
	return cmp.Or(a.printJSON(struct {
		*chat.AskResult
		Error string `json:"error,omitempty"`
	}{result, exit.Message(err)}), err)
}
