package llm

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/llm/catalog"
)

// anthropic is Anthropic's Messages API.
type anthropic struct{}

func (anthropic) encode(x *exchange) (string, object) {
	body := object{"model": x.Model, "messages": anthropicMessages(x.Messages)}
	limit := anthropicReplyLimit(x)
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
	if x.Force != "" && !x.traits.NoForcedTool && x.use(forcedTool) {
		body["tool_choice"] = object{"type": "tool", "name": x.Force}
	}
	if x.user != "" {
		body["metadata"] = object{"user_id": x.user}
	}
	if x.Schema != nil {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": x.Schema}}
	}
	if fields := anthropicThinking(x, limit); fields != nil {
		x.useThinking()
		merge(body, fields)
	}
	merge(body, anthropicBinding(x))
	return x.url("/v1/messages", "/messages", "/v1"), body
}

// anthropicReplyLimit is a max_tokens that the model accepts; the API requires one.
func anthropicReplyLimit(x *exchange) int {
	usual := 32000
	if x.traits.Output == 0 {
		usual = 8192
	}
	if limit := x.replyLimit(usual); limit > 0 {
		return limit
	}
	return x.capReply(4096)
}

// anthropicThinking returns the fields that switch thinking on or off, or nil if the model is best left to its default.
func anthropicThinking(x *exchange, limit int) object {
	on, set := x.thinks()
	isAdaptive := x.Options.ThinkingType == "adaptive" || x.Options.ThinkingType == "" && x.traits.Adaptive || x.terms.Adaptive
	switch {
	case !set:
		return nil
	case !on:
		return anthropicThinkingOff(x)
	case isAdaptive:
		mode := object{"type": "adaptive"}
		if catalog.Version(catalog.BaseName(x.Model)) != 406 && x.traits.Adaptive { // later models withhold the text by default
			mode["display"] = "summarized"
		}
		return withOutputEffort(object{"thinking": mode}, x.effort(true, "", ""))
	case turnLacksThinking(x.Messages):
		return nil
	}
	budget := max(x.budget(), 1024)
	if limit <= budget { // the budget is part of the limit
		limit = x.capReply(limit + budget)
	}
	if limit <= budget {
		budget = max(limit/2, 1024)
	}
	return object{"thinking": object{"type": "enabled", "budget_tokens": budget}, "max_tokens": limit}
}

func anthropicThinkingOff(x *exchange) object {
	switch {
	case x.traits.AlwaysThinks:
		if effort := x.effort(false, "", x.traits.leastEffort()); effort != "" {
			return withOutputEffort(object{}, effort)
		}
	case x.traits.ThinksByDefault, x.Options.ThinkingType != "":
		return object{"thinking": object{"type": "disabled"}}
	}
	return nil
}

func withOutputEffort(fields object, effort string) object {
	if effort != "" {
		fields["output_config"] = object{"effort": effort}
	}
	return fields
}

// anthropicBinding asks the API to drop thinking that it finds stale, where it would otherwise refuse the request.
// What pillion can tell to be stale is not sent at all.
func anthropicBinding(x *exchange) object {
	if !x.traits.BindsThinking || !x.traits.AlwaysThinks || !x.stream || !x.use(binding) {
		return nil
	}
	x.betas = append(x.betas, "thinking-binding-controls-2026-08-01")
	return object{"thinking": object{"type": "adaptive", "block_binding": object{"prefix_mismatch_behavior": "drop_block"}}}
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
			source := object{"type": "base64", "media_type": image.MediaType, "data": image.Data}
			blocks = append(blocks, object{"type": "image", "source": source})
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

// stopDetails says why the model refused.
type stopDetails struct{ Category, Explanation string }

type anthropicDecoder struct {
	*exchange
	blocks []*anthropicBlock
	open   map[int]*anthropicBlock
	reason string
	why    stopDetails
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
			JSON                      string      `json:"partial_json"`
			StopReason                string      `json:"stop_reason"`
			StopDetails               stopDetails `json:"stop_details"`
		}
		Message      struct{ Usage json.RawMessage }
		Usage, Error json.RawMessage
		Content      []json.RawMessage // of a whole response
		StopReason   string            `json:"stop_reason"`
		StopDetails  stopDetails       `json:"stop_details"`
	}
	if err := decode(data, &e); err != nil {
		return err
	}
	if present(e.Error) {
		return streamError(data)
	}
	d.readUsage(e.Message.Usage, &d.counts)
	d.readUsage(e.Usage, &d.counts)
	d.why = cmp.Or(e.Delta.StopDetails, e.StopDetails, d.why)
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
		d.reason = e.StopReason
		if e.Content != nil {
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
	d.blocks = append(d.blocks, b)
	d.open[index] = b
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
		reason := d.reason
		if d.why.Category != "" {
			reason += " (" + d.why.Category + ")"
		}
		return stopped(strings.TrimSuffix(reason+": "+d.why.Explanation, ": "))
	case "schema_enforcement_failed": // its calls must not be run
		return failover.Errorf(failover.Overloaded, "the model's answer did not follow the schema")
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
			blocks = append(blocks, object{"type": b.Type, "thinking": b.Thinking + added, "signature": b.Signature})
			thought = true
		case "redacted_thinking":
			blocks = append(blocks, b.start)
			thought = true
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
