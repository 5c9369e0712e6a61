package policy

import (
	"slices"
	"strconv"
	"strings"
)

// Store keeps standing approvals for longer than a Gate lasts.
type Store interface {
	Rules() []string
	Add(rule string)
}

// KeepIn has the gate honour the approvals in s, and put new ones there instead
// of in Rules. Call it before the gate is in use.
func (g *Gate) KeepIn(s Store) { g.store = s }

// standing returns every standing approval. The store is read each time, so one that is revoked ends at once.
func (g *Gate) standing() []string {
	if g.store == nil {
		return g.Rules()
	}
	return slices.Concat(g.Rules(), g.store.Rules())
}

// Describe says in words what a standing approval allows.
func Describe(rule string) string {
	kind, rest, _ := strings.Cut(rule, " ")
	switch kind {
	case "read":
		return "read under " + rest
	case "tool":
		return "call " + rest
	}
	root, err := strconv.QuotedPrefix(rest)
	if err != nil || !strings.HasPrefix(kind, "run") {
		return rule
	}
	what := "run commands that start with `"
	if strings.HasPrefix(kind, "run-exactly") {
		what = "run exactly `"
	}
	what += strings.TrimSpace(rest[len(root):]) + "`"
	if strings.HasSuffix(kind, places[Networked].rule) {
		what += places[Networked].where
	}
	return what
}

// Readable returns the folders outside the workspace that rules let be read.
func Readable(rules []string) []string {
	var dirs []string
	for _, rule := range rules {
		if dir, ok := strings.CutPrefix(rule, "read "); ok {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
