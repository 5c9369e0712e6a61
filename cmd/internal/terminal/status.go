package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// Status is a line with a spinner that says what is happening. It draws only
// on a terminal, and only once something has taken long enough to notice.
type Status struct {
	w    io.Writer
	live bool

	mu    sync.Mutex
	line  string
	drawn bool
	timer *time.Timer
}

// FrameTime is how long the spinner shows each of its frames.
const FrameTime = 100 * time.Millisecond

// Spinner returns the spinner's frame at a time.
func Spinner(at time.Time) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[at.UnixNano()/int64(FrameTime)%int64(len(frames))])
}

// NewStatus returns a status line on w.
func NewStatus(w io.Writer) *Status {
	return &Status{w: w, live: IsTerminal(w) && os.Getenv("TERM") != "dumb"}
}

// Set shows line until the next Set or Clear.
func (s *Status) Set(line string) {
	if !s.live {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.line = OneLine(line)
	if s.timer == nil {
		s.timer = time.AfterFunc(FrameTime, s.draw)
	}
}

// Clear removes the line, so that other output can be written.
func (s *Status) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.line = ""
	if s.drawn {
		s.drawn = false
		fmt.Fprint(s.w, "\r"+ansi.EraseEntireLine)
	}
}

func (s *Status) draw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.line == "" {
		s.timer = nil
		return
	}
	text := ansi.Truncate(Spinner(time.Now())+" "+s.line, Width(s.w)-1, "…")
	fmt.Fprint(s.w, "\r"+PaletteOf(s.w).Dim(text)+ansi.EraseLineRight)
	s.drawn = true
	s.timer.Reset(FrameTime)
}

// OneLine makes any text safe to print as a single line.
func OneLine(s string) string { return strings.Join(strings.Fields(Sanitize(s)), " ") }
