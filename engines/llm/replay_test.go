package llm_test

import (
	"net/http"
	"testing"

	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// insists is a vendor that refuses a request unless it has these fields.
func insists(t *testing.T, want map[string]string) llmtest.Reply {
	return llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		for path, value := range want {
			if got := r.Field(path); got != value {
				t.Errorf("%s is %s, want %s", path, got, value)
				return llmtest.Error(http.StatusBadRequest, "wrong history")
			}
		}
		return llmtest.Text("accepted")
	})
}

func TestSecondTurn(t *testing.T) {
	const call = `{"tool_calls":[{"index":0,"id":"c1","function":{"name":"weather","arguments":"{}"}}]}`
	thoughtThenCall := deltas("tool_calls", `{"reasoning_content":"let me "}`, `{"reasoning_content":"look"}`, call)
	const (
		reasoningItem = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"c2ln"}`
		callItem      = `{"type":"function_call","id":"fc_1","call_id":"c1","name":"weather","arguments":"{}"}`
		signedCall    = `{"functionCall":{"name":"weather","args":{}},"thoughtSignature":"c2ln"}`
	)
	for name, c := range map[string]struct {
		protocol llm.Protocol
		profile  string
		first    llmtest.Reply
		want     map[string]string
	}{
		"deepseek":             {llm.Chat, "deepseek", thoughtThenCall, map[string]string{"messages.2.reasoning_content": `"let me look"`}},
		"deepseek, no thought": {llm.Chat, "deepseek", deltas("tool_calls", call), map[string]string{"messages.2.reasoning_content": `""`}},
		"deepseek, no call":    {llm.Chat, "deepseek", llmtest.Text("Done."), map[string]string{"messages.2.reasoning_content": `""`}},
		"kimi":                 {llm.Chat, "kimi", thoughtThenCall, map[string]string{"messages.2.reasoning_content": `"let me look"`}},
		"kimi, no thought":     {llm.Chat, "kimi", deltas("tool_calls", call), map[string]string{"messages.2.reasoning_content": `" "`}},
		"glm": {llm.Chat, "glm", thoughtThenCall,
			map[string]string{"messages.2.reasoning_content": `"let me look"`, "thinking.clear_thinking": "false"}},
		"qwen": {llm.Chat, "qwen", thoughtThenCall,
			map[string]string{"messages.2.reasoning_content": `"let me look"`, "parallel_tool_calls": "true"}},
		"an unknown gateway": {llm.Chat, "", thoughtThenCall, map[string]string{"messages.2.reasoning_content": `"let me look"`}},
		"openai": {llm.Chat, "openai", deltas("tool_calls", call),
			map[string]string{"messages.2.reasoning_content": "", "messages.3.tool_call_id": `"c1"`}},
		"groq": {
			llm.Chat, "", deltas("tool_calls", `{"reasoning":"hm"}`, call),
			map[string]string{"messages.2.reasoning": "", "messages.2.reasoning_content": ""},
		},
		"minimax": {
			llm.Chat, "minimax", deltas("tool_calls", `{"content":"<thi"}`, `{"content":"nk>hm</th"}`, `{"content":"ink>\n\nOne moment."}`, call),
			map[string]string{"messages.2.content": `"<think>hm</think>\n\nOne moment."`},
		},
		"openrouter": {
			llm.Chat, "openrouter", deltas("tool_calls",
				`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","signature":"","index":0}]}`,
				`{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","text":"b","index":0}]}`,
				`{"reasoning_details":[{"type":"reasoning.text","signature":"c2ln","index":0},{"type":"reasoning.encrypted",`+
					`"data":"ZW5j","index":0}]}`, call),
			map[string]string{"messages.2.reasoning_details": `[{"index":0,"signature":"c2ln","text":"ab","type":"reasoning.text"},` +
				`{"data":"ZW5j","index":0,"type":"reasoning.encrypted"}]`},
		},
		"gemini as openai": {
			llm.Chat, "", deltas("stop",
				`{"tool_calls":[{"id":"c1","function":{"name":"weather","arguments":"{}"},"extra_content":{"google":{"thought_signature":"c2ln"}}}]}`),
			map[string]string{"messages.2.tool_calls.0.extra_content.google.thought_signature": `"c2ln"`},
		},
		"responses": {
			llm.Responses, "", sse(`{"type":"response.completed","response":{"output":[` + reasoningItem + `,` + callItem + `]}}`),
			map[string]string{"input.1": reasoningItem, "input.2": callItem, "input.3.call_id": `"c1"`, "store": "false",
				"include": `["reasoning.encrypted_content"]`, "previous_response_id": ""},
		},
		"responses, reasoning with a status": {
			llm.Responses, "", sse(`{"type":"response.completed","response":{"output":[{"type":"reasoning","status":"completed",` +
				`"encrypted_content":"c2ln"},` + callItem + `]}}`),
			map[string]string{"input.1": `{"encrypted_content":"c2ln","type":"reasoning"}`},
		},
		"responses, reasoning that was not encrypted": {
			llm.Responses, "", sse(`{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs_1",` +
				`"summary":[]},` + callItem + `]}}`),
			map[string]string{"input.1.type": `"function_call"`, "input.1.id": ""},
		},
		"responses, reasoning with nothing after it": {
			llm.Responses, "", sse(`{"type":"response.completed","response":{"output":[` + reasoningItem + `]}}`),
			map[string]string{"input.1.role": `"user"`},
		},
		"anthropic": {
			llm.Anthropic, "", sse(
				`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
				`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}`,
				`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"ZW5j"}}`,
				`{"type":"content_block_start","index":2,"content_block":{"type":"text","text":""}}`,
				`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"c1","name":"weather","input":{}}}`,
				`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"c2","name":"weather","input":{}}}`,
				`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`),
			map[string]string{
				"messages.1.content.0":    `{"signature":"c2ln","thinking":"","type":"thinking"}`,
				"messages.1.content.1":    `{"type":"redacted_thinking","data":"ZW5j"}`,
				"messages.1.content.2.id": `"c1"`, "messages.2.content.1.tool_use_id": `"c2"`, "thinking.type": `"enabled"`,
				"cache_control.type": `"ephemeral"`,
			},
		},
		"anthropic, a turn that began without thinking": {llm.Anthropic, "", llmtest.Calls(oslo), map[string]string{"thinking": ""}},
		"gemini": {
			llm.Gemini, "", sse(
				`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"One "},{"text":"moment."},`+signedCall+`]}}]}`,
				`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"weather","args":{}}}]},"finishReason":"STOP"}]}`),
			map[string]string{
				"contents.1.parts.0": `{"text":"One moment."}`, "contents.1.parts.1": signedCall, "contents.1.parts.2.thoughtSignature": "",
				"contents.3":         "",
				"contents.2.parts.1": `{"functionResponse":{"name":"weather","response":{"output":"sunny"}}}`,
				"tools.0.functionDeclarations.0.parameters": "",
			},
		},
		"gemini, a call with no signature": {
			llm.Gemini, "", sse(`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"weather"}}]},"finishReason":"STOP"}]}`),
			map[string]string{"contents.1.parts.0.thoughtSignature": `"skip_thought_signature_validator"`},
		},
		"ollama": {
			llm.Ollama, "", llmtest.Calls(oslo).WithReasoning("hm"),
			map[string]string{"messages.2.thinking": `"hm"`, "messages.2.tool_calls.0.function.arguments": `{"city":"Oslo"}`,
				"messages.3.tool_name": `"weather"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := llmtest.New(t, c.first, insists(t, c.want))
			config := withModel(settings(s, c.protocol), "m", llm.Model{Profile: c.profile})
			config.Think = true
			client := connect(t, config)
			client.must(answered(t, ask("hi"), client.must(ask("hi"))))
		})
	}
}

