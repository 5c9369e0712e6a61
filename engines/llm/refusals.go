package llm

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"pillion/engines/failover"
	"pillion/engines/llm/catalog"
)

// pattern is a regular expression that ignores case and is compiled when first needed.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

// numberIn returns the first number that a group of the pattern finds in text, or 0.
func numberIn(text string, wording *regexp.Regexp) int {
	for _, group := range wording.FindStringSubmatch(text) {
		if n, err := strconv.Atoi(group); err == nil {
			return n
		}
	}
	return 0
}

// refusal is how servers say that they do not take a feature.
type refusal struct {
	feature feature
	// anyStatus admits more than a 400: llama.cpp refuses with a 500, and OpenRouter with a 404.
	anyStatus bool
	wording   func() *regexp.Regexp
}

var (
	asksForResponses = pattern(`(use|only supported in) /?v1/responses`)
	// blamesContent matches a complaint about one history or one schema, which says nothing of the next request.
	blamesContent = pattern(`\b(messages|input|contents)[.\[]\d|reasoning_content|at index|invalid schema`)
	namesThinking = pattern(`thinking|\beffort\b|reasoning_effort|\breasoning\b.*(support|mandatory)|(support|unknown).*\breasoning\b`)
)

// refusals are ordered from the most specific wording to the least.
var refusals = []refusal{
	{chatAPI, true, asksForResponses},
	{responsesAPI, true, pattern(`not (supported|enabled|available)\b.*\bresponses api|responses api\b.*\b(not|only)\b|` +
		`operation is unsupported|operation does not work with`)},
	{encrypted, false, pattern(`encrypted content is not supported`)},
	{summary, false, pattern(`reasoning[. ]summar`)},
	{replay, false, pattern(`(invalid|corrupt)\W+(\w+\W+)?signature|signature.*(invalid|not valid)|encrypted.content|` +
		`required following item|thinking.*cannot be modified|bound to a different conversation|items are not persisted|` +
		`reasoning_content.*(unsupported|not permitted)`)},
	{binding, false, pattern(`block_binding|thinking-binding|anthropic.beta|beta flag`)},
	{freeOrder, true, pattern(`must alternate|alternate between|(unexpected|expected last) role`)},
	{caching, false, pattern(`cache_control`)},
	{usageReport, false, pattern(`stream_options|include_usage`)},
	{jsonMode, false, pattern(`response_format|json.mode|json_object|grammar`)},
	{schemaMode, false, pattern(`(response_format|json_schema|output_config.format|structured outputs?)\b.*` +
		`(not supported|unsupported|unavailable|not permitted)|(not support|unsupported|unknown|unrecognized).*(response_format|json_schema)`)},
	{forcedTool, false, pattern(`tool.choice`)},
	{longReply, false, pattern(`max_tokens`)},
	{largeWindow, true, pattern(`requires more system memory|out of memory`)},
	{thinkingOn, false, namesThinking},
	{thinkingOff, false, namesThinking},
	{tools, true, pattern(`(not support\w*|that support|unsupported\W+(param\w*\W+)?) ?(tool|function.call)|` +
		`(tools?|tool.(use|calling|calls)|function.calling)\W+(is |are )?(not |un)(supported|enabled)|` +
		`tools param requires|enable-auto-tool-choice`)},
}

// concede changes next so that it answers the complaint in err, and reports whether it found a way.
func (x *exchange) concede(err error, next *terms) bool {
	failure, ok := errors.AsType[*failover.Error](err)
	if !ok || failure.Status == 0 {
		return false
	}
	complaint := failure.Message + " " + failure.Param
	switch failure.Kind {
	case failover.Quota:
		return x.concedeBalance(complaint, next)
	case failover.NotFound:
		if x.used.has(responsesAPI) && failure.Code != azureNoDeployment {
			next.Refused = next.Refused.with(responsesAPI)
			return true
		}
	case failover.BadRequest:
		if x.concedeNamedTool(complaint, next) || x.concedeEffort(complaint, next) ||
			x.concedeReplyLimit(complaint, next) || x.concedeBudget(complaint, next) {
			return true
		}
	case failover.Overloaded:
	default:
		return false
	}
	for _, r := range refusals {
		applies := x.used.has(r.feature) && (failure.Kind == failover.BadRequest || r.anyStatus)
		if applies && r.wording().MatchString(complaint) {
			next.Refused = next.Refused.with(r.feature)
			if blamesContent().MatchString(complaint) && r.feature != freeOrder {
				next.passing = next.passing.with(r.feature)
			}
			return true
		}
	}
	return x.concedeUnnamedTools(complaint, next)
}

