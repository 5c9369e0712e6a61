// Package session saves conversations as they happen.
//
// A session is one append-only file of JSON lines, so a crash can damage only
// its last line, and that line alone is lost.
package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"

	"pillion/engines/llm"
)

// format is the version of the stored records.
const format = 1

// record is one line of a session file. The first line names the format.
type record struct {
	Format  int          `json:"format,omitempty"`
	Turn    *Turn        `json:"turn,omitempty"`
	Message *llm.Message `json:"message,omitempty"`
	State   *State       `json:"state,omitempty"`
}

// Turn marks the start of one request by the user.
type Turn struct {
	Prompt string    `json:"prompt"` // as typed, without the context that was sent along
	Root   string    `json:"root"`
	Time   time.Time `json:"time"`
	// At is the index in Messages of the turn's first message.
	At int `json:"-"`
}

// State is what a later turn needs besides the messages. The latest one holds.
type State struct {
	Root     string   `json:"root"`               // the workspace that the other fields belong to
	Rules    []string `json:"rules,omitempty"`    // standing approvals
	Proposal string   `json:"proposal,omitempty"` // the latest proposal
}

// Session is one conversation. The zero value is a conversation that is kept
// in memory only. It is not safe for concurrent use.
type Session struct {
	ID       string
	Turns    []Turn
	Messages []llm.Message
	State    State

	store *Store
	file  *os.File
	lock  *flock.Flock
}

// Begin starts a turn. The session's title follows its latest prompt.
func (s *Session) Begin(prompt, root string) error {
	turn := Turn{Prompt: prompt, Root: root, Time: time.Now().UTC(), At: len(s.Messages)}
	s.Turns = append(s.Turns, turn)
	if err := s.write(record{Turn: &turn}); err != nil || s.file == nil {
		return err
	}
	return s.store.note(s.Info())
}

// Add appends a message.
func (s *Session) Add(m llm.Message) error {
	s.Messages = append(s.Messages, m)
	return s.write(record{Message: &m})
}

// SetState replaces the session's state.
func (s *Session) SetState(state State) error {
	s.State = state
	return s.write(record{State: &state})
}

// Info describes the session for a listing.
func (s *Session) Info() Info {
	info := Info{ID: s.ID}
	if n := len(s.Turns); n > 0 {
		last := s.Turns[n-1]
		info.Title, info.Root, info.Updated = title(last.Prompt), last.Root, last.Time
	}
	return info
}

// Close lets another job continue the session.
func (s *Session) Close() error {
	if s.file == nil {
		return nil
	}
	err := errors.Join(s.file.Close(), s.lock.Close())
	s.file = nil
	return err
}

func (s *Session) write(r record) error {
	if s.file == nil {
		return nil
	}
	var line bytes.Buffer
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false)
	err := enc.Encode(r)
	if err == nil {
		err = appendLine(s.file, line.Bytes())
	}
	if err != nil {
		return fmt.Errorf("saving the session: %w", err)
	}
	return nil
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

// decode fills the session from its file's content, skipping damaged lines.
func (s *Session) decode(data []byte) error {
	for line := range bytes.Lines(data) {
		var r record
		if json.Unmarshal(line, &r) != nil {
			continue
		}
		switch {
		case r.Format > format:
			return fmt.Errorf("session %s was saved by a newer pillion (format %d); upgrade to open it", Short(s.ID), r.Format)
		case r.Turn != nil:
			s.answerOpenCalls()
			r.Turn.At = len(s.Messages)
			s.Turns = append(s.Turns, *r.Turn)
		case r.State != nil:
			s.State = *r.State
		case r.Message != nil:
			s.restore(*r.Message)
		}
	}
	s.answerOpenCalls()
	return nil
}

// restore appends a stored message, keeping calls and results paired whatever
// lines were lost: every vendor refuses a history where they are not.
func (s *Session) restore(m llm.Message) {
	if len(m.Results) > 0 && len(m.Results) == len(s.openCalls()) {
		s.Messages = append(s.Messages, m)
		return
	}
	s.answerOpenCalls()
	if len(m.Results) == 0 {
		s.Messages = append(s.Messages, m)
	}
}

func (s *Session) openCalls() []llm.Call {
	if len(s.Messages) == 0 {
		return nil
	}
	return s.Messages[len(s.Messages)-1].Calls
}

func (s *Session) answerOpenCalls() {
	answer := llm.Message{Role: llm.User}
	for _, call := range s.openCalls() {
		answer.Results = append(answer.Results, llm.Result{
			CallID: call.ID, Name: call.Name, Failed: true,
			Text: "The run was interrupted; whether this call finished is unknown.",
		})
	}
	if len(answer.Results) > 0 {
		s.Messages = append(s.Messages, answer)
	}
}
