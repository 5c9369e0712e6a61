package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/agent/textcall"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/prose"
)

// roundsOfWarning is how many rounds before the limit the model is told of it.
const roundsOfWarning = 5

// Turn sends a message and runs the tools that the model calls until it is
// done. Every message is added to the session as it comes, and calls and
// results stay paired however the turn ends.
func (a *Agent) Turn(ctx context.Context, message llm.Message) error {
	message.Text = a.hide(message.Text)
	a.tally = tally{}
	limit := cmp.Or(a.MaxRounds, DefaultRounds)
	for round := 0; ; round++ {
		if round > 0 && limit-round == roundsOfWarning {
			message = withText(message, fmt.Sprintf(
				"Only %d rounds of tool calls are left in this turn. Do what matters most, and leave the files consistent.", roundsOfWarning))
		}
		if err := a.Session.Add(a.withInbox(ctx, message)); err != nil {
			return err
		}
		if err := a.tally.hopeless(); err != nil {
			return err
		}
		if a.BeforeRequest != nil {
			a.BeforeRequest()
		}
		reply, err := a.request(ctx)
		if err != nil && !errors.Is(err, textcall.ErrMalformed) {
			return err
		}

		var done bool
		switch hasCalls := len(reply.Message.Calls) > 0; {
		case round >= limit && (hasCalls || err != nil):
			return a.stopAtLimit(ctx, reply.Message, limit)
		case reply.Truncated && (hasCalls || err != nil):
			message, err = a.refuseCutCalls(reply.Message)
		case err != nil:
			message, err = a.refuseTextCall(reply.Message)
		case hasCalls:
			message, done, err = a.act(ctx, reply.Message)
		default:
			message, done, err = a.finish(ctx, reply)
		}
		if done || err != nil {
			return err
		}
	}
}

// act runs a reply's calls, and returns the message with their results. With done, the
// last edit's summary has ended the turn without another request.
func (a *Agent) act(ctx context.Context, reply llm.Message) (next llm.Message, done bool, err error) {
	reply = a.withOwnNames(reply)
	if err := a.Session.Add(withValidArguments(reply)); err != nil {
		return next, false, err
	}
	runs := a.runAll(ctx, reply.Calls)
	a.tally.count(runs)
	next = answer(runs)
	if err := interruption(ctx, runs); err != nil {
		return next, false, errors.Join(err, a.Session.Add(next))
	}
	next = withText(next, a.tally.repetition())
	if a.Touched != nil {
		next = withText(next, a.hide(a.Touched(pathsOf(runs))))
	}

	final := finalOf(runs)
	if final == "" {
		return next, false, nil
	}
	a.Result.Final = final
	if prose.Headline(final) != final && !a.JSON {
		// A proposal shows only the headline, and the rest may be a caveat.
		a.say(final, a.newStreamedReply())
	}
	next = a.withInbox(ctx, withText(next, a.tally.reminder()))
	if next.Text != "" {
		return next, false, nil
	}
	// The summary stands in for the reply that was saved, so that roles still alternate.
	return next, true, errors.Join(a.Session.Add(next), a.Session.Add(llm.Message{Role: llm.Assistant, Text: final}))
}

// finish takes a reply that calls no tool. The turn is done unless there is more to tell the model.
func (a *Agent) finish(ctx context.Context, reply llm.Reply) (next llm.Message, done bool, err error) {
	// Vendors refuse a history with an empty message, so none is kept.
	empty := strings.TrimSpace(reply.Message.Text) == ""
	if !empty {
		err = a.Session.Add(reply.Message)
	}
	acted := slices.ContainsFunc(a.Result.Calls, func(r ToolRecord) bool { return r.acted })
	switch {
	case err != nil:
	case reply.Truncated:
		err = ErrTruncated
	case empty && !acted:
		err = ErrEmpty
	}
	if err := errors.Join(err, a.tally.skipped); err != nil {
		return next, false, err
	}
	next = llm.Message{Role: llm.User, Text: cmp.Or(a.doubt(reply.Message.Text), a.tally.reminder())}
	next = a.withInbox(ctx, next)
	if next.Text == "" && len(a.tally.unedited) > 0 {
		a.Emit.Warn("the model's edit of " + strings.Join(a.tally.unedited, ", ") + " failed, and it did not make it again")
	}
	return next, next.Text == "", nil
}

