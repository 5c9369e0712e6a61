package proposal

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
	"github.com/gofrs/flock"

	"pillion/workspace"
	"pillion/workspace/atomicfile"
)

// dirtyDir holds, for each running sidecar, a list of its dirty paths and a
// lock. The system frees the lock when the sidecar dies, which voids the list.
const dirtyDir = "dirty"

type dirtyList struct {
	Format int      `json:"format"`
	Paths  []string `json:"paths"`
}

// publisher keeps this process's list of dirty paths.
type publisher struct {
	mu      sync.Mutex
	buffers *workspace.Buffers // nil unless PublishDirty is running
	lock    *flock.Flock
	listed  []string
}

func (s *Store) dirtyPath(ext string) string { return filepath.Join(s.dir, dirtyDir, s.self+ext) }

// PublishDirty tells other processes which of the buffers have unsaved changes,
// so that they do not write under them. It blocks until ctx is done. A failure
// goes to report, and the next change is tried again.
func (s *Store) PublishDirty(ctx context.Context, buffers *workspace.Buffers, report func(error)) {
	p := &s.publisher
	p.mu.Lock()
	p.buffers, p.lock, p.listed = buffers, flock.New(s.dirtyPath(".lock")), nil
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.buffers = nil
		removeList(s.dirtyPath(".json"), p.lock)
	}()
	for {
		select {
		case <-ctx.Done():
			return
		case <-buffers.DirtyChanged():
		}
		if err := s.publish(); err != nil {
			report(err)
		}
	}
}

// removeList removes a list of dirty paths and its lock. Whatever stays is void, and the next reader removes it.
func removeList(file string, lock *flock.Flock) {
	_ = os.Remove(file)
	_ = lock.Close()
	_ = os.Remove(lock.Path())
}

// publish brings the list up to date, if there is one. It is void after a power
// cut, so it is not flushed.
func (s *Store) publish() error {
	p := &s.publisher
	p.mu.Lock()
	defer p.mu.Unlock()
	paths := p.buffers.Dirty()
	if p.buffers == nil || slices.Equal(paths, p.listed) {
		return nil
	}
	if err := atomicfile.InFolder(p.lock.Path(), p.lock.Lock); err != nil {
		return err
	}
	data, _ := json.Marshal(dirtyList{formatVersion, paths}) // strings only
	err := atomicfile.WriteUnflushed(s.dirtyPath(".json"), data)
	if err == nil {
		p.listed = paths
	}
	return err
}

// dirtyElsewhere returns the absolute paths that other sidecars have published.
func (s *Store) dirtyElsewhere() map[string]bool {
	dir := filepath.Join(s.dir, dirtyDir)
	entries, _ := os.ReadDir(dir) // no folder, no sidecars
	dirty := map[string]bool{}
	for _, e := range entries {
		owner, ok := strings.CutSuffix(e.Name(), ".json")
		if !ok || owner == s.self {
			continue
		}
		file, lock := filepath.Join(dir, e.Name()), flock.New(filepath.Join(dir, owner+".lock"))
		if dead, _ := lock.TryRLock(); dead {
			removeList(file, lock)
			continue
		}
		var list dirtyList
		if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &list) == nil {
			for _, path := range list.Paths {
				dirty[path] = true
			}
		}
	}
	return dirty
}

// Watch calls changed, from one goroutine, with the id of each proposal that
// any process stores, changes or removes, until ctx is done. An empty id means
// that events were lost. Watch returns as soon as it is watching.
func (s *Store) Watch(ctx context.Context, changed func(id string)) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	if err := watcher.Add(s.dir); err != nil {
		watcher.Close()
		return err
	}
	go func() {
		defer watcher.Close()
		for {
			select {
			case <-ctx.Done():
				return
			case <-watcher.Errors:
				changed("")
			case e := <-watcher.Events:
				id, _, _ := strings.Cut(filepath.Base(e.Name), "-")
				if strings.HasSuffix(e.Name, recordExt) {
					changed(id)
				}
			}
		}
	}()
	return nil
}
