//go:build unix

package vision

import (
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/agentcli"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/report"
	vt "pillion/engines/vision/visiontest"
)

// fake puts a program on PATH that records how it was run, then runs script.
func fake(t *testing.T, program, script string) (recorded func(what string) string) {
	home := os.Getenv("HOME")
	record := filepath.Join(home, program)
	text := fmt.Sprintf("#!/bin/sh\nPATH=/usr/bin:/bin r='%s'\nprintf '%%s\\0' \"$@\" >$r.args; env >$r.env; pwd >$r.dir; "+
		"ls -l >$r.files; cat image-* >$r.image 2>/dev/null\n%s\n", record, script)
	if err := os.WriteFile(record, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return func(what string) string {
		data, _ := os.ReadFile(record + "." + what)
		return strings.TrimRight(string(data), "\n\x00")
	}
}

// prints is a script that writes lines, with $A for the report and $S for the
// report as a string.
func prints(lines ...string) string {
	return "cat <<'END'\n" + strings.NewReplacer("$A", vt.Answer, "$S", strconv.Quote(vt.Answer)).Replace(strings.Join(lines, "\n")) + "\nEND"
}

// command shortens recorded arguments to what a test compares.
func command(args string) string {
	words := strings.Split(args, "\x00")
	for i, word := range words {
		switch {
		case strings.HasPrefix(word, "Describe the picture"):
			words[i] = "PROMPT"
		case word == string(report.Schema(false)):
			words[i] = "SCHEMA"
		default:
			words[i] = regexp.MustCompile(`/.*/(image-1.jpeg|pillion-agent-)\d*`).ReplaceAllString(word, "$1")
		}
	}
	return strings.Join(words, " ")
}

func signIn(t *testing.T, e *Engine, piModels string) {
	yes := new(true)
	e.Settings.Reuse = Reuse{Codex: yes, OpenCode: yes, Pi: yes, Grok: yes}
	testenv.WriteFiles(t, os.Getenv("HOME"), map[string]string{
		".codex/auth.json":            "{}",
		".grok/auth.json":             `{"me":1}`,
		".pi/agent/auth.json":         `{"sub":{"type":"oauth"},"keyed":{"type":"api_key"}}`,
		".pi/agent/models-store.json": `{"all":{"models":[{"id":"eye","provider":"sub","input":["image"]}` + piModels + `]}}`,
	})
}

const agyAnswer = `{"status":"SUCCESS","structured_output":$A,"conversation_id":"c","duration_seconds":2.5,"usage":{"n":1}}`

func TestEachAgent(t *testing.T) {
	for _, c := range []struct{ name, program, script, args, meta, warning string }{
		{Antigravity, "agy", "sleep 60 &\n" + prints("A new version is out.", agyAnswer),
			"-p PROMPT --dangerously-skip-permissions --output-format json --json-schema SCHEMA --model gemini-3.6-flash-low --print-timeout 180s",
			`gemini-3.6-flash-low c 2.5 {"n":1}`, ""},
		{ClaudeCLI, "claude", prints(`{"subtype":"success","result":$S,"session_id":"c","duration_ms":1500,"usage":{"n":1}}`),
			"-p PROMPT --output-format json --json-schema SCHEMA --tools Read --allowedTools Read " +
				"--strict-mcp-config --no-session-persistence --model haiku",
			`haiku c 1.5 {"n":1}`, "Claude Code sign-in"},
		{KimiCLI, "kimi", prints(`{"role":"assistant","content":"Let me look."}`, `{"role":"assistant","content":$S}`,
			`{"role":"meta","content":"bye"}`),
			"-p PROMPT --output-format stream-json --skills-dir pillion-agent-", "null null null ", ""},
		{"codex-cli", "codex", prints(`{"type":"thread.started","thread_id":"c"}`, `{"type":"error","message":"Reconnecting"}`,
			`{"type":"item.completed","item":{"type":"agent_message","text":$S}}`, `{"type":"turn.completed","usage":{"n":1}}`),
			"exec --skip-git-repo-check --ephemeral -s read-only --json -i image-1.jpeg -- PROMPT", `null c null {"n":1}`, "Codex sign-in"},
		{"opencode-cli", "opencode", "[ $1 = models ] && echo a/deepseek-chat b/gpt-4o && exit\n" +
			prints(`{"type":"text","sessionID":"c","part":{"text":$S}}`, `{"type":"step_finish","part":{"tokens":{"n":1}}}`),
			"run PROMPT -m b/gpt-4o --format json -f image-1.jpeg", `b/gpt-4o c null {"n":1}`, "OpenCode sign-in"},
		{"grok-cli", "grok", prints("{", `"structuredOutput":$A,"sessionId":"c","usage":{"n":1}}`),
			"-p PROMPT --output-format json --tools read_file --allow Read " +
				"--deny Bash --deny Edit --deny Write --deny MCPTool --json-schema SCHEMA",
			`null c null {"n":1}`, "Grok sign-in"},
		{"pi-cli", "pi", prints(`{"type":"message_end","message":{"role":"assistant","content":[{"type":"text","text":$S}],` +
			`"responseId":"c","usage":{"n":1}}}`),
			"-p --no-session --no-tools --mode json --provider sub --model eye @image-1.jpeg PROMPT", `eye c null {"n":1}`, "Pi sign-in"},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := bare(t)
			signIn(t, e, "")
			if c.name == KimiCLI || c.name == Antigravity {
				e.Settings.Provider = c.name
			}
			t.Setenv("TAVILY_API_KEY", "somebody-elses-key")
			recorded := fake(t, c.program, c.script)
			const focus = `--x "$(touch pwned)"; 'y'`
			r, err := e.Analyze(t.Context(), imageOf(t, vt.WithEXIF(vt.JPEG(vt.Filled(8, 8, color.White)), 1)), Options{Prompt: focus})
			if err != nil {
				t.Fatal(err)
			}
			wantTrail(t, r, c.name)
			wantWarnings(t, r, c.warning)
			if got := command(recorded("args")); got != c.args || !strings.Contains(recorded("args"), focus) {
				t.Errorf("ran with %s", got)
			}
			got := fmt.Sprint(orNull(r.Meta.Model), " ", orNull(r.Meta.ConversationID), " ", orNull(r.Meta.DurationSeconds), " ",
				string(r.Meta.Usage))
			if got != c.meta {
				t.Errorf("meta is %s, want %s", got, c.meta)
			}
			image := recorded("image")
			if image == "" || strings.Contains(image, vt.Location) || !strings.Contains(recorded("files"), "-rw-------") {
				t.Errorf("its copy of the picture is not private or not clean:\n%s", recorded("files"))
			}
			if _, err := os.Stat(recorded("dir")); err == nil {
				t.Error("its folder is still there")
			}
			env := recorded("env")
			if strings.Contains(env, "somebody-elses-key") || strings.Contains(env, agentcli.InsideKimi+"=1") != (c.name == KimiCLI) {
				t.Error("its environment has a key, or the wrong mark")
			}
		})
	}
}

