package shadow

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

// writable returns where a command may write besides its view: temporary
// folders and the caches of build tools. With settings it may also write where
// programs keep their own state in the home folder.
func writable(root string, env []string, settings bool) []string {
	paths := []string{
		"/tmp", "/var/tmp", getenv(env, "TMPDIR"), getenv(env, "GOTMPDIR"),
		"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm",
	}
	home := getenv(env, "HOME")
	at := func(variable string, usual ...string) string {
		if value := getenv(env, variable); value != "" || home == "" {
			return value
		}
		return filepath.Join(home, filepath.Join(usual...))
	}
	gopath, _, _ := strings.Cut(at("GOPATH", "go"), string(filepath.ListSeparator))
	cargo := at("CARGO_HOME", ".cargo")
	// A command cannot make a cache that is missing, so it is made here for the
	// projects that will want it.
	for _, cache := range []struct{ dir, project string }{
		{at("XDG_CACHE_HOME", ".cache"), "."},
		{at("GOCACHE", ".cache"), "go.mod"},
		{filepath.Join(gopath, "pkg"), "go.sum"},
		{getenv(env, "GOMODCACHE"), "go.sum"},
		{filepath.Join(cargo, "registry"), "Cargo.toml"},
		{at("npm_config_cache", ".npm"), "package.json"},
	} {
		if filepath.IsAbs(cache.dir) && !workspace.Within(root, cache.dir) && exists(filepath.Join(root, cache.project)) {
			_ = os.MkdirAll(cache.dir, 0o700)
		}
		paths = append(paths, cache.dir)
	}
	paths = append(paths,
		filepath.Join(cargo, "git"), filepath.Join(cargo, ".package-cache"), filepath.Join(cargo, ".package-cache-mutate"),
		filepath.Join(cargo, ".global-cache"),
		getenv(env, "UV_CACHE_DIR"), getenv(env, "PIP_CACHE_DIR"), at("CCACHE_DIR", ".ccache"), at("GRADLE_USER_HOME", ".gradle"),
		at("NUGET_PACKAGES", ".nuget", "packages"), at("", ".m2", "repository"), at("", "Library", "Caches"),
	)
	paths = append(paths, goSettings(at("XDG_CONFIG_HOME", ".config"))...)
	if settings && home != "" {
		paths = append(paths, at("XDG_CONFIG_HOME", "Library"), at("XDG_DATA_HOME", "Library"), getenv(env, "XDG_STATE_HOME"), getenv(env, "XDG_RUNTIME_DIR"))
		for _, e := range readDir(home) {
			if strings.HasPrefix(e.Name(), ".") {
				paths = append(paths, filepath.Join(home, e.Name()))
			}
		}
	}

	var usable []string
	for _, path := range paths {
		if real, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(real) && !workspace.Within(root, real) {
			usable = append(usable, real)
		}
	}
	slices.Sort(usable)
	return slices.Compact(usable)
}

// goSettings returns the caches that were moved with go env -w.
func goSettings(config string) []string {
	data, _ := os.ReadFile(filepath.Join(config, "go", "env"))
	set := strings.Split(string(data), "\n")
	return []string{getenv(set, "GOCACHE"), cmp.Or(getenv(set, "GOMODCACHE"), filepath.Join(getenv(set, "GOPATH"), "pkg"))}
}

// protected returns what must not change even where it lies in a writable
// folder, as under /tmp: the workspace, and the project that it is part of.
func protected(root string) []string {
	paths := []string{root}
	if top := enclosing(root, ".git"); top != "" {
		git := filepath.Join(top, ".git")
		paths = append(paths, git)
		// A linked worktree or a submodule keeps its history elsewhere.
		if own := pointedAt(git, "gitdir:"); own != "" {
			paths = append(paths, own, cmp.Or(pointedAt(filepath.Join(own, "commondir"), ""), own))
		}
	}
	// A repository of dotfiles surrounds the caches too, and a stray manifest may lie in /tmp.
	top := cmp.Or(enclosing(root, ".git"), enclosing(filepath.Dir(root), "go.mod", "Cargo.toml", "package.json", "pyproject.toml"))
	if home, _ := os.UserHomeDir(); top != "" && !workspace.Within(top, home) && !workspace.Within(top, os.TempDir()) {
		paths = append(paths, top)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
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

// pointedAt returns the folder that one of git's pointer files names.
func pointedAt(file, prefix string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	dir := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(file), dir)
	}
	dir, _ = filepath.EvalSymlinks(dir)
	return dir
}
