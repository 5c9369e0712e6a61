package deps

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

// versionConcerned chooses among the versions that one lockfile has of a public package: the
// one in a stack trace's paths, else the one that the code in a file gets, else pkg itself.
func (p *Project) versionConcerned(pkg Package, text, file string) Package {
	versions := slices.DeleteFunc(slices.Clone(p.Packages), func(other Package) bool {
		return other.Ecosystem != pkg.Ecosystem || other.Name != pkg.Name || other.dir != pkg.dir || !other.Public
	})
	signs := []func(Package) bool{func(v Package) bool { return isInPaths(v, text) }}
	switch pkg.Ecosystem {
	case NPM:
		for _, dir := range p.foldersUpFrom(file, pkg.dir) {
			signs = append(signs, isInstalledIn(dir), isDeclaredIn(dir))
		}
	case Python: // a lockfile has a version for each Python that the project admits
		signs = append(signs, func(v Package) bool {
			_, installed := p.distribution(v)
			return installed
		})
	}
	for _, sign := range signs {
		if i := slices.IndexFunc(versions, sign); i >= 0 {
			return versions[i]
		}
	}
	return pkg
}

// isInPaths reports whether a text names the folder in which pnpm or Cargo keeps this version.
func isInPaths(pkg Package, text string) bool {
	pnpm := "/" + strings.ReplaceAll(pkg.Name, "/", "+") + "@" + pkg.Version
	cargo := "/" + pkg.Name + "-" + pkg.Version + "/"
	return strings.Contains(text, pnpm+"/") || strings.Contains(text, pnpm+"_") || strings.Contains(text, cargo)
}

// foldersUpFrom lists the folders from a file's up to top, or only top if the file is not in it.
func (p *Project) foldersUpFrom(file, top string) (folders []string) {
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.root, file)
	}
	for dir := filepath.Dir(file); dir != top && workspace.Within(top, dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	return append(folders, top)
}

func isInstalledIn(dir string) func(Package) bool {
	return func(pkg Package) bool {
		var manifest struct{ Version string }
		_ = json.Unmarshal(readFile(filepath.Join(dir, "node_modules", pkg.Name, "package.json")), &manifest)
		return manifest.Version == pkg.Version
	}
}

// isDeclaredIn goes by the major version in a folder's package.json, for a project that has no node_modules.
func isDeclaredIn(dir string) func(Package) bool {
	return func(pkg Package) bool {
		var manifest struct{ Dependencies, DevDependencies map[string]string }
		_ = json.Unmarshal(readFile(filepath.Join(dir, "package.json")), &manifest)
		major := majorOf(pkg.Version)
		return majorOf(manifest.Dependencies[pkg.Name]) == major || majorOf(manifest.DevDependencies[pkg.Name]) == major
	}
}

// majorOf returns "4" for 4.1.0 or ^4, and "0.3" for ~0.3.1.
func majorOf(version string) string {
	major, rest, _ := strings.Cut(strings.TrimLeft(version, "^~=v"), ".")
	if major != "0" {
		return major
	}
	minor, _, _ := strings.Cut(rest, ".")
	return "0." + minor
}
