// Package textcall finds tool calls that a model wrote into its text. That happens when a
// server does not parse the markup that the model was trained on, or offers it no tools.
package textcall

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Call is one call. Arguments is JSON.
type Call struct{ Name, Arguments string }

// ErrMalformed reports text that is meant as a call, and cannot be read as one.
var ErrMalformed = errors.New("a tool call was written as text that cannot be read")

// maxLeadIn is how much prose may come before a call that has no markup. After more,
// JSON may be an example in an explanation.
const maxLeadIn = 300

// markers open a call, in the markups of Hermes, Qwen, GLM, Llama, Mistral, DeepSeek,
// Kimi, MiniMax, Granite, Phi and gpt-oss.
var markers = []string{
	"<tool_call>", "<function_call>", "<function_calls>", "<function=", "<invoke name=", "<minimax:tool_call>", "<｜DSML｜",
	"[TOOL_CALLS]", "<|python_tag|>", "<|tool_call|>", "<|tool_call_begin|>", "<|tool_calls_section_begin|>", "<|tool_call_start|>",
	"<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>", "<|channel|>commentary to=", "functools[",
}

// Parse splits a reply into its prose and the calls that end it. A reply with no call comes
// back whole. Text without markup counts only if it calls one of the tools.
func Parse(reply string, tools []string) (prose string, calls []Call, err error) {
	if at := markupStart(reply); at >= 0 {
		calls = parseMarkup(reply[at:])
		if len(calls) > 0 {
			return leadIn(reply[:at]), calls, nil
		}
		if namesTool(reply[at:], tools) {
			return leadIn(reply[:at]), nil, ErrMalformed
		}
	}
	at := bareStart(reply)
	if at < 0 || at > maxLeadIn {
		return reply, nil, nil
	}
	calls, rest := parseJSON(reply[at:])
	unknown := slices.ContainsFunc(calls, func(c Call) bool { return !slices.Contains(tools, c.Name) })
	switch {
	case len(calls) > 0 && !unknown && strings.Trim(rest, "` \t\r\n") == "":
		return leadIn(reply[:at]), calls, nil
	case len(calls) == 0 && startsLikeCall(reply[at:], tools):
		return leadIn(reply[:at]), nil, ErrMalformed
	}
	return reply, nil, nil
}

// Suspect returns the tool that a reply seems to call in a way that Parse does not take: in the
// midst of prose, or in another notation. That may be an example, so only the model can say.
func Suspect(reply string, tools []string) (tool string) {
	if !namesTool(reply, tools) {
		return ""
	}
	for _, match := range patterns().loose.FindAllStringSubmatch(reply, -1) {
		if name := strings.Join(match[1:], ""); slices.Contains(tools, name) {
			return name
		}
	}
	return ""
}

// MayOpen reports whether a reply that begins so may yet turn out to be nothing but calls.
func MayOpen(start string, tools []string) bool {
	const enough = 100 // to have seen the tool's name
	start = strings.TrimSpace(start)
	for _, fence := range []string{"```json", "```xml", "```tool_call", "```tool_code", "```"} {
		if strings.HasPrefix(fence, start) {
			return true
		}
		start = strings.TrimSpace(strings.TrimPrefix(start, fence))
	}
	if slices.ContainsFunc(markers, func(m string) bool { return strings.HasPrefix(start, m) || strings.HasPrefix(m, start) }) {
		return true
	}
	isJSON := strings.HasPrefix(strings.TrimLeft(start, "[ \r\n"), "{")
	return isJSON && (len(start) < enough || namesTool(start[:enough], tools))
}

func namesTool(text string, tools []string) bool {
	return slices.ContainsFunc(tools, func(name string) bool { return strings.Contains(text, name) })
}

