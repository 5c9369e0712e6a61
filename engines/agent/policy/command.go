package policy

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Place is where a command runs.
type Place int

// The places, from the safest.
const (
	// Sealed is a shadow from which a command can reach nothing, so all that it can do is change a proposal.
	Sealed Place = iota
	// Networked is a shadow with the machine's network.
	Networked
	// Shadow is one without a seal, in which only writes are confined.
	Shadow
	// Unguarded is a shadow on a system that cannot deny writes, so .git, the
	// dependency folders and everything outside the workspace can change.
	Unguarded
	Live // the user's own files
)

var places = [...]struct {
	title string
	rule  string // ends the first word of its standing approvals
	where string // ends their description
}{
	Sealed:    {title: "Run in the shadow"},
	Networked: {"Run in the shadow, with the network", "-network", ", with the network"},
	Shadow:    {title: "Run in the shadow"},
	Unguarded: {"Run in the shadow (can change .git, dependency folders and files outside the workspace)", "-unguarded", ""},
	Live:      {title: "Run on your real files"},
}

// Command decides on a shell command. A live one is never covered by a standing
// approval; the others' approvals hold for their workspace and place alone.
func (g *Gate) Command(ctx context.Context, text string, place Place, scope Scope) error {
	if g.mode == Never || place == Sealed && g.mode != Always {
		return nil
	}
	q := Question{Title: places[place].title, Detail: text}
	if place == Live {
		return g.Confirm(ctx, q, "")
	}
	verdict := Classify(text, scope)
	readsPass := g.mode != Always && place != Networked
	if verdict.ReadOnly && readsPass {
		return nil
	}
	rule := func(kind, text string) string {
		return fmt.Sprintf("%s%s %q %s", kind, places[place].rule, scope.Root, text)
	}
	prefixes := verdict.Prefixes
	if g.mode == Always && !verdict.Opaque {
		prefixes = slices.Concat(verdict.Reads, prefixes)
	}
	if len(prefixes) == 0 {
		q.Always = "exactly this command" + places[place].where
		return g.Confirm(ctx, q, rule("run-exactly", text))
	}
	var grants []string
	for _, prefix := range prefixes {
		grants = append(grants, rule("run", prefix))
	}
	q.Always = "commands that start with `" + strings.Join(prefixes, "` or `") + "`" + places[place].where
	covered := func(rules []string) bool {
		return !slices.ContainsFunc(grants, func(grant string) bool { return !slices.Contains(rules, grant) })
	}
	return g.decide(ctx, q, covered, grants...)
}
