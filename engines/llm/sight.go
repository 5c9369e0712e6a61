package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/failover"
)

func (t *target) sees() bool { return !t.blind && t.endpoint.seesImages() }

// show makes one attempt with a prepared target. A model that cannot see, by its
// name or by its refusal, gets words for the images: they stay in the history,
// and would otherwise fail every later request.
func (c *Client) show(ctx context.Context, t *target, key string, req Request, events Events) (Reply, error) {
	c.mu.Lock()
	e, sees := t.endpoint, t.sees()
	c.mu.Unlock()
	if !slices.ContainsFunc(req.Messages, func(m Message) bool { return len(m.Images) > 0 }) {
		return e.Stream(ctx, key, req, events)
	}
	if sees {
		reply, err := e.Stream(ctx, key, req, events)
		refusal, ok := errors.AsType[*failover.Error](err)
		if !ok || !e.mayRefuseImages(refusal) {
			return reply, err
		}
		events.warn(fmt.Sprintf("%s refused a request with images, so it is asked without them; if it cannot see, set `vision: false` for it", e.Model))
	} else if c.Describe == nil {
		events.warn(e.Model + " cannot see images, so they were left out; if it can, set `vision: true` for it")
	}

	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		if len(m.Images) == 0 {
			continue
		}
		words := "[An image was left out here, because you cannot see images.]"
		if c.Describe != nil {
			words = c.Describe(ctx, e.Model, m.Images)
		}
		if m.Plain != "" {
			m.Plain = paragraphs(m.Plain, words)
		}
		m.Text, m.Images = paragraphs(m.Text, words), nil
		req.Messages[i] = m
	}
	reply, err := e.Stream(ctx, key, req, events)
	if err == nil {
		c.mu.Lock()
		t.blind = true
		c.mu.Unlock()
	}
	return reply, err
}

// mayRefuseImages reports whether a failure could be owed to a request's images.
// OpenRouter refuses them with a 404 and llama.cpp with a 500, and other servers
// say only that the content must be a string.
func (e *Endpoint) mayRefuseImages(err *failover.Error) bool {
	named := contains(strings.ToLower(err.Message), "image", "multimodal", "multi-modal")
	switch err.Kind {
	case failover.BadRequest:
		seen, _ := SeesImages(e.Model)
		return err.Status != 0 && (named || !seen)
	case failover.NotFound, failover.Overloaded:
		return err.Status != 0 && named
	}
	return false
}
