// Package session saves conversations as they happen: the messages that the model
// is sent, and the events that the user sees.
//
// A session is one append-only file of JSON lines, so a crash can damage only
// its last line, and that line alone is lost.
package session

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"pillion/engines/llm"
	"pillion/workspace/proposal"
)

// Turn marks the start of one request by the user.
type Turn struct {
	Prompt string    `json:"prompt"` // as typed, without the context that was sent along
	Root   string    `json:"root"`
	Time   time.Time `json:"time"`
	// FollowsUp marks a ready-made prompt that does not say what the work is, such as a plan's approval.
	FollowsUp bool `json:"followsUp,omitempty"`
	// Request is what the turn was asked with, so that it can be tried again.
	Request json.RawMessage `json:"request,omitempty"`
	// Pending is the patch of the proposal that the turn built on, so that it can be rewound.
	Pending string `json:"pending,omitempty"`
	// HasEvents is false for a turn that an earlier release stored.
	HasEvents bool `json:"hasEvents,omitempty"`

	// At is the index in Messages of the turn's first message.
	At int `json:"-"`
	// StateBefore is the session's State as the turn found it.
	StateBefore      State `json:"-"`
	compactionBefore Compaction
	firstEvent       int
}

// State is what a later turn needs besides the messages. The latest one holds.
type State struct {
	Root     string   `json:"root"`               // the workspace that the next four fields belong to
	Rules    []string `json:"rules,omitempty"`    // standing approvals
	Proposal string   `json:"proposal,omitempty"` // the latest proposal
	Survey   string   `json:"survey,omitempty"`   // what the model was first told of the workspace
	// Comment asked for the plan that awaits approval. Accepting the work removes it.
	Comment *proposal.Comment `json:"comment,omitempty"`
	Model   string            `json:"model,omitempty"` // that the user picked for this conversation
	Agent   string            `json:"agent,omitempty"` // likewise
	// ShownStandIn says that the messages have a stand-in for a secret, which must then land in no file.
	ShownStandIn bool `json:"shownStandIn,omitempty"`
	// AgentSession is an outside agent's own id for the conversation, and AgentMode the mode that the user picked for it.
	AgentSession string `json:"agentSession,omitempty"`
	AgentMode    string `json:"agentMode,omitempty"`
}

// Compaction says what the model is no longer sent. Its numbers are indexes in Messages.
type Compaction struct {
	// Memo stands in for the messages before From, but for the one at Request.
	Memo    string `json:"memo,omitempty"`
	From    int    `json:"from,omitempty"`
	Request int    `json:"request,omitempty"`
	// Emptied is the first message that keeps its results and pictures.
	Emptied int `json:"emptied,omitempty"`
	// Cut has the most bytes for each result of a message.
	Cut map[int]int `json:"cut,omitempty"`
}

// Session is one conversation. The zero value is a conversation that is kept
// in memory only. Only Record and Events are safe for concurrent use.
type Session struct {
	ID       string
	Turns    []Turn
	Messages []llm.Message
	State    State
	// Compaction is the latest. Its zero value sends everything.
	Compaction Compaction

	store *Store // nil if nothing is saved

	mu   sync.Mutex // guards the rest
	log  eventLog
	size int64 // of the file, as far as this value knows it; zero until there is one
	file *os.File
	lock *flock.Flock
}

// Begin starts a turn. The session's title follows its latest prompt.
func (s *Session) Begin(turn Turn) error {
	turn.Time, turn.HasEvents = time.Now().UTC(), true
	s.mu.Lock()
	s.closeOpenTurn()
	s.addTurn(turn)
	s.mu.Unlock()
	if err := s.write(record{Turn: &turn}); err != nil || s.store == nil {
		return err
	}
	return s.store.note(s.Info())
}

func (s *Session) addTurn(turn Turn) {
	turn.At, turn.StateBefore, turn.firstEvent = len(s.Messages), s.State, len(s.log.events)
	turn.compactionBefore = s.Compaction
	s.Turns = append(s.Turns, turn)
}

// Add appends a message.
func (s *Session) Add(m llm.Message) error {
	s.Messages = append(s.Messages, m)
	return s.write(record{Message: &m})
}

// Compact replaces the session's Compaction.
func (s *Session) Compact(c Compaction) error {
	s.Compaction = c
	return s.write(record{Compaction: &storedCompaction{c, len(s.Messages)}})
}

// SetState replaces the session's state.
func (s *Session) SetState(state State) error {
	if reflect.DeepEqual(state, s.State) {
		return nil
	}
	s.State = state
	return s.write(record{State: &state})
}

// Rewind takes back a turn, counted from 1, and all after it. The file keeps them.
func (s *Session) Rewind(turn int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropTurns(turn)
	return errors.Join(s.writeLocked(record{Rewind: turn}), s.DropDraft())
}

func (s *Session) dropTurns(from int) {
	first := s.Turns[from-1]
	s.Turns = s.Turns[:from-1]
	s.Messages = slices.Clip(s.Messages[:first.At])
	s.log.dropFrom(first.firstEvent)
	s.State = first.StateBefore
	s.State.AgentSession = "" // which has the turns that are dropped
	s.Compaction = first.compactionBefore
}

// Saved reports whether the session is written to a store.
func (s *Session) Saved() bool { return s.store != nil }

// Detach makes the session one that is kept in memory only. Its file stays as it is.
func (s *Session) Detach() {
	s.ID, s.store = "", nil
}

// Info describes the session for a listing.
func (s *Session) Info() Info {
	info := Info{ID: s.ID}
	if n := len(s.Turns); n > 0 {
		last := s.Turns[n-1]
		info.Root, info.Updated = last.Root, last.Time
	}
	for _, turn := range slices.Backward(s.Turns) {
		info.Title = title(turn.Prompt)
		if !turn.FollowsUp {
			break
		}
	}
	return info
}