// doubt returns what to ask a model whose answer seems to hold a call, or "".
func (a *Agent) doubt(answer string) string {
	tool := textcall.Suspect(answer, a.toolNames())
	if tool == "" || a.JSON && json.Valid([]byte(answer)) {
		return ""
	}
	a.tally.fail(textcall.ErrMalformed)
	a.Emit.Warn("the answer seems to call " + tool + " in its text; asking for a real call")
	return "Your reply has a call of " + tool + " in its text, which did not run. " + howToCall +
		"\nIf it was only an example, say so without repeating it."
}

const howToCall = `Make it again as a real tool call or, if you cannot, as valid JSON and nothing else: {"name": "…", "arguments": {…}}`

// stopAtLimit ends a turn that has no round left for a reply's calls, with the model's summary.
func (a *Agent) stopAtLimit(ctx context.Context, reply llm.Message, limit int) error {
	stopped := fmt.Errorf("stopped after %d rounds of tool calls; %w", limit, ErrRoundLimit)
	err := errors.Join(a.keepAsText(reply, "[not run]"), a.Session.Add(llm.Message{
		Role: llm.User,
		Text: "This turn has no rounds left, so those calls did not run. Call no tool. " +
			"Tell the user in a few lines what is done, what is left, and what you would do next.",
	}))
	if err != nil {
		return errors.Join(stopped, err)
	}
	summary, err := a.request(ctx)
	if err != nil || strings.TrimSpace(summary.Message.Text) == "" {
		return stopped // which is what the user needs to know
	}
	return errors.Join(stopped, a.keepAsText(summary.Message, ""))
}

// refuseCutCalls returns what to tell a model whose calls the output limit cut short.
func (a *Agent) refuseCutCalls(cut llm.Message) (llm.Message, error) {
	a.tally.fail(ErrTruncated)
	a.Emit.Warn("the model's tool call was cut off by its output limit; asking for smaller steps")
	return llm.Message{
		Role: llm.User,
		Text: "Your reply was cut off by the output limit, so none of its tool calls ran. Do the work in smaller calls.",
	}, a.keepAsText(cut, "[cut off]")
}

// refuseTextCall returns what to tell a model that wrote a call as text that cannot be read.
func (a *Agent) refuseTextCall(reply llm.Message) (llm.Message, error) {
	a.tally.fail(textcall.ErrMalformed)
	a.Emit.Warn(textcall.ErrMalformed.Error() + "; asking for it again")
	again := llm.Message{Role: llm.User, Text: "That call was malformed, so nothing ran. " + howToCall}
	return again, a.keepAsText(reply, "[a malformed call]")
}

// keepAsText stores a reply without its calls, and with a note on them.
func (a *Agent) keepAsText(reply llm.Message, note string) error {
	return a.Session.Add(withText(llm.Message{Role: llm.Assistant, Text: reply.Text}, note))
}

// withInbox adds to a message what the user has sent since the last round.
func (a *Agent) withInbox(ctx context.Context, message llm.Message) llm.Message {
	if a.Inbox == nil {
		return message
	}
	sent, ok := a.Inbox(ctx)
	if !ok {
		return message
	}
	a.tally.startAfresh()
	message.Images = append(message.Images, sent.Images...)
	return withText(message, a.hide(sent.Text))
}

// withText returns a message with a further paragraph.
func withText(m llm.Message, text string) llm.Message {
	if text == "" {
		return m
	}
	m.Text = strings.TrimSpace(m.Text + "\n\n" + text)
	if m.Plain != "" {
		m.Plain += "\n\n" + text
	}
	return m
}

// withOwnNames renames the calls that name a tool as other agents do.
func (a *Agent) withOwnNames(m llm.Message) llm.Message {
	m.Calls = slices.Clone(m.Calls)
	for i, call := range m.Calls {
		m.Calls[i].Name = tools.OwnName(call.Name, a.toolNames())
	}
	return m
}

// withValidArguments replaces arguments that are not JSON, which vendors refuse
// to take back.
func withValidArguments(m llm.Message) llm.Message {
	m.Calls = slices.Clone(m.Calls)
	for i, call := range m.Calls {
		if !json.Valid([]byte(call.Arguments)) {
			m.Calls[i].Arguments = "{}"
		}
	}
	return m
}
