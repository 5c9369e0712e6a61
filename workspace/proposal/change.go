package proposal

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"pillion/workspace"
	"pillion/workspace/text"
)

// Applier carries out the result of a merge: Disk, or an editor. It is called
// with the workspace's lock held, so it must not call the Store.
type Applier interface {
	// Apply makes the changes, which come in order: creates and edits, at most
	// one for each file, and then moves and deletes.
	Apply(ctx context.Context, changes []FileOp) error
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
	// encoding, or new line endings. An editor hands such changes to Disk.
	DiskOnly bool

	target    *target
	rel, to   string
	was, will workspace.Content
	prune     string // remove folders that this leaves empty, up to this one
	exactMode bool   // or else a new file's mode is subject to the umask
}

// Edits returns what turns Before into After; see text.Edits.
func (c FileOp) Edits() []text.Edit { return text.Edits(c.Before, c.After) }

// Tidy removes the folders that an accept made and that this change, its undo,
// has left empty. An editor's Applier calls it afterwards; Disk needs no call.
func (c FileOp) Tidy() {
	if c.prune == "" {
		return
	}
	if root, err := os.OpenRoot(c.target.ws.Root()); err == nil {
		defer root.Close()
		removeEmpty(root, path.Dir(c.rel), c.prune)
	}
}

func (c FileOp) rank() int {
	if c.Kind == Move || c.Kind == Delete {
		return 1
	}
	return 0
}

// target is where changes are to be made.
type target struct {
	store *Store
	ws    *workspace.Workspace
	dirty map[string]bool // in other processes
}

// changes returns the steps from what v found to r.
func (t *target) changes(v *view, r result, forward bool) []FileOp {
	f, was, will := v.file, v.now.Content, r.content
	c := FileOp{
		Path: t.ws.Abs(v.now.Path), Before: was.Text, After: will.Text, Open: v.now.Open, Version: v.now.Version,
		target: t, rel: v.now.Path, was: was, will: will, exactMode: was.Exists || !forward,
	}
	if forward && (r.path != v.now.Path || !was.Exists && will.Exists) {
		f.made = t.topmostMissing(path.Dir(r.path))
	}
	if !forward {
		c.prune = f.made
	}
	var changes []FileOp
	switch {
	case was == will:
	case !will.Exists:
		c.Kind = Delete
		changes = append(changes, c)
	case !was.Exists:
		c.Kind = Create
		c.DiskOnly = will.Encoding != text.Plain || will.Mode != workspace.DefaultMode ||
			text.LF(will.Text) != will.Text || text.Valid(will.Text) != will.Text
		changes = append(changes, c)
	default:
		if f.Kind == Create { // fill the empty file that is there
			c.will.Mode = was.Mode | will.Mode&0o111
		}
		c.Kind = Edit
		c.DiskOnly = was.Mode != c.will.Mode || was.Encoding != will.Encoding || v.lines == nil && f.Kind != Create
		changes = append(changes, c)
	}
	if r.path != v.now.Path {
		c.Kind, c.NewPath, c.to, c.Before, c.DiskOnly = Move, t.ws.Abs(r.path), r.path, c.After, false
		changes = append(changes, c)
	}
	return changes
}

// topmostMissing returns the highest folder of dir that does not exist, if any.
func (t *target) topmostMissing(dir string) (missing string) {
	for ; dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(t.ws.Root(), dir)); err == nil {
			break
		}
		missing = dir
	}
	return missing
}
