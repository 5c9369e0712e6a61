package lsp

import (
	"context"
	"errors"
	"runtime/debug"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

type phase int

const (
	starting phase = iota // before initialize
	serving
	stopped // after shutdown
)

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
	switch method := req.Method(); {
	case method == protocol.MethodExit && s.phase == stopped:
		s.exit(nil)
		return nil, nil
	case method == protocol.MethodExit:
		s.exit(ErrNoShutdown)
		return nil, nil
	case method == protocol.MethodInitialize && s.phase == starting:
		return call(req, s.initialize)
	case s.phase == starting:
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "send initialize first")
	case s.phase == stopped:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has shut down")
	}
	if !s.begun {
		s.begun = true
		s.begin()
	}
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
	case protocol.MethodTextDocumentCompletion:
		return call(req, func(p *completionParams) (any, error) { return s.completion(ctx, p) })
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
	s.phase = stopped
	for _, t := range s.tasks.All() {
		t.Cancel()
	}
	return nil
}
