package chat

import (
	"context"
	"slices"

	"pillion/commands/project"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/workspace"
)

// tools returns what the settings and the request offer the model. Nothing is
// withheld by guessing at the prompt.
func (t *turn) tools(ctx context.Context, gate *policy.Gate) []tools.Tool {
	var all []tools.Tool
	if t.Config.BuiltinTools.Filesystem {
		all = append(tools.Files(t.viewer, gate), t.codeTools()...)
	}
	if t.Config.BuiltinTools.Shell {
		all = append(all, t.shellTools(gate)...)
	}
	if t.Config.WebSearch || t.args.Web {
		all = append(all, t.webTools(gate)...)
	}
	if t.Config.BuiltinTools.Filesystem {
		all = append(all, t.imageTool(gate))
	}
	if len(all) > 0 && !t.args.Pipe.Minimal {
		all = append(all, tools.Todo(t.Emit))
	}
	if skills := Skills(t.Env); len(skills) > 0 && !t.args.Pipe.Minimal {
		all = append(all, tools.LoadSkill(skills))
	}
	all = tools.Strict(all) // an MCP server judges its own arguments
	all = append(all, t.MCPTools(ctx, gate, all)...)
	if t.readOnly() {
		all = slices.DeleteFunc(all, func(t tools.Tool) bool { return !t.ReadOnly })
	}
	return all
}

// ListTools returns the tools that a request would be offered.
func ListTools(ctx context.Context, e *project.Env) []tools.Tool {
	e = e.WithShell(e.AgentShell("", nil)) // which is never opened
	t := &turn{Env: e, conversation: &Conversation{}, edits: edits{draft: e.Workspace.NewDraft()}}
	t.viewer = tools.NewViewer(t.draft)
	return t.tools(ctx, policy.NewGate(e.Config.ReviewMode, e.Ask, nil))
}

// Skills returns the skills in the configured folders.
func Skills(e *project.Env) []tools.Skill {
	dirs := make([]string, len(e.Config.SkillsDirs))
	for i, dir := range e.Config.SkillsDirs {
		dirs[i] = workspace.ExpandHome(dir)
	}
	return tools.FindSkills(dirs)
}
