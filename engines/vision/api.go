package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/llm"
	"pillion/engines/secret"
	"pillion/engines/vision/picture"
	"pillion/engines/vision/report"
)

// entryOf names the apis entry that a provider draws on.
func (e *Engine) entryOf(name string) string {
	if name != Gemini {
		return name
	}
	if _, ok := e.Models.APIs["gemini"]; ok {
		return "gemini"
	}
	return "google"
}

// connect lays a slot over its apis entry, and leaves it to package llm to pair
// keys with addresses. A slot's own key or URL is never paired with another
// source's.
func (e *Engine) connect(name string, slot Slot) (*llm.Provider, error) {
	settings, entry := e.Models, e.entryOf(name)
	settings.HTTPProxy = cmp.Or(e.Settings.Proxy, settings.HTTPProxy)
	api, err := e.entryFor(name, slot)
	if err != nil {
		return nil, err
	}
	if name == Gemini {
		api.Type = cmp.Or(api.Type, "google")
	}
	api.Key = cmp.Or(slot.APIKey, api.Key)
	if slot.Proxy != nil {
		api.Proxy = cmp.Or(*slot.Proxy, httpx.Direct)
	}
	settings.APIs = map[string]llm.API{entry: api}
	p, err := settings.Provider(entry)
	if err != nil {
		return nil, err
	}
	if slot.APIKey != "" {
		p.KeySource = "vision.providers." + name + ".api-key"
	}
	if slot.BaseURL != "" {
		p.URLSource = "vision.providers." + name + ".base-url"
	}
	if problem := p.Problem(); problem != nil {
		if name == Gemini && problem.Problem == "no key is set" {
			problem.Fix = "Set GEMINI_API_KEY (keys are free at aistudio.google.com)."
		}
		return p, problem
	}
	return p, nil
}

// entryFor returns the provider's apis entry with the address that the slot
// leads to. At another origin, none of the entry's credentials are kept.
func (e *Engine) entryFor(name string, slot Slot) (llm.API, error) {
	api := e.Models.APIs[e.entryOf(name)]
	shared, err := e.Models.Provider(e.entryOf(name))
	known := err == nil
	switch {
	case !known && slot.BaseURL == "":
		return api, fmt.Errorf("there is no vision provider named %q; choose one of %s, or an entry of apis",
			name, strings.Join(Builtins(), ", "))
	case slot.BaseURL != "" && (!known || !httpx.SameOrigin(slot.BaseURL, shared.BaseURL)):
		api = llm.API{Type: api.Type, BaseURL: slot.BaseURL}
	case slot.BaseURL != "":
		api.BaseURL = slot.BaseURL
	case slot.APIKey != "" && slices.Contains(Builtins(), name) && !httpx.SameOrigin(shared.BaseURL, shared.Vendor.BaseURL):
		return api, &llm.SetupError{
			Problem: fmt.Sprintf("its key is in vision.providers.%s but %s names an endpoint, and it is not known that they belong together",
				name, shared.URLSource),
			Fix: "Set vision.providers." + name + ".base-url.",
		}
	case slot.APIKey != "":
		api.BaseURL = shared.BaseURL
	case name == Gemini && api.BaseURL == "" && api.KeyEnv == "" && os.Getenv("GEMINI_API_KEY") != "":
		api.KeyEnv = "GEMINI_API_KEY" // before GOOGLE_API_KEY, as in ModLens
	}
	return api, nil
}

// sees reports whether a model is known to take images, by its settings or its name.
func sees(p *llm.Provider, model string) bool {
	endpoint := p.Endpoint(model)
	if declared := endpoint.Options.Vision; declared != nil {
		return *declared
	}
	return namedLikeVision(endpoint.Model)
}

func namedLikeVision(model string) bool {
	sees, _ := llm.SeesImages(model)
	return sees
}

