package deps

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pillion/workspace"
)

func isPyPI(address string) bool { return hostIsOneOf(address, "pypi.org", "pypi.python.org") }

// parsePythonLock reads the lockfiles of uv and Poetry. The second names a source only if it is not PyPI.
func parsePythonLock(_ *Project, _ string, data []byte) []Package {
	var lock struct {
		Package []struct {
			Name, Version, Git, Path, URL string
			Source                        map[string]any
		}
	}
	_ = toml.Unmarshal(data, &lock)
	var packages []Package
	for _, e := range lock.Package {
		registry, _ := e.Source["registry"].(string)
		public := isPyPI(registry) || len(e.Source) == 0 && e.Git+e.Path+e.URL == ""
		packages = append(packages, Package{Ecosystem: Python, Name: e.Name, Version: e.Version, Public: public})
	}
	return packages
}

// parsePDMLock reads a lockfile that never says which index a package came from.
func parsePDMLock(p *Project, dir string, data []byte) []Package {
	packages := parsePythonLock(p, dir, data)
	if pdmHasOwnIndex(dir) {
		for i := range packages {
			packages[i].Public = false
		}
	}
	return packages
}

func parsePipfileLock(_ *Project, _ string, data []byte) []Package {
	var lock struct {
		Meta struct {
			Sources []struct{ Name, URL string }
		} `json:"_meta"`
		Default, Develop map[string]struct{ Version, Index string }
	}
	_ = json.Unmarshal(data, &lock)
	private := map[string]bool{} // by the name of the index; "" is the first
	for i, source := range lock.Meta.Sources {
		private[source.Name] = !isPyPI(source.URL)
		if i == 0 {
			private[""] = private[source.Name]
		}
	}
	var packages []Package
	for _, group := range []map[string]struct{ Version, Index string }{lock.Default, lock.Develop} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			e := group[name]
			packages = append(packages, Package{Ecosystem: Python, Name: name, Version: strings.TrimLeft(e.Version, "="), Public: !private[e.Index]})
		}
	}
	return packages
}

// parseRequirements reads the lines "name==version" and "name @ address". Once
// the file or pip's settings name another index, any of its packages may come from there.
func parseRequirements(_ *Project, dir string, data []byte) []Package {
	var packages []Package
	ownIndex := pipHasOwnIndex(dir)
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), "#")
		words := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t=;\\", c) })
		if len(words) < 2 {
			continue
		}
		name, _, _ := strings.Cut(words[0], "[")
		switch {
		case slices.Contains([]string{"-i", "--index-url", "--extra-index-url", "-f", "--find-links"}, name):
			ownIndex = ownIndex || !isPyPI(words[1])
		case words[1] == "@":
			packages = append(packages, Package{Ecosystem: Python, Name: name})
		case strings.HasPrefix(strings.TrimSpace(line[len(words[0]):]), "=="):
			packages = append(packages, Package{Ecosystem: Python, Name: name, Version: words[1]})
		}
	}
	for i := range packages {
		packages[i].Public = !ownIndex
	}
	return packages
}

// moduleName spells a Python distribution's or a crate's name as code does.
func moduleName(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "-", "_"), ".", "_"))
}

// distribution is a package that is installed in a Python environment.
type distribution struct {
	sitePackages, distInfo string
}

// installedPython finds the distributions of the environments that belong to a
// lockfile's folder. Each is under its moduleName, a hyphen and its version.
func installedPython(dir string) map[string]distribution {
	environments := []string{filepath.Join(dir, ".venv"), filepath.Join(dir, "venv"), os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	cacheDir, _ := os.UserCacheDir()
	for _, store := range []string{filepath.Join(cacheDir, "pypoetry", "virtualenvs"), workspace.ExpandHome("~/.local/share/virtualenvs")} {
		environments = append(environments, entriesOf(store, filepath.Base(dir)+"-")...) // Poetry's and Pipenv's
	}
	found := map[string]distribution{}
	for _, environment := range slices.Backward(append(environments, workspace.ExpandHome("~/.local"))) { // so that the first wins
		if environment == "" {
			continue
		}
		for _, lib := range append(entriesOf(filepath.Join(environment, "lib"), "python"), filepath.Join(environment, "Lib")) {
			sitePackages := filepath.Join(lib, "site-packages")
			for _, entry := range entriesOf(sitePackages, "") {
				stem, isInfo := strings.CutSuffix(filepath.Base(entry), ".dist-info")
				if at := strings.LastIndex(stem, "-"); isInfo && at > 0 {
					found[moduleName(stem[:at])+stem[at:]] = distribution{sitePackages, filepath.Base(entry)}
				}
			}
		}
	}
	return found
}

// modules lists what a distribution put into site-packages: its packages, single modules and metadata.
func (d distribution) modules() []string {
	var names []string
	for line := range strings.Lines(string(readFile(filepath.Join(d.sitePackages, d.distInfo, "RECORD")))) {
		path, _, _ := strings.Cut(line, ",")
		name, _, _ := strings.Cut(path, "/")
		if isPlain(name) && name != "__pycache__" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// distribution returns where a Python package is installed at its version.
func (p *Project) distribution(pkg Package) (distribution, bool) {
	if p.python[pkg.dir] == nil {
		p.python[pkg.dir] = installedPython(pkg.dir)
	}
	d, ok := p.python[pkg.dir][moduleName(pkg.Name)+"-"+pkg.Version]
	return d, ok
}
