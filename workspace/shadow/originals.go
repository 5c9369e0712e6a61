package shadow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"pillion/workspace"
)

// originals knows what files held when a command started. The disk does too,
// until the user saves over one: measured against that, the command's version
// would seem to undo the save. So files are read while the command runs, open
// ones first, for as long as it takes and within a budget.
type originals struct {
	ws   *workspace.Workspace
	kept sync.Map // relative path to original

	mu     sync.Mutex
	since  time.Time // the last sync
	cancel func()    // ends the reading, and waits for that
}

// original is a file's content, which was last seen on the disk at a certain time.
type original struct {
	content workspace.Content
	stamp   stamp
	seen    time.Time
}

const (
	headStart = 128 // files read before the command starts
	// pause follows them, so that a quick command has the processors to itself.
	pause        = 50 * time.Millisecond
	maxKept      = 32 << 20
	maxKeptEntry = 512 << 10
)

func newOriginals(ws *workspace.Workspace) *originals {
	return &originals{ws: ws, since: time.Now(), cancel: func() {}}
}

// restart notes that the view shows the disk as it is now.
func (o *originals) restart() {
	o.stop()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.since = time.Now()
}

func (o *originals) lastSync() time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.since
}

// stop ends collect.
func (o *originals) stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cancel()
}

// collect reads files until stop is called.
func (o *originals) collect() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cancel()
	root, err := os.OpenRoot(o.ws.Root())
	if err != nil {
		return
	}
	since := o.since
	for _, path := range o.ws.Buffers().Paths() {
		rel, outside := o.ws.Rel(path)
		if info, err := os.Lstat(path); err == nil && outside == nil {
			o.keep(root, rel, info, since)
		}
	}

	ctx, cancel := context.WithCancel(context.Background())
	started, done := make(chan struct{}), make(chan struct{})
	paused, resume := context.WithTimeout(ctx, pause)
	var files, size atomic.Int64
	go func() {
		defer close(done)
		defer root.Close()
		defer resume()
		_ = o.ws.Walk(ctx, ".", func(rel string, entry fs.DirEntry) error {
			if n := files.Add(1); n == headStart {
				close(started)
			} else if n > headStart {
				<-paused.Done()
			}
			info, err := entry.Info()
			if err != nil || !info.Mode().IsRegular() || info.Size() > maxKeptEntry {
				return nil
			}
			o.keep(root, rel, info, since)
			if size.Add(info.Size()) > maxKept {
				return fs.SkipAll
			}
			return nil
		})
	}()
	select {
	case <-started:
	case <-done:
	}
	o.cancel = func() {
		cancel()
		<-done
	}
}

// keep remembers a file, and reads it only if it has changed since the last command.
func (o *originals) keep(root *os.Root, rel string, info fs.FileInfo, since time.Time) {
	now := original{stamp: stampOf(info), seen: time.Now()}
	if known, ok := o.kept.Load(rel); ok {
		was := known.(original)
		if !was.seen.Before(since) {
			return
		}
		if was.stamp == now.stamp && was.stamp.settled(was.seen) {
			now.content = was.content
			o.kept.Store(rel, now)
			return
		}
	}
	var err error
	now.content, err = o.fromDisk(root, rel, since)
	if err == nil {
		o.kept.Store(rel, now)
	}
}

// get returns what rel held at the last sync.
func (o *originals) get(root *os.Root, rel string) (workspace.Content, error) {
	since := o.lastSync()
	if known, ok := o.kept.Load(rel); ok && !known.(original).seen.Before(since) {
		return known.(original).content, nil
	}
	return o.fromDisk(root, rel, since)
}

func (o *originals) fromDisk(root *os.Root, rel string, since time.Time) (workspace.Content, error) {
	content, err := workspace.ReadDisk(root, rel)
	info, statErr := os.Lstat(filepath.Join(o.ws.Root(), rel))
	switch {
	case statErr != nil:
		return workspace.Content{}, nil
	case info.Mode()&fs.ModeSymlink != 0:
		return content, fmt.Errorf("%s %w", rel, errLink)
	case err != nil:
		return content, err
	}
	// A time in the future comes from another machine's clock, and says nothing.
	changed := time.Unix(0, stampOf(info).Changed)
	if changed.After(since) && !changed.After(time.Now()) {
		return content, fmt.Errorf("%s was saved while the command was changing it", rel)
	}
	return content, nil
}

var errLink = errors.New("is a symbolic link, which a proposal cannot hold")
