package search

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestFailover(t *testing.T) {
	stalls := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, `{"data":`)
		w.(http.Flusher).Flush()
		hangs(w, r)
	}
	for name, c := range map[string]struct {
		first http.HandlerFunc
		error string
		cools bool
	}{
		"the body stalls":              {stalls, "timed out", false},
		"a rate limit with a wait":     {answers(429, "slow down", "Retry-After: 600"), "HTTP 429", true},
		"no credit":                    {answers(402, "{}"), "HTTP 402", true},
		"a load balancer's error page": {answers(502, "<h1>load balancer</h1>"+strings.Repeat("x ", 25000)), "HTTP 502", false},
		"no results":                   {finds(), "no results", false},
		"a failure with HTTP 200":      {answers(200, `{"success":false,"error":"it broke"}`), "it broke", false},
		"a sign-in page":               {answers(200, "<p>Sign in to the wifi"), "not the JSON expected", false},
		"JSON of another kind":         {answers(200, `{}`), "no list of results", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.api(Firecrawl, "", c.first)
			w.api(Tavily, key, finds(hit))
			var q Query
			if c.error == "timed out" {
				q.Timeout = 2 * time.Second
			}
			e := w.search(q)
			wantPath(t, e.Attempts, "firecrawl! tavily")
			wantIn(t, e.Warnings, "fell back to tavily", c.error)
			if data, _ := json.Marshal(e); len(data) > 2000 || (len(w.Cooldowns.List()) > 0) != c.cools {
				t.Errorf("%d bytes, cooldowns %v", len(data), w.Cooldowns.List())
			}
			if c.cools {
				e = w.search(q)
				wantPath(t, e.Attempts, "tavily")
				wantIn(t, e.Warnings, "firecrawl is cooling")
			}
		})
	}
}

func TestWaitsForTheOnlyEngine(t *testing.T) {
	w := newWorld(t)
	var asked atomic.Bool
	m := w.api(Firecrawl, "", func(rw http.ResponseWriter, r *http.Request) {
		if asked.Swap(true) {
			finds(hit)(rw, r)
		} else {
			answers(429, "", "Retry-After: 0.05")(rw, r)
		}
	})
	wantPath(t, w.search(Query{}).Attempts, "firecrawl! firecrawl")
	if _, sent := m.got()[0].Header["Authorization"]; sent {
		t.Error("a keyless request has an Authorization header")
	}
}

func TestKeyRotation(t *testing.T) {
	w := newWorld(t)
	handler := func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") == "spent-key" {
			answers(402, `{"error":"no"}`)(rw, r)
		} else {
			finds(hit)(rw, r)
		}
	}
	w.api(Exa, "spent-key, good-key", handler)
	e := w.search(Query{})
	wantPath(t, e.Attempts, "exa#0! exa#1")
	wantIn(t, e.Warnings, "from key 1 to key 2")
	wantPath(t, w.search(Query{}).Attempts, "exa#1")

	// A new key in the spent one's place starts afresh.
	w.api(Exa, "new-key,good-key", handler)
	wantPath(t, w.search(Query{}).Attempts, "exa#0")
}

func TestNoResultsAnywhereIsAnAnswer(t *testing.T) {
	w := newWorld(t)
	w.api(Firecrawl, "", finds())
	w.api(Tavily, key, answers(400, "bad"))
	e := w.search(Query{})
	wantPath(t, e.Attempts, "firecrawl tavily!")
	if e.Status != OK || e.Items == nil || len(e.Items) > 0 || len(e.Uncertainty) != 1 {
		t.Errorf("%+v", e)
	}
	wantIn(t, e.Warnings, "tavily", "HTTP 400")
	wantNotIn(t, e.Warnings, "fell back to firecrawl")
}

func TestTheLastResortHidesNoFailure(t *testing.T) {
	w := newWorld(t)
	w.api(StackExchange, "", finds())
	wantPath(t, w.search(Query{}).Attempts, "stackexchange")
	w.api(Firecrawl, "", finds())
	wantPath(t, w.search(Query{}).Attempts, "firecrawl stackexchange!")
	w.api(Firecrawl, "", answers(402, "out of credits"))
	_, err := w.Search(t.Context(), Query{Text: "the weather"})
	wantIn(t, err, "out of credits")
}

