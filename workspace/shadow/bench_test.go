//go:build unix

package shadow

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
)

// goSources returns a fixture on a copy of Go's source tree, which has some 11,000 files.
func goSources(b *testing.B, only Mechanism) *fixture {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	root := filepath.Join(testenv.TempDir(b), "src")
	if err := os.CopyFS(root, os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))); err != nil {
		b.Fatal(err)
	}
	return fixtureAt(b, only, root)
}

// BenchmarkShadow times the steps of a shadow. x-find compares each with find(1) listing the tree once.
func BenchmarkShadow(b *testing.B) {
	edit := Command{Script: "echo // >> fmt/print.go", Harvest: true}
	for _, mechanism := range []Mechanism{Overlay, Mirror} {
		b.Run(string(mechanism), func(b *testing.B) {
			f := goSources(b, mechanism)
			ws := f.draft.Workspace()
			measure := func(name string, step func()) {
				b.Run(name, func(b *testing.B) {
					step()
					testenv.Versus(b, "find", step, func() { f.must(exec.Command("find", f.root).Run()) })
				})
			}
			// Each of these starts as a new process would, without a survey of the tree.
			open := func() *View {
				f.shadow = New(ws, f.shadow.cache, mechanism)
				s := f.open(Options{})
				_, err := s.Sync(b.Context(), f.draft)
				f.must(err)
				return s
			}
			measure("open-and-close", func() { open().Close() })
			if mechanism == Overlay { // each further mirror would be a new copy
				measure("open", func() { open() })
			}
			measure("stage", func() {
				r, err := New(ws, f.shadow.cache, mechanism).Run(b.Context(), ws.NewDraft(), Options{User: true, Env: f.env}, edit)
				f.must(err)
				f.equal("changed", r.Changed, "[fmt/print.go]")
			})
			s := f.open(Options{})
			measure("further-command", func() {
				r, err := s.Run(b.Context(), f.draft, edit)
				f.must(err)
				f.equal("changed", r.Changed, "[fmt/print.go]")
			})
		})
	}
}

// BenchmarkWarmTests compares tests that have nothing to build in a sealed shadow with the same outside.
func BenchmarkWarmTests(b *testing.B) {
	for name, c := range map[string]struct {
		script string
		files  map[string]string
	}{
		"go": {"go test -count=1 -vet=off ./...", map[string]string{
			"go.mod": "module calc\n\ngo 1.22\n", "calc_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestNothing(*testing.T) {}\n",
		}},
		"cargo": {"cargo test -q --offline", map[string]string{
			"Cargo.toml": "[package]\nname = 'calc'\nversion = '1.0.0'\n", "src/lib.rs": "#[test]\nfn nothing() {}\n", ".gitignore": "target/\n",
		}},
	} {
		b.Run(name, func(b *testing.B) {
			testenv.Need(b, name)
			root := testenv.TempDir(b)
			testenv.WriteFiles(b, root, c.files)
			f := fixtureAt(b, Overlay, root)
			f.env = os.Environ()
			f.sh(c.script)
			s := f.open(Options{})
			inside := func() { f.equal("failed", f.in(s, c.script).failed, "false") }
			inside()
			testenv.Versus(b, "outside", inside, func() { f.sh(c.script) })
		})
	}
}
