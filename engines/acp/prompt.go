package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/llm"
	"pillion/engines/proc"
	"pillion/engines/secret"
)

// Turn connects an agent's work to the conversation. Every field must be set.
type Turn struct {
	// ID starts the ids of tool calls, and is unique in the conversation.
	ID    string
	Model string // for the events of usage
	// Dir is the workspace as the agent sees it.
	Dir  string
	Emit event.Sink
	// Result is added to.
	Result *agent.Result
	// Permit decides on a call that the agent asks about. With policy.ErrCancelled the prompt ends.
	Permit func(context.Context, Call) error
	// Worked is called after an edit, and when other calls that may have changed files have ended and none is open.
	Worked func(Work)
	// Unfinished is told why an agent that met no error has left its work undone.
	Unfinished func(why string)
	// Inbox returns what the user has said since its last call. Mail signals that there may be some.
	Inbox func(context.Context) (llm.Message, bool)
	Mail  <-chan struct{}
}

// Work is what an agent has done with success since it was last reported.
type Work struct {
	Commands []string
	Edited   []string // as in Call.Paths
}

// Prompt has the agent work on a message, and on what the user adds meanwhile, until it is done.
func (c *Client) Prompt(ctx context.Context, message llm.Message, t Turn) error {
	r := newRun(ctx, c, t)
	c.setRun(r)
	defer c.setRun(nil)
	defer r.finish()
	for more := true; more; {
		next, err := r.prompt(message)
		if err != nil {
			return err
		}
		if next != nil {
			message = *next
		} else {
			message, more = t.Inbox(ctx)
		}
	}
	if r.halted.Load() {
		t.Unfinished(c.agent.Name + " stopped at a call that was denied")
	}
	return cmp.Or(r.sandboxError(), c.SandboxError())
}

func (c *Client) setRun(r *run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.run = r
}

func blocksOf(m llm.Message) []sdk.ContentBlock {
	blocks := []sdk.ContentBlock{sdk.TextBlock(m.Text)}
	for _, image := range m.Images {
		blocks = append(blocks, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
	}
	return blocks
}

// prompt makes one request. It returns a message that it took from the inbox, and that the agent has yet to get.
func (r *run) prompt(message llm.Message) (next *llm.Message, err error) {
	c, started := r.client, time.Now()
	r.beginMessage()
	r.Emit.Progress("Waiting for " + c.agent.Name)
	c.hear()
	replied := send[sdk.PromptResponse](c, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: c.session, Prompt: blocksOf(message)})

	limit := cmp.Or(c.agent.Timeout, silenceTimeout)
	watch := time.NewTicker(limit / 10)
	defer watch.Stop()
	mail, answered, rests := r.Mail, r.answered, r.rests
	if !c.steers {
		mail, answered = nil, nil
	}
	for {
		select {
		case end := <-replied:
			r.account(end.value.Usage, started)
			if err := cmp.Or(context.Cause(r.ctx), c.explain(end.err)); err != nil {
				return nil, err
			}
			return next, r.stopped(end.value.StopReason)
		case <-r.ctx.Done():
			r.interrupt(replied, started)
			return nil, context.Cause(r.ctx)
		case <-watch.C:
			if how := r.overdue(limit); how != "" {
				return nil, c.hung(how)
			}
			continue
		case <-mail:
		case <-answered:
		case <-rests:
		}
		if r.inQuestion() { // Claude Code would put the message off until the end of its turn
			continue
		}
		added, ok := r.Inbox(r.ctx)
		if !ok {
			continue
		}
		if !c.steers { // between two calls is where stopping it costs least
			if !r.interrupt(replied, started) {
				return nil, c.hung("did not pause for your message")
			}
			return &added, nil
		}
		if !r.steer(added) {
			next, mail, answered, rests = &added, nil, nil, nil
		}
	}
}

