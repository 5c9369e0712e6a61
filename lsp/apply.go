package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/engines/agent/event"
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

// An applyPlan sorts a merge's changes by how each is made.
type applyPlan struct {
	edits      []*delivery       // text, through the editor
	onDisk     []proposal.FileOp // what the editor cannot do
	operations []proposal.FileOp // moves and deletions, through the editor
}

// Apply changes the text, then what only the disk can hold, then moves and
// deletes. If the text or the disk fails, it takes back the text.
func (a editorApplier) Apply(ctx context.Context, changes []proposal.FileOp) error {
	plan, err := a.plan(changes)
	if err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}

	// From here on a cancel would only leave the work half done.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(a.ctx, cancel)()

	err = a.deliver(ctx, plan.edits)
	if err == nil {
		err = proposal.Disk{}.Apply(ctx, plan.onDisk)
	}
	if err != nil {
		return a.takeBack(ctx, plan.edits, err)
	}
	a.warnAbout(plan)
	if a.client.neovim {
		for _, c := range changes {
			a.adoptFinalNewline(c)
		}
	}
	for _, c := range plan.operations {
		if err := a.operate(ctx, c); err != nil {
			return fmt.Errorf("%w; the changes before it were made", err)
		}
		c.Tidy()
	}
	return nil
}

// plan decides how to make each change, and fails if one is not safe.
func (a editorApplier) plan(changes []proposal.FileOp) (applyPlan, error) {
	// The steps depend on each other, as a file's edit and its move do. So if
	// the editor lacks one kind of step, all of them are made on disk.
	unsupported := slices.ContainsFunc(changes, func(c proposal.FileOp) bool { return !a.client.supports(c.Kind) })

	var plan applyPlan
	for _, c := range changes {
		buffer := a.bufferOf(c.Path)
		if err := a.checkSafe(c, buffer); err != nil {
			return applyPlan{}, err
		}
		switch {
		case unsupported || a.needsDisk(c, buffer):
			plan.onDisk = append(plan.onDisk, c)
		case c.Kind == proposal.Create || c.Kind == proposal.Edit:
			plan.edits = append(plan.edits, &delivery{path: c.Path, before: c.Before, after: c.After, create: c.Kind == proposal.Create})
		default:
			plan.operations = append(plan.operations, c)
		}
	}
	return plan, nil
}

// warnAbout tells the user of the changes that their buffers may not show.
func (a editorApplier) warnAbout(plan applyPlan) {
	for _, w := range plan.edits {
		if w.unverified {
			a.task.warn(fmt.Sprintf("the edit to %s is unverified, since the editor does not attach pillion to that file", shortPath(w.path)))
		}
	}
	for _, c := range plan.onDisk {
		visible := c.DiskOnly || !sameText(c.Before, c.After)
		if c.Open && c.Kind == proposal.Edit && visible {
			a.task.warn(shortPath(c.Path) + " was changed on disk: reload it")
		}
	}
}

// bufferState is what the server knows of the editor's buffer for one file.
type bufferState struct {
	text   string
	open   bool
	dirty  bool
	lost   bool // see document.lost
	unseen bool // see server.unseen
}

func (s *server) bufferOf(path string) bufferState {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, unseen := s.unseen[path]
	d := s.documents[path]
	if d == nil {
		return bufferState{unseen: unseen}
	}
	return bufferState{text: d.Text, open: true, dirty: d.dirty, lost: d.lost, unseen: unseen}
}

