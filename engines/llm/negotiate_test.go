package llm_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

func TestModelThatRefusesToolsStillAnswers(t *testing.T) {
	for message, status := range map[string]int{
		"registry.ollama.ai/library/gemma3:1b does not support tools":                   400,
		"tools param requires --jinja flag":                                             500,
		"No endpoints found that support tool use.":                                     404,
		`"auto" tool choice requires --enable-auto-tool-choice and a parser to be set`:  400,
		"Function calling is not enabled for models/gemma-3-27b-it":                     400,
		"Unsupported parameter: 'tools' is not supported with this model.":              400,
		"`tool calling` is not supported with this model":                               400,
		"deepseek-reasoner does not support Function Calling":                           400,
		"This model does not support tools; reasoning models only take plain messages.": 400,
	} {
		t.Run(message, func(t *testing.T) {
			s := llmtest.New(t, llmtest.Error(status, message), llmtest.Text("plain"), llmtest.Text("again"))
			client := connect(t, s.Settings())
			req := answered(t, ask("hi"),
				llm.Reply{Message: llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "1", Name: "weather", Arguments: "{}"}}}})
			client.must(req)
			client.must(req)
			equal(t, "tools", []any{client.Model().Tools, s.Wait(3).ToolNames(), len(client.warnings)}, []any{false, []string(nil), 1})
			mentions(t, s.Wait(3).Last().Text, "sunny")
		})
	}
}

func TestRefusedOptionsAreDropped(t *testing.T) {
	for _, c := range []struct {
		protocol           llm.Protocol
		message, path, was string
	}{
		{llm.Chat, "Unrecognized request argument supplied: stream_options", "stream_options", ""},
		{llm.Chat, "Unrecognized request argument supplied: reasoning_effort", "reasoning_effort", ""},
		{llm.Responses, "Unsupported parameter: 'reasoning.effort' is not supported with this model.", "reasoning", ""},
		{llm.Responses, "Your organization must be verified to generate reasoning summaries.", "reasoning", `{"effort":"medium"}`},
		{llm.Responses, "Encrypted content is not supported with this model.", "include", ""},
		{llm.Ollama, "model requires more system memory (9 GiB) than is available (7 GiB)", "options.num_ctx", "8192"},
		{llm.Anthropic, "cache_control: Extra inputs are not permitted", "cache_control", ""},
		{llm.Anthropic, "max_tokens: 9216 > 8000, which is the maximum allowed", "max_tokens", "8000"},
		{llm.Anthropic, "max_tokens is too large for this model", "max_tokens", "4096"},
		{llm.Ollama, `"smollm2" does not support thinking`, "think", ""},
	} {
		t.Run(c.message, func(t *testing.T) {
			s := llmtest.New(t, llmtest.Error(400, c.message), insists(t, map[string]string{c.path: c.was}))
			config := withModel(settings(s, c.protocol), "m", llm.Model{ThinkingBudget: 1024})
			config.Think = true
			connect(t, config).must(ask("hi"))
			equal(t, "tools", s.Wait(2).ToolNames(), []string{"weather"})
		})
	}
}

func TestStaleSignatureIsDroppedOnce(t *testing.T) {
	for _, message := range []string{
		"messages.1.content.0: Invalid `signature` in `thinking` block",
		"`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.",
	} {
		refusal := llmtest.Error(400, message)
		s := llmtest.New(t, llmtest.Calls(oslo).WithReasoning("hm"), refusal,
			insists(t, map[string]string{"messages.1.content.0.type": `"tool_use"`}), refusal, refusal)
		client := connect(t, settings(s, llm.Anthropic))
		req := answered(t, ask("hi"), client.must(ask("hi")))
		client.must(req)
		_, err := client.try(req)
		failsWith(t, err, failover.BadRequest, message)
	}
}

func TestRefusalToStopThinkingLeavesThinkingAlone(t *testing.T) {
	s := llmtest.New(t, llmtest.Error(400, "reasoning_effort does not support 'none'"), llmtest.Text("ok"),
		insists(t, map[string]string{"reasoning_effort": `"medium"`}))
	config := withModel(s.Settings(), "gpt-5.4", llm.Model{Profile: "openai"})
	config.LessonsDir = t.TempDir()
	for _, config.Think = range []bool{false, true} {
		connect(t, config).must(ask("hi"))
	}
}

func TestServerThatAsksForResponses(t *testing.T) {
	refusal := llmtest.Error(400, "Function tools with reasoning_effort are not supported for gpt-5.4 in /v1/chat/completions. "+
		"Please use /v1/responses instead.")
	call, done := llmtest.Calls(oslo).WithReasoning("hm"), llmtest.Text("ok")
	for name, c := range map[string]struct {
		endpoint string
		script   []llmtest.Reply
		last     llm.Protocol
		warnings int
	}{
		"is obeyed":                   {"", []llmtest.Reply{refusal, call, done}, llm.Responses, 0},
		"unless it has none":          {"", []llmtest.Reply{refusal, llmtest.Error(404, "no such path"), refusal, call, done}, llm.Chat, 1},
		"or the user chose the other": {string(llm.Chat), []llmtest.Reply{refusal, call, done}, llm.Chat, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := llmtest.New(t, c.script...)
			config := s.Settings()
			config.Think, config.APIs[llmtest.API].Models[llmtest.Model] = true, llm.Model{Endpoint: c.endpoint}
			client := connect(t, config)
			client.must(answered(t, ask("hi"), client.must(ask("hi"))))
			last := s.Wait(len(c.script))
			equal(t, "protocol, warnings and replay", []any{last.Protocol, len(client.warnings), strings.Contains(last.Body, llmtest.Signature)},
				[]any{c.last, c.warnings, c.last == llm.Responses})
		})
	}
}

func TestLlamaCppIsAskedWhetherItShowsTheTools(t *testing.T) {
	for props, want := range map[string]string{
		`{"chat_template_caps":{"supports_tools":false}}`: "plain",
		`{"chat_template_caps":{"supports_tools":true}}`:  "hi",
		`{}`: "hi",
	} {
		var asked atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Server", "llama.cpp")
			if r.URL.Path == "/props" {
				asked.Add(1)
				fmt.Fprint(w, props)
				return
			}
			var body struct{ Messages []struct{ Content string } }
			_ = json.NewDecoder(r.Body).Decode(&body)
			fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":"stop"}]}`, body.Messages[1].Content)
		}))
		defer server.Close()
		client, req := connect(t, llm.Settings{DefaultModel: "m", APIs: map[string]llm.API{"a": {BaseURL: server.URL + "/v1"}}}), ask("hi")
		req.Messages[0].Plain = "plain"
		client.must(req)
		equal(t, props, []any{client.must(req).Message.Text, len(client.warnings) == 1, asked.Load()}, []any{want, want == "plain", int32(1)})
	}
}
