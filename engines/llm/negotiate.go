package llm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"pillion/engines/failover"
)

// feature is a set of parts that a request can do without. No table of models
// stays complete, so a server that refuses one by name is asked again without it.
type feature uint

const (
	tools feature = 1 << iota
	forcedTool
	thinking // the switch, whether on or off
	replay
	caching
	usageReport
	jsonMode
	longReply // our own choice of max_tokens
)

// use reports whether the request may have f, and notes that it does.
func (x *exchange) use(f feature) bool {
	x.used |= f &^ x.without
	return x.without&f == 0
}

type refusal struct {
	feature feature
	wording *regexp.Regexp
}

// refusals are ordered from the most specific wording to the least.
var refusals = sync.OnceValue(func() []refusal {
	return []refusal{
		{replay, regexp.MustCompile(`(?i)(invalid|corrupt)\W+(\w+\W+)?signature|signature.*(invalid|not valid)|encrypted.content|required following item|reasoning_content.*(unsupported|not permitted)`)},
		{caching, regexp.MustCompile(`cache_control`)},
		{usageReport, regexp.MustCompile(`stream_options|include_usage`)},
		{jsonMode, regexp.MustCompile(`(?i)response_format|json.mode|json_object|grammar`)},
		{forcedTool, regexp.MustCompile(`(?i)tool.choice`)},
		{longReply, regexp.MustCompile(`max_tokens`)},
		{thinking, regexp.MustCompile(`(?i)thinking|reasoning[._ ](effort|summar)|\breasoning\b.*(support|mandatory)|(support|unknown).*\breasoning\b`)},
		{tools, regexp.MustCompile(`(?i)(not support\w*|that support|unsupported\W+(param\w*\W+)?) ?(tool|function.call)|` +
			`(tools?|tool.(use|calling|calls)|function.calling)\W+(is |are )?(not |un)(supported|enabled)|tools param requires|enable-auto-tool-choice`)},
	}
})

// learned holds, by endpoint, the features that it has answered only without.
var learned sync.Map

func (e *Endpoint) identity() string { return e.BaseURL + " " + string(e.Protocol) + " " + e.Model }

func (e *Endpoint) refuses() feature {
	stored, _ := learned.Load(e.identity())
	f, _ := stored.(feature)
	return f
}

func (e *Endpoint) takesTools() bool {
	return (e.Options.Tools == nil || *e.Options.Tools) && e.refuses()&tools == 0
}

// negotiate makes one attempt, leaving out what the server refuses.
func (e *Endpoint) negotiate(ctx context.Context, key string, req Request, stream bool, events Events) (Reply, error) {
	known := e.refuses()
	for without := known; ; {
		x := &exchange{Endpoint: e, Request: req, stream: stream, without: without, answer: answer{emit: events.Delta}}
		reply, err := x.run(ctx, key)
		if err != nil {
			f := x.refused(err)
			if f == 0 {
				return Reply{}, err
			}
			without |= f
			continue
		}
		// The others were about this request alone.
		if lasting := without & (tools | forcedTool | thinking | caching | usageReport); lasting != known {
			learned.Store(e.identity(), lasting)
		}
		if without&^known&tools != 0 {
			events.warn(fmt.Sprintf("%s takes no tools, so it answers without reading files or running anything", e.Model))
		}
		if without&^known&thinking != 0 && *e.Think {
			events.warn(fmt.Sprintf("%s refused the request to think, so it answers in its usual way", e.Model))
		}
		if warning := x.trimmed(); warning != "" {
			events.warn(warning)
		}
		return reply, nil
	}
}

// refused returns the feature of this request that err complains of, if any.
func (x *exchange) refused(err error) feature {
	e, ok := errors.AsType[*failover.Error](err)
	if !ok || e.Status == 0 || e.Kind != failover.BadRequest && e.Kind != failover.NotFound && e.Kind != failover.Overloaded {
		return 0
	}
	for _, r := range refusals() {
		// llama.cpp refuses tools with a 500, and OpenRouter with a 404.
		if x.used&r.feature != 0 && (e.Kind == failover.BadRequest || r.feature == tools) && r.wording.MatchString(e.Message) {
			return r.feature
		}
	}
	return 0
}

// trimmed warns when a server counted far fewer tokens than it was sent, as
// local ones do after silently dropping what does not fit their window.
func (x *exchange) trimmed() string {
	const mostCharsPerToken = 8
	selfHosted := x.Protocol == Ollama || x.Protocol == Chat && x.Options.Profile == ""
	if !selfHosted || x.usage.Input < 1000 || x.chars() < x.usage.Input*mostCharsPerToken {
		return ""
	}
	return fmt.Sprintf("%s read only %d tokens of about %d, so its context window seems to have cut the prompt; "+
		"raise num_ctx (extra-params.options.num_ctx or OLLAMA_CONTEXT_LENGTH) for Ollama, or --ctx-size for llama.cpp",
		x.Model, x.usage.Input, x.chars()/4)
}
