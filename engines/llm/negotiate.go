package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// feature is a part that a request can do without. No table of models stays
// complete, so a server that refuses one by name is asked again without it.
// The values are stored.
type feature string

const (
	tools        feature = "tools"
	forcedTool   feature = "forced-tool"
	thinkingOn   feature = "thinking-on"
	thinkingOff  feature = "thinking-off"
	summary      feature = "reasoning-summary"
	encrypted    feature = "encrypted-reasoning"
	replay       feature = "replay"
	binding      feature = "thinking-binding" // Anthropic's leave to drop thinking that has gone stale
	caching      feature = "caching"
	usageReport  feature = "usage-report"
	jsonMode     feature = "json-mode"
	schemaMode   feature = "schema"
	longReply    feature = "long-reply"   // our own choice of max_tokens
	largeWindow  feature = "large-window" // our own choice of num_ctx
	freeOrder    feature = "free-order"   // a user's message straight after a tool's result
	chatAPI      feature = "chat-api"     // where the user has not chosen it; without it, Responses is tried
	responsesAPI feature = "responses-api"
)

// features is a set. Its methods return changed copies.
type features []feature

func (set features) has(f feature) bool { return slices.Contains(set, f) }

func (set features) with(f feature) features {
	if set.has(f) {
		return set
	}
	return append(slices.Clip(set), f)
}

func (set features) without(unwanted ...feature) features {
	var rest features
	for _, f := range set {
		if !slices.Contains(unwanted, f) {
			rest = append(rest, f)
		}
	}
	return rest
}

// use reports whether the request may have f, and notes that it does.
func (x *exchange) use(f feature) bool {
	if x.terms.Refused.has(f) {
		return false
	}
	x.used = x.used.with(f)
	return true
}

// terms are what one attempt keeps to: the endpoint's lessons, and what the attempts before it have added.
type terms struct {
	lessons
	// affordable is the longest reply that the account can pay for at this moment, or 0.
	affordable int
	// passing are the refused features that the next request may have again.
	passing features
}

// maxAttempts bounds a negotiation with a server that finds ever new faults.
const maxAttempts = 32

// negotiate gets one reply, and asks again for as long as a refusal says what to change. The changes are kept
// only if they lead to a reply, since otherwise they were not the cure.
func (e *Endpoint) negotiate(ctx context.Context, key string, req Request, stream bool, events Events) (Reply, error) {
	known := e.lessons()
	next := terms{lessons: known, passing: features{replay, jsonMode, longReply}}
	for attempt := 1; ; attempt++ {
		x := e.newExchange(req, next, stream, events)
		reply, err := x.run(ctx, key)
		if err == nil {
			e.keep(next)
			x.warn(known, events)
			return reply, nil
		}
		if errors.Is(err, errToolsIgnored) {
			next.Described = e.lessons().Described
			continue
		}
		e.noteWindow(err)
		if attempt == maxAttempts || !x.concede(err, &next) {
			return Reply{}, err
		}
	}
}

var errToolsIgnored = errors.New("the server leaves the tools out of the prompt")

// keep records the outcome of a negotiation, but for the refusals that are about one request alone.
func (e *Endpoint) keep(outcome terms) {
	agreed := outcome.lessons
	agreed.Refused = agreed.Refused.without(outcome.passing...)
	e.learn(func(l *lessons) {
		// These are learned outside a negotiation.
		agreed.Described, agreed.LlamaCpp, agreed.Window, agreed.Blind = l.Described, l.LlamaCpp, l.Window, l.Blind
		agreed.refusedImages = l.refusedImages
		*l = agreed
	})
}

// warn tells the user what an answer has had to do without. Before is what was known before the request.
func (x *exchange) warn(before lessons, events Events) {
	refused := x.terms.Refused
	if x.toolsWithheld && x.Options.Tools == nil {
		events.warn(x.Model + " takes no tools, so its edits are taken from the code in its answers; `tools: false` for it ends this warning")
	}
	for _, text := range x.leftOut {
		events.warn(text)
	}
	if refused.has(thinkingOn) && x.Think != nil && *x.Think {
		events.warn(x.Model + " refused the request to think, so it answers in its usual way")
	}
	if refused.has(largeWindow) && !before.Refused.has(largeWindow) {
		events.warn(fmt.Sprintf("%s does not fit in memory with a window of %d tokens, so it has %d; "+
			"extra-params.options.num_ctx chooses another", x.Model, defaultNumCtx, smallNumCtx))
	}
	if x.terms.affordable > 0 {
		events.warn(fmt.Sprintf("the balance at %s pays for a reply of only %d tokens, so replies are held to that", x.API, x.terms.affordable))
	}
	// Local servers silently drop what does not fit their window.
	const mostCharsPerToken = 8
	mayCut := x.Protocol == Ollama || x.Protocol == Chat && x.Options.Profile == ""
	if mayCut && x.usage.Input >= 1000 && x.chars() >= x.usage.Input*mostCharsPerToken {
		events.warn(fmt.Sprintf("%s read only %d tokens of about %d, so its context window seems to have cut the prompt; "+
			"raise num_ctx (extra-params.options.num_ctx or OLLAMA_CONTEXT_LENGTH) for Ollama, or --ctx-size for llama.cpp",
			x.Model, x.usage.Input, x.chars()/4))
	}
}
