// Package edit gets accepted changes into the editor, and makes sure that they arrived.
package edit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/lsp/client"
	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/workspace/proposal"
	"pillion/workspace/proposal/txn"
)

// Applier makes a merge's changes through the editor, so that they are in its buffers and its
// undo history. No editor is safe with a file operation that it was not expecting: they truncate
// on create, overwrite on rename and drop unsaved buffers on delete. So all is checked here
// first, and believed afterwards only if the content shows it.
type Applier struct {
	Client    *client.Client
	Documents *document.Store
	Shelf     document.Shelf
	// Abandon is closed when the server ends. Nothing else stops a change half way.
	Abandon <-chan struct{}
	// Undoing says that the changes take an accept back.
	Undoing bool
	// Warn is told of changes that the user's buffers may not show.
	Warn func(message string)
}

// Apply changes the text, then what only the disk can hold, then moves and
// deletes. If the text or the disk fails, it takes back the text.
func (a Applier) Apply(ctx context.Context, changes []proposal.FileOp) error {
	plan, err := a.plan(changes)
	if err != nil {
		return nothingChanged(err)
	}

	// From here on a cancel would only leave the work half done.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	go func() {
		select {
		case <-a.Abandon:
			cancel()
		case <-ctx.Done():
		}
	}()

	err = a.deliver(ctx, plan.edits)
	if err == nil {
		err = proposal.Disk{}.Apply(ctx, plan.onDisk)
	}
	if err != nil {
		return a.takeBack(ctx, plan.edits, err)
	}
	a.warnAbout(plan)
	for _, c := range changes {
		if a.Client.KeepsFinalNewline && c.Kind == proposal.Edit && changesFinalNewline(c) {
			a.Documents.TakeFinalNewlineOf(c.After, c.Path)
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

// warnAbout tells the user of the changes that their buffers may not show.
func (a Applier) warnAbout(plan applyPlan) {
	for _, w := range plan.edits {
		if w.unverified {
			a.Warn(fmt.Sprintf("the edit to %s is unverified, since the editor does not attach pillion to that file", label.Path(w.path)))
		}
	}
	for _, c := range plan.onDisk {
		visible := c.DiskOnly || !document.SameText(c.Before, c.After)
		if c.Open && c.Kind == proposal.Edit && visible {
			a.Warn(label.Path(c.Path) + " was changed on disk: reload it")
		}
	}
}

// takeBack reverses the edits that arrived, and says how the files stand.
func (a Applier) takeBack(ctx context.Context, edits []*delivery, cause error) error {
	var reverse []*delivery
	var kept []string
	for _, w := range edits {
		switch {
		case w.unverified:
			kept = append(kept, label.Path(w.path))
		case w.hasArrived():
			reverse = append(reverse, &delivery{path: w.path, before: w.after, after: w.before})
		}
	}
	if a.deliver(ctx, reverse) != nil {
		for _, w := range reverse {
			if !w.hasArrived() {
				kept = append(kept, label.Path(w.path))
			}
		}
	}
	if len(kept) > 0 {
		return fmt.Errorf("%w; the edit stays in %s", cause, strings.Join(kept, ", "))
	}
	if errors.Is(cause, client.ErrNoReply) || errors.Is(cause, txn.ErrNothingChanged) {
		return cause
	}
	return nothingChanged(cause)
}

// operate moves or deletes one file.
func (a Applier) operate(ctx context.Context, c proposal.FileOp) error {
	from, to := a.Documents.URI(c.Path), uri.File(c.NewPath)
	lingers := a.bufferOf(c.Path).dirty && a.Client.KeepsDeletedBuffers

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
		if err := os.MkdirAll(string(a.Shelf), 0o700); err != nil {
			return err
		}
		bin, err := os.MkdirTemp(string(a.Shelf), "deleted-")
		if err != nil {
			return err
		}
		steps = append(steps, &protocol.RenameFile{Kind: "rename", OldURI: from, NewURI: uri.File(filepath.Join(bin, filepath.Base(c.Path)))})
	}

	if _, err := a.Client.ApplyEdit(ctx, steps); err != nil {
		return err
	}
	if document.Exists(c.Path) || c.Kind == proposal.Move && !document.Exists(c.NewPath) {
		return fmt.Errorf("the editor did not %s %s", c.Kind, label.Path(c.Path))
	}
	justEdited := a.Documents.ForgetUnseen(c.Path)
	if justEdited && c.Kind == proposal.Move {
		a.Documents.Assume(c.NewPath, c.After)
	}
	return nil
}

func nothingChanged(cause error) error { return fmt.Errorf("%w; %w", cause, txn.ErrNothingChanged) }
