package search

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"pillion/engines/failover"
	"pillion/engines/httpx"
)

// world is a client that knows only the engines that a test adds.
type world struct {
	*Client
	t *testing.T
}

func newWorld(t *testing.T) world {
	t.Setenv("HOME", t.TempDir())
	t.Setenv(AllowListVariable, Local)
	for _, e := range catalogue() {
		t.Setenv(e.variable+"_API_KEY", "")
		t.Setenv(e.variable+"_BASE_URL", "")
	}
	c := &Client{Cooldowns: failover.OpenCooldowns(t.TempDir()), Proxy: httpx.Direct, Found: FoundLog(filepath.Join(t.TempDir(), "found"))}
	c.Settings.Engines = map[string]EngineSettings{Firecrawl: {BaseURL: "off"}, Tavily: {BaseURL: "off"}, StackExchange: {BaseURL: "off"}}
	c.Reader.Guard.Proxy = httpx.Direct
	return world{c, t}
}

func (w world) enable(name string, settings EngineSettings) {
	w.Settings.Engines[name] = settings
	w.t.Setenv(AllowListVariable, os.Getenv(AllowListVariable)+","+name)
}

// mock is a server that keeps what it was sent.
type mock struct {
	URL      string
	mu       sync.Mutex
	requests []request
}

type request struct {
	*http.Request
	body string
}

func newMock(t *testing.T, handler http.HandlerFunc) *mock {
	m := &mock{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		m.requests = append(m.requests, request{r, string(body)})
		m.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

func (m *mock) got() []request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// api adds an HTTP engine.
func (w world) api(name, keys string, handler http.HandlerFunc) *mock {
	m := newMock(w.t, handler)
	w.enable(name, EngineSettings{BaseURL: m.URL, APIKey: keys})
	return m
}

// site makes every name resolve to a public address, and serves them all.
func (w world) site(handler http.HandlerFunc) *mock {
	m := newMock(w.t, handler)
	w.Reader.Guard.Lookup = func(_ context.Context, host string) ([]netip.Addr, error) {
		if strings.HasPrefix(host, "intranet.") {
			return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
		}
		if host == "localhost" || strings.HasPrefix(host, "private.") {
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		}
		return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
	}
	w.Reader.Guard.Dial = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", strings.TrimPrefix(m.URL, "http://"))
	}
	return m
}

// program adds a command-line engine, which is a shell script. It returns a
// function that reads what the script noted of its last run: args, dir or env.
func (w world) program(name, script string) func(note string) string {
	if runtime.GOOS == "windows" {
		w.t.Skip("the fake engines are shell scripts")
	}
	dir := w.t.TempDir()
	const takesNotes = `printf '%%s\n' "$@" >'%[1]s/args'; (pwd -P; ls -A) >'%[1]s/dir'; env >'%[1]s/env'`
	script = "#!/bin/sh\n" + fmt.Sprintf(takesNotes, dir) + "\n" + script + "\n"
	must(w.t, os.WriteFile(filepath.Join(dir, "engine"), []byte(script), 0o700))
	must(w.t, os.MkdirAll(filepath.Join(os.Getenv("HOME"), ".grok"), 0o700))
	must(w.t, os.WriteFile(filepath.Join(os.Getenv("HOME"), ".grok", "auth.json"), nil, 0o600))
	w.enable(name, EngineSettings{Bin: filepath.Join(dir, "engine")})
	return func(note string) string {
		data, _ := os.ReadFile(filepath.Join(dir, note))
		return string(data)
	}
}

func prints(text string) string { return "cat <<'END'\n" + text + "\nEND" }

func answers(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// finds answers as any of the vendors would, with these addresses.
func finds(addresses ...string) http.HandlerFunc {
	list := []object{}
	for _, address := range addresses {
		list = append(list, object{"title": "T", "url": address, "link": address})
	}
	body, _ := json.Marshal(object{"results": list, "items": list, "data": object{"web": list}, "web": object{"results": list}})
	return answers(200, string(body))
}

func hangs(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

const hit = "https://a.example/"

func (w world) search(q Query) Entry {
	w.t.Helper()
	if q.Text == "" {
		q.Text = "a query"
	}
	result, err := w.Search(w.t.Context(), q)
	must(w.t, err)
	return result.Results[0]
}

func (w world) fetch(req Request) Entry {
	w.t.Helper()
	result, err := w.Fetch(w.t.Context(), req)
	must(w.t, err)
	return result.Results[0]
}

// wantPath checks the attempts, written as "failed! answered".
func wantPath(t *testing.T, attempts []Attempt, want string) {
	t.Helper()
	var path []string
	for _, a := range attempts {
		step := a.Engine
		if a.KeyIndex != nil {
			step += fmt.Sprint("#", *a.KeyIndex)
		}
		if !a.OK {
			step += "!"
		}
		path = append(path, step)
	}
	if got := strings.Join(path, " "); got != want {
		t.Errorf("the attempts are %q, want %q: %+v", got, want, attempts)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, value any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if text := fmt.Sprint(value); !strings.Contains(text, phrase) {
			t.Errorf("no %q in %.2000s", phrase, text)
		}
	}
}

func wantNotIn(t *testing.T, value any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if text := fmt.Sprint(value); strings.Contains(text, phrase) {
			t.Errorf("%q is in %.2000s", phrase, text)
		}
	}
}
