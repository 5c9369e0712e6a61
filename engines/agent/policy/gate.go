package policy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"pillion/workspace"
)

// ErrDenied reports that the user answered Deny. The model reads it and goes on.
var ErrDenied = errors.New("the user denied this; do not try it again or by another route")

// Gate stands between one run of the agent and what it wants to do. Its
// methods return nil to let an action pass; otherwise ErrDenied, ErrCancelled,
// ctx's error, or the Asker's error wrapped. It is safe for concurrent use, and
// has one question open at a time.
type Gate struct {
	mode Mode
	ask  Asker

	turn      chan struct{} // held while a question is open; guards cancelled
	cancelled bool

	mu    sync.Mutex
	rules []string
	store Store // may be nil
}

// NewGate returns a gate that starts with the standing approvals in rules,
// which come from Rules. An empty mode means Auto.
func NewGate(mode Mode, ask Asker, rules []string) *Gate {
	return &Gate{mode: mode, ask: ask, turn: make(chan struct{}, 1), rules: slices.Clone(rules)}
}

// Rules returns the standing approvals that are in no Store, for the session to keep.
func (g *Gate) Rules() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.rules)
}

// Tool decides on a call that needs approval only under Always.
func (g *Gate) Tool(ctx context.Context, name, subject string, readOnly bool) error {
	if g.mode != Always {
		return nil
	}
	title := "Call " + name
	if readOnly {
		title += " (changes nothing)"
	}
	return g.Confirm(ctx, Question{Title: title, Detail: subject, Always: "every " + name + " call"}, "tool "+name)
}

// ReadOutside decides on reading an absolute path outside the workspace. The
// user sees where links lead, and can approve the folder around it.
func (g *Gate) ReadOutside(ctx context.Context, path string) error {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	dir := filepath.Clean(path)
	if !isDir(dir) {
		dir = filepath.Dir(dir)
	}
	covered := func(rules []string) bool {
		return slices.ContainsFunc(Readable(rules), func(approved string) bool { return workspace.Within(approved, dir) })
	}
	q := Question{Title: "Read outside the workspace", Detail: path, Always: "reading under " + dir}
	return g.decide(ctx, q, covered, "read "+dir)
}

// Confirm asks q, unless the mode is Never or the user has answered
// AllowAlways for the same key. With an empty key that answer is not offered.
// Start a key with a word for its kind: "fetch example.com".
func (g *Gate) Confirm(ctx context.Context, q Question, key string) error {
	if key == "" {
		return g.decide(ctx, q, func([]string) bool { return false })
	}
	return g.decide(ctx, q, func(rules []string) bool { return slices.Contains(rules, key) }, key)
}

// decide asks q unless the standing approvals cover it. AllowAlways adds grants
// to them.
func (g *Gate) decide(ctx context.Context, q Question, covered func(rules []string) bool, grants ...string) error {
	if g.mode == Never || covered(g.standing()) {
		return nil
	}
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// The answer that this question waited behind may have settled it.
	if g.cancelled {
		return ErrCancelled
	}
	if covered(g.standing()) {
		return nil
	}
	if len(grants) == 0 {
		q.Always = ""
	}
	answer, err := g.ask(ctx, q)
	if err != nil {
		return fmt.Errorf("this needs the user's approval: %w", err)
	}
	switch answer {
	case AllowOnce:
		return nil
	case AllowAlways:
		g.grant(grants)
		return nil
	case Cancel:
		g.cancelled = true
		return ErrCancelled
	default:
		return ErrDenied
	}
}

func (g *Gate) grant(rules []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, rule := range rules {
		if g.store != nil {
			g.store.Add(rule)
		} else if !slices.Contains(g.rules, rule) {
			g.rules = append(g.rules, rule)
		}
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
