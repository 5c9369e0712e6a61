package llmtest

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"pillion/engines/llm"
)

// Signature is the opaque state that accompanies scripted reasoning.
const Signature = "c2ln"

// script is a reply in one protocol: as a stream, and as one document.
type script struct {
	head       []object
	text       func(chunk string) object
	calls, end []object
	whole      object
}

func render(protocol llm.Protocol, r Reply) script {
	switch protocol {
	case llm.Responses:
		return renderResponses(r)
	case llm.Anthropic:
		return renderAnthropic(r)
	case llm.Gemini:
		return renderGemini(r)
	case llm.Ollama:
		return renderOllama(r)
	}
	return renderChat(r)
}

func (r Reply) fullText() string { return strings.Join(r.chunks, "") }

// ending picks the protocol's word for how the reply ends.
func (r Reply) ending(plain, calls, truncated string) string {
	switch {
	case r.truncated:
		return truncated
	case len(r.calls) > 0:
		return calls
	}
	return plain
}

// parsed gives arguments to the protocols that carry them as an object.
func parsed(c llm.Call) json.RawMessage {
	if json.Valid([]byte(c.Arguments)) {
		return json.RawMessage(c.Arguments)
	}
	return json.RawMessage("{}")
}

func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func renderChat(r Reply) (s script) {
	delta := func(d object) object { return object{"choices": []object{{"index": 0, "delta": d}}} }
	s.head = []object{delta(object{"role": "assistant", "reasoning_content": r.reasoning})}
	s.text = func(chunk string) object { return delta(object{"content": chunk}) }
	var calls []object
	for i, c := range r.calls {
		calls = append(calls, object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments}})
		s.calls = append(s.calls, delta(object{"tool_calls": []object{{"index": i, "id": c.ID, "type": "function",
			"function": object{"name": c.Name}}}}))
		for _, half := range halves(c.Arguments) {
			s.calls = append(s.calls, delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}}))
		}
	}
	reason, usage := r.ending("stop", "tool_calls", "length"), object{"prompt_tokens": r.usage.Input, "completion_tokens": r.usage.Output}
	s.end = []object{{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}}, {"choices": []object{}, "usage": usage}}
	message := object{"role": "assistant", "content": r.fullText(), "reasoning_content": r.reasoning, "tool_calls": calls}
	s.whole = object{"choices": []object{{"index": 0, "message": message, "finish_reason": reason}}, "usage": usage}
	return s
}

func renderResponses(r Reply) (s script) {
	var items []object
	if r.reasoning != "" {
		s.head = []object{{"type": "response.reasoning_summary_text.delta", "delta": r.reasoning}}
		items = append(items, object{"type": "reasoning", "id": "rs_1", "encrypted_content": Signature,
			"summary": []object{{"type": "summary_text", "text": r.reasoning}}})
	}
	s.text = func(chunk string) object { return object{"type": "response.output_text.delta", "delta": chunk} }
	if len(r.chunks) > 0 {
		item := object{"type": "message", "id": "msg_1", "role": "assistant", "content": []object{{"type": "output_text", "text": r.fullText()}}}
		empty := object{"type": "message", "id": "msg_1", "role": "assistant", "content": []object{}}
		s.head = append(s.head, object{"type": "response.output_item.added", "item": empty})
		items, s.calls = append(items, item), []object{{"type": "response.output_item.done", "item": item}}
	}
	for _, c := range r.calls {
		item := object{"type": "function_call", "id": "fc_" + c.ID, "call_id": c.ID, "name": c.Name, "arguments": c.Arguments}
		items, s.calls = append(items, item), append(s.calls, object{"type": "response.output_item.done", "item": item})
	}
	status := r.ending("completed", "completed", "incomplete")
	usage := object{"input_tokens": r.usage.Input, "output_tokens": r.usage.Output, "total_tokens": r.usage.Input + r.usage.Output}
	s.whole = object{"id": "resp_1", "status": status, "output": items, "usage": usage}
	s.end = []object{{"type": "response." + status, "response": s.whole}}
	return s
}

