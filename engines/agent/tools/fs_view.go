package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"pillion/workspace"
	"pillion/workspace/notebook"
	"pillion/workspace/text"
)

// The limits of what a model is shown at once.
const (
	MaxExcerptLines = 2000
	MaxExcerptBytes = 64 << 10
)

// Viewer shows the files of a draft to a model, and remembers how much of each
// it has shown. It is safe for concurrent use.
type Viewer struct {
	draft *workspace.Draft
	room  int // bytes of one Excerpt

	mu    sync.Mutex
	shown map[string]readState // by path
}

// readState is what a model has been shown of one version of a file.
type readState struct {
	file  workspace.File
	spans []span // of the text that is shown, in order
	// The lines that the latest excerpt held whole.
	first, last int
}

// span is the bytes [from, to) of a text.
type span struct{ from, to int }

// covers reports whether the spans hold every byte of a text of the given size.
func (s readState) covers(size int) bool {
	reached := 0
	for _, sp := range s.spans {
		if sp.from <= reached {
			reached = max(reached, sp.to)
		}
	}
	return reached >= size
}

// NewViewer returns a Viewer that has shown nothing of d.
func NewViewer(d *workspace.Draft) *Viewer {
	return &Viewer{draft: d, room: MaxExcerptBytes, shown: map[string]readState{}}
}

// Draft returns the draft whose files are shown.
func (v *Viewer) Draft() *workspace.Draft { return v.draft }

// Limit keeps each Excerpt, with its notes, within a number of bytes. Call it
// before the Viewer is in use.
func (v *Viewer) Limit(bytes int) {
	const notes, least = 400, 100
	v.room = min(max(bytes-notes, least), MaxExcerptBytes)
}

// Forget notes that the model no longer has what it was shown, so that it must
// read a file again before it overwrites it.
func (v *Viewer) Forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for path, state := range v.shown {
		state.spans = nil
		v.shown[path] = state
	}
	v.draft.ForgetReads()
}

// Excerpt is a run of a file's lines, ready for a model.
type Excerpt struct {
	Path               string
	Text               string // each line as its number, a tab, its text and a newline
	First, Last, Total int    // line numbers, from 1; Last is 0 in an empty file
	// NextColumn is set if line Last is longer than an excerpt. It is the byte, from 1, at which it goes on.
	NextColumn int
	Stale      bool // see workspace.File
	Legacy     bool // the file is not UTF-8
	Notebook   bool // the lines are those of a notebook's cells
}

// String returns the lines, with a note on whatever is left out or amiss.
func (v Excerpt) String() string {
	s := v.Text
	switch {
	case v.Total == 0:
		s = "[empty file]\n"
	case v.NextColumn > 0:
		s += fmt.Sprintf("[line %d of %d is cut; read on with offset %[1]d and column %[3]d]\n", v.Last, v.Total, v.NextColumn)
	case v.Last < v.Total:
		s += fmt.Sprintf("[lines %d-%d of %d; read on with offset %d]\n", v.First, v.Last, v.Total, v.Last+1)
	}
	if v.Stale {
		s += "[this is the editor's buffer, which edits apply to; the file on disk has changed since it was loaded]\n"
	}
	if v.Legacy {
		s += "[this file is not UTF-8: \uFFFD stands for bytes of another encoding, and only ASCII can be added to it]\n"
	}
	if v.Notebook {
		s += "[a notebook's cells, without outputs; edit this text, and start a new cell with a heading that has no number]\n"
	}
	return s
}

// Show returns lines first to last of a file, counted from 1, and remembers
// that the model has read them. Zero means from the start, or to the end. It
// stops early at the limits of an excerpt. A notebook is shown as its cells unless
// lines are asked for, since an editor counts those in its JSON.
func (v *Viewer) Show(path string, first, last int) (Excerpt, error) {
	return v.show(path, extent{first: first, last: last, raw: first > 0 || last > 0})
}

// extent is the part of a file that is asked for.
type extent struct {
	first, last int
	column      int  // the byte of line first at which to start, from 1
	raw         bool // show a notebook's JSON
}

