// Package job runs verbs for a front, and says what a front gives them.
package job

import (
	"context"

	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/workspace/proposal"
)

// Host is how a job reaches its user. One that has a user to turn to is also an
// Asker and a Reviewer, and one that is an editor is also an Editor.
type Host interface {
	// Emit takes the job's next event, from any goroutine. It must not wait for the user.
	Emit(event.Event)
}

// HostFunc is a Host that only takes events.
type HostFunc func(event.Event)

// Emit implements Host.
func (f HostFunc) Emit(e event.Event) { f(e) }

// Asker is a Host that can put questions.
type Asker interface {
	// Ask waits for the user's reply. With no user to ask it returns agent.ErrNobody.
	Ask(context.Context, Question) (Reply, error)
}

// Reviewer is a Host that can show a proposal in the middle of a run.
type Reviewer interface {
	// Review returns when the user is done with the proposal.
	Review(context.Context, *proposal.Proposal) error
}

// Editor is a Host that writes accepted hunks itself. Otherwise they go to the disk.
type Editor interface {
	Applier() proposal.Applier
}

// Question asks the user to approve one action.
type Question struct {
	policy.Question
	Call string // the id of the tool call that asks, if one does
}

// Reply is the user's answer to a Question.
type Reply struct {
	Answer policy.Answer
	Reason string // given with a denial; the model is told
}
