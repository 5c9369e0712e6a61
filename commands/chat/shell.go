package chat

import (
	"context"

	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/shell"
	"pillion/workspace"
)

// shellTool returns shell_run as the settings have it.
func (e *turn) shellTool(d *workspace.Draft, gate *policy.Gate, readOnly bool, beforeLive func(context.Context) error) tools.Tool {
	settings := e.Config.BuiltinTools
	return tools.Shell(d, gate, tools.ShellOptions{
		Shadow:           e.NewShadow(),
		Limits:           shell.Limits{Timeout: settings.ShellTimeout, MaxOutput: settings.ShellMaxOutput},
		ReadOnlyCommands: settings.ShellReadOnlyCommands,
		ReadOnly:         readOnly,
		BeforeLive:       beforeLive,
	})
}