func renderAnthropic(r Reply) (s script) {
	var blocks []object
	start := func(empty, full object) object {
		blocks = append(blocks, full)
		return object{"type": "content_block_start", "index": len(blocks) - 1, "content_block": empty}
	}
	delta := func(index int, d object) object {
		return object{"type": "content_block_delta", "index": index, "delta": d}
	}
	s.head = []object{{"type": "message_start", "message": object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": Model, "content": []object{},
		"usage": object{"input_tokens": r.usage.Input, "output_tokens": 0},
	}}}
	if r.reasoning != "" {
		s.head = append(s.head,
			start(object{"type": "thinking", "thinking": ""}, object{"type": "thinking", "thinking": r.reasoning, "signature": Signature}),
			delta(0, object{"type": "thinking_delta", "thinking": r.reasoning}),
			delta(0, object{"type": "signature_delta", "signature": Signature}))
	}
	textIndex := len(blocks)
	s.head = append(s.head, start(object{"type": "text", "text": ""}, object{"type": "text", "text": r.fullText()}))
	s.text = func(chunk string) object { return delta(textIndex, object{"type": "text_delta", "text": chunk}) }
	for _, c := range r.calls {
		s.calls = append(s.calls, start(
			object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}},
			object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": parsed(c)}))
		for _, half := range halves(c.Arguments) {
			s.calls = append(s.calls, delta(len(blocks)-1, object{"type": "input_json_delta", "partial_json": half}))
		}
	}
	for i := range blocks {
		s.calls = append(s.calls, object{"type": "content_block_stop", "index": i})
	}
	reason := r.ending("end_turn", "tool_use", "max_tokens")
	s.end = []object{{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": object{"output_tokens": r.usage.Output}},
		{"type": "message_stop"}}
	s.whole = object{"type": "message", "content": blocks, "stop_reason": reason,
		"usage": object{"input_tokens": r.usage.Input, "output_tokens": r.usage.Output}}
	return s
}

func renderGemini(r Reply) (s script) {
	chunk := func(parts ...object) object {
		return object{"candidates": []object{{"content": object{"role": "model", "parts": parts}}}}
	}
	final := func(parts ...object) object {
		return object{
			"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": r.ending("STOP", "STOP", "MAX_TOKENS")}},
			"usageMetadata": object{"promptTokenCount": r.usage.Input, "candidatesTokenCount": r.usage.Output},
		}
	}
	var parts []object
	if r.reasoning != "" {
		parts = append(parts, object{"text": r.reasoning, "thought": true})
		s.head = []object{chunk(parts...)}
	}
	s.text = func(text string) object { return chunk(object{"text": text}) }
	parts = append(parts, object{"text": r.fullText()})
	for i, c := range r.calls {
		part := object{"functionCall": object{"id": c.ID, "name": c.Name, "args": parsed(c)}}
		if i == 0 {
			part["thoughtSignature"] = Signature
		}
		parts, s.calls = append(parts, part), append(s.calls, chunk(part))
	}
	s.end, s.whole = []object{final(object{"text": ""})}, final(parts...)
	return s
}

func renderOllama(r Reply) (s script) {
	final := func(message object) object {
		return object{"message": message, "done": true, "done_reason": r.ending("stop", "stop", "length"),
			"prompt_eval_count": r.usage.Input, "eval_count": r.usage.Output}
	}
	s.head = []object{{"message": object{"role": "assistant", "thinking": r.reasoning}}}
	s.text = func(chunk string) object { return object{"message": object{"role": "assistant", "content": chunk}} }
	var calls []object
	for _, c := range r.calls {
		calls = append(calls, object{"function": object{"name": c.Name, "arguments": parsed(c)}})
	}
	s.calls = []object{{"message": object{"role": "assistant", "tool_calls": calls}}}
	s.end = []object{final(object{"role": "assistant"})}
	s.whole = final(object{"role": "assistant", "content": r.fullText(), "thinking": r.reasoning, "tool_calls": calls})
	return s
}
