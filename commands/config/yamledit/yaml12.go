package yamledit

import (
	"encoding/json"
	"fmt"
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

// add returns the stand-in for text.
func (s *standIns) add(text string) string {
	if len(*s) == maxStandIns {
		return text
	}
	*s = append(*s, text)
	return string(rune(firstStandIn + len(*s) - 1))
}

// replace returns source with a stand-in for each piece of refused text.
func (s *standIns) replace(source string) string {
	return refusedText().ReplaceAllStringFunc(source, func(text string) string {
		if text == `\\` || strings.HasSuffix(text, "? ") {
			return text
		}
		return s.add(text)
	})
}

// respell writes the layout of a line that the library refused in a way that it
// takes. It returns any other line as it is.
func (s *standIns) respell(line string) string {
	tabsToSpaces := func(m []string) string { return strings.ReplaceAll(m[0], "\t", " ") }
	rules := []struct {
		pattern string
		replace func(match []string) string
	}{
		{`^%YAML 1\.2`, func([]string) string { return "%YAML 1.1" }},
		{`^\.\.\.\s*$`, func([]string) string { return "" }},
		{`^\s+($|[#{\[])`, tabsToSpaces}, // tabs that indent no key
		{`^ *-\t+`, tabsToSpaces},
		{`(\w):([{\[])`, func(m []string) string { return m[1] + ": " + m[2] }},             // {a:{b: c}}
		{`([\[,] *|: +):(\S)`, func(m []string) string { return m[1] + s.add(":") + m[2] }}, // [--listen, :80]
		{`(: +),`, func(m []string) string { return m[1] + s.add(",") }},
		{`((?:^ *|[:-] +|[\[{,] *)[&*])([\w-]*[^\w\s,\[\]{}-][^\s,\[\]{}]*)`, // &gpt-5.4
			func(m []string) string { return fmt.Sprintf("%sx%x", m[1], m[2]) }},
	}
	for _, rule := range rules {
		// Quoted text and comments match too, so that the rule skips them.
		pattern := regexp.MustCompile(rule.pattern + `|("(?:[^"\\]|\\.)*"|'[^']*'| #.*)`)
		line = pattern.ReplaceAllStringFunc(line, func(text string) string {
			match := pattern.FindStringSubmatch(text)
			if match == nil || match[len(match)-1] != "" {
				return text
			}
			return rule.replace(match)
		})
	}
	return line
}

// restore puts the original text back into a scalar.
func (s *standIns) restore(n *yaml.Node) {
	if len(*s) == 0 {
		return
	}
	var value strings.Builder
	for _, r := range n.Value {
		i := int(r - firstStandIn)
		if i < 0 || i >= len(*s) {
			value.WriteRune(r)
			continue
		}
		text := (*s)[i]
		if n.Style&yaml.DoubleQuotedStyle != 0 && text[0] == '\\' {
			_ = json.Unmarshal([]byte(`"`+text+`"`), &text) // a malformed escape stays as written
		}
		value.WriteString(text)
	}
	n.Value = value.String()
}