// defaultModel picks the model of a provider whose slot names none.
func (e *Engine) defaultModel(name string, p *llm.Provider) string {
	switch name {
	case Gemini:
		return "gemini-3.8-flash"
	case Anthropic:
		return "claude-haiku-5-5"
	}
	var choices []string
	if chat, model, err := e.Models.Default(); err == nil && e.Models.DefaultAPI == p.Name && httpx.SameOrigin(chat.BaseURL, p.BaseURL) {
		choices = append(choices, model)
	}
	listed := slices.Sorted(maps.Keys(p.Models))
	choices = append(choices, listed...)
	if name != OpenAI { // whose key alone is no choice to pay for images
		choices = append(choices, p.Vendor.Model)
	}
	if i := slices.IndexFunc(choices, func(model string) bool { return sees(p, model) }); i >= 0 {
		return choices[i]
	}
	if len(listed) == 1 {
		if _, known := llm.SeesImages(listed[0]); !known && p.Models[listed[0]].Vision == nil {
			return listed[0]
		}
	}
	return ""
}

// apiStatus sets up an API provider.
func (e *Engine) apiStatus(name string, slot Slot, o Options) Status {
	s := Status{Name: name}
	p, err := e.connect(name, slot)
	if setup, ok := errors.AsType[*llm.SetupError](err); ok {
		return s.unready(setup.Problem, setup.Fix)
	} else if err != nil {
		s.Mistake = true
		return s.unready(err.Error(), "")
	}
	s.Source = p.KeySource
	s.Keys = p.KnownKeys()
	// A base-URL variable alone is there for some other program.
	onlyAnAddress := p.KeySource == "" && slices.Contains(p.Vendor.URLVars, p.URLSource)
	if onlyAnAddress && (name == Gemini || name == Anthropic) {
		return s.unready("no key is set", "Set "+p.Vendor.KeyVars[len(p.Vendor.KeyVars)-1]+".")
	}
	model := cmp.Or(o.Model, slot.Model, e.defaultModel(name, p))
	if model == "" && p.Type != "ollama" {
		return s.unready("no model is chosen", "Pass -m, or set vision.providers."+name+".model.")
	}
	if o.ExtraBody != nil {
		slot.ExtraBody = o.ExtraBody
	}
	endpoint := endpointOf(name, p, model)
	s.Detail = cmp.Or(model, "its first vision model") + " at " + secret.Scrub(p.BaseURL)
	s.route = &route{
		name: name, keys: p.KnownKeys(), model: model,
		limits: limitsOf(endpoint), selfHosted: isSelfHosted(endpoint), ask: apiAsker(name, p, slot),
	}
	if s.Keys == nil && p.KeyCmd != "" {
		s.route.keyCmd = p.Keys
	}
	return s
}

// endpointOf returns where a provider's model is asked for a report.
func endpointOf(name string, p *llm.Provider, model string) *llm.Endpoint {
	endpoint := p.Endpoint(model)
	if name == OpenAI && endpoint.Options.Endpoint == "" && endpoint.Protocol == llm.Responses {
		endpoint.Protocol = llm.Chat // for which users' extra-body is written
	}
	// The settings for chat would starve or slow a report.
	endpoint.Think = nil
	endpoint.Stall = 0
	endpoint.Options.MaxTokens = p.Models[endpoint.Model].MaxTokens
	return endpoint
}

// isSelfHosted reports whether an endpoint is on the user's machine or network,
// by its address alone. One that speaks a hosted vendor's protocol is a relay.
func isSelfHosted(endpoint *llm.Endpoint) bool {
	if endpoint.Protocol == llm.Gemini || endpoint.Protocol == llm.Anthropic {
		return false
	}
	offline := httpx.Guard{Lookup: func(context.Context, string) ([]netip.Addr, error) { return nil, nil }}
	return offline.Private(context.Background(), endpoint.BaseURL)
}

// apiAsker returns what asks an API provider. With no model, the server is asked which it has.
func apiAsker(name string, p *llm.Provider, slot Slot) asker {
	return func(ctx context.Context, q question) (r reply, err error) {
		if q.model == "" {
			q.model, err = installedModel(ctx, p)
			if err != nil {
				return r, err
			}
		}
		r, err = askAPI(ctx, endpointOf(name, p, q.model), slot, q)
		if failure, ok := errors.AsType[*failover.Error](err); ok && failure.Kind == failover.Auth {
			failure.Hint = "No key was sent. Set vision.providers." + name + ".api-key."
			if p.KeySource != "" {
				failure.Hint = "The key came from " + p.KeySource + "."
			}
		}
		return r, err
	}
}

