package lsp_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"pillion/editors/testenv"
)

// BenchmarkIdle reports the resident memory of a server with one open file, and the part of it that is not the binary's pages.
// How many of those the kernel maps depends on how they came into its cache, so both cases are measured.
func BenchmarkIdle(b *testing.B) {
	b.Run("as-cached", func(b *testing.B) { measureIdle(b, func() {}) })
	b.Run("from-disk", func(b *testing.B) { measureIdle(b, func() { dropFromCache(b, testenv.Binary(b)) }) })
}

func measureIdle(b *testing.B, beforeStart func()) {
	w := newWorld(b, files{"a.go": "package a\n"})
	var resident, shared int
	for b.Loop() {
		beforeStart()
		r, pid, stop := w.launch(w.root)
		r.send(notification("textDocument/didOpen", fmt.Sprintf(`{"textDocument":{"uri":%q,"text":"package a\n"}}`, w.uri("a.go"))))
		r.execute("pillion.status", "")
		if _, err := fmt.Sscan(read(b, fmt.Sprintf("/proc/%d/statm", pid)), new(int), &resident, &shared); err != nil {
			b.Fatal(err)
		}
		stop()
	}
	mebibytes := func(pages int) float64 { return float64(pages*os.Getpagesize()) / (1 << 20) }
	b.ReportMetric(mebibytes(resident), "RSS-MiB")
	b.ReportMetric(mebibytes(resident-shared), "own-MiB")
}

func dropFromCache(b *testing.B, path string) {
	file, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	err = errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
	if err != nil {
		b.Fatal(err)
	}
}
