package conversation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/review"
	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/workspace/proposal"
)

// proposals is what the screen knows of the project's proposals.
type proposals struct {
	current *project.ProposalView // that the menu and the commands are about
	known   map[string]bool       // by id: those that the user has been told of
	changed map[string]bool       // by id: those whose record has been written, perhaps by another process

	// awaited is the menu of a turn that waits for a decision, if one does, and resume lets that turn go on.
	awaited *menu
	resume  func()
}

func (p *proposals) pending() bool { return p.current != nil && p.current.State == proposal.Pending }

func (s *screen) setProposal(v *project.ProposalView) {
	s.proposals.current = v
	s.state.Proposal = project.HunkRef{}
	if v != nil {
		s.state.Proposal = project.HunkRef{ID: v.ID, Revision: v.Revision}
		s.proposals.known[v.ID] = true
	}
}

// showProposal prints a proposal's diff and verdict, and makes it the current one.
func (s *screen) showProposal(v *project.ProposalView) {
	s.setProposal(v)
	s.transcript.endTodos()
	s.showDiff(v)
	s.transcript.proposed(v.ID, v.Revision, v.Summary, v.Overview(v.Status))
	s.transcript.append(indented(review.Evidence(v.Proposal))...)
}

func (s *screen) showDiff(v *project.ProposalView) {
	const shownLines = 80
	diff := review.Pending(s.Palette, v)
	if hidden := len(diff) - shownLines; hidden > 1 {
		diff = append(diff[:shownLines], s.Dim(fmt.Sprintf("… %d more lines, in the review", hidden)))
	}
	if len(diff) > 0 {
		s.transcript.print(paragraph, diff...)
	}
}

func (s *screen) withProposal(id string, use func(*project.ProposalView)) {
	inBackground(s, func(_ context.Context, e *project.Env) (*project.ProposalView, error) {
		return e.Show(project.HunkRef{ID: id})
	}, use)
}

// resumeProposal offers a past conversation's proposal, if that is still there.
func (s *screen) resumeProposal(id string) {
	session := s.state.Session
	s.withExisting([]string{id}, func(v *project.ProposalView) {
		running := len(s.jobs) > 0 // and its end will offer it
		if s.state.Session != session || running && s.proposals.current != nil {
			return
		}
		s.setProposal(v)
		if s.proposals.pending() && !s.planning && !running {
			s.showDiff(v)
			s.offer(nil)
		}
	})
}

// withExisting uses those of some proposals that exist, and are this workspace's.
func (s *screen) withExisting(ids []string, use func(*project.ProposalView)) {
	inBackground(s, func(_ context.Context, e *project.Env) (views []*project.ProposalView, _ error) {
		for _, id := range ids {
			if v, err := e.Show(project.HunkRef{ID: id}); err == nil {
				views = append(views, v)
			}
		}
		return views, nil
	}, func(views []*project.ProposalView) {
		for _, v := range views {
			use(v)
		}
	})
}

// proposalLead says how the current proposal stands now.
func (s *screen) proposalLead() []string {
	v := s.proposals.current
	return s.transcript.wrap(s.Cyan("◆ "), "Not applied yet: "+v.Overview(v.Status).String(), plain)
}

// proposalOptions are the decisions on the current proposal.
func (s *screen) proposalOptions() []option {
	return []option{
		{label: "Review", do: s.review},
		s.optionFor(commands.Action{Title: "Accept all", Verb: "accept", Args: new(s.state.Proposal)}),
		s.optionFor(commands.Action{Title: "Reject all", Verb: "reject", Args: new(s.state.Proposal)}),
	}
}

// reviewInMidTurn makes m the menu of a turn that cannot go on until its edits are accepted.
func (s *screen) reviewInMidTurn(m *menu, v *project.ProposalView, resume func()) {
	s.setProposal(v)
	s.proposals.awaited, s.proposals.resume = m, resume
	m.lead = append([]string{s.Yellow(s.Bold("? A command needs these edits in your files first"))}, s.proposalLead()...)
	m.options = append(s.proposalOptions(), option{label: "Leave them pending", do: s.resumeTurn})
	s.questions = append(s.questions, m)
}

