package workspace

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"pillion/workspace/credential"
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

// tally measures changes against the limits.
type tally struct{ size, edited, created, removed int }

// add counts c in, or with a negative sign out.
func (t *tally) add(c Change, sign int) {
	t.size += sign * (len(c.Before.Text) + len(c.After.Text))
	switch {
	case c.Before.Exists == c.After.Exists:
		t.edited += sign
	case c.After.Exists:
		t.created += sign
	default:
		t.removed += sign
	}
}

// files counts a removal and a creation as one, since they may be a move.
func (t tally) files() int { return t.edited + max(t.created, t.removed) }

// Draft is one job's edits, held in memory over a workspace. What it reads may
// be sent to a model, so it withholds secret files. It is safe for concurrent use.
type Draft struct {
	w *Workspace

	mu sync.Mutex
	draftState
	noStandIns bool
}

// RefuseStandIns keeps the stand-in for a secret out of every file from now on. Call
// it once the draft's author has been shown one, and might take it for the real text.
func (d *Draft) RefuseStandIns() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.noStandIns = true
}

// RefusesStandIns reports whether RefuseStandIns has been called.
func (d *Draft) RefusesStandIns() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.noStandIns
}

// draftState is all that Reset clears and that Atomically can take back.
type draftState struct {
	files   map[string]Change // by Path; a moved file also has its removal here
	folders map[string]int    // how many of files lie under each folder
	movedTo map[string]string // the last Path that had each From
	tally   tally             // of files
	read    map[string]string // see NoteRead
	behind  map[string]string // see noteBehind
	missing []string          // see NoteMissing
}

func newDraftState() draftState {
	return draftState{
		files:   map[string]Change{},
		folders: map[string]int{},
		movedTo: map[string]string{},
		read:    map[string]string{},
		behind:  map[string]string{},
	}
}

func (s draftState) clone() draftState {
	s.files = maps.Clone(s.files)
	s.folders = maps.Clone(s.folders)
	s.movedTo = maps.Clone(s.movedTo)
	s.read = maps.Clone(s.read)
	s.behind = maps.Clone(s.behind)
	s.missing = slices.Clone(s.missing)
	return s
}

// NewDraft returns a draft without changes.
func (w *Workspace) NewDraft() *Draft { return &Draft{w: w, draftState: newDraftState()} }

// Reset forgets every change, as after they have been reviewed.
func (d *Draft) Reset() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.draftState = newDraftState()
}

// Workspace returns what the draft lies over.
func (d *Draft) Workspace() *Workspace { return d.w }

// Read returns a file with the draft's edits. It fails with ErrSecret,
// ErrOutside, ErrFolder, ErrTooLarge, ErrTooLong or fs.ErrNotExist.
func (d *Draft) Read(path string) (File, error) { return existing(d.open(d.w.Respell(path))) }

// open is Read for a path as it is spelled, and a missing file is no error.
func (d *Draft) open(path string) (File, error) {
	rel, err := d.w.Rel(path)
	if err != nil {
		return File{}, err
	}
	if d.w.secretAt(d.w.absolute(path), d.w.onDisk(rel)) {
		return File{}, fmt.Errorf("%s %w", path, ErrSecret)
	}
	f, err := d.Lookup(rel)
	if err != nil {
		return File{}, err
	}
	if err := d.w.Withhold(f); err != nil {
		return File{}, err
	}
	return f, nil
}

// Lookup is Workspace.Lookup with the draft's edits. It withholds nothing.
func (d *Draft) Lookup(rel string) (File, error) {
	if c, ok := d.change(rel); ok {
		return File{Path: rel, Content: c.After}, nil
	}
	return d.w.Lookup(rel)
}

// Changed reports whether the draft has a change for rel, a result of Rel.
func (d *Draft) Changed(rel string) bool {
	_, ok := d.change(rel)
	return ok
}

func (d *Draft) change(rel string) (Change, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c, ok := d.files[rel]
	return c, ok
}

// put records changes, all or none. A file that is already in the draft keeps its first Before.
func (d *Draft) put(changes ...Change) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	tally := d.tally
	for i, c := range changes {
		if err := d.admit(c); err != nil {
			return err
		}
		if was, ok := d.files[c.Path]; ok {
			c.Before = was.Before
			if c.From == "" && c.After.Exists {
				c.From = was.From
			}
			tally.add(was, -1)
		}
		tally.add(c, 1)
		changes[i] = c
	}
	if tally.size > MaxDraftSize || tally.files() > MaxDraftFiles {
		return fmt.Errorf("one proposal holds at most %d files and %d MiB; make the change in parts", MaxDraftFiles, MaxDraftSize>>20)
	}
	for _, c := range changes {
		d.store(c)
	}
	return nil
}

