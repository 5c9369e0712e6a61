// Package commands holds each thing that pillion can do, once, for all of its
// fronts. A verb is a function of an Env and its arguments; a front supplies
// the Host and shows the result.
package commands

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"pillion/commands/chat"
	"pillion/commands/project"
)

// Front is a set of the ways in which pillion is driven.
type Front uint8

// The fronts.
const (
	CLI Front = 1 << iota
	LSP
	MCP
)

// Verbs declares everything that pillion does. The CLI's help, the editors'
// commands and the MCP tools come from it, and a test holds the docs to it.
var Verbs = []Verb{
	verb("ask", "Ask the agent; its edits become a proposal", CLI|LSP, chat.Ask),
	verb("refine", "Ask for changes to a proposal", CLI|LSP, chat.Refine),
	verb("stage", "Run a command in a shadow; what it changes becomes a proposal", CLI|LSP, Stage),
	verb("check", "Run the check again, on a proposal's pending or chosen hunks", CLI|LSP, Check),
	verb("review", "Review a proposal hunk by hunk", CLI|LSP, Show),
	verb("accept", "Apply a proposal's hunks, merged with the files as they are now", CLI|LSP, Accept),
	verb("reject", "Discard a proposal's hunks", CLI|LSP, Reject),
	verb("undo", "Take accepted hunks back out of the files", CLI|LSP, Undo),
	verb("search", "Search the web or X", CLI|LSP|MCP, Search),
	verb("fetch", "Read a web page, PDF or text as Markdown", CLI|LSP|MCP, Fetch),
	verb("see", "Describe an image and read its text", CLI|LSP|MCP, See),
	verb("insertImageText", "Propose inserting an image's text into a file", LSP, InsertImageText),
	verb("writeAltText", "Propose alt text for a Markdown or HTML image", LSP, WriteAltText),
}

// Result is what a verb returns. Its JSON form is for scripts.
type Result interface {
	// Markdown is the result for people.
	Markdown() string
}

// Verb is one row of Verbs.
type Verb struct {
	Name    string
	Summary string
	Fronts  Front
	Args    reflect.Type // a struct with json tags
	// Run runs the verb with arguments given as a JSON object.
	Run func(context.Context, *project.Env, json.RawMessage) (Result, error)
}

// Summary returns what the verb of that name does, in one line.
func Summary(name string) string {
	for _, v := range Verbs {
		if v.Name == name {
			return v.Summary
		}
	}
	panic("commands: no verb " + name)
}

func verb[A any, R interface {
	Result
	comparable
}](name, summary string, fronts Front, run func(context.Context, *project.Env, A) (R, error)) Verb {
	return Verb{name, summary, fronts, reflect.TypeFor[A](), func(ctx context.Context, e *project.Env, raw json.RawMessage) (Result, error) {
		var args A
		if len(raw) > 0 {
			dec := json.NewDecoder(bytes.NewReader(raw))
			dec.DisallowUnknownFields()
			if err := dec.Decode(&args); err != nil {
				return nil, fmt.Errorf("the arguments of %s: %w", name, err)
			}
		}
		var none R
		result, err := run(ctx, e, args)
		if result == none {
			return nil, err
		}
		return result, err
	}}
}
