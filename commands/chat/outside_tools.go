package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pillion/engines/acp"
	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/secret"
)

// offeredTools returns what the agent is handed over MCP: pillion's web tools, by their verbs' names, and the user's servers'.
func (a *outsideAgent) offeredTools(ctx context.Context) []tools.Tool {
	t := a.turn
	var all []tools.Tool
	if t.Config.WebSearch || t.args.Web {
		all = tools.Strict(append(t.webTools(t.gate), a.seeingEdits(t.imageTool(t.gate))))
	}
	verbs := strings.NewReplacer("web_search", "search", "web_fetch", "fetch", "see_image", "see")
	for i := range all {
		all[i].Name, all[i].Description = verbs.Replace(all[i].Name), verbs.Replace(all[i].Description)
		all[i] = gated(all[i], t.gate)
	}
	all = append(all, t.MCPTools(ctx, t.gate, all)...)
	return slices.DeleteFunc(all, func(tool tools.Tool) bool { return t.readOnly() && !tool.ReadOnly })
}

// gated puts a tool's calls to the gate, as pillion's own loop would.
func gated(tool tools.Tool, gate *policy.Gate) tools.Tool {
	if tool.Asks {
		return tool
	}
	run := tool.Run
	tool.Run = func(ctx context.Context, args json.RawMessage) (tools.Result, error) {
		if err := gate.Tool(ctx, tool.Name, tool.Subject(args), tool.ReadOnly); err != nil {
			return tools.Result{}, err
		}
		return run(ctx, args)
	}
	return tool
}

// seeingEdits has a tool that reads the draft find the agent's edits so far in it.
func (a *outsideAgent) seeingEdits(tool tools.Tool) tools.Tool {
	run := tool.Run
	tool.Run = func(ctx context.Context, args json.RawMessage) (tools.Result, error) {
		a.harvestSoFar(acp.Work{})
		return run(ctx, args)
	}
	return tool
}

func (a *outsideAgent) serveTools() (err error) {
	switch {
	case len(a.tools) == 0:
	case a.client.TakesTools():
		a.server, err = acp.ServeTools(a.tools)
	default:
		a.turn.Warn(a.entry.Name + " takes no MCP server over HTTP, so it has neither pillion's web tools nor your MCP servers")
	}
	return err
}

// permit decides on a call that the agent asks about. Work on the workspace's files passes, since
// it is reviewed. All else is put to the user, because the agent has the network.
func (a *outsideAgent) permit(ctx context.Context, call acp.Call) error {
	t, name := a.turn, a.entry.Name
	switch {
	case a.server.Serves(call):
		return nil // the tool asks for itself
	case call.Command != "":
		return t.gate.Command(ctx, call.Command, policy.Networked, policy.Scope{Root: t.Workspace.Root()})
	case call.Kind == event.Edits && t.readOnly():
		return errors.New("this request may change nothing")
	case a.staysInWorkspace(call):
		err := t.gate.Tool(ctx, call.Name, call.Subject(), call.Kind == event.Reads)
		if call.Kind == event.Edits && errors.Is(err, agent.ErrNobody) {
			return nil
		}
		return err
	}
	detail := call.Subject()
	if len(call.Paths) == 0 && call.Input != "" && call.Input != "{}" {
		detail = fmt.Sprintf("%s\n%.4000s", detail, call.Input)
	}
	q := policy.Question{Title: fmt.Sprintf("Allow %s's call (%s)", name, call.Name), Detail: secret.Hide(cmp.Or(detail, call.Name))}
	return t.gate.Confirm(ctx, q, "")
}

func (a *outsideAgent) staysInWorkspace(call acp.Call) bool {
	if call.Kind == event.Runs || len(call.Paths) == 0 {
		return false
	}
	return !slices.ContainsFunc(call.Paths, func(path string) bool {
		rel, err := a.turn.Workspace.Rel(path)
		// In a mirror, a path that is still absolute may name the user's own file, which is no part of the shadow.
		if err != nil || filepath.IsAbs(path) || a.turn.Workspace.Secret(rel) {
			return true
		}
		return call.Kind == event.Edits && acp.IsAgentSetting(rel)
	})
}
