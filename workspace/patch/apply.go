package patch

import (
	"cmp"
	"errors"
	"fmt"
	"index/suffixarray"
	"slices"
	"sort"
	"strings"

	"pillion/workspace/text"
)

// splice replaces the lines [from, to).
type splice struct {
	from, to int
	lines    []string
	hunk     int // from 1
}

// Apply applies the file's hunks to a text with "\n" endings.
func (f File) Apply(s string) (string, error) {
	body, ended := strings.CutSuffix(s, "\n")
	var lines []string
	if s != "" {
		lines = strings.Split(body, "\n")
	}
	c := &cursor{text: body, lines: lines, finder: text.NewFinder(lines)}
	var splices []splice
	for i, h := range f.hunks {
		sp, err := c.place(h)
		if err != nil {
			return "", fmt.Errorf("hunk %d of %d: %w", i+1, len(f.hunks), err)
		}
		// A line that the patch writes ends with a newline, unless it says otherwise.
		if sp.to == len(lines) && (len(sp.lines) > 0 || h.setsEnding()) {
			ended = !h.noEnding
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
		out = append(out, lines[done:sp.from]...)
		out = append(out, sp.lines...)
		done = sp.to
	}
	out = append(out, lines[done:]...)
	if ended && len(out) > 0 {
		out = append(out, "")
	}
	return strings.Join(out, "\n"), nil
}

// cursor moves through a file as its hunks are placed.
type cursor struct {
	text   string
	lines  []string
	finder *text.Finder
	next   int // the line after the last change
	drift  int // by how much the last hunk's line number was off

	searches int // for anchors, so far
	index    *anchorIndex
}

// place finds the one place of a hunk, and returns its change without the context around it.
func (c *cursor) place(h hunk) (splice, error) {
	from, anchored, err := c.followAnchors(h)
	if err != nil {
		return splice{}, err
	}
	if len(h.old) == 0 {
		at, err := c.insertionPoint(h, from, anchored)
		return splice{from: at, to: at, lines: h.new}, err
	}
	m, err := c.match(h, from, anchored)
	if err != nil {
		return splice{}, err
	}
	sp := splice{from: m.Line, to: m.Line + len(h.old), lines: m.Rewrite(h.new)}
	for sp.from < sp.to && len(sp.lines) > 0 && c.lines[sp.from] == sp.lines[0] {
		sp.from++
		sp.lines = sp.lines[1:]
	}
	for !h.setsEnding() && sp.from < sp.to && len(sp.lines) > 0 && c.lines[sp.to-1] == sp.lines[len(sp.lines)-1] {
		sp.to--
		sp.lines = sp.lines[:len(sp.lines)-1]
	}
	c.next = sp.to
	if h.numbered {
		c.drift = m.Line - h.line
	}
	return sp, nil
}

// followAnchors returns the line of a hunk's last anchor, and whether that is
// beyond doubt, so that it can settle between lookalikes.
func (c *cursor) followAnchors(h hunk) (from int, anchored bool, err error) {
	from = c.next
	for _, anchor := range h.anchors {
		holding := c.linesHolding(anchor, from)
		switch {
		case len(holding) == 0 && len(h.old) == 0:
			return 0, false, c.finder.NotFound([]string{anchor})
		case len(holding) == 0:
			anchored = false
			continue
		}
		whole, err := c.finder.Find([]string{anchor}, nil, from)
		switch {
		case err != nil:
			return 0, false, err
		case len(whole) > 0:
			from = whole[0].Line
			anchored = anchored || len(whole) == 1
		default:
			from = holding[0]
			anchored = anchored || len(holding) == 1
		}
	}
	return from, anchored, nil
}

// scansBeforeIndex is how many anchors are sought by going through the lines. An
// index costs about as much as that many, and then keeps thousands cheap.
const scansBeforeIndex = 100

// linesHolding returns the first two lines, at or after from, of which anchor is a part.
func (c *cursor) linesHolding(anchor string, from int) []int {
	c.searches++
	if c.searches > scansBeforeIndex {
		if c.index == nil {
			c.index = newAnchorIndex(c.text, c.lines)
		}
		holding := c.index.lookUp(anchor)
		holding = holding[sort.SearchInts(holding, from):]
		return holding[:min(len(holding), 2)]
	}
	var holding []int
	for i := from; i < len(c.lines) && len(holding) < 2; i++ {
		if strings.Contains(c.lines[i], anchor) {
			holding = append(holding, i)
		}
	}
	return holding
}

// anchorIndex finds the lines that hold a piece of text.
type anchorIndex struct {
	suffixes *suffixarray.Index
	starts   []int            // the offset of each line
	known    map[string][]int // earlier answers
}

func newAnchorIndex(body string, lines []string) *anchorIndex {
	x := &anchorIndex{suffixes: suffixarray.New([]byte(body)), known: map[string][]int{}}
	offset := 0
	for _, line := range lines {
		x.starts = append(x.starts, offset)
		offset += len(line) + 1
	}
	return x
}

// lookUp returns the lines that hold anchor, in order.
func (x *anchorIndex) lookUp(anchor string) []int {
	if lines, ok := x.known[anchor]; ok {
		return lines
	}
	var lines []int
	for _, offset := range x.suffixes.Lookup([]byte(anchor), -1) {
		lines = append(lines, sort.SearchInts(x.starts, offset+1)-1)
	}
	slices.Sort(lines)
	x.known[anchor] = slices.Compact(lines)
	return x.known[anchor]
}

// insertionPoint places a hunk that quotes no line of the file.
func (c *cursor) insertionPoint(h hunk, anchorLine int, anchored bool) (int, error) {
	switch {
	case h.numbered && h.line+c.drift > len(c.lines):
		return 0, fmt.Errorf("the file has only %d lines; add lines of context", len(c.lines))
	case h.numbered:
		return max(h.line+c.drift, 0), nil
	case len(h.anchors) == 0 || h.atEnd:
		return len(c.lines), nil
	case anchored:
		return anchorLine + 1, nil
	}
	return 0, errors.New("its @@ line is in several places; add lines of context")
}

// match finds the old lines of a hunk, by preference at or after from.
func (c *cursor) match(h hunk, from int, anchored bool) (text.Match, error) {
	// A right line number needs no search, which would visit every lookalike.
	stated := h.line + c.drift
	if h.numbered && stated >= from && !anchored && !h.atEnd {
		if m, ok := c.finder.At(h.old, stated); ok {
			return m, nil
		}
	}
	matches, err := c.finder.Find(h.old, h.new, from)
	if len(matches) == 0 { // the hunks may be out of order
		matches, err = c.finder.Find(h.old, h.new, 0)
		anchored = false
	}
	if err != nil {
		return text.Match{}, err
	}
	if len(matches) == 0 {
		return text.Match{}, c.finder.NotFound(h.old)
	}
	chosen := slices.IndexFunc(matches, func(m text.Match) bool {
		if h.atEnd {
			return m.Line+len(h.old) == len(c.lines)
		}
		return anchored || h.numbered && m.Line == stated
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
