package lsp

import (
	"path/filepath"

	"go.lsp.dev/uri"
)

// pathOf returns the path that a file URI names. Documents are keyed by path,
// since one file has many URIs: file:///d%3A/m.go is file:///D:/m.go.
func pathOf(spelling string) (path string, ok bool) {
	u, err := uri.ParseStrict(spelling)
	if err != nil || !u.IsFile() {
		return "", false
	}
	return filepath.Clean(u.FsPath()), true
}

// uriOf returns the URI of path: the client's own spelling if the file is
// open, because Neovim and Helix compare spellings. The caller holds s.mu.
func (s *server) uriOf(path string) uri.URI {
	if d := s.documents[path]; d != nil {
		return d.uri
	}
	return uri.File(path)
}
