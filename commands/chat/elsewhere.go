package chat

import (
	"errors"
	"slices"
	"time"

	"pillion/engines/agent/event"
)

// A conversation can go on in another front. A request that the user chose for its last turn, such as
// a retry, then names that turn by when it started, which tells it from a later one with its number.

// ErrWentOn refuses such a request when another turn has become the last.
var ErrWentOn = errors.New("this conversation has gone on elsewhere, so nothing was done")

// checkSeen fails unless the last turn is the one that started at seen. The zero time fits any.
// The caller has entered the conversation, and so has what other processes have added.
func (c *Conversation) checkSeen(seen time.Time) error {
	if !seen.IsZero() && !seen.Equal(c.lastTurnStart()) {
		return ErrWentOn
	}
	return nil
}

// lastTurnStart returns the time of the last TurnStarted, or the zero time if there is none.
func (c *Conversation) lastTurnStart() time.Time {
	for _, e := range slices.Backward(c.session.Events()) {
		if _, ok := e.Data.(event.TurnStarted); ok {
			return e.Time
		}
	}
	return time.Time{}
}
