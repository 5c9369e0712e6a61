package llm

import (
	"encoding/json"
	"net/url"
	"strings"
)

// chat is OpenAI's Chat Completions, which most other vendors imitate.
type chat struct{}

// chatReplay is what a dialect needs back of an assistant's turn.
type chatReplay struct {
	Reasoning string                     `json:"reasoning_content,omitempty"`
	Details   []object                   `json:"reasoning_details,omitempty"` // OpenRouter
	Prefix    string                     `json:"prefix,omitempty"`            // MiniMax's <think> block
	Extra     map[string]json.RawMessage `json:"extra_content,omitempty"`     // Gemini's signatures, by call
}

func (chat) encode(x *exchange) (string, object) {
	body := object{"model": x.Model, "messages": chatMessages(x)}
	if x.stream {
		body["stream"] = true
		if x.use(usageReport) {
			body["stream_options"] = object{"include_usage": true}
		}
	}
	if len(x.Tools) > 0 {
		body["tools"] = functionTools(x.Tools)
	}
	if x.Force != "" && x.use(forcedTool) {
		body["tool_choice"] = object{"type": "function", "function": object{"name": x.Force}}
	}
	if format := chatFormat(x); format != nil {
		body["response_format"] = format
	}
	if limit := x.replyLimit(dialectReplyLimit(x)); limit > 0 && x.Options.Profile == "openai" {
		body["max_completion_tokens"] = limit
	} else if limit > 0 {
		body["max_tokens"] = limit
	}
	if x.user != "" {
		body["user"] = x.user
	}
	merge(body, dialectFields(x))
	if fields := dialectThinking(x); fields != nil {
		x.useThinking()
		merge(body, fields)
	}
	return x.openAIURL("/chat/completions"), body
}

func chatFormat(x *exchange) object {
	switch {
	case x.Schema != nil:
		return object{"type": "json_schema", "json_schema": object{"name": "answer", "strict": true, "schema": x.Schema}}
	case !x.JSON || !x.use(jsonMode):
		return nil
	case len(x.Tools) == 0 && x.selfHosted():
		return object{"type": "json_object", "schema": object{"type": "object"}} // without which llama.cpp enforces nothing
	}
	return object{"type": "json_object"}
}

func (e *Endpoint) openAIURL(path string) string {
	switch {
	case e.azure == "" || strings.Contains(e.BaseURL, "/deployments/"):
		return e.url(path, "/chat/completions", "/responses")
	case e.version != "" && path == "/chat/completions" && !strings.Contains(e.BaseURL, "/openai/v1"):
		return e.url("/openai/deployments/"+url.PathEscape(e.Model)+path+"?api-version="+url.QueryEscape(e.version), "/openai")
	}
	return e.url("/openai/v1"+path, "/chat/completions", "/responses", "/v1", "/openai")
}

func functionTools(tools []Tool) []object {
	list := make([]object, len(tools))
	for i, t := range tools {
		list[i] = object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": t.Schema}}
	}
	return list
}

func chatMessages(x *exchange) []object {
	var list []object
	if x.System != "" {
		list = append(list, object{"role": "system", "content": x.System})
	}
	for _, m := range x.Messages {
		if m.Role == Assistant {
			list = append(list, chatAssistant(x, m))
			continue
		}
		for _, r := range m.Results {
			list = append(list, object{"role": "tool", "tool_call_id": r.CallID, "content": r.Text})
		}
		afterResults := len(list) > 0 && list[len(list)-1]["role"] == "tool"
		hasContent := m.Text != "" || len(m.Images) > 0
		if afterResults && hasContent && (isMistral(x.Model) || !x.use(freeOrder)) {
			list = append(list, object{"role": "assistant", "content": "Noted."}) // only it may follow a result
		}
		var parts []object
		for _, image := range m.Images {
			parts = append(parts, object{"type": "image_url", "image_url": object{"url": image.dataURL()}})
		}
		if content := textAndParts(m.Text, "text", parts); content != nil {
			list = append(list, object{"role": "user", "content": content})
		}
	}
	return list
}

// textAndParts is a message's content for OpenAI: a string if that will do, and
// nil if there is none.
func textAndParts(text, textType string, parts []object) any {
	switch {
	case parts != nil && text != "":
		return append(parts, object{"type": textType, "text": text})
	case parts != nil:
		return parts
	case text != "":
		return text
	}
	return nil
}

func chatAssistant(x *exchange, m Message) object {
	var state chatReplay
	m.replayed(&state)
	out := object{"role": "assistant", "content": state.Prefix + m.Text}
	if state.Details != nil {
		out["reasoning_details"] = state.Details
	}
	// DeepSeek and Kimi want the field even on a turn that they did not reason about.
	switch {
	case state.Reasoning != "", x.Options.Profile == "deepseek":
		out["reasoning_content"] = state.Reasoning
	case len(m.Calls) > 0 && x.Options.Profile == "kimi":
		out["reasoning_content"] = " "
	}
	if len(m.Calls) == 0 {
		return out
	}
	calls := make([]object, len(m.Calls))
	for i, c := range m.Calls {
		calls[i] = object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments}}
		if extra := state.Extra[c.ID]; extra != nil {
			calls[i]["extra_content"] = extra
		}
	}
	out["tool_calls"] = calls
	return out
}
