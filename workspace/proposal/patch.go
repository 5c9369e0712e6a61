package proposal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// Diff is a proposal written out for people: a unified diff in UTF-8 with "\n"
// endings, whatever the files use.
type Diff struct {
	Text  string
	Hunks []DiffHunk // in order
}

// DiffHunk is the place of a hunk in a Diff. Lines count from 0.
type DiffHunk struct {
	Number    int
	File      int    // index in Proposal.Files
	FileLine  int    // the first line of that file's part
	Line, End int    // [Line, End); Line is the "@@" or "# hunk" line
	Text      string // those lines
}

// At returns the hunk that a line of the diff belongs to. A file's heading
// belongs to its first hunk.
func (d Diff) At(line int) (DiffHunk, bool) {
	i := slices.IndexFunc(d.Hunks, func(h DiffHunk) bool { return line < h.End })
	if i < 0 || line < d.Hunks[i].FileLine {
		return DiffHunk{}, false
	}
	return d.Hunks[i], true
}

// Diff returns the given hunks, or all, for review.
func (p *Proposal) Diff(hunks ...int) Diff { return p.print(hunks, false) }

// Patch returns the given hunks, or all, as a patch that `git apply` takes in
// the root. It holds the files' exact bytes, and names each hunk's number.
func (p *Proposal) Patch(hunks ...int) string { return p.print(hunks, true).Text }

const contextLines = 3

type printer struct {
	exact bool
	out   strings.Builder
	lines int
	hunks []DiffHunk
}

func (p *Proposal) print(numbers []int, exact bool) Diff {
	w := &printer{exact: exact}
	chosen := map[int]bool{}
	for _, n := range numbers {
		chosen[n] = true
	}
	for i := range p.Files {
		first, line := len(w.hunks), w.lines
		w.file(&p.Files[i], func(h Hunk) bool { return len(numbers) == 0 || chosen[h.Number] })
		for k := first; k < len(w.hunks); k++ {
			w.hunks[k].File, w.hunks[k].FileLine = i, line
		}
	}
	return Diff{w.out.String(), w.hunks}
}

func (w *printer) write(s string) {
	w.out.WriteString(s)
	w.lines += strings.Count(s, "\n")
}

func (w *printer) hunk(number int, s string) {
	line := w.lines
	w.write(s)
	w.hunks = append(w.hunks, DiffHunk{Number: number, Line: line, End: w.lines, Text: s})
}

func (w *printer) file(f *File, wanted func(Hunk) bool) {
	if !slices.ContainsFunc(f.Hunks, wanted) {
		return
	}
	from, to, after := f.origin(), f.origin(), f.Before
	var heading string
	var edits []int // indexes in f.Hunks
	var whole *Hunk
	for i, h := range f.Hunks {
		if !wanted(h) {
			continue
		}
		switch h.Kind {
		case Move:
			to, heading = f.Path, "rename from "+quote(from)+"\nrename to "+quote(f.Path)+"\n"
			w.hunk(h.Number, fmt.Sprintf("# hunk %d: move %s to %s\n", h.Number, quote(from), quote(to)))
		case Mode:
			if gitMode(f.Before) != gitMode(f.After) {
				heading = "old mode " + gitMode(f.Before) + "\nnew mode " + gitMode(f.After) + "\n" + heading
			}
			w.hunk(h.Number, fmt.Sprintf("# hunk %d: change the mode of %s from %04o to %04o\n", h.Number, quote(from), f.Before.Mode.Perm(), f.After.Mode.Perm()))
		case Edit:
			edits = append(edits, i)
		default:
			whole, after = &f.Hunks[i], f.After
		}
	}
	a, b := quote("a/"+from), quote("b/"+to)
	start := "diff --git " + a + " " + b + "\n"
	switch {
	case !f.Before.Exists:
		a, heading = "/dev/null", "new file mode "+gitMode(f.After)+"\n"
	case !f.After.Exists:
		b, heading = "/dev/null", "deleted file mode "+gitMode(f.Before)+"\n"
	}

	var bodies []string
	var numbers []int
	if len(edits) > 0 {
		before, groups := text.Split(f.Before.Text), f.groups(edits)
		// git knows neither UTF-16 nor a lone "\r" as the end of a line.
		if w.exact && !(gitReads(f.Before) && gitReads(f.After) && !hasLoneCR(f.Before.Text) && !hasLoneCR(f.After.Text)) {
			whole, after.Text = &f.Hunks[edits[0]], text.Join(text.Switch(before, slices.Concat(groups...)))
		} else {
			for _, i := range edits {
				numbers = append(numbers, f.Hunks[i].Number)
			}
			bodies = w.unified(before, groups, numbers, w.exact && f.Before.Encoding == text.UTF8BOM)
		}
	}
	payload := ""
	if whole != nil {
		old, next := w.spell(f.Before), w.spell(after)
		if opaque := f.Before.Binary() || after.Binary() || w.exact && !(gitReads(f.Before) && gitReads(after)); opaque || old == next {
			w.hunk(whole.Number, fmt.Sprintf("# hunk %d: %s %s (%s)\n", whole.Number, whole.Kind, quote(to), sizes(f.Before, after)))
			if opaque && w.exact {
				payload = binaryPatch(f.Before, after)
			}
		} else {
			before, next := splitAtNewlines(old), splitAtNewlines(next)
			changes := text.Diff(before, next)
			first, last := changes[0], changes[len(changes)-1]
			site := text.Site{Line: first.A, Have: before[first.A:last.AEnd], Other: next[first.B:last.BEnd]}
			numbers = []int{whole.Number}
			bodies = w.unified(before, [][]text.Site{{site}}, numbers, false)
		}
	}
	if heading != "" || payload != "" || len(bodies) > 0 {
		w.write(start + heading + payload)
	}
	if len(bodies) == 0 {
		w.hunks[len(w.hunks)-1].End = w.lines
		return
	}
	w.write("--- " + label(a) + "\n+++ " + label(b) + "\n")
	for i, body := range bodies {
		w.hunk(numbers[i], body)
	}
}

// groups returns the sites of each of the given hunks, placed in Before.
func (f *File) groups(hunks []int) [][]text.Site {
	v := view{file: f, before: text.Split(f.Before.Text), after: text.Split(f.After.Text)}
	groups := make([][]text.Site, len(hunks))
	for i, s := range f.sites {
		if k, ok := slices.BinarySearch(hunks, s.Hunk); ok {
			groups[k] = append(groups[k], v.wordings(i, s.A, false))
		}
	}
	return slices.DeleteFunc(groups, func(g []text.Site) bool { return g == nil })
}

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

func (w *printer) spell(c workspace.Content) string {
	if w.exact {
		return string(c.Bytes())
	}
	return text.Valid(text.LF(c.Text))
}

func splitAtNewlines(s string) []text.Line {
	lines := text.AsLines(strings.Split(s, "\n"))
	for i := range lines {
		lines[i].End = "\n"
	}
	return lines
}

func hasLoneCR(s string) bool { return strings.Count(s, "\r") != strings.Count(s, "\r\n") }

// sizes describes a change of which no lines are shown.
func sizes(before, after workspace.Content) string {
	var sides []string
	for _, c := range []workspace.Content{before, after} {
		if !c.Exists {
			continue
		}
		side := fmt.Sprintf("%d bytes of %s", len(c.Bytes()), cmp.Or(c.Encoding, "text"))
		if !c.Binary() && text.Ending(c.Text) == "\r\n" {
			side += " with CRLF"
		}
		sides = append(sides, side)
	}
	return strings.Join(sides, ", then ")
}
