package chat

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"pillion/engines/agent/event"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
	"pillion/workspace/text"
)

// How each event of a transcript is worded.

const (
	lineWidth   = 160 // characters of a line that quotes something
	outputLines = 12  // of a command, a check or a page
)

func (b *block) isItem() bool {
	switch b.data.(type) {
	case event.ToolStarted, event.ToolEnded, event.Answered, event.Checked, event.Decided, event.Warning:
		return true
	}
	return false
}

// write returns the block as Markdown with no final newline, or "" if it shows nothing.
func (b *block) write(fullReasoning bool) string {
	switch data := b.data.(type) {
	case event.TurnStarted:
		return writeMessage(data.Prompt, data.Attached)
	case event.Steered:
		return writeMessage(data.Prompt, data.Attached)
	case event.Text:
		return closeFence(strings.TrimSpace(string(b.streamed)))
	case event.Reasoning:
		return writeReasoning(string(b.streamed), fullReasoning)
	case event.ToolStarted:
		return "- … " + callName(data.Name, data.Subject) + writeOutput(string(b.streamed))
	case event.ToolEnded:
		return writeCall(data)
	case event.Answered:
		return writeAnswer(data)
	case event.Todos:
		return writeTodos(data.Items)
	case event.Checked:
		return writeVerdict(proposal.Overview{Check: data.Check, Diagnostics: data.Diagnostics})
	case event.Proposed:
		return writeProposal(data)
	case event.Decided:
		return fmt.Sprintf("- You %s %s in %s", pastTense(data.Action), proposal.HunkList(data.Hunks), pathList(data.Paths))
	case event.Found:
		return writeFound(data)
	case event.Warning:
		return "- ! " + prose.Line(data.Text, 2*lineWidth)
	case event.TurnEnded:
		return writeEnd(data)
	}
	return ""
}

func writeMessage(prompt string, attached []event.Attachment) string {
	message := "## You\n\n" + closeFence(strings.TrimSpace(prompt))
	var names []string
	for _, a := range attached {
		names = append(names, prose.Code(prose.Line(cmp.Or(a.Name, string(a.Kind)), lineWidth)))
	}
	if names != nil {
		message += "\n\n*Attached:* " + strings.Join(names, ", ")
	}
	return message + "\n\n## pillion"
}

func writeReasoning(reasoning string, full bool) string {
	const foldedWidth = 60
	reasoning = strings.TrimSpace(reasoning)
	switch {
	case reasoning == "":
		return ""
	case full:
		return quoted("*Thinking:* " + reasoning)
	}
	return "> *Thinking:* " + prose.Line(text.Clip(reasoning, 8*foldedWidth), foldedWidth)
}

func callName(name, subject string) string {
	if subject == "" {
		return name
	}
	return name + " " + prose.Code(prose.Line(subject, lineWidth))
}

func writeCall(call event.ToolEnded) string {
	parts := []string{"- ✓ " + callName(call.Name, call.Subject)}
	if call.Failed || call.ExitCode != nil && *call.ExitCode != 0 {
		parts[0] = "- ✗ " + callName(call.Name, call.Subject)
	}
	if call.ExitCode != nil {
		exit := fmt.Sprint("exit ", *call.ExitCode)
		parts = append(parts, exit)
		call.Output = strings.TrimSuffix(strings.TrimRight(call.Output, "\n"), "["+exit+"]") // the model's copy of it
	}
	if call.Note != "" && !slices.Contains(parts, call.Note) {
		parts = append(parts, prose.Line(call.Note, lineWidth))
	}
	if call.Seconds >= 0.1 {
		parts = append(parts, fmt.Sprintf("%.1f s", call.Seconds))
	}
	return strings.Join(parts, " · ") + writeOutput(call.Output)
}

// writeOutput returns the last lines of some output, as a code block that belongs to a list item.
func writeOutput(output string) string {
	output = strings.Trim(text.LF(ansi.Strip(output)), "\n")
	if strings.TrimSpace(output) == "" {
		return ""
	}
	lines := strings.Split(output, "\n")
	if len(lines) > outputLines {
		lines = append([]string{"…"}, lines[len(lines)-outputLines:]...)
	}
	for i, line := range lines {
		lines[i] = text.Clip(line, 2*lineWidth)
	}
	return strings.ReplaceAll("\n"+prose.Fence("", strings.Join(lines, "\n")), "\n", "\n  ")
}

func writeAnswer(a event.Answered) string {
	line := "- You denied: "
	if a.Allowed {
		line = "- You approved: "
	}
	line += callName(a.Title, a.Detail)
	if a.Reason != "" {
		line += " · " + prose.Line(a.Reason, lineWidth)
	}
	return line
}

