package langserver

import (
	"context"
	"errors"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/workspace"
)

// withoutPrograms makes a machine on which nothing is installed.
func withoutPrograms(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
}

func TestWithNothingInstalled(t *testing.T) {
	withoutPrograms(t)
	r := newRig(t, files{"a.json": "{}\n", "a.go": "package a\n", "old.yml": "a: [\n", "a.lua": "x = 1\n"}, nil)
	r.Open = func(context.Context, []string) (Place, error) { return nil, errors.New("no place should be needed") }
	for _, c := range []editCase{
		{"prose", files{"README.md": "{", "LICENSE": "x", ".gitignore": "x", "notes.txt": "x"}, "none"},
		{"a picture", files{"a.png": "\x89PNG\x00\x01"}, "none"},
		{"data", files{"a.json": "[]", "b.toml": "a = 1\n", "README.md": "x"}, "clean"},
		{"broken data", files{"a.json": "{\n,\n}"}, "a.json:2"},
		{"deleted data", files{"a.json": gone}, "none"},
		{"data that never parsed", files{"old.yml": "a: [[\n"}, "?old.yml"},
		{"Go", files{"a.go": "package a\n\nvar x = 1\n"}, "clean"},
		{"broken Go", files{"a.go": "package a\n\nfunc f() int { return 2 + }\n", "b.go": "package a\n"}, "a.go:3 ?b.go"},
		{"deleted Go", files{"a.go": gone}, "?a.go"},
		{"a manifest", files{"package.json": "{}"}, "clean"},
		{"one file of two", files{"a.json": "[]", "a.py": "x = 1\n"}, "?a.py"},
		{"an unknown language", files{"a.lua": "x = 2\n", "Makefile": "all:\n"}, "?Makefile ?a.lua"},
		{"a script", files{"bin/run": "#!/bin/sh\nif\n"}, "bin/run:2"},
	} {
		r.want(c.name, c.edits, c.want)
	}
	if why := r.diagnose(files{"a.ts": "x"}).Unchecked[0].Why; !strings.Contains(why, "npm install") {
		t.Errorf("the reason does not say what to install: %q", why)
	}
	if r.HasServer("a.go") {
		t.Error("it has a server")
	}
	r.Settings.Diagnostics = false
	r.want("turned off", files{"a.json": "{"}, "none")
}

func TestOnlyAddedErrorsCount(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, edits files
		want          string
	}{
		{"shifted", files{"a.x": "BAD\n"}, files{"a.x": "new\nBAD\n"}, "clean"},
		{"its line is edited", files{"a.x": "one\nBAD\n"}, files{"a.x": "one\nstill BAD\n"}, "clean"},
		{"one is fixed and its like is added", files{"a.x": "1 BAD\nb\nc\nd\n"}, files{"a.x": "1\nb\nc\n2 BAD\n"}, "a.x:4"},
		{"it moves to another file", files{"a.x": "1\nBAD\n"}, files{"a.x": "1\n", "b.x": "BAD\n"}, "clean"},
		{"it is copied to another file", files{"a.x": "1\nBAD\n"}, files{"a.x": "2\nBAD\n", "b.x": "BAD\n"}, "b.x:1"},
		{"its file moves", files{"a.x": "1\nBAD\n"}, files{"a.x>d/b.x": "0\n1\nBAD\n"}, "clean"},
		{"it is in a dependent", files{"a.x": "1\n", "b.x": "use a\nBAD\n"}, files{"a.x": "2\n"}, "clean"},
		{"a warning", files{"a.x": "1\n"}, files{"a.x": "ODD\n"}, "clean"},
		{"CRLF", files{"a.x": "1\r\nBAD\r\n"}, files{"a.x": "0\r\n1\r\nBAD\r\n2 BAD\r\n"}, "a.x:4"},
	} {
		t.Run(c.name, func(t *testing.T) { newRig(t, c.before, fake(t, "pull")).want(c.name, c.edits, c.want) })
	}
}

func TestWhatTheUserTypesIsNotTheDrafts(t *testing.T) {
	r := newRig(t, files{"a.x": "BAD\n", "b.x": "use a\n"}, fake(t, "pull"))
	d := r.draft(files{"a.x": "BAD\nmore\n"})
	testenv.WriteFiles(t, r.root, files{"a.x": "mended\n"})
	r.buffers.Set(workspace.Buffer{Path: r.Workspace.Abs("b.x"), Text: "use a\nBAD\n", Dirty: true})
	if got := r.Diagnose(t.Context(), d); brief(got) != "clean" {
		t.Errorf("%+v", got)
	}
}
