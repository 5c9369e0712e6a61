package shell

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"mvdan.cc/sh/v3/syntax"
)

// An ecosystem is a family of package managers that install into a folder. Go and
// Cargo are none: a build takes exactly the versions that its files name.
type ecosystem string

const (
	node   ecosystem = "node"
	python ecosystem = "python"
)

// installers maps each lock file to the command that installs what it lists.
var installers = map[string]struct {
	ecosystem
	command string
}{
	"package-lock.json": {node, "npm install"},
	"pnpm-lock.yaml":    {node, "pnpm install"},
	"yarn.lock":         {node, "yarn install"},
	"bun.lock":          {node, "bun install"},
	"uv.lock":           {python, "uv sync"},
	"poetry.lock":       {python, "poetry install"},
	"pdm.lock":          {python, "pdm install"},
	"Pipfile.lock":      {python, "pipenv install --dev"},
}

// fetcher returns the command that downloads what a lock file of Go or Cargo lists, or "".
func fetcher(rel string) string {
	return map[string]string{"go.sum": "go mod download", "Cargo.lock": "cargo fetch"}[path.Base(rel)]
}

// manifestOf returns the ecosystem whose dependencies a file lists, or "".
func manifestOf(rel string) ecosystem {
	name := path.Base(rel)
	switch {
	case name == "package.json":
		return node
	case name == "pyproject.toml", name == "Pipfile", isRequirements(rel):
		return python
	}
	return installers[name].ecosystem
}

// isRequirements reports whether a file is named as pip's lists are: requirements-dev.txt, dev-requirements.txt or requirements/dev.txt.
func isRequirements(rel string) bool {
	stem, isText := strings.CutSuffix(path.Base(rel), ".txt")
	named := strings.HasPrefix(stem, "requirements") || strings.HasSuffix(stem, "requirements")
	return isText && (named || path.Base(path.Dir(rel)) == "requirements")
}

// Dependencies returns the part of a file's text that decides which packages are
// installed. It is empty for a file that has no say in that.
func Dependencies(rel, text string) string {
	if manifestOf(rel) == "" {
		return ""
	}
	var fields map[string]any
	switch path.Base(rel) {
	case "package.json":
		_ = json.Unmarshal([]byte(text), &fields) // a broken file lists nothing
		return pick(fields, "dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions")
	case "package-lock.json": // its entry for the project itself changes with every release
		_ = json.Unmarshal([]byte(text), &fields)
		packages, _ := fields["packages"].(map[string]any)
		delete(packages, "")
		return pick(fields, "packages", "dependencies")
	case "pyproject.toml":
		_ = toml.Unmarshal([]byte(text), &fields)
		project, _ := fields["project"].(map[string]any)
		tools, _ := fields["tool"].(map[string]any)
		poetry, _ := tools["poetry"].(map[string]any)
		return pick(project, "dependencies", "optional-dependencies") + pick(fields, "dependency-groups") +
			pick(poetry, "dependencies", "dev-dependencies", "group")
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line := strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func pick(fields map[string]any, names ...string) string {
	var picked strings.Builder
	for _, name := range names {
		if value, ok := fields[name]; ok {
			fmt.Fprint(&picked, name, value)
		}
	}
	return picked.String()
}

// installCommand returns what installs the dependencies that a manifest lists, to be run at the root. It may be empty.
func installCommand(root, rel string) string {
	dir, name := path.Split(rel)
	if path.Ext(name) == ".txt" {
		pip := "python3 -m pip"
		for _, venv := range []string{path.Join(dir, ".venv"), path.Join(dir, "venv"), ".venv", "venv"} {
			if _, err := os.Stat(filepath.Join(root, venv, "bin", "pip")); err == nil {
				pip = quote(venv + "/bin/pip")
				break
			}
		}
		return pip + " install -r " + quote(rel)
	}
	for folder := path.Clean(dir); ; folder = path.Dir(folder) {
		for lock, installer := range installers {
			_, err := os.Stat(filepath.Join(root, folder, lock))
			if err == nil && installer.ecosystem == manifestOf(rel) {
				return inFolder(folder, installer.command)
			}
		}
		if folder == "." {
			break
		}
	}
	if name == "package.json" {
		return inFolder(path.Clean(dir), "npm install")
	}
	return ""
}

func inFolder(dir, command string) string {
	if dir == "." || dir == "" {
		return command
	}
	return "(cd " + quote(dir) + " && " + command + ")"
}

func quote(word string) string {
	quoted, _ := syntax.Quote(word, syntax.LangPOSIX)
	return quoted
}

// calls returns the words of each simple command in a script, as they are written.
func calls(script string) [][]string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var all [][]string
	for n := range syntax.Preorder(file) {
		call, ok := n.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, script[word.Pos().Offset():word.End().Offset()])
		}
		all = append(all, words)
	}
	return all
}

