// Package syntax checks the formats that pillion can parse by itself: Go, JSON,
// YAML, TOML and shell. It runs no program.
package syntax

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Error is the first thing that a parser refused.
type Error struct {
	Line    int // from 1
	Message string
}

func (e *Error) Error() string { return e.Message }

// Reasons why an edit cannot be judged. A parser stops at its first error, so it
// says nothing of what follows.
var (
	ErrAlreadyBroken = errors.New("it did not parse before the change either")
	ErrTemplate      = errors.New("it is a template, which parses only once it is filled in")
)

// A parser returns nil for a text that it accepts.
type parser func(text string) *Error

// Format is a kind of file.
type Format struct {
	Name  string
	parse parser
	// lenient, if set, is a dialect that some files of this name are written in. It
	// judges a file that only it accepted before the edit.
	lenient parser
	// templated says that such files are often templates.
	templated bool
}

var (
	goSource  = &Format{Name: "go syntax", parse: parseGo}
	goTest    = &Format{Name: "go syntax", parse: parseGoTest}
	plainJSON = &Format{Name: "json", parse: parseJSON, lenient: parseJSONC, templated: true}
	jsonc     = &Format{Name: "json", parse: parseJSONC}
	jsonLines = &Format{Name: "json", parse: parseJSONLines}
	yamlFile  = &Format{Name: "yaml", parse: parseYAML, templated: true}
	tomlFile  = &Format{Name: "toml", parse: parseTOML, templated: true}
	script    = &Format{Name: "shell syntax", parse: parseShell}
)

// byName gives the format of files whose names match a pattern. The first match wins.
var byName = []struct {
	format   *Format
	patterns string
}{
	{goTest, "*_test.go"},
	{goSource, "*.go"},
	{jsonc, "*.jsonc *.code-workspace *.code-snippets tsconfig*.json jsconfig*.json devcontainer.json .devcontainer.json " +
		".eslintrc.json .babelrc .swcrc deno.json turbo.json tslint.json typedoc.json api-extractor.json pyrightconfig.json " +
		"appsettings*.json launchSettings.json language-configuration.json bun.lock .oxlintrc.json .markdownlint.json " +
		"nx.json rush.json renovate.json cspell.json .cspell.json"},
	{jsonLines, "*.jsonl *.ndjson"},
	{plainJSON, "*.json *.ipynb *.webmanifest *.geojson *.jsonld *.har *.avsc *.arb *.sarif composer.lock Pipfile.lock flake.lock deno.lock"},
	{yamlFile, "*.yml *.yaml .clang-format .clang-tidy .clangd CITATION.cff"},
	{tomlFile, "*.toml Cargo.lock uv.lock poetry.lock Pipfile"},
	{script, "*.sh *.bash .bashrc .bash_profile .profile .envrc"},
}

// foldersWithComments hold settings of editors, which read JSON with comments.
var foldersWithComments = []string{".vscode", ".zed", ".devcontainer"}

var shebang = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^#!.*[/ ](ba|da|a)?sh\b`) })

// Of returns the format of a file, from its name or its first line. It returns
// nil for any other file.
func Of(file, text string) *Format {
	name := path.Base(file)
	if path.Ext(name) == ".json" && slices.Contains(foldersWithComments, path.Base(path.Dir(file))) {
		return jsonc
	}
	format := formatNamed(name)
	nameDecides := format != nil && format != script
	switch {
	case format == plainJSON && name != "package.json" && strings.Contains(text, `"compilerOptions"`):
		return jsonc // TypeScript's settings can extend a file of any name
	case nameDecides || !strings.HasPrefix(text, "#!"):
		return format
	case shebang().MatchString(text):
		return script
	}
	return nil // a script for another interpreter, whatever its extension
}

func formatNamed(name string) *Format {
	for _, row := range byName {
		for pattern := range strings.FieldsSeq(row.patterns) {
			if matched, _ := path.Match(pattern, name); matched {
				return row.format
			}
		}
	}
	return nil
}

// Check judges an edit from before, which is empty for a new file, to after. It
// returns an *Error if the edit breaks the file, and ErrAlreadyBroken or
// ErrTemplate if it cannot tell.
func (f *Format) Check(before, after string) error {
	failure := f.parse(after)
	if failure == nil {
		return nil
	}
	parsedBefore := strings.TrimSpace(before) == "" || f.parse(before) == nil
	if !parsedBefore && f.lenient != nil {
		failure, parsedBefore = f.lenient(after), f.lenient(before) == nil
	}
	// An edit that breaks a file which parsed, marks and all, is an error in any case.
	markedBefore := parsedBefore && templateMark().MatchString(before)
	switch {
	case failure == nil:
		return nil
	case f.templated && !markedBefore && templateMark().MatchString(after):
		return ErrTemplate
	case !parsedBefore:
		return ErrAlreadyBroken
	}
	return failure
}

// templateMark matches a tag of Go templates, Jinja or ERB that is not at the
// start of a quoted string. It leaves out ${{ }} of GitHub's workflows, which is plain YAML.
var templateMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^$"'])(\{\{[^"].*\}\}|\{%.*%\}|<%.*%>)`) })
