package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2/maybe"
)

// BackupSuffix ends the name of the copy made of a user's file before it changes.
const BackupSuffix = ".before-pillion"

// Read returns a file's text. A missing file is empty.
func Read(path string) (string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// Edit plans a change to a file that the user keeps, with a backup beside it.
func (p *Plan) Edit(path, before, after string) {
	if before == after {
		return
	}
	backup := path + BackupSuffix
	title := "write " + path
	if before != "" {
		title = fmt.Sprintf("update %s (backup: %s)", path, filepath.Base(backup))
	}
	p.Steps = append(p.Steps, Step{
		Title: title,
		Diff:  udiff.Unified(path, path, before, after),
		Run: func(context.Context) error {
			if before != "" {
				if err := maybe.WriteFile(backup, []byte(before), 0o600); err != nil {
					return err
				}
			}
			return Write(path, after)
		},
	})
}

// Outdated returns those of the wanted files, by their names under dir, whose
// text is not yet as wanted. Empty text means no file.
func Outdated(dir string, wanted map[string]string) (map[string]string, error) {
	outdated := map[string]string{}
	for name, want := range wanted {
		have, err := Read(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if have != want {
			outdated[name] = want
		}
	}
	return outdated, nil
}

// WriteAll calls Write for each of the files, by their names under dir.
func WriteAll(dir string, files map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := Write(filepath.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}

// Write replaces a file's text in one step, or removes the file if text is
// empty. A link, as dotfile managers make, stays a link; the mode is kept.
func Write(path, text string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if text == "" {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
	case text == "":
		return os.Remove(path)
	}
	return maybe.WriteFile(path, []byte(text), 0o644)
}
