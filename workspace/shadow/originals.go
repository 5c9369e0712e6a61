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
	ws    *workspace.Workspace
	since time.Time
	kept  sync.Map // relative path to workspace.Content
}

const (
	headStart = 128 // files read before the command starts
	// pause follows them, so that a quick command has the processors to itself.
	pause        = 50 * time.Millisecond
	maxKept      = 32 << 20
	maxKeptEntry = 512 << 10
)

func newOriginals(ws *workspace.Workspace) *originals { return &originals{ws: ws, since: time.Now()} }

// collect reads files until stop is called.
func (o *originals) collect(ctx context.Context) (stop func()) {
	root, err := os.OpenRoot(o.ws.Root())
	if err != nil {
		return func() {}
	}
	keep := func(rel string) int64 {
		content, err := o.fromDisk(root, rel)
		if err == nil {
			o.kept.LoadOrStore(rel, content)
		}
		return int64(len(content.Text))
	}
	for _, path := range o.ws.Buffers().Paths() {
		if rel, err := o.ws.Rel(path); err == nil {
			keep(rel)
		}
	}

	ctx, cancel := context.WithCancel(ctx)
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
			if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxKeptEntry {
				return nil
			}
			if size.Add(keep(rel)) > maxKept {
				return fs.SkipAll
			}
			return nil
		})
	}()
	select {
	case <-started:
	case <-done:
	}
	return func() { cancel(); <-done }
}

// get returns what rel held when the command started.
func (o *originals) get(root *os.Root, rel string) (workspace.Content, error) {
	if content, ok := o.kept.Load(rel); ok {
		return content.(workspace.Content), nil
	}
	return o.fromDisk(root, rel)
}

func (o *originals) fromDisk(root *os.Root, rel string) (workspace.Content, error) {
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
	if changed := time.Unix(0, stampOf(info).Changed); changed.After(o.since) && !changed.After(time.Now()) {
		return content, fmt.Errorf("%s was saved while the command was changing it", rel)
	}
	return content, nil
}

var errLink = errors.New("is a symbolic link, which a proposal cannot hold")
