package llm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/prose"
)

// patience is how long retries may keep a watching user from the next model.
const patience = 2 * time.Second

// Events reports a reply's progress, on the goroutine that asked for it. Any
// of the functions may be nil.
type Events struct {
	Delta func(Delta)
	// Restart says that the deltas so far are void, and why: a new attempt follows.
	Restart func(why string)
	Warn    func(string)
}

func (e Events) warn(text string) {
	if e.Warn != nil {
		e.Warn(text)
	}
}

// Client asks the default model and, when that fails, the user's fallbacks.
// It is safe for concurrent use.
type Client struct {
	// Describe puts a message's images into words for a model that cannot see.
	// If it is nil they are left out. Set it before the first Stream.
	Describe func(ctx context.Context, model string, images []Image) string

	cooldowns *failover.Cooldowns
	retries   int

	mu      sync.Mutex // guards the rest, and the targets
	targets []*target
	current int      // the target that answered last
	warned  []string // each is said once
}

// target is one model of the chain.
type target struct {
	provider *Provider
	endpoint *Endpoint
	keys     []string
	key      int // the one that worked last
	ready    bool
}

// Connect settles which models to use. It contacts only the user's own server, to ask about its model,
// unless the settings leave the server or the model open.
func Connect(ctx context.Context, s Settings, cooldowns *failover.Cooldowns) (*Client, error) {
	s.RememberKeys()
	first, model, err := s.first(ctx)
	if err != nil {
		return nil, err
	}
	c := &Client{cooldowns: cooldowns, retries: s.MaxRetries}
	c.add(first, model)
	for _, entry := range s.Fallback {
		p, model, err := s.Resolve(entry, first)
		if err != nil {
			return nil, err
		}
		// Who picks a local model for one question does not expect the default's fallbacks to take it elsewhere.
		if s.Overridden && first.isLocal() && !httpx.Loopback(p.BaseURL) {
			continue
		}
		c.add(p, model)
	}
	var problem error
	for i, t := range c.targets {
		err := t.prepare(ctx)
		if err == nil {
			c.current = i
			return c, nil
		}
		problem = cmp.Or(problem, fmt.Errorf("%s: %w", t.provider.Name, err))
	}
	return nil, problem
}

// add appends a model, and then the fallback that its own settings name.
func (c *Client) add(p *Provider, model string) {
	t := newTarget(p, model)
	if slices.ContainsFunc(c.targets, func(other *target) bool { return other.name() == t.name() }) {
		return
	}
	c.targets = append(c.targets, t)
	if next := t.endpoint.Options.Fallback; next != "" {
		c.add(p, next)
	}
}

func newTarget(p *Provider, model string) *target {
	return &target{provider: p, endpoint: p.Endpoint(cmp.Or(model, p.DefaultModel())), keys: p.keys}
}

func (t *target) name() string { return strings.TrimSuffix(t.provider.Name+"/"+t.endpoint.Model, "/") }

// prepare gets the target's keys and, if none is named, its model. A fallback
// is prepared only once it is needed.
func (t *target) prepare(ctx context.Context) (err error) {
	if t.ready {
		return nil
	}
	p := t.provider
	if problem := p.Problem(); problem != nil {
		return problem
	}
	if kind := t.endpoint.Options.Endpoint; kind != "" && kind != string(Chat) && kind != string(Responses) {
		return &SetupError{fmt.Sprintf("the endpoint %q of %s is unknown", kind, t.endpoint.Model), "Use responses or chat-completions."}
	}
	t.keys, err = p.Keys(ctx)
	if err != nil {
		return err
	}
	if t.endpoint.Model == "" {
		models, err := p.ListModels(ctx)
		if failover.KindOf(err) == failover.Unreachable {
			return advise(p, t.endpoint, err)
		}
		// Guessing is for the user's own server: a gateway's first model may cost anything.
		if pick(models) == "" || len(models) > 1 && p.Type != "ollama" && !httpx.Loopback(p.BaseURL) {
			return &SetupError{"no model is named", "Set default-model or pass --model; `pillion setup` lists the models."}
		}
		t.endpoint = p.Endpoint(pick(models))
	}
	t.endpoint.describeLocal(ctx, cmp.Or(t.keys...))
	t.ready = true
	return nil
}

