package proposal

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"pillion/workspace/proposal/txn"
)

// Disk is the Applier that writes files: all of them or none, even if the
// process is killed or the power fails, after which Store.Recover settles the matter.
type Disk struct{}

// ErrNothingChanged is part of an error that left every file as it was.
var ErrNothingChanged = txn.ErrNothingChanged

// DirtyError refuses to write under an editor's unsaved changes.
type DirtyError struct{ Path string }

func (e *DirtyError) Error() string {
	return e.Path + " has unsaved changes in an editor; save it first, or do this there. Nothing was changed"
}

// Apply implements Applier for the ops that the Store made.
func (Disk) Apply(ctx context.Context, ops []FileOp) error {
	if len(ops) == 0 {
		return nil
	}
	t := ops[0].target
	onDisk := make([]txn.Op, len(ops))
	for i, op := range ops {
		onDisk[i] = op.disk
		for _, rel := range []string{op.disk.Path, op.disk.To} {
			abs := filepath.Join(t.ws.Root(), rel)
			if buf, _ := t.ws.Buffers().Get(abs); buf.Dirty || t.dirty[abs] {
				return &DirtyError{rel}
			}
		}
		if !op.Open {
			continue
		}
		// The merge saw a buffer, whose line endings may be the editor's own.
		if saved, err := t.ws.OnDisk(op.disk.Path); err == nil && sameText(saved, op.disk.Was) {
			onDisk[i].Was = saved
		}
	}
	return txn.Apply(ctx, t.store.journal(rootKey(t.ws.Root())), t.ws.Root(), onDisk)
}

const journalDir = "journal"

// journal returns that of the workspace with the given rootKey.
func (s *Store) journal(key string) txn.Journal {
	return txn.Journal(filepath.Join(s.dir, journalDir, key))
}

// Recover finishes or takes back each accept and undo whose process was killed.
// Call it at start-up; with nothing to do, it reads one empty folder.
func (s *Store) Recover() error {
	entries, _ := os.ReadDir(filepath.Join(s.dir, journalDir)) // no folder, no journals
	var errs []error
	for _, e := range entries {
		key, _, _ := strings.Cut(e.Name(), ".")
		// A process that is alive and at work holds the lock.
		errs = append(errs, s.ifFree(key, func() error { return txn.Recover(s.journal(key)) }))
	}
	return errors.Join(errs...)
}