// checkSafe refuses a change that would lose or garble something of the user's.
func (a editorApplier) checkSafe(c proposal.FileOp, buffer bufferState) error {
	name := shortPath(c.Path)
	switch {
	case buffer.lost:
		return errLost(c.Path)
	case buffer.unseen:
		return fmt.Errorf("%s has an earlier edit in a buffer that pillion cannot see: save and close that buffer, then try again", name)
	case c.Kind == proposal.Create && exists(c.Path):
		return fmt.Errorf("%s already exists", name)
	case c.Kind == proposal.Move && (exists(c.NewPath) || a.bufferOf(c.NewPath).dirty):
		return fmt.Errorf("%s already exists", shortPath(c.NewPath))
	case c.Kind == proposal.Move && !exists(c.Path):
		return fmt.Errorf("%s has never been saved: save it before it is moved", name)
	case c.Kind == proposal.Delete && buffer.dirty && !a.undoing(): // an undo deletes only what the accept wrote
		return fmt.Errorf("%s has unsaved changes: save or discard them before it is deleted", name)
	case c.Kind == proposal.Edit && buffer.dirty && a.wouldDropCR(c):
		return fmt.Errorf("%s has mixed line endings, which Neovim would not keep in an edit: save it, then try again", name)
	}
	return nil
}

func (a editorApplier) undoing() bool {
	return a.task.verb.Decides == event.Undone || a.task.verb.Rewinds
}

// needsDisk reports whether a change has to be made directly on disk.
func (a editorApplier) needsDisk(c proposal.FileOp, buffer bufferState) bool {
	switch c.Kind {
	case proposal.Create:
		// The deletion was made on disk. Were its undo only a buffer, discarding that would lose the file.
		restores := a.undoing() && !buffer.open
		// An editor does not save a buffer that no edit has changed.
		leavesBufferClean := sameText(buffer.text, c.After)
		return c.DiskOnly || restores || leavesBufferClean
	case proposal.Edit:
		// An editor that loads such a file changes bytes outside the edit when it saves.
		fragile := !utf8.ValidString(c.Before) || !utf8.ValidString(c.After) || mixedEndings(c.Before)
		return c.DiskOnly || fragile && !buffer.open || a.wouldDropCR(c) || a.wouldMissFinalNewline(c, buffer)
	}
	return false
}

// wouldDropCR reports whether the editor would lose a CR of the edit. Neovim
// holds the CRs of a file with mixed endings as text, yet strips them from edits.
func (a editorApplier) wouldDropCR(c proposal.FileOp) bool {
	if !a.client.stripsCR || !mixedEndings(c.Before) {
		return false
	}
	if swapsLastEnding(c.Before, c.After) {
		return true
	}
	edits := lspwire.TextEdits(a.client.mapper(c.Before), c.After, true)
	return slices.ContainsFunc(plainEdits(edits), func(e protocol.TextEdit) bool { return strings.Contains(e.NewText, "\r") })
}

// swapsLastEnding reports whether a text with mixed endings comes to end in the other kind.
func swapsLastEnding(before, after string) bool {
	was, will := lspwire.FinalNewline(before), lspwire.FinalNewline(after)
	return was != "" && will != "" && was != will && mixedEndings(before)
}

// wouldMissFinalNewline reports whether the edit adds or removes a final newline
// that would not reach the disk. No edit can do that to a Neovim buffer, though
// saving a changed buffer adds one.
func (a editorApplier) wouldMissFinalNewline(c proposal.FileOp, buffer bufferState) bool {
	if !a.client.neovim || !changesFinalNewline(c) {
		return false
	}
	staysClean := !buffer.dirty && sameText(c.Before, c.After)
	return !buffer.open || staysClean
}

func changesFinalNewline(c proposal.FileOp) bool {
	return lspwire.FinalNewline(c.Before) != lspwire.FinalNewline(c.After)
}

// adoptFinalNewline gives our copy of a Neovim buffer the final newline that a
// change meant it to have. Neovim keeps that outside the text, adds it when it
// saves, and never tells of it.
func (s *server) adoptFinalNewline(c proposal.FileOp) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.documents[c.Path]
	if d != nil && c.Kind == proposal.Edit && changesFinalNewline(c) {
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
		options := &protocol.DeleteFileOptions{IgnoreIfNotExists: new(true)}
		steps = append(steps, &protocol.DeleteFile{Kind: "delete", URI: from, Options: options})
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
		a.forgetUnseen(c.Path)
		if c.Kind == proposal.Move {
			a.assume(c.NewPath, c.After)
		}
	}
	return nil
}
