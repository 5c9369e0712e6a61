package search

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pillion/engines/failover"
)

func TestWhoHearsAQuery(t *testing.T) {
	// An engine is written as its name, with "=key", "=enabled" or "=preferred" if the user set it so.
	for engines, want := range map[string]string{
		"firecrawl tavily stackexchange":                "firecrawl! tavily! stackexchange!",
		"firecrawl tavily exa=key stackexchange":        "firecrawl! exa! tavily! stackexchange!",
		"firecrawl tavily=key exa=key":                  "firecrawl! tavily! exa!",
		"firecrawl tavily searxng stackexchange":        "searxng!",
		"firecrawl tavily custom=preferred":             "custom!",
		"firecrawl tavily exa=key searxng":              "searxng! exa!",
		"firecrawl=enabled tavily searxng":              "searxng! firecrawl!",
		"firecrawl tavily=preferred searxng":            "tavily! searxng!",
		"firecrawl exa=key searxng=preferred brave=key": "searxng! exa! brave!",
	} {
		t.Run(engines, func(t *testing.T) {
			w := newWorld(t)
			for engine := range strings.FieldsSeq(engines) {
				name, how, _ := strings.Cut(engine, "=")
				settings := map[string]EngineSettings{"key": {APIKey: key}, "enabled": {Enabled: new(true)}}[how]
				settings.BaseURL = newMock(t, answers(400, "no")).URL
				w.enable(name, settings)
				if how == "preferred" {
					w.Settings.Engine = name
				}
			}
			_, err := w.Search(t.Context(), Query{Text: "q"})
			failure, ok := errors.AsType[*Failure](err)
			if !ok {
				t.Fatal(err)
			}
			wantPath(t, failure.Attempts, want)
		})
	}
}

func TestOwnEngineIsWaitedForAndStaysFirst(t *testing.T) {
	w := newWorld(t)
	w.HedgeAfter = time.Nanosecond
	w.api(SearXNG, "", finds(hit))
	hosted := w.api(Exa, key, finds(hit))
	must(t, w.Cooldowns.Set(SearXNG, "", time.Hour, "busy"))
	wantPath(t, w.search(Query{}).Attempts, "searxng")
	if len(hosted.got()) > 0 || w.Found.has(hit) {
		t.Error("the query went to a vendor, or its result counts as public")
	}
}

func TestNoVendorFollowsOwnFirecrawl(t *testing.T) {
	w := newWorld(t)
	w.api(Firecrawl, "", finds())
	w.enable(Tavily, EngineSettings{})
	if engines := w.route(RoleSearch).engines; len(engines) != 1 || engines[0].name != Firecrawl {
		t.Errorf("the route is %+v", engines)
	}
}

func TestProgramsOnThePath(t *testing.T) {
	w := newWorld(t)
	const envelope = `{"structured_output":` + goodReport + `,"structuredOutput":` + goodReport + `}`
	noted := w.program(Antigravity, prints(envelope))
	script, dir := w.Settings.Engines[Antigravity].Bin, t.TempDir()
	must(t, errors.Join(os.Symlink(script, filepath.Join(dir, "agy")), os.Symlink(script, filepath.Join(dir, "grok"))))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	w.enable(Antigravity, EngineSettings{})
	w.enable(Grok, EngineSettings{})
	w.api(Firecrawl, "", answers(402, "out of credits"))

	if _, err := w.Search(t.Context(), Query{Text: "q"}); err == nil || noted("args") != "" {
		t.Fatalf("agy ran though nobody named it: %v", err)
	}
	wantPath(t, w.search(Query{Options: Options{Engine: "agy"}}).Attempts, "antigravity-cli")
	wantPath(t, w.search(Query{Text: "news on X"}).Attempts, "grok-cli")

	w.api(SearXNG, "", finds(hit))
	wantPath(t, w.search(Query{Text: "our twitter login"}).Attempts, "searxng")
	wantPath(t, w.search(Query{Sources: X}).Attempts, "grok-cli")
}

func TestKeylessTavily(t *testing.T) {
	w := newWorld(t)
	w.api(Firecrawl, "", answers(403, `{"error":"Your IP address looks suspicious."}`))
	m := w.api(Tavily, "", finds(hit))
	wantPath(t, w.search(Query{}).Attempts, "firecrawl! tavily")
	if header := m.got()[0].Header; header.Get("X-Tavily-Access-Mode") != "keyless" || header["Authorization"] != nil {
		t.Errorf("the headers are %v", header)
	}

	w.api(Tavily, "", answers(429, `{"error":{"code":"keyless_limit","message":"Used up.","retry_after_seconds":7200}}`))
	_, err := w.Search(t.Context(), Query{Text: "q"})
	wantIn(t, err, "Used up.", "TAVILY_API_KEY", "FIRECRAWL_API_KEY")
	record, _ := failover.Find(w.Cooldowns.List(), Tavily, "")
	if time.Until(record.Until).Round(time.Hour) != 2*time.Hour {
		t.Errorf("the cooldown is %+v", record)
	}
}

func TestSearXNG(t *testing.T) {
	w := newWorld(t)
	serve := func(unresponsive string) *mock {
		return w.api(SearXNG, "", func(rw http.ResponseWriter, r *http.Request) {
			const general = `"enabled":true,"categories":["general"]`
			answers(200, map[string]string{
				"/search": `{"results":[],"unresponsive_engines":` + unresponsive + `}`,
				"/config": `{"engines":[{"name":"a",` + general + `},{"name":"b",` + general + `},{"name":"c","categories":["general"]}]}`,
			}[r.URL.Path])(rw, r)
		})
	}
	m := serve(`[["a","Suspended: too many requests"]]`)
	wantIn(t, w.search(Query{Text: "kotlin !! css :is x <5 a!b"}).Uncertainty, "Suspended", "No results")
	if got := m.got()[0].FormValue("q"); got != `kotlin "!!" css ":is" x "<5" a!b` {
		t.Errorf("the query is %s", got)
	}
	serve(`[["a","timeout"],["b","timeout"]]`)
	_, err := w.Search(t.Context(), Query{Text: "q"})
	wantIn(t, err, "did not answer")
}

func TestReadingTheTopPages(t *testing.T) {
	w := newWorld(t)
	var arrived sync.WaitGroup
	arrived.Add(3)
	site := w.site(func(rw http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait() // so no page is served unless all are asked for side by side
		if r.URL.Path == "/gone" {
			http.NotFound(rw, r)
			return
		}
		answers(200, "<html><main><h2>Install</h2><p>Get it.<h2>Timeouts</h2><pre>wait("+r.URL.Path+")</pre>")(rw, r)
	})
	const at = "http://site.example"
	w.api(Tavily, key, finds(at+"/a", at+"/gone", "http://private.example/x", at+"/b", at+"/unread"))
	result, err := w.Search(t.Context(), Query{Text: "timeout", Read: 4})
	must(t, err)
	items := result.Results[0].Items
	if items[0].Content != "## Timeouts\n\n```\nwait(/a)\n```" || items[4].Content != "" || len(site.got()) != 3 {
		t.Errorf("%+v", items)
	}
	wantIn(t, items[1].ReadError, "404")
	wantIn(t, items[2].ReadError, "private address")
	wantIn(t, result.Markdown(), "wait(/b)", "Not read: ")

	_, err = w.Search(t.Context(), Query{Text: "q", Read: MaxRead + 1})
	wantIn(t, err, "up to 10 pages")
}
