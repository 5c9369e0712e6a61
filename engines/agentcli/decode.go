package agentcli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/proc"
)

func decodeAntigravity(stdout []byte) (Reply, error) {
	var out struct {
		Status, Response string
		Structured       json.RawMessage `json:"structured_output"`
		Error, Usage     json.RawMessage
		Conversation     string   `json:"conversation_id"`
		Seconds          *float64 `json:"duration_seconds"`
	}
	if err := decodeEnvelope(stdout, &out); err != nil {
		return Reply{}, err
	}
	if out.Status != "" && out.Status != "SUCCESS" {
		return Reply{}, refusal(cmp.Or(errorMessage(out.Error), "it ended with status "+out.Status))
	}
	text := structuredOr(out.Structured, out.Response)
	return Reply{Text: text, Conversation: out.Conversation, Seconds: out.Seconds, Usage: out.Usage}, nil
}

func decodeClaude(stdout []byte) (Reply, error) {
	var out struct {
		Subtype, Result string
		Failed          bool            `json:"is_error"`
		Structured      json.RawMessage `json:"structured_output"`
		Session         string          `json:"session_id"`
		Milliseconds    *float64        `json:"duration_ms"`
		Usage           json.RawMessage
	}
	if err := decodeEnvelope(stdout, &out); err != nil {
		return Reply{}, err
	}
	endedBadly := out.Subtype != "" && out.Subtype != "success"
	if out.Failed || endedBadly {
		return Reply{}, refusal(cmp.Or(out.Result, out.Subtype))
	}
	reply := Reply{Text: structuredOr(out.Structured, out.Result), Conversation: out.Session, Usage: out.Usage}
	if out.Milliseconds != nil {
		reply.Seconds = new(*out.Milliseconds / 1000)
	}
	return reply, nil
}

func decodeGrok(stdout []byte) (Reply, error) {
	var out struct {
		Text, SessionID         string
		StructuredOutput, Usage json.RawMessage
	}
	err := decodeEnvelope(stdout, &out)
	return Reply{Text: structuredOr(out.StructuredOutput, out.Text), Conversation: out.SessionID, Usage: out.Usage}, err
}

func decodeKimi(stdout []byte) (reply Reply, _ error) {
	for message := range events[chatMessage](stdout) {
		if message.Role == "assistant" {
			reply.Text = cmp.Or(message.text(), reply.Text)
		}
	}
	return reply, nil
}

func decodeCodex(stdout []byte) (reply Reply, err error) {
	type codexEvent struct {
		Type, Message string
		Thread        string `json:"thread_id"`
		Item          struct{ Type, Text string }
		Usage, Error  json.RawMessage
	}
	for event := range events[codexEvent](stdout) {
		switch event.Type {
		case "thread.started":
			reply.Conversation = event.Thread
		case "item.completed":
			if event.Item.Type == "agent_message" {
				reply.Text = event.Item.Text
				err = nil // an earlier error was one that it retried
			}
		case "turn.completed":
			reply.Usage = event.Usage
		case "turn.failed", "error":
			err = refusal(cmp.Or(errorMessage(event.Error), event.Message, event.Type))
		}
	}
	return reply, err
}

func decodeOpenCode(stdout []byte) (reply Reply, err error) {
	type openCodeEvent struct {
		Type, SessionID string
		Error           json.RawMessage
		Part            struct {
			Text   string
			Tokens json.RawMessage
		}
	}
	for event := range events[openCodeEvent](stdout) {
		reply.Conversation = cmp.Or(reply.Conversation, event.SessionID)
		switch event.Type {
		case "text":
			reply.Text += event.Part.Text
		case "step_finish":
			reply.Usage = event.Part.Tokens
		case "error":
			err = refusal(cmp.Or(errorMessage(event.Error), event.Type))
		}
	}
	return reply, err
}

func decodePi(stdout []byte) (reply Reply, err error) {
	type piEvent struct {
		Type    string
		Message struct {
			chatMessage
			ResponseID, StopReason, ErrorMessage string
			Usage                                json.RawMessage
		}
	}
	for event := range events[piEvent](stdout) {
		message := event.Message
		// The user's message ends too, and it holds the prompt's example.
		fromModel := message.Role == "assistant" || message.Role == ""
		if event.Type != "message_end" || !fromModel {
			continue
		}
		reply = Reply{Text: message.text(), Truncated: message.StopReason == "length", Conversation: message.ResponseID, Usage: message.Usage}
		err = nil
		if message.ErrorMessage != "" {
			err = refusal(message.ErrorMessage)
		}
	}
	return reply, err
}

// chatMessage has content that is either a string or a list of parts.
type chatMessage struct {
	Role    string
	Content json.RawMessage
}

func (m chatMessage) text() (text string) {
	if json.Unmarshal(m.Content, &text) == nil {
		return text
	}
	var parts []struct{ Type, Text string }
	if json.Unmarshal(m.Content, &parts) != nil {
		return ""
	}
	for _, part := range parts {
		if part.Type == "text" {
			text += part.Text
		}
	}
	return text
}

// events yields the lines of stdout that are JSON of T's shape.
func events[T any](stdout []byte) iter.Seq[T] {
	return func(yield func(T) bool) {
		for line := range bytes.Lines(stdout) {
			var event T
			if json.Unmarshal(line, &event) == nil && !yield(event) {
				return
			}
		}
	}
}

// decodeEnvelope decodes the last JSON object in stdout. Agents print logs and
// update notices around it.
func decodeEnvelope(stdout []byte, envelope any) error {
	if len(bytes.TrimSpace(stdout)) == 0 {
		return errors.New("it printed nothing")
	}
	objects := Objects(stdout)
	if len(objects) == 0 {
		return errors.New("it printed no JSON: " + strings.TrimSpace(proc.Tail(string(stdout), 500)))
	}
	if err := json.Unmarshal(objects[len(objects)-1], envelope); err != nil {
		return fmt.Errorf("the answer has the wrong shape: %w", err)
	}
	return nil
}

// Objects returns the outermost JSON objects in a text, such as a Reply's with
// drafts before the answer. It gives up after 100 braces that open none.
func Objects(text []byte) []json.RawMessage {
	var found []json.RawMessage
	for misses := 0; misses < 100; {
		start := bytes.IndexByte(text, '{')
		if start < 0 {
			break
		}
		var object json.RawMessage
		if json.NewDecoder(bytes.NewReader(text[start:])).Decode(&object) != nil {
			misses++
			text = text[start+1:]
			continue
		}
		found = append(found, object)
		text = text[start+len(object):]
	}
	return found
}

func isNull(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

func structuredOr(structured json.RawMessage, text string) string {
	if isNull(structured) {
		return text
	}
	return string(structured)
}

func errorMessage(raw json.RawMessage) string {
	if isNull(raw) {
		return ""
	}
	return failover.Message(raw)
}
