package config

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settle is how long a file is left alone after an event, since one save
	// is several of them.
	settle = 40 * time.Millisecond
	// grace is how long a file that has gone, or become empty, may take to
	// come back: many editors begin a save that way.
	grace = 500 * time.Millisecond
	// pollEvery covers what notifications miss: network drives, a re-pointed link
	// further up the path, a system out of watches.
	pollEvery = 2 * time.Second
)

// An Event reports a workspace's settings after they were first read, and
// after each save that changed a file's content.
type Event struct {
	Root string
	// Reload is false for the first reading.
	Reload bool
	// Problems is all that is wrong now, in either file. It replaces the
	// problems of the previous event for Root.
	Problems []Problem
	// Err is set when the files could not be used.
	Err error
	// Config is what Current now returns: after Err, the last good settings,
	// or nil if there never were any.
	Config *Config
}

// A Watcher holds the settings of some workspaces in memory and follows their
// files. It is safe for concurrent use.
type Watcher struct {
	file   string
	notify func(Event)
	fs     *fsnotify.Watcher        // nil when the system has none to give
	names  atomic.Pointer[[]string] // the paths whose events matter; nil, for all, while they are worked out
	added  chan struct{}
	stop   func()
	done   chan struct{}

	mu    sync.Mutex
	roots map[string]*watched
}

type watched struct {
	files    files // as last read
	config   *Config
	err      error
	reported bool
	missing  time.Time // when a file was first seen to have lost its content
}

// NewWatcher follows the user's settings file, normally Dirs().Config, and the
// project file of each root passed to Current. It calls notify from one
// goroutine of its own, until Close.
func NewWatcher(file string, notify func(Event)) *Watcher { return newWatcher(file, notify, pollEvery) }

func newWatcher(file string, notify func(Event), poll time.Duration) *Watcher {
	quit := make(chan struct{})
	w := &Watcher{
		file:   file,
		notify: notify,
		added:  make(chan struct{}, 1),
		stop:   sync.OnceFunc(func() { close(quit) }),
		done:   make(chan struct{}),
		roots:  map[string]*watched{},
	}
	w.fs, _ = fsnotify.NewWatcher() // polling alone still works
	go w.run(quit, poll)
	return w
}

// Current returns the settings for a workspace. Only the first call for a root
// reads files. The value is shared and never changes, so a job keeps what it
// began with; copy it before setting fields.
//
// There is an error only while the files have never been usable: defaults are
// no stand-in for settings that might forbid what the defaults allow.
func (w *Watcher) Current(root string) (*Config, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	state := w.roots[root]
	if state == nil {
		state = &watched{files: readFiles(w.file, root)}
		state.config, state.err = state.files.load(os.Getenv)
		w.roots[root] = state
		signal(w.added)
	}
	if state.config == nil {
		return nil, state.err
	}
	return state.config, nil
}

// Forget stops following a workspace.
func (w *Watcher) Forget(root string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.roots, root)
}

// Close stops the watcher and waits for a running notify to return.
func (w *Watcher) Close() {
	w.stop()
	<-w.done
}

func (w *Watcher) run(quit <-chan struct{}, poll time.Duration) {
	defer close(w.done)
	changed := make(chan struct{}, 1)
	if w.fs != nil {
		defer w.fs.Close()
		go w.listen(changed)
	}
	timer := time.NewTimer(poll)
	defer timer.Stop()
	for {
		select {
		case <-quit:
			return
		case <-changed:
			timer.Reset(settle)
		case <-w.added:
			timer.Reset(0)
		case <-timer.C:
			roots := w.rootList()
			// Arm before reading, so that no save falls between.
			w.names.Store(nil)
			w.names.Store(new(w.arm(roots)))
			next := poll
			for _, root := range roots {
				if waiting := w.refresh(root); waiting {
					next = settle
				}
			}
			timer.Reset(next)
		}
	}
}

// listen has its own goroutine because, on Windows, adding a watch waits for
// pending events to be read.
func (w *Watcher) listen(changed chan<- struct{}) {
	for {
		select {
		case e, open := <-w.fs.Events:
			if !open {
				return
			}
			if names := w.names.Load(); names == nil || slices.Contains(*names, filepath.Clean(e.Name)) {
				signal(changed)
			}
		case <-w.fs.Errors: // events were dropped
			signal(changed)
		}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (w *Watcher) rootList() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	roots := make([]string, 0, len(w.roots))
	for root := range w.roots {
		roots = append(roots, root)
	}
	return roots
}

// arm watches the folders in which a change can alter the settings, and
// returns the names that matter in them. Folders are watched, not files,
// because most editors save by renaming a new file over the old one.
func (w *Watcher) arm(roots []string) (names []string) {
	if w.fs == nil {
		return nil
	}
	paths := []string{w.file}
	for _, root := range roots {
		if root != "" {
			paths = append(paths, filepath.Join(root, ProjectFile))
		}
	}
	var dirs []string
	for _, path := range paths {
		for _, name := range []string{path, followLinks(path)} {
			if dir, child := w.watchAbove(name); dir != "" {
				dirs = append(dirs, dir)
				names = append(names, dir, filepath.Join(dir, child))
			}
		}
	}
	for _, dir := range w.fs.WatchList() {
		if !slices.Contains(dirs, dir) {
			_ = w.fs.Remove(dir) // it may have gone already
		}
	}
	return names
}

// watchAbove watches the nearest folder above path that exists, and returns it
// with the name in it that leads to path.
func (w *Watcher) watchAbove(path string) (dir, child string) {
	name := path
	for !exists(filepath.Dir(name)) && name != filepath.Dir(name) {
		name = filepath.Dir(name)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(name))
	if err != nil || w.fs.Add(dir) != nil {
		return "", ""
	}
	if name != path && exists(name) { // it was made meanwhile
		return w.watchAbove(path)
	}
	return dir, filepath.Base(name)
}

// followLinks returns the file that path leads to, which need not exist.
func followLinks(path string) string {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

// refresh reloads one workspace if its files changed. It reports whether it
// is waiting for a save to finish.
func (w *Watcher) refresh(root string) (waiting bool) {
	w.mu.Lock()
	state := w.roots[root]
	w.mu.Unlock()
	if state == nil {
		return false
	}
	if !state.reported {
		state.reported = true
		w.report(root, state, false)
	}

	now := readFiles(w.file, root)
	if now.user.emptied(state.files.user) || now.project.emptied(state.files.project) {
		if state.missing.IsZero() {
			state.missing = time.Now()
		}
		if time.Since(state.missing) < grace {
			return true
		}
	}
	state.missing = time.Time{}
	if now.user.same(state.files.user) && now.project.same(state.files.project) {
		return false
	}

	config, err := now.load(os.Getenv)
	w.mu.Lock()
	state.files = now
	state.err = err
	if err == nil {
		state.config = config
	}
	w.mu.Unlock()
	w.report(root, state, true)
	return false
}

func (w *Watcher) report(root string, state *watched, reload bool) {
	event := Event{Root: root, Reload: reload, Err: state.err, Config: state.config}
	if state.err != nil {
		event.Problems = problemsOf(state.err)
	} else {
		event.Problems = state.config.Warnings
	}
	w.notify(event)
}

func (f file) same(old file) bool {
	return bytes.Equal(f.data, old.data) && (f.err == nil) == (old.err == nil)
}

func (f file) emptied(old file) bool { return len(f.data) == 0 && len(old.data) > 0 }
