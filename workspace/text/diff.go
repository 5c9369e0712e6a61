package text

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// LineRange says that lines [A, AEnd) of one text became lines [B, BEnd) of another.
type LineRange struct{ A, AEnd, B, BEnd int }

// Shifted returns c moved down by some lines on both sides.
func (c LineRange) Shifted(by int) LineRange {
	return LineRange{c.A + by, c.AEnd + by, c.B + by, c.BEnd + by}
}

// Diff returns the changes from a to b in order, with at least one unchanged
// line between any two.
func Diff(a, b []Line) []LineRange {
	var c LineRange
	c.AEnd, c.BEnd = len(a), len(b)
	for c.A < c.AEnd && c.B < c.BEnd && a[c.A].Text == b[c.B].Text {
		c.A, c.B = c.A+1, c.B+1
	}
	for c.A < c.AEnd && c.B < c.BEnd && a[c.AEnd-1].Text == b[c.BEnd-1].Text {
		c.AEnd, c.BEnd = c.AEnd-1, c.BEnd-1
	}
	switch {
	case c.A == c.AEnd && c.B == c.BEnd:
		return nil
	case c.A == c.AEnd || c.B == c.BEnd:
		return slide(a, b, []LineRange{c})
	}
	numbering := make(lineNumbering, c.AEnd-c.A)
	d := differ{a: number[rune](numbering, a[c.A:c.AEnd]), b: number[rune](numbering, b[c.B:c.BEnd]), offset: c.A}
	d.uses = make([]use, len(numbering))
	d.compare(LineRange{0, len(d.a), 0, len(d.b)}, 0)
	return slide(a, b, d.changes)
}

// lineNumbering gives each distinct line a number, from 0.
type lineNumbering map[string]int

func number[ID int | rune](numbering lineNumbering, lines []Line) []ID {
	ids := make([]ID, len(lines))
	for i, l := range lines {
		id, ok := numbering[l.Text]
		if !ok {
			id = len(numbering)
			numbering[l.Text] = id
		}
		ids[i] = ID(id)
	}
	return ids
}

// differ first pairs the lines that occur once on each side, which follows the
// structure of code and keeps thousands of scattered changes cheap. The LCS
// search, which gives up after about a hundred, handles the gaps between them.
type differ struct {
	a, b    []rune // lines, numbered by content
	offset  int    // of a and b in the whole texts
	uses    []use  // by line number; zero between calls of anchors
	changes []LineRange
}

type use struct{ inA, inB, atB int }

const maxDiffDepth = 64

func (d *differ) compare(c LineRange, depth int) {
	for c.A < c.AEnd && c.B < c.BEnd && d.a[c.A] == d.b[c.B] {
		c.A, c.B = c.A+1, c.B+1
	}
	for c.A < c.AEnd && c.B < c.BEnd && d.a[c.AEnd-1] == d.b[c.BEnd-1] {
		c.AEnd, c.BEnd = c.AEnd-1, c.BEnd-1
	}
	if c.A == c.AEnd || c.B == c.BEnd || depth == maxDiffDepth {
		d.emit(c)
		return
	}
	anchors, related := d.anchors(c)
	switch {
	case !related:
		d.emit(c)
	case len(anchors) > 0:
		for _, at := range anchors {
			d.compare(LineRange{c.A, at[0], c.B, at[1]}, depth+1)
			c.A, c.B = at[0]+1, at[1]+1
		}
		d.compare(c, depth+1)
	default:
		for _, l := range lcs.DiffRunes(d.a[c.A:c.AEnd], d.b[c.B:c.BEnd]) {
			if part := (LineRange{c.A + l.Start, c.A + l.End, c.B + l.ReplStart, c.B + l.ReplEnd}); part != c {
				d.compare(part, depth+1) // the search may have given up here
			} else {
				d.emit(c)
			}
		}
	}
}

func (d *differ) emit(c LineRange) {
	if c.A < c.AEnd || c.B < c.BEnd {
		d.changes = append(d.changes, c.Shifted(d.offset))
	}
}

