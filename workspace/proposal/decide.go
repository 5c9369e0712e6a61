package proposal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pillion/workspace"
)

// Decision is what Accept, Reject, Reopen or Undo did.
type Decision struct {
	Proposal *Proposal // as it is stored now
	Hunks    []int     // those that changed state
	Paths    []string  // their files, relative to the root
}

// ErrNothing is the error of a step that finds no hunk to act on.
var ErrNothing = errors.New("nothing to do")

// ConflictError says that hunks overlap what has been edited since. Nothing was applied.
type ConflictError struct {
	ID    string
	Hunks []int // in conflict
	Rest  []int // the others that were chosen, which would apply
	where []string
}

// maxNamed is how many hunks an error names.
const maxNamed = 5

func (e *ConflictError) Error() string {
	return fmt.Sprintf("proposal %s conflicts with later changes at %s; nothing was changed", e.ID, firstOf(e.where, maxNamed))
}

// step is a decision's move from one state to another.
type step struct{ from, to State }

var (
	accepting = step{Pending, Accepted}
	rejecting = step{Pending, Rejected}
	undoing   = step{Accepted, Pending}
	reopening = step{Rejected, Pending}
)

func (s step) changesFiles() bool { return s == accepting || s == undoing }

// Accept merges hunks into the files as they are now and hands the result to
// the applier: all of them, or with a *ConflictError none. An empty id means
// the workspace's only pending proposal. A rejected hunk is taken if it is named.
func (s *Store) Accept(ctx context.Context, ws *workspace.Workspace, id string, c Choice, a Applier) (Decision, error) {
	return s.decide(ctx, ws, s.named(ws, id), &c, accepting, a)
}

// Reject marks pending hunks as unwanted. It changes no file.
func (s *Store) Reject(ctx context.Context, ws *workspace.Workspace, id string, c Choice) (Decision, error) {
	return s.decide(ctx, ws, s.named(ws, id), &c, rejecting, nil)
}

// Reopen takes a rejection back, so that the hunks are pending again. It changes
// no file. An empty id means the workspace's newest proposal with a rejected hunk.
func (s *Store) Reopen(ctx context.Context, ws *workspace.Workspace, id string, c Choice) (Decision, error) {
	find := s.named(ws, id)
	if id == "" {
		find = func() (*Proposal, error) { return s.newestRejected(ws) }
	}
	return s.decide(ctx, ws, find, &c, reopening, nil)
}

