package shadow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// descend calls visit for "." and for every folder that a call returns, from
// several goroutines.
func descend(visit func(rel string) (folders []string, err error)) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	var down func(rel string) error
	down = func(rel string) error {
		folders, err := visit(rel)
		for _, folder := range folders {
			next := func() error { return down(folder) }
			if err == nil && !group.TryGo(next) {
				err = next()
			}
		}
		return err
	}
	group.Go(func() error { return down(".") })
	return group.Wait()
}

// walk calls visit for all that it can read below root, ignored or not.
// fs.SkipDir skips a folder. Readdir looks each entry up from its open folder,
// which costs far less than a lookup by path.
func walk(root string, visit func(rel string, info fs.FileInfo) error) error {
	return descend(func(dir string) (folders []string, _ error) {
		f, err := openDir(filepath.Join(root, dir))
		if err != nil {
			return nil, nil
		}
		entries, _ := f.Readdir(-1)
		f.Close()
		for _, info := range entries {
			rel := join(dir, info.Name())
			if err := visit(rel, info); err == nil && info.IsDir() {
				folders = append(folders, rel)
			} else if err != nil && !errors.Is(err, fs.SkipDir) {
				return nil, err
			}
		}
		return folders, nil
	})
}

// readDir is os.ReadDir without the sorting or the error.
func readDir(dir string) []fs.DirEntry {
	f, err := openDir(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(-1)
	return entries
}

// openDir refuses all but a folder, so it never waits on a named pipe.
func openDir(dir string) (*os.File, error) { return os.Open(dir + string(filepath.Separator)) }

// join is path.Join for a clean folder and a name.
func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}
