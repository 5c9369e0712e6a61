package llm

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"pillion/engines/llm/catalog"
)

// responses is OpenAI's Responses API, used statelessly: nothing is stored at
// the vendor, and each reply's items are sent back with the history.
type responses struct{}

func (responses) encode(x *exchange) (string, object) {
	body := object{"model": x.Model, "input": responsesInput(x), "store": false, "stream": x.stream}
	if x.System != "" {
		body["instructions"] = x.System
	}
	if !hasPrefix(catalog.BaseName(x.Model), "gpt-3", "gpt-4", "chatgpt") && x.use(encrypted) { // which do not reason
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	var list []object
	for _, t := range x.Tools {
		list = append(list, object{"type": "function", "name": t.Name, "description": t.Description, "parameters": t.Schema, "strict": false})
	}
	if list != nil {
		body["tools"] = list
	}
	if x.Force != "" && x.use(forcedTool) {
		body["tool_choice"] = object{"type": "function", "name": x.Force}
	}
	if x.Schema != nil {
		body["text"] = object{"format": object{"type": "json_schema", "name": "answer", "strict": true, "schema": x.Schema}}
	} else if x.JSON && x.use(jsonMode) {
		body["text"] = object{"format": object{"type": "json_object"}}
	}
	if reasoning := responsesReasoning(x); reasoning != nil {
		x.useThinking()
		body["reasoning"] = reasoning
	}
	if limit := x.replyLimit(0); limit > 0 {
		body["max_output_tokens"] = limit
	}
	if x.user != "" {
		body["user"] = x.user
	}
	return x.openAIURL("/responses"), body
}

func responsesReasoning(x *exchange) object {
	on, set := x.thinks()
	if !set {
		return nil
	}
	effort := x.effort(on, "medium", x.traits.leastEffort())
	switch {
	case effort == "":
		return nil
	case on && x.use(summary):
		return object{"effort": effort, "summary": "auto"}
	}
	return object{"effort": effort}
}

func responsesInput(x *exchange) []any {
	var input []any
	if x.JSON { // JSON mode looks for the word in the input, not in the instructions
		input = append(input, object{"type": "message", "role": "system", "content": jsonInstruction})
	}
	for _, m := range x.Messages {
		var items []json.RawMessage
		if m.replayed(&items) {
			for _, item := range items {
				input = append(input, item)
			}
			continue
		}
		for _, r := range m.Results {
			input = append(input, object{"type": "function_call_output", "call_id": r.CallID, "output": r.Text})
		}
		var parts []object
		for _, image := range m.Images {
			parts = append(parts, object{"type": "input_image", "image_url": image.dataURL(), "detail": "auto"})
		}
		if content := textAndParts(m.Text, "input_text", parts); content != nil {
			input = append(input, object{"type": "message", "role": m.Role, "content": content})
		}
		for _, c := range m.Calls {
			input = append(input, object{"type": "function_call", "call_id": c.ID, "name": c.Name, "arguments": c.Arguments})
		}
	}
	return input
}

type responsesResult struct {
	Status       string
	Output       []json.RawMessage
	Usage, Error json.RawMessage
	Incomplete   struct{ Reason string } `json:"incomplete_details"`
}

type responsesItem struct {
	Type, Name, Phase string
	CallID            string `json:"call_id"`
	Arguments         json.RawMessage
	Encrypted         string `json:"encrypted_content"`
	Content, Summary  []struct{ Text, Refusal string }
}

type responsesDecoder struct {
	*exchange
	items  []json.RawMessage
	result *responsesResult
}

func (responses) decoder(x *exchange) decoder { return &responsesDecoder{exchange: x} }

func (d *responsesDecoder) event(data []byte) error {
	var e struct {
		Type                  string
		Delta                 chatContent
		Item, Response, Error json.RawMessage
	}
	if err := decode(data, &e); err != nil {
		return err
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		d.addText(e.Delta.text)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.addReasoning(e.Delta.text)
	case "response.output_item.done":
		d.items = append(d.items, e.Item)
		d.size += len(e.Item)
	case "response.completed", "response.incomplete", "response.failed":
		return d.end(e.Response, strings.TrimPrefix(e.Type, "response."))
	case "error":
		return streamError(data)
	case "":
		return d.end(data, "")
	}
	return nil
}

func (d *responsesDecoder) end(data []byte, status string) error {
	var result responsesResult
	if err := json.Unmarshal(data, &result); err != nil {
		return err
	}
	result.Status = cmp.Or(status, result.Status)
	switch {
	case present(result.Error):
		return streamError(data)
	case result.Status == "completed", result.Status == "incomplete":
		d.result = &result
	}
	return io.EOF
}

func (d *responsesDecoder) finish() error {
	if d.result == nil {
		return errCut
	}
	if d.result.Incomplete.Reason == "content_filter" {
		return stopped(d.result.Incomplete.Reason)
	}
	var u struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Details struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	}
	d.readUsage(d.result.Usage, &u)
	d.usage = Usage{Input: u.Input, Output: u.Output, Cached: u.Details.Cached, CacheWrite: u.Details.Written}
	// Ollama and llama.cpp call an answer complete when the limit has ended it.
	d.truncated = d.result.Status == "incomplete" || d.sentLimit > 0 && u.Output >= d.sentLimit

	if len(d.result.Output) > 0 {
		d.items = d.result.Output
	}
	d.readItems()
	return nil
}

// readItems takes the calls, and whatever was not streamed, from the reply's items. It keeps the items if they hold state to send back.
func (d *responsesDecoder) readItems() {
	streamedText, streamedReasoning := d.text.Len() > 0, d.reasoning.Len() > 0
	opaque, usable, last := false, true, ""
	for i, raw := range d.items {
		var item responsesItem
		if json.Unmarshal(raw, &item) != nil {
			continue // of a vendor's own tool
		}
		last = item.Type
		switch item.Type {
		case "function_call":
			d.addCall(item.CallID, item.Name, argumentText(item.Arguments))
			usable = usable && d.calls[len(d.calls)-1].ID == item.CallID
		case "message":
			for _, part := range item.Content {
				if !streamedText {
					d.addText(part.Text + part.Refusal)
				}
			}
			opaque = opaque || item.Phase != ""
		case "reasoning":
			for _, part := range append(item.Summary, item.Content...) {
				if !streamedReasoning {
					d.addReasoning(part.Text)
				}
			}
			d.items[i] = withoutStatus(raw)
			// An item that is only an id refers to something that was not stored.
			opaque = true
			usable = usable && (item.Encrypted != "" || len(item.Content) > 0)
		}
	}
	if opaque && usable && last != "reasoning" {
		d.replay = d.items
	}
}

// withoutStatus removes the field that OpenAI sends on a reasoning item and
// refuses to take back.
func withoutStatus(item json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(item, &fields) != nil || fields["status"] == nil {
		return item
	}
	delete(fields, "status")
	item, _ = marshal(fields) // they were JSON already
	return item
}
