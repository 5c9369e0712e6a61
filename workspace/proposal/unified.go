package proposal

import (
	"fmt"
	"slices"
	"strings"

	"pillion/workspace/text"
)

const contextLines = 3

// section is the lines of one "@@" part of a diff, each with its ending.
type section struct {
	top                     int // the index of the first, in the old text
	above, old, next, below []string
}

// unified returns an "@@" section for each group of sites in lines. Two sections
// never share a line of context, which git would refuse.
func (w *printer) unified(lines []text.Line, groups [][]text.Site, numbers []int, bom bool) []DiffHunk {
	// spell returns lines that start at index from and reach the end if last is set.
	spell := func(part []text.Line, from int, last bool) []string {
		if !last {
			part = append(slices.Clip(part), text.Line{})
		}
		s := text.Join(part)
		if !w.exact {
			s = text.Valid(text.LF(s))
		}
		if bom && from == 0 && (last || s != "") {
			s = text.BOM + s
		}
		return slices.Collect(strings.Lines(s))
	}
	var hunks []DiffHunk
	used, shift := 0, 0
	for g, sites := range groups {
		final := sites[len(sites)-1]
		from, to := sites[0].Line, final.Line+len(final.Have)
		if bom && from == 0 && to < len(lines) {
			to++ // the mark may pass to or from the next line
		}
		atEnd := to == len(lines)
		if atEnd && from > used {
			from-- // the line above may gain or lose its ending
		}
		top, bottom := max(from-contextLines, used), min(to+contextLines, len(lines))
		if g+1 < len(groups) {
			bottom = min(bottom, (to+groups[g+1][0].Line+1)/2)
		}
		used = bottom
		sites = slices.Clone(sites)
		for i := range sites {
			sites[i].Line -= from
		}
		s := section{
			top:   top,
			above: spell(lines[top:from], top, false),
			old:   spell(lines[from:to], from, atEnd),
			next:  spell(text.Switch(lines[from:to], sites), from, atEnd),
			below: spell(lines[to:bottom], -1, bottom == len(lines)),
		}
		hunks = append(hunks, s.print(numbers[g], shift))
		shift += len(s.next) - len(s.old)
	}
	return hunks
}

// print writes the section as a hunk. Those above it have added shift lines.
func (s section) print(number, shift int) DiffHunk {
	var b strings.Builder
	shared := len(s.above) + len(s.below)
	fmt.Fprintf(&b, "@@ -%s +%s @@ hunk %d\n", span(s.top, shared+len(s.old)), span(s.top+shift, shared+len(s.next)), number)
	mark(&b, ' ', s.above)
	changes := text.Diff(text.AsLines(s.old), text.AsLines(s.next))
	at := 0
	for _, c := range changes {
		mark(&b, ' ', s.old[at:c.A])
		mark(&b, '-', s.old[c.A:c.AEnd])
		mark(&b, '+', s.next[c.B:c.BEnd])
		at = c.AEnd
	}
	mark(&b, ' ', s.old[at:])
	mark(&b, ' ', s.below)

	var first, last text.LineRange
	if len(changes) > 0 {
		first, last = changes[0], changes[len(changes)-1]
	}
	context := len(s.above) + first.A
	return DiffHunk{
		Number: number, Text: b.String(),
		Old: withoutEndings(s.old[first.A:last.AEnd]), New: withoutEndings(s.next[first.B:last.BEnd]),
		start: s.top + context, context: context,
	}
}

func withoutEndings(lines []string) []string {
	bare := make([]string, len(lines))
	for i, l := range lines {
		bare[i] = strings.TrimSuffix(l, "\n")
	}
	return bare
}

func mark(b *strings.Builder, sign byte, lines []string) {
	for _, l := range lines {
		b.WriteByte(sign)
		b.WriteString(l)
		if !strings.HasSuffix(l, "\n") {
			b.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

func span(index, count int) string { return fmt.Sprintf("%d,%d", index+min(count, 1), count) }