func installedModel(ctx context.Context, p *llm.Provider) (string, error) {
	installed, err := p.ListModels(ctx)
	if i := slices.IndexFunc(installed, func(model string) bool { return sees(p, model) }); i >= 0 {
		return installed[i], nil
	}
	return "", cmp.Or(err, errors.New("none of its models is known to see; pull one, such as qwen3-vl, or name it with -m"))
}

// limitsOf returns what an endpoint takes.
func limitsOf(endpoint *llm.Endpoint) picture.Limits {
	limits := picture.Portable()
	switch {
	case endpoint.Protocol == llm.Gemini:
		return picture.Limits{Edge: 3072, Bytes: 7_000_000, Formats: []picture.Format{picture.WebP, picture.HEIC}}
	case endpoint.Protocol == llm.Anthropic:
		limits.Formats = []picture.Format{picture.GIF, picture.WebP}
	case httpx.SameOrigin(endpoint.BaseURL, "https://api.openai.com"):
		limits.Edge, limits.Formats = 2048, []picture.Format{picture.GIF, picture.WebP}
	}
	return limits
}

// askAPI holds the model to the report's form in whichever way its protocol has.
func askAPI(ctx context.Context, endpoint *llm.Endpoint, slot Slot, q question) (reply, error) {
	endpoint.Options.Vision = new(true)
	if slot.ExtraBody != nil {
		endpoint.Options.ExtraParams = slot.ExtraBody
	}
	extra := endpoint.Options.ExtraParams
	var req llm.Request
	var protected []string
	switch endpoint.Protocol {
	case llm.Gemini:
		protected = []string{"contents", "generationConfig.responseMimeType", "generationConfig.responseJsonSchema"}
		req.Schema = report.Schema(false)
	case llm.Anthropic:
		protected = []string{"model", "messages", "tools", "tool_choice", "stream"}
		req.Tools = []llm.Tool{{Name: "report", Description: "Hand in the description of the picture.", Schema: report.Schema(false)}}
		req.Force = "report"
	case llm.Ollama: // it enforces a schema but does not show it to the model
		protected = []string{"model", "messages", "format", "stream"}
		req.Schema = report.Schema(false)
		q.Example = true
	default:
		protected = []string{"model", "messages", "input", "stream"}
		if _, own := extra["response_format"]; slot.StructuredOutput && !own {
			req.Schema = report.Schema(true)
		} else {
			q.Example = true
		}
	}
	for _, path := range protected {
		if touches(extra, path) {
			return reply{}, fmt.Errorf("extra-body may not change %s", path)
		}
	}

	req.Messages = []llm.Message{{Role: llm.User, Text: q.Prompt(), Images: Attachments(q.parts)}}
	answer, err := endpoint.Complete(ctx, q.key, req)
	r := reply{text: answer.Message.Text, truncated: answer.Truncated, model: endpoint.Model, usage: answer.RawUsage}
	if req.Schema == nil && req.Force == "" {
		r.remedy = "a small model may need structured-output: true in its vision.providers entry"
	}
	if calls := answer.Message.Calls; len(calls) > 0 {
		r.text = calls[0].Arguments
	}
	return r, err
}

// touches reports whether merging extra would change the field at a dotted
// path, or replace an object above it. Gemini also reads snake_case names.
func touches(extra map[string]any, path string) bool {
	first, rest, _ := strings.Cut(path, ".")
	for name, value := range extra {
		if strings.EqualFold(strings.ReplaceAll(name, "_", ""), strings.ReplaceAll(first, "_", "")) {
			if inner, isObject := value.(map[string]any); rest == "" || !isObject || touches(inner, rest) {
				return true
			}
		}
	}
	return false
}

// Attachments gives prepared parts the form that a message carries.
func Attachments(parts []picture.Part) []llm.Image {
	images := make([]llm.Image, len(parts))
	for i, part := range parts {
		images[i] = llm.Image{MediaType: part.MediaType(), Data: part.Data}
	}
	return images
}
