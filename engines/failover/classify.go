package failover

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"pillion/engines/prose"
	"pillion/engines/secret"
)

const (
	maxErrorBody = 64 << 10
	maxMessage   = 600 // characters
	day          = 24 * time.Hour
	maxAdvice    = 31 * day // a vendor that asks for a longer wait is taken to mean this
)

// FromResponse classifies a response that is not a success. It reads the start
// of the body, and leaves closing it to the caller.
func FromResponse(resp *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status alone is worth reporting
	return Classify(resp.StatusCode, resp.Header, body)
}

// pattern is a regular expression that is compiled when first needed.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	saysQuota = pattern(`(?i)\bquota|insufficient_quota|payment required|` +
		`(out of|insufficient|not enough|no more)[ _](\w+ )?(credit|balance|funds)|` +
		`(credits?|balance)( \w+){0,2} (exhausted|depleted|empty|too low|used up)|` +
		`(credit|usage|spending) (limits?|cap)( \w+){0,2} (reached|exceeded)|` +
		`reached your (\w+ ){0,4}usage limit|arrearage|余额不足`)
	// saysSpent matches the codes that mean a spent quota, whatever else the reply says of rates.
	saysSpent   = pattern(`insufficient_quota|QUOTA_LIMITED|enforced_spend_limit_reached`)
	saysTooLong = pattern(`(?i)context[ _](length|window|size)|(prompt|input|request) (is )?too (long|large)|too many (input )?tokens|` +
		`exceeds? (the )?max\w* (number of tokens|length|allowed input length)|exceeded model token limit|maximum prompt length|` +
		`range of input length|exceed context limit|token count of \d+ exceeds the limit|reduce the length of the messages|` +
		`tokens \+ .max_new_tokens. must be`)
	saysBadKey    = pattern(`(?i)API_KEY_INVALID|api key (not valid|expired)|(invalid|incorrect)[ _]api[ _-]?key|SUBSCRIPTION_TOKEN_INVALID`)
	saysPerMinute = pattern(`(?i)per[ _]?(minute|second)|rate.?limit`)
	saysPolicy    = pattern(`(?i)moderation|was flagged|not available in your (region|country)|` +
		`unsupported_country|country, region, or territory`)
	namesWait = pattern(`(?i)(?:(?:resets?|retry|try again) (?:in|after) |"retryDelay":\s*")` +
		`(?:(\d+)d)?((?:[\d.]+(?:ms|h|m|s))*)(?:([\d.]+) seconds?)?`)
	htmlTag = pattern(`(?is)<(?:script|style)\b.*?</(?:script|style)>|<[^>]*>`)
	echo    = pattern(`(?s)["'](input|flagged_input|failed_generation)["']: ?.*`)
)

// Classify turns a vendor's refusal into an Error. The header may be nil, and
// the status is 0 for an error that came without one.
func Classify(status int, header http.Header, body []byte) *Error {
	// What a server quotes of the conversation says nothing about the cause.
	text := echo().ReplaceAllString(string(body), "")
	e := &Error{Status: status, Message: Message(body), RetryAfter: cmp.Or(headerWait(header), ResetIn(text))}
	e.Code, e.Param = codeAndParam(body)
	switch {
	// llama.cpp's window can fill in mid-answer, and no wait lets a request
	// through that is by itself more than OpenAI allows in a minute.
	case status == http.StatusInternalServerError && saysTooLong().MatchString(text), strings.Contains(text, "Request too large for"):
		e.Kind = TooLong
	case status == http.StatusRequestTimeout, status >= 500 && status != http.StatusNotImplemented:
		e.Kind = Overloaded
	case status == http.StatusPaymentRequired:
		e.Kind = Quota
	case status == 432, status == 433: // Tavily's plan and spending caps
		e.Kind, e.RetryAfter = Quota, cmp.Or(e.RetryAfter, day)
	case status == http.StatusTooManyRequests:
		e.classifyLimit(text)
	case saysQuota().MatchString(text):
		e.Kind = Quota
	case status == http.StatusForbidden:
		e.classifyForbidden(text)
	case status == http.StatusUnauthorized, saysBadKey().MatchString(text):
		e.Kind = Auth
	case status == http.StatusRequestEntityTooLarge, saysTooLong().MatchString(text):
		e.Kind = TooLong
	case status == http.StatusNotFound:
		e.Kind = NotFound
	case status >= 400:
		e.Kind = BadRequest
	}
	return e
}

