package marker

import (
	"slices"

	"go.lsp.dev/protocol"

	"pillion/lsp/review"
	"pillion/lsp/task"
)

// What a chat document shows of the scene.

// Running returns the tasks of a conversation that have not ended, oldest first.
func (s *Scene) Running(session string) []*task.Task {
	return slices.DeleteFunc(slices.Clone(s.Tasks), func(t *task.Task) bool {
		return t.Concluded || t.Quick() || t.Session != session || session == ""
	})
}

// Pending returns the proposals of a conversation that are yet to be decided, oldest first.
func (s *Scene) Pending(session string) review.List {
	return slices.DeleteFunc(s.proposalsOf(session), func(r *review.Review) bool { return !r.Pending() })
}

func (s *Scene) proposalsOf(session string) review.List {
	return slices.DeleteFunc(slices.Clone(s.Reviews), func(r *review.Review) bool { return r.Session != session || session == "" })
}

// ConversationActions returns what can be done with a conversation's proposals, and about its last job.
func (s *Scene) ConversationActions(session string) (actions []protocol.Command) {
	reviews := s.proposalsOf(session)
	last := &task.Task{}
	for _, t := range s.Tasks {
		ours := t.Session == session && session != "" || reviews.Get(t.Proposal) != nil
		if ours && t.Ended.After(last.Ended) {
			last = t
		}
	}
	for _, r := range slices.Backward(s.Pending(session)) {
		actions = append(actions, s.proposalMarker(r, 0).actions()...)
	}
	if len(s.Running(session)) == 0 {
		actions = append(actions, last.Actions...)
	}
	if n := len(reviews); n > 0 && !reviews[n-1].Pending() {
		actions = append(actions, s.ProposalActions(reviews[n-1])...)
	}
	return actions
}
