package guided

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/engines/llm"
)

// option is a call that the model may make.
type option struct {
	name, purpose string
	arguments     []argument
}

type argument struct {
	name   string
	schema json.RawMessage
}

// needless are the tools that such a model cannot work, since it must quote text exactly, count lines or keep a plan.
var needless = []string{"fs_replace", "fs_apply_patch", "fs_write_file", "todo_write", "code_find", "code_rename"}

// oneOf is an argument with one of some values or, given none, any short text.
func oneOf(name string, values []string) []argument {
	if len(values) == 0 {
		return []argument{{name, json.RawMessage(`{"type":"string","maxLength":200}`)}}
	}
	return []argument{{name, json.RawMessage(`{"enum":` + encode(values) + "}")}}
}

// options returns the calls that make sense after those that were made.
func (t *Task) options(tools []llm.Tool, past history) []option {
	has := func(name string) bool {
		return slices.ContainsFunc(tools, func(t llm.Tool) bool { return t.Name == name })
	}
	unread, editable := without(past.found, past.read), without(past.read, past.rewritten)
	searching := option{search, "find the project's files that have a word or name", oneOf("query", nil)}
	reading := option{read, "read a file", oneOf("path", unread)}
	rewriting := option{Rewrite, "change a file that you have read", oneOf("path", editable)}
	if len(past.calls) == 0 {
		searching.arguments = oneOf("query", t.firstQueries())
	}

	if t.Edit && has(Rewrite) && len(past.rewritten) == 0 {
		switch {
		case len(editable) > 0 && len(unread) > 0:
			return []option{rewriting, reading}
		case len(editable) > 0:
			return []option{rewriting}
		case len(unread) > 0:
			return []option{reading}
		case len(past.calls) == 0:
			return []option{searching}
		}
	}
	options := []option{{name: answer, purpose: "answer the user, when you need no more"}}
	for _, tool := range tools {
		switch {
		case tool.Name == search:
			options = append(options, searching)
		case tool.Name == read:
			options = append(options, reading)
		case tool.Name == Rewrite && len(editable) > 0:
			options = append(options, rewriting)
		case tool.Name != Rewrite && !slices.Contains(needless, tool.Name):
			options = append(options, optionOf(tool))
		}
	}
	return options
}

// firstQueries returns what a first search may be for. Left free, a small model searches for the whole request.
func (t *Task) firstQueries() []string {
	if names := identifiers(t.Request); len(names) > 0 || !t.Edit {
		return names
	}
	var words []string
	for _, word := range longWord().FindAllString(t.Request, maxQueries) {
		words = append(words, without([]string{word}, words)...)
	}
	return words
}

const maxQueries = 40

var longWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z]\w{2,}`) })

var identifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`(\\w+)(?:\\(\\))?`|\\b(\\w+_\\w+|[A-Za-z]*[a-z][A-Z]\\w*)\\b|\\b(\\w+)\\(")
})

// identifiers returns the words of a request that are written as names in code.
func identifiers(request string) (found []string) {
	for _, groups := range identifier().FindAllStringSubmatch(request, -1) {
		found = append(found, without([]string{groups[1] + groups[2] + groups[3]}, found)...)
	}
	return found
}

// typeName matches a word with a capital that starts no sentence.
var typeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w),] ([A-Z]\w+)`) })

// namesIn returns a request's identifiers, and then the words that may be names of types.
func namesIn(request string) []string {
	names := identifiers(request)
	for _, groups := range typeName().FindAllStringSubmatch(request, -1) {
		names = append(names, without(groups[1:], names)...)
	}
	return names
}

// optionOf offers a tool with the arguments that it requires, and the first sentence of its description.
func optionOf(tool llm.Tool) option {
	var schema struct {
		Properties map[string]struct{ Type any }
		Required   []string
	}
	_ = json.Unmarshal(tool.Schema, &schema) // a tool that needs arguments will say so
	purpose, _, _ := strings.Cut(tool.Description, ". ")
	o := option{name: tool.Name, purpose: fmt.Sprintf("%.120s", purpose)}
	for _, name := range schema.Required {
		// Only the type is kept, since a server refuses the whole schema for one keyword that it does not know.
		kind, ok := schema.Properties[name].Type.(string)
		if !ok {
			kind = "string"
		}
		o.arguments = append(o.arguments, argument{name, json.RawMessage(`{"type":` + encode(kind) + "}")})
	}
	return o
}

func instructions(options []option) string {
	text := `Choose your next step. Reply with JSON: {"name": "…", "arguments": {…}}. The steps are:`
	for _, o := range options {
		var names []string
		for _, a := range o.arguments {
			names = append(names, a.name)
		}
		text += fmt.Sprintf("\n- %s(%s): %s", o.name, strings.Join(names, ", "), o.purpose)
	}
	return text
}

func schemaOf(options []option) json.RawMessage {
	var choices []json.RawMessage
	for _, o := range options {
		choices = append(choices, object(append(oneOf("name", []string{o.name}), argument{"arguments", object(o.arguments)})))
	}
	return json.RawMessage(`{"anyOf":` + encode(choices) + "}")
}

// object is the schema of an object with exactly these properties. They keep their order, in which the model must write them.
func object(properties []argument) json.RawMessage {
	names, entries := []string{}, []string{}
	for _, p := range properties {
		names = append(names, p.name)
		entries = append(entries, encode(p.name)+":"+string(p.schema))
	}
	const form = `{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`
	return fmt.Appendf(nil, form, strings.Join(entries, ","), encode(names))
}
