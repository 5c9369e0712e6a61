package search

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"unicode/utf16"
)

const (
	public  = "http://site.example/page"
	scraped = `{"success":true,"data":{"markdown":"from the cloud","metadata":{"title":"T","statusCode":200}}}`
	shell   = `<html><div id=app></div><script src=app.js></script>`
)

func TestWhenACloudReaderIsUsed(t *testing.T) {
	refuses := answers(403, "")
	const private, short = "http://private.example/", shell + "<p>We have moved to the third floor."
	named, open := Options{Engine: Firecrawl}, Options{AllowPrivate: true}
	for name, c := range map[string]struct {
		page       http.HandlerFunc
		url        string
		options    Options
		cloud      string // how the user set Firecrawl up; "" means with a key
		path, says string
	}{
		"a plain page":                {page: answers(200, "<p>text"), path: "local"},
		"even if it is preferred":     {page: answers(200, "<p>text"), cloud: "preferred", path: "local"},
		"a page that needs a browser": {page: answers(200, shell), path: "local! firecrawl", says: "needs a browser"},
		"a site that refuses scripts": {page: refuses, path: "local! firecrawl", says: "403"},
		"a site's rate limit":         {page: answers(429, "quota", "Retry-After: 999"), path: "local! firecrawl"},
		"a missing page":              {page: answers(404, ""), path: "local!", says: "404"},
		"a binary":                    {page: answers(200, "\x00\x01"), path: "local!", says: "binary"},
		"a redirect loop":             {page: answers(302, "", "Location: /page"), path: "local!", says: "redirects"},
		"a query string":              {page: refuses, url: public + "?token=1", path: "local!", says: "query string"},
		"unless the reader is named":  {url: public + "?id=1", options: named, cloud: "not at all", path: "firecrawl"},
		"a short page, and no cloud":  {page: answers(200, short), cloud: "not at all", path: "local", says: "scripts were not run"},
		"a placeholder, and no cloud": {page: answers(200, shell+"Loading…"), cloud: "not at all", path: "local!", says: "needs a browser"},
		"a private host":              {url: private, path: "local!", says: "--allow-private-network"},
		"a redirect to one":           {page: answers(302, "", "Location: "+private), path: "local!", says: "hosts-file"},
		"one that is allowed":         {page: refuses, url: private, options: open, path: "local!", says: "private network"},
		"even if the reader is named": {url: "http://wiki.internal/", options: named, path: "firecrawl!", says: "private network"},
		"localhost, when allowed":     {page: answers(200, "text"), url: "http://localhost/", options: open, path: "local", says: "guard was"},
		"a name that is unknown here": {url: "http://intranet.example/plans", path: "local!", says: "does not resolve"},
		"a reader that is not set up": {page: refuses, cloud: "not at all", path: "local!", says: "--engine firecrawl"},
		"a search result":             {page: refuses, url: public + "?found", cloud: "not at all", path: "local! firecrawl"},
		"a reader that is preferred":  {page: refuses, cloud: "preferred", path: "local! firecrawl"},
		"a reader that is enabled":    {page: refuses, cloud: "enabled", path: "local! firecrawl"},
		"keyless-fetch is on":         {page: refuses, cloud: "keyless-fetch", path: "local! firecrawl"},
		"keyless-fetch is off":        {page: refuses, url: public + "?found", cloud: "no keyless-fetch", path: "local!"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.site(c.page)
			w.api(Tavily, key, finds(public+"?found"))
			w.search(Query{})
			cloud := w.api(Firecrawl, "", answers(200, scraped))
			settings := map[string]EngineSettings{
				"": {APIKey: key}, "enabled": {Enabled: new(true)},
				"keyless-fetch": {KeylessFetch: new(true)}, "no keyless-fetch": {KeylessFetch: new(false)},
			}[c.cloud]
			settings.BaseURL = cloud.URL
			w.Settings.Engines[Firecrawl] = settings
			if c.cloud == "preferred" {
				w.Settings.Engine = Firecrawl
			}

			result, err := w.Fetch(t.Context(), Request{URL: cmp.Or(c.url, public) + "#fragment", Options: c.options})
			if failure, ok := errors.AsType[*Failure](err); ok {
				wantPath(t, failure.Attempts, c.path)
				wantIn(t, fmt.Sprint(err, failure.Warnings), c.says)
			} else {
				must(t, err)
				wantPath(t, result.Results[0].Attempts, c.path)
				wantIn(t, result.Results[0].Notes(), c.says)
			}
			told := len(cloud.got()) > 0
			if told != strings.HasSuffix(c.path, Firecrawl) || len(w.Cooldowns.List()) > 0 {
				t.Fatalf("the cloud was told: %v; cooldowns: %v", told, w.Cooldowns.List())
			}
			if told {
				wantIn(t, cloud.got()[0].body, `"maxAge":0`, `"storeInCache":false`, `"skipTlsVerification":false`)
				wantNotIn(t, cloud.got()[0].body, "fragment")
			}
		})
	}
}

