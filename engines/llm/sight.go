package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/failover"
)

// show makes one attempt with a prepared endpoint. A model that cannot see, by its
// traits or by its refusal, gets words for the images: they stay in the history,
// and would otherwise fail every later request.
func (c *Client) show(ctx context.Context, e *Endpoint, key string, req Request, events Events) (Reply, error) {
	e.describeHosted(ctx, key)
	if !slices.ContainsFunc(req.Messages, func(m Message) bool { return len(m.Images) > 0 }) {
		return e.Stream(ctx, key, req, events)
	}
	if !e.Info().Images {
		if c.Describe == nil {
			events.warn(e.Model + " cannot see images, so they were left out; if it can, set `vision: true` for it")
		}
		return e.Stream(ctx, key, c.withoutImages(ctx, e.Model, req), events)
	}

	reply, err := e.Stream(ctx, key, req, events)
	refusal, ok := errors.AsType[*failover.Error](err)
	if !ok || !e.mayRefuseImages(refusal) {
		return reply, err
	}
	events.warn(fmt.Sprintf("%s refused a request with images, so it is asked without them; "+
		"if it cannot see, set `vision: false` for it", e.Model))
	reply, err = e.Stream(ctx, key, c.withoutImages(ctx, e.Model, req), events)
	if err == nil {
		e.learn(func(l *lessons) {
			l.refusedImages = true
			l.Blind = saysBlind().MatchString(refusal.Message)
		})
	}
	return reply, err
}

// saysBlind matches the refusal of images as such, and not of one that is too large or damaged.
var saysBlind = pattern(`(not support\w*|that support) (image input|images|vision|multi-?modal)|not a multi-?modal|` +
	`(image input|images|image_url) (is|are) (not|only) supported|unknown variant .image_url`)

// withoutImages returns a copy of req that has words in place of its images.
func (c *Client) withoutImages(ctx context.Context, model string, req Request) Request {
	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		if len(m.Images) == 0 {
			continue
		}
		words := "[An image was left out here, because you cannot see images.]"
		if c.Describe != nil {
			words = c.Describe(ctx, model, m.Images)
		}
		if m.Plain != "" {
			m.Plain = paragraphs(m.Plain, words)
		}
		m.Text, m.Images = paragraphs(m.Text, words), nil
		req.Messages[i] = m
	}
	return req
}

// mayRefuseImages reports whether a failure could be owed to a request's images.
// OpenRouter refuses them with a 404 and llama.cpp with a 500, and other servers
// say only that the content must be a string.
func (e *Endpoint) mayRefuseImages(err *failover.Error) bool {
	named := contains(strings.ToLower(err.Message), "image", "multimodal", "multi-modal")
	switch err.Kind {
	case failover.BadRequest:
		return err.Status != 0 && (named || !e.traits().Sees)
	case failover.NotFound, failover.Overloaded:
		return err.Status != 0 && named
	}
	return false
}
