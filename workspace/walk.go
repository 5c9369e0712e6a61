package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Walk calls visit for each file, link and folder below dir that is not
// ignored, from several goroutines at once, and for a folder before its
// contents. It follows no link and passes over folders that it cannot read.
// fs.SkipDir skips a folder, and any other error ends the walk.
func (w *Workspace) Walk(ctx context.Context, dir string, visit func(rel string, entry fs.DirEntry) error) error {
	rel, err := w.Rel(dir)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	var walk func(dir string, s *scope, top bool) error
	walk = func(dir string, s *scope, top bool) error {
		abs := w.onDisk(dir)
		entries, err := readDir(abs)
		if err != nil && top {
			return err
		}
		if !top && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" }) {
			s = s.enter(abs)
		}
		for _, e := range entries {
			rel := path.Join(dir, e.Name())
			if err := ctx.Err(); err != nil {
				return err
			}
			if w.skips(s, rel, e.IsDir()) {
				continue
			}
			err := visit(rel, e)
			if err == nil && e.IsDir() {
				if descend := func() error { return walk(rel, s, false) }; !group.TryGo(descend) {
					err = descend()
				}
			}
			if err != nil && err != fs.SkipDir { //nolint:errorlint // a signal, never wrapped
				return err
			}
		}
		return nil
	}
	group.Go(func() error { return walk(rel, w.Ignorer().scope(rel), true) })
	return group.Wait()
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
