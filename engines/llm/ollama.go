package llm

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"strconv"
)

// ollama is Ollama's native chat API. Unlike its imitation of OpenAI, it lets
// a request set the context window.
type ollama struct{}

// The window to ask for, in tokens, and the one for a machine that lacks the memory.
const (
	defaultNumCtx = 32768
	smallNumCtx   = 8192
)

func (ollama) encode(x *exchange) (string, object) {
	options := object{"num_ctx": cmp.Or(x.numCtx(), smallNumCtx)}
	if x.numCtx() == 0 && x.use(largeWindow) {
		options["num_ctx"] = defaultNumCtx
	}
	if x.Options.MaxTokens > 0 {
		options["num_predict"] = x.Options.MaxTokens
	}
	// Left to itself, Ollama silently drops what does not fit.
	body := object{"model": x.Model, "messages": ollamaMessages(x), "stream": x.stream, "options": options, "truncate": false, "shift": false}
	if len(x.Tools) > 0 {
		body["tools"] = functionTools(x.Tools)
	}
	if x.Schema != nil {
		body["format"] = x.Schema
	} else if x.JSON && len(x.Tools) == 0 { // a format leaves the model no way to call a tool
		body["format"] = "json"
	}
	if on, set := x.thinks(); set {
		x.useThinking()
		body["think"] = on
		if effort := x.effort(on, "", ""); effort != "" {
			body["think"] = effort
		}
	}
	return x.ollamaURL("/api/chat"), body
}

func (e *Endpoint) ollamaURL(path string) string { return e.url(path, "/chat", "/api", "/v1") }

// numCtx is the window that the user chose, in tokens, or 0. It never depends on
// the request, because Ollama reloads the model whenever it changes.
func (e *Endpoint) numCtx() int {
	if options, ok := e.Options.ExtraParams["options"].(object); ok {
		data, _ := json.Marshal(options["num_ctx"])
		if n, _ := strconv.Atoi(string(data)); n > 0 {
			return n
		}
	}
	// The window takes memory, so a generous max-input-chars buys only so much.
	fromChars := min(e.Options.MaxInputChars/charsPerToken, 65536)
	fromEnv, _ := strconv.Atoi(os.Getenv("OLLAMA_CONTEXT_LENGTH"))
	if n := cmp.Or(fromChars, fromEnv); n > 0 {
		return max(n, 2048)
	}
	return 0
}

func ollamaMessages(x *exchange) []object {
	var list []object
	if x.System != "" {
		list = append(list, object{"role": "system", "content": x.System})
	}
	for _, m := range x.Messages {
		for _, r := range m.Results {
			list = append(list, object{"role": "tool", "tool_name": r.Name, "tool_call_id": r.CallID, "content": r.Text})
		}
		out := object{"role": m.Role, "content": m.Text}
		var images [][]byte
		for _, image := range m.Images {
			images = append(images, image.Data)
			out["images"] = images
		}
		var calls []object
		for _, c := range m.Calls {
			calls = append(calls, object{"id": c.ID, "function": object{"name": c.Name, "arguments": json.RawMessage(c.Arguments)}})
			out["tool_calls"] = calls
		}
		var thought string
		if m.replayed(&thought) {
			out["thinking"] = thought
		}
		if m.Text != "" || images != nil || calls != nil {
			list = append(list, out)
		}
	}
	return list
}

type ollamaDecoder struct {
	*exchange
	tags thinkTags
	done bool
}

func (ollama) decoder(x *exchange) decoder {
	return &ollamaDecoder{exchange: x, tags: newThinkTags(&x.answer, x.Options.ThinkTag)}
}

func (d *ollamaDecoder) event(data []byte) error {
	var chunk struct {
		Message struct {
			Content, Thinking string
			ToolCalls         []chatCallDelta `json:"tool_calls"`
		}
		Done   bool
		Reason string `json:"done_reason"`
		Input  int    `json:"prompt_eval_count"`
		Output int    `json:"eval_count"`
		Error  json.RawMessage
	}
	if err := decode(data, &chunk); err != nil {
		return err
	}
	if present(chunk.Error) {
		return streamError(data)
	}
	d.addReasoning(chunk.Message.Thinking)
	d.tags.write(chunk.Message.Content)
	for _, c := range chunk.Message.ToolCalls {
		d.addCall(c.ID, c.Function.Name, argumentText(c.Function.Arguments))
	}
	if !chunk.Done {
		return nil
	}
	d.done = true
	d.truncated = chunk.Reason == "length"
	d.usage = Usage{Input: chunk.Input, Output: chunk.Output}
	d.rawUsage, _ = marshal(object{"prompt_eval_count": chunk.Input, "eval_count": chunk.Output})
	return io.EOF
}

func (d *ollamaDecoder) finish() error {
	if !d.done {
		return errCut
	}
	d.tags.close()
	if len(d.calls) > 0 && d.reasoning.Len() > 0 {
		d.replay = d.reasoning.String()
	}
	return nil
}
