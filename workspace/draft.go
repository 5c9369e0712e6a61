package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"pillion/workspace/text"
)

// The limits of one draft, and so of one proposal.
const (
	MaxDraftFiles = 10_000
	MaxDraftSize  = 256 << 20 // bytes, before and after together
)

// Change is what a draft does to one file. Before is what the edit started
// from, which is the base of the merge when it is accepted.
type Change struct {
	Path          string
	From          string // where the file was, if it is moved
	Before, After Content
}

// Draft is one job's edits, held in memory over a workspace. It is the view
// that a model gets, so it withholds secret files. It is safe for concurrent use.
type Draft struct {
	w         *Workspace
	viewBytes int // of one View

	mu    sync.Mutex
	files map[string]Change // by Path; a moved file also has its removal here
	seen  map[string]sight
	size  int

	missing []string // see NoteMissing
}

// NewDraft returns a draft without changes.
func (w *Workspace) NewDraft() *Draft {
	return &Draft{w: w, viewBytes: MaxViewBytes, files: map[string]Change{}, seen: map[string]sight{}}
}

// Reset forgets every change, as after they have been reviewed.
func (d *Draft) Reset() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files, d.seen, d.size = map[string]Change{}, map[string]sight{}, 0
	d.missing = nil
}

// Workspace returns what the draft lies over.
func (d *Draft) Workspace() *Workspace { return d.w }

// Read returns a file with the draft's edits. It fails with ErrSecret,
// ErrOutside, ErrFolder, ErrTooLarge, ErrTooLong or fs.ErrNotExist.
func (d *Draft) Read(path string) (File, error) { return existing(d.open(path)) }

// open is Read, but a missing file is no error.
func (d *Draft) open(path string) (File, error) {
	rel, err := d.w.Rel(path)
	if err != nil {
		return File{}, err
	}
	if d.w.secretAt(d.w.absolute(path), d.w.onDisk(rel)) {
		return File{}, fmt.Errorf("%s %w", path, ErrSecret)
	}
	f, err := d.Lookup(rel)
	if err == nil {
		err = d.w.withhold(f)
	}
	if err != nil {
		return File{}, err
	}
	return f, nil
}

// Lookup is Workspace.Lookup with the draft's edits. It withholds nothing.
func (d *Draft) Lookup(rel string) (File, error) {
	d.mu.Lock()
	c, ok := d.files[rel]
	shown := d.seen[rel].file.Text
	d.mu.Unlock()
	if ok {
		return File{Path: rel, Content: c.After}, nil
	}
	return d.w.Lookup(rel, shown)
}

// Edit replaces the text of a file with what edit makes of it. Both texts have
// "\n" endings; the file keeps its own, and its encoding and mode.
func (d *Draft) Edit(path string, edit func(string) (string, error)) error {
	f, err := d.Read(path)
	if err != nil {
		return err
	}
	if f.Binary() {
		return fmt.Errorf("%s is not a text file", f.Path)
	}
	edited, err := edit(text.LF(f.Text))
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	if err := d.setText(f, edited); err != nil {
		return err
	}
	d.sawEdit(f.Path, text.LF(f.Text), text.LF(edited))
	return nil
}

func (d *Draft) setText(f File, s string) (err error) {
	if err := (Content{Text: s}).CheckLimits(f.Path); err != nil {
		return err
	}
	if line, found := text.Placeholder(text.LF(f.Text), s); found {
		return fmt.Errorf("%s: the line %q would take the place of real code; write that code out, or edit only the lines that change", f.Path, line)
	}
	if text.Numbered(text.LF(f.Text), s) {
		return fmt.Errorf("%s: the new text has line numbers, which are no part of the file; leave them out", f.Path)
	}
	// Either would make the file read back as another text, which undo could not follow.
	if strings.Contains(s, "\x00") {
		return fmt.Errorf("%s: the new text has a NUL character, which would make the file binary; write it as an escape", f.Path)
	}
	if !strings.HasPrefix(f.Text, text.BOM) {
		s = strings.TrimPrefix(s, text.BOM)
	}
	after := f.Content
	if after.Text, err = text.Restore(f.Text, s); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return d.put(Change{Path: f.Path, Before: f.Content, After: after})
}

// SetExecutable lets whoever may read a file run it, or nobody.
func (d *Draft) SetExecutable(path string, executable bool) error {
	f, err := d.Read(path)
	if err != nil {
		return err
	}
	after := f.Content
	if after.Mode &^= 0o111; executable {
		after.Mode |= after.Mode & 0o444 >> 2
	}
	return d.put(Change{Path: f.Path, Before: f.Content, After: after})
}

// Delete removes a file.
func (d *Draft) Delete(path string) error {
	f, err := d.readUnlinked(path)
	if err != nil {
		return err
	}
	return d.put(Change{Path: f.Path, Before: f.Content})
}

// Move renames a file. It replaces a file at to only if that has been read.
func (d *Draft) Move(from, to string) error {
	source, err := d.readUnlinked(from)
	if err != nil {
		return err
	}
	target, err := d.open(to)
	if err != nil || target.Path == source.Path {
		return err
	}
	d.mu.Lock()
	origin, read, sourceSight := d.files[source.Path].From, d.seen[target.Path], d.seen[source.Path]
	d.mu.Unlock()
	if target.Exists && (!read.whole() || text.LF(read.file.Text) != text.LF(target.Text)) {
		return fmt.Errorf("%s already exists; read it first if it is to be replaced", target.Path)
	}
	if origin == "" {
		origin = source.Path
	}
	err = d.put(Change{Path: target.Path, From: origin, Before: target.Content, After: source.Content}, Change{Path: source.Path, Before: source.Content})
	if err == nil {
		d.mu.Lock()
		d.seen[target.Path] = sourceSight
		d.mu.Unlock()
	}
	return err
}

