package lsp

import (
	"errors"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"pillion/workspace"
	"pillion/workspace/proposal"
)

// keptReviews is how many proposals with no pending hunk are still followed,
// so that their hunks can be undone from the menu.
const keptReviews = 8

// updateReviews brings the reviews up to date. It reads anew the proposals with
// the given ids, where "" means every one in the roots.
func (s *server) updateReviews(ids map[string]bool, disk bool) []*review {
	s.mu.Lock()
	old, roots := s.reviews, s.roots
	s.mu.Unlock()
	reviews := slices.Clone(old)
	if len(ids) > 0 {
		reviews = s.loadReviews(reviews, roots, ids)
	}
	for i, r := range reviews {
		if reviews[i] = s.locate(r, disk); reviews[i] != r {
			reviews[i].hunks = nil
		}
	}

	// Of those with nothing pending, keep the last few, but do not bring back
	// old ones on finding them in the store.
	s.mu.Lock()
	shown := map[string]bool{}
	for _, d := range s.documents {
		if d.about != nil {
			shown[d.about.Proposal] = true
		}
	}
	s.mu.Unlock()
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

// loadReviews reads proposals from the store into reviews.
func (s *server) loadReviews(reviews []*review, roots []string, ids map[string]bool) []*review {
	spaces := map[string]*workspace.Workspace{} // by the root as proposals name it
	for _, root := range roots {
		if ws, err := workspace.Open(root, workspace.Options{Buffers: s.buffers}); err == nil {
			spaces[ws.Root()] = ws
		}
	}
	reviews = slices.DeleteFunc(reviews, func(r *review) bool { return spaces[r.Root] == nil })
	put := func(p *proposal.Proposal) {
		if spaces[p.Root] == nil {
			return
		}
		r := &review{Proposal: p, ws: spaces[p.Root], at: &place{}, loaded: time.Now()}
		i := slices.IndexFunc(reviews, func(r *review) bool { return r.ID == p.ID })
		if i < 0 {
			reviews = append(reviews, r)
			return
		}
		if r.at = reviews[i].at; !ids[p.ID] {
			r.loaded = reviews[i].loaded
		}
		reviews[i] = r
	}
	for id := range ids {
		if id == "" {
			continue
		}
		p, err := s.service.Proposals.Get(id)
		if err == nil {
			put(p)
		} else if errors.Is(err, proposal.ErrNotFound) {
			reviews = slices.DeleteFunc(reviews, func(r *review) bool { return r.ID == id })
		}
	}
	if !ids[""] {
		return reviews
	}
	for root := range spaces {
		all, err := s.service.Proposals.List(root)
		if err != nil {
			s.say(protocol.MessageTypeWarning, err.Error())
		}
		for _, p := range all {
			put(p)
		}
	}
	return reviews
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
		if p.loadedOnce && !slices.ContainsFunc(p.tasks, func(t *task) bool { return !t.concluded || t.proposal == r.ID }) {
			arrived = append(arrived, r)
		}
	}
	for _, r := range reviews {
		// With no file yet to mark, a proposal would not show at all.
		if r.at.path == "" && !slices.ContainsFunc(r.hunks, func(h hunk) bool { return h.kind != "create" }) {
			*r.at = p.active
		}
	}
	p.loadedOnce = true
	return arrived
}
