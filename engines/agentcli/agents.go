package agentcli

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// InsideKimi is set in Kimi's environment, so that a pillion which Kimi starts
// can avoid asking Kimi again.
const InsideKimi = "MODLENS_INSIDE_KIMI_CLI"

// Antigravity returns Google's agy. It runs with its permission checks off,
// since it otherwise skips its tool calls and invents an answer.
func Antigravity() Agent {
	return Agent{
		Program: "agy", OpensFiles: true, TakesSchema: true, Grace: 30 * time.Second,
		decode:   decodeAntigravity,
		watchLog: watchAntigravityLog,
		args: func(r Request, _ string) []string {
			return slices.Concat(
				[]string{"-p", r.Prompt, "--dangerously-skip-permissions", "--output-format", "json", "--json-schema", r.Schema},
				option("--model", r.Model),
				option("--print-timeout", fmt.Sprintf("%.0fs", math.Ceil(r.Timeout.Seconds()))),
			)
		},
	}
}

// Claude returns Claude Code, with no tool but Read, none of the user's MCP
// servers, and no transcript in which a picture would stay.
func Claude() Agent {
	return Agent{
		Program: "claude", Confined: true, OpensFiles: true, TakesSchema: true,
		credentials: []string{"CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"},
		decode:      decodeClaude,
		args: func(r Request, _ string) []string {
			return slices.Concat(
				[]string{"-p", r.Prompt, "--output-format", "json", "--json-schema", r.Schema},
				[]string{"--tools", "Read", "--allowedTools", "Read", "--strict-mcp-config", "--no-session-persistence"},
				option("--model", r.Model),
			)
		},
	}
}

// Codex returns OpenAI's Codex, in its read-only sandbox.
func Codex() Agent {
	return Agent{
		Program: "codex", Confined: true,
		decode: decodeCodex,
		args: func(r Request, _ string) []string {
			return slices.Concat(
				[]string{"exec", "--skip-git-repo-check", "--ephemeral", "-s", "read-only", "--json"},
				repeated("-i", r.Files),
				option("-m", r.Model),
				[]string{"--", r.Prompt},
			)
		},
	}
}

// Grok returns xAI's Grok, with only the tools that the request needs.
func Grok() Agent {
	return Agent{
		Program: "grok", Confined: true, OpensFiles: true, TakesSchema: true,
		decode: decodeGrok,
		args: func(r Request, _ string) []string {
			tools := []string{"--tools", "read_file", "--allow", "Read"}
			if r.Web {
				// Without the approval flag, a run with no terminal waits for ever.
				tools = []string{"--tools", "web_search,x_search", "--deny", "Read", "--always-approve"}
			}
			return slices.Concat(
				[]string{"-p", r.Prompt, "--output-format", "json"},
				tools,
				// Its list of tools does not cover MCP's, and a denial outranks any approval.
				repeated("--deny", []string{"Bash", "Edit", "Write", "MCPTool"}),
				[]string{"--json-schema", r.Schema},
				option("-m", r.Model),
			)
		},
	}
}

// Kimi returns Kimi Code. It gets no skills, so that it cannot answer by calling us again.
func Kimi() Agent {
	return Agent{
		Program: "kimi", OpensFiles: true,
		env:    []string{InsideKimi + "=1"},
		decode: decodeKimi,
		args: func(r Request, emptyDir string) []string {
			return append([]string{"-p", r.Prompt, "--output-format", "stream-json", "--skills-dir", emptyDir}, option("-m", r.Model)...)
		},
	}
}

// OpenCode returns OpenCode, which needs Request.Model.
func OpenCode() Agent {
	return Agent{
		Program: "opencode",
		decode:  decodeOpenCode,
		args: func(r Request, _ string) []string {
			return append([]string{"run", r.Prompt, "-m", r.Model, "--format", "json"}, repeated("-f", r.Files)...)
		},
	}
}

// Pi returns Pi, with no tools. It needs Request.Vendor and Request.Model.
func Pi() Agent {
	return Agent{
		Program: "pi", Confined: true,
		decode: decodePi,
		args: func(r Request, _ string) []string {
			args := []string{"-p", "--no-session", "--no-tools", "--mode", "json", "--provider", r.Vendor, "--model", r.Model}
			for _, file := range r.Files {
				args = append(args, "@"+file)
			}
			return append(args, r.Prompt)
		},
	}
}

// option returns a flag with its value, or nothing for an empty value.
func option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// repeated returns a flag once for each value.
func repeated(flag string, values []string) (args []string) {
	for _, value := range values {
		args = append(args, flag, value)
	}
	return args
}
