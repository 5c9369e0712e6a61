package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"pillion/workspace/ignore"
)

// Visitor is what a walk calls, from several goroutines at once.
type Visitor struct {
	// Visit gets each file, link and folder that is not ignored, and a folder
	// before its contents. fs.SkipDir skips a folder, and any other error ends the walk.
	Visit func(rel string, entry fs.DirEntry) error
	// Ignored, if set, gets each entry that is ignored, but nothing inside it.
	Ignored func(rel string, entry fs.DirEntry)
	// Unreadable, if set, gets each folder that could not be listed.
	Unreadable func(rel string)
}

// Walk is WalkWith for a Visitor that only visits.
func (w *Workspace) Walk(ctx context.Context, dir string, visit func(rel string, entry fs.DirEntry) error) error {
	return w.WalkWith(ctx, dir, Visitor{Visit: visit})
}

// WalkWith goes through everything below dir. It follows no link.
func (w *Workspace) WalkWith(ctx context.Context, dir string, v Visitor) error {
	top, err := w.Rel(dir)
	if err != nil {
		return err
	}
	entries, err := readDir(w.onDisk(top))
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	walk := walker{w, v, group}
	group.Go(func() error { return walk.visitAll(ctx, top, entries, w.IgnorerBelow(top).scope(top)) })
	return group.Wait()
}

type walker struct {
	w *Workspace
	Visitor
	group *errgroup.Group
}

// enter walks a folder that lies in the scope outer.
func (k walker) enter(ctx context.Context, dir string, outer *ignore.Scope) error {
	entries, err := readDir(k.w.onDisk(dir))
	if err != nil && k.Unreadable != nil {
		k.Unreadable(dir)
	}
	scope := outer.EnterListed(k.w.onDisk(dir), func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	})
	if k.w.includes(dir) {
		scope = scope.Opened()
	}
	return k.visitAll(ctx, dir, entries, scope)
}

func (k walker) visitAll(ctx context.Context, dir string, entries []fs.DirEntry, scope *ignore.Scope) error {
	for _, e := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		rel := path.Join(dir, e.Name())
		if k.w.skips(scope, rel, e.IsDir()) {
			if k.Ignored != nil {
				k.Ignored(rel, e)
			}
			continue
		}
		err := k.Visit(rel, e)
		if err == nil && e.IsDir() {
			descend := func() error { return k.enter(ctx, rel, scope) }
			if !k.group.TryGo(descend) {
				err = descend()
			}
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// readDir is os.ReadDir without the sorting.
func readDir(abs string) ([]fs.DirEntry, error) {
	f, err := os.Open(abs + string(filepath.Separator)) // the separator refuses all but a folder
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.ReadDir(-1)
}
