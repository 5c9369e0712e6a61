package session

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"pillion/engines/agent/event"
	"pillion/engines/llm"
)

// load fills the session from its file, skipping damaged lines.
func (s *Session) load() error {
	data, err := os.ReadFile(s.store.path(s.ID))
	if err != nil {
		return err
	}
	if err := s.decode(data); err != nil {
		return err
	}
	if s.log.turnIsOpen() && (s.lacksEvents() || !s.store.inUse(s.ID)) {
		s.closeOpenTurn()
	}
	return nil
}

func (s *Session) decode(data []byte) error {
	s.Turns, s.Messages, s.State, s.log.events = nil, nil, State{}, nil
	s.size = int64(len(data))
	s.Compaction = Compaction{}
	for line := range bytes.Lines(data) {
		var r record
		if decodeRecord(line, &r) != nil {
			continue
		}
		if r.Format > format {
			return fmt.Errorf("session %s was saved by a newer pillion (format %d); upgrade to open it", Short(s.ID), r.Format)
		}
		s.replay(r)
	}
	s.answerOpenCalls()
	return nil
}

// decodeRecord takes the quicker decoder for an event, as most lines are.
func decodeRecord(line []byte, r *record) error {
	if bytes.HasPrefix(line, []byte(`{"event":`)) {
		return event.Decode(line, r)
	}
	return json.Unmarshal(line, r)
}

func (s *Session) replay(r record) {
	switch {
	case r.Turn != nil:
		s.answerOpenCalls()
		s.closeOpenTurn()
		s.addTurn(*r.Turn)
		if s.lacksEvents() {
			s.log.restore(event.Event{Time: r.Turn.Time, Data: event.TurnStarted{Turn: len(s.Turns), Prompt: r.Turn.Prompt}}, s.ID)
		}
	case r.State != nil:
		s.State = *r.State
	case r.Compaction != nil && r.Compaction.fits(len(s.Messages)):
		s.Compaction = r.Compaction.Compaction
	case r.Event != nil:
		s.log.restore(*r.Event, s.ID)
	case r.Rewind > 0 && r.Rewind <= len(s.Turns):
		s.dropTurns(r.Rewind)
	case r.Message != nil:
		s.restore(*r.Message)
		if s.lacksEvents() {
			for _, data := range eventsOf(*r.Message) {
				s.log.restore(event.Event{Data: data}, s.ID)
			}
		}
	}
}

// lacksEvents reports whether the last turn was stored as messages alone.
func (s *Session) lacksEvents() bool { return len(s.Turns) > 0 && !s.Turns[len(s.Turns)-1].HasEvents }

// closeOpenTurn ends a turn whose end was not stored.
func (s *Session) closeOpenTurn() {
	if !s.log.turnIsOpen() {
		return
	}
	ended := event.TurnEnded{End: event.Failed, Error: "pillion was stopped before the turn ended"}
	if s.lacksEvents() {
		ended = event.TurnEnded{End: event.Done}
	} else if n := len(s.Turns); n > 0 && s.Turns[n-1].At == len(s.Messages) {
		// The user has seen their message in the conversation, so the model must get it too.
		s.Messages = append(s.Messages, llm.Message{Role: llm.User, Text: s.Turns[n-1].Prompt})
	}
	s.log.restore(event.Event{Data: ended}, s.ID)
}

// inUse reports whether some job is taking a turn in a session.
func (st *Store) inUse(id string) bool {
	lock, err := st.lock(id)
	if err != nil {
		return true
	}
	lock.Close()
	return false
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
