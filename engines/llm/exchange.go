package llm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/url"

	"pillion/engines/failover"
)

// exchange is one request to an endpoint, and the reply as it grows.
type exchange struct {
	*Endpoint
	Request
	Protocol Protocol // the endpoint's, unless its server wants another
	stream   bool
	terms    terms
	traits   traits

	// What the request was given, for reading a refusal of it.
	used       features
	sentEffort string
	sentLimit  int
	betas      []string // Anthropic's
	prefix     string   // a digest of the request, for a model that binds its thinking to it

	// What it had to do without, for the user.
	toolsWithheld bool
	leftOut       []string

	// continuation is set by a decoder whose reply goes on in another response.
	continuation string
	answer
}

func (e *Endpoint) newExchange(req Request, agreed terms, stream bool, events Events) *exchange {
	x := &exchange{Endpoint: e, Protocol: e.Protocol, stream: stream, terms: agreed, traits: e.traitsWith(agreed.lessons)}
	x.emit = events.Delta
	x.chooseProtocol()
	x.Request = x.adapt(req)
	return x
}

// chooseProtocol moves between OpenAI's two APIs when the server has refused one and the user has not chosen.
func (x *exchange) chooseProtocol() {
	switch {
	case x.Options.Endpoint != "":
	case x.Protocol == Chat && !x.use(chatAPI) && x.use(responsesAPI):
		x.Protocol = Responses
	case x.Protocol == Responses && x.azure != "":
		// Only tools need Responses. A report on an image has none, and its extra-body is written for Chat Completions.
		if !x.stream || !x.use(responsesAPI) {
			x.Protocol = Chat
		}
	}
}

// maxContinuations bounds the responses that make up one reply.
const maxContinuations = 16

// run sends the request and returns its whole reply.
func (x *exchange) run(ctx context.Context, key string) (Reply, error) {
	wire := x.Protocol.wire()
	address, body := wire.encode(x)
	merge(body, x.Options.ExtraParams)
	d := wire.decoder(x)
	for range maxContinuations {
		x.continuation = ""
		if err := x.post(ctx, httpRequest{address: address, key: key, body: body, betas: x.betas}, d); err != nil {
			return Reply{}, err
		}
		if x.continuation == "" {
			break
		}
		body["continuationToken"] = x.continuation
	}
	return x.reply(), nil
}

// post makes one HTTP request, and passes its response to d.
func (x *exchange) post(ctx context.Context, req httpRequest, d decoder) error {
	watch := newWatchdog(ctx, x.Stall)
	defer watch.stop()
	resp, err := x.send(watch.ctx, req)
	if err != nil {
		return watch.explain(err)
	}
	defer resp.Body.Close()
	// llama.cpp does not refuse tools for which the model's template has no place.
	if x.meetsLlamaCpp(ctx, req.key, resp) && x.used.has(tools) && !x.Info().Tools {
		return errToolsIgnored
	}
	if err := x.receive(watch.reader(resp.Body), d); err != nil {
		return watch.explain(err)
	}
	watch.drain(resp.Body)
	return nil
}

func (x *exchange) receive(body io.Reader, d decoder) error {
	readErr := readEvents(body, func(data []byte) error {
		err := d.event(data)
		return cmp.Or(x.runaway(), err)
	})
	if failure, ok := errors.AsType[*failover.Error](readErr); ok && failure.Kind != failover.Stalled {
		return readErr
	}
	// A connection that breaks after the end of the answer has cost nothing.
	err := d.finish()
	if errors.Is(err, errCut) && readErr != nil {
		return failover.Errorf(failover.Network, "the reply broke off: %w", readErr)
	}
	return err
}

// reply puts the finished answer together.
func (x *exchange) reply() Reply {
	m := Message{Role: Assistant, Text: x.text.String(), Calls: x.calls}
	state := Replay{Origin: x.origin(), Calls: digest(x.calls), Prefix: x.prefix, Restart: x.terms.Refused.has(replay)}
	// State that was cut short is unsigned or incomplete, and would be refused.
	if x.replay != nil && !x.truncated {
		state.Data, _ = marshal(x.replay) // it was decoded from JSON
	}
	if state.Data != nil || state.Restart {
		m.Replay = &state
	}
	if x.usage.Cost == nil {
		x.usage.Cost = x.usage.costAt(x.traits.Model)
	}
	return Reply{Message: m, Reasoning: x.reasoning.String(), Usage: x.usage, RawUsage: x.rawUsage, Truncated: x.truncated}
}

// origin identifies the provider that may be sent a reply's reasoning state.
func (x *exchange) origin() string {
	host := ""
	if u, err := url.Parse(x.BaseURL); err == nil {
		host = u.Hostname()
	}
	return x.API + " " + string(x.Protocol) + " " + host
}

// thinks reports whether reasoning is to be on, and whether to say so at all.
func (x *exchange) thinks() (on, set bool) {
	if x.Think == nil {
		return false, false
	}
	on = *x.Think && x.Options.ThinkingType != "disabled"
	return on, !x.terms.Refused.has(thinkingSwitch(on))
}

// useThinking notes that the request says whether to think.
func (x *exchange) useThinking() {
	on, _ := x.thinks()
	x.use(thinkingSwitch(on))
}

func thinkingSwitch(on bool) feature {
	if on {
		return thinkingOn
	}
	return thinkingOff
}

// effort returns the level of reasoning to ask for: the configured one, or else the given default, as far as the model takes it.
func (x *exchange) effort(on bool, whenOn, whenOff string) string {
	configured, usual := x.Options.ReasoningEffortOff, whenOff
	if on {
		configured, usual = x.Options.ReasoningEffort, whenOn
	}
	// The user may know better than the catalogue, but not better than the server.
	x.sentEffort = cmp.Or(nearestEffort(configured, x.terms.Efforts), nearestEffort(usual, x.traits.Efforts))
	return x.sentEffort
}

func (x *exchange) budget() int { return cmp.Or(x.Options.ThinkingBudget, 8192) }

// replyLimit returns the most tokens to allow a reply: the configured number, or else usual, within what the server
// has said that it takes. Zero leaves it to the server.
func (x *exchange) replyLimit(usual int) int {
	limit := x.Options.MaxTokens
	if limit == 0 && usual > 0 && x.use(longReply) {
		limit = min(usual, cmp.Or(x.traits.Output, usual))
	}
	return x.capReply(limit)
}

func (x *exchange) capReply(limit int) int {
	if x.terms.Output > 0 {
		limit = min(limit, x.terms.Output)
	}
	if x.terms.affordable > 0 {
		limit = min(cmp.Or(limit, x.terms.affordable), x.terms.affordable)
	}
	x.sentLimit = limit
	return limit
}

// merge lays extra over body: objects merge, null removes, the rest replaces.
func merge(body, extra object) {
	for name, value := range extra {
		inner, isObject := value.(object)
		existing, hasObject := body[name].(object)
		switch {
		case value == nil:
			delete(body, name)
		case isObject && hasObject:
			existing = maps.Clone(existing)
			merge(existing, inner)
			body[name] = existing
		default:
			body[name] = value
		}
	}
}