// Model describes the model that answered last or, before that, the first.
func (c *Client) Model() Info {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.targets[c.current].endpoint.Info()
}

// Stream gets one complete reply, by retrying and failing over as needed. It
// runs no tools, so another attempt repeats nothing. A history that is too
// long is not taken elsewhere: the error's failover.KindOf is TooLong.
func (c *Client) Stream(ctx context.Context, req Request, events Events) (Reply, error) {
	streamed := false
	inner := Events{
		Delta: func(d Delta) {
			streamed = true
			if events.Delta != nil {
				events.Delta(d)
			}
		},
		Warn: func(text string) { c.warnOnce(events, text) },
	}
	policy := failover.Policy{Cooldowns: c.cooldowns, Retries: c.retries, Patience: patience}
	policy.Next = func(failed failover.Attempt, next string, wait time.Duration) {
		why := fmt.Sprintf("%s: %s; %s", failed.Label(), strings.TrimSuffix(failed.Reason(), "."), nextStep(failed.Engine, next, wait))
		if streamed && events.Restart != nil {
			events.Restart(why)
		} else {
			events.warn(why)
		}
		streamed = false
	}

	order, engines := c.engines(req, inner)
	out, err := failover.Run(ctx, policy, engines)
	if err != nil {
		return Reply{}, err
	}
	if m := &out.Value.Message; req.JSON && len(m.Calls) == 0 && !out.Value.Truncated {
		var valid bool
		m.Text, valid = bareJSON(m.Text)
		if !valid {
			events.warn("the answer is not valid JSON, which " + out.Winner.Engine + " cannot be held to")
		}
	}
	// Cooldowns are worth a word when they explain who answered.
	if out.Index > 0 || len(out.Attempts) > 1 {
		for _, warning := range out.Warnings {
			subject, _, _ := strings.Cut(warning, " ")
			if c.firstTime("cooling " + subject) {
				events.warn(warning)
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = order[out.Index]
	if out.Winner.KeyIndex != nil {
		c.targets[c.current].key = *out.Winner.KeyIndex
	}
	return out.Value, nil
}

func nextStep(failed, next string, wait time.Duration) string {
	switch {
	case wait > 0 && failed == next:
		return "trying again in " + prose.Duration(wait)
	case wait > 0:
		return "trying " + next + " in " + prose.Duration(wait)
	case failed == next:
		return "trying again"
	}
	return "trying " + next
}

// engines lists the targets for the chain, with their indexes. A tool loop
// stays with the model that it has reached, which has its reasoning and its
// cache; each new prompt starts from the top.
func (c *Client) engines(req Request, events Events) (order []int, engines []failover.Engine[Reply]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	start := 0
	if n := len(req.Messages); n > 0 && len(req.Messages[n-1].Results) > 0 {
		start = c.current
	}
	for n := range c.targets {
		i := (start + n) % len(c.targets)
		t := c.targets[i]
		order = append(order, i)
		engines = append(engines, failover.Engine[Reply]{
			Name: t.name(), Keys: t.keys, FirstKey: t.key,
			FetchKeys: func(ctx context.Context) ([]string, error) {
				c.mu.Lock()
				defer c.mu.Unlock()
				err := t.prepare(ctx)
				return t.keys, err
			},
			Do: func(ctx context.Context, key string) (Reply, error) {
				c.mu.Lock()
				endpoint := t.endpoint
				c.mu.Unlock()
				reply, err := c.show(ctx, endpoint, key, req, events)
				return reply, advise(t.provider, endpoint, err)
			},
		})
	}
	return order, engines
}

func (c *Client) warnOnce(events Events, text string) {
	// The figures in a warning change from round to round; its words do not.
	if c.firstTime(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r >= '0' && r <= '9' }), "")) {
		events.warn(text)
	}
}

func (c *Client) firstTime(topic string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains(c.warned, topic) {
		return false
	}
	c.warned = append(c.warned, topic)
	return true
}
