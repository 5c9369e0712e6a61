package proposal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pillion/workspace"
	"pillion/workspace/atomicfile"
)

// KeepFor is how long a proposal with no pending hunk is kept after its last decision.
const KeepFor = 30 * 24 * time.Hour

const day = 24 * time.Hour

// Prune removes the proposals that KeepFor has run out on. It looks at most
// once a day; any other call costs one system call.
func (s *Store) Prune(now time.Time) error {
	stamp := filepath.Join(s.dir, "pruned")
	if info, err := os.Stat(stamp); err == nil && now.Sub(info.ModTime()).Abs() < day {
		return nil
	}
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	errs := []error{err, os.WriteFile(stamp, nil, 0o600), os.Chtimes(stamp, now, now)}
	for _, e := range entries {
		file := filepath.Join(s.dir, e.Name())
		info, err := e.Info()
		switch {
		case err != nil:
		case strings.HasSuffix(file, atomicfile.TempExt) && now.Sub(info.ModTime()) > day:
			errs = append(errs, os.Remove(file))
		case strings.HasSuffix(file, recordExt) && now.Sub(info.ModTime()) > KeepFor:
			errs = append(errs, s.ifFree(keyOf(e.Name()), func() error { return s.removeIfSettled(file) }))
		}
	}
	errs = append(errs, s.prunePictures(now))
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, fs.ErrNotExist) })...)
}

// removeIfSettled removes a record, unless it is unreadable, or is
// pending by its own account or by that of its files.
func (s *Store) removeIfSettled(file string) error {
	p, _ := load(file)
	if p == nil || p.anyRecorded(Pending) {
		return nil
	}
	if ws, err := workspace.Open(p.Root, workspace.Options{}); err == nil && Summarize(hunksOf(p.locate(ws, s.dirtyElsewhere()))) == Pending {
		return nil
	}
	return os.Remove(file)
}
