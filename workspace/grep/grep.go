// Package grep searches a draft's files, by content or by name. It sees what git
// sees, with the draft's edits and the editor's buffers over it, and says what
// it had to leave out.
package grep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"pillion/workspace"
)

// MaxLineBytes is how much of a line a Hit holds.
const MaxLineBytes = 300

// Query is a search.
type Query struct {
	Pattern string // RE2 syntax, matched against each line; empty lists the files
	Path    string // a file or folder; empty means the root
	Glob    string // of file names, or of paths if it has a slash; "!" in front inverts it
	Context int    // lines on each side of a hit
	Limit   int    // of hits
}

// Hit is a matching line or, for a query without a pattern, a file.
type Hit struct {
	Path          string
	Line          int // from 1
	Text          string
	Before, After []string // the context
}

// Reason says why a path was not searched.
type Reason string

// The reasons.
const (
	Secret     Reason = "may hold secrets"
	TooLarge   Reason = "too large"
	Unreadable Reason = "unreadable"
	Link       Reason = "a link out of the workspace"
	Repository Reason = "an ignored repository"
	Ignored    Reason = "ignored"
)

// Result is the first hits of a search, by path and line.
type Result struct {
	Hits    []Hit
	Cut     bool                // there are more
	LeftOut map[Reason][]string // sorted; the name of a folder ends in a slash
}

// Search looks through the files that are not ignored. A Path that is itself
// ignored is searched all the same. A notebook is searched as its cells.
func Search(ctx context.Context, d *workspace.Draft, q Query) (Result, error) {
	ws := d.Workspace()
	name := ws.Respell(cmp.Or(q.Path, "."))
	top, err := ws.Rel(name)
	if err != nil {
		return Result{}, err
	}
	s, err := newSearch(d, q, top)
	if err != nil {
		return Result{}, err
	}
	info, err := os.Stat(s.onDisk(top))
	if err == nil && info.IsDir() {
		s.scanInMemory(top)
		err = ws.WalkWith(ctx, top, workspace.Visitor{Visit: s.visit, Ignored: s.noteIgnored, Unreadable: s.noteUnreadable})
		return s.result(), err
	}
	f, err := d.Read(name)
	switch {
	case err == nil:
		s.scanContent(f)
	case !errors.Is(err, fs.ErrNotExist):
		return Result{}, err
	default: // it may be a folder that only the draft has
		s.scanInMemory(top)
		if len(s.inMemory) == 0 {
			return Result{}, err
		}
	}
	return s.result(), nil
}

// search collects hits from several goroutines.
type search struct {
	draft    *workspace.Draft
	ws       *workspace.Workspace
	query    Query
	pattern  *pattern // nil to list files
	wanted   func(rel string) bool
	inMemory map[string]bool // files that the draft or a buffer holds
	scratch  sync.Pool

	mu      sync.RWMutex
	hits    []Hit // in order; one more than the limit shows that the list is cut
	leftOut map[Reason][]string
}

func newSearch(d *workspace.Draft, q Query, top string) (*search, error) {
	s := &search{draft: d, ws: d.Workspace(), query: q, inMemory: map[string]bool{}, leftOut: map[Reason][]string{}}
	s.scratch.New = func() any { return &scratch{data: make([]byte, firstBlock)} }
	var err error
	if q.Pattern != "" {
		s.pattern, err = compilePattern(q.Pattern)
		if err != nil {
			return nil, err
		}
	}
	s.wanted, err = globFilter(q.Glob, top)
	return s, err
}

func globFilter(glob, top string) (func(rel string) bool, error) {
	glob, inverted := strings.CutPrefix(glob, "!")
	glob = strings.TrimPrefix(glob, "./")
	if glob == "" {
		return func(string) bool { return true }, nil
	}
	if !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("%q is not a valid glob", glob)
	}
	matches := func(name string) bool { return doublestar.MatchUnvalidated(glob, name) }
	if !strings.Contains(glob, "/") {
		return func(rel string) bool { return matches(path.Base(rel)) != inverted }, nil
	}
	return func(rel string) bool { return (matches(rel) || matches(strings.TrimPrefix(rel, top+"/"))) != inverted }, nil
}