// anchors returns the longest ordered run of lines that are unique on both
// sides of c, and whether the sides have any line in common.
func (d *differ) anchors(c LineRange) (run [][2]int, related bool) {
	for _, id := range d.a[c.A:c.AEnd] {
		d.uses[id].inA++
	}
	for i := c.B; i < c.BEnd; i++ {
		if u := &d.uses[d.b[i]]; u.inA > 0 {
			u.inB, u.atB, related = u.inB+1, i, true
		}
	}
	type link struct{ a, b, previous int }
	var links []link
	var tails []int // tails[n] ends the best run of n+1 links
	for i := c.A; i < c.AEnd; i++ {
		u := d.uses[d.a[i]]
		d.uses[d.a[i]] = use{}
		if u.inA != 1 || u.inB != 1 {
			continue
		}
		n := len(tails)
		if n > 0 && links[tails[n-1]].b > u.atB {
			n = sort.Search(n, func(k int) bool { return links[tails[k]].b > u.atB })
		}
		l := link{i, u.atB, -1}
		if n > 0 {
			l.previous = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, 0)
		}
		tails[n], links = len(links), append(links, l)
	}
	if len(tails) > 0 {
		for k := tails[len(tails)-1]; k >= 0; k = links[k].previous {
			run = append(run, [2]int{links[k].a, links[k].b})
		}
		slices.Reverse(run)
	}
	return run, related
}

// slide settles each insertion or deletion that could stand at several places:
// as low as it can go, or better, so that it ends with a blank line. A whole
// function then reads as added, not the tail of one and the head of the next.
func slide(a, b []Line, changes []LineRange) []LineRange {
	var out []LineRange
	for i, c := range changes {
		above, below := c.A, len(a)-c.AEnd
		if len(out) > 0 {
			above -= out[len(out)-1].AEnd
		}
		if i+1 < len(changes) {
			below = changes[i+1].A - c.AEnd
		}
		switch {
		case c.A == c.AEnd:
			c = c.Shifted(bestShift(b, c.B, c.BEnd, above, below))
		case c.B == c.BEnd:
			c = c.Shifted(bestShift(a, c.A, c.AEnd, above, below))
		}
		if n := len(out) - 1; n >= 0 && out[n].AEnd == c.A {
			out[n].AEnd, out[n].BEnd = c.AEnd, c.BEnd
		} else {
			out = append(out, c)
		}
	}
	return out
}

// bestShift returns by how many lines slide moves the run lines[from:to], which
// has room for some lines above and below it.
func bestShift(lines []Line, from, to, above, below int) int {
	lowest := 0
	for lowest < below && lines[from+lowest].Text == lines[to+lowest].Text {
		lowest++
	}
	for shift := lowest; ; shift-- {
		endsWithBlank := to+shift < len(lines) && blank(lines[to+shift-1].Text)
		if endsWithBlank {
			return shift
		}
		canRise := shift > -above && lines[from+shift-1].Text == lines[to+shift-1].Text
		if !canRise {
			return lowest
		}
	}
}

// Edit replaces the bytes [Start, End) of a text with New.
type Edit struct {
	Start, End int
	New        string
}

// Edits returns what turns before into after, in order. The edits neither
// overlap nor touch, and they begin and end at the edges of lines, so that an
// editor which decodes the file in another way still finds their places.
func Edits(before, after string) []Edit {
	a, b := exactLines(before), exactLines(after)
	var edits []Edit
	at, offset := 0, 0
	advance := func(to int) int {
		for ; at < to; at++ {
			offset += len(a[at].Text)
		}
		return offset
	}
	for _, c := range Diff(a, b) {
		edits = append(edits, Edit{advance(c.A), advance(c.AEnd), Join(b[c.B:c.BEnd])})
	}
	return edits
}

// exactLines splits s with each ending inside its line's Text, so that endings are compared too.
func exactLines(s string) []Line {
	lines := Split(s)
	for i, l := range lines {
		n := min(len(l.Text)+len(l.End), len(s))
		lines[i], s = Line{Text: s[:n]}, s[n:]
	}
	if last := len(lines) - 1; lines[last].Text == "" {
		return lines[:last]
	}
	return lines
}
