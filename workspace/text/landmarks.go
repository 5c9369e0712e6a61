package text

import (
	"slices"
	"sort"
)

// A diff pairs equal lines, and where lines repeat it may pair a site with a
// lookalike in another block. So each pairing is judged by its landmarks: the
// nearest lines above and below that occur only once in the old text, such as
// a function's first line. If a landmark has moved, or a lookalike has come or
// gone between it and the site, the pairing is a guess.

// landmarks judges the places that one diff gives.
type landmarks struct {
	then, now     []Line
	thenID, nowID []int // the lines, numbered by content
	inThen, inNow []int // how often each number occurs
	pairedWith    []int // for each line of then, its line in now or -1
	paired        []bool
	kept          []int // the lines of then that are unique in both texts, and paired
}

func newLandmarks(then, now []Line, edits alignment) *landmarks {
	numbering := make(lineNumbering, len(then))
	l := &landmarks{then: then, now: now, thenID: number[int](numbering, then), nowID: number[int](numbering, now)}
	l.inThen, l.inNow = tally(l.thenID, len(numbering)), tally(l.nowID, len(numbering))
	l.pairedWith = slices.Repeat([]int{-1}, len(then))
	l.paired = make([]bool, len(now))
	a, b := 0, 0
	for _, c := range append(slices.Clip(edits), LineRange{A: len(then)}) {
		for ; a < c.A; a, b = a+1, b+1 {
			l.pairedWith[a] = b
			l.paired[b] = true
			if l.isLandmark(a) && l.inNow[l.thenID[a]] == 1 {
				l.kept = append(l.kept, a)
			}
		}
		a, b = c.AEnd, c.BEnd
	}
	return l
}

func tally(ids []int, size int) []int {
	counts := make([]int, size)
	for _, id := range ids {
		counts[id]++
	}
	return counts
}

func (l *landmarks) isLandmark(line int) bool {
	return l.inThen[l.thenID[line]] == 1 && !blank(l.then[line].Text)
}

// side is what has happened between a site and the nearest kept landmark on one side of it.
type side struct {
	moved      bool // a landmark has moved in or out
	lookalikes bool // lines like the site's have come or gone
	edited     bool // there is any change at all
	gone       int  // how many landmarks in a row, from the nearest on, were reworded or removed
	sameBlock  bool // the nearest landmark seems to belong to the site's block
	depth      int  // of that landmark's indentation
}

// holdsSite reports whether this side alone shows where the site is.
func (s side) holdsSite() bool { return s.sameBlock && s.gone == 0 && !s.moved && !s.lookalikes }

// confirm reports whether the lines [from, to) of then are beyond doubt at p.
func (l *landmarks) confirm(from, to int, p Place) bool {
	// The stretches reach from the site to the nearest kept landmarks, or to the ends of the text.
	up := LineRange{A: 0, AEnd: from, B: 0, BEnd: p.Line}
	down := LineRange{A: to, AEnd: len(l.then), B: p.End, BEnd: len(l.now)}
	next := sort.SearchInts(l.kept, from)
	if next > 0 {
		up.A, up.B = l.kept[next-1], l.pairedWith[l.kept[next-1]]
	}
	after := sort.SearchInts(l.kept, to)
	if after < len(l.kept) {
		down.AEnd, down.BEnd = l.kept[after]+1, l.pairedWith[l.kept[after]]+1
	}
	if up.B > up.BEnd || down.B > down.BEnd {
		return false
	}
	indented := from < to && indentOf(l.then[from].Text) != ""
	if indented && countBlocks(l.now[up.B:p.Line+1]) > 0 && countBlocks(l.then[up.A:from+1]) == 0 {
		return false // these lines are in a new block, such as a copy of their own
	}
	if after > next {
		return true // one of the site's own lines is a kept landmark
	}

	probe := l.probe(from, to)
	above, below := l.survey(up, probe), l.survey(down, probe)
	if !above.edited && !below.edited {
		return true
	}
	l.lookUp(&above, up)
	l.lookDown(&below, down, from)
	return agree(above, below)
}

// probe returns the lines by which a lookalike of the site [from, to) is known:
// its own or, if it has none, those beside it that are still there.
func (l *landmarks) probe(from, to int) []int {
	if from < to {
		return l.thenID[from:to]
	}
	if from > 0 && l.pairedWith[from-1] >= 0 {
		from--
	}
	if to < len(l.then) && l.pairedWith[to] >= 0 {
		to++
	}
	return l.thenID[from:to]
}

