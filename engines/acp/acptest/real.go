// Package acptest sets up agents for tests: real ones against a scripted model, and a fake one for faults.
package acptest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// RealAgents are the built-in agents that .ci/agents installs.
var RealAgents = []string{"claude", "codex", "opencode"}

var programs = map[string]string{"claude": "claude-agent-acp", "codex": "codex-acp", "opencode": "opencode"}

// Real is a real agent whose model is scripted, and which contacts no other host.
type Real struct {
	Name, Program string
	// Env is to be added to pillion's environment.
	Env   []string
	Model *llmtest.Server

	t      testing.TB
	mu     sync.Mutex
	script []llmtest.Reply
	rounds []llmtest.Request
}

// NewReal sets one of RealAgents up in a home folder. Without its program the test is skipped.
func NewReal(t testing.TB, name, home string) *Real {
	r := &Real{Name: name, Program: programs[name], t: t}
	testenv.Need(t, r.Program)
	model := llmtest.New(t, llmtest.Always(llmtest.Func(r.answer)))
	r.Model = model
	// Whatever else an agent asks for, such as a plugin, meets this as its registry and its proxy.
	nothing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nothing.Close)
	r.Env = []string{"npm_config_registry=" + nothing.URL, "HTTPS_PROXY=" + nothing.URL, "HTTP_PROXY=" + nothing.URL, "NO_BROWSER=1"}
	switch name {
	case "claude":
		r.Env = append(r.Env, "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_AUTH_TOKEN=claudes-own-token")
		r.switchOn("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_AUTOUPDATER DISABLE_TELEMETRY")
		testenv.WriteFiles(t, home, map[string]string{
			".claude/settings.json": `{"permissions": {"defaultMode": "default"}}`, ".claude.json": "{}",
		})
	case "codex":
		testenv.WriteFiles(t, home, map[string]string{".codex/config.toml": fmt.Sprintf(codexSettings, model.URL)})
		r.Env = append(r.Env, "INITIAL_AGENT_MODE=workspace-write")
	case "opencode":
		testenv.WriteFiles(t, home, map[string]string{".config/opencode/opencode.json": fmt.Sprintf(opencodeSettings, model.URL)})
		r.switchOn("OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_LSP_DOWNLOAD " +
			"OPENCODE_DISABLE_DEFAULT_PLUGINS OPENCODE_DISABLE_CLAUDE_CODE OPENCODE_PURE")
	}
	return r
}

const codexSettings = `model = "m"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { plugins = false, apps = false }
model_providers.mock = { name = "mock", base_url = "%s/v1", wire_api = "responses" }
`

const opencodeSettings = `{"model": "mock/m", "small_model": "mock/m", "enabled_providers": ["mock"],
 "autoupdate": false, "share": "disabled", "snapshot": false, "permission": {"edit": "ask", "bash": "ask"},
 "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "x"}, "models": {"m": {}, "n": {}}}}}
`

func (r *Real) switchOn(names string) {
	for name := range strings.FieldsSeq(names) {
		r.Env = append(r.Env, name+"=1")
	}
}

// answer keeps the script for requests with tools. The others are for a title, or the like.
func (r *Real) answer(request llmtest.Request) llmtest.Reply {
	if len(request.Tools) == 0 || strings.Contains(request.Field("text.format"), `"title"`) {
		return llmtest.Text("A title")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rounds = append(r.rounds, request)
	if len(r.script) == 0 {
		r.t.Errorf("no reply is scripted for %s's round %d, which ends with %.300v", r.Name, len(r.rounds), request.Last())
		return llmtest.Text("The script has ended.")
	}
	reply := r.script[0]
	r.script = r.script[1:]
	return reply
}

// Add appends replies to the script.
func (r *Real) Add(replies ...llmtest.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script = append(r.script, replies...)
}

// Replace drops what is left of the script, and starts another.
func (r *Real) Replace(replies ...llmtest.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script = replies
}

// LastRound returns the body of the latest request for one of its replies.
func (r *Real) LastRound() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.rounds[len(r.rounds)-1].Body
}

// Edit returns the replies with which this agent's model replaces a whole line of a file.
func (r *Real) Edit(dir, file, old, text string) []llmtest.Reply {
	path := filepath.Join(dir, file)
	switch r.Name {
	case "claude":
		return []llmtest.Reply{
			call("Read", map[string]any{"file_path": path}),
			call("Edit", map[string]any{"file_path": path, "old_string": old, "new_string": text}),
		}
	case "opencode":
		return []llmtest.Reply{
			call("read", map[string]any{"filePath": path}),
			call("edit", map[string]any{"filePath": path, "oldString": old, "newString": text}),
		}
	}
	patch := fmt.Sprintf("apply_patch <<'END'\n*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\nEND\n", file, old, text)
	return []llmtest.Reply{r.Sandboxed(patch)}
}

// Sandboxed returns the reply with which Codex's model runs a command in Codex's own sandbox.
func (r *Real) Sandboxed(command string) llmtest.Reply {
	return call("exec_command", map[string]any{"cmd": command})
}

// Run returns the reply with which its model runs a command, for which the agent asks first.
func (r *Real) Run(command string) llmtest.Reply {
	switch r.Name {
	case "claude":
		return call("Bash", map[string]any{"command": command})
	case "opencode":
		return call("bash", map[string]any{"command": command, "description": "Run it"})
	}
	return call("exec_command", map[string]any{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "Run it"})
}

// Use returns the reply with which its model calls one of the tools that pillion serves.
func (r *Real) Use(tool string, arguments map[string]any) llmtest.Reply {
	if r.Name == "opencode" {
		return call("pillion_"+tool, arguments)
	}
	if r.Name == "claude" {
		return call("mcp__pillion__"+tool, arguments)
	}
	// Codex keeps a server's tools in a namespace, which only this protocol has.
	encoded, _ := json.Marshal(arguments)
	item := fmt.Sprintf(`{"type":"function_call","call_id":"use","namespace":"mcp__pillion","name":%q,"arguments":%q}`, tool, encoded)
	const stream = "data: {\"type\":\"response.created\",\"response\":{\"id\":\"r\"}}\n\n" +
		"data: {\"type\":\"response.output_item.done\",\"item\":%s}\n\n" +
		"data: {\"type\":\"response.completed\",\"response\":{\"id\":\"r\"}}\n\n"
	return llmtest.Raw(http.StatusOK, fmt.Sprintf(stream, item)).WithHeader("Content-Type", "text/event-stream")
}

func call(name string, arguments map[string]any) llmtest.Reply {
	return llmtest.Calls(llmtest.Call(name, arguments))
}