// programOf returns the program that a call runs and its arguments. It looks past one that only starts another, such as env.
func programOf(words []string) (program string, args []string) {
	starters := strings.Fields("env timeout nice nohup exec command xvfb-run corepack")
	for i, word := range words {
		program, args = strings.Trim(word, `"'`), words[i+1:]
		forStarter := i > 0 && (strings.Contains(word, "=") || strings.IndexAny(word, "-0123456789") == 0)
		if !forStarter && !slices.Contains(starters, path.Base(program)) {
			break
		}
	}
	return program, args
}

// unversioned returns a program's name without its folder and version: pip for .venv/bin/pip3.
func unversioned(program string) string { return strings.TrimRight(path.Base(program), "0123456789.") }

// installedBy returns the ecosystem in which a call installs or removes packages, or "".
func installedBy(words []string) ecosystem {
	file, args := programOf(words)
	program := unversioned(file)
	has := func(verbs string) bool {
		return slices.ContainsFunc(strings.Fields(verbs), func(verb string) bool { return slices.Contains(args, verb) })
	}
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		changes := has("install i ci add uninstall remove rm un update up upgrade dedupe") || program == "yarn" && len(args) == 0
		if changes && !has("run exec --dry-run --package-lock-only --lockfile-only") {
			return node
		}
	case "pip", "python":
		if has("install uninstall") && (program == "pip" || has("pip")) && !has("--dry-run") {
			return python
		}
	case "uv", "poetry", "pdm", "pipenv":
		if has("install uninstall add remove sync update") && !has("run --dry-run --no-sync") {
			return python
		}
	}
	return ""
}

// installsOnly returns a script's installs with the steps that prepare them, and without all else that it does.
func installsOnly(script string) string {
	var steps []string
	needed := 0
	for _, words := range calls(script) {
		prepares := slices.Contains([]string{"cd", "source", "."}, words[0]) || slices.Index(words, "venv") > 0 && len(words) <= 5
		if installedBy(words) == "" && !prepares {
			continue
		}
		steps = append(steps, strings.Join(words, " "))
		if installedBy(words) != "" {
			needed = len(steps)
		}
	}
	return strings.Join(steps[:needed], " && ")
}

// uses reports whether a script may run code of an ecosystem, and whether it installs what that needs first.
func uses(script string, e ecosystem) (runs, installs bool) {
	programs := map[ecosystem]string{
		node:   "node npm npx pnpm yarn bun bunx vitest jest tsc eslint mocha turbo nx ng",
		python: "python pytest mypy pyright uv poetry pdm pipenv coverage django-admin",
	}
	for _, words := range calls(script) {
		file, _ := programOf(words)
		program := unversioned(file)
		belongsTo := func(e ecosystem) bool { return slices.Contains(strings.Fields(programs[e]), program) }
		isProjectsOwn := strings.Contains(file, "/") && !path.IsAbs(file) && !belongsTo(node) && !belongsTo(python)
		mayRunAnything := isProjectsOwn || slices.Contains(strings.Fields("make just task mise sh bash zsh"), program)
		runs = runs || mayRunAnything || belongsTo(e)
		syncsByItself := e == python && program == "uv" && !slices.Contains(words, "--no-sync")
		installs = installs || syncsByItself || installedBy(words) == e
	}
	return runs, installs
}