const azureNoDeployment = "DeploymentNotFound"

var (
	listsValues = pattern(`(?:supported (?:values|levels)|one of|should be|must be|expected|valid (?:values|levels)|allowed)\b(.*)`)
	word        = pattern(`[a-z_]+`)
)

// concedeEffort takes the levels of reasoning that a refusal of ours lists. If it lists none, only the lowest are given up.
func (x *exchange) concedeEffort(complaint string, next *terms) bool {
	complaint = strings.ToLower(complaint)
	if x.sentEffort == "" || !contains(complaint, "effort", "thinking", "'"+x.sentEffort+"'") || asksForResponses().MatchString(complaint) {
		return false
	}
	var levels []string
	if list := listsValues().FindString(complaint); list != "" {
		words := word().FindAllString(list, -1)
		for _, level := range catalog.Efforts {
			if level != x.sentEffort && slices.Contains(words, level) {
				levels = append(levels, level)
			}
		}
	}
	isBelowLow := x.sentEffort == "none" || x.sentEffort == "minimal"
	if levels == nil && isBelowLow && strings.Contains(complaint, x.sentEffort) {
		levels = []string{"low", "medium", "high"}
	}
	// One lesson is all that a consistent server has to give.
	if levels == nil || !slices.Equal(next.Efforts, x.lessons().Efforts) {
		return false
	}
	next.Efforts = levels
	return true
}

var (
	namesReplyLimit = pattern(`max_tokens: \d+ > (\d+)|range of max_tokens \w+ (?:be )?\[\d+, ?(\d+)\]|at most (\d+) completion tokens|` +
		`max_(?:completion_|output_)?tokens\W+must be (?:less than or equal to|at most|<=)\W+(\d+)`)
	namesAffordable = pattern(`can only afford (\d+)`)
	asksForAdaptive = pattern(`enabled\W+is not supported.*adaptive`)
	namesWindow     = pattern(`maximum context length is (\d+)|tokens > (\d+) maximum|context limit: \d+ \+ \d+ > (\d+)|` +
		`context size \((\d+) tokens|tokens allowed \((\d+)\)|exceeds the limit of (\d+)`)
)

func (x *exchange) concedeReplyLimit(complaint string, next *terms) bool {
	limit := numberIn(complaint, namesReplyLimit())
	if limit == 0 || limit >= x.sentLimit {
		return false
	}
	next.Output = limit
	return true
}

// concedeBalance shortens the reply to what OpenRouter says that the balance pays for, unless that is too short to be of use.
func (x *exchange) concedeBalance(complaint string, next *terms) bool {
	const shortestUseful = 256
	limit := numberIn(complaint, namesAffordable())
	if limit < shortestUseful || x.sentLimit > 0 && limit >= x.sentLimit {
		return false
	}
	next.affordable = limit
	return true
}

// concedeBudget moves a model that refuses a budget for its thinking to the adaptive kind.
func (x *exchange) concedeBudget(complaint string, next *terms) bool {
	if next.Adaptive || !asksForAdaptive().MatchString(complaint) {
		return false
	}
	next.Adaptive = true
	return true
}

// noteWindow learns the window from the refusal of a history that is too long, so that the next one is compacted in time.
func (e *Endpoint) noteWindow(err error) {
	failure, ok := errors.AsType[*failover.Error](err)
	if !ok || failure.Kind != failover.TooLong {
		return
	}
	if window := numberIn(failure.Message, namesWindow()); window >= 1024 {
		e.learn(func(l *lessons) { l.Window = window })
	}
}
