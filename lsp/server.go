// Package lsp serves pillion's verbs to editors over the Language Server
// Protocol. It holds what is particular to editors, and leaves the work itself
// to package commands.
//
// Handlers run one at a time, in the order of arrival, and answer from memory.
// Anything slower is a task. Handlers and tasks only change the server's state
// and wake the publisher, one goroutine that tells the editor what has changed.
package lsp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"pillion/commands/config"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/lspwire"
	"pillion/workspace"
)

// Options configure a server.
type Options struct {
	Version string
	Log     *slog.Logger // for what cannot be told to the editor; nil discards
}

// ErrNoShutdown is the error of a server that was told to exit before it was
// told to shut down, which the protocol counts as a failure.
var ErrNoShutdown = errors.New("the editor sent exit without shutdown")

type phase int

const (
	starting phase = iota // before initialize
	serving
	stopped // after shutdown
)

type server struct {
	Options
	ctx       context.Context // ends with the server
	exit      context.CancelCauseFunc
	conn      jsonrpc2.Conn
	buffers   *workspace.Buffers
	service   *project.Service
	jobs      *job.Jobs
	configs   *config.Watcher
	shelf     shelf
	publisher *publisher
	helpers   sync.WaitGroup // goroutines that end with ctx
	begun     sync.Once
	client    client // fixed by initialize
	// lastDecision is closed once the latest accept, reject or undo has become a
	// task, or been refused. Only handlers use it.
	lastDecision <-chan struct{}

	mu        sync.Mutex // guards the rest; never held while waiting
	phase     phase
	folders   []string             // the editor's workspace folders
	roots     []string             // those, and the roots found for files outside them
	documents map[string]*document // open documents by path
	active    place                // where the user was last seen
	tasks     []*task              // oldest first
	reviews   []*review            // oldest first; the slice is replaced, never changed
	// stopFollowUp ends the latest follow-up, if there has been one.
	stopFollowUp context.CancelFunc
	deliveries   map[string]*delivery // edits on their way to the editor, by path
	unseen       map[string]fileStamp // files edited in a buffer that the editor does not sync, as they were on disk

	promptOrigin promptOrigin // of the prompt box that is open in Helix
}

// Serve speaks LSP on in and out until the input ends, the editor sends exit,
// or ctx is done. Before it returns, it ends every job and their processes.
func Serve(ctx context.Context, in io.Reader, out io.Writer, o Options) error {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	wire := lspwire.NewTransport(in, out)
	s := &server{
		Options:    o,
		conn:       jsonrpc2.NewConn(wire, jsonrpc2.WithCodec(lspwire.Codec{})),
		buffers:    workspace.NewBuffers(),
		documents:  map[string]*document{},
		deliveries: map[string]*delivery{},
		unseen:     map[string]fileStamp{},
	}
	s.ctx, s.exit = context.WithCancelCause(ctx)
	s.service = project.NewService(s.buffers)
	s.shelf = shelf(filepath.Join(s.service.Dirs.Cache, "documents"))
	s.publisher = newPublisher(s)
	s.jobs = job.NewJobs(s.ctx, s.publisher.wake)
	s.configs = config.NewWatcher(s.service.Dirs.Config, s.settingsChanged)
	wire.Ended, wire.Skipped = func() { s.exit(nil) }, s.skipped
	s.conn.Go(context.WithoutCancel(ctx), s.handle)

	select {
	case <-s.ctx.Done():
	case <-s.conn.Done():
		s.exit(nil)
	}
	s.mu.Lock()
	s.phase = stopped
	s.mu.Unlock()
	s.jobs.Close()
	s.configs.Close()
	s.helpers.Wait()
	s.service.Close()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	wire.Flush(last)
	if errors.Is(context.Cause(s.ctx), ErrNoShutdown) {
		return ErrNoShutdown
	}
	return nil
}

