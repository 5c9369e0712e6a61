package workspace

import (
	"fmt"
	"strconv"
	"strings"

	"pillion/workspace/text"
)

// The limits of what a model is shown at once.
const (
	MaxViewLines = 2000
	MaxViewBytes = 64 << 10
	MaxLineBytes = 2000
)

// sight is what a model knows of a file.
type sight struct {
	file  File
	known bool
	lines int // in the file
	upTo  int // it has seen every line up to this one
	// The lines of the latest view, as far as none was cut.
	first, last int
}

func (s sight) whole() bool { return s.known && s.upTo >= s.lines }

// View is a run of a file's lines, ready for a model.
type View struct {
	Path               string
	Text               string // each line as its number, a tab, its text and a newline
	First, Last, Total int    // line numbers, from 1; Last is 0 in an empty file
	Stale              bool   // see File
}

// String returns the lines, with a note on whatever is left out or amiss.
func (v View) String() string {
	s := v.Text
	switch {
	case v.Total == 0:
		s = "[empty file]\n"
	case v.Last < v.Total:
		s += fmt.Sprintf("[lines %d-%d of %d; read on with offset %d]\n", v.First, v.Last, v.Total, v.Last+1)
	}
	if v.Stale {
		s += "[this is the editor's buffer, which edits apply to; the file on disk has changed since it was loaded]\n"
	}
	return s
}

// Show returns lines first to last of a file, counted from 1, and remembers
// that the model has read them. Zero means from the start, or to the end. It
// stops early at the limits of a view.
func (d *Draft) Show(path string, first, last int) (View, error) {
	f, err := d.Read(path)
	if err != nil {
		return View{}, err
	}
	return d.show(f, first, last)
}

func (d *Draft) show(f File, first, last int) (View, error) {
	if f.Binary() {
		return View{}, fmt.Errorf("%s is not a text file (%d bytes)", f.Path, len(f.Text))
	}
	s := text.LF(f.Text)
	v := View{Path: f.Path, First: max(first, 1), Total: countLines(s), Stale: f.Stale}
	if v.First > max(v.Total, 1) {
		return View{}, fmt.Errorf("%s has only %d lines", f.Path, v.Total)
	}
	var b strings.Builder
	n, unclipped := 0, v.Total
	for line := range strings.Lines(s) {
		if n++; n < v.First {
			continue
		}
		full := n > v.First && b.Len()+min(len(line), MaxLineBytes) > d.viewBytes
		if last > 0 && n > max(last, v.First) || n-v.First == MaxViewLines || full {
			break
		}
		line = strings.TrimSuffix(line, "\n")
		if len(line) > MaxLineBytes {
			line = fmt.Sprintf("%s [line cut; it has %d bytes]", text.Clip(line, MaxLineBytes), len(line))
			unclipped = min(unclipped, n-1)
		}
		b.WriteString(strconv.Itoa(n) + "\t" + text.Valid(line) + "\n")
		v.Last = n
	}
	v.Text = b.String()

	d.mu.Lock()
	defer d.mu.Unlock()
	seen := d.seen[f.Path]
	if !seen.known || seen.file.Text != f.Text {
		seen = sight{known: true, lines: v.Total}
	}
	seen.file, seen.first, seen.last = f, v.First, min(v.Last, unclipped)
	if seen.first <= seen.upTo+1 {
		seen.upTo = max(seen.upTo, seen.last)
	}
	d.seen[f.Path] = seen
	return v, nil
}

// LimitViews keeps each View, with its notes, within a number of bytes. Call it
// before the draft is in use.
func (d *Draft) LimitViews(bytes int) {
	const notes = 400
	d.viewBytes = min(bytes-notes, MaxViewBytes)
}

// Forget notes that the model no longer has what it was shown, so that it must
// read a file again before it overwrites it.
func (d *Draft) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for path, seen := range d.seen {
		seen.upTo = 0
		d.seen[path] = seen
	}
}

func countLines(s string) int {
	n := strings.Count(s, "\n")
	if s != "" && !strings.HasSuffix(s, "\n") {
		n++
	}
	return n
}

// sawEdit keeps the model's knowledge of a file in step with its own edit.
func (d *Draft) sawEdit(rel, before, after string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if seen := d.seen[rel]; seen.whole() {
		if merged, ok := text.Merge(before, after, text.LF(seen.file.Text)); ok {
			seen.file.Text = merged
			d.seen[rel] = seen
			return
		}
	}
	delete(d.seen, rel)
}
