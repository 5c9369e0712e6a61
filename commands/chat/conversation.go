package chat

import (
	"context"
	"errors"
	"slices"
	"sync"

	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/shell"
)

// Conversation is a session in use. It outlives its turns, and takes one at a time.
type Conversation struct {
	session *session.Session
	// agent belongs to the running turn, and is kept for the next.
	agent turnAgent
	// instructed has the folders whose instructions the model has been sent. It too belongs to the turn.
	instructed map[string]bool
	shell      *shell.Shell     // likewise
	shellOwner *project.Project // the project that made it

	// attached holds the pictures that the user attached from outside the workspace.
	attached sync.Map

	emitting sync.Mutex // keeps events in the order of their numbers

	mu      sync.Mutex    // guards the rest
	turnEnd chan struct{} // closed when the running turn ends; nil between turns
	inbox   []*letter
	mail    chan struct{} // gets a value when the inbox does, for an agent that need not wait for its next round
}

// A letter is a request that waits to join the running turn.
type letter struct {
	args  AskArgs
	taken chan error // gets nil once it has joined, or why it cannot
}

// ID returns the id of the conversation's session. It is empty if that is not saved.
func (c *Conversation) ID() string { return c.session.ID }

// Sink returns what stores events in the conversation, and hands them on to a host.
func (c *Conversation) Sink(host job.Host) event.Sink {
	return func(data event.Data) {
		c.emitting.Lock()
		defer c.emitting.Unlock()
		host.Emit(c.session.Record(data))
	}
}

// Running reports whether this process is taking a turn of the conversation.
func (c *Conversation) Running() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.turnEnd != nil
}

// Events returns what has happened so far, in this process and in others.
func (c *Conversation) Events() ([]event.Event, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	if c.turnEnd == nil {
		err = c.session.Refresh()
	}
	return c.session.Events(), err
}

// enter waits until a request has the conversation to itself, which the caller then
// ends with leave. With joined, the running turn has taken the request instead.
func (c *Conversation) enter(ctx context.Context, args AskArgs, emit event.Sink) (joined bool, err error) {
	for {
		l := &letter{args: args, taken: make(chan error, 1)}
		turnEnd, err := c.beginOrQueue(l)
		if turnEnd == nil {
			return false, err
		}
		if args.steers() {
			emit(event.Queued{Prompt: args.request()})
		}
		emit.Progress("Waiting for the running turn")
		select {
		case err := <-l.taken:
			return true, err
		case <-turnEnd:
		case <-ctx.Done():
		}
		if !c.withdraw(l) && args.steers() {
			return true, <-l.taken
		}
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
	}
}

// beginOrQueue starts a turn or, if one is running, returns the channel of its end.
func (c *Conversation) beginOrQueue(l *letter) (turnEnd <-chan struct{}, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.turnEnd != nil {
		if l.args.steers() {
			c.inbox = append(c.inbox, l)
			select {
			case c.mail <- struct{}{}:
			default:
			}
		}
		return c.turnEnd, nil
	}
	if err := c.session.Lock(); err != nil {
		return nil, err
	}
	c.turnEnd, c.mail = make(chan struct{}), make(chan struct{}, 1)
	return nil, nil
}

// withdraw takes a letter out of the inbox, and reports whether it was still there.
func (c *Conversation) withdraw(l *letter) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(c.inbox, l)
	if i >= 0 {
		c.inbox = slices.Delete(c.inbox, i, i+1)
	}
	return i >= 0
}

// takeInbox empties the inbox. The caller answers each letter.
func (c *Conversation) takeInbox() []*letter {
	c.mu.Lock()
	defer c.mu.Unlock()
	letters := c.inbox
	c.inbox = nil
	return letters
}

// leave ends a turn. A letter that it did not take starts the next.
func (c *Conversation) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.session.Unlock() // every record has been written, and its error reported
	close(c.turnEnd)
	c.turnEnd = nil
}

// close ends whatever the conversation keeps running between turns.
func (c *Conversation) close() error {
	if c.shell != nil {
		c.shellOwner.CloseShell(c.shell)
	}
	var errs []error
	if c.agent != nil {
		errs = append(errs, c.agent.Close())
	}
	return errors.Join(errs...)
}
