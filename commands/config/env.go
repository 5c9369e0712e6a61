package config

import (
	"path/filepath"
	"strings"

	"pillion/commands/config/yamledit"
)

// A Variable is an environment variable that sets a key.
type Variable struct {
	Name string // after PILLION_
	Key  string
	Mods bool // MODS_ works as a prefix too, where PILLION_ is unset
}

// Variables lists them all. The engines read vendors' variables, such as
// OPENAI_API_KEY, themselves.
var Variables = []Variable{
	{"API", "default-api", true},
	{"MODEL", "default-model", true},
	{"AGENT", "default-agent", false},
	{"FALLBACK", "fallback", false},
	{"HTTP_PROXY", "http-proxy", true},
	{"MAX_RETRIES", "max-retries", true},
	{"THINK", "think", true},
	{"REVIEW_MODE", "review-mode", true},
	{"CHECK", "check", false},
	{"CHECK_RETRIES", "check-retries", false},
	{"DIAGNOSTICS", "diagnostics", false},
	{"CHECK_NETWORK", "check-network", false},
	{"SHADOW", "shadow", false},
	{"MAX_TOOL_ROUNDS", "max-tool-rounds", true},
	{"ROLE", "role", true},
	{"NO_INSTRUCTIONS", "no-instructions", true},
	{"SKILLS_DIRS", "skills-dirs", true},
	{"FORMAT", "format", true},
	{"MINIMAL", "minimal", true},
	{"RAW", "raw", true},
	{"WORD_WRAP", "word-wrap", true},
	{"HIDE_TOOL_STATUS", "hide-tool-status", true},
	{"SHOW_TOKEN_USAGE", "show-token-usage", true},
	{"DEBUG", "debug", true},
	{"WEB_SEARCH", "web-search", true},
	{"WEB_SEARCH_PROVIDER", "web-search-provider", true},
	{"WEB_SEARCH_API_KEY", "web-search-api-key", true},
	{"WEB_SEARCH_API_KEY_ENV", "web-search-api-key-env", true},
	{"MCP_TIMEOUT", "mcp-timeout", true},
	{"COOLDOWN", "cooldown", false},
	{"HEDGE_AFTER", "hedge-after", false},
	{"SEARCH_ENGINE", "search.engine", false},
	{"VISION_PROVIDER", "vision.provider", false},
}

// environment returns the keys that variables set. An empty variable is unset.
func environment(getenv func(string) string) *yamledit.Node {
	root := &yamledit.Node{}
	for _, v := range Variables {
		name := "PILLION_" + v.Name
		text := getenv(name)
		if text == "" && v.Mods {
			name = "MODS_" + v.Name
			text = getenv(name)
		}
		if text == "" {
			continue
		}
		n := yamledit.ScalarOf(text)
		switch v.Key {
		case "fallback":
			n = commaList(text)
		case "skills-dirs":
			n = commaList(strings.Join(filepath.SplitList(text), ","))
		}
		n.At = Position{File: "$" + name}
		root.Kind = yamledit.Mapping
		root.Entries = append(root.Entries, yamledit.Nest(strings.Split(v.Key, "."), n).Entries...)
	}
	return root
}

// layEnvironment treats a choice of API or model as the flags do: another API
// does not inherit the file's model.
func (c *Config) layEnvironment(d *decoder, root *yamledit.Node) {
	fileAPI, fileModel := c.DefaultAPI, c.DefaultModel
	c.DefaultAPI, c.DefaultModel = "", ""
	c.lay(d, FromEnv, root)
	api, model := c.DefaultAPI, c.DefaultModel
	c.DefaultAPI, c.DefaultModel = fileAPI, fileModel
	c.Override(api, model)
	c.Overridden = false // a variable sets the default, where a flag departs from it
}

func commaList(text string) *yamledit.Node {
	n := &yamledit.Node{Kind: yamledit.List}
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			n.Items = append(n.Items, yamledit.ScalarOf(item))
		}
	}
	return n
}
