package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/llm/catalog"
)

type chatChunk struct {
	Choices []struct {
		Index        int
		Delta        chatDelta
		Message      *chatDelta
		FinishReason string          `json:"finish_reason"`
		Usage        json.RawMessage // Kimi's place for it
		Error        json.RawMessage
	}
	Usage, Error json.RawMessage
	BaseResp     struct { // MiniMax's errors
		StatusCode int    `json:"status_code"`
		StatusMsg  string `json:"status_msg"`
	} `json:"base_resp"`
}

var minimaxKinds = map[int]failover.Kind{
	1000: failover.Overloaded, 1001: failover.Overloaded, 1002: failover.Rate, 1004: failover.Auth, 1008: failover.Quota,
}

type chatDelta struct {
	Content             chatContent
	Refusal             string
	ReasoningContent    string `json:"reasoning_content"`
	ThinkingContent     string `json:"thinking_content"`
	Reasoning, Thinking chatContent
	Details             []object        `json:"reasoning_details"`
	ToolCalls           []chatCallDelta `json:"tool_calls"`
}

type chatCallDelta struct {
	Index    int
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
	Extra json.RawMessage `json:"extra_content"`
}

// chatContent is a string or, from Mistral, a list of text and thinking parts.
type chatContent struct{ text, thinking string }

func (c *chatContent) UnmarshalJSON(data []byte) error {
	switch {
	case data[0] == '"' && bytes.IndexByte(data, '\\') < 0:
		c.text = strings.ToValidUTF8(string(data[1:len(data)-1]), "\uFFFD")
	case data[0] == '"':
		return json.Unmarshal(data, &c.text)
	case data[0] == '[':
		var parts []struct {
			Text     string
			Thinking chatContent
		}
		err := json.Unmarshal(data, &parts)
		for _, p := range parts {
			c.text, c.thinking = c.text+p.Text, c.thinking+p.Thinking.text
		}
		return err
	}
	return nil
}

type chatCall struct {
	index     int
	id, name  string
	arguments []byte
	extra     json.RawMessage
}

type chatDecoder struct {
	*exchange
	tags     thinkTags
	pending  []*chatCall
	details  []*chatDetail
	returned strings.Builder // the part of the reasoning that came as reasoning_content
	reason   string
}

func (chat) decoder(x *exchange) decoder {
	return &chatDecoder{exchange: x, tags: newThinkTags(&x.answer, x.Options.ThinkTag)}
}

func (d *chatDecoder) event(data []byte) error {
	var chunk chatChunk
	if err := decode(data, &chunk); err != nil {
		return err
	}
	if present(chunk.Error) {
		return streamError(data)
	}
	if code := chunk.BaseResp.StatusCode; code != 0 {
		e := failover.Classify(0, nil, []byte(chunk.BaseResp.StatusMsg))
		e.Kind = cmp.Or(minimaxKinds[code], e.Kind)
		return e
	}
	for _, choice := range chunk.Choices {
		if present(choice.Error) {
			return streamError(choice.Error)
		}
		if choice.Index != 0 {
			continue
		}
		d.customThoughts(data)
		d.delta(&choice.Delta)
		// A whole message may only repeat what was streamed, and numbers no calls.
		if choice.Message != nil && d.text.Len() == 0 && len(d.pending) == 0 {
			for i := range choice.Message.ToolCalls {
				choice.Message.ToolCalls[i].Index = i
			}
			d.delta(choice.Message)
		}
		d.count(choice.Usage)
		d.reason = cmp.Or(choice.FinishReason, d.reason)
		if !d.stream {
			d.reason = cmp.Or(d.reason, "stop") // a document that parses was not cut
		}
	}
	d.count(chunk.Usage)
	return nil
}

func (d *chatDecoder) count(raw json.RawMessage) {
	if !present(raw) {
		return
	}
	var u struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
		DeepSeek int      `json:"prompt_cache_hit_tokens"`
		Kimi     int      `json:"cached_tokens"`
		Cost     *float64 // OpenRouter's charge
		Costs    struct {
			Upstream float64 `json:"upstream_inference_cost"`
		} `json:"cost_details"`
		OwnKey bool `json:"is_byok"` // the vendor behind it charges the user apart
	}
	d.readUsage(raw, &u)
	d.usage = Usage{Input: u.Input, Output: u.Output, Cached: cmp.Or(u.Details.Cached, u.DeepSeek, u.Kimi), CacheWrite: u.Details.Written}
	if d.Options.Profile == "openrouter" && u.Cost != nil {
		d.usage.Cost = u.Cost
		if u.OwnKey {
			*d.usage.Cost += u.Costs.Upstream
		}
	}
}

func (d *chatDecoder) delta(delta *chatDelta) {
	d.returned.WriteString(delta.ReasoningContent)
	thought := cmp.Or(delta.ReasoningContent, delta.Reasoning.text, delta.Thinking.text, delta.ThinkingContent, delta.Content.thinking)
	var detailed string
	for _, piece := range delta.Details {
		detailed += d.detail(piece)
	}
	d.addReasoning(cmp.Or(thought, detailed))
	d.tags.write(delta.Content.text + delta.Refusal)
	for _, piece := range delta.ToolCalls {
		d.call(piece)
	}
}

