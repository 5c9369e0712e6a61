package lsp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
	"pillion/lsp/lsptest"
)

func TestAnAnswerTakesAFollowUpEvenAfterARestart(t *testing.T) {
	w := newWorld(t, files{"a.go": "// pillion: why one?\none\n"}, llmtest.Text("Because ", "it is first."),
		llmtest.Calls(replace("a.go", "\none", "\ntwo")))
	e := w.edit(lsptest.Helix(), "a.go")
	first := e.Done(e.Pick("a.go", e.Cursor("a.go", "why"), "Run"))
	e.Diagnostic("a.go", "Answer ready: Because it is first.")
	wantIn(t, e.Actions("a.go", e.Cursor("a.go", "why"))[0].Title, "Open the answer")
	e.Pick("a.go", e.Cursor("a.go", "why"), "Open the answer")
	answer := e.Shown().Path
	wantIn(t, e.Text(answer), "# why one?\n\nBecause it is first.\n")
	e.Await("the marker to go", func() bool { return e.Diagnostics("a.go") == nil })
	e.Do("pillion.open")
	wantEqual(t, "the latest document", e.Shown().Path, answer)
	e.Disconnect()

	e = w.edit(lsptest.Helix(), answer)
	e.Splice(answer, len(e.Text(answer)), len(e.Text(answer)), "pillion: make it two\n")
	second := e.Done(e.Pick(answer, e.Cursor(answer, "make it two"), "Follow up: make it two"))
	wantEqual(t, "the session", second.Session, first.Session)
	wantIn(t, w.model.Wait(2).Body, "Because it is first.")
	e.Diagnostic(answer, "Proposal ready")
}

func TestAPlanIsRevisedAndRun(t *testing.T) {
	w := newWorld(t, files{"a.go": "// pillion plan: count on\none\n"},
		llmtest.Text("1. Write three."), llmtest.Text("1. Write two."), llmtest.Calls(replace("a.go", "\none", "\ntwo")))
	e := w.edit(lsptest.Neovim(), "a.go")
	e.Done(e.Pick("a.go", e.Cursor("a.go", "count"), "Plan"))
	e.Pick("a.go", e.Cursor("a.go", "count"), "Open the plan")
	plan := e.Shown().Path
	e.Type(plan, "three.\n", "three.\npillion: no, two\n")
	e.Done(e.Pick(plan, e.Cursor(plan, "no, two"), "Revise the plan"))
	e.Do("pillion.open")
	plan = e.Shown().Path
	for n := range 2 {
		if slices.Contains(w.model.Wait(n+1).ToolNames(), "fs_replace") {
			t.Errorf("planning request %d could edit", n+1)
		}
	}
	e.Done(e.Pick(plan, e.Cursor(plan, "Write two"), "Run the plan"))
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "the buffer", e.Text("a.go"), "two\n")
}

// web serves a search engine and a page, and returns the page's URL and the queries.
func (w *world) web() (page string, queries <-chan string) {
	asked := make(chan string, 16)
	var server *httptest.Server
	server = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/search":
			var body struct{ Query string }
			_ = json.NewDecoder(r.Body).Decode(&body)
			select {
			case asked <- body.Query:
			default:
			}
			fmt.Fprintf(rw, `{"results":[{"title":"Backing off","url":"%s/page","content":"Wait longer each time."}]}`, server.URL)
		case "/page":
			rw.Header().Set("Content-Type", "text/plain")
			fmt.Fprint(rw, "Double the wait after each failure.")
		default:
			http.NotFound(rw, r)
		}
	}))
	w.t.Cleanup(server.Close)
	w.searchAt(server.URL)
	return server.URL + "/page", asked
}

func (w *world) searchAt(url string) {
	w.setenv("PILLION_SEARCH_ENGINES=tavily,local", "TAVILY_API_KEY=tavily-test-key", "TAVILY_BASE_URL="+url)
	w.configure("search: {allow-private-network: true}\n")
}

