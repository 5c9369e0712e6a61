package vision

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/local"
	vt "pillion/engines/vision/visiontest"
)

// bare returns an engine on a machine with no keys, agents or tesseract.
func bare(t *testing.T) *Engine {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_BASE_URL") || strings.HasSuffix(name, "_HOME") ||
			strings.HasPrefix(name, "MODLENS_") || strings.HasPrefix(name, "PI_") || name == "OLLAMA_HOST" || name == "PILLION_VISION_AGENTS" {
			t.Setenv(name, "")
		}
	}
	home := testenv.TempDir(t)
	for _, name := range []string{"HOME", "USERPROFILE", "PATH"} {
		t.Setenv(name, home)
	}
	return &Engine{Settings: Settings{Providers: map[string]Slot{}}, Cooldowns: failover.OpenCooldowns(home), CacheDir: home}
}

// serve sets a provider up with a scripted server.
func serve(t *testing.T, e *Engine, name, keys string, replies ...llmtest.Reply) *llmtest.Server {
	s := llmtest.New(t, replies...)
	slot := Slot{APIKey: keys, BaseURL: s.URL}
	if name == OpenAI {
		slot.BaseURL, slot.Model = s.URL+"/v1", "eye"
	}
	e.Settings.Providers[name] = slot
	return s
}

func change(e *Engine, name string, edit func(*Slot)) {
	slot := e.Settings.Providers[name]
	edit(&slot)
	e.Settings.Providers[name] = slot
}

