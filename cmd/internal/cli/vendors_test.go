package cli

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// vendor gives the user nothing but a vendor's two variables, which lead to a scripted server.
func (u *user) vendor(keyVar, urlVar string, replies ...llmtest.Reply) *llmtest.Server {
	server := llmtest.New(u.t, replies...)
	u.env = append(u.env, keyVar+"=made-up-key", urlVar+"="+server.URL)
	return server
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestRefusedEffortIsLearnedForGood(t *testing.T) {
	u := newUser(t, nil)
	server := u.vendor("AZURE_OPENAI_KEY", "AZURE_OPENAI_ENDPOINT", llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		if r.Field("reasoning.effort") == `"medium"` {
			return llmtest.Text("hello")
		}
		return llmtest.Raw(400, `{"error":{"param":"reasoning.effort","message":"Unsupported value: 'none' is not supported `+
			`with the 'gpt-5.4' model. Supported values are: 'medium' and 'high'."}}`)
	})))
	for _, requests := range []int{2, 3} {
		u.run("ask", "hi").ok()
		wantEqual(t, "the number of requests", len(server.Requests()), requests)
	}
	u.run("state", "clear").ok()
	u.run("ask", "hi").ok()
	wantEqual(t, "the number of requests after state clear", len(server.Requests()), 5)
}

func TestHeadersReachTheirAPI(t *testing.T) {
	u := newUser(t, nil)
	server := u.vendor("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL",
		llmtest.Error(400, "anthropic-workspace-id is required for this key"), llmtest.Text("hello"))
	u.env = append(u.env, "ANTHROPIC_CUSTOM_HEADERS=X-Team: blue\nanthropic-beta: mine")
	u.run("ask", "hi").exits(1, "apis.anthropic.headers")

	u.configure(`apis: {anthropic: {headers: {anthropic-workspace-id: "${WORKSPACE}"}}}`)
	u.run("ask", "hi").exits(1, "WORKSPACE, which is not set")
	u.env = append(u.env, "WORKSPACE=wrkspc_1")
	u.run("ask", "hi").ok()
	for name, want := range map[string]string{
		"Authorization": "Bearer made-up-key", "X-Api-Key": "", "X-Team": "blue", "Anthropic-Workspace-Id": "wrkspc_1",
		"Anthropic-Beta": "mine,thinking-binding-controls-2026-08-01",
	} {
		wantEqual(t, name, server.Wait(2).Header.Get(name), want)
	}
}

func TestSmallBalanceBuysAShorterReply(t *testing.T) {
	u := newUser(t, nil)
	const refusal = "This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford %d"
	server := u.vendor("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL",
		llmtest.Error(402, fmt.Sprintf(refusal, 30104)), llmtest.Text("hello"), llmtest.Error(402, fmt.Sprintf(refusal, 12)))
	u.run("ask", "hi").ok("30104 tokens")
	wantEqual(t, "max_tokens", server.Wait(2).Field("max_tokens"), "30104")
	u.run("ask", "hi").exits(1, "Add credit")
	wantEqual(t, "max_tokens in the next run", server.Wait(3).Field("max_tokens"), "")
}

// alternating refuses what the chat templates of Gemma and Mistral refuse.
func alternating(r llmtest.Request) llmtest.Reply {
	var body struct {
		Messages []struct {
			Role  string
			Calls []any `json:"tool_calls"`
		}
	}
	_ = json.Unmarshal([]byte(r.Body), &body)
	turns := 0
	for _, m := range body.Messages[1:] {
		if m.Role == "tool" || m.Calls != nil {
			continue
		}
		if (m.Role == "user") != (turns%2 == 0) {
			return llmtest.Error(500, "Conversation roles must alternate user/assistant/user/assistant/...")
		}
		turns++
	}
	return llmtest.Text("answered")
}

func TestRolesAlternateHoweverATurnEnded(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs SIGINT")
	}
	search := llmtest.Calls(llmtest.Call("fs_search", `{"query":"x"}`))
	for name, before := range map[string][]llmtest.Reply{"before the first reply": nil, "after a tool's result": {search}} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, nil)
			never, _ := llmtest.Held(llmtest.Text("never"))
			server := u.model("", append(before, never, llmtest.Always(llmtest.Func(alternating)))...)
			first := u.command("ask", "the first question")
			if err := first.Start(); err != nil {
				t.Fatal(err)
			}
			server.Wait(len(before) + 1)
			_ = first.Process.Signal(os.Interrupt)
			_ = first.Wait()

			wantIn(t, u.run("ask", "--continue-last", "go on").ok().stdout, "answered")
			wantIn(t, server.Wait(len(server.Requests())).Body, "the first question", "go on")
		})
	}
}

