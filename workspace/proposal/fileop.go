package proposal

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"pillion/workspace"
	"pillion/workspace/proposal/txn"
	"pillion/workspace/text"
)

// Applier carries out the result of a merge: Disk, or an editor. It is called
// with the workspace's lock held, so it must not call the Store.
type Applier interface {
	// Apply carries out the ops, which come in order: creates and edits, at most
	// one for each file, and then moves and deletes.
	Apply(ctx context.Context, ops []FileOp) error
}

// FileOp is one step on one file. A file that is edited and moved has two.
type FileOp struct {
	Kind    Kind   // Create, Edit, Move or Delete
	Path    string // absolute, as the editor spells it
	NewPath string // for Move
	// Before is the text that the merge started from and After its result, each
	// as an editor holds it: no byte-order mark, the file's own line endings.
	Before, After string
	Open          bool  // Before is a buffer's text, not the disk's
	Version       int32 // of that buffer
	// DiskOnly marks what no text edit can express: binary content, a mode, an
	// encoding, or new line endings. An editor hands such ops to Disk.
	DiskOnly bool

	target *target
	disk   txn.Op // the same step, for Disk
}

// Tidy removes the folders that this op has left empty: after an undo, only those
// that the accept made. An editor's Applier calls it afterwards; Disk needs no call.
func (op FileOp) Tidy() {
	if op.disk.Prune == "" {
		return
	}
	if root, err := os.OpenRoot(op.target.ws.Root()); err == nil {
		defer root.Close()
		txn.RemoveEmpty(root, path.Dir(op.disk.Path), op.disk.Prune)
	}
}

// rank puts ops in the order that an Applier expects.
func (op FileOp) rank() int {
	if op.Kind == Move || op.Kind == Delete {
		return 1
	}
	return 0
}

func (op FileOp) as(kind Kind) FileOp {
	op.Kind = kind
	op.disk.Kind = txn.Kind(kind)
	return op
}

// target is where ops are to be carried out.
type target struct {
	store *Store
	ws    *workspace.Workspace
	dirty map[string]bool // absolute paths with unsaved changes in other processes
}

// ops returns the steps from the file as it was found to the result of its merge.
func (t *target) ops(l *locatedFile, m merged, forward bool) []FileOp {
	was, will := l.now.Content, m.content
	op := FileOp{
		Path: t.ws.Abs(l.now.Path), Before: was.Text, After: will.Text, Open: l.now.Open, Version: l.now.Version,
		target: t,
		disk:   txn.Op{Path: l.now.Path, Was: was, Will: will, ExactMode: was.Exists || !forward},
	}
	moves := m.path != l.now.Path
	creates := !was.Exists && will.Exists
	switch {
	case !forward:
		op.disk.Prune = l.file.made
	case moves || creates:
		l.file.made = txn.TopmostMissing(t.ws.Root(), path.Dir(m.path))
	}
	var ops []FileOp
	if was != will {
		ops = append(ops, op.changeContent(l))
	}
	if moves {
		op.NewPath = t.ws.Abs(m.path)
		op.Before = op.After
		op.disk.To = m.path
		ops = append(ops, op.as(Move))
	}
	return ops
}

// pruneEmptied has an accept's moves and deletions remove the folders that they leave empty.
// It spares those that an editor has yet to save a file into, and the one that the user's shell is in.
func (t *target) pruneEmptied(ops []FileOp) {
	unsaved := slices.AppendSeq(t.ws.Buffers().Dirty(), maps.Keys(t.dirty))
	leaving := map[string]bool{}
	for _, op := range ops {
		file := filepath.Join(t.ws.Root(), op.disk.Path)
		switch op.Kind {
		case Create:
			unsaved = append(unsaved, file)
		case Move, Delete:
			leaving[file] = true
		}
	}
	current, _ := os.Getwd() // if it is gone already, there is nothing to spare
	needed := map[string]bool{workspace.RealPath(current): true}
	for _, file := range slices.DeleteFunc(unsaved, func(file string) bool { return leaving[file] }) {
		for dir := filepath.Dir(file); !needed[dir]; dir = filepath.Dir(dir) {
			needed[dir] = true
		}
	}
	for i, op := range ops {
		if op.Kind != Move && op.Kind != Delete {
			continue
		}
		for dir := path.Dir(op.disk.Path); dir != "." && !needed[filepath.Join(t.ws.Root(), dir)]; dir = path.Dir(dir) {
			ops[i].disk.Prune = dir
		}
	}
}

// changeContent returns op as the create, edit or delete that its contents call for.
func (op FileOp) changeContent(l *locatedFile) FileOp {
	was, will := op.disk.Was, op.disk.Will
	switch {
	case !will.Exists:
		return op.as(Delete)
	case !was.Exists:
		plainText := will.Encoding == text.Plain && text.Valid(text.LF(will.Text)) == will.Text
		op.DiskOnly = !plainText || will.Mode != workspace.DefaultMode
		return op.as(Create)
	}
	fillsEmptyFile := l.file.Kind == Create
	if fillsEmptyFile {
		op.disk.Will.Mode = was.Mode | will.Mode&0o111
	}
	byLines := l.lines != nil || fillsEmptyFile
	op.DiskOnly = !byLines || was.Mode != op.disk.Will.Mode || was.Encoding != will.Encoding
	return op.as(Edit)
}
