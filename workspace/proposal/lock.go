package proposal

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"pillion/workspace"
)

const lockWait = 30 * time.Second

func (s *Store) lockOf(key string) *flock.Flock {
	return flock.New(filepath.Join(s.dir, "locks", key))
}

// ifFree runs work with a workspace locked, unless somebody else has the lock.
func (s *Store) ifFree(key string, work func() error) error {
	lock := s.lockOf(key)
	defer lock.Close()
	err := inFolder(lock.Path(), func() error {
		_, err := lock.TryLock()
		return err
	})
	if !lock.Locked() {
		return err
	}
	return work()
}

// update runs change on a fresh copy of a proposal, with its workspace locked.
func (s *Store) update(ctx context.Context, ws *workspace.Workspace, find finder, revision int, change func(*Proposal) error) (*Proposal, error) {
	key := rootKey(ws.Root())
	lock := s.lockOf(key)
	waiting, cancel := context.WithTimeoutCause(ctx, lockWait, errors.New("another pillion is still applying a proposal here; try again"))
	defer cancel()
	err := inFolder(lock.Path(), func() error {
		_, err := lock.TryLockContext(waiting, 2*time.Millisecond)
		return err
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(waiting), err)
	}
	defer lock.Close()
	if err := s.recover(key); err != nil {
		return nil, err
	}
	p, err := find()
	switch {
	case err != nil:
		return nil, err
	case p.Root != ws.Root():
		return nil, fmt.Errorf("proposal %s belongs to the workspace %s", p.ID, p.Root)
	case revision != 0 && revision != p.Revision:
		return nil, fmt.Errorf("proposal %s %w (this was revision %d, and it is at %d)", p.ID, ErrStale, revision, p.Revision)
	}
	if err := change(p); err != nil {
		return nil, err
	}
	return p, nil
}

// finder loads the proposal that a step is about, once the lock is held.
type finder func() (*Proposal, error)

// named finds a proposal by id, or without one the only pending proposal.
func (s *Store) named(ws *workspace.Workspace, id string) finder {
	return func() (*Proposal, error) {
		if id == "" {
			return s.Only(ws)
		}
		if _, err := hex.DecodeString(id); err == nil && len(id) == idLength {
			if p, err := load(s.recordPath(id, ws.Root())); !errors.Is(err, fs.ErrNotExist) {
				return p, err
			}
		}
		return s.Get(id)
	}
}
