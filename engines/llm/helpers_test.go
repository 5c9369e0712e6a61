package llm_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// TestMain keeps the developer's keys, proxies and local servers out of reach.
func TestMain(m *testing.M) {
	for _, v := range llm.Vendors() {
		for _, name := range append(v.KeyVars, v.URLVars...) {
			os.Unsetenv(name)
		}
	}
	for _, name := range []string{"OLLAMA_CONTEXT_LENGTH", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"} {
		os.Unsetenv(name)
	}
	os.Setenv("PILLION_LOCAL_SERVERS", "off")
	m.Run()
}

var protocols = []llm.Protocol{llm.Chat, llm.Responses, llm.Anthropic, llm.Gemini, llm.Ollama}

var weather = llm.Tool{
	Name:        "weather",
	Description: "Looks up the weather.",
	Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"},"unit":{"const":"C"}},` +
		`"additionalProperties":false}`),
}

func ask(text string) llm.Request {
	return llm.Request{System: "Be brief.", Messages: []llm.Message{{Role: llm.User, Text: text}}, Tools: []llm.Tool{weather}}
}

// answered continues req with a reply and a result for each of its calls, by
// way of the JSON in which a session would keep them.
func answered(t testing.TB, req llm.Request, reply llm.Reply) llm.Request {
	t.Helper()
	results := llm.Message{Role: llm.User}
	for _, c := range reply.Message.Calls {
		results.Results = append(results.Results, llm.Result{CallID: c.ID, Name: c.Name, Text: "sunny"})
	}
	if results.Results == nil {
		results.Text = "Go on."
	}
	data, err := json.Marshal(append(req.Messages, reply.Message, results))
	req.Messages = nil
	if err != nil || json.Unmarshal(data, &req.Messages) != nil {
		t.Fatalf("the history does not survive JSON: %v", err)
	}
	return req
}

func settings(s *llmtest.Server, protocol llm.Protocol) llm.Settings {
	config := s.Settings()
	config.APIs[llmtest.API] = s.Entry(protocol)
	return config
}

// withModel changes the default model and its options.
func withModel(config llm.Settings, name string, options llm.Model) llm.Settings {
	api := config.APIs[config.DefaultAPI]
	options.Endpoint = api.Models[llmtest.Model].Endpoint
	api.Models = map[string]llm.Model{name: options}
	config.APIs[config.DefaultAPI], config.DefaultModel = api, name
	return config
}

// watcher is a user's view of a client: what is on the screen, and what was said.
type watcher struct {
	*llm.Client
	t                  testing.TB
	screen, reasoning  string
	restarts, warnings []string
}

func connect(t testing.TB, config llm.Settings) *watcher {
	t.Helper()
	client, err := llm.Connect(t.Context(), config, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &watcher{Client: client, t: t}
}

func (w *watcher) try(req llm.Request) (llm.Reply, error) {
	w.screen, w.reasoning = "", ""
	return w.Stream(w.t.Context(), req, llm.Events{
		Delta:   func(d llm.Delta) { w.screen, w.reasoning = w.screen+d.Text, w.reasoning+d.Reasoning },
		Restart: func(why string) { w.screen, w.reasoning, w.restarts = "", "", append(w.restarts, why) },
		Warn:    func(text string) { w.warnings = append(w.warnings, text) },
	})
}

func (w *watcher) must(req llm.Request) llm.Reply {
	w.t.Helper()
	reply, err := w.try(req)
	if err != nil {
		w.t.Fatal(err)
	}
	equal(w.t, "streamed text", w.screen, reply.Message.Text)
	return reply
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func failsWith(t testing.TB, err error, kind failover.Kind, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want %s", kind)
	}
	if got := failover.KindOf(err); got != kind {
		t.Errorf("the kind is %q, want %q: %v", got, kind, err)
	}
	mentions(t, err.Error(), parts...)
}

// fields checks parts of a request's body, by path.
func fields(t testing.TB, req llmtest.Request, want map[string]string) {
	t.Helper()
	for path, value := range want {
		equal(t, path, req.Field(path), value)
	}
}

// sse is a stream of the given events.
func sse(events ...string) llmtest.Reply {
	return llmtest.Raw(200, "data: "+strings.Join(events, "\n\ndata: ")+"\n\n")
}

// deltas is a Chat Completions stream of the given deltas.
func deltas(finish string, list ...string) llmtest.Reply {
	var events []string
	for _, delta := range list {
		events = append(events, `{"choices":[{"delta":`+delta+`}]}`)
	}
	return sse(append(events, `{"choices":[{"delta":{},"finish_reason":"`+finish+`"}]}`, "[DONE]")...)
}