// resumeTurn lets a turn go on, if one waits for a decision.
func (s *screen) resumeTurn() {
	if s.proposals.awaited != nil {
		s.dropQuestion(s.proposals.awaited)
		s.proposals.awaited = nil
		s.proposals.resume()
	}
}

func (s *screen) drawDecision(d *commands.Decision) {
	s.transcript.decided(d.Markdown())
	switch d.Action {
	case event.Accepted:
		s.transcript.append(s.Dim("  /undo takes that back"))
	case event.Rejected:
		s.transcript.append(s.Dim("  /restore takes that back"))
	}
}

func (s *screen) pickProposal() {
	inBackground(s, func(_ context.Context, e *project.Env) ([]*project.ProposalView, error) {
		return commands.ListProposals(e), nil
	}, func(views []*project.ProposalView) {
		var items []item
		for _, v := range views {
			if v.State == proposal.Pending {
				detail := commands.Size(v.Proposal) + " · " + terminal.Age(time.Since(v.Created))
				items = append(items, item{v.Summary, detail, func() {
					s.showProposal(v)
					s.offer(nil)
				}})
			}
		}
		if len(items) == 0 {
			s.transcript.note("No proposal is pending.")
			return
		}
		s.pick("Which proposal?", "", items)
	})
}

// watchProposals follows what editors and other terminals propose and decide.
func (s *screen) watchProposals() {
	// A record is written before the files that it tells of, so each is looked at a few times.
	delays := []time.Duration{50 * time.Millisecond, 500 * time.Millisecond, 5 * time.Second}
	err := s.Env.Proposals.Watch(s.ctx, func(id string) {
		if id == "" {
			return
		}
		look := func() {
			s.proposals.changed[id] = true
			s.lookAtChanges()
		}
		for _, delay := range delays {
			time.AfterFunc(delay, func() { s.mailbox.post(look) })
		}
	})
	if err != nil {
		s.transcript.warn("proposals from elsewhere will not be announced: " + err.Error())
	}
}

// lookAtChanges reads the records that have been written. It waits until no job runs,
// since a job's own proposal is written before the job tells of it.
func (s *screen) lookAtChanges() {
	if len(s.jobs) > 0 || len(s.proposals.changed) == 0 || s.leaving {
		return
	}
	ids := slices.Collect(maps.Keys(s.proposals.changed))
	clear(s.proposals.changed)
	s.withExisting(ids, func(v *project.ProposalView) {
		current := s.proposals.current
		switch {
		case len(s.jobs) > 0:
			s.proposals.changed[v.ID] = true
		case current != nil && current.ID == v.ID:
			s.changedElsewhere(v)
		case s.proposals.known[v.ID] || v.State != proposal.Pending || v.Created.Before(s.opened):
		case v.Session == s.state.Session:
			s.takeUp(v.ID)
		default:
			s.proposals.known[v.ID] = true
			s.transcript.note(fmt.Sprintf("A proposal has arrived: %s (%s). /proposals shows it.", v.Summary, commands.Size(v.Proposal)))
		}
	})
}

// changedElsewhere takes the current proposal as it is now.
func (s *screen) changedElsewhere(v *project.ProposalView) {
	before := s.proposals.current
	sameStates := slices.EqualFunc(before.Status.Hunks, v.Status.Hunks, func(a, b proposal.HunkStatus) bool { return a.State == b.State })
	switch {
	case v.Revision > before.Revision:
		s.showProposal(v)
	case v.Revision == before.Revision && !sameStates:
		s.setProposal(v)
		s.transcript.decided("decided elsewhere: " + v.Overview(v.Status).String())
	default:
		return
	}
	s.offer(nil)
}
