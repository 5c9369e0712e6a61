package shadow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"

	"pillion/workspace"
)

// A backend makes a view by one mechanism.
type backend interface {
	// root returns where a command finds the workspace.
	root() string
	// sync makes the view read as the disk does now, with want over it. It also
	// restores the paths in spoiled.
	sync(ctx context.Context, want layer, spoiled map[string]bool) error
	// holds returns what the view had at rel after the last sync or harvest, if
	// that need not be what the disk has.
	holds(rel string) (workspace.Content, bool)
	// harvested records that the view's content at rel is now known.
	harvested(rel string, content workspace.Content)
	// touched returns what commands may have changed. It does not look inside a
	// folder for which skip holds.
	touched(skip func(rel, dir string) bool) (touches, error)
	// removeEmpty removes those of the folders that are empty, and any empty one that an earlier view made.
	removeEmpty(folders []string)
	start(launch) (child, error)
	dial(ctx context.Context, port int) (net.Conn, error)
	// doubt says why a command might work on the real files, or is empty.
	doubt() string
	// editedPackages implements View.EditedPackages.
	editedPackages(during func(time.Time) bool) []string
	close()
}

// layer is what a view has otherwise than the disk, by path from the workspace's
// root. An entry that does not exist is absent from the view. A path starts with
// "../" if it lies elsewhere in the repository.
type layer map[string]workspace.Content

// View is the workspace as commands see it, for as long as it is open. It is safe for concurrent use.
type View struct {
	shadow    *Shadow
	ws        *workspace.Workspace
	options   Options
	mechanism Mechanism
	why       error
	backend   backend
	originals *originals
	resumed   bool

	mu        sync.Mutex
	closed    bool
	kept      bool
	lasting   bool // Start has started a process whose changes are harvested
	processes map[*Process]bool
	layer     layer           // as of the last sync
	searched  []string        // see Command.Searched
	spoiled   map[string]bool // changed by a command and not kept, so the next sync restores them
	reported  map[string]bool // ignored paths that a harvest has named
	secrets   secretFiles
	scrub     func(string) string // of the last command
	versions  map[string]stamp    // of each file, while the view is watched
}

// ErrClosed is the error for using a view that has been closed.
var ErrClosed = errors.New("the shadow is closed")

func newView(s *Shadow, o Options) *View {
	o.Network = o.Network || o.User
	return &View{
		shadow: s, ws: s.ws, options: o, originals: newOriginals(s.ws),
		processes: map[*Process]bool{}, layer: layer{}, spoiled: map[string]bool{}, reported: map[string]bool{},
	}
}

// Sealed reports whether commands can reach nothing but what Options and Command
// grant them: no other file, process or socket of the user's, and no network.
func (s *View) Sealed() bool { return s.mechanism == Overlay && !s.options.User }

// Mechanism says how the view is made and, for a mirror that nobody chose, why an overlay failed.
func (s *View) Mechanism() (m Mechanism, why error) { return s.mechanism, s.why }

// Keep has Close leave the view's ignored files and installs to the next with its
// Options.Name, if that comes within two weeks. A mirror keeps nothing.
func (s *View) Keep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = s.options.Name != ""
}

// Resumed reports whether the view started with what an earlier one kept.
func (s *View) Resumed() bool { return s.resumed }

// Root returns where commands find the workspace. In a mirror that is not its own path.
func (s *View) Root() string { return s.backend.root() }

// Hidden lists the secret files that the last Sync left out, relative to the root.
func (s *View) Hidden() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.secrets.hidden)
}

// Doubt says why a command might use the real files in place of the view's. It
// is empty if there is no reason to think so.
func (s *View) Doubt() string { return s.backend.doubt() }

// EditedPackages lists the files of installed packages that commands last changed at a time for which during holds.
func (s *View) EditedPackages(during func(time.Time) bool) []string {
	return s.backend.editedPackages(during)
}