func TestCompanysOwnCertificate(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems keep their own list of authorities")
	}
	gateway := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`)
	}))
	gateway.Config.ErrorLog = log.New(io.Discard, "", 0)
	gateway.StartTLS()
	defer gateway.Close()
	u := newUser(t, nil)
	u.configure(fmt.Sprintf("default-model: m\napis: {work: {base-url: %q}}", gateway.URL))
	u.run("ask", "hi").exits(1, "not trusted", "SSL_CERT_FILE")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw})
	testenv.WriteFiles(t, u.home, map[string]string{"ca.pem": string(authority)})
	u.env = append(u.env, "SSL_CERT_FILE="+filepath.Join(u.home, "ca.pem"))
	wantIn(t, u.run("ask", "hi").ok().stdout, "hello")
}

// The proxy stands for every host outside this machine, and has no reply for any request.
func TestPromptGoesToNoVendorThatWasNotMeant(t *testing.T) {
	down := llmtest.New(t, llmtest.Always(llmtest.Error(404, "no such model")))
	for name, c := range map[string]struct{ settings, model, says string }{
		"a local model whose server is not running": {model: "qwen3:8b", says: "no API that is set up is known to have the model qwen3:8b"},
		"another vendor's model":                    {model: "claude-sonnet-5-6", says: "--api openai"},
		"a gateway whose key is missing": {
			settings: `apis: {work: {base-url: "http://gateway.invalid/v1", api-key-env: WORK_KEY}}`, says: "WORK_KEY is not set",
		},
		"a local model picked in place of the default": {
			settings: fmt.Sprintf("default-api: openai\nfallback: [openai]\napis: {mine: {base-url: %q, proxy: direct}}", down.URL),
			model:    "mine/m", says: "no such model",
		},
	} {
		t.Run(name, func(t *testing.T) {
			outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				t.Errorf("a request went to %s", r.Host)
				w.WriteHeader(http.StatusForbidden)
			}))
			defer outside.Close()
			u := newUser(t, nil)
			u.env = append(u.env, "OPENAI_API_KEY=made-up-key")
			u.configure("max-retries: 0\nhttp-proxy: " + outside.URL + "\n" + c.settings)
			u.run("ask", "--model="+c.model, "private words").exits(1, c.says)
		})
	}
}

func TestDoctorOnline(t *testing.T) {
	server := llmtest.New(t, llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		switch {
		case r.Model == "missing":
			return llmtest.Error(404, "the model missing does not exist")
		case r.Model == "plain" && r.Tools != nil:
			return llmtest.Error(400, "plain does not support tools")
		case r.Model == "good":
			code := strings.TrimSuffix(r.Last().Text[strings.LastIndex(r.Last().Text, " ")+1:], ".")
			return llmtest.Calls(llm.Call{Name: r.Tools[0].Name, Arguments: `{"code":"` + code + `"}`})
		}
		return llmtest.Text("Sure thing!")
	})))
	u := newUser(t, nil)
	settings := "default-api: a\ndefault-model: good\napis: {a: {base-url: %q, models: {%s}}}"
	u.configure(fmt.Sprintf(settings, server.URL, "plain: {}"))
	u.run("doctor").ok()
	wantEqual(t, "the number of requests offline", len(server.Requests()), 0)
	wantIn(t, u.run("doctor", "--online").ok().stdout, "✓ a/good   called a tool", "✓ a/plain  takes no tools")

	u.configure(fmt.Sprintf(settings, server.URL, "missing: {}, chatty: {}"))
	out := u.run("doctor", "--online").exits(1, "2 models failed")
	wantIn(t, out.stdout, "✓ a/good", "✗ a/chatty", "but answered: Sure thing!", "✗ a/missing", "fix: Check the model's name")
}

func TestAskReportsItsCost(t *testing.T) {
	u := newUser(t, nil)
	u.vendor("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", llmtest.Always(llmtest.Text("hello").WithUsage(1000, 100)))
	for model, want := range map[string]string{"claude-sonnet-4-6": "0.0045", "claude-sonnet-99": ""} {
		var result struct {
			Usage struct{ Cost json.Number }
		}
		u.run("ask", "--json", "-m", model, "hi").ok().decode(&result)
		wantEqual(t, "the cost with "+model, result.Usage.Cost.String(), want)
	}
}
