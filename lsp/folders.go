package lsp

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"pillion/engines/lspwire"
	"pillion/workspace"
)

// folders knows the editor's workspaces. It is safe for concurrent use.
type folders struct {
	mu      sync.Mutex
	given   []string          // the editor's workspace folders
	roots   []string          // those, and the roots of jobs outside them
	outside map[string]string // the root of each open file that is in no folder
}

type foldersParams struct {
	Event struct {
		Added   []documentID `json:"added"`
		Removed []documentID `json:"removed"`
	} `json:"event"`
}

func (s *server) didChangeFolders(p *foldersParams) error {
	for _, folder := range p.Event.Removed {
		path, _ := lspwire.PathOf(folder.URI)
		s.folders.remove(path)
		s.configs.Forget(path)
	}
	s.addFolders(p.Event.Added)
	return nil
}

func (s *server) addFolders(added []documentID) {
	for _, folder := range added {
		path, ok := lspwire.PathOf(folder.URI)
		if !ok || s.shelf.Holds(path) {
			continue
		}
		if s.client.AnnouncesNestedRoots { // the workspace must not depend on which file was opened first
			path = cmp.Or(s.folders.holding(path), repositoryOf(path))
		}
		s.folders.add(path)
	}
	s.publisher.reloadAll()
}

// rootOf returns the workspace root for a request made in the file at path, which may be "".
// Only for a file outside every folder does it look at the disk, for the repository that holds it.
func (s *server) rootOf(path string) string {
	if d := s.documents.Get(path); d != nil && d.Meta != nil {
		return d.Meta.Root
	}
	if folder := s.folders.holding(path); folder != "" {
		return folder
	}
	if path == "" || s.shelf.Holds(path) {
		dir, _ := os.Getwd()
		return cmp.Or(s.folders.first(), dir, ".")
	}
	return repositoryOf(filepath.Dir(path))
}

// repositoryOf returns the top of the repository that holds dir, or else dir.
func repositoryOf(dir string) string { return cmp.Or(workspace.FindRoot(dir), dir) }

func (f *folders) add(path string) {
	f.addRoot(path)
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.given, path) {
		f.given = append(f.given, path)
	}
}

func (f *folders) remove(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	gone := func(root string) bool { return root == path }
	f.given = slices.DeleteFunc(f.given, gone)
	f.roots = slices.DeleteFunc(f.roots, gone)
}

// addRoot has root's settings and proposals followed, and reports whether it is new.
func (f *folders) addRoot(root string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := slices.Contains(f.roots, root)
	if !known {
		f.roots = append(f.roots, root)
	}
	return !known
}

// openedOutside has root's proposals followed for as long as a file is open.
func (f *folders) openedOutside(path, root string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outside[path] = root
}

func (f *folders) closed(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.outside, path)
}

// first returns the editor's first folder, or "".
func (f *folders) first() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.given) == 0 {
		return ""
	}
	return f.given[0]
}

// holding returns the innermost workspace folder that holds path, or "".
func (f *folders) holding(path string) (found string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, folder := range f.given {
		if workspace.Within(folder, path) && len(folder) > len(found) {
			found = folder
		}
	}
	return found
}

// settingsRoots returns the roots whose settings are followed.
func (f *folders) settingsRoots() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.roots)
}

// proposalRoots returns the roots whose proposals are shown.
func (f *folders) proposalRoots() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	roots := slices.AppendSeq(slices.Clone(f.roots), maps.Values(f.outside))
	slices.Sort(roots)
	return slices.Compact(roots)
}
