package langserver

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A compiler is a program that is run once for each answer.
type compiler struct {
	installed
	language *language
	place    Place
	tree     *tree
}

// output is what a run of a compiler printed.
type output struct {
	stdout, stderr string
	exitCode       int
}

func (o output) failure() error { return exitError(o.exitCode, []byte(o.stderr+o.stdout)) }

// run runs the compiler in a folder, with args in place of its usual arguments.
func (c compiler) run(ctx context.Context, dir string, args ...string) (output, error) {
	var stdout, stderr bytes.Buffer
	code, err := c.place.Run(ctx, Command{Argv: append([]string{c.path}, args...), Dir: dir, Env: c.env, Stdout: &stdout, Stderr: &stderr})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return output{stdout.String(), stderr.String(), code}, err
}

// rel returns the workspace's name for a path that a compiler in dir printed.
func (c compiler) rel(dir, file string) (string, bool) {
	if !filepath.IsAbs(file) {
		file = filepath.Join(c.place.Root(), dir, file)
	}
	return relativeTo(c.place.Root(), file)
}

// A compiled project is the outcome of one run.
type compiled struct {
	findings []finding
	sources  map[string]bool // the files that it read; nil if it stopped at errors
}

// eachProject compiles the projects that some files belong to: for each, the nearest
// folder above with a manifest. A source file that no run reads is skipped, for the reason given.
func (c compiler) eachProject(files []string, manifest, unread string, compile func(dir string) (compiled, error)) (report, error) {
	var r report
	projects := map[string]compiled{}
	for _, file := range files {
		dirs := c.tree.above(path.Dir(file), manifest)
		if len(dirs) == 0 {
			r.skip(file, c.name+" needs a "+manifest+" in the workspace, above the file")
			continue
		}
		project, done := projects[dirs[0]]
		if !done {
			var err error
			project, err = compile(dirs[0])
			if err != nil {
				return r, err
			}
			projects[dirs[0]] = project
			for _, f := range project.findings {
				if !slices.Contains(r.findings, f) {
					r.findings = append(r.findings, f)
				}
			}
		}
		if project.sources != nil && !project.sources[file] && c.language.isSource(file) && c.tree.has(file) {
			r.skip(file, unread)
		}
	}
	_, r.topLevel = projects["."]
	r.topLevel = r.topLevel && len(projects) == 1
	return r, nil
}

// masksAll says that any error may hide others, as with a compiler that stops at the first ones.
func masksAll(finding, string) bool { return true }

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func goVet() *program {
	return &program{
		name: "go vet", command: "go", env: goOffline, wholeProject: true,
		// Naming one analyzer turns the others off, which leaves the compiler's own errors.
		args:    []string{"vet", "-buildtag", "./..."},
		compile: runGoVet, unresolved: isMissingGoModule, masks: masksAll,
	}
}

var goErrorPattern = pattern(`(?m)^(?:vet(?:\.exe)?: )?(\S.*?\.(?:go|mod)):(\d+)(?::(\d+))?: (.*(?:\n\t.*)*)`)

// goErrors returns the errors that the go command has printed in dir.
func (c compiler) goErrors(dir, printed string) (findings []finding) {
	for _, m := range goErrorPattern().FindAllStringSubmatch(printed, -1) {
		if file, ok := c.rel(dir, m[1]); ok {
			findings = append(findings, finding{path: file, line: number(m[2]), column: number(m[3]), message: m[4]})
		}
	}
	return findings
}

func runGoVet(ctx context.Context, c compiler, files []string) (report, error) {
	return c.eachProject(files, "go.mod", "a build tag or its folder's name excludes it from go vet", func(dir string) (compiled, error) {
		var result compiled
		siblings, err := c.goWorkPatterns(ctx, dir)
		if err != nil {
			return result, err
		}
		out, err := c.run(ctx, dir, slices.Concat(c.args, siblings)...)
		if err != nil {
			return result, err
		}
		result.findings = c.goErrors(dir, out.stderr)
		if len(result.findings) > 0 {
			return result, nil
		}
		if out.exitCode != 0 {
			return result, out.failure()
		}
		format := `{{$dir := .Dir}}`
		for _, list := range []string{"GoFiles", "CgoFiles", "TestGoFiles", "XTestGoFiles"} {
			format += `{{range .` + list + `}}{{$dir}}/{{println .}}{{end}}`
		}
		out, err = c.run(ctx, dir, "list", "-e", "-f", format, "./...")
		result.sources = c.listed(dir, strings.Split(out.stdout, "\n"))
		return result, err
	})
}

// goWorkPatterns returns a pattern for the packages of each module in the go.work above dir, if there is one.
func (c compiler) goWorkPatterns(ctx context.Context, dir string) ([]string, error) {
	if len(c.tree.above(dir, "go.work")) == 0 {
		return nil, nil
	}
	out, err := c.run(ctx, dir, "list", "-m", "-f", "{{.Dir}}/...")
	if err != nil {
		return nil, err
	}
	if out.exitCode != 0 {
		return nil, out.failure()
	}
	return strings.Split(strings.TrimSpace(out.stdout), "\n"), nil
}

// listed returns the workspace's files among some paths.
func (c compiler) listed(dir string, paths []string) map[string]bool {
	files := map[string]bool{}
	for _, listed := range paths {
		if file, ok := c.rel(dir, strings.TrimSpace(listed)); ok {
			files[file] = true
		}
	}
	return files
}

// pythonScript compiles each file that it is given, and runs none.
const pythonScript = `
import json, sys, warnings
warnings.simplefilter("ignore")
errors = []
for path in sys.argv[1:]:
    try:
        with open(path, "rb") as file:
            compile(file.read(), path, "exec", dont_inherit=True)
    except SyntaxError as error:
        errors.append({"path": path, "line": error.lineno or 1, "message": error.msg})
json.dump(errors, sys.stdout)
`

func pythonParser(command string) *program {
	return &program{
		name: "python syntax", command: command, args: []string{"-I", "-S"}, syntaxOnly: true,
		compile: runPython,
		masks:   func(f finding, changed string) bool { return f.path == changed },
	}
}

func runPython(ctx context.Context, c compiler, files []string) (report, error) {
	var r report
	for batch := range slices.Chunk(files, 200) { // a command line has a limit
		out, err := c.run(ctx, ".", slices.Concat(c.args, []string{"-c", pythonScript}, batch)...)
		if err != nil {
			return r, err
		}
		var failures []struct {
			Path, Message string
			Line          int
		}
		if err := json.Unmarshal([]byte(out.stdout), &failures); err != nil {
			return r, out.failure()
		}
		for _, f := range failures {
			r.findings = append(r.findings, finding{path: f.Path, line: f.Line, message: f.Message})
		}
	}
	return r, nil
}
