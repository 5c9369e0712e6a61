package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// ProposalView is a proposal with the state that the files show now.
type ProposalView struct {
	*proposal.Proposal
	proposal.Status
}

// Markdown implements Result.
func (v *ProposalView) Markdown() string {
	return "# " + v.Summary + "\n\n" + fenced("diff", v.Diff().Text)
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
	Action   string        `json:"action"` // accepted, rejected or undone
	Hunks    []int         `json:"hunks"`
	Paths    []string      `json:"paths"`
	Proposal *ProposalView `json:"proposal"`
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
func Accept(ctx context.Context, e *Env, a DecideArgs) (*Decision, error) {
	d, err := e.Proposals.Accept(ctx, e.Workspace, a.ID, a.choice(), e.applier())
	return e.decided("accepted", d, err)
}

// Reject discards hunks. They can still be accepted by number.
func Reject(ctx context.Context, e *Env, a DecideArgs) (*Decision, error) {
	d, err := e.Proposals.Reject(ctx, e.Workspace, a.ID, a.choice())
	return e.decided("rejected", d, err)
}

// Undo takes accepted hunks out of the files, and makes them pending again.
func Undo(ctx context.Context, e *Env, a DecideArgs) (*Decision, error) {
	d, err := e.Proposals.Undo(ctx, e.Workspace, a.ID, a.choice(), e.applier())
	return e.decided("undone", d, err)
}

// Show returns a proposal for review.
func Show(_ context.Context, e *Env, a DecideArgs) (*ProposalView, error) {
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
func ListProposals(e *Env) []*ProposalView {
	list, err := e.Proposals.List(e.Workspace.Root())
	if err != nil {
		e.Host.Warn(err.Error())
	}
	views := make([]*ProposalView, len(list))
	for i, p := range list {
		views[i] = e.View(p)
	}
	return views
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

func (e *Env) applier() proposal.Applier {
	return cmp.Or[proposal.Applier](e.Host.Applier(), proposal.Disk{})
}

func (e *Env) decided(action string, d proposal.Decision, err error) (*Decision, error) {
	if err != nil {
		return nil, err
	}
	return &Decision{Action: action, Hunks: d.Hunks, Paths: d.Paths, Proposal: e.View(d.Proposal)}, nil
}
