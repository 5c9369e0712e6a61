package failover

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		status       int
		header, body string
		kind         Kind
		wait         time.Duration
	}{
		{401, "", `{"error":{"message":"invalid x-api-key"}}`, Auth, 0},
		{400, "", `{"error":{"message":"API key not valid.","details":[{"reason":"API_KEY_INVALID"}]}}`, Auth, 0},
		{403, "", `forbidden`, Auth, 0},
		{403, "", `{"message":"API rate limit exceeded"}`, Rate, 0},
		{403, "X-Ratelimit-Remaining: 0\nX-Ratelimit-Reset: 946684890", `{}`, Rate, 90 * time.Second},
		{402, "", `{"tag":"API_KEY_BUDGET_EXCEEDED"}`, Quota, 0},
		{400, "", `{"error":{"message":"Your credit balance is too low to access the API."}}`, Quota, 0},
		{432, "", `{"detail":{"error":"plan limit"}}`, Quota, day},
		{429, "", `{"error":{"code":"insufficient_quota","message":"You exceeded your current quota"}}`, Quota, 0},
		{429, "", `Quota exceeded. Resets in 94h19m9s.`, Quota, 94*time.Hour + 19*time.Minute + 9*time.Second},
		{429, "", `quota: resets in 2d3h`, Quota, 51 * time.Hour},
		{429, "", `{"error":{"message":"You exceeded your current quota","details":[{"quotaId":"RequestsPerMinute"},` +
			`{"retryDelay": "7s"}]}}`, Rate, 7 * time.Second},
		{429, "", `{"error":{"message":"quota","details":[{"quotaId":"RequestsPerDayPerModel"},{"retryDelay":"7s"}]}}`, Quota, quotaCooldown},
		{429, "", `Please try again in 1.5s.`, Rate, 1500 * time.Millisecond},
		{429, "", `Please try again in 20ms.`, Rate, 20 * time.Millisecond},
		{429, "", `Please retry after 12 seconds.`, Rate, 12 * time.Second},
		{429, "Retry-After: 3", ``, Rate, 3 * time.Second},
		{429, "Retry-After: 3\nRetry-After-Ms: 250", ``, Rate, 250 * time.Millisecond},
		{429, "Retry-After: Sat, 01 Jan 2000 00:00:30 GMT", ``, Rate, 30 * time.Second},
		{429, "Retry-After: -1", ``, Rate, 0},
		{429, "Retry-After: NaN", ``, Rate, 0},
		{429, "Retry-After: 1e300", ``, Rate, maxAdvice},
		{502, "", `<html>The load balancer has no quota of healthy hosts</html>`, Overloaded, 0},
		{529, "", `overloaded`, Overloaded, 0},
		{429, "", `{"error":{"code":"insufficient_quota","message":"You exceeded your current quota. See error-code#token-limit"}}`, Rate, 0},
		{429, "", `Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 40000.`, TooLong, 0},
		{500, "", `{"error":{"message":"Context size has been exceeded."}}`, TooLong, 0},
		{422, "", `{"detail":[{"msg":"Extra inputs are not permitted","input":"func quota() {}"}]}`, BadRequest, 0},
		{400, "", `{"error":{"message":"Failed to call a function.","failed_generation":"set the context window"}}`, BadRequest, 0},
		{403, "", `{"error":"Your IP address looks suspicious. Sign up for higher rate limits for free"}`, Auth, quotaCooldown},
		{429, "", `{"error":{"message":"Resource has been exhausted (e.g. check quota)."}}`, Rate, 0},
		{429, "", `{"error":{"code":"QUOTA_LIMITED","meta":{"rate_limit":1}}}`, Quota, 0},
		{429, "", `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, Quota, 0},
		{400, "", `You have reached your specified workspace API usage limits.`, Quota, 0},
		{403, "", `{"error":{"message":"m requires moderation. Your input was flagged","metadata":{"flagged_input":"quota"}}}`, Refused, 0},
		{403, "", `This model is not available in your region.`, Refused, 0},
		{400, "", "input length and `max_tokens` exceed context limit: 9 + 9 > 10", TooLong, 0},
		{400, "", `prompt token count of 9 exceeds the limit of 8`, TooLong, 0},
		{400, "", `Input length 9 exceeds the maximum allowed input length of 8 tokens.`, TooLong, 0},
		{400, "", `Please reduce the length of the messages or completion.`, TooLong, 0},
		{422, "", "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8", TooLong, 0},
		{413, "", ``, TooLong, 0},
		{400, "", `the request exceeds the available context size, try increasing it`, TooLong, 0},
		{400, "", `The input token count (9) exceeds the maximum number of tokens allowed (8).`, TooLong, 0},
		{404, "", `{"error":"model not found"}`, NotFound, 0},
		{400, "", `max_tokens: 9 > 8, which is the maximum allowed number of output tokens`, BadRequest, 0},
		{400, "", `{"error":{"message":"Invalid schema for function 'get_quota'"}}`, BadRequest, 0},
	} {
		synctest.Test(t, func(t *testing.T) { // whose clock starts in 2000
			header := http.Header{}
			for line := range strings.Lines(c.header) {
				name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
				header.Set(name, value)
			}
			if e := Classify(c.status, header, []byte(c.body)); e.Kind != c.kind || e.RetryAfter != c.wait {
				t.Errorf("%d %s %s: got %s after %s, want %s after %s", c.status, c.header, c.body, e.Kind, e.RetryAfter, c.kind, c.wait)
			}
		})
	}
}

func TestMessage(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":{"message":"Provider error","metadata":{"raw":"busy"}}}`: "Provider error: busy",
		`[{"error":{"message":"in a\nlist"}}]`:                             "in a list",
		`{"detail":[{"msg":"field required"}]}`:                            "field required",
		`{"success":false}`:                                                `{"success":false}`,
		"<html><style>p{}</style><h1>Bad Gateway</h1></html>":              "Bad Gateway",
		strings.Repeat("é", 50_000):                                        strings.Repeat("é", maxMessage-1) + "…",
		strings.Repeat("x", 590) + " sk-0123456789abcdef":                  strings.Repeat("x", 590) + " [redacte…",
	} {
		if got := Message([]byte(body)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
