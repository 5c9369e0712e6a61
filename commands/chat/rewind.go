package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/agent/tools"
	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/workspace/proposal"
)

// RewindArgs names the first turn to take back.
type RewindArgs struct {
	Session string `json:"session,omitempty"`
	Turn    int    `json:"turn,omitempty"` // from 1; zero means the last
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
	for _, p := range made {
		undone, err := takeBack(ctx, e, p, first.Time)
		result.Undone += undone
		if err != nil {
			return nil, fmt.Errorf("the conversation was not rewound: %w", err)
		}
	}
	if err := s.Rewind(number); err != nil {
		return nil, err
	}
	c.instructed = nil
	e.Emit(event.Rewound{Turn: number})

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

// takeBack undoes the hunks of p that were accepted since a time, and rejects those that are then pending.
func takeBack(ctx context.Context, e *project.Env, p *proposal.Proposal, since time.Time) (undone int, err error) {
	status := e.Proposals.Status(e.Workspace, p)
	var accepted []int
	for _, f := range p.Files {
		for _, h := range f.Hunks {
			earlier := !h.AcceptedAt.IsZero() && h.AcceptedAt.Before(since)
			if status.Hunks[h.Number-1].State == proposal.Accepted && !earlier {
				accepted = append(accepted, h.Number)
			}
		}
	}
	if len(accepted) > 0 {
		_, err = e.Proposals.Undo(ctx, e.Workspace, p.ID, proposal.Choice{Hunks: accepted}, e.Applier())
		if err != nil {
			return 0, err
		}
	}
	_, err = e.Proposals.Reject(ctx, e.Workspace, p.ID, proposal.Choice{})
	if errors.Is(err, proposal.ErrNothing) {
		err = nil
	}
	return len(accepted), err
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

// storedRequest is a request as its turn keeps it, to be tried again.
type storedRequest struct {
	AskArgs
	Place   project.Place `json:"place,omitzero"`
	Refines string        `json:"refines,omitempty"`
}

// maxStoredRequest keeps a large input, which the messages hold already, from being stored twice.
const maxStoredRequest = 256 << 10

// stored returns the request as JSON, or nil if it is too large to keep.
func (a *AskArgs) stored() json.RawMessage {
	size := len(a.Prompt) + len(a.Input) + len(a.Place.Reading)
	for _, image := range a.Images {
		size += len(image)
	}
	if size > maxStoredRequest {
		return nil
	}
	request := storedRequest{AskArgs: *a, Place: a.Place}
	if a.refines != nil {
		request.Refines = a.refines.ID
	}
	data, _ := json.Marshal(request) // it holds nothing that JSON cannot
	hidden := []byte(secret.Hide(string(data)))
	if !json.Valid(hidden) {
		return nil
	}
	return hidden
}

// takeBackLastTurn rewinds one turn, and returns its request with the changes in retry.
func (c *Conversation) takeBackLastTurn(ctx context.Context, e *project.Env, retry AskArgs) (AskArgs, error) {
	turns := c.session.Turns
	if len(turns) == 0 {
		return retry, errors.New("the conversation has no turn to try again")
	}
	last := turns[len(turns)-1]
	request := storedRequest{AskArgs: AskArgs{Prompt: last.Prompt}}
	if last.HasEvents && json.Unmarshal(last.Request, &request) != nil {
		return retry, errors.New("the last request was too large to keep; rewind that turn and send it again")
	}
	args := request.AskArgs
	args.Place, args.Retry = request.Place, false
	args.Session, args.Unsaved, args.Pipe, args.ModelIsSet = retry.Session, retry.Unsaved, retry.Pipe, retry.ModelIsSet
	args.Propose = args.Propose || retry.Propose
	if retry.Prompt != "" {
		args.Prompt, args.Action = retry.Prompt, ""
	}
	if retry.Model != "" || retry.Agent != "" {
		args.Model, args.Agent = retry.Model, retry.Agent
	}
	args.addFrom(retry)
	if request.Refines != "" && request.Refines != last.StateBefore.Proposal {
		return retry, errors.New("the last turn refined a proposal from elsewhere; refine that again instead")
	}
	_, err := c.rewind(ctx, e, len(turns))
	return args, err
}

// addFrom adds to a request that is tried again what the user has picked or attached since.
func (a *AskArgs) addFrom(retry AskArgs) {
	a.Role = cmp.Or(retry.Role, a.Role)
	a.Attach = appendNew(a.Attach, retry.Attach)
	a.Images = appendNew(a.Images, retry.Images)
	if retry.Place.Selects {
		a.Place = retry.Place
	}
}

func appendNew(list, more []string) []string {
	for _, name := range more {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
