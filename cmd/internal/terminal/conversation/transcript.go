package conversation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/markdown"
	"pillion/cmd/internal/terminal/review"
	"pillion/commands"
	"pillion/commands/config"
	"pillion/engines/agent/event"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// A transcript draws events. It keeps only what is still in progress, and hands finished
// lines out once, so an event costs the same however long the conversation is.
type transcript struct {
	terminal.Palette
	width    int
	settings *config.Config
	unfolded bool // reasoning, output and pages are shown whole

	finished []string
	last     block // the kind of the last finished line

	answer    *answer
	reasoning strings.Builder
	calls     []*call
	todos     []event.Todo
}

// A block is a kind of item. A blank line parts two items, unless both are steps.
type block int

const (
	noBlock block = iota
	paragraph
	step
)

func newTranscript(p terminal.Palette, width int, settings *config.Config) *transcript {
	return &transcript{Palette: p, width: width, settings: settings}
}

// take returns the lines that have been finished since the last call.
func (t *transcript) take() []string {
	lines := t.finished
	t.finished = nil
	return lines
}

// print adds an item. Its lines must be safe to print.
func (t *transcript) print(kind block, lines ...string) {
	t.endAnswer()
	t.endReasoning()
	t.begin(kind)
	t.append(lines...)
}

func (t *transcript) begin(kind block) {
	if t.last != noBlock && (kind != step || t.last != step) {
		t.append("")
	}
	t.last = kind
}

func (t *transcript) append(lines ...string) {
	for _, line := range lines {
		t.finished = append(t.finished, expandTabs(line))
	}
}

// expandTabs makes a line's width one that can be counted.
func expandTabs(line string) string { return strings.ReplaceAll(line, "\t", "    ") }

// wrap lays any text out after a mark of two columns, and paints each line.
func (t *transcript) wrap(mark, text string, paint func(string) string) []string {
	text = expandTabs(terminal.Sanitize(strings.TrimSpace(text)))
	lines := strings.Split(ansi.Wrap(text, max(t.width-2, 10), ""), "\n")
	for i, line := range lines {
		lines[i] = mark + paint(line)
		mark = "  "
	}
	return lines
}

func plain(text string) string { return text }

func (t *transcript) note(text string) { t.print(step, t.wrap(t.Dim("· "), text, t.Dim)...) }
func (t *transcript) warn(text string) { t.print(step, t.wrap(t.Yellow("! "), text, t.Yellow)...) }
func (t *transcript) fail(text string) { t.print(paragraph, t.wrap(t.Red("✗ "), text, t.Red)...) }

// add draws the next event.
func (t *transcript) add(e event.Event) {
	switch data := e.Data.(type) {
	case event.TurnStarted:
		t.message(data.Prompt, data.Attached)
	case event.Steered:
		t.message(data.Prompt, data.Attached)
	case event.Text:
		t.write(data.Text)
	case event.Reasoning:
		t.endAnswer()
		t.reasoning.WriteString(data.Text)
	case event.Retracted:
		t.warn("That reply broke off, and is asked for again.")
	case event.ToolStarted:
		t.startCall(data, e.Time)
	case event.ToolOutput:
		t.addOutput(data)
	case event.ToolEnded:
		t.endCall(data)
	case event.Todos:
		t.todos = data.Items // in the frame while it is worked on
	case event.Warning:
		t.warn(data.Text)
	case event.Debug:
		t.note(data.Text)
	case event.TurnEnded:
		t.endTurn(data)
	default:
		t.addResult(data)
	}
}

// addResult draws the events that tell of a verdict, a decision or something looked up.
func (t *transcript) addResult(data event.Data) {
	switch data := data.(type) {
	case event.Answered:
		t.answered(data)
	case event.Checked:
		t.checked(proposal.Overview{Check: data.Check, Diagnostics: data.Diagnostics})
	case event.Proposed:
		t.endTodos()
		t.proposed(data.Proposal, data.Revision, data.Summary, proposal.Overview{
			Hunks: data.Hunks, Files: len(data.Paths), Incomplete: data.Incomplete, Check: data.Check, Diagnostics: data.Diagnostics,
		})
	case event.Decided:
		t.decided(fmt.Sprintf("%s %s in %s", data.Action, commands.HunkList(data.Hunks), strings.Join(data.Paths, ", ")))
	case event.Found:
		t.found(data)
	case event.Rewound:
		t.print(paragraph, t.Yellow(fmt.Sprintf("↶ Turn %d and all after it are taken back.", data.Turn)))
	}
}

// fold returns at most n of the first lines, and says how many more there are.
func (t *transcript) fold(lines []string, n int) []string {
	if t.unfolded || len(lines) <= n+1 {
		return lines
	}
	return append(lines[:n:n], t.Dim(fmt.Sprintf("  … %d more lines (Ctrl+O)", len(lines)-n)))
}

