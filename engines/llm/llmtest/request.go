package llmtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"pillion/engines/llm"
)

// Request is what a client sent, read back into one form for all protocols.
// Tool results and the user text that follows them make one message.
type Request struct {
	System   string
	Messages []llm.Message
	Tools    []llm.Tool

	Protocol llm.Protocol
	Model    string // empty for Gemini, which has it in the Path
	Key      string
	Stream   bool
	Path     string // with the query
	Header   http.Header
	Body     string

	number int
}

// Last returns the newest message.
func (r Request) Last() llm.Message {
	if len(r.Messages) == 0 {
		return llm.Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// ToolNames lists the tools on offer.
func (r Request) ToolNames() []string {
	var names []string
	for _, t := range r.Tools {
		names = append(names, t.Name)
	}
	return names
}

// Field returns the JSON of the body's value at a path of keys and indexes,
// such as "messages.1.role". It is "" if there is none.
func (r Request) Field(path string) string {
	value := json.RawMessage(r.Body)
	for step := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		var items []json.RawMessage
		if json.Unmarshal(value, &fields) != nil && json.Unmarshal(value, &items) == nil {
			fields = map[string]json.RawMessage{}
			for i, item := range items {
				fields[fmt.Sprint(i)] = item
			}
		}
		value = fields[step]
	}
	return string(value)
}

// node has the fields of every protocol's messages, items, blocks and parts.
// Those that only one protocol uses stay empty in the others.
type node struct {
	Type, Role, ID, Name, Text, Description  string
	Thought                                  bool
	Content, Parts, Output                   nodes
	Arguments, Input, Args                   json.RawMessage
	Function, FunctionCall, FunctionResponse *node
	Response                                 struct{ Output, Error string }

	ToolCalls  []node `json:"tool_calls"`
	ToolCallID string `json:"tool_call_id"`
	ToolUseID  string `json:"tool_use_id"`
	CallID     string `json:"call_id"`
	IsError    bool   `json:"is_error"`

	Images     [][]byte
	ImageURL   json.RawMessage `json:"image_url"`
	Source     *node
	InlineData *node  `json:"inline_data"`
	MediaType  string `json:"media_type"`
	MimeType   string `json:"mime_type"`
	Data       string

	FunctionDeclarations             []node
	Parameters, ParametersJSONSchema json.RawMessage
	InputSchema                      json.RawMessage `json:"input_schema"`
}

// nodes is a list of parts, or a string that stands for one part of text.
type nodes []node

func (n *nodes) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*n = nodes{{}}
		return json.Unmarshal(data, &(*n)[0].Text)
	}
	return json.Unmarshal(data, (*[]node)(n))
}

func (n nodes) text() string {
	var text strings.Builder
	for _, part := range n {
		text.WriteString(part.Text)
	}
	return text.String()
}

func parse(hr *http.Request, data []byte) (Request, error) {
	h := hr.Header
	r := Request{Path: hr.URL.RequestURI(), Header: h, Body: string(data)}
	r.Key = cmp.Or(strings.TrimPrefix(h.Get("Authorization"), "Bearer "), h.Get("X-Api-Key"), h.Get("X-Goog-Api-Key"), h.Get("Api-Key"))
	switch path := hr.URL.Path; {
	case strings.HasSuffix(path, "/chat/completions"):
		r.Protocol = llm.Chat
	case strings.HasSuffix(path, "/responses"):
		r.Protocol = llm.Responses
	case strings.HasSuffix(path, "/v1/messages"):
		r.Protocol = llm.Anthropic
	case strings.HasSuffix(path, "enerateContent"):
		r.Protocol = llm.Gemini
	case path == "/api/chat":
		r.Protocol = llm.Ollama
	default:
		return r, errors.New("no protocol has this path")
	}
	var body struct {
		Model, Instructions              string
		Stream                           bool
		System                           nodes
		SystemInstruction                node
		Messages, Input, Contents, Tools []node
	}
	if err := json.Unmarshal(data, &body); err != nil {
		return r, err
	}
	r.Model, r.Stream = body.Model, body.Stream || strings.Contains(r.Path, ":stream")
	r.System = body.Instructions + body.System.text() + body.SystemInstruction.Parts.text()
	if len(body.Tools) == 1 && body.Tools[0].FunctionDeclarations != nil {
		body.Tools = body.Tools[0].FunctionDeclarations
	}
	for _, t := range body.Tools {
		t = *cmp.Or(t.Function, &t)
		r.Tools = append(r.Tools, llm.Tool{Name: t.Name, Description: t.Description,
			Schema: append(append(t.Parameters, t.InputSchema...), t.ParametersJSONSchema...)})
	}
	for _, turn := range append(append(body.Messages, body.Input...), body.Contents...) {
		r.read(turn, turn.Role)
	}
	return r, r.checkPairs()
}

