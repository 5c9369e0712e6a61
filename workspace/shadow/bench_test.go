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

// BenchmarkShadow times one command from start to harvest on a copy of Go's
// source tree. x-find compares it with find(1) listing the tree once.
func BenchmarkShadow(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	root := filepath.Join(testenv.TempDir(b), "src")
	if err := os.CopyFS(root, os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))); err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name      string
		mechanism Mechanism
		forModel  bool
		first     bool // the process has not surveyed the tree yet
	}{
		{"overlay/stage", Overlay, false, true},
		{"overlay/agent-first", Overlay, true, true},
		{"overlay/agent-later", Overlay, true, false},
		{"mirror/stage", Mirror, false, true},
		{"mirror/agent-first", Mirror, true, true},
		{"mirror/agent-later", Mirror, true, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := fixtureAt(b, c.mechanism, root)
			ws := f.draft.Workspace()
			once := func() {
				if f.draft = ws.NewDraft(); c.first {
					f.shadow = New(ws, f.shadow.cache, c.mechanism)
				}
				r := f.runAnd(Command{Script: "echo // >> fmt/print.go", ForModel: c.forModel, Harvest: true}, func() {})
				f.equal("changed", r.Changed, "[fmt/print.go]")
			}
			once()
			testenv.Versus(b, "find", once, func() { f.must(exec.Command("find", root).Run()) })
		})
	}
	b.Run("overlay/search", func(b *testing.B) {
		f := fixtureAt(b, Overlay, root)
		c := Command{Script: "grep -r needle . >/dev/null", ForModel: true, Unasked: true, Searched: []string{"."}}
		testenv.Versus(b, "grep", func() { f.runAnd(c, func() {}) }, func() { f.sh(c.Script) })
	})
}
