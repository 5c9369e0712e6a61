package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/llm/catalog"
)

// gemini is Google's generateContent API.
type gemini struct{}

// foreignSignature is the documented stand-in for the thought signature of a
// call that Gemini did not make.
const foreignSignature = "skip_thought_signature_validator"

func (gemini) encode(x *exchange) (string, object) {
	body, config := object{"contents": geminiContents(x)}, object{}
	if x.System != "" {
		body["systemInstruction"] = object{"parts": []object{{"text": x.System}}}
	}
	var list []object
	for _, t := range x.Tools {
		// Unlike "parameters", this field takes all of JSON Schema.
		list = append(list, object{"name": t.Name, "description": t.Description, "parametersJsonSchema": t.Schema})
	}
	if list != nil {
		body["tools"] = []object{{"functionDeclarations": list}}
	}
	if x.Force != "" {
		body["toolConfig"] = object{"functionCallingConfig": object{"mode": "ANY", "allowedFunctionNames": []string{x.Force}}}
	}
	if x.Schema != nil {
		config["responseMimeType"], config["responseJsonSchema"] = "application/json", x.Schema
	} else if x.JSON && list == nil && x.use(jsonMode) { // most models refuse it beside tools
		config["responseMimeType"] = "application/json"
	}
	if limit := x.replyLimit(0); limit > 0 {
		config["maxOutputTokens"] = limit
	}
	if fields := geminiThinking(x); fields != nil {
		x.useThinking()
		config["thinkingConfig"] = fields
	}
	if len(config) > 0 {
		body["generationConfig"] = config
	}
	return geminiURL(x), body
}

// geminiURL also takes a base URL that is the whole address, with or without
// {model} in it, which is how Mods configures a proxy.
func geminiURL(x *exchange) string {
	model, method := url.PathEscape(strings.TrimPrefix(x.Model, "models/")), ":generateContent"
	if x.stream {
		method = ":streamGenerateContent?alt=sse"
	}
	switch whole := strings.ReplaceAll(x.BaseURL, "{model}", model); {
	case !strings.Contains(whole, "enerateContent") && whole == x.BaseURL:
		return x.geminiModels("/" + model + method)
	case !strings.Contains(whole, "enerateContent") && strings.HasSuffix(whole, "/models/"+model):
		return whole + method
	default:
		return whole
	}
}

func (e *Endpoint) geminiModels(path string) string {
	if strings.Contains(e.BaseURL, "/v1") {
		return e.url("/models"+path, "/models")
	}
	return e.url("/v1beta/models" + path)
}

func geminiThinking(x *exchange) object {
	on, set := x.thinks()
	name := catalog.BaseName(x.Model)
	takesLevels := len(x.traits.Efforts) > 0
	switch {
	case !set:
		return nil
	case takesLevels && (!on || x.Options.ThinkingBudget == 0):
		return object{"includeThoughts": on, "thinkingLevel": x.effort(on, "high", "low")}
	case on:
		return object{"includeThoughts": true, "thinkingBudget": x.budget()}
	case catalog.Version(name) == 205 && !strings.Contains(name, "pro"): // Pro has no off
		return object{"thinkingBudget": 0}
	}
	return nil
}

func geminiContents(x *exchange) []object {
	version := catalog.Version(catalog.BaseName(x.Model))
	needsSignatures := version == 0 || version >= 300
	var contents []object
	var previous []byte // the turn before, if it was replayed
	for _, m := range x.Messages {
		var replayed []json.RawMessage
		if m.replayed(&replayed) {
			contents = append(contents, object{"role": "model", "parts": replayed})
			previous = m.Replay.Data
			continue
		}
		if len(m.Results) > 0 { // a turn of responses may hold nothing else
			contents = append(contents, object{"role": "user", "parts": geminiResponses(m.Results, previous)})
		}
		role := "user"
		if m.Role == Assistant {
			role = "model"
		}
		if parts := geminiParts(m, needsSignatures); parts != nil {
			contents = append(contents, object{"role": role, "parts": parts})
		}
		previous = nil
	}
	return contents
}

func geminiResponses(results []Result, replayedCalls []byte) []object {
	var parts []object
	for _, r := range results {
		outcome := object{"output": r.Text}
		if r.Failed {
			outcome = object{"error": r.Text}
		}
		response := object{"name": r.Name, "response": outcome}
		if bytes.Contains(replayedCalls, []byte(`"`+r.CallID+`"`)) { // the id is Gemini's own
			response["id"] = r.CallID
		}
		parts = append(parts, object{"functionResponse": response})
	}
	return parts
}

