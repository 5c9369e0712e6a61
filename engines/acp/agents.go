package acp

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pillion/engines/httpx"
	"pillion/engines/mcp"
	"pillion/workspace"
)

// Own is the name that picks pillion's own agent over a default.
const Own = "pillion"

// Settings are the agents' keys at the top level of the config file.
type Settings struct {
	Default string           `yaml:"default-agent" doc:"The agent that answers, such as claude or codex. Empty is pillion's own."`
	Agents  map[string]Entry `yaml:"agents" doc:"ACP agents by name, over the built-in claude, codex, copilot, gemini and opencode."`
}

// Entry says how to run one agent. For a built-in agent, Env and Folders add to its own.
type Entry struct {
	Command string        `yaml:"command,omitempty" doc:"Program that speaks the Agent Client Protocol on stdio."`
	Args    []string      `yaml:"args,omitempty" doc:"Its arguments."`
	Env     mcp.Variables `yaml:"env,omitempty" doc:"Its variables: a mapping, or a list of NAME=value, or of your own NAME or PREFIX*."`
	Folders []string      `yaml:"folders,omitempty" doc:"Folders in which it keeps its settings and sign-in. Its writes there are real."`
	Mode    string        `yaml:"mode,omitempty" doc:"The agent's mode that a conversation starts in. Empty leaves that to the agent."`
	Timeout time.Duration `yaml:"timeout,omitempty" doc:"Longest start, and silence outside a tool call. Default: 1m and 10m."`
}

// Agent is an entry with what pillion knows of it.
type Agent struct {
	Entry
	Name, Title string
	// Install and SignIn are commands for the user to run. They are empty for an agent that is not built in.
	Install, SignIn string

	files     []string // like Folders, but never made
	host      string   // the vendor's own program, if Command is an adapter for it
	probe     []string // the arguments that try its sandbox
	unguarded string   // the mode in which it starts no sandbox of its own
}

func builtIn() map[string]Agent {
	in := func(variable, usual, name string) string {
		return filepath.Join(cmp.Or(os.Getenv(variable), usual), name)
	}
	return map[string]Agent{
		"claude": {
			Title: "Claude Code", Install: "npm install -g @agentclientprotocol/claude-agent-acp", SignIn: "claude auth login",
			Entry: Entry{
				Command: "claude-agent-acp", Env: []string{"ANTHROPIC_*", "CLAUDE_*"}, Folders: []string{in("CLAUDE_CONFIG_DIR", "~/.claude", "")},
			},
			files: []string{"~/.claude.json"}, host: "claude",
		},
		"codex": {
			Title: "Codex", Install: "npm install -g @agentclientprotocol/codex-acp", SignIn: "codex login",
			Entry: Entry{
				Command: "codex-acp", Env: []string{"OPENAI_*", "AZURE_OPENAI_*", "CODEX_*"}, Folders: []string{in("CODEX_HOME", "~/.codex", "")},
			},
			host: "codex", probe: []string{"cli", "sandbox", "--", "true"}, unguarded: "agent-full-access",
		},
		"copilot": {
			Title: "GitHub Copilot", Install: "npm install -g @github/copilot", SignIn: "copilot login",
			Entry: Entry{
				Command: "copilot", Args: []string{"--acp", "--stdio"},
				Env: []string{"COPILOT_*", "GH_TOKEN", "GITHUB_TOKEN"}, Folders: []string{in("COPILOT_HOME", "~/.copilot", "")},
			},
		},
		"gemini": {
			Title: "Gemini CLI", Install: "npm install -g @google/gemini-cli", SignIn: "gemini",
			Entry: Entry{
				Command: "gemini", Args: []string{"--acp"},
				Env: []string{"GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_CLOUD_*"}, Folders: []string{in("GEMINI_CLI_HOME", "~", ".gemini")},
			},
		},
		"opencode": {
			Title: "opencode", Install: "npm install -g opencode-ai", SignIn: "opencode auth login",
			Entry: Entry{
				Command: "opencode", Args: []string{"acp"}, Env: []string{"OPENCODE_*"},
				Folders: []string{
					in("XDG_CONFIG_HOME", "~/.config", "opencode"), in("XDG_DATA_HOME", "~/.local/share", "opencode"),
					in("XDG_STATE_HOME", "~/.local/state", "opencode"), in("XDG_CACHE_HOME", "~/.cache", "opencode"),
				},
			},
		},
	}
}

// All returns the built-in and the configured agents, by name.
func (s Settings) All() []Agent {
	agents := builtIn()
	for name, entry := range s.Agents {
		agents[name] = agents[name].with(entry)
	}
	var all []Agent
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		a := agents[name]
		a.Name, a.Title = name, cmp.Or(a.Title, name)
		all = append(all, a)
	}
	return all
}

func (a Agent) with(entry Entry) Agent {
	if entry.Command == "" {
		entry.Command = a.Command
		if entry.Args == nil {
			entry.Args = a.Args
		}
	} else {
		a.Install, a.host = "", ""
	}
	if filepath.Base(entry.Command) != a.Command {
		a.probe = nil
	}
	entry.Env = slices.Concat(a.Env, entry.Env)
	entry.Folders = slices.Concat(a.Folders, entry.Folders)
	a.Entry = entry
	return a
}

