package shadow

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"pillion/workspace"
)

// findings is what a view must know about the tree before it starts.
type findings struct {
	secrets      []string // sorted
	repositories []string // every .git
	foreign      string   // a path that the user may change but an overlay cannot
}

// surveyor looks through the tree, ignored folders included, because that is
// where secrets are kept. It lists a folder again only when that has changed.
type surveyor struct {
	ws      *workspace.Workspace
	secrets bool     // whether to look for them, or else at owners
	folders sync.Map // relative path to *folder
	// visited, if set, is told of each folder, one at a time.
	visited func(rel string, f *folder)
}

type folder struct {
	findings
	stamp    stamp
	children []string
}

func (s *surveyor) run(ctx context.Context) (findings, error) {
	var mu sync.Mutex
	var all findings
	err := descend(func(rel string) ([]string, error) {
		f := s.folder(rel)
		mu.Lock()
		defer mu.Unlock()
		if s.visited != nil {
			s.visited(rel, f)
		}
		all.secrets = append(all.secrets, f.secrets...)
		all.repositories = append(all.repositories, f.repositories...)
		all.foreign = max(all.foreign, f.foreign)
		return f.children, ctx.Err()
	})
	slices.Sort(all.secrets)
	return all, err
}

// folder passes over what it cannot read, as the command will have to.
func (s *surveyor) folder(rel string) *folder {
	dir := filepath.Join(s.ws.Root(), rel)
	info, err := os.Lstat(dir)
	if err != nil {
		return &folder{}
	}
	f := &folder{stamp: stampOf(info)}
	if known, ok := s.folders.Load(rel); ok && known.(*folder).stamp == f.stamp {
		return known.(*folder)
	}
	entries := readDir(dir)
	if rel != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == cacheTag }) {
		entries = nil
	}
	if !s.secrets {
		if name := unmappable(dir, rel == ".", entries); name != "" {
			f.foreign = join(rel, name)
		}
	}
	for _, e := range entries {
		switch name, child := e.Name(), join(rel, e.Name()); {
		case versionControl(name):
			f.repositories = append(f.repositories, child)
		case e.IsDir() && !dependencies(name):
			f.children = append(f.children, child)
		case s.secrets && !e.IsDir() && s.secret(child):
			f.secrets = append(f.secrets, child)
		}
	}
	if f.stamp.settled(time.Now()) {
		s.folders.Store(rel, f)
	}
	return f
}

func (s *surveyor) secret(rel string) bool {
	if path.Ext(rel) == ".pem" { // a certificate, or its key
		return withheld(s.ws, rel)
	}
	return s.ws.SecretName(rel)
}

func versionControl(name string) bool {
	return name == ".git" || name == ".hg" || name == ".svn" || name == ".jj"
}

// dependencies reports whether a folder of this name holds installed packages.
func dependencies(name string) bool {
	return name == "node_modules" || name == ".venv" || name == "site-packages"
}

// cacheTag marks a folder that its tool can rebuild: https://bford.info/cachedir/
const cacheTag = "CACHEDIR.TAG"

// buildCache reports whether dir is such a folder, or Python's untagged one.
func buildCache(dir string) bool {
	name := filepath.Base(dir)
	return name == "__pycache__" || !dependencies(name) && exists(filepath.Join(dir, cacheTag)) && !exists(filepath.Join(dir, "pyvenv.cfg"))
}