func writeTodos(items []event.Todo) string {
	boxes := map[event.TodoState]string{event.TodoPending: "- [ ] ", event.TodoActive: "- [ ] → ", event.TodoDone: "- [x] "}
	var lines []string
	for _, item := range items {
		lines = append(lines, boxes[item.State]+prose.Line(item.Text, lineWidth))
	}
	return strings.Join(lines, "\n")
}

// writeVerdict returns a list item for each of a verdict's notes, with its details below it.
func writeVerdict(o proposal.Overview) string {
	marks := map[proposal.Tone]string{proposal.Good: "- ✓ ", proposal.Doubtful: "- ? ", proposal.Bad: "- ✗ "}
	shown := outputLines
	if o.Check != nil && o.Check.Outcome == proposal.Passed {
		shown = 0
	}
	var items []string
	var details strings.Builder
	endItem := func() {
		if details.Len() > 0 {
			items[len(items)-1] += strings.ReplaceAll("\n"+prose.Fence("", details.String()), "\n", "\n  ")
			details.Reset()
		}
	}
	for _, note := range o.Notes(shown) {
		if note.Tone == proposal.Detail {
			details.WriteString(text.Clip(strings.TrimPrefix(ansi.Strip(note.Text), "  "), 2*lineWidth) + "\n")
			continue
		}
		endItem()
		items = append(items, marks[note.Tone]+note.Text)
	}
	endItem()
	return strings.Join(items, "\n")
}

func writeProposal(p event.Proposed) string {
	name := "Proposal"
	if p.Revision > 1 {
		name = fmt.Sprint("Proposal, revision ", p.Revision)
	}
	size := prose.Count(p.Hunks, "hunk") + " in " + pathList(p.Paths)
	if verdict := (proposal.Overview{Incomplete: p.Incomplete, Check: p.Check, Diagnostics: p.Diagnostics}).Verdict(); verdict != "" {
		size += " · " + verdict
	}
	card := fmt.Sprintf("**%s:** %s\n%s", name, prose.Line(p.Summary, lineWidth), size)
	if p.Incomplete != "" {
		card += "\nIncomplete: " + prose.Line(p.Incomplete, 2*lineWidth)
	}
	return card
}

func pastTense(action event.Action) string {
	if action == event.Undone {
		return "undid"
	}
	return string(action)
}

func pathList(paths []string) string {
	const most = 4
	if len(paths) == 0 || len(paths) > most {
		return prose.Count(len(paths), "file")
	}
	var names []string
	for _, name := range paths {
		names = append(names, prose.Code(prose.Line(name, lineWidth)))
	}
	return strings.Join(names, ", ")
}

// writeFound shows the results of a search, or the start of a page or of a picture's description.
func writeFound(f event.Found) string {
	item := "**Looked up, for your next message:** " + prose.Line(f.Title, lineWidth) + "\n"
	for _, link := range f.Links {
		item += "\n- " + prose.Line(link.Title, lineWidth) + " <" + prose.Line(link.URL, math.MaxInt) + ">"
	}
	if len(f.Links) > 0 {
		return item
	}
	lines := strings.SplitN(strings.TrimSpace(f.Markdown), "\n", outputLines+1)
	if len(lines) > outputLines {
		lines[outputLines] = "…"
	}
	return item + "\n" + quoted(text.Clip(strings.Join(lines, "\n"), outputLines*lineWidth))
}

func writeEnd(end event.TurnEnded) string {
	switch {
	case end.End == event.Cancelled:
		return "*This turn was stopped. Its work so far is kept.*"
	case end.End == event.AtLimit:
		return "*This turn was cut off at its limit of rounds.*"
	case end.End == event.Failed:
		return strings.TrimSpace("*This turn failed.* " + closeFence(end.Error))
	case end.Plan:
		return "*This plan awaits your approval.*"
	}
	return ""
}

func quoted(s string) string { return "> " + strings.ReplaceAll(s, "\n", "\n> ") }

// closeFence ends the code block that Markdown leaves open, which would swallow all that follows.
func closeFence(markdown string) string {
	open := "" // the indent and the fence that opened it
	for line := range strings.Lines(markdown) {
		line = strings.TrimRight(line, " \t\r\n")
		bare := strings.TrimLeft(line, " ")
		if !strings.HasPrefix(bare, "```") && !strings.HasPrefix(bare, "~~~") {
			continue
		}
		rest := strings.TrimLeft(bare, bare[:1])
		switch {
		case open == "" && !strings.Contains(rest, "`"):
			open = strings.TrimSuffix(line, rest)
		case open != "" && rest == "" && strings.HasPrefix(bare, strings.TrimSpace(open)):
			open = ""
		}
	}
	if open == "" {
		return markdown
	}
	return markdown + "\n" + open
}

// printable drops the control characters on which a terminal or an editor might act.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}