// customThoughts reads the thought-fields that chatDelta does not know.
func (d *chatDecoder) customThoughts(data []byte) {
	for _, field := range d.Options.ThoughtFields {
		if slices.Contains([]string{"reasoning_content", "reasoning", "thinking", "thinking_content"}, field) {
			continue
		}
		var chunk struct {
			Choices []struct{ Delta map[string]chatContent }
		}
		if json.Unmarshal(data, &chunk) == nil && len(chunk.Choices) > 0 {
			d.addReasoning(chunk.Choices[0].Delta[field].text)
		}
	}
}

// call adds a piece to the call that it continues, or starts another. The index
// alone cannot tell: some servers give every call index 0, or none.
func (d *chatDecoder) call(piece chatCallDelta) {
	name, arguments := piece.Function.Name, argumentText(piece.Function.Arguments)
	var c *chatCall
	for _, earlier := range d.pending {
		if earlier.index == piece.Index && (c == nil || piece.ID == "" || c.id != piece.ID || earlier.id == piece.ID) {
			c = earlier
		}
	}
	if c == nil || name != "" && c.name != "" && c.endedBy(piece.ID, name, arguments) {
		c = &chatCall{index: piece.Index}
		d.pending = append(d.pending, c)
		d.begun++
	}
	d.size += len(arguments)
	c.id = cmp.Or(c.id, piece.ID)
	c.name = cmp.Or(c.name, name)
	c.arguments = append(c.arguments, arguments...)
	if present(piece.Extra) {
		c.extra = piece.Extra
	}
}

// endedBy reports whether a piece that has a name is a new call, and not a
// server's habit of repeating the name.
func (c *chatCall) endedBy(id, name, arguments string) bool {
	if name != c.name || id != "" && c.id != "" && id != c.id {
		return true
	}
	return (strings.HasPrefix(arguments, "{") || arguments == "" && id+c.id == "") && json.Valid(c.arguments)
}

// chatDetail is one entry of reasoning_details, which streams in pieces but has
// to go back whole, with its signature.
type chatDetail struct {
	fields object
	text   strings.Builder
}

// detail adds a piece and returns its readable text.
func (d *chatDecoder) detail(piece object) string {
	kind, _ := piece["type"].(string)
	field := strings.TrimPrefix(kind, "reasoning.") // "text" or "summary" holds the words
	text, _ := piece[field].(string)
	if n := len(d.details); n == 0 || !d.details[n-1].continuedBy(kind, piece) {
		d.details = append(d.details, &chatDetail{fields: object{}})
	}
	last := d.details[len(d.details)-1]
	for name, value := range piece {
		if _, has := last.fields[name]; !has || value != nil && value != "" {
			last.fields[name] = value
		}
	}
	last.text.WriteString(text)
	if last.text.Len() > 0 {
		last.fields[field] = last.text.String()
	}
	return text
}

func (c *chatDetail) continuedBy(kind string, piece object) bool {
	was, _ := c.fields["index"].(float64)
	is, _ := piece["index"].(float64)
	signature, _ := c.fields["signature"].(string)
	text, _ := piece["text"].(string)
	isWords := kind == "reasoning.text" || kind == "reasoning.summary"
	isOpen := signature == "" || text == "" // a signature ends the text that it signs
	return isWords && isOpen && c.fields["type"] == kind && was == is
}

func (d *chatDecoder) finish() error {
	switch d.reason {
	case "":
		return errCut
	case "length", "max_tokens", "model_length":
		d.truncated = true
	case "content_filter", "sensitive":
		return stopped(d.reason)
	case "model_context_window_exceeded":
		return failover.Errorf(failover.TooLong, "the answer ran out of context window")
	case "error", "network_error", "insufficient_system_resource", "abort":
		return failover.Errorf(failover.Overloaded, "the provider could not finish the answer: %s", d.reason)
	}
	d.keepState(d.tags.close())
	return nil
}

// keepState adds the calls to the answer, with what the dialect needs back. ThinkBlock is the reasoning that came in tags.
func (d *chatDecoder) keepState(thinkBlock string) {
	var state chatReplay
	for _, c := range d.pending {
		if c.name == "" && len(c.arguments) == 0 {
			continue
		}
		d.addCall(c.id, c.name, string(c.arguments))
		if c.extra != nil {
			if state.Extra == nil {
				state.Extra = map[string]json.RawMessage{}
			}
			state.Extra[d.calls[len(d.calls)-1].ID] = c.extra
		}
	}
	for _, detail := range d.details {
		state.Details = append(state.Details, detail.fields)
	}
	if len(d.calls) > 0 || slices.Contains([]string{"deepseek", "glm", "kimi"}, d.Options.Profile) {
		state.Reasoning = d.returned.String()
	}
	if d.Options.Profile == "minimax" || strings.HasPrefix(catalog.BaseName(d.Model), "minimax") {
		state.Prefix = thinkBlock
	}
	if state.Reasoning != "" || state.Details != nil || state.Prefix != "" || state.Extra != nil {
		d.replay = state
	}
}
