package search

// This file holds all that serves Mods' settings alone.

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ModsSettings holds the web-search keys of mods.yml, which stand at the top
// level of the configuration and apply to the agent's web tools.
type ModsSettings struct {
	WebSearch          bool   `yaml:"web-search" doc:"Give the agent web_search and web_fetch."`
	WebSearchProvider  string `yaml:"web-search-provider" doc:"The engine that the agent tries first, or the URL of a custom provider."`
	WebSearchAPIKey    string `yaml:"web-search-api-key" doc:"The key for web-search-provider (tavily when that is empty)."`
	WebSearchAPIKeyEnv string `yaml:"web-search-api-key-env" doc:"The variable that holds the key for web-search-provider."`
}

// With lays Mods' web-search keys over the settings. A provider that is a URL
// is the custom engine at that address.
func (s Settings) With(m ModsSettings) Settings {
	provider := strings.TrimSpace(m.WebSearchProvider)
	name, _ := Canonical(cmp.Or(provider, Tavily))
	settings := s.of(name)
	if strings.Contains(provider, "://") {
		name, settings = Custom, EngineSettings{BaseURL: provider}
	}
	key := m.WebSearchAPIKey
	// mods.yml names Tavily's variable whatever the provider is. A vendor's
	// variable is read for that vendor alone.
	if key == "" && !isVendorVariable(m.WebSearchAPIKeyEnv) {
		key = os.Getenv(m.WebSearchAPIKeyEnv)
	}
	// Mods' key is for the provider that Mods' keys name, and not for another base-url.
	if key != "" && (settings.BaseURL == "" || name == Custom) {
		settings.APIKey, settings.Chosen = key, true
	}
	engines := map[string]EngineSettings{}
	maps.Copy(engines, s.Engines)
	engines[name] = settings
	s.Engines = engines
	if provider != "" {
		s.Engine = name
	}
	return s
}

func isVendorVariable(name string) bool {
	return slices.ContainsFunc(catalogue(), func(e engine) bool { return name == e.variable+"_API_KEY" })
}

// searchCustom speaks the protocol of Mods' custom provider.
func searchCustom(ctx context.Context, c call, q Query) (answer, error) {
	params := url.Values{"q": {q.withSites(q.Text)}, "limit": {strconv.Itoa(q.MaxResults)}}
	if c.key != "" {
		params.Set("api_key", c.key)
	}
	var reply struct{ Results []Item }
	if err := c.get(ctx, "/search", nil, params, &reply); err != nil {
		return answer{}, err
	}
	if reply.Results == nil {
		return answer{}, errShape
	}
	return answer{items: reply.Results}, nil
}
