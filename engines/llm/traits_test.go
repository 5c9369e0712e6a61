package llm_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/llm/catalog"
	"pillion/engines/llm/llmtest"
)

func TestDefaultModelsAreCurrent(t *testing.T) {
	for _, v := range llm.Vendors() {
		if model, _ := catalog.Describe(v.Name, v.Model); v.Model != "" && !model.Current {
			t.Errorf("the default of %s, %s, is not a current model of the catalogue", v.Name, v.Model)
		}
	}
}

func TestSightByName(t *testing.T) {
	for want, names := range map[string]string{
		"true true":   "glm-5.4 glm-5.3-flash qwen4-max qwen3.8-max gpt-9 claude-3-5-sonnet qwen3-vl:8b gemma3:4b kimi-k2.5",
		"false true":  "glm-5.2 deepseek-chat deepseek-r1:8b qwen3:8b qwen2.5-coder llama3.2 gpt-oss:20b o3-mini",
		"false false": "glm-7 deepseek-v6 qwen6-max house-model",
	} {
		for name := range strings.FieldsSeq(names) {
			equal(t, name, fmt.Sprint(llm.SeesImages(name)), want)
		}
	}
}

func TestCost(t *testing.T) {
	anthropic := func(usage string) llmtest.Reply {
		return llmtest.Raw(200, `{"content":[{"type":"text","text":"a"}],"usage":`+usage+`}`)
	}
	for name, c := range map[string]struct {
		protocol       llm.Protocol
		model, profile string
		reply          llmtest.Reply
		want           *float64
	}{
		"reads and writes of the cache": {
			llm.Anthropic, "claude-sonnet-4-6", "",
			anthropic(`{"input_tokens":1000,"cache_read_input_tokens":1000,"cache_creation_input_tokens":1000,"output_tokens":1000}`),
			new(0.02205), // 3 + 0.30 + 3.75 + 15 dollars a million
		},
		"a long prompt's higher price": {llm.Responses, "gpt-5.4", "", llmtest.Text("a").WithUsage(300_000, 0), new(1.5)},
		"the router's own charge": {
			llm.Chat, "openai/gpt-5.4", "openrouter",
			sse(`{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"cost":0.25}}`), new(0.25),
		},
		"no count":      {llm.Anthropic, "claude-sonnet-4-6", "", anthropic("null"), nil},
		"a local build": {llm.Ollama, "gpt-5.4", "", llmtest.Text("a"), nil},
	} {
		config := withModel(settings(llmtest.New(t, c.reply), c.protocol), c.model, llm.Model{Profile: c.profile})
		equal(t, name, connect(t, config).must(ask("hi")).Usage.Cost, c.want)
	}
}

func TestSumHasACostOnlyIfEveryPartHas(t *testing.T) {
	var sum llm.Usage
	sum.Add(llm.Usage{Input: 1, CacheWrite: 1, Cost: new(0.1)})
	sum.Add(llm.Usage{})
	sum.Add(llm.Usage{Input: 2, Cost: new(0.2)})
	equal(t, "priced", sum, llm.Usage{Input: 3, CacheWrite: 1, Cost: new(0.3)})
	sum.Add(llm.Usage{Input: 4})
	sum.Add(llm.Usage{Input: 1, Cost: new(0.2)})
	equal(t, "mixed", sum, llm.Usage{Input: 8, CacheWrite: 1})
}

func TestChoices(t *testing.T) {
	s := parse(t, `apis: {mine: {base-url: "http://h/v1", models: {m: {}}}, keyless: {base-url: "http://k", api-key-env: UNSET}}`,
		"ANTHROPIC_API_KEY=k")
	var names []string
	for _, choice := range s.Choices() {
		names = append(names, choice.String())
	}
	equal(t, "the first", names[:2], []string{"mine/m", "anthropic/claude-sonnet-5-6"})
	equal(t, "a current model", slices.Contains(names, "anthropic/claude-haiku-5-5"), true)
	equal(t, "another API", slices.ContainsFunc(names[1:], func(name string) bool { return !strings.HasPrefix(name, "anthropic/") }), false)
	mentions(t, s.Choices()[1].Detail, "1M tokens", "$2 in")
}

func TestKeyOutranksAnAddressAlone(t *testing.T) {
	p, _, _ := parse(t, "", "ANTHROPIC_BASE_URL=http://gateway.invalid GEMINI_API_KEY=k").Default()
	equal(t, "API", p.Name, "google")
	p, _, _ = parse(t, "", "OPENAI_BASE_URL=http://localhost:1/v1").Default()
	equal(t, "API, with a local server named", p.Name, "openai")
}

