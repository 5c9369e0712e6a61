package llm

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

const (
	jsonInstruction = "Give your final answer as one JSON object, with no other text."
	alphanumeric    = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

// adapt returns a copy of req that this endpoint can take, whichever provider
// wrote its history. What it does to a message depends only on the messages
// before it, so the start of a conversation is the same in every round.
func (x *exchange) adapt(req Request) Request {
	takesTools := x.takesTools(x.traits, x.terms.lessons)
	if takesTools {
		req.Tools = x.offer(req.Tools)
	} else {
		x.toolsWithheld = len(req.Tools) > 0
		req.Tools, req.Force = nil, ""
	}
	if len(req.Tools) > 0 {
		x.use(tools)
	}
	if req.Schema != nil && !x.use(schemaMode) {
		req.System = paragraphs(req.System, "Your answer must follow this JSON Schema: "+string(req.Schema))
		req.Schema, req.JSON = nil, true
	}
	if req.JSON && !strings.Contains(req.System, jsonInstruction) {
		req.System = paragraphs(req.System, jsonInstruction)
	}

	req.Messages = slices.Clone(req.Messages)
	x.dropForeignState(req.Messages, takesTools)
	ids := callIDs{accepts: x.idRule(), seen: map[string]bool{}}
	messages := make([]Message, 0, len(req.Messages))
	for _, m := range req.Messages {
		if !takesTools {
			m = inWords(m)
		}
		if m.Role == Assistant && strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0 {
			continue // several vendors refuse an empty turn
		}
		messages = append(messages, ids.repair(m))
	}
	req.Messages = messages
	if x.Protocol != Anthropic && x.Protocol != Responses { // which join a role's turns themselves
		req.Messages = alternate(messages)
	}
	if x.traits.BindsThinking {
		x.prefix = dropUnboundState(req)
	}
	return req
}

// dropForeignState removes the reasoning state that this provider did not make, that is out of date, or that it has refused.
func (x *exchange) dropForeignState(messages []Message, takesTools bool) {
	origin := x.origin()
	refused := false // by the word of a later message
	for i, m := range slices.Backward(messages) {
		state := m.Replay
		if state == nil {
			continue
		}
		isCurrent := state.Origin == origin && present(state.Data) && (state.Calls == "" || state.Calls == digest(m.Calls))
		if refused || !isCurrent || !takesTools || !x.use(replay) {
			messages[i].Replay = nil
		}
		refused = refused || state.Restart && state.Origin == origin
	}
}

// dropUnboundState removes the reasoning state that was made after other words than now precede it, as happens
// when a history is compacted. It returns the digest of the whole request, to which the reply's state is bound.
func dropUnboundState(req Request) string {
	sum := crc32.NewIEEE()
	fmt.Fprintln(sum, req.System)
	for _, t := range req.Tools {
		fmt.Fprintln(sum, t.digest())
	}
	current := func() string { return fmt.Sprintf("%08x", sum.Sum32()) }
	for i := range req.Messages {
		m := &req.Messages[i]
		if m.Replay != nil && m.Replay.Prefix != "" && m.Replay.Prefix != current() {
			m.Replay = nil
		}
		fmt.Fprintln(sum, m.Role, m.Text, m.Calls, m.Results, m.Replay != nil)
		for _, image := range m.Images {
			sum.Write(image.Data)
		}
	}
	return current()
}

// alternate makes the user and the assistant take turns, the user first, however earlier turns ended. Many chat templates insist on it.
func alternate(messages []Message) []Message {
	list := make([]Message, 0, len(messages))
	for _, m := range messages {
		last := len(list) - 1
		followsUser := last >= 0 && list[last].Role == User
		switch {
		case m.Role == Assistant && !followsUser:
			list = append(list, Message{Role: User, Text: "Go on."}, m)
		case m.Role == User && followsUser && len(m.Results) == 0:
			list[last].Text = paragraphs(list[last].Text, m.Text)
			list[last].Images = slices.Concat(list[last].Images, m.Images)
		default:
			list = append(list, m)
		}
	}
	return list
}

// inWords writes calls and results as text, for a model that takes no tools.
func inWords(m Message) Message {
	var results, calls []string
	for _, r := range m.Results {
		results = append(results, fmt.Sprintf("Result of %s:\n%s", r.Name, r.Text))
	}
	for _, c := range m.Calls {
		calls = append(calls, fmt.Sprintf("I called %s with %s", c.Name, c.Arguments))
	}
	m.Text = paragraphs(slices.Concat(results, []string{cmp.Or(m.Plain, m.Text)}, calls)...)
	m.Calls, m.Results = nil, nil
	return m
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n")
}

// callIDs renames the calls that another provider made, where this one wants
// ids that are short, plain and never used twice.
type callIDs struct {
	accepts func(id string) bool // nil if any will do
	seen    map[string]bool
	renamed map[string]string // in the latest message with calls
}

func (x *exchange) idRule() func(string) bool {
	switch {
	case x.Protocol == Chat && isMistral(x.Model):
		return func(id string) bool { return len(id) == 9 && strings.Trim(id, alphanumeric) == "" }
	case x.Protocol == Anthropic, x.Protocol == Responses, x.Options.Profile == "openai":
		return func(id string) bool { return len(id) <= 40 && strings.Trim(id, alphanumeric+"_-") == "" }
	}
	return nil
}

// repair also replaces arguments that are not a JSON object, as those of a
// cut-off call are not: vendors refuse a history that has them.
func (ids *callIDs) repair(m Message) Message {
	if len(m.Calls) > 0 {
		m.Calls, ids.renamed = slices.Clone(m.Calls), map[string]string{}
	}
	for i, c := range m.Calls {
		m.Calls[i].Arguments = asObject(c.Arguments)
		if ids.accepts != nil && m.Replay == nil && (ids.seen[c.ID] || !ids.accepts(c.ID)) {
			m.Calls[i].ID = fmt.Sprintf("call%05d", len(ids.seen))
			ids.renamed[c.ID] = m.Calls[i].ID
		}
		ids.seen[m.Calls[i].ID] = true
	}
	m.Results = slices.Clone(m.Results)
	for i, r := range m.Results {
		m.Results[i].CallID = cmp.Or(ids.renamed[r.CallID], r.CallID)
		m.Results[i].Text = cmp.Or(r.Text, "(no output)")
	}
	return m
}

func asObject(arguments string) string {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments)) {
		return arguments
	}
	return "{}"
}

// replayed decodes a message's reasoning state into v, and reports whether it has any.
func (m Message) replayed(v any) bool {
	return m.Replay != nil && json.Unmarshal(m.Replay.Data, v) == nil
}

func (i Image) dataURL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// chars measures the text of a request.
func (req Request) chars() int {
	n := len(req.System)
	for _, m := range req.Messages {
		n += len(m.Text)
		for _, c := range m.Calls {
			n += len(c.Arguments)
		}
		for _, r := range m.Results {
			n += len(r.Text)
		}
	}
	return n
}
