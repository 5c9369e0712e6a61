package workspace

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// List returns the names in a folder of the draft's view that are not ignored,
// sorted. The name of a folder ends in a slash.
func (d *Draft) List(dir string) ([]string, error) {
	top, err := d.w.Rel(d.w.Respell(dir))
	if err != nil {
		return nil, err
	}
	entries, err := readDir(d.w.onDisk(top))
	if err != nil && !absent(err) {
		return nil, fmt.Errorf("%s: %w", top, cause(err))
	}
	exists, ignorer := err == nil, d.w.IgnorerBelow(top)
	names := map[string]bool{}
	for _, e := range entries {
		switch {
		case ignorer.Ignored(path.Join(top, e.Name()), e.IsDir()):
		case e.IsDir():
			names[e.Name()+"/"] = true
		default:
			names[e.Name()] = true
		}
	}
	for _, rel := range d.InMemory() {
		if rel == top || !under(rel, top) || !d.Changed(rel) && ignorer.Ignored(rel, false) {
			continue
		}
		name := strings.SplitAfter(strings.TrimPrefix(rel, top+"/"), "/")[0]
		if f, err := d.Lookup(rel); f.Exists {
			names[name], exists = true, true
		} else if err == nil && !strings.HasSuffix(name, "/") {
			delete(names, name)
		}
	}
	if !exists {
		return nil, fmt.Errorf("%s: %w", top, fs.ErrNotExist)
	}
	return slices.Sorted(maps.Keys(names)), nil
}