func TestForeignCallIDsAreMadeAcceptable(t *testing.T) {
	s := llmtest.New(t, llmtest.Text("ok"))
	req := ask("hi")
	for _, id := range []string{"functions.weather:0", "functions.weather:0", "call_0", "call_0"} {
		req = answered(t, req, llm.Reply{Message: llm.Message{Role: llm.Assistant,
			Calls: []llm.Call{{ID: id, Name: "weather", Arguments: "{}"}}}})
	}
	connect(t, settings(s, llm.Anthropic)).must(req)
	seen := map[string]bool{"functions.weather:0": true}
	for _, m := range s.Wait(1).Messages {
		for _, c := range m.Calls {
			if seen[c.ID] {
				t.Errorf("Anthropic would refuse the id %q", c.ID)
			}
			seen[c.ID] = true
		}
	}
	equal(t, "the caller's history", req.Messages[1].Calls[0].ID, "functions.weather:0")
}

func TestMistralTakesOverAForeignHistory(t *testing.T) {
	s := llmtest.New(t, insists(t, map[string]string{
		"messages.2.tool_calls.0.id": `"call00000"`, "messages.3.tool_call_id": `"call00000"`, "messages.2.tool_calls.1.id": `"Ab3dEf6hI"`,
		"messages.5.role": `"assistant"`, "messages.6.content": `"Go on."`,
	}))
	calls := []llm.Call{{ID: "toolu_01", Name: "weather", Arguments: "{}"}, {ID: "Ab3dEf6hI", Name: "weather", Arguments: "{}"}}
	req := answered(t, ask("hi"), llm.Reply{Message: llm.Message{Role: llm.Assistant, Calls: calls}})
	req.Messages = append(req.Messages, llm.Message{Role: llm.User, Text: "Go on."})
	connect(t, withModel(s.Settings(), "devstral-latest", llm.Model{})).must(req)
}

