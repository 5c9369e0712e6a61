package llm_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

func withFallback(first, second *llmtest.Server) llm.Settings {
	config := first.Settings()
	config.APIs["spare"], config.Fallback, config.MaxRetries = second.Entry(llm.Anthropic), []string{"spare/" + llmtest.Model}, 5
	return config
}

func TestRetryDiscardsWhatWasStreamed(t *testing.T) {
	s := llmtest.New(t, llmtest.Error(429, "slow down").WithHeader("Retry-After-Ms", "1"), llmtest.Text("half").Cut(), llmtest.Text("whole"))
	config := s.Settings()
	config.MaxRetries = 2
	client := connect(t, config)
	equal(t, "text", client.must(ask("hi")).Message.Text, "whole")
	mentions(t, client.warnings[0], "slow down", "trying again")
	mentions(t, client.restarts[0], "ended before")
	equal(t, "the repeated request", s.Wait(3).Body, s.Wait(1).Body)
}

func TestLongWaitGoesToTheFallbackForTheRestOfTheTurn(t *testing.T) {
	first := llmtest.New(t, llmtest.Error(429, "slow down").WithHeader("Retry-After", "50"), llmtest.Text("back"))
	second := llmtest.New(t, llmtest.Calls(oslo), llmtest.Text("done"))
	client := connect(t, withFallback(first, second))
	client.must(answered(t, ask("hi"), client.must(ask("hi"))))
	equal(t, "model", client.Model().String(), "spare/scripted")
	mentions(t, client.warnings[0], "trying spare/scripted")
	equal(t, "a new prompt", client.must(ask("again")).Message.Text, "back")
}

func TestCoolingModelGoesLastInTheNextProcess(t *testing.T) {
	first := llmtest.New(t, llmtest.Error(402, "Insufficient Balance"))
	second := llmtest.New(t, llmtest.Text("one"), llmtest.Text("two"))
	dir := t.TempDir()
	for _, want := range []string{"goes last for the next 45m", "is cooling down"} {
		client, err := llm.Connect(t.Context(), withFallback(first, second), failover.OpenCooldowns(dir))
		if err != nil {
			t.Fatal(err)
		}
		w := &watcher{Client: client, t: t}
		w.must(ask("hi"))
		mentions(t, strings.Join(w.warnings, "\n"), want)
	}
}

func TestTooLongIsLeftToTheCaller(t *testing.T) {
	first := llmtest.New(t, llmtest.Error(400, "prompt is too long: 9 tokens > 8 maximum"))
	_, err := connect(t, withFallback(first, llmtest.New(t))).try(ask("hi"))
	failsWith(t, err, failover.TooLong, "9 tokens > 8")
}

func TestKeysRotateAndTheGoodOneIsKept(t *testing.T) {
	s := llmtest.New(t, llmtest.Error(401, "Incorrect API key: first-secret"), llmtest.Text("a"), llmtest.Text("b"))
	config := s.Settings()
	config.APIs[llmtest.API] = llm.API{BaseURL: s.URL, Key: "first-secret, second-secret"}
	client := connect(t, config)
	client.must(ask("hi"))
	client.must(ask("hi"))
	equal(t, "keys", []string{s.Wait(1).Key, s.Wait(2).Key, s.Wait(3).Key}, []string{"first-secret", "second-secret", "second-secret"})
	mentions(t, client.warnings[0], "(key 1)", "Incorrect API key: [redacted]")
}

