package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pillion/editors/testenv"
	"pillion/engines/vision/visiontest"
)

// BenchmarkMCP is one call to a running `pillion mcp`, as the Go client sees it,
// against curl making the request that the call makes.
func BenchmarkMCP(b *testing.B) {
	results := func(n, words int) string {
		var list []string
		for i := range n {
			list = append(list, fmt.Sprintf(`{"title":"Result %d","url":"https://example.org/%[1]d","content":%q}`, i,
				strings.Repeat("some words ", words/2)))
		}
		return `{"results":[` + strings.Join(list, ",") + "]}"
	}
	page := func(sections int) string {
		var html strings.Builder
		for i := range sections {
			fmt.Fprintf(&html, `<h2>Part %d</h2><p>%s<a href="/%[1]d">More</a></p><pre>go test ./part%[1]d</pre>`, i,
				strings.Repeat("A sentence of <em>plain</em> words. ", 25))
		}
		return "<html><title>Guide</title><nav><a href=/>Home</a></nav><main>" + html.String() + "</main></html>"
	}
	report := fmt.Sprintf(`{"choices":[{"message":{"content":%q},"finish_reason":"stop"}]}`, visiontest.Answer)

	for _, c := range []struct {
		name, tool, reply string
		image             []byte
	}{
		{"search-5-results", "search", results(5, 40), nil},
		{"search-20-long-results", "search", results(20, 2000), nil},
		{"fetch-10kB", "fetch", page(10), nil},
		{"fetch-2MB", "fetch", page(2000), nil},
		{"see-screenshot", "see", report, visiontest.PNG(visiontest.Screenshot(1280, 800, "Report", "The quick brown fox"))},
		{"see-12-megapixels", "see", report, visiontest.Photo(4032, 3024)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var requests atomic.Int32
			first := make(chan []byte, 1)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if requests.Add(1) == 1 {
					first <- body
				}
				_, _ = io.WriteString(w, c.reply)
			}))
			defer server.Close()
			u := newUser(b, map[string]string{"image": string(c.image)})
			u.configure(fmt.Sprintf("search: {allow-private-network: true}\nvision: {providers: {openai: {base-url: %q, model: m}}}", server.URL))
			u.env = append(u.env, "PILLION_SEARCH_ENGINES=tavily,local", "TAVILY_BASE_URL="+server.URL, "TAVILY_API_KEY=k")
			session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(),
				&mcp.CommandTransport{Command: u.command("mcp")}, nil)
			if err != nil {
				b.Fatal(err)
			}
			defer session.Close()

			call := func() {
				before := requests.Load() // also makes each address new to the page cache
				result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: map[string]map[string]any{
					"search": {"query": "q", "maxResults": 20},
					"fetch":  {"url": fmt.Sprint(server.URL, "/", before)},
					"see":    {"image": "image"},
				}[c.tool]})
				if err != nil || result.IsError || requests.Load() != before+1 {
					b.Fatalf("%v, %+v after %d requests", err, result, requests.Load()-before)
				}
			}
			call()
			curl, args := *u, []string{"-fsS", "--noproxy", "*", "-H", "Expect:", server.URL}
			curl.bin = testenv.Need(b, "curl")
			if body := <-first; len(body) > 0 {
				testenv.WriteFiles(b, u.dir, map[string]string{"body": string(body)})
				args = append(args, "--json", "@body")
			}
			testenv.Versus(b, "curl", call, func() {
				if out, err := curl.command(args...).CombinedOutput(); err != nil {
					b.Fatalf("%v: %.200s", err, out)
				}
			})
		})
	}
}
