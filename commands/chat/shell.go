package chat

import (
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/shell"
)

// useShell gives the turn, and its checks, the conversation's open shadow.
func (t *turn) useShell() {
	c := t.conversation
	c.shell = t.AgentShell(c.ID(), c.shell)
	c.shellOwner = t.Project
	t.Env = t.WithShell(c.shell)
}

// shellTools returns shell_run and shell_output as the settings have them.
func (t *turn) shellTools(gate *policy.Gate) []tools.Tool {
	settings := t.Config.BuiltinTools
	return tools.Shell(t.draft, gate, tools.ShellOptions{
		Shell:            t.Shell,
		Limits:           shell.Limits{Timeout: settings.ShellTimeout, MaxOutput: settings.ShellMaxOutput},
		ReadOnlyCommands: settings.ShellReadOnlyCommands,
		ReadOnly:         t.readOnly(),
		BeforeLive:       t.beforeLive,
	})
}
