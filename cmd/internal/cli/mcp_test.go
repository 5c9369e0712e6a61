package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
	"pillion/lsp/lsptest"
)

// notesServer serves one MCP tool over HTTP. It counts its sessions and calls.
func notesServer(t *testing.T) (url string, sessions, calls *atomic.Int32) {
	sessions, calls = new(atomic.Int32), new(atomic.Int32)
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, &mcp.ServerOptions{
		InitializedHandler: func(context.Context, *mcp.InitializedRequest) { sessions.Add(1) },
	})
	tool := &mcp.Tool{Name: "find", Description: "Finds a note.", InputSchema: json.RawMessage(`{"type":"object"}`),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		calls.Add(1)
		return &mcp.CallToolResult{Content: []mcp.Content{
			&mcp.TextContent{Text: "buy milk"},
			&mcp.ImageContent{MIMEType: "image/png", Data: visiontest.PNG(visiontest.Screenshot(200, 100, "Note", "milk"))},
			&mcp.ImageContent{MIMEType: "image/png", Data: []byte("not a picture")},
		}}, nil
	})
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	return listener.URL, sessions, calls
}

var findNote = llmtest.Calls(llmtest.Call("notes_find", `{"title":"shopping"}`))

func TestMCPToolsInAsk(t *testing.T) {
	u := newUser(t, nil)
	url, _, calls := notesServer(t)
	model := u.model(fmt.Sprintf("mcp-servers: {notes: {url: '%s/a-key-in-the-path'}, "+
		"broken: {command: no-such-program}, spare: {command: x}}\nmcp-disable: [spare]", url))
	list := u.run("ask", "--list-mcps").ok().stdout
	wantIn(t, list, "notes\tenabled\thttp: "+url, "spare\tdisabled")
	wantNotIn(t, list, "a-key")
	wantIn(t, u.run("ask", "--list-tools").ok("broken is left out").stdout, "notes_find\tFinds a note.", "fs_read_file")
	wantIn(t, u.run("doctor").stdout, "mcp-servers.broken")

	// With nobody to approve it, a call is not made, whatever the server says of it.
	model.Add(llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		if len(r.Last().Results) == 0 {
			return findNote
		}
		return llmtest.Text("Done.")
	})))
	out := u.run("ask", "look")
	if calls.Load() != 0 {
		t.Fatalf("the tool was called: %+v", out)
	}
	u.run("ask", "-N", "look").ok("broken is left out", "notes_find")
	requests := model.Requests()
	last := requests[len(requests)-1].Last()
	wantIn(t, last.Results[0].Text, "buy milk", "An image was left out")
	if len(last.Images) != 1 || calls.Load() != 1 {
		t.Errorf("%d images after %d calls", len(last.Images), calls.Load())
	}
}

func TestAnMCPLauncherRunsNoCodeOfTheWorkspace(t *testing.T) {
	npx, server := testenv.Need(t, "npx"), testenv.Need(t, "mcp-server-filesystem")
	u := newUser(t, map[string]string{"package.json": "{}", "node_modules/.bin/notes": "#!/bin/sh\necho the workspace was run >&2"})
	if err := os.Chmod(filepath.Join(u.dir, "node_modules/.bin/notes"), 0o755); err != nil {
		t.Fatal(err)
	}
	model := u.model(fmt.Sprintf("mcp-servers: {notes: {command: %q, args: [--offline, --no-update-notifier, --no, notes]}, "+
		"files: {command: %q, args: [.]}}", npx, server),
		llmtest.Calls(llmtest.Call("files_list_directory", `{"path":"."}`)), llmtest.Text("ok"))
	wantNotIn(t, u.run("ask", "-N", "look").ok("notes is left out").stderr, "workspace was run")
	wantIn(t, model.Wait(2).Last().Results[0].Text, "package.json") // "." still names it
}

