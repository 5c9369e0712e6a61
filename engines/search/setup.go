package search

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"pillion/engines/httpx"
	"pillion/engines/secret"
	"pillion/workspace"
)

// AllowListVariable names the environment variable that limits automatic
// routing to the engines that it lists, separated by commas.
const AllowListVariable = "PILLION_SEARCH_ENGINES"

// setup is an engine as the settings and the environment leave it.
type setup struct {
	engine
	enabled bool
	// named is set when the settings ask for this engine: they prefer it, enable it or give its program.
	named     bool
	endpoint  string
	keys      []string
	keySource string // a variable or a setting
	// problem says why the engine is not ready, and fix what to do about it.
	problem, fix string
}

func (c *Client) setUp(e engine) setup {
	settings := c.Settings.of(e.name)
	preferred, _ := Canonical(c.Settings.Engine)
	s := setup{
		engine:  e,
		enabled: !isFalse(settings.Enabled) && allowListed(e.name),
		named:   e.name == preferred || isTrue(settings.Enabled) || settings.Bin != "",
	}
	switch {
	case e.runsProgram():
		s.model = cmp.Or(settings.Model, e.model)
		s.findProgram(cmp.Or(settings.Bin, e.agent.Program))
	case e.variable != "":
		s.findEndpoint(settings)
	}
	return s
}

func isTrue(setting *bool) bool  { return setting != nil && *setting }
func isFalse(setting *bool) bool { return setting != nil && !*setting }

// chosen reports whether the user did something to have this engine used.
// The others work without any set-up, so the user may not know of them.
func (s setup) chosen() bool { return s.named || len(s.keys) > 0 || s.selfHosted() || s.name == Local }

// setting is the full name of one of the engine's settings.
func (s setup) setting(name string) string { return "search.engines." + s.name + "." + name }

func allowListed(name string) bool {
	list := os.Getenv(AllowListVariable)
	return list == "" || slices.ContainsFunc(strings.Split(list, ","), func(listed string) bool {
		canonical, _ := Canonical(listed)
		return canonical == name
	})
}

// findEndpoint finds the engine's address and keys. The environment comes before the file.
func (s *setup) findEndpoint(settings EngineSettings) {
	urlVariable := s.variable + "_BASE_URL"
	fromEnv := strings.TrimSpace(os.Getenv(urlVariable))
	fromFile := strings.TrimSpace(settings.BaseURL)
	vendor := s.vendor
	if fromEnv == "off" { // it takes the vendor's address away, and gives no other
		fromEnv, vendor = "", ""
	}
	s.endpoint = strings.TrimRight(cmp.Or(fromEnv, fromFile, vendor), "/")
	withheld := s.findKeys(settings, fromEnv, fromFile)

	scheme, host, _ := strings.Cut(strings.ToLower(s.endpoint), "://")
	switch {
	case s.endpoint == "":
		s.problem = "no address is set"
		s.fix = "pillion config set " + s.setting("base-url") + " URL"
	case scheme != "http" && scheme != "https" || host == "":
		s.problem = "its base URL does not start with http:// or https://"
		s.fix = "correct " + urlVariable + " or " + s.setting("base-url")
	case withheld != "" && (s.keyUse == keyRequired || s.name == Tavily):
		// A user who has a key for Tavily does not mean to use its keyless mode.
		s.problem = "no API key; " + withheld
		s.fix = "pillion config set " + s.setting("api-key")
	case s.keyUse == keyRequired && len(s.keys) == 0:
		s.problem = "no API key"
		s.fix = fmt.Sprintf("pillion config set %s, or set %s_API_KEY", s.setting("api-key"), s.variable)
	}
}

// findKeys takes the keys that belong to the endpoint, and describes any that
// it withholds. A base-url in the file gets no key from the environment, and
// the key beside it goes nowhere else.
func (s *setup) findKeys(settings EngineSettings, envURL, fileURL string) (withheld string) {
	keyVariable := s.variable + "_API_KEY"
	envKeys := secret.Split(os.Getenv(keyVariable))
	fileKeys := secret.Split(settings.APIKey)
	switch {
	case s.keyUse == keyNone:
	case len(envKeys) > 0 && !settings.Chosen && httpx.SameOrigin(s.endpoint, cmp.Or(envURL, s.vendor)):
		s.keys, s.keySource = envKeys, keyVariable
	case len(fileKeys) > 0 && (fileURL == "" || httpx.SameOrigin(s.endpoint, fileURL)):
		s.keys, s.keySource = fileKeys, s.setting("api-key")
		if settings.Chosen {
			s.keySource = "web-search-api-key"
		}
	case len(envKeys) > 0:
		return keyVariable + " is not sent to the base-url in the settings"
	case len(fileKeys) > 0:
		return "the key in the settings is not sent to " + s.variable + "_BASE_URL"
	}
	return ""
}

func (s *setup) findProgram(program string) {
	var err error
	s.agent, err = s.agent.Find(workspace.ExpandHome(program))
	if err != nil {
		s.problem = err.Error()
		s.fix = "install it, or set " + s.setting("bin")
		return
	}
	if s.name != Grok {
		return
	}
	if _, err := os.Stat(workspace.ExpandHome("~/.grok/auth.json")); err != nil {
		s.problem = "grok is not signed in"
		s.fix = "run grok and sign in"
	}
}
