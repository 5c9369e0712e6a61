package proposal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pillion/workspace/text"
)

// Overview is how a proposal stands, in the words that every front prints. Its
// texts come from models and commands, so a front escapes what it cannot show.
type Overview struct {
	Hunks, Files       int
	Accepted, Rejected int   // hunks
	Conflicts          []int // the numbers of the pending hunks that are in conflict
	Incomplete         string
	Check              *Check
	CheckStale         bool
	Diagnostics        *Diagnostics
}

// Overview returns the overview of p in a status. With a zero Status, nothing is decided or stale.
func (p *Proposal) Overview(s Status) Overview {
	o := Overview{
		Hunks:    p.Hunks(),
		Accepted: len(s.Numbers(Accepted)), Rejected: len(s.Numbers(Rejected)),
		Incomplete: p.Incomplete,
		Check:      p.Check, CheckStale: s.CheckStale,
		Diagnostics: cmp.Or(s.Diagnostics, p.Diagnostics),
	}
	for _, f := range p.Files {
		if len(f.Hunks) > 0 { // not one that only loses the Comment
			o.Files++
		}
	}
	for _, h := range s.Hunks {
		if h.Conflict && h.State == Pending {
			o.Conflicts = append(o.Conflicts, h.Number)
		}
	}
	return o
}

// Size returns "3 hunks in 2 files".
func (o Overview) Size() string { return count(o.Hunks, "hunk") + " in " + count(o.Files, "file") }

// String returns one line: "3 hunks in 2 files, 1 accepted, no new errors, check passed (stale)".
func (o Overview) String() string {
	parts := []string{o.Size()}
	if o.Accepted > 0 {
		parts = append(parts, fmt.Sprint(o.Accepted, " accepted"))
	}
	if o.Rejected > 0 {
		parts = append(parts, fmt.Sprint(o.Rejected, " rejected"))
	}
	if len(o.Conflicts) > 0 {
		parts = append(parts, HunkList(o.Conflicts)+" in conflict")
	}
	if verdict := o.Verdict(); verdict != "" {
		parts = append(parts, verdict)
	}
	return strings.Join(parts, ", ")
}

// Verdict returns the end of String: "incomplete, 2 new errors, check failed". It may be empty.
func (o Overview) Verdict() string {
	var parts []string
	if o.Incomplete != "" {
		parts = append(parts, "incomplete")
	}
	if o.Diagnostics != nil {
		parts = append(parts, o.Diagnostics.finding()+staleMark(o.Diagnostics.Stale))
	}
	if o.Check != nil {
		parts = append(parts, "check "+string(o.Check.Outcome)+staleMark(o.CheckStale))
	}
	return strings.Join(parts, ", ")
}

// Stale reports whether the check or the diagnostics are stale.
func (o Overview) Stale() bool { return o.CheckStale || o.Diagnostics != nil && o.Diagnostics.Stale }

// finding says in a few words what was found. Only a proposal that was checked whole has "no new errors".
func (d *Diagnostics) finding() string {
	switch {
	case len(d.Errors) > 0:
		return count(len(d.Errors), "new error")
	case len(d.Unchecked) > 0:
		return count(len(d.Unchecked), "file") + " not checked for errors"
	case d.State == Clean:
		return "no new errors"
	}
	return "not checked for errors"
}

func staleMark(stale bool) string {
	if stale {
		return " (stale)"
	}
	return ""
}

// Tone says how a front may colour a Note.
type Tone int

// The tones.
const (
	Detail   Tone = iota // belongs to the note above
	Good                 // checked, and still true
	Doubtful             // stale, or not checked
	Bad
)

// Note is one line about a proposal's verdict.
type Note struct {
	Text string
	Tone Tone
}

// maxListed is how many errors or files the notes list.
const maxListed = 20