// Offered returns the agents to look for on this machine. PILLION_OFFER_AGENTS=off leaves those that the settings name.
func (s Settings) Offered() []Agent {
	usual, _, _ := strings.Cut(s.Default, ":")
	return slices.DeleteFunc(s.All(), func(a Agent) bool {
		_, configured := s.Agents[a.Name]
		return os.Getenv("PILLION_OFFER_AGENTS") == "off" && !configured && !strings.EqualFold(a.Name, usual)
	})
}

// Installed returns those of Offered whose programs are there. It starts none.
func (s Settings) Installed() []Agent {
	return slices.DeleteFunc(s.Offered(), func(a Agent) bool {
		_, err := a.Program()
		return err != nil
	})
}

// Find returns the agent with a name, whether or not it is installed.
func (s Settings) Find(name string) (Agent, error) {
	names := []string{Own}
	for _, a := range s.All() {
		if strings.EqualFold(a.Name, name) {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return Agent{}, fmt.Errorf("there is no agent %q; use one of %s, or add it under agents in the settings", name, strings.Join(names, ", "))
}

// Advice tells someone who has no model which agents they could use. It is empty if they have none.
func (s Settings) Advice() string {
	var lines []string
	for _, a := range s.Offered() {
		use := fmt.Sprintf("pass --agent %s, or run `pillion config set default-agent %[1]s`.", a.Name)
		if _, err := a.Program(); err == nil {
			lines = append(lines, fmt.Sprintf("Or use %s, which is installed: %s", a.Title, use))
		} else if a.LacksAdapter() {
			lines = append(lines, fmt.Sprintf("Or use %s, once `%s` has added its adapter: %s", a.Title, a.Install, use))
		}
	}
	return strings.Join(lines, "\n")
}

// ProgramError says why an agent's program cannot be found, and what to do about it.
type ProgramError struct{ Problem, Fix string }

func (e *ProgramError) Error() string { return e.Problem + "; " + e.Fix }

// Program returns the absolute path of the agent's program, or an error that says how to get it.
func (a Agent) Program() (string, error) {
	if a.Command == "" {
		return "", &ProgramError{Problem: "the agent " + a.Name + " has no command", Fix: "set agents." + a.Name + ".command"}
	}
	path, err := exec.LookPath(workspace.ExpandHome(a.Command))
	switch {
	case err == nil && filepath.IsAbs(path):
		return path, nil
	case err == nil: // it would be whatever the current project has at that path
		return "", fmt.Errorf("agents.%s.command must be a program on PATH or a full path, not %s", a.Name, a.Command)
	case a.Install != "":
		return "", &ProgramError{
			Problem: a.Title + " needs the program " + a.Command + ", which is not on PATH",
			Fix:     "install it with `" + a.Install + "`",
		}
	}
	return "", &ProgramError{
		Problem: "the program " + a.Command + " was not found",
		Fix:     "install it, or correct agents." + a.Name + ".command",
	}
}

// LacksAdapter reports whether the vendor's own program is installed, but not the one that pillion talks to.
func (a Agent) LacksAdapter() bool {
	if _, err := a.Program(); err == nil || a.host == "" {
		return false
	}
	_, err := exec.LookPath(a.host)
	return err == nil
}

// Variables returns the entries that the agent gets on top of an environment without keys.
func (a Agent) Variables() ([]string, error) {
	var env []string
	for _, entry := range a.Env {
		if strings.Contains(entry, "=") {
			expanded, err := httpx.Expand(entry)
			if err != nil {
				return nil, fmt.Errorf("agents.%s.env: %w", a.Name, err)
			}
			env = append(env, expanded)
			continue
		}
		prefix, isPattern := strings.CutSuffix(entry, "*")
		if !isPattern {
			prefix += "="
		}
		env = append(env, slices.DeleteFunc(os.Environ(), func(own string) bool { return !strings.HasPrefix(own, prefix) })...)
	}
	return env, nil
}

// Home returns where the agent keeps its own state. It makes the folders, which the agent could not.
func (a Agent) Home() (paths []string, err error) {
	for _, path := range slices.Concat(a.Folders, a.files) {
		expanded := workspace.ExpandHome(path)
		if !filepath.IsAbs(expanded) {
			return nil, fmt.Errorf("agents.%s.folders takes full paths, or ones that start with ~, not %s", a.Name, path)
		}
		if _, missing := os.Stat(expanded); missing != nil && !slices.Contains(a.files, path) {
			if err := os.MkdirAll(expanded, 0o700); err != nil {
				return nil, err
			}
		}
		paths = append(paths, expanded)
	}
	return paths, nil
}

// IsAgentSetting reports whether a workspace's file, by its relative path, is one from
// which an agent takes hooks, plugins or permissions. An edit to it acts before any review.
func IsAgentSetting(rel string) bool {
	names := []string{".claude", ".codex", ".copilot", ".gemini", ".opencode", ".mcp.json", "opencode.json", "opencode.jsonc"}
	rel = strings.ToLower(rel)
	isSetting := func(part string) bool { return slices.Contains(names, part) }
	return slices.ContainsFunc(strings.Split(rel, "/"), isSetting) || strings.HasPrefix(rel, ".github/hooks/")
}