// Sync makes the view read as d does: the disk as it is now, under the unsaved
// buffers and d's edits. Harvest first, or it may undo what a command has changed.
// Ignored files that commands made stay. The events are nil before Watch.
func (s *View) Sync(ctx context.Context, d *workspace.Draft) ([]FileEvent, error) {
	return s.syncFor(ctx, d, Command{})
}

// syncFor is Sync without the further secrets that c might find by searching.
func (s *View) syncFor(ctx context.Context, d *workspace.Draft, c Command) ([]FileEvent, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	files, err := d.Overlay()
	if err != nil {
		return nil, err
	}
	s.layer, s.searched = layer{}, c.Searched
	for _, f := range files {
		s.layer[f.Path] = f.Content
	}
	if !s.options.User {
		if err := s.hideSecrets(ctx, c); err != nil {
			return nil, err
		}
	}
	events, err := s.fileEvents(ctx)
	if err != nil {
		return nil, err
	}
	s.originals.restart()
	if s.lasting {
		s.originals.collect()
	}
	if err := s.backend.sync(ctx, s.layer, s.spoiled); err != nil {
		return nil, fmt.Errorf("updating the shadow: %w", err)
	}
	clear(s.spoiled)
	return events, nil
}

// Run syncs the view to d, runs c to its end, and harvests or undoes what it
// changed. Failing and timing out are no errors. The work of a command that timed
// out is harvested only if it is the user's own.
func (s *View) Run(ctx context.Context, d *workspace.Draft, c Command) (Report, error) {
	if _, err := s.syncFor(ctx, d, c); err != nil {
		return Report{}, err
	}
	if c.Strict {
		s.removeEmptied(d)
	}
	if c.Output == nil {
		c.Output = io.Discard
	}
	p, err := s.start(c)
	if err != nil {
		return Report{}, err
	}
	exit, err := p.await(ctx, c.Timeout)
	s.originals.stop()

	var report Report
	keep := c.Harvest && err == nil && (!exit.TimedOut || s.options.User)
	if keep {
		report, err = s.harvest(d, c.Rebase)
	} else {
		s.Discard()
	}
	report.Exit = exit
	s.Describe(&report, c)
	return report, err
}

// removeEmptied leaves the view with the folders that accepting d would leave, since tools such as Cargo trip over an empty one.
func (s *View) removeEmptied(d *workspace.Draft) {
	folders := map[string]bool{}
	for _, c := range d.Changes() {
		gone := c.From
		if !c.After.Exists {
			gone = c.Path
		}
		for dir := path.Dir(gone); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backend.removeEmpty(slices.Collect(maps.Keys(folders)))
}

// removeEmptyIn removes those of the folders in root that are empty, innermost first.
func removeEmptyIn(root *os.Root, folders []string) {
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(folders))) {
		if info, err := root.Lstat(dir); err == nil && info.IsDir() {
			_ = root.Remove(dir) // refused unless it is empty
		}
	}
}

// Describe fills in what a report says of the view in which c ran.
func (s *View) Describe(r *Report, c Command) {
	canDenyNetwork := s.mechanism == Overlay || runtime.GOOS == "darwin" && s.shadow.guarded
	r.Mechanism, r.Sealed, r.Hidden = s.mechanism, s.Sealed(), s.Hidden()
	r.Offline = canDenyNetwork && !s.options.Network && !c.Network
}

// Dial connects to a TCP port on the loopback that the view's commands have.
func (s *View) Dial(ctx context.Context, port int) (net.Conn, error) {
	return s.backend.dial(ctx, port)
}

// Close ends every process of the view, and removes it.
func (s *View) Close() {
	s.mu.Lock()
	wasClosed := s.closed
	s.closed = true
	running := slices.Collect(maps.Keys(s.processes))
	s.mu.Unlock()
	if wasClosed {
		return
	}
	for _, p := range running {
		p.child.kill()
	}
	for _, p := range running {
		<-p.done
	}
	s.originals.stop()
	s.backend.close()
	tidyDaily(s.shadow.cache)
}
