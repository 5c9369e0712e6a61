package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"pillion/cmd/pillion/terminal"
	"pillion/commands"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/session"
	"pillion/engines/llm"
)

func (a *app) ask(ctx context.Context, o *askOptions, words []string) error {
	if done, err := a.manage(ctx, o, words); done {
		return err
	}
	e, words, err := a.askEnv(o, words)
	if err != nil {
		return err
	}
	if done, err := a.list(ctx, e, o, words); done {
		return err
	}
	args, err := a.request(ctx, o, words)
	if err != nil {
		return err
	}
	empty := strings.TrimSpace(args.Prompt+args.Input) == "" && len(args.Images) == 0
	switch {
	case o.chat && a.console() == nil:
		return usageError("--chat needs a terminal; in a script, use --continue for each turn")
	case empty && !o.chat:
		return usageError("there is nothing to ask: give a prompt, pipe something in, or use --chat")
	}
	if e, err = a.firstUse(ctx, e, o); err != nil {
		return err
	}
	args.Plan, args.Propose = o.plan, o.propose
	if err := a.pickSession(o, &args); err != nil {
		return err
	}
	if o.chat {
		return a.chat(ctx, e, o, args, empty)
	}
	return a.converse(ctx, e, o, &args)
}

// askEnv loads the settings and lays the flags over them. It returns the words
// that remain for the prompt.
func (a *app) askEnv(o *askOptions, words []string) (*commands.Env, []string, error) {
	e, err := a.env(o.workspace)
	if err != nil {
		return nil, nil, err
	}
	if o.given("skills-dirs") {
		dirs, _ := o.flags.GetStringArray("skills-dirs") // it is one
		for _, dir := range dirs {
			if dir == bare && len(words) > 0 {
				dir, words = words[0], words[1:]
			}
			if dir != bare {
				e.Config.SkillsDirs = append(e.Config.SkillsDirs, dir)
			}
		}
	}
	return e, words, o.override(e.Config)
}

// firstUse runs the wizard for a person who has no settings and no model.
func (a *app) firstUse(ctx context.Context, e *commands.Env, o *askOptions) (*commands.Env, error) {
	if e.Config.File != "" || o.asJSON || a.console() == nil {
		return e, nil
	}
	if _, err := llm.Connect(ctx, e.Config.Settings, e.Cooldowns); !errors.Is(err, llm.ErrNoModel) {
		return e, nil
	}
	if err := a.runWizard(ctx); err != nil {
		return nil, err
	}
	e, _, err := a.askEnv(o, nil)
	return e, err
}

func (a *app) pickSession(o *askOptions, args *commands.AskArgs) (err error) {
	if args.Session = o.resume; o.last {
		if args.Session, err = a.service.Sessions.Last(); err != nil {
			return err
		}
	}
	if o.noSave {
		args.Unsaved = new(session.Session)
		if args.Session != "" {
			args.Unsaved, err = a.service.Sessions.Read(args.Session)
		}
	}
	return err
}

// chat takes turns until the user leaves. A turn that fails ends only itself.
func (a *app) chat(ctx context.Context, e *commands.Env, o *askOptions, args commands.AskArgs, compose bool) error {
	var history []string
	for ; ; compose = true {
		if compose {
			prompt, err := terminal.Compose(ctx, a.console().In, a.stderr, history)
			if errors.Is(err, io.EOF) {
				if args.Session != "" && args.Unsaved == nil {
					a.say("Continue with: pillion ask --chat --continue %s", session.Short(args.Session))
				}
				return nil
			}
			if err != nil {
				return err
			}
			args.Prompt = prompt
		}
		history = append(history, args.Prompt)
		args.Plan = o.plan
		err := a.converse(ctx, e, o, &args)
		if ctx.Err() != nil {
			return err
		}
		a.complain(err)
		a.say("")
	}
}

// converse takes one request to its end: through its plan if it has one, and
// then the review of its edits. It leaves args ready for a next request.
func (a *app) converse(ctx context.Context, e *commands.Env, o *askOptions, args *commands.AskArgs) error {
	for {
		result, err := a.turn(ctx, e, o, *args)
		if result == nil {
			return a.report(e, o, &commands.AskResult{}, err)
		}
		args.Session, args.Input, args.Images = result.Session, "", nil
		if err != nil || !result.Plan {
			return a.settle(ctx, e, o, result, err)
		}
		if a.console() == nil || o.asJSON {
			if e.Config.ReviewMode != policy.Never {
				return a.holdPlan(e, o, result)
			}
			args.Prompt, args.Plan = commands.RunPlan, false
		} else if err := a.decidePlan(ctx, args); err != nil {
			return err
		}
	}
}