func orNull[T any](p *T) any {
	if p == nil {
		return "null"
	}
	return *p
}

func TestTheWholeChainInOrder(t *testing.T) {
	e := bare(t)
	refusing := llmtest.Always(llmtest.Error(400, "no"))
	borrowed := llmtest.New(t, refusing)
	signIn(t, e, fmt.Sprintf(`,{"id":"a","provider":"keyed","api":"anthropic-messages","baseUrl":%q,"input":["image"]}`, borrowed.URL))
	e.Settings.Reuse.Claude = new(true)
	for _, name := range []string{Gemini, OpenAI, Anthropic} {
		serve(t, e, name, "k", refusing)
	}
	e.Settings.Providers[Antigravity] = Slot{}
	fake(t, "agy", prints(`{"status":"ERROR","error":"agy says no"}`))
	fake(t, "claude", prints(`{"is_error":true,"result":"claude says no"}`)+"\nexit 1")
	fake(t, "kimi", "exit 1")
	fake(t, "codex", prints(`{"type":"turn.failed","error":{"message":"codex says no"}}`))
	fake(t, "opencode", "echo opencode says no >&2; exit 1")
	fake(t, "grok", "echo grok says no")
	fake(t, "pi", "[ $1 = auth ] && echo key-that-pi-holds && exit\n"+prints(`{"type":"message_end",`+
		`"message":{"role":"assistant","errorMessage":"pi says no"}}`))

	r := analyze(t, e, Options{})
	const order = "gemini-api openai anthropic pi:anthropic antigravity-cli codex-cli opencode-cli grok-cli pi-cli claude-cli local"
	wantTrail(t, r, strings.Join(strings.Fields(order), " failed, "))
	wantWarnings(t, r, "agy says no", "claude says no", "codex says no", "opencode says no", "grok says no", "pi says no",
		"kimi-cli was not used: it runs only when named")
	if key := borrowed.Wait(1).Key; key != "key-that-pi-holds" {
		t.Errorf("Pi's endpoint got the key %q", key)
	}

	downloaded := small(t)
	downloaded.Name, e.Settings.Provider = "https://images.example/a.png", ClaudeCLI
	r, err := e.Analyze(t.Context(), downloaded, Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantTrail(t, r, "gemini-api failed, openai failed, anthropic failed, pi:anthropic failed, antigravity-cli failed, local")

	e.Settings = Settings{Reuse: Reuse{Claude: new(false), Grok: new(false)}}
	r = analyze(t, e, Options{})
	wantTrail(t, r, "local")
	wantWarnings(t, r, "antigravity-cli was not used: it can run commands", "Set vision.reuse.codex to true", "Set vision.reuse.pi to true")

	e.Settings = Settings{}
	wantTrail(t, analyze(t, e, Options{NamedOnly: true}), "local")
	wantError(t, e, Options{Provider: "codex-cli"}, "cannot be named")
	t.Setenv(agentcli.InsideKimi, "1")
	wantError(t, e, Options{Provider: KimiCLI}, "would loop")
}

func TestAntigravitysLogExplainsItsFailure(t *testing.T) {
	e := bare(t)
	testenv.WriteFiles(t, os.Getenv("HOME"), map[string]string{".gemini/antigravity-cli/log/a.log": "old: quota exhausted\n"})
	logs := func(line string) string {
		return "echo '" + line + "' >>$HOME/.gemini/antigravity-cli/log/a.log; echo terminated >&2; exit 1"
	}
	fake(t, "agy", logs("cannot open the keyring"))
	wantError(t, e, Options{Provider: "agy"}, "keyring")
	if len(e.Cooldowns.List()) > 0 {
		t.Error("an old line of the log cooled it")
	}

	fake(t, "agy", logs("Quota reached. Resets in 2h30m"))
	fake(t, "claude", prints(`{"structured_output":$A}`))
	e.Settings.Provider = "agy"
	wantTrail(t, analyze(t, e, Options{}), "antigravity-cli failed, claude-cli")
	if cooling := e.Cooldowns.List(); len(cooling) != 1 || time.Until(cooling[0].Until).Round(10*time.Minute) != 150*time.Minute {
		t.Errorf("cooling: %+v", cooling)
	}
	wantTrail(t, analyze(t, e, Options{}), "claude-cli")
}

func TestProviderBinAndWorkdir(t *testing.T) {
	e, dir := bare(t), testenv.TempDir(t)
	serve(t, e, Gemini, "k")
	recorded := fake(t, "my-agy", prints(agyAnswer))
	r := analyze(t, e, Options{ProviderBin: filepath.Join(os.Getenv("HOME"), "my-agy"), Workdir: dir, ExtraBody: map[string]any{},
		Timeout: 90500 * time.Millisecond})
	wantTrail(t, r, Antigravity)
	wantWarnings(t, r, "extra-body was ignored")
	if recorded("dir") != dir || strings.Contains(recorded("files"), "image") || !strings.HasSuffix(recorded("args"), "91s") {
		t.Errorf("ran in %s with %s", recorded("dir"), command(recorded("args")))
	}

	fake(t, "claude", "sleep 60")
	wantError(t, e, Options{Provider: "claude-code", Timeout: 50 * time.Millisecond}, "timed out")
}

func TestAnAgentGetsNoWordsFromAModel(t *testing.T) {
	e := bare(t)
	e.Settings.Provider = Antigravity
	recorded := fake(t, "agy", prints(`{"status":"SUCCESS","structured_output":$A}`))
	const words = `--help $(id) "; read @notes.txt`
	for _, inRun := range []bool{false, true} {
		wantTrail(t, analyze(t, e, Options{Prompt: words, NamedOnly: inRun}), Antigravity)
		if prompt := strings.Split(recorded("args"), "\x00")[1]; strings.HasSuffix(prompt, words) == inRun {
			t.Errorf("in the agent's run: %v; prompt: %s", inRun, prompt)
		}
	}
}

func TestTheKeysOfACommandRotate(t *testing.T) {
	e := bare(t)
	t.Setenv("PATH", "/usr/bin:/bin")
	t.Setenv("PILLION_VISION_AGENTS", "off")
	s := llmtest.New(t, llmtest.Error(402, "out of credit"), good(), good())
	e.Settings.Provider = "mine"
	e.Models.APIs = map[string]llm.API{"mine": {BaseURL: s.URL + "/v1", KeyCmd: "echo first-key,second-key"}}
	wantWarnings(t, analyze(t, e, Options{Model: "eye"}), "mine (key 1) failed")
	wantTrail(t, analyze(t, e, Options{Model: "eye"}), "mine#1")
	if keys := s.Wait(1).Key + " " + s.Wait(2).Key + " " + s.Wait(3).Key; keys != "first-key second-key second-key" {
		t.Error(keys)
	}
}
