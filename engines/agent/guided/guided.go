// Package guided lets a model without tool calling use tools. The model picks each call as JSON,
// under a schema that its server enforces.
//
// Such models are small, so the schema allows only the calls that make sense by now: a file can
// be read once a search has found it, and rewritten once it has been read. Code and answers are
// asked for in a request of their own, since small models write them badly inside JSON.
//
// The package builds requests and reads replies. It sends nothing.
package guided

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/engines/llm"
)

// The tools that the package knows.
const (
	search = "fs_search"
	read   = "fs_read_file"
	// Rewrite takes a path, and a Markdown reply with code for that file.
	Rewrite = "fs_rewrite"
	answer  = "answer" // no tool: the model is ready to answer
)

// maxCalls ends the calls of a turn. A small model that has not got there by then will not.
const maxCalls = 8

// Task is what the model works on.
type Task struct {
	Request string
	// Edit says that the request plainly asks for one, so the model must look before it may answer.
	Edit bool
	// CodePrompt words the request for a file's new code. It returns "" for a file that cannot be rewritten.
	CodePrompt func(path string) string
}

// Step is what may happen next.
type Step struct {
	// Done says that the edits are made, and there is nothing to ask.
	Done bool
	// Call, if it has a name, follows from the last one, without the model.
	Call llm.Call
	// Choice asks for the next call. It is nil if only Call or Answer is left.
	Choice *llm.Request
	// Answer asks for the answer, in words.
	Answer llm.Request

	task *Task
	past history
}

// Next returns the step after the messages of req, whose tools are on offer.
func (t *Task) Next(req llm.Request) Step {
	past := historyOf(req.Messages)
	step := Step{task: t, past: past, Answer: llm.Request{System: req.System, Messages: InWords(req.Messages)}}
	if len(past.rewritten) > 0 && (len(past.unedited()) == 0 || len(past.calls) >= maxCalls) {
		step.Done = true
	}
	step.Call = past.looserSearch()
	if step.Call.Name == "" && t.Edit && len(past.calls) < maxCalls {
		step.Call = past.otherSearch(namesIn(t.Request))
	}
	if past.fruitless() {
		// Shown the empty results, a small model answers "no match".
		step.Answer.Messages = InWords(req.Messages[:past.start+1])
	}
	givesUp := past.fruitless() && !t.Edit
	if len(past.calls) < maxCalls && step.Call.Name == "" && !givesUp {
		options := t.options(req.Tools, past)
		step.Choice = &llm.Request{
			System: req.System + "\n\n" + instructions(options), Messages: asJSON(req.Messages), Schema: schemaOf(options),
		}
	}
	return step
}

// Read returns the call that a reply to Choice makes. Its name is empty if the model is to answer now,
// as when it repeats itself. Ok is false if the reply is no choice at all.
func (s Step) Read(reply string) (call llm.Call, ok bool) {
	var choice struct {
		Name      string
		Arguments map[string]any
	}
	if json.Unmarshal([]byte(reply), &choice) != nil || choice.Name == "" {
		return call, false
	}
	call = llm.Call{Name: choice.Name, Arguments: encode(choice.Arguments)}
	if call.Name == answer || s.past.has(call) {
		return llm.Call{}, true
	}
	return call, true
}

// CodeFor returns the request for the code of a call of Rewrite.
func (s Step) CodeFor(call llm.Call) (req llm.Request, ok bool) {
	if call.Name != Rewrite {
		return req, false
	}
	prompt := s.task.CodePrompt(pathOf(call))
	return llm.Request{System: s.Answer.System, Messages: []llm.Message{{Role: llm.User, Text: prompt}}}, prompt != ""
}

// RewriteArguments are those of Rewrite.
type RewriteArguments struct {
	Path      string `json:"path"`
	Reply     string `json:"reply"`
	Truncated bool   `json:"truncated,omitempty"`
}

// WithCode completes a call of Rewrite with the reply to CodeFor's request.
func WithCode(call llm.Call, reply llm.Reply) llm.Call {
	call.Arguments = encode(RewriteArguments{Path: pathOf(call), Reply: reply.Message.Text, Truncated: reply.Truncated})
	return call
}

func pathOf(call llm.Call) string {
	var args RewriteArguments
	_ = json.Unmarshal([]byte(call.Arguments), &args) // the tool reports a missing path
	return args.Path
}

