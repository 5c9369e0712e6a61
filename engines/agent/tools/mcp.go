package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"pillion/engines/agent/policy"
	"pillion/engines/mcp"
)

// MCP offers a server's tool to the model. It acts outside the draft, and its
// claim to be read-only proves nothing, so every call is put to the gate.
// Images are returned as the server sent them.
func MCP(t mcp.Tool, gate *policy.Gate) Tool {
	return Tool{
		Tool:     t.Tool,
		ReadOnly: t.ReadOnly,
		Asks:     true,
		Subject:  compactJSON,
		Run: func(ctx context.Context, args json.RawMessage) (Result, error) {
			var fields map[string]json.RawMessage
			if json.Unmarshal(args, &fields) != nil {
				return Result{}, errors.New("the arguments are not a JSON object")
			}
			title := "Call " + t.Own + " on the MCP server " + t.Server
			if t.ReadOnly {
				title += " (it says that this only reads)"
			}
			q := policy.Question{Title: title, Detail: compactJSON(args), Always: "every " + t.Name + " call"}
			if err := gate.Confirm(ctx, q, "mcp "+t.Name); err != nil {
				return Result{}, err
			}
			out, err := t.Call(ctx, args)
			return Result{Text: out.Text, Images: out.Images}, err
		},
	}
}

func compactJSON(args json.RawMessage) string {
	var text bytes.Buffer
	if json.Compact(&text, args) != nil {
		return string(args)
	}
	return text.String()
}
