package shadow

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// How long the cache keeps what a killed run left behind, and an unused
// mirror or files that were set aside.
const (
	abandonedAfter = time.Minute
	unusedAfter    = 14 * 24 * time.Hour
)

// prune removes the views in dir that were last used longer ago than age.
func prune(dir string, age time.Duration) {
	for _, e := range readDir(dir) {
		if info, err := e.Info(); err != nil || !e.IsDir() || time.Since(info.ModTime()) < age {
			continue
		}
		removeUnused(filepath.Join(dir, e.Name()))
	}
}

// removeUnused removes the folder of a view unless it is locked, and reports whether it was free.
func removeUnused(dir string) bool {
	lock := flock.New(filepath.Join(dir, "lock"))
	defer lock.Close()
	free, _ := lock.TryLock()
	if free {
		_ = removeAll(dir)
	}
	return free
}

// claim locks the first of the folders name-0, name-1 and so on that no other view is using.
func claim(parent, name string) (dir string, lock *flock.Flock, err error) {
	defer prune(parent, unusedAfter)
	for n := 0; ; n++ {
		dir = filepath.Join(parent, fmt.Sprintf("%s-%d", name, n))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", nil, err
		}
		lock = flock.New(filepath.Join(dir, "lock"))
		if free, err := lock.TryLock(); err != nil || free {
			now := time.Now()
			_ = os.Chtimes(dir, now, now)
			return dir, lock, err
		}
	}
}

// removeAll also removes folders that a command left unwritable.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(dir string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			_ = os.Chmod(dir, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// mkdirLike makes dir with the mode of the folder model, if there is one, but
// always so that its owner can fill it.
func mkdirLike(dir, model string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if info, err := os.Stat(model); err == nil && info.IsDir() {
		return os.Chmod(dir, info.Mode()|0o700)
	}
	return nil
}

// writeFile gives the file exactly this mode, whatever the umask.
func writeFile(file string, data []byte, mode fs.FileMode) error {
	if err := os.WriteFile(file, data, 0o600); err != nil {
		return err
	}
	return os.Chmod(file, mode)
}

// copyFile never makes a hard link, through which a write would reach the original.
func copyFile(from, to string, mode fs.FileMode) error {
	if clone(from, to) {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(mode), target.Close())
}

// canLink tries it in dir: Windows lets only some users make symbolic links.
func canLink(dir string) bool {
	if runtime.GOOS != "windows" {
		return true
	}
	probe := filepath.Join(dir, "link-"+rand.Text())
	defer os.Remove(probe)
	return os.MkdirAll(dir, 0o700) == nil && os.Symlink(dir, probe) == nil
}
