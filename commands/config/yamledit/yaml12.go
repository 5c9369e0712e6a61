package yamledit

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// The library scans YAML 1.1, and so refuses or misreads some text that is fine
// in YAML 1.2 and in JSON. This file carries that text past it.

// refusedText matches what the library cannot take within a value.
var refusedText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\\\\`,                            // fine, but its second half must not begin a match
		`\\/|\\u[dD][89abAB]\w\w\\u\w{4}`, // JSON's escapes for a slash and a surrogate pair
		`(?m:^[ -]*\? )|\?`,               // a question mark, as in {url: http://h?a}; the first form marks a key, and stays
		`[\x01-\x08\x0b\x0c\x0e-\x1f\x{7f}-\x{9f}\x{2028}\x{2029}\x{fffe}\x{ffff}]`,
		`[\x{100000}-\x{10ffff}]`, // the stand-ins themselves
	}, "|"))
})

// Stand-ins come from Unicode's last private-use plane.
const (
	firstStandIn = 0x100000
	maxStandIns  = 0xfffe
)

// standIns holds the text that each stand-in replaces, from firstStandIn on.
type standIns []string

// toYAML11 returns source with a stand-in character for each piece of refused
// text. Lines keep their numbers.
func toYAML11(source string) (string, standIns) {
	if strings.HasPrefix(source, "%YAML 1.2") || strings.Contains(source, "\n%YAML 1.2\n---") {
		source = strings.Replace(source, "%YAML 1.2", "%YAML 1.1", 1)
	}
	var replaced standIns
	source = refusedText().ReplaceAllStringFunc(source, func(text string) string {
		if text == `\\` || strings.HasSuffix(text, "? ") || len(replaced) == maxStandIns {
			return text
		}
		replaced = append(replaced, text)
		return string(rune(firstStandIn + len(replaced) - 1))
	})
	return source, replaced
}

// restore puts the original text back into a scalar.
func (s standIns) restore(n *yaml.Node) {
	if len(s) == 0 {
		return
	}
	var value strings.Builder
	for _, r := range n.Value {
		i := int(r - firstStandIn)
		if i < 0 || i >= len(s) {
			value.WriteRune(r)
			continue
		}
		text := s[i]
		if n.Style&yaml.DoubleQuotedStyle != 0 && text[0] == '\\' {
			_ = json.Unmarshal([]byte(`"`+text+`"`), &text) // a malformed escape stays as written
		}
		value.WriteString(text)
	}
	n.Value = value.String()
}
