package llm

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"pillion/engines/prose"
)

// This file keeps a tool of somebody else's making, such as an MCP server's, from failing a request.

// digest identifies a tool as it is now, so that one which its server has mended is offered again.
func (t Tool) digest() string {
	return fmt.Sprintf("%s %08x", t.Name, crc32.ChecksumIEEE(append([]byte(t.Description), t.Schema...)))
}

// offer returns the tools that this request can carry, and notes why each of the others is left out.
func (x *exchange) offer(all []Tool) []Tool {
	own := 0
	for _, t := range all {
		if t.Source == "" {
			own++
		}
	}
	var offered []Tool
	var refused, surplus []Tool
	room, foreign := x.window(x.traits, x.terms.lessons)/2, 0
	for _, t := range all {
		if !present(t.Schema) {
			t.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		size := len(t.Name) + len(t.Description) + len(t.Schema)
		switch {
		case t.Source == "":
			offered = append(offered, t)
		case slices.Contains(x.terms.BadTools, t.digest()), slices.Contains(x.terms.suspectTools, t.digest()):
			refused = append(refused, t)
		case size > room, x.terms.MaxTools > 0 && own+foreign >= x.terms.MaxTools:
			surplus = append(surplus, t)
		default:
			offered = append(offered, t)
			room -= size
			foreign++
		}
	}
	x.noteLeftOut(refused, "refused a request with")
	x.noteLeftOut(surplus, "has no room for")
	return offered
}

// noteLeftOut prepares a warning for each source of the tools.
func (x *exchange) noteLeftOut(list []Tool, reason string) {
	var sources []string
	names := map[string][]string{}
	for _, t := range list {
		if names[t.Source] == nil {
			sources = append(sources, t.Source)
		}
		names[t.Source] = append(names[t.Source], t.Name)
	}
	for _, source := range sources {
		x.leftOut = append(x.leftOut, fmt.Sprintf("%s %s %s of %s, left out: %s",
			x.Model, reason, prose.Count(len(names[source]), "tool"), source, prose.Line(strings.Join(names[source], ", "), 400)))
	}
}

var (
	namesToolLimit = pattern(`tools\W+array too long.*maximum length (\d+)|maximum (?:of )?(\d+) (?:tools|functions)|` +
		`(?:at most|more than|up to) (\d+) (?:tools|function)|tools\W+maximum number of items is (\d+)`)
	namesDeclaration = pattern(`function_?declarations\[(\d+)\]`)
	namesToolIndex   = pattern(`\btools[.\[/](\d+)`)
	blamesSchema     = pattern(`json.?schema|input_schema|tools?\W.*(schema|parameters)|function\W.*(schema|parameters)|invalid schema`)
)

// concedeNamedTool leaves out the foreign tool that a refusal points to, or as many as are over the server's limit.
func (x *exchange) concedeNamedTool(complaint string, next *terms) bool {
	if !slices.ContainsFunc(x.Tools, func(t Tool) bool { return t.Source != "" }) {
		return false
	}
	if limit := numberIn(complaint, namesToolLimit()); limit > 0 && limit < len(x.Tools) {
		next.MaxTools = limit
		return true
	}
	culprit := slices.IndexFunc(x.Tools, func(t Tool) bool {
		return blamesSchema().MatchString(complaint) && contains(complaint, "'"+t.Name+"'", `"`+t.Name+`"`, "`"+t.Name+"`")
	})
	switch {
	case culprit >= 0:
	case namesDeclaration().MatchString(complaint): // Gemini has them all in tools[0]
		culprit = numberIn(complaint, namesDeclaration())
	case namesToolIndex().MatchString(complaint):
		culprit = numberIn(complaint, namesToolIndex())
	}
	if culprit < 0 || culprit >= len(x.Tools) || x.Tools[culprit].Source == "" {
		return false
	}
	next.BadTools = append(slices.Clip(next.BadTools), x.Tools[culprit].digest())
	return true
}

// concedeUnnamedTools answers a refusal of some schema that does not say which. It leaves out the foreign
// tools whose schemas go beyond plain properties or, if there are none, all foreign tools.
func (x *exchange) concedeUnnamedTools(complaint string, next *terms) bool {
	if !blamesSchema().MatchString(complaint) {
		return false
	}
	var foreign, intricate []string
	for _, t := range x.Tools {
		if t.Source == "" {
			continue
		}
		foreign = append(foreign, t.digest())
		if contains(string(t.Schema), `"$ref"`, `Of"`, `"not"`, `"if"`, `"prefixItems"`, `"pattern`, `"format"`, `"type":[`) {
			intricate = append(intricate, t.digest())
		}
	}
	suspects := intricate
	if suspects == nil {
		suspects = foreign
	}
	next.suspectTools = slices.Concat(next.suspectTools, suspects)
	return suspects != nil
}
