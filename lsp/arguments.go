package lsp

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/engines/lspwire"
)

// whereArgs is what an editor may add to the arguments of any command: where the user is.
type whereArgs struct {
	URI         string            `json:"uri,omitzero"`
	Range       *protocol.Range   `json:"range,omitzero"`
	Diagnostics []protocol.LSPAny `json:"diagnostics,omitzero"`
	Comment     bool              `json:"comment,omitzero"` // the request is the comment at Range
	Session     string            `json:"session,omitzero"` // the conversation
	Title       string            `json:"title,omitzero"`   // for the job, in place of the verb's
	Open        bool              `json:"open,omitzero"`    // open the job's document when it ends
}

var whereFields = []string{"uri", "range", "diagnostics", "comment", "session", "title", "open"}

// command returns a command for a menu or a lens. Its one argument has the fields of all parts.
func command(title, name string, parts ...any) protocol.Command {
	var fields [][]byte
	for _, part := range parts {
		object, _ := json.Marshal(part) // arguments hold nothing that JSON cannot
		if inner := object[1 : len(object)-1]; len(inner) > 0 {
			fields = append(fields, inner)
		}
	}
	object := slices.Concat([]byte("{"), bytes.Join(fields, []byte(",")), []byte("}"))
	return protocol.Command{Title: title, Command: commandPrefix + name, Arguments: []protocol.LSPAny{object}}
}

// commandOf returns a verb's next action as a command.
func commandOf(a commands.Action, where whereArgs) protocol.Command {
	return command(a.Title, a.Verb, a.Args, where)
}

// decodeArguments fills args from a command's arguments, and returns the fields that say where it was given.
func decodeArguments(p *protocol.ExecuteCommandParams, bare string, args any) (where whereArgs, err error) {
	fields, err := fieldsOf(p, bare, commands.RefOf(args) != nil)
	if err != nil {
		return where, invalid(p, err)
	}
	placed := map[string]json.RawMessage{}
	for _, name := range whereFields {
		if value, ok := fields[name]; ok {
			placed[name] = value
			delete(fields, name)
		}
	}
	placedObject, _ := json.Marshal(placed) // these and the rest have been parsed as JSON
	object, _ := json.Marshal(fields)
	err = errors.Join(commands.DecodeStrictly(placedObject, &where), commands.DecodeStrictly(object, args))
	if err != nil {
		return where, invalid(p, err)
	}
	return where, nil
}

// fieldsOf reads an object, or one of the forms that are easier to type in Helix.
func fieldsOf(p *protocol.ExecuteCommandParams, bare string, takesHunks bool) (map[string]json.RawMessage, error) {
	var values []json.RawMessage
	var kinds strings.Builder
	for _, v := range p.Arguments {
		if v.Kind() != 'n' && string(v) != "[]" { // Lua's empty table
			values = append(values, json.RawMessage(v))
			kinds.WriteByte(byte(v.Kind()))
		}
	}
	fields := map[string]json.RawMessage{}
	var err error
	switch shape := kinds.String(); {
	case shape == "":
	case shape == "{":
		err = json.Unmarshal(values[0], &fields)
	case shape == `"` && bare != "":
		fields[bare] = values[0]
	case shape == `"00"` && p.Command == commandPrefix+"ask":
		var first, last uint32
		err = errors.Join(json.Unmarshal(values[1], &first), json.Unmarshal(values[2], &last))
		fields["uri"], fields[bare] = values[0], values[3]
		fields["range"] = json.RawMessage(marshal(lspwire.WholeLines(int(max(min(first, last), 1))-1, int(max(first, last, 1)))))
	case strings.Trim(shape, "0") == "" && takesHunks:
		fields["hunks"], err = json.Marshal(values)
	default:
		err = errors.New("give one JSON object, or one string in double quotes")
	}
	return fields, err
}

func invalid(p *protocol.ExecuteCommandParams, err error) error {
	return jsonrpc2.Errorf(jsonrpc2.InvalidParams, "%s: %s", p.Command, strings.ReplaceAll(err.Error(), "json: ", ""))
}
