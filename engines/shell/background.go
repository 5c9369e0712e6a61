package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"pillion/engines/proc"
	"pillion/workspace"
	"pillion/workspace/credential"
	"pillion/workspace/shadow"
)

const (
	maxRunning = 16
	// patience is how long a call waits for a background command to print something or to end.
	patience = 2 * time.Second
	// quiet is the pause after which it is taken to have said what it had to.
	quiet = 200 * time.Millisecond
)

// Background is a command that goes on while others run.
type Background struct {
	ID      int // from 1
	Command string

	network bool
	process *shadow.Process
	printed chan struct{} // gets a value when there is new output

	mu     sync.Mutex
	limit  int
	unread *proc.Capture
}

// Progress is what a background command has done since it was last asked.
type Progress struct {
	Result // its Exit is set only once it has ended
	*Background
	Running bool
}

// Write implements io.Writer.
func (b *Background) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case b.printed <- struct{}{}:
	default:
	}
	return b.unread.Write(p)
}

func (b *Background) running() bool {
	select {
	case <-b.process.Done():
		return false
	default:
		return true
	}
}

// settle waits until the command has ended, or has printed something and paused.
func (b *Background) settle(ctx context.Context) {
	timeUp := time.After(patience)
	var paused <-chan time.Time
	for {
		select {
		case <-b.printed:
			paused = time.After(quiet)
			continue
		case <-paused:
		case <-timeUp:
		case <-b.process.Done():
		case <-ctx.Done():
		}
		return
	}
}

// take returns the output since its last call.
func (b *Background) take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	output := string(b.unread.Bytes())
	b.unread = proc.NewCapture(b.limit)
	return output
}

// Serving reports whether a background command is running.
func (s *Shell) Serving() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running()
}

func (s *Shell) running() bool { return slices.ContainsFunc(s.background, (*Background).running) }

// Start starts c in the background, and returns its first output. It has no time limit.
func (s *Shell) Start(ctx context.Context, d *workspace.Draft, c shadow.Command, maxOutput int) (Progress, error) {
	view, earlier, err := s.prepare(ctx, d, c.Harvest)
	if err != nil {
		return Progress{}, err
	}
	if _, err := view.Sync(ctx, d); err != nil {
		return Progress{}, err
	}
	if err := view.Watch(ctx); err != nil { // so that a server which watches files hears of the user's saves
		return Progress{}, err
	}
	b, err := s.start(view, c, maxOutput)
	if err != nil {
		return Progress{}, err
	}
	b.settle(ctx)
	progress, err := s.progress(ctx, d, b, c.Harvest)
	progress.add(earlier)
	return progress, err
}

func (s *Shell) start(view *shadow.View, c shadow.Command, maxOutput int) (*Background, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := slices.DeleteFunc(slices.Clone(s.background), func(b *Background) bool { return !b.running() })
	if len(running) >= maxRunning {
		return nil, fmt.Errorf("%d commands are running in the background already; stop one first", maxRunning)
	}
	b := &Background{
		ID: len(s.background) + 1, Command: c.Script, network: c.Network,
		printed: make(chan struct{}, 1), limit: maxOutput, unread: proc.NewCapture(maxOutput),
	}
	c.Output, c.Scrub = b, Scrubber()
	var err error
	b.process, err = view.Start(c)
	if err != nil {
		return nil, err
	}
	s.background = append(s.background, b)
	s.unreported = true
	if c.Network && view.Sealed() { // it may be a long install
		s.installs.Fetched, s.installs.At = true, time.Now()
	}
	return b, nil
}

// Poll says which background command to hear from.
type Poll struct {
	ID      int // zero means the last started
	Stop    bool
	Harvest bool // add what it has changed to the draft
}

// Output shows d to a background command, and returns what it has printed since the last call.
func (s *Shell) Output(ctx context.Context, d *workspace.Draft, p Poll) (Progress, error) {
	b, err := s.find(p.ID)
	if err != nil {
		return Progress{}, err
	}
	if p.Stop {
		b.process.Stop()
	}
	view, earlier, err := s.prepare(ctx, d, p.Harvest)
	if err != nil {
		return Progress{}, err
	}
	if _, err := view.Sync(ctx, d); err != nil {
		return Progress{}, err
	}
	b.settle(ctx)
	progress, err := s.progress(ctx, d, b, p.Harvest)
	progress.add(earlier)
	return progress, err
}

func (s *Shell) find(id int) (*Background, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.background) == 0 {
		return nil, errors.New("no command has been started in the background since this conversation was opened")
	}
	if id == 0 {
		id = len(s.background)
	}
	if id < 1 || id > len(s.background) {
		return nil, fmt.Errorf("there is no background command %d; the last is %d", id, len(s.background))
	}
	return s.background[id-1], nil
}

func (s *Shell) progress(ctx context.Context, d *workspace.Draft, b *Background, harvest bool) (Progress, error) {
	p := Progress{Background: b, Running: b.running()}
	view, report, err := s.prepare(ctx, d, harvest)
	if err != nil {
		return p, err
	}
	p.Report, p.Output = report, b.take()
	view.Describe(&p.Report, shadow.Command{Network: b.network})
	if !p.Running {
		p.Exit, err = b.process.Wait()
	}
	s.NoteRedacted(d, p.mentions(credential.StandIn))
	return p, err
}
