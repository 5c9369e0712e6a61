package shadow

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

func (m *mirror) start(l launch) (child, error) {
	p := m.plan(l)
	// A daemon would outlive the mirror, or build the real files.
	l.Env = append(l.Env, "GRADLE_OPTS="+strings.TrimSpace(getenv(l.Env, "GRADLE_OPTS")+" -Dorg.gradle.daemon=false"), "NX_DAEMON=false")
	if len(m.places().cargoTargets()) > 0 {
		built := filepath.Join(m.dir, "built")
		_ = os.Mkdir(built, 0o700)
		p.Writable = append(p.Writable, built)
		l.Env = append(l.Env, "CARGO_TARGET_DIR="+built, "CARGO_BUILD_BUILD_DIR="+built)
	}
	// Nothing new can be made in a folder that holds something protected.
	temp := workspace.RealPath(os.TempDir())
	if p.Confine && slices.ContainsFunc(p.Protected, func(path string) bool { return workspace.Within(temp, path) }) {
		_ = os.Mkdir(m.temp(), 0o700)
		p.Writable = append(p.Writable, m.temp())
		l.Env = append(l.Env, "TMPDIR="+m.temp())
	}
	if paths := m.pythonPath(); len(paths) > 0 {
		paths = append(paths, filepath.SplitList(getenv(l.Env, "PYTHONPATH"))...)
		l.Env = append(l.Env, "PYTHONPATH="+strings.Join(paths, string(filepath.ListSeparator)))
	}
	return startHelper(p, l)
}

// plan says where a command may write and, for one that is not the user's own, what it may read and reach.
func (m *mirror) plan(l launch) plan {
	at := m.places()
	writable := append(at.temporary(), "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm")
	targets := at.cargoTargets()
	for _, cache := range at.caches() {
		if !slices.Contains(targets, cache.dir) {
			_ = os.MkdirAll(cache.dir, 0o700) // a confined command could not
			writable = append(writable, cache.dir)
		}
	}
	writable = append(writable, at.inCargo(".package-cache"), at.inCargo(".package-cache-mutate"), at.inCargo(".global-cache"))
	writable = append(writable, at.inGradle("daemon"), at.inGradle(".tmp"), at.inHome("Library/Caches"))
	writable = append(writable, m.options.Writable...)

	p := plan{Confine: m.shadow.guarded, Protected: append(histories(m.shadow.top), m.shadow.top, m.ws.Root())}
	if m.options.User {
		writable = append(writable, at.userState()...)
	} else {
		p.Private, p.Offline = workspace.RealPath(at.home), !l.Network
		readable := slices.Concat(at.toolchains(m.options.Programs), at.toolSettings(), localDependencies(at.root, at.top), m.options.Readable)
		p.Readable = slices.Concat(at.outside(readable), p.Protected, []string{m.dir})
	}
	p.Writable = append(at.outside(writable), m.tree)
	return p
}

// A Python project is usually installed as a pointer to its real folder, and its
// tests would then pass on the code that the draft replaces.

// pythonPath returns the mirror's folders from which Python must import instead.
func (m *mirror) pythonPath() []string {
	var paths []string
	for _, pointer := range m.pythonPointers() {
		for line := range strings.Lines(pointer.text) {
			if dir := strings.TrimSpace(line); filepath.IsAbs(dir) && workspace.Within(m.ws.Root(), dir) {
				paths = append(paths, relocation{m.ws.Root(), m.tree}.text(dir))
			}
		}
	}
	if exists(filepath.Join(m.tree, "pyproject.toml")) || exists(filepath.Join(m.tree, "setup.py")) {
		paths = append(paths, filepath.Join(m.tree, "src"), m.tree)
	}
	return paths
}

// pointer is a file of an installed package that names the real workspace.
type pointer struct{ file, text string }

func (m *mirror) pythonPointers() []pointer {
	env, root := m.options.Env, m.ws.Root()
	prefixes := []string{getenv(env, "VIRTUAL_ENV"), getenv(env, "CONDA_PREFIX"), m.places().inHome(".local")}
	for _, dir := range filepath.SplitList(getenv(env, "PATH")) {
		prefixes = append(prefixes, filepath.Dir(dir))
		prefixes = append(prefixes, glob(filepath.Dir(dir), "versions", "*")...)
	}
	prefixes = append(prefixes, glob(m.places().inCache("pypoetry/virtualenvs"), "*")...)
	for _, marker := range slices.Concat(glob(root, "*", "pyvenv.cfg"), glob(root, "*", "*", "pyvenv.cfg")) {
		prefixes = append(prefixes, filepath.Dir(marker))
	}
	slices.Sort(prefixes)
	var found []pointer
	for _, prefix := range slices.Compact(prefixes) {
		for _, packages := range slices.Concat(glob(prefix, "lib", "python*", "*-packages"), glob(prefix, "Lib", "site-packages")) {
			for _, file := range slices.Concat(glob(packages, "*.pth"), glob(packages, "*editable*.py")) {
				if data, _ := os.ReadFile(file); m.namesRealFiles(string(data)) {
					found = append(found, pointer{file, string(data)})
				}
			}
		}
	}
	return found
}

func (m *mirror) namesRealFiles(text string) bool {
	return relocation{m.ws.Root(), m.tree}.text(text) != text
}

// glob returns the paths under dir that match a pattern for each level.
func glob(dir string, levels ...string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	if len(levels) == 0 {
		return []string{dir}
	}
	var found []string
	for _, e := range readDir(dir) {
		if matches, _ := filepath.Match(levels[0], e.Name()); matches {
			found = append(found, glob(filepath.Join(dir, e.Name()), levels[1:]...)...)
		}
	}
	return found
}

// doubt looks for tools that remember the workspace's real path in a way that a mirror cannot redirect.
func (m *mirror) doubt() string {
	root := m.ws.Root()
	var files []string
	for _, pointer := range m.pythonPointers() {
		if filepath.Ext(pointer.file) != ".pth" {
			files = append(files, pointer.file)
		}
	}
	const cmake = "CMakeCache.txt"
	for _, file := range slices.Concat(glob(root, cmake), glob(root, "*", cmake), glob(root, "*", "*", cmake)) {
		if data, _ := os.ReadFile(file); m.namesRealFiles(string(data)) {
			files = append(files, file)
		}
	}
	files = append(files, glob(root, ".dmypy.json")...)
	if len(files) == 0 {
		return ""
	}
	return fmt.Sprintf("the shadow is a copy at another path here, and %s points to the real files", files[0])
}
