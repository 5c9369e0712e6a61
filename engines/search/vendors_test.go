package search

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pillion/editors/testenv"
	"pillion/engines/failover"
)

const key = "key-0123456789"

func TestWireFormats(t *testing.T) {
	const address = "https://superuser.com/q"
	today := time.Now().UTC().Format(time.DateOnly)
	for name, c := range map[string]struct {
		request, header string // as sent for the last week
		fromDate        string // what asks for results from 2020-02-03 on
		reply           string
		summary, date   string
	}{
		Firecrawl: {
			request: `POST /v2/search {"includeDomains":["superuser.com"],"limit":3,` +
				`"query":"a \"b\"&c","sources":["web"],"tbs":"qdr:w","timeout":180000}`,
			header:   "Authorization: Bearer " + key,
			fromDate: "cd_min:2/3/2020",
			reply:    `{"success":true,"creditsUsed":2,"data":{"web":[{"title":"A & B","url":"URL","description":"text"}]}}`,
		},
		Tavily: {
			request: `POST /search {"include_answer":true,"include_domains":["superuser.com"],"max_results":3,` +
				`"query":"a \"b\"&c","search_depth":"basic","time_range":"week"}`,
			header:   "Authorization: Bearer " + key,
			fromDate: `"start_date":"2020-02-03"`,
			reply:    `{"answer":"So.","results":[{"title":"A & B","url":"URL","content":"text","published_date":"TODAY"}]}`,
			summary:  "So.", date: today,
		},
		Exa: {
			request: `POST /search {"contents":{"highlights":true},"includeDomains":["superuser.com"],"numResults":3,` +
				`"query":"a \"b\"&c","startPublishedDate":`,
			header:   "X-Api-Key: " + key,
			fromDate: `"2020-02-03T00:00:00Z"`,
			reply:    `{"costDollars":{"total":0.005},"results":[{"title":"A & B","url":"URL","publishedDate":null,"highlights":["text","more"]}]}`,
		},
		Brave: {
			request:  `GET /res/v1/web/search count=3&freshness=pw&q=a "b"&c site:superuser.com&result_filter=web&text_decorations=false`,
			header:   "X-Subscription-Token: " + key,
			fromDate: "freshness=2020-02-03to",
			reply:    `{"web":{"results":[{"title":"A &amp; B","url":"URL","description":"text","page_age":"TODAY"}]}}`,
			date:     today,
		},
		SearXNG: {
			request: `GET /search format=json&q=a "b"&c site:superuser.com&time_range=week`,
			header:  "Authorization: ",
			reply:   `{"answers":[{"answer":"So."}],"results":[{"title":"A & B","url":"URL","content":"text","publishedDate":null}]}`,
			summary: "So.",
		},
		Custom: {
			request: `GET /search api_key=` + key + `&limit=3&q=a "b"&c site:superuser.com`,
			header:  "Authorization: ",
			reply:   `{"results":[{"title":"A & B","url":"URL","snippet":"text"}]}`,
		},
		StackExchange: {
			request:  `&order=desc&pagesize=3&q=a "b"&c&site=superuser.com&sort=relevance`,
			header:   "Authorization: ",
			fromDate: "fromdate=1580688000",
			reply: fmt.Sprintf(`{"items":[{"title":"A &amp; B","link":"URL","body":"<p>te<b>xt</b></p>","creation_date":%d}]}`,
				time.Now().Unix()),
			date: today,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			m := w.api(name, key, answers(200, strings.NewReplacer("URL", address, "TODAY", today).Replace(c.reply)))
			sent := func(i int) string {
				r := m.got()[i]
				query, _ := url.QueryUnescape(r.URL.RawQuery)
				return r.Method + " " + r.URL.Path + " " + query + strings.ReplaceAll(r.body, `\u0026`, "&")
			}
			e := w.search(Query{Text: `a "b"&c`, Sites: []string{"https://www.SuperUser.com/"}, Since: "week", MaxResults: 3})
			wantIn(t, sent(0), c.request)
			if header, want, _ := strings.Cut(c.header, ": "); m.got()[0].Header.Get(header) != want {
				t.Errorf("the headers are %v", m.got()[0].Header)
			}
			want := Item{Title: "A & B", URL: address, Snippet: "text", Source: "superuser.com", PublishedAt: c.date}
			if diff := cmp.Diff([]Item{want}, e.Items); diff != "" {
				t.Error(diff)
			}
			won := e.Attempts[0]
			if e.Answer() != c.summary || e.Summary == "" || (won.Cost != nil) != (name == Exa) || (won.Credits != nil) != (name == Firecrawl) {
				t.Errorf("%+v", e)
			}
			w.search(Query{Since: "2020-02-03"})
			wantIn(t, sent(1), c.fromDate)
		})
	}
}

