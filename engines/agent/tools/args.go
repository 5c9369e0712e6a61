package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// arguments reads the JSON object of a call. It forgives what small models get
// wrong when the meaning is plain, such as a number in quotes, and keeps the
// first mistake that it cannot forgive in err.
type arguments struct {
	fields map[string]json.RawMessage
	err    error
}

func readArguments(raw json.RawMessage) *arguments {
	a := &arguments{}
	var encodedTwice string
	if json.Unmarshal(raw, &encodedTwice) == nil {
		raw = json.RawMessage(encodedTwice)
	}
	if err := json.Unmarshal(raw, &a.fields); err != nil && len(bytes.TrimSpace(raw)) > 0 {
		a.fail("the arguments must be one JSON object: %v", err)
	}
	return a
}

func (a *arguments) fail(format string, values ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, values...)
	}
}

func (a *arguments) has(name string) bool {
	return a.fields[name] != nil && string(a.fields[name]) != "null"
}

// required returns a string that must be there, though it may be empty.
func (a *arguments) required(name string) string {
	if !a.has(name) {
		a.fail("the argument %q is missing", name)
	}
	return a.optional(name)
}

func (a *arguments) optional(name string) (s string) {
	if a.has(name) && json.Unmarshal(a.fields[name], &s) != nil {
		a.fail("the argument %q must be a string", name)
	}
	return s
}

// bare returns a number or a truth value as text, whether or not it was quoted.
func (a *arguments) bare(name string) string {
	if !a.has(name) {
		return ""
	}
	return strings.Trim(string(a.fields[name]), `" `)
}

func (a *arguments) count(name string) int {
	s := a.bare(name)
	n, err := strconv.ParseUint(strings.TrimSuffix(s, ".0"), 10, 30)
	if err != nil && s != "" {
		a.fail("the argument %q must be a whole number from 0 to a billion", name)
	}
	return int(n)
}

func (a *arguments) flag(name string) bool {
	s := a.bare(name)
	on, err := strconv.ParseBool(s)
	if err != nil && s != "" {
		a.fail("the argument %q must be true or false", name)
	}
	return on
}

// subjectOf returns a Tool.Subject that gives one string argument.
func subjectOf(name string) func(json.RawMessage) string {
	return func(raw json.RawMessage) string { return readArguments(raw).optional(name) }
}

// pathArgument is the Tool.Paths of a tool that acts on one file.
func pathArgument(raw json.RawMessage) []string {
	if path := readArguments(raw).optional("path"); path != "" {
		return []string{path}
	}
	return nil
}
