package search

import (
	"cmp"
	"maps"
	"os"
	"strings"

	"pillion/engines/secret"
)

// With lays Mods' web-search keys over the settings. A provider that is a URL
// is the custom engine at that address.
func (s Settings) With(m ModsSettings) Settings {
	provider := strings.TrimSpace(m.WebSearchProvider)
	name, _ := Canonical(cmp.Or(provider, Tavily))
	own := s.of(name)
	if strings.Contains(provider, "://") {
		name, own = Custom, EngineSettings{BaseURL: provider}
	}
	key := m.WebSearchAPIKey
	// mods.yml names Tavily's variable whatever the provider is. A vendor's
	// variable is read for that vendor alone.
	if key == "" && !isVendorVariable(m.WebSearchAPIKeyEnv) {
		key = os.Getenv(m.WebSearchAPIKeyEnv)
	}
	// Mods' key is for the provider that Mods' keys name, and not for another base-url.
	if key != "" && (own.BaseURL == "" || name == Custom) {
		own.APIKey, own.Chosen = key, true
	}
	engines := map[string]EngineSettings{}
	maps.Copy(engines, s.Engines)
	engines[name] = own
	s.Engines = engines
	if provider != "" {
		s.Engine = name
	}
	return s
}

// RememberKeys has the keys in the settings hidden from messages and child
// processes, whether or not a search is run.
func (s Settings) RememberKeys() {
	for _, own := range s.Engines {
		secret.Split(own.APIKey)
	}
}

func isVendorVariable(name string) bool {
	for _, e := range catalogue() {
		if name == e.variable+"_API_KEY" {
			return true
		}
	}
	return false
}
