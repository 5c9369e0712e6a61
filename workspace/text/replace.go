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
	edits, err := locate(s, old, replacement)
	if err != nil {
		return "", 0, err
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

// locate returns an edit for each place of old at the first step that has any.
func locate(s, old, replacement string) ([]Edit, error) {
	places, err := occurrences(s, old)
	var edits []Edit
	for _, at := range places {
		edits = append(edits, Edit{at, at + len(old), replacement})
	}
	if edits != nil || err != nil {
		return edits, err
	}
	f := NewFinder(strings.Split(s, "\n"))
	edits, err = f.wholeLines(old, replacement)
	if edits != nil || err != nil {
		return edits, err
	}
	edits, err = partLines(s, old, replacement)
	if edits != nil || err != nil {
		return edits, err
	}
	return nil, f.NotFound(strings.Split(strings.TrimSuffix(old, "\n"), "\n"))
}

// occurrences returns the offsets of sub in s, overlapping ones too.
func occurrences(s, sub string) ([]int, error) {
	var found []int
	for at, lines := 0, strings.Count(sub, "\n")+1; len(found)*lines <= maxComparisons; {
		i := strings.Index(s[at:], sub)
		if i < 0 {
			return found, nil
		}
		found = append(found, at+i)
		at += i + 1
	}
	return nil, errRepetitive
}

// wholeLines matches old as complete lines.
func (f *Finder) wholeLines(old, replacement string) ([]Edit, error) {
	old, ended := strings.CutSuffix(old, "\n")
	if blank(old) {
		return nil, nil
	}
	starts := make([]int, len(f.lines)+1)
	for i, l := range f.lines {
		starts[i+1] = starts[i] + len(l) + 1
	}
	quoted, lines := strings.Split(old, "\n"), strings.Split(replacement, "\n")
	matches, err := f.Find(quoted, lines, 0)
	var edits []Edit
	for _, m := range matches {
		end := m.Line + len(quoted)
		e := Edit{starts[m.Line], starts[end] - 1, strings.Join(m.Rewrite(lines), "\n")}
		switch {
		case ended && end < len(f.lines):
			e.End++
		case ended: // the file has no final newline, and gains none
			e.New = strings.TrimSuffix(e.New, "\n")
		}
		edits = append(edits, e)
	}
	return edits, err
}

// partLines matches old anywhere, ignoring trailing space and typographic punctuation.
func partLines(s, old, replacement string) ([]Edit, error) {
	// The last line keeps its trailing space: a quote may stop in mid-line.
	loosen := func(s string) string {
		lines := strings.Split(fold(s), "\n")
		for i, l := range lines[:len(lines)-1] {
			lines[i] = trimEnd(l)
		}
		return strings.Join(lines, "\n")
	}
	loose, sub := loosen(s), loosen(old)
	if strings.TrimSpace(sub) == "" {
		return nil, nil
	}
	places, err := occurrences(loose, sub)
	// follow returns a function that turns rising offsets in loose into offsets in s.
	follow := func() func(int) int {
		at, original := 0, 0
		return func(to int) int {
			for at < to {
				if loose[at] == '\n' {
					original += strings.IndexByte(s[original:], '\n')
				}
				_, n := utf8.DecodeRuneInString(loose[at:])
				_, m := utf8.DecodeRuneInString(s[original:])
				at, original = at+n, original+m
			}
			return original
		}
	}
	start, end := follow(), follow()
	quoted, lines := strings.Split(old, "\n"), strings.Split(replacement, "\n")
	var edits []Edit
	for _, at := range places {
		e := Edit{Start: start(at), End: end(at + len(sub))}
		m := Match{found: strings.Split(s[e.Start:e.End], "\n"), quoted: quoted}
		e.New = strings.Join(m.Rewrite(lines), "\n")
		edits = append(edits, e)
	}
	return edits, err
}
