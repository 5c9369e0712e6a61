package text

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// AmbiguousError says that quoted text is in several places.
type AmbiguousError struct {
	Lines []int // from 1
}

func (e *AmbiguousError) Error() string {
	var names []string
	for _, line := range e.Lines[:min(len(e.Lines), 10)] {
		names = append(names, strconv.Itoa(line))
	}
	if len(e.Lines) > len(names) {
		names = append(names, "…")
	}
	return fmt.Sprintf("the text is in %d places (lines %s); quote more of the lines around it", len(e.Lines), strings.Join(names, ", "))
}

// Replace replaces old in s, which must be in one place unless all is set, and
// returns the result with "\n" endings and the number of places. It climbs the
// ladder of Finder.Find, and old may begin or end in the middle of a line.
func Replace(s, old, replacement string, all bool) (string, int, error) {
	s, old, replacement = LF(s), LF(old), LF(replacement)
	if old == "" {
		return "", 0, errors.New("the text to replace is empty")
	}
	var edits []Edit
	for _, at := range occurrences(s, old) {
		edits = append(edits, Edit{at, at + len(old), replacement})
	}
	if len(edits) == 0 {
		lines := strings.Split(s, "\n")
		starts := make([]int, len(lines)+1)
		for i, l := range lines {
			starts[i+1] = starts[i] + len(l) + 1
		}
		finder := NewFinder(lines)
		if edits = finder.wholeLines(starts, old, replacement); len(edits) == 0 {
			edits = finder.partLines(starts, old, replacement)
		}
		if len(edits) == 0 {
			return "", 0, finder.NotFound(strings.Split(strings.TrimSuffix(old, "\n"), "\n"))
		}
	}
	if len(edits) > 1 && !all {
		e, line, at := &AmbiguousError{}, 1, 0
		for _, edit := range edits {
			line, at = line+strings.Count(s[at:edit.Start], "\n"), edit.Start
			e.Lines = append(e.Lines, line)
		}
		return "", 0, e
	}
	if grown := len(s) + len(edits)*(len(replacement)-len(old)); grown > maxReplaced {
		return "", 0, fmt.Errorf("replacing all %d places would make %d MiB of text", len(edits), grown>>20)
	}
	var b strings.Builder
	at, count := 0, 0
	for _, e := range edits {
		if e.Start >= at {
			b.WriteString(s[at:e.Start])
			b.WriteString(e.New)
			at, count = e.End, count+1
		}
	}
	b.WriteString(s[at:])
	return b.String(), count, nil
}

// maxReplaced stops a short call from building a text that fills the memory.
const maxReplaced = 64 << 20

// occurrences returns the offsets of sub in s, overlapping ones too.
func occurrences(s, sub string) []int {
	var found []int
	for at := 0; ; {
		i := strings.Index(s[at:], sub)
		if i < 0 {
			return found
		}
		found = append(found, at+i)
		at += i + 1
	}
}

// wholeLines matches old as complete lines. starts holds each line's offset.
func (f *Finder) wholeLines(starts []int, old, replacement string) []Edit {
	old, ended := strings.CutSuffix(old, "\n")
	if blank(old) {
		return nil
	}
	quoted, lines := strings.Split(old, "\n"), strings.Split(replacement, "\n")
	size := starts[len(f.lines)] - 1
	var edits []Edit
	for _, m := range f.Find(quoted, lines, 0) {
		e := Edit{starts[m.Line], starts[m.Line+len(quoted)] - 1, strings.Join(m.Rewrite(lines), "\n")}
		switch {
		case ended && e.End < size:
			e.End++
		case ended: // the file has no final newline, and gains none
			e.New = strings.TrimSuffix(e.New, "\n")
		}
		edits = append(edits, e)
	}
	return edits
}

// partLines matches old anywhere, ignoring trailing space and typographic punctuation.
func (f *Finder) partLines(starts []int, old, replacement string) []Edit {
	quoted := strings.Split(old, "\n")
	last := len(quoted) - 1
	folded := func(lines []string) []string {
		out := make([]string, len(lines))
		for i, l := range lines {
			out[i] = trimEnd(fold(l))
		}
		return out
	}
	lines, want := folded(f.lines), folded(quoted)
	want[last] = fold(quoted[last]) // the quote may stop in mid-line, where space counts
	s, sub := strings.Join(lines, "\n"), strings.Join(want, "\n")
	if strings.TrimSpace(sub) == "" {
		return nil
	}
	// offset turns a column of a folded line into an offset in the text.
	offset := func(line, column int) int {
		rest := f.lines[line]
		for range utf8.RuneCountInString(lines[line][:column]) {
			_, n := utf8.DecodeRuneInString(rest)
			rest = rest[n:]
		}
		return starts[line+1] - 1 - len(rest)
	}
	var edits []Edit
	line, lineStart := 0, 0
	for _, at := range occurrences(s, sub) {
		for at > lineStart+len(lines[line]) {
			line, lineStart = line+1, lineStart+len(lines[line])+1
		}
		endColumn := len(want[last])
		if last == 0 {
			endColumn += at - lineStart
		}
		e := Edit{Start: offset(line, at-lineStart), End: offset(line+last, endColumn)}
		found := strings.Join(f.lines[line:line+last+1], "\n")[e.Start-starts[line] : e.End-starts[line]]
		m := Match{found: strings.Split(found, "\n"), quoted: quoted}
		e.New = strings.Join(m.Rewrite(strings.Split(replacement, "\n")), "\n")
		edits = append(edits, e)
	}
	return edits
}