func TestVendorsHeadersGoOnlyWhereItsKeyWould(t *testing.T) {
	s := llmtest.New(t, llmtest.Text("ok"))
	config := parse(t, fmt.Sprintf("apis: {anthropic: {base-url: %q}}", s.URL), "ANTHROPIC_AUTH_TOKEN=stray ANTHROPIC_CUSTOM_HEADERS=X-A:b")
	connect(t, config).must(ask("hi"))
	equal(t, "headers", s.Wait(1).Header.Get("Authorization")+s.Wait(1).Header.Get("X-A"), "")
}

func TestServersOwnDescriptionIsPreferred(t *testing.T) {
	for kind, c := range map[string]struct {
		bodies map[string]string
		want   string
	}{
		"ollama": {map[string]string{
			"/api/show": `{"capabilities":["completion","vision"],"model_info":{"general.architecture":"x","x.context_length":8192}}`,
			"/api/chat": `{"done":true}`,
		}, "8192 true false"},
		"anthropic": {map[string]string{
			"/v1/models": `{"data":[{"id":"claude-new-9","max_input_tokens":50000,
				"capabilities":{"image_input":{"supported":false},"effort":{"supported":true,"high":{"supported":true}}}}]}`,
			"/v1/messages": `{"content":[]}`,
		}, "50000 false true"},
	} {
		api := llm.API{Type: kind, BaseURL: serve(t, c.bodies)}
		config := llm.Settings{DefaultModel: "claude-new-9", APIs: map[string]llm.API{"a": api}, LessonsDir: t.TempDir()}
		connect(t, config).must(ask("hi"))
		info := connect(t, config).Model()
		equal(t, kind+": window, sight and tools", fmt.Sprint(info.WindowTokens, info.Images, info.Tools), c.want)
	}
}

func TestWhatLasts(t *testing.T) {
	for profile, want := range map[string]string{"openai": "4096 false", "": "128000 true"} { // the second is the user's own server
		s := llmtest.New(t, llmtest.Error(400, "This model's maximum context length is 4096 tokens."),
			llmtest.Error(400, "m does not support tools"), llmtest.Text("ok"))
		config := withModel(s.Settings(), "m", llm.Model{Profile: profile})
		config.LessonsDir = t.TempDir()
		client := connect(t, config)
		_, err := client.try(ask("hi"))
		failsWith(t, err, failover.TooLong)
		client.must(ask("hi"))
		equal(t, "this client", fmt.Sprint(client.Model().WindowTokens, client.Model().Tools), "4096 false")
		next := connect(t, config).Model()
		equal(t, "the next client", fmt.Sprint(next.WindowTokens, next.Tools), want)
	}
}

func TestRefusedSchemaIsAskedForInWords(t *testing.T) {
	s := llmtest.New(t, llmtest.Error(400, "This response_format type is unavailable now"), llmtest.Text("{}"))
	client := connect(t, s.Settings())
	equal(t, "before", client.Model().Schema, true)
	client.must(llm.Request{Messages: ask("where?").Messages, Schema: weather.Schema})
	equal(t, "after", client.Model().Schema, false)
	mentions(t, s.Wait(2).System, string(weather.Schema))
}

// bindingServer thinks in every reply, and refuses thinking that it made after other words than now precede it.
func bindingServer(t *testing.T, refusals *int) *llmtest.Server {
	madeAfter := map[string]string{} // by signature
	return llmtest.New(t, llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		prefix := r.Field("system")
		for i := range r.Messages {
			signature := r.Field(fmt.Sprintf("messages.%d.content.0.signature", i))
			if signature != "" && madeAfter[signature] != prefix {
				*refusals++
				return llmtest.Error(400, "The block is bound to a different conversation")
			}
			prefix += r.Field(fmt.Sprint("messages.", i))
		}
		signature := fmt.Sprintf(`"s%d"`, len(madeAfter))
		madeAfter[signature] = prefix
		return llmtest.Raw(200, `{"content":[{"type":"thinking","signature":`+signature+`},{"type":"text","text":"ok"}]}`)
	})))
}

func TestBoundThinkingSurvivesACompaction(t *testing.T) {
	for model, want := range map[string]int{"claude-sonnet-5-6": 0, "not-known-to-bind": 1} {
		refusals := 0
		s := bindingServer(t, &refusals)
		config, req := withModel(settings(s, llm.Anthropic), model, llm.Model{}), ask("hi")
		for round := range 5 {
			if round == 2 {
				req.Messages[0].Text = "a summary"
			}
			req = answered(t, req, connect(t, config).must(req))
		}
		equal(t, model+": refusals", refusals, want)
		equal(t, model+": blocks since the compaction", strings.Count(s.Wait(5+refusals).Body, `"signature"`), 2)
	}
}

