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
	Shadow Place = iota
	// Unguarded is a shadow on a system that cannot deny writes, so .git, the
	// dependency folders and everything outside the workspace can change.
	Unguarded
	Live // the user's own files
)

var titles = [...]string{
	Shadow:    "Run in the shadow",
	Unguarded: "Run in the shadow (can change .git, dependency folders and files outside the workspace)",
	Live:      "Run on your real files",
}

// Command decides on a shell command. A live one is never covered by a standing
// approval; the others' approvals hold for their workspace and place alone.
func (g *Gate) Command(ctx context.Context, text string, place Place, scope Scope) error {
	q := Question{Title: titles[place], Detail: text}
	if place == Live || g.mode == Never {
		return g.Confirm(ctx, q, "")
	}
	verdict := Classify(text, scope)
	if verdict.ReadOnly && g.mode != Always {
		return nil
	}
	rule := func(kind, text string) string {
		if place == Unguarded {
			kind += "-unguarded"
		}
		return fmt.Sprintf("%s %q %s", kind, scope.Root, text)
	}
	prefixes := verdict.Prefixes
	if g.mode == Always && !verdict.Opaque {
		prefixes = slices.Concat(verdict.Reads, prefixes)
	}
	if len(prefixes) == 0 {
		q.Always = "exactly this command"
		return g.Confirm(ctx, q, rule("run-exactly", text))
	}
	var grants []string
	for _, prefix := range prefixes {
		grants = append(grants, rule("run", prefix))
	}
	q.Always = "commands that start with `" + strings.Join(prefixes, "` or `") + "`"
	covered := func(rules []string) bool {
		return !slices.ContainsFunc(grants, func(grant string) bool { return !slices.Contains(rules, grant) })
	}
	return g.decide(ctx, q, covered, grants...)
}
