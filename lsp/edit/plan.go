package edit

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/lsp/client"
	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/workspace/proposal"
)

// An applyPlan sorts a merge's changes by how each is made.
type applyPlan struct {
	edits      []*delivery       // text, through the editor
	onDisk     []proposal.FileOp // what the editor cannot do
	operations []proposal.FileOp // moves and deletions, through the editor
}

// plan decides how to make each change, and fails if one is not safe.
func (a Applier) plan(changes []proposal.FileOp) (applyPlan, error) {
	// The steps depend on each other, as a file's edit and its move do. So if
	// the editor lacks one kind of step, all of them are made on disk.
	unsupported := slices.ContainsFunc(changes, func(c proposal.FileOp) bool { return !a.Client.Supports(c.Kind) })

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

// bufferState is what the server knows of the editor's buffer for one file.
type bufferState struct {
	text   string
	open   bool
	dirty  bool
	lost   bool // as a document is Lost
	unseen bool // as the store has it Unseen
}

func (a Applier) bufferOf(path string) bufferState {
	buffer := bufferState{unseen: a.Documents.Unseen(path)}
	if d := a.Documents.Get(path); d != nil {
		buffer.text, buffer.open, buffer.dirty, buffer.lost = d.Text, true, d.Dirty, d.Lost
	}
	return buffer
}

// checkSafe refuses a change that would lose or garble something of the user's.
func (a Applier) checkSafe(c proposal.FileOp, buffer bufferState) error {
	name := label.Path(c.Path)
	switch {
	case buffer.lost:
		return document.LostError(c.Path)
	case buffer.unseen:
		return fmt.Errorf("%s has an earlier edit in a buffer that pillion cannot see: save and close that buffer, then try again", name)
	case c.Kind == proposal.Create && document.Exists(c.Path):
		return fmt.Errorf("%s already exists", name)
	case c.Kind == proposal.Move && (document.Exists(c.NewPath) || a.bufferOf(c.NewPath).dirty):
		return fmt.Errorf("%s already exists", label.Path(c.NewPath))
	case c.Kind == proposal.Move && !document.Exists(c.Path):
		return fmt.Errorf("%s has never been saved: save it before it is moved", name)
	case c.Kind == proposal.Delete && buffer.dirty && !a.Undoing: // an undo deletes only what the accept wrote
		return fmt.Errorf("%s has unsaved changes: save or discard them before it is deleted", name)
	case c.Kind == proposal.Edit && buffer.dirty && a.wouldDropCR(c):
		return fmt.Errorf("%s has mixed line endings, which Neovim would not keep in an edit: save it, then try again", name)
	}
	return nil
}

// needsDisk reports whether a change has to be made directly on disk.
func (a Applier) needsDisk(c proposal.FileOp, buffer bufferState) bool {
	switch c.Kind {
	case proposal.Create:
		// The deletion was made on disk. Were its undo only a buffer, discarding that would lose the file.
		restores := a.Undoing && !buffer.open
		// An editor does not save a buffer that no edit has changed.
		leavesBufferClean := document.SameText(buffer.text, c.After)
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
func (a Applier) wouldDropCR(c proposal.FileOp) bool {
	if !a.Client.StripsCR || !mixedEndings(c.Before) {
		return false
	}
	if swapsLastEnding(c.Before, c.After) {
		return true
	}
	edits := lspwire.TextEdits(a.Client.Mapper(c.Before), c.After, true)
	return slices.ContainsFunc(client.PlainEdits(edits), func(e protocol.TextEdit) bool { return strings.Contains(e.NewText, "\r") })
}

// swapsLastEnding reports whether a text with mixed endings comes to end in the other kind.
func swapsLastEnding(before, after string) bool {
	was, will := lspwire.FinalNewline(before), lspwire.FinalNewline(after)
	return was != "" && will != "" && was != will && mixedEndings(before)
}

// wouldMissFinalNewline reports whether the edit adds or removes a final newline
// that would not reach the disk. No edit can do that to a Neovim buffer, though
// saving a changed buffer adds one.
func (a Applier) wouldMissFinalNewline(c proposal.FileOp, buffer bufferState) bool {
	if !a.Client.KeepsFinalNewline || !changesFinalNewline(c) {
		return false
	}
	staysClean := !buffer.dirty && document.SameText(c.Before, c.After)
	return !buffer.open || staysClean
}

func changesFinalNewline(c proposal.FileOp) bool {
	return lspwire.FinalNewline(c.Before) != lspwire.FinalNewline(c.After)
}

func mixedEndings(s string) bool {
	crlf := strings.Count(s, "\r\n")
	return strings.Count(s, "\r") != crlf || crlf != 0 && crlf != strings.Count(s, "\n")
}
