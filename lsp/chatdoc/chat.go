// Package chatdoc shows a conversation as a Markdown document, for an editor with no plugin.
//
// The document has two parts. All down to the heading "Your message" is pillion's, which keeps
// it up to date through workspace/applyEdit. What follows is the user's draft, which pillion
// changes only to take out what was sent, or to put back what could not be.
package chatdoc

import (
	"errors"
	"sync"
	"time"

	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/lsp/client"
	"pillion/lsp/document"
	"pillion/lsp/label"
)

// A Chat is a workspace's chat document, and the conversation that it shows. It is safe for concurrent use.
type Chat struct {
	Path, Root string

	client    *client.Client
	documents *document.Store
	service   *project.Service
	dirty     chan struct{} // the document is to be brought up to date

	mu         sync.Mutex // guards the rest
	state      commands.ChatState
	since      time.Time // when it turned to that conversation
	open       *chat.Conversation
	release    func() // lets open be closed
	stored     mark   // of the events that were last read from the session
	seq        int    // of the last event that was drawn
	transcript *chat.Transcriber
	meter      event.Meter
	title      string
	messages   int         // how many of the user's messages have been taken up
	starts     []time.Time // of the turns that it shows
	editing    time.Time   // the start of the turn whose message /edit has put in the draft

	firstTurn int  // the turns before it are left out
	allTurns  bool // none are
	reasoning bool // it is shown in full
	status    string
	notice    string   // the answer to the last thing that was typed
	options   []Option // of the picker that is open
	mirror    mirror
}

// A mark changes when a conversation's stored events do.
type mark struct{ count, seq int }

func markOf(events []event.Event) mark {
	if len(events) == 0 {
		return mark{}
	}
	return mark{len(events), events[len(events)-1].Seq}
}

// shownSize is about how many bytes of transcript a document has, unless the user asks for
// all. An editor parses the document again at each change, so a longer one would lag.
const shownSize = 128 << 10

// State returns the conversation, and what the user has picked for it.
func (c *Chat) State() commands.ChatState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// Since returns when the chat turned to its conversation.
func (c *Chat) Since() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.since
}

// update makes a change with the lock held, and has the document follow.
func (c *Chat) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	signal(c.dirty)
}

// Switch shows the conversation that ref names or, for an empty ref, a new one.
func (c *Chat) Switch(ref string) error {
	conversation, release, err := chat.Open(c.service, ref)
	if err != nil {
		return err
	}
	c.update(func() {
		if conversation.ID() != c.state.Session {
			c.state.Proposal, c.allTurns, c.status = project.HunkRef{}, false, ""
			c.editing = time.Time{}
			if ref != "" { // it goes on with its own model
				c.state.Answerer = commands.Answerer{}
			}
		}
		c.open, c.state.Session, c.notice, c.options = conversation, conversation.ID(), "", nil
		c.since = time.Now()
		c.release, release = release, c.release
		var events []event.Event
		events, err = conversation.Events()
		c.redraw(events)
	})
	release() // of the one before
	meta := document.Meta{Root: c.Root, Session: conversation.ID(), Chat: true}
	return errors.Join(err, document.WriteMeta(c.Path, meta))
}

// catchUp draws what another process has added to the conversation.
func (c *Chat) catchUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil || c.open.Running() {
		return
	}
	if events, err := c.open.Events(); err == nil && markOf(events) != c.stored {
		c.redraw(events)
	}
}

// redraw starts again from a conversation's events. The caller holds c.mu, so no event is missed meanwhile.
func (c *Chat) redraw(events []event.Event) {
	c.transcript, c.meter, c.title, c.seq = &chat.Transcriber{}, event.Meter{}, "", 0
	c.starts = nil
	c.transcript.ShowReasoning(c.reasoning)
	for _, e := range events {
		c.draw(e)
	}
	c.stored = markOf(events)
	c.fold()
}

// fold leaves the earliest turns out of a document that has grown to twice its size.
func (c *Chat) fold() {
	switch earliest := c.transcript.FirstWithin(2 * shownSize); {
	case c.allTurns || earliest == 0:
		c.firstTurn = 0
	case c.firstTurn < earliest || c.firstTurn > c.transcript.FirstWithin(shownSize):
		c.firstTurn = c.transcript.FirstWithin(shownSize)
	}
}

// add takes an event of any conversation.
func (c *Chat) add(e event.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.Session != c.state.Session || e.Session == "" || e.Seq <= c.seq {
		return
	}
	c.draw(e)
	switch e.Data.(type) {
	case event.TurnStarted:
		c.messages++
		c.fold()
	case event.Steered:
		c.messages++
	case event.Rewound:
		c.fold()
	}
	signal(c.dirty)
}

func (c *Chat) draw(e event.Event) {
	c.seq = e.Seq
	c.transcript.Add(e.Data)
	c.meter.Add(e.Data)
	switch data := e.Data.(type) {
	case event.TurnStarted:
		if c.title == "" || data.Turn == 1 {
			c.title = label.Title(data.Prompt)
		}
		c.starts = append(c.starts, e.Time)
	case event.Rewound:
		c.starts = c.starts[:min(len(c.starts), data.Turn-1)]
	case event.Proposed:
		c.state.Proposal = project.HunkRef{ID: data.Proposal, Revision: data.Revision}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
