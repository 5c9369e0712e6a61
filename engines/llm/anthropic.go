package llm

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"pillion/engines/failover"
)

// anthropic is Anthropic's Messages API.
type anthropic struct{}

func (anthropic) encode(x *exchange) (string, object) {
	body := object{"model": x.Model, "messages": anthropicMessages(x.Messages)}
	limit := x.Options.MaxTokens
	if limit == 0 {
		if limit = 4096; x.use(longReply) {
			limit = claudeReplyLimit(baseName(x.Model))
		}
	}
	body["max_tokens"] = limit
	if x.stream {
		body["stream"] = true
	}
	// The mark on the system prompt lets other jobs reuse the tools and the
	// prompt. The one on the request moves along with the conversation.
	system := object{"type": "text", "text": x.System}
	if x.stream && x.use(caching) {
		system["cache_control"], body["cache_control"] = object{"type": "ephemeral"}, object{"type": "ephemeral"}
	}
	if x.System != "" {
		body["system"] = []object{system}
	}
	var list []object
	for _, t := range x.Tools {
		list = append(list, object{"name": t.Name, "description": t.Description, "input_schema": t.Schema})
	}
	if list != nil {
		body["tools"] = list
	}
	if x.Force != "" && x.use(forcedTool) {
		body["tool_choice"] = object{"type": "tool", "name": x.Force}
	}
	if x.user != "" {
		body["metadata"] = object{"user_id": x.user}
	}
	if x.Schema != nil {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": x.Schema}}
	}
	if fields := anthropicThinking(x, limit); fields != nil && x.use(thinking) {
		merge(body, fields)
	}
	return x.url("/v1/messages", "/messages", "/v1"), body
}

func anthropicThinking(x *exchange, limit int) object {
	on, set := x.thinks()
	name := baseName(x.Model)
	version := claudeVersion(name)
	switch {
	case set && !on && fixedThinking(name) && x.Options.ReasoningEffortOff != "":
		return object{"output_config": object{"effort": x.Options.ReasoningEffortOff}}
	case !set, !on && fixedThinking(name):
		return nil
	case !on && (version >= 500 || x.Options.ThinkingType != ""):
		return object{"thinking": object{"type": "disabled"}}
	case !on:
		return nil
	case x.Options.ThinkingType == "adaptive", x.Options.ThinkingType == "" && (version >= 406 || fixedThinking(name)):
		fields := object{"thinking": object{"type": "adaptive"}}
		if version >= 407 { // from which on the text is withheld by default
			fields["thinking"] = object{"type": "adaptive", "display": "summarized"}
		}
		if effort := x.Options.ReasoningEffort; effort != "" {
			fields["output_config"] = object{"effort": effort}
		}
		return fields
	case turnLacksThinking(x.Messages):
		return nil
	}
	budget := max(x.budget(), 1024)
	if limit <= budget {
		limit += budget
	}
	return object{"thinking": object{"type": "enabled", "budget_tokens": budget}, "max_tokens": limit}
}

// turnLacksThinking reports whether the tool loop in progress began without a
// thinking block, at another provider perhaps. Manual thinking cannot join it.
func turnLacksThinking(messages []Message) bool {
	lacks := false
	for _, m := range slices.Backward(messages) {
		if m.Role == Assistant {
			lacks = m.Replay == nil
		} else if len(m.Results) == 0 {
			break
		}
	}
	return lacks
}

func anthropicMessages(messages []Message) []object {
	list := make([]object, 0, len(messages))
	for _, m := range messages {
		var replayed []json.RawMessage
		if m.replayed(&replayed) {
			list = append(list, object{"role": m.Role, "content": replayed})
			continue
		}
		var blocks []object
		for _, r := range m.Results {
			block := object{"type": "tool_result", "tool_use_id": r.CallID, "content": r.Text}
			if r.Failed {
				block["is_error"] = true
			}
			blocks = append(blocks, block)
		}
		for _, image := range m.Images {
			blocks = append(blocks, object{"type": "image", "source": object{"type": "base64", "media_type": image.MediaType, "data": image.Data}})
		}
		if strings.TrimSpace(m.Text) != "" {
			blocks = append(blocks, object{"type": "text", "text": m.Text})
		}
		for _, c := range m.Calls {
			blocks = append(blocks, object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": json.RawMessage(c.Arguments)})
		}
		if blocks != nil {
			list = append(list, object{"role": m.Role, "content": blocks})
		}
	}
	return list
}

// anthropicBlock is a content block: as it started, and what was added to it.
type anthropicBlock struct {
	start                                     json.RawMessage
	Type, ID, Name, Text, Thinking, Signature string
	Input                                     json.RawMessage
	added                                     strings.Builder
}

type anthropicDecoder struct {
	*exchange
	blocks []*anthropicBlock
	open   map[int]*anthropicBlock
	reason string
	counts struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Written int `json:"cache_creation_input_tokens"`
		Read    int `json:"cache_read_input_tokens"`
	}
}

