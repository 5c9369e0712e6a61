package langserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/engines/lspwire"
	"pillion/engines/proc"
)

// object is a JSON object. Servers differ too much in what they send for the
// protocol's strict types, so messages are written and read in just the parts that we use.
type object = map[string]any

// A server is one running language server. Only whoever holds the pool's turn calls its methods.
type server struct {
	installed
	language *language
	root     string // the workspace, as the server sees it
	conn     jsonrpc2.Conn

	kill    context.CancelFunc
	exited  chan struct{}
	exitErr error // set before exited is closed

	ready        chan struct{}
	readyErr     error // set, like capabilities, before ready is closed
	capabilities capabilities

	tree      *tree             // what the place holds
	told      *tree             // what the server knows of
	documents map[string]string // the text of each open file
	version   int               // of the latest text that was sent
	timeouts  int               // how many checks in a row it has not answered
	// reload is set when files have changed that it learns of only by loading the project anew.
	reload bool
	// checked remembers the answers of checksPython, by file.
	checked map[string]bool
	// compileCommands are read for clangd when they are first needed.
	compileCommands map[string]compileCommand

	mu     sync.Mutex
	pushed map[string]push // the latest for each file
	pulls  bool            // it has registered textDocument/diagnostic
	news   chan struct{}   // closed and replaced when one of those two changes
}

// capabilities are the parts of a server's that we look at.
type capabilities struct {
	DiagnosticProvider json.RawMessage
	Workspace          struct {
		FileOperations struct{ WillRename json.RawMessage }
	}
}

// A push is one textDocument/publishDiagnostics.
type push struct {
	URI         string
	Version     *int
	Diagnostics []diagnostic
}

// startServer starts a server in a place that holds t. It ends with ctx at the latest.
func startServer(ctx context.Context, place Place, t *tree, l *language, p installed) *server {
	s := &server{
		installed: p, language: l, root: place.Root(), tree: t, told: t,
		exited: make(chan struct{}), ready: make(chan struct{}), news: make(chan struct{}),
		documents: map[string]string{}, pushed: map[string]push{}, checked: map[string]bool{},
	}
	ctx, s.kill = context.WithCancel(ctx)
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	s.conn = jsonrpc2.NewConn(lspwire.NewTransport(fromServer, toServer), jsonrpc2.WithCodec(plainJSON{}))
	s.conn.Go(context.WithoutCancel(ctx), s.handle)
	context.AfterFunc(ctx, func() { _ = stdin.Close() })

	go func() {
		stderr := proc.NewCapture(4096)
		env := slices.Concat(p.env, p.searchPath)
		code, err := place.Run(ctx, Command{Argv: p.argv(), Env: env, Stdin: stdin, Stdout: stdout, Stderr: stderr})
		s.exitErr = err
		if err == nil {
			s.exitErr = exitError(code, stderr.Bytes())
		}
		close(s.exited)
		s.kill()
		_ = stdout.Close()
	}()
	go func() {
		s.readyErr = s.initialize(ctx)
		close(s.ready)
	}()
	return s
}

// exitError says how a program ended, with its last words.
func exitError(code int, stderr []byte) error {
	if last := strings.TrimSpace(proc.Tail(string(stderr), 300)); last != "" {
		return fmt.Errorf("exited with status %d: %s", code, last)
	}
	return fmt.Errorf("exited with status %d", code)
}

type plainJSON struct{}

func (plainJSON) Marshal(v any) ([]byte, error)      { return json.Marshal(v) }
func (plainJSON) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

func (s *server) initialize(ctx context.Context) error {
	dynamic := object{"dynamicRegistration": true}
	var result struct{ Capabilities capabilities }
	err := s.call(ctx, protocol.MethodInitialize, object{
		"processId":             nil, // a sealed server cannot see us, and would take us for dead
		"clientInfo":            object{"name": "pillion"},
		"rootUri":               s.uri("."),
		"workspaceFolders":      s.folders(),
		"initializationOptions": s.server.options,
		"capabilities": object{
			"general": object{"positionEncodings": []string{"utf-16"}},
			"workspace": object{
				"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": dynamic,
				"workspaceEdit": object{"documentChanges": true}, "fileOperations": object{"willRename": true},
			},
			"textDocument": object{
				"diagnostic": dynamic, "publishDiagnostics": object{"versionSupport": true},
				"hover": object{"contentFormat": []string{"markdown", "plaintext"}},
			},
		},
	}, &result)
	if err != nil {
		return err
	}
	s.capabilities = result.Capabilities
	s.notify(protocol.MethodInitialized, object{})
	return nil
}

func (s *server) folders() []object {
	return []object{{"uri": s.uri("."), "name": filepath.Base(s.root)}}
}

