package document

import (
	"os"
	"unicode/utf8"

	"pillion/workspace"
	"pillion/workspace/text"
)

// setDirty passes a document on to the jobs' buffers, as saved or not. The caller holds s.mu.
func (s *Store) setDirty(e *entry, dirty bool) {
	e.Dirty = dirty
	if e.Meta != nil {
		return
	}
	s.buffers.SetLazily(e.Path, dirty, func() workspace.Buffer {
		s.mu.Lock()
		defer s.mu.Unlock()
		return workspace.Buffer{Path: e.Path, Text: e.document().Text, Version: e.Version, Dirty: e.Dirty}
	})
}

// Saved notes that the editor has saved a document.
func (s *Store) Saved(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.open[path]
	if e == nil {
		return
	}
	e.uncompared = true // Neovim also reports a save that failed
	e.saves++
	e.placeholder = nil
	s.setDirty(e, e.Lost)
	s.changed(true)
}

// CompareWithDisk settles which of the documents that were opened, changed or saved are
// dirty. One can be opened with unsaved changes, as after a restart of the server, and
// changed back to what is on disk, as by a reload.
func (s *Store) CompareWithDisk() {
	type moment struct {
		*Document
		saves int
	}
	due := map[*entry]moment{}
	s.mu.Lock()
	for _, e := range s.open {
		if e.uncompared && e.Meta == nil {
			due[e] = moment{e.document(), e.saves}
			e.uncompared = false
		}
	}
	s.mu.Unlock()
	for e, then := range due {
		saved, known := onDisk(then.Path, then.Text)
		s.mu.Lock()
		unchanged := s.open[e.Path] == e && e.Mapper == then.Mapper && e.saves == then.saves
		if known && unchanged && !e.Lost {
			s.setDirty(e, !saved)
		}
		s.mu.Unlock()
	}
}

// onDisk reports whether the file at path reads as buffer; a missing file is
// empty. That is not known for a file which the editor decodes in its own way.
func onDisk(path, buffer string) (same, known bool) {
	info, err := os.Stat(path)
	if err != nil {
		return SameText("", buffer), true
	}
	if !info.Mode().IsRegular() || info.Size() > workspace.MaxFileSize {
		return false, false
	}
	data, err := os.ReadFile(path)
	disk, encoding := text.Decode(data)
	return SameText(disk, buffer), err == nil && encoding != text.Binary && utf8.ValidString(disk)
}

// SameText compares two texts, but not what an editor changes by itself: line endings and the final newline.
func SameText(a, b string) bool {
	return a == b || text.Canonical(a) == text.Canonical(b)
}
