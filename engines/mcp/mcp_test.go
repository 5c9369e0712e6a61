package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pillion/editors/testenv"
)

const awkwardSchema = `{"$defs":{"n":{"type":"integer"}},"properties":{"description":{"$ref":"#/$defs/n"},` +
	`"title":{"const":"x"}},"type":"object"}`

func testServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	text := func(format string, args ...any) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprintf(format, args...)}}}
	}
	for name, run := range map[string]func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult{
		"echo": func(_ context.Context, r *sdk.CallToolRequest) *sdk.CallToolResult {
			return text("%s", r.Params.Arguments)
		},
		"pid": func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult { return text("%d", os.Getpid()) },
		"where": func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult {
			dir, _ := os.Getwd()
			return text("<%s %s>", dir, os.Args[1:])
		},
		"env": func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult {
			return text("%s|%s|%s", os.Getenv("STRAY_API_KEY"), os.Getenv("GIVEN_TOKEN"), os.Getenv("PLAIN"))
		},
		"fail": func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult {
			result := text("no such row")
			result.IsError = true
			return result
		},
		"hang": func(ctx context.Context, _ *sdk.CallToolRequest) *sdk.CallToolResult {
			<-ctx.Done()
			return text("late")
		},
		"crash": func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult {
			fmt.Fprintln(os.Stderr, "out of luck")
			os.Exit(3)
			return nil
		},
	} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(awkwardSchema)},
			func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return run(ctx, r), nil
			})
	}
	return server
}

// TestMain doubles as a stdio server.
func TestMain(m *testing.M) {
	switch role, name, _ := strings.Cut(os.Getenv("MCP_TEST_ROLE"), ":"); role {
	case "":
		m.Run()
	case "mute":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "endless":
		for piece := strings.Repeat("x", 1<<16); ; {
			fmt.Print(piece)
		}
	case "broken":
		fmt.Fprintln(os.Stderr, "the token "+os.Getenv("GIVEN_TOKEN")+" has expired")
		os.Exit(1)
	case "meet": // serves only once its twin has started too
		_ = os.WriteFile(name, nil, 0o600)
		for range time.Tick(time.Millisecond) {
			if here, _ := os.ReadDir("."); len(here) == 2 {
				break
			}
		}
		fallthrough
	default:
		fmt.Println("A banner, on the wrong stream\n{\"level\":\"info\"}")
		_ = testServer().Run(context.Background(), &sdk.StdioTransport{})
	}
}

func self(role string, env ...string) Server {
	program, _ := os.Executable()
	return Server{Command: program, Env: append(env, "MCP_TEST_ROLE="+role)}
}

// bench is a pool and a workspace.
type bench struct {
	Pool
	t         *testing.T
	root, own string
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, root: testenv.TempDir(t), own: filepath.Join(testenv.TempDir(t), "mcp")}
	t.Cleanup(b.Close)
	return b
}

func (b *bench) tools(s Settings) map[string]Tool {
	b.t.Helper()
	tools := map[string]Tool{}
	s.Dir = b.own
	for _, l := range b.List(b.t.Context(), b.root, s) {
		if l.Err != nil {
			b.t.Fatalf("%s: %v", l.Server, l.Err)
		}
		for _, tool := range l.Tools {
			tools[tool.Name] = tool
		}
	}
	return tools
}

func one(s Server) Settings { return Settings{Servers: map[string]Server{"s": s}} }

func call(t *testing.T, tool Tool, arguments string) string {
	t.Helper()
	if tool.client == nil {
		t.Fatal("the tool is not on offer")
	}
	out, err := tool.Call(t.Context(), json.RawMessage(arguments))
	if err != nil {
		return "error: " + err.Error()
	}
	return out.Text
}

func want(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("got %q, want %q in it", got, part)
	}
}

func TestTransports(t *testing.T) {
	t.Setenv("TEST_TOKEN", "made-up")
	server := func(*http.Request) *sdk.Server { return testServer() }
	serve := func(handler http.Handler) string {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != "Bearer made-up$x" {
				t.Errorf("Authorization is %q", got)
			}
			handler.ServeHTTP(w, r)
		}))
		t.Cleanup(s.Close)
		return s.URL
	}
	headers := map[string]string{"Authorization": "Bearer ${TEST_TOKEN}$x"}
	for _, s := range []Server{
		self("serve"),
		{URL: serve(sdk.NewStreamableHTTPHandler(server, nil)), Headers: headers},
		{Type: "sse", URL: serve(sdk.NewSSEHandler(server, nil)), Headers: headers},
	} {
		t.Run(s.Kind(), func(t *testing.T) {
			tools := newBench(t).tools(one(s))
			want(t, string(tools["s_echo"].Schema), awkwardSchema)
			want(t, call(t, tools["s_echo"], `{"id":12345678901234567890}`), `{"id":12345678901234567890}`)
			want(t, call(t, tools["s_fail"], `{}`), "error: fail failed: no such row")
		})
	}
}

func TestServersStartSideBySide(t *testing.T) {
	tools := newBench(t).tools(Settings{Servers: map[string]Server{"a": self("meet:a"), "b": self("meet:b")}})
	if call(t, tools["a_pid"], `{}`) == call(t, tools["b_pid"], `{}`) {
		t.Error("want two processes")
	}
}

