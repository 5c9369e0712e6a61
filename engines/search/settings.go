package search

import (
	"slices"
	"strings"

	"pillion/engines/secret"
)

// Settings is the `search` section of the configuration. Its zero value is the
// default. The vendors' variables (TAVILY_API_KEY, EXA_BASE_URL and so on) are
// read by this package, which knows which key may go to which endpoint.
type Settings struct {
	Engine              string `yaml:"engine" doc:"The engine to try first. Empty means automatic."`
	AllowPrivateNetwork bool   `yaml:"allow-private-network" doc:"Let the page reader reach loopback and private addresses."`

	Engines map[string]EngineSettings `yaml:"engines" doc:"Settings by the engine's name, as pillion doctor lists them."`
}

// of returns an engine's settings, which may stand under an alias.
func (s Settings) of(name string) EngineSettings {
	if settings, ok := s.Engines[name]; ok {
		return settings
	}
	for alias, settings := range s.Engines {
		if canonical, _ := Canonical(alias); canonical == name {
			return settings
		}
	}
	return EngineSettings{}
}

// RememberKeys has the keys in the settings hidden from messages and child
// processes, whether or not a search is run.
func (s Settings) RememberKeys() {
	for _, settings := range s.Engines {
		secret.Split(settings.APIKey)
	}
}

// EngineSettings configures one engine. An engine ignores the fields that it
// has no use for.
type EngineSettings struct {
	APIKey       string `yaml:"api-key" doc:"One key, or several separated by commas, which are tried in turn."`
	BaseURL      string `yaml:"base-url" doc:"The endpoint in place of the vendor's; for searxng and custom, the server's address."`
	Enabled      *bool  `yaml:"enabled" doc:"False leaves it out of automatic routing. True admits one that runs only when named."`
	Bin          string `yaml:"bin" doc:"The program that antigravity-cli or grok-cli runs."`
	Model        string `yaml:"model" doc:"The model that antigravity-cli uses."`
	KeylessFetch *bool  `yaml:"keyless-fetch" doc:"Whether Firecrawl without a key reads pages. Unset, it reads search results only."`
	// Chosen marks an APIKey from Mods' keys, which beats the vendor's variable.
	Chosen bool `yaml:"-"`
}

// The engines' names, as they appear in settings, flags and results.
const (
	Firecrawl     = "firecrawl"
	Antigravity   = "antigravity-cli"
	Tavily        = "tavily"
	Exa           = "exa"
	Brave         = "brave"
	SearXNG       = "searxng"
	Custom        = "custom"
	StackExchange = "stackexchange"
	Grok          = "grok-cli"
	Local         = "local"
)

// Names lists every engine, with the local reader last.
func Names() []string {
	var names []string
	for _, e := range catalogue() {
		if e.name != Local {
			names = append(names, e.name)
		}
	}
	return append(names, Local)
}

// Canonical resolves an engine's name or alias, in any case. It reports false
// for a name that it does not know.
func Canonical(name string) (string, bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	switch name {
	case "agy", "antigravity":
		return Antigravity, true
	case "grok":
		return Grok, true
	case "http", "direct":
		return Local, true
	case "stack-exchange", "stackoverflow":
		return StackExchange, true
	}
	return name, slices.Contains(Names(), name)
}
