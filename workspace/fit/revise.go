package fit

import (
	"slices"
	"strings"

	"pillion/workspace/text"
)

// alike is the similarity from which one line is taken for a new version of another.
const alike = 0.5

// revise returns old with the changes that next makes to it, and without next's slips.
// With partial, next may be only a piece of old, so a line that it lacks is not deleted.
func (f *fitter) revise(old, next []line, partial bool) (result []line) {
	at := 0
	for _, c := range text.Diff(f.keys(old), f.keys(next)) {
		result = append(result, old[at:c.A]...)
		h := hunk{old: old[c.A:c.AEnd], next: next[c.B:c.BEnd], atStart: c.B == 0, atEnd: c.BEnd == len(next)}
		result = append(result, f.resolve(h, partial)...)
		at = c.AEnd
	}
	return append(result, old[at:]...)
}

func (f *fitter) keys(lines []line) []text.Line {
	keys := make([]text.Line, len(lines))
	for i, l := range lines {
		switch {
		case f.asks(forLayout), f.asks(forComments) && strings.ContainsRune(l.classes, inComment) && !l.isComment():
			keys[i].Text = l.text
		case l.isComment(), l.blank():
			keys[i].Text = l.key()
		default:
			keys[i].Text = l.indent() + l.key()
		}
	}
	return keys
}

// hunk is a run of lines in which the two versions differ.
type hunk struct {
	old, next      []line
	atStart, atEnd bool // of the reply
}

func isFiller(l line) bool { return l.blank() || l.isComment() }

func all(lines []line, test func(line) bool) bool {
	return !slices.ContainsFunc(lines, func(l line) bool { return !test(l) })
}

// resolve returns the lines that a hunk should have.
func (f *fitter) resolve(h hunk, partial bool) []line {
	if at := slices.IndexFunc(h.next, isPlaceholder); at >= 0 {
		written := slices.DeleteFunc(slices.Clone(h.next), isPlaceholder)
		if code := doing(written); len(code) > 1 && f.isNewBranch(h.old, code[0]) {
			return slices.Concat(written[:at], h.old, written[at:])
		}
		return interleave(h.old, written, at)
	}
	switch {
	case all(h.old, line.blank) && all(h.next, line.blank) && !f.asks(forLayout):
		return h.old
	case all(h.old, isFiller) && all(h.next, isFiller) && !f.asks(forComments) && !f.asks(forLayout):
		return h.old
	case partial:
		return f.resolvePiece(h)
	case f.asks(forComments), slices.ContainsFunc(h.next, line.isComment) && !slices.ContainsFunc(h.old, line.isComment):
		return h.next
	}
	// The comments above the changed code stay, unless that code is gone.
	comments, below := cut(h.old, isFiller)
	next := withComments(below, h.next)
	if len(comments) == 0 || len(next) == 0 {
		return next
	}
	_, code := cut(next, isFiller)
	return slices.Concat(comments, code)
}

// resolvePiece is resolve for a reply that may have left lines out for brevity.
func (f *fitter) resolvePiece(h hunk) []line {
	enclosed := !h.atStart && !h.atEnd
	switch {
	case len(h.old) == len(h.next) && (enclosed || len(h.old) > 1 && h.atStart && h.atEnd):
		return h.next
	case f.asks(forRemoval) && enclosed && len(h.old) <= len(h.next)+1:
		return h.next
	}
	old := h.old
	isWhole := h.atStart && h.atEnd
	if f.asks(forRemoval) && !isWhole {
		old = slices.DeleteFunc(slices.Clone(old), f.isNamedForRemoval)
	}
	if h.atStart {
		return interleave(old, h.next, 0)
	}
	return interleave(old, h.next, len(h.next))
}

// isNamedForRemoval reports whether the request asks to remove what a line starts with.
func (f *fitter) isNamedForRemoval(l line) bool {
	return slices.ContainsFunc(words(l.text)[:min(len(words(l.text)), 1)], f.removes)
}

// interleave keeps every line of old, but for those of which next has a new version. The other
// lines of next stay beside their neighbours. If it has no new version of any, old goes before next[at].
func interleave(old, next []line, at int) (result []line) {
	var waiting []line
	paired := false
	for _, l := range next {
		i := likest(old, l)
		if i < 0 {
			waiting = append(waiting, l)
			continue
		}
		if strings.HasSuffix(old[i].text, ",") && !strings.HasSuffix(l.text, ",") && i+1 < len(old) {
			l = l.spliced(len(l.text), len(l.text), ",")
		}
		result = slices.Concat(result, old[:i], waiting, []line{l})
		old, waiting, paired = old[i+1:], nil, true
	}
	if !paired {
		return slices.Concat(next[:at], old, next[at:])
	}
	return slices.Concat(result, waiting, old)
}

// likest returns the index of the line that l is most likely a new version of, or -1.
func likest(lines []line, l line) int {
	best, bestScore := -1, 0.0
	for i, candidate := range lines {
		ours, theirs := words(candidate.text), words(l.text)
		if len(ours) == 0 || len(theirs) == 0 || candidate.isComment() != l.isComment() {
			continue
		}
		// In "port: 80" and "retries: 80", the first word matters more.
		score := similarity(candidate.text, l.text) - 0.2
		if ours[0] == theirs[0] {
			score += 0.4
		}
		if score >= alike && score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// revisePiece fits lines that are a piece of old, at whatever margin they were written.
// Ok is false if nothing shows where they belong.
func (f *fitter) revisePiece(old, piece []line) (result []line, ok bool) {
	for _, l := range piece {
		if i := likest(old, l); i >= 0 {
			extra := strings.TrimSuffix(old[i].indent(), l.indent())
			if len(l.indent()) >= len(old[i].indent()) {
				extra = ""
			}
			return f.revise(old, reindented(piece, "", extra, f.level), true), true
		}
	}
	return old, false
}
