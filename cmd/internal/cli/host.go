package cli

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
	"pillion/commands/project"
	"pillion/engines/agent"
	"pillion/engines/agent/policy"
	"pillion/workspace/proposal"
)

// host is the job.Host of a terminal or a pipeline.
type host struct {
	app    *app
	env    *project.Env // nil until the settings are loaded
	status *terminal.Status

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

func (h *host) Progress(line string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.quiet() {
		h.pauseLocked()
		h.status.Set(line)
	}
}

func (h *host) Text(delta string) {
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

func (h *host) Restart(int) {
	if h.onRestart != nil {
		h.onRestart()
	}
}

func (h *host) Record(r agent.ToolRecord) {
	if h.quiet() {
		return
	}
	p := terminal.PaletteOf(h.app.stderr)
	mark, line := p.Green("✓"), r.Name
	if r.Failed {
		mark = p.Red("✗")
	}
	if r.Subject != "" {
		line += ": " + ansi.Truncate(terminal.OneLine(r.Subject), 200, "…")
	}
	if r.Note != "" {
		line += " · " + r.Note
	}
	line = terminal.OneLine(line)
	if terminal.IsTerminal(h.app.stderr) && !r.Failed {
		line = ansi.Truncate(line, terminal.Width(h.app.stderr)-3, "…")
	}
	h.println(mark, p.Dim(line))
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
func (h *host) Ask(ctx context.Context, q policy.Question) (policy.Answer, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	console := h.app.console()
	if console == nil {
		if h.unasked == "" {
			h.unasked = terminal.OneLine(q.Title + ": " + q.Detail)
		}
		return policy.Deny, agent.ErrNobody
	}
	h.pauseLocked()
	return console.Approve(ctx, q)
}

func (h *host) Review(ctx context.Context, p *proposal.Proposal) error {
	if h.app.console() == nil {
		return agent.ErrNobody
	}
	return h.app.review(ctx, h.env, p.ID)
}

func (*host) Applier() proposal.Applier { return nil }
