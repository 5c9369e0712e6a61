package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/llm/catalog"
)

// description is what a server says of one of its models. What it does not say is zero.
type description struct {
	Window       int      `json:"window,omitempty"`
	Output       int      `json:"output,omitempty"`
	Efforts      []string `json:"efforts,omitempty"`
	Sees         *bool    `json:"sees,omitempty"`
	Tools        *bool    `json:"tools,omitempty"`
	Adaptive     *bool    `json:"adaptive,omitempty"`
	StopThinking *bool    `json:"stopThinking,omitempty"` // whether its thinking can be switched off
}

func (d *description) applyTo(t *traits) {
	if d == nil {
		return
	}
	t.Window = cmp.Or(d.Window, t.Window)
	t.Output = cmp.Or(d.Output, t.Output)
	t.noTools = d.Tools != nil && !*d.Tools
	if d.Efforts != nil {
		t.Efforts = d.Efforts
	}
	if d.Sees != nil {
		t.Sees, t.sightKnown = *d.Sees, true
	}
	if d.Adaptive != nil {
		t.Adaptive = *d.Adaptive
	}
	if d.StopThinking != nil {
		t.ThinksByDefault = t.ThinksByDefault || t.AlwaysThinks
		t.AlwaysThinks = !*d.StopThinking
	}
}

// describeLocal asks Ollama or llama.cpp about the model. It is quick, and what runs there changes, so it is done for each client.
func (e *Endpoint) describeLocal(ctx context.Context, key string) {
	var found description
	switch {
	case e.Protocol == Ollama:
		found = e.describeOllama(ctx, key)
	case e.lessons().LlamaCpp:
		found = e.describeLlamaCpp(ctx, key)
	default:
		return
	}
	e.learn(func(l *lessons) { l.Described = &found })
}

func (e *Endpoint) describeOllama(ctx context.Context, key string) description {
	var shown struct {
		Capabilities []string
		Info         map[string]any `json:"model_info"`
	}
	var found description
	if e.inquire(ctx, e.ollamaURL("/api/show"), key, object{"model": e.Model}, &shown) != nil {
		return found
	}
	architecture, _ := shown.Info["general.architecture"].(string)
	window, _ := shown.Info[architecture+".context_length"].(float64)
	found.Window = int(window)
	if shown.Capabilities != nil {
		found.Sees = new(slices.Contains(shown.Capabilities, "vision"))
		found.Tools = new(slices.Contains(shown.Capabilities, "tools"))
	}
	return found
}

func (e *Endpoint) describeLlamaCpp(ctx context.Context, key string) description {
	var props struct {
		Template struct {
			Tools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision *bool }
	}
	address := e.url("/props?model="+url.QueryEscape(e.Model), "/chat/completions", "/v1")
	_ = e.inquire(ctx, address, key, nil, &props) // an older server does not say
	return description{Window: props.Settings.Window, Sees: props.Modalities.Vision, Tools: props.Template.Tools}
}

// describeHosted looks a model that the catalogue lacks up in the server's list of models, once.
func (e *Endpoint) describeHosted(ctx context.Context, key string) {
	isGateway := e.Protocol == Chat && e.Options.Profile == "" && !e.selfHosted()
	listsDetails := e.Protocol == Anthropic || e.Protocol == Gemini || e.Options.Profile == "openrouter" || isGateway
	if !listsDetails || e.lessonsDir == "" || e.lessons().Described != nil || e.traits().match == catalog.Listed {
		return
	}
	var list modelList
	err := e.inquire(ctx, e.listURL(), key, nil, &list)
	if kind := failover.KindOf(err); ctx.Err() != nil || kind == failover.Auth || kind == failover.Unreachable {
		return // the request that follows reports it, and the next one asks again
	}
	var found description
	for _, m := range slices.Concat(list.Data, list.Models) {
		if m.name() == strings.TrimPrefix(e.Model, "models/") {
			found = m.description()
		}
	}
	e.learn(func(l *lessons) { l.Described = &found })
}

// inquire asks the server a quick question, by POST if there is a body.
func (e *Endpoint) inquire(ctx context.Context, address, key string, body object, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	resp, err := e.send(ctx, httpRequest{address: address, key: key, body: body})
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := httpx.ReadBody(resp, maxListing)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, answer)
}

// meetsLlamaCpp reports whether resp is the first sign that the server is llama.cpp, which is then asked about its model.
func (e *Endpoint) meetsLlamaCpp(ctx context.Context, key string, resp *http.Response) bool {
	if resp.Header.Get("Server") != "llama.cpp" || e.lessons().LlamaCpp {
		return false
	}
	e.learn(func(l *lessons) { l.LlamaCpp = true })
	e.describeLocal(ctx, key)
	return true
}

// modelList is a server's list of models. OpenAI and its imitators fill Data; Gemini and Ollama fill Models.
type modelList struct{ Data, Models []listedModel }

// listedModel has the fields of every kind of list.
type listedModel struct {
	ID, Name string
	Methods  []string `json:"supportedGenerationMethods"`

	MaxInputTokens   int `json:"max_input_tokens"` // Anthropic
	MaxTokens        int `json:"max_tokens"`
	InputTokenLimit  int // Gemini
	OutputTokenLimit int
	ContextLength    int `json:"context_length"` // OpenRouter
	ContextWindow    int `json:"context_window"` // Groq
	MaxModelLen      int `json:"max_model_len"`  // vLLM
	Architecture     struct {
		Inputs []string `json:"input_modalities"`
	}
	Capabilities json.RawMessage
}

func (m listedModel) name() string { return cmp.Or(m.ID, strings.TrimPrefix(m.Name, "models/")) }

func (m listedModel) description() description {
	type support struct{ Supported *bool }
	var can struct { // as Anthropic writes them
		Image    support `json:"image_input"`
		Effort   map[string]json.RawMessage
		Thinking struct {
			Types struct{ Adaptive, Disabled support }
		}
	}
	_ = json.Unmarshal(m.Capabilities, &can) // other servers give the field other shapes
	d := description{
		Window:       cmp.Or(m.MaxInputTokens, m.InputTokenLimit, m.ContextLength, m.ContextWindow, m.MaxModelLen),
		Output:       cmp.Or(m.MaxTokens, m.OutputTokenLimit),
		Sees:         can.Image.Supported,
		Adaptive:     can.Thinking.Types.Adaptive.Supported,
		StopThinking: can.Thinking.Types.Disabled.Supported,
	}
	if m.Architecture.Inputs != nil {
		d.Sees = new(slices.Contains(m.Architecture.Inputs, "image"))
	}
	for _, name := range catalog.Efforts {
		var level struct{ Supported bool }
		if json.Unmarshal(can.Effort[name], &level) == nil && level.Supported {
			d.Efforts = append(d.Efforts, name)
		}
	}
	return d
}
