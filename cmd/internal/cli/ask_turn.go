package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/agent/session"
)

// converse takes one request to its end: through its plan if it has one, and
// then the review of its edits.
func (a *app) converse(ctx context.Context, e *project.Env, o *askOptions, first chat.AskArgs) error {
	var earlier chat.AskResult
	action := commands.Action{Verb: "ask", Args: new(first)}
	for {
		outcome, err := a.turn(ctx, e, o, action)
		result, began := outcome.Result.(*chat.AskResult)
		if !began {
			return a.report(e, o, &earlier, err)
		}
		result.Include(&earlier)
		earlier = *result
		if result.Session != "" {
			o.written = "" // the session has it
		}
		if err != nil || !outcome.Plan {
			return a.settle(ctx, e, o, result, err)
		}
		next, err := a.decidePlan(ctx, e, o, outcome)
		if err != nil {
			return err
		}
		if next == nil {
			return a.holdPlan(e, o, result)
		}
		action = *next
		args := action.Args.(*chat.AskArgs)
		args.Propose, args.Pipe, args.Unsaved, args.ModelIsSet = first.Propose, first.Pipe, first.Unsaved, first.ModelIsSet
	}
}

var errWithdrawn = errors.New("the answer broke off after part of it was printed; without --raw it is asked for again")

// turn runs the agent and shows its answer. A terminal gets it as it arrives. A
// pipe gets it once it is whole, because a reply that breaks off is asked for
// again and bytes in a pipe cannot be taken back.
func (a *app) turn(ctx context.Context, e *project.Env, o *askOptions, action commands.Action) (commands.Outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	out, onTerminal := a.markdownWriter(), terminal.IsTerminal(a.stdout)
	// An answer that must be JSON may be asked for again.
	streams := !o.events && e.Config.Format != config.FormatJSON && !o.asJSON && (onTerminal || e.Config.Raw && !o.propose)
	a.host.answer, a.host.onRestart, a.host.unasked = nil, nil, ""
	if streams {
		a.host.answer = out
	}
	if streams && !onTerminal {
		a.host.onRestart = func() { cancel(errWithdrawn) }
	}

	outcome, err := commands.Do(ctx, e, action.Verb, action.Args)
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
	return outcome, cmp.Or(err, out.Close())
}

// settle deals with a finished turn's edits.
func (a *app) settle(ctx context.Context, e *project.Env, o *askOptions, result *chat.AskResult, err error) error {
	p := result.Proposal
	switch {
	case p == nil:
		if err == nil && a.host.unasked != "" {
			const unasked = "the agent needed approval and there is no terminal to ask on (%s); run it in one, or pass --review-mode never"
			err = fmt.Errorf(unasked, a.host.unasked)
		}
	case result.Applied:
		a.sayApplied(p)
	case err != nil:
		a.say("Nothing was applied. The edits so far are kept: pillion proposal review %s", p.ID)
	case o.propose || o.asJSON || o.events || a.console() == nil:
		err = a.offer(e, p, o.propose && !o.asJSON && !o.events)
		if err == nil && !o.propose {
			err = exit.Error{Code: exit.Pending}
		}
	default:
		err = a.review(ctx, e, p.ID)
	}
	return a.report(e, o, result, err)
}

// report prints what ends a run, and passes its error on.
func (a *app) report(e *project.Env, o *askOptions, result *chat.AskResult, err error) error {
	if result.Waiting != "" {
		a.host.Warn(fmt.Sprintf("proposal %s, from an earlier turn, is still waiting for review", result.Waiting))
	}
	if e.Config.ShowTokenUsage && result.Requests > 0 {
		a.say("%s", terminal.Tokens(result.Usage))
	}
	if result.Session != "" && !e.Config.HideToolStatus && terminal.IsTerminal(a.stderr) {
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
