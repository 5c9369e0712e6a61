package proposal

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/fsnotify/fsnotify"
	"github.com/gofrs/flock"

	"pillion/workspace"
)

// dirtyDir holds, for each running sidecar, a list of its dirty paths and a
// lock. The system frees the lock when the sidecar dies, which voids the list.
const dirtyDir = "dirty"

type dirtyList struct {
	Format int      `json:"format"`
	Paths  []string `json:"paths"`
}

// PublishDirty tells other processes which of the buffers have unsaved changes,
// so that they do not write under them. It blocks until ctx is done. A failure
// goes to report, and the next change is tried again.
func (s *Store) PublishDirty(ctx context.Context, buffers *workspace.Buffers, report func(error)) {
	list := filepath.Join(s.dir, dirtyDir, s.self+".json")
	lock := flock.New(strings.TrimSuffix(list, ".json") + ".lock")
	defer func() {
		// Whatever stays is void, and the next reader removes it.
		_, _, _ = os.Remove(list), lock.Close(), os.Remove(lock.Path())
	}()
	for {
		select {
		case <-ctx.Done():
			return
		case <-buffers.DirtyChanged():
		}
		err := inFolder(list, lock.Lock)
		if err == nil {
			data, _ := json.Marshal(dirtyList{formatVersion, buffers.Dirty()}) // strings only
			err = s.write(list, string(data))
		}
		if err != nil {
			report(err)
		}
	}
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
			_, _, _ = os.Remove(file), lock.Close(), os.Remove(lock.Path())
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
				if id, _, _ := strings.Cut(filepath.Base(e.Name), "-"); strings.HasSuffix(e.Name, recordExt) {
					changed(id)
				}
			}
		}
	}()
	return nil
}
