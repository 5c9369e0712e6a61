package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"pillion/engines/agent/event"
	"pillion/engines/agent/textcall"
	"pillion/engines/failover"
	"pillion/engines/llm"
)

// request gets the model's next reply. A history that it refuses as too long
// is made shorter and sent again. The error textcall.ErrMalformed comes with a reply.
func (a *Agent) request(ctx context.Context) (llm.Reply, error) {
	req := llm.Request{System: a.hide(a.System), JSON: a.JSON, Messages: window(a.Session, a.Session.Compaction)}
	fixed := len(a.System)
	for _, t := range a.Tools {
		req.Tools = append(req.Tools, t.Tool)
		fixed += len(t.Description) + len(t.Schema)
	}
	if a.Window > 0 && fixed+size(req.Messages...) > a.Window*9/10 {
		// Going well below the window keeps the prefix stable, and so cached, for many rounds.
		budget := max(a.Window*6/10-fixed, (a.Window-fixed)/2)
		if _, err := a.compact(ctx, budget, "the conversation nears the model's window"); err != nil {
			return llm.Reply{}, err
		}
		req.Messages = window(a.Session, a.Session.Compaction)
	}
	for {
		ask := a.stream
		if a.Guide != nil && !a.Model.Model().Tools {
			ask = a.guidedReply
		}
		reply, err := ask(ctx, req)
		if failover.KindOf(err) != failover.TooLong {
			return reply, err
		}
		shorter, compactErr := a.compact(ctx, size(req.Messages...)/2, "the model refused the conversation as too long")
		if !shorter || compactErr != nil {
			return reply, errors.Join(err, compactErr)
		}
		req.Messages = window(a.Session, a.Session.Compaction)
	}
}

// stream makes one request, and reports the reply as it arrives. What was said
// before a cancel is kept, marked as cut off.
func (a *Agent) stream(ctx context.Context, req llm.Request) (llm.Reply, error) {
	r := a.newStreamedReply()
	a.Emit.Progress("Waiting for the model")
	started := time.Now()
	reply, err := a.Model.Stream(ctx, req, llm.Events{Delta: r.add, Restart: r.restart, Warn: a.Emit.Warn})
	if said := strings.TrimSpace(r.shown.String()); ctx.Err() != nil && err != nil && said != "" {
		a.Result.Text += r.shown.String()
		a.Result.Last = said
		err = errors.Join(err, a.keepAsText(llm.Message{Text: said}, "[cut off]"))
	}
	if err != nil {
		return reply, err
	}
	defer a.count(reply, started)
	return a.taken(reply, r)
}

func (a *Agent) newStreamedReply() *streamedReply {
	r := &streamedReply{emit: a.Emit, tools: a.toolNames()}
	if a.Result.Text != "" {
		r.gap = "\n\n"
	}
	return r
}

// taken returns a whole reply with the calls that it wrote as text, and shows what r has held back of the rest.
func (a *Agent) taken(reply llm.Reply, r *streamedReply) (_ llm.Reply, err error) {
	reply.Message, err = a.withTextCalls(reply.Message)
	if text := reply.Message.Text; text != "" {
		a.say(text, r)
	}
	return reply, err
}

// say adds text to the answer, and shows it unless r has done so already.
func (a *Agent) say(text string, r *streamedReply) {
	if r.shown.Len() == 0 {
		r.show(text)
	}
	a.Result.Text += r.gap + text
	a.Result.Last = text
}

// counted makes a request whose reply the user does not see, and counts its cost.
func (a *Agent) counted(ctx context.Context, req llm.Request, events llm.Events) (llm.Reply, error) {
	started := time.Now()
	reply, err := a.Model.Stream(ctx, req, events)
	if err == nil {
		a.count(reply, started)
	}
	return reply, err
}

func (a *Agent) count(reply llm.Reply, started time.Time) {
	a.Result.Requests++
	a.Result.Usage.Add(reply.Usage)
	model := a.Model.Model()
	a.Emit(event.Usage{Model: model.String(), Usage: reply.Usage, Window: model.WindowTokens, Seconds: event.SecondsSince(started)})
}

// withTextCalls turns the calls that a reply wrote as text into real ones.
func (a *Agent) withTextCalls(m llm.Message) (llm.Message, error) {
	if len(m.Calls) > 0 || len(a.Tools) == 0 {
		return m, nil
	}
	prose, calls, err := textcall.Parse(m.Text, a.toolNames())
	if len(calls) == 0 && err == nil {
		return m, nil
	}
	m = llm.Message{Role: llm.Assistant, Text: prose}
	for i, call := range calls {
		id := fmt.Sprintf("text%d_%d", len(a.Session.Messages), i)
		m.Calls = append(m.Calls, llm.Call{ID: id, Name: call.Name, Arguments: call.Arguments})
	}
	return m, err
}

func (a *Agent) toolNames() []string {
	names := make([]string, len(a.Tools))
	for i, t := range a.Tools {
		names[i] = t.Name
	}
	return names
}

// streamedReply turns the pieces of one reply into events. It holds a reply back for as
// long as that may be a call, written as text.
type streamedReply struct {
	emit     event.Sink
	tools    []string
	gap      string // sets this reply's text apart from earlier replies'
	held     strings.Builder
	shown    strings.Builder
	thinking bool
}

func (r *streamedReply) add(d llm.Delta) {
	if d.Reasoning != "" {
		if !r.thinking {
			r.thinking = true
			r.emit.Progress("Thinking")
		}
		r.emit(event.Reasoning{Text: d.Reasoning})
	}
	switch {
	case d.Text == "":
	case r.shown.Len() > 0:
		r.show(d.Text)
	default:
		const decisive = 400 // bytes, past which a start is judged no more
		judged := r.held.Len() > decisive
		r.held.WriteString(d.Text)
		if !judged && (len(r.tools) == 0 || !textcall.MayOpen(r.held.String(), r.tools)) {
			r.show(r.held.String())
		}
	}
}

func (r *streamedReply) show(text string) {
	if r.shown.Len() == 0 {
		r.emit.Progress("Answering")
		text = r.gap + text
	}
	r.shown.WriteString(text)
	r.emit(event.Text{Text: text})
}

func (r *streamedReply) restart(why string) {
	if r.shown.Len() > 0 {
		r.emit(event.Retracted{Text: r.shown.String()})
	}
	r.held.Reset()
	r.shown.Reset()
	r.thinking = false
	r.emit.Warn(why)
}
