package langserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"pillion/workspace"
)

// idleLimit is how long servers are kept when nothing uses them.
const idleLimit = 10 * time.Minute

var errClosed = errors.New("pillion is shutting down")

// A Pool keeps one workspace's place, and in it one server for each language.
// It starts nothing until it is asked to, and is safe for concurrent use.
type Pool struct {
	ctx  context.Context // ends with the pool
	stop context.CancelCauseFunc
	idle time.Duration

	mu sync.Mutex
	// warming has an entry for each language that has been warmed since the pool was last idle.
	warming map[string]context.CancelFunc

	// turn is held by whoever uses the rest: the place has one draft at a time.
	turn      chan struct{}
	place     Place
	programs  []string           // that the place was opened for
	tree      *tree              // what the place holds
	servers   map[string]*server // by language
	baselines map[string]*baseline
	imports   importIndex
	idleTimer *time.Timer
	lastUse   time.Time
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	p := &Pool{idle: idleLimit, turn: make(chan struct{}, 1), warming: map[string]context.CancelFunc{}}
	p.ctx, p.stop = context.WithCancelCause(context.Background())
	return p
}

// Close ends every program. Work that is under way ends as unchecked.
func (p *Pool) Close() {
	p.stop(errClosed)
	p.turn <- struct{}{}
	p.empty()
	<-p.turn
}

// empty ends the servers and closes the place. The caller holds the turn.
func (p *Pool) empty() {
	if p.place == nil {
		return
	}
	if p.idleTimer != nil {
		p.idleTimer.Stop()
	}
	for _, s := range p.servers {
		s.stop()
	}
	p.place.Close()
	p.place, p.tree, p.servers, p.baselines, p.imports = nil, nil, nil, nil, nil
}

func (p *Pool) emptyIfIdle() {
	p.turn <- struct{}{}
	if time.Since(p.lastUse) >= p.idle {
		p.empty()
		p.interruptWarming()
		p.mu.Lock()
		clear(p.warming)
		p.mu.Unlock()
	}
	<-p.turn
}

// release gives up the turn, and starts the idle time anew.
func (p *Pool) release() {
	if p.idleTimer != nil {
		p.idleTimer.Stop()
	}
	if p.place != nil {
		p.lastUse = time.Now()
		p.idleTimer = time.AfterFunc(p.idle, p.emptyIfIdle)
	}
	<-p.turn
}

// Client is a pool as one job uses it.
type Client struct {
	Pool *Pool
	// Workspace is the whole project: see ProjectRoot. Subfolder, if set, is the part of it that
	// is the user's workspace. The drafts and paths that a client takes and gives are those of that part.
	Workspace *workspace.Workspace
	Subfolder string
	Settings  Settings
	// Open makes the pool's place, if it has none.
	Open Opener
	// OpenInstalled, if set, makes a place with the packages that were installed for a draft. The draft is
	// compiled there, and the files without it in the pool's place, which has the user's packages.
	OpenInstalled Opener
	// Unmet lists the manifests in which a draft asks for other packages than either place has.
	Unmet []string
	// In a place that is not sealed, a command that can run the repository's code starts only
	// if Trusted knows it or Trust, which may ask the user, returns nil. Either may be nil.
	Trusted func(command string) bool
	Trust   func(ctx context.Context, command string) error
	// Busy, if set, is called when a verdict is about to wait for programs.
	Busy func()
}

// errTimeout ends a visit that takes too long.
var errTimeout = errors.New("no answer")

// A visit is one use of the pool, from taking its turn to leave.
type visit struct {
	*Pool
	client    *Client
	languages []*language
	disk      *tree

	cancel   context.CancelCauseFunc
	limit    time.Duration
	deadline *time.Timer
	unhook   func() bool
}

// enter waits for the pool's turn, and opens the place. The context that it
// returns ends at the time limit.
func (c *Client) enter(ctx context.Context, languages []*language) (context.Context, *visit, error) {
	v := &visit{Pool: c.Pool, client: c, languages: languages, limit: cmp.Or(c.Settings.Timeout, defaultTimeout)}
	ctx, v.cancel = context.WithCancelCause(ctx)
	v.deadline = time.AfterFunc(v.limit, func() { v.cancel(fmt.Errorf("%w within %s (diagnostics-timeout)", errTimeout, v.limit)) })
	v.unhook = context.AfterFunc(v.ctx, func() { v.cancel(errClosed) })
	select {
	case v.turn <- struct{}{}:
	case <-ctx.Done():
		v.end()
		return nil, nil, context.Cause(ctx)
	}
	if err := v.open(ctx); err != nil {
		v.leave()
		return nil, nil, err
	}
	return ctx, v, nil
}

