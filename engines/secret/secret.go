// Package secret keeps keys out of messages and child processes.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/workspace/credential"
)

// Redacted stands in for what Scrub removes.
const Redacted = credential.StandIn

// Shorter keys are placeholders such as "none" or "ollama". Hiding them
// wherever they occur would garble ordinary text.
const minKeyLength = 7

var remembered struct {
	sync.Mutex
	keys []string
}

// Remember marks keys as secret for the life of the process: Scrub hides them,
// and CleanEnv drops any variable that holds one, whatever its name.
func Remember(keys ...string) {
	remembered.Lock()
	defer remembered.Unlock()
	for _, key := range keys {
		if len(key) >= minKeyLength && !slices.Contains(remembered.keys, key) {
			remembered.keys = append(remembered.keys, key)
		}
	}
}

func known() []string {
	remembered.Lock()
	defer remembered.Unlock()
	return slices.Clone(remembered.keys)
}

// Split returns the distinct keys of a comma-separated list, and remembers them.
func Split(list string) []string {
	var keys []string
	for key := range strings.SplitSeq(list, ",") {
		key = strings.TrimSpace(key)
		if key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	Remember(keys...)
	return keys
}

// Mask shortens a key to what is enough to recognise it.
func Mask(key string) string {
	runes := []rune(key)
	if len(runes) < 16 {
		return "********"
	}
	return string(runes[:6]) + "…" + string(runes[len(runes)-2:])
}

// Hide replaces the given and the remembered keys, and nothing else. It suits
// text that must otherwise stay exact, such as a command's output.
func Hide(text string, keys ...string) string {
	keys = append(known(), keys...)
	// Longest first, since one key may begin with another.
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, key := range keys {
		if len(key) >= minKeyLength {
			text = strings.ReplaceAll(text, key, Redacted)
		}
	}
	return text
}

// shapes match a credential; the first group is the context that stays.
var shapes = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`()\b(?:(?:sk|rk|pk|xox[a-z]|tvly|fc|xai)-[\w*-]{12,}|(?:gh[a-z]|gsk|github_pat|hf)_\w{16,}|` +
			`AIza[\w-]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
		regexp.MustCompile(`(?i)(\bbearer\s+)[\w.~+/=-]{16,}`),
		regexp.MustCompile(`(?i)((?:api[_-]?key|token|secret|password|[?&]key)=)[^\s&"']+`),
	}
})

var userInfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^\s/?#"']+@`) })

// Scrub is Hide for error messages: it also replaces the user and password of
// a URL, and whatever has the shape of a token.
func Scrub(text string, keys ...string) string {
	text = Hide(text, keys...)
	for _, shape := range shapes() {
		text = shape.ReplaceAllString(text, "${1}"+Redacted)
	}
	return userInfo().ReplaceAllLiteralString(text, "://"+Redacted+"@")
}
