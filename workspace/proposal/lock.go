package proposal

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"pillion/workspace"
	"pillion/workspace/atomicfile"
	"pillion/workspace/proposal/txn"
)

const lockWait = 30 * time.Second

var errLocked = errors.New("another pillion is still applying a proposal here; try again")

func (s *Store) lockOf(key string) *flock.Flock {
	return flock.New(filepath.Join(s.dir, "locks", key))
}

// ifFree runs work with a workspace locked, unless somebody else has the lock.
func (s *Store) ifFree(key string, work func() error) error {
	lock := s.lockOf(key)
	defer lock.Close()
	err := atomicfile.InFolder(lock.Path(), func() error {
		_, err := lock.TryLock()
		return err
	})
	if !lock.Locked() {
		return err
	}
	return work()
}

// lock waits for the lock of a root, and settles what a killed process left undone there.
func (s *Store) lock(ctx context.Context, root string) (unlock func(), err error) {
	key := rootKey(root)
	lock := s.lockOf(key)
	unlock = func() { _ = lock.Close() }
	waiting, cancel := context.WithTimeoutCause(ctx, lockWait, errLocked)
	defer cancel()
	err = atomicfile.InFolder(lock.Path(), func() error {
		_, err := lock.TryLockContext(waiting, 2*time.Millisecond)
		return err
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(waiting), err)
	}
	if err := txn.Recover(s.journal(key)); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// update runs change on a fresh copy of a proposal, with its workspace locked.
func (s *Store) update(
	ctx context.Context, ws *workspace.Workspace, find finder, revision int, change func(*Proposal) error,
) (*Proposal, error) {
	unlock, err := s.lock(ctx, ws.Root())
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := find()
	if err != nil {
		return nil, err
	}
	// A proposal from a folder below needs that folder's lock too. Everybody takes
	// the outer lock first, so no two can wait for each other.
	if p.home() != ws.Root() {
		unlockHome, err := s.lock(ctx, p.home())
		if err != nil {
			return nil, err
		}
		defer unlockHome()
		p, err = s.named(ws, p.ID)()
		if err != nil {
			return nil, err
		}
	}
	if err := p.Validate(Choice{Revision: revision}); err != nil {
		return nil, err
	}
	if err := change(p); err != nil {
		return nil, err
	}
	return p, nil
}
