package llm_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"pillion/editors/testenv"
	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/engines/secret"
)

func parse(t *testing.T, text, env string) (s llm.Settings) {
	t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&s); err != nil && text != "" {
		t.Fatal(err)
	}
	for entry := range strings.FieldsSeq(env) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return s
}

func TestEachVendorWorksFromItsVariables(t *testing.T) {
	for _, c := range []struct{ key, url, path, header string }{
		{"OPENAI_API_KEY", "OPENAI_BASE_URL", "/chat/completions", "Authorization"},
		{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1/messages", "X-Api-Key"},
		{"GOOGLE_API_KEY", "GEMINI_BASE_URL", "/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse", "X-Goog-Api-Key"},
		{"GEMINI_API_KEY", "GEMINI_BASE_URL", "/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse", "X-Goog-Api-Key"},
		{"AZURE_OPENAI_KEY", "AZURE_OPENAI_ENDPOINT", "/openai/v1/responses", "Api-Key"},
		{"DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "/chat/completions", "Authorization"},
		{"OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "/chat/completions", "Authorization"},
		{"ZAI_API_KEY", "ZAI_BASE_URL", "/chat/completions", "Authorization"},
		{"DASHSCOPE_API_KEY", "DASHSCOPE_BASE_URL", "/chat/completions", "Authorization"},
		{"MOONSHOT_API_KEY", "MOONSHOT_BASE_URL", "/chat/completions", "Authorization"},
		{"MINIMAX_API_KEY", "MINIMAX_BASE_URL", "/chat/completions", "Authorization"},
	} {
		t.Run(c.key, func(t *testing.T) {
			s := llmtest.New(t, llmtest.Calls(oslo), llmtest.Text("ok"))
			t.Setenv(c.key, " the-key\r\n")
			t.Setenv(c.url, s.URL+"/")
			client := connect(t, llm.Settings{})
			client.must(answered(t, ask("hi"), client.must(ask("hi"))))
			equal(t, "request", []string{s.Wait(2).Path, strings.TrimPrefix(s.Wait(2).Header.Get(c.header), "Bearer ")}, []string{c.path, "the-key"})
		})
	}
}

func TestChoiceOfModel(t *testing.T) {
	const mods = `
default-api: openai
default-model: 4o
max-input-chars: 12250
apis:
  openai:
    base-url: https://api.openai.com/v1
    api-key:
    api-key-env: OPENAI_API_KEY
    models: {gpt-4o: {aliases: [4o], max-input-chars: 392000, fallback: gpt-4o-mini}, gpt-4o-mini: }
  anthropic: {base-url: "https://api.anthropic.com/v1", models: {claude-x: {aliases: [sonnet]}}}
  azure: {base-url: "https://YOUR_RESOURCE_NAME.openai.azure.com"}
`
	const both = "OPENAI_API_KEY=k ANTHROPIC_API_KEY=k"
	for name, c := range map[string]struct{ config, env, api, model, project, want string }{
		"a key alone":              {env: "MOONSHOT_API_KEY=k", want: "kimi/kimi-k3.1-pro chat-completions"},
		"the first key":            {env: both, want: "openai/gpt-6.2-sol responses"},
		"a model finds its vendor": {env: both, model: "claude-opus-9", want: "anthropic/claude-opus-9 anthropic"},
		"api/model":                {env: both, model: "anthropic/x", want: "anthropic/x anthropic"},
		"a router's vendor/model":  {env: "OPENROUTER_API_KEY=k", model: "anthropic/x", want: "openrouter/anthropic/x chat-completions"},
		"a chosen router keeps it": {config: "default-api: openrouter", env: both, model: "anthropic/x",
			want: "openrouter/anthropic/x chat-completions"},
		"an entry before a stray key": {config: `apis: {mine: {base-url: "http://h/v1", models: {m: {}}}}`, env: both,
			want: "mine/m chat-completions"},
		"an alias":                    {config: mods, env: both, want: "openai/gpt-4o responses"},
		"an unlisted model":           {config: mods, env: both, model: "new", want: "openai/new responses"},
		"another API's alias":         {config: mods, env: both, model: "sonnet", want: "anthropic/claude-x anthropic"},
		"another API, its own model":  {config: mods, env: both, api: "anthropic", want: "anthropic/claude-x anthropic"},
		"a project's model":           {config: mods, env: both, project: "gpt-4o-mini", want: "openai/gpt-4o-mini responses"},
		"a project cannot change API": {env: both, project: "anthropic/claude-x", want: "openai/anthropic/claude-x responses"},
		"a flag beats the project's":  {config: mods, env: both, project: "x", model: "y", want: "openai/y responses"},
		"chat at OpenAI when asked to": {config: "apis: {openai: {models: {m: {endpoint: chat-completions}}}}", env: both,
			want: "openai/m chat-completions"},
	} {
		t.Run(name, func(t *testing.T) {
			s := parse(t, c.config, c.env)
			s.ProjectModel = c.project
			s.Override(c.api, c.model)
			p, model, err := s.Default()
			if err != nil {
				t.Fatal(err)
			}
			e := p.Endpoint(model)
			equal(t, "choice", fmt.Sprintf("%s/%s %s", e.API, e.Model, e.Protocol), c.want)
		})
	}
	t.Run("the window that Mods generated is not the user's choice", func(t *testing.T) {
		s := parse(t, mods, both)
		equal(t, "listed", connect(t, s).Model().Window, 392000)
		s.DefaultModel = "unlisted"
		equal(t, "unlisted", connect(t, s).Model().Window, 384000)
	})
}

func TestKeyGoesOnlyWhereItWasSetUp(t *testing.T) {
	const vendor, gateway = "https://api.openai.com/v1", "https://gateway.example/v1"
	for name, c := range map[string]struct{ entry, env, want string }{
		"the vendor's pair":                   {`{}`, "OPENAI_API_KEY=B", vendor + " [B]"},
		"the environment's pair":              {`{}`, "OPENAI_API_KEY=B OPENAI_BASE_URL=" + gateway, gateway + " [B]"},
		"the file's pair":                     {`{base-url: "` + gateway + `", api-key: A}`, "OPENAI_API_KEY=B", gateway + " [A]"},
		"the file's URL gets no stray key":    {`{base-url: "` + gateway + `"}`, "OPENAI_API_KEY=B", gateway + " []"},
		"the file's key goes to no stray URL": {`{api-key: A}`, "OPENAI_BASE_URL=" + gateway, vendor + " [A]"},
		"nor does a named variable":           {`{api-key-env: MINE}`, "MINE=A OPENAI_BASE_URL=" + gateway, vendor + " [A]"},
		"a gateway's key stays with it":       {`{base-url: "` + vendor + `"}`, "OPENAI_API_KEY=B OPENAI_BASE_URL=" + gateway, vendor + " []"},
		"an unset variable has no stand-in":   {`{api-key-env: MINE}`, "OPENAI_API_KEY=B", vendor + " []"},
		"no key in the clear":                 {`{base-url: "http://api.openai.com/v1"}`, "OPENAI_API_KEY=B", "http://api.openai.com/v1 []"},
		"a pairing that is written down": {`{base-url: "` + gateway + `", api-key-env: OPENAI_API_KEY}`, "OPENAI_API_KEY=B,C",
			gateway + " [B C]"},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := parse(t, "apis: {openai: "+c.entry+"}", c.env).Provider("openai")
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "pair", fmt.Sprint(p.BaseURL, " ", p.KnownKeys()), c.want)
		})
	}
}

