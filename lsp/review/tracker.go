package review

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/lsp/client"
	"pillion/lsp/document"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/text"
)

// keptReviews is how many proposals with no pending hunk are still followed,
// so that their hunks can be undone from the menu.
const keptReviews = 8

// Tracker follows the proposals of some workspaces. One goroutine calls Update, and any may call List.
type Tracker struct {
	client    *client.Client
	documents *document.Store
	buffers   *workspace.Buffers
	proposals *proposal.Store

	listed  []string // the roots whose proposals have been read
	current atomic.Pointer[List]
}

// NewTracker returns a tracker that has read nothing yet.
func NewTracker(c *client.Client, documents *document.Store, buffers *workspace.Buffers, proposals *proposal.Store) *Tracker {
	return &Tracker{client: c, documents: documents, buffers: buffers, proposals: proposals}
}

// List returns the reviews as of the last Update.
func (t *Tracker) List() List {
	if list := t.current.Load(); list != nil {
		return *list
	}
	return nil
}

// Stale says what an Update has to read anew.
type Stale struct {
	IDs  map[string]bool // these proposals
	All  bool            // every proposal of the roots
	Disk bool            // the files on disk
}

// Reloads reports whether any proposal is to be read.
func (s Stale) Reloads() bool { return s.All || len(s.IDs) > 0 }

// Update brings the reviews up to date, and returns the pending ones that are new since the last time.
func (t *Tracker) Update(roots []string, stale Stale) (arrived List) {
	old := t.List()
	reviews := slices.Clone(old)
	stale.All = stale.All || !slices.Equal(roots, t.listed)
	if stale.Reloads() {
		reviews, t.listed = t.load(reviews, roots, stale), roots
	}
	for i, r := range reviews {
		reviews[i] = t.locate(r, stale.Disk)
	}
	reviews = t.dropSettled(reviews, func(id string) bool { return stale.IDs[id] || old.Get(id) != nil })
	for _, r := range reviews {
		if r.Located == nil {
			r.arrange()
		}
		if r.Pending() && old.Get(r.ID) == nil {
			arrived = append(arrived, r)
		}
	}
	if first := t.current.Swap(&reviews) == nil; first {
		return nil
	}
	return arrived
}

// dropSettled keeps, of the reviews with nothing pending, those whose diff is open and
// the last few that are wanted. So an old one does not come back on being found in the store.
func (t *Tracker) dropSettled(reviews List, wanted func(id string) bool) List {
	shown := map[string]bool{}
	for _, d := range t.documents.Snapshot().ByPath {
		shown[d.Proposal()] = true
	}
	slices.SortStableFunc(reviews, func(a, b *Review) int { return b.loaded.Compare(a.loaded) })
	settled := 0
	reviews = slices.DeleteFunc(reviews, func(r *Review) bool {
		if r.Pending() || shown[r.ID] {
			return false
		}
		if !wanted(r.ID) {
			return true
		}
		settled++
		return settled > keptReviews
	})
	slices.SortStableFunc(reviews, func(a, b *Review) int { return a.Created.Compare(b.Created) })
	return reviews
}

// load reads the stale proposals into reviews.
func (t *Tracker) load(reviews List, roots []string, stale Stale) List {
	spaces := map[string]*workspace.Workspace{} // by the root as proposals name it
	for _, root := range roots {
		if ws, err := workspace.Open(root, workspace.Options{Buffers: t.buffers}); err == nil && spaces[ws.Root()] == nil {
			spaces[ws.Root()] = ws
		}
	}
	reviews = slices.DeleteFunc(reviews, func(r *Review) bool { return spaces[r.Root] == nil })
	for id := range stale.IDs {
		stored, err := t.proposals.Get(id)
		if err == nil {
			reviews = t.put(reviews, stored, spaces, true)
		} else if errors.Is(err, proposal.ErrNotFound) {
			reviews = slices.DeleteFunc(reviews, func(r *Review) bool { return r.ID == id })
		}
	}
	if !stale.All {
		return reviews
	}
	for root := range spaces {
		all, err := t.proposals.List(root)
		if err != nil {
			t.client.ShowMessage(protocol.MessageTypeWarning, err.Error())
		}
		for _, stored := range all {
			reviews = t.put(reviews, stored, spaces, false)
		}
	}
	return reviews
}

// put adds a proposal to reviews, or replaces its review. With changed, its record is known to have changed.
func (t *Tracker) put(reviews List, stored *proposal.Proposal, spaces map[string]*workspace.Workspace, changed bool) List {
	ws := nearestWorkspace(spaces, stored)
	if ws == nil {
		return reviews
	}
	stored, _ = stored.Within(ws.Root())
	r := &Review{Proposal: stored, Workspace: ws, Tests: commands.TestsFor(stored), loaded: time.Now()}
	was := reviews.Get(stored.ID)
	if was == nil {
		r.At = t.documents.NewAnchor(document.Place{})
		return append(reviews, r)
	}
	r.At = was.At
	if !changed {
		r.loaded = was.loaded
	}
	if was.Revision == r.Revision && was.Root == r.Root {
		r.diff = was.diff
	}
	reviews[slices.Index(reviews, was)] = r
	return reviews
}

// nearestWorkspace returns the innermost of the workspaces in which a proposal was made, or nil.
func nearestWorkspace(spaces map[string]*workspace.Workspace, p *proposal.Proposal) *workspace.Workspace {
	nearest := ""
	for root := range spaces {
		if _, within := p.Within(root); within && len(root) > len(nearest) {
			nearest = root
		}
	}
	return spaces[nearest]
}

// Reanchor keeps each proposal's marker on the comment that asked for it, which
// following the typing does not do across a restart, a reopening or an undo.
func (t *Tracker) Reanchor() {
	for _, r := range t.List() {
		if c := r.Comment; c != nil && r.Pending() && r.Located.Numbers(Accepted) == nil {
			anchorAtComment(r.At, c, t.documents.Get(c.Path))
		}
		// With no file yet to mark, a proposal would not show at all.
		onlyCreates := !slices.ContainsFunc(r.Located, func(h Hunk) bool { return h.Kind != proposal.Create })
		if r.At.Place().Path == "" && onlyCreates {
			r.At.MoveTo(t.documents.Active())
		}
	}
}

func anchorAtComment(anchor *document.Anchor, c *proposal.Comment, d *document.Document) {
	if d == nil {
		return
	}
	if anchor.Place().Path != d.Path {
		anchor.MoveTo(document.Place{Path: d.Path, Line: c.Line - 1})
	}
	first, _, _ := strings.Cut(text.LF(c.Text), "\n")
	if strings.Contains(d.Line(anchor.Place().Line), first) {
		return
	}
	if i := strings.Index(d.Text, c.Text); i >= 0 {
		anchor.MoveTo(document.Place{Path: d.Path, Line: d.LineAt(i)})
	}
}
