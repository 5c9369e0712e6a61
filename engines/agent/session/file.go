package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"pillion/engines/agent/event"
	"pillion/engines/llm"
)

// format is the version of the stored records.
const format = 1

// record is one line of a session file. The first line names the format.
type record struct {
	Format     int               `json:"format,omitempty"`
	Turn       *Turn             `json:"turn,omitempty"`
	Message    *llm.Message      `json:"message,omitempty"`
	State      *State            `json:"state,omitempty"`
	Event      *event.Event      `json:"event,omitempty"`
	Compaction *storedCompaction `json:"compaction,omitempty"`
	Rewind     int               `json:"rewind,omitempty"` // the first turn that was taken back, from 1
}

// storedCompaction has the number of messages that there were. If a damaged line has changed that,
// its indexes mean nothing.
type storedCompaction struct {
	Compaction
	Messages int `json:"messages"`
}

func (c *storedCompaction) fits(messages int) bool {
	return c.Messages == messages && min(c.From, c.Request) >= 0 && max(c.From, c.Request) < messages
}

// Lock lets this job alone add turns to the session, until Unlock. It takes in what
// other processes have added. A new session's file is made by its first turn.
func (s *Session) Lock() error {
	if s.store == nil {
		return nil
	}
	lock, err := s.store.lock(s.ID)
	if err != nil {
		return err
	}
	err = s.Refresh()
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	s.lock = lock
	return nil
}

// Unlock lets another job continue the session.
func (s *Session) Unlock() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endStream()
	if s.lock == nil {
		return nil
	}
	var err error
	if s.file != nil {
		err = s.file.Close()
	}
	err = errors.Join(err, s.lock.Close())
	if s.size == 0 {
		_ = os.Remove(s.lock.Path()) // of a session that never began
	}
	s.file, s.lock = nil, nil
	return err
}

// lock takes a session's lock. That is a file of its own, in a folder that listings
// do not read, because on Windows a locked file cannot be written through another handle.
func (st *Store) lock(id string) (*flock.Flock, error) {
	locks := filepath.Join(st.dir, "locks")
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return nil, fmt.Errorf("saving the session: %w", err)
	}
	lock := flock.New(filepath.Join(locks, id))
	held, err := lock.TryLock()
	if err == nil && !held {
		err = fmt.Errorf("session %s is in use by another job; wait for it or cancel it", Short(id))
	}
	return lock, err
}

// Refresh reads the session anew if another process has added to it.
func (s *Session) Refresh() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store == nil || s.size == 0 {
		return nil
	}
	info, err := os.Stat(s.store.path(s.ID))
	if err != nil {
		return fmt.Errorf("session %s: %w", Short(s.ID), err)
	}
	if info.Size() == s.size {
		return nil
	}
	return s.load()
}

func (s *Session) write(r record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writeLocked(r)
}

// writeLocked appends a record. Between turns only events are written, and those
// need no lock on the file, since each line is one write.
func (s *Session) writeLocked(r record) error {
	isNew := s.size == 0
	if s.store == nil || isNew && r.Event != nil {
		return nil
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	var err error
	if isNew {
		err = encoder.Encode(record{Format: format})
	}
	if err == nil {
		err = encoder.Encode(r)
	}
	if err == nil {
		err = s.append(lines.Bytes())
	}
	if err != nil {
		return fmt.Errorf("saving the session: %w", err)
	}
	return nil
}

// append adds lines to the file, which stays open for as long as the lock is held.
func (s *Session) append(lines []byte) error {
	file := s.file
	if file == nil {
		flags := os.O_RDWR | os.O_APPEND
		if s.size == 0 {
			flags |= os.O_CREATE
		}
		var err error
		file, err = os.OpenFile(s.store.path(s.ID), flags, 0o600)
		if err != nil {
			return err
		}
	}
	if s.lock != nil {
		s.file = file
	} else {
		defer file.Close()
	}
	err := appendLine(file, lines)
	if err == nil {
		s.size += int64(len(lines))
	}
	return err
}

// appendLine writes a line in one write. If an earlier write was torn, it ends
// that line first.
func appendLine(f *os.File, line []byte) error {
	if end, err := f.Seek(0, io.SeekEnd); err == nil && end > 0 {
		var last [1]byte
		if _, err := f.ReadAt(last[:], end-1); err == nil && last[0] != '\n' {
			line = append([]byte{'\n'}, line...)
		}
	}
	_, err := f.Write(line)
	return err
}