func (v *Viewer) show(path string, want extent) (Excerpt, error) {
	f, err := v.draft.Read(path)
	if err != nil {
		return Excerpt{}, err
	}
	if f.Binary() {
		return Excerpt{}, fmt.Errorf("%s is not a text file (%d bytes)", f.Path, len(f.Text))
	}
	excerpt := Excerpt{Path: f.Path, First: max(want.first, 1), Stale: f.Stale, Legacy: f.Legacy()}
	s := text.Valid(text.LF(f.Text))
	if book, ok := notebook.Open(f.Path, s); ok && !want.raw {
		s = book.Text()
		excerpt.Notebook = true
	}
	excerpt.Total = text.CountLines(s)
	if excerpt.First > max(excerpt.Total, 1) {
		return Excerpt{}, fmt.Errorf("%s has only %d lines", f.Path, excerpt.Total)
	}
	shown := excerpt.fill(s, want, v.room)
	v.remember(f, excerpt, shown, len(s))
	return excerpt, nil
}

// fill puts the wanted lines of s in the excerpt, and returns the bytes of s that it holds.
func (v *Excerpt) fill(s string, want extent, room int) span {
	from := 0
	for range v.First - 1 {
		from += strings.IndexByte(s[from:], '\n') + 1
	}
	firstLine, _, _ := strings.Cut(s[from:], "\n")
	skipped := len(text.Prefix(firstLine, max(want.column-1, 0)))
	from += skipped

	last := v.First + MaxExcerptLines - 1
	if want.last > 0 {
		last = min(last, max(want.last, v.First))
	}
	var b strings.Builder
	to, number := from, v.First
	for line := range strings.Lines(s[from:]) {
		full := number > v.First && b.Len()+len(line) > room
		if number > last || full {
			break
		}
		v.Last = number
		b.WriteString(strconv.Itoa(number) + "\t")
		if body := strings.TrimSuffix(line, "\n"); len(body) > room {
			part := text.Prefix(body, room)
			b.WriteString(part + "\n")
			to += len(part)
			v.NextColumn = skipped + len(part) + 1
			break
		}
		b.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		to += len(line)
		number++
	}
	v.Text = b.String()
	return span{from, to}
}

// remember notes an excerpt of f, which holds the given bytes of a text of the given size.
func (v *Viewer) remember(f workspace.File, excerpt Excerpt, shown span, size int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	state := v.shown[f.Path]
	if state.file.Text != f.Text {
		state = readState{}
	}
	state.file = f
	state.first, state.last = excerpt.First, excerpt.Last
	if excerpt.NextColumn > 0 {
		state.last--
	}
	state.spans = append(state.spans, shown)
	slices.SortFunc(state.spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	v.shown[f.Path] = state

	if state.covers(size) {
		v.draft.NoteRead(f.Path, f.Text)
	} else if read, _ := v.draft.LastRead(f.Path); read != text.LF(f.Text) {
		v.draft.ForgetRead(f.Path) // the model now knows parts of two versions
	}
}

// ReplaceLines replaces lines first to last, counted from 1, of a file as Show
// last gave it. What the user has typed since is merged when it is accepted.
func (v *Viewer) ReplaceLines(path string, first, last int, replacement string) error {
	f, err := v.draft.Read(path)
	if err != nil {
		return err
	}
	v.mu.Lock()
	state, wasShown := v.shown[f.Path]
	v.mu.Unlock()
	edited := v.draft.Changed(f.Path)
	if wasShown && !edited {
		f = state.file
	}
	lines := slices.Collect(strings.Lines(text.LF(f.Text)))
	if f.Binary() || first < 1 || last < first || first > max(len(lines), 1) {
		return fmt.Errorf("%s has no lines %d to %d", f.Path, first, last)
	}
	last = min(last, len(lines))
	showsThisText := wasShown && state.file.Text == f.Text
	if showsThisText && (first < state.first || last > state.last) {
		return fmt.Errorf("lines %d to %d of %s were too long to send whole, so the answer does not replace them; select less",
			first, last, f.Path)
	}
	replacement = text.FitSelection(lines, first-1, last, text.LF(replacement))
	replacement = text.EndLike(strings.Join(lines[first-1:last], ""), replacement)
	return v.draft.EditFrom(f, func(old string) (string, error) {
		s := strings.Join(lines[:first-1], "") + replacement + strings.Join(lines[last:], "")
		return s, checkWritten(old, s)
	})
}

// checkWritten refuses new text that shows one of two habits of models: leaving
// out code that is to stay, and copying the line numbers of an Excerpt.
func checkWritten(old, edited string) error {
	if line, found := text.Placeholder(old, edited); found {
		return fmt.Errorf("the line %q would take the place of real code; write that code out, or edit only the lines that change", line)
	}
	if text.Numbered(old, edited) {
		return errNumbered
	}
	return nil
}