func imageOf(t *testing.T, data []byte) *Image {
	t.Helper()
	img, err := Read(t.Context(), "test", bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func small(t *testing.T) *Image { return imageOf(t, vt.PNG(vt.Filled(16, 8, color.White))) }

func analyze(t *testing.T, e *Engine, o Options) *Result {
	t.Helper()
	r, err := e.Analyze(t.Context(), small(t), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// trail lists the attempts, as in "gemini-api#0 failed, gemini-api#1".
func trail(r *Result) string {
	var steps []string
	for _, a := range r.Meta.Attempts {
		step := a.Provider
		if a.KeyIndex != nil {
			step += fmt.Sprint("#", *a.KeyIndex)
		}
		if !a.OK {
			step += " failed"
		}
		steps = append(steps, step)
	}
	return strings.Join(steps, ", ")
}

func wantTrail(t *testing.T, r *Result, want string) {
	t.Helper()
	if got := trail(r); got != want {
		t.Errorf("attempts: %s\nwant: %s\n%s", got, want, strings.Join(r.Meta.Warnings, "\n"))
	}
}

func wantWarnings(t *testing.T, r *Result, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if all := strings.Join(r.Meta.Warnings, "\n"); !strings.Contains(all, part) {
			t.Errorf("no warning has %q:\n%s", part, all)
		}
	}
}

func wantError(t *testing.T, e *Engine, o Options, want string) {
	t.Helper()
	if _, err := e.Analyze(t.Context(), small(t), o); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func wantFields(t *testing.T, req llmtest.Request, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := req.Field(path); got != value {
			t.Errorf("%s is %.200s, want %s", path, got, value)
		}
	}
}

func good() llmtest.Reply { return llmtest.Text(vt.Answer) }

func TestEachAPISpeaksItsProtocol(t *testing.T) {
	for _, c := range []struct {
		name, path, model, usage string
		reply                    llmtest.Reply
		fields                   map[string]string
	}{
		{Gemini, "/v1beta/models/gemini-3.8-flash:generateContent", "gemini-3.8-flash", "promptTokenCount", good(), map[string]string{
			"contents.0.parts.0.inline_data.mime_type": `"image/png"`,
			"generationConfig.responseMimeType":        `"application/json"`,
			"generationConfig.responseJsonSchema.type": `"object"`,
		}},
		{OpenAI, "/v1/chat/completions", "eye", "prompt_tokens", good(), map[string]string{
			"messages.0.content.0.type": `"image_url"`, "response_format": "", "max_tokens": "", "max_completion_tokens": "",
		}},
		{Anthropic, "/v1/messages", "claude-haiku-5-5", "input_tokens", llmtest.Calls(llmtest.Call("report", vt.Answer)),
			map[string]string{
				"messages.0.content.0.source.media_type": `"image/png"`, "tool_choice.name": `"report"`, "tools.0.input_schema.type": `"object"`,
			}},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := bare(t)
			e.Models.MaxTokens, e.Models.Think = 50, true // for chat only
			s := serve(t, e, c.name, "key-of-the-slot", c.reply)
			r := analyze(t, e, Options{Prompt: "mind the axes"})
			got, _ := json.Marshal(r.Report)
			if r.Provider != c.name || *r.Meta.Model != c.model || string(got) != vt.Answer || len(r.Meta.Warnings) > 0 ||
				!bytes.Contains(r.Meta.Usage, []byte(c.usage)) {
				t.Errorf("%+v\n%s", r, got)
			}
			req := s.Wait(1)
			if req.Path != c.path || req.Key != "key-of-the-slot" || req.Stream || !strings.HasSuffix(req.Last().Text, "mind the axes") {
				t.Errorf("%s with %s: %s", req.Path, req.Key, req.Last().Text)
			}
			if shown := strings.Contains(req.Last().Text, `"full_text"`); shown != (c.name == OpenAI) {
				t.Errorf("the example is shown: %v", shown)
			}
			wantFields(t, req, c.fields)
		})
	}
}

func TestAnAPIsEntryNeedsNoKey(t *testing.T) {
	e, s := bare(t), llmtest.New(t, good(), good())
	e.Models.APIs = map[string]llm.API{"box": {Type: "ollama", BaseURL: s.URL, Models: map[string]llm.Model{"coder": {}, "qwen3-vl": {}}}}
	wantTrail(t, analyze(t, e, Options{}), "local")
	wantTrail(t, analyze(t, e, Options{Provider: "box"}), "box")
	if req := s.Wait(1); req.Model != "qwen3-vl" || req.Key != "" || len(req.Last().Images) != 1 || req.Field("format.type") != `"object"` {
		t.Errorf("%.300s", req.Body)
	}
	e.Settings.Providers["box"] = Slot{Model: "my-own"}
	if r := analyze(t, e, Options{}); *r.Meta.Model != "my-own" || len(s.Wait(2).Last().Images) != 1 {
		t.Errorf("%+v", r.Meta)
	}
	wantError(t, e, Options{Provider: "bx"}, `no vision provider named "bx"`)
}

func TestFailover(t *testing.T) {
	stuck, _ := llmtest.Held(good())
	const badKey = `{"error":{"code":400,"status":"INVALID_ARGUMENT","message":"API key not valid.","details":[{"reason":"API_KEY_INVALID"}]}}`
	const perMinute = `{"error":{"code":429,"message":"You exceeded your current quota",` +
		`"details":[{"violations":[{"quotaId":"RequestsPerMinute"}]},{"retryDelay":"7s"}]}}`
	cut := llmtest.Text(vt.Answer[:90])
	for _, c := range []struct {
		name, keys string
		gemini     []llmtest.Reply
		want       string
		cools      time.Duration
		warning    string
	}{
		{"a timeout", "k", []llmtest.Reply{stuck}, "gemini-api failed, openai", 0, "timed out"},
		{"an overloaded server", "k", []llmtest.Reply{llmtest.Error(503, "busy")}, "gemini-api failed, openai", 0, "busy"},
		{"a bad key, as a 400", "k1,k2", []llmtest.Reply{llmtest.Raw(400, badKey), good()}, "gemini-api#0 failed, gemini-api#1", 0,
			"vision.providers.gemini-api.api-key"},
		{"a minute's quota", "k", []llmtest.Reply{llmtest.Raw(429, perMinute)}, "gemini-api failed, openai", 7 * time.Second, "rate limited"},
		{"a bare 402", "k", []llmtest.Reply{llmtest.Error(402, "no")}, "gemini-api failed, openai", 45 * time.Minute, "goes last"},
		{"a fence after a thought", "k", []llmtest.Reply{llmtest.Text("```json\n" + vt.Answer + "\n```").WithReasoning(`{"summary":"hm"`)},
			"gemini-api", 0, "other text"},
		{"an object closed early", "k", []llmtest.Reply{llmtest.Text(`{"summary":"a {b} chart"},"extra":1}"`)}, "gemini-api", 0,
			"left out ocr, layout"},
		{"prose", "k", []llmtest.Reply{llmtest.Text("It is a cat.")}, "gemini-api failed, openai", 0, "holds no report"},
		{"cut once", "k", []llmtest.Reply{cut.Truncated(), good()}, "gemini-api", 0, "a shorter one was asked for"},
		{"cut twice", "k", []llmtest.Reply{cut, llmtest.Text(`{"summary":"x"}`).Truncated()}, "gemini-api failed, openai", 0, "cut off"},
	} {
		t.Run(c.name, func(t *testing.T) {
			e, o := bare(t), Options{Model: "first-only"}
			gemini, openai := serve(t, e, Gemini, c.keys, c.gemini...), serve(t, e, OpenAI, "", good())
			if c.name == "a timeout" {
				o.Timeout = 2 * time.Second
			}
			start := time.Now()
			r := analyze(t, e, o)
			wantTrail(t, r, c.want)
			wantWarnings(t, r, c.warning)
			if !strings.Contains(gemini.Wait(1).Path, "first-only") || r.Provider == OpenAI && openai.Wait(1).Model != "eye" {
				t.Error("-m did not go to the first provider alone")
			}
			cooling := e.Cooldowns.List()
			if len(cooling) != min(int(c.cools), 1) ||
				c.cools > 0 && (cooling[0].Until.Before(start.Add(c.cools-time.Second)) || time.Until(cooling[0].Until) > c.cools) {
				t.Errorf("cooling: %+v, want %v", cooling, c.cools)
			}
		})
	}
}

func TestRetryAfterIsWaitedForBeforeGivingUpOnModels(t *testing.T) {
	e := bare(t)
	serve(t, e, Gemini, "k", llmtest.Error(429, "slow down").WithHeader("Retry-After", "0.05"), good())
	wantTrail(t, analyze(t, e, Options{}), "gemini-api failed, gemini-api")
}

func TestACoolingProviderGoesLast(t *testing.T) {
	e := bare(t)
	e.Settings.Provider = "claude" // an alias of anthropic
	serve(t, e, Anthropic, "k", llmtest.Error(400, "Your credit balance is too low"))
	serve(t, e, Gemini, "k", good(), good())
	wantTrail(t, analyze(t, e, Options{}), "anthropic failed, gemini-api")
	wantTrail(t, analyze(t, e, Options{}), "gemini-api")
}

func TestLocalSaysWhyNoModelLooked(t *testing.T) {
	e := bare(t)
	serve(t, e, Anthropic, "sk-ant-made-up-0123456789", llmtest.Always(llmtest.Error(401, "bad key sk-ant-made-up-0123456789")))
	r := analyze(t, e, Options{Prompt: "who?"})
	wantTrail(t, r, "anthropic failed, local")
	wantWarnings(t, r, "no model looked", "anthropic failed: key refused", "gemini-api was not used: no key is set. Set GEMINI_API_KEY",
		"agy is not on PATH", "tesseract is not on PATH", "the prompt was not answered")
	if all, _ := json.Marshal(r); r.Report.Uncertainty[0] != local.NoModel || r.Meta.Model != nil || bytes.Contains(all, []byte("made-up")) {
		t.Errorf("%s", all)
	}
	wantError(t, e, Options{Provider: Anthropic}, "key refused")
	wantError(t, e, Options{Provider: "gemini"}, "gemini-api is not set up: no key is set")
}

func TestAKeyGoesOnlyToItsOwnEndpoint(t *testing.T) {
	e := bare(t)
	other := llmtest.New(t, llmtest.Always(good()))
	t.Setenv("OPENAI_API_KEY", "key-B-of-the-environment")
	t.Setenv("OPENAI_BASE_URL", other.URL+"/v1")
	mine := serve(t, e, OpenAI, "key-A-of-the-file", llmtest.Error(401, "no"), good())
	wantError(t, e, Options{Provider: OpenAI}, "The key came from vision.providers.openai.api-key")

	change(e, OpenAI, func(s *Slot) { s.APIKey = "" })
	analyze(t, e, Options{Provider: OpenAI})
	if a, b := mine.Wait(1).Key, mine.Wait(2).Key; a != "key-A-of-the-file" || b != "" {
		t.Errorf("the file's endpoint got %q, then %q", a, b)
	}

	e.Settings.Providers[OpenAI] = Slot{APIKey: "key-A-of-the-file", Model: "eye"}
	wantError(t, e, Options{Provider: OpenAI}, "OPENAI_BASE_URL names an endpoint")
	if len(other.Requests()) > 0 {
		t.Error("the environment's endpoint was asked")
	}
}

func TestTheEnvironmentAloneSetsAProviderUp(t *testing.T) {
	e, s := bare(t), llmtest.New(t, llmtest.Always(good()))
	t.Setenv("OPENAI_API_KEY", "openai-key")
	t.Setenv("OPENAI_BASE_URL", s.URL+"/v1")
	wantWarnings(t, analyze(t, e, Options{}), "openai was not used: no model is chosen")
	wantTrail(t, analyze(t, e, Options{Model: "eye"}), "openai")

	t.Setenv("GOOGLE_API_KEY", "google-key")
	t.Setenv("GEMINI_API_KEY", "gemini-key")
	t.Setenv("GEMINI_BASE_URL", s.URL)
	e.Settings.Providers[Gemini] = Slot{Model: "gemini-mine"}
	wantTrail(t, analyze(t, e, Options{}), "gemini-api")
	if req := s.Wait(2); s.Wait(1).Key != "openai-key" || req.Key != "gemini-key" || !strings.Contains(req.Path, "gemini-mine") {
		t.Errorf("%s with %s", req.Path, req.Key)
	}
}

func TestTheAgentsPicturesGoOnlyWhereTheConfigSays(t *testing.T) {
	e, found, listed := bare(t), llmtest.New(t), llmtest.New(t, good())
	t.Setenv("GEMINI_API_KEY", "gemini-key")
	t.Setenv("GEMINI_BASE_URL", found.URL)
	e.Models = llm.Settings{DefaultAPI: "a", DefaultModel: "deepseek-chat",
		APIs: map[string]llm.API{"a": {BaseURL: found.URL}, "b": {BaseURL: listed.URL}}}
	r := analyze(t, e, Options{NamedOnly: true})
	wantTrail(t, r, "local")
	wantWarnings(t, r, "Set vision.provider to gemini-api")

	e.Models.Fallback = []string{"a/qwen3-coder", "b/gpt-4o"}
	wantTrail(t, analyze(t, e, Options{NamedOnly: true}), "b")

	found.Add(good())
	e.Settings.Provider = Gemini
	wantTrail(t, analyze(t, e, Options{NamedOnly: true}), "gemini-api")
}

func TestExtraBody(t *testing.T) {
	parse := func(text string) (body map[string]any) {
		if err := json.Unmarshal([]byte(text), &body); err != nil {
			t.Fatal(err)
		}
		return body
	}
	e := bare(t)
	gemini, openai := serve(t, e, Gemini, "k", llmtest.Always(good())), serve(t, e, OpenAI, "k", llmtest.Always(good()))
	serve(t, e, Anthropic, "k")
	change(e, Gemini, func(s *Slot) { s.ExtraBody = parse(`{"generationConfig":{"temperature":0}}`) })
	analyze(t, e, Options{})
	wantFields(t, gemini.Wait(1),
		map[string]string{"generationConfig.temperature": "0", "generationConfig.responseMimeType": `"application/json"`})
	analyze(t, e, Options{ExtraBody: parse(`{"a":1}`)})
	wantFields(t, gemini.Wait(2), map[string]string{"generationConfig.temperature": "", "a": "1"})

	change(e, OpenAI, func(s *Slot) { s.StructuredOutput = true })
	analyze(t, e, Options{Provider: OpenAI})
	wantFields(t, openai.Wait(1),
		map[string]string{"response_format.json_schema.strict": "true", "response_format.json_schema.schema.additionalProperties": "false"})
	analyze(t, e, Options{Provider: OpenAI, ExtraBody: parse(`{"response_format":{"type":"json_object"}}`)})
	wantFields(t, openai.Wait(2), map[string]string{"response_format": `{"type":"json_object"}`})

	for provider, bodies := range map[string][]string{
		Gemini: {`{"contents":[]}`, `{"generationConfig":null}`, `{"generationConfig":[]}`,
			`{"generation_config":{"response_mime_type":"text/plain"}}`},
		OpenAI:    {`{"model":"x"}`, `{"messages":null}`, `{"stream":true}`},
		Anthropic: {`{"tools":[]}`, `{"tool_choice":{"type":"auto"}}`},
	} {
		for _, body := range bodies {
			wantError(t, e, Options{Provider: provider, ExtraBody: parse(body)}, "extra-body may not change")
		}
	}
}

func TestProxies(t *testing.T) {
	proxy := func() (string, *atomic.Int32) {
		var uses atomic.Int32
		s := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) { uses.Add(1) }, Transport: &http.Transport{}})
		t.Cleanup(s.Close)
		return s.URL, &uses
	}
	e := bare(t)
	serve(t, e, OpenAI, "k", llmtest.Always(good()))
	own, ownUses := proxy()
	shared, sharedUses := proxy()
	e.Settings.Proxy = shared
	for _, setting := range []*string{nil, &own, new("")} {
		change(e, OpenAI, func(s *Slot) { s.Proxy = setting })
		wantTrail(t, analyze(t, e, Options{}), "openai")
	}
	if ownUses.Load() != 1 || sharedUses.Load() != 1 {
		t.Errorf("the provider's proxy was used %d times and the shared one %d", ownUses.Load(), sharedUses.Load())
	}
}

