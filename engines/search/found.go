package search

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// maxFoundLog is the size at which the log starts afresh: about 8,000 results.
const maxFoundLog = 256 << 10

// FoundLog is the path of a file that remembers which addresses a hosted engine
// has returned. Those are public, so a cloud reader may be told of them. The
// file holds hashes and no addresses. The empty path remembers nothing.
type FoundLog string

func foundLine(address string) []byte {
	sum := sha256.Sum256([]byte(withoutFragment(address)))
	return fmt.Appendf(nil, "%x\n", sum[:16])
}

// add records the items' addresses. It ignores failures, since an address that
// is forgotten is only kept from the cloud.
func (l FoundLog) add(items []Item) {
	if l == "" || len(items) == 0 {
		return
	}
	var lines []byte
	for _, item := range items {
		lines = append(lines, foundLine(item.URL)...)
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	info, err := os.Stat(string(l))
	if err != nil {
		_ = os.MkdirAll(filepath.Dir(string(l)), 0o700)
	} else if info.Size() > maxFoundLog {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(string(l), flags, 0o600)
	if err != nil {
		return
	}
	_, _ = file.Write(lines)
	_ = file.Close()
}

func (l FoundLog) has(address string) bool {
	lines, _ := os.ReadFile(string(l))
	return bytes.Contains(lines, foundLine(address))
}
