package shadow

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

// repositoryOf returns the top of the repository that holds root, or else of the
// project around it, or else root.
func repositoryOf(root string) string {
	top := cmp.Or(
		workspace.FindRoot(root),
		enclosing(filepath.Dir(root), "go.mod", "go.work", "Cargo.toml", "package.json", "pyproject.toml", "pom.xml", "settings.gradle"),
	)
	// A repository of dotfiles surrounds the whole home folder, and a stray manifest may lie in /tmp.
	home, _ := os.UserHomeDir()
	if top == "" || workspace.Within(top, workspace.RealPath(home)) || workspace.Within(top, workspace.RealPath(os.TempDir())) {
		return root
	}
	return top
}

// histories returns the folders in which git keeps the history of the repository
// at top. A linked worktree or a submodule has them elsewhere.
func histories(top string) []string {
	git := filepath.Join(top, ".git")
	own := pointedAt(git, "gitdir:")
	if own == "" {
		return []string{git}
	}
	return []string{git, cmp.Or(pointedAt(filepath.Join(own, "commondir"), ""), own)}
}

// enclosing returns the nearest folder, from dir upwards, that holds one of the names.
func enclosing(dir string, names ...string) string {
	for !slices.ContainsFunc(names, func(name string) bool { return exists(filepath.Join(dir, name)) }) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// pointedAt returns the folder of git's that one of its pointer files names.
func pointedAt(file, prefix string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	dir := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(file), dir)
	}
	if !exists(filepath.Join(dir, "HEAD")) {
		return ""
	}
	return workspace.RealPath(dir)
}

// manifests maps each file that can name a local dependency to the file that such a dependency has.
var manifests = map[string]string{
	"go.mod": "go.mod", "go.work": "go.mod", "Cargo.toml": "Cargo.toml", "package.json": "package.json", "pyproject.toml": "pyproject.toml",
}

var pathUpwards = pattern(`\.\./[\w./@+-]+`)

// localDependencies returns the projects beside the repository that the saved
// manifests build against, as with `replace lib => ../lib`.
func localDependencies(root, top string) []string {
	home, _ := os.UserHomeDir()
	var found []string
	for _, dir := range slices.Compact([]string{root, top}) {
		for manifest, marker := range manifests {
			data, _ := os.ReadFile(filepath.Join(dir, manifest))
			if !strings.Contains(string(data), "../") {
				continue
			}
			for _, rel := range pathUpwards().FindAllString(string(data), -1) {
				other := workspace.RealPath(filepath.Join(dir, rel))
				apart := !overlap(top, other) && !workspace.Within(other, home)
				if apart && exists(filepath.Join(other, marker)) {
					found = append(found, repositoryOf(other))
				}
			}
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(other string) bool { return overlap(top, other) })
}

// overlap reports whether one of two folders holds the other.
func overlap(a, b string) bool { return workspace.Within(a, b) || workspace.Within(b, a) }
