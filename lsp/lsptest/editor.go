// Package lsptest is a fake editor for testing the server. It shares no code
// with the server, neither JSON-RPC nor protocol types nor position arithmetic,
// and it misbehaves in the ways that Helix, Neovim and VS Code do.
//
// Paths are absolute or relative to the first workspace folder. Methods fail
// the test instead of returning errors, and wait for conditions, never for time.
package lsptest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"pillion/editors/testenv"
)

// patience is how long a condition may take on a starved machine.
const patience = 90 * time.Second

// Object is a JSON object.
type Object = map[string]any

// Options configure an Editor.
type Options struct {
	Folders []string // the workspace folders
	Init    any      // initializationOptions
	// Detached reports files that the editor has no server for: it edits them
	// when told to, but never syncs them.
	Detached func(path string) bool
	// Spell, if set, respells the URIs of the documents that the editor syncs.
	Spell func(uri string) string
	// OnDone, if set, is called with each pillion/done.
	OnDone func(Job)
	// Forgetful drops the record of messages and edits, for long runs.
	Forgetful bool
}

// An Editor is one client of one server. It is safe for concurrent use.
type Editor struct {
	t        testing.TB
	profile  Profile
	options  Options
	conn     *jsonrpc2.Conn
	encoding string
	event    chan struct{} // signalled after each message from the server

	// sync guards the buffers and is held while their changes are sent, so
	// that versions leave in order.
	sync        sync.Mutex
	buffers     map[string]*buffer
	unsent      []notification
	beforeApply func()

	mu          sync.Mutex // guards the rest
	diagnostics map[string][]Diagnostic
	received    map[string][]json.RawMessage // parameters by method
	progress    map[string]string            // the last kind sent under each open token
	shown       []Shown
}

// Start initializes the server at the other end of stream. The connection
// closes with the test.
func Start(t testing.TB, profile Profile, stream io.ReadWriteCloser, options Options) *Editor {
	t.Helper()
	e := &Editor{
		t: t, profile: profile, options: options, event: make(chan struct{}, 1),
		buffers: map[string]*buffer{}, diagnostics: map[string][]Diagnostic{},
		received: map[string][]json.RawMessage{}, progress: map[string]string{},
	}
	e.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(stream, jsonrpc2.VSCodeObjectCodec{}), handler{e},
		jsonrpc2.SetLogger(silent{}))
	t.Cleanup(e.Disconnect)

	folders := []Object{}
	for _, dir := range options.Folders {
		folders = append(folders, Object{"uri": URI(dir), "name": filepath.Base(dir)})
	}
	var result struct {
		Capabilities struct{ PositionEncoding string }
	}
	e.must(e.Call("initialize", Object{
		"processId": nil, "rootUri": nil, "workspaceFolders": folders, "clientInfo": Object{"name": profile.ClientName},
		"capabilities": profile.Capabilities, "initializationOptions": options.Init,
	}, &result))
	e.encoding = result.Capabilities.PositionEncoding
	e.Notify("initialized", Object{})
	return e
}

// Launch starts cmd, a "pillion lsp", and initializes it. When the test ends
// it closes the server's input and waits for it to exit.
func Launch(t testing.TB, profile Profile, cmd *exec.Cmd, options Options) *Editor {
	t.Helper()
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		timer := time.AfterFunc(patience, func() {
			t.Error("the server outlived its input")
			_ = cmd.Process.Kill()
		})
		defer timer.Stop()
		_ = cmd.Wait() // a test that cares has already waited
	})
	return Start(t, profile, struct {
		io.Reader
		io.WriteCloser
	}{out, in}, options)
}

// Disconnect closes the server's input, as an editor that quits does.
func (e *Editor) Disconnect() { _ = e.conn.Close() }

// Call sends a request, after any change that the editor was holding back.
func (e *Editor) Call(method string, params, result any) error {
	e.Flush()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return e.conn.Call(ctx, method, params, result)
}

// Notify sends a notification.
func (e *Editor) Notify(method string, params any) {
	e.t.Helper()
	e.must(e.conn.Notify(context.Background(), method, params))
}

