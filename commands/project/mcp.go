package project

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"pillion/commands/config"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/mcp"
	"pillion/engines/vision/picture"
	"pillion/workspace"
)

// Reload stops the MCP servers of a workspace that new settings have changed or
// dropped. Without it they stop when the next job starts.
func (s *Service) Reload(root string, cfg *config.Config) {
	if ws, err := workspace.Open(root, workspace.Options{}); err == nil {
		s.project(ws.Root()).servers.Reload(ws.Root(), s.mcpSettings(cfg))
	}
}

func (s *Service) mcpSettings(cfg *config.Config) mcp.Settings {
	settings := cfg.MCP
	settings.Dir = filepath.Join(s.Dirs.State, "mcp")
	return settings
}

// MCPTools returns the tools of the MCP servers, under names that the built-in
// tools do not have. A server that is broken costs a warning.
func (e *Env) MCPTools(ctx context.Context, gate *policy.Gate, builtin []tools.Tool) []tools.Tool {
	if len(e.Config.MCP.Servers) > 0 {
		e.Progress("Connecting to MCP servers")
	}
	var reserved []string
	for _, t := range builtin {
		reserved = append(reserved, t.Name)
	}
	var all []tools.Tool
	for _, listing := range e.servers.List(ctx, e.Workspace.Root(), e.mcpSettings(e.Config), reserved...) {
		if listing.Err != nil && ctx.Err() == nil {
			e.Warn(fmt.Sprintf("the MCP server %s is left out: %v", listing.Server, listing.Err))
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
