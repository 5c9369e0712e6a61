package proposal

import (
	"fmt"
	"slices"
	"strings"

	"pillion/workspace/text"
)

const contextLines = 3

// unified returns an "@@" section for each group. Two sections never share a
// line of context, which git would refuse.
func (w *printer) unified(lines []text.Line, groups [][]text.Site, numbers []int, bom bool) []string {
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
	var sections []string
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
		old, next := spell(lines[from:to], from, atEnd), spell(text.Switch(lines[from:to], sites), from, atEnd)
		above, below := spell(lines[top:from], top, false), spell(lines[to:bottom], -1, bottom == len(lines))

		var b strings.Builder
		shared := len(above) + len(below)
		fmt.Fprintf(&b, "@@ -%s +%s @@ hunk %d\n", span(top, shared+len(old)), span(top+shift, shared+len(next)), numbers[g])
		shift += len(next) - len(old)
		mark(&b, ' ', above)
		at := 0
		for _, c := range text.Diff(text.AsLines(old), text.AsLines(next)) {
			mark(&b, ' ', old[at:c.A])
			mark(&b, '-', old[c.A:c.AEnd])
			mark(&b, '+', next[c.B:c.BEnd])
			at = c.AEnd
		}
		mark(&b, ' ', old[at:])
		mark(&b, ' ', below)
		sections = append(sections, b.String())
	}
	return sections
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
