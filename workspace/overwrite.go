package workspace

import (
	"fmt"
	"slices"
	"strings"

	"pillion/workspace/text"
)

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
		err = d.setText(f, content)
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
