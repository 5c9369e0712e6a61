package lsp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"

	"pillion/commands/config"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/lspwire"
	"pillion/lsp/chatdoc"
	"pillion/lsp/client"
	"pillion/lsp/document"
	"pillion/lsp/marker"
	"pillion/lsp/review"
	"pillion/lsp/task"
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

// A server joins the parts. Each of them has its own lock, and none is held while waiting.
type server struct {
	Options
	ctx     context.Context // ends with the server
	exit    context.CancelCauseFunc
	helpers helpers

	client    *client.Client
	documents *document.Store
	shelf     document.Shelf
	folders   *folders
	reviews   *review.Tracker
	tasks     task.List
	chats     *chatdoc.Chats
	publisher *publisher

	buffers *workspace.Buffers
	service *project.Service
	jobs    *job.Jobs
	configs *config.Watcher

	// starting makes one step of admitting a job and starting it.
	starting sync.Mutex
	// stopFollowUp ends the latest follow-up, if there has been one.
	stopFollowUp atomic.Pointer[context.CancelFunc]

	// Only handlers use the rest, before they let the next message in.
	phase phase
	begun bool
	// lastDecision is closed once the latest accept, reject or undo has become a task, or been refused.
	lastDecision <-chan struct{}
	promptOrigin promptOrigin // of the prompt box that is open in Helix
}

// Serve speaks LSP on in and out until the input ends, the editor sends exit,
// or ctx is done. Before it returns, it ends every job and their processes.
func Serve(ctx context.Context, in io.Reader, out io.Writer, o Options) error {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	wire := lspwire.NewTransport(in, out)
	conn := jsonrpc2.NewConn(wire, jsonrpc2.WithCodec(lspwire.Codec{}))
	s := newServer(ctx, client.New(conn), o)
	wire.Ended, wire.Skipped = func() { s.exit(nil) }, s.skipped
	conn.Go(context.WithoutCancel(ctx), s.handle)

	select {
	case <-s.ctx.Done():
	case <-conn.Done():
		s.exit(nil)
	}
	s.jobs.Close()
	s.configs.Close()
	s.helpers.Close()
	s.service.Close()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	wire.Flush(last)
	if errors.Is(context.Cause(s.ctx), ErrNoShutdown) {
		return ErrNoShutdown
	}
	return nil
}

func newServer(ctx context.Context, c *client.Client, o Options) *server {
	s := &server{Options: o, client: c, buffers: workspace.NewBuffers()}
	s.ctx, s.exit = context.WithCancelCause(ctx)
	s.service = project.NewService(s.buffers)
	s.publisher = newPublisher(s)
	s.shelf = document.Shelf(filepath.Join(s.service.Dirs.Cache, "documents"))
	s.documents = document.NewStore(c, s.shelf, s.buffers, s.publisher.documentChanged)
	s.folders = &folders{outside: map[string]string{}}
	s.reviews = review.NewTracker(c, s.documents, s.buffers, s.service.Proposals)
	s.chats = &chatdoc.Chats{Client: c, Documents: s.documents, Service: s.service, Shelf: s.shelf}
	s.jobs = job.NewJobs(s.ctx, s.publisher.wake)
	s.configs = config.NewWatcher(s.service.Dirs.Config, s.settingsChanged)
	return s
}

// scene returns what the markers are made from. The tasks are read first, so that
// the proposal of one that is concluded is among the reviews.
func (s *server) scene() *marker.Scene {
	scene := &marker.Scene{Client: s.client, Tasks: s.tasks.All()}
	scene.Reviews = s.reviews.List()
	scene.Documents = s.documents.Snapshot()
	scene.Problems = s.publisher.settings.problems()
	return scene
}

// helpers are the goroutines that Serve waits for. Each must end with the server's context.
type helpers struct {
	mu      sync.Mutex
	closed  bool
	running sync.WaitGroup
}

// Go runs work on a goroutine, unless the server is ending.
func (h *helpers) Go(work func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		h.running.Go(work)
	}
}

// Close waits for them all.
func (h *helpers) Close() {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	h.running.Wait()
}
