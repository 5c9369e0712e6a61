package search

import (
	"context"
	"strings"

	"pillion/engines/agentcli"
	"pillion/engines/page"
)

// Role is a job that an engine can do.
type Role string

// The roles.
const (
	RoleSearch Role = "search"
	RoleFetch  Role = "fetch"
	RoleSocial Role = "social" // searching X
)

// keyUse says whether an engine takes an API key.
type keyUse int

const (
	keyOptional keyUse = iota
	keyRequired
	keyNone
)

// engine describes one way to search or to read a page.
type engine struct {
	name     string
	vendor   string // the endpoint, unless the user names another
	variable string // the prefix of its _API_KEY and _BASE_URL variables
	keyUse   keyUse
	agent    agentcli.Agent // of a command-line engine
	model    string
	search   func(context.Context, call, Query) (answer, error)
	fetch    func(context.Context, call, string) (answer, error)
}

// catalogue lists every engine. Those of one rank are tried in this order.
func catalogue() []engine {
	return []engine{
		{name: Local, fetch: readLocally},
		{name: Firecrawl, vendor: "https://api.firecrawl.dev", variable: "FIRECRAWL", search: searchFirecrawl, fetch: scrapeFirecrawl},
		{name: Antigravity, agent: agentcli.Antigravity(), model: "gemini-3.6-flash-low", search: searchAntigravity, fetch: fetchAntigravity},
		{name: Tavily, vendor: "https://api.tavily.com", variable: "TAVILY", model: "tavily-basic", search: searchTavily},
		{name: Exa, vendor: "https://api.exa.ai", variable: "EXA", keyUse: keyRequired, search: searchExa},
		{name: Brave, vendor: "https://api.search.brave.com", variable: "BRAVE", keyUse: keyRequired, search: searchBrave},
		{name: SearXNG, variable: "SEARXNG", keyUse: keyNone, search: searchSearXNG},
		{name: Custom, variable: "PILLION_CUSTOM_SEARCH", search: searchCustom},
		{name: StackExchange, vendor: "https://api.stackexchange.com", variable: "STACKEXCHANGE", search: searchStackExchange},
		{name: Grok, agent: agentcli.Grok(), search: searchGrok},
	}
}

// engineNamed returns the engine with a name or an alias.
func engineNamed(name string) (engine, error) {
	canonical, _ := Canonical(name)
	for _, e := range catalogue() {
		if e.name == canonical {
			return e, nil
		}
	}
	return engine{}, usagef("unknown engine %q; the engines are %s", name, strings.Join(Names(), ", "))
}

// namesFor lists the engines that can do a job, separated by commas.
func namesFor(role Role) string {
	var names []string
	for _, e := range catalogue() {
		if e.can(role) {
			names = append(names, e.name)
		}
	}
	return strings.Join(names, ", ")
}

func (e engine) can(role Role) bool {
	switch role {
	case RoleFetch:
		return e.fetch != nil
	case RoleSocial:
		return e.name == Grok
	}
	return e.search != nil && e.name != Grok
}

func (e engine) runsProgram() bool { return e.agent.Program != "" }

// selfHosted reports whether the engine is a server that the user runs, and has no vendor.
func (e engine) selfHosted() bool { return e.variable != "" && e.vendor == "" }

// call is what an engine needs for one attempt.
type call struct {
	setup
	Options
	client *Client
	key    string
}

// answer is what an engine returned.
type answer struct {
	summary       string // the engine's own, if it writes one
	items         []Item
	page          *page.Page
	uncertainty   []string
	cost, credits *float64
}
