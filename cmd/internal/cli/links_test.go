//go:build unix

package cli

import (
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// These tests run each form of command line that the three tools' manuals show,
// through the links, with only that tool's own settings file in place.

func blankPNG(t *testing.T) string {
	var data strings.Builder
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 32, 32))); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

// webServer is a Tavily, a page and a picture.
func webServer(t *testing.T) string {
	picture := blankPNG(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/chart.png":
			fmt.Fprint(w, picture)
		case r.URL.Path != "/search":
			fmt.Fprint(w, "<html><title>About</title><body><p>A page about releases.</p></body></html>")
		case r.Header.Get("Authorization") == "Bearer made-up-key":
			fmt.Fprint(w, `{"results":[{"title":"Release 24","url":"https://example.test/24","content":"It is out."}]}`)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestModsCommandLines(t *testing.T) {
	u := newShellUser(t)
	model := llmtest.New(t, llmtest.Always(llmtest.Text("the answer")))
	u.writeHome(".config/mods/mods.yml", fmt.Sprintf(`
default-api: groq
default-model: short
theme: dracula
roles: {shell: [only the command]}
prompts: {plan: my own planning words}
apis:
  groq: {base-url: "%s/v1", api-key-env: GROQ_API_KEY, models: {gpt-5.4: {aliases: [short], max-input-chars: 120000}}}
  anthropic: {base-url: "%[1]s/v1"}
  glm: {base-url: "%[1]s/v1"}
  ollama: {base-url: "%[1]s"}
`, model.URL))
	testenv.WriteFiles(t, u.dir, map[string]string{"README.md": "words of the readme", "shot.png": blankPNG(t)})
	u.writeHome("bin/wl-paste", `#!/bin/sh
if [ "$1" = --list-types ]; then echo image/png; else cat '`+u.dir+`/shot.png'; fi`)
	u.sh("chmod +x ~/bin/wl-paste", 0)
	u.env = append(u.env, "WAYLAND_DISPLAY=none", "GROQ_API_KEY=made-up-key", "TAVILY_API_KEY=made-up-key")

	for _, c := range []struct {
		script string
		code   int
		sent   string // is in the request
	}{
		{`echo abc123 fix | mods -f "group these"`, 0, "abc123 fix"},
		{`mods --workspace . "read README.md and comment"`, 0, "words of the readme"},
		{`mods --workspace "$HOME" --plan "tidy my vimrc"`, 3, "my own planning words"},
		{`mods "replace one library with another"`, 0, "fs_replace"},
		{`ls | sort | mods --minimal "pick five" | cat`, 0, "shot.png"},
		{`mods --web-search "what is new?"`, 0, "web_search"},
		{`mods --image shot.png "alt text"`, 0, "data:image/png"},
		{`mods --stdin-image "alt text" <shot.png`, 0, "data:image/png"},
		{`mods -x ` + model.URL + ` --max-tool-rounds 3 --word-wrap 60 -t -D -n -N proxied`, 0, "proxied"},
		{`mods "draft notes" && mods --continue-last "shorter"`, 0, "draft notes"},
		{`mods --review-mode always "rename it"`, 0, "rename it"},
		{`mods --role shell "largest files"`, 0, "only the command"},
		{`mods --api anthropic --model claude-sonnet-4-6 "explain"`, 0, "claude-sonnet-4-6"},
		{`mods --api glm --model glm-5.2 "总结"`, 0, "总结"},
		{`mods --api ollama --model llama4 "summarize"`, 0, "llama4"},
		{`MODS_MODEL=other mods hello`, 0, `"other"`},
		{`mods help me`, 0, "help me"},
		{`mods completion of this sentence`, 0, "completion of this sentence"},
	} {
		u.sh(c.script, c.code, "the answer")
		requests := model.Requests()
		wantIn(t, requests[len(requests)-1].Body, c.sent)
	}

	u.sh(`mkdir "a b"; mods --workspace "a b" --plan tidy`, 3, "mods --workspace 'a b' --continue ")
	if runtime.GOOS == "linux" {
		u.sh(`mods -I "what did I copy?"`, 0, "the answer")
		wantIn(t, model.Wait(len(model.Requests())).Body, "what did I copy?", "data:image/png")
	}
	u.sh("mods --list-sessions", 0, "\tshorter\t")
	u.sh("mods --list-roles; mods --list-prompts; mods --list-tools; mods --list-mcps", 0, "shell", "plan", "fs_search")
	u.sh("mods --help; mods --version", 0, "mods [PROMPT", "mods version")
	u.sh("mods --no-such-flag", 1, "mods --help")
	u.sh("pillion ask --no-such-flag", 2)
	u.sh("pillion ask hello", 1, "no model is set up")
}

// Each built-in provider is reached with its usual variable, in its protocol.
func TestModsProviders(t *testing.T) {
	for api, c := range map[string]struct{ variable, path string }{
		"openai": {"OPENAI_API_KEY", "/chat/completions"}, "anthropic": {"ANTHROPIC_API_KEY", "/messages"},
		"google": {"GOOGLE_API_KEY", ":streamGenerateContent"}, "azure": {"AZURE_OPENAI_KEY", "/responses"},
		"deepseek": {"DEEPSEEK_API_KEY", "/chat/completions"}, "openrouter": {"OPENROUTER_API_KEY", "/chat/completions"},
		"glm": {"ZAI_API_KEY", "/chat/completions"}, "qwen": {"DASHSCOPE_API_KEY", "/chat/completions"},
		"kimi": {"MOONSHOT_API_KEY", "/chat/completions"}, "minimax": {"MINIMAX_API_KEY", "/chat/completions"},
	} {
		t.Run(api, func(t *testing.T) {
			u, model := newShellUser(t), llmtest.New(t, llmtest.Text("the answer"))
			u.writeHome(".config/mods/mods.yml", fmt.Sprintf("apis: {%s: {base-url: %s, api-key-env: %s}}", api, model.URL, c.variable))
			u.sh(c.variable+"=made-up-key mods --api "+api+" --model m hello", 0, "the answer")
			wantIn(t, model.Wait(1).Path+model.Wait(1).Key, c.path, "made-up-key")
		})
	}
}

func TestModsShellLimits(t *testing.T) {
	u := newShellUser(t)
	model := llmtest.New(t, shellCall("seq 10000", false), llmtest.Text("ok"))
	u.writeHome(".config/mods/mods.yml",
		model.Config()+"builtin-tools: {filesystem: auto, shell: true, shell-timeout: 30s, shell-max-output: 300, workspace: ''}")
	u.sh("mods -N count", 0, "✓ shell_run: seq 10000 · exit 0")
	if got := model.Wait(2).Last().Results[0].Text; len(got) > 600 || !strings.Contains(got, "10000") {
		t.Errorf("the model read %d bytes: %.1000s", len(got), got)
	}
}

func TestModsReviewModeVariable(t *testing.T) {
	u := newShellUser(t)
	testenv.WriteFiles(t, u.dir, twoFiles)
	u.writeHome(".config/mods/mods.yml", llmtest.New(t, llmtest.Always(threeHunks)).Config())
	u.sh("mods shout", 3)
	u.wantTree(twoFiles)
	u.sh("MODS_REVIEW_MODE=never mods shout", 0)
	u.wantTree(edited(1, 2, 3))
}

func TestModSearchCommandLines(t *testing.T) {
	u := newShellUser(t)
	web := webServer(t)
	own := `{"engines": {"tavily": {"apiKey": "made-up-key", "baseURL": "` + web + `"}}, "allowPrivateNetwork": true}`
	u.writeHome(".modsearch/config.json", own)
	u.writeHome(".config/mods/mods.yml", "word-wrap: 100")
	u.env = append(u.env, "PILLION_SEARCH_ENGINES=tavily,local")

	u.sh(`modsearch -q "current release"`, 0, `"mode": "search"`, "Release 24")
	u.sh(`modsearch -u "`+web+`/about"`, 0, `"mode": "fetch"`, "A page about releases.")
	u.sh(`modsearch -q "reactions on X" --source x`, 0, `"degraded"`)
	u.sh("modsearch doctor --json; modsearch state clear", 0, ".modsearch/config.json", "Cleared")
	u.sh("modsearch config show", 0, "search.allow-private-network: true")
	u.sh("modsearch config init", 1, "config import")
	u.sh("modsearch --no-such-flag", 1)
	u.sh("modsearch -V; modlens --version", 0, "modsearch version", "modlens version")

	// The first change makes pillion's file, which must not hide what the links were reading.
	u.sh("modsearch config set engine tavily; modsearch config set cooldown off", 0, "Imported")
	u.sh(`modsearch -q "current release"`, 0, "Release 24")
	u.sh("modsearch config set tavily.enabled false", 0)
	if cfg := u.settings(); cfg.Search.Engine != "tavily" || cfg.Cooldown || *cfg.Search.Engines["tavily"].Enabled || cfg.WordWrap != 100 {
		t.Error(u.readHome(settingsFile))
	}
	if u.readHome(".modsearch/config.json") != own {
		t.Error("ModSearch's own file was changed")
	}
}

func TestModLensCommandLines(t *testing.T) {
	u := newShellUser(t)
	web := webServer(t)
	model := llmtest.New(t, llmtest.Always(llmtest.Text(`{"summary": "A black square.", "ocr": {"full_text": "", "lines": []},
		"layout": {"regions": []}, "semantics": {"scene": "blank", "entities": [], "relations": []},
		"visual": {"dominant_colors": ["black"], "style": "flat", "notes": []}, "uncertainty": []}`)))
	u.writeHome(".modlens/config.json", `{"provider": "openai", "reuse": {"claude": false}, "guards": {"denyModels": ["*-vl"]},
		"providers": {"openai": {"apiKey": "made-up-key", "baseUrl": "`+model.URL+`/v1", "model": "m"}}}`)
	testenv.WriteFiles(t, u.dir, map[string]string{"shot.png": blankPNG(t)})
	u.env = append(u.env, "PATH="+u.home+"/bin") // so that no agent's CLI can be fallen back on

	u.sh("modlens -i shot.png", 0, "A black square.", `"provider": "openai"`)
	u.sh(`modlens analyze -i shot.png -p openai --prompt "the axes" --extra-body '{"thinking":{"type":"disabled"}}'`, 0, "A black square.")
	wantIn(t, model.Requests()[1].Body, "the axes", `"disabled"`)
	u.sh("modlens guard --model text-only", 0)
	u.sh("modlens guard --model big-vl", 1, "*-vl")
	u.sh("PILLION_COOLDOWN=maybe modlens guard --model text-only", 2, "cooldown takes")
	u.sh("modlens recover-paste --harness claude-code", 1, "pillion:")
	u.sh("modlens doctor --json; modlens state clear", 0, ".modlens/config.json", "Cleared")

	u.sh(`modlens config set guards.allowModels '["text-*"]'; modlens config set guards.denyWhenUnknown true
		modlens config set reuse.codex false; modlens config set cooldown off; modlens config set openai.extraBody '{"seed":7}'
		modlens config show; modlens guard --model text-only; modlens -i shot.png`, 0, "vision.reuse.codex: false", "cooldown: false")
	wantIn(t, model.Wait(3).Body, `"seed":7`)
	u.sh("modlens guard --model other", 1, `"deny"`)
	u.sh("modlens guard", 1, `"deny"`)

	u.sh(`modlens config save openai work
		echo other-key | modlens config set openai.apiKey
		modlens config set openai.proxy ""
		modlens config set allowPrivateNetwork true`, 0)
	u.sh("modlens -p openai -i "+web+"/chart.png", 0, "A black square.")
	u.sh("modlens config use openai work", 1, "--discard")
	u.sh("modlens config use openai work --discard", 0)
	if slot := u.settings().Vision.Providers["openai"]; slot.APIKey != "made-up-key" || slot.Proxy != nil {
		t.Error(u.readHome(settingsFile))
	}
}

func TestConfigImport(t *testing.T) {
	u := newShellUser(t)
	u.sh("pillion config import", 1, "found no")
	u.writeHome(".config/mods/mods.yml", "raw: true\ntheme: charm\n")
	u.writeHome(".modlens/config.json", `{"provider": "gemini-api", "colour": 1}`)
	u.sh("pillion config import", 0, "Imported 1 setting from", "line 2: theme has no effect", `unknown key "vision.colour"`)
	if cfg := u.settings(); !cfg.Raw || cfg.Vision.Provider != "gemini-api" {
		t.Error(u.readHome(settingsFile))
	}
}

func TestTheLinksSettingsAreNotHiddenInSilence(t *testing.T) {
	u := newShellUser(t)
	u.writeHome(".config/mods/mods.yml", "raw: [")
	for _, command := range []string{"config init", "config set think on", "ask --reset-settings"} {
		u.sh("pillion "+command+"; rm ~/"+settingsFile, 0, "no longer read", "config import")
	}
	u.sh("pillion config import", 1, "not valid YAML", "import again")
}
