package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/workspace/proposal"
)

// Which proposal a command is about. An editor may have several workspaces, so the choice
// is made here, among the proposals that it shows.

// awaitDecisions returns when the decisions that came earlier have ended.
func (s *server) awaitDecisions(ctx context.Context, earlier <-chan struct{}) error {
	if earlier != nil {
		<-earlier
	}
	return s.publisher.await(ctx, func() bool {
		return !slices.ContainsFunc(s.tasks, func(t *task) bool { return t.quick() && !t.concluded })
	})
}

// refreshReviews returns when the reviews are up to date, and hold the proposal with an id if there is one.
func (s *server) refreshReviews(ctx context.Context, id string) error {
	s.mu.Lock()
	if id != "" && s.reviewOf(id) == nil {
		s.publisher.reload(id)
	}
	s.mu.Unlock()
	return s.publisher.settle(ctx)
}

// leftToTheVerb reports whether a request is to undo the last accept, which another process may
// have made. It then picks that accept's workspace. The caller holds s.mu, as for all below.
func (s *server) leftToTheVerb(verb *commands.Verb, ref *project.HunkRef, r *request) bool {
	if verb.Decides != event.Undone || ref.ID != "" || r.doc != nil && r.doc.about != nil {
		return false
	}
	for _, t := range s.tasks {
		if t.verb.Decides == event.Accepted && r.path == "" {
			r.root = t.root
		}
	}
	return true
}

// chosen returns the proposal that ref names or, if it names none, that of the diff in
// which the request is made, or the only one that is pending. It writes the choice into ref.
func (s *server) chosen(r *request, ref *project.HunkRef) (*review, error) {
	if d := r.doc; ref.ID == "" && d != nil && d.about != nil && d.about.Proposal != "" {
		ref.ID, ref.Revision = d.about.Proposal, d.about.Revision
	}
	noun := "proposal"
	if ref.ID == "" {
		noun = "pending proposal"
	}
	fitting := slices.DeleteFunc(slices.Clone(s.reviews), func(v *review) bool {
		return !strings.HasPrefix(v.ID, ref.ID) || ref.ID == "" && !v.pending()
	})
	v, err := only(fitting, noun, ref.ID, func(v *review) (string, string) { return v.ID, v.Summary })
	if err != nil {
		return nil, err
	}
	if err := v.Validate(ref.Choice()); err != nil {
		return nil, err
	}
	ref.ID, ref.Revision = v.ID, v.Revision
	r.root = v.ws.Abs(".")
	return v, nil
}

// admit refuses a job on a proposal that the editor's state rules out.
func (s *server) admit(verb *commands.Verb, ref *project.HunkRef, r *request) error {
	v, err := s.chosen(r, ref)
	if err != nil {
		return err
	}
	if verb.Decides == event.Accepted {
		hunks := ref.Hunks
		if hunks == nil {
			hunks = numbers(v.hunks, "pending")
		}
		if edited := s.editedInDiff(v, hunks); edited != nil {
			return fmt.Errorf("undo your edit to %s in the diff: it is no part of the proposal. "+
				`Accept and then edit the file, or ask on a "pillion:" line`, commands.HunkList(edited))
		}
	}
	same := slices.IndexFunc(s.tasks, func(t *task) bool { return !t.concluded && t.verb == verb && t.Proposal == v.ID })
	if verb.Revises && same >= 0 {
		return fmt.Errorf("proposal %s is being refined by job %s: wait for it, or cancel it", v.ID, s.tasks[same].ID)
	}
	return nil
}

// proposalPlace describes the proposal on which a request is made, with the hunk under the cursor in its diff.
func (s *server) proposalPlace(v *review, r *request) *project.ProposalPlace {
	p := &project.ProposalPlace{HunkRef: project.HunkRef{ID: v.ID}, Summary: v.Summary, Conflicts: numbers(v.hunks, "conflict")}
	p.InDiff = r.doc != nil && r.doc.about != nil && r.doc.about.Proposal == v.ID
	if !p.InDiff || r.Range == nil {
		return p
	}
	for _, h := range r.doc.hunkHeadings() {
		if h.line <= r.at.line && r.at.line <= h.last && h.number <= len(v.hunks) {
			p.Hunks = []int{h.number}
		}
	}
	return p
}

// pendingAt returns the proposals that have a pending hunk on some lines of a file.
func (s *server) pendingAt(path string, first, last int) (found []*review) {
	for _, r := range s.reviews {
		if slices.ContainsFunc(r.byPath[path], func(h hunk) bool {
			top, bottom := s.linesNow(r, h)
			return h.State == proposal.Pending && top <= last && first <= bottom
		}) {
			found = append(found, r)
		}
	}
	return found
}
