package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pillion/commands/config"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/mcp"
	"pillion/engines/secret"
	"pillion/engines/vision/picture"
	"pillion/workspace"
)

// Reload stops the MCP servers of a workspace that new settings have changed or
// dropped. Without it they stop when the next job starts.
func (s *Service) Reload(root string, cfg *config.Config) {
	if ws, err := workspace.Open(root, workspace.Options{}); err == nil {
		s.servers.Reload(ws.Root(), s.mcpSettings(cfg))
	}
}

func (s *Service) mcpSettings(cfg *config.Config) mcp.Settings {
	settings := cfg.MCP
	settings.Dir = filepath.Join(s.Dirs.State, "mcp")
	return settings
}

// mcpTools returns the tools of the MCP servers, under names that the built-in
// tools do not have. A server that is broken costs a warning.
func (e *Env) mcpTools(ctx context.Context, gate *policy.Gate, builtin []tools.Tool) []tools.Tool {
	if len(e.Config.MCP.Servers) > 0 {
		e.Host.Progress("Connecting to MCP servers")
	}
	var reserved []string
	for _, t := range builtin {
		reserved = append(reserved, t.Name)
	}
	var all []tools.Tool
	for _, listing := range e.servers.List(ctx, e.Workspace.Root(), e.mcpSettings(e.Config), reserved...) {
		if listing.Err != nil && ctx.Err() == nil {
			e.Host.Warn(fmt.Sprintf("the MCP server %s is left out: %v", listing.Server, listing.Err))
		}
		for _, t := range listing.Tools {
			all = append(all, fittingImages(tools.MCP(t, gate)))
		}
	}
	return all
}

// fittingImages brings a tool's images within every vendor's limits. One that a
// vendor refused would stay in the history, and fail every later request.
func fittingImages(t tools.Tool) tools.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, args json.RawMessage) (tools.Result, error) {
		result, err := run(ctx, args)
		images := result.Images
		result.Images = nil
		for _, image := range images {
			var parts []picture.Part
			p, unfit := picture.Parse(image.Data)
			if unfit == nil {
				parts, unfit = p.Fit(picture.Portable())
			}
			if unfit != nil {
				result.Text += fmt.Sprintf("\n[An image was left out: %v]", unfit)
			}
			for _, part := range parts {
				result.Images = append(result.Images, llm.Image{MediaType: part.MediaType(), Data: part.Data})
			}
		}
		return result, err
	}
	return t
}

// ListMCPServers returns the name, state and address of each configured server.
// It starts none.
func ListMCPServers(e *Env) [][]string {
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(e.Config.MCP.Servers)) {
		state := "disabled"
		if e.Config.MCP.Enabled(name) {
			state = "enabled"
		}
		rows = append(rows, []string{name, state, describeServer(e.Config.MCP.Servers[name])})
	}
	return rows
}

// describeServer leaves out arguments and a URL's path, which often hold a key.
func describeServer(s mcp.Server) string {
	if s.Kind() == "stdio" {
		return "stdio: " + s.Command
	}
	scheme, rest, _ := strings.Cut(secret.Scrub(s.URL), "://")
	return s.Kind() + ": " + scheme + "://" + rest[:strings.IndexAny(rest+"/", "/?")]
}

func mcpFindings(e *Env) []Finding {
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(e.Config.MCP.Servers)) {
		server := e.Config.MCP.Servers[name]
		f := Finding{Section: "MCP servers", Name: name, Enabled: e.Config.MCP.Enabled(name), Ready: true, Detail: describeServer(server)}
		err := server.Check()
		if err == nil && server.Kind() == "stdio" {
			_, err = exec.LookPath(server.Program(e.Workspace.Root()))
		}
		if err != nil {
			f.Ready, f.Broken, f.Detail, f.Fix = false, f.Enabled, err.Error(), "install it, or correct mcp-servers."+name
		}
		findings = append(findings, f)
	}
	return findings
}
