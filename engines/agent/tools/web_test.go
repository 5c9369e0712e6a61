package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"pillion/engines/agent/policy"
	"pillion/engines/httpx"
	"pillion/engines/search"
)

// webRun is a run's web tools, with one server as both engine and site.
type webRun struct {
	*Web
	t       *testing.T
	site    string
	answer  policy.Answer
	asked   int
	fetched chan string
}

func newWebRun(t *testing.T, mode policy.Mode) *webRun {
	r := &webRun{t: t, fetched: make(chan string, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/search" {
			fmt.Fprintf(w, `{"results":[{"title":"One","url":"http://%[1]s/one","snippet":%[2]q},{"url":"http://%[1]s/two"}]}`,
				req.Host, req.FormValue("q"))
			return
		}
		r.fetched <- req.URL.RequestURI()
		fmt.Fprint(w, `<html><title>Page</title><p>See <a href="/linked (a)?b=1">this</a>.`)
	}))
	t.Cleanup(server.Close)
	t.Setenv(search.AllowListVariable, "local,custom")
	r.site = server.URL
	settings := search.Settings{AllowPrivateNetwork: true}.With(search.ModsSettings{WebSearchProvider: r.site})
	client := &search.Client{Proxy: httpx.Direct, Settings: settings}
	gate := policy.NewGate(mode, func(context.Context, policy.Question) (policy.Answer, error) {
		r.asked++
		return r.answer, nil
	}, nil)
	r.Web = NewWeb(client, gate, "Read "+r.site+"/mine, please.")
	return r
}

func (r *webRun) call(tool int, name, value string) (Result, error) {
	args, _ := json.Marshal(map[string]string{name: value})
	return r.Tools()[tool].Run(r.t.Context(), args)
}

func (r *webRun) wantFetch(path string, questions int, want error) {
	r.t.Helper()
	r.asked = 0
	_, err := r.call(1, "url", r.site+path)
	if !errors.Is(err, want) || r.asked != questions || (len(r.fetched) == 1) != (want == nil) {
		r.t.Fatalf("%s: %v after %d questions and %d requests", path, err, r.asked, len(r.fetched))
	}
	if want == nil {
		<-r.fetched
	}
}

func TestWebFetchAsksByProvenance(t *testing.T) {
	r := newWebRun(t, policy.Auto)
	r.wantFetch("/one", 1, policy.ErrDenied)
	r.wantFetch("/linked%20%28a%29?b=1", 1, policy.ErrDenied)
	r.wantFetch("/mine?code=secret", 1, policy.ErrDenied)
	r.wantFetch("/mine/secret", 1, policy.ErrDenied)
	r.wantFetch("/mine#section", 0, nil)
	r.wantFetch("/linked%20%28a%29?b=1", 0, nil)

	// A snippet that echoes the query does not vouch for a URL in it.
	result, err := r.call(0, "query", r.site+"/leak?code=secret")
	if err != nil || !strings.Contains(result.Text, "1. One\n"+r.site+"/one\n"+r.site+"/leak") {
		t.Fatal(result, err)
	}
	r.wantFetch("/one", 0, nil)
	r.wantFetch("/leak?code=secret", 1, policy.ErrDenied)

	r.answer = policy.AllowOnce
	r.wantFetch("/a", 1, nil)
	r.answer = policy.AllowAlways
	r.wantFetch("/b", 1, nil)
	r.wantFetch("/c", 0, nil)
}

func TestWebFetchKeepsAKnownSpelling(t *testing.T) {
	r := newWebRun(t, policy.Auto)
	if _, err := r.call(1, "url", r.site+"/%6Di%6ee/"); err != nil {
		t.Fatal(err)
	}
	if got := <-r.fetched; got != "/mine" {
		t.Errorf("the server saw %s", got)
	}
}

func TestWebFetchFollowsTheReviewMode(t *testing.T) {
	newWebRun(t, policy.Always).wantFetch("/mine", 1, policy.ErrDenied)
	newWebRun(t, policy.Never).wantFetch("/made-up", 0, nil)
}

func TestWebSearchReadsTheTopPages(t *testing.T) {
	args := json.RawMessage(`{"query":"this","read":1}`)
	r := newWebRun(t, policy.Auto)
	result, err := r.Tools()[0].Run(t.Context(), args)
	if err != nil || !strings.Contains(result.Text, "/one\nSee [this](") || r.asked > 0 || len(r.fetched) != 1 {
		t.Fatal(result, err)
	}
	<-r.fetched
	r.wantFetch("/linked%20%28a%29?b=1", 0, nil)

	r = newWebRun(t, policy.Always)
	if _, err := r.Tools()[0].Run(t.Context(), args); !errors.Is(err, policy.ErrDenied) || len(r.fetched) > 0 {
		t.Errorf("pages were read without the approval that a fetch needs: %v", err)
	}
}

func TestWebSources(t *testing.T) {
	r := newWebRun(t, policy.Auto)
	want := func(answer string, paths ...string) {
		t.Helper()
		for i := range paths {
			paths[i] = r.site + paths[i]
		}
		if got := r.Sources(answer); !slices.Equal(got, paths) {
			t.Errorf("got %q, want %q", got, paths)
		}
	}
	want("See " + r.site + "/invented.")
	if _, err := r.call(0, "query", "q"); err != nil {
		t.Fatal(err)
	}
	want("Done.", "/one", "/two")
	want("See ["+r.site+"/two]("+r.site+"/two).", "/two")
	r.wantFetch("/one", 0, nil)
	r.wantFetch("/denied", 1, policy.ErrDenied)
	want("See "+r.site+"/one and "+r.site+"/invented.", "/one")
}