func TestEachVendorGetsWhatItTakes(t *testing.T) {
	var animation bytes.Buffer
	heic, err := os.ReadFile("picture/testdata/flag.heic")
	if err != nil || gif.Encode(&animation, vt.Filled(8, 8, color.White), nil) != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		provider string
		data     []byte
		want     string
	}{
		{Gemini, animation.Bytes(), "1 image/png"},
		{Anthropic, animation.Bytes(), "1 image/gif"},
		{Gemini, heic, "1 image/heic"},
		{Anthropic, vt.PNG(vt.Filled(200, 12000, color.White)), "9 image/png"},
		{Anthropic, append(vt.PNG(vt.Noise(1230, 1230)), make([]byte, 23<<20)...), "1 image/jpeg"},
		{OpenAI, vt.WithEXIF(vt.JPEG(vt.Filled(40, 20, color.White)), 6), "1 image/jpeg"},
	} {
		e := bare(t)
		s := serve(t, e, c.provider, "k", good())
		if _, err := e.Analyze(t.Context(), imageOf(t, c.data), Options{}); err != nil {
			t.Fatal(err)
		}
		sent := s.Wait(1).Last()
		got := fmt.Sprint(len(sent.Images), " ", sent.Images[0].MediaType)
		if got != c.want || strings.Contains(sent.Text, "slices") != (len(sent.Images) > 1) {
			t.Errorf("%s got %s, want %s", c.provider, got, c.want)
		}
		for _, part := range sent.Images {
			size, _, _ := image.DecodeConfig(bytes.NewReader(part.Data))
			if len(part.Data)*4/3 > 5e6 || size.Height > 2000 || size.Width > size.Height || bytes.Contains(part.Data, []byte(vt.Location)) {
				t.Errorf("%s got %d bytes, %+v", c.provider, len(part.Data), size)
			}
		}
	}

	e := bare(t)
	serve(t, e, Anthropic, "k")
	r, err := e.Analyze(t.Context(), imageOf(t, heic), Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantWarnings(t, r, "HEIC is read only by Gemini")

	// It claims more pixels than it holds, which shows only when it is scaled.
	_, err = e.Analyze(t.Context(), imageOf(t, vt.Claiming(2500, 2500)), Options{})
	if err == nil || !slices.Contains(strings.Fields(err.Error()), "readable") {
		t.Errorf("a damaged picture: %v", err)
	}
}
