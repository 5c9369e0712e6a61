package proposal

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
)

// journal lists the steps of one Disk.Apply while it runs. Under the name
// *.begun only temporary files and folders exist, and recovery removes them.
// Once it is renamed *.committed they are complete, and recovery finishes.
//
// Each stage is on the device before the next begins, so a power cut is like a kill.
type journal struct {
	Format int    `json:"format"`
	Root   string `json:"root"`
	Steps  []step `json:"steps"`

	file string
}

type step struct {
	Kind  Kind   `json:"kind"`
	Path  string `json:"path"`
	To    string `json:"to,omitempty"`    // of a move
	Temp  string `json:"temp,omitempty"`  // holds the new content
	Was   string `json:"was,omitempty"`   // digest of what Path held
	Made  string `json:"made,omitempty"`  // the topmost folder made for the step
	Prune string `json:"prune,omitempty"` // see FileOp.prune

	inPlace bool // see overwrite; recovery knows it by the backup
}

const (
	journalDir = "journal"
	begun      = ".begun"
	committed  = ".committed"
)

func digest(c workspace.Content) string {
	if !c.Exists {
		return ""
	}
	sum := sha256.New()
	_, _ = c.WriteTo(sum) // a hash takes everything
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func (s *Store) journalPath(key, stage string) string {
	return filepath.Join(s.dir, journalDir, key+stage)
}

func (s *Store) begin(j *journal) error {
	data, _ := json.Marshal(j) // strings and numbers only
	j.file = s.journalPath(rootKey(j.Root), begun)
	if j.atomic() {
		return inFolder(j.file, func() error { return os.WriteFile(j.file, data, 0o600) })
	}
	err := inFolder(j.file, func() error { return writeFlushed(j.file, string(data)) })
	flushFolders(s.dir, filepath.Dir(j.file)) // the proposal's record too, which undo needs
	return err
}

// atomic reports whether the journal is one rename, which a power cut cannot
// split, so that only its file has to be flushed.
func (j *journal) atomic() bool {
	return len(j.Steps) == 1 && j.Steps[0].Kind != Delete && !j.Steps[0].inPlace
}

// folders returns those whose names the steps change.
func (j *journal) folders() []string {
	var dirs []string
	for _, s := range j.Steps {
		for _, name := range []string{s.Path, s.To, s.Made} {
			dirs = append(dirs, filepath.Join(j.Root, path.Dir(name)))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (s *Store) commit(j *journal) error {
	if !j.atomic() {
		flushFolders(j.folders()...)
	}
	name := s.journalPath(rootKey(j.Root), committed)
	if err := os.Rename(j.file, name); err != nil {
		return err
	}
	if j.file = name; !j.atomic() {
		flushFolders(filepath.Dir(name))
	}
	return nil
}

// end removes the journal. One that stays is recovered again, to no effect.
func (s *Store) end(j *journal) { _ = os.Remove(j.file) }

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
func (j *journal) discard(root *os.Root, first int) {
	for _, s := range j.Steps[first:] {
		if s.Temp != "" {
			_, _ = root.Remove(s.Temp), root.Remove(s.backup()) // they may never have been written
		}
	}
	for _, s := range slices.Backward(j.Steps) {
		removeEmpty(root, s.folder(), s.Made)
	}
}

// close follows the last step.
func (j *journal) close(root *os.Root) {
	if !j.atomic() {
		flushFolders(j.folders()...)
	}
	for _, s := range j.Steps {
		removeEmpty(root, path.Dir(s.Path), s.Prune)
	}
}

// removeEmpty removes dir and the folders above it, up to top, that are empty.
func removeEmpty(root *os.Root, dir, top string) {
	for ; top != "" && strings.HasPrefix(dir+"/", top+"/"); dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && info.IsDir() {
			_ = root.Remove(dir) // refused unless it is empty
		}
	}
}

// Recover finishes or takes back each accept and undo whose process was killed.
// Call it at start-up; with nothing to do, it reads one empty folder.
func (s *Store) Recover() error {
	entries, _ := os.ReadDir(filepath.Join(s.dir, journalDir)) // no folder, no journals
	var errs []error
	for _, e := range entries {
		key, _, _ := strings.Cut(e.Name(), ".")
		// The lock of a process that is alive and at work is taken.
		errs = append(errs, s.ifFree(key, func() error { return s.recover(key) }))
	}
	return errors.Join(errs...)
}

// recover is Recover for one workspace, whose lock is held.
func (s *Store) recover(key string) error {
	for _, stage := range []string{committed, begun} {
		j := &journal{file: s.journalPath(key, stage)}
		data, err := os.ReadFile(j.file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if json.Unmarshal(data, j) != nil { // cut short, so nothing else was written
			s.end(j)
			continue
		}
		if j.Format > formatVersion {
			return fmt.Errorf("%s %w", j.file, errNewer)
		}
		root, err := os.OpenRoot(j.Root)
		if errors.Is(err, fs.ErrNotExist) {
			s.end(j)
			continue
		}
		if err != nil {
			return err
		}
		if stage == committed {
			err = j.finish(root)
		}
		j.discard(root, 0)
		root.Close()
		s.end(j)
		if err != nil {
			return fmt.Errorf("an interrupted accept or undo in %s was finished, except: %w", j.Root, err)
		}
	}
	return nil
}

// finish runs the steps that are left, sparing files that have changed since.
func (j *journal) finish(root *os.Root) error {
	exists := func(name string) bool {
		_, err := root.Lstat(name)
		return err == nil
	}
	var errs []error
	for _, s := range j.Steps {
		if !exists(cmp.Or(s.Temp, s.Path)) {
			continue // done already
		}
		now, err := workspace.ReadDisk(root, s.Path)
		untouched := digest(now) == s.Was
		if s.inPlace = s.Temp != "" && exists(s.backup()); s.inPlace {
			untouched = s.holds(root, s.Temp, s.backup())
		} else if s.Kind == Move {
			untouched = !exists(s.To)
		}
		if err == nil && !untouched {
			err = fmt.Errorf("%s has changed since and was left as it is", s.Path)
		}
		if err == nil {
			err = s.run(root)
		}
		errs = append(errs, err)
	}
	j.close(root)
	return errors.Join(errs...)
}
