package acp

import (
	"fmt"
	"strings"
	"time"

	"pillion/engines/proc"
	"pillion/workspace/shadow"
)

// An agent whose own sandbox cannot start inside the shadow runs no command, and still
// ends its turn as usual. Most show the failed call. Codex shows nothing, so its sandbox is tried.

// probeTimeout ends a trial, which then proves nothing.
const probeTimeout = 20 * time.Second

// ProbeSandbox starts a trial of the agent's sandbox, if it has a command for that.
// The arguments and the environment are those that the agent was started with.
func (c *Client) ProbeSandbox(view *shadow.View, argv, env []string) {
	if c.agent.probe == nil {
		return
	}
	output := proc.NewCapture(maxShown)
	process, err := view.Start(shadow.Command{Argv: append([]string{argv[0]}, c.agent.probe...), Env: env, Output: output})
	if err != nil {
		return // the shadow is gone, which the agent's next request shows
	}
	timer := time.AfterFunc(probeTimeout, process.Stop)
	c.probed = func() string {
		exit, _ := process.Wait()
		timer.Stop()
		if exit.ExitCode == 0 {
			return ""
		}
		return sandboxFailure(string(output.Bytes()))
	}
}

// SandboxError waits for the trial, and fails if the agent's mode needs a sandbox that cannot start.
func (c *Client) SandboxError() error {
	if c.probed == nil || c.Offer().Modes.Current == c.agent.unguarded {
		return nil
	}
	return c.sandboxFailed(c.probed())
}

// sandboxFailed returns the error for a line from sandboxFailure, or nil for none.
func (c *Client) sandboxFailed(line string) error {
	if line == "" {
		return nil
	}
	advice := "turn that off in its own settings"
	if mode := c.agent.unguarded; mode != "" {
		advice = fmt.Sprintf("to do without it, and let its commands use the network unasked, run `pillion config set agents.%s.mode %s`",
			c.agent.Name, mode)
	}
	return fmt.Errorf("%s could not start its own sandbox inside the shadow (%s); %s", c.agent.Name, line, advice)
}

// sandboxFailure returns the line with which a sandbox refused to start, if a failed command's output has one.
func sandboxFailure(output string) string {
	for line := range strings.Lines(output) {
		for _, start := range []string{"bwrap: ", "error building bubblewrap command", "sandbox-exec: sandbox_apply"} {
			if strings.HasPrefix(line, start) {
				return strings.TrimSpace(line)
			}
		}
	}
	return ""
}
