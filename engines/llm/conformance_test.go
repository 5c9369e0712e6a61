package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

var (
	oslo = llmtest.Call("weather", `{"city":"Oslo"}`)
	lima = llmtest.Call("weather", `{"city":"Lima é"}`)
)

// conformance is what every protocol must do.
var conformance = map[string]func(*testing.T, *llmtest.Server, llm.Protocol){
	"text, reasoning and usage": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Text("a <b> ", "\"é\"\n", "🙂").WithReasoning("hm").WithUsage(31, 7))
		client := connect(t, settings(s, p))
		reply := client.must(ask("hi <there>"))
		equal(t, "text", reply.Message.Text, "a <b> \"é\"\n🙂")
		equal(t, "reasoning", []string{reply.Reasoning, client.reasoning}, []string{"hm", "hm"})
		equal(t, "usage", reply.Usage, llm.Usage{Input: 31, Output: 7})
		sent := s.Wait(1)
		equal(t, "request", []any{sent.Protocol, sent.Key, sent.System, sent.Messages},
			[]any{p, llmtest.Key, "Be brief.", ask("hi <there>").Messages})
		equal(t, "tools, with their whole schema", sent.Tools, []llm.Tool{weather})
	},
	"parallel calls over three rounds": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Text("Looking.").WithReasoning("two cities").WithCalls(oslo, lima), llmtest.Calls(llmtest.Call("weather", "{}")),
			llmtest.Text("Sunny."))
		client, req := connect(t, settings(s, p)), ask("weather?")
		first := client.must(req)
		equal(t, "calls", llmtest.Parsed(first.Message.Calls), llmtest.Parsed([]llm.Call{oslo, lima}))
		req = answered(t, req, first)
		client.must(answered(t, req, client.must(req)))
		sent := s.Wait(3).Messages
		equal(t, "the first reply", []any{sent[1].Text, llmtest.Parsed(sent[1].Calls)}, []any{"Looking.", llmtest.Parsed(first.Message.Calls)})
		equal(t, "the last result", sent[4].Results[0].Text, "sunny")
	},
	"each request begins with the one before": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Always(llmtest.Calls(oslo, lima).WithReasoning("again")))
		client, req := connect(t, settings(s, p)), ask("weather?")
		for range 3 {
			req = answered(t, req, client.must(req))
		}
		history := map[llm.Protocol]string{llm.Responses: "input", llm.Gemini: "contents"}[p]
		if history == "" {
			history = "messages"
		}
		for n := 1; n < 3; n++ {
			before, after := s.Wait(n), s.Wait(n+1)
			if old := before.Field(history); !strings.HasPrefix(after.Field(history), strings.TrimSuffix(old, "]")) {
				t.Errorf("round %d changed the history:\n%s\n%s", n+1, old, after.Field(history))
			}
			equal(t, "the rest", strings.Replace(after.Body, after.Field(history), "", 1),
				strings.Replace(before.Body, before.Field(history), "", 1))
		}
	},
	"images, in a prompt and after results": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Calls(oslo), llmtest.Text("A map."))
		images := []llm.Image{{MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\nbytes")}}
		client, req := connect(t, withModel(settings(s, p), "m", llm.Model{Vision: new(true)})), ask("what is it?")
		req.Messages[0].Images = images
		req = answered(t, req, client.must(req))
		req.Messages[2].Images = images
		client.must(req)
		sent := s.Wait(2).Messages
		equal(t, "images", [][]llm.Image{sent[0].Images, sent[2].Images}, [][]llm.Image{images, images})
	},
	"JSON": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Text("{}"))
		connect(t, settings(s, p)).must(llm.Request{Messages: ask("list").Messages, JSON: true})
		mentions(t, s.Wait(1).System, "JSON")
		fields(t, s.Wait(1), map[llm.Protocol]map[string]string{
			llm.Chat:      {"response_format.type": `"json_object"`},
			llm.Responses: {"text.format.type": `"json_object"`},
			llm.Gemini:    {"generationConfig.responseMimeType": `"application/json"`},
			llm.Ollama:    {"format": `"json"`},
		}[p])
	},
	"a whole reply to a schema": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Text(`{"city":`, `"Oslo"}`).WithReasoning("hm").WithCalls(oslo, lima).WithUsage(31, 7))
		provider, _ := settings(s, p).Provider(llmtest.API)
		reply, err := provider.Endpoint(llmtest.Model).Complete(t.Context(), "k",
			llm.Request{Messages: ask("where?").Messages, Schema: weather.Schema})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "reply", []any{reply.Message.Text, reply.Reasoning, len(reply.Message.Calls), s.Wait(1).Stream},
			[]any{`{"city":"Oslo"}`, "hm", 2, false})
		mentions(t, string(reply.RawUsage), "31")
		mentions(t, s.Wait(1).Body, string(weather.Schema))
	},
	"each chunk arrives before the next is sent": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		held, release := llmtest.HeldAfter(1, llmtest.Text("first", "second"))
		s.Add(held)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := connect(t, settings(s, p)).Stream(ctx, ask("hi"), llm.Events{Delta: func(llm.Delta) { release() }}); err != nil {
			t.Fatal(err)
		}
	},
	"cancelling ends a stream": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		held, _ := llmtest.HeldAfter(1, llmtest.Text("first", "second"))
		s.Add(held)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := connect(t, settings(s, p)).Stream(ctx, ask("hi"), llm.Events{Delta: func(llm.Delta) { cancel() }}); !errors.Is(err,
			context.Canceled) {
			t.Fatalf("got %v", err)
		}
	},
	"a cut stream is an error, and yields no call": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Text("half").WithCalls(oslo).Cut())
		reply, err := connect(t, settings(s, p)).try(ask("hi"))
		failsWith(t, err, failover.Network, "ended before")
		equal(t, "reply", reply, llm.Reply{})
	},
	"a silent stream is an error": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		held, _ := llmtest.HeldAfter(1, llmtest.Text("half", "never"))
		s.Add(held)
		config := settings(s, p)
		config.StallTimeout = 30 * time.Millisecond
		_, err := connect(t, config).try(ask("hi"))
		failsWith(t, err, failover.Stalled, "sent nothing", "stall-timeout")
	},
	"an error inside a stream is an error": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(sse(`{"error":{"type":"overloaded_error","message":"Too busy"}}`))
		_, err := connect(t, settings(s, p)).try(ask("hi"))
		failsWith(t, err, failover.Overloaded, "Too busy")
	},
	"a web page is not a reply": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Raw(200, "<!doctype html><title>Sign in</title>"))
		_, err := connect(t, settings(s, p)).try(ask("hi"))
		failsWith(t, err, failover.Other, "Sign in", "base-url")
	},
	"a call cut by the output limit leaves a valid history": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Calls(llmtest.Call("weather", `{"city":"Os`)).WithReasoning("hm").Truncated(), llmtest.Text("ok"))
		client := connect(t, settings(s, p))
		reply := client.must(ask("hi"))
		equal(t, "truncated", reply.Truncated, true)
		client.must(answered(t, ask("hi"), reply))
		equal(t, "arguments", s.Wait(2).Messages[1].Calls[0].Arguments, "{}")
	},
	"an edited call is not overruled by its replay": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Calls(oslo).WithReasoning("hm"), llmtest.Text("ok"))
		client := connect(t, settings(s, p))
		req := answered(t, ask("hi"), client.must(ask("hi")))
		req.Messages[1].Calls[0].Arguments = `{"city":"…"}`
		client.must(req)
		equal(t, "arguments", s.Wait(2).Messages[1].Calls[0].Arguments, `{"city":"…"}`)
	},
	"reasoning goes back to its maker and to nobody else": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		for _, next := range protocols {
			s.Add(llmtest.Calls(oslo, lima).WithReasoning("private thought"), llmtest.Error(http.StatusServiceUnavailable, "down"))
			other := llmtest.New(t, llmtest.Text("ok"))
			config := settings(s, p)
			config.APIs["other"], config.Fallback = other.Entry(next), []string{"other"}
			client := connect(t, config)
			client.must(answered(t, ask("hi"), client.must(ask("hi"))))

			hasState := func(r llmtest.Request) bool {
				return strings.Contains(r.Body, "private thought") || strings.Contains(r.Body, llmtest.Signature)
			}
			equal(t, "has the state, at home and at "+string(next), []bool{hasState(s.Wait(len(s.Requests()))), hasState(other.Wait(1))},
				[]bool{true, false})
			equal(t, "results", len(other.Wait(1).Last().Results), 2)
		}
	},
	"extra-params merge into the body": func(t *testing.T, s *llmtest.Server, p llm.Protocol) {
		s.Add(llmtest.Text("ok"))
		var extra map[string]any
		_ = json.Unmarshal([]byte(`{"seed":7,"tools":null,"options":{"top_k":1}}`), &extra)
		connect(t, withModel(settings(s, p), "m", llm.Model{ExtraParams: extra})).must(ask("hi"))
		fields(t, s.Wait(1), map[string]string{"seed": "7", "tools": "", "options.top_k": "1"})
		if p == llm.Ollama {
			fields(t, s.Wait(1), map[string]string{"options.num_ctx": "32768"})
		}
	},
}

func TestConformance(t *testing.T) {
	for _, p := range protocols {
		for name, check := range conformance {
			t.Run(string(p)+"/"+name, func(t *testing.T) { check(t, llmtest.New(t), p) })
		}
	}
}
