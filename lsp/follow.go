package lsp

import (
	"errors"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/text"
)

// keptReviews is how many proposals with no pending hunk are still followed,
// so that their hunks can be undone from the menu.
const keptReviews = 8

// updateReviews brings the reviews up to date. It reads anew the proposals with
// the given ids, where "" means every one in the roots.
func (p *publisher) updateReviews(ids map[string]bool, disk bool) []*review {
	p.mu.Lock()
	old, roots := p.reviews, p.followedRoots()
	p.mu.Unlock()
	reviews := slices.Clone(old)
	if len(ids) > 0 || !slices.Equal(roots, p.listed) {
		reviews, p.listed = p.loadReviews(reviews, roots, ids), roots
	}
	for i, r := range reviews {
		if reviews[i] = p.locate(r, disk); reviews[i] != r {
			reviews[i].hunks = nil
		}
	}

	// Of those with nothing pending, keep the last few, but do not bring back
	// old ones on finding them in the store.
	p.mu.Lock()
	shown := map[string]bool{}
	for _, d := range p.documents {
		if d.about != nil {
			shown[d.about.Proposal] = true
		}
	}
	p.mu.Unlock()
	slices.SortStableFunc(reviews, func(a, b *review) int { return b.loaded.Compare(a.loaded) })
	settled := 0
	reviews = slices.DeleteFunc(reviews, func(r *review) bool {
		if r.pending() || shown[r.ID] {
			return false
		}
		if !ids[r.ID] && !slices.ContainsFunc(old, func(o *review) bool { return o.ID == r.ID }) {
			return true
		}
		settled++
		return settled > keptReviews
	})
	slices.SortStableFunc(reviews, func(a, b *review) int { return a.Created.Compare(b.Created) })
	for _, r := range reviews {
		if r.hunks == nil {
			r.arrange()
		}
	}
	return reviews
}

// loadReviews reads into reviews the proposals with the given ids, and all of them
// if the roots have changed.
func (p *publisher) loadReviews(reviews []*review, roots []string, ids map[string]bool) []*review {
	spaces := map[string]*workspace.Workspace{} // by the root as proposals name it
	var unread []string
	for _, root := range roots {
		if ws, err := workspace.Open(root, workspace.Options{Buffers: p.buffers}); err == nil && spaces[ws.Root()] == nil {
			spaces[ws.Root()] = ws
			if ids[""] || !slices.Equal(p.listed, roots) {
				unread = append(unread, ws.Root())
			}
		}
	}
	reviews = slices.DeleteFunc(reviews, func(r *review) bool { return spaces[r.Root] == nil })
	put := func(stored *proposal.Proposal) {
		ws := nearestWorkspace(spaces, stored)
		if ws == nil {
			return
		}
		stored, _ = stored.Within(ws.Root())
		r := &review{Proposal: stored, ws: ws, at: &place{}, loaded: time.Now(), tests: commands.TestsFor(stored)}
		i := slices.IndexFunc(reviews, func(r *review) bool { return r.ID == stored.ID })
		if i < 0 {
			reviews = append(reviews, r)
			return
		}
		was := reviews[i]
		r.at = was.at
		if !ids[stored.ID] {
			r.loaded = was.loaded
		}
		if was.Revision == r.Revision && was.Root == r.Root {
			r.diff, r.lines = was.diff, was.lines
		}
		reviews[i] = r
	}
	for id := range ids {
		if id == "" {
			continue
		}
		stored, err := p.service.Proposals.Get(id)
		if err == nil {
			put(stored)
		} else if errors.Is(err, proposal.ErrNotFound) {
			reviews = slices.DeleteFunc(reviews, func(r *review) bool { return r.ID == id })
		}
	}
	for _, root := range unread {
		all, err := p.service.Proposals.List(root)
		if err != nil {
			p.say(protocol.MessageTypeWarning, err.Error())
		}
		for _, stored := range all {
			put(stored)
		}
	}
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

// install makes reviews the current ones, and returns those that other
// processes have just made. The caller holds s.mu.
func (p *publisher) install(reviews []*review) (arrived []*review) {
	old := p.reviews
	p.reviews = reviews
	for _, r := range reviews {
		if !r.pending() || slices.ContainsFunc(old, func(o *review) bool { return o.ID == r.ID }) {
			continue
		}
		if p.loadedOnce && !slices.ContainsFunc(p.tasks, func(t *task) bool { return t.mayHaveMade(r) }) {
			arrived = append(arrived, r)
		}
	}
	p.loadedOnce = true
	return arrived
}

// anchor keeps a proposal's marker on the comment that asked for it, which
// following the typing does not do across a restart, a reopening or an undo.
// The caller holds s.mu.
func (s *server) anchor(r *review) {
	if c := r.Comment; c != nil && r.pending() && numbers(r.hunks, "accepted") == nil && s.documents[c.Path] != nil {
		d := s.documents[c.Path]
		if r.at.path != d.path {
			*r.at = place{d.path, c.Line - 1}
		}
		first, _, _ := strings.Cut(text.LF(c.Text), "\n")
		if !strings.Contains(d.Line(r.at.line), first) {
			if i := strings.Index(d.Text, c.Text); i >= 0 {
				r.at.line = d.LineAt(i)
			}
		}
	}
	// With no file yet to mark, a proposal would not show at all.
	if r.at.path == "" && !slices.ContainsFunc(r.hunks, func(h hunk) bool { return h.kind != proposal.Create }) {
		*r.at = s.active
	}
}
