// Package deps knows the libraries that a project uses, from its Go, npm,
// Python and Cargo lockfiles. It turns an error or a piece of code into a query
// that is fit to leave the machine, and finds the libraries' installed source.
//
// It reads files only: it runs no package manager and asks no registry.
package deps

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"pillion/workspace"
)

// Ecosystem is a language's world of packages.
type Ecosystem string

// The ecosystems.
const (
	Go     Ecosystem = "go"
	NPM    Ecosystem = "npm"
	Python Ecosystem = "python"
	Cargo  Ecosystem = "cargo"
)

// Package is one library at the version that a lockfile names.
type Package struct {
	Ecosystem Ecosystem
	Name      string
	Version   string
	// Public is set when the package comes from its ecosystem's public registry.
	Public bool

	dir string // of the lockfile
}

// String returns the name and the version, as a query has them.
func (p Package) String() string { return p.Name + " " + p.Version }

// Project is the packages of the lockfiles that apply to a place in a workspace.
// It is not safe for concurrent use.
type Project struct {
	// Packages has those of the nearest lockfile first.
	Packages []Package

	root string
	top  string // of the repository that root is in
	// privatePatterns are globs for the start of names that are private whether or not a lockfile has them.
	privatePatterns []string
	usesGo          bool
	python          map[string]map[string]distribution // what installedPython returned, by folder
	modules         map[Package][]string               // what moduleNames returned
}

// lockfiles has the parser of each kind of file. A parser returns what it can of a damaged one.
var lockfiles = []struct {
	name  string
	parse func(p *Project, dir string, data []byte) []Package
}{
	{"go.mod", parseGoMod},
	{"package-lock.json", parseNPMLock},
	{"npm-shrinkwrap.json", parseNPMLock},
	{"pnpm-lock.yaml", parsePNPMLock},
	{"yarn.lock", parseYarnLock},
	{"bun.lock", parseBunLock},
	{"package.json", parsePackageJSON},
	{"uv.lock", parsePythonLock},
	{"poetry.lock", parsePythonLock},
	{"pdm.lock", parsePDMLock},
	{"Pipfile.lock", parsePipfileLock},
	{"requirements.txt", parseRequirements},
	{"pyproject.toml", parsePyproject},
	{"Cargo.lock", parseCargoLock},
}

// Load reads the lockfiles that apply to some files: those in their folders and
// above, up to the top of the repository. An empty path stands for the whole
// workspace, which is root and the folders directly in it.
func Load(root string, files ...string) *Project {
	p := &Project{root: root, python: map[string]map[string]distribution{}, modules: map[Package][]string{}}
	p.top = cmp.Or(workspace.FindRoot(root), root)
	read := map[string]bool{}
	for _, file := range files {
		for _, dir := range startingFolders(root, file) {
			for ; workspace.Within(p.top, dir) && !read[dir]; dir = filepath.Dir(dir) {
				read[dir] = true
				p.read(dir)
			}
		}
	}
	return p
}

// startingFolders returns the folders from which to look upwards for a file's lockfiles.
func startingFolders(root, file string) []string {
	if file != "" && !filepath.IsAbs(file) {
		file = filepath.Join(root, file)
	}
	if file != "" && file != root && workspace.Within(root, file) {
		return []string{filepath.Dir(file)}
	}
	folders := []string{root}
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "node_modules" && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, filepath.Join(root, entry.Name()))
		}
	}
	return folders
}

func (p *Project) read(dir string) {
	for _, lockfile := range lockfiles {
		data := readFile(filepath.Join(dir, lockfile.name))
		if data != nil {
			p.add(dir, lockfile.parse(p, dir, data))
		}
	}
}

// add keeps those of a folder's packages that have plain names. A name becomes
// part of a path and of a query, and the repository chose it.
func (p *Project) add(dir string, packages []Package) {
	for _, found := range packages {
		if isPlain(found.Name) && (found.Version == "" || isPlain(found.Version)) {
			found.dir = dir
			found.Public = found.Public && found.Version != ""
			p.Packages = append(p.Packages, found)
		}
	}
}

// maxFile bounds what is read of a lockfile or a manifest.
const maxFile = 64 << 20

// readFile returns a regular file's content without a byte-order mark, or nil.
func readFile(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil
	}
	data, _ := os.ReadFile(path)
	if strings.HasPrefix(string(data[:min(len(data), 3)]), "\uFEFF") {
		return data[3:]
	}
	return data
}

// isPlain reports whether a name or a version is a relative path of ordinary characters.
func isPlain(text string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@/._-+~!"
	return strings.Trim(text, allowed) == "" && !strings.Contains(text, "..") && text != "." && filepath.IsLocal(text)
}
