package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/agent/tools"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// RewindArgs names the first turn to take back.
type RewindArgs struct {
	Session string    `json:"session,omitempty"`
	Turn    int       `json:"turn,omitempty"` // from 1; zero means the last
	Seen    time.Time `json:"seen,omitzero"`  // as in AskArgs
}

// RewindResult says what was taken back.
type RewindResult struct {
	Session string `json:"session"`
	Turn    int    `json:"turn"`
	Prompt  string `json:"prompt"` // that turn's, to be edited and sent again
	Undone  int    `json:"undone"` // accepted hunks that were taken out of the files
	// Proposal holds the edits that were pending before that turn, if there were any.
	Proposal string `json:"proposal,omitempty"`
}

// Markdown is one line.
func (r *RewindResult) Markdown() string {
	return fmt.Sprintf("rewound to before turn %d; %s undone", r.Turn, prose.Count(r.Undone, "hunk"))
}

// Rewind takes back a turn and all after it. Their accepted edits are undone through the
// usual merge, and their pending ones rejected. If an undo conflicts with what the user has
// typed since, the conversation keeps its turns.
func Rewind(ctx context.Context, e *project.Env, a RewindArgs) (*RewindResult, error) {
	c, release, err := Open(e.Service, a.Session)
	if err != nil {
		return nil, err
	}
	defer release()
	e = e.WithSink(c.Sink(e.Host))
	if _, err := c.enter(ctx, AskArgs{Retry: true}, e.Emit); err != nil {
		return nil, err
	}
	defer c.leave()
	if err := c.checkSeen(a.Seen); err != nil {
		return nil, err
	}
	return c.rewind(ctx, e, cmp.Or(a.Turn, len(c.session.Turns)))
}

func (c *Conversation) rewind(ctx context.Context, e *project.Env, number int) (*RewindResult, error) {
	s := c.session
	if number < 1 || number > len(s.Turns) {
		return nil, fmt.Errorf("the conversation has no turn %d; it has %s", number, prose.Count(len(s.Turns), "turn"))
	}
	first := s.Turns[number-1]
	if i := slices.IndexFunc(s.Turns[number-1:], func(t session.Turn) bool { return t.Root != e.Root }); i >= 0 {
		return nil, fmt.Errorf("turn %d was in %s, so its edits cannot be taken back from here", number+i, s.Turns[number-1+i].Root)
	}
	made, err := c.proposalsSince(e, first.Time)
	if err != nil {
		return nil, err
	}
	result := &RewindResult{Session: s.ID, Turn: number, Prompt: first.Prompt}
	result.Undone, err = takeBack(ctx, e, made, first.Time)
	if err != nil {
		return nil, fmt.Errorf("the conversation was not rewound: %w", err)
	}
	if err := s.Rewind(number); err != nil {
		return nil, err
	}
	c.instructed = nil
	e.Emit(event.Rewound{Turn: number})
	if outside, ok := c.agent.(*outsideAgent); ok {
		outside.end(e.Emit) // its own session has the turns that are gone
	}

	revised := slices.IndexFunc(made, func(p *proposal.Proposal) bool { return p.ID == first.StateBefore.Proposal })
	if revised >= 0 && first.Pending != "" {
		result.Proposal, err = c.proposeAgain(ctx, e, first.Pending)
	}
	return result, err
}

// proposalsSince returns the conversation's proposals that may hold work done since a time,
// the one with the latest accept first.
func (c *Conversation) proposalsSince(e *project.Env, since time.Time) ([]*proposal.Proposal, error) {
	lastProposed := map[string]time.Time{}
	for _, ev := range c.session.Events() {
		if data, ok := ev.Data.(event.Proposed); ok {
			lastProposed[data.Proposal] = ev.Time
		}
	}
	all, err := e.Proposals.List(e.Root)
	made := slices.DeleteFunc(all, func(p *proposal.Proposal) bool {
		if at, known := lastProposed[p.ID]; known {
			return at.Before(since)
		}
		// No event tells of the accepted hunks that a revision moves to a proposal of their own.
		ours := p.Session != "" && p.Session == c.ID()
		return !ours || p.Created.Before(since) && lastAccept(p).Before(since)
	})
	slices.SortStableFunc(made, func(a, b *proposal.Proposal) int { return lastAccept(b).Compare(lastAccept(a)) })
	return made, err
}

