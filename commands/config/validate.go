package config

import (
	"net/url"
	"slices"
	"strings"

	"pillion/commands/config/yamledit"
	"pillion/engines/agent"
	"pillion/engines/search"
)

// countKeys are the keys that take no negative number.
var countKeys = []string{
	"max-retries", "check-retries", "max-tool-rounds", "max-tokens", "max-input-chars", "word-wrap", "builtin-tools.shell-max-output",
}

// validate reports the mistakes in one layer that the types cannot show.
func validate(d *decoder, root *yamledit.Node) {
	for _, key := range countKeys {
		if n := root.Get(strings.Split(key, ".")...); n != nil && strings.HasPrefix(n.Text, "-") {
			d.mismatch(n, strings.Split(key, "."), "a number from 0 up")
		}
	}
	validatePrompts(d, root)
	for _, e := range root.EntriesAt("apis") {
		types := []string{"openai", "anthropic", "google", "ollama", "azure", "azure-ad", "github-copilot"} // all that Mods writes
		if n := e.Value.Get("api-type"); n != nil && n.Text != "" && !slices.Contains(types, strings.ToLower(strings.TrimSpace(n.Text))) {
			d.warn(n.At, "apis.%s.api-type cannot be %q; %s", e.Key, n.Text, suggest(n.Text, types[:5]))
		}
	}
	validateDisabled(d, root)
	if actions := root.Get("actions"); actions != nil {
		for _, action := range actions.Items {
			validateAction(d, action)
		}
	}
	for _, e := range root.EntriesAt("search", "engines") {
		if _, known := search.Canonical(e.Key); !known {
			d.warn(e.At, "unknown search engine %q; %s", e.Key, suggest(e.Key, search.Names()))
		}
	}
	validateEndpoints(d, root)
}

// validateEndpoints checks the names and addresses of APIs, engines and providers.
func validateEndpoints(d *decoder, root *yamledit.Node) {
	for _, section := range [][]string{{"apis"}, {"search", "engines"}, {"vision", "providers"}} {
		for _, e := range root.EntriesAt(section...) {
			if name := canonicalName(section, e.Key); name != e.Key && root.Get(section...).Get(name) != nil {
				d.warn(e.At, "%s is another name for %s, whose settings are used; join the two", e.Key, name)
			}
			if n := e.Value.Get("base-url"); n != nil && n.Text != "" && !isWebURL(n.Text) {
				report := d.warn
				if section[0] == "apis" { // without it, another provider would be chosen
					report = d.fail
					d.rejected = append(d.rejected, []string{"apis", e.Key})
				}
				report(n.At, "%s.%s.base-url must start with http:// or https://", dotted(section), e.Key)
			}
		}
	}
}

func validatePrompts(d *decoder, root *yamledit.Node) {
	var names []string
	for _, p := range agent.Prompts {
		names = append(names, p.Name)
	}
	for _, e := range root.EntriesAt("prompts") {
		switch {
		case e.Value.Text == "", slices.Contains(names, e.Key):
		case e.Key == "shell-classifier":
			d.unused = append(d.unused, Problem{e.Value.At, "prompts.shell-classifier has no effect: no model judges commands", true})
		default:
			d.warn(e.At, "unknown key %q; %s", "prompts."+e.Key, suggest(e.Key, names))
		}
	}
}

// validateDisabled finds a slip that would leave an MCP server running.
func validateDisabled(d *decoder, root *yamledit.Node) {
	var servers []string
	for _, e := range root.EntriesAt("mcp-servers") {
		servers = append(servers, e.Key)
	}
	if off := root.Get("mcp-disable"); off != nil {
		for _, name := range append([]*yamledit.Node{off}, off.Items...) {
			if near := nearest(name.Text, servers); len(name.Text) > 1 && near != "" && !slices.Contains(servers, name.Text) {
				d.warn(name.At, "there is no MCP server %q; did you mean %q?", name.Text, near)
			}
		}
	}
}

func validateAction(d *decoder, action *yamledit.Node) {
	has := func(key string) bool {
		n := action.Get(key)
		return n != nil && strings.TrimSpace(n.Text) != ""
	}
	switch {
	case action.Kind != yamledit.Mapping: // the decoder has said so
	case !has("title"):
		d.fail(action.At, "an action needs a title")
	case !has("prompt") && !has("run"):
		d.fail(action.At, "an action needs a prompt, or a command in run")
	}
}

func suggest(name string, known []string) string {
	if near := nearest(name, known); near != "" {
		return `did you mean "` + near + `"?`
	}
	return "use " + orList(known)
}

func isWebURL(text string) bool {
	u, err := url.Parse(strings.TrimSpace(text))
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func canonicalEngine(name string) string {
	name, _ = search.Canonical(name)
	return name
}