func TestForeignToolsNeverFailARequest(t *testing.T) {
	req := ask("hi")
	for _, name := range []string{"a", "b", "c"} {
		req.Tools = append(req.Tools, llm.Tool{Name: name, Source: "the MCP server x"})
	}
	req.Tools[2].Schema = json.RawMessage(`{"properties":{"p":{"$ref":"#"}}}`)
	for refusal, want := range map[string]string{
		"Invalid schema for function 'b': bad":                                          "weather a c",
		"* GenerateContentRequest.tools[0].function_declarations[3].parameters: bad":    "weather a b",
		"Invalid 'tools[1].function.description': string too long":                      "weather b c",
		"Invalid 'tools': array too long. Expected an array with maximum length 2":      "weather a",
		"tools.function.parameters is not a valid moonshot flavored json schema, at p.": "weather a c",
	} {
		s := llmtest.New(t, llmtest.Error(400, refusal), llmtest.Text("ok"))
		client := connect(t, s.Settings())
		client.must(req)
		equal(t, refusal, strings.Join(s.Wait(2).ToolNames(), " "), want)
		mentions(t, client.warnings[0], "of the MCP server x, left out")
	}

	s := llmtest.New(t, llmtest.Text("ok"))
	req.Tools[1].Description = strings.Repeat("long ", 2000)
	connect(t, withModel(s.Settings(), "m", llm.Model{MaxInputChars: 12000})).must(req)
	equal(t, "in a small window", s.Wait(1).ToolNames(), []string{"weather", "b", "c"})
}

func TestAzureWithoutResponses(t *testing.T) {
	s := llmtest.New(t, llmtest.Error(404, "Resource not found"), llmtest.Text("ok"),
		llmtest.Raw(404, `{"error":{"code":"DeploymentNotFound","message":"It does not exist."}}`))
	config := parse(t, "", "AZURE_OPENAI_KEY=k AZURE_OPENAI_ENDPOINT="+s.URL)
	connect(t, config).must(ask("hi"))
	equal(t, "protocols", []llm.Protocol{s.Wait(1).Protocol, s.Wait(2).Protocol}, []llm.Protocol{llm.Responses, llm.Chat})
	_, err := connect(t, config).try(ask("hi"))
	failsWith(t, err, failover.NotFound, "name of your deployment")
}

func TestGeminiContinuesItsReply(t *testing.T) {
	part := func(text, end string) llmtest.Reply {
		return sse(`{"candidates":[{"content":{"parts":[{"text":"` + text + `"}]},` + end + `}],"usageMetadata":{"candidatesTokenCount":2}}`)
	}
	s := llmtest.New(t, part("one ", `"finishReason":"CONTINUATION","continuationToken":"dG9r"`), part("two", `"finishReason":"STOP"`))
	reply := connect(t, settings(s, llm.Gemini)).must(ask("hi"))
	equal(t, "reply", []any{reply.Message.Text, reply.Truncated, reply.Usage.Output}, []any{"one two", false, 4})
	equal(t, "token", s.Wait(2).Field("continuationToken"), `"dG9r"`)
}

func TestAnswersThatAreNotToBeUsed(t *testing.T) {
	for _, c := range []struct {
		protocol llm.Protocol
		event    string
		kind     failover.Kind
		says     string
	}{
		{
			llm.Anthropic, `{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"category":"cyber","explanation":"No."}}}`,
			failover.BadRequest, "refusal (cyber): No.",
		},
		{llm.Anthropic, `{"type":"message_delta","delta":{"stop_reason":"schema_enforcement_failed"}}`, failover.Overloaded, "schema"},
		{llm.Responses, `{"type":"response.failed","response":{"error":{"code":"bio_policy","message":"No."}}}`, failover.Refused, "No."},
	} {
		_, err := connect(t, settings(llmtest.New(t, sse(c.event)), c.protocol)).try(ask("hi"))
		failsWith(t, err, c.kind, c.says)
	}
}

func TestComplaintAboutOneHistoryIsNotALesson(t *testing.T) {
	s := llmtest.New(t, llmtest.Error(400, "messages.1.content.0.type: Expected `thinking`, but found `tool_use`"),
		insists(t, map[string]string{"thinking": ""}), insists(t, map[string]string{"thinking.type": `"enabled"`}))
	config := settings(s, llm.Anthropic)
	config.Think = true
	client := connect(t, config)
	client.must(ask("hi"))
	client.must(ask("hi"))
}

func TestWindows(t *testing.T) {
	for model, want := range map[string]int{
		"anthropic/claude-sonnet-4-6": 1_000_000, "anthropic/claude-haiku-4-5": 200_000, "glm/glm-5.2": 1_000_000,
		"minimax/MiniMax-M3": 1_000_000, "qwen/qwen-plus": 997_952, "openai/house-model": 128_000,
	} {
		api, name, _ := strings.Cut(model, "/")
		p, _ := llm.Settings{}.Provider(api)
		equal(t, model, p.Endpoint(name).Info().WindowTokens, want)
	}
}