// store replaces what the draft holds for c.Path. A change that changes nothing
// is dropped, so that reads follow the user's typing again.
func (s *draftState) store(c Change) {
	if was, ok := s.files[c.Path]; ok {
		delete(s.files, c.Path)
		s.tally.add(was, -1)
		s.countInFolders(c.Path, -1)
	} else {
		s.noteBehind(c)
	}
	if c.Before == c.After {
		return
	}
	s.files[c.Path] = c
	s.tally.add(c, 1)
	s.countInFolders(c.Path, 1)
	if c.From != "" {
		s.movedTo[c.From] = c.Path
	}
}

func (s *draftState) countInFolders(rel string, by int) {
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		s.folders[dir] += by
	}
}

// admit refuses a change that could not be accepted, or must not be.
func (d *Draft) admit(c Change) error {
	if err := cmp.Or(c.Before.CheckLimits(c.Path), c.After.CheckLimits(c.Path)); err != nil {
		return err
	}
	if slices.ContainsFunc(strings.Split(c.Path, "/"), IsVersionControl) {
		return fmt.Errorf("%s belongs to version control, which a proposal does not change", c.Path)
	}
	if !utf8.ValidString(c.Path) {
		return fmt.Errorf("the name %q is not UTF-8, which a proposal needs", c.Path)
	}
	was, known := d.files[c.Path]
	standIns := func(content Content) int { return strings.Count(content.Text, credential.StandIn) }
	if d.noStandIns && standIns(c.After) > max(standIns(c.Before), standIns(was.After)) && c.From == "" {
		return fmt.Errorf("%s would gain the text %s, which only stands for a secret in a command's output; leave that line as it is",
			c.Path, credential.StandIn)
	}
	if !known && !c.Before.Exists && c.After.Exists {
		return d.admitNew(c.Path)
	}
	return nil
}

const maxNameBytes = 255

// admitNew refuses a path at which no file can be created.
func (d *Draft) admitNew(rel string) error {
	tooLong := func(name string) bool { return len(name) > maxNameBytes }
	if strings.Contains(rel, "\x00") || slices.ContainsFunc(strings.Split(rel, "/"), tooLong) {
		return fmt.Errorf("%.80q is not a name that a file can have", rel)
	}
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		info, err := os.Stat(d.w.onDisk(dir))
		fileOnDisk := err == nil && !info.IsDir()
		if fileOnDisk || d.files[dir].After.Exists {
			return fmt.Errorf("cannot create %s: %s is a file", rel, dir)
		}
	}
	info, err := os.Stat(d.w.onDisk(rel))
	folderOnDisk := err == nil && info.Mode()&fs.ModeDir != 0
	if folderOnDisk || d.folders[rel] > 0 {
		return fmt.Errorf("%s %w", rel, ErrFolder)
	}
	return nil
}

// Atomically runs edits and takes them all back if it fails. No other
// goroutine may edit the draft meanwhile.
func (d *Draft) Atomically(edits func() error) error {
	d.mu.Lock()
	saved := d.clone()
	d.mu.Unlock()
	err := edits()
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.draftState = saved
	}
	return err
}

// Changes returns what the draft does, by path. A file that was removed and
// another that was made from it, or with the same bytes, are one move.
// A deletion is of the text that the draft's author had read.
func (d *Draft) Changes() []Change {
	d.mu.Lock()
	files, behind := maps.Clone(d.files), maps.Clone(d.behind)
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
			c.From = same[0]
			removed[c.After] = same[1:]
		}
		if source, ok := files[c.From]; ok && !source.After.Exists && !c.Before.Exists {
			c.Before = source.Before
			delete(files, c.From)
		} else {
			c.From = ""
		}
		files[p] = c
	}
	for p, read := range behind {
		if c, ok := files[p]; ok && !c.After.Exists {
			files[p] = deletionOf(c, read)
		}
	}
	return slices.SortedFunc(maps.Values(files), func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
}

// NoteMissing records that a part of a change could not be put in the draft.
// why is a sentence for the user that names the file. A proposal made from the
// draft is marked incomplete with it.
func (d *Draft) NoteMissing(why string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.missing, why) {
		d.missing = append(d.missing, why)
	}
}

// Missing returns what NoteMissing recorded since the last Reset, in order.
func (d *Draft) Missing() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.missing)
}
