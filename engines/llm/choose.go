package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoModel is wrapped by the error of a machine that has no key, no
// configured API and no local server.
var ErrNoModel = errors.New("no model is set up")

// Override applies a command line's choice of API and model; either may be
// empty. Another API does not inherit the default model, and a model that only
// another API lists, or that is written api/model, brings that API along.
func (s *Settings) Override(api, model string) {
	if api != "" && api != s.DefaultAPI {
		if _, listed := s.APIs[api].lookup(s.DefaultModel); !listed && s.DefaultAPI != "" {
			s.DefaultModel, s.ProjectModel = "", ""
		}
		s.DefaultAPI = api
	}
	if model == "" {
		return
	}
	s.DefaultModel, s.ProjectModel = model, ""
	_, listed := s.APIs[s.DefaultAPI].lookup(model)
	if api != "" || listed || s.DefaultAPI == "" {
		return
	}
	// A router's own models are written vendor/model too.
	if current, err := s.Provider(s.DefaultAPI); err == nil && strings.Contains(model, "/") && (current.Vendor.Name == "" || current.Profile == "openrouter") {
		if prefix, _, _ := strings.Cut(model, "/"); s.APIs[prefix].BaseURL == "" || current.Profile == "openrouter" {
			return
		}
	}
	if p, name := s.owner(model); p != nil {
		s.DefaultAPI, s.DefaultModel = p.Name, name
	}
}

// ready lists the providers that could be asked now: configured ones first,
// those with a key before those without, then vendors whose key is set.
func (s Settings) ready() []*Provider {
	var configured, keyless, vendors []*Provider
	for _, name := range s.Names() {
		p, err := s.Provider(name)
		_, listed := s.APIs[name]
		switch {
		case err != nil || p.Problem() != nil:
		case listed && p.KeySource != "":
			configured = append(configured, p)
		case listed:
			keyless = append(keyless, p)
		case p.KeySource != "", p.URLSource != "default" && p.Type != "ollama":
			vendors = append(vendors, p)
		}
	}
	return slices.Concat(configured, keyless, vendors)
}

// owner finds the provider that a model's name points to: one that lists it,
// or the usable api of api/model.
func (s Settings) owner(model string) (*Provider, string) {
	for _, p := range s.ready() {
		if name, listed := p.lookup(model); listed {
			return p, name
		}
	}
	if api, name, ok := strings.Cut(model, "/"); ok {
		if p, err := s.Provider(api); err == nil && p.Problem() == nil {
			return p, name
		}
	}
	for _, api := range s.Names() {
		if name, listed := s.APIs[api].lookup(model); listed {
			p, _ := s.Provider(api) // a configured name resolves
			return p, name
		}
	}
	return nil, model
}

// Default returns the provider and model that the settings lead to, offline.
// The provider is nil when only a local server could answer, and the model is
// empty when the server has to be asked.
func (s Settings) Default() (p *Provider, model string, err error) {
	p, model, _, err = s.choose()
	if p != nil {
		model, _ = p.lookup(cmp.Or(s.ProjectModel, model, p.DefaultModel()))
	}
	return p, model, err
}

// choose leaves the project's model out, so that it cannot sway the choice of
// API. Sure is false when nothing ties the model to the provider.
func (s Settings) choose() (p *Provider, model string, sure bool, err error) {
	if s.DefaultAPI != "" {
		p, err = s.Provider(s.DefaultAPI)
		return p, s.DefaultModel, true, err
	}
	ready := s.ready()
	if model = s.DefaultModel; model != "" {
		if p, name := s.owner(model); p != nil {
			return p, name, true, nil
		}
		for _, p := range ready {
			router := p.Profile == "openrouter" && strings.Contains(model, "/")
			if router || hasPrefix(strings.ToLower(model), p.Vendor.families...) && !strings.Contains(model, ":") {
				return p, model, true, nil
			}
		}
	}
	if len(ready) == 0 {
		return nil, model, false, nil
	}
	_, configured := s.APIs[ready[0].Name]
	return ready[0], model, model == "" || configured, nil
}

// first is Default with a look at the local servers, where it needs one.
func (s Settings) first(ctx context.Context) (*Provider, string, error) {
	p, model, sure, err := s.choose()
	if err != nil || sure {
		return p, cmp.Or(s.ProjectModel, model), err
	}
	serves := func(l Local) bool {
		return model == "" && pick(l.Installed) != "" || slices.Contains(l.Installed, model) || slices.Contains(l.Installed, model+":latest")
	}
	found := s.findLocal(ctx, serves)
	switch i := slices.IndexFunc(found, serves); {
	case i >= 0:
		return found[i].Provider, cmp.Or(s.ProjectModel, model, pick(found[i].Installed)), nil
	case p != nil:
		return p, cmp.Or(s.ProjectModel, model), nil
	case len(found) > 0 && model != "":
		return found[0].Provider, cmp.Or(s.ProjectModel, model), nil
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	}
	if names := s.Names(); len(s.APIs) == 1 { // so it is plain which was meant
		p, err = s.Provider(names[0])
		return p, cmp.Or(s.ProjectModel, model), err
	}
	local := "Or start Ollama or llama.cpp on this machine"
	if len(found) > 0 && found[0].Type == "ollama" {
		local = "Or give the Ollama that is running a model (`ollama pull qwen3`)"
	}
	return nil, "", fmt.Errorf("%w\nSet a key such as OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY.\n%s, or run `pillion setup`.", ErrNoModel, local) //nolint:staticcheck // three lines for a person
}

// Resolve reads an entry of the fallback list: api/model, an API's name, a
// listed model or alias, or else another model of the provider first.
func (s Settings) Resolve(entry string, first *Provider) (*Provider, string, error) {
	api, model, _ := strings.Cut(strings.TrimSpace(entry), "/")
	p, err := s.Provider(api)
	if err == nil {
		return p, model, nil
	}
	if first != nil {
		if name, listed := first.lookup(entry); listed {
			return first, name, nil
		}
	}
	if p, name := s.owner(entry); p != nil {
		return p, name, nil
	}
	if first == nil || model != "" && first.Profile != "openrouter" {
		return nil, "", fmt.Errorf("fallback %q: %w", entry, err)
	}
	return first, entry, nil
}
