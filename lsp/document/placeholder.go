package document

import (
	"os"
	"path/filepath"
)

// A Placeholder is what lies on disk for a new file whose text is still only in
// a buffer: the folders made for it and, in VS Code, an empty file. It is removed
// if the buffer goes without being saved.
type Placeholder struct {
	path    string
	folders []string // those that were missing, the deepest first
}

// NewPlaceholder makes the folders of path. Helix and Neovim would not save a buffer without them.
func NewPlaceholder(path string) (*Placeholder, error) {
	p := &Placeholder{path: path}
	for dir := filepath.Dir(path); !Exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		p.folders = append(p.folders, dir)
	}
	return p, os.MkdirAll(filepath.Dir(path), 0o777)
}

// remove deletes the file and its folders, as far as they are empty.
func (p *Placeholder) remove() {
	info, err := os.Lstat(p.path)
	if err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		_ = os.Remove(p.path) // if it stays, its hunk is pending again and can still fill it
	}
	for _, folder := range p.folders {
		_ = os.Remove(folder) // fails for a folder that holds something
	}
}

// Exists reports whether anything is at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Track hands a placeholder to its document, if that is open.
func (s *Store) Track(p *Placeholder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.open[p.path]; e != nil {
		e.placeholder = p
	}
}

// RemovePlaceholders cleans up after the new files that were never saved. An
// editor that quits does not close its documents first.
func (s *Store) RemovePlaceholders() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.open {
		// Helix and Neovim have no empty file, and need the folders if only the server is restarting.
		if e.placeholder != nil && Exists(e.Path) {
			e.placeholder.remove()
		}
	}
}
