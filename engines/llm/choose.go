package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pillion/engines/httpx"
	"pillion/engines/llm/catalog"
)

// ErrNoModel is wrapped by the error of a machine that has no key, no
// configured API and no local server.
var ErrNoModel = errors.New("no model is set up")

// Override applies a command line's choice of API and model; either may be
// empty. Another API does not inherit the default model, and a model that only
// another API lists, or that is written api/model, brings that API along.
func (s *Settings) Override(api, model string) {
	s.Overridden = s.Overridden || api != "" && api != s.DefaultAPI || model != "" && model != s.DefaultModel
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
	if s.isRoutersOwn(model) {
		return
	}
	if p, name := s.owner(model); p != nil {
		s.DefaultAPI, s.DefaultModel = p.Name, name
	}
}

// isRoutersOwn reports whether a name such as vendor/model is one of the default API's models, as a router writes them.
func (s Settings) isRoutersOwn(model string) bool {
	current, err := s.Provider(s.DefaultAPI)
	prefix, _, hasSlash := strings.Cut(model, "/")
	if err != nil || !hasSlash {
		return false
	}
	return current.Profile == "openrouter" || current.Vendor.Name == "" && s.APIs[prefix].BaseURL == ""
}

// ready lists the providers that could be asked now: configured ones first,
// those with a key before those without, then vendors whose key is set, then
// those of which only the address is.
func (s Settings) ready() []*Provider {
	var configured, keyless, vendors, addressed []*Provider
	for _, name := range s.Names() {
		p, err := s.Provider(name)
		_, listed := s.APIs[name]
		switch {
		case err != nil || p.Problem() != nil:
		case listed && p.KeySource != "":
			configured = append(configured, p)
		case listed:
			keyless = append(keyless, p)
		case p.KeySource != "", p.Name == "openai" && httpx.Loopback(p.BaseURL): // the usual way to name a local server
			vendors = append(vendors, p)
		case p.URLSource != "default" && p.Type != "ollama":
			addressed = append(addressed, p)
		}
	}
	return slices.Concat(configured, keyless, vendors, addressed)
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
	model = s.DefaultModel
	if model != "" {
		if p, name := s.owner(model); p != nil {
			return p, name, true, nil
		}
		if i := slices.IndexFunc(ready, func(p *Provider) bool { return p.makes(model) }); i >= 0 {
			return ready[i], model, true, nil
		}
	}
	if len(ready) == 0 {
		return nil, model, false, nil
	}
	if _, configured := s.APIs[ready[0].Name]; configured {
		return ready[0], model, true, nil
	}
	// What is left is a key that lies in the environment. It does not stand in for a gateway that was set up and is
	// out of order, and its vendor is not sent a prompt that was meant for a model which it does not have.
	if gateway := s.firstGateway(); gateway != nil {
		return gateway, model, model == "", nil
	}
	for _, p := range ready {
		if model == "" || p.mayServe(model) {
			return p, model, model == "", nil
		}
	}
	return nil, model, false, nil
}

// makes reports whether a model's name points to the provider's vendor.
func (p *Provider) makes(model string) bool {
	if p.Profile == "openrouter" {
		return strings.Contains(model, "/")
	}
	name := strings.ToLower(model)
	hasTag := strings.Contains(name, ":") && !strings.HasPrefix(name, "ft:") // as Ollama's names have
	if p.Vendor.Name == "qwen" && !contains(name, "-plus", "-max", "-flash", "-turbo") {
		return false // the name of open weights, which a local server may have
	}
	return hasPrefix(name, p.Vendor.families...) && !hasTag
}

// mayServe reports whether the provider could have a model whose name does not point to it.
func (p *Provider) mayServe(model string) bool {
	if p.URLSource != "default" { // a gateway, or Azure, where the user chooses the names
		return true
	}
	if p.Profile == "openrouter" {
		_, match := catalog.Describe("", model)
		return match != catalog.Unknown
	}
	_, listed := catalog.Find(p.Vendor.Name, model)
	return listed
}

// firstGateway returns the first entry of apis that has an address of the user's own, or nil.
func (s Settings) firstGateway() *Provider {
	for _, name := range slices.Sorted(maps.Keys(s.APIs)) {
		p, _ := s.Provider(name) // a configured name resolves
		if p.URLSource == "apis."+name+".base-url" && !p.Vendor.serves(p.BaseURL) {
			return p
		}
	}
	return nil
}

// first is Default with a look at the local servers, where it needs one.
func (s Settings) first(ctx context.Context) (*Provider, string, error) {
	p, model, sure, err := s.choose()
	if err != nil || sure {
		return p, cmp.Or(s.ProjectModel, model), err
	}
	serves := func(l Local) bool {
		if model == "" {
			return pick(l.Installed) != ""
		}
		return slices.Contains(l.Installed, model) || slices.Contains(l.Installed, model+":latest")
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
	if problem := s.Unplaced(); problem != nil {
		return nil, "", problem
	}
	if len(s.APIs) == 1 { // so it is plain which was meant
		p, err = s.Provider(s.Names()[0])
		return p, cmp.Or(s.ProjectModel, model), err
	}
	local := "Or start Ollama or llama.cpp on this machine"
	if len(found) > 0 && found[0].Type == "ollama" {
		local = "Or give the Ollama that is running a model (`ollama pull qwen3`)"
	}
	advice := "Set a key such as OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY.\n" + local + ", or run `pillion setup`."
	return nil, "", fmt.Errorf("%w\n%s", ErrNoModel, advice)
}

// Unplaced explains why Default has no provider although some key is set: the model's name points to none of their vendors.
// It is nil if no key is set.
func (s Settings) Unplaced() *SetupError {
	ready := s.ready()
	if len(ready) == 0 {
		return nil
	}
	return &SetupError{
		Problem: fmt.Sprintf("no API that is set up is known to have the model %s", s.DefaultModel),
		Fix:     fmt.Sprintf("Start the local server that has it, set its vendor's key, or name the API, as in --api %s.", ready[0].Name),
	}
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
