package acp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/secret"
)

// settling is the time for an answer to reach the agent.
const settling = 50 * time.Millisecond

// run is one call of Prompt. It turns the agent's updates into events.
type run struct {
	Turn
	client   *Client
	ctx      context.Context
	cancel   context.CancelCauseFunc
	rests    chan struct{} // gets a value when the last open call ends
	answered chan struct{} // and this one soon after a question is answered
	denied   atomic.Bool   // the user has denied a call
	halted   atomic.Bool   // the agent has said and called nothing since a denial

	mu         sync.Mutex // guards the rest, and Result
	finished   bool
	speech     speech
	calls      []*call
	asking     int      // open questions
	newMessage bool     // the next text starts one
	worked     bool     // a call that may have changed files has ended since the last rest
	commands   []string // that have succeeded since then
	usage      sdk.SessionUsageUpdate
	broken     bool   // Codex has failed, after which it tells the error as its answer and ends the turn as usual
	sandbox    string // how the agent's own sandbox failed, unless a command has run since
}

func newRun(ctx context.Context, c *Client, t Turn) *run {
	r := &run{Turn: t, client: c, rests: make(chan struct{}, 1), answered: make(chan struct{}, 1)}
	r.speech.keys = c.agent.keys()
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	return r
}

func (r *run) update(u sdk.SessionUpdate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.finished:
	case u.AgentMessageChunk != nil:
		r.stream(textOf(u.AgentMessageChunk.Content), false)
	case u.AgentThoughtChunk != nil:
		r.stream(textOf(u.AgentThoughtChunk.Content), true)
	case u.ToolCall != nil:
		r.report(r.merge(asUpdate(u.ToolCall)))
	case u.ToolCallUpdate != nil:
		r.report(r.merge(withoutTag(u.ToolCallUpdate)))
	case u.Plan != nil:
		r.Emit(todosOf(u.Plan.Entries))
	case u.UsageUpdate != nil:
		r.usage = *u.UsageUpdate
	case u.SessionInfoUpdate != nil:
		var info struct {
			Codex struct{ ThreadStatus struct{ Type string } }
		}
		readMeta(u.SessionInfoUpdate.Meta, &info)
		r.broken = r.broken || info.Codex.ThreadStatus.Type == "systemError"
	}
}

func (r *run) beginMessage() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.newMessage, r.broken, r.Result.Last = true, false, ""
	r.halted.Store(false)
	select {
	case <-r.rests:
	default:
	}
}

func textOf(block sdk.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return block.ResourceLink.Uri
	}
	return ""
}

func todosOf(plan []sdk.PlanEntry) event.Todos {
	var todos event.Todos
	for _, entry := range plan {
		state := event.TodoPending
		switch entry.Status {
		case sdk.PlanEntryStatusInProgress:
			state = event.TodoActive
		case sdk.PlanEntryStatusCompleted:
			state = event.TodoDone
		}
		todos.Items = append(todos.Items, event.Todo{Text: secret.Hide(entry.Content), State: state})
	}
	return todos
}

// decide picks the answer to a request for permission. It never picks "always", which the
// agent would write into settings of its own, where `pillion approvals` could not take it back.
func (r *run) decide(ctx context.Context, asked sdk.RequestPermissionRequest) (option sdk.PermissionOptionId, chosen bool) {
	r.mu.Lock()
	if r.finished {
		r.mu.Unlock()
		return "", false
	}
	r.release()
	c := r.merge(asked.ToolCall)
	r.announce(c)
	about := c.describe(r.Dir)
	r.asking++
	r.mu.Unlock()

	question, withdraw := context.WithCancel(tools.WithCall(r.ctx, c.id, nil))
	defer withdraw()
	defer context.AfterFunc(ctx, withdraw)()
	err := r.Permit(question, about)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.asking--
	r.client.hear()
	time.AfterFunc(settling, func() { signal(r.answered) })
	if errors.Is(err, policy.ErrCancelled) {
		r.cancel(err)
	}
	kind := sdk.PermissionOptionKindAllowOnce
	if err != nil {
		kind, c.refusal = sdk.PermissionOptionKindRejectOnce, err
		r.denied.Store(true)
		r.halted.Store(true)
	}
	for _, o := range asked.Options {
		if o.Kind == kind && question.Err() == nil {
			return o.OptionId, true
		}
	}
	return "", false
}

// signal gives a channel of one slot a value, unless it has one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (r *run) inQuestion() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.asking > 0
}

// overdue says how the agent has been silent for too long, or returns "". A question may wait for any time.
func (r *run) overdue(limit time.Duration) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	during := ""
	if r.inCall() {
		limit, during = callPatience*limit, " during a tool call"
	}
	if r.asking > 0 || time.Since(time.Unix(0, r.client.heard.Load())) <= limit {
		return ""
	}
	return "said nothing for " + limit.String() + during
}

func (r *run) sandboxError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.client.sandboxFailed(r.sandbox)
}

// finish closes the calls and questions that the agent has left open. No event follows it.
func (r *run) finish() {
	r.cancel(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	r.release()
	for _, c := range r.calls {
		r.end(c)
	}
	r.rest()
}