func lastAccept(p *proposal.Proposal) (last time.Time) {
	for _, f := range p.Files {
		for _, h := range f.Hunks {
			if h.AcceptedAt.After(last) {
				last = h.AcceptedAt
			}
		}
	}
	return last
}

// takeBack undoes the hunks that were accepted since a time, and rejects those that are then pending.
// If one cannot be undone, those before it are accepted again.
func takeBack(ctx context.Context, e *project.Env, made []*proposal.Proposal, since time.Time) (undone int, err error) {
	hunks := make([][]int, len(made))
	for i, p := range made {
		hunks[i] = acceptedSince(e, p, since)
		if len(hunks[i]) == 0 {
			continue
		}
		_, err := e.Proposals.Undo(ctx, e.Workspace, p.ID, proposal.Choice{Hunks: hunks[i]}, undoApplier(e))
		if err != nil {
			return 0, errors.Join(err, acceptAgain(context.WithoutCancel(ctx), e, made[:i], hunks))
		}
		undone += len(hunks[i])
	}
	for _, p := range made {
		_, err := e.Proposals.Reject(ctx, e.Workspace, p.ID, proposal.Choice{})
		if err != nil && !errors.Is(err, proposal.ErrNothing) {
			return undone, err
		}
	}
	return undone, nil
}

// An Undoer is a job.Editor that writes an undo differently from an accept. One job can do both, as a retry does.
type Undoer interface {
	UndoApplier() proposal.Applier
}

func undoApplier(e *project.Env) proposal.Applier {
	if undoer, ok := e.Host.(Undoer); ok {
		return undoer.UndoApplier()
	}
	return e.Applier()
}

// acceptAgain puts back the hunks of each proposal, from the last.
func acceptAgain(ctx context.Context, e *project.Env, undone []*proposal.Proposal, hunks [][]int) error {
	for i, p := range slices.Backward(undone) {
		if len(hunks[i]) == 0 {
			continue
		}
		_, err := e.Proposals.Accept(ctx, e.Workspace, p.ID, proposal.Choice{Hunks: hunks[i]}, e.Applier())
		if err != nil {
			return fmt.Errorf("proposal %s was undone, and could not be accepted again: %w", p.ID, err)
		}
	}
	return nil
}

func acceptedSince(e *project.Env, p *proposal.Proposal, since time.Time) (hunks []int) {
	status := e.Proposals.Status(e.Workspace, p)
	for _, f := range p.Files {
		for _, h := range f.Hunks {
			earlier := !h.AcceptedAt.IsZero() && h.AcceptedAt.Before(since)
			if status.Hunks[h.Number-1].State == proposal.Accepted && !earlier {
				hunks = append(hunks, h.Number)
			}
		}
	}
	return hunks
}

// proposeAgain brings back the edits that were pending before the rewound turns revised them.
func (c *Conversation) proposeAgain(ctx context.Context, e *project.Env, pending string) (id string, err error) {
	draft := e.Workspace.NewDraft()
	if err := tools.ApplyPatch(draft, pending); err != nil {
		return "", fmt.Errorf("the edits that were pending before that turn no longer apply: %w", err)
	}
	s := c.session
	meta := proposal.Meta{Summary: "Earlier edits", Session: s.ID}
	for _, ev := range s.Events() {
		if data, ok := ev.Data.(event.Proposed); ok {
			meta.Summary, meta.Incomplete = data.Summary, data.Incomplete
		}
	}
	p, err := e.Propose(ctx, draft, meta, nil)
	if p == nil {
		return "", err
	}
	state := s.State
	state.Proposal = p.ID
	return p.ID, errors.Join(err, s.SetState(state))
}