// read adds a node and all that it holds to the messages.
func (r *Request) read(n node, role string) {
	switch {
	case role == "system":
		r.System = cmp.Or(r.System, n.Content.text())
	case role == "tool", n.Type == "tool_result", n.Type == "function_call_output":
		r.addResult(llm.Result{CallID: n.ToolCallID + n.ToolUseID + n.CallID, Text: n.Content.text() + n.Output.text(), Failed: n.IsError})
	case n.FunctionResponse != nil:
		f := n.FunctionResponse
		r.addResult(llm.Result{CallID: f.ID, Text: f.Response.Output + f.Response.Error, Failed: f.Response.Error != ""})
	case n.Function != nil, n.FunctionCall != nil, n.Type == "tool_use", n.Type == "function_call":
		f := cmp.Or(n.Function, n.FunctionCall, &n)
		arguments := string(f.Arguments) + string(f.Input) + string(f.Args)
		_ = json.Unmarshal([]byte(arguments), &arguments) // some protocols send them as a string
		m := r.message(llm.Assistant)
		m.Calls = append(m.Calls, llm.Call{ID: cmp.Or(n.CallID, n.ID, f.ID), Name: f.Name, Arguments: arguments})
	case n.Type == "reasoning", n.Thought:
	default:
		who := llm.Assistant
		if role == "user" {
			who = llm.User
		}
		if last := r.Last(); n.Role == "user" && last.Role == llm.User && last.Text != "" {
			r.Messages = append(r.Messages, llm.Message{Role: llm.User})
		}
		m := r.message(who)
		m.Text, m.Images = m.Text+n.Text, append(m.Images, n.images()...)
		for _, part := range append(append(n.Content, n.Parts...), n.ToolCalls...) {
			r.read(part, role)
		}
	}
}

func (n node) images() (images []llm.Image) {
	for _, data := range n.Images {
		images = append(images, llm.Image{MediaType: http.DetectContentType(data), Data: data})
	}
	mediaType, encoded, _ := strings.Cut(string(n.ImageURL), ";base64,")
	_, mediaType, _ = strings.Cut(mediaType, "data:")
	encoded, _, _ = strings.Cut(encoded, `"`)
	if source := cmp.Or(n.Source, n.InlineData); source != nil {
		mediaType, encoded = source.MediaType+source.MimeType, source.Data
	}
	if data, _ := base64.StdEncoding.DecodeString(encoded); len(data) > 0 {
		images = append(images, llm.Image{MediaType: mediaType, Data: data})
	}
	return images
}

// message returns the newest message, after starting one if it is not role's.
func (r *Request) message(role llm.Role) *llm.Message {
	if r.Last().Role != role {
		r.Messages = append(r.Messages, llm.Message{Role: role})
	}
	return &r.Messages[len(r.Messages)-1]
}

func (r *Request) addResult(result llm.Result) {
	m := r.message(llm.User)
	m.Results = append(m.Results, result)
}

// checkPairs also names each result after its call.
func (r *Request) checkPairs() error {
	var open []llm.Call
	for _, m := range append(r.Messages[:len(r.Messages):len(r.Messages)], llm.Message{}) {
		if len(m.Results) != len(open) {
			return fmt.Errorf("%d tool calls are followed by %d results", len(open), len(m.Results))
		}
		for i, call := range open {
			m.Results[i].Name = call.Name
			if m.Results[i].CallID != call.ID {
				return fmt.Errorf("the call %q is answered as %q", call.ID, m.Results[i].CallID)
			}
			if !json.Valid([]byte(call.Arguments)) {
				return fmt.Errorf("the arguments of the call %q are not JSON", call.ID)
			}
		}
		open = m.Calls
	}
	return nil
}