func (t *transcript) message(prompt string, attached []event.Attachment) {
	const shownLines = 12
	lines := t.fold(t.wrap(t.Cyan(terminal.PromptSign), prompt, t.Bold), shownLines)
	var names []string
	for _, a := range attached {
		name := prose.Line(cmp.Or(a.Name, string(a.Kind)), 80)
		if a.Kind == event.Input {
			name = "the text “" + name + "…”"
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		lines = append(lines, t.wrap("  ", "with "+strings.Join(names, ", "), t.Dim)...)
	}
	t.print(paragraph, lines...)
}

// endReasoning folds the reasoning so far into one line.
func (t *transcript) endReasoning() {
	text := strings.TrimSpace(t.reasoning.String())
	t.reasoning.Reset()
	if text == "" {
		return
	}
	t.begin(step)
	if t.unfolded {
		t.append(t.wrap("∴ ", text, t.Dim)...)
		return
	}
	line := "∴ Thought: " + terminal.OneLine(prose.Line(text, 2*t.width))
	t.append(t.Dim(ansi.Truncate(line, t.width-1, "… (Ctrl+O)")))
}

func (t *transcript) answered(a event.Answered) {
	verdict := "Denied"
	if a.Allowed {
		verdict = "Allowed"
	}
	t.print(step, t.Dim(ansi.Truncate(terminal.OneLine("· "+verdict+": "+a.Title+": "+a.Detail), t.width-1, "…")))
	if a.Reason != "" {
		t.append(t.wrap("  ", "because: "+a.Reason, t.Dim)...)
	}
}

// checked draws a verdict on a draft in a line, with the details if it is bad.
func (t *transcript) checked(o proposal.Overview) {
	const shownLines = 6
	notes := o.Notes(shownLines)
	has := func(tone proposal.Tone) bool {
		return slices.ContainsFunc(notes, func(n proposal.Note) bool { return n.Tone == tone })
	}
	switch {
	case has(proposal.Bad):
		t.print(step, t.Red("✗ ")+t.Bold("Checked"))
		t.append(t.fold(indented(review.Verdict(t.Palette, o)), 2*shownLines)...)
	case has(proposal.Doubtful):
		t.print(step, t.Yellow("? ")+t.Bold("Checked")+" "+o.Verdict())
	case has(proposal.Good):
		t.print(step, t.Green("✓ ")+t.Bold("Checked")+" "+o.Verdict())
	}
}

func indented(lines []string) []string {
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return lines
}

func (t *transcript) proposed(id string, revision int, summary string, o proposal.Overview) {
	about := o.Size() + " · proposal " + id
	if revision > 1 {
		about += fmt.Sprint(", revision ", revision)
	}
	t.print(paragraph, t.wrap(t.Cyan("◆ "), terminal.OneLine(summary), t.Bold)...)
	t.append(t.wrap("  ", about, t.Dim)...)
	t.append(indented(review.Verdict(t.Palette, o))...)
}

func (t *transcript) decided(sentence string) {
	t.print(step, t.wrap(t.Cyan("◆ "), prose.Capitalize(sentence), plain)...)
}

func (t *transcript) found(f event.Found) {
	const shownLines = 20
	t.print(paragraph, t.wrap(t.Cyan("◇ "), f.Kind+": "+f.Title, t.Bold)...)
	if len(f.Links) > 0 && !t.unfolded {
		for i, link := range f.Links {
			t.append(ansi.Truncate(fmt.Sprintf("  %d. %s", i+1, terminal.OneLine(link.Title)), t.width-1, "…"))
			t.append("     " + t.Dim(terminal.OneLine(link.URL)))
		}
	} else {
		page := strings.TrimSpace(markdown.Render(f.Markdown, t.proseWidth(), bool(t.Palette)))
		t.append(t.fold(strings.Split(page, "\n"), shownLines)...)
	}
	t.append(t.Dim("  Your next message carries this."))
}

func (t *transcript) todoLines() (lines []string) {
	for _, item := range t.todos {
		text := ansi.Truncate(terminal.OneLine(item.Text), t.width-3, "…")
		switch item.State {
		case event.TodoDone:
			lines = append(lines, t.Dim("☑ "+text))
		case event.TodoActive:
			lines = append(lines, t.Cyan("▸ ")+t.Bold(text))
		default:
			lines = append(lines, "☐ "+text)
		}
	}
	return lines
}

// settle finishes whatever is in progress.
func (t *transcript) settle() {
	t.endAnswer()
	t.endReasoning()
	for len(t.calls) > 0 {
		t.endCall(event.ToolEnded{ID: t.calls[0].ID, Name: t.calls[0].Name, Note: "not finished", Failed: true})
	}
	t.endTodos()
}

func (t *transcript) endTodos() {
	if len(t.todos) > 0 {
		t.print(paragraph, t.todoLines()...)
		t.todos = nil
	}
}

func (t *transcript) endTurn(end event.TurnEnded) {
	t.settle()
	switch {
	case end.End == event.Cancelled:
		t.warn("Stopped.")
	case end.End == event.AtLimit:
		t.warn(cmp.Or(end.Error, "The limit of rounds was reached."))
	case end.Error != "":
		t.fail(end.Error)
	}
}

// inProgress draws what is not finished yet, for the frame.
func (t *transcript) inProgress(now time.Time) (lines []string) {
	if t.answer != nil {
		lines = t.answer.unfinished(t.proseWidth())
	}
	steps := slices.Concat(t.reasoningLines(), t.callLines(now))
	if len(steps) > 0 && t.last != step {
		lines = append(lines, "")
	}
	lines = append(lines, steps...)
	if len(t.todos) > 0 {
		lines = slices.Concat(lines, []string{""}, t.todoLines())
	}
	return lines
}

// reasoningLines draws the end of the reasoning that is arriving.
func (t *transcript) reasoningLines() []string {
	const shownLines = 3
	text := strings.TrimSpace(t.reasoning.String())
	if text == "" {
		return nil
	}
	lines := lastOf(t.wrap("  ", tail(text, 4<<10), t.Dim), shownLines)
	return append([]string{t.Dim("∴ Thinking")}, lines...)
}

func lastOf(lines []string, n int) []string { return lines[max(len(lines)-max(n, 0), 0):] }

// tail returns at most the last n bytes of text.
func tail(text string, n int) string { return strings.ToValidUTF8(text[max(len(text)-n, 0):], "") }
