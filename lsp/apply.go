package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/engines/lspwire"
	"pillion/workspace/proposal"
)

// editorApplier makes a merge's changes through the editor, so that they are
// in its buffers and its undo history. No editor is safe with a file operation
// that it was not expecting: they truncate on create, overwrite on rename and
// drop unsaved buffers on delete. So all is checked here first, and believed
// afterwards only if the content shows it.
type editorApplier struct {
	*server
	task *task
}

// Apply changes the text, then what only the disk can hold, then moves and
// deletes. If the text or the disk fails, it takes back the text.
func (a editorApplier) Apply(ctx context.Context, changes []proposal.FileOp) error {
	var edits []*delivery
	var onDisk, operations []proposal.FileOp
	for _, c := range changes {
		direct, err := a.route(c)
		switch {
		case err != nil:
			return fmt.Errorf("%w; nothing was changed", err)
		case direct:
			onDisk = append(onDisk, c)
		case c.Kind == proposal.Create || c.Kind == proposal.Edit:
			edits = append(edits, &delivery{path: c.Path, before: c.Before, after: c.After, create: c.Kind == proposal.Create})
		default:
			operations = append(operations, c)
		}
	}

	// From here on a cancel would only leave the work half done.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()

	err := a.deliver(ctx, edits)
	if err == nil {
		err = proposal.Disk{}.Apply(ctx, onDisk)
	}
	if err != nil {
		return a.takeBack(ctx, edits, err)
	}
	for _, w := range edits {
		if w.unverified {
			a.task.warn(fmt.Sprintf("the edit to %s is unverified, since the editor does not attach pillion to that file", shortPath(w.path)))
		}
	}
	for _, c := range onDisk {
		if c.Open && c.Kind == proposal.Edit && (c.DiskOnly || !sameText(c.Before, c.After)) {
			a.task.warn(shortPath(c.Path) + " was changed on disk: reload it")
		}
	}
	if a.client.neovim {
		for _, c := range changes {
			a.adoptFinalNewline(c)
		}
	}
	for _, c := range operations {
		if err := a.operate(ctx, c); err != nil {
			return fmt.Errorf("%w; the changes before it were made", err)
		}
		c.Tidy()
	}
	return nil
}

// route refuses a change that is not safe, and reports whether one has to be
// made directly on disk.
func (a editorApplier) route(c proposal.FileOp) (direct bool, err error) {
	a.mu.Lock()
	var open, dirty, lost, targetOpen bool
	var buffer string
	if d := a.documents[c.Path]; d != nil {
		open, dirty, lost, buffer = true, d.dirty, d.lost, d.Text
	}
	if d := a.documents[c.NewPath]; d != nil {
		targetOpen = d.dirty
	}
	_, unseen := a.unseen[c.Path]
	a.mu.Unlock()

	name := shortPath(c.Path)
	switch {
	case lost:
		return false, errLost(c.Path)
	case unseen:
		return false, fmt.Errorf("%s has an earlier edit in a buffer that pillion cannot see: save and close that buffer, then try again", name)
	case c.Kind == proposal.Create && exists(c.Path):
		return false, fmt.Errorf("%s already exists", name)
	case c.Kind == proposal.Move && (exists(c.NewPath) || targetOpen):
		return false, fmt.Errorf("%s already exists", shortPath(c.NewPath))
	case c.Kind == proposal.Move && !exists(c.Path):
		return false, fmt.Errorf("%s has never been saved: save it before it is moved", name)
	case c.Kind == proposal.Delete && dirty && a.task.kind != "undo": // an undo deletes only what the accept wrote
		return false, fmt.Errorf("%s has unsaved changes: save or discard them before it is deleted", name)
	case c.Kind == proposal.Create:
		// An editor does not save a buffer that no edit has changed.
		return c.DiskOnly || sameText(buffer, c.After), nil
	case c.Kind == proposal.Edit:
		// An editor that loads such a file changes bytes outside the edit when it saves.
		fragile := !utf8.ValidString(c.Before) || !utf8.ValidString(c.After) || mixedEndings(c.Before)
		// No edit can give a Neovim buffer a final newline, or take it away.
		newlineChanges := lspwire.FinalNewline(c.Before) != lspwire.FinalNewline(c.After)
		beyond := a.client.neovim && newlineChanges && (!open || !dirty && sameText(c.Before, c.After))
		return c.DiskOnly || !open && fragile || beyond, nil
	}
	return false, nil
}

