package document

import (
	"maps"
	"os"

	"pillion/workspace"
)

// A FileStamp changes when a file on disk does.
type FileStamp struct {
	Exists         bool
	size, modified int64
	mode           os.FileMode
}

// StampOf returns the stamp that a file has now.
func StampOf(path string) FileStamp {
	info, err := os.Stat(path)
	if err != nil {
		return FileStamp{}
	}
	return FileStamp{true, info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

// Assume takes it that a buffer which the editor does not sync holds content, until its
// file is saved. Otherwise the hunk would read as pending, and a second accept would make it twice.
func (s *Store) Assume(path, content string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unseen[path] = StampOf(path)
	s.buffers.Set(workspace.Buffer{Path: path, Text: content, Dirty: true})
}

// Unseen reports whether the text of a file is assumed.
func (s *Store) Unseen(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, unseen := s.unseen[path]
	return unseen
}

// ForgetUnseen ends the assumption about a file, and reports whether there was one.
func (s *Store) ForgetUnseen(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, unseen := s.unseen[path]
	if unseen {
		delete(s.unseen, path)
		s.buffers.Close(path)
	}
	return unseen
}

// NoticeSaves ends the assumptions about files that have been saved since.
func (s *Store) NoticeSaves() {
	s.mu.Lock()
	unseen := maps.Clone(s.unseen)
	s.mu.Unlock()
	for path, was := range unseen {
		if StampOf(path) != was {
			s.ForgetUnseen(path)
		}
	}
}
