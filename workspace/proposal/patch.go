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
	// Old and New are the lines from the hunk's first change to its last, before
	// and after it, without endings. Both are empty if it shows no lines.
	Old, New []string

	start   int // the index in Before of the first of Old
	context int // how many unchanged lines Text has above them
}

// Diff returns the given hunks, or all, for review.
func (p *Proposal) Diff(hunks ...int) Diff { return p.print(hunks, false) }

// Patch returns the given hunks, or all, as a patch that `git apply` takes in
// the root. It holds the files' exact bytes, and names each hunk's number.
func (p *Proposal) Patch(hunks ...int) string { return p.print(hunks, true).Text }

type printer struct {
	exact bool
	out   strings.Builder
	lines int
	hunks []DiffHunk
}

func (p *Proposal) print(numbers []int, exact bool) Diff {
	w := &printer{exact: exact}
	chosen := newHunkSet(numbers)
	for i := range p.Files {
		first, line := len(w.hunks), w.lines
		w.file(&p.Files[i], func(h Hunk) bool { return chosen == nil || chosen[h.Number] })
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

// hunk writes h, and notes where it stands.
func (w *printer) hunk(h DiffHunk) {
	h.Line = w.lines
	w.write(h.Text)
	h.End = w.lines
	w.hunks = append(w.hunks, h)
}

// filePart is one file's part of a diff while it is put together.
type filePart struct {
	from, to string
	heading  string     // git's extended header lines, and any binary patch
	sections []DiffHunk // "@@" and its lines
}

func (w *printer) file(f *File, wanted func(Hunk) bool) {
	if !slices.ContainsFunc(f.Hunks, wanted) {
		return
	}
	part := &filePart{from: f.origin(), to: f.origin()}
	var edits []int // indexes in f.Hunks
	for i, h := range f.Hunks {
		switch {
		case !wanted(h):
		case h.Kind == Move:
			part.to, part.heading = f.Path, "rename from "+quote(f.From)+"\nrename to "+quote(f.Path)+"\n"
			w.note(h, "move %s to %s", quote(f.From), quote(f.Path))
		case h.Kind == Mode:
			if gitMode(f.Before) != gitMode(f.After) {
				part.heading = "old mode " + gitMode(f.Before) + "\nnew mode " + gitMode(f.After) + "\n" + part.heading
			}
			w.note(h, "change the mode of %s from %04o to %04o", quote(part.from), f.Before.Mode.Perm(), f.After.Mode.Perm())
		case h.Kind == Edit:
			edits = append(edits, i)
		default:
			w.whole(part, h, f.Before, f.After)
		}
	}
	if len(edits) > 0 {
		w.edits(part, f, edits)
	}
	w.finish(part, f)
}

// finish writes a file's heading and its sections.
func (w *printer) finish(part *filePart, f *File) {
	a, b := quote("a/"+part.from), quote("b/"+part.to)
	start := "diff --git " + a + " " + b + "\n"
	switch {
	case !f.Before.Exists:
		a, part.heading = "/dev/null", "new file mode "+gitMode(f.After)+"\n"+part.heading
	case !f.After.Exists:
		b, part.heading = "/dev/null", "deleted file mode "+gitMode(f.Before)+"\n"+part.heading
	}
	if len(part.sections) == 0 {
		if part.heading != "" {
			w.write(start + part.heading)
		}
		w.hunks[len(w.hunks)-1].End = w.lines
		return
	}
	w.write(start + part.heading + "--- " + label(a) + "\n+++ " + label(b) + "\n")
	for _, section := range part.sections {
		w.hunk(section)
	}
}

// note stands for a hunk that has no lines to show. git passes over it.
func (w *printer) note(h Hunk, format string, args ...any) {
	line := fmt.Sprintf("# hunk %d: %s\n", h.Number, fmt.Sprintf(format, args...))
	w.hunk(DiffHunk{Number: h.Number, Text: line, Old: []string{}, New: []string{}})
}

// edits adds the hunks of f that have the given indexes.
func (w *printer) edits(part *filePart, f *File, hunks []int) {
	before, groups := text.Split(f.Before.Text), f.groups(hunks)
	// git knows neither UTF-16 nor a lone "\r" as the end of a line.
	if w.exact && (!gitReads(f.Before) || hasLoneCR(f.Before.Text) || hasLoneCR(f.After.Text)) {
		after := f.Before
		after.Text = text.Join(text.Switch(before, slices.Concat(groups...)))
		w.whole(part, f.Hunks[hunks[0]], f.Before, after)
		return
	}
	var numbers []int
	for _, i := range hunks {
		numbers = append(numbers, f.Hunks[i].Number)
	}
	part.sections = w.unified(before, groups, numbers, w.exact && f.Before.Encoding == text.UTF8BOM)
}

// whole adds all that differs between two contents as one hunk.
func (w *printer) whole(part *filePart, h Hunk, before, after workspace.Content) {
	old, next := w.spell(before), w.spell(after)
	opaque := before.Binary() || after.Binary() || w.exact && (!gitReads(before) || !gitReads(after))
	if opaque || old == next {
		w.note(h, "%s %s (%s)", h.Kind, quote(part.to), sizes(before, after))
		if opaque && w.exact {
			part.heading += binaryPatch(before, after)
		}
		return
	}
	a, b := splitAtNewlines(old), splitAtNewlines(next)
	changes := text.Diff(a, b)
	first, last := changes[0], changes[len(changes)-1]
	site := text.Site{Line: first.A, Have: a[first.A:last.AEnd], Other: b[first.B:last.BEnd]}
	part.sections = w.unified(a, [][]text.Site{{site}}, []int{h.Number}, false)
}

// groups returns the sites of each of the given hunks, placed in Before.
func (f *File) groups(hunks []int) [][]text.Site {
	l := locatedFile{file: f, before: text.Split(f.Before.Text), after: text.Split(f.After.Text)}
	groups := make([][]text.Site, len(hunks))
	for i, s := range f.sites {
		if k, ok := slices.BinarySearch(hunks, s.Hunk); ok {
			groups[k] = append(groups[k], l.wordings(i, s.A, false))
		}
	}
	return slices.DeleteFunc(groups, func(g []text.Site) bool { return g == nil })
}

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
		side := fmt.Sprintf("%d-byte %s", len(c.Bytes()), cmp.Or(c.Encoding, "text"))
		if !c.Binary() && text.Ending(c.Text) == "\r\n" {
			side += " with CRLF"
		}
		sides = append(sides, side)
	}
	return strings.Join(sides, ", then ")
}
