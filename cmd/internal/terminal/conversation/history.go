package conversation

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/fullscreen"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/prose"
)

// replayedTurns is how many of a past conversation's last turns are printed.
const replayedTurns = 20

func (s *screen) greet() {
	root := s.Env.Root
	if home, err := os.UserHomeDir(); err == nil {
		if rest, ok := strings.CutPrefix(root, home+string(filepath.Separator)); ok {
			root = filepath.Join("~", rest)
		}
	}
	s.transcript.print(paragraph,
		s.Bold("pillion")+" "+s.Dim("in "+terminal.OneLine(root)),
		s.Dim("/help lists the commands and keys"))
}

// follow keeps what the screen has to know of an event, apart from drawing it.
func (s *screen) follow(e event.Event) {
	s.meter.Add(e.Data)
	switch data := e.Data.(type) {
	case event.TurnStarted:
		s.turns = append(s.turns, turn{data.Prompt, e.Time})
		s.planning, s.draft.replaces = false, false
	case event.TurnEnded:
		s.planning = data.Plan
	case event.Rewound:
		s.turns = slices.Clip(s.turns[:min(len(s.turns), data.Turn-1)])
		s.planning, s.draft.replaces = false, false
	}
}

// replay makes a conversation the one that is shown.
func (s *screen) replay(h *commands.History) {
	if s.First.Unsaved == nil {
		s.state.Session = h.Session
	}
	s.meter, s.turns, s.planning, s.offers = event.Meter{}, nil, false, nil
	s.setProposal(nil)
	var starts []int
	for i, e := range h.Events {
		s.follow(e)
		if data, ok := e.Data.(event.TurnStarted); ok {
			starts = append(starts, i)
			s.composer.Remember(data.Prompt)
		}
	}
	if len(starts) == 0 {
		return
	}

	title := prose.Line(s.turns[0].prompt, 60)
	s.transcript.print(paragraph, s.transcript.wrap("", fmt.Sprintf("Continuing %s: %s", session.Short(h.Session), title), s.Bold)...)
	shown := h.Events
	if earlier := len(starts) - replayedTurns; earlier > 0 {
		s.transcript.note(prose.Count(earlier, "earlier turn") + " (Ctrl+O)")
		shown = shown[starts[earlier]:]
	}
	for _, e := range shown {
		s.transcript.add(e)
	}
	s.transcript.settle()
	if s.planning {
		s.offer(commands.PlanActions(h.Session))
	}
	if id := lastProposal(h.Events); id != "" {
		s.resumeProposal(id)
	}
}

// idle reports whether nothing is running, and otherwise says so.
func (s *screen) idle() bool {
	if len(s.jobs) > 0 {
		s.transcript.warn("Something is still running; Esc stops it.")
	}
	return len(s.jobs) == 0
}

func (s *screen) startNew() {
	if !s.idle() {
		return
	}
	if s.First.Unsaved != nil {
		s.holdUnsaved(new(session.Session))
	}
	s.draft.replaces = false
	s.replay(&commands.History{Session: chat.NewID(s.Env.Service)})
	s.transcript.print(paragraph, s.Bold("New conversation"))
	s.findModel()
}

// holdUnsaved goes on with a session that stays in memory.
func (s *screen) holdUnsaved(unsaved *session.Session) {
	s.releaseUnsaved()
	s.First.Unsaved = unsaved
	s.state.Session, s.releaseUnsaved = chat.Hold(s.Env.Service, unsaved)
}

func (s *screen) pickSession(filter string) {
	if s.First.Unsaved != nil {
		s.transcript.warn("Under --no-save, name a past conversation with --continue.")
		return
	}
	s.withChoices(func(c *commands.Choices) {
		if len(c.Sessions) == 0 {
			s.transcript.note("This project has no saved conversation.")
			return
		}
		var items []item
		for _, info := range c.Sessions {
			detail := session.Short(info.ID) + " · " + terminal.Age(time.Since(info.Updated))
			items = append(items, item{info.Title, detail, func() { s.openSession(info.ID) }})
		}
		s.pick("Go on with which conversation?", filter, items)
	})
}

func (s *screen) openSession(id string) {
	query(s, "history", &commands.HistoryArgs{Session: id}, func(h *commands.History) {
		if s.idle() {
			s.state.Answerer = commands.Answerer{} // it goes on with its own
			s.draft.replaces = false
			s.replay(h)
		}
	})
}

// readTranscript shows the whole conversation in a pager, with nothing folded.
func (s *screen) readTranscript() {
	query(s, "history", &commands.HistoryArgs{Session: s.state.Session}, func(h *commands.History) {
		settings := *s.Env.Config
		settings.HideToolStatus = false
		render := func(width int) string {
			t := newTranscript(s.Palette, width, &settings)
			t.unfolded = true
			for _, e := range h.Events {
				t.add(e)
			}
			t.endAnswer()
			t.endReasoning()
			return strings.Join(slices.Concat(t.take(), t.inProgress(time.Now())), "\n")
		}
		read := func() error { return fullscreen.Read(s.ctx, s.Console, "Transcript", render) }
		s.handOver(read, func(err error) {
			if err != nil {
				s.transcript.fail(err.Error())
			}
		})
	})
}
