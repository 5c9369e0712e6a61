package config

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"pillion/commands/config/yamledit"
	"pillion/workspace/text"
)

// Starter is a new settings file. It is all comments, so that the defaults of
// later versions still apply to it.
//
//go:embed starter.yml
var Starter string

// Init writes the starter file. If there is a file already the error is
// fs.ErrExist.
func Init(path string) error {
	taken := &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	if exists(path) { // even where it could not be written
		return taken
	}
	return rewrite(path, func(old []byte) ([]byte, error) {
		if old != nil {
			return nil, taken
		}
		return []byte(Starter), nil
	})
}

// Reset replaces the settings file with the starter file, and returns the name
// of its backup, or "" if there was no file. It overwrites no earlier backup.
func Reset(path string) (backup string, err error) {
	err = rewrite(path, func(old []byte) ([]byte, error) {
		if old == nil {
			return []byte(Starter), nil
		}
		backup = path + ".bak"
		for n := 2; exists(backup); n++ {
			backup = fmt.Sprintf("%s.bak%d", path, n)
		}
		return []byte(Starter), maybe.WriteFile(backup, old, 0o600)
	})
	return backup, err
}

// Edit changes the settings file at path, all or not at all. If there is none it
// begins from the text blank, such as Starter. The file keeps its encoding and line endings.
func Edit(path, blank string, edit func(*yamledit.Document) error) error {
	return rewrite(path, func(old []byte) ([]byte, error) {
		if old == nil {
			old = []byte(blank)
		}
		doc, err := yamledit.Open(path, toText(old))
		if err != nil {
			return nil, &Error{problemsOf(err)}
		}
		if err := edit(doc); err != nil {
			return nil, err
		}
		before, encoding := text.Decode(old)
		after, err := text.Restore(before, doc.String())
		return encoding.Encode(after), err
	})
}

// rewrite replaces a file with what change makes of it, atomically and under a
// lock that other pillion processes respect. change gets nil for a missing
// file. A symlink stays one. The user's file ends up private, as it may hold keys.
func rewrite(path string, change func(old []byte) ([]byte, error)) error {
	target := followLinks(path)
	mode := fs.FileMode(0o600)
	lockFile := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock")
	if filepath.Base(path) == ProjectFile {
		if target != path { // the repository chose where it leads
			return fmt.Errorf("%s is a link; edit it by hand", path)
		}
		mode = 0o644
		lockFile = filepath.Join(Dirs().State, "project.lock")
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(lockFile), 0o700), os.MkdirAll(filepath.Dir(target), 0o700)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	lock := flock.New(lockFile)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer lock.Close()

	if info, err := os.Stat(target); err == nil && (info.Mode()&0o200 == 0 || !info.Mode().IsRegular()) {
		return fmt.Errorf("%s is not a file that may be written; nothing was changed", target)
	}
	old, err := readFile(path)
	if err != nil {
		return err
	}
	data, err := change(old)
	if err != nil {
		return err
	}
	if old != nil && mode == 0o600 {
		_ = os.Chmod(target, mode) // the new file inherits this; not every file system has modes
	}
	return maybe.WriteFile(target, data, mode)
}
