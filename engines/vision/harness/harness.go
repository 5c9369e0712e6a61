// Package harness reads what other coding agents keep on this machine: which
// of them is calling, the model that it runs, the images pasted into it, and
// the vision models that its sign-in reaches. It never writes to their files.
//
// All of it serves ModLens's commands and settings: guard, recover-paste and reuse.
package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"pillion/workspace"
)

// Name identifies an agent. The empty name means none.
type Name string

// The agents whose sessions can be read.
const (
	ClaudeCode Name = "claude-code"
	Pi         Name = "pi"
	OpenCode   Name = "opencode"
	Codex      Name = "codex"
)

// named maps a program's or a user's word for an agent to its Name.
func named(word string) Name {
	switch name := Name(strings.ToLower(word)); name {
	case "claude":
		return ClaudeCode
	case ClaudeCode, Pi, OpenCode, Codex:
		return name
	}
	return ""
}

// Detect returns the agent that started this process, and how that is known.
// The nearest ancestor counts for more than variables, which nested agents
// inherit from each other.
func Detect() (name Name, source string) {
	if forced := strings.TrimSpace(os.Getenv("MODLENS_HARNESS")); forced != "" {
		return named(forced), "MODLENS_HARNESS"
	}
	pid := os.Getppid()
	for range 50 {
		parent, args := process(pid)
		if name := namedByCommand(args); name != "" {
			return name, "a parent process"
		}
		pid = parent
		if pid < 1 {
			break
		}
	}
	for _, sign := range []struct {
		variable string
		name     Name
	}{
		{"PI_CODING_AGENT", Pi}, {"CODEX_THREAD_ID", Codex}, {"CODEX_SANDBOX", Codex},
		{"OPENCODE", OpenCode}, {"OPENCODE_PID", OpenCode}, {"OPENCODE_BINARY", OpenCode},
		{"CLAUDECODE", ClaudeCode}, {"CLAUDE_CODE_SESSION_ID", ClaudeCode},
	} {
		if os.Getenv(sign.variable) != "" {
			return sign.name, sign.variable
		}
	}
	return "", ""
}

// namedByCommand looks at the program, or at the script if the program is a
// JavaScript runtime. Other arguments are a user's words and prove nothing.
func namedByCommand(args []string) Name {
	if len(args) == 0 {
		return ""
	}
	program := filepath.Base(strings.TrimSpace(args[0]))
	if program != "node" && program != "bun" && program != "deno" {
		return named(program)
	}
	for _, arg := range args[1:] {
		if !strings.HasPrefix(arg, "-") && arg != "run" {
			script := filepath.Base(arg)
			return named(strings.TrimSuffix(script, filepath.Ext(script)))
		}
	}
	return ""
}

// home returns the folder that variable names, or else one under the user's.
func home(variable string, path ...string) string {
	dir, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv(variable), filepath.Join(dir, filepath.Join(path...)))
}

func claudeHome() string { return home("CLAUDE_CONFIG_DIR", ".claude") }
func piHome() string     { return home("PI_CODING_AGENT_DIR", ".pi", "agent") }
func codexHome() string  { return home("CODEX_HOME", ".codex") }

// resolved makes a folder absolute and follows its links, as agents do before
// they record it.
func resolved(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		return real
	}
	return dir
}

// within reports whether a recorded folder is dir or lies below it.
func within(recorded, dir string) bool {
	return recorded != "" && dir != "" && workspace.Within(resolved(dir), resolved(recorded))
}
