package llm_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

func TestCallsAsServersReallySendThem(t *testing.T) {
	for name, c := range map[string]struct {
		pieces []string
		want   string
	}{
		"no id": {[]string{
			`{"index":0,"function":{"name":"p"}}`, `{"index":0,"function":{"arguments":"{\"a\":"}}`, `{"index":0,"function":{"arguments":"1}"}}`,
		}, `p{"a":1}`},
		"all at index 0": {[]string{
			`{"index":0,"id":"1","function":{"name":"p","arguments":"{\"a\":1}"}}`,
			`{"index":0,"id":"2","function":{"name":"q","arguments":"{\"b\":"}}`, `{"index":0,"function":{"arguments":"2}"}}`,
		}, `p{"a":1} q{"b":2}`},
		"no index and no id": {[]string{
			`{"function":{"name":"p","arguments":"{\"a\":1}"}}`,
			`{"function":{"name":"q","arguments":"{}"}},{"function":{"name":"q","arguments":"{\"b\":2}"}}`,
		}, `p{"a":1} q{} q{"b":2}`},
		"one id for two calls": {[]string{
			`{"index":0,"id":"x","function":{"name":"p","arguments":"{}"}}`, `{"index":1,"id":"x","function":{"name":"p","arguments":"{}"}}`,
		}, `p{} p{}`},
		"interleaved": {[]string{
			`{"index":0,"id":"1","function":{"name":"p","arguments":"{\"a\""}}`, `{"index":1,"id":"2","function":{"name":"q","arguments":"{\"b\""}}`,
			`{"index":0,"function":{"arguments":":1}"}}`, `{"index":1,"function":{"arguments":":2}"}}`,
		}, `p{"a":1} q{"b":2}`},
		"name and id in every piece": {[]string{
			`{"id":"1","function":{"name":"p","arguments":"{\"a\":"}}`, `{"id":"1","function":{"name":"p","arguments":"{\"b\":1}}"}}`,
			`{"id":"1","function":{"name":"p","arguments":""}}`,
		}, `p{"a":{"b":1}}`},
		"name in every piece, id in the first": {[]string{
			`{"id":"1","function":{"name":"p","arguments":"{\"a\":1}"}}`, `{"function":{"name":"p","arguments":""}}`,
		}, `p{"a":1}`},
		"a new id in every piece": {[]string{`{"id":"1","function":{"name":"p","arguments":"{"}}`,
			`{"id":"2","function":{"arguments":"}"}}`}, `p{}`},
		"arguments as an object": {[]string{`{"id":"1","function":{"name":"p","arguments":{"a":1}}}`}, `p{"a":1}`},
		"no arguments":           {[]string{`{"id":"1","function":{"name":"p","arguments":null}}`}, `p{}`},
	} {
		t.Run(name, func(t *testing.T) {
			var list []string
			for _, piece := range c.pieces {
				list = append(list, `{"tool_calls":[`+piece+`]}`)
			}
			s := llmtest.New(t, deltas("stop", list...), llmtest.Text("ok"))
			client := connect(t, s.Settings())
			reply := client.must(ask("hi"))
			var got []string
			ids := map[string]bool{"": true}
			for _, call := range reply.Message.Calls {
				got, ids[call.ID] = append(got, call.Name+call.Arguments), true
			}
			equal(t, "calls", strings.Join(got, " "), c.want)
			equal(t, "distinct ids", len(ids)-1, len(got))
			client.must(answered(t, ask("hi"), reply))
		})
	}
}

func TestThinkTagsAtEverySplit(t *testing.T) {
	for content, want := range map[string][2]string{
		"<think>a < b </t></think>\n\n  x": {"a < b </t>", "  x"},
		"\n<think></think>y":               {"", "y"},
		"use <think>x</think>":             {"", "use <think>x</think>"},
		"  <thing>":                        {"", "  <thing>"},
		"<th":                              {"", "<th"},
		"<think> is a tag":                 {" is a tag", "<think> is a tag"},
	} {
		s := llmtest.New(t)
		client := connect(t, s.Settings())
		for cut := range len(content) + 1 {
			s.Add(llmtest.Text(content[:cut], content[cut:]))
			reply := client.must(ask("hi"))
			equal(t, content, [2]string{reply.Reasoning, reply.Message.Text}, want)
		}
	}
}

func TestEndlessWhiteSpaceIsNotHeldBack(t *testing.T) {
	client := connect(t, llmtest.New(t, llmtest.Text(slices.Repeat([]string{" \n"}, 100)...).Cut()).Settings())
	_, err := client.try(ask("hi"))
	failsWith(t, err, failover.Network)
	equal(t, "shown", len(client.screen), 200)
}

func TestCustomThoughtFieldAndTag(t *testing.T) {
	s := llmtest.New(t, deltas("stop", `{"musing":"a"}`, `{"content":"<idea>b</idea>c"}`))
	reply := connect(t, withModel(s.Settings(), "m", llm.Model{ThoughtFields: []string{"musing"}, ThinkTag: "idea"})).must(ask("hi"))
	equal(t, "reply", []string{reply.Reasoning, reply.Message.Text}, []string{"ab", "c"})
}

