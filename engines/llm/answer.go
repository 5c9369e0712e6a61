package llm

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"pillion/engines/failover"
)

// answer collects a reply, whatever its protocol.
type answer struct {
	emit            func(Delta) // may be nil
	text, reasoning strings.Builder
	calls           []Call
	usage           Usage
	rawUsage        json.RawMessage
	truncated       bool
	replay          any // reasoning state in the protocol's own form, if there is any
	// The bytes and the calls so far, with those that a decoder still holds.
	size, begun int
}

// runaway returns an error once the answer is past its limits.
func (a *answer) runaway() error {
	switch {
	case a.size > maxAnswer:
		return errRunaway
	case a.begun > maxCalls:
		return failover.Errorf(failover.Other, "the answer has over %d tool calls", maxCalls)
	}
	return nil
}

func (a *answer) addText(text string) {
	a.size += len(text)
	a.text.WriteString(text)
	if text != "" && a.emit != nil {
		a.emit(Delta{Text: text})
	}
}

func (a *answer) addReasoning(text string) {
	a.size += len(text)
	a.reasoning.WriteString(text)
	if text != "" && a.emit != nil {
		a.emit(Delta{Reasoning: text})
	}
}

// addCall gives the call an id of its own if it lacks one.
func (a *answer) addCall(id, name, arguments string) {
	a.size += len(arguments)
	a.begun++
	for _, c := range a.calls {
		if c.ID == id {
			id = ""
		}
	}
	if id == "" {
		id = "call_" + rand.Text()[:16]
	}
	arguments = strings.TrimSpace(arguments)
	if arguments == "null" {
		arguments = ""
	}
	a.calls = append(a.calls, Call{ID: id, Name: name, Arguments: cmp.Or(arguments, "{}")})
}

// readUsage keeps a vendor's usage object and decodes it into counts. Usage is
// a nicety, so an odd shape does not fail the reply.
func (a *answer) readUsage(raw json.RawMessage, counts any) {
	if !present(raw) {
		return
	}
	a.rawUsage = raw
	_ = json.Unmarshal(raw, counts)
}

func digest(calls []Call) string {
	sum := crc32.NewIEEE()
	for _, c := range calls {
		fmt.Fprintln(sum, c.ID, c.Name, c.Arguments)
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

// argumentText reads a call's arguments, which some servers send as a string
// of JSON and others as the object itself.
func argumentText(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	return string(raw)
}

// bareJSON removes the fence that a model without a JSON mode puts around its
// answer. Text that is not JSON comes back as it was.
func bareJSON(text string) (bare string, valid bool) {
	if inner, fenced := strings.CutPrefix(strings.TrimSpace(text), "```"); fenced {
		inner = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```"))
		if json.Valid([]byte(inner)) {
			return inner, true
		}
	}
	return text, json.Valid([]byte(text))
}
