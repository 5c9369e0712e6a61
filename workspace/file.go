package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unicode/utf8"

	"pillion/workspace/text"
)

// The limits of a file that is read or proposed. Comparing texts takes memory
// by the line, however short.
const (
	MaxFileSize  = 16 << 20 // bytes
	MaxFileLines = 2_000_000
)

// DefaultMode is the mode of a new file, before the umask.
const DefaultMode fs.FileMode = 0o644

// Errors of reading, besides ErrOutside and fs.ErrNotExist.
var (
	ErrFolder   = errors.New("is a folder")
	ErrTooLarge = fmt.Errorf("is larger than the limit of %d MiB", MaxFileSize>>20)
	ErrTooLong  = fmt.Errorf("has more lines than the limit of %d million", MaxFileLines/1_000_000)
)

// Content is what a path holds. The zero value is no file.
type Content struct {
	Exists   bool
	Text     string // with its own line endings
	Encoding text.Encoding
	Mode     fs.FileMode // permission, setuid, setgid and sticky bits
}

// NewContent decodes the bytes of a file.
func NewContent[Bytes string | []byte](data Bytes, mode fs.FileMode) Content {
	s, enc := text.Decode(data)
	return Content{true, s, enc, mode & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)}
}

// Bytes returns the content as it is stored on disk.
func (c Content) Bytes() []byte { return c.Encoding.Encode(c.Text) }

// SameBytes reports whether two contents are the same but for their modes.
func (c Content) SameBytes(other Content) bool {
	other.Mode = c.Mode
	return c == other
}

// Binary reports whether the content is not text.
func (c Content) Binary() bool { return c.Encoding == text.Binary }

// Legacy reports whether the content is text in an encoding that is not Unicode's, such as Windows-1252 or GBK.
func (c Content) Legacy() bool { return c.Encoding == text.Plain && !utf8.ValidString(c.Text) }

// CheckLimits returns ErrTooLarge or ErrTooLong, with the file's name, if one applies.
func (c Content) CheckLimits(name string) error {
	switch {
	case len(c.Text) > MaxFileSize:
		return fmt.Errorf("%s %w", name, ErrTooLarge)
	case len(c.Text) > MaxFileLines && !c.Binary() && text.Endings(c.Text) > MaxFileLines:
		return fmt.Errorf("%s %w", name, ErrTooLong)
	}
	return nil
}

// File is the content of a path at one moment.
type File struct {
	Path string
	Content
	Open    bool  // Text is an editor's buffer
	Version int32 // of that buffer
	Dirty   bool  // the buffer has unsaved changes
	Stale   bool  // it has none, but the file on disk differs
	Ghost   bool  // the buffer has no file on disk
}

// Read returns a file: its buffer if it is open, or else what is on disk. It
// does not withhold secrets; text for a model comes from a Draft.
func (w *Workspace) Read(path string) (File, error) {
	rel, err := w.Rel(w.Respell(path))
	if err != nil {
		return File{}, err
	}
	return existing(w.Lookup(rel))
}

func existing(f File, err error) (File, error) {
	if err == nil && !f.Exists {
		err = fmt.Errorf("%s: %w", f.Path, fs.ErrNotExist)
	}
	return f, err
}

// Lookup is Read for a result of Rel, and a missing file is no error.
func (w *Workspace) Lookup(rel string) (File, error) {
	disk, err := w.OnDisk(rel)
	if err != nil {
		return File{}, err
	}
	f := File{Path: rel, Content: disk}
	buf, open := w.buffers.Get(w.onDisk(rel))
	if !open || disk.Binary() {
		return f, nil
	}
	if err := (Content{Text: buf.Text}).CheckLimits(rel); err != nil {
		return File{}, err
	}
	if !disk.Exists {
		f.Mode, f.Ghost = DefaultMode, true
	}
	f.Exists, f.Text, f.Open, f.Version, f.Dirty = true, buf.Text, true, buf.Version, buf.Dirty
	// An editor may decode a legacy encoding in its own way, which is no difference.
	f.Stale = !buf.Dirty && text.LF(disk.Text) != text.LF(buf.Text) && text.Valid(disk.Text) == disk.Text
	return f, nil
}

// OnDisk returns what is on disk at rel, whatever an editor holds.
func (w *Workspace) OnDisk(rel string) (Content, error) {
	root, err := os.OpenRoot(w.root)
	if err != nil {
		return Content{}, err
	}
	defer root.Close()
	return ReadDisk(root, rel)
}

// ReadDisk is OnDisk for a caller that has the root open.
func ReadDisk(root *os.Root, rel string) (Content, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	f, err := root.OpenFile(rel, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if absent(err) {
		return Content{}, nil
	}
	if err != nil {
		return Content{}, fmt.Errorf("%s: %w", rel, cause(err))
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return Content{}, err
	case info.IsDir():
		return Content{}, fmt.Errorf("%s %w", rel, ErrFolder)
	case !info.Mode().IsRegular():
		return Content{}, fmt.Errorf("%s is not a regular file", rel)
	case info.Size() > MaxFileSize:
		return Content{}, fmt.Errorf("%s %w", rel, ErrTooLarge)
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(f, MaxFileSize+1)); err != nil {
		return Content{}, fmt.Errorf("%s: %w", rel, cause(err))
	}
	if data.Len() > MaxFileSize {
		return Content{}, fmt.Errorf("%s %w", rel, ErrTooLarge)
	}
	c := NewContent(data.Bytes(), info.Mode())
	if err := c.CheckLimits(rel); err != nil {
		return Content{}, err
	}
	return c, nil
}
