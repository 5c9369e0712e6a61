package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"pillion/workspace/text"
)

// MaxHitBytes is how much of a matching line a Hit holds.
const MaxHitBytes = 300

// Query is a search of file contents.
type Query struct {
	Pattern string // RE2 syntax, matched against each line
	Path    string // a file or folder; empty means the root
	Glob    string // of file names, or of paths if it has a slash; "!" in front inverts it
	Limit   int    // of hits
}

// Hit is a matching line.
type Hit struct {
	Path string
	Line int // from 1
	Text string
}

// Hits is the result of a search: the first hits, by path and line.
type Hits struct {
	Hits    []Hit
	Cut     bool     // there are more
	Skipped []string // files that are secret, too large or unreadable, sorted
}

// Grep searches the text files of the draft's view that are not ignored. A
// Path that is itself ignored is searched all the same.
func (d *Draft) Grep(ctx context.Context, q Query) (Hits, error) {
	pattern, err := compilePattern(q.Pattern)
	if err != nil {
		return Hits{}, err
	}
	top, err := d.w.Rel(cmp.Or(q.Path, "."))
	if err != nil {
		return Hits{}, err
	}
	wanted, err := globFilter(q.Glob, top)
	if err != nil {
		return Hits{}, err
	}
	s := &search{w: d.w, pattern: pattern, limit: q.Limit}
	s.scratch.New = func() any { return &scratch{data: make([]byte, 64<<10)} }
	info, err := os.Stat(d.w.onDisk(top))
	isDir := err == nil && info.IsDir()

	held, ignorer := map[string]bool{}, d.w.Ignorer()
	if f, err := d.Read(cmp.Or(q.Path, ".")); err == nil {
		s.scanContent(f)
		return s.result(), nil
	} else if !isDir && !errors.Is(err, fs.ErrNotExist) {
		return Hits{}, err
	}
	for _, rel := range d.inMemory() {
		if !under(rel, top) {
			continue
		}
		if held[rel] = true; !wanted(rel) || ignorer.ignoredBelow(top, rel, false) {
			continue
		}
		if f, err := d.Lookup(rel); err != nil || d.w.SecretName(rel) {
			s.skip(rel)
		} else {
			s.scanContent(f)
		}
	}
	if !isDir {
		if len(held) == 0 {
			return Hits{}, fmt.Errorf("%s: %w", top, fs.ErrNotExist)
		}
		return s.result(), nil
	}
	err = d.w.Walk(ctx, top, func(rel string, e fs.DirEntry) error {
		switch {
		case s.beyond(rel):
			return fs.SkipDir
		case e.Type().IsRegular() && !held[rel] && wanted(rel):
			s.scanFile(rel)
		}
		return nil
	})
	return s.result(), err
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
	if !strings.Contains(glob, "/") {
		return func(rel string) bool { return doublestar.MatchUnvalidated(glob, path.Base(rel)) != inverted }, nil
	}
	return func(rel string) bool {
		return (doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob, strings.TrimPrefix(rel, top+"/"))) != inverted
	}, nil
}

// search collects hits from several goroutines.
type search struct {
	w       *Workspace
	pattern *pattern
	limit   int
	scratch sync.Pool

	mu      sync.RWMutex
	hits    []Hit // in order; one more than limit shows that the list is cut
	skipped []string
}

// scratch is memory that one goroutine reuses from file to file.
type scratch struct {
	data      []byte
	automaton *automaton
}

// beyond reports whether enough hits sort before rel and all that is in it.
func (s *search) beyond(rel string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.hits) > s.limit && rel > s.hits[s.limit].Path
}

func (s *search) skip(rel string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skipped = append(s.skipped, rel)
}

func (s *search) scanContent(f File) {
	if !f.Binary() {
		memory := s.scratch.Get().(*scratch)
		defer s.scratch.Put(memory)
		s.scan(f.Path, []byte(text.LF(f.Text)), memory)
	}
}

func (s *search) scanFile(rel string) {
	if s.w.SecretName(rel) {
		s.skip(rel)
		return
	}
	memory := s.scratch.Get().(*scratch)
	defer s.scratch.Put(memory)
	data, err := readText(s.w.onDisk(rel), memory)
	switch {
	case err != nil:
		s.skip(rel)
	case needsDecoding(data):
		s.scanContent(File{Path: rel, Content: NewContent(data, 0)})
	default:
		s.scan(rel, data, memory)
	}
}

func needsDecoding(data []byte) bool {
	return len(data) > 0 && data[0] >= 0xef || bytes.IndexByte(data, '\r') >= 0
}

// readText reads a file into memory. It stops early at a sign that the file is
// binary, and then returns nothing.
func readText(abs string, memory *scratch) ([]byte, error) {
	f, err := openRaw(abs)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for size := 0; size <= MaxFileSize; {
		if size == len(memory.data) {
			memory.data = slices.Grow(memory.data, 3*size)[:min(4*size, MaxFileSize+1)]
		}
		n, err := f.read(memory.data[size:])
		if n == 0 || err != nil {
			return memory.data[:size], err
		}
		if size == 0 && memory.data[0] < 0xfe && bytes.IndexByte(memory.data[:min(n, 8<<10)], 0) >= 0 {
			return nil, nil
		}
		size += n
	}
	return nil, ErrTooLarge
}

// scan searches one text with "\n" endings.
func (s *search) scan(rel string, data []byte, memory *scratch) {
	var hits []Hit
	line, counted := 1, 0
	for start, end := range s.pattern.lines(data, memory) {
		line, counted = line+bytes.Count(data[counted:start], []byte("\n")), start
		if hits = append(hits, Hit{rel, line, s.pattern.excerpt(data[start:end])}); len(hits) > s.limit {
			break
		}
	}
	if len(hits) == 0 || bytes.IndexByte(data, 0) >= 0 {
		return
	}
	if bytes.Contains(data, []byte(privateKeyMark)) && s.w.withhold(File{Path: rel, Content: Content{Text: string(data)}}) != nil {
		return // naming it would tell that the key matches the pattern
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at, _ := slices.BinarySearchFunc(s.hits, rel, func(h Hit, rel string) int { return strings.Compare(h.Path, rel) })
	s.hits = slices.Insert(s.hits, at, hits...)
	s.hits = s.hits[:min(len(s.hits), s.limit+1)]
}

func (s *search) result() Hits {
	skipped := slices.DeleteFunc(s.skipped, s.beyond)
	slices.Sort(skipped)
	return Hits{s.hits[:min(len(s.hits), s.limit)], len(s.hits) > s.limit, skipped}
}
