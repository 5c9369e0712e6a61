package project

import (
	"cmp"
	"fmt"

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

// FindProposal returns the workspace's proposal whose id starts with prefix, or
// with an empty prefix its only pending one.
func (e *Env) FindProposal(prefix string) (*proposal.Proposal, error) {
	if prefix == "" {
		return e.Proposals.Only(e.Workspace)
	}
	p, err := e.Proposals.Get(prefix)
	if err == nil && p.Root != e.Workspace.Root() {
		return nil, fmt.Errorf("proposal %s belongs to the workspace %s", p.ID, p.Root)
	}
	return p, err
}

// View reads where each of p's hunks stands.
func (e *Env) View(p *proposal.Proposal) *ProposalView {
	return &ProposalView{p, e.Proposals.Status(e.Workspace, p)}
}

// Applier returns what writes accepted hunks in this job.
func (e *Env) Applier() proposal.Applier {
	return cmp.Or[proposal.Applier](e.Host.Applier(), proposal.Disk{})
}
