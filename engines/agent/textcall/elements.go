package textcall

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

// A dialect is a markup in which a call's arguments are elements. Nothing in their values is escaped.
type dialect struct {
	call     *regexp.Regexp // opens a call, and has the tool's name
	argument *regexp.Regexp // opens an argument, and has its name
	valueEnd *regexp.Regexp
	callEnd  *regexp.Regexp
}

var dialects = sync.OnceValue(func() []dialect {
	re := regexp.MustCompile
	return []dialect{
		{re(`<function=([\w-]+)>`), re(`<parameter=([\w-]+)>`), re(`</parameter>\s*`), re(`^</function>`)},
		{
			re(`<(?:｜DSML｜)?invoke name="([\w-]+)">`), re(`<(?:｜DSML｜)?parameter name="([\w-]+)"[^>]*>`),
			re(`</(?:｜DSML｜)?parameter>\s*`), re(`^</(?:｜DSML｜)?invoke>`),
		},
		{re(`<tool_call>([\w-]+)`), re(`<arg_key>\s*([\w-]+)\s*</arg_key>\s*<arg_value>`), re(`</arg_value>\s*`), re(`^</tool_call>`)},
	}
})

// parseElements reads calls in the dialect of the first. If one cannot be read, it returns none:
// half of a change must not run. The values stay text, which the tools convert by their schemas.
func parseElements(text string) (calls []Call) {
	var d dialect
	first := len(text)
	for _, candidate := range dialects() {
		if at := candidate.call.FindStringIndex(text); at != nil && at[0] < first {
			d, first = candidate, at[0]
		}
	}
	if d.call == nil {
		return nil
	}
	for {
		at := d.call.FindStringSubmatchIndex(text)
		if at == nil {
			return calls
		}
		arguments, rest, ok := d.readArguments(strings.TrimSpace(text[at[1]:]))
		if !ok {
			return nil
		}
		data, _ := json.Marshal(arguments) // strings only
		calls = append(calls, Call{text[at[2]:at[3]], string(data)})
		text = rest
	}
}

// readArguments reads up to the end of a call.
func (d dialect) readArguments(text string) (arguments map[string]string, rest string, ok bool) {
	arguments = map[string]string{}
	for !d.callEnd.MatchString(text) {
		at := d.argument.FindStringSubmatchIndex(text)
		if at == nil || at[0] > 0 {
			return nil, "", false
		}
		name := text[at[2]:at[3]]
		var value string
		value, text, ok = d.readValue(text[at[1]:])
		// Another argument within a value means that a closing tag is missing, or that the markup is quoted.
		if !ok || d.argument.MatchString(value) {
			return nil, "", false
		}
		arguments[name] = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
	}
	return arguments, text, true
}

// readValue reads up to the closing tag that another argument or the call's end follows.
// An earlier one belongs to the value, as in a file of XML.
func (d dialect) readValue(text string) (value, rest string, ok bool) {
	const longestTag = 200
	for _, end := range d.valueEnd.FindAllStringIndex(text, -1) {
		rest = text[end[1]:]
		next := d.argument.FindStringIndex(rest[:min(len(rest), longestTag)])
		if next != nil && next[0] == 0 || d.callEnd.MatchString(rest) {
			return text[:end[0]], rest, true
		}
	}
	return "", "", false
}