// Notes spells the verdict out, with at most the given number of the last lines of a check's output.
func (o Overview) Notes(outputLines int) []Note {
	var notes []Note
	if o.Incomplete != "" {
		notes = append(notes, Note{"Incomplete: " + oneLine(o.Incomplete), Bad})
	}
	if o.Diagnostics != nil {
		notes = append(notes, o.Diagnostics.notes()...)
	}
	if o.Check != nil {
		notes = append(notes, o.Check.notes(o.CheckStale, outputLines)...)
	}
	return notes
}

func (d *Diagnostics) notes() []Note {
	head := Note{"Diagnostics" + staleMark(d.Stale) + ": " + d.finding(), Doubtful}
	if len(d.By) > 0 {
		head.Text += " (" + strings.Join(d.By, ", ") + ")"
	}
	switch {
	case d.Stale:
	case len(d.Errors) > 0:
		head.Tone = Bad
	case d.State == Clean && len(d.Unchecked) == 0:
		head.Tone = Good
	}
	var details []string
	for _, e := range d.Errors {
		line := fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message)
		if e.Hunk > 0 {
			line += fmt.Sprintf(" (hunk %d)", e.Hunk)
		}
		details = append(details, oneLine(line))
	}
	for _, u := range d.Unchecked {
		details = append(details, oneLine(u.Path+" was not checked: "+u.Why))
	}
	if len(details) > maxListed {
		details = append(details[:maxListed], fmt.Sprintf("and %d more", len(details)-maxListed))
	}
	return withDetails(head, details)
}

func (c *Check) notes(stale bool, outputLines int) []Note {
	head := Note{fmt.Sprintf("Check %s%s: %s", c.Outcome, staleMark(stale), oneLine(c.Command)), Bad}
	switch {
	case stale || c.Outcome == NotRun:
		head.Tone = Doubtful
	case c.Outcome == Passed:
		head.Tone = Good
	}
	var details []string
	switch c.Before {
	case "":
	case c.Outcome:
		details = append(details, fmt.Sprintf("It %s without this proposal too.", c.Before))
	case NotRun:
		details = append(details, "It could not be run without this proposal.")
	default:
		details = append(details, fmt.Sprintf("It %s without this proposal.", c.Before))
	}
	if len(c.Hidden) > 0 {
		details = append(details, oneLine("It ran without these secret files: "+firstOf(c.Hidden, maxListed)))
	}
	if output := strings.TrimRight(text.LF(c.Output), "\n"); output != "" {
		lines := strings.Split(output, "\n")
		details = append(details, lines[max(len(lines)-outputLines, 0):]...)
	}
	return withDetails(head, details)
}

func withDetails(head Note, details []string) []Note {
	notes := []Note{head}
	for _, line := range details {
		notes = append(notes, Note{"  " + line, Detail})
	}
	return notes
}

// Header returns the lines that stand above a proposal's diff: its name, summary, sources and verdict.
func (p *Proposal) Header(s Status) []string {
	lines := []string{fmt.Sprintf("Proposal %s, revision %d", p.ID, p.Revision)}
	lines = slices.AppendSeq(lines, strings.SplitSeq(strings.TrimRight(text.LF(p.Summary), "\n"), "\n"))
	for _, source := range p.Sources {
		lines = append(lines, "Source: "+oneLine(source))
	}
	outputLines := 30
	if p.Check != nil && p.Check.Outcome == Passed {
		outputLines = 0
	}
	for _, note := range p.Overview(s).Notes(outputLines) {
		lines = append(lines, note.Text)
	}
	return lines
}

// HunkList names hunks: "hunk 2", "hunks 1, 3", or "40 hunks".
func HunkList(hunks []int) string {
	if len(hunks) == 0 || len(hunks) > 8 {
		return count(len(hunks), "hunk")
	}
	numbers := make([]string, len(hunks))
	for i, n := range hunks {
		numbers[i] = strconv.Itoa(n)
	}
	if len(hunks) == 1 {
		return "hunk " + numbers[0]
	}
	return "hunks " + strings.Join(numbers, ", ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// oneLine joins the lines of s with semicolons.
func oneLine(s string) string { return strings.ReplaceAll(strings.TrimSpace(text.LF(s)), "\n", "; ") }
