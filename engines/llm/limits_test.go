package llm

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// endless reads as its pieces, numbered from 1, and counts the bytes.
type endless struct {
	piece, rest string
	n, read     int
}

func (e *endless) Read(p []byte) (int, error) {
	if e.rest == "" {
		e.n++
		e.rest = strings.ReplaceAll(e.piece, "#", fmt.Sprint(e.n))
	}
	n := copy(p, e.rest)
	e.rest, e.read = e.rest[n:], e.read+n
	return n, nil
}

func TestRunawayRepliesAreStoppedEarly(t *testing.T) {
	words := strings.Repeat("words ", 10_000)
	event := func(format string) string { return "data: " + strings.ReplaceAll(format, "…", words) + "\n\n" }
	for _, c := range []struct {
		name               string
		protocol           Protocol
		start, piece, want string
	}{
		{"text", Chat, "", event(`{"choices":[{"delta":{"content":"…"}}]}`), "16 MiB"},
		{"reasoning", Chat, "", event(`{"choices":[{"delta":{"reasoning_content":"…"}}]}`), "16 MiB"},
		{"arguments", Chat, "", event(`{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"…"}}]}}]}`), "16 MiB"},
		{"calls", Chat, "", event(`{"choices":[{"delta":{"tool_calls":[{"index":#,"function":{"name":"f"}}]}}]}`), "1000 tool calls"},
		{"one event", Chat, `data: {"id":"`, words, "16 MiB"},
		{"one document", Chat, `{"id":"`, words, "16 MiB"},
		{"a block", Anthropic, event(`{"type":"content_block_start","content_block":{"type":"tool_use"}}`),
			event(`{"type":"content_block_delta","delta":{"partial_json":"…"}}`), "16 MiB"},
		{"items", Responses, "", event(`{"type":"response.output_item.done","item":{"arguments":"…"}}`), "16 MiB"},
		{"whole calls", Gemini, "", event(`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f"}}]}}]}`), "1000 tool calls"},
	} {
		t.Run(c.name, func(t *testing.T) {
			body := &endless{piece: c.piece}
			x := &exchange{Endpoint: &Endpoint{}, Protocol: c.protocol, stream: true}
			err := x.receive(io.MultiReader(strings.NewReader(c.start), body), x.Protocol.wire().decoder(x))
			if err == nil || !strings.Contains(err.Error(), c.want) || body.read > maxAnswer+1<<20 {
				t.Errorf("after %d bytes: got %v, want %q", body.read, err, c.want)
			}
		})
	}
}