func TestAServerStartsInTheWorkspaceOnlyIfToldTo(t *testing.T) {
	b, s := newBench(t), self("serve")
	s.Args = []string{".", "./a", "b", ".c"}
	want(t, call(t, b.tools(one(s))["s_where"], `{}`), fmt.Sprintf("<%s [%s %s b .c]>", b.own, b.root, filepath.Join(b.root, "a")))
	s.Cwd = "."
	want(t, call(t, b.tools(one(s))["s_where"], `{}`), fmt.Sprintf("<%s [. ./a b .c]>", b.root))
}

func TestServerStaysUpAndFollowsTheSettings(t *testing.T) {
	b := newBench(t)
	pid := func(s Settings) string { return call(t, b.tools(s)["s_pid"], `{}`) }
	first := pid(one(self("serve")))
	if again := pid(one(self("serve"))); again != first {
		t.Errorf("the second job got process %s, not %s", again, first)
	}
	changed := one(self("serve", "PLAIN=1"))
	second, stale := pid(changed), b.tools(changed)["s_pid"]
	changed.Disable = []string{"s"}
	b.Reload(b.root, changed)
	b.retiring.Wait()
	if first == second {
		t.Errorf("a changed entry kept process %s", first)
	}
	want(t, call(t, stale, `{}`), errRetired.Error())
}

func TestCrashedServerIsExplainedAndRestarted(t *testing.T) {
	tools := newBench(t).tools(one(self("serve")))
	want(t, call(t, tools["s_crash"], `{}`), "exited with status 3: out of luck")
	want(t, call(t, tools["s_echo"], `{"a":1}`), `{"a":1}`)
}

func TestBrokenServersCostOnlyThemselves(t *testing.T) {
	b := newBench(t)
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	problems := map[string]string{}
	for _, l := range b.List(t.Context(), b.root, Settings{Dir: b.own, Servers: map[string]Server{
		"good": self("serve"), "dies": self("broken", "GIVEN_TOKEN=made-up-token"), "absent": {Command: "no-such-program"},
		"endless": self("endless"), "words": {Command: "no-such-program --stdio"},
		"empty": {}, "odd": {Type: "ws"}, "refuses": {Type: "streamable-http", URL: refusing.URL},
		"keyless": {URL: refusing.URL, Headers: map[string]string{"Authorization": "Bearer ${NO_SUCH_TOKEN}"}},
		"keyed":   {URL: hangsUp.URL + "/s/made-up-0123456789/mcp"}, "lost": {Command: "x", Cwd: "nowhere"},
	}}) {
		problems[l.Server] = fmt.Sprint(len(l.Tools), " ", l.Err)
	}
	for name, problem := range map[string]string{
		"good": "7 <nil>", "keyless": "variable NO_SUCH_TOKEN", "keyed": "/s/[redacted]/mcp", "lost": "nowhere",
		"endless": "limit of 64 MiB", "words": "in args", "dies": "the token [redacted] has expired", "absent": "not found",
		"empty": "no command", "odd": `"ws"`, "refuses": "Not Found",
	} {
		want(t, problems[name], problem)
	}
}

func TestServerThatHangsAtItsStartIsNotAwaitedAgain(t *testing.T) {
	b, s := newBench(t), one(self("mute"))
	s.Dir, s.Timeout = b.own, 50*time.Millisecond
	first := b.List(t.Context(), b.root, s)[0].Err
	want(t, fmt.Sprint(first), "did not start within 50ms")
	if second := b.List(t.Context(), b.root, s)[0].Err; !errors.Is(second, first) {
		t.Errorf("it was started again: %v", second)
	}
}

func TestSilentCallTimesOut(t *testing.T) {
	tools := newBench(t).tools(one(self("serve")))
	tools["s_hang"].client.timeout = 20 * time.Millisecond
	want(t, call(t, tools["s_hang"], `{}`), "silent for 20ms")
}

func TestSecretsReachAServerOnlyByName(t *testing.T) {
	t.Setenv("STRAY_API_KEY", "stray")
	t.Setenv("GIVEN_TOKEN", "given")
	t.Setenv("PLAIN", "plain")
	b, all := newBench(t), self("serve")
	all.PassEnvAll = true
	for expected, s := range map[string]Server{"<||plain>": self("serve"), "<|given|set>": self("serve", "GIVEN_TOKEN", "PLAIN=set"),
		"<|given!|plain>": self("serve", "GIVEN_TOKEN=${GIVEN_TOKEN}!"), "<stray|given|plain>": all} {
		want(t, "<"+call(t, b.tools(one(s))["s_env"], `{}`)+">", expected)
	}
}

func TestToolNames(t *testing.T) {
	taken := map[string]bool{"fs_search": true}
	for _, c := range [][3]string{
		{"git hub", "issues.list", "git_hub_issues_list"},
		{"git_hub", "issues/list", "git_hub_issues_list_"},
		{"fs", "search", "fs_search_"},
		{"1up", "é", "_1up__"},
		{"s", strings.Repeat("x", 100), "s_xxx"},
	} {
		if got := toolName(c[0], c[1], taken); !strings.HasPrefix(got, c[2]) || len(got) > 64 {
			t.Errorf("%q: got %q", c, got)
		}
	}
	if len(taken) != 6 {
		t.Errorf("names repeat: %v", taken)
	}
}