func TestFraming(t *testing.T) {
	const done = `{"choices":[{"delta":{"content":"ok"},"finish_reason":"stop"}]}`
	for name, body := range map[string]string{
		"comments and CRLF":     ": keep-alive\r\n\r\ndata: " + done + "\r\n\r\ndata: [DONE]\r\n\r\n",
		"no space, no last gap": "data:" + done,
		"a byte-order mark":     "\uFEFFdata: " + done + "\n\n",
		"junk after the end":    "data: " + done + "\n\ndata: {\"us",
		"a 1 MB event":          `data: {"padding":"` + strings.Repeat("x", 1<<20) + "\"}\n\ndata: " + done + "\n\n",
		"not streamed at all":   "\n " + strings.Replace(done, "delta", "message", 1),
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "text", connect(t, llmtest.New(t, llmtest.Raw(200, body)).Settings()).must(ask("hi")).Message.Text, "ok")
		})
	}
}

func TestEndingsThatAreNotAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		protocol llm.Protocol
		reply    llmtest.Reply
		kind     failover.Kind
	}{
		"ended before": {llm.Chat, sse(`{"choices":[{"delta":{"content":"half"}}]}`, "[DONE]"), failover.Network},
		"broke off": {llm.Chat, sse(`{"choices":[{"delta":{"content":"a"}}]}`, `{"choi`, `{"choices":[{"finish_reason":"stop"}]}`),
			failover.Network},
		"content_filter": {llm.Chat, deltas("content_filter", `{"content":"half"}`), failover.BadRequest},
		"insufficient_s": {llm.Chat, deltas("insufficient_system_resource"), failover.Overloaded},
		"balance":        {llm.Chat, llmtest.Raw(200, `{"base_resp":{"status_code":1008,"status_msg":"insufficient balance"}}`), failover.Quota},
		"rate limit":     {llm.Chat, llmtest.Raw(200, `{"base_resp":{"status_code":1002,"status_msg":"rate limit"}}`), failover.Rate},
		"slow down": {llm.Responses,
			sse(`{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded","message":"slow down"}}}`), failover.Rate},
		"context window": {llm.Responses, sse(`{"type":"error","code":"context_length_exceeded","message":"over the context window"}`),
			failover.TooLong},
		"refusal":        {llm.Anthropic, sse(`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`), failover.BadRequest},
		"SAFETY":         {llm.Gemini, sse(`{"promptFeedback":{"blockReason":"SAFETY"}}`), failover.BadRequest},
		"RECITATION":     {llm.Gemini, sse(`{"candidates":[{"finishReason":"RECITATION"}]}`), failover.BadRequest},
		"MALFORMED":      {llm.Gemini, sse(`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`), failover.Overloaded},
		"runner stopped": {llm.Ollama, llmtest.Raw(200, `{"message":{"content":"a"}}`+"\n"+`{"error":"runner stopped"}`), failover.Overloaded},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := connect(t, settings(llmtest.New(t, c.reply), c.protocol)).try(ask("hi"))
			failsWith(t, err, c.kind, name)
		})
	}
}

func TestResponseThatUsedTheWholeLimitWasCut(t *testing.T) {
	s := llmtest.New(t, llmtest.Text("a").WithUsage(1, 39), llmtest.Text("a").WithUsage(1, 40))
	client := connect(t, withModel(settings(s, llm.Responses), "m", llm.Model{MaxTokens: 40}))
	equal(t, "cut", []bool{client.must(ask("hi")).Truncated, client.must(ask("hi")).Truncated}, []bool{false, true})
}

func TestJSONAnswerLosesItsFence(t *testing.T) {
	for text, want := range map[string]string{"```json\n{\"a\": 1}\n```\n": `{"a": 1}`, "```\n{}\n```": "{}", "[\"```\"]": "",
		"```json\n{a}\n```": ""} {
		client, req := connect(t, settings(llmtest.New(t, llmtest.Text(text)), llm.Anthropic)), ask("hi")
		req.JSON = true
		reply, err := client.try(req)
		equal(t, text, []any{reply.Message.Text, len(client.warnings) > 0, err}, []any{cmp.Or(want, text), strings.Contains(text, "{a}"), nil})
	}
}

func TestCachedTokensCountAsInput(t *testing.T) {
	s := llmtest.New(t, sse(
		`{"type":"message_start","message":{"usage":{"input_tokens":3,"cache_creation_input_tokens":40,"cache_read_input_tokens":500}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":9}}`))
	usage, _ := json.Marshal(connect(t, settings(s, llm.Anthropic)).must(ask("hi")).Usage)
	equal(t, "usage", string(usage), `{"input":543,"output":9,"cached":500,"cacheWrite":40}`)
}
