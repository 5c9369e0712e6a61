package workspace

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"pillion/workspace/text"
)

// Overlay returns, by path, the files that the draft's view has otherwise than
// the disk: its own changes, and buffers that are unsaved or stale. One that
// does not exist is deleted.
func (d *Draft) Overlay() ([]File, error) {
	var files []File
	for _, rel := range d.InMemory() {
		f, err := d.Lookup(rel)
		if err != nil {
			if buf, _ := d.w.buffers.Get(d.w.onDisk(rel)); !buf.Dirty {
				continue // the disk has it
			}
			return nil, err
		}
		if d.Changed(rel) || f.Dirty || f.Stale {
			files = append(files, f)
		}
	}
	return files, nil
}

// InMemory returns the paths that the draft or a buffer holds, sorted.
func (d *Draft) InMemory() []string {
	d.mu.Lock()
	paths := slices.Collect(maps.Keys(d.files))
	d.mu.Unlock()
	for _, abs := range d.w.buffers.Paths() {
		if rel, ok := d.w.within(abs); ok {
			paths = append(paths, rel)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Absorb adds changes that were made elsewhere, as by a command in a shadow:
// all of them or none. Before is the content that each started from, so what
// the user typed meanwhile is not taken for part of it. Paths are relative and
// lead through no link. From is optional: moves are also found by content.
func (d *Draft) Absorb(changes []Change) error {
	var all []Change
	for _, c := range changes {
		if !fs.ValidPath(c.Path) || c.From != "" && !fs.ValidPath(c.From) {
			return fmt.Errorf("%s %w", c.Path, ErrOutside)
		}
		if c.From != "" {
			all = append(all, Change{Path: c.From, Before: c.Before})
			c.Before = Content{}
		}
		all = append(all, c)
	}
	for i, c := range all {
		drafted, ok := d.change(c.Path)
		now := drafted.After
		untouched := !ok || now.Exists == c.Before.Exists && now.Text == c.Before.Text
		if untouched || now == c.After {
			continue
		}
		merged := false
		if now.Exists && c.Before.Exists && c.After.Exists && !now.Binary() && !c.After.Binary() {
			all[i].After.Text, merged = text.Merge(c.Before.Text, c.After.Text, now.Text)
		}
		if !merged {
			return fmt.Errorf("%s was edited in the same place while the command ran; run it again", c.Path)
		}
	}
	return d.put(all...)
}
