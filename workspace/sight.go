package workspace

import (
	"fmt"
	"slices"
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

// UnreadError refuses to overwrite text that the model has not seen. It shows
// that text, so the next attempt can succeed.
type UnreadError struct {
	Path    string
	Changed bool // it was read, but the same lines have changed since
	Now     View
}

func (e *UnreadError) Error() string {
	why := "exists and you have not read all of it"
	if e.Changed {
		why = "was changed by the user since you read it"
	}
	return fmt.Sprintf("%s %s, so it was not overwritten\nIt now reads:\n%s", e.Path, why, e.Now)
}

// Write creates a file, or replaces the text of one that the model has read
// whole; otherwise it fails with an *UnreadError. What the user has typed since
// that read is kept. The file keeps its encoding, line endings and mode, and
// whether it ends with a newline.
func (d *Draft) Write(path, content string) error {
	if strings.HasSuffix(path, "/") {
		return fmt.Errorf("%s names a folder; write a file in it, and the folder is made", path)
	}
	f, err := d.open(path)
	if err != nil {
		return err
	}
	d.mu.Lock()
	seen, drafted := d.seen[f.Path], d.files[f.Path]
	d.mu.Unlock()
	if !f.Exists && drafted.Before.Exists && !d.movedAway(f.Path) {
		f.Content = drafted.Before // to delete a file and add it again is to overwrite it
	}
	switch {
	case !f.Exists:
		err = d.put(Change{Path: f.Path, After: NewContent(content, DefaultMode)})
	case f.Text == "":
		after := f.Content
		after.Text = strings.TrimPrefix(content, text.BOM)
		err = d.put(Change{Path: f.Path, Before: f.Content, After: after})
	case !seen.whole() || f.Binary():
		return d.unread(f, false)
	default:
		was := text.Valid(text.LF(seen.file.Text))
		content = endLike(was, text.LF(strings.TrimPrefix(content, text.BOM)))
		merged, ok := text.Merge(was, content, text.Valid(text.LF(f.Text)))
		if !ok {
			return d.unread(f, true)
		}
		err = d.setText(f, merged)
	}
	if err == nil {
		f.Text = content
		d.mu.Lock()
		d.seen[f.Path] = sight{file: f, known: true}
		d.mu.Unlock()
	}
	return err
}

// endLike returns s with a final newline exactly if model has one. A view
// does not show it, so a difference is an accident.
func endLike(model, s string) string {
	switch {
	case model == "" || s == "":
		return s
	case !strings.HasSuffix(model, "\n"):
		return strings.TrimSuffix(s, "\n")
	case !strings.HasSuffix(s, "\n"):
		return s + "\n"
	}
	return s
}

func (d *Draft) unread(f File, changed bool) error {
	view, err := d.show(f, 0, 0)
	if err != nil {
		return err
	}
	return &UnreadError{f.Path, changed, view}
}

// ReplaceLines replaces lines first to last, counted from 1, of a file as Show
// last gave it. What the user has typed since is merged when it is accepted.
func (d *Draft) ReplaceLines(path string, first, last int, replacement string) error {
	f, err := d.Read(path)
	if err != nil {
		return err
	}
	d.mu.Lock()
	seen := d.seen[f.Path]
	if _, drafted := d.files[f.Path]; !drafted && seen.file.Exists {
		f.Content = seen.file.Content
	}
	d.mu.Unlock()
	s := text.LF(f.Text)
	lines := slices.Collect(strings.Lines(s))
	if f.Binary() || first < 1 || last < first || first > max(len(lines), 1) {
		return fmt.Errorf("%s has no lines %d to %d", f.Path, first, last)
	}
	last = min(last, len(lines))
	if seen.known && (first < seen.first || last > seen.last) {
		return fmt.Errorf("lines %d to %d of %s were too long to send whole, so the answer does not replace them; select less", first, last, f.Path)
	}
	replacement = endLike(strings.Join(lines[first-1:last], ""), text.FitSelection(lines, first-1, last, text.LF(replacement)))
	edited := strings.Join(lines[:first-1], "") + replacement + strings.Join(lines[last:], "")
	if err := d.setText(f, edited); err != nil {
		return err
	}
	d.sawEdit(f.Path, s, edited)
	return nil
}
