package commands

import (
	"context"
	"fmt"
	"strings"

	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

func init() {
	declareDecision("accept", "Apply a proposal's hunks, merged with the files as they are now", event.Accepted, Accept)
	declareDecision("reject", "Discard a proposal's hunks", event.Rejected, Reject)
	declareDecision("undo", "Take accepted hunks back out of the files", event.Undone, Undo)
}

func declareDecision[A any](name, summary string, action event.Action, run func(context.Context, *project.Env, A) (*Decision, error)) {
	declare(spec[A, *Decision]{
		Verb: Verb{Name: name, Summary: summary, Fronts: LSP, Bare: "proposal", Decides: action},
		Resolve: func(_ *A, place project.Place) (string, error) {
			if place.Proposal == nil && action == event.Undone {
				return "Undo the last accept", nil
			}
			return titleOn(name, place), nil
		},
		Run: func(ctx context.Context, e *project.Env, args A) (*Decision, error) {
			d, err := run(ctx, e, args)
			if err == nil {
				d.judge(ctx, e)
			}
			return d, err
		},
		Describe: func(d *Decision, _ string) Outcome {
			sentence := strings.TrimSuffix(d.Markdown(), ".")
			return Outcome{
				Message:  strings.ToLower(sentence[:1]) + sentence[1:],
				Proposal: d.Proposal.ID, Wrote: action == event.Accepted || action == event.Undone, FollowUp: d.followUp,
			}
		},
	})
}

// titleOn names a job on the proposal that the user is looking at: "Accept: Add retries".
func titleOn(verb string, place project.Place) string {
	title := prose.Capitalize(verb)
	if place.Proposal != nil {
		title += ": " + place.Proposal.Summary
	}
	return title
}

// Size says how much a proposal holds: "3 hunks in 2 files".
func Size(p *proposal.Proposal) string { return p.Overview(proposal.Status{}).Size() }

// Decision is what Accept, Reject or Undo did.
type Decision struct {
	Action   event.Action          `json:"action"`
	Hunks    []int                 `json:"hunks"`
	Paths    []string              `json:"paths"`
	Proposal *project.ProposalView `json:"proposal"`
	// Install is the command that installs what the accepted hunks need, if that is still to do.
	Install string `json:"install,omitempty"`
	Choice

	followUp FollowUp
}

// Markdown implements Result. It is one line.
func (d *Decision) Markdown() string {
	where := prose.Count(len(d.Paths), "file")
	if len(d.Paths) <= 3 {
		where = strings.Join(d.Paths, ", ")
	}
	verb := map[event.Action]string{
		event.Accepted: "Accepted", event.Rejected: "Rejected", event.Undone: "Undid", event.Restored: "Restored", event.Edited: "Edited",
	}[d.Action]
	line := fmt.Sprintf("%s %s in %s", verb, HunkList(d.Hunks), where)
	if n := len(d.Proposal.Numbers(proposal.Pending)); n > 0 {
		line += fmt.Sprintf("; %d pending", n)
	}
	if d.Install != "" {
		line += "; install its packages with `" + d.Install + "`"
	}
	if d.Verdict != "" {
		line += ". " + prose.Capitalize(d.Verdict)
	}
	return strings.TrimSuffix(line, ".") + "."
}

// HunkList names hunks: "hunk 2", "hunks 1, 3", or "40 hunks".
func HunkList(hunks []int) string { return proposal.HunkList(hunks) }

// Accept merges hunks into the files as they are now: all of them, or with a
// *proposal.ConflictError none.
func Accept(ctx context.Context, e *project.Env, a project.HunkRef) (*Decision, error) {
	d, err := e.Proposals.Accept(ctx, e.Workspace, a.ID, a.Choice(), e.Applier())
	decision, err := decided(e, event.Accepted, d, err)
	if err == nil {
		decision.Install = e.OfferInstall(ctx, d.Proposal)
	}
	return decision, err
}

// Reject discards hunks. They can still be accepted by number.
func Reject(ctx context.Context, e *project.Env, a project.HunkRef) (*Decision, error) {
	d, err := e.Proposals.Reject(ctx, e.Workspace, a.ID, a.Choice())
	return decided(e, event.Rejected, d, err)
}

// Undo takes accepted hunks out of the files, and makes them pending again.
func Undo(ctx context.Context, e *project.Env, a project.HunkRef) (*Decision, error) {
	d, err := e.Proposals.Undo(ctx, e.Workspace, a.ID, a.Choice(), e.Applier())
	return decided(e, event.Undone, d, err)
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

// decided reports a decision, in the proposal's conversation if it has one.
func decided(e *project.Env, action event.Action, d proposal.Decision, err error) (*Decision, error) {
	if err != nil {
		return nil, err
	}
	chat.Note(e, d.Proposal.Session, event.Decided{Proposal: d.Proposal.ID, Action: action, Hunks: d.Hunks, Paths: d.Paths})
	return &Decision{Action: action, Hunks: d.Hunks, Paths: d.Paths, Proposal: e.View(d.Proposal)}, nil
}