func TestRecordedReplies(t *testing.T) {
	dir := testenv.Corpus(t, "streams/search")
	for _, name := range []string{"firecrawl-search", "firecrawl-scrape", "tavily-basic", "tavily-domains"} {
		t.Run(name, func(t *testing.T) {
			body, err := os.ReadFile(filepath.Join(dir, name+".json"))
			must(t, err)
			expected, err := os.ReadFile(filepath.Join(dir, name+".want.json"))
			must(t, err)
			type found struct{ Title, URL string }
			var want, got struct {
				Text    string
				Results []found
			}
			must(t, json.Unmarshal(expected, &want))

			w := newWorld(t)
			engine, job, _ := strings.Cut(name, "-")
			w.api(engine, key, answers(200, string(body)))
			if job == "scrape" {
				w.site(hangs)
				got.Text = w.fetch(Request{URL: hit, Options: Options{Engine: engine}}).Content
			} else {
				for _, item := range w.search(Query{}).Items {
					got.Results = append(got.Results, found{item.Title, item.URL})
				}
			}
			if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestKeysGoOnlyToTheirEndpoint(t *testing.T) {
	const vendor, file, env = "https://api.tavily.com", "https://file.example", "https://env.example"
	for name, c := range map[string]struct{ fileURL, fileKey, envURL, envKey, endpoint, key string }{
		"the variable beats the file":          {"", "F", "", "E", vendor, "E"},
		"the file's endpoint has its own key":  {file, "F", "", "E", file, "F"},
		"and gets no other":                    {file, "", "", "E", file, ""},
		"unless it is the vendor's":            {vendor + "/", "", "", "E", vendor, "E"},
		"the variables are a pair":             {file, "F", env, "E", env, "E"},
		"the file's key stays with its URL":    {file, "F", env, "", env, ""},
		"a key with no URL follows the engine": {"", "F", env, "", env, "F"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.enable(Tavily, EngineSettings{BaseURL: c.fileURL, APIKey: c.fileKey})
			t.Setenv("TAVILY_BASE_URL", c.envURL)
			t.Setenv("TAVILY_API_KEY", c.envKey)
			e, _ := engineNamed(Tavily)
			s := w.setUp(e)
			if s.endpoint != c.endpoint || strings.Join(s.keys, "") != c.key || strings.Contains(s.problem, "not sent") != (c.key == "") {
				t.Errorf("%q goes to %s (%s)", s.keys, s.endpoint, s.problem)
			}
		})
	}
}

func TestErrorsHoldNoKey(t *testing.T) {
	w := newWorld(t)
	w.api(Tavily, key, answers(401, `{"detail":{"error":"`+key+` is not valid"}}`))
	w.api(Custom, "a+b/"+key, answers(302, "", "Location: /search?api_key=a%2Bb%2F"+key))
	_, err := w.Search(t.Context(), Query{Text: "q"})
	wantIn(t, err, "HTTP 401", "search.engines.tavily.api-key", "redirects")
	wantNotIn(t, err, key)
}

func TestStackExchangeThrottling(t *testing.T) {
	w := newWorld(t)
	w.api(StackExchange, "", answers(200, `{"backoff":60,"items":[{"link":"`+hit+`"}]}`))
	wantIn(t, w.search(Query{}).Warnings, "programming questions only")
	m := w.api(StackExchange, "", finds(hit))
	if _, err := w.Search(t.Context(), Query{Text: "q", Options: Options{Timeout: 50 * time.Millisecond}}); err == nil || len(m.got()) > 0 {
		t.Errorf("the pause was not kept: %v", err)
	}

	must(t, w.Cooldowns.Clear())
	w.api(StackExchange, "", answers(400, `{"error_id":502,"error_message":"too many requests from this IP, `+
		`more requests available in 7200 seconds"}`))
	_, err := w.Search(t.Context(), Query{Text: "q"})
	record, _ := failover.Find(w.Cooldowns.List(), StackExchange, "")
	if time.Until(record.Until).Round(time.Hour) != 2*time.Hour {
		t.Errorf("%+v after %v", record, err)
	}
}

func TestModsKeys(t *testing.T) {
	t.Setenv("MINE", "mine")
	t.Setenv("TAVILY_API_KEY", "tavily's")
	for name, c := range map[string]struct {
		mods      ModsSettings
		preferred string
		engine    string
		want      EngineSettings
	}{
		"nothing":     {ModsSettings{}, "", Tavily, EngineSettings{}},
		"a key alone": {ModsSettings{WebSearchAPIKey: "k"}, "", Tavily, EngineSettings{APIKey: "k", Chosen: true}},
		"a variable": {
			ModsSettings{WebSearchProvider: "Exa", WebSearchAPIKeyEnv: "MINE"}, Exa, Exa, EngineSettings{APIKey: "mine", Chosen: true},
		},
		"a custom provider": {
			ModsSettings{WebSearchProvider: hit, WebSearchAPIKey: "k"}, Custom, Custom, EngineSettings{BaseURL: hit, APIKey: "k", Chosen: true},
		},
		"which does not get Tavily's key": {
			ModsSettings{WebSearchProvider: hit, WebSearchAPIKeyEnv: "TAVILY_API_KEY"}, Custom, Custom, EngineSettings{BaseURL: hit},
		},
	} {
		if s := (Settings{}).With(c.mods); s.Engine != c.preferred || s.of(c.engine) != c.want {
			t.Errorf("%s: %+v", name, s)
		}
	}
	tavily, _ := engineNamed(Tavily)
	client := Client{Settings: Settings{}.With(ModsSettings{WebSearchAPIKeyEnv: "MINE"})}
	if keys := client.setUp(tavily).keys; len(keys) != 1 || keys[0] != "mine" {
		t.Errorf("the keys are %q", keys)
	}
}
