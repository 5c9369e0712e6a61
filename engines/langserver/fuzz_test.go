package langserver

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

// rootOnly is a place of which only the root is asked for.
type rootOnly struct{ Place }

func (rootOnly) Root() string { return filepath.FromSlash("/project") }

func FuzzCompilerOutput(f *testing.F) {
	f.Add("vet: ./a.go:3:1: undefined: x\n\tmore\n../b.go:1: outside\n")
	f.Add("src/a.ts(1,2): error TS2307: Cannot find module 'x'.\n  more\n")
	f.Add(`{"message": {"level": "error", "spans": [` +
		`{"file_name": "/std.rs", "is_primary": true, "expansion": {"span": {"file_name": "a.rs"}}}]}}`)
	c := compiler{place: rootOnly{}}
	f.Fuzz(func(t *testing.T, printed string) {
		findings := append(c.goErrors(".", printed), c.tscErrors(printed)...)
		var m cargoMessage
		if json.Unmarshal([]byte(printed), &m) == nil {
			if found, ok := c.rustError(c.place.Root(), m); ok {
				findings = append(findings, found)
			}
		}
		for _, found := range findings {
			if !filepath.IsLocal(found.path) {
				t.Errorf("an error in %q", found.path)
			}
		}
	})
}

func FuzzImports(f *testing.F) {
	f.Add("import {a} from './b.js'\nfrom a import (b,\nc)\n#include <d.h>\n//go:embed all:e \"f g\" `h`\n")
	f.Fuzz(func(t *testing.T, source string) {
		for _, rule := range []importRule{scriptImports, pythonImports, includes, mentions} {
			for _, name := range rule.names(source) {
				if name != strings.ToLower(name) {
					t.Errorf("%q would match no file", name)
				}
			}
		}
		for _, e := range embedsIn(source) {
			if !strings.Contains(strings.Split(source, "\n")[e.line-1], "//go:embed") {
				t.Errorf("line %d embeds %q", e.line, e.pattern)
			}
		}
	})
}

func FuzzServerEdits(f *testing.F) {
	f.Add("é🙂\r\nb\n", `[{"range": {"start": {"line": 0, "character": 2}, "end": {"line": 9, "character": 0}}, "newText": "x"}]`)
	f.Add("ab\n", `[{"range": {"start": {"line": 0, "character": 2}, "end": {"line": 0, "character": 0}}, "newText": "x"}]`)
	f.Fuzz(func(t *testing.T, content, answer string) {
		var edits []textEdit
		if json.Unmarshal([]byte(answer), &edits) != nil {
			return
		}
		edited, err := applyEdits(content, edits)
		longest := len(content)
		for _, edit := range edits {
			longest += len(edit.NewText)
		}
		if err == nil && len(edited) > longest {
			t.Errorf("%q became %q", content, edited)
		}
	})
}
