//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"pillion/commands/chat"
	"pillion/engines/llm/llmtest"
)

// searchable gives the user Firecrawl, Tavily and a site, all at the address
// that it returns. Tavily refuses a key that starts with "spent".
func (u *user) searchable() string {
	mux := http.NewServeMux()
	mux.HandleFunc("/v2/search", func(w http.ResponseWriter, r *http.Request) {
		var results []string
		for i := range 10 {
			const result = `{"title":"Release <%d>","url":"http://%s/page?%[1]d","description":"Out \u001b]0;title\u0007today."}`
			results = append(results, fmt.Sprintf(result, i, r.Host))
		}
		fmt.Fprintf(w, `{"success":true,"data":{"web":[%s]}}`, strings.Join(results, ","))
	})
	mux.HandleFunc("/search", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Authorization"), "Bearer spent") {
			w.WriteHeader(432)
		}
		fmt.Fprint(w, `{"answer":"It is 24.","results":[{"title":"T","url":"https://a.example/","content":"c","published_date":"2026-08-03"}]}`)
	})
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html><title>Guide</title><nav><a href=/>Home</a></nav>"+
			"<main><h2>Install</h2><p>Get <a href=/it>it</a>.<h2>Testing</h2><pre>go test ./...\n\tok</pre></main>")
	})
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/binary", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "\x7fELF\x00\x00") })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, endless{}) })
	server := httptest.NewServer(mux)
	u.t.Cleanup(server.Close)
	u.env = append(u.env, "PILLION_SEARCH_ENGINES=local,firecrawl,tavily", "FIRECRAWL_BASE_URL="+server.URL, "TAVILY_BASE_URL="+server.URL)
	return server.URL
}

// wantFields checks the names in the JSON object at a path such as "results.0".
func wantFields(t *testing.T, document, path, want string) {
	t.Helper()
	var v any
	if err := json.Unmarshal([]byte(document), &v); err != nil {
		t.Fatalf("%v\n%s", err, document)
	}
	for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' }) {
		if list, ok := v.([]any); ok {
			v = list[step[0]-'0']
		} else {
			v = v.(map[string]any)[step]
		}
	}
	if got := slices.Sorted(maps.Keys(v.(map[string]any))); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
		t.Errorf("%q has the fields %v, want %s", path, got, want)
	}
}

func TestSearchJSONIsModSearchs(t *testing.T) {
	const entry = "source requestedSource engine status summary uncertainty warnings attempts durationSeconds "
	for _, program := range []string{"pillion search", "modsearch", "modsearch search"} {
		t.Run(program, func(t *testing.T) {
			u := newShellUser(t)
			site := u.searchable()

			out := u.sh(program+` -q "current Node.js LTS version" -o new/folder/out.json`, 0,
				`"mode": "search"`, `"url": null`, `"uncertainty": []`, "Release <7>")
			wantNotIn(t, out, "Release <8>")
			wantFields(t, out, "", "mode query url results meta")
			wantFields(t, out, "meta", "generatedAt durationSeconds")
			wantFields(t, out, "results.0", entry+"items")
			wantFields(t, out, "results.0.items.0", "title url snippet source")
			wantFields(t, out, "results.0.attempts.0", "engine ok durationSeconds")
			u.wantTree(map[string]string{"new/folder/out.json": out})

			out = u.sh(program+` -u "`+site+`/page" -s x --allow-private-network`, 0,
				`"mode": "fetch"`, `"query": null`, `go test ./...\n\tok`, "Guide (HTTP 200)")
			wantFields(t, out, "results.0", entry+"content links")
			wantFields(t, out, "results.0.links.0", "text url")

			out = u.sh("TAVILY_API_KEY=spent-one,good-one "+program+
				" -q lts -e tavily --max-results 1 --timeout 60000 --prompt brief --workdir .", 0,
				`"model": "tavily-basic"`, "It is 24.")
			wantFields(t, out, "results.0.attempts.0", "engine keyIndex ok error durationSeconds")
			wantFields(t, out, "results.0.items.0", "title url snippet source published_at")

			u.sh(program+` -q "reactions on X" --source x`, 0, `"source": "web"`, `"requestedSource": "x"`, `"status": "degraded"`)
			out = u.sh(program+" -q news -s web,x", 0, `"engine": null`, `"items": []`, `"durationSeconds": null`, `"unavailable"`)
			wantFields(t, out, "results.1", entry+"items")
		})
	}
}

func TestSearchArguments(t *testing.T) {
	u := newShellUser(t)
	site := u.searchable()
	u.configure("\uFEFFcooldown: false\nsearch: {allow-private-network: true}\n")
	u.run("search", "what", "is", "new", "--timeout", "50s", "--since", "week").ok().wantOut(`"query": "what is new"`)
	u.run("search", site+"/page", "-q", "tests").ok().wantOut(`"content": "## Testing`)
	u.run("search", site+"/page", "the", "tests").ok().wantOut(`"content": "## Testing`)
	u.run("search", site+"/page", "--offset", "3", "--max-chars", "7").ok().wantOut(`"content": "Install"`, `"nextOffset": 10`)
	u.run("search", site+"/page", "--max-chars", "0").ok().wantOut("go test")
	u.run("search", "q", "--site", "go.dev").ok().wantOut(`"items": []`, "No results")
	u.run("search", "q", "-o", "/dev/null/x").exits(1, "/dev/null").wantOut("Release")

	for args, want := range map[string]string{
		"":                         "give a query",
		"-q a b":                   "quotes",
		"q -e bing":                `unknown engine "bing"`,
		"q -e local":               "cannot search",
		"-u " + site + " -e exa":   "cannot read pages",
		"q -s news":                "unknown source",
		"q --timeout 0":            "positive time",
		"q --timeout soon":         "positive time",
		"q --max-results 0":        "positive",
		"q --since later":          "not a time",
		"q --site a.example/docs":  "host name",
		"q --read 11":              "up to 10",
		"q --file a.go":            "needs --error",
		"--error -":                "nothing on stdin",
		site + " --read 1":         "apply to a search",
		"q --offset 5":             "apply to a page",
		site + " --offset -1":      "negative",
		"-u file:///etc/passwd":    "not an http",
		"-u http://a:pw@b.example": "password",
	} {
		if o := u.run(append([]string{"search"}, strings.Fields(args)...)...).exits(2, want); o.stdout != "" {
			t.Errorf("%s printed %s", args, o.stdout)
		}
	}
}

