package job

import (
	"context"

	"pillion/engines/agent"
	"pillion/engines/agent/policy"
	"pillion/workspace/proposal"
)

// Host is what a front gives a job.
type Host interface {
	agent.Observer
	// Ask waits for the user's answer. With no user to ask it returns
	// agent.ErrNobody.
	Ask(context.Context, policy.Question) (policy.Answer, error)
	// Review shows a proposal in the middle of a run, and returns when the user
	// is done with it.
	Review(context.Context, *proposal.Proposal) error
	// Applier returns what writes accepted hunks: the editor, or nil for the disk.
	Applier() proposal.Applier
}