func TestRouting(t *testing.T) {
	off := false
	for name, c := range map[string]struct {
		preferred, disabled, only string
		path, warning             string
	}{
		"automatic":                {path: "firecrawl! tavily! exa! brave! stackexchange"},
		"preferred":                {preferred: "Brave", path: "brave! firecrawl! tavily! exa! stackexchange"},
		"preferred but not set up": {preferred: "custom", path: "custom! firecrawl! tavily! exa! brave! stackexchange", warning: "no address"},
		"preferred but disabled":   {preferred: Exa, disabled: Exa, path: "firecrawl! tavily! brave! stackexchange", warning: "exa is disabled"},
		"preferred but unknown":    {preferred: "bing", path: "firecrawl! tavily! exa! brave! stackexchange", warning: `"bing" is unknown`},
		"named though disabled":    {only: StackExchange, disabled: StackExchange, path: "stackexchange"},
		"named, and no other":      {only: Exa, path: "exa!"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for _, engine := range []string{Firecrawl, Tavily, Exa, Brave} {
				w.api(engine, key, answers(400, "no"))
			}
			w.api(StackExchange, key, finds(hit))
			w.enable(Custom, EngineSettings{})
			settings := w.Settings.Engines[c.disabled]
			settings.Enabled = &off
			w.Settings.Engines[c.disabled], w.Settings.Engine = settings, c.preferred

			result, err := w.Search(t.Context(), Query{Text: "q", Options: Options{Engine: c.only}})
			if failure, ok := errors.AsType[*Failure](err); ok {
				wantPath(t, failure.Attempts, c.path)
				return
			}
			must(t, err)
			wantPath(t, result.Results[0].Attempts, c.path)
			wantIn(t, result.Results[0].Warnings, c.warning)
		})
	}
}

func TestHedging(t *testing.T) {
	t.Run("the next engine overtakes a slow one", func(t *testing.T) {
		w := newWorld(t)
		w.HedgeAfter = time.Millisecond
		w.api(Firecrawl, "", hangs)
		w.api(Tavily, key, finds(hit))
		e := w.search(Query{})
		wantPath(t, e.Attempts, "firecrawl! tavily")
		wantIn(t, e.Warnings, "answered sooner")
	})
	t.Run("an empty answer does not win", func(t *testing.T) {
		w := newWorld(t)
		w.HedgeAfter = time.Millisecond
		emptied := make(chan struct{})
		w.api(Firecrawl, "", func(rw http.ResponseWriter, r *http.Request) { <-emptied; finds(hit)(rw, r) })
		release := sync.OnceFunc(func() { close(emptied) })
		w.api(Tavily, key, func(rw http.ResponseWriter, r *http.Request) { finds()(rw, r); release() })
		if e := w.search(Query{}); *e.Engine != Firecrawl || len(e.Items) != 1 {
			t.Errorf("%+v", e)
		}
	})
	t.Run("a preferred engine is waited for", func(t *testing.T) {
		w := newWorld(t)
		w.HedgeAfter, w.Settings.Engine = time.Nanosecond, Exa
		w.api(Exa, key, finds(hit))
		other := w.api(Firecrawl, "", finds(hit))
		wantPath(t, w.search(Query{}).Attempts, "exa")
		if len(other.got()) > 0 {
			t.Error("the query went to another engine too")
		}
	})
	t.Run("an engine that runs a model has longer", func(t *testing.T) {
		w := newWorld(t)
		w.HedgeAfter = 50 * time.Millisecond
		w.program(Antigravity, "sleep 60")
		w.api(Tavily, key, finds(hit))
		start := time.Now()
		wantPath(t, w.search(Query{}).Attempts, "antigravity-cli! tavily")
		if time.Since(start) < slowFactor*w.HedgeAfter {
			t.Error("it was hedged early")
		}
	})
}

