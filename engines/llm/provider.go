package llm

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"pillion/engines/httpx"
	"pillion/engines/secret"
)

// Provider is an API with its vendor's defaults and the environment applied.
type Provider struct {
	Name string
	API
	Vendor Vendor // zero for an endpoint that belongs to none
	// URLSource and KeySource say where the values came from: a config key, a
	// variable or "default". KeySource is empty when there is no key.
	URLSource, KeySource string

	keys          []string
	header        http.Header
	headerProblem *SetupError
	settings      Settings
}

// Names lists every API: the configured ones, then the other vendors.
func (s Settings) Names() []string {
	names := slices.Sorted(maps.Keys(s.APIs))
	for _, v := range Vendors() {
		if _, configured := s.APIs[v.Name]; !configured {
			names = append(names, v.Name)
		}
	}
	return names
}

// Provider resolves an API by name, without running or contacting anything.
// It may still have a Problem.
func (s Settings) Provider(name string) (*Provider, error) {
	if _, configured := s.APIs[name]; !configured && name == "gemini" {
		name = "google"
	}
	api, configured := s.APIs[name]
	if strings.Contains(api.BaseURL, "YOUR_RESOURCE_NAME") { // as Mods generates it
		api.BaseURL = ""
	}
	api.BaseURL = strings.TrimSpace(api.BaseURL)
	p := &Provider{Name: name, API: api, Vendor: vendorOf(name, api), URLSource: "apis." + name + ".base-url", settings: s}
	if !configured && p.Vendor.Name == "" {
		return nil, fmt.Errorf("there is no API named %q; choose one of %s, or add it under apis", name, strings.Join(s.Names(), ", "))
	}
	p.Type = strings.ToLower(cmp.Or(p.Type, p.Vendor.Type, "openai"))
	p.Profile = cmp.Or(p.Profile, p.Vendor.profile)
	p.Proxy = cmp.Or(p.Proxy, s.HTTPProxy)
	atHome := p.pairKeyWithURL()
	p.settleHeaders(atHome)
	if p.Type == "ollama" && api.Proxy == "" && httpx.Loopback(p.BaseURL) {
		p.Proxy = httpx.Direct
	}
	return p, nil
}

// vendorOf finds the vendor whose defaults an entry inherits: by its name, its
// address or, if it has no address, its api-type.
func vendorOf(name string, api API) Vendor {
	vendors := Vendors()
	if i := slices.IndexFunc(vendors, func(v Vendor) bool { return v.Name == name }); i >= 0 {
		return vendors[i]
	}
	for _, v := range vendors {
		if v.serves(api.BaseURL) && v.KeyVars != nil || api.BaseURL == "" && api.Type == v.Name {
			return v
		}
	}
	return Vendor{}
}

// pairKeyWithURL settles the address and the key. The vendor's variables form
// a pair: its key goes only to its URL, and its URL gets no key but that one.
// Any other pairing has to be written in the entry. It reports whether the address
// is the one that the vendor's variables are meant for.
func (p *Provider) pairKeyWithURL() (atHome bool) {
	urlVar, envURL := firstSet(p.Vendor.URLVars)
	if p.Vendor.Name == "ollama" && envURL != "" {
		envURL = ollamaHost(envURL)
	}
	vendorsKey := p.usesVendorsKey()
	switch {
	case p.BaseURL != "":
	case envURL != "" && (vendorsKey || p.Vendor.BaseURL == ""):
		p.BaseURL, p.URLSource = envURL, urlVar
	default:
		p.BaseURL, p.URLSource = p.Vendor.BaseURL, "default"
	}

	home := cmp.Or(envURL, p.Vendor.BaseURL, p.BaseURL)
	atHome = httpx.SameOrigin(p.BaseURL, home) || envURL == "" && p.Vendor.serves(p.BaseURL)
	source, list := firstSet([]string{p.KeyEnv})
	switch {
	case p.Key != "":
		source, list = "apis."+p.Name+".api-key", p.Key
	case p.KeyCmd != "":
		p.KeySource = "apis." + p.Name + ".api-key-cmd"
		return atHome
	case list == "" && vendorsKey && atHome:
		source, list = firstSet(p.Vendor.KeyVars)
	}
	p.keys = secret.Split(list)
	if len(p.keys) > 0 {
		p.KeySource = source
	}
	return atHome
}

