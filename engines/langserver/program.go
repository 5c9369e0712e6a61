package langserver

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

// A program is a language server or a compiler, and how to ask it for errors.
type program struct {
	name    string // for the user
	command string
	args    []string
	env     []string
	// fits, if set, looks at an installed command and says whether it is this program.
	fits func(installed string) bool
	// runsProjectCode says that files in the repository can make it run anything.
	runsProjectCode bool
	// wholeProject says that it finds errors in dependents without being asked about them.
	wholeProject bool
	// syntaxOnly says that it looks at each file alone.
	syntaxOnly bool

	// One of these two is set.
	server  *dialect
	compile func(ctx context.Context, c compiler, files []string) (report, error)

	// unresolved, if set, tells the errors that say that an import was not found.
	unresolved func(finding) bool
	// masks, if set, says whether an error keeps it from finding those of a changed file.
	masks func(f finding, changed string) bool
}

// A finding is one error, as a program reports it.
type finding struct {
	path         string // relative to the root
	line, column int    // from 1
	code         string
	message      string
}

// A report is a program's answer about some files.
type report struct {
	findings []finding
	skipped  map[string]string // why it did not check a file
	// doubts has the findings that may be false because the program does not know how their file is built, each with the reason.
	doubts map[finding]string
	// topLevel says that it is about the whole project at the workspace's root, and no other.
	topLevel bool
	// outdated says that the server may have missed a change, which a new one would see.
	outdated bool
}

func (r *report) skip(file, why string) {
	if r.skipped == nil {
		r.skipped = map[string]string{}
	}
	r.skipped[file] = why
}

// doubt notes why the findings in a file, other than those that are sure, may be no errors.
func (r *report) doubt(file, why string, isSure func(finding) bool) {
	if r.doubts == nil {
		r.doubts = map[finding]string{}
	}
	for _, f := range r.findings {
		if f.path == file && !isSure(f) {
			r.doubts[f] = why
		}
	}
}

// filesWithErrors returns the files that have findings, sorted.
func (r *report) filesWithErrors() []string {
	files := map[string]bool{}
	for _, f := range r.findings {
		files[f.path] = true
	}
	return slices.Sorted(maps.Keys(files))
}

// installed is a program that was found on this machine.
type installed struct {
	*program
	path string
	// searchPath is what its dialect's function of that name gave, once it is started.
	searchPath []string
}

func (i installed) argv() []string { return append([]string{i.path}, i.args...) }

// needsTrust reports whether running it can run code of the workspace at root.
func (i installed) needsTrust(root string) bool {
	target, _ := filepath.EvalSymlinks(i.path)
	return i.runsProjectCode || workspace.Within(root, i.path) || workspace.Within(root, target)
}

// projectBins are where a project keeps its own tools, which know its code best.
var projectBins = []string{"node_modules/.bin", ".venv/bin", "venv/bin", ".venv/Scripts"}

// homeBins are where installers put tools. An editor's PATH often lacks them.
var homeBins = []string{"go/bin", ".cargo/bin", ".local/bin"}

// installedFor returns the language's programs that can be found for a file, the best first.
func (l *language) installedFor(root, file string) []installed {
	var found []installed
	for _, p := range l.programs {
		at := locate(p.command, root, path.Dir(file))
		if at != "" && (p.fits == nil || p.fits(at)) {
			found = append(found, installed{program: p, path: at})
		}
	}
	return found
}

// programsOutside returns the paths of the languages' programs that are not the workspace's own.
func programsOutside(root string, languages []*language) []string {
	var paths []string
	for _, l := range languages {
		for _, p := range l.installedFor(root, ".") {
			if !workspace.Within(root, p.path) {
				paths = append(paths, p.path)
			}
		}
	}
	return paths
}

// locate returns the absolute path of a command, or "". It looks in the project
// from dir upwards, then on PATH, then in the home folder.
func locate(command, root, dir string) string {
	command = workspace.ExpandHome(command)
	var candidates []string
	switch {
	case filepath.IsAbs(command):
		candidates = []string{command}
	case filepath.Base(command) != command:
		candidates = []string{filepath.Join(root, command)}
	default:
		for _, folder := range upwards(dir) {
			for _, bin := range projectBins {
				candidates = append(candidates, filepath.Join(root, folder, bin, command))
			}
		}
		candidates = append(candidates, command)
		if home, err := os.UserHomeDir(); err == nil {
			for _, bin := range homeBins {
				candidates = append(candidates, filepath.Join(home, bin, command))
			}
		}
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	return ""
}

// upwards returns a relative folder and each one above it, ending with ".".
func upwards(dir string) []string {
	folders := []string{dir}
	for dir != "." && dir != "/" {
		dir = path.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}

// commandLine returns what the user is asked to trust.
func (i installed) commandLine() string { return strings.Join(i.argv(), " ") }
