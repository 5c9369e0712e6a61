package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"pillion/commands/project"
	"pillion/commands/sight"
	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/session"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/engines/secret"
)

// turn is one request of the user's, from its brief to its proposal.
type turn struct {
	*project.Env
	conversation *Conversation
	session      *session.Session
	args         AskArgs
	state        session.State // as the turn will leave it

	agent turnAgent
	gate  *policy.Gate
	web   *tools.Web // nil without the web tools
	eyes  *sight.Eyes
	edits
	rewrites rewrites

	reasonsMu sync.Mutex
	reasons   []string // for denials, which the model has yet to be told
}

func (t *turn) readOnly() bool { return t.args.readOnly() }

// run takes the turn. It returns no result if the turn could not begin, and the
// conversation is then as it was.
func (t *turn) run(ctx context.Context) (*AskResult, error) {
	started := time.Now()
	message, err := t.begin(ctx)
	if err != nil {
		return nil, err
	}
	err = t.work(ctx, message)
	if err == nil {
		err = t.confirmEdit()
	}
	end := endOf(ctx, err)
	// What was done is kept even if the user has cancelled.
	err = errors.Join(err, t.store(ctx, whyIncomplete(end, err)))
	if err == nil {
		err = t.autoAccept(ctx)
	}

	result := t.result(end)
	ended := event.TurnEnded{End: end, Plan: result.Plan && err == nil, Seconds: event.SecondsSince(started)}
	if err != nil && end != event.Cancelled {
		ended.Error = secret.Hide(err.Error())
	}
	t.Emit(ended)
	return result, err
}

// begin readies the draft and the agent, and returns the user's message. The session
// is written last, so that a request that cannot start leaves nothing behind.
func (t *turn) begin(ctx context.Context) (llm.Message, error) {
	t.takeOverState()
	if err := t.recoverDraft(ctx); err != nil {
		return llm.Message{}, err
	}
	recap, err := t.openDraft()
	if err != nil {
		return llm.Message{}, err
	}
	if t.state.ShownStandIn {
		t.draft.RefuseStandIns()
	}
	t.viewer = tools.NewViewer(t.draft)
	t.gate = policy.NewGate(t.Config.ReviewMode, t.ask, t.state.Rules)
	t.gate.KeepIn(t.Approvals())
	t.useShell()
	t.eyes = t.newEyes()
	t.agent, err = t.conversation.agentFor(t)
	if err == nil {
		err = t.agent.Prepare(ctx, t)
	}
	if err != nil {
		return llm.Message{}, err
	}
	b, err := t.brief(ctx, t.args)
	if err != nil {
		return llm.Message{}, err
	}
	t.prepareRewrites(ctx, b)
	b.recap = recap
	b.addLookups(t.session.Events())

	if err := t.session.Begin(t.record()); err != nil {
		return llm.Message{}, err
	}
	t.Emit(event.TurnStarted{Turn: len(t.session.Turns), Prompt: t.args.request(), Model: t.agent.Model().String(), Attached: b.attached})
	return t.message(b), nil
}

// record returns what the session keeps of the turn's start.
func (t *turn) record() session.Turn {
	p, _ := presetOf(t.args.Action)
	return session.Turn{
		Prompt: t.args.request(), Root: t.Workspace.Root(), FollowsUp: p.needs == aSession,
		Request: t.args.stored(), Pending: t.pendingPatch,
	}
}

// takeOverState starts from what earlier turns left. What belongs to another workspace is dropped.
func (t *turn) takeOverState() {
	root := t.Workspace.Root()
	t.state = t.session.State
	if t.state.Root != root {
		t.state = session.State{Root: root, Model: t.state.Model, Agent: t.state.Agent, ShownStandIn: t.state.ShownStandIn}
		t.conversation.instructed = nil
	}
	if n := len(t.session.Turns); n > 0 && t.session.Turns[n-1].Root != root {
		t.Warn(fmt.Sprintf("this session was last in %s; it now works in %s", t.session.Turns[n-1].Root, root))
	}
	t.state.Comment = cmp.Or(t.args.comment(), t.state.Comment)
	if t.args.Model != "" || t.args.Agent != "" {
		t.state.Model, t.state.Agent = t.args.Model, t.args.Agent
	}
}