func TestVendorsInternationalSiteIsItsOwn(t *testing.T) {
	for env, want := range map[string]string{"MOONSHOT_API_KEY=B": "kimi [B]",
		"MOONSHOT_API_KEY=B MOONSHOT_BASE_URL=https://gateway.example": "kimi []"} {
		t.Run(env, func(t *testing.T) {
			p, err := parse(t, `apis: {mine: {base-url: "https://api.moonshot.ai/v1"}}`, env).Provider("mine")
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "dialect and keys", fmt.Sprint(p.Profile, " ", p.KnownKeys()), want)
		})
	}
}

func TestRefusedKeyIsTracedToItsSource(t *testing.T) {
	for entry, want := range map[string][2]string{
		"api-key: key-from-the-file": {"key-from-the-file", "came from apis.mine.api-key"},
		"api-key-env: GATEWAY":       {"key-from-a-variable", "came from GATEWAY"},
		"api-key-env: UNSET":         {"", "No key was sent. Set UNSET"},
		"user: u":                    {"", "apis.mine.api-key-env"},
	} {
		s := llmtest.New(t, llmtest.Func(func(r llmtest.Request) llmtest.Reply { return llmtest.Error(401, "bad key <"+r.Key+">") }))
		config := parse(t, fmt.Sprintf("default-model: m\napis: {mine: {base-url: %q, %s}}", s.URL, entry),
			"OPENAI_API_KEY=stray-key GATEWAY=key-from-a-variable")
		config.DefaultAPI = "mine"
		_, err := connect(t, config).try(ask("hi"))
		failsWith(t, err, failover.Auth, "bad key", want[1])
		equal(t, "key sent", s.Wait(1).Key, want[0])
		equal(t, "key shown", strings.Contains(err.Error(), "key-from"), false)
	}
	equal(t, "a child sees the key", slices.Contains(secret.Environ(), "GATEWAY=key-from-a-variable"), false)
}

