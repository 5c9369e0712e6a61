package commands

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pillion/commands/project"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// DecideArgs names hunks of a proposal.
type DecideArgs struct {
	// ID may be a prefix. Empty means the workspace's only pending proposal,
	// or for Undo its last accept.
	ID       string `json:"proposal,omitempty"`
	Revision int    `json:"revision,omitempty"` // refused unless current; zero means any
	Hunks    []int  `json:"hunks,omitempty"`    // from 1; none means all that fit
}

func (a DecideArgs) choice() proposal.Choice {
	return proposal.Choice{Revision: a.Revision, Hunks: a.Hunks}
}

// Size says how much a proposal holds: "3 hunks in 2 files".
func Size(p *proposal.Proposal) string {
	files := 0
	for _, f := range p.Files {
		files += min(len(f.Hunks), 1) // not one that only loses the comment
	}
	return prose.Count(p.Hunks(), "hunk") + " in " + prose.Count(files, "file")
}

// Decision is what Accept, Reject or Undo did.
type Decision struct {
	Action   string                `json:"action"` // accepted, rejected or undone
	Hunks    []int                 `json:"hunks"`
	Paths    []string              `json:"paths"`
	Proposal *project.ProposalView `json:"proposal"`
}

// Markdown implements Result. It is one line.
func (d *Decision) Markdown() string {
	where := prose.Count(len(d.Paths), "file")
	if len(d.Paths) <= 3 {
		where = strings.Join(d.Paths, ", ")
	}
	verb := map[string]string{"accepted": "Accepted", "rejected": "Rejected", "undone": "Undid"}[d.Action]
	line := fmt.Sprintf("%s %s in %s", verb, HunkList(d.Hunks), where)
	if n := len(d.Proposal.Numbers(proposal.Pending)); n > 0 {
		line += fmt.Sprintf("; %d pending", n)
	}
	return line + "."
}

// HunkList names hunks: "hunk 2", "hunks 1, 3", or "40 hunks".
func HunkList(hunks []int) string {
	if len(hunks) == 0 || len(hunks) > 8 {
		return prose.Count(len(hunks), "hunk")
	}
	numbers := make([]string, len(hunks))
	for i, n := range hunks {
		numbers[i] = strconv.Itoa(n)
	}
	if len(hunks) == 1 {
		return "hunk " + numbers[0]
	}
	return "hunks " + strings.Join(numbers, ", ")
}

// Accept merges hunks into the files as they are now: all of them, or with a
// *proposal.ConflictError none.
func Accept(ctx context.Context, e *project.Env, a DecideArgs) (*Decision, error) {
	d, err := e.Proposals.Accept(ctx, e.Workspace, a.ID, a.choice(), e.Applier())
	return decided(e, "accepted", d, err)
}

// Reject discards hunks. They can still be accepted by number.
func Reject(ctx context.Context, e *project.Env, a DecideArgs) (*Decision, error) {
	d, err := e.Proposals.Reject(ctx, e.Workspace, a.ID, a.choice())
	return decided(e, "rejected", d, err)
}

// Undo takes accepted hunks out of the files, and makes them pending again.
func Undo(ctx context.Context, e *project.Env, a DecideArgs) (*Decision, error) {
	d, err := e.Proposals.Undo(ctx, e.Workspace, a.ID, a.choice(), e.Applier())
	return decided(e, "undone", d, err)
}

// Show returns a proposal for review.
func Show(_ context.Context, e *project.Env, a DecideArgs) (*project.ProposalView, error) {
	p, err := e.FindProposal(a.ID)
	if err != nil {
		return nil, err
	}
	if a.Revision != 0 && a.Revision != p.Revision {
		return nil, fmt.Errorf("proposal %s %w", p.ID, proposal.ErrStale)
	}
	if i := slices.IndexFunc(a.Hunks, func(n int) bool { return n < 1 || n > p.Hunks() }); i >= 0 {
		return nil, fmt.Errorf("proposal %s has no hunk %d; it has %s", p.ID, a.Hunks[i], prose.Count(p.Hunks(), "hunk"))
	}
	return e.View(p), nil
}

// ListProposals returns the workspace's proposals, newest first. A record that
// cannot be read costs a warning.
func ListProposals(e *project.Env) []*project.ProposalView {
	list, err := e.Proposals.List(e.Workspace.Root())
	if err != nil {
		e.Warn(err.Error())
	}
	views := make([]*project.ProposalView, len(list))
	for i, p := range list {
		views[i] = e.View(p)
	}
	return views
}

func decided(e *project.Env, action string, d proposal.Decision, err error) (*Decision, error) {
	if err != nil {
		return nil, err
	}
	return &Decision{Action: action, Hunks: d.Hunks, Paths: d.Paths, Proposal: e.View(d.Proposal)}, nil
}
