package agent

import (
	"context"
	"errors"
	"strings"
	"time"

	"pillion/engines/agent/event"
	"pillion/engines/llm"
)

// stream makes one request, and reports the reply as it arrives. What was said
// before a cancel is kept, marked as cut off.
func (a *Agent) stream(ctx context.Context, req llm.Request) (llm.Reply, error) {
	r := &streamedReply{emit: a.Emit}
	if a.Outcome.Text != "" {
		r.gap = "\n\n"
	}
	started := time.Now()
	a.Emit.Progress("Waiting for the model")
	reply, err := a.Model.Stream(ctx, req, llm.Events{Delta: r.add, Restart: r.restart, Warn: a.Emit.Warn})
	if said := strings.TrimSpace(r.shown.String()); ctx.Err() != nil && err != nil && said != "" {
		a.Outcome.Text += r.shown.String()
		a.Outcome.Last = said
		err = errors.Join(err, a.Session.Add(llm.Message{Role: llm.Assistant, Text: said + "\n[cut off]"}))
	}
	if err != nil {
		return reply, err
	}

	a.Outcome.Requests++
	a.Outcome.Usage.Add(reply.Usage)
	if text := reply.Message.Text; text != "" {
		a.Outcome.Text += r.gap + text
		a.Outcome.Last = text
	}
	model := a.Model.Model()
	a.Emit(event.Usage{Model: model.String(), Usage: reply.Usage, Window: model.WindowTokens, Seconds: event.SecondsSince(started)})
	return reply, nil
}

// streamedReply turns the pieces of one reply into events.
type streamedReply struct {
	emit     event.Sink
	gap      string // sets this reply's text apart from earlier replies'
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
	if d.Text == "" {
		return
	}
	if r.shown.Len() == 0 {
		r.emit.Progress("Answering")
		d.Text = r.gap + d.Text
	}
	r.shown.WriteString(d.Text)
	r.emit(event.Text{Text: d.Text})
}

func (r *streamedReply) restart(why string) {
	if r.shown.Len() > 0 {
		r.emit(event.Retracted{Text: r.shown.String()})
	}
	r.shown.Reset()
	r.thinking = false
	r.emit.Warn(why)
}