// classifyLimit tells a rate, which a short wait cures, from a spent quota.
func (e *Error) classifyLimit(text string) {
	isBrief := e.RetryAfter > 0 && e.RetryAfter <= 2*time.Minute || e.RetryAfter == 0 && saysPerMinute().MatchString(text)
	switch {
	case strings.Contains(text, "PerDay"): // Gemini advises a wait of seconds even when the day's quota is spent
		e.Kind, e.RetryAfter = Quota, max(e.RetryAfter, quotaCooldown)
	case strings.Contains(text, "#token-limit"), strings.Contains(text, "Allocated quota exceeded"):
		e.Kind = Rate // Qwen's limit per minute, which it calls insufficient_quota
	case strings.Contains(text, "(e.g. check quota)"):
		e.Kind = Rate // Gemini's words for a lack of capacity
	case saysSpent().MatchString(text), saysQuota().MatchString(text) && !isBrief:
		e.Kind = Quota
	default:
		e.Kind = Rate
	}
}

func (e *Error) classifyForbidden(text string) {
	switch {
	case strings.Contains(text, "IP address looks suspicious"): // Firecrawl wants a key from VPNs and data centres
		e.Kind, e.RetryAfter = Auth, quotaCooldown
		e.Hint = "Firecrawl serves this network only with a key: set FIRECRAWL_API_KEY."
	case saysPolicy().MatchString(text):
		e.Kind = Refused
	case e.RetryAfter > 0, saysPerMinute().MatchString(e.Message):
		e.Kind = Rate
	default:
		e.Kind = Auth
	}
}

// codeAndParam reads the fields that OpenAI's errors have, and those of its imitators.
func codeAndParam(body []byte) (code, param string) {
	var doc struct {
		Error struct{ Code, Param any }
	}
	_ = json.Unmarshal(body, &doc) // any other shape has neither
	code, _ = doc.Error.Code.(string)
	param, _ = doc.Error.Param.(string)
	return code, param
}

func headerWait(h http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		return seconds(ms / 1000)
	}
	if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		return seconds(s)
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return seconds(time.Until(at).Seconds())
	}
	if epoch, err := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64); err == nil && h.Get("X-Ratelimit-Remaining") == "0" {
		if epoch > 1e12 { // milliseconds, from OpenRouter
			epoch /= 1000
		}
		return seconds(time.Until(time.Unix(epoch, 0)).Seconds())
	}
	return 0
}

func seconds(s float64) time.Duration {
	if s > 0 { // and not NaN
		return time.Duration(min(s, maxAdvice.Seconds()) * float64(time.Second))
	}
	return 0
}

// ResetIn finds a wait that is stated in words, such as "Resets in 94h19m9s"
// or "try again in 1.5s". It is 0 when there is none.
func ResetIn(text string) time.Duration {
	for _, m := range namesWait().FindAllStringSubmatch(text, -1) {
		// A group that did not match parses as zero.
		days, _ := strconv.ParseFloat(m[1], 64)
		compact, _ := time.ParseDuration(strings.ToLower(m[2]))
		spelled, _ := strconv.ParseFloat(m[3], 64)
		if d := seconds(days*day.Seconds() + compact.Seconds() + spelled); d > 0 {
			return d
		}
	}
	return 0
}

// Message returns the vendor's own words from an error body of JSON, HTML or
// plain text: scrubbed, on one line and of bounded length.
func Message(body []byte) string {
	var doc any
	text := string(body)
	if json.Unmarshal(body, &doc) == nil {
		text = cmp.Or(findMessage(doc), text)
	} else if strings.HasPrefix(strings.TrimSpace(text), "<") {
		text = htmlTag().ReplaceAllString(text, " ")
	}
	// Scrubbing comes first: a key that was cut in half is no longer recognised.
	return prose.Line(secret.Scrub(text), maxMessage)
}

func findMessage(doc any) string {
	switch v := doc.(type) {
	case string:
		return v
	case []any:
		if len(v) > 0 {
			return findMessage(v[0])
		}
	case map[string]any:
		for _, field := range []string{"error", "message", "error_message", "detail", "errors", "msg"} {
			text := findMessage(v[field])
			if text == "" {
				continue
			}
			// OpenRouter keeps the words of the provider behind it apart.
			if metadata, ok := v["metadata"].(map[string]any); ok {
				if raw, ok := metadata["raw"].(string); ok {
					text += ": " + raw
				}
			}
			return text
		}
	}
	return ""
}

// isCut reports whether a connection ended before its response did.
func isCut(err error) bool {
	_, inRequest := errors.AsType[*url.Error](err)
	return errors.Is(err, io.ErrUnexpectedEOF) || inRequest && errors.Is(err, io.EOF)
}
