package shadow

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pillion/workspace"
)

// places finds folders as the tools of an environment would.
type places struct {
	env       []string
	home      string
	root, top string // of the workspace and its repository
}

func (s *View) places() places {
	return places{env: s.options.Env, home: getenv(s.options.Env, "HOME"), root: s.ws.Root(), top: s.shadow.top}
}

// at returns the value of a variable, or else the usual path in the home folder.
func (p places) at(variable, usual string) string {
	if value := getenv(p.env, variable); value != "" || p.home == "" {
		return value
	}
	return filepath.Join(p.home, usual)
}

func (p places) inHome(rel string) string { return p.at("", rel) }
func (p places) inCache(rel string) string {
	return filepath.Join(p.at("XDG_CACHE_HOME", ".cache"), rel)
}
func (p places) inConfig(rel string) string {
	return filepath.Join(p.at("XDG_CONFIG_HOME", ".config"), rel)
}
func (p places) inData(rel string) string {
	return filepath.Join(p.at("XDG_DATA_HOME", ".local/share"), rel)
}
func (p places) inCargo(rel string) string { return filepath.Join(p.at("CARGO_HOME", ".cargo"), rel) }
func (p places) inGradle(rel string) string {
	return filepath.Join(p.at("GRADLE_USER_HOME", ".gradle"), rel)
}

// has reports whether the workspace or its repository has a file at its top.
func (p places) has(name string) bool {
	return name != "" && (exists(filepath.Join(p.root, name)) || exists(filepath.Join(p.top, name)))
}

// A toolCache is a folder in which a tool keeps what it has downloaded or built.
type toolCache struct {
	dir string
	// lasting marks a cache whose entries never change, so that what one shadow
	// adds cannot mislead the next. Other caches start as the user's each time.
	lasting bool
	// builds marks a cache of nothing but what a compiler has made.
	builds bool
	// packages, if set, is the folder in it that holds unpacked packages.
	packages string
	// project is the file of a project that will want the cache even if the user has none yet.
	project string
}

// caches returns the caches outside the repository that exist or will be wanted.
func (p places) caches() []toolCache {
	goSettings, _ := os.ReadFile(p.at("GOENV", ""))
	if len(goSettings) == 0 {
		goSettings, _ = os.ReadFile(p.inConfig("go/env"))
	}
	goEnv := slices.Concat(strings.Split(string(goSettings), "\n"), p.env)
	gopath, _, _ := strings.Cut(cmp.Or(getenv(goEnv, "GOPATH"), p.inHome("go")), string(filepath.ListSeparator))
	or := func(variable, usual string) string { return cmp.Or(getenv(goEnv, variable), usual) }

	all := []toolCache{
		{dir: or("GOCACHE", p.inCache("go-build")), lasting: true, builds: true, project: "go.mod"},
		{dir: filepath.Join(gopath, "pkg"), lasting: true, packages: "mod", project: "go.mod"},
		{dir: or("GOMODCACHE", ""), lasting: true, packages: ".", project: "go.mod"},
		{dir: p.inCargo("registry"), lasting: true, packages: "src", project: "Cargo.toml"},
		{dir: p.at("npm_config_cache", ".npm"), lasting: true, project: "package.json"},
		{dir: or("PIP_CACHE_DIR", p.inCache("pip")), lasting: true},
		{dir: or("CCACHE_DIR", p.inCache("ccache")), lasting: true, builds: true},
		{dir: p.inHome(".ccache"), lasting: true, builds: true},
		{dir: p.inCache("gopls"), lasting: true, project: "go.mod"},
		{dir: p.inCargo("git")},
		{dir: p.pnpmStore()},
		{dir: or("UV_CACHE_DIR", p.inCache("uv"))},
		{dir: p.inHome(".m2/repository")},
		{dir: p.inHome(".m2/wrapper")},
		{dir: p.at("NUGET_PACKAGES", ".nuget/packages")},
	}
	for _, name := range []string{"caches", "wrapper", "jdks", "native"} {
		all = append(all, toolCache{dir: p.inGradle(name)})
	}
	for name := range strings.FieldsSeq(otherCaches) {
		all = append(all, toolCache{dir: p.inCache(name)})
	}
	for _, dir := range p.cargoTargets() {
		all = append(all, toolCache{dir: dir, builds: true, project: "Cargo.toml"})
	}
	return slices.DeleteFunc(all, func(c toolCache) bool {
		return !filepath.IsAbs(c.dir) || !exists(c.dir) && !p.has(c.project) || overlap(p.top, workspace.RealPath(c.dir))
	})
}

