package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"pillion/engines/langserver"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/workspace"
	"pillion/workspace/text"
)

// The limits of what the model reads of a symbol.
const (
	maxReferences  = 100
	maxDescription = 3000 // bytes
	maxNamedFiles  = 20
)

// Code returns the tools that ask a language server about a draft.
func Code(d *workspace.Draft, servers *langserver.Client) []Tool {
	c := codeTools{d, servers}
	schema := func(properties, required string) json.RawMessage {
		return json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"line":{"type":"integer"},` +
			`"symbol":{"type":"string"}` + properties + `},"required":["path","line","symbol"` + required + `]}`)
	}
	return []Tool{{
		Tool: llm.Tool{
			Name: "code_find", Description: "Get the definition, signature, docs and references of a symbol on a line.",
			Schema: schema("", ""),
		},
		ReadOnly: true, Subject: subjectOf("symbol"), Run: c.find,
	}, {
		Tool: llm.Tool{
			Name: "code_rename", Description: "Rename a symbol on a line, in every file.",
			Schema: schema(`,"new_name":{"type":"string"},"final":{"type":"string"}`, `,"new_name"`),
		},
		Subject: subjectOf("symbol"), Run: c.rename,
	}}
}

type codeTools struct {
	draft   *workspace.Draft
	servers *langserver.Client
}

func readSymbol(args *arguments) langserver.Symbol {
	return langserver.Symbol{Path: plainPath(args.required("path")), Line: args.count("line"), Name: args.required("symbol")}
}

func (c codeTools) find(ctx context.Context, raw json.RawMessage) (Result, error) {
	args := readArguments(raw)
	symbol := readSymbol(args)
	if args.err != nil {
		return Result{}, args.err
	}
	usage, err := c.servers.Find(ctx, c.draft, symbol)
	if err != nil {
		return Result{}, err
	}

	var b strings.Builder
	if usage.Description != "" {
		b.WriteString(text.Clip(usage.Description, maxDescription) + "\n\n")
	}
	if len(usage.Definitions) > 0 {
		b.WriteString("Defined at:\n")
		writeLocations(&b, usage.Definitions)
	}
	references := prose.Count(len(usage.References), "reference")
	b.WriteString(references + "\n")
	writeLocations(&b, usage.References)
	return Result{Text: b.String(), Note: references}, nil
}

func writeLocations(b *strings.Builder, locations []langserver.Location) {
	for _, l := range locations[:min(len(locations), maxReferences)] {
		fmt.Fprintf(b, "%s:%d: %s\n", l.Path, l.Line, l.Text)
	}
	if more := len(locations) - maxReferences; more > 0 {
		fmt.Fprintf(b, "… and %d more\n", more)
	}
}

func (c codeTools) rename(ctx context.Context, raw json.RawMessage) (Result, error) {
	args := readArguments(raw)
	symbol := readSymbol(args)
	newName := strings.TrimSpace(args.required("new_name"))
	switch {
	case args.err != nil:
		return Result{}, args.err
	case newName == symbol.Name:
		return Result{}, fmt.Errorf("symbol and new_name are the same, so %w", ErrNoChange)
	}
	files, places, err := c.servers.Rename(ctx, c.draft, symbol, newName)
	if err != nil {
		return Result{}, err
	}

	extent := prose.Count(places, "place") + " in " + prose.Count(len(files), "file")
	done := fmt.Sprintf("Renamed %s to %s: %s", symbol.Name, newName, extent)
	result := Result{Text: done + ".", Note: extent, Changed: files}
	if len(files) <= maxNamedFiles {
		result.Text = done + " (" + strings.Join(files, ", ") + ")."
	}
	switch args.bare("final") {
	case "true":
		result.Final = done
	case "false":
	default:
		result.Final = strings.TrimSpace(args.optional("final"))
	}
	return result, nil
}