func (d *Draft) movedAway(rel string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, c := range d.files {
		if c.From == rel {
			return true
		}
	}
	return false
}

// readUnlinked refuses a link, whose removal would otherwise remove its target.
func (d *Draft) readUnlinked(path string) (File, error) {
	if info, err := os.Lstat(d.w.absolute(path)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return File{}, fmt.Errorf("%s is a symbolic link, which a proposal cannot move or delete", path)
	}
	return d.Read(path)
}

// put records changes, all or none. A file that is already in the draft keeps its first Before.
func (d *Draft) put(changes ...Change) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	size, count := d.size, len(d.files)
	for i, c := range changes {
		if err := d.admit(c); err != nil {
			return err
		}
		if was, ok := d.files[c.Path]; ok {
			c.Before = was.Before
			if c.From == "" && c.After.Exists {
				c.From = was.From
			}
			size, count = size-len(was.Before.Text)-len(was.After.Text), count-1
		}
		size, count = size+len(c.Before.Text)+len(c.After.Text), count+1
		if size > MaxDraftSize || count > MaxDraftFiles {
			return fmt.Errorf("one proposal holds at most %d files and %d MiB; make the change in parts", MaxDraftFiles, MaxDraftSize>>20)
		}
		changes[i] = c
	}
	for _, c := range changes {
		if c.Before == c.After {
			delete(d.files, c.Path) // so that reads follow the user's typing again
			size -= 2 * len(c.Before.Text)
		} else {
			d.files[c.Path] = c
		}
	}
	d.size = size
	return nil
}

// admit refuses a change that could not be accepted, or must not be.
func (d *Draft) admit(c Change) error {
	if err := cmp.Or(c.Before.CheckLimits(c.Path), c.After.CheckLimits(c.Path)); err != nil {
		return err
	}
	if slices.ContainsFunc(strings.Split(c.Path, "/"), IsVersionControl) {
		return fmt.Errorf("%s belongs to version control, which a proposal does not change", c.Path)
	}
	if text.Valid(c.Path) != c.Path {
		return fmt.Errorf("the name %q is not UTF-8, which a proposal needs", c.Path)
	}
	if _, known := d.files[c.Path]; known || c.Before.Exists || !c.After.Exists {
		return nil
	}
	if strings.Contains(c.Path, "\x00") || slices.ContainsFunc(strings.Split(c.Path, "/"), tooLong) {
		return fmt.Errorf("%.80q is not a name that a file can have", c.Path)
	}
	for dir := path.Dir(c.Path); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Stat(d.w.onDisk(dir)); d.files[dir].After.Exists || err == nil && !info.IsDir() {
			return fmt.Errorf("cannot create %s: %s is a file", c.Path, dir)
		}
	}
	if info, err := os.Stat(d.w.onDisk(c.Path)); err == nil && info.IsDir() {
		return fmt.Errorf("%s %w", c.Path, ErrFolder)
	}
	for other := range d.files {
		if under(other, c.Path) {
			return fmt.Errorf("%s %w", c.Path, ErrFolder)
		}
	}
	return nil
}

func tooLong(name string) bool { return len(name) > 255 }

// Atomically runs edits and takes them all back if it fails. No other
// goroutine may edit the draft meanwhile.
func (d *Draft) Atomically(edits func() error) error {
	d.mu.Lock()
	files, seen, size := maps.Clone(d.files), maps.Clone(d.seen), d.size
	d.mu.Unlock()
	err := edits()
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		if unread, ok := errors.AsType[*UnreadError](err); ok {
			// The error shows the file, which counts unless it shows edits that are taken back.
			if shown, was := d.seen[unread.Path], files[unread.Path]; was == d.files[unread.Path] || was.Path == "" && shown.file.Content == d.files[unread.Path].Before {
				seen[unread.Path] = shown
			}
		}
		d.files, d.seen, d.size = files, seen, size
	}
	return err
}

// Changes returns what the draft does, by path. A file that was removed and
// another that was made from it, or with the same bytes, are one move.
func (d *Draft) Changes() []Change {
	d.mu.Lock()
	files := maps.Clone(d.files)
	d.mu.Unlock()
	paths := slices.Sorted(maps.Keys(files))
	removed := map[Content][]string{}
	for _, p := range paths {
		if c := files[p]; !c.After.Exists && c.Before.Text != "" {
			removed[c.Before] = append(removed[c.Before], p)
		}
	}
	for _, p := range paths {
		c, ok := files[p]
		if !ok {
			continue
		}
		if same := removed[c.After]; c.From == "" && !c.Before.Exists && len(same) > 0 {
			c.From, removed[c.After] = same[0], same[1:]
		}
		if source, ok := files[c.From]; ok && !source.After.Exists && !c.Before.Exists {
			c.Before = source.Before
			delete(files, c.From)
		} else {
			c.From = ""
		}
		files[p] = c
	}
	return slices.SortedFunc(maps.Values(files), func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
}
