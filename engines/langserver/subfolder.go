package langserver

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"

	"pillion/workspace"
)

// A workspace may be a subfolder of a project. Programs then work on the whole
// project, or they would miss the callers in its other folders.

// manifests mark the top of a project.
var manifests = []string{
	"go.mod", "tsconfig.json", "jsconfig.json", "package.json", "pyproject.toml", "setup.py", "Cargo.toml",
	"compile_commands.json", "compile_flags.txt",
}

// ProjectRoot returns the folder of the project that root is a part of. It is root, or lies between root and top.
func ProjectRoot(root, top string) string {
	folders := []string{root}
	for dir := root; dir != top && workspace.Within(top, dir); {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	has := func(dir, name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	nearest := slices.IndexFunc(folders, func(dir string) bool {
		return slices.ContainsFunc(manifests, func(name string) bool { return has(dir, name) })
	})
	if nearest < 0 { // Python needs no manifest, and imports a package from the folder above it
		nearest = max(slices.IndexFunc(folders, func(dir string) bool { return !has(dir, "__init__.py") }), 0)
	}
	project := folders[nearest]
	for _, dir := range folders[nearest:] {
		isMember := has(project, "go.mod") && has(dir, "go.work") || has(project, "Cargo.toml") && has(dir, "Cargo.toml") ||
			has(project, "package.json") && (has(dir, "pnpm-workspace.yaml") || listsWorkspaces(dir)) ||
			has(project, "pyproject.toml") && isUVWorkspace(dir)
		if isMember {
			project = dir
		}
	}
	return project
}

// listsWorkspaces reports whether a folder is the top of a monorepo of npm, Yarn or Bun.
func listsWorkspaces(dir string) bool {
	data, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	var manifest struct{ Workspaces json.RawMessage }
	return json.Unmarshal(data, &manifest) == nil && manifest.Workspaces != nil
}

// isUVWorkspace reports whether a folder is the top of a Python monorepo that uv keeps.
func isUVWorkspace(dir string) bool {
	data, _ := os.ReadFile(filepath.Join(dir, "pyproject.toml"))
	return bytes.Contains(data, []byte("[tool.uv.workspace]"))
}

// wide returns the project's name for a file of the subfolder.
func (c *Client) wide(file string) string { return path.Join(c.Subfolder, file) }

// narrow returns the subfolder's name for a file of the project. It starts with "../" if the file lies outside.
func (c *Client) narrow(file string) string {
	rel, err := filepath.Rel(path.Join(".", c.Subfolder), file)
	if err != nil { // it is the absolute path of a library
		return file
	}
	return filepath.ToSlash(rel)
}

// widen returns a draft of the project that has the changes of d, a draft of the subfolder.
func (c *Client) widen(d *workspace.Draft) (*workspace.Draft, error) {
	if c.Subfolder == "" {
		return d, nil
	}
	wide := c.Workspace.NewDraft()
	return wide, wide.Absorb(c.wideChanges(d.Changes()))
}

func (c *Client) wideChanges(changes []workspace.Change) []workspace.Change {
	changes = slices.Clone(changes)
	for i, change := range changes {
		changes[i].Path = c.wide(change.Path)
		if change.From != "" {
			changes[i].From = c.wide(change.From)
		}
	}
	return changes
}