// Await waits until done reports true.
func (e *Editor) Await(what string, done func() bool) {
	e.t.Helper()
	deadline := time.After(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		select {
		case <-e.event:
		case <-time.After(pause): // the condition may be on disk
		case <-deadline:
			e.mu.Lock()
			seen := fmt.Sprintf("diagnostics: %+v\nmessages: %s", e.diagnostics, e.received["window/showMessage"])
			e.mu.Unlock()
			e.t.Fatalf("gave up waiting for %s\n%s", what, seen)
		}
	}
}

// Received returns the parameters of each message of a method so far.
func Received[T any](e *Editor, method string) []T {
	e.t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	all := make([]T, len(e.received[method]))
	for i, params := range e.received[method] {
		if params != nil {
			e.must(json.Unmarshal(params, &all[i]))
		}
	}
	return all
}

// OpenProgress returns how many progress reports have begun and not ended.
func (e *Editor) OpenProgress() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.progress)
}

type handler struct{ *Editor }

func (e handler) Handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	var params json.RawMessage
	if req.Params != nil {
		params = *req.Params
	}
	reply := func(result any) { _ = conn.Reply(ctx, req.ID, result) } // the test may have ended
	e.record(req.Method, params)
	switch req.Method {
	case "workspace/applyEdit":
		go e.applyEdit(params, reply)
	case "pillion/done":
		var job Job
		if e.options.OnDone != nil && json.Unmarshal(params, &job) == nil {
			e.options.OnDone(job)
		}
	case "window/showDocument":
		go e.showDocument(params, reply)
	case "window/workDoneProgress/create", "workspace/codeLens/refresh":
		go reply(nil)
	default:
		if !req.Notif {
			e.t.Errorf("the server sent %s, which not every editor has", req.Method)
		}
	}
	select {
	case e.event <- struct{}{}:
	default:
	}
}

func (e *Editor) record(method string, params json.RawMessage) {
	var p struct {
		URI         string
		Diagnostics *[]Diagnostic
		Token       string
		Message     string
		Value       struct{ Kind string }
	}
	if !strings.HasPrefix(method, "pillion/") {
		_ = json.Unmarshal(params, &p) // each method fills the fields that it has
	}
	testenv.WantNoPlanted(e.t, method, string(params), testenv.ModelKey)
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.options.Forgetful {
		e.received[method] = append(e.received[method], params)
	}
	switch method {
	case "textDocument/publishDiagnostics":
		delete(e.diagnostics, Path(p.URI))
		if p.Diagnostics == nil {
			e.t.Errorf("diagnostics are null: %s", params)
		} else if len(*p.Diagnostics) > 0 {
			e.diagnostics[Path(p.URI)] = *p.Diagnostics
		}
	case "window/showMessage":
		if strings.Contains(p.Message, "\n") {
			e.t.Errorf("a message of several lines stalls Neovim: %q", p.Message)
		}
	case "window/workDoneProgress/create":
		e.progress[p.Token] = "create"
	case "$/progress":
		if last := e.progress[p.Token]; last == "" || (last == "create") != (p.Value.Kind == "begin") {
			e.t.Errorf("progress %s: %q after %q", p.Token, p.Value.Kind, last)
		}
		e.progress[p.Token] = p.Value.Kind
		if p.Value.Kind == "end" {
			delete(e.progress, p.Token)
		}
	}
}

func (e *Editor) showDocument(params json.RawMessage, reply func(any)) {
	var p struct {
		URI       string
		Selection Range
	}
	_ = json.Unmarshal(params, &p)
	e.sync.Lock()
	e.load(Path(p.URI))
	e.flush()
	e.sync.Unlock()
	e.mu.Lock()
	e.shown = append(e.shown, Shown{Path(p.URI), p.Selection.Start.Line})
	e.mu.Unlock()
	reply(Object{"success": true})
}

func (e *Editor) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// Abs returns path within the first workspace folder.
func (e *Editor) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.options.Folders[0], path)
}

func (e *Editor) uri(path string) string {
	if e.options.Spell != nil {
		return e.options.Spell(URI(path))
	}
	return URI(path)
}

// URI returns the file URI of an absolute path.
func URI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// Path returns the path of a file URI.
func Path(uri string) string {
	u, err := url.Parse(uri)
	if err != nil {
		return uri
	}
	if filepath.VolumeName(strings.TrimPrefix(u.Path, "/")) != "" {
		return filepath.FromSlash(u.Path[1:])
	}
	return u.Path
}

type silent struct{}

func (silent) Printf(string, ...any) {}