// handle answers one message. No failure in it ends the server.
func (s *server) handle(ctx context.Context, req *jsonrpc2.Request) (result any, err error) {
	defer func() {
		if r := recover(); r != nil {
			s.Log.Error("panic", "method", req.Method(), "value", r, "stack", string(debug.Stack()))
			result, err = nil, jsonrpc2.Errorf(jsonrpc2.InternalError, "internal error: %v", r)
		}
		if err != nil && !req.IsCall() { // the connection would close on it
			if !errors.Is(err, jsonrpc2.ErrMethodNotFound) {
				s.Log.Warn("dropped a notification", "method", req.Method(), "error", err)
			}
			err = nil
		}
	}()
	s.mu.Lock()
	phase := s.phase
	s.mu.Unlock()
	switch method := req.Method(); {
	case method == protocol.MethodExit && phase == stopped:
		s.exit(nil)
		return nil, nil
	case method == protocol.MethodExit:
		s.exit(ErrNoShutdown)
		return nil, nil
	case method == protocol.MethodInitialize && phase == starting:
		return call(req, s.initialize)
	case phase == starting:
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "send initialize first")
	case phase == stopped:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has shut down")
	}
	s.begun.Do(s.begin)
	return s.dispatch(ctx, req)
}

func (s *server) dispatch(ctx context.Context, req *jsonrpc2.Request) (any, error) {
	switch req.Method() {
	case protocol.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is already initialized")
	case protocol.MethodShutdown:
		return nil, s.shutdown()
	case protocol.MethodTextDocumentDidOpen:
		return notice(req, s.didOpen)
	case protocol.MethodTextDocumentDidChange:
		return notice(req, s.didChange)
	case protocol.MethodTextDocumentDidSave:
		return notice(req, s.didSave)
	case protocol.MethodTextDocumentDidClose:
		return notice(req, s.didClose)
	case protocol.MethodWorkspaceDidChangeWorkspaceFolders:
		return notice(req, s.didChangeFolders)
	case protocol.MethodWindowWorkDoneProgressCancel:
		return notice(req, s.cancelProgress)
	case protocol.MethodTextDocumentCodeAction:
		return call(req, s.codeAction)
	case protocol.MethodTextDocumentCodeLens:
		return call(req, s.codeLens)
	case protocol.MethodWorkspaceExecuteCommand:
		return call(req, func(p *protocol.ExecuteCommandParams) (any, error) {
			if p.Command == promptCommand {
				return nil, s.beginPrompt(p.Arguments)
			}
			return s.execute(ctx, p)
		})
	case protocol.MethodTextDocumentRename:
		return call(req, func(p *renameParams) (any, error) { return s.submitPrompt(ctx, p) })
	case methodDiff:
		return call(req, func(p *diffParams) (any, error) { return s.diff(ctx, p) })
	}
	return nil, jsonrpc2.ErrMethodNotFound
}

// call decodes a request's parameters for its handler.
func call[P, R any](req *jsonrpc2.Request, handler func(*P) (R, error)) (any, error) {
	var params P
	if err := protocol.Unmarshal(req.Params(), &params); err != nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "%s: %v", req.Method(), err)
	}
	return handler(&params)
}

// notice is call for a notification.
func notice[P any](req *jsonrpc2.Request, handler func(*P) error) (any, error) {
	return call(req, func(p *P) (any, error) { return nil, handler(p) })
}

// shutdown ends the jobs at once, since Helix may not wait to send exit.
func (s *server) shutdown() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase = stopped
	for _, t := range s.tasks {
		t.Cancel()
	}
	return nil
}

// background runs work on a goroutine that Serve waits for. The caller holds s.mu.
func (s *server) background(work func()) {
	if s.phase != stopped {
		s.helpers.Go(work)
	}
}

// notify sends a notification. It never waits, and a failure means that the
// editor has gone, which ends the server by itself.
func (s *server) notify(method string, params any) {
	_ = s.conn.Notify(s.ctx, method, params)
}