func (s *search) onDisk(rel string) string { return filepath.Join(s.ws.Root(), rel) }

// scanInMemory searches the files under top that the draft or a buffer holds.
func (s *search) scanInMemory(top string) {
	ignorer := s.ws.IgnorerBelow(top)
	for _, rel := range s.draft.InMemory() {
		if top != "." && !strings.HasPrefix(rel, top+"/") {
			continue
		}
		s.inMemory[rel] = true
		// What the draft has written counts, wherever it is.
		if !s.wanted(rel) || !s.draft.Changed(rel) && ignorer.Ignored(rel, false) {
			continue
		}
		f, err := s.draft.Lookup(rel)
		switch {
		case err != nil:
			s.leaveOutFor(rel, err)
		case s.pattern != nil && s.ws.SecretName(rel):
			s.leaveOut(rel, Secret)
		case f.Exists:
			s.scanContent(f)
		}
	}
}

func (s *search) visit(rel string, e fs.DirEntry) error {
	switch {
	case s.beyond(rel):
		return fs.SkipDir
	case e.IsDir() || s.inMemory[rel] || !s.wanted(rel):
	case s.pattern == nil:
		s.add([]Hit{{Path: rel}})
	case e.Type()&fs.ModeSymlink != 0:
		// A link within the workspace leads to what is searched under its own name.
		if _, err := s.ws.Rel(rel); errors.Is(err, workspace.ErrOutside) {
			s.leaveOut(rel, Link)
		}
	case s.ws.SecretName(rel):
		s.leaveOut(rel, Secret)
	case e.Type().IsRegular():
		s.scanFile(rel)
	}
	return nil
}

func (s *search) noteIgnored(rel string, e fs.DirEntry) {
	switch {
	case workspace.IsVersionControl(e.Name()):
	case e.IsDir() && workspace.FindRoot(s.onDisk(rel)) == s.onDisk(rel):
		s.leaveOut(rel+"/", Repository)
	case e.IsDir():
		s.leaveOut(rel+"/", Ignored)
	case s.wanted(rel) && !s.draft.Changed(rel):
		s.leaveOut(rel, Ignored)
	}
}

func (s *search) noteUnreadable(dir string) { s.leaveOut(dir+"/", Unreadable) }

func (s *search) leaveOutFor(rel string, err error) {
	if errors.Is(err, workspace.ErrTooLarge) || errors.Is(err, workspace.ErrTooLong) {
		s.leaveOut(rel, TooLarge)
	} else {
		s.leaveOut(rel, Unreadable)
	}
}

func (s *search) leaveOut(rel string, why Reason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leftOut[why] = append(s.leftOut[why], rel)
}

// beyond reports whether enough hits sort before rel and all that is in it.
func (s *search) beyond(rel string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.hits) > s.query.Limit && rel > s.hits[s.query.Limit].Path
}

// add takes in the hits of one file.
func (s *search) add(hits []Hit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, _ := slices.BinarySearchFunc(s.hits, hits[0].Path, func(h Hit, rel string) int { return strings.Compare(h.Path, rel) })
	s.hits = slices.Insert(s.hits, at, hits...)
	s.hits = s.hits[:min(len(s.hits), s.query.Limit+1)]
}

func (s *search) result() Result {
	limit := s.query.Limit
	r := Result{Hits: s.hits[:min(len(s.hits), limit)], Cut: len(s.hits) > limit, LeftOut: map[Reason][]string{}}
	for why, paths := range s.leftOut {
		paths = slices.DeleteFunc(paths, s.beyond)
		slices.Sort(paths)
		if len(paths) > 0 {
			r.LeftOut[why] = paths
		}
	}
	return r
}
