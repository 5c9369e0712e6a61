package proposal

import (
	"fmt"
	"testing"
)

// BenchmarkTreeScan is what it costs to learn whether a verdict is stale.
func BenchmarkTreeScan(b *testing.B) {
	tree := files{}
	for i := range 10_000 {
		tree[fmt.Sprintf("pkg%d/file%d.go", i/20, i)] = ""
	}
	r := newRig(b, tree)
	for b.Loop() {
		r.store.scanTree(r.dir)
	}
}