var errWithdrawn = errors.New("the answer broke off after part of it was printed; without --raw it is asked for again")

// turn runs the agent and shows its answer. A terminal gets it as it arrives. A
// pipe gets it once it is whole, because a reply that breaks off is asked for
// again and bytes in a pipe cannot be taken back.
func (a *app) turn(ctx context.Context, e *commands.Env, o *askOptions, args commands.AskArgs) (*commands.AskResult, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	out, onTerminal := a.markdownWriter(), terminal.IsTerminal(a.stdout)
	streams := !o.asJSON && (onTerminal || e.Config.Raw && !o.propose)
	a.host.answer, a.host.onRestart, a.host.unasked = nil, nil, ""
	if streams {
		a.host.answer = out
	}
	if streams && !onTerminal {
		a.host.onRestart = func() { cancel(errWithdrawn) }
	}

	result, err := commands.Ask(ctx, e, args)
	a.host.pause()
	if errors.Is(context.Cause(ctx), errWithdrawn) {
		err = errWithdrawn
	}
	switch {
	case streams || o.asJSON || result == nil || result.Answer == "":
	case o.propose && !result.Plan && result.Proposal != nil: // stdout is for the patch
		a.say("%s", result.Answer)
	default:
		_, writeErr := io.WriteString(out, result.Answer)
		err = cmp.Or(err, writeErr)
	}
	return result, cmp.Or(err, out.Close())
}

// decidePlan sets args to what the user wants done about a plan.
func (a *app) decidePlan(ctx context.Context, args *commands.AskArgs) error {
	console := a.console()
	console.DiscardTypeahead()
	for {
		key, err := console.Choose(ctx, "Run this plan?",
			terminal.Option{Key: 'y', Label: "run it"}, terminal.Option{Key: 'm', Label: "give feedback"},
			terminal.Option{Key: 'n', Label: "plan again"}, terminal.Option{Key: 'q', Label: "stop"})
		switch {
		case err != nil:
			return err
		case key == 'y':
			args.Prompt, args.Plan = commands.RunPlan, false
		case key == 'n':
			args.Prompt = "Plan this again, with another approach."
		case key == 'q':
			return exitError{code: exitPending}
		default:
			if args.Prompt, err = terminal.Compose(ctx, console.In, a.stderr, nil); errors.Is(err, io.EOF) {
				continue
			}
		}
		return err
	}
}

// holdPlan ends a run whose plan nobody is there to approve.
func (a *app) holdPlan(e *commands.Env, o *askOptions, result *commands.AskResult) error {
	if result.Session != "" {
		a.say("Nothing was changed. Run the plan with: pillion ask --continue %s %q", session.Short(result.Session), commands.RunPlan)
	}
	return a.report(e, o, result, exitError{code: exitPending})
}

// settle deals with a finished turn's edits.
func (a *app) settle(ctx context.Context, e *commands.Env, o *askOptions, result *commands.AskResult, err error) error {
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
	case o.propose || o.asJSON || a.console() == nil:
		if err = a.offer(e, p, o.propose && !o.asJSON); err == nil && !o.propose {
			err = exitError{code: exitPending}
		}
	default:
		err = a.review(ctx, e, p.ID)
	}
	return a.report(e, o, result, err)
}

// report prints what ends a run, and passes its error on.
func (a *app) report(e *commands.Env, o *askOptions, result *commands.AskResult, err error) error {
	if u := result.Usage; e.Config.ShowTokenUsage && result.Requests > 0 {
		a.say("Tokens: %d input (%d cached), %d output, %d total", u.Input, u.Cached, u.Output, u.Input+u.Output)
	}
	if result.Session != "" && !o.chat && !e.Config.HideToolStatus && terminal.IsTerminal(a.stderr) {
		a.host.println(terminal.PaletteOf(a.stderr).Dim("session " + session.Short(result.Session)))
	}
	if !o.asJSON {
		return err
	}
	return cmp.Or(a.printJSON(struct {
		*commands.AskResult
		Error string `json:"error,omitempty"`
	}{result, message(err)}), err)
}