func TestSearchAndRead(t *testing.T) {
	w := newWorld(t, files{"a.go": "// pillion search: go backoff\nretry(\n\tlater)\n"})
	page, queries := w.web()
	e := w.edit(lsptest.Helix(), "a.go")
	at := e.Cursor("a.go", "retry")
	problem := lsptest.Diagnostic{Range: at, Message: "undefined: retry\nmore detail"}
	for query, job := range map[string]func() string{
		"go backoff":          func() string { return e.Pick("a.go", e.Cursor("a.go", "backoff"), "Search the web: go backoff") },
		"retry( later)":       func() string { return e.Pick("a.go", e.Select("a.go", "retry(\n\tlater)"), "for the selection") },
		"go undefined: retry": func() string { return e.Pick("a.go", at, "for this error", problem) },
		"typed":               func() string { return e.Do("pillion.search", "typed") },
	} {
		id := e.Done(job()).ID
		wantEqual(t, "the query", <-queries, query)
		e.Do("pillion.open", id)
		wantIn(t, e.Text(e.Shown().Path), "Backing off", page)
	}

	e.Do("pillion.open")
	results := e.Shown().Path
	e.Done(e.Pick(results, e.Cursor(results, page), "Read http"))
	e.Pick(results, e.Cursor(results, page), "Open the page")
	doc := e.Shown().Path
	wantIn(t, e.Text(doc), "Double the wait")
	failed(t, e, e.Do("pillion.fetch", page+"/missing"), "404")

	w.model.Add(llmtest.Text("It doubles."))
	e.Splice(doc, 0, 0, "pillion: in short?\n")
	e.Done(e.Pick(doc, e.Cursor(doc, "in short"), "Follow up"))
	wantIn(t, w.model.Wait(1).Last().Text, "Double the wait")

	w.model.Add(llmtest.Calls(llmtest.Call("web_search", object{"query": "retry"})),
		llmtest.Calls(llmtest.Call("web_fetch", object{"url": page})),
		llmtest.Calls(replace("a.go", "retry(", "backoff(")))
	e.Do("pillion.review", e.Done(e.Pick("a.go", at, "Search and fix", problem)).Proposal)
	wantIn(t, e.Text(e.Shown().Path), "# Source: "+page)
}

func TestOpenWhenAsked(t *testing.T) {
	w := newWorld(t, nil, llmtest.Text("Here."))
	e := w.edit(lsptest.VSCode())
	job := e.Done(e.Do("pillion.ask", object{"prompt": "where?", "open": true}))
	wantEqual(t, "the document", e.Shown().Path, lsptest.Path(job.Document))
}

// eyes sets up a vision provider that sees a login form in everything.
func (w *world) eyes() *llmtest.Server {
	provider := llmtest.New(w.t, llmtest.Always(llmtest.Text(visiontest.Answer)))
	w.configure("vision: {providers: {openai: {base-url: '" + provider.URL + "/v1', model: m, api-key: vision-test-key}}}\n")
	return provider
}

func TestImages(t *testing.T) {
	const page = "# Title\n\n![](img/login.png)\n\n<!-- pillion: build img/login.png, not missing.png -->\n\nend\n"
	w := newWorld(t, files{"docs/a.md": page, "docs/img/login.png": string(visiontest.PNG(visiontest.Screenshot(320, 200, "Sign in")))})
	w.eyes()
	e := w.edit(lsptest.Neovim(), "docs/a.md")
	at := e.Cursor("docs/a.md", "img/login")

	wantIn(t, read(t, lsptest.Path(e.Done(e.Pick("docs/a.md", at, "Describe login.png")).Document)), "A login form.")
	wantIn(t, read(t, lsptest.Path(e.Done(e.Do("pillion.see", w.uri("docs/img/login.png"))).Document)), "A login form.")
	failed(t, e, e.Do("pillion.see", "missing.png"), "missing.png")

	for _, c := range []struct{ cursor, action, old, text string }{
		{"img/login", "Write alt text", "![]", "![A login form.]"},
		{"img/login", "Insert the text", "png)\n", "png)\nSign in\nEmail\n"},
		{"build", "Insert the text", "<!-- pillion: build img/login.png, not missing.png -->", "Sign in\nEmail"},
	} {
		e.Done(e.Pick("docs/a.md", e.Cursor("docs/a.md", c.cursor), c.action))
		wantEqual(t, "before it is accepted", e.Text("docs/a.md"), page)
		e.Done(e.Do("pillion.accept"))
		wantEqual(t, c.action, e.Text("docs/a.md"), strings.Replace(page, c.old, c.text, 1))
		e.Done(e.Do("pillion.undo"))
		e.Done(e.Do("pillion.reject"))
	}

	for n, c := range [][2]string{{"img/login", "Build this"}, {"build", "Run"}} {
		w.model.Add(llmtest.Text("Built."))
		e.Done(e.Pick("docs/a.md", e.Cursor("docs/a.md", c[0]), c[1]))
		if m := w.model.Wait(n + 1).Last(); len(m.Images) != 1 && !strings.Contains(m.Text, "A login form.") {
			t.Errorf("%s sent no picture: %s", c[1], m.Text)
		}
	}
}

func TestAnUnreadableImageThatAPromptOnlyNamesDoesNotStopIt(t *testing.T) {
	w := newWorld(t, files{"a.md": "<!-- pillion: link to logo.png here -->\n", "logo.png": "version https://git-lfs.github.com/spec/v1\n"})
	e := w.edit(lsptest.Helix(), "a.md")
	w.model.Add(llmtest.Text("Linked."))
	e.Done(e.Pick("a.md", e.Cursor("a.md", "link"), "Run"))
	wantIn(t, w.model.Wait(1).Last().Text, "An image was left out", "Git LFS")
	failed(t, e, e.Pick("a.md", e.Cursor("a.md", "link"), "Build this"), "Git LFS")
}