func encode(v any) string {
	data, _ := json.Marshal(v) // of plain data
	return string(data)
}

// history is what the calls since the user's last message have done.
type history struct {
	start                  int // the index of that message
	calls                  []llm.Call
	found, read, rewritten []string // paths
}

var hit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([^:\n]+):\d+:`) })

func historyOf(messages []llm.Message) (h history) {
	for i, m := range messages {
		if m.Role == llm.User && len(m.Results) == 0 {
			h = history{start: i}
		}
		for j, result := range m.Results {
			h.add(messages[i-1].Calls[j], result)
		}
	}
	return h
}

func (h *history) add(call llm.Call, result llm.Result) {
	h.calls = append(h.calls, call)
	switch {
	case call.Name == Rewrite:
		h.rewritten = append(h.rewritten, pathOf(call))
	case result.Failed:
	case call.Name == read && numbered().MatchString(result.Text):
		h.read = append(h.read, pathOf(call))
	case call.Name == search:
		for _, groups := range hit().FindAllStringSubmatch(result.Text, -1) {
			h.found = append(h.found, without(groups[1:], h.found)...)
		}
	}
}

// fruitless reports whether the calls are all searches that found nothing.
func (h history) fruitless() bool {
	return len(h.calls) > 0 && len(h.found) == 0 && !slices.ContainsFunc(h.calls, func(c llm.Call) bool { return c.Name != search })
}

// looserSearch returns the last call as a search for plain text in any case, if it was a search that found nothing.
// Small models mind neither case nor the syntax of a regular expression.
func (h history) looserSearch() llm.Call {
	const anyCase = "(?i)"
	if len(h.calls) == 0 || len(h.found) > 0 {
		return llm.Call{}
	}
	var args struct{ Query string }
	last := h.calls[len(h.calls)-1]
	if last.Name != search || json.Unmarshal([]byte(last.Arguments), &args) != nil || strings.HasPrefix(args.Query, anyCase) {
		return llm.Call{}
	}
	return llm.Call{Name: search, Arguments: encode(map[string]string{"query": anyCase + regexp.QuoteMeta(args.Query)})}
}

// otherSearch returns a search for the first of some names that has had none, if no search has found anything.
// The name that a request would add is nowhere yet, but that of its class is.
func (h history) otherSearch(names []string) llm.Call {
	if !h.fruitless() {
		return llm.Call{}
	}
	for _, name := range names {
		call := llm.Call{Name: search, Arguments: encode(map[string]string{"query": name})}
		if !h.has(call) {
			return call
		}
	}
	return llm.Call{}
}

// has reports whether a call has been made.
func (h history) has(call llm.Call) bool {
	return slices.ContainsFunc(h.calls, func(c llm.Call) bool { return c.Name == call.Name && c.Arguments == call.Arguments })
}

// unedited returns the files that have come up and have not been rewritten.
func (h history) unedited() []string { return without(slices.Concat(h.found, h.read), h.rewritten) }

func without(list, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(unwanted, s) })
}

var numbered = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\d+\t`) })

// InWords returns a history with the results of its calls as text, without line numbers, and without the calls.
func InWords(messages []llm.Message) []llm.Message {
	return reworded(messages, func(llm.Call) string { return "" })
}

// asJSON is InWords with the calls as the model wrote them.
func asJSON(messages []llm.Message) []llm.Message {
	return reworded(messages, func(c llm.Call) string {
		if c.Name == Rewrite {
			c.Arguments = encode(map[string]string{"path": pathOf(c)})
		}
		return `{"name":"` + c.Name + `","arguments":` + c.Arguments + "}"
	})
}

func reworded(messages []llm.Message, word func(llm.Call) string) []llm.Message {
	list := slices.Clone(messages)
	for i, m := range messages {
		if len(m.Calls) == 0 && len(m.Results) == 0 {
			continue
		}
		var parts []string
		for j, r := range m.Results {
			if r.Name == read {
				r.Text = numbered().ReplaceAllString(r.Text, "")
			}
			parts = append(parts, "Result of "+strings.TrimSpace(r.Name+" "+pathOf(messages[i-1].Calls[j]))+":\n"+r.Text)
		}
		parts = append(parts, m.Text)
		for _, c := range m.Calls {
			parts = append(parts, word(c))
		}
		list[i] = llm.Message{Role: m.Role, Text: strings.TrimSpace(strings.Join(parts, "\n")), Images: m.Images}
	}
	return list
}