// otherCaches are the folders of ~/.cache that belong to build and test tools.
const otherCaches = `pnpm yarn node node-gyp deno typescript ms-playwright Cypress puppeteer pypoetry pre-commit pyright-python
	golangci-lint staticcheck zig composer coursier`

// pnpmStore returns the store that pnpm would use on the real files.
func (p places) pnpmStore() string {
	for _, dir := range []string{p.root, p.top} {
		data, _ := os.ReadFile(filepath.Join(dir, "node_modules", ".modules.yaml"))
		for line := range strings.Lines(string(data)) {
			name, value, _ := strings.Cut(line, ":")
			store := strings.Trim(value, " \",\r\n")
			// The repository may have written this file, so it is believed only of a store.
			if strings.Trim(name, ` "`) == "storeDir" && strings.HasSuffix(filepath.Dir(store), "store") {
				return filepath.Dir(store)
			}
		}
	}
	return filepath.Join(cmp.Or(getenv(p.env, "PNPM_HOME"), p.inData("pnpm")), "store")
}

// cargoTargets returns the folders that Cargo is told to build in. It goes by
// times, so what it built there from a draft would pass for a build of the user's older files.
func (p places) cargoTargets() []string {
	dirs := []string{getenv(p.env, "CARGO_TARGET_DIR"), getenv(p.env, "CARGO_BUILD_TARGET_DIR"), getenv(p.env, "CARGO_BUILD_BUILD_DIR")}
	for _, file := range p.cargoSettings() {
		var settings struct{ Build map[string]any }
		data, _ := os.ReadFile(file)
		if toml.Unmarshal(data, &settings) != nil {
			continue
		}
		for _, key := range []string{"target-dir", "build-dir"} {
			dir, _ := settings.Build[key].(string)
			if dir != "" && !filepath.IsAbs(dir) {
				dir = filepath.Join(filepath.Dir(filepath.Dir(file)), dir)
			}
			if !strings.Contains(dir, "{") && holdsOnlyBuilds(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) || workspace.Within(p.top, dir) })
}

// holdsOnlyBuilds reports whether a folder is Cargo's, or empty. A repository's
// settings must not bring any other into view.
func holdsOnlyBuilds(dir string) bool {
	return exists(filepath.Join(dir, cacheTag)) || exists(filepath.Join(dir, ".rustc_info.json")) || len(readDir(dir)) == 0
}

// cargoSettings returns the settings files that Cargo reads in the workspace.
func (p places) cargoSettings() []string {
	files := []string{p.inCargo("config.toml"), p.inCargo("config")}
	for dir := p.root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		files = append(files, filepath.Join(dir, ".cargo", "config.toml"), filepath.Join(dir, ".cargo", "config"))
	}
	return slices.DeleteFunc(files, func(file string) bool { return !exists(file) })
}

// temporary returns the folders for temporary files.
func (p places) temporary() []string {
	return []string{"/tmp", "/var/tmp", getenv(p.env, "TMPDIR"), getenv(p.env, "GOTMPDIR")}
}

// userState returns where programs keep their own state in the home folder.
func (p places) userState() []string {
	if p.home == "" {
		return nil
	}
	paths := []string{p.inCache(""), p.inConfig(""), p.inData(""), p.inHome("Library")}
	paths = append(paths, getenv(p.env, "XDG_STATE_HOME"), getenv(p.env, "XDG_RUNTIME_DIR"), p.inCargo(""), p.inGradle(""))
	for _, e := range readDir(p.home) {
		if strings.HasPrefix(e.Name(), ".") {
			paths = append(paths, filepath.Join(p.home, e.Name()))
		}
	}
	return paths
}

// outside returns those of paths that exist outside the repository, resolved and sorted.
func (p places) outside(paths []string) []string {
	var usable []string
	for _, path := range paths {
		real, err := filepath.EvalSymlinks(path)
		if err == nil && filepath.IsAbs(real) && !workspace.Within(p.top, real) {
			usable = append(usable, real)
		}
	}
	slices.Sort(usable)
	return slices.Compact(usable)
}
