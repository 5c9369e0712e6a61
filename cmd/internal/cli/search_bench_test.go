//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
)

// searchRunner returns a function that runs a program as the user, and wants it to succeed.
func (u *user) searchRunner(program string, args ...string) func() {
	return func() {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = u.dir, u.env
		if out, err := cmd.CombinedOutput(); err != nil {
			u.t.Fatalf("%v\n%s", err, out)
		}
	}
}

// BenchmarkSearch compares a whole process with curl making the same request.
func BenchmarkSearch(b *testing.B) {
	curl := testenv.Need(b, "curl")
	u := newUser(b, nil)
	site := u.searchable()
	run := u.searchRunner
	b.Run("query", func(b *testing.B) {
		testenv.Versus(b, "curl", run(u.bin, "search", "-q", "current release"),
			run(curl, "-sf", "-d", `{"query":"current release"}`, site+"/v2/search"))
	})
	section := `<h2>Title</h2><p>Some <b>words</b> and <a href="/x">a link</a> that fill a line of ordinary running text.</p><pre>a := 1</pre>`
	page := []byte("<html><main>" + strings.Repeat(section, 2<<20/len(section)))
	var results []string
	for i := range 100 {
		results = append(results, fmt.Sprintf(`{"title":"T","url":"https://a.example/%d","description":%q}`,
			i, strings.Repeat("a few words ", 150)))
	}
	reply := []byte(`{"data":{"web":[` + strings.Join(results, ",") + `]}}`)
	large := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(map[string][]byte{http.MethodGet: page, http.MethodPost: reply}[r.Method])
	}))
	b.Cleanup(large.Close)
	b.Run("page of 2 MiB", func(b *testing.B) {
		testenv.Versus(b, "curl", run(u.bin, "search", "--allow-private-network", "-u", large.URL+"/page"), run(curl, "-sf", large.URL))
	})
	b.Run("page of 2 MiB, against another build", func(b *testing.B) {
		other := os.Getenv("PILLION_BASELINE_BINARY")
		if other == "" {
			b.Skip("PILLION_BASELINE_BINARY names no binary")
		}
		args := []string{"search", "--allow-private-network", "-u", large.URL + "/page"}
		testenv.Versus(b, "baseline", run(u.bin, args...), run(other, args...))
	})
	b.Run("page", func(b *testing.B) {
		testenv.Versus(b, "curl", run(u.bin, "search", "--allow-private-network", "-u", site+"/page"), run(curl, "-sf", site+"/page"))
	})
	u.env = append(u.env, "FIRECRAWL_BASE_URL="+large.URL)
	b.Run("query with 100 long results", func(b *testing.B) {
		testenv.Versus(b, "curl", run(u.bin, "search", "-q", "all", "--max-results", "100"),
			run(curl, "-sf", "-d", `{"query":"all"}`, large.URL))
	})
}

// BenchmarkSearchAndRead compares --read 5 with curl making the search and then fetching the slowest page.
// The engine takes 200 ms, and the pages of 100 KB take 100 to 300 ms.
func BenchmarkSearchAndRead(b *testing.B) {
	curl := testenv.Need(b, "curl")
	page := "<html><main>" + strings.Repeat("<h2>Title</h2><p>Words about a release that fill a line of ordinary running text.</p>", 1200)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if delay, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			time.Sleep(time.Duration(delay) * time.Millisecond)
			fmt.Fprint(w, page)
			return
		}
		time.Sleep(200 * time.Millisecond)
		var results []string
		for delay := 100; delay <= 300; delay += 50 {
			results = append(results, fmt.Sprintf(`{"url":"http://%s/%d"}`, r.Host, delay))
		}
		fmt.Fprintf(w, `{"data":{"web":[%s]}}`, strings.Join(results, ","))
	}))
	b.Cleanup(server.Close)
	u := newUser(b, nil)
	u.env = append(u.env, "PILLION_SEARCH_ENGINES=local,firecrawl", "FIRECRAWL_BASE_URL="+server.URL)
	testenv.Versus(b, "curl", u.searchRunner(u.bin, "search", "release", "--read", "5", "--allow-private-network"),
		u.searchRunner(curl, "-sf", server.URL+"/v2/search", server.URL+"/300"))
}

// BenchmarkRenderedRead compares a whole read of a page that needs scripts with the browser's own --dump-dom.
func BenchmarkRenderedRead(b *testing.B) {
	chromium := testenv.Need(b, "chromium")
	site := newWebSite(b, map[string]string{"/app": scriptedPage})
	u := newUser(b, nil)
	u.configure("browser: " + chromium)
	dump := func() {
		// The browser's own traffic can resolve no name, and ends at the test's server.
		u.searchRunner(chromium, "--headless", "--no-sandbox", "--user-data-dir="+b.TempDir(), "--proxy-server="+site.URL,
			"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking", "--dump-dom", site.URL+"/app")()
	}
	testenv.Versus(b, "dump-dom", u.searchRunner(u.bin, "search", "--allow-private-network", site.URL+"/app"), dump)
}
