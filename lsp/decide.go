package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/lsp/review"
	"pillion/lsp/task"
)

// Which proposal a command is about. An editor may have several workspaces, so the choice
// is made here, among the proposals that it shows.

// awaitDecisions returns when the decisions that came earlier have ended.
func (s *server) awaitDecisions(ctx context.Context, earlier <-chan struct{}) error {
	if earlier != nil {
		<-earlier
	}
	return s.publisher.await(ctx, func() bool {
		return !slices.ContainsFunc(s.tasks.All(), func(t *task.Task) bool { return t.Quick() && !t.Concluded })
	})
}

// refreshReviews returns when the reviews are up to date, and hold the proposal with an id if there is one.
func (s *server) refreshReviews(ctx context.Context, id string) error {
	if id != "" && s.reviews.List().Get(id) == nil {
		s.publisher.reload(id)
	}
	return s.publisher.settle(ctx)
}

// leftToTheVerb reports whether a request is to undo the last accept, which another process may
// have made. It then picks that accept's workspace.
func (s *server) leftToTheVerb(verb *commands.Verb, ref *project.HunkRef, r *request) bool {
	if verb.Decides != event.Undone || ref.ID != "" || r.doc != nil && r.doc.Meta != nil {
		return false
	}
	for _, t := range s.tasks.All() {
		if t.Verb.Decides == event.Accepted && r.path == "" {
			r.root = t.Root
		}
	}
	return true
}

// chosen returns the proposal that ref names or, if it names none, that of the diff in
// which the request is made, or the only one that is pending. It writes the choice into ref.
func (s *server) chosen(r *request, ref *project.HunkRef) (*review.Review, error) {
	if d := r.doc; ref.ID == "" && d.Proposal() != "" {
		ref.ID, ref.Revision = d.Meta.Proposal, d.Meta.Revision
	}
	noun := "proposal"
	if ref.ID == "" {
		noun = "pending proposal"
	}
	fitting := slices.DeleteFunc(slices.Clone(s.reviews.List()), func(v *review.Review) bool {
		return !strings.HasPrefix(v.ID, ref.ID) || ref.ID == "" && !v.Pending()
	})
	v, err := only(fitting, noun, ref.ID, func(v *review.Review) (string, string) { return v.ID, v.Summary })
	if err != nil {
		return nil, err
	}
	if err := v.Validate(ref.Choice()); err != nil {
		return nil, err
	}
	ref.ID, ref.Revision = v.ID, v.Revision
	r.root = v.Workspace.Abs(".")
	return v, nil
}

// admit refuses a job on a proposal that the editor's state rules out, and notes the hunks that the user has edited.
func (s *server) admit(verb *commands.Verb, ref *project.HunkRef, r *request) error {
	v, err := s.chosen(r, ref)
	if err != nil {
		return err
	}
	if verb.Decides == event.Accepted || verb.Judges || verb.Revises { // they must be of the text that the user sees
		hunks := ref.Hunks
		if hunks == nil || verb.Revises { // a revision replaces every hunk
			hunks = v.Located.Numbers(review.Pending)
		}
		r.hunkEdits, err = v.EditsInDiff(s.documents.Snapshot(), hunks)
		if err != nil {
			return err
		}
	}
	tasks := s.tasks.All()
	same := slices.IndexFunc(tasks, func(t *task.Task) bool { return !t.Concluded && t.Verb == verb && t.Proposal == v.ID })
	if verb.Revises && same >= 0 {
		return fmt.Errorf("proposal %s is being refined by job %s: wait for it, or cancel it", v.ID, tasks[same].ID)
	}
	return nil
}

// proposalPlace describes the proposal on which a request is made, with the hunk under the cursor in its diff.
func proposalPlace(v *review.Review, r *request) *project.ProposalPlace {
	p := &project.ProposalPlace{HunkRef: project.HunkRef{ID: v.ID}, Summary: v.Summary}
	p.Conflicts = v.Located.Numbers(review.Conflict)
	p.InDiff = r.doc.Proposal() == v.ID
	if !p.InDiff || r.Range == nil {
		return p
	}
	for _, h := range review.Headings(r.doc.Mapper) {
		if h.Line <= r.at.Line && r.at.Line <= h.Last && h.Number <= len(v.Located) {
			p.Hunks = []int{h.Number}
		}
	}
	return p
}
