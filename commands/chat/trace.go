package chat

import (
	"context"
	"fmt"
	"time"

	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/engines/secret"
)

// traced returns model, reporting each exchange if the settings ask for that.
func (t *turn) traced(model *llm.Client) agent.Model {
	if !t.Config.Debug {
		return model
	}
	return tracer{model, t.Emit}
}

type tracer struct {
	*llm.Client
	emit event.Sink
}

func (t tracer) Stream(ctx context.Context, req llm.Request, events llm.Events) (llm.Reply, error) {
	start := time.Now()
	reply, err := t.Client.Stream(ctx, req, events)
	t.emit(event.Debug{Text: fmt.Sprintf("request: %s · %s, %s, %d tokens in, %d out, %s",
		t.Model(), prose.Count(len(req.Messages), "message"), prose.Count(len(req.Tools), "tool"),
		reply.Usage.Input, reply.Usage.Output, time.Since(start).Round(time.Millisecond))})
	for _, call := range reply.Message.Calls {
		t.emit(event.Debug{Text: "call: " + call.Name + " · " + secret.Hide(call.Arguments)})
	}
	return reply, err
}
