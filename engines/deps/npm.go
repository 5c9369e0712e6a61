package deps

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// pkg makes a package that was downloaded from an address, or from its registry if the lockfile does not say.
func (r npmRegistries) pkg(name, version, address string) Package {
	scope, _, _ := strings.Cut(name, "/")
	isRelease := version != "" && '0' <= version[0] && version[0] <= '9' // and not "file:…" or "workspace:…"
	if !isRelease {
		version = ""
	}
	source := cmp.Or(address, r[scope], r[""], "https://registry.npmjs.org")
	return Package{Ecosystem: NPM, Name: name, Version: version, Public: isPublicNPM(source)}
}

func isPublicNPM(address string) bool {
	return hostIsOneOf(address, "registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com", "registry.npmmirror.com")
}

func hostIsOneOf(address string, hosts ...string) bool {
	u, err := url.Parse(address)
	return err == nil && slices.Contains(hosts, u.Hostname())
}

func parseNPMLock(p *Project, dir string, data []byte) []Package {
	type entry struct{ Name, Version, Resolved string }
	var lock struct {
		Packages     map[string]entry // by folder
		Dependencies map[string]entry // by name, in version 1
	}
	_ = json.Unmarshal(data, &lock) // a field of an unexpected type spoils no other
	registries := p.readRegistries(dir)
	var packages []Package
	// The copy that the project's own code gets has the shortest path.
	byDepth := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	for _, folder := range slices.SortedFunc(maps.Keys(lock.Packages), byDepth) {
		e := lock.Packages[folder]
		at := strings.LastIndex(folder, "node_modules/")
		if at < 0 { // the project itself, or a member of its workspace
			packages = append(packages, Package{Ecosystem: NPM, Name: e.Name})
			continue
		}
		packages = append(packages, registries.pkg(cmp.Or(e.Name, folder[at+len("node_modules/"):]), e.Version, e.Resolved))
	}
	if len(lock.Packages) > 0 {
		return packages
	}
	for _, name := range slices.Sorted(maps.Keys(lock.Dependencies)) {
		packages = append(packages, registries.pkg(name, lock.Dependencies[name].Version, lock.Dependencies[name].Resolved))
	}
	return packages
}

// splitSpec splits "name@version", whose name may start with "@".
func splitSpec(spec string) (name, version string) {
	spec = strings.Trim(spec, `"'/:, `)
	if spec == "" {
		return "", ""
	}
	name, version, _ = strings.Cut(spec[1:], "@")
	return spec[:1] + name, version
}

// parsePNPMLock reads the keys under "packages", which are "name@version" with any peers in brackets.
func parsePNPMLock(p *Project, dir string, data []byte) []Package {
	registries := p.readRegistries(dir)
	var packages []Package
	inPackages := false
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		indent := len(line) - len(strings.TrimLeft(line, " "))
		_, tarball, hasTarball := strings.Cut(line, "tarball: ")
		switch {
		case line == "":
		case indent == 0:
			inPackages = line == "packages:"
		case inPackages && indent == 2:
			spec, _, _ := strings.Cut(line, "(")
			name, version := splitSpec(spec)
			packages = append(packages, registries.pkg(name, version, ""))
		case inPackages && hasTarball && len(packages) > 0:
			packages[len(packages)-1].Public = isPublicNPM(strings.Trim(tarball, `'"} `))
		}
	}
	return packages
}

// parseYarnLock reads both formats: `version "1.0.0"` and `version: 1.0.0`, each under a line of specs.
func parseYarnLock(p *Project, dir string, data []byte) []Package {
	type entry struct{ name, version, address string }
	var entries []entry
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && line[0] != ' ' && line[0] != '#' {
			name, _ := splitSpec(line)
			entries = append(entries, entry{name: name})
			continue
		}
		if len(entries) == 0 {
			continue
		}
		last := &entries[len(entries)-1]
		key, value, _ := strings.Cut(strings.TrimPrefix(line, "  "), " ")
		value = strings.Trim(value, `"`)
		switch strings.TrimSuffix(key, ":") {
		case "version":
			last.version = value
		case "resolved":
			last.address = value
		case "resolution":
			if _, source := splitSpec(value); !strings.HasPrefix(source, "npm:") {
				last.address = source
			}
		}
	}
	registries := p.readRegistries(dir)
	var packages []Package
	for _, e := range entries {
		if e.name != "__metadata" {
			packages = append(packages, registries.pkg(e.name, e.version, e.address))
		}
	}
	return packages
}

// parseBunLock reads the lines `"key": ["name@version", "registry", …]`.
func parseBunLock(p *Project, dir string, data []byte) []Package {
	registries := p.readRegistries(dir)
	var packages []Package
	for line := range strings.Lines(string(data)) {
		_, list, _ := strings.Cut(line, `": ["`)
		spec, rest, _ := strings.Cut(list, `"`)
		name, version := splitSpec(spec)
		if version == "" {
			continue
		}
		address := ""
		if quoted, ok := strings.CutPrefix(rest, `, "`); ok {
			address, _, _ = strings.Cut(quoted, `"`)
		}
		packages = append(packages, registries.pkg(name, version, address))
	}
	return packages
}

// npmFolders returns the folder in which a package is installed. It follows links, as pnpm makes
// them, but only to a folder that says it is this package.
func npmFolders(p Package) []string {
	stored := strings.ReplaceAll(p.Name, "/", "+") + "@" + p.Version
	for _, modules := range []string{"node_modules", filepath.Join("node_modules", ".pnpm", stored, "node_modules")} {
		folder := filepath.Join(p.dir, modules, p.Name)
		if _, err := os.Lstat(folder); err != nil {
			continue
		}
		folder, err := filepath.EvalSymlinks(folder)
		if err != nil || !strings.Contains(folder, "node_modules") {
			continue
		}
		var manifest struct{ Name, Version string }
		_ = json.Unmarshal(readFile(filepath.Join(folder, "package.json")), &manifest)
		if manifest.Name == p.Name && manifest.Version == p.Version {
			return []string{folder}
		}
	}
	return nil
}