func (v *visit) open(ctx context.Context) (err error) {
	if v.ctx.Err() != nil {
		return errClosed
	}
	v.disk, err = scanDisk(ctx, v.client.Workspace, v.languages)
	if err != nil {
		return err
	}
	programs := programsOutside(v.client.Workspace.Root(), v.languages)
	if v.place != nil && slices.Equal(programs, v.programs) {
		return nil
	}
	v.empty() // the user has installed or named another program
	v.programs = programs
	place, err := v.client.Open(ctx, programs)
	if err != nil {
		return fmt.Errorf("no shadow to check in: %w", err)
	}
	v.place, v.servers, v.baselines, v.imports = place, map[string]*server{}, map[string]*baseline{}, importIndex{}
	return nil
}

func (v *visit) end() {
	v.deadline.Stop()
	v.unhook()
	v.cancel(nil)
}

func (v *visit) leave() {
	v.end()
	v.release()
}

// show makes the place hold a draft, and returns its tree.
func (v *visit) show(ctx context.Context, d *workspace.Draft) (*tree, error) {
	t, err := v.disk.with(d, v.languages)
	if err != nil {
		return nil, err
	}
	return t, v.sync(ctx, t)
}

// sync makes the place hold a tree. It tells every server, also one that is not
// about to be asked, since that may read files in the background.
func (v *visit) sync(ctx context.Context, t *tree) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if v.tree != nil { // only the first sync can be long, and stopping a later one would cost the servers
		ctx = context.WithoutCancel(ctx)
	}
	if err := v.place.Sync(ctx, t.draft); err != nil {
		v.empty() // its files are now in a state that no tree describes
		return fmt.Errorf("no shadow to check in: %w", cmp.Or(context.Cause(ctx), err))
	}
	v.tree = t
	for name, s := range v.servers {
		if !s.follow(t) {
			s.stop()
			delete(v.servers, name)
		}
	}
	return nil
}

// A checker is a program that is ready to be asked about the tree in the place.
type checker struct {
	installed
	check func(ctx context.Context, files []string) (report, error)
}

// choose returns the first of the programs that may run and does start.
func (v *visit) choose(ctx context.Context, l *language, programs []installed) (checker, error) {
	var failure error
	for _, p := range programs {
		c, err := v.start(ctx, l, p)
		if err == nil {
			return c, nil
		}
		failure = cmp.Or(failure, fmt.Errorf("%s: %w", p.name, err))
		if ctx.Err() != nil {
			break
		}
	}
	return checker{}, failure
}

func (v *visit) start(ctx context.Context, l *language, p installed) (checker, error) {
	if p.server != nil && p.server.searchPath != nil {
		p.searchPath = p.server.searchPath(v.place.Root(), v.tree, l, v.imports)
	}
	s := v.servers[l.name]
	running := s != nil && s.is(p) && s.alive()
	if !running {
		if err := v.permit(ctx, p); err != nil {
			return checker{}, err
		}
	}
	if p.server == nil {
		c := compiler{installed: p, language: l, place: v.place, tree: v.tree}
		return checker{p, func(ctx context.Context, files []string) (report, error) { return p.compile(ctx, c, files) }}, nil
	}
	if !running {
		if s != nil {
			s.stop()
		}
		s = startServer(v.ctx, v.place, v.tree, l, p)
		v.servers[l.name] = s
	}
	return checker{p, s.check}, s.awaitReady(ctx)
}

// permit returns nil if a program may start. The time that the user takes to answer is not counted.
func (v *visit) permit(ctx context.Context, p installed) error {
	if v.place.Sealed() || !p.needsTrust(v.client.Workspace.Root()) {
		return nil
	}
	if v.client.Trusted != nil && v.client.Trusted(p.commandLine()) {
		return nil
	}
	const why = "it can run this repository's code, and this system cannot seal it off"
	if v.client.Trust == nil {
		return errors.New(why)
	}
	if v.deadline.Stop() {
		defer v.deadline.Reset(v.limit)
	}
	if err := v.client.Trust(ctx, p.commandLine()); err != nil {
		return fmt.Errorf("%s: %w", why, err)
	}
	return nil
}
