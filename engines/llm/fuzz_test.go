package llm

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzDecode checks that whatever a server sends, the outcome does not depend
// on how it was split, and is an error or a reply that can be sent back.
func FuzzDecode(f *testing.F) {
	protocols := []Protocol{Chat, Responses, Anthropic, Gemini, Ollama}
	for i, events := range [][]string{
		{
			`{"choices":[{"delta":{"content":"<think>a</think>b","reasoning_details":[{"type":"reasoning.text","text":"c","index":0}]}}]}`,
			`{"choices":[{"delta":{"content":[{"thinking":[{"text":"d"}]}],"tool_calls":[{"id":"1","function":{"name":"p",` +
				`"arguments":"{}"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}`,
		},
		{
			`{"type":"response.output_text.delta","delta":"a"}`,
			`{"type":"response.completed","response":{"output":[{"type":"reasoning","encrypted_content":"x"},{"type":"function_call",` +
				`"call_id":"1","name":"p","arguments":"{}"}]}}`,
		},
		{
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"1","name":"p"}}`,
			`{"type":"content_block_delta","index":1,"delta":{"partial_json":"{}"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`,
		},
		{`{"candidates":[{"content":{"parts":[{"text":"a"},{"functionCall":{"name":"p"},"thoughtSignature":"x"}]},"finishReason":"STOP"}]}`},
		{`{"message":{"content":"a","thinking":"b","tool_calls":[{"function":{"name":"p","arguments":{}}}]}}`, `{"done":true}`},
	} {
		f.Add(uint8(i), []byte("data: "+strings.Join(events, "\r\n\r\ndata: ")+"\n\n"))
		f.Add(uint8(i), []byte(strings.Join(events, "\n")))
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		e := &Endpoint{Protocol: protocols[int(which)%len(protocols)], Model: "m"}
		decode := func(r io.Reader) (Reply, string, bool) {
			var streamed strings.Builder
			x := &exchange{Endpoint: e, Protocol: e.Protocol, stream: true, answer: answer{emit: func(d Delta) { streamed.WriteString(d.Text) }}}
			err := x.receive(r, x.Protocol.wire().decoder(x))
			reply := x.reply()
			return reply, streamed.String(), err == nil
		}
		reply, streamed, ok := decode(bytes.NewReader(body))
		again, _, okAgain := decode(iotest.OneByteReader(bytes.NewReader(body)))
		if ok != okAgain || again.Message.Text != reply.Message.Text || len(again.Message.Calls) != len(reply.Message.Calls) {
			t.Fatalf("whole: %v %+v\nbyte by byte: %v %+v", ok, reply, okAgain, again)
		}
		if !ok {
			return
		}
		if streamed != reply.Message.Text {
			t.Fatalf("streamed %q, returned %q", streamed, reply.Message.Text)
		}
		ids := map[string]bool{"": true}
		for _, c := range reply.Message.Calls {
			if ids[c.ID] {
				t.Fatalf("the id %q is empty or repeated", c.ID)
			}
			ids[c.ID] = true
		}
		x := &exchange{Endpoint: e, Protocol: e.Protocol}
		x.Request = x.adapt(Request{Messages: []Message{reply.Message}})
		_, request := e.Protocol.wire().encode(x)
		if data, err := marshal(request); err != nil || !json.Valid(data) {
			t.Fatalf("the reply cannot be sent back: %v", err)
		}
	})
}
