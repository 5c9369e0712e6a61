// Package txn changes several files of a folder as one: all of them or none,
// even if the process is killed or the power fails.
//
// Apply writes a journal, puts each new content in a temporary file beside its
// target, checks that the targets are still as expected, marks the journal as
// committed, and only then renames. After a crash, Recover finishes a committed
// journal and takes back any other.
package txn

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"

	"pillion/workspace"
	"pillion/workspace/atomicfile"
)

// Kind says what an Op does.
type Kind string

// The kinds of Op.
const (
	Create Kind = "create"
	Edit   Kind = "edit"
	Move   Kind = "move"
	Delete Kind = "delete"
)

// Op is one step on one file. Its paths are relative to the root, with forward slashes.
type Op struct {
	Kind      Kind
	Path      string
	To        string            // of a Move
	Was, Will workspace.Content // what Path must hold, and what it is to hold
	Prune     string            // remove the folders that this leaves empty, up to this one
	ExactMode bool              // or else a new file's mode is subject to the umask
}

// Apply carries out ops in the folder rootDir. The caller holds a lock that
// keeps other users of the Journal out.
func Apply(ctx context.Context, journal Journal, rootDir string, ops []Op) error {
	root, err := os.OpenRoot(rootDir)
	if err != nil {
		return err
	}
	defer root.Close()
	t := newTransaction(journal, rootDir, ops)
	done, err := t.run(ctx, root, ops)
	if err == nil {
		return nil
	}
	if done > 0 {
		defer t.discard(root, done) // its folders may be empty by then
		back := inverse(ops[:done])
		_, undoErr := newTransaction(journal, rootDir, back).run(context.WithoutCancel(ctx), root, back)
		if undoErr != nil {
			return fmt.Errorf("%w; the files before it were changed and could not be put back: %w", err, undoErr)
		}
	}
	return fmt.Errorf("%w; %w", err, ErrNothingChanged)
}

func newTransaction(journal Journal, rootDir string, ops []Op) *transaction {
	t := &transaction{Format: formatVersion, Root: rootDir, journal: journal}
	token := rand.Text()[:10]
	for i, op := range ops {
		s := step{Kind: op.Kind, Path: op.Path, To: op.To, Was: digest(op.Was), Prune: op.Prune}
		if op.Kind == Create || op.Kind == Move {
			s.Made = TopmostMissing(rootDir, s.folder())
		}
		if op.Kind == Create || op.Kind == Edit {
			s.Temp = path.Join(path.Dir(op.Path), fmt.Sprintf(".pillion-%s-%d.tmp", token, i))
		}
		t.Steps = append(t.Steps, s)
	}
	return t
}

// TopmostMissing returns the highest folder of the relative path dir that does not exist, or "".
func TopmostMissing(rootDir, dir string) string {
	missing := ""
	for ; dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(rootDir, dir)); err == nil {
			break
		}
		missing = dir
	}
	return missing
}

// run takes the transaction through its stages, and returns how many ops took effect.
func (t *transaction) run(ctx context.Context, root *os.Root, ops []Op) (done int, err error) {
	defer func() {
		if err != nil {
			t.discard(root, done)
		}
		t.end()
	}()
	if err := t.begin(); err != nil {
		return 0, err
	}
	if err := t.prepare(ctx, root, ops); err != nil {
		return 0, err
	}
	if err := oneEditEach(root, t.Steps, ops); err != nil {
		return 0, err
	}
	for _, op := range ops {
		if err := unchanged(root, op); err != nil {
			return 0, err
		}
	}
	if err := t.commit(); err != nil {
		return 0, err
	}
	for i, s := range t.Steps {
		if err := s.run(root); err != nil {
			return i, fmt.Errorf("changing %s: %w", s.Path, atomicfile.Cause(err))
		}
	}
	t.settle(root)
	return len(ops), nil
}

// prepare does the part of each step that needs space and that nobody sees yet.
func (t *transaction) prepare(ctx context.Context, root *os.Root, ops []Op) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFlushes)
	for i, op := range ops {
		group.Go(func() error {
			if err := cmp.Or(ctx.Err(), t.Steps[i].prepare(root, op)); err != nil {
				return fmt.Errorf("writing %s: %w", op.Path, atomicfile.Cause(err))
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *step) prepare(root *os.Root, op Op) error {
	if s.Made != "" {
		if err := root.MkdirAll(s.folder(), 0o777); err != nil {
			return err
		}
	}
	if s.Temp == "" {
		return nil
	}
	err := writeNew(root, s.Temp, op.Will, func(f *os.File) error {
		if old, err := root.OpenFile(op.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			defer old.Close()
			s.inPlace = !canReplaceByRename(f, old)
		}
		if !op.ExactMode {
			return nil
		}
		return setMode(f, op.Will.Mode)
	})
	if err != nil || !s.inPlace {
		return err
	}
	return writeNew(root, s.backup(), op.Was, func(f *os.File) error { return setMode(f, op.Was.Mode) })
}

// writeNew makes a file, has its attributes set, and flushes it.
func writeNew(root *os.Root, name string, c workspace.Content, setAttributes func(*os.File) error) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, c.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = f.Write(c.Bytes())
	if err == nil {
		err = setAttributes(f)
	}
	return cmp.Or(err, atomicfile.FlushAndClose(f))
}

// setMode changes a mode only if it differs, which takes no right to the file.
func setMode(f *os.File, mode fs.FileMode) error {
	if info, err := f.Stat(); err == nil && info.Mode() == mode {
		return nil
	}
	return f.Chmod(mode)
}

// unchanged checks that op would overwrite only what it expects.
func unchanged(root *os.Root, op Op) error {
	if info, err := root.Lstat(op.Path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("%s has become a symbolic link", op.Path)
	}
	if op.Kind == Move {
		if exists(root, op.To) {
			return fmt.Errorf("%s already exists", op.To)
		}
		return nil
	}
	now, err := workspace.ReadDisk(root, op.Path)
	if err == nil && !now.SameBytes(op.Was) {
		return fmt.Errorf("%s has changed on disk; reload it if it is open, and try again", op.Path)
	}
	return err
}

func exists(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil
}

// inverse returns the ops that take back the given ones.
func inverse(ops []Op) []Op {
	var back []Op
	for _, op := range slices.Backward(ops) {
		op.Was, op.Will = op.Will, op.Was
		op.ExactMode = true
		op.Prune = ""
		switch op.Kind {
		case Create:
			op.Kind = Delete
		case Delete:
			op.Kind = Create
		case Move:
			op.Path, op.To = op.To, op.Path
		}
		back = append(back, op)
	}
	return back
}