func TestKeyCommand(t *testing.T) {
	testenv.Need(t, "sh")
	s := llmtest.New(t, llmtest.Text("ok"))
	entry := func(command string) llm.Settings {
		return llm.Settings{DefaultModel: "m", APIs: map[string]llm.API{"a": {BaseURL: s.URL, KeyCmd: command}}}
	}
	connect(t, entry(`printf 'printed-key\nlogin: me\n' | cat`)).must(ask("hi"))
	equal(t, "key", s.Wait(1).Key, "printed-key")
	for command, want := range map[string]string{"echo locked >&2; exit 3": "locked", "true": "printed no key"} {
		_, err := llm.Connect(t.Context(), entry(command), nil)
		failsWith(t, err, failover.Other, "apis.a.api-key-cmd", want)
	}
}

func TestAddresses(t *testing.T) {
	const gemini = "/v1beta/models/m:streamGenerateContent?alt=sse"
	for entry, want := range map[string]string{
		`base-url: "%s/v1/chat/completions"`:                                       "/v1/chat/completions",
		`base-url: "%s/v1/?team=a"`:                                                "/v1/chat/completions?team=a",
		`base-url: "%s/zen/v1/messages", api-type: anthropic`:                      "/zen/v1/messages",
		`base-url: "%s/anthropic", api-type: anthropic`:                            "/anthropic/v1/messages",
		`base-url: "%s/v1beta", api-type: google`:                                  gemini,
		`base-url: "%s/v1beta/models/{model}", api-type: google`:                   gemini,
		`base-url: "%s/p/{model}:streamGenerateContent?alt=sse", api-type: google`: "/p/m:streamGenerateContent?alt=sse",
		`base-url: "%s/api", api-type: ollama`:                                     "/api/chat",
		`base-url: "%s/openai/v1/", api-type: azure`:                               "/openai/v1/responses",
		`base-url: "%s", api-type: azure, ` +
			`version: 2024-10-21`: "/openai/deployments/m/chat/completions?api-version=2024-10-21",
		`base-url: "%s", api-type: azure-ad, models: {m: {endpoint: responses}}`:      "/openai/v1/responses",
		`base-url: "%s/openai/deployments/d/chat/completions?v=1", api-type: "azure"`: "/openai/deployments/d/chat/completions?v=1",
	} {
		s := llmtest.New(t, llmtest.Text("ok"))
		connect(t, parse(t, "default-model: m\napis: {a: {"+fmt.Sprintf(entry, s.URL)+"}}", "")).must(ask("hi"))
		equal(t, entry, s.Wait(1).Path, want)
	}
}

func TestTheOnlyEntrysProblemIsNamed(t *testing.T) {
	_, err := llm.Connect(t.Context(), parse(t, `apis: {mine: {base-url: "https://h.invalid/v1", api-key-env: UNSET}}`, ""), nil)
	failsWith(t, err, failover.Other, "mine: UNSET is not set")
}

func TestSetupMistakesAreNamed(t *testing.T) {
	for config, want := range map[string]string{
		"default-api: opnai":     `no API named "opnai"; choose one of openai`,
		"default-api: anthropic": "Set ANTHROPIC_API_KEY",
		"default-api: azure":     "AZURE_OPENAI_ENDPOINT",
		"{default-api: a, apis: {a: {base-url: 'localhost:1'}}}":                          "not an http or https URL",
		"{default-api: a, apis: {a: {base-url: 'https://h.example', api-key-env: NOPE}}}": "NOPE is not set",
		"{default-api: a, apis: {a: {api-type: github-copilot}}}":                         "not supported",
		"{default-api: openai, fallback: [antropic/x]}":                                   `fallback "antropic/x"`,
	} {
		_, err := llm.Connect(t.Context(), parse(t, config, ""), nil)
		failsWith(t, err, failover.Other, want)
	}
	_, err := llm.Connect(t.Context(), llm.Settings{}, nil)
	if !errors.Is(err, llm.ErrNoModel) || strings.Count(err.Error(), "\n") != 2 {
		t.Errorf("want ErrNoModel in three lines, got: %v", err)
	}
}