// adoptFinalNewline gives our copy of a Neovim buffer the final newline that a
// change meant it to have. Neovim keeps that outside the text, adds it when it
// saves, and never tells of it.
func (s *server) adoptFinalNewline(c proposal.FileOp) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.documents[c.Path]; d != nil && c.Kind == proposal.Edit && lspwire.FinalNewline(c.Before) != lspwire.FinalNewline(c.After) {
		s.change(d, contentChange{Text: new(lspwire.WithFinalNewlineOf(c.After, d.Text))})
		s.setDirty(d, d.dirty)
	}
}

func mixedEndings(s string) bool {
	crlf := strings.Count(s, "\r\n")
	return strings.Count(s, "\r") != crlf || crlf != 0 && crlf != strings.Count(s, "\n")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// takeBack reverses the edits that arrived, and says how the files stand.
func (a editorApplier) takeBack(ctx context.Context, edits []*delivery, cause error) error {
	var reverse []*delivery
	var kept []string
	for _, w := range edits {
		switch {
		case w.unverified:
			kept = append(kept, shortPath(w.path))
		case w.arrived:
			reverse = append(reverse, &delivery{path: w.path, before: w.after, after: w.before})
		}
	}
	if a.deliver(ctx, reverse) != nil {
		for _, w := range reverse {
			if !w.arrived {
				kept = append(kept, shortPath(w.path))
			}
		}
	}
	if len(kept) > 0 {
		return fmt.Errorf("%w; the edit stays in %s", cause, strings.Join(kept, ", "))
	}
	if errors.Is(cause, errNoReply) || strings.HasSuffix(cause.Error(), "nothing was changed") {
		return cause
	}
	return fmt.Errorf("%w; nothing was changed", cause)
}

// operate moves or deletes one file.
func (a editorApplier) operate(ctx context.Context, c proposal.FileOp) error {
	a.mu.Lock()
	from, to := a.uriOf(c.Path), uri.File(c.NewPath)
	d := a.documents[c.Path]
	lingers := d != nil && d.dirty && a.client.helix
	a.mu.Unlock()

	var steps []protocol.DocumentChange
	if c.Kind == proposal.Move {
		if err := os.MkdirAll(filepath.Dir(c.NewPath), 0o777); err != nil { // Helix would not
			return err
		}
		steps = append(steps, &protocol.RenameFile{Kind: "rename", OldURI: from, NewURI: to})
	} else {
		steps = append(steps, &protocol.DeleteFile{Kind: "delete", URI: from, Options: &protocol.DeleteFileOptions{IgnoreIfNotExists: new(true)}})
	}
	if lingers && c.Kind == proposal.Delete {
		// Helix keeps the buffer, and :wa would bring the file back. Under a
		// name on the shelf, saving it does no harm.
		if err := os.MkdirAll(string(a.shelf), 0o700); err != nil {
			return err
		}
		bin, err := os.MkdirTemp(string(a.shelf), "deleted-")
		if err != nil {
			return err
		}
		steps = append(steps, &protocol.RenameFile{Kind: "rename", OldURI: from, NewURI: uri.File(filepath.Join(bin, filepath.Base(c.Path)))})
	}

	if _, err := a.applyEdit(ctx, steps); err != nil {
		return err
	}
	if exists(c.Path) || c.Kind == proposal.Move && !exists(c.NewPath) {
		return fmt.Errorf("the editor did not %s %s", c.Kind, shortPath(c.Path))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, ok := a.unseen[c.Path]; ok { // it was edited a moment ago
		if a.forgetUnseen(c.Path); c.Kind == proposal.Move {
			a.assume(c.NewPath, c.After)
		}
	}
	return nil
}
