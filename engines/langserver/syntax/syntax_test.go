package syntax

import (
	"errors"
	"fmt"
	"testing"
)

func TestCheck(t *testing.T) {
	for _, c := range []struct{ name, file, before, after, want string }{
		{"Go", "a.go", "package a\n", "package a\n\nfunc f() int {\n\treturn 2 +\n}\n", "line 5"},
		{"good Go", "a.go", "", "package a\n", "fine"},
		{"a test with two parameters", "a_test.go", "", "package a\n\nfunc TestA(n int, t *testing.T) {}\n", "line 3"},
		{"a benchmark that takes a T", "a_test.go", "", "package a\nfunc Benchmark(t *testing.T) {}\n", "line 2"},
		{"good tests", "a_test.go", "", "package a\nfunc TestMain(*testing.M) {}\nfunc Testify() {}\nfunc (s) TestA() {}\n", "fine"},
		{"a trailing comma", "package.json", "{}", "{\n\"a\": 1,\n}", "line 3"},
		{"a comment in plain JSON", "a.json", "", "// no\n{}", "line 1"},
		{"empty JSON", "a.json", "{}", "", "line 1"},
		{"doubled braces are no template", "a.json", "{}", `{{"a": {"b": 1}}`, "line 1"},
		{"comments by name", "tsconfig.base.json", "", "{\n// yes\n\"a\": 1,\n} // end", "fine"},
		{"comments by folder", "x/.vscode/settings.json", "{}", "{/* yes */}", "fine"},
		{"comments by habit", "a.json", "// old\n{}", "// old\n{\"a\": 1,}", "fine"},
		{"broken with comments", "a.json", "// old\n{}", "// old\n{\"a\" 1}", "line 2"},
		{"a notebook", "a.ipynb", "{}", "{\n\"cells\": [\n", "line 2"},
		{"JSON lines", "a.jsonl", "", "{}\n\n[1]\n{\n", "line 4"},
		{"broken before", "a.json", "{", "{ {", "already broken"},
		{"mended", "a.json", "{", "{}", "fine"},
		{"YAML", "a.yml", "a: 1\n", "a: 1\n b: 2\n", "line 2"},
		{"a repeated key", "a.yaml", "a: 1\n", "a: 1\nb: 2\na: 3\n", "line 3"},
		{"a later document", "a.yml", "", "a: 1\n---\nb: c: d\n", "line 3"},
		{"tags and anchors", "a.yml", "", "a: &x {k: !Ref b}\nc:\n  <<: *x\n  d: !GetAtt [e, f]\n", "fine"},
		{"CRLF", "a.yml", "", "a: 1\r\nb:\r\n  - 2\r\n", "fine"},
		{"Helm", "templates/a.yaml", "", "{{- if .Values.on }}\na: {{ .Values.a }}\n{{- end }}\n", "template"},
		{"a workflow is no template", "ci.yml", "", "a: ${{ x }}\n b: 2\n", "line 2"},
		{"Ansible parses", "a.yml", "a: x {{ y }}\n", "a: x {{ y }}\n b: 2\n", "line 2"},
		{"TOML", "Cargo.toml", "", "[a]\nb = \n", "line 2"},
		{"a repeated table", "a.toml", "", "[a]\n[a]\n", "line 2"},
		{"shell", "a.sh", "", "echo\nif true; then\n", "line 2"},
		{"a shebang", "bin/run", "", "#!/usr/bin/env bash\na=(1 2)\necho \"\n", "line 3"},
		{"zsh is not bash", "bin/run", "", "#!/bin/zsh\n", "no format"},
		{"zsh in a .sh file", "a.sh", "", "#!/usr/bin/env zsh\nfor f (*) echo $f\n", "no format"},
		{"a shared tsconfig", "config/base.json", "{}", "{\n// yes\n\"compilerOptions\": {}}", "fine"},
		{"a manifest that holds a tsconfig", "package.json", "{}", `{"ts-node": {"compilerOptions": {}},}`, "line 1"},
		{"YAML 1.2", "a.yaml", "", "%YAML 1.2\n---\na: 1\n", "fine"},
		{"prose", "a.md", "", "{", "no format"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := outcome(c.file, c.before, c.after); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func outcome(file, before, after string) string {
	format := Of(file, after)
	if format == nil {
		return "no format"
	}
	err := format.Check(before, after)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Message != "" {
		return fmt.Sprint("line ", failure.Line)
	}
	return map[error]string{nil: "fine", ErrTemplate: "template", ErrAlreadyBroken: "already broken"}[err]
}