func (o outcome) wantOut(phrases ...string) {
	o.t.Helper()
	wantIn(o.t, o.stdout, phrases...)
}

func TestSearchFailures(t *testing.T) {
	u := newShellUser(t)
	site := u.searchable()
	for path, cause := range map[string]string{"/missing": "HTTP 404", "/loop": "redirects", "/binary": "binary", "/huge": "too large"} {
		o := u.run("search", site+path, "--allow-private-network", "--json").exits(1, cause)
		wantFields(t, o.stdout, "", "error warnings attempts")
		o.wantOut(cause)
	}
	if o := u.run("search", site+"/page").exits(1, "private address", "--allow-private-network"); o.stdout != "" {
		t.Errorf("printed %s", o.stdout)
	}
	u.run("search", "--json").exits(2).wantOut(`"error": "give a query`)

	u.env = append(u.env, "FIRECRAWL_BASE_URL="+site+"/none", "TAVILY_API_KEY=spent-key")
	u.sh("modsearch -q a 2>&1 >out", 1, "firecrawl: not found", "tavily: out of quota", "Known engines: ")
	u.sh("modsearch -q a -e bing >>out", 1, "unknown engine")
	u.wantTree(map[string]string{"out": ""})
	u.sh("modsearch -q a -s web,x", 0, `"unavailable"`)
	u.sh("pillion search -q a -s web,x", 1, `"unavailable"`)
}

func TestSearchCooldownsAndDoctor(t *testing.T) {
	u := newShellUser(t)
	u.searchable()
	u.configure("search: {engine: exa}")
	u.env = append(u.env, "PILLION_SEARCH_ENGINES=local,firecrawl,tavily,exa")
	u.run("doctor").ok().wantOut("exa is preferred but cannot be used", "EXA_API_KEY", "keyless", "for search results only")
	u.configure("search: {engine: tavily}")

	var wg sync.WaitGroup
	var keys []string
	for i := range 20 {
		keys = append(keys, fmt.Sprint("spent-key-", i))
		cmd := u.command("search", "q")
		cmd.Env = append(slices.Clip(cmd.Env), "TAVILY_API_KEY="+keys[i])
		wg.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	wg.Wait()

	u.env = append(u.env, "TAVILY_API_KEY="+strings.Join(keys, ","))
	out := u.sh("modsearch doctor --json", 0, `"keyIndex": 19`, `"resolved": "tavily"`, `"keySource": "env"`)
	if n := strings.Count(out, `"remaining"`); n != 20 {
		t.Errorf("%d of 20 cooldowns were kept", n)
	}
	wantNotIn(t, out, "spent-key")
	wantFields(t, out, "", "ok findings node engineChoice configFile allowPrivateNetwork cooldown roles")
	wantFields(t, out, "roles.0", "role job resolved candidates")
	u.run("doctor").ok().wantOut("cooling for", "20 keys")
	wantNotIn(t, u.sh("pillion state clear; pillion doctor", 0), "cooling for")
}

func TestSearchOnATerminal(t *testing.T) {
	u := newShellUser(t)
	site := u.searchable()
	text := u.screen("pillion search release --max-results 2", 80).Await(`firecrawl, \d`)
	wantIn(t, text, "1. Release <0>", site+"/page?1", "today.")
	wantNotIn(t, text, `"mode"`, `\`, "mechanical")
	wantIn(t, u.screen("pillion search --allow-private-network "+site+"/page", 80).Await(`local, \d`), "Guide", "go test ./...")
}

func TestAgentSearchesAndCites(t *testing.T) {
	u := newUser(t, map[string]string{"version": "23\n"})
	site := u.searchable()
	fetch := func(path string) llmtest.Reply {
		return llmtest.Calls(llmtest.Call("web_fetch", map[string]string{"url": site + path}))
	}
	model := u.model("search: {allow-private-network: true}",
		llmtest.Text("No."),
		llmtest.Calls(llmtest.Call("web_search", map[string]string{"query": "release"})),
		fetch("/page?code=23"),
		fetch("/page?1"),
		llmtest.Calls(replaceCall("version", "23", "24", "Update the version")),
	)
	u.run("ask", "hello").ok()
	var result chat.AskResult
	u.run("ask", "--web-search", "--propose", "--json", "update the version").decode(&result)
	if result.Proposal == nil || !slices.Equal(result.Proposal.Sources, []string{site + "/page?1"}) {
		t.Fatalf("%+v", result.Proposal)
	}
	requests := model.Requests()
	wantNotIn(t, requests[0].Body, "web_search")
	wantIn(t, requests[2].Body, site+"/page?4")
	wantNotIn(t, requests[3].Body, "Install")
	wantIn(t, requests[4].Body, "go test ./...")
}
