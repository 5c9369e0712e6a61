package lspwire

import (
	"path/filepath"

	"go.lsp.dev/uri"
)

// PathOf returns the path that a file URI names. Documents are keyed by path,
// since one file has many URIs: file:///d%3A/m.go is file:///D:/m.go.
func PathOf(spelling string) (path string, ok bool) {
	u, err := uri.ParseStrict(spelling)
	if err != nil || !u.IsFile() {
		return "", false
	}
	return filepath.Clean(u.FsPath()), true
}