// markupStart returns the offset of the first marker, or -1. One in a code span, or in a code
// block that follows an explanation or precedes more prose, is only being talked about.
func markupStart(reply string) int {
	first := -1
	for _, marker := range markers {
		if at := strings.Index(reply, marker); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	if first < 0 {
		return -1
	}
	before := reply[:first]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	inSpan := strings.Count(line, "`")%2 == 1
	inBlock := strings.Count(before, "```")%2 == 1
	if inSpan || inBlock && (first > maxLeadIn || !strings.HasSuffix(strings.TrimSpace(reply), "```")) {
		return -1
	}
	return first
}

var patterns = sync.OnceValue(func() (p struct{ bare, loose, openFence, named *regexp.Regexp }) {
	p.loose = regexp.MustCompile(`["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']([\w-]+)["']\s*,\s*` +
		`["'](?:arg|param|input|action_input|tool_input|path|command)` +
		`|(?m:^)(?:print\()?(?:default_api\.|functions\.)?([\w-]+)(?:\(\s*(?:\w+ *=|\{)|:? *\{")` +
		`|(?m:^)Action: *([\w-]+)|<([\w-]+)>\s*[<{]|<function=([\w-]+)|call:([\w-]+)\{`)
	p.bare = regexp.MustCompile(`(?m)^[ \t]*(?:\[\s*)?(?:\{|\w+\(\w+ *=)`)
	p.openFence = regexp.MustCompile("```\\w*\\s*$")
	// A name in markup, and then its arguments as JSON.
	p.named = regexp.MustCompile(`(?:<function=|\[TOOL_CALLS\]|functions\.|function<｜tool▁sep｜>|<｜tool▁call▁begin｜>)([\w-]+)` +
		"(?::\\d+)?(?:>|\\[ARGS\\]|<｜tool▁sep｜>|<\\|\\w+\\|>|```json|json|\\s)*\\{")
	return p
})

// bareStart returns the offset of the first line that starts like JSON or a Python call, or -1.
func bareStart(reply string) int {
	at := patterns().bare.FindStringIndex(reply[:min(len(reply), 2*maxLeadIn)])
	if at == nil {
		return -1
	}
	return at[0]
}

// leadIn returns the prose before a call, without the fence that the call was in.
func leadIn(before string) string {
	return strings.TrimSpace(patterns().openFence.ReplaceAllString(before, ""))
}

// startsLikeCall reports whether text opens as a call of one of the tools, in JSON or as Python.
func startsLikeCall(text string, tools []string) bool {
	head := strings.Join(strings.Fields(text[:min(len(text), 100)]), "")
	head = strings.ReplaceAll(strings.TrimLeft(head, "["), "'", `"`)
	return slices.ContainsFunc(tools, func(name string) bool {
		return strings.HasPrefix(head, `{"name":"`+name+`","`) && !strings.Contains(head, `"description"`) || strings.HasPrefix(head, name+"(")
	})
}

func parseMarkup(text string) []Call {
	p := patterns()
	// JSON goes first, since its strings may hold markup of any kind.
	brace := strings.IndexByte(text, '{')
	isElement := brace < 0 || strings.Contains(text[:brace], "parameter") || strings.Contains(text[:brace], "<arg_key>")
	if isElement {
		return parseElements(text)
	}
	if p.named.MatchString(text[:brace+1]) {
		return parseNamed(text)
	}
	var calls []Call
	for ; brace >= 0; brace = strings.IndexByte(text, '{') {
		var more []Call
		more, text = parseJSON(text[brace:])
		if len(more) == 0 {
			return nil // half of a change must not run
		}
		calls = append(calls, more...)
	}
	return calls
}

func parseNamed(text string) (calls []Call) {
	for {
		at := patterns().named.FindStringSubmatchIndex(text)
		if at == nil {
			return calls
		}
		arguments, rest := firstValue(text[at[1]-1:])
		if arguments == nil {
			return nil
		}
		calls = append(calls, Call{text[at[2]:at[3]], string(arguments)})
		text = rest
	}
}

// parseJSON reads the calls at the start of text: one object or several, in a list or in fences.
func parseJSON(text string) (calls []Call, rest string) {
	for {
		text = strings.TrimLeft(text, "[], \t\r\n")
		next := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(text, "` \t\r\n"), "json"), " \t\r\n")
		value, after := firstValue(next)
		more := callsIn(value)
		if len(more) == 0 {
			return calls, text
		}
		calls, text = append(calls, more...), after
	}
}

func firstValue(text string) (value json.RawMessage, rest string) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&value) != nil {
		return nil, text
	}
	return value, text[decoder.InputOffset():]
}

// callsIn reads an object under any of the field names that models are trained on.
func callsIn(value json.RawMessage) (calls []Call) {
	var object struct {
		Name, Tool                         string
		Arguments, Parameters, Input, Args json.RawMessage
		Description                        string
		Function                           json.RawMessage
		ToolCalls                          []json.RawMessage `json:"tool_calls"`
	}
	if json.Unmarshal(value, &object) != nil || object.Description != "" { // which a tool's definition has
		return nil
	}
	for _, inner := range object.ToolCalls {
		calls = append(calls, callsIn(inner)...)
	}
	name := object.Name + object.Tool
	if name == "" && json.Unmarshal(object.Function, &name) != nil {
		return append(calls, callsIn(object.Function)...)
	}
	for _, arguments := range []json.RawMessage{object.Arguments, object.Parameters, object.Input, object.Args} {
		var encodedTwice string
		if json.Unmarshal(arguments, &encodedTwice) == nil {
			arguments = json.RawMessage(encodedTwice)
		}
		if len(arguments) > 0 {
			return []Call{{name, string(arguments)}}
		}
	}
	return calls
}
