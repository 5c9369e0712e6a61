package conversation

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
)

// freeRows is how many rows the frame leaves for lines that are printed above it.
const freeRows = 2

// draw returns the frame: what is in progress, and below it a dialog or the composer.
func (s *screen) draw() tea.View {
	if s.leaving {
		return tea.NewView("")
	}
	rows := max(s.height-freeRows, 3)
	var controls []string
	var cursor *tea.Cursor
	if s.dialog != nil {
		controls, cursor = s.dialog.draw(rows - 2)
		controls, cursor = stack([]string{"", s.rule()}, controls, cursor)
	} else {
		controls, cursor = s.drawComposer()
	}
	lines, cursor := stack(s.transcript.inProgress(time.Now()), controls, cursor)

	if excess := len(lines) - rows; excess > 0 {
		lines = lines[excess:]
		if cursor != nil {
			cursor.Y = max(cursor.Y-excess, 0)
		}
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, s.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.Cursor = cursor
	return view
}

// stack puts lines above others that have a cursor in them.
func stack(above, below []string, cursor *tea.Cursor) ([]string, *tea.Cursor) {
	if cursor != nil {
		cursor.Y += len(above)
	}
	return slices.Concat(above, below), cursor
}

func (s *screen) rule() string { return s.Dim(strings.Repeat("─", s.width-1)) }

func (s *screen) drawComposer() ([]string, *tea.Cursor) {
	above := append([]string{""}, s.waitingLines()...)
	if m := s.menu(); m != nil {
		above = append(above, s.drawMenu(m)...)
	}
	if len(s.jobs) > 0 && len(s.questions) == 0 {
		above = append(above, s.activity())
	}
	rows, cursor := s.composer.Rows()
	lines, cursor := stack(append(above, s.rule()), rows, cursor)
	lines = append(lines, s.rule())
	if s.completion.open() {
		return append(lines, s.drawCompletion()...), cursor
	}
	return append(lines, s.statusLines()...), cursor
}

// waitingLines draws the messages that have been sent, and have not joined a turn yet.
func (s *screen) waitingLines() (lines []string) {
	for _, j := range s.jobs {
		if j.typed == "" {
			continue
		}
		var note string
		if j.queued {
			note = " (joins at the next round)"
		}
		text := ansi.Truncate(terminal.OneLine(j.typed), max(s.width-len(note)-3, 10), "…")
		lines = append(lines, s.Dim(terminal.PromptSign+text+note))
	}
	return lines
}

// activity says what the oldest job is doing, and for how long it has run.
func (s *screen) activity() string {
	j := s.jobs[0]
	doing := cmp.Or(j.status, "Working")
	switch {
	case j.stopped:
		doing = "Stopping"
	case len(s.transcript.calls) > 0:
		doing = "Working" // the calls are drawn above
	}
	after := " · " + time.Since(j.started).Truncate(time.Second).String() + " · Esc stops"
	doing = ansi.Truncate(terminal.OneLine(doing), max(s.width-len(after)-1, 10), "…")
	return s.Cyan(terminal.Spinner(time.Now())) + " " + doing + s.Dim(after)
}

// statusLines draws the header of the conversation, and a hint where there is room for one.
func (s *screen) statusLines() (lines []string) {
	if about := s.draft.String(); about != "" {
		lines = append(lines, "  "+s.Yellow(about))
	}
	status := s.meter.String()
	if s.state.Role != "" {
		status = strings.TrimPrefix(status+" · role "+s.state.Role, " · ")
	}
	status = "  " + terminal.OneLine(status)
	if excess := ansi.StringWidth(status) - s.width + 1; excess > 0 { // the model's name matters least
		status = ansi.TruncateLeft(status, excess+1, "…")
	}
	hint := "Enter sends · / commands · @ files"
	if len(s.jobs) > 0 {
		hint = "Enter steers · Ctrl+O unfolds"
	}
	if gap := s.width - 1 - ansi.StringWidth(status+hint); gap >= 2 {
		status += strings.Repeat(" ", gap) + hint
	}
	return append(lines, s.Dim(status))
}

// resize takes the terminal's size.
func (s *screen) resize(width, height int) {
	const least = 12
	width = max(width, least)
	if width < s.width {
		s.skipRewrappedRows(width)
	}
	s.width, s.height = width, height
	s.transcript.width = width
	s.composer.Resize(width, height/3)
}

// skipRewrappedRows moves the cursor up by the rows that the frame has gained above it in a terminal
// that became narrower. The renderer counts from the cursor, and would leave those rows behind.
func (s *screen) skipRewrappedRows(width int) {
	above := strings.Split(s.frame.Content, "\n")
	above = above[:len(above)-1]
	if cursor := s.frame.Cursor; cursor != nil {
		above = above[:min(cursor.Y, len(above))]
	}
	gained := 0
	for _, line := range above {
		gained += rowsOf(line, width) - 1
	}
	if gained > 0 {
		_, _ = io.WriteString(s.Console.Out, ansi.CursorUp(gained)) // a terminal that is gone ends the process by its signal
	}
}
