package shadow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

// An overlay's scratch folder is locked for as long as its view lasts. If pillion
// is killed, the keeper removes it. If the keeper is killed too, the next view does.

const scratchPrefix = "pillion-overlay-"

// sweepScratch removes the user's scratch folders in parent that no view has locked.
func sweepScratch(parent string) {
	for _, e := range readDir(parent) {
		if !e.IsDir() || !strings.HasPrefix(e.Name(), scratchPrefix) {
			continue
		}
		if info, err := e.Info(); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
			removeUnused(filepath.Join(parent, e.Name()))
		}
	}
}

// makeLocked makes a folder and locks it. It starts again if another view has swept the folder in between.
func makeLocked(dir string) (*flock.Flock, error) {
	for {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return nil, err
		}
		lock := flock.New(filepath.Join(dir, "lock"))
		err := lock.Lock()
		if err == nil && holds(lock) {
			return lock, nil
		}
		_ = lock.Close()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		_ = removeAll(dir) // or Mkdir says what is wrong
	}
}

// holds reports whether a lock's file is still the one at its path.
func holds(lock *flock.Flock) bool {
	locked, lockErr := lock.Stat()
	named, err := os.Stat(lock.Path())
	return lockErr == nil && err == nil && os.SameFile(locked, named)
}
