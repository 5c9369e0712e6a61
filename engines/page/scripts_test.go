package page

import (
	"net/http"
	"strings"
	"testing"
)

func TestNeedsBrowser(t *testing.T) {
	const script = `<script src=app.js></script>`
	shell := `<div>` + links("Section", 30) + `</div><div>` + paragraphs("Our company", 2) + `</div>` + script
	notice := `<body><noscript><p>` + strings.Repeat("This site does not work without JavaScript, so please turn it on. ", 5) + `</noscript>`
	for name, c := range map[string]struct {
		html               string
		needs, placeholder bool
	}{
		"an empty application":    {`<div id=root></div><noscript>Enable JavaScript to run this app.</noscript>` + script, true, true},
		"with a footer":           {`<div id=root></div>` + script + `<footer>` + paragraphs("It", 5), true, true},
		"with a long notice":      {notice + `<div id=x></div>` + script, true, true},
		"with menus":              {shell + `<div id=content></div>`, true, false},
		"with a spinner":          {shell + `<div id=root><div class=spinner></div></div>`, true, false},
		"an element of its own":   {shell + `<app-root>One moment</app-root>`, true, false},
		"an API viewer":           {`<h1>API</h1>` + paragraphs("It", 3) + `<div id=swagger-ui></div>` + script, true, false},
		"a part that loads":       {`<h1>API</h1>` + paragraphs("It", 3) + `<div>Loading…</div>` + script, true, false},
		"a script in the body":    {`<body onload="draw()">`, true, true},
		"frames":                  {`<frameset><frame src=a></frameset>`, true, true},
		"a short page":            {`<p>A short page.`, false, false},
		"a page with a script":    {script + paragraphs("It", 5), false, false},
		"a skip link's target":    {script + `<div id=main></div><h1>T</h1>` + paragraphs("It", 3), false, false},
		"a widget beside a text":  {script + `<div id=app></div>` + paragraphs("It", 30), false, false},
		"a forum without scripts": {script + `<div id=app></div><noscript>` + paragraphs("Post", 4) + `</noscript>`, false, false},
	} {
		p := convert(t, manual, c.html)
		if p.NeedsBrowser != c.needs || p.Placeholder != c.placeholder {
			t.Errorf("%s: needs a browser: %v, is a placeholder: %v", name, p.NeedsBrowser, p.Placeholder)
		}
	}
}

func TestNoCapturedPageStartsABrowser(t *testing.T) {
	for _, set := range []string{"articles", "docs"} {
		for _, p := range loadCorpus(t, set) {
			if p.read(t).NeedsBrowser {
				t.Error(p.URL)
			}
		}
	}
}

func TestARedirectKeepsAnApplicationsRoute(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/docs" {
			http.Redirect(w, r, "/docs/", http.StatusMovedPermanently)
			return
		}
		reply("text/html", "<p>text")(w, r)
	})
	p := value(Reader{Guard: loopback}.Read(t.Context(), site+"/docs#/guide"))(t)
	if p.URL != site+"/docs/#/guide" {
		t.Error(p.URL)
	}
}