func TestCloudReadersInTurn(t *testing.T) {
	w := newWorld(t)
	w.site(answers(503, ""))
	w.api(Firecrawl, key, answers(200, strings.Replace(scraped, "200", "503", 1)))
	noted := w.program(Antigravity, prints(`{"structured_output":{"summary":"S","content":"text","uncertainty":[]}}`))
	e := w.fetch(Request{URL: public})
	wantPath(t, e.Attempts, "local! firecrawl! antigravity-cli")
	wantIn(t, noted("args"), "URL: "+public)
	if e.Content != "text" || e.Links == nil {
		t.Errorf("%+v", e.Reading)
	}
}

func TestLongPage(t *testing.T) {
	source := "<title>Manual</title><main><pre>code</pre>"
	for i := range 300 {
		words, label := strings.Repeat("Words 🙂 here. ", 10), strings.Repeat("link ", 30)
		source += fmt.Sprintf(`<h2>Part %d</h2><p>%s<a href="/%[1]d">%[3]s</a>`, i, words, label)
	}
	w := newWorld(t)
	w.site(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			http.Redirect(rw, r, "/moved", http.StatusMovedPermanently)
			return
		}
		answers(200, source+`<h2>Timeouts</h2><p>Set a <a href="/deadline">deadline</a>.`)(rw, r)
	})
	whole := w.fetch(Request{URL: public})
	wantIn(t, whole.Warnings, "redirected to http://site.example/moved")
	if whole.Summary != "Manual (HTTP 200)" || whole.NextOffset != 0 ||
		len(whole.Links) != maxLinks || len([]rune(whole.Links[0].Text)) != 100 {
		t.Errorf("%s, %d, %v", whole.Summary, whole.NextOffset, whole.Links)
	}

	joined := ""
	for offset, more := 0, true; more; more = offset > 0 {
		e := w.fetch(Request{URL: public, Offset: offset, MaxChars: DefaultMaxChars})
		if len(utf16.Encode([]rune(e.Content))) > DefaultMaxChars || !strings.Contains(e.Content, e.Links[0].URL) {
			t.Errorf("the part at %d is too long, or has other links", offset)
		}
		joined, offset = joined+e.Content, e.NextOffset
	}
	if joined != whole.Content || len(joined) < 2*DefaultMaxChars {
		t.Errorf("the parts make %d bytes of %d", len(joined), len(whole.Content))
	}

	focused := w.fetch(Request{URL: public, Focus: "how to set a timeout", MaxChars: DefaultMaxChars})
	if focused.Content != "## Timeouts\n\nSet a [deadline](http://site.example/deadline)." || len(focused.Links) != 1 {
		t.Errorf("%+v", focused.Reading)
	}
	wantIn(t, w.fetch(Request{URL: public, Focus: "zebra", MaxChars: 10}).Warnings, "focus was not applied", "continue with offset 10")
	_, err := w.Fetch(t.Context(), Request{URL: public, Offset: 1e7})
	wantIn(t, err, "past the end")
}
