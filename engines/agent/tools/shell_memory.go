package tools

import (
	"fmt"
	"path"
	"strings"

	"pillion/workspace"
	"pillion/workspace/shadow"
	"pillion/workspace/text"
)

// fileMemory keeps a command that writes a file from the model's memory, as with
// `cat > file`, from undoing what the user has changed since the model read it.
type fileMemory struct {
	draft *workspace.Draft
	// behind has the draft's files with lines of the user's that the model has yet to see.
	behind map[string]bool
}

// rebaser returns the Rebase of a command. It adds to merged each file in which it has put the user's lines back.
func (m *fileMemory) rebaser(script string, merged *[]string) func(workspace.Change) (workspace.Change, error) {
	return func(c workspace.Change) (workspace.Change, error) {
		if c.After.Legacy() { // a command may convert the whole file
			if err := workspace.CheckEncoding(c.Path, c.Before, c.After); err != nil {
				return c, err
			}
		}
		read, known := m.draft.LastRead(c.Path)
		before, after := text.LF(c.Before.Text), text.LF(c.After.Text)
		isText := c.Before.Exists && c.After.Exists && !c.Before.Binary() && !c.After.Binary()
		// Once a file is in the draft, the user's changes stay out of it until it is accepted.
		mayHoldUsers := !m.draft.Changed(c.Path) || m.behind[c.Path]
		if !known || !isText || !mayHoldUsers || read == before {
			delete(m.behind, c.Path)
			return c, nil
		}
		m.behind[c.Path] = true
		if !strings.Contains(script, path.Base(c.Path)) { // a formatter or the like, which has read the file itself
			m.follow(c.Path, before, after, read)
			return c, nil
		}
		both, ok := text.Merge(read, after, before)
		if !ok {
			m.draft.ForgetRead(c.Path)
			return c, fmt.Errorf("%s, because the user has changed the same lines since you read it; read it again first", c.Path)
		}
		if both == after {
			m.follow(c.Path, before, after, read)
			return c, nil
		}
		m.draft.NoteRead(c.Path, after)
		*merged = append(*merged, c.Path)
		var err error
		c.After.Text, err = text.Restore(c.After.Text, both)
		return c, err
	}
}

// follow applies a command's edit to what the model remembers of the file.
func (m *fileMemory) follow(rel, before, after, read string) {
	if remembered, ok := text.Merge(before, after, read); ok {
		m.draft.NoteRead(rel, remembered)
	} else {
		m.draft.ForgetRead(rel)
	}
}

// notePrinted counts a file as read if a command names it and has printed all of it, as cat does.
func (m *fileMemory) notePrinted(c shadow.Command, output string) {
	const mostWords = 20
	words := strings.Fields(c.Script)
	for _, word := range words[:min(len(words), mostWords)] {
		f, err := m.draft.Read(path.Join(c.Dir, strings.Trim(word, `'";`)))
		if err == nil && f.Text != "" && strings.Contains(output, f.Text) {
			m.draft.NoteRead(f.Path, f.Text)
		}
	}
}
