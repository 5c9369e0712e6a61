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
	"sync"
	"time"

	"pillion/workspace"
	"pillion/workspace/atomicfile"
)

// Store is a folder of proposals that any number of goroutines and processes
// share. A record is replaced in one step, so reading needs no lock; changing
// one takes the lock of its workspace.
type Store struct {
	dir  string
	self string // names this process's list of dirty paths

	publisher publisher
	trees     treeCache
	homes     sync.Map // the root that each rootKey stands for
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

// rootKey names a workspace in the names of the store's files.
func rootKey(root string) string {
	sum := sha256.Sum256([]byte(root))
	return hex.EncodeToString(sum[:8])
}

func (s *Store) recordPath(id, root string) string {
	return filepath.Join(s.dir, id+"-"+rootKey(root)+recordExt)
}

// keyOf returns the rootKey in the name of a record.
func keyOf(name string) string {
	_, key, _ := strings.Cut(strings.TrimSuffix(name, recordExt), "-")
	return key
}

// Create stores a draft. It returns nil if the draft changes nothing.
func (s *Store) Create(d *workspace.Draft, m Meta) (*Proposal, error) {
	p := &Proposal{ID: newID(), Revision: 1, Root: d.Workspace().Root(), Meta: m.withMissing(d), Created: time.Now().UTC()}
	p.Files = newFiles(d, m.Comment)
	if p.Files == nil {
		return nil, nil
	}
	s.noteVerdict(p, d, m.Check, m.Diagnostics)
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
	ws := d.Workspace()
	var next *Proposal
	_, err := s.update(ctx, ws, s.named(ws, id), 0, func(p *Proposal) error {
		rejected := slices.DeleteFunc(s.Status(ws, p).Numbers(Rejected), func(n int) bool { return !slices.Contains(m.Restorable, n) })
		anyAccepted := rejectUnaccepted(p.locate(ws, s.dirtyElsewhere()))
		if m.Comment == nil {
			m.Comment = p.Comment
		}
		files := p.filesWithRejected(d, m.Comment, rejected)
		if files == nil {
			return s.save(p)
		}
		next = &Proposal{ID: p.ID, Revision: p.Revision + 1, Root: p.Root, Meta: m.withMissing(d), Created: p.Created, Files: files}
		if next.fitsIn(p.home()) {
			next.madeIn = p.home()
		}
		s.noteVerdict(next, d, m.Check, m.Diagnostics)
		if anyAccepted {
			p.ID = newID()
			if err := s.save(p); err != nil {
				return err
			}
		}
		if next.home() == p.home() {
			return s.save(next)
		}
		// The revision reaches beyond the folder in which the proposal was made.
		if err := s.save(next); err != nil {
			return err
		}
		return os.Remove(s.recordPath(next.ID, p.home()))
	})
	if err != nil {
		return nil, err
	}
	return next, nil
}

// rejectUnaccepted records each hunk that is not accepted as rejected, and reports whether any is left.
func rejectUnaccepted(files []*locatedFile) (anyAccepted bool) {
	for _, l := range files {
		for i, h := range l.hunks {
			if h.State == Accepted {
				anyAccepted = true
			} else {
				l.file.Hunks[i].Recorded = Rejected
			}
		}
	}
	return anyAccepted
}

func (s *Store) recordNames() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), recordExt) {
			names = append(names, e.Name())
		}
	}
	return names, nil
}

// loadAll returns the wanted records, newest first.
func (s *Store) loadAll(wanted func(name string) bool) ([]*Proposal, error) {
	names, err := s.recordNames()
	errs := []error{err}
	var all []*Proposal
	for _, name := range names {
		if !wanted(name) {
			continue
		}
		p, err := load(filepath.Join(s.dir, name))
		switch {
		case err == nil:
			all = append(all, p)
		case !errors.Is(err, fs.ErrNotExist):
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
	p, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", file, err)
	}
	return p, nil
}

func (s *Store) save(p *Proposal) error { return s.write(p, encode(p)) }

// write replaces the record of p.
func (s *Store) write(p *Proposal, record []byte) error {
	if err := atomicfile.Write(s.recordPath(p.ID, p.home()), record); err != nil {
		return fmt.Errorf("storing in %s: %w", s.dir, atomicfile.Cause(err))
	}
	return nil
}
