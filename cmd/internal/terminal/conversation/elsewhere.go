package conversation

import (
	"context"
	"slices"
	"time"

	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/event"
)

// A conversation can go on in an editor or another terminal while it is open here.

// A turn is one that the user has been shown. Its start tells it from another with its number.
type turn struct {
	prompt  string
	started time.Time
}

// compare returns how many of the shown turns a history still has, and the events
// that follow those, up to the end of its last finished turn.
func compare(shown []turn, history []event.Event) (kept int, missed []event.Event) {
	for i, e := range history {
		if _, starts := e.Data.(event.TurnStarted); !starts {
			continue
		}
		if kept == len(shown) || !shown[kept].started.Equal(e.Time) {
			return kept, finished(history[i:])
		}
		kept++
	}
	return kept, nil
}

// finished returns events without the turn that is still running, if there is one.
func finished(events []event.Event) []event.Event {
	for i, e := range slices.Backward(events) {
		switch e.Data.(type) {
		case event.TurnEnded:
			return events
		case event.TurnStarted:
			return events[:i]
		}
	}
	return events
}

// catchUp prints the turns that were added or taken back elsewhere.
func (s *screen) catchUp(history []event.Event) {
	kept, missed := compare(s.turns, history)
	if kept < len(s.turns) {
		missed = slices.Concat([]event.Event{{Data: event.Rewound{Turn: kept + 1}}}, missed)
	}
	for _, e := range missed {
		s.follow(e)
		s.transcript.add(e)
	}
}

// lookElsewhere runs on a job's goroutine, before its action. It has the screen catch up,
// and ties the action to the last turn that the user had before them.
func (s *screen) lookElsewhere(ctx context.Context, e *project.Env, action commands.Action, shown onScreen) error {
	switch action.Args.(type) {
	case *chat.AskArgs, *chat.RewindArgs, *chat.RefineArgs:
	default:
		return nil
	}
	if n := len(shown.turns); n > 0 {
		action.NoteSeen(shown.turns[n-1].started)
	}
	outcome, err := commands.Do(ctx, e, "history", &commands.HistoryArgs{Session: shown.place.Session})
	if err != nil {
		return err
	}
	history := outcome.Result.(*commands.History).Events
	if kept, missed := compare(shown.turns, history); kept < len(shown.turns) || len(missed) > 0 {
		s.mailbox.post(func() { s.catchUp(history) })
	}
	return nil
}

// takeUp shows a proposal that this conversation has made elsewhere, once its turn has ended.
func (s *screen) takeUp(id string) {
	query(s, "history", &commands.HistoryArgs{Session: s.state.Session}, func(h *commands.History) {
		if len(s.jobs) > 0 || h.Session != s.state.Session || s.proposals.known[id] || lastProposal(finished(h.Events)) != id {
			return
		}
		s.proposals.known[id] = true
		s.catchUp(h.Events)
		s.resumeProposal(id)
	})
}

// lastProposal returns the id of the latest proposal among events, or "".
func lastProposal(events []event.Event) string {
	for _, e := range slices.Backward(events) {
		if proposed, ok := e.Data.(event.Proposed); ok {
			return proposed.Proposal
		}
	}
	return ""
}
