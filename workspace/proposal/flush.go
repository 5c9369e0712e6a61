package proposal

import (
	"cmp"
	"errors"
	"os"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// parallelFlushes lets a file system serve many flushes with one commit.
const parallelFlushes = 32

// flushAndClose waits until f is on the device, where the file system can say so.
func flushAndClose(f *os.File) error {
	err := f.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil
	}
	return errors.Join(pathless(err), pathless(f.Close()))
}

// writeFlushed makes a private file of the given parts, on the device.
func writeFlushed(name string, parts ...string) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if part != "" && err == nil {
			_, err = f.WriteString(part)
		}
	}
	return cmp.Or(err, flushAndClose(f))
}

// flushFolders puts the names in some folders on the device. It reports no
// failure, since some systems cannot flush a folder and keep names in order anyway.
func flushFolders(dirs ...string) {
	var all errgroup.Group
	all.SetLimit(parallelFlushes)
	for _, dir := range dirs {
		all.Go(func() error {
			f, err := os.Open(dir)
			if err != nil {
				return err
			}
			return flushAndClose(f)
		})
	}
	_ = all.Wait()
}
