package search

import (
	"slices"
	"strings"
)

// Settings is the `search` section of the configuration. Its zero value is the
// default. The vendors' variables (TAVILY_API_KEY, EXA_BASE_URL and so on) are
// read by this package, which knows which key may go to which endpoint.
type Settings struct {
	Engine              string                    `yaml:"engine" doc:"The engine to try first. Empty means automatic."`
	AllowPrivateNetwork bool                      `yaml:"allow-private-network" doc:"Let the page reader reach loopback and private addresses."`
	Engines             map[string]EngineSettings `yaml:"engines" doc:"Settings by engine: firecrawl, antigravity-cli, tavily, exa, brave, searxng, stackexchange, grok-cli, custom, local."`
}

// EngineSettings configures one engine. An engine ignores the fields that it
// has no use for.
type EngineSettings struct {
	APIKey       string `yaml:"api-key" doc:"One key, or several separated by commas, which are tried in turn."`
	BaseURL      string `yaml:"base-url" doc:"The endpoint to use in place of the vendor's; for searxng and custom, the address of the instance."`
	Enabled      *bool  `yaml:"enabled" doc:"False leaves the engine out of automatic routing; --engine still reaches it."`
	Bin          string `yaml:"bin" doc:"The program that antigravity-cli or grok-cli runs."`
	Model        string `yaml:"model" doc:"The model that antigravity-cli uses."`
	KeylessFetch *bool  `yaml:"keyless-fetch" doc:"False keeps pages away from Firecrawl unless it has a key or is the preferred engine."`
	// Chosen marks an APIKey from Mods' keys, which beats the vendor's variable.
	Chosen bool `yaml:"-"`
}

// ModsSettings holds the web-search keys of mods.yml, which stand at the top
// level of the configuration and apply to the agent's web tools.
type ModsSettings struct {
	WebSearch          bool   `yaml:"web-search" doc:"Give the agent web_search and web_fetch."`
	WebSearchProvider  string `yaml:"web-search-provider" doc:"The engine that the agent tries first, or the URL of a custom provider."`
	WebSearchAPIKey    string `yaml:"web-search-api-key" doc:"The key for web-search-provider (tavily when that is empty)."`
	WebSearchAPIKeyEnv string `yaml:"web-search-api-key-env" doc:"The variable that holds the key for web-search-provider."`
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

// Names lists every engine.
func Names() []string {
	return []string{Firecrawl, Antigravity, Tavily, Exa, Brave, SearXNG, Custom, StackExchange, Grok, Local}
}

// Canonical resolves an engine's name or alias, in any case. It reports false
// for a name that it does not know.
func Canonical(name string) (string, bool) {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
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