func TestThinkingSwitch(t *testing.T) {
	const budget = `{"budget_tokens":8192,"type":"enabled"}`
	for _, c := range []struct {
		protocol      llm.Protocol
		model         string
		options       llm.Model
		path, on, off string
	}{
		{llm.Responses, "gpt-5.4", llm.Model{}, "reasoning", `{"effort":"medium","summary":"auto"}`, `{"effort":"none"}`},
		{llm.Responses, "gpt-5-2025-08-07", llm.Model{ReasoningEffort: "high"}, "reasoning.effort", `"high"`, `"minimal"`},
		{llm.Responses, "o3", llm.Model{}, "reasoning.effort", `"medium"`, `"low"`},
		{llm.Responses, "gpt-5.2-pro", llm.Model{}, "reasoning.effort", `"medium"`, `"medium"`},
		{llm.Chat, "gpt-5.4", llm.Model{Profile: "openai"}, "reasoning_effort", `"medium"`, `"none"`},
		{llm.Chat, "m", llm.Model{}, "reasoning_effort", `"medium"`, ""},
		{llm.Chat, "m", llm.Model{ReasoningEffortOff: "low"}, "reasoning_effort", `"medium"`, `"low"`},
		{llm.Chat, "m", llm.Model{ThinkingType: "enabled"}, "thinking.type", `"enabled"`, `"disabled"`},
		{llm.Chat, "deepseek-v4-flash", llm.Model{Profile: "deepseek"}, "thinking.type", `"enabled"`, `"disabled"`},
		{llm.Chat, "glm-5.2", llm.Model{Profile: "glm"}, "thinking.type", `"enabled"`, `"disabled"`},
		{llm.Chat, "glm-5.3", llm.Model{Profile: "glm"}, "thinking", "", ""},
		{llm.Chat, "glm-5.3", llm.Model{Profile: "glm"}, "reasoning_effort", "", `"low"`},
		{llm.Chat, "glm-5.2", llm.Model{Profile: "glm"}, "tool_stream", "true", "true"},
		{llm.Chat, "kimi-k3", llm.Model{Profile: "kimi"}, "reasoning_effort", "", `"low"`},
		{llm.Chat, "kimi-k2.5", llm.Model{Profile: "kimi"}, "thinking.type", `"enabled"`, `"disabled"`},
		{llm.Chat, "kimi-k2.7-code", llm.Model{Profile: "kimi"}, "thinking", "", ""},
		{llm.Chat, "MiniMax-M3", llm.Model{Profile: "minimax"}, "thinking.type", `"adaptive"`, `"disabled"`},
		{llm.Chat, "qwen-plus", llm.Model{Profile: "qwen"}, "enable_thinking", "true", "false"},
		{llm.Chat, "a/b", llm.Model{Profile: "openrouter", ThinkingBudget: 2000}, "reasoning", `{"max_tokens":2000}`, ""},
		{llm.Anthropic, "claude-3-7-sonnet-20250219", llm.Model{}, "thinking", budget, ""},
		{llm.Anthropic, "claude-sonnet-4-20250514", llm.Model{}, "thinking", budget, ""},
		{llm.Anthropic, "claude-sonnet-4-6", llm.Model{}, "thinking", `{"type":"adaptive"}`, ""},
		{llm.Anthropic, "claude-sonnet-5", llm.Model{}, "thinking", `{"display":"summarized","type":"adaptive"}`, `{"type":"disabled"}`},
		{llm.Anthropic, "claude-opus-5-5", llm.Model{}, "output_config.effort", "", `"low"`},
		{llm.Anthropic, "claude-haiku-5-5", llm.Model{}, "thinking.type", `"adaptive"`, `"disabled"`},
		{llm.Anthropic, "claude-opus-9", llm.Model{}, "output_config.effort", "", `"low"`},
		{llm.Responses, "gpt-6.2-sol", llm.Model{}, "reasoning.effort", `"medium"`, `"low"`},
		{llm.Responses, "gpt-6.1-terra", llm.Model{}, "reasoning.effort", `"medium"`, `"none"`},
		{llm.Responses, "gpt-9-nova", llm.Model{}, "reasoning.effort", `"medium"`, `"low"`},
		{llm.Chat, "MiniMax-M3.1-Flash", llm.Model{Profile: "minimax"}, "thinking", "", ""},
		{llm.Chat, "MiniMax-M4", llm.Model{Profile: "minimax"}, "thinking", "", ""},
		{llm.Chat, "deepseek-flash", llm.Model{Profile: "deepseek"}, "max_tokens", "65536", "65536"},
		{llm.Chat, "~anthropic/claude-opus-latest", llm.Model{Profile: "openrouter"}, "cache_control.type", `"ephemeral"`, `"ephemeral"`},
		{llm.Gemini, "gemini-flash-latest", llm.Model{}, "generationConfig.thinkingConfig.thinkingLevel", `"high"`, `"low"`},
		{llm.Gemini, "gemini-xenon", llm.Model{}, "generationConfig.thinkingConfig.thinkingLevel", `"high"`, `"low"`},
		{llm.Anthropic, "claude-opus-5-5", llm.Model{ReasoningEffortOff: "high"}, "output_config.effort", "", `"high"`},
		{llm.Anthropic, "claude-fable-5", llm.Model{}, "thinking.type", `"adaptive"`, ""},
		{llm.Anthropic, "opaque", llm.Model{ThinkingType: "adaptive"}, "thinking.type", `"adaptive"`, `"disabled"`},
		{llm.Anthropic, "opaque", llm.Model{MaxTokens: 100}, "max_tokens", "8292", "100"},
		{llm.Gemini, "gemini-2.5-flash", llm.Model{}, "generationConfig.thinkingConfig.thinkingBudget", "8192", "0"},
		{llm.Gemini, "gemini-2.5-pro", llm.Model{}, "generationConfig.thinkingConfig.thinkingBudget", "8192", ""},
		{llm.Gemini, "gemini-3.6-flash", llm.Model{}, "generationConfig.thinkingConfig.thinkingLevel", `"high"`, `"low"`},
		{llm.Ollama, "qwen3", llm.Model{}, "think", "true", "false"},
		{llm.Ollama, "gpt-oss", llm.Model{ReasoningEffort: "high"}, "think", `"high"`, "false"},
	} {
		t.Run(string(c.protocol)+"/"+c.model, func(t *testing.T) {
			s := llmtest.New(t, insists(t, map[string]string{c.path: c.on}), insists(t, map[string]string{c.path: c.off}))
			config := withModel(settings(s, c.protocol), c.model, c.options)
			for _, config.Think = range []bool{true, false} {
				connect(t, config).must(ask("hi"))
			}
		})
	}
}
