// Package agent runs the loop between a model and its tools. It draws
// nothing: what it can do, where it keeps its history and whom it tells are handed to it.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/session"
	"pillion/engines/agent/tools"
	"pillion/engines/failover"
	"pillion/engines/llm"
)

// The ways in which a turn ends badly without the model's service failing.
var (
	ErrTruncated  = errors.New("the answer was cut off by the model's output limit; raise max-tokens or ask for less at once")
	ErrEmpty      = errors.New("the model sent an empty answer; try again or pick another model")
	ErrStuck      = errors.New("the model's tool calls keep failing")
	ErrRoundLimit = errors.New("continue the session, or raise max-tool-rounds")
	ErrSkipped    = errors.New("the model gave up on an edit")
)

const (
	// DefaultRounds bounds the rounds of tool calls in one turn.
	DefaultRounds = 30
	// patience is how many rounds in a row may achieve nothing.
	patience = 4
)

// Model answers requests. It retries and fails over by itself.
type Model interface {
	Stream(context.Context, llm.Request, llm.Events) (llm.Reply, error)
	// Model describes the model that answered last.
	Model() llm.Info
}

// Agent is a model with its instructions and tools, in one conversation.
type Agent struct {
	Model     Model
	System    string
	Tools     []tools.Tool
	JSON      bool // the answer must be a JSON object
	Window    int  // the model's context in characters; zero if unknown
	MaxRounds int  // zero means DefaultRounds
	Gate      *policy.Gate
	Session   *session.Session
	Emit      event.Sink
	// Inbox, if set, is asked between rounds for what the user has sent meanwhile.
	Inbox func(context.Context) (message llm.Message, ok bool)
	// Forgot, if set, is called when tool output is left out of the history.
	Forgot func()

	// Outcome accumulates over turns, failed ones too.
	Outcome Outcome

	window contextWindow
	hid    atomic.Bool // the model was shown a stand-in for a key
}

// Outcome is what the turns so far have produced.
type Outcome struct {
	Text     string // everything that the model said
	Last     string // its last message alone
	Final    string // its one-line summary of an edit
	Calls    []ToolRecord
	Usage    llm.Usage
	Requests int
}

// Turn sends a message and runs the tools that the model calls until it is
// done. Every message is added to the session as it comes, and calls and
// results stay paired however the turn ends.
func (a *Agent) Turn(ctx context.Context, message llm.Message) error {
	message.Text = a.hide(message.Text)
	var tally tally
	rounds := a.MaxRounds
	if rounds <= 0 {
		rounds = DefaultRounds
	}
	for round := 0; ; round++ {
		if err := a.Session.Add(a.withInbox(ctx, message)); err != nil {
			return err
		}
		if tally.fruitless >= patience {
			return tally.stuck
		}
		reply, err := a.request(ctx)
		if err != nil {
			return err
		}
		calls := reply.Message.Calls
		if round >= rounds && len(calls) > 0 {
			return fmt.Errorf("stopped after %d rounds of tool calls; %w", rounds, ErrRoundLimit)
		}
		if reply.Truncated && len(calls) > 0 {
			tally.fail(ErrTruncated)
			if message, err = a.refuseCutCalls(reply.Message); err != nil {
				return err
			}
			continue
		}
		if len(calls) == 0 {
			if err := errors.Join(a.finish(reply), tally.skipped); err != nil {
				return err
			}
			message = a.withInbox(ctx, llm.Message{Role: llm.User, Text: tally.reminder()})
			if message.Text == "" {
				return nil
			}
			continue
		}
		if err := a.Session.Add(withValidArguments(reply.Message)); err != nil {
			return err
		}
		done := a.runAll(ctx, calls)
		tally.count(done)
		message = answer(done)
		if err := interruption(ctx, done); err != nil {
			return errors.Join(err, a.Session.Add(message))
		}
		if final := finalOf(done); final != "" {
			message.Text = tally.reminder()
			message = a.withInbox(ctx, message)
			if message.Text == "" {
				return a.conclude(message, final)
			}
			a.Outcome.Final = final
		}
	}
}

// withInbox adds to a message what the user has sent since the last round.
func (a *Agent) withInbox(ctx context.Context, message llm.Message) llm.Message {
	if a.Inbox == nil {
		return message
	}
	if sent, ok := a.Inbox(ctx); ok {
		message.Text = strings.TrimSpace(message.Text + "\n\n" + a.hide(sent.Text))
		message.Images = append(message.Images, sent.Images...)
		message.Plain = ""
	}
	return message
}

// request gets the model's next reply. A history that it refuses as too long
// is made shorter and sent again.
func (a *Agent) request(ctx context.Context) (llm.Reply, error) {
	req := llm.Request{System: a.hide(a.System), JSON: a.JSON}
	fixed := len(a.System)
	for _, t := range a.Tools {
		req.Tools = append(req.Tools, t.Tool)
		fixed += len(t.Description) + len(t.Schema)
	}
	if a.Window > 0 && fixed+size(a.window.of(a.Session)) > a.Window*9/10 {
		// Going well below the window keeps the prefix stable, and so cached,
		// for many rounds.
		a.shrink(a.Window*6/10-fixed, "the conversation nears the model's window")
	}
	for {
		req.Messages = a.window.of(a.Session)
		reply, err := a.stream(ctx, req)
		if failover.KindOf(err) != failover.TooLong || !a.shrink(size(req.Messages)/2, "the model refused the conversation as too long") {
			return reply, err
		}
	}
}

// shrink reports whether it could make the history any shorter.
func (a *Agent) shrink(budget int, why string) bool {
	if !a.window.shrink(a.Session, budget) {
		return false
	}
	a.Emit.Warn(why + ", so older tool output was left out")
	if a.Forgot != nil {
		a.Forgot()
	}
	return true
}

// finish ends a turn on a reply that calls no tool.
func (a *Agent) finish(reply llm.Reply) error {
	// Vendors refuse a history with an empty message, so none is kept.
	empty := strings.TrimSpace(reply.Message.Text) == ""
	if !empty {
		if err := a.Session.Add(reply.Message); err != nil {
			return err
		}
	}
	switch {
	case reply.Truncated:
		return ErrTruncated
	case empty && !slices.ContainsFunc(a.Outcome.Calls, func(r ToolRecord) bool { return r.acted }):
		return ErrEmpty
	}
	return nil
}

// conclude ends a turn without another request. The summary stands in for the
// reply that was saved, so that roles still alternate in a later turn.
func (a *Agent) conclude(results llm.Message, final string) error {
	a.Outcome.Final = final
	if err := a.Session.Add(results); err != nil {
		return err
	}
	return a.Session.Add(llm.Message{Role: llm.Assistant, Text: final})
}

// refuseCutCalls keeps a reply whose calls the output limit cut short as text
// alone, and returns what to tell the model.
func (a *Agent) refuseCutCalls(cut llm.Message) (llm.Message, error) {
	a.Emit.Warn("the model's tool call was cut off by its output limit; asking for smaller steps")
	err := a.Session.Add(llm.Message{Role: llm.Assistant, Text: strings.TrimSpace(cut.Text + "\n[cut off]")})
	return llm.Message{
		Role: llm.User,
		Text: "Your reply was cut off by the output limit, so none of its tool calls ran. Do the work in smaller calls.",
	}, err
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
