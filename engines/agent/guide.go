package agent

import (
	"context"
	"fmt"

	"pillion/engines/agent/guided"
	"pillion/engines/llm"
)

// Guide says how a model without tool calling is to take the next message.
type Guide struct {
	// Task, if set, has the model choose tools under a schema, where its server can hold it to one.
	Task *guided.Task
	// Alone sends the message without the history, from which a small model would copy its last answer.
	Alone bool
}

// guidedReply gets the next reply of a model without tool calling.
func (a *Agent) guidedReply(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if a.Guide.Alone {
		req.Messages = req.Messages[len(req.Messages)-1:]
	}
	task := a.Guide.Task
	if task == nil || !a.Model.Model().Schema || len(req.Tools) == 0 {
		req.Messages = guided.InWords(req.Messages)
		return a.stream(ctx, req)
	}

	step := task.Next(req)
	if step.Done {
		return llm.Reply{}, nil
	}
	events := llm.Events{Warn: a.Emit.Warn}
	call := step.Call
	if step.Choice != nil {
		a.Emit.Progress("Waiting for the model")
		reply, err := a.counted(ctx, *step.Choice, events)
		if err != nil {
			return reply, err
		}
		var chose bool
		call, chose = step.Read(reply.Message.Text)
		if !chose && !reply.Truncated { // the server let the model answer freely after all
			return a.taken(reply, a.newStreamedReply())
		}
	}
	if call.Name == "" {
		return a.stream(ctx, step.Answer)
	}

	if codeRequest, ok := step.CodeFor(call); ok {
		a.Emit.Progress("Waiting for the model's code")
		reply, err := a.counted(ctx, codeRequest, events)
		if err != nil {
			return reply, err
		}
		call = guided.WithCode(call, reply)
	}
	call.ID = fmt.Sprintf("guided%d", len(a.Session.Messages))
	return llm.Reply{Message: llm.Message{Role: llm.Assistant, Calls: []llm.Call{call}}}, nil
}
