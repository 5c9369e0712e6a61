// Package atomicfile replaces pillion's own files in one step, so that a reader
// finds the old content or the new, and never a part.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// TempExt ends the name of the temporary file that a killed process may leave beside its target.
const TempExt = ".tmp"

// Write replaces the named file with data that is on the device. It makes the
// folder if that is missing. Both are private to the user.
func Write(name string, data []byte) error { return replace(name, data, FlushAndClose) }

// WriteUnflushed is Write for data that may be lost in a power cut, such as a cache. It is much faster.
func WriteUnflushed(name string, data []byte) error { return replace(name, data, (*os.File).Close) }

func replace(name string, data []byte, finish func(*os.File) error) error {
	temp := name + "." + rand.Text()[:8] + TempExt
	err := InFolder(temp, func() error {
		f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = f.Write(data)
		return cmp.Or(err, finish(f))
	})
	if err == nil {
		err = os.Rename(temp, name)
	}
	if err != nil {
		_ = os.Remove(temp) // it may never have been made
		return &fs.PathError{Op: "write", Path: name, Err: Cause(err)}
	}
	return nil
}

// InFolder runs create, and again after making the folder of the named file if that was missing.
func InFolder(name string, create func() error) error {
	err := create()
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return create()
}

// FlushAndClose waits until f is on the device, where the file system can say so, and closes it.
func FlushAndClose(f *os.File) error {
	err := f.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil
	}
	return errors.Join(Cause(err), Cause(f.Close()))
}

// Cause returns err without the name of its file: that of a temporary one means nothing to the user.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}
