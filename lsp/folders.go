package lsp

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"pillion/engines/lspwire"
	"pillion/workspace"
)

type foldersParams struct {
	Event struct {
		Added   []documentID `json:"added"`
		Removed []documentID `json:"removed"`
	} `json:"event"`
}

func (s *server) didChangeFolders(p *foldersParams) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, folder := range p.Event.Removed {
		path, _ := lspwire.PathOf(folder.URI)
		gone := func(root string) bool { return root == path }
		s.folders = slices.DeleteFunc(s.folders, gone)
		s.roots = slices.DeleteFunc(slices.Clone(s.roots), gone)
		s.configs.Forget(path)
	}
	s.addFolders(p.Event.Added)
	s.publisher.reload("")
	return nil
}

// addFolders adds workspace folders. The caller holds s.mu.
func (s *server) addFolders(folders []documentID) {
	for _, folder := range folders {
		path, ok := lspwire.PathOf(folder.URI)
		if !ok || s.shelf.holds(path) {
			continue
		}
		if s.client.helix {
			// Helix announces each folder with a go.mod or a package.json, as its
			// files are opened. The workspace must not depend on which came first.
			path = cmp.Or(s.folderOf(path), repositoryOf(path))
		}
		if slices.Contains(s.folders, path) {
			continue
		}
		s.folders = append(s.folders, path)
		s.addRoot(path)
	}
}

// addRoot has root's settings and proposals followed. The caller holds s.mu.
func (s *server) addRoot(root string) {
	if !slices.Contains(s.roots, root) {
		s.roots = append(slices.Clip(s.roots), root)
		s.publisher.reload("")
	}
}

// folderOf returns the innermost workspace folder that holds path, or "". The
// caller holds s.mu.
func (s *server) folderOf(path string) (found string) {
	for _, folder := range s.folders {
		if workspace.Within(folder, path) && len(folder) > len(found) {
			found = folder
		}
	}
	return found
}

// rootOf returns the workspace root for a request made in the file at path,
// which may be "". The caller holds s.mu. Only for a file outside every
// folder does it look at the disk, for the repository that holds it.
func (s *server) rootOf(path string) string {
	if d := s.documents[path]; d != nil && d.about != nil {
		return d.about.Root
	}
	if folder := s.folderOf(path); folder != "" {
		return folder
	}
	if path == "" || s.shelf.holds(path) {
		if len(s.folders) > 0 {
			return s.folders[0]
		}
		dir, _ := os.Getwd()
		return cmp.Or(dir, ".")
	}
	return repositoryOf(filepath.Dir(path))
}

// repositoryOf returns the top of the repository that holds dir, or else dir.
func repositoryOf(dir string) string { return cmp.Or(workspace.FindRoot(dir), dir) }

// followedRoots returns the roots whose proposals are shown: s.roots, and those
// of the open files outside every folder. The caller holds s.mu.
func (s *server) followedRoots() []string {
	var outside []string
	for _, d := range s.documents {
		if d.outside != "" && !slices.Contains(s.roots, d.outside) {
			outside = append(outside, d.outside)
		}
	}
	slices.Sort(outside)
	return slices.Concat(s.roots, slices.Compact(outside))
}
