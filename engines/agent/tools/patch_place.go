package tools

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/workspace/text"
)

// splice replaces the lines [from, to).
type splice struct {
	from, to int
	lines    []string
	hunk     int
}

// edit applies the chunks to a text with "\n" endings.
func (p filePatch) edit(s string) (string, error) {
	body, ended := strings.CutSuffix(s, "\n")
	var lines []string
	if s != "" {
		lines = strings.Split(body, "\n")
	}
	at := &patchCursor{lines: lines, finder: text.NewFinder(lines)}
	var splices []splice
	for i, c := range p.chunks {
		sp, err := at.place(c)
		if err != nil {
			return "", fmt.Errorf("hunk %d of %d: %w", i+1, len(p.chunks), err)
		}
		// A line that the patch writes ends with a newline, unless it says otherwise.
		if sp.to == len(lines) && (len(sp.lines) > 0 || c.setsEnding()) {
			ended = !c.noEnding
		}
		sp.hunk = i + 1
		splices = append(splices, sp)
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var out []string
	done := 0
	for i, sp := range splices {
		if sp.from < done {
			return "", fmt.Errorf("hunks %d and %d change the same lines", splices[i-1].hunk, sp.hunk)
		}
		out, done = append(append(out, lines[done:sp.from]...), sp.lines...), sp.to
	}
	if out = append(out, lines[done:]...); ended && len(out) > 0 {
		out = append(out, "")
	}
	return strings.Join(out, "\n"), nil
}

// patchCursor moves through a file as its chunks are placed.
type patchCursor struct {
	lines  []string
	finder *text.Finder
	next   int // the line after the last change
	drift  int // by how much the last chunk's line number was off
}

// place finds the one place of a chunk, and returns its change without the context around it.
func (at *patchCursor) place(c chunk) (splice, error) {
	from, anchored := at.next, false
	for _, anchor := range c.anchors {
		holds := func(l string) bool { return strings.Contains(l, anchor) }
		if i := slices.IndexFunc(at.lines[from:], holds); i >= 0 {
			// The anchor settles between lookalikes only if it is itself beyond doubt.
			whole, err := at.finder.Find([]string{anchor}, nil, from)
			if err != nil {
				return splice{}, err
			}
			if len(whole) > 0 {
				from, anchored = whole[0].Line, len(whole) == 1 || anchored
			} else {
				from, anchored = from+i, anchored || !slices.ContainsFunc(at.lines[from+i+1:], holds)
			}
		} else if len(c.old) == 0 {
			return splice{}, at.finder.NotFound([]string{anchor})
		} else {
			anchored = false
		}
	}
	if len(c.old) == 0 {
		switch {
		case c.numbered && c.line+at.drift > len(at.lines):
			return splice{}, fmt.Errorf("the file has only %d lines; add lines of context", len(at.lines))
		case c.numbered:
			from = max(c.line+at.drift, 0)
		case len(c.anchors) == 0 || c.atEnd:
			from = len(at.lines)
		case anchored:
			from++
		default:
			return splice{}, errors.New("its @@ line is in several places; add lines of context")
		}
		return splice{from: from, to: from, lines: c.new}, nil
	}

	m, err := at.match(c, from, anchored)
	if err != nil {
		return splice{}, err
	}
	sp := splice{from: m.Line, to: m.Line + len(c.old), lines: m.Rewrite(c.new)}
	for sp.from < sp.to && len(sp.lines) > 0 && at.lines[sp.from] == sp.lines[0] {
		sp.from, sp.lines = sp.from+1, sp.lines[1:]
	}
	for !c.setsEnding() && sp.from < sp.to && len(sp.lines) > 0 && at.lines[sp.to-1] == sp.lines[len(sp.lines)-1] {
		sp.to, sp.lines = sp.to-1, sp.lines[:len(sp.lines)-1]
	}
	if at.next = sp.to; c.numbered {
		at.drift = m.Line - c.line
	}
	return sp, nil
}

// match finds the old lines of a chunk, by preference at or after from.
func (at *patchCursor) match(c chunk, from int, anchored bool) (text.Match, error) {
	// A right line number needs no search, which would visit every lookalike.
	if line := c.line + at.drift; c.numbered && line >= from && !anchored && !c.atEnd {
		if m, ok := at.finder.At(c.old, line); ok {
			return m, nil
		}
	}
	matches, err := at.finder.Find(c.old, c.new, from)
	if len(matches) == 0 { // the chunks may be out of order
		matches, err = at.finder.Find(c.old, c.new, 0)
		anchored = false
	}
	if err != nil {
		return text.Match{}, err
	}
	if len(matches) == 0 {
		return text.Match{}, at.finder.NotFound(c.old)
	}
	chosen := slices.IndexFunc(matches, func(m text.Match) bool {
		if c.atEnd {
			return m.Line+len(c.old) == len(at.lines)
		}
		return anchored || c.numbered && m.Line == c.line+at.drift
	})
	if chosen < 0 && len(matches) > 1 {
		e := &text.AmbiguousError{}
		for _, m := range matches {
			e.Lines = append(e.Lines, m.Line+1)
		}
		return text.Match{}, e
	}
	return matches[max(chosen, 0)], nil
}