// steer hands a message to the running prompt, by an extension that the adapters of Claude Code and Codex share.
func (r *run) steer(message llm.Message) (joined bool) {
	answer, err := request[struct{ Outcome string }](r.ctx, r.client, "_session/steering", map[string]any{
		"sessionId": r.client.session, "prompt": blocksOf(message),
		"_meta": map[string]any{"steering": map[string]any{"idleBehavior": "promptRequired"}},
	})
	return err == nil && answer.Outcome == "injected"
}

// interrupt cancels the running prompt and waits for its end. An agent that goes on is stopped.
func (r *run) interrupt(replied <-chan reply[sdk.PromptResponse], started time.Time) (heeded bool) {
	c := r.client
	go func() { // if this fails, the agent has gone, which ends the prompt too
		_ = c.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: c.session})
	}()
	patience := grace
	if r.ctx.Err() == nil { // the user is not waiting for a stop
		patience = cmp.Or(c.agent.Timeout, startTimeout)
	}
	select {
	case end := <-replied:
		r.account(end.value.Usage, started)
		return true
	case <-time.After(patience):
		c.process.Stop()
		return false
	}
}

// stopped returns the error for a prompt that ended before its work did.
func (r *run) stopped(reason sdk.StopReason) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := r.client.agent.Name
	if r.broken {
		return fmt.Errorf("%s failed: %s", name, secret.Scrub(proc.Tail(strings.TrimSpace(r.Result.Last), maxTail)))
	}
	switch reason {
	case sdk.StopReasonEndTurn:
	case sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests:
		return fmt.Errorf("%s stopped at a limit of its own (%s); continue the session to go on", name, reason)
	case sdk.StopReasonRefusal:
		return errors.New(name + " refused the request")
	case sdk.StopReasonCancelled: // as some agents do when a call is denied
		if !r.denied.Load() {
			return fmt.Errorf("%s stopped by itself: %w", name, policy.ErrCancelled)
		}
		r.halted.Store(true)
	default:
		return fmt.Errorf("%s stopped for a reason that pillion does not know: %q", name, reason)
	}
	return nil
}

// account reports what a prompt has cost. The protocol gives the sum of its requests, while
// an event with a window stands for the last one, so the earlier ones get an event of their own.
func (r *run) account(tokens *sdk.Usage, started time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release()
	r.Result.Requests++
	var total llm.Usage
	if tokens != nil {
		total.Cached, total.CacheWrite = int(valueOf(tokens.CachedReadTokens)), int(valueOf(tokens.CachedWriteTokens))
		total.Input, total.Output = int(tokens.InputTokens)+total.Cached+total.CacheWrite, int(tokens.OutputTokens)
	}
	total.Cost = r.client.costSinceLast(r.usage.Cost)
	if total == (llm.Usage{}) {
		return
	}
	r.Result.Usage.Add(total)
	if used := int(r.usage.Used); used > 0 && total.Input > used {
		earlier := llm.Usage{Input: total.Input - used}
		earlier.Cached = min(total.Cached, earlier.Input)
		earlier.CacheWrite = min(total.CacheWrite, earlier.Input-earlier.Cached)
		if total.Cost != nil {
			earlier.Cost = new(0.0)
		}
		total.Input, total.Cached, total.CacheWrite = used, total.Cached-earlier.Cached, total.CacheWrite-earlier.CacheWrite
		r.Emit(event.Usage{Model: r.Model, Usage: earlier})
	}
	r.Emit(event.Usage{Model: r.Model, Usage: total, Window: int(r.usage.Size), Seconds: event.SecondsSince(started)})
}

// costSinceLast turns a session's running cost into that of its latest prompt. Nil is unknown.
func (c *Client) costSinceLast(running *sdk.Cost) *float64 {
	if running == nil || running.Currency != "USD" {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.spent
	c.spent = new(running.Amount)
	if before == nil || running.Amount < *before {
		return nil
	}
	return new(running.Amount - *before)
}
