package conversation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
	"pillion/engines/agent/event"
)

const (
	outputLines = 5       // of a call, unless the transcript is unfolded
	keptOutput  = 8 << 10 // bytes of a running call
)

// A call is a tool call that is running.
type call struct {
	event.ToolStarted
	started time.Time
	output  string // its end
}

func (t *transcript) startCall(started event.ToolStarted, at time.Time) {
	t.endAnswer()
	t.endReasoning()
	if !t.settings.HideToolStatus {
		t.calls = append(t.calls, &call{ToolStarted: started, started: at})
	}
}

func (t *transcript) callIndex(id string) int {
	return slices.IndexFunc(t.calls, func(c *call) bool { return c.ID == id })
}

func (t *transcript) addOutput(piece event.ToolOutput) {
	if i := t.callIndex(piece.ID); i >= 0 {
		t.calls[i].output = tail(t.calls[i].output+piece.Text, keptOutput)
	}
}

func (t *transcript) endCall(ended event.ToolEnded) {
	i := t.callIndex(ended.ID)
	if i < 0 {
		return
	}
	c := t.calls[i]
	t.calls = slices.Delete(t.calls, i, i+1)

	mark := t.Green("✓")
	if ended.Failed {
		mark = t.Red("✗")
	}
	subject := cmp.Or(ended.Subject, c.Subject)
	t.print(step, t.callLine(mark, c.Name, subject, factsOf(ended)))
	if t.unfolded && (strings.Contains(subject, "\n") || len(subject) > t.width/2) {
		t.append(t.wrap("  ", subject, plain)...)
	}
	output := strings.TrimSuffix(strings.TrimRight(ended.Output, "\n"), "["+ended.Note+"]")
	if output != ended.Note || ansi.StringWidth(output) > t.width/3 { // or the line above has said it all
		t.append(t.outputOf(output)...)
	}
}

// factsOf says how a call went: "exit 1 · 2.3s".
func factsOf(ended event.ToolEnded) string {
	var facts []string
	if ended.ExitCode != nil && !strings.HasPrefix(ended.Note, "exit ") {
		facts = append(facts, fmt.Sprint("exit ", *ended.ExitCode))
	}
	if ended.Note != "" {
		facts = append(facts, terminal.OneLine(ended.Note))
	}
	if ended.Seconds >= 0.1 {
		facts = append(facts, duration(time.Duration(ended.Seconds*float64(time.Second))))
	}
	return strings.Join(facts, " · ")
}

// duration returns "0.4s", "12s" or "3m5s".
func duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// callLine fits a call on one line. A long subject is cut, so that the facts always show.
func (t *transcript) callLine(mark, name, subject, facts string) string {
	const leastSubject = 12
	line := mark + " " + t.Bold(terminal.OneLine(name))
	if facts != "" {
		facts = t.Dim(ansi.Truncate(" · "+facts, t.width/2, "…"))
	}
	if subject != "" {
		room := max(t.width-2-ansi.StringWidth(line+facts), leastSubject)
		line += " " + ansi.Truncate(terminal.OneLine(subject), room, "…")
	}
	return ansi.Truncate(line+facts, t.width-1, "…")
}

// outputOf draws the end of what a call printed.
func (t *transcript) outputOf(output string) (lines []string) {
	output = strings.TrimRight(output, "\r\n")
	if output == "" {
		return nil
	}
	all := strings.Split(output, "\n")
	shown := all
	if !t.unfolded && len(all) > outputLines {
		shown = lastOf(all, outputLines-1)
		lines = append(lines, t.Dim("  │ … (Ctrl+O)"))
	}
	for _, line := range shown {
		line = strings.TrimRight(line, "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:] // a progress bar draws over itself
		line = "  │ " + expandTabs(terminal.Sanitize(line))
		if !t.unfolded {
			line = ansi.Truncate(line, t.width-1, "…")
		}
		lines = append(lines, t.Dim(line))
	}
	return lines
}

// callLines draws the calls that are running.
func (t *transcript) callLines(now time.Time) (lines []string) {
	for _, c := range t.calls {
		lines = append(lines, t.callLine(t.Cyan("●"), c.Name, c.Subject, duration(max(now.Sub(c.started), 0))))
		lines = append(lines, t.outputOf(c.output)...)
	}
	return lines
}
