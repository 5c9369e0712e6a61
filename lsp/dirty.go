package lsp

import (
	"os"
	"unicode/utf8"

	"pillion/engines/lspwire"
	"pillion/workspace"
	"pillion/workspace/text"
)

func (s *server) setDirty(d *document, dirty bool) {
	d.dirty = dirty
	if d.about == nil {
		s.buffers.Set(workspace.Buffer{Path: d.path, Text: d.Text, Version: d.version, Dirty: dirty})
	}
}

// compareWithDisk settles which of the documents that were opened, changed
// or saved are dirty. One can be opened with unsaved changes, as after a restart of the
// server, and changed back to what is on disk, as by a reload.
func (s *server) compareWithDisk() {
	s.mu.Lock()
	due, saves := map[*document]*lspwire.Mapper{}, map[*document]int{}
	for _, d := range s.documents {
		if d.compare && d.about == nil {
			due[d] = d.Mapper
			saves[d] = d.saves
			d.compare = false
		}
	}
	s.mu.Unlock()
	for d, m := range due {
		saved, known := onDisk(d.path, m.Text)
		s.mu.Lock()
		unchanged := s.documents[d.path] == d && d.Mapper == m && d.saves == saves[d]
		if known && unchanged && !d.lost {
			s.setDirty(d, !saved)
		}
		s.mu.Unlock()
	}
}

// onDisk reports whether the file at path reads as buffer; a missing file is
// empty. That is not known for a file which the editor decodes in its own way.
func onDisk(path, buffer string) (same, known bool) {
	info, err := os.Stat(path)
	if err != nil {
		return sameText("", buffer), true
	}
	if !info.Mode().IsRegular() || info.Size() > workspace.MaxFileSize {
		return false, false
	}
	data, err := os.ReadFile(path)
	disk, encoding := text.Decode(data)
	return sameText(disk, buffer), err == nil && encoding != text.Binary && utf8.ValidString(disk)
}

// sameText overlooks what an editor changes by itself: line endings and the final newline.
func sameText(a, b string) bool {
	return a == b || text.Canonical(a) == text.Canonical(b)
}
