package session

import (
	"slices"
	"strings"
	"time"

	"pillion/engines/agent/event"
	"pillion/engines/llm"
)

// eventLog holds a session's lasting events. Neighbouring pieces of text, or of
// reasoning, are kept as one event with the number of the last.
type eventLog struct {
	events []event.Event
	seq    int // the last number given out

	stream   event.Event // the latest piece, while more may follow
	streamed strings.Builder
}

// Record numbers an event, stores it if it lasts, and returns it. It is safe for
// concurrent use, also between turns.
//
// An event that cannot be stored is only missing from the transcript; the next
// message meets the same fault, and reports it.
func (s *Session) Record(data event.Data) event.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log.seq++
	e := event.Event{Seq: s.log.seq, Time: time.Now().UTC(), Session: s.ID, Data: data}
	if !event.Lasts(data) {
		return e
	}
	if s.log.stream.Data != nil && s.log.stream.Data.Type() != data.Type() {
		s.endStream()
	}
	switch piece := data.(type) {
	case event.Text:
		s.log.stream = e
		s.log.streamed.WriteString(piece.Text)
	case event.Reasoning:
		s.log.stream = e
		s.log.streamed.WriteString(piece.Text)
	default:
		s.keep(e)
	}
	return e
}

// Events returns the lasting events so far. It is safe for concurrent use.
func (s *Session) Events() []event.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := slices.Clip(s.log.events)
	if s.log.stream.Data != nil {
		events = append(events, s.log.joined())
	}
	return events
}

// joined returns the pieces of the open stream as one event.
func (l *eventLog) joined() event.Event {
	e := l.stream
	if _, isText := e.Data.(event.Text); isText {
		e.Data = event.Text{Text: l.streamed.String()}
	} else {
		e.Data = event.Reasoning{Text: l.streamed.String()}
	}
	return e
}

// endStream stores the open stream, if there is one. The caller holds s.mu.
func (s *Session) endStream() {
	if s.log.stream.Data == nil {
		return
	}
	s.keep(s.log.joined())
	s.log.stream = event.Event{}
	s.log.streamed.Reset()
}

func (s *Session) keep(e event.Event) {
	s.log.events = append(s.log.events, e)
	e.Session = "" // the file's name says it
	_ = s.writeLocked(record{Event: &e})
}

// restore appends a stored event. Two processes may have given out one number.
func (l *eventLog) restore(e event.Event, session string) {
	if n := len(l.events); n > 0 {
		e.Seq = max(e.Seq, l.events[n-1].Seq+1)
	}
	e.Seq = max(e.Seq, 1)
	e.Session = session
	l.seq = max(l.seq, e.Seq)
	l.events = append(l.events, e)
}

// dropFrom drops the events from an index on, but for what they have cost.
func (l *eventLog) dropFrom(first int) {
	dropped := l.events[first:]
	l.events = slices.Clip(l.events[:first])
	for _, e := range dropped {
		if usage, ok := e.Data.(event.Usage); ok {
			usage.Rewound = true
			e.Data = usage
			l.events = append(l.events, e)
		}
	}
}

// turnIsOpen reports whether the last turn has started and not ended.
func (l *eventLog) turnIsOpen() bool {
	for _, e := range slices.Backward(l.events) {
		switch e.Data.(type) {
		case event.TurnStarted:
			return true
		case event.TurnEnded:
			return false
		}
	}
	return false
}

// eventsOf tells a message as events, for a turn that was stored without them.
func eventsOf(m llm.Message) (events []event.Data) {
	if m.Role == llm.Assistant && m.Text != "" {
		events = append(events, event.Text{Text: m.Text})
	}
	for _, call := range m.Calls {
		events = append(events, event.ToolStarted{ID: call.ID, Name: call.Name, Kind: event.Runs, Subject: call.Arguments})
	}
	for _, result := range m.Results {
		events = append(events, event.ToolEnded{ID: result.CallID, Name: result.Name, Failed: result.Failed})
	}
	return events
}
