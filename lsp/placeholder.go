package lsp

import (
	"os"
	"path/filepath"
)

// A placeholder is what lies on disk for a new file whose text is still only in
// a buffer: the folders made for it and, in VS Code, an empty file. It is removed
// if the buffer goes without being saved.
type placeholder struct {
	path    string
	folders []string // those that were missing, the deepest first
}

// newPlaceholder makes the folders of path. Helix and Neovim would not save a buffer without them.
func newPlaceholder(path string) (*placeholder, error) {
	p := &placeholder{path: path}
	for dir := filepath.Dir(path); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		p.folders = append(p.folders, dir)
	}
	return p, os.MkdirAll(filepath.Dir(path), 0o777)
}

// remove deletes the file and its folders, as far as they are empty.
func (p *placeholder) remove() {
	info, err := os.Lstat(p.path)
	if err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		_ = os.Remove(p.path) // if it stays, its hunk is pending again and can still fill it
	}
	for _, folder := range p.folders {
		_ = os.Remove(folder) // fails for a folder that holds something
	}
}

// trackPlaceholder hands a delivery's placeholder to its document. The caller holds s.mu.
func (s *server) trackPlaceholder(w *delivery) {
	d := s.documents[w.path]
	if d != nil && w.placeholder != nil {
		d.placeholder = w.placeholder
	}
}

// removePlaceholders cleans up after the new files that were never saved. An
// editor that quits does not close its documents first.
func (s *server) removePlaceholders() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.documents {
		// Helix and Neovim have no empty file, and need the folders if only the server is restarting.
		if d.placeholder != nil && exists(d.path) {
			d.placeholder.remove()
		}
	}
}