func TestResultsAreSifted(t *testing.T) {
	q := Query{Text: "q", Sites: []string{"a.example,b.example", "Bücher.example"}, Since: "2026-01-01", MaxResults: 5}
	must(t, q.normalize(time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)))
	var got []string
	for _, item := range q.sift([]Item{
		{URL: "https://a.example/x"}, {URL: "http://www.A.example/x/?utm_source=y#z"}, {URL: "https://a.example/x?page=2"},
		{URL: "javascript:alert(1)"}, {URL: ""}, {URL: "https://nota.example/"},
		{URL: "https://b.example/old", PublishedAt: "Tue, 02 Dec 2025 10:00:00 GMT"},
		{URL: "https://b.example/new", PublishedAt: "2026-01-01T00:00:00Z"},
		{URL: "https://docs.b.example/", PublishedAt: "last spring"}, {URL: "https://xn--bcher-kva.example/"},
		{URL: "https://b.example/surplus"},
	}) {
		got = append(got, item.URL)
	}
	want := []string{
		"https://a.example/x", "https://a.example/x?page=2", "https://b.example/new", "https://docs.b.example/", "https://xn--bcher-kva.example/",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSince(t *testing.T) {
	now := time.Date(2026, 6, 15, 12, 0, 0, 0, time.UTC)
	for since, want := range map[string]string{
		"day": "2026-06-14", "24h": "2026-06-14", "10d": "2026-06-05", "2 weeks": "2026-06-01", "month": "2026-05-15", "1y": "2025-06-15",
		"2026-01-31": "2026-01-31", "2027-01-01": "", "5": "", "0d": "", "-1d": "", "soon": "", "99999999999999999999d": "",
	} {
		got, err := parseSince(since, now)
		if (err != nil) != (want == "") || err == nil && got.Format(time.DateOnly) != want {
			t.Errorf("%q: %v, %v", since, got, err)
		}
	}
}

func TestAboutX(t *testing.T) {
	for want, queries := range map[bool][]string{
		true: {
			"reactions on X", "what are people saying on x about Go?", "Twitter outage", "latest tweets by nasa", "who tweeted this",
			"nasa on x.com",
			"X posts about Rust", "x thread on generics", "trending on X today", "on X, who likes Zig",
			"推特上的反应", "在 X 上的讨论", "X平台热点",
			"best takes on X re Go", "drama on X Elon Musk",
		},
		false: {
			"vim clipboard on X server", "labels on x-axis", "ticks on x axis", "wayland on X.org", "run it on X11", "on x86",
			"netflix.com", "xbox users",
			"Mac OS X users", "y depends on x", "tweeter speaker", "linux平台", "twitter bootstrap grid", "solve for x",
			"emacs on X windows",
		},
	} {
		for _, query := range queries {
			if AboutX(query) != want {
				t.Errorf("%q: want %v", query, want)
			}
		}
	}
}

func TestSources(t *testing.T) {
	const posts = `{"structuredOutput":{"summary":"S","items":[{"title":"P","url":"https://x.com/a/1","snippet":""}],"uncertainty":[]}}`
	for name, c := range map[string]struct {
		grok, text, sources, only string
		want                      string // each entry as requested>source:status
		webSearches               int
	}{
		"the web by default":        {grok: prints(posts), text: "go", want: "web>web:ok", webSearches: 1},
		"X by the query":            {grok: prints(posts), text: "go on X", want: "x>x:ok"},
		"X by the engine":           {grok: prints(posts), text: "go", only: "grok", want: "x>x:ok"},
		"the flag beats the query":  {grok: prints(posts), text: "go on X", sources: "web", want: "web>web:ok", webSearches: 1},
		"both, in the order asked":  {grok: prints(posts), sources: "x, WEB", want: "x>x:ok web>web:ok", webSearches: 1},
		"no grok":                   {sources: "x", want: "x>web:degraded", webSearches: 1},
		"no grok, both":             {sources: "web,x", want: "web>web:ok x>x:unavailable", webSearches: 1},
		"grok fails":                {grok: "exit 1", sources: "x", want: "x>web:degraded", webSearches: 1},
		"grok fails, both":          {grok: "exit 1", sources: "web,x", want: "web>web:ok x>web:degraded", webSearches: 1},
		"a web engine named, for X": {grok: prints(posts), sources: "x", only: Tavily, want: "x>web:degraded", webSearches: 1},
		"grok named, and it fails":  {grok: "exit 1", only: Grok},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			web := w.api(Tavily, key, finds(hit))
			if c.grok != "" {
				w.program(Grok, c.grok)
			}
			var got []string
			result, err := w.Search(t.Context(), Query{Text: "about " + c.text, Sources: c.sources, Options: Options{Engine: c.only}})
			if err == nil {
				for _, e := range result.Results {
					got = append(got, e.RequestedSource+">"+e.Source+":"+e.Status)
					if e.Status != OK {
						wantIn(t, e.Warnings, "X")
					}
				}
				wantIn(t, result.Markdown(), "](https://")
			}
			if strings.Join(got, " ") != c.want || len(web.got()) != c.webSearches {
				t.Errorf("%q after %d web searches", got, len(web.got()))
			}
		})
	}
}

func TestMarkdownKeepsResultsAsText(t *testing.T) {
	w := newWorld(t)
	w.api(Tavily, key, answers(200, `{"answer":"# So <b>","results":[{"title":"a](x) b","url":"https://a.example/(1)",`+
		`"content":"![c](d)\n\ne","published_date":"2026-01-02T10:00:00Z"}]}`))
	result, err := w.Search(t.Context(), Query{Text: "why *p"})
	must(t, err)
	wantIn(t, result.Markdown(), `# why \*p`, `\# So \<b>`, `1. [a\](x) b](https://a.example/%281%29) (2026-01-02)`, `   !\[c\](d) e`)
}

func FuzzQuery(f *testing.F) {
	f.Add("news on X", "go.dev", "10d", "https://go.dev/?a#/b")
	f.Add("{", "*.a, b/c", "2026-01-01", `x {"summary":"","items":[]} {`)
	f.Fuzz(func(t *testing.T, text, site, since, reply string) {
		lastReport(reply)
		q := Query{Text: text, Sites: []string{site}, Since: since}
		if err := q.normalize(time.Now()); err != nil {
			if !errors.Is(err, ErrUsage) {
				t.Fatal(err)
			}
			return
		}
		AboutX(text)
		if strings.ContainsAny(strings.Join(q.Sites, ""), " \"()\n") {
			t.Errorf("the sites %q could change the query", q.Sites)
		}
		if items := q.sift([]Item{{URL: reply, PublishedAt: since}, {URL: reply}}); len(items) > 1 {
			t.Errorf("kept twice: %v", items)
		}
	})
}
