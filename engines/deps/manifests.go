package deps

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Manifests give no versions. They name the private packages that most lockfiles
// leave out: the project itself, and the other members of its workspace.

func parsePackageJSON(p *Project, dir string, data []byte) []Package {
	var manifest struct {
		Name                          string
		Dependencies, DevDependencies map[string]string
	}
	_ = json.Unmarshal(data, &manifest)
	p.readRegistries(dir) // for its private scopes, which hold without a lockfile too
	packages := []Package{{Ecosystem: NPM, Name: manifest.Name}}
	for _, group := range []map[string]string{manifest.Dependencies, manifest.DevDependencies} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			if isOutsideRegistry(group[name]) {
				packages = append(packages, Package{Ecosystem: NPM, Name: name})
			}
		}
	}
	return packages
}

// isOutsideRegistry reports whether a dependency is a member of the workspace, a folder or a repository.
func isOutsideRegistry(spec string) bool {
	protocol, _, _ := strings.Cut(spec, ":")
	return !slices.Contains([]string{"npm", "jsr", "catalog", "patch"}, protocol) && strings.ContainsAny(spec, ":/")
}

func parsePyproject(_ *Project, _ string, data []byte) []Package {
	type named struct{ Name string }
	var manifest struct {
		Project named
		Tool    struct{ Poetry named }
	}
	_ = toml.Unmarshal(data, &manifest)
	return []Package{{Ecosystem: Python, Name: cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name)}}
}
