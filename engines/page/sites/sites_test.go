package sites

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"pillion/engines/httpx"
	"pillion/engines/page"
)

// replies are by host and path. Those of the APIs are written from GitHub's and
// Stack Exchange's documentation, and were not recorded.
var replies = map[string]string{
	"raw.githubusercontent.com/o/r/main/a b.go":      "one\n\ttwo\nthree\nfour",
	"raw.githubusercontent.com/o/r/main/docs/use.md": "# Use\n\nSee [more](../more.md).\n",
	"api.github.com/repos/o/r/issues/1": `{"title":"Crash on *start*","state":"closed","body":"It\r\ncrashes.","user":{"login":"ann"},` +
		`"created_at":"2026-01-02T03:04:05Z"}`,
	"api.github.com/repos/o/r/issues/1/comments":   "[" + strings.Repeat(`{"body":"+1"},`, postsPerPage-1) + `{"body":"+1"}]`,
	"api.github.com/repos/o/r/issues/1/comments 2": `[{"body":"Fixed.","user":null,"created_at":"2026-01-03T00:00:00Z"}]`,
	"api.github.com/repos/o/r/issues/2": `{"title":"Fix it","state":"closed","body":null,` +
		`"pull_request":{"merged_at":"2026-02-03T00:00:00Z"}}`,
	"api.github.com/repos/o/r/issues/2/comments": `[{"body":"Thanks.","created_at":"2026-02-03T00:00:00Z"}]`,
	"api.github.com/repos/o/r/pulls/2/comments":  `[{"body":"Why?","path":"a.go","diff_hunk":"@@\n+b","created_at":"2026-02-01T00:00:00Z"}]`,
	"api.github.com/repos/o/r/pulls/2/reviews":   `[{"body":"","state":"APPROVED","submitted_at":"2026-02-02T00:00:00Z"}]`,
	"github.com/o/r/issues/3":                    "<html><p>The page itself.",
	"github.com/o/r/issues":                      "<html><p>The list.",

	"api.stackexchange.com/2.3/answers/8":   `{"items":[{"question_id":7}]}`,
	"api.stackexchange.com/2.3/questions/7": `{"items":[{"title":"Why &quot;nil&quot;?","body":"<p>Asked.</p>","score":3}]}`,
	"api.stackexchange.com/2.3/questions/7/answers": `{"items":[{"score":90,"body":"<p>Popular.</p>"},` +
		`{"score":2,"is_accepted":true,"owner":{"display_name":"B&#246;"},"body":"<pre><code>if a &lt; b {\n\tc\n}</code></pre>"}]}`,

	"indexed.example/llms.txt":      "# Tool\n\n- [Start](/start.md): first steps\n",
	"indexed.example/docs/llms.txt": "# Manual\n\n- [API](api.md)\n",
	"indexed.example/":              "<html><p>The front page.",
	"spa.example/":                  "<html><p>The front page.",
	"spa.example/llms.txt":          "<html><p>The front page, for any path.",
}

// reader serves replies.
func reader(t *testing.T) page.Reader {
	return readerOf(t, func(w http.ResponseWriter, r *http.Request) {
		name := r.Host + r.URL.Path
		if number := r.FormValue("page"); number != "" && number != "1" {
			name += " " + number
		}
		reply, ok := replies[name]
		if !ok || r.Host == "api.stackexchange.com" && r.FormValue("site") != "superuser.com" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, reply)
	})
}

// readerOf makes every name resolve to a public address, and has one handler answer for them all.
func readerOf(t testing.TB, handler http.HandlerFunc) page.Reader {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return page.Reader{Guard: httpx.Guard{
		Proxy: httpx.Direct,
		Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
		},
		Dial: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}}
}

func TestSourceForms(t *testing.T) {
	answers := []string{`Why "nil"?`, "Asked.", "## Accepted answer (score 2, Bö, ", "```\nif a < b {\n\tc\n}\n```", "## Answer (score 90"}
	// Each wants these parts, in order, of: title | content | notes.
	for address, want := range map[string][]string{
		"github.com/o/r/blob/main/a%20b.go":           {"a b.go|one\n\ttwo\nthree\nfour|"},
		"github.com/o/r/blob/main/a%20b.go#L2-L3":     {"a b.go, lines 2 to 3 of 4|\ttwo\nthree\n|"},
		"github.com/o/r/blob/main/a%20b.go#L3C1-L9C2": {"lines 3 to 4 of 4|three\nfour|"},
		"github.com/o/r/blob/main/a%20b.go#L5":        {"it ends at line 4"},
		"github.com/o/r/blob/main/docs/use.md#use":    {"[more](http://github.com/o/r/blob/main/more.md)"},
		"github.com/o/r/issues/1": {`# Crash on \*start\*`,
			"Issue, closed. Opened by ann, 2026-01-02.\n\nIt\ncrashes.", "Fixed."},
		"www.github.com/o/r/pull/2":         {"Pull request, merged", "on `a.go`", "+b", "Why?", ": approved", "Thanks."},
		"github.com/o/r/issues/3":           {"The page itself.", "may show only a part", "403"},
		"github.com/o/r/issues":             {"|The list.|[]"},
		"superuser.com/questions/7/why-nil": answers,
		"superuser.com/a/8":                 answers,
		"indexed.example":                   {"Tool|", "[Start](http://indexed.example/start.md)", "llms.txt"},
		"indexed.example/docs/":             {"[API](http://indexed.example/docs/api.md)"},
		"indexed.example/#page":             {"|The front page.|"},
		"spa.example":                       {"|The front page.|"},
	} {
		t.Run(address, func(t *testing.T) {
			p, err := Read(t.Context(), reader(t), "http://"+address)
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprintf("%s|%s|%v", p.Title, p.Content, p.Notes)
			}
			rest := got
			for _, part := range want {
				_, after, found := strings.Cut(rest, part)
				if !found {
					t.Fatalf("no %q in its place in:\n%s", part, got)
				}
				rest = after
			}
		})
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("https://github.com/o/r/blob/main/a.go#L2C1-L1")
	f.Add("https://stackoverflow.com/q/1")
	f.Fuzz(func(t *testing.T, address string) {
		target, err := url.Parse(address)
		if err != nil {
			t.Skip()
		}
		if sourceOf(target) != nil && hostOf(target) != "github.com" && !IsStackExchange(hostOf(target)) {
			t.Error("another site's address would go to an API")
		}
		if first, last, ok := lineRange(target.Fragment); ok && (first < 1 || last < first) {
			t.Errorf("lines %d to %d", first, last)
		}
	})
}

// Whatever an API replies, its reader gives an error or a page whose links can be followed.
func FuzzReplies(f *testing.F) {
	for _, reply := range replies {
		f.Add(replies["api.github.com/repos/o/r/issues/2"], reply)
		f.Add(reply, reply)
	}
	var first, others atomic.Value
	r := readerOf(f, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		if strings.HasSuffix(r.URL.Path, "/1") {
			fmt.Fprint(w, first.Load())
		} else {
			fmt.Fprint(w, others.Load())
		}
	})
	f.Fuzz(func(t *testing.T, opening, rest string) {
		first.Store(opening)
		others.Store(rest)
		for _, address := range []string{"github.com/o/r/pull/1", "github.com/o/r/blob/main/a.md#L2-L3", "superuser.com/a/1", "a.example"} {
			p, err := Read(t.Context(), r, "http://"+address)
			if err != nil {
				continue
			}
			for _, link := range p.Links {
				if !strings.HasPrefix(strings.ToLower(link.URL), "http") {
					t.Errorf("%s has the link %q", address, link.URL)
				}
			}
		}
	})
}
