package lsp

import "go.lsp.dev/uri"

// uriOf returns the URI of path: the client's own spelling if the file is
// open, because Neovim and Helix compare spellings. The caller holds s.mu.
func (s *server) uriOf(path string) uri.URI {
	if d := s.documents[path]; d != nil {
		return d.uri
	}
	return uri.File(path)
}