// request is what the user asked, as sessions and proposals record it.
func (a *AskArgs) request() string {
	if prompt := strings.TrimSpace(a.text()); prompt != "" {
		return secret.Hide(prompt)
	}
	return cmp.Or(prose.Headline(secret.Hide(a.Input)), "(an image)")
}

// message words a brief for the agent.
func (t *turn) message(b *brief) llm.Message {
	var plan string
	if t.args.plans() {
		plan = "\n\n" + agent.PromptText(agent.Plan, t.Config.Prompts)
	}
	if !t.agent.Model().Tools {
		return llm.Message{Role: llm.User, Text: t.plain(b) + plan, Images: b.images}
	}
	return llm.Message{Role: llm.User, Text: b.String() + plan, Plain: secret.Hide(t.plain(b) + plan), Images: b.images}
}

// ask is the gate's policy.Asker. It keeps a denial's reason for the model.
func (t *turn) ask(ctx context.Context, q policy.Question) (policy.Answer, error) {
	reply, err := t.Question(ctx, q)
	if reason := strings.TrimSpace(reply.Reason); err == nil && reason != "" {
		t.reasonsMu.Lock()
		defer t.reasonsMu.Unlock()
		t.reasons = append(t.reasons, "The user says, of what they denied: "+reason)
	}
	return reply.Answer, err
}

// inbox returns, as one message, what the user has said since the agent last looked.
func (t *turn) inbox(ctx context.Context) (m llm.Message, ok bool) {
	if ctx.Err() != nil {
		return m, false // the letters will start a turn of their own
	}
	t.reasonsMu.Lock()
	texts := t.reasons
	t.reasons = nil
	t.reasonsMu.Unlock()
	for _, l := range t.conversation.takeInbox() {
		b, err := t.brief(ctx, l.args)
		if err == nil {
			b.rewrite = false
			texts = append(texts, "The user adds, while you work:\n\n"+t.addition(b))
			m.Images = append(m.Images, b.images...)
			t.Emit(event.Steered{Prompt: l.args.request(), Attached: b.attached})
		}
		l.taken <- err
	}
	m.Role, m.Text = llm.User, strings.Join(texts, "\n\n")
	return m, len(texts) > 0
}

func endOf(ctx context.Context, err error) event.TurnEnd {
	switch {
	case err == nil:
		return event.Done
	case ctx.Err() != nil || errors.Is(err, policy.ErrCancelled):
		return event.Cancelled
	case errors.Is(err, agent.ErrRoundLimit):
		return event.AtLimit
	}
	return event.Failed
}

// Why the edits of a turn that was stopped are incomplete.
const (
	whyCancelled = "the turn was cancelled before it ended"
	whyKilled    = "pillion was stopped before the turn ended"
)

// whyIncomplete says why the edits of a turn that ended so may be only a part of the work.
func whyIncomplete(end event.TurnEnd, err error) string {
	switch end {
	case event.Done:
		return ""
	case event.Cancelled:
		return whyCancelled
	}
	return "the turn failed: " + prose.Headline(secret.Hide(err.Error()))
}

func (t *turn) result(end event.TurnEnd) *AskResult {
	out := t.agent.Result()
	r := &AskResult{
		Answer: out.Text, Plan: t.args.plans(), Session: t.session.ID, Model: t.agent.Model().String(),
		Proposal: t.proposal, Applied: t.applied,
		Tools: out.Calls, Usage: out.Usage, Requests: out.Requests, End: end, Started: t.conversation.lastTurnStart(),
	}
	if t.proposal == nil && t.base != nil && t.args.refines == nil {
		r.Waiting = t.base.ID
	}
	// Remarks between tool calls would spoil what a script parses, or a plan.
	if t.args.Pipe.Minimal || t.args.Pipe.json() || r.Plan {
		r.Answer = out.Last
	}
	return r
}
