package fit

import (
	"slices"
	"strings"
)

func (l line) opensBlock() bool {
	code := strings.TrimSpace(l.code())
	return strings.HasSuffix(code, ":") || strings.HasSuffix(code, "{")
}

// step returns the usual level of the lines' indentation, or "" if they have none.
func step(lines []line) (usual string) {
	above, counts := line{}, map[string]int{}
	for _, l := range lines {
		if l.inside || isFiller(l) {
			continue
		}
		if more, ok := strings.CutPrefix(l.indent(), above.indent()); ok && more != "" && above.opensBlock() {
			counts[more]++
			if counts[more] > counts[usual] {
				usual = more
			}
		}
		above = l
	}
	return usual
}

// straightened takes the stray space off each line that is indented one space past a level.
// A line that continues the one above may be aligned on purpose, and stays.
func straightened(lines []line) []line {
	const leastWidth = 3 // with narrower levels, the line is as near to the next
	width := len(step(lines))
	straight := slices.Clone(lines)
	if width < leastWidth {
		return straight
	}
	above := line{}
	for i, l := range lines {
		continues := l.inside || above.goesOn || above.endsWith(",")
		if !continues && strings.HasPrefix(l.text, " ") && len(l.indent())%width == 1 {
			straight[i] = l.spliced(0, 1, "")
		}
		above = l
	}
	return straight
}

// reindented moves lines from one margin to another, and writes each level of their indentation as level.
func reindented(lines []line, from, to, level string) []line {
	own := step(lines)
	place := func(l line) string { return to + strings.TrimPrefix(l.indent(), from) }
	if own != "" && level != "" && own != level {
		blocks := nesting{level: level, open: []block{{from, to}}}
		place = blocks.indentFor
	}
	moved := slices.Clone(lines)
	for i, l := range moved {
		if !l.blank() && (!l.inside || l.classes[0] != inString) {
			moved[i] = l.spliced(0, len(l.indent()), place(l))
		}
	}
	return moved
}

// nesting follows the blocks that are open from line to line, since a model's levels need not be equally wide.
type nesting struct {
	level string
	open  []block
	above line
}

// block is the indentation of some lines, as they have it and as they should.
type block struct{ given, wanted string }

func (n *nesting) indentFor(l line) string {
	open := n.open
	for len(open) > 1 && len(open[len(open)-1].given) > len(l.indent())+tolerance(l) {
		open = open[:len(open)-1]
	}
	inner := open[len(open)-1]
	extra := len(l.indent()) - len(inner.given)
	switch {
	case l.inside:
		return inner.wanted + strings.TrimPrefix(l.indent(), inner.given)
	case extra > tolerance(l), extra > 0 && n.above.opensBlock():
		inner = block{l.indent(), inner.wanted + n.level}
		open = append(slices.Clip(open), inner)
	}
	if !l.isComment() {
		n.open, n.above = open, l
	}
	return inner.wanted
}

// tolerance is by how many bytes a line's indentation may be off.
func tolerance(l line) int {
	if strings.HasSuffix(l.indent(), " ") {
		return 1
	}
	return 0
}
