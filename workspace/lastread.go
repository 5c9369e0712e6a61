package workspace

import "pillion/workspace/text"

// The author of a draft may write a whole file from memory, after the user has
// changed it. So the draft keeps the text that its author last read of each
// file, as the base from which such a write is merged.

// UnreadError refuses to overwrite text that the draft's author has not read.
type UnreadError struct {
	Path    string
	Changed bool // it was read, but the same lines have changed since
}

func (e *UnreadError) Error() string {
	if e.Changed {
		return e.Path + " was changed by the user since it was read, so it was not overwritten"
	}
	return e.Path + " exists and has not been read to its end, so it was not overwritten"
}

// NoteRead records that the draft's author knows all of the text of rel.
func (d *Draft) NoteRead(rel, content string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.read[rel] = text.LF(content)
	if _, was := d.behind[rel]; was && d.read[rel] == text.LF(d.files[rel].After.Text) {
		delete(d.behind, rel)
	}
}

// noteBehind takes the first change of a file. If the user has changed that since it was
// read, it keeps the text that was read, until the author has read the file again.
func (s *draftState) noteBehind(c Change) {
	delete(s.behind, c.Path)
	if read, known := s.read[c.Path]; known && c.Before.Exists && !c.Before.Binary() && read != text.LF(c.Before.Text) {
		s.behind[c.Path] = read
	}
}

// deletionOf makes c delete only the text that was read, so that it conflicts with what the user has typed since.
func deletionOf(c Change, read string) Change {
	restored, err := text.Restore(c.Before.Text, read)
	if err != nil {
		restored = read
	}
	c.Before.Text = restored
	return c
}

// LastRead returns the text that NoteRead recorded for rel, with "\n" endings
// and with the changes that Edit and Write have made since.
func (d *Draft) LastRead(rel string) (content string, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	content, ok = d.read[rel]
	return content, ok
}

// ForgetRead takes back NoteRead for one file.
func (d *Draft) ForgetRead(rel string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.read, rel)
}

// ForgetReads takes back NoteRead for every file.
func (d *Draft) ForgetReads() {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.read)
}

// noteEdit keeps the text that was last read in step with its reader's own edit.
func (d *Draft) noteEdit(rel, before, after string) {
	read, known := d.LastRead(rel)
	if !known {
		return
	}
	if merged, ok := text.Merge(before, after, read); ok {
		d.NoteRead(rel, merged)
	} else {
		d.ForgetRead(rel)
	}
}
