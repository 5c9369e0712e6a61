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

// Choice picks hunks of a proposal.
type Choice struct {
	Revision int   // refused with ErrStale unless current; 0 means any
	Hunks    []int // none means all that the step can act on
}

// Decision is what Accept, Reject or Undo did.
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

func (e *ConflictError) Error() string {
	const most = 5
	where := strings.Join(e.where[:min(len(e.where), most)], ", ")
	if len(e.where) > most {
		where += fmt.Sprintf(" and %d more", len(e.where)-most)
	}
	return fmt.Sprintf("proposal %s conflicts with later changes at %s; nothing was changed", e.ID, where)
}

// Accept merges hunks into the files as they are now and hands the result to
// the applier: all of them, or with a *ConflictError none. An empty id means
// the workspace's only pending proposal. A rejected hunk is taken if it is named.
func (s *Store) Accept(ctx context.Context, ws *workspace.Workspace, id string, c Choice, a Applier) (Decision, error) {
	return s.decide(ctx, ws, s.named(ws, id), &c, Accepted, a)
}

// Reject marks pending hunks as unwanted. It changes no file.
func (s *Store) Reject(ctx context.Context, ws *workspace.Workspace, id string, c Choice) (Decision, error) {
	return s.decide(ctx, ws, s.named(ws, id), &c, Rejected, nil)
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
	return s.decide(ctx, ws, find, &c, Pending, a)
}

// LastAccept returns the hunks of the latest accept in ws that still stands.
func (s *Store) LastAccept(ws *workspace.Workspace) (last *Proposal, hunks []int, err error) {
	all, err := s.List(ws.Root())
	latest := func(p *Proposal) (at time.Time) {
		for _, f := range p.Files {
			for _, h := range f.Hunks {
				if h.AcceptedAt.After(at) {
					at = h.AcceptedAt
				}
			}
		}
		return at
	}
	slices.SortFunc(all, func(a, b *Proposal) int { return latest(b).Compare(latest(a)) })
	dirty := s.dirtyElsewhere()
	var at time.Time
	for _, p := range all {
		if !latest(p).After(at) {
			break
		}
		for _, v := range look(ws, p, dirty) {
			for i, h := range v.file.Hunks {
				if v.hunks[i].State != Accepted || h.AcceptedAt.IsZero() || h.AcceptedAt.Before(at) {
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

// decide brings the chosen hunks to the state goal. find may choose them.
func (s *Store) decide(ctx context.Context, ws *workspace.Workspace, find finder, c *Choice, goal State, a Applier) (d Decision, err error) {
	d.Proposal, err = s.update(ctx, ws, find, c.Revision, func(p *Proposal) error {
		dirty := s.dirtyElsewhere()
		views := look(ws, p, dirty)
		picked, err := pick(p, views, c.Hunks, goal)
		if err != nil {
			return err
		}
		// The comment goes with any accept, and comes back with the last undo.
		comment := goal == Accepted || goal == Pending && !acceptsRemain(views, picked)

		was, now := encode(p), time.Now().UTC()
		target := &target{s, ws, dirty}
		var changes []FileOp
		for _, v := range views {
			count := len(d.Hunks)
			for i := range v.file.Hunks {
				h := &v.file.Hunks[i]
				if picked[h.Number] {
					h.Recorded, h.AcceptedAt, d.Hunks = goal, now, append(d.Hunks, h.Number)
				} else if !v.unsaved && goal != Rejected {
					h.Recorded = v.hunks[i].State
				}
				if h.Recorded != Accepted {
					h.AcceptedAt = time.Time{}
				}
			}
			if len(d.Hunks) > count {
				d.Paths = append(d.Paths, v.file.Path)
				if v.unsaved && goal != Rejected {
					return &DirtyError{v.now.Path}
				}
			}
			if goal != Rejected && !v.unsaved {
				r := v.merge(func(n int) bool { return picked[n] }, goal == Accepted, comment)
				v.record(r)
				changes = append(changes, target.changes(v, r, goal == Accepted)...)
			}
		}
		// The record goes first. If the files are never changed, their content
		// says so; the other way round, undo would not know of this accept.
		if err := s.save(p); err != nil || len(changes) == 0 {
			return err
		}
		slices.SortStableFunc(changes, func(a, b FileOp) int { return a.rank() - b.rank() })
		if err = a.Apply(ctx, changes); err != nil {
			_ = s.write(s.recordPath(p.ID, p.Root), was...) // as above, content decides if this fails
		}
		// Whoever has the lock next must know of the buffers that this has left unsaved.
		_ = s.publish() // PublishDirty tries too, and reports
		return err
	})
	if err != nil {
		return Decision{}, err
	}
	return d, nil
}

// acceptsRemain reports whether any accept stands once the given hunks are
// undone. A hunk that the user typed by hand is none.
func acceptsRemain(views []*view, undone map[int]bool) bool {
	for _, v := range views {
		for i, h := range v.file.Hunks {
			if v.hunks[i].State == Accepted && !h.AcceptedAt.IsZero() && !undone[h.Number] {
				return true
			}
		}
	}
	return false
}

// pick returns the hunks that have to change state to reach goal.
func pick(p *Proposal, views []*view, numbers []int, goal State) (map[int]bool, error) {
	chosen, err := p.chosen(numbers)
	if err != nil {
		return nil, err
	}
	from := Pending
	if goal == Pending {
		from = Accepted
	}
	picked, conflict := map[int]bool{}, &ConflictError{ID: p.ID}
	var idle []string
	for _, v := range views {
		for _, h := range v.hunks {
			switch {
			case chosen != nil && !chosen[h.Number]:
			case h.State != from && (chosen == nil || h.State != Rejected || goal != Accepted):
				idle = append(idle, fmt.Sprintf("hunk %d is %s", h.Number, h.State))
			case h.Conflict && goal != Rejected:
				conflict.Hunks, conflict.where = append(conflict.Hunks, h.Number), append(conflict.where, v.describe(h))
			default:
				picked[h.Number], conflict.Rest = true, append(conflict.Rest, h.Number)
			}
		}
	}
	switch {
	case len(conflict.Hunks) > 0:
		return nil, conflict
	case len(picked) > 0:
		return picked, nil
	case chosen == nil:
		return nil, fmt.Errorf("%w: proposal %s has no %s hunk", ErrNothing, p.ID, from)
	}
	return nil, fmt.Errorf("%w: in proposal %s, %s", ErrNothing, p.ID, strings.Join(idle[:min(len(idle), 5)], ", "))
}

// describe names a hunk that is in conflict.
func (v *view) describe(h HunkStatus) string {
	where := h.Path
	switch kind := v.file.Hunks[h.Number-v.hunks[0].Number].Kind; {
	case v.err != nil:
		where = v.err.Error()
	case !v.now.Exists:
		where += " is gone"
	case kind == Move:
		where = v.file.From + " and " + v.file.Path + " both exist"
	case kind == Edit:
		where += ":" + strconv.Itoa(h.Line+1)
	default:
		where += " has changed"
	}
	return fmt.Sprintf("hunk %d (%s)", h.Number, where)
}
