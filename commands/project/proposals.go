package project

import (
	"pillion/commands/job"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// ProposalView is a proposal with the state that the files show now.
type ProposalView struct {
	*proposal.Proposal
	proposal.Status
}

// Markdown implements Result.
func (v *ProposalView) Markdown() string {
	return "# " + v.Summary + "\n\n" + prose.Fence("diff", v.Diff().Text) + "\n"
}

// View reads where each of p's hunks stands.
func (e *Env) View(p *proposal.Proposal) *ProposalView {
	return &ProposalView{p, e.Proposals.Status(e.Workspace, p)}
}

// Applier returns what writes accepted hunks in this job.
func (e *Env) Applier() proposal.Applier {
	if editor, ok := e.Host.(job.Editor); ok {
		return editor.Applier()
	}
	return proposal.Disk{}
}

// Show returns a proposal for review.
func (e *Env) Show(ref HunkRef) (*ProposalView, error) {
	p, err := e.Proposals.Find(e.Workspace, ref.ID, ref.Choice())
	if err != nil {
		return nil, err
	}
	return e.View(p), nil
}
