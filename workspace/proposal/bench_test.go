package proposal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pillion/workspace"
)

// source returns a text of distinct lines, and the same with evenly spread changes.
func source(lines, changes int) (before, after string) {
	var a, b strings.Builder
	for i := range lines {
		line := fmt.Sprintf("\tvalue%d := compute(input, %d)\n", i, i)
		a.WriteString(line)
		if i%(lines/changes) == 1 {
			line = "\t// changed\n" + strings.ToUpper(line)
		}
		b.WriteString(line)
	}
	return a.String(), b.String()
}

// BenchmarkAccept compares an accept with replacing the same files by write and rename.
func BenchmarkAccept(b *testing.B) {
	for _, size := range []struct{ files, lines, hunks int }{{1, 200, 1}, {50, 200, 10}, {500, 200, 10}, {1, 100_000, 5000}} {
		b.Run(fmt.Sprintf("files=%d/hunks=%d", size.files, size.files*size.hunks), func(b *testing.B) {
			before, changes := files{}, files{}
			for i := range size.files {
				path := fmt.Sprintf("pkg%d/file%d.go", i/20, i)
				before[path], changes[path] = source(size.lines, size.hunks)
			}
			r := newRig(b, before)
			p := r.propose(changes)
			if p.Hunks() != size.files*size.hunks {
				b.Fatalf("%d hunks", p.Hunks())
			}
			var floor time.Duration
			for b.Loop() {
				r.must(r.accept(p))
				b.StopTimer()
				start := time.Now()
				for path, data := range changes {
					path = filepath.Join(r.dir, path)
					r.must(os.WriteFile(path+".new", []byte(data), 0o644))
					r.must(os.Rename(path+".new", path))
				}
				floor += time.Since(start)
				r.must(r.undo(p))
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(floor), "x-rename")
		})
	}
}

// BenchmarkLocate is the work of redrawing a proposal's hunks after a keystroke.
func BenchmarkLocate(b *testing.B) {
	before, after := source(10_000, 20)
	f := newRig(b, files{"f": before}).propose(files{"f": after}).Files[0]
	typed := strings.Replace(before, "value5250 ", "typed ", 1)
	for b.Loop() {
		f.layOver(workspace.File{Path: "f", Content: workspace.NewContent(typed, 0)})
	}
}
