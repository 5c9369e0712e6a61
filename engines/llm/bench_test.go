package llm_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// canned serves the bytes of one scripted reply, so that the server costs little.
func canned(b *testing.B, protocol llm.Protocol, reply llmtest.Reply) *watcher {
	s := llmtest.New(b, llmtest.Always(reply))
	config := settings(s, protocol)
	connect(b, config).must(ask("hi"))
	resp, err := http.Post(s.URL+s.Wait(1).Path, "application/json", strings.NewReader(s.Wait(1).Body))
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	// A real chunk carries about this much that is of no use to us.
	body = bytes.ReplaceAll(body, []byte(`data: {`),
		[]byte(`data: {"id":"chatcmpl-0123456789abcdefghijklmnopqrs","object":"chat.completion.chunk","created":1773345615,`+
			`"model":"a-model-2026-01-01","system_fingerprint":"fp_0123456789",`))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(body)
	}))
	b.Cleanup(server.Close)
	api := config.APIs[llmtest.API]
	api.BaseURL = server.URL
	config.APIs[llmtest.API] = api
	return connect(b, config)
}

// BenchmarkTenThousandChunks has a budget of 100 ms for each operation.
func BenchmarkTenThousandChunks(b *testing.B) {
	for _, protocol := range protocols {
		b.Run(string(protocol), func(b *testing.B) {
			client := canned(b, protocol, llmtest.Text(slices.Repeat([]string{" word"}, 10_000)...))
			for b.Loop() {
				seen := 0
				if _, err := client.Stream(b.Context(), ask("hi"), llm.Events{Delta: func(llm.Delta) { seen++ }}); err != nil || seen != 10_000 {
					b.Fatal(seen, err)
				}
			}
		})
	}
}

// BenchmarkHistory compares the cost of a round after 1,000 others with ten
// times that after 100. Linear growth gives 1 or less.
func BenchmarkHistory(b *testing.B) {
	client := canned(b, llm.Chat, llmtest.Text("ok"))
	history := ask("hi")
	for i := range 1000 {
		id := fmt.Sprint("call_", i)
		history.Messages = append(history.Messages,
			llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: id, Name: "weather", Arguments: oslo.Arguments}}},
			llm.Message{Role: llm.User, Results: []llm.Result{{CallID: id, Name: "weather", Text: strings.Repeat("a line of output\n", 100)}}})
	}
	cost := func(rounds int) time.Duration {
		start := time.Now()
		client.must(llm.Request{Messages: history.Messages[:1+2*rounds]})
		return time.Since(start)
	}
	var short, long time.Duration
	for b.Loop() {
		short, long = short+cost(100), long+cost(1000)
	}
	b.ReportMetric(float64(long)/float64(10*short), "x-linear")
}