func TestFallbackRotatesTheKeysOfItsCommand(t *testing.T) {
	first := llmtest.New(t, llmtest.Error(429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 40000."))
	second := llmtest.New(t, llmtest.Error(401, "revoked"), llmtest.Text("ok"))
	config, entry := first.Settings(), second.Entry(llm.Chat)
	entry.Key, entry.KeyCmd = "", "echo 'old,new'"
	config.APIs["second"], config.Fallback = entry, []string{"second"}
	connect(t, config).must(ask("hi"))
	equal(t, "keys", []string{second.Wait(1).Key, second.Wait(2).Key}, []string{"old", "new"})
}

func TestModelsOwnFallback(t *testing.T) {
	s := llmtest.New(t, llmtest.Error(404, "no such model"), llmtest.Text("ok"))
	config := s.Settings()
	config.APIs[llmtest.API].Models[llmtest.Model] = llm.Model{Fallback: "mini"}
	config.APIs[llmtest.API].Models["small"] = llm.Model{Aliases: []string{"mini"}, Fallback: llmtest.Model}
	connect(t, config).must(ask("hi"))
	equal(t, "model", s.Wait(2).Model, "small")
}

func TestUnusableModelsAreSkipped(t *testing.T) {
	s := llmtest.New(t, llmtest.Text("ok"))
	config := s.Settings()
	config.DefaultAPI, config.DefaultModel, config.Fallback = "anthropic", "", []string{"test", "google"}
	client := connect(t, config)
	client.must(ask("hi"))
	mentions(t, client.warnings[0], "anthropic/", "no key is set")
}

func TestStoppedServerFailsWithoutRetries(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	t.Setenv("OLLAMA_HOST", listener.Addr().String())
	client := connect(t, llm.Settings{DefaultAPI: "ollama", DefaultModel: "m", MaxRetries: 5})
	_, err = client.try(ask("hi"))
	failsWith(t, err, failover.Unreachable, "ollama serve", listener.Addr().String())
	equal(t, "retries", client.warnings, nil)
}

func TestMistakesThatNoRetryMends(t *testing.T) {
	s := llmtest.New(t)
	for kind, api := range map[failover.Kind]llm.API{
		failover.Unreachable: {BaseURL: strings.Replace(s.URL, "http", "https", 1)},
		failover.Auth:        {BaseURL: s.URL, Key: "pasted over\ntwo lines"},
	} {
		client := connect(t, llm.Settings{DefaultModel: "m", MaxRetries: 5, APIs: map[string]llm.API{"a": api}})
		_, err := client.try(ask("hi"))
		failsWith(t, err, kind, "apis.a.")
		equal(t, "retries", client.warnings, nil)
	}
}

func TestStalledModelFailsOver(t *testing.T) {
	held, _ := llmtest.Held(llmtest.Text("never"))
	first := llmtest.New(t, llmtest.Always(held))
	config := withFallback(first, llmtest.New(t, llmtest.Always(llmtest.Text("ok"))))
	config.StallTimeout = 500 * time.Millisecond
	client := connect(t, config)
	client.must(ask("hi"))
	mentions(t, client.warnings[0], "sent nothing", "trying spare")
}

func TestSilentlyTrimmedPromptIsReported(t *testing.T) {
	for _, p := range []llm.Protocol{llm.Ollama, llm.Chat} {
		s := llmtest.New(t, llmtest.Text("ok").WithUsage(12000, 1), llmtest.Always(llmtest.Text("ok").WithUsage(4096, 1)))
		client, long := connect(t, settings(s, p)), ask(strings.Repeat("word", 12000))
		client.must(long)
		equal(t, "warnings", client.warnings, nil)
		client.must(long)
		client.must(long)
		equal(t, "warnings", len(client.warnings), 1)
		mentions(t, client.warnings[0], "4096", "num_ctx")
	}
}

func TestBlindModelIsToldOfImages(t *testing.T) {
	s := llmtest.New(t, llmtest.Text("ok"))
	client, req := connect(t, withModel(s.Settings(), "deepseek-chat", llm.Model{})), ask("what is it?")
	req.Messages[0].Images = []llm.Image{{MediaType: "image/png", Data: []byte("png")}}
	client.must(req)
	equal(t, "images", s.Wait(1).Last().Images, nil)
	mentions(t, s.Wait(1).Last().Text+client.warnings[0], "An image was left out", "vision: true")
}

func TestKeyDoesNotFollowARedirect(t *testing.T) {
	elsewhere := llmtest.New(t)
	for _, p := range protocols {
		s := llmtest.New(t, llmtest.Raw(http.StatusTemporaryRedirect, "").WithHeader("Location", elsewhere.URL+"/v1/chat/completions"))
		_, err := connect(t, settings(s, p)).try(ask("hi"))
		failsWith(t, err, failover.Other, "not the endpoint that was set up")
	}
}

func TestProxy(t *testing.T) {
	proxy := llmtest.New(t, llmtest.Text("by proxy"))
	config := llm.Settings{DefaultAPI: "far", DefaultModel: "m", HTTPProxy: proxy.URL,
		APIs: map[string]llm.API{"far": {BaseURL: "http://models.invalid/v1"}}}
	equal(t, "text", connect(t, config).must(ask("hi")).Message.Text, "by proxy")

	config.APIs["far"] = llm.API{BaseURL: llmtest.New(t, llmtest.Text("direct")).URL, Proxy: "direct"}
	equal(t, "text", connect(t, config).must(ask("hi")).Message.Text, "direct")
}

func TestConnectionIsKeptBetweenClients(t *testing.T) {
	// One write, so that the end of the body has arrived by the time it is drained.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	defer server.Close()
	var reused []bool
	ctx := httptrace.WithClientTrace(context.Background(),
		&httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { reused = append(reused, c.Reused) }})
	for range 2 {
		config := llm.Settings{DefaultModel: "m", APIs: map[string]llm.API{"a": {BaseURL: server.URL}}}
		if _, err := connect(t, config).Stream(ctx, ask("hi"), llm.Events{}); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, "reused", reused, []bool{false, true})
}

func TestKeptConnectionThatWasClosedCostsNoRetry(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, `{"choices":[{"finish_reason":"stop"}]}`)
	}))
	defer server.Close()
	client := connect(t, llm.Settings{DefaultModel: "m", APIs: map[string]llm.API{"a": {BaseURL: server.URL}}})
	client.must(ask("hi"))
	client.must(ask("hi"))
	equal(t, "warnings", client.warnings, nil)
}
