package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"pillion/engines/agent/event"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/engines/secret"
)

const (
	maxTodos      = 50
	maxTodoLength = 300
)

// Todo returns todo_write, which shows the user the plan of a long task.
func Todo(emit event.Sink) Tool {
	return Tool{
		Tool: llm.Tool{
			Name:        "todo_write",
			Description: "Set the whole todo list, for a task of many steps. The user sees it.",
			Schema: json.RawMessage(`{"type":"object","properties":{"items":{"type":"array","items":{"type":"object","properties":{` +
				`"text":{"type":"string"},"state":{"type":"string","enum":["pending","active","done"]}},"required":["text","state"]}}},` +
				`"required":["items"]}`),
		},
		ReadOnly: true,
		Run: func(_ context.Context, raw json.RawMessage) (Result, error) {
			items, err := readTodos(readArguments(raw).fields["items"])
			if err != nil {
				return Result{}, err
			}
			emit(event.Todos{Items: items})
			done := 0
			for _, item := range items {
				if item.State == event.TodoDone {
					done++
				}
			}
			progress := fmt.Sprintf("%d of %d done", done, len(items))
			return Result{Text: progress, Note: progress}, nil
		},
	}
}

// readTodos decodes the items of todo_write. It also takes plain strings, and the field names that other agents use.
func readTodos(raw json.RawMessage) ([]event.Todo, error) {
	var encodedTwice string
	if json.Unmarshal(raw, &encodedTwice) == nil {
		raw = json.RawMessage(encodedTwice)
	}
	var list []json.RawMessage
	if json.Unmarshal(raw, &list) != nil || len(list) > maxTodos {
		return nil, fmt.Errorf("items must be a list of at most %d steps", maxTodos)
	}
	items := []event.Todo{}
	for _, entry := range list {
		var item struct{ Text, Content, Step, State, Status string }
		if json.Unmarshal(entry, &item.Text) != nil && json.Unmarshal(entry, &item) != nil {
			return nil, errors.New("each item must have a text and a state")
		}
		text := prose.Line(secret.Hide(cmp.Or(item.Text, item.Content, item.Step)), maxTodoLength)
		if text == "" {
			return nil, errors.New("each item must have a text")
		}
		items = append(items, event.Todo{Text: text, State: TodoState(cmp.Or(item.State, item.Status))})
	}
	return items, nil
}

// TodoState reads a step's state, as any agent words it.
func TodoState(word string) event.TodoState {
	switch strings.ToLower(word) {
	case "done", "completed", "complete":
		return event.TodoDone
	case "active", "in_progress", "in-progress":
		return event.TodoActive
	}
	return event.TodoPending
}