func serve(t *testing.T, bodies map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := bodies[r.URL.Path]; ok {
			fmt.Fprint(w, body)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestLocalServersAreFound(t *testing.T) {
	const both = `{"models":[{"name":"m.gguf"}],"data":[{"id":"m.gguf"}]}`
	var (
		website = serve(t, map[string]string{"/api/tags": `["news"]`, "/v1/models": "<html>"})
		empty   = serve(t, map[string]string{"/api/tags": `{"models":[]}`})
		ollama  = serve(t, map[string]string{"/api/tags": `{"models":[{"name":"nomic-embed-text"},{"name":"big-coder:cloud"},` +
			`{"name":"llama3:latest"},{"name":"qwen-coder:7b"}]}`})
		llamaCpp = serve(t, map[string]string{"/api/tags": both, "/v1/models": both})
	)
	for name, c := range map[string]struct{ servers, env, model, want string }{
		"Ollama's local coding model":      {servers: website + "," + ollama + "," + llamaCpp, want: "ollama/qwen-coder:7b"},
		"llama.cpp, past an empty Ollama":  {servers: empty + "," + llamaCpp + "/v1", want: "local/m.gguf"},
		"a key comes first":                {servers: ollama, env: "OPENAI_API_KEY=k", want: "openai/gpt-6.2-sol"},
		"unless the model is a local one":  {servers: ollama, env: "OPENAI_API_KEY=k", model: "llama3", want: "ollama/llama3"},
		"Ollama by name picks a model too": {servers: "off", env: "OLLAMA_HOST=" + ollama, model: "ollama/", want: "ollama/qwen-coder:7b"},
	} {
		t.Run(name, func(t *testing.T) {
			s := parse(t, "", c.env+" PILLION_LOCAL_SERVERS="+c.servers)
			s.DefaultModel = c.model
			equal(t, "model", connect(t, s).Model().String(), c.want)
		})
	}
	t.Setenv("PILLION_LOCAL_SERVERS", empty)
	_, err := llm.Connect(t.Context(), llm.Settings{}, nil)
	failsWith(t, err, failover.Other, "ollama pull")

	t.Setenv("PILLION_LOCAL_SERVERS", "")
	for host, want := range map[string]string{"": "http://127.0.0.1:11434", "0.0.0.0": "http://127.0.0.1:11434", "box:1": "http://box:1",
		"https://box": "https://box"} {
		t.Setenv("OLLAMA_HOST", host)
		equal(t, "OLLAMA_HOST="+host, llm.LocalServers(), []string{want, "http://127.0.0.1:8080"})
	}
}

func TestListModels(t *testing.T) {
	address := serve(t, map[string]string{
		"/v1/models":        `{"data":[{"id":"a"},{"id":"text-embedding-3"}]}`,
		"/openai/v1/models": `{"data":[{"id":"a"}]}`,
		"/v1beta/models": `{"models":[{"name":"models/a","supportedGenerationMethods":["generateContent"]},{"name":"models/b",` +
			`"supportedGenerationMethods":["predict"]}]}`,
		"/api/tags": `{"models":[{"name":"a"}]}`,
	})
	for kind, path := range map[string]string{"openai": "/v1", "anthropic": "", "google": "", "ollama": "", "azure": ""} {
		p, _ := llm.Settings{APIs: map[string]llm.API{"x": {Type: kind, BaseURL: address + path}}}.Provider("x")
		models, err := p.ListModels(t.Context())
		equal(t, kind, fmt.Sprint(models, err), "[a] <nil>")
	}
}

func TestPull(t *testing.T) {
	const progress = `{"status":"pulling","completed":1,"total":2}` + "\n"
	for rest, want := range map[string]string{`{"status":"success"}`: "<nil>", `{"error":"no such model"}`: "no such model",
		"": "before it was complete"} {
		t.Setenv("OLLAMA_HOST", serve(t, map[string]string{"/api/pull": progress + rest}))
		p, _ := llm.Settings{}.Provider("ollama")
		var seen []llm.PullProgress
		mentions(t, fmt.Sprint(p.Pull(t.Context(), "m", func(step llm.PullProgress) { seen = append(seen, step) })), want)
		equal(t, "progress", seen, []llm.PullProgress{{Status: "pulling", Completed: 1, Total: 2}})
	}
}
