package search

import (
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
	refuses, off := answers(403, ""), false
	for name, c := range map[string]struct {
		page       http.HandlerFunc
		req        Request
		settings   func(*Settings)
		path, says string
	}{
		"a plain page":                {page: answers(200, "<p>text"), path: "local"},
		"even if it is preferred":     {page: answers(200, "<p>text"), settings: func(s *Settings) { s.Engine = Firecrawl }, path: "local"},
		"a page that needs a browser": {page: answers(200, shell), path: "local! firecrawl", says: "needs a browser"},
		"a site that refuses scripts": {page: refuses, path: "local! firecrawl", says: "403"},
		"a site's rate limit":         {page: answers(429, "quota", "Retry-After: 999"), path: "local! firecrawl"},
		"a missing page":              {page: answers(404, ""), path: "local!", says: "404"},
		"a binary":                    {page: answers(200, "\x00\x01"), path: "local!", says: "binary"},
		"a redirect loop":             {page: answers(302, "", "Location: /page"), path: "local!", says: "redirects"},
		"a query string":              {page: refuses, req: Request{URL: public + "?token=1"}, path: "local!", says: "query string"},
		"unless the reader is named":  {req: Request{URL: public + "?id=1", Options: Options{Engine: Firecrawl}}, path: "firecrawl"},
		"a little text, and no cloud": {page: answers(200, shell+"Loading"), req: Request{URL: public + "?a"}, path: "local", says: "very little text"},
		"no text, and no cloud":       {page: answers(200, shell), req: Request{URL: public + "?a"}, path: "local!", says: "needs a browser"},
		"a private host":              {req: Request{URL: "http://private.example/"}, path: "local!", says: "--allow-private-network"},
		"a redirect to one":           {page: answers(302, "", "Location: http://private.example/"), path: "local!", says: "hosts-file"},
		"one that is allowed":         {page: refuses, req: Request{URL: "http://private.example/", AllowPrivate: true}, path: "local!", says: "private network"},
		"even if the reader is named": {req: Request{URL: "http://wiki.internal/", Options: Options{Engine: Firecrawl}}, path: "firecrawl!", says: "private network"},
		"localhost, when allowed":     {page: answers(200, "text"), req: Request{URL: "http://localhost/", AllowPrivate: true}, path: "local", says: "guard was off"},
		"keyless-fetch is off": {page: refuses, path: "local!", settings: func(s *Settings) {
			s.Engines[Firecrawl] = EngineSettings{BaseURL: s.Engines[Firecrawl].BaseURL, KeylessFetch: &off}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.site(c.page)
			cloud := w.api(Firecrawl, "", answers(200, scraped))
			if c.settings != nil {
				c.settings(&w.Settings)
			}
			if c.req.URL == "" {
				c.req.URL = public + "#fragment"
			}
			result, err := w.Fetch(t.Context(), c.req)
			if failure, ok := errors.AsType[*Failure](err); ok {
				wantPath(t, failure.Attempts, c.path)
				wantIn(t, fmt.Sprint(err, failure.Warnings), c.says)
			} else {
				must(t, err)
				wantPath(t, result.Results[0].Attempts, c.path)
				wantIn(t, result.Results[0].Notes(), c.says)
			}
			if told := len(cloud.got()) > 0; told != strings.HasSuffix(c.path, Firecrawl) || len(w.Cooldowns.List()) > 0 {
				t.Errorf("the cloud was told: %v; cooldowns: %v", told, w.Cooldowns.List())
			} else if told {
				wantIn(t, cloud.got()[0].body, `"maxAge":0`, `"storeInCache":false`, `"skipTlsVerification":false`)
				wantNotIn(t, cloud.got()[0].body, "fragment")
			}
		})
	}
}

func TestCloudReadersInTurn(t *testing.T) {
	w := newWorld(t)
	w.site(answers(503, ""))
	w.api(Firecrawl, "", answers(200, strings.Replace(scraped, "200", "503", 1)))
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
		source += fmt.Sprintf(`<h2>Part %d</h2><p>%s<a href="/%[1]d">%s</a>`, i, strings.Repeat("Words 🙂 here. ", 10), strings.Repeat("link ", 30))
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
	if whole.Summary != "Manual (HTTP 200)" || whole.NextOffset != 0 || len(whole.Links) != maxLinks || len([]rune(whole.Links[0].Text)) != 100 {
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