// agree reports whether the two sides of a site leave no doubt about its place.
func agree(above, below side) bool {
	// With the lines that told it apart rewritten, this may be another block in its place.
	replaced := above.gone > 0 && below.gone > 0 || above.gone > 1 && !below.sameBlock || below.gone > 1 && !above.sameBlock
	switch {
	case replaced:
		return false
	case above.moved || above.lookalikes:
		return below.holdsSite() && !above.sameBlock
	case below.moved:
		return above.holdsSite() && !below.sameBlock
	case below.lookalikes:
		// Code is read downwards, so lines belong with what stands unchanged above them,
		// unless that only encloses the block which the landmark below is in.
		return above.holdsSite() && (!below.sameBlock || !above.edited && above.depth >= below.depth)
	}
	return true
}

// survey compares a stretch of then with the stretch of now that it became.
func (l *landmarks) survey(r LineRange, probe []int) side {
	then, now := l.thenID[r.A:r.AEnd], l.nowID[r.B:r.BEnd]
	if slices.Equal(then, now) {
		return side{}
	}
	s := side{edited: true, lookalikes: occurrencesOf(probe, then) != occurrencesOf(probe, now)}
	for i := r.A; i < r.AEnd; i++ {
		movedOut := l.isLandmark(i) && l.pairedWith[i] < 0 && l.inNow[l.thenID[i]] > 0
		s.moved = s.moved || movedOut
	}
	for i := r.B; i < r.BEnd; i++ {
		id := l.nowID[i]
		movedIn := !l.paired[i] && l.inThen[id] == 1 && l.inNow[id] == 1 && !blank(l.now[i].Text)
		s.moved = s.moved || movedIn
	}
	return s
}

// lookUp fills in what the landmarks of the stretch above a site say.
func (l *landmarks) lookUp(s *side, r LineRange) {
	nearest := -1
	for i := r.AEnd - 1; i >= r.A; i-- {
		if !l.tellsApart(i) {
			continue
		}
		nearest = max(nearest, i)
		if l.pairedWith[i] >= 0 {
			break
		}
		s.gone++
	}
	if nearest >= 0 {
		s.depth = len(indentOf(l.then[nearest].Text))
		s.sameBlock = inOneBlock(l.then[nearest], l.then[nearest:min(r.AEnd+1, len(l.then))])
	}
}

// lookDown is lookUp for the stretch below the site that starts at line from.
func (l *landmarks) lookDown(s *side, r LineRange, from int) {
	nearest := r.AEnd
	for i := r.A; i < r.AEnd; i++ {
		if !l.tellsApart(i) {
			continue
		}
		nearest = min(nearest, i)
		if l.pairedWith[i] >= 0 {
			break
		}
		s.gone++
	}
	if nearest < r.AEnd {
		s.depth = len(indentOf(l.then[nearest].Text))
		s.sameBlock = inOneBlock(l.then[nearest], l.then[min(from+1, nearest):nearest+1]) && countBlocks(l.then[from:nearest+1]) == 0
	}
}

// tellsApart reports whether a line of then is a landmark that has not been copied.
func (l *landmarks) tellsApart(line int) bool {
	return l.isLandmark(line) && l.inNow[l.thenID[line]] <= 1
}

// inOneBlock reports whether lines, which reach from a landmark to a site, stay within the landmark's block.
func inOneBlock(landmark Line, lines []Line) bool {
	depth := len(indentOf(landmark.Text))
	shallower := func(l Line) bool { return !blank(l.Text) && len(indentOf(l.Text)) < depth }
	return !slices.ContainsFunc(lines, shallower) && countBlocks(lines) == 0
}

// countBlocks counts the top-level blocks that start within lines: each has a
// line at the left margin after a blank one.
func countBlocks(lines []Line) int {
	n := 0
	for i := 1; i < len(lines); i++ {
		if blank(lines[i-1].Text) && lines[i].Text != "" && indentOf(lines[i].Text) == "" {
			n++
		}
	}
	return n
}

func occurrencesOf(probe, ids []int) int {
	n := 0
	for i := 0; len(probe) > 0 && i+len(probe) <= len(ids); i++ {
		if slices.Equal(ids[i:i+len(probe)], probe) {
			n++
		}
	}
	return n
}
