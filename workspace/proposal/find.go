package proposal

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"pillion/workspace"
)

// Errors of finding a proposal.
var (
	ErrNotFound  = errors.New("no such proposal")
	ErrElsewhere = errors.New("belongs to the workspace")
	ErrStale     = errors.New("has been revised since; review it again")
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

// Choice picks hunks of a proposal.
type Choice struct {
	Revision int   // refused with ErrStale unless current; 0 means any
	Hunks    []int // none means all that the step can act on
}

// Validate refuses a choice that is about another revision of p, or names a hunk that p lacks.
func (p *Proposal) Validate(c Choice) error {
	if c.Revision != 0 && c.Revision != p.Revision {
		return fmt.Errorf("proposal %s %w (this was revision %d, and it is at %d)", p.ID, ErrStale, c.Revision, p.Revision)
	}
	total := p.Hunks()
	for _, n := range c.Hunks {
		if n < 1 || n > total {
			return fmt.Errorf("proposal %s has no hunk %d; it has %s", p.ID, n, count(total, "hunk"))
		}
	}
	return nil
}

// Find returns the proposal of ws whose id starts with prefix, or with an empty
// prefix its only pending one. It checks the choice against that proposal.
func (s *Store) Find(ws *workspace.Workspace, prefix string, c Choice) (*Proposal, error) {
	p, err := s.named(ws, prefix)()
	if err != nil {
		return nil, err
	}
	if err := p.Validate(c); err != nil {
		return nil, err
	}
	return p, nil
}

// Choose is Find among proposals that are already in memory. pending says which are pending.
func Choose(all []*Proposal, pending func(*Proposal) bool, prefix string, c Choice) (*Proposal, error) {
	fitting := slices.DeleteFunc(slices.Clone(all), func(p *Proposal) bool {
		if prefix == "" {
			return !pending(p)
		}
		return !strings.HasPrefix(p.ID, strings.ToLower(prefix))
	})
	switch {
	case len(fitting) > 1:
		return nil, &SeveralError{fitting}
	case len(fitting) == 0 && prefix == "":
		return nil, fmt.Errorf("%w: none is pending", ErrNotFound)
	case len(fitting) == 0:
		return nil, fmt.Errorf("%w: %q; `pillion proposal list` shows them", ErrNotFound, prefix)
	}
	if err := fitting[0].Validate(c); err != nil {
		return nil, err
	}
	return fitting[0], nil
}

// Get returns the proposal, of any workspace, whose id starts with prefix. Its
// Root is the folder in which it was made; see Proposal.Within.
func (s *Store) Get(prefix string) (*Proposal, error) {
	found, err := s.loadAll(func(name string) bool { return prefix != "" && strings.HasPrefix(name, strings.ToLower(prefix)) })
	if err != nil && len(found) < 2 {
		return nil, err
	}
	return Choose(found, nil, prefix, Choice{})
}

// List returns the proposals that were made in a workspace.Workspace.Root or
// below it, newest first, as Proposal.Within gives them. With an error, which
// names the records that could not be read, it returns the rest.
func (s *Store) List(root string) ([]*Proposal, error) {
	all, err := s.loadAll(func(name string) bool { return s.madeWithin(root, name) })
	for i, p := range all {
		all[i] = p.relativeTo(root)
	}
	return all, err
}

// Only returns the one pending proposal of ws, or ErrNotFound or a *SeveralError.
func (s *Store) Only(ws *workspace.Workspace) (*Proposal, error) {
	all, listErr := s.List(ws.Root())
	dirty := s.dirtyElsewhere()
	pending := func(p *Proposal) bool { return Summarize(hunksOf(p.locate(ws, dirty))) == Pending }
	p, err := Choose(all, pending, "", Choice{})
	if errors.Is(err, ErrNotFound) {
		return nil, errors.Join(fmt.Errorf("%w in %s", err, ws.Root()), listErr)
	}
	return p, err
}

// finder loads the proposal that a step is about, as its workspace sees it.
type finder func() (*Proposal, error)

// named finds a proposal of ws by id, or without one the only pending proposal.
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
		p, err := s.Get(id)
		if err != nil {
			return nil, err
		}
		return p.in(ws)
	}
}
