package proposal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"

	"pillion/workspace"
)

// Disk is the Applier that writes files: all of them or none, even if the
// process is killed or the power fails, after which Store.Recover settles the matter.
type Disk struct{}

// DirtyError refuses to write under an editor's unsaved changes.
type DirtyError struct{ Path string }

func (e *DirtyError) Error() string {
	return e.Path + " has unsaved changes in an editor; save it first, or do this there. Nothing was changed"
}

// Apply implements Applier for changes that the Store made.
func (Disk) Apply(ctx context.Context, changes []FileOp) error {
	if len(changes) == 0 {
		return nil
	}
	t := changes[0].target
	root, err := os.OpenRoot(t.ws.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	changes = slices.Clone(changes)
	for i, c := range changes {
		for _, rel := range []string{c.rel, c.to} {
			abs := filepath.Join(t.ws.Root(), rel)
			if buf, _ := t.ws.Buffers().Get(abs); buf.Dirty || t.dirty[abs] {
				return &DirtyError{rel}
			}
		}
		if !c.Open {
			continue
		}
		// The merge saw a buffer, whose line endings may be the editor's own.
		if disk, err := workspace.ReadDisk(root, c.rel); err == nil && sameText(disk, c.was) {
			changes[i].was = disk
		}
	}
	j := t.journal(changes)
	done, err := t.transact(ctx, root, j, changes)
	if err == nil {
		return nil
	}
	if done > 0 {
		defer j.discard(root, done) // its folders may be empty by then
		back := inverse(changes[:done])
		if _, undoErr := t.transact(context.WithoutCancel(ctx), root, t.journal(back), back); undoErr != nil {
			return fmt.Errorf("%w; the files before it were changed and could not be put back: %w", err, undoErr)
		}
	}
	return fmt.Errorf("%w; nothing was changed", err)
}

// journal returns a step for each change.
func (t *target) journal(changes []FileOp) *journal {
	j := &journal{Format: formatVersion, Root: t.ws.Root()}
	token := rand.Text()[:10]
	for i, c := range changes {
		s := step{Kind: c.Kind, Path: c.rel, To: c.to, Was: digest(c.was), Prune: c.prune}
		switch c.Kind {
		case Create:
			s.Made = t.topmostMissing(path.Dir(c.rel))
		case Move:
			s.Made = t.topmostMissing(path.Dir(c.to))
		}
		if c.Kind == Create || c.Kind == Edit {
			s.Temp = path.Join(path.Dir(c.rel), fmt.Sprintf(".pillion-%s-%d.tmp", token, i))
		}
		j.Steps = append(j.Steps, s)
	}
	return j
}

// transact writes each new content beside its file, checks that the files are
// still as the merge saw them, and only then puts it in place. It returns how
// many changes took effect.
func (t *target) transact(ctx context.Context, root *os.Root, j *journal, changes []FileOp) (done int, err error) {
	defer func() {
		if err != nil {
			j.discard(root, done)
		}
		t.store.end(j)
	}()
	if err := t.store.begin(j); err != nil {
		return 0, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFlushes)
	for i, c := range changes {
		group.Go(func() error {
			if err := cmp.Or(ctx.Err(), j.Steps[i].prepare(root, c)); err != nil {
				return fmt.Errorf("writing %s: %w", c.rel, pathless(err))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	if err := oneEditEach(root, j, changes); err != nil {
		return 0, err
	}
	for _, c := range changes {
		if err := unchanged(root, c); err != nil {
			return 0, err
		}
	}
	if err := t.store.commit(j); err != nil {
		return 0, err
	}
	for i, s := range j.Steps {
		if err := s.run(root); err != nil {
			return i, fmt.Errorf("changing %s: %w", s.Path, pathless(err))
		}
	}
	j.close(root)
	return len(changes), nil
}

// prepare does the part of a step that needs space and that nobody sees yet.
func (s *step) prepare(root *os.Root, c FileOp) error {
	if s.Made != "" {
		if err := root.MkdirAll(s.folder(), 0o777); err != nil {
			return err
		}
	}
	if s.Temp == "" {
		return nil
	}
	err := writeNew(root, s.Temp, c.will, func(f *os.File) error {
		if old, err := root.OpenFile(c.rel, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			defer old.Close()
			s.inPlace = !standsIn(f, old)
		}
		if !c.exactMode {
			return nil
		}
		return setMode(f, c.will.Mode)
	})
	if err == nil && s.inPlace {
		err = writeNew(root, s.backup(), c.was, func(f *os.File) error { return setMode(f, c.was.Mode) })
	}
	return err
}

// writeNew makes a file, lets dress set its attributes, and flushes it.
func writeNew(root *os.Root, name string, c workspace.Content, dress func(*os.File) error) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, c.Mode.Perm())
	if err != nil {
		return err
	}
	if _, err = c.WriteTo(f); err == nil {
		err = dress(f)
	}
	return cmp.Or(err, flushAndClose(f))
}

// setMode changes a mode only if it differs, which takes no right to the file.
func setMode(f *os.File, mode fs.FileMode) error {
	if info, err := f.Stat(); err == nil && info.Mode() == mode {
		return nil
	}
	return f.Chmod(mode)
}

// pathless hides the name of a temporary file, which means nothing to the user.
func pathless(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}

// unchanged checks that a change would overwrite only what the merge has seen.
func unchanged(root *os.Root, c FileOp) error {
	if info, err := root.Lstat(c.rel); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("%s has become a symbolic link", c.rel)
	}
	if c.Kind == Move {
		if _, err := root.Lstat(c.to); err == nil {
			return fmt.Errorf("%s already exists", c.to)
		}
		return nil
	}
	now, err := workspace.ReadDisk(root, c.rel)
	if err == nil && !sameBytes(now, c.was) {
		err = fmt.Errorf("%s has changed on disk; reload it if it is open, and try again", c.rel)
	}
	return err
}

// inverse returns the changes that take back the given ones.
func inverse(changes []FileOp) []FileOp {
	var back []FileOp
	for _, c := range slices.Backward(changes) {
		c.was, c.will, c.exactMode, c.prune = c.will, c.was, true, ""
		switch c.Kind {
		case Create:
			c.Kind = Delete
		case Delete:
			c.Kind = Create
		case Move:
			c.rel, c.to = c.to, c.rel
		}
		back = append(back, c)
	}
	return back
}
