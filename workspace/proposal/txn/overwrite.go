package txn

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"pillion/workspace/atomicfile"
)

// A file that a renamed one cannot stand in for is overwritten where it is.
// That can stop half way, so a backup lies beside the step's temporary file
// until it is done.

func (s step) backup() string { return s.Temp + ".old" }

// overwrite copies the step's temporary file into its path, or puts back the
// backup if that fails.
func (s step) overwrite(root *os.Root) error {
	err := copyInto(root, s.Path, s.Temp)
	if err != nil && !s.holds(root, s.backup()) && copyInto(root, s.Path, s.backup()) != nil {
		rescue := s.Path + ".pillion-backup"
		err = errors.Join(fmt.Errorf("%w; it is damaged, and its old content is in %s", err, rescue), root.Rename(s.backup(), rescue))
	}
	s.removeTemporaries(root)
	return err
}

// removeTemporaries removes the step's temporary file and its backup, which may
// never have been written. The order matters: without the first, the step is done.
func (s step) removeTemporaries(root *os.Root) {
	_ = root.Remove(s.Temp)
	_ = root.Remove(s.backup())
}

// copyInto gives the file dst the bytes and mode of src. It truncates last, so
// that the old content keeps its room on a full disk.
func copyInto(root *os.Root, dst, src string) error {
	data, err := root.ReadFile(src)
	if err != nil {
		return atomicfile.Cause(err)
	}
	want, err := root.Stat(src)
	if err != nil {
		return atomicfile.Cause(err)
	}
	f, err := root.OpenFile(dst, os.O_WRONLY, 0)
	if err != nil {
		return atomicfile.Cause(err)
	}
	_, err = f.Write(data)
	if err == nil {
		err = f.Truncate(int64(len(data)))
	}
	if err == nil {
		err = setMode(f, want.Mode())
	}
	return errors.Join(atomicfile.Cause(err), atomicfile.FlushAndClose(f))
}

// holds reports whether each byte of the step's path is that of one of the
// given files, and its size within theirs. With both the backup and the
// temporary file, that tells an overwrite that was cut short from a later edit.
func (s step) holds(root *os.Root, names ...string) bool {
	now, err := root.ReadFile(s.Path)
	explained := make([]bool, len(now))
	longEnough := false
	for _, name := range names {
		data, readErr := root.ReadFile(name)
		err = errors.Join(err, readErr)
		longEnough = longEnough || len(now) >= len(data)
		for i := range min(len(now), len(data)) {
			explained[i] = explained[i] || now[i] == data[i]
		}
	}
	return err == nil && longEnough && !slices.Contains(explained, false)
}

// oneEditEach refuses to give two hard links of one file different contents,
// of which only the later would stay.
func oneEditEach(root *os.Root, steps []step, ops []Op) error {
	type edit struct {
		file fs.FileInfo
		Op
	}
	alike := map[string][]edit{} // by what they held
	for i, s := range steps {
		if !s.inPlace {
			continue
		}
		file, err := root.Stat(s.Path)
		if err != nil {
			return err
		}
		for _, other := range alike[s.Was] {
			if other.Will != ops[i].Will && os.SameFile(file, other.file) {
				return fmt.Errorf("%s and %s are one file, with different changes; take their hunks one file at a time", other.Path, s.Path)
			}
		}
		alike[s.Was] = append(alike[s.Was], edit{file, ops[i]})
	}
	return nil
}
