package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// host is the job.Host of a terminal or a pipeline.
type host struct {
	app    *app
	env    *project.Env // nil until the settings are loaded
	status *terminal.Status
	events *json.Encoder // nil without --events
	inTurn atomic.Bool   // outside one, a verdict is the command's own result

	mu sync.Mutex
	// answer takes the streamed answer. While it is nil the answer is not shown.
	answer io.WriteCloser
	// onRestart is called when text that went to answer is withdrawn.
	onRestart func()
	writing   bool   // the answer's last line is unfinished
	unasked   string // the first question that nobody was there to answer
}

func (h *host) quiet() bool { return h.env != nil && h.env.Config.HideToolStatus }

// pause ends the answer's line and removes the status line, so that something
// else can be written.
func (h *host) pause() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pauseLocked()
}

func (h *host) pauseLocked() {
	h.status.Clear()
	if h.writing && terminal.IsTerminal(h.app.stdout) {
		h.writing = false
		h.answer.Close()
	}
}

// Emit implements job.Host.
func (h *host) Emit(e event.Event) {
	if h.events != nil {
		_ = h.events.Encode(e) // a closed stdout ends the process by its signal
	}
	switch data := e.Data.(type) {
	case event.Status:
		h.progress(data.Text)
	case event.Text:
		h.text(data.Text)
	case event.Retracted:
		h.retract()
	case event.ToolEnded:
		h.toolEnded(data)
	case event.TurnStarted:
		h.inTurn.Store(true)
	case event.TurnEnded:
		h.inTurn.Store(false)
	case event.Checked:
		h.checked(data)
	case event.Warning:
		h.Warn(data.Text)
	case event.Debug:
		h.println(terminal.PaletteOf(h.app.stderr).Dim(terminal.OneLine(data.Text)))
	}
}

func (h *host) progress(line string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.quiet() {
		h.pauseLocked()
		h.status.Set(line)
	}
}

func (h *host) text(delta string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.answer == nil {
		return
	}
	if !h.writing {
		h.status.Clear()
		h.writing = true
	}
	_, _ = io.WriteString(h.answer, delta) // a closed stdout ends the process by its signal
}

func (h *host) retract() {
	if h.onRestart != nil {
		h.onRestart()
	}
}

// toolEnded prints a line for a call. A long subject is cut, so that the outcome always shows.
func (h *host) toolEnded(call event.ToolEnded) {
	if h.quiet() {
		return
	}
	p := terminal.PaletteOf(h.app.stderr)
	mark := p.Green("✓")
	if call.Failed {
		mark = p.Red("✗")
	}
	var note string
	if call.Note != "" {
		note = " · " + terminal.OneLine(call.Note)
	}
	const leastSubject = 20
	width := 200
	onTerminal := terminal.IsTerminal(h.app.stderr)
	if onTerminal {
		width = max(terminal.Width(h.app.stderr)-len(call.Name)-ansi.StringWidth(note)-5, leastSubject)
	}
	line := terminal.OneLine(call.Name)
	if call.Subject != "" {
		line += ": " + ansi.Truncate(terminal.OneLine(call.Subject), width, "…")
	}
	line += note
	if onTerminal && !call.Failed {
		line = ansi.Truncate(line, terminal.Width(h.app.stderr)-3, "…")
	}
	h.println(mark, p.Dim(line))
}

// checked prints a failure as it does a failed call, since the proposal's own verdict says nothing of one that was repaired.
func (h *host) checked(verdict event.Checked) {
	if !h.inTurn.Load() {
		return
	}
	if d := verdict.Diagnostics; d != nil && len(d.Errors) > 0 {
		first := d.Errors[0]
		subject := fmt.Sprintf("%s:%d: %s", first.Path, first.Line, first.Message)
		h.toolEnded(event.ToolEnded{Name: "compile", Subject: subject, Note: prose.Count(len(d.Errors), "new error"), Failed: true})
	}
	if c := verdict.Check; c != nil && (c.Outcome == proposal.Failed || c.Outcome == proposal.TimedOut) {
		h.toolEnded(event.ToolEnded{Name: "check", Subject: c.Command, Note: string(c.Outcome), Failed: true})
	}
}

func (h *host) Warn(message string) {
	h.println(terminal.PaletteOf(h.app.stderr).Yellow("warning:"), terminal.Sanitize(message))
}

func (h *host) println(words ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pauseLocked()
	fmt.Fprintln(h.app.stderr, words...)
}

// Ask holds the lock while it waits, so that nothing is drawn over the question.
func (h *host) Ask(ctx context.Context, q job.Question) (job.Reply, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	console := h.app.console()
	if console == nil {
		if h.unasked == "" {
			h.unasked = terminal.OneLine(q.Title + ": " + q.Detail)
		}
		return job.Reply{}, agent.ErrNobody
	}
	h.pauseLocked()
	answer, err := console.Approve(ctx, q.Question)
	return job.Reply{Answer: answer}, err
}

func (h *host) Review(ctx context.Context, p *proposal.Proposal) error {
	if h.app.console() == nil {
		return agent.ErrNobody
	}
	_, err := h.app.decideHunks(ctx, h.env, p.ID, nil, false)
	return err
}
