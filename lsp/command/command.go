// Package command writes and reads the arguments of workspace/executeCommand.
package command

import (
	"bytes"
	"encoding/json"
	"slices"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/project"
)

// Prefix starts the name of every command.
const Prefix = "pillion."

// Where is what an editor may add to the arguments of any command: where the user is.
type Where struct {
	URI         string            `json:"uri,omitzero"`
	Range       *protocol.Range   `json:"range,omitzero"`
	Diagnostics []protocol.LSPAny `json:"diagnostics,omitzero"`
	Comment     bool              `json:"comment,omitzero"` // the request is the comment at Range
	Session     string            `json:"session,omitzero"` // the conversation
	Title       string            `json:"title,omitzero"`   // for the job, in place of the verb's
	Open        bool              `json:"open,omitzero"`    // open the job's document when it ends
}

// New returns a command for a menu or a lens. Its one argument has the fields of all parts.
func New(title, name string, parts ...any) protocol.Command {
	var fields [][]byte
	for _, part := range parts {
		object, _ := json.Marshal(part) // arguments hold nothing that JSON cannot
		if inner := object[1 : len(object)-1]; len(inner) > 0 {
			fields = append(fields, inner)
		}
	}
	object := slices.Concat([]byte("{"), bytes.Join(fields, []byte(",")), []byte("}"))
	return protocol.Command{Title: title, Command: Prefix + name, Arguments: []protocol.LSPAny{object}}
}

// Of returns a verb's next action as a command.
func Of(a commands.Action, where Where) protocol.Command {
	return New(a.Title, a.Verb, a.Args, where)
}

// AnswerArgs are the arguments of approve and deny.
type AnswerArgs struct {
	Question string `json:"question,omitempty"`
	Always   bool   `json:"always,omitempty"` // with approve
	Reason   string `json:"reason,omitempty"` // with deny
}

// JobArgs are the arguments of cancel, open and dismiss.
type JobArgs struct {
	Job string `json:"job,omitempty"`
}

// PictureArgs are the arguments of picture.
type PictureArgs struct {
	project.HunkRef
	Page   string `json:"page,omitempty"`
	Before bool   `json:"before,omitempty"`
}