// awaitReady returns once the server is initialized and knows of the tree in the place.
func (s *server) awaitReady(ctx context.Context) error {
	select {
	case <-s.ready:
	case <-ctx.Done():
		return s.noteTimeout(context.Cause(ctx))
	}
	if s.readyErr != nil {
		s.stop()
		return s.readyErr
	}
	s.announce()
	return nil
}

// noteTimeout ends a server that has twice in a row not answered. Once may be a large project loading.
func (s *server) noteTimeout(err error) error {
	if errors.Is(err, errTimeout) {
		s.timeouts++
	}
	if s.timeouts >= 2 {
		s.kill()
	}
	return err
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (s *server) alive() bool { return !closed(s.exited) && s.timeouts < 2 }

func (s *server) isReady() bool { return s.alive() && closed(s.ready) && s.readyErr == nil }

// is reports whether this is the server that the settings and the tree now ask for.
func (s *server) is(p installed) bool {
	startsAlike := s.commandLine() == p.commandLine() && slices.Equal(s.searchPath, p.searchPath)
	return p.server != nil && startsAlike && reflect.DeepEqual(s.server.settings, p.server.settings)
}

// stop ends the server without the protocol's farewell: it has nothing to save.
func (s *server) stop() {
	s.kill()
	<-s.exited
}

// The codes by which a server asks for a request to be sent again.
const (
	contentModified = -32801
	serverCancelled = -32802
)

// call sends a request and waits for its answer, the server's end or that of ctx.
func (s *server) call(ctx context.Context, method string, params, result any) error {
	for {
		id, err := s.conn.Call(ctx, method, params, result)
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case err == nil:
			return nil
		case closed(s.exited):
			return s.exitErr
		case ctx.Err() != nil:
			s.notify(protocol.MethodCancelRequest, object{"id": &id})
			return context.Cause(ctx)
		case !refused || refusal.Code != contentModified && refusal.Code != serverCancelled:
			return err
		}
		time.Sleep(5 * time.Millisecond) // leaves the processor to a server that is busy loading
	}
}

// notify never waits. If the server has gone, the next call says so.
func (s *server) notify(method string, params any) {
	_ = s.conn.Notify(context.Background(), method, params)
}

// handle takes what the server sends. It runs in the order of arrival, so a push
// is noted before any answer that follows it is returned.
func (s *server) handle(_ context.Context, req *jsonrpc2.Request) (any, error) {
	switch req.Method() {
	case protocol.MethodTextDocumentPublishDiagnostics:
		var p push
		_ = json.Unmarshal(req.Params(), &p) // what cannot be read names no file
		if file, ok := s.rel(p.URI); ok {
			s.update(func() { s.pushed[file] = p })
		}
	case protocol.MethodClientRegisterCapability:
		if strings.Contains(string(req.Params()), protocol.MethodTextDocumentDiagnostic) {
			s.update(func() { s.pulls = true })
		}
	case protocol.MethodWorkspaceConfiguration:
		return s.configuration(req.Params()), nil
	case protocol.MethodWorkspaceWorkspaceFolders:
		return s.folders(), nil
	case protocol.MethodWorkspaceApplyEdit:
		return object{"applied": false}, nil
	}
	return nil, nil
}

// configuration answers with the part of the settings that each dotted section names.
func (s *server) configuration(params []byte) []any {
	var request struct{ Items []struct{ Section string } }
	_ = json.Unmarshal(params, &request) // then it has asked for nothing
	answers := make([]any, len(request.Items))
	for i, item := range request.Items {
		var value any = s.server.settings
		for key := range strings.FieldsFuncSeq(item.Section, func(r rune) bool { return r == '.' }) {
			section, _ := value.(object)
			value = section[key]
		}
		answers[i] = value
	}
	return answers
}

// update changes what mu guards, and wakes await.
func (s *server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.news)
	s.news = make(chan struct{})
}

// await returns once done, which is called with mu held, reports true.
func (s *server) await(ctx context.Context, done func() bool) error {
	for {
		s.mu.Lock()
		finished, news := done(), s.news
		s.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-news:
		case <-s.exited:
			return s.exitErr
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *server) pushes() map[string]push {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.pushed)
}

func (s *server) abs(file string) string { return filepath.Join(s.root, filepath.FromSlash(file)) }

func (s *server) uri(file string) string { return string(uri.File(s.abs(file))) }

// rel returns the workspace's name for a URI, if it lies inside.
func (s *server) rel(address string) (string, bool) {
	abs, ok := lspwire.PathOf(address)
	if !ok {
		return "", false
	}
	return relativeTo(s.root, abs)
}

func relativeTo(root, abs string) (string, bool) {
	rel, err := filepath.Rel(root, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}
