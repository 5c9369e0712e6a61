package chat

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/workspace"
)

// tools returns what the settings and the request offer the model. Nothing is
// withheld by guessing at the prompt.
func (t *turn) tools(ctx context.Context, gate *policy.Gate) []tools.Tool {
	var all []tools.Tool
	if t.Config.BuiltinTools.Filesystem {
		all = tools.Files(t.viewer, gate)
	}
	if t.Config.BuiltinTools.Shell {
		all = append(all, t.shellTool(t.draft, gate, t.readOnly(), t.beforeLive))
	}
	if t.Config.WebSearch || t.args.Web {
		all = append(all, t.webTools(gate)...)
	}
	if t.Config.BuiltinTools.Filesystem {
		all = append(all, t.imageTool(gate))
	}
	if skills := Skills(t.Env); len(skills) > 0 && !t.Config.Minimal {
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
	t := &turn{Env: e, draft: e.Workspace.NewDraft()}
	t.viewer = tools.NewViewer(t.draft)
	return t.tools(ctx, policy.NewGate(e.Config.ReviewMode, e.Host.Ask, nil))
}

// Skills returns the skills in the configured folders.
func Skills(e *project.Env) []tools.Skill {
	dirs := make([]string, len(e.Config.SkillsDirs))
	for i, dir := range e.Config.SkillsDirs {
		dirs[i] = workspace.ExpandHome(dir)
	}
	return tools.FindSkills(dirs)
}

// traced returns model, reporting each exchange if the settings ask for that.
func (e *turn) traced(model *llm.Client) agent.Model {
	if !e.Config.Debug {
		return model
	}
	return tracer{model, e.Host}
}

type tracer struct {
	model *llm.Client
	host  job.Host
}

func (t tracer) Stream(ctx context.Context, req llm.Request, events llm.Events) (llm.Reply, error) {
	start := time.Now()
	reply, err := t.model.Stream(ctx, req, events)
	t.host.Record(agent.ToolRecord{
		Name: "request", Subject: t.model.Model().String(), Failed: err != nil,
		Note: fmt.Sprintf("%s, %s, %d tokens in, %d out, %s", prose.Count(len(req.Messages), "message"), prose.Count(len(req.Tools), "tool"),
			reply.Usage.Input, reply.Usage.Output, time.Since(start).Round(time.Millisecond)),
	})
	for _, call := range reply.Message.Calls {
		t.host.Record(agent.ToolRecord{Name: "call", Subject: call.Name, Note: call.Arguments})
	}
	return reply, err
}
