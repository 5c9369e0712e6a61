package config

import (
	"net/url"
	"slices"
	"strings"

	"pillion/engines/agent"
	"pillion/engines/search"
)

// validate reports the mistakes in one layer that the types cannot show.
func validate(d *decoder, root *node) {
	for _, key := range []string{"max-retries", "check-retries", "max-tool-rounds", "max-tokens", "max-input-chars", "word-wrap", "builtin-tools.shell-max-output"} {
		if n := root.get(strings.Split(key, ".")...); n != nil && strings.HasPrefix(n.text, "-") {
			d.mismatch(n, strings.Split(key, "."), "a number from 0 up")
		}
	}
	validatePrompts(d, root)
	for _, e := range root.entriesAt("apis") {
		types := []string{"openai", "anthropic", "google", "ollama", "azure", "azure-ad", "github-copilot"} // all that Mods writes
		if n := e.value.get("api-type"); n != nil && n.text != "" && !slices.Contains(types, strings.ToLower(strings.TrimSpace(n.text))) {
			d.warn(n.at, "apis.%s.api-type cannot be %q; %s", e.key, n.text, suggest(n.text, types[:5]))
		}
	}
	validateDisabled(d, root)
	if actions := root.get("actions"); actions != nil {
		for _, action := range actions.items {
			validateAction(d, action)
		}
	}
	for _, e := range root.entriesAt("search", "engines") {
		if _, known := search.Canonical(e.key); !known {
			d.warn(e.at, "unknown search engine %q; %s", e.key, suggest(e.key, search.Names()))
		}
	}
	for _, section := range [][]string{{"apis"}, {"search", "engines"}, {"vision", "providers"}} {
		for _, e := range root.entriesAt(section...) {
			if name := canonicalName(section, e.key); name != e.key && root.get(section...).get(name) != nil {
				d.warn(e.at, "%s is another name for %s, whose settings are used; join the two", e.key, name)
			}
			if n := e.value.get("base-url"); n != nil && n.text != "" && !isWebURL(n.text) {
				report := d.warn
				if section[0] == "apis" { // without it, another provider would be chosen
					report, d.rejected = d.fail, append(d.rejected, []string{"apis", e.key})
				}
				report(n.at, "%s.%s.base-url must start with http:// or https://", dotted(section), e.key)
			}
		}
	}
}

func validatePrompts(d *decoder, root *node) {
	var names []string
	for _, p := range agent.Prompts {
		names = append(names, p.Name)
	}
	for _, e := range root.entriesAt("prompts") {
		switch {
		case e.value.text == "", slices.Contains(names, e.key):
		case e.key == "shell-classifier":
			d.unused = append(d.unused, Problem{e.value.at, "prompts.shell-classifier has no effect: no model judges commands", true})
		default:
			d.warn(e.at, "unknown key %q; %s", "prompts."+e.key, suggest(e.key, names))
		}
	}
}

// validateDisabled finds a slip that would leave an MCP server running.
func validateDisabled(d *decoder, root *node) {
	var servers []string
	for _, e := range root.entriesAt("mcp-servers") {
		servers = append(servers, e.key)
	}
	if off := root.get("mcp-disable"); off != nil {
		for _, name := range append([]*node{off}, off.items...) {
			if near := nearest(name.text, servers); len(name.text) > 1 && near != "" && !slices.Contains(servers, name.text) {
				d.warn(name.at, "there is no MCP server %q; did you mean %q?", name.text, near)
			}
		}
	}
}

func validateAction(d *decoder, action *node) {
	has := func(key string) bool {
		n := action.get(key)
		return n != nil && strings.TrimSpace(n.text) != ""
	}
	switch {
	case action.kind != mapping: // the decoder has said so
	case !has("title"):
		d.fail(action.at, "an action needs a title")
	case !has("prompt") && !has("run"):
		d.fail(action.at, "an action needs a prompt, or a command in run")
	}
}

func (n *node) entriesAt(path ...string) []entry {
	if n = n.get(path...); n != nil {
		return n.entries
	}
	return nil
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
