package proposal

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"pillion/workspace"
	"pillion/workspace/text"
)

// A verdict depends on more than the proposal's files: a function that they call
// may be renamed. So it is stored with a stamp of the rest of the repository,
// made of each file's size and time of change. No file is read for that, except
// one that had unsaved changes in the editor.

const (
	// maxTreeFiles bounds a scan. In a larger tree only the proposal's own files count.
	maxTreeFiles = 250_000
	// A tree of more files than this is not scanned again at once: a scan serves
	// for reusePerFile times its number of files, which is a second for 10,000.
	smallTree    = 1000
	reusePerFile = 100 * time.Microsecond
)

// treeStamp describes the files around a proposal when its verdict was reached.
type treeStamp struct {
	Root string    `json:"root"`
	At   time.Time `json:"at"`
	Sum  uint64    `json:"sum,string"`
	// Unsaved names the files, relative to Root, that count by their text. So saving them changes nothing.
	Unsaved []string `json:"unsaved,omitempty"`
	// Overtaken is set if a file changed while the verdict was being reached.
	Overtaken bool `json:"overtaken,omitempty"`
}

// tree is one scan of the files that are not ignored.
type tree struct {
	root     string
	at       time.Time
	files    map[string]fileState // by relative path
	sum      uint64               // of their hashes
	tooLarge bool
}

type fileState struct {
	hash     uint64
	modified int64 // in nanoseconds
}

// treeCache holds the last scan of each root.
type treeCache struct {
	mu     sync.Mutex
	byRoot map[string]*tree
}

func (c *treeCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byRoot = nil
}

// treeRoot returns the folder whose files count for a proposal made in home: its repository, if it is part of one.
func treeRoot(home string) string {
	top := workspace.FindRoot(home)
	if top == "" || top == home {
		return home
	}
	ws, err := workspace.Open(top, workspace.Options{})
	if err != nil {
		return home
	}
	rel, err := ws.Rel(home)
	if err != nil || ws.Ignorer().Ignored(rel, true) {
		return home
	}
	return top
}

var errTreeTooLarge = errors.New("too many files")

// scanTree looks at the files under root now.
func (s *Store) scanTree(root string) *tree {
	t := &tree{root: root, at: time.Now(), files: map[string]fileState{}}
	ws, err := workspace.Open(root, workspace.Options{})
	if err != nil {
		return t
	}
	// The workspace may hold pillion's own data, as the home folder does.
	storeDir, _ := ws.Rel(s.dir)
	dataDir, _ := ws.Rel(filepath.Dir(s.dir))
	var mu sync.Mutex
	err = ws.Walk(context.Background(), ".", func(rel string, e fs.DirEntry) error {
		if rel == storeDir || rel == dataDir {
			return fs.SkipDir
		}
		if e.IsDir() {
			return nil
		}
		info, err := e.Info()
		if err != nil {
			return fs.SkipDir // it has just gone
		}
		modified := info.ModTime().UnixNano()
		state := fileState{hash(rel, info.Size(), modified, uint32(info.Mode())), modified}
		mu.Lock()
		defer mu.Unlock()
		t.files[rel] = state
		t.sum += state.hash
		if len(t.files) > maxTreeFiles {
			return errTreeTooLarge
		}
		return nil
	})
	t.tooLarge = errors.Is(err, errTreeTooLarge)

	s.trees.mu.Lock()
	defer s.trees.mu.Unlock()
	if s.trees.byRoot == nil {
		s.trees.byRoot = map[string]*tree{}
	}
	s.trees.byRoot[root] = t
	return t
}

// recentTree returns a scan of the stamp's root for a question that was asked at the given time.
func (s *Store) recentTree(stamp *treeStamp, asked time.Time) *tree {
	s.trees.mu.Lock()
	t := s.trees.byRoot[stamp.Root]
	s.trees.mu.Unlock()
	if t == nil || t.at.Before(stamp.At) {
		return s.scanTree(stamp.Root)
	}
	reusable := len(t.files) > smallTree && asked.Sub(t.at) < time.Duration(len(t.files))*reusePerFile
	if reusable || t.at.After(asked) {
		return t
	}
	return s.scanTree(stamp.Root)
}

func hash(values ...any) uint64 {
	h := fnv.New64a()
	fmt.Fprintln(h, values...)
	return h.Sum64()
}

// stamp describes the tree around p, for a verdict whose work began at started.
func (t *tree) stamp(p *Proposal, buffers *workspace.Buffers, started time.Time) *treeStamp {
	if t.tooLarge {
		return nil
	}
	stamp := &treeStamp{Root: t.root, At: t.at}
	own := p.pathsIn(t.root)
	ws, err := workspace.Open(t.root, workspace.Options{Buffers: buffers})
	if err != nil {
		return nil
	}
	stamp.Unsaved = unsavedFiles(ws, own)
	stamp.Sum = t.sumAround(ws, own, stamp.Unsaved)
	if started.IsZero() {
		return stamp
	}
	for rel, state := range t.files {
		savedMeanwhile := started.UnixNano() < state.modified && state.modified <= t.at.UnixNano()
		stamp.Overtaken = stamp.Overtaken || savedMeanwhile && !own[rel]
	}
	return stamp
}

// treeDiffers reports whether any file around p has changed since a stamp, which may be nil.
func (s *Store) treeDiffers(p *Proposal, buffers *workspace.Buffers, stamp *treeStamp, asked time.Time) bool {
	if stamp == nil {
		return false
	}
	ws, err := workspace.Open(stamp.Root, workspace.Options{Buffers: buffers})
	if err != nil || stamp.Overtaken {
		return true
	}
	own := p.pathsIn(stamp.Root)
	for _, rel := range unsavedFiles(ws, own) {
		if !slices.Contains(stamp.Unsaved, rel) {
			return true
		}
	}
	return s.recentTree(stamp, asked).sumAround(ws, own, stamp.Unsaved) != stamp.Sum
}

// sumAround returns the sum of the tree without the files in own, and with those in byText counted by their text.
func (t *tree) sumAround(ws *workspace.Workspace, own map[string]bool, byText []string) uint64 {
	sum := t.sum
	for rel := range own {
		sum -= t.files[rel].hash
	}
	for _, rel := range byText {
		f, _ := ws.Lookup(rel) // what cannot be read counts as empty
		sum += hash(rel, text.Canonical(f.Text)) - t.files[rel].hash
	}
	return sum
}

// unsavedFiles returns the files whose buffers differ from the disk, but for those in own and those that are ignored.
func unsavedFiles(ws *workspace.Workspace, own map[string]bool) []string {
	var unsaved []string
	ignorer := ws.Ignorer()
	for _, abs := range ws.Buffers().Dirty() {
		rel, err := ws.Rel(abs)
		if err != nil || own[rel] || ignorer.Ignored(rel, false) {
			continue
		}
		buffer, _ := ws.Buffers().Get(abs)
		saved, _ := ws.OnDisk(rel)
		if text.Canonical(buffer.Text) != text.Canonical(saved.Text) {
			unsaved = append(unsaved, rel)
		}
	}
	return unsaved
}

// pathsIn returns the paths that p touches, relative to root.
func (p *Proposal) pathsIn(root string) map[string]bool {
	paths := map[string]bool{}
	for _, f := range p.Files {
		paths[p.rebase(f.Path, root)] = true
		paths[p.rebase(f.origin(), root)] = true
	}
	return paths
}
