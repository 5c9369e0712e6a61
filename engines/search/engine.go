package search

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pillion/engines/httpx"
	"pillion/engines/page"
	"pillion/engines/secret"
	"pillion/workspace"
)

// Role is a job that an engine can do.
type Role string

// The roles.
const (
	RoleSearch Role = "search"
	RoleFetch  Role = "fetch"
	RoleSocial Role = "social" // searching X
)

// AllowListVariable names the environment variable that limits automatic
// routing to the engines that it lists, separated by commas.
const AllowListVariable = "PILLION_SEARCH_ENGINES"

// engine describes one way to search or to read a page.
type engine struct {
	name     string
	vendor   string // the endpoint, unless the user names another
	variable string // the prefix of its _API_KEY and _BASE_URL variables
	needsKey bool
	keyless  bool   // it takes no key at all
	program  string // what a command-line engine runs
	model    string
	search   func(context.Context, call, Query) (answer, error)
	fetch    func(context.Context, call, string) (answer, error)
}

// catalogue lists the engines in the order of automatic routing.
func catalogue() []engine {
	return []engine{
		{name: Local, fetch: readLocally},
		{name: Firecrawl, vendor: "https://api.firecrawl.dev", variable: "FIRECRAWL", search: searchFirecrawl, fetch: scrapeFirecrawl},
		{name: Antigravity, program: "agy", model: "gemini-3.6-flash-low", search: searchAntigravity, fetch: fetchAntigravity},
		{name: Tavily, vendor: "https://api.tavily.com", variable: "TAVILY", needsKey: true, model: "tavily-basic", search: searchTavily},
		{name: Exa, vendor: "https://api.exa.ai", variable: "EXA", needsKey: true, search: searchExa},
		{name: Brave, vendor: "https://api.search.brave.com", variable: "BRAVE", needsKey: true, search: searchBrave},
		{name: SearXNG, variable: "SEARXNG", keyless: true, search: searchSearXNG},
		{name: Custom, variable: "PILLION_CUSTOM_SEARCH", search: searchCustom},
		{name: StackExchange, vendor: "https://api.stackexchange.com", variable: "STACKEXCHANGE", search: searchStackExchange},
		{name: Grok, program: "grok", search: searchGrok},
	}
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

// answer is what an engine returned.
type answer struct {
	summary       string // the engine's own, if it writes one
	items         []Item
	page          *page.Page
	uncertainty   []string
	cost, credits *float64
}

// setup is an engine as the settings and the environment leave it.
type setup struct {
	engine
	enabled   bool
	endpoint  string
	keys      []string
	keySource string // a variable or a setting
	path      string // of the program
	// problem says why the engine is not ready, and fix what to do about it.
	problem, fix string
}

func (c *Client) setUp(e engine) setup {
	own := c.Settings.of(e.name)
	s := setup{engine: e, enabled: (own.Enabled == nil || *own.Enabled) && allowListed(e.name)}
	switch {
	case e.program != "":
		s.model = cmp.Or(own.Model, e.model)
		s.findProgram(cmp.Or(own.Bin, e.program))
	case e.variable != "":
		s.findEndpoint(own)
	}
	return s
}

// of returns an engine's settings, which may stand under an alias.
func (s Settings) of(name string) EngineSettings {
	own, ok := s.Engines[name]
	for alias, settings := range s.Engines {
		if canonical, _ := Canonical(alias); !ok && canonical == name {
			own = settings
		}
	}
	return own
}

func allowListed(name string) bool {
	list := os.Getenv(AllowListVariable)
	return list == "" || slices.ContainsFunc(strings.Split(list, ","), func(listed string) bool {
		canonical, _ := Canonical(listed)
		return canonical == name
	})
}

// findEndpoint pairs an endpoint with its keys. The environment comes before
// the file, but a base-url in the file is a place of its own: it gets no key
// from the environment, and its key goes nowhere else.
func (s *setup) findEndpoint(own EngineSettings) {
	setting := "search.engines." + s.name
	keyVariable, urlVariable := s.variable+"_API_KEY", s.variable+"_BASE_URL"
	fromEnv, fromFile := strings.TrimSpace(os.Getenv(urlVariable)), strings.TrimSpace(own.BaseURL)
	s.endpoint = strings.TrimRight(cmp.Or(fromEnv, fromFile, s.vendor), "/")

	envKeys, fileKeys := secret.Split(os.Getenv(keyVariable)), secret.Split(own.APIKey)
	withheld := ""
	switch {
	case s.keyless:
	case len(envKeys) > 0 && !own.Chosen && httpx.SameOrigin(s.endpoint, cmp.Or(fromEnv, s.vendor)):
		s.keys, s.keySource = envKeys, keyVariable
	case len(fileKeys) > 0 && (fromFile == "" || httpx.SameOrigin(s.endpoint, fromFile)):
		s.keys, s.keySource = fileKeys, setting+".api-key"
		if own.Chosen {
			s.keySource = "web-search-api-key"
		}
	case len(envKeys) > 0:
		withheld = fmt.Sprintf("; %s is not sent to the base-url in the settings", keyVariable)
	case len(fileKeys) > 0:
		withheld = fmt.Sprintf("; the key in the settings is not sent to %s", urlVariable)
	}

	switch scheme, host, _ := strings.Cut(strings.ToLower(s.endpoint), "://"); {
	case s.endpoint == "":
		s.problem, s.fix = "no address is set", "pillion config set "+setting+".base-url URL"
	case scheme != "http" && scheme != "https" || host == "":
		s.problem, s.fix = "its base URL does not start with http:// or https://", "correct "+urlVariable+" or "+setting+".base-url"
	case s.needsKey && len(s.keys) == 0:
		s.problem, s.fix = "no API key"+withheld, "pillion config set "+setting+".api-key"
		if withheld == "" {
			s.fix += ", or set " + keyVariable
		}
	}
}

func (s *setup) findProgram(program string) {
	home, _ := os.UserHomeDir()
	program = workspace.ExpandHome(program)
	path, err := exec.LookPath(program)
	if err == nil {
		s.path, err = filepath.Abs(path) // it runs in another folder
	}
	if err != nil {
		s.problem, s.fix = program+" is not installed", "install it, or set search.engines."+s.name+".bin"
		return
	}
	if s.name == Grok {
		if _, err := os.Stat(filepath.Join(home, ".grok", "auth.json")); err != nil {
			s.problem, s.fix = "grok is not signed in", "run grok and sign in"
		}
	}
}
