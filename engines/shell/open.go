package shell

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"pillion/workspace"
	"pillion/workspace/shadow"
)

// Shell is a shadow that stays open for a conversation, with its background
// commands and whatever they have installed. It opens at its first command, and is
// safe for concurrent use.
type Shell struct {
	shadow  *shadow.Shadow
	options shadow.Options
	record  string // the file that keeps installs; may be empty

	mu         sync.Mutex
	view       *shadow.View
	background []*Background
	unreported bool // a background command may have changed files since the last harvest
	installs   installs
	redacted   bool // a model has been shown a stand-in
}

// New returns a shell that opens with the given options. If they have a Name, what
// it installs is kept under that name after it closes, and noted in the file record.
func New(s *shadow.Shadow, o shadow.Options, record string) *Shell {
	sh := &Shell{shadow: s, options: o}
	if o.Name != "" {
		sh.record = record
		sh.installs = loadInstalls(record)
	}
	return sh
}

// Shadow returns what the shell was made from.
func (s *Shell) Shadow() *shadow.Shadow { return s.shadow }

// Options returns what the shell opens with.
func (s *Shell) Options() shadow.Options { return s.options }

// IsOpen reports whether the shell has a view, which Close would remove.
func (s *Shell) IsOpen() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view != nil
}

// Sealed opens the shell, and reports whether it is sealed.
func (s *Shell) Sealed(ctx context.Context) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.open(ctx); err != nil {
		return false, err
	}
	return s.view.Sealed(), nil
}

func (s *Shell) open(ctx context.Context) (err error) {
	if s.view != nil {
		return nil
	}
	s.view, err = s.shadow.Open(ctx, s.options)
	if err != nil {
		return err
	}
	if s.view.Resumed() && !s.installs.Fetched { // the user has installed those packages since
		s.close()
		return s.open(ctx)
	}
	if !s.view.Resumed() {
		s.installs = installs{}
	}
	return nil
}

// prepare returns the view for a command on d, and what background commands have changed meanwhile.
func (s *Shell) prepare(ctx context.Context, d *workspace.Draft, harvest bool) (*shadow.View, shadow.Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.open(ctx); err != nil {
		return nil, shadow.Report{}, err
	}
	var report shadow.Report
	var err error
	if s.unreported && harvest {
		s.unreported = s.running()
		report, err = s.view.Harvest(d)
	}
	if err == nil && s.installs.obsolete(d) {
		s.installs = installs{}
		s.close()
		err = s.open(ctx)
	}
	return s.view, report, err
}

// Run runs c to its end. With readable, it also sees those paths outside the
// repository, but nothing that it installs lasts and it has a loopback of its own.
func (s *Shell) Run(ctx context.Context, d *workspace.Draft, c shadow.Command, l Limits, readable ...string) (Result, error) {
	view, earlier, err := s.prepare(ctx, d, c.Harvest)
	if err != nil {
		return Result{}, err
	}
	if len(readable) > 0 {
		options := s.options
		options.Name, options.Base, options.Readable = "", view, readable
		view, err = s.shadow.Open(ctx, options)
		if err != nil {
			return Result{}, err
		}
		defer view.Close()
	}
	began := time.Now()
	o, err := Run(ctx, view, d, c, l)
	o.add(earlier)

	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(err, shadow.ErrClosed) {
		s.close() // so that the next command gets another
	}
	if err == nil && c.Harvest && len(readable) == 0 {
		s.installs.note(c, d, o, began)
	}
	s.noteRedacted(d, o.Redacted)
	return o, err
}

// Live runs a model's command on the user's own files.
func (s *Shell) Live(ctx context.Context, d *workspace.Draft, c shadow.Command, l Limits) (Result, error) {
	c.Env = append(Unattended(), c.Env...)
	o, err := Live(ctx, s.shadow, c, l)
	s.NoteRedacted(d, o.Redacted)
	return o, err
}

// NoteRedacted has d refuse the stand-in for a secret, if one is or has ever been shown in this conversation.
func (s *Shell) NoteRedacted(d *workspace.Draft, shown bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteRedacted(d, shown)
}

func (s *Shell) noteRedacted(d *workspace.Draft, shown bool) {
	s.redacted = s.redacted || shown
	if s.redacted {
		d.RefuseStandIns()
	}
}

// Base returns the shell's view for another to start from, or nil if no command has run. The shell may be nil.
func (s *Shell) Base(ctx context.Context, d *workspace.Draft) (*shadow.View, error) {
	if s == nil || !s.IsOpen() && !s.Fetched() {
		return nil, nil
	}
	view, _, err := s.prepare(ctx, d, false)
	return view, err
}

// Lend returns options for a view that judges d: it starts with the packages that the shell has installed, or
// else only with its build caches. It fails if that would not be what accepting d gives. The shell may be nil.
func (s *Shell) Lend(ctx context.Context, d *workspace.Draft, o shadow.Options) (shadow.Options, error) {
	view, err := s.Base(ctx, d)
	if view == nil || err != nil {
		return o, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	o.Base, o.BuildsOnly = view, !s.installs.Fetched
	if o.BuildsOnly || len(s.installs.ByHand) == 0 {
		return o, nil
	}
	if edited := view.EditedPackages(s.installs.ranByHand); len(edited) > 0 {
		return o, fmt.Errorf("%w: %s", ErrEditedPackages, List(edited, ", "))
	}
	return o, nil
}

// ErrEditedPackages says that a command has changed an installed package, which accepting would not.
var ErrEditedPackages = errors.New("a command has edited installed packages, and no proposal can hold that")

// Dial connects to a port of a background command, which by then sees d.
func (s *Shell) Dial(ctx context.Context, d *workspace.Draft, port int) (net.Conn, error) {
	view, _, err := s.prepare(ctx, d, true)
	if err != nil {
		return nil, err
	}
	if _, err := view.Sync(ctx, d); err != nil {
		return nil, err
	}
	return view.Dial(ctx, port)
}

// Close ends the shell's processes. A later command opens it again.
func (s *Shell) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.close()
}

func (s *Shell) close() {
	if s.view == nil {
		return
	}
	if s.installs.Fetched && s.record != "" {
		s.view.Keep()
	}
	s.installs.save(s.record)
	s.view.Close()
	s.view, s.unreported = nil, false
}
