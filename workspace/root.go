package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// versionControlNames are the entries that mark the top of a repository.
var versionControlNames = []string{".git", ".jj", ".hg", ".svn"}

// IsVersionControl reports whether a file name is that of a version control system's own folder.
func IsVersionControl(name string) bool {
	// Git takes ".GIT" for its own on file systems that ignore case.
	return strings.EqualFold(name, ".git") || slices.Contains(versionControlNames, name)
}

// FindRoot returns the top folder of the nearest repository that holds the
// absolute path dir, or "" if there is none. A home folder that is a
// repository, as for dotfiles, is not the top of the projects that lie in it.
func FindRoot(dir string) string {
	dir = filepath.Clean(dir)
	home, _ := os.UserHomeDir() // without one, no folder is passed over
	for top := dir; ; top = filepath.Dir(top) {
		if top != dir && top == filepath.Clean(home) {
			return ""
		}
		if isRepository(top) {
			return top
		}
		if top == filepath.Dir(top) {
			return ""
		}
	}
}

func isRepository(dir string) bool {
	return slices.ContainsFunc(versionControlNames, func(name string) bool { return exists(filepath.Join(dir, name)) })
}
