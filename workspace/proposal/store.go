package proposal

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pillion/workspace"
	"pillion/workspace/text"
)

// Errors of finding a proposal.
var (
	ErrNotFound = errors.New("no such proposal")
	ErrStale    = errors.New("has been revised since; review it again")
)

// SeveralError says that more than one proposal fits.
type SeveralError struct{ Proposals []*Proposal }

func (e *SeveralError) Error() string {
	var names []string
	for _, p := range e.Proposals {
		summary, _, _ := strings.Cut(p.Summary, "\n")
		names = append(names, fmt.Sprintf("%s (%s)", p.ID, summary))
	}
	return "several proposals fit; name one of " + strings.Join(names, ", ")
}

// Store is a folder of proposals that any number of goroutines and processes
// share. A record is replaced in one step, so reading needs no lock; changing
// one takes the lock of its workspace.
type Store struct {
	dir  string
	self string // names this process's list of dirty paths

	publisher publisher
}

const (
	recordExt = ".proposal"
	idLength  = 8
)

// OpenStore returns the store in dir. It touches nothing until it is used.
func OpenStore(dir string) *Store { return &Store{dir: dir, self: newID()} }

func newID() string {
	var b [idLength / 2]byte
	rand.Read(b[:])
	return hex.EncodeToString(b[:])
}

func rootKey(root string) string {
	sum := sha256.Sum256([]byte(root))
	return hex.EncodeToString(sum[:8])
}

func (s *Store) recordPath(id, root string) string {
	return filepath.Join(s.dir, id+"-"+rootKey(root)+recordExt)
}

// Create stores a draft. It returns nil if the draft changes nothing.
func (s *Store) Create(d *workspace.Draft, m Meta) (*Proposal, error) {
	p := &Proposal{ID: newID(), Revision: 1, Root: d.Workspace().Root(), Meta: m.withMissing(d), Created: time.Now().UTC()}
	if p.Files = newFiles(d, m.Comment); p.Files == nil {
		return nil, nil
	}
	p.setCheck(m.Check, d)
	p.setDiagnostics(m.Diagnostics, d)
	if err := s.save(p); err != nil {
		return nil, err
	}
	return p, nil
}

// Revise replaces the pending hunks of a proposal with a draft, usually one
// from Proposal.Draft, under the next revision. Hunks that were accepted move
// to a proposal of their own, where they can still be undone. If the draft
// changes nothing, the pending hunks are rejected and Revise returns nil.
// A nil m.Comment keeps the old one.
func (s *Store) Revise(ctx context.Context, id string, d *workspace.Draft, m Meta) (*Proposal, error) {
	var next *Proposal
	_, err := s.update(ctx, d.Workspace(), s.named(d.Workspace(), id), 0, func(p *Proposal) error {
		views := look(d.Workspace(), p, s.dirtyElsewhere())
		accepted := false
		for _, v := range views {
			for i, h := range v.hunks {
				if h.State == Accepted {
					accepted = true
				} else {
					v.file.Hunks[i].Recorded = Rejected
				}
			}
		}
		if m.Comment == nil {
			m.Comment = p.Comment
		}
		files := newFiles(d, m.Comment)
		if files == nil {
			return s.save(p)
		}
		next = &Proposal{ID: p.ID, Revision: p.Revision + 1, Root: p.Root, Meta: m.withMissing(d), Created: p.Created, Files: files}
		next.setCheck(m.Check, d)
		next.setDiagnostics(m.Diagnostics, d)
		if accepted {
			p.ID = newID()
			if err := s.save(p); err != nil {
				return err
			}
		}
		return s.save(next)
	})
	if err != nil {
		return nil, err
	}
	return next, nil
}

// Get returns the proposal, of any workspace, whose id starts with prefix.
func (s *Store) Get(prefix string) (*Proposal, error) {
	found, err := s.loadAll(func(name string) bool { return prefix != "" && strings.HasPrefix(name, strings.ToLower(prefix)) })
	switch {
	case len(found) > 1:
		return nil, &SeveralError{found}
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("%w: %q; `pillion proposal list` shows them", ErrNotFound, prefix)
	}
	return found[0], nil
}

// List returns the proposals of a workspace.Workspace.Root, newest first. With
// an error, which names the records that could not be read, it returns the rest.
func (s *Store) List(root string) ([]*Proposal, error) {
	suffix := "-" + rootKey(root) + recordExt
	return s.loadAll(func(name string) bool { return strings.HasSuffix(name, suffix) })
}

// Only returns the one pending proposal of ws, or ErrNotFound or a *SeveralError.
func (s *Store) Only(ws *workspace.Workspace) (*Proposal, error) {
	all, err := s.List(ws.Root())
	dirty := s.dirtyElsewhere()
	pending := slices.DeleteFunc(all, func(p *Proposal) bool { return Summarize(hunksOf(look(ws, p, dirty))) != Pending })
	switch len(pending) {
	case 0:
		return nil, errors.Join(fmt.Errorf("%w: none is pending in %s", ErrNotFound, ws.Root()), err)
	case 1:
		return pending[0], nil
	}
	return nil, &SeveralError{pending}
}

func (s *Store) loadAll(wanted func(name string) bool) ([]*Proposal, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []*Proposal
	var errs []error
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), recordExt) || !wanted(e.Name()) {
			continue
		}
		if p, err := load(filepath.Join(s.dir, e.Name())); err == nil {
			all = append(all, p)
		} else if !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	slices.SortFunc(all, func(a, b *Proposal) int { return b.Created.Compare(a.Created) })
	return all, errors.Join(errs...)
}

func load(file string) (*Proposal, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	p, err := decode(text.Adopt(data))
	if err != nil {
		return nil, fmt.Errorf("%s %w", file, err)
	}
	return p, nil
}

func (s *Store) save(p *Proposal) error { return s.write(s.recordPath(p.ID, p.Root), encode(p)...) }

// write replaces a file of the store with one that is on the device.
func (s *Store) write(file string, parts ...string) error {
	return s.replace(file, func(temp string) error { return writeFlushed(temp, parts...) })
}

// replace puts what create makes in the place of a file, in one step.
func (s *Store) replace(file string, create func(temp string) error) error {
	temp := file + "." + newID() + ".tmp"
	err := inFolder(temp, func() error { return create(temp) })
	if err == nil {
		err = os.Rename(temp, file)
	}
	if err != nil {
		_ = os.Remove(temp) // Prune gets it otherwise
		return fmt.Errorf("storing in %s: %w", s.dir, pathless(err))
	}
	return nil
}

// inFolder runs create, and again after making the folder of file if that was missing.
func inFolder(file string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(file), 0o700); err == nil {
			err = create()
		}
	}
	return err
}
