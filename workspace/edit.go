package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"pillion/workspace/text"
)

// Edit replaces the text of a file with what edit makes of it. Both texts have
// "\n" endings; the file keeps its own, and its encoding and mode.
func (d *Draft) Edit(path string, edit func(string) (string, error)) error {
	f, err := d.Read(path)
	if err != nil {
		return err
	}
	return d.EditFrom(f, edit)
}

// EditFrom is Edit for a file as Read returned it earlier. What the user has
// typed since is merged when the proposal is accepted.
func (d *Draft) EditFrom(f File, edit func(string) (string, error)) error {
	if f.Binary() {
		return fmt.Errorf("%s is not a text file", f.Path)
	}
	old := text.LF(f.Text)
	edited, err := edit(old)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	if err := d.setText(f, edited); err != nil {
		return err
	}
	d.noteEdit(f.Path, old, text.LF(edited))
	return nil
}

// setText gives f the text s, with the line endings and the encoding that f has.
func (d *Draft) setText(f File, s string) error {
	if err := (Content{Text: s}).CheckLimits(f.Path); err != nil {
		return err
	}
	// A NUL or a new byte-order mark would make the file read back as another text, which undo could not follow.
	if strings.Contains(s, "\x00") {
		return fmt.Errorf("%s: the new text has a NUL character, which would make the file binary; write it as an escape", f.Path)
	}
	if !strings.HasPrefix(f.Text, text.BOM) {
		s = strings.TrimPrefix(s, text.BOM)
	}
	restored, err := text.Restore(f.Text, s)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	after := f.Content
	after.Text = restored
	if err := CheckEncoding(f.Path, f.Content, after); err != nil {
		return err
	}
	return d.put(Change{Path: f.Path, Before: f.Content, After: after})
}

// CheckEncoding refuses a change that adds UTF-8 to a file in another encoding.
// Which encoding that is would be a guess, so only ASCII can be added.
func CheckEncoding(name string, before, after Content) error {
	if !before.Legacy() {
		return nil
	}
	if r, found := text.AddedNonASCII(before.Text, after.Text); found {
		return fmt.Errorf("%s is not UTF-8, so adding %q would mix two encodings in it; "+
			"keep to ASCII or an escape, or convert the file first, as with iconv", name, r)
	}
	return nil
}

// Write creates a file, or replaces the text of one that was given to NoteRead;
// otherwise it fails with an *UnreadError. What the user has changed since that
// read is kept. The file keeps its encoding, line endings and mode, and whether
// it ends with a newline.
func (d *Draft) Write(path, content string) error {
	if strings.HasSuffix(path, "/") {
		return fmt.Errorf("%s names a folder; write a file in it, and the folder is made", path)
	}
	f, err := d.open(d.w.Respell(path))
	if err != nil {
		return err
	}
	c, _ := d.change(f.Path)
	if !f.Exists && !d.movedAway(f.Path) {
		f.Content = c.Before // to delete a file and add it again is to overwrite it
	}
	read, known := d.LastRead(f.Path)
	switch {
	case !f.Exists:
		err = d.put(Change{Path: f.Path, After: NewContent(content, DefaultMode)})
	case f.Text == "":
		err = d.setText(f, content)
	case f.Binary():
		return fmt.Errorf("%s is not a text file (%d bytes)", f.Path, len(f.Text))
	case !known:
		return &UnreadError{Path: f.Path}
	default:
		read = text.Valid(read)
		content = text.EndLike(read, text.LF(strings.TrimPrefix(content, text.BOM)))
		merged, ok := text.Merge(read, content, text.Valid(text.LF(f.Text)))
		if !ok {
			return &UnreadError{Path: f.Path, Changed: true}
		}
		err = d.setText(f, merged)
	}
	if err != nil {
		return err
	}
	d.NoteRead(f.Path, content)
	return nil
}

// SetExecutable lets whoever may read a file run it, or nobody.
func (d *Draft) SetExecutable(path string, executable bool) error {
	f, err := d.Read(path)
	if err != nil {
		return err
	}
	after := f.Content
	after.Mode &^= 0o111
	if executable {
		after.Mode |= after.Mode & 0o444 >> 2
	}
	return d.put(Change{Path: f.Path, Before: f.Content, After: after})
}

// Delete removes a file.
func (d *Draft) Delete(path string) error {
	f, err := d.readUnlinked(path)
	if err != nil {
		return err
	}
	return d.put(Change{Path: f.Path, Before: f.Content})
}

// Move renames a file. It replaces a file at to only if that has been read as it is now.
func (d *Draft) Move(from, to string) error {
	source, err := d.readUnlinked(from)
	if err != nil {
		return err
	}
	target, err := d.open(d.w.Respell(to))
	if err == nil && target.Path == source.Path {
		target, err = d.open(to) // the move may be meant to mend the name
	}
	if err != nil || target.Path == source.Path {
		return err
	}
	read, known := d.LastRead(target.Path)
	if target.Exists && (!known || read != text.LF(target.Text)) {
		return fmt.Errorf("%s already exists; read it first if it is to be replaced", target.Path)
	}
	origin := source.Path
	if c, _ := d.change(source.Path); c.From != "" {
		origin = c.From
	}
	arrival := Change{Path: target.Path, From: origin, Before: target.Content, After: source.Content}
	removal := Change{Path: source.Path, Before: source.Content}
	if err := d.put(arrival, removal); err != nil {
		return err
	}
	d.ForgetRead(target.Path)
	if read, known := d.LastRead(source.Path); known {
		d.NoteRead(target.Path, read)
	}
	return nil
}

func (d *Draft) movedAway(rel string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.files[d.movedTo[rel]].From == rel
}

// readUnlinked is Read, but refuses a link, whose removal would otherwise remove its target.
func (d *Draft) readUnlinked(path string) (File, error) {
	path = d.w.Respell(path)
	if info, err := os.Lstat(d.w.absolute(path)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return File{}, fmt.Errorf("%s is a symbolic link, which a proposal cannot move or delete", path)
	}
	return existing(d.open(path))
}