func (s *Store) newestRejected(ws *workspace.Workspace) (*Proposal, error) {
	all, err := s.List(ws.Root())
	for _, p := range all {
		if p.anyRecorded(Rejected) {
			return p, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("%w: no hunk has been rejected in %s", ErrNothing, ws.Root()), err)
}

// Undo takes accepted hunks back through the same merge as Accept, and they are
// pending again. An empty id means the workspace's last accept.
func (s *Store) Undo(ctx context.Context, ws *workspace.Workspace, id string, c Choice, a Applier) (Decision, error) {
	find := s.named(ws, id)
	if id == "" {
		find = func() (*Proposal, error) {
			p, hunks, err := s.LastAccept(ws)
			if len(c.Hunks) == 0 {
				c.Hunks = hunks
			}
			return p, err
		}
	}
	return s.decide(ctx, ws, find, &c, undoing, a)
}

// LastAccept returns the hunks of the latest accept in ws that still stands.
func (s *Store) LastAccept(ws *workspace.Workspace) (last *Proposal, hunks []int, err error) {
	all, err := s.List(ws.Root())
	slices.SortFunc(all, func(a, b *Proposal) int { return b.lastAcceptedAt().Compare(a.lastAcceptedAt()) })
	dirty := s.dirtyElsewhere()
	var at time.Time
	for _, p := range all {
		if !p.lastAcceptedAt().After(at) {
			break
		}
		for _, l := range p.locate(ws, dirty) {
			for i, h := range l.file.Hunks {
				if !l.acceptStands(i) || h.AcceptedAt.Before(at) {
					continue
				}
				if h.AcceptedAt.After(at) {
					last, hunks, at = p, nil, h.AcceptedAt
				}
				hunks = append(hunks, h.Number)
			}
		}
	}
	if last == nil {
		return nil, nil, errors.Join(fmt.Errorf("%w: no accepted hunk is left to undo in %s", ErrNothing, ws.Root()), err)
	}
	return last, hunks, nil
}

func (p *Proposal) lastAcceptedAt() time.Time {
	var at time.Time
	for _, f := range p.Files {
		for _, h := range f.Hunks {
			if h.AcceptedAt.After(at) {
				at = h.AcceptedAt
			}
		}
	}
	return at
}

// acceptStands reports whether hunk i was accepted and is still in the file. One that the user typed by hand was not.
func (l *locatedFile) acceptStands(i int) bool {
	return l.hunks[i].State == Accepted && !l.file.Hunks[i].AcceptedAt.IsZero()
}

// decide takes the chosen hunks through a step. find may choose them.
func (s *Store) decide(ctx context.Context, ws *workspace.Workspace, find finder, c *Choice, st step, a Applier) (Decision, error) {
	var d Decision
	p, err := s.update(ctx, ws, find, c.Revision, func(p *Proposal) error {
		t := &target{s, ws, s.dirtyElsewhere()}
		files := p.locate(ws, t.dirty)
		picked, err := pick(p, files, c.Hunks, st)
		if err != nil {
			return err
		}
		undecided := encode(p)
		var ops []FileOp
		if st.changesFiles() {
			ops, err = t.plan(files, picked, st == accepting)
			if err != nil {
				return err
			}
		}
		d = recordDecision(files, picked, st)
		// The record goes first. If the files are never changed, their content
		// says so; the other way round, undo would not know of this accept.
		if err := s.save(p); err != nil || len(ops) == 0 {
			return err
		}
		err = a.Apply(ctx, ops)
		if err != nil {
			_ = s.write(p, undecided) // as above, content decides if this fails
		}
		s.trees.clear()
		// Whoever has the lock next must know of the buffers that this has left unsaved.
		_ = s.publish() // PublishDirty tries too, and reports
		return err
	})
	if err != nil {
		return Decision{}, err
	}
	d.Proposal = p
	return d, nil
}

// plan merges the picked hunks into their files, forward or back, and returns the ops that bring that about.
func (t *target) plan(files []*locatedFile, picked hunkSet, forward bool) ([]FileOp, error) {
	// The comment goes with any accept, and comes back with the last undo.
	withComment := forward || !acceptsRemain(files, picked)
	var ops []FileOp
	for _, l := range files {
		if l.unsaved {
			if slices.ContainsFunc(l.hunks, func(h HunkStatus) bool { return picked[h.Number] }) {
				return nil, &DirtyError{l.now.Path}
			}
			continue
		}
		m := l.merge(picked, forward, withComment)
		// A proposal made from an editor's buffer is in UTF-8, whatever the file on disk is in.
		if forward && !l.file.Before.Legacy() && l.lines != nil {
			if err := workspace.CheckEncoding(l.now.Path, l.now.Content, m.content); err != nil {
				return nil, fmt.Errorf("%w; %w", err, ErrNothingChanged)
			}
		}
		l.record(m)
		ops = append(ops, t.ops(l, m, forward)...)
	}
	slices.SortStableFunc(ops, func(a, b FileOp) int { return a.rank() - b.rank() })
	if forward {
		t.pruneEmptied(ops)
	}
	return ops, nil
}

// recordDecision gives the picked hunks their new state. After a merge, the others are recorded as their text shows them.
func recordDecision(files []*locatedFile, picked hunkSet, st step) Decision {
	var d Decision
	now := time.Now().UTC()
	for _, l := range files {
		earlier := len(d.Hunks)
		for i := range l.file.Hunks {
			h := &l.file.Hunks[i]
			switch {
			case picked[h.Number]:
				h.Recorded, h.AcceptedAt = st.to, now
				d.Hunks = append(d.Hunks, h.Number)
			case st.changesFiles() && !l.unsaved:
				h.Recorded = l.hunks[i].State
			}
			if h.Recorded != Accepted {
				h.AcceptedAt = time.Time{}
			}
		}
		if len(d.Hunks) > earlier {
			d.Paths = append(d.Paths, l.file.Path)
		}
	}
	return d
}

// acceptsRemain reports whether any accept stands once the given hunks are undone.
func acceptsRemain(files []*locatedFile, undone hunkSet) bool {
	for _, l := range files {
		for i, h := range l.hunks {
			if l.acceptStands(i) && !undone[h.Number] {
				return true
			}
		}
	}
	return false
}

// pick returns the hunks, of those with the given numbers or else of all, that a step acts on.
func pick(p *Proposal, files []*locatedFile, numbers []int, st step) (hunkSet, error) {
	if err := p.Validate(Choice{Hunks: numbers}); err != nil {
		return nil, err
	}
	chosen := newHunkSet(numbers)
	conflict := &ConflictError{ID: p.ID}
	var idle []string
	for _, l := range files {
		for i, h := range l.hunks {
			acceptedByName := st == accepting && h.State == Rejected && chosen[h.Number]
			switch {
			case chosen != nil && !chosen[h.Number]:
			case h.State != st.from && !acceptedByName:
				idle = append(idle, fmt.Sprintf("hunk %d is %s", h.Number, h.State))
			case h.Conflict && st.changesFiles():
				conflict.Hunks = append(conflict.Hunks, h.Number)
				conflict.where = append(conflict.where, l.describeConflict(i))
			default:
				conflict.Rest = append(conflict.Rest, h.Number)
			}
		}
	}
	switch {
	case len(conflict.Hunks) > 0:
		return nil, conflict
	case len(conflict.Rest) > 0:
		return newHunkSet(conflict.Rest), nil
	case chosen == nil:
		return nil, fmt.Errorf("%w: proposal %s has no %s hunk", ErrNothing, p.ID, st.from)
	}
	return nil, fmt.Errorf("%w: in proposal %s, %s", ErrNothing, p.ID, firstOf(idle, maxNamed))
}

// describeConflict names hunk i and what has happened to it.
func (l *locatedFile) describeConflict(i int) string {
	h := l.hunks[i]
	where := h.Path
	switch kind := l.file.Hunks[i].Kind; {
	case l.err != nil:
		where = l.err.Error()
	case !l.now.Exists:
		where += " is gone"
	case kind == Move:
		where = l.file.From + " and " + l.file.Path + " both exist"
	case kind == Edit:
		where += ":" + strconv.Itoa(h.Line+1)
	default:
		where += " has changed"
	}
	return fmt.Sprintf("hunk %d (%s)", h.Number, where)
}

// firstOf lists at most n items, and counts the rest.
func firstOf(items []string, n int) string {
	if len(items) <= n {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:n], ", "), len(items)-n)
}