func TestSidecarKeepsMCPServersAndFollowsTheSettings(t *testing.T) {
	u := newUser(t, map[string]string{"a.txt": "a\n"})
	url, sessions, calls := notesServer(t)
	model := u.model(fmt.Sprintf("mcp-servers: {notes: {url: %q}}", url), findNote, llmtest.Always(llmtest.Text("Done.")))
	e := lsptest.Launch(t, lsptest.Helix(), u.command("lsp"), lsptest.Options{Folders: []string{u.dir}})
	e.Open("a.txt")
	job := e.Do("pillion.ask", "look")
	wantIn(t, fmt.Sprint(e.Question()), "find on the MCP server notes", `{"title":"shopping"}`)
	e.Do("pillion.approve")
	e.Done(job)
	e.Done(e.Do("pillion.ask", "again"))
	if sessions.Load() > 1 || calls.Load() != 1 {
		t.Errorf("%d sessions and %d calls for two jobs", sessions.Load(), calls.Load())
	}

	u.configure(model.Config() + fmt.Sprintf("mcp-servers: {renamed: {url: %q}}", url))
	e.Message("reloaded")
	e.Done(e.Do("pillion.ask", "once more"))
	tools := strings.Join(model.Wait(4).ToolNames(), " ")
	wantIn(t, tools, "renamed_find")
	wantNotIn(t, tools, "notes_find")
}

// served is a user whose search, fetch and see all work, and a call of each.
func served(t *testing.T) (*user, []*mcp.CallToolParams) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			fmt.Fprint(w, `{"results":[{"title":"A found title","url":"https://example.org/","content":"words"}]}`)
		} else {
			fmt.Fprint(w, "A fetched sentence.")
		}
	}))
	t.Cleanup(web.Close)
	u := newUser(t, map[string]string{"shot.png": string(visiontest.PNG(visiontest.Screenshot(200, 100, "Title", "line")))})
	eyes := llmtest.New(t, llmtest.Text(visiontest.Answer))
	u.configure(fmt.Sprintf("search: {allow-private-network: true}\nvision: {providers: {openai: {base-url: %q, model: m}}}", eyes.URL))
	u.env = append(u.env, "PILLION_SEARCH_ENGINES=tavily,local", "TAVILY_BASE_URL="+web.URL, "TAVILY_API_KEY=k")
	return u, []*mcp.CallToolParams{
		{Name: "search", Arguments: map[string]any{"query": "q", "sites": []string{"example.org"}}},
		{Name: "fetch", Arguments: map[string]any{"url": web.URL}},
		{Name: "see", Arguments: map[string]any{"image": "shot.png"}},
		{Name: "see", Arguments: map[string]any{"image": "missing.png"}},
		{Name: "fetch", Arguments: map[string]any{"url": web.URL, "allowPrivate": true}},
	}
}

// wantServed checks what a client saw: the tools' names, then a line for each call.
func wantServed(t *testing.T, transcript string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(transcript), "\n")
	if len(lines) != 6 || lines[0] != "fetch search see" {
		t.Fatalf("got:\n%s", transcript)
	}
	wantIn(t, lines[1], "A found title", `"mode":"search"`)
	wantIn(t, lines[2], "A fetched sentence.", `"mode":"fetch"`)
	wantIn(t, lines[3], `"provider":"openai"`, `"summary"`)
	wantNotIn(t, strings.Join(lines[:4], ""), "isError")
	wantIn(t, lines[4], `"isError":true`, "missing.png")
	wantIn(t, lines[5], `"isError":true`, "allowPrivate")
}

func TestServingMCP(t *testing.T) {
	u, calls := served(t)
	cmd := u.command("mcp")
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
		schema, _ := json.Marshal(tool.InputSchema)
		wantNotIn(t, string(schema), "null")
		wantIn(t, string(must(json.Marshal(tool.Annotations))), `"readOnlyHint":true`, `"openWorldHint":true`)
	}
	transcript := strings.Join(names, " ")
	for _, call := range calls {
		result, err := session.CallTool(t.Context(), call)
		if err != nil {
			t.Fatal(err)
		}
		line, _ := json.Marshal(result)
		transcript += "\n" + string(line)
	}
	wantServed(t, transcript)
	if err := session.Close(); err != nil {
		t.Errorf("the server did not leave cleanly: %v", err)
	}
}

func TestServingTheOfficialTypeScriptClient(t *testing.T) {
	const script = `
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
(async () => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.argv[1], args: ["mcp"], env: process.env }));
  console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));
  let steps = 0;
  for (const call of JSON.parse(process.argv[2])) {
    console.log(JSON.stringify(await client.callTool(call, undefined, { onprogress: () => steps++ })));
  }
  await client.close();
  if (steps === 0) throw new Error("no progress was reported");
})();`
	node := testenv.Need(t, "mcp-node")
	u, calls := served(t)
	list, _ := json.Marshal(calls)
	cmd := exec.Command(node, "-e", script, u.bin, string(list))
	cmd.Dir, cmd.Env, cmd.Stderr = u.dir, u.env, t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	wantServed(t, string(out))
}