// usesVendorsKey reports whether the entry names no key of its own.
func (p *Provider) usesVendorsKey() bool {
	return p.Key == "" && p.KeyCmd == "" && (p.KeyEnv == "" || slices.Contains(p.Vendor.KeyVars, p.KeyEnv))
}

// settleHeaders lays the entry's headers over those of the vendor's variables, which go only where its key would.
func (p *Provider) settleHeaders(atHome bool) {
	p.header = http.Header{}
	add := func(source string, setting map[string]string) {
		header, err := httpx.Headers(setting)
		if err != nil {
			p.headerProblem = &SetupError{"a header cannot be sent: " + err.Error(), "Correct " + source + "."}
		}
		maps.Copy(p.header, header)
		if p.KeySource == "" && (header.Get("Authorization") != "" || header.Get("X-Api-Key") != "") {
			p.KeySource = source
		}
	}
	if atHome {
		fromEnv := p.Vendor.envHeaders()
		if !p.usesVendorsKey() {
			delete(fromEnv, "Authorization")
		}
		source, _ := firstSet([]string{p.Vendor.tokenVar, p.Vendor.headersVar})
		add(source, fromEnv)
	}
	add("apis."+p.Name+".headers", p.Headers)
}

// isLocal reports whether the provider runs models on the user's own machine or network.
func (p *Provider) isLocal() bool {
	return p.Type == "ollama" || p.Vendor.Name == "" && httpx.Loopback(p.BaseURL)
}

func firstSet(names []string) (name, value string) {
	for _, name := range names {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return name, value
		}
	}
	return "", ""
}

