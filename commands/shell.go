package commands

import (
	"context"
	"path/filepath"

	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/shadow"
)

func (e *Env) newShadow() *shadow.Shadow {
	return shadow.New(e.Workspace, filepath.Join(e.Dirs.Cache, "shadows"), shadow.Mechanism(e.Config.Shadow))
}

// shellTool returns shell_run as the settings have it.
func (e *Env) shellTool(d *workspace.Draft, gate *policy.Gate, readOnly bool, beforeLive func(context.Context) error) tools.Tool {
	settings := e.Config.BuiltinTools
	return tools.Shell(d, gate, tools.ShellOptions{
		Shadow:           e.newShadow(),
		Limits:           shell.Limits{Timeout: settings.ShellTimeout, MaxOutput: settings.ShellMaxOutput},
		ReadOnlyCommands: settings.ShellReadOnlyCommands,
		ReadOnly:         readOnly,
		BeforeLive:       beforeLive,
	})
}
