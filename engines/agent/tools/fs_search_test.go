package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/workspace"
)

func TestSearchWithContextOrForFiles(t *testing.T) {
	r := newFileRig(t, tree{"a.go": "1\nhit\nhit\n4\n5\n6\n7\nhit", "sub/b.go": "hit\n2\n", "sub/c.txt": "", "n.ipynb": sampleNotebook})
	r.ok("fs_apply_patch", "patch", "*** Add File: new/d.go\n+d\n*** Delete File: sub/c.txt\n")
	for want, args := range map[string][]any{
		"a.go-1-1\na.go:2:hit\na.go:3:hit\na.go-4-4\n--\na.go-7-7\na.go:8:hit\n" +
			"--\nsub/b.go:1:hit\nsub/b.go-2-2\n": {"query", "hit", "context", 1},

		"a.go\nnew/d.go\nsub/b.go\n": {"glob", "*.go"},
		"sub/b.go\n":                 {"glob", "**/*", "path", "sub"},
		"n.ipynb:5:print(a)\n":       {"query", "print|iVBOR"},
	} {
		if diff := cmp.Diff(want, r.ok("fs_search", args...)); diff != "" {
			t.Errorf("%v: %s", args, diff)
		}
	}
	r.fails("give a query", "fs_search", "path", "sub")
}

func TestASearchSaysWhatItLeftOut(t *testing.T) {
	r := newFileRig(t, tree{
		".gitignore": "out\nclone\n", "out/a": "word\n", "clone/.git/HEAD": "", "clone/a": "word\n", ".env": "word\n", "huge": "",
		"stray.js": strings.Repeat("// text\n", 20) + "word\x00\n",
	})
	if err := os.Symlink(testenv.TempDir(t), filepath.Join(r.dir, "link")); err != nil {
		t.Skip(err)
	}
	testenv.WriteFiles(t, r.dir, tree{"huge": strings.Repeat("x", workspace.MaxFileSize+1)})
	const (
		always = "[not searched (a link out of the workspace): link; give one as path to search it]\n" +
			"[not searched (an ignored repository): clone/; give one as path to search it]\n"
		ignored = "[not searched (ignored): out/; give one as path to search it]\n"
		rest    = "[not searched (may hold secrets): .env]\n[not searched (too large): huge]\n"
	)
	for query, want := range map[string]string{"word": "stray.js:21:word\x00\n" + always + rest,
		"absent": "[no match]\n" + always + ignored + rest} {
		if diff := cmp.Diff(want, r.ok("fs_search", "query", query)); diff != "" {
			t.Error(diff)
		}
	}
	if got := r.ok("fs_search", "query", "word", "path", "clone"); got != "clone/a:1:word\n" {
		t.Errorf("by name: %q", got)
	}
}

// BenchmarkPatchOfManyFiles shows whether ten times the files take ten times as long.
func BenchmarkPatchOfManyFiles(b *testing.B) {
	for _, n := range []int{900, 9000} {
		b.Run(fmt.Sprint("files=", n), func(b *testing.B) {
			dir, files := testenv.TempDir(b), tree{}
			var patch strings.Builder
			for i := range n / 2 {
				files[fmt.Sprint("src/old", i)] = fmt.Sprintln(i)
				fmt.Fprintf(&patch, "*** Update File: src/old%d\n-%[1]d\n+changed\n*** Add File: src/new%[1]d\n+new\n", i)
			}
			testenv.WriteFiles(b, dir, files)
			ws, err := workspace.Open(dir, workspace.Options{})
			if err != nil {
				b.Fatal(err)
			}
			args := encodeJSON(map[string]string{"patch": patch.String()})
			for b.Loop() {
				tools := Files(NewViewer(ws.NewDraft()), nil)
				if _, err := tools[len(tools)-1].Run(b.Context(), args); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestASkillsHeaderAsPeopleTypeIt(t *testing.T) {
	for name, header := range map[string]string{
		"plain":                "---\nname: pdf\ndescription: Fill in: forms\n---\n",
		"quoted":               "---\nname: \"pdf\"\ndescription: 'Fill in: forms'\n---\n",
		"folded":               "---\nname: pdf\ndescription: >\n  Fill in:\n  forms\n---\n",
		"no-break spaces":      "---\u00a0\nname:\u00a0pdf\ndescription:\u00a0>\n\u00a0\u00a0Fill\u00a0in: forms\n---\n",
		"a mark and CRLF":      "\ufeff---\r\nname: pdf\r\ndescription: \"Fill in: forms\"\r\n---\r\n",
		"a tab and a blank":    "\n---\nname:\tpdf\ndescription: Fill in:\n\tforms\nmetadata:\n\tname: other\n---\n",
		"a space of no width":  "---\n\u200bname: pdf\ndescription:\u3000\"Fill in: forms\"\n---\n",
		"another key is wrong": "---\nname: \"pdf\"\ndescription: \"Fill in: forms\"\nargument-hint: [a] [b]\n---\n",
	} {
		dir := testenv.TempDir(t)
		testenv.WriteFiles(t, dir, tree{"folder/SKILL.md": header + "Steps.\n"})
		if got := FindSkills([]string{dir}); len(got) != 1 || got[0].Name != "pdf" || got[0].Description != "Fill in: forms" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
