package shadow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"pillion/workspace"
)

// Mechanism is a way to make the view.
type Mechanism string

// The mechanisms.
const (
	Auto    Mechanism = "auto" // the best that works; the same as empty
	Overlay Mechanism = "overlay"
	Mirror  Mechanism = "mirror"
)

// Shadow makes views of one workspace. It is safe for concurrent use.
type Shadow struct {
	ws    *workspace.Workspace
	top   string // the repository that holds the workspace, or else its root
	cache string
	only  Mechanism
	// guarded says that the system can deny a command writes outside a mirror.
	guarded bool
	survey  surveyor
	index   index

	mu      sync.Mutex
	refusal error // why overlays fail here, once one has
}

// New returns a Shadow that keeps its views under the folder cache.
func New(ws *workspace.Workspace, cache string, only Mechanism) *Shadow {
	if resolved, err := ws.Resolve(cache); err == nil {
		cache = resolved
	}
	top := repositoryOf(ws.Root())
	return &Shadow{ws: ws, top: top, cache: cache, only: only, guarded: canConfine(), survey: surveyor{ws: ws, top: top, secrets: true}}
}

// Top returns the repository that holds the workspace, or else the project around it, or else its root.
func (s *Shadow) Top() string { return s.top }

// Guard names what keeps commands from writing outside a mirror. It is empty on
// a system that has nothing for that.
func (s *Shadow) Guard() string {
	if s.guarded {
		return guardName
	}
	return ""
}

// Options says what the commands of a view can reach. By default that is the
// repository without its untracked secret files, the system, the toolchains that
// Env leads to, and a loopback of their own.
type Options struct {
	// Purpose is a word such as "agent". Views for one purpose share the layer
	// over the build caches, which lasts between runs.
	Purpose string
	// Name, if set, lets View.Keep leave what commands installed and built to the next view of that name.
	Name string
	// Env is the environment of every command.
	Env []string
	// Network gives every command the machine's network.
	Network bool
	// Programs are run from outside the workspace, by name or path. Each is there
	// with the folder that it was installed in.
	Programs []string
	// Readable lists further files and folders to show, by absolute path.
	Readable []string
	// Writable lists files and folders in which writes are real and last, such as
	// an agent's settings. One that is missing, or that overlaps the repository, is left out.
	Writable []string
	// User marks a view for the user's own commands. They have the network, the
	// secret files and the whole disk, and may write to temporary folders and to
	// the hidden entries of the home folder. No daemon of the user's serves them.
	User bool
	// Base, if set, is an open view whose installed packages and build output this
	// one starts with. Nothing flows back, and Base must be closed last.
	Base *View
	// BuildsOnly takes from Base only what compilers have cached, which cannot change an outcome.
	BuildsOnly bool
	// MayExpose lets a mirror link to the real .git and dependency folders even
	// without a Guard. Otherwise it then copies them.
	MayExpose bool
}

// Open returns a view, which the caller must close. Sync it before the first command.
func (s *Shadow) Open(ctx context.Context, o Options) (*View, error) {
	view := newView(s, o)
	if s.only != Mirror {
		err := view.tryOverlay(ctx)
		if err == nil {
			return view, nil
		}
		if s.only == Overlay || ctx.Err() != nil {
			return nil, err
		}
		view = newView(s, o)
		view.why = err
	}
	m, err := openMirror(view)
	if err != nil {
		return nil, fmt.Errorf("mirroring the workspace: %w", err)
	}
	view.mechanism, view.backend = Mirror, m
	return view, nil
}

// tryOverlay gives the view an overlay, unless one has failed before.
func (s *View) tryOverlay(ctx context.Context) error {
	s.shadow.mu.Lock()
	refusal := s.shadow.refusal
	s.shadow.mu.Unlock()
	if refusal != nil {
		return refusal
	}
	v, err := openOverlay(ctx, s)
	if err == nil {
		s.mechanism, s.backend = Overlay, v
		return nil
	}
	if errors.Is(err, errNoNamespaces) {
		s.shadow.mu.Lock()
		s.shadow.refusal = err
		s.shadow.mu.Unlock()
	}
	return err
}

// errNoNamespaces marks a failure that every later overlay would meet too.
var errNoNamespaces = errors.New("this system gives pillion no namespaces")

// Run runs one command in a view of its own: see View.Run.
func (s *Shadow) Run(ctx context.Context, d *workspace.Draft, o Options, c Command) (Report, error) {
	view, err := s.Open(ctx, o)
	if err != nil {
		return Report{}, err
	}
	defer view.Close()
	return view.Run(ctx, d, c)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
