package txn

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/atomicfile"
)

const formatVersion = 1

var (
	// ErrNothingChanged is part of the error of an Apply that left every file as it was.
	ErrNothingChanged = errors.New("nothing was changed")
	// ErrNewer is the error for a stored file of a later format.
	ErrNewer = errors.New("was written by a newer pillion; upgrade to open it")
)

// Journal is the path, without an extension, of the file that lists a
// transaction's steps while it runs. Under the extension Begun only temporary
// files and folders exist, and recovery removes them. Once it is renamed to
// Committed they are complete, and recovery finishes.
//
// Each stage is on the device before the next begins, so a power cut is like a kill.
type Journal string

// The extensions of a Journal.
const (
	Begun     = ".begun"
	Committed = ".committed"
)

// transaction is the content of a Journal.
type transaction struct {
	Format int    `json:"format"`
	Root   string `json:"root"`
	Steps  []step `json:"steps"`

	journal Journal
	stage   string // the extension that its file has now
}

type step struct {
	Kind  Kind   `json:"kind"`
	Path  string `json:"path"`
	To    string `json:"to,omitempty"`    // of a move
	Temp  string `json:"temp,omitempty"`  // holds the new content
	Was   string `json:"was,omitempty"`   // digest of what Path held
	Made  string `json:"made,omitempty"`  // the topmost folder made for the step
	Prune string `json:"prune,omitempty"` // see Op

	inPlace bool // see overwrite; recovery knows it by the backup
}

func digest(c workspace.Content) string {
	if !c.Exists {
		return ""
	}
	sum := sha256.Sum256(c.Bytes())
	return hex.EncodeToString(sum[:16])
}

func (t *transaction) file() string { return string(t.journal) + t.stage }

// begin writes the journal.
func (t *transaction) begin() error {
	t.stage = Begun
	data, _ := json.Marshal(t) // strings and numbers only
	err := atomicfile.InFolder(t.file(), func() error {
		f, err := os.OpenFile(t.file(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		_, err = f.Write(data)
		if t.oneRename() {
			return cmp.Or(err, f.Close())
		}
		return cmp.Or(err, atomicfile.FlushAndClose(f))
	})
	// The folder above the journal's holds the proposal's record, which undo needs.
	dir := filepath.Dir(t.file())
	t.flush(filepath.Dir(dir), dir)
	return err
}

// oneRename reports whether the transaction is a single rename. A power cut
// cannot split that, so only its file has to be flushed.
func (t *transaction) oneRename() bool {
	return len(t.Steps) == 1 && t.Steps[0].Kind != Delete && !t.Steps[0].inPlace
}

func (t *transaction) flush(dirs ...string) {
	if !t.oneRename() {
		flushFolders(dirs...)
	}
}

// folders returns those in which the steps change names.
func (t *transaction) folders() []string {
	var dirs []string
	for _, s := range t.Steps {
		for _, name := range []string{s.Path, s.To, s.Made} {
			dirs = append(dirs, filepath.Join(t.Root, path.Dir(name)))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// commit marks the journal as one that recovery must finish.
func (t *transaction) commit() error {
	t.flush(t.folders()...)
	if err := os.Rename(t.file(), string(t.journal)+Committed); err != nil {
		return err
	}
	t.stage = Committed
	t.flush(filepath.Dir(t.file()))
	return nil
}

// end removes the journal. One that stays is recovered again, to no effect.
func (t *transaction) end() { _ = os.Remove(t.file()) }

func (s step) folder() string { return path.Dir(cmp.Or(s.To, s.Path)) }

func (s step) run(root *os.Root) error {
	switch {
	case s.Kind == Move:
		return root.Rename(s.Path, s.To)
	case s.Kind == Delete:
		return root.Remove(s.Path)
	case s.inPlace:
		return s.overwrite(root)
	}
	return root.Rename(s.Temp, s.Path)
}

// discard removes what was prepared for the steps from index first on, and the
// folders made for any step that are now empty.
func (t *transaction) discard(root *os.Root, first int) {
	for _, s := range t.Steps[first:] {
		if s.Temp != "" {
			s.removeTemporaries(root)
		}
	}
	for _, s := range slices.Backward(t.Steps) {
		RemoveEmpty(root, s.folder(), s.Made)
	}
}

// settle puts the finished steps on the device, and removes the folders that they were to prune.
func (t *transaction) settle(root *os.Root) {
	t.flush(t.folders()...)
	for _, s := range t.Steps {
		RemoveEmpty(root, path.Dir(s.Path), s.Prune)
	}
}

// RemoveEmpty removes dir and the folders above it, up to top, that are empty.
func RemoveEmpty(root *os.Root, dir, top string) {
	for ; top != "" && dir != "." && strings.HasPrefix(dir+"/", top+"/"); dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && info.IsDir() {
			_ = root.Remove(dir) // refused unless it is empty
		}
	}
}

// Recover finishes or takes back the transaction of a process that was killed,
// if there is one. The caller holds the lock that Apply needs.
func Recover(journal Journal) error {
	for _, stage := range []string{Committed, Begun} {
		t := &transaction{journal: journal, stage: stage}
		if err := t.recover(); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) recover() error {
	data, err := os.ReadFile(t.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	cutShort := json.Unmarshal(data, t) != nil // then nothing else was written
	if cutShort {
		t.end()
		return nil
	}
	if t.Format > formatVersion {
		return fmt.Errorf("%s %w", t.file(), ErrNewer)
	}
	root, err := os.OpenRoot(t.Root)
	if errors.Is(err, fs.ErrNotExist) {
		t.end()
		return nil
	}
	if err != nil {
		return err
	}
	defer root.Close()
	if t.stage == Committed {
		err = t.finish(root)
	}
	t.discard(root, 0)
	t.end()
	if err != nil {
		return fmt.Errorf("an interrupted accept or undo in %s was finished, except: %w", t.Root, err)
	}
	return nil
}

// finish runs the steps that are left.
func (t *transaction) finish(root *os.Root) error {
	var errs []error
	for _, s := range t.Steps {
		if exists(root, cmp.Or(s.Temp, s.Path)) {
			errs = append(errs, s.resume(root))
		}
	}
	t.settle(root)
	return errors.Join(errs...)
}

// resume runs a step after a crash, unless its file has changed since.
func (s step) resume(root *os.Root) error {
	now, err := workspace.ReadDisk(root, s.Path)
	if err != nil {
		return err
	}
	s.inPlace = s.Temp != "" && exists(root, s.backup())
	untouched := digest(now) == s.Was
	switch {
	case s.inPlace:
		untouched = s.holds(root, s.Temp, s.backup())
	case s.Kind == Move:
		untouched = !exists(root, s.To)
	}
	if !untouched {
		return fmt.Errorf("%s has changed since and was left as it is", s.Path)
	}
	return s.run(root)
}
