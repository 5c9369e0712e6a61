package chat

import (
	"context"
	"time"

	"pillion/commands/project"
	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/llm"
	"pillion/workspace/proposal"
)

// AskResult is what a turn produced. It may come with an error: a turn that
// fails keeps its session and its proposal.
type AskResult struct {
	Answer   string             `json:"answer"`
	Plan     bool               `json:"plan,omitempty"` // Answer is a plan that awaits approval
	Session  string             `json:"session,omitempty"`
	Model    string             `json:"model,omitempty"` // the one that answered last
	Proposal *proposal.Proposal `json:"proposal,omitempty"`
	Applied  bool               `json:"applied"`
	Tools    []agent.ToolRecord `json:"tools,omitempty"`
	Usage    llm.Usage          `json:"usage"`
	Requests int                `json:"requests"`
	// End says how the turn ended. With any but event.Done the answer is cut off.
	End event.TurnEnd `json:"end,omitempty"`
	// Waiting is the proposal of an earlier turn that is still pending, if this turn made none.
	Waiting string `json:"waiting,omitempty"`
	// Joined says that the request became part of a running turn, whose own result has the rest.
	Joined bool `json:"joined,omitempty"`
	// Started is what AskArgs.Seen takes for this turn.
	Started time.Time `json:"-"`
}

// Markdown is the answer.
func (r *AskResult) Markdown() string { return r.Answer }

// Include makes the result account for a turn that led to it, such as its plan's.
func (r *AskResult) Include(earlier *AskResult) {
	r.Requests += earlier.Requests
	r.Usage.Add(earlier.Usage)
	r.Tools = append(earlier.Tools, r.Tools...)
}

// Ask takes one turn of a conversation, or joins the one that is running. The turn's
// edits become a proposal, which is applied only under review-mode never, and only
// if the turn ends well.
func Ask(ctx context.Context, e *project.Env, args AskArgs) (*AskResult, error) {
	if err := args.validate(); err != nil {
		return nil, err
	}
	c, release, err := conversationOf(e, args)
	if err != nil {
		return nil, err
	}
	defer release()

	e = e.WithSink(c.Sink(e.Host))
	joined, err := c.enter(ctx, args, e.Emit)
	if err != nil {
		return nil, err
	}
	if joined {
		return &AskResult{Session: c.ID(), Joined: true}, nil
	}
	defer c.leave()
	if args.NeedsLastTurn() {
		if err := c.checkSeen(args.Seen); err != nil {
			return nil, err
		}
	}
	if args.Retry {
		return c.retry(ctx, e, args)
	}
	t := &turn{Env: e, conversation: c, session: c.session, args: args}
	return t.run(ctx)
}

func conversationOf(e *project.Env, args AskArgs) (c *Conversation, release func(), err error) {
	if args.Unsaved == nil {
		return Open(e.Service, args.Session)
	}
	c, release = project.Part[registry](e.Service).use(args.Unsaved)
	return c, release, nil
}
