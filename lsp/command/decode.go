package command

import (
	"encoding/json"
	"errors"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/engines/lspwire"
	"pillion/lsp/client"
)

var whereFields = []string{"uri", "range", "diagnostics", "comment", "session", "title", "open"}

// Decode fills args from a command's arguments, and returns the fields that say where it was given.
func Decode(p *protocol.ExecuteCommandParams, bare string, args any) (where Where, err error) {
	fields, err := fieldsOf(p, bare, commands.RefOf(args) != nil)
	if err != nil {
		return where, Invalid(p, err)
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
		return where, Invalid(p, err)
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
	case shape == `"00"` && p.Command == Prefix+"ask":
		var first, last uint32
		err = errors.Join(json.Unmarshal(values[1], &first), json.Unmarshal(values[2], &last))
		fields["uri"], fields[bare] = values[0], values[3]
		lines := lspwire.WholeLines(int(max(min(first, last), 1))-1, int(max(first, last, 1)))
		fields["range"] = json.RawMessage(client.Marshal(lines))
	case strings.Trim(shape, "0") == "" && takesHunks:
		fields["hunks"], err = json.Marshal(values)
	default:
		err = errors.New("give one JSON object, or one string in double quotes")
	}
	return fields, err
}

// Invalid returns the error for a command whose arguments are wrong.
func Invalid(p *protocol.ExecuteCommandParams, err error) error {
	return jsonrpc2.Errorf(jsonrpc2.InvalidParams, "%s: %s", p.Command, strings.ReplaceAll(err.Error(), "json: ", ""))
}