// ollamaHost reads OLLAMA_HOST as Ollama does: the scheme and port are optional.
func ollamaHost(value string) string {
	if strings.Contains(value, "://") {
		return value
	}
	host, port, err := net.SplitHostPort(value)
	if err != nil {
		host, port = strings.Trim(value, "[]"), "11434"
	}
	if host == "" || host == "0.0.0.0" || host == "::" { // where it listens, not where it is
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// SetupError says what keeps an API from being used, and what to do.
type SetupError struct{ Problem, Fix string }

func (e *SetupError) Error() string { return e.Problem + "\n" + e.Fix }

// Problem returns nil if the provider is ready, as far as can be told offline.
func (p *Provider) Problem() *SetupError {
	entry := "apis." + p.Name
	u, err := url.Parse(strings.ReplaceAll(p.BaseURL, "{model}", "m"))
	switch {
	case !slices.Contains([]string{"openai", "anthropic", "google", "ollama", "azure", "azure-ad"}, p.Type):
		return &SetupError{
			fmt.Sprintf("the api-type %q is not supported", p.Type),
			"Set " + entry + ".api-type to openai, anthropic, google, ollama or azure.",
		}
	case p.Profile != "" && !slices.Contains(profiles, p.Profile):
		return &SetupError{fmt.Sprintf("the provider-profile %q is unknown", p.Profile), "Use one of " + strings.Join(profiles, ", ") + "."}
	case p.BaseURL == "":
		places := append(slices.Clone(p.Vendor.URLVars), entry+".base-url")
		return &SetupError{"no endpoint is set", "Set " + strings.Join(places, " or ") + "."}
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return &SetupError{fmt.Sprintf("%q is not an http or https URL", secret.Scrub(p.BaseURL)), "Correct " + p.URLSource + "."}
	case p.headerProblem != nil:
		return p.headerProblem
	case p.KeySource != "", httpx.Loopback(p.BaseURL):
	case p.KeyEnv != "":
		return &SetupError{p.KeyEnv + " is not set", p.keyAdvice()}
	case p.Vendor.KeyVars != nil && (p.Vendor.BaseURL == "" || p.Vendor.serves(p.BaseURL)):
		return &SetupError{"no key is set", p.keyAdvice()}
	}
	return nil
}

// keyAdvice says how to give a key to a provider that has none.
func (p *Provider) keyAdvice() string {
	_, unpaired := firstSet(p.Vendor.KeyVars)
	name := p.KeyEnv
	takesVendorsKey := p.URLSource != "apis."+p.Name+".base-url" || p.Vendor.BaseURL == "" || p.Vendor.serves(p.BaseURL)
	if name == "" && unpaired == "" && p.Vendor.KeyVars != nil && takesVendorsKey {
		name = p.Vendor.KeyVars[0]
	}
	switch {
	case name == "":
		return "Name the variable that holds this endpoint's key in apis." + p.Name + ".api-key-env."
	case p.KeyPage() != "":
		return "Set " + name + " (keys are at " + p.KeyPage() + "), or run `pillion setup`."
	}
	return "Set " + name + ", or run `pillion setup`."
}

// lookup finds a listed model by its name or an alias.
func (api API) lookup(name string) (string, bool) {
	if _, listed := api.Models[name]; listed {
		return name, true
	}
	for _, model := range slices.Sorted(maps.Keys(api.Models)) {
		if slices.Contains(api.Models[model].Aliases, name) {
			return model, true
		}
	}
	return name, false
}

// DefaultModel is the model to use when none is named. It is empty if the
// server has to be asked.
func (p *Provider) DefaultModel() string {
	if _, listed := p.Models[p.Vendor.Model]; listed || len(p.Models) == 0 {
		return p.Vendor.Model
	}
	return slices.Min(slices.Collect(maps.Keys(p.Models)))
}

// modsInputChars is the top-level max-input-chars of every file that Mods
// generated. Nobody chose it, and an agent cannot work in so little.
const modsInputChars = 12250

// Endpoint returns a model of this provider, by name or alias, listed or not.
func (p *Provider) Endpoint(model string) *Endpoint {
	model, _ = p.lookup(model)
	s, o := p.settings, p.Models[model]
	o.Profile = cmp.Or(o.Profile, p.Profile)
	o.MaxTokens = cmp.Or(o.MaxTokens, s.MaxTokens)
	if s.MaxInputChars != modsInputChars {
		o.MaxInputChars = cmp.Or(o.MaxInputChars, s.MaxInputChars)
	}
	e := &Endpoint{
		API: p.Name, Protocol: p.protocol(o), BaseURL: p.BaseURL, Model: model, Options: o, Proxy: p.Proxy,
		Think: &s.Think, Stall: cmp.Or(s.StallTimeout, 3*time.Minute), version: p.Version, user: p.User,
		header: p.header, vendor: p.catalogVendor(), lessonsDir: s.LessonsDir,
	}
	if s.StallTimeout == 0 && (s.Think || p.Type == "ollama" || httpx.Loopback(p.BaseURL)) {
		e.Stall = 10 * time.Minute // loading a model and reading a prompt are silent
	}
	if strings.HasPrefix(p.Type, "azure") {
		e.azure, e.Options.Profile = p.Type, cmp.Or(o.Profile, "openai")
	}
	return e
}

// protocol is the wire format in which a model of this provider is asked first.
func (p *Provider) protocol(model Model) Protocol {
	// A version, a deployment's address and extra-params are all written for Chat Completions.
	isAzureV1 := strings.HasPrefix(p.Type, "azure") && p.Version == "" && model.ExtraParams == nil &&
		!contains(p.BaseURL, "/deployments/", "/chat/completions")
	switch {
	case p.Type == "anthropic":
		return Anthropic
	case p.Type == "google":
		return Gemini
	case p.Type == "ollama":
		return Ollama
	case model.Endpoint == string(Responses), model.Endpoint == "" && (isAzureV1 || httpx.SameOrigin(p.BaseURL, "https://api.openai.com")):
		return Responses
	}
	return Chat
}
