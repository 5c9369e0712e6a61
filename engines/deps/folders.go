package deps

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

// Folders returns where the project's packages are installed, with their source
// and documentation, at the versions that the lockfiles name. Links are
// resolved, and none can lead out of the place that a package manager fills.
func (p *Project) Folders() []string {
	var folders []string
	for _, pkg := range p.Packages {
		folders = append(folders, p.FoldersOf(pkg)...)
	}
	if p.usesGo {
		folders = append(folders, goStandardLibrary()...)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// FoldersOf returns where one package is installed. A Python package may have several folders, and single files.
func (p *Project) FoldersOf(pkg Package) []string {
	switch {
	case pkg.Version == "":
		return nil
	case pkg.Ecosystem == Go:
		return goFolders(pkg)
	case pkg.Ecosystem == NPM:
		return npmFolders(pkg)
	case pkg.Ecosystem == Cargo:
		return cargoFolders(pkg)
	}
	installed, ok := p.distribution(pkg)
	// A repository could ship an environment whose site-packages is a link to anywhere.
	resolved, _ := filepath.EvalSymlinks(installed.sitePackages)
	if !ok || filepath.Base(resolved) != "site-packages" {
		return nil
	}
	var folders []string
	for _, name := range installed.modules() {
		folders = append(folders, within(resolved, name)...)
	}
	return folders
}

// within returns the real path of a name in a folder, if it exists and is no link to elsewhere.
func within(dir, name string) []string {
	realDir, dirErr := filepath.EvalSymlinks(dir)
	path, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	if dirErr != nil || err != nil || !filepath.IsAbs(path) || path == realDir || !workspace.Within(realDir, path) {
		return nil
	}
	return []string{path}
}

// entriesOf returns the paths of a folder's entries whose names start with a prefix.
func entriesOf(dir, prefix string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
