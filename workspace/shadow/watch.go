package shadow

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

// FileEvent says that a file of the view differs from what the Sync before left.
type FileEvent struct {
	Path             string // relative to the root
	Created, Deleted bool   // neither, for a file that has changed
}

// Watch makes each later Sync find the files that have changed since the one
// before, the user's saves included, at the cost of listing the workspace. Sync
// returns them, and a process that watches the view's files is told of them.
func (s *View) Watch(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.versions != nil {
		return nil
	}
	var err error
	s.versions, err = s.listVersions(ctx)
	return err
}

// Version returns a text that changes whenever a file of the workspace that is not ignored does, on disk or in an editor.
func (s *Shadow) Version(ctx context.Context) (string, error) {
	files, err := s.ws.NewDraft().Overlay()
	if err != nil {
		return "", err
	}
	view := newView(s, Options{})
	for _, f := range files {
		view.layer[f.Path] = f.Content
	}
	versions, err := view.listVersions(ctx)
	sum := sha256.New()
	for _, rel := range slices.Sorted(maps.Keys(versions)) {
		sum.Write(appendStamp([]byte(rel), versions[rel]))
	}
	return hex.EncodeToString(sum.Sum(nil)), err
}

// fileEvents compares the files with those of its last call.
func (s *View) fileEvents(ctx context.Context) ([]FileEvent, error) {
	if s.versions == nil {
		return nil, nil
	}
	now, err := s.listVersions(ctx)
	if err != nil {
		return nil, err
	}
	var events []FileEvent
	for rel, is := range now {
		if was, existed := s.versions[rel]; was != is {
			events = append(events, FileEvent{Path: rel, Created: !existed})
		}
	}
	for rel := range s.versions {
		if _, remains := now[rel]; !remains {
			events = append(events, FileEvent{Path: rel, Deleted: true})
		}
	}
	// A watcher hears nothing of a change below an overlay, so the file is written again through it.
	for _, e := range events {
		if _, laid := s.layer[e.Path]; !laid && !e.Deleted {
			s.spoiled[e.Path] = true
		}
	}
	s.versions = now
	slices.SortFunc(events, func(a, b FileEvent) int { return strings.Compare(a.Path, b.Path) })
	return events, nil
}

// listVersions returns a stamp for each file of the view that is not ignored.
func (s *View) listVersions(ctx context.Context) (map[string]stamp, error) {
	var mu sync.Mutex
	versions := make(map[string]stamp, len(s.versions))
	err := s.ws.Walk(ctx, ".", func(rel string, entry fs.DirEntry) error {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			mu.Lock()
			defer mu.Unlock()
			versions[rel] = stampOf(info)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for rel, content := range s.layer {
		if content.Exists {
			versions[rel] = digested(content.Bytes(), content.Mode)
		} else {
			delete(versions, rel)
		}
	}
	return versions, nil
}
