package shadow

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/workspace"
)

// findings is what a view must know about the repository before it starts.
type findings struct {
	secrets      []string // sorted, and relative to the workspace's root
	repositories []string // every .git, relative to the top
	foreign      []string // likewise, what the user may change but an overlay cannot
}

// surveyor looks through the repository, ignored folders included, because that is
// where secrets are kept. It lists a folder again only when that has changed.
type surveyor struct {
	ws      *workspace.Workspace
	top     string
	secrets bool     // whether to look for them, or else at owners
	folders sync.Map // path from the top to *folder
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
		all.foreign = append(all.foreign, f.foreign...)
		return f.children, ctx.Err()
	})
	slices.Sort(all.secrets)
	return all, err
}

// folder returns the findings of one folder. It passes over what it cannot read, as a command will have to.
func (s *surveyor) folder(rel string) *folder {
	dir := filepath.Join(s.top, rel)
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
		for _, name := range unmappable(dir, rel == ".", entries) {
			f.foreign = append(f.foreign, join(rel, name))
		}
	}
	fromRoot := relative(s.ws.Root(), dir)
	for _, e := range entries {
		switch name := e.Name(); {
		case workspace.IsVersionControl(name):
			f.repositories = append(f.repositories, join(rel, name))
		case e.IsDir() && !dependencies(name):
			f.children = append(f.children, join(rel, name))
		case s.secrets && !e.IsDir() && s.secret(join(fromRoot, name), e):
			f.secrets = append(f.secrets, join(fromRoot, name))
		}
	}
	if f.stamp.settled(time.Now()) {
		s.folders.Store(rel, f)
	}
	return f
}

// secret reports whether a file is named like a secret, or is of a kind and size to hold a private key, and does.
func (s *surveyor) secret(rel string, e fs.DirEntry) bool {
	const largestKeyFile = 16 << 10
	if s.ws.SecretName(rel) {
		return true
	}
	if !e.Type().IsRegular() || !slices.Contains([]string{".pem", ".json", ".asc", ""}, path.Ext(rel)) {
		return false
	}
	if info, err := e.Info(); err != nil || info.Size() > largestKeyFile {
		return false
	}
	data, _ := os.ReadFile(filepath.Join(s.ws.Root(), rel))
	return strings.Contains(string(data), keyMark) && withheld(s.ws, rel)
}

// relative returns the path from one absolute folder to another, with forward slashes.
func relative(from, to string) string {
	rel, _ := filepath.Rel(from, to)
	return filepath.ToSlash(rel)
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
