package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"sync"

	"pillion/engines/failover"
	"pillion/engines/httpx"
)

// feature is a set of parts that a request can do without. No table of models
// stays complete, so a server that refuses one by name is asked again without it.
type feature uint32

const (
	tools feature = 1 << iota
	forcedTool
	thinking // the switch, whether on or off
	summary  // of the reasoning
	sealed   // reasoning in encrypted form, to send back
	replay
	caching
	usageReport
	jsonMode
	longReply    // our own choice of max_tokens
	largeWindow  // our own choice of num_ctx
	chatAPI      // where the user has not chosen it; without it, Responses is tried
	responsesAPI // as that second choice

	// passing are the features whose refusal is about one request alone.
	passing = replay | jsonMode | longReply
)

// use reports whether the request may have f, and notes that it does.
func (x *exchange) use(f feature) bool {
	x.used |= f &^ x.without
	return x.without&f == 0
}

type refusal struct {
	feature feature
	// anyStatus admits more than a 400: llama.cpp refuses tools with a 500, and
	// OpenRouter with a 404.
	anyStatus bool
	wording   *regexp.Regexp
}

// refusals are ordered from the most specific wording to the least.
var refusals = sync.OnceValue(func() []refusal {
	words := func(pattern string) *regexp.Regexp { return regexp.MustCompile("(?i)" + pattern) }
	return []refusal{
		{chatAPI, true, words(`(use|only supported in) /?v1/responses`)},
		{sealed, false, words(`encrypted content is not supported`)},
		{summary, false, words(`reasoning[. ]summar`)},
		{replay, false, words(`(invalid|corrupt)\W+(\w+\W+)?signature|signature.*(invalid|not valid)|encrypted.content|required following item|` +
			`thinking.*cannot be modified|items are not persisted|reasoning_content.*(unsupported|not permitted)`)},
		{caching, false, words(`cache_control`)},
		{usageReport, false, words(`stream_options|include_usage`)},
		{jsonMode, false, words(`response_format|json.mode|json_object|grammar`)},
		{forcedTool, false, words(`tool.choice`)},
		{longReply, false, words(`max_tokens`)},
		{largeWindow, true, words(`requires more system memory|out of memory`)},
		{thinking, false, words(`thinking|reasoning[._ ]effort|\breasoning\b.*(support|mandatory)|(support|unknown).*\breasoning\b`)},
		{tools, true, words(`(not support\w*|that support|unsupported\W+(param\w*\W+)?) ?(tool|function.call)|` +
			`(tools?|tool.(use|calling|calls)|function.calling)\W+(is |are )?(not |un)(supported|enabled)|tools param requires|enable-auto-tool-choice`)},
	}
})

func (e *Endpoint) takesTools() bool {
	return (e.Options.Tools == nil || *e.Options.Tools) && feature(e.refuses.Load())&tools == 0
}

// takesSchema reports whether the server constrains an answer to a JSON Schema.
func (e *Endpoint) takesSchema() bool {
	if e.Protocol == Chat {
		return e.Options.Profile == "openai" || e.Options.Profile == "" && httpx.Loopback(e.BaseURL)
	}
	return true
}

// negotiate makes one attempt, leaving out what the server refuses.
func (e *Endpoint) negotiate(ctx context.Context, key string, req Request, stream bool, events Events) (Reply, error) {
	known := feature(e.refuses.Load())
	for without := known; ; {
		x := &exchange{Endpoint: e, Protocol: e.Protocol, Request: req, stream: stream, without: without, answer: answer{emit: events.Delta}}
		if e.Protocol == Chat && e.Options.Endpoint == "" && !x.use(chatAPI) && x.use(responsesAPI) {
			x.Protocol = Responses
		}
		reply, err := x.run(ctx, key)
		if err == nil {
			e.refuses.Store(uint32(without &^ passing))
			x.warn(without&^known, events)
			return reply, nil
		}
		f := x.refused(err)
		if f == 0 {
			return Reply{}, err
		}
		without |= f
	}
}

// refused returns the feature of this request that err complains of, if any.
func (x *exchange) refused(err error) feature {
	e, ok := errors.AsType[*failover.Error](err)
	switch {
	case errors.Is(err, errToolsIgnored):
		return tools
	case !ok || e.Status == 0 || e.Kind != failover.BadRequest && e.Kind != failover.NotFound && e.Kind != failover.Overloaded:
		return 0
	case e.Kind == failover.NotFound && x.used&responsesAPI != 0:
		return responsesAPI
	}
	for _, r := range refusals() {
		if x.used&r.feature != 0 && (e.Kind == failover.BadRequest || r.anyStatus) && r.wording.MatchString(e.Message) {
			return r.feature
		}
	}
	return 0
}

var errToolsIgnored = errors.New("the server leaves the tools out of the prompt")

// ignoresTools reports whether resp is from a llama.cpp whose model has no place
// for tools in its template. That server refuses nothing, so it has to be asked.
func (x *exchange) ignoresTools(ctx context.Context, key string, resp *http.Response) bool {
	if x.used&tools == 0 || resp.Header.Get("Server") != "llama.cpp" || x.showsTools.Load() {
		return false
	}
	var props struct {
		Template struct {
			Tools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if resp, err := x.send(ctx, http.MethodGet, x.url("/props?model="+url.QueryEscape(x.Model), "/chat/completions", "/v1"), key, nil); err == nil {
		defer resp.Body.Close()
		body, _ := httpx.ReadBody(resp, maxListing)
		_ = json.Unmarshal(body, &props) // an older server does not say
	}
	ignores := props.Template.Tools != nil && !*props.Template.Tools
	x.showsTools.Store(!ignores)
	return ignores
}

// warn tells the user what an answer has had to do without.
func (x *exchange) warn(dropped feature, events Events) {
	if dropped&tools != 0 {
		events.warn(x.Model + " takes no tools, so it answers without reading files or running anything; `tools: false` for it ends this warning")
	}
	if dropped&thinking != 0 && *x.Think {
		events.warn(x.Model + " refused the request to think, so it answers in its usual way")
	}
	if dropped&largeWindow != 0 {
		events.warn(fmt.Sprintf("%s does not fit in memory with a window of %d tokens, so it has %d; extra-params.options.num_ctx chooses another", x.Model, defaultNumCtx, smallNumCtx))
	}
	// Local servers silently drop what does not fit their window.
	const mostCharsPerToken = 8
	selfHosted := x.Protocol == Ollama || x.Protocol == Chat && x.Options.Profile == ""
	if selfHosted && x.usage.Input >= 1000 && x.chars() >= x.usage.Input*mostCharsPerToken {
		events.warn(fmt.Sprintf("%s read only %d tokens of about %d, so its context window seems to have cut the prompt; "+
			"raise num_ctx (extra-params.options.num_ctx or OLLAMA_CONTEXT_LENGTH) for Ollama, or --ctx-size for llama.cpp",
			x.Model, x.usage.Input, x.chars()/4))
	}
}
