package chat

import (
	"context"

	"pillion/engines/agent"
	"pillion/engines/llm"
)

// turnAgent does the work of a conversation's turns. The turn around it builds the
// request, checks the edits and proposes them, whichever agent that is.
type turnAgent interface {
	// Prepare readies the agent for a turn, whose draft, gate, inbox and sink it uses until the next.
	Prepare(context.Context, *turn) error
	// Model describes who answers, and so what a request may hold.
	Model() llm.Info
	// Send has the agent work on a message until it is done. Its edits are then in the
	// turn's draft, also after an error.
	Send(context.Context, llm.Message) error
	// Result is what the messages since Prepare have produced.
	Result() agent.Result
	// Close ends what the agent keeps running between turns.
	Close() error
}

// agentFor returns the agent that is to take a turn. The one that took the last is closed, if it is another.
func (c *Conversation) agentFor(t *turn) (turnAgent, error) {
	name, mode := t.pickAgent()
	outside, wasOutside := c.agent.(*outsideAgent)
	if wasOutside && outside.entry.Name != name {
		outside.end(t.Emit)
		c.agent, wasOutside = nil, false
	}
	if name == "" {
		if c.agent == nil {
			c.agent = &ownAgent{}
		}
		return c.agent, nil
	}
	entry, err := t.Config.Agents.Find(name)
	if err != nil {
		return nil, err
	}
	if !wasOutside {
		outside = &outsideAgent{turn: t}
	}
	outside.entry, outside.mode = entry, mode
	c.agent = outside
	return outside, nil
}

// ownAgent is pillion's own loop.
type ownAgent struct {
	loop  agent.Agent
	model *llm.Client
}

// Prepare connects anew for each turn, so that the first choice of model gets another
// try after a fallback.
func (a *ownAgent) Prepare(ctx context.Context, t *turn) (err error) {
	settings := t.Config.Settings
	if !t.args.ModelIsSet {
		settings.Override("", t.state.Model)
	}
	a.model, err = llm.Connect(ctx, settings, t.Cooldowns)
	if err != nil {
		return t.offeringAgents(err)
	}
	a.model.Describe = t.describer()

	loop := &a.loop
	loop.Model, loop.Window = t.traced(a.model), a.model.Model().Window
	loop.MaxRounds, loop.JSON = t.Config.MaxToolRounds, t.args.Pipe.json()
	loop.Session, loop.Gate, loop.Emit, loop.Inbox = t.session, t.gate, t.warmingSink(t.Emit), t.inbox
	loop.Forgot = func() {
		t.viewer.Forget()
		t.conversation.instructed = nil
	}
	loop.BeforeRequest, loop.Changed, loop.Hid = t.checkpoint, t.changedPaths, t.draft.RefuseStandIns
	loop.Touched = func(paths []string) string { return t.nestedInstructions(append(paths, t.changedPaths()...)) }
	loop.Result = agent.Result{}
	t.viewer.Limit(loop.ResultLimit())
	loop.Tools = t.tools(ctx, t.gate)
	loop.Guide = &t.rewrites.guide
	if !a.Model().Tools {
		loop.Tools = append(loop.Tools, t.rewriteTools()...)
	}
	loop.System, err = t.systemPrompt(ctx, len(loop.Tools) > 0 && a.Model().Tools)
	return err
}

func (a *ownAgent) Model() llm.Info { return a.model.Model() }

func (a *ownAgent) Send(ctx context.Context, message llm.Message) error {
	return a.loop.Turn(ctx, message)
}

func (a *ownAgent) Result() agent.Result { return a.loop.Result }

func (a *ownAgent) Close() error { return nil }