func (anthropic) decoder(x *exchange) decoder {
	return &anthropicDecoder{exchange: x, open: map[int]*anthropicBlock{}}
}

func (d *anthropicDecoder) event(data []byte) error {
	var e struct {
		Type  string
		Index int
		Block json.RawMessage `json:"content_block"`
		Delta struct {
			Text, Thinking, Signature string
			JSON                      string `json:"partial_json"`
			StopReason                string `json:"stop_reason"`
		}
		Message      struct{ Usage json.RawMessage }
		Usage, Error json.RawMessage
		Content      []json.RawMessage // of a whole response
		StopReason   string            `json:"stop_reason"`
	}
	if err := decode(data, &e); err != nil {
		return err
	}
	if present(e.Error) {
		return streamError(data)
	}
	d.readUsage(e.Message.Usage, &d.counts)
	d.readUsage(e.Usage, &d.counts)
	switch e.Type {
	case "content_block_start":
		return d.start(e.Index, e.Block)
	case "content_block_delta":
		d.addText(e.Delta.Text)
		d.addReasoning(e.Delta.Thinking)
		if b := d.open[e.Index]; b != nil {
			b.added.WriteString(e.Delta.Text + e.Delta.Thinking + e.Delta.JSON)
			b.Signature += e.Delta.Signature
			d.size += len(e.Delta.JSON) + len(e.Delta.Signature)
		}
	case "message_delta":
		d.reason = cmp.Or(e.Delta.StopReason, d.reason)
	case "message_stop":
		return io.EOF
	case "message", "":
		for i, block := range e.Content {
			if err := d.start(i, block); err != nil {
				return err
			}
		}
		if d.reason = e.StopReason; e.Content != nil {
			d.reason = cmp.Or(d.reason, "end_turn")
		}
	}
	return nil
}

func (d *anthropicDecoder) start(index int, raw json.RawMessage) error {
	b := &anthropicBlock{start: raw}
	if err := json.Unmarshal(raw, b); err != nil {
		return err
	}
	d.blocks, d.open[index] = append(d.blocks, b), b
	d.size += len(raw) - len(b.Text) - len(b.Thinking)
	d.addText(b.Text)
	d.addReasoning(b.Thinking)
	return nil
}

func (d *anthropicDecoder) finish() error {
	switch d.reason {
	case "":
		return errCut
	case "max_tokens", "pause_turn":
		d.truncated = true
	case "refusal":
		return stopped(d.reason)
	case "model_context_window_exceeded":
		return failover.Errorf(failover.TooLong, "the answer ran out of context window")
	}
	c := d.counts
	d.usage = Usage{Input: c.Input + c.Written + c.Read, Output: c.Output, Cached: c.Read, CacheWrite: c.Written}

	var blocks []any
	thought := false
	for _, b := range d.blocks {
		switch added := b.added.String(); b.Type {
		case "text":
			if strings.TrimSpace(b.Text+added) != "" {
				blocks = append(blocks, object{"type": b.Type, "text": b.Text + added})
			}
		case "thinking":
			blocks, thought = append(blocks, object{"type": b.Type, "thinking": b.Thinking + added, "signature": b.Signature}), true
		case "redacted_thinking":
			blocks, thought = append(blocks, b.start), true
		case "tool_use":
			d.addCall(b.ID, b.Name, cmp.Or(added, string(b.Input)))
			call := d.calls[len(d.calls)-1]
			blocks = append(blocks, object{"type": b.Type, "id": call.ID, "name": call.Name, "input": json.RawMessage(asObject(call.Arguments))})
		}
	}
	if thought {
		d.replay = blocks
	}
	return nil
}