func geminiParts(m Message, needsSignatures bool) []object {
	var parts []object
	for _, image := range m.Images {
		parts = append(parts, object{"inline_data": object{"mime_type": image.MediaType, "data": image.Data}})
	}
	if m.Text != "" {
		parts = append(parts, object{"text": m.Text})
	}
	for i, c := range m.Calls {
		part := object{"functionCall": object{"name": c.Name, "args": json.RawMessage(c.Arguments)}}
		if i == 0 && needsSignatures {
			part["thoughtSignature"] = foreignSignature
		}
		parts = append(parts, part)
	}
	return parts
}

type geminiPart struct {
	Text, ThoughtSignature string
	Thought                bool
	FunctionCall           *struct {
		ID, Name string
		Args     json.RawMessage
	}
}

type geminiDecoder struct {
	*exchange
	parts  []any // to send back
	sent   int   // how much of the text is in parts
	opaque bool
	reason string
	token  string // for the request that continues this response
}

func (gemini) decoder(x *exchange) decoder { return &geminiDecoder{exchange: x} }

func (d *geminiDecoder) event(data []byte) error {
	var chunk struct {
		Candidates []struct {
			Content           struct{ Parts []json.RawMessage }
			FinishReason      string
			ContinuationToken string
		}
		PromptFeedback       struct{ BlockReason string }
		UsageMetadata, Error json.RawMessage
	}
	if err := decode(data, &chunk); err != nil {
		return err
	}
	if present(chunk.Error) {
		return streamError(data)
	}
	if reason := chunk.PromptFeedback.BlockReason; reason != "" {
		return stopped(reason)
	}
	if present(chunk.UsageMetadata) {
		d.rawUsage = chunk.UsageMetadata
	}
	if len(chunk.Candidates) == 0 {
		return nil
	}
	d.token = cmp.Or(chunk.Candidates[0].ContinuationToken, d.token)
	d.reason = cmp.Or(chunk.Candidates[0].FinishReason, d.reason)
	if !d.stream {
		d.reason = cmp.Or(d.reason, "STOP")
	}
	for _, raw := range chunk.Candidates[0].Content.Parts {
		var part geminiPart
		if err := decode(raw, &part); err != nil {
			return err
		}
		// A signature belongs to its part, so such a part is never merged.
		kept := part.FunctionCall != nil || part.ThoughtSignature != ""
		if kept {
			d.keepText()
			d.parts = append(d.parts, raw)
			d.opaque = d.opaque || part.ThoughtSignature != "" || part.FunctionCall.ID != ""
		}
		switch {
		case part.FunctionCall != nil:
			d.addCall(part.FunctionCall.ID, part.FunctionCall.Name, string(part.FunctionCall.Args))
		case part.Thought:
			d.addReasoning(part.Text)
		default:
			d.addText(part.Text)
		}
		if kept {
			d.sent = d.text.Len()
		}
	}
	return nil
}

// keepText adds the plain text since the last kept part, as one part.
func (d *geminiDecoder) keepText() {
	if text := d.text.String()[d.sent:]; text != "" {
		d.parts = append(d.parts, object{"text": text})
		d.sent = d.text.Len()
	}
}

func (d *geminiDecoder) finish() error {
	switch d.reason {
	case "":
		return errCut
	case "STOP":
		d.truncated = false
	case "MAX_TOKENS":
		d.truncated = true
	case "CONTINUATION":
		d.truncated = true // unless another response ends it
		d.continuation = d.token
	case "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL", "OTHER":
		return failover.Errorf(failover.Overloaded, "the model could not finish the answer: %s", d.reason)
	default:
		return stopped(d.reason)
	}
	var u struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount, CachedContentTokenCount int }
	d.readUsage(d.rawUsage, &u)
	d.usage.Add(Usage{Input: u.PromptTokenCount, Output: u.CandidatesTokenCount + u.ThoughtsTokenCount, Cached: u.CachedContentTokenCount})
	d.reason, d.token = "", ""
	d.keepText()
	if d.opaque {
		d.replay = d.parts
	}
	return nil
}
