package shadow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pillion/workspace"
)

func (o *overlay) holds(rel string) (workspace.Content, bool) {
	content, ok := o.held[rel]
	return content, ok
}

func (o *overlay) harvested(rel string, content workspace.Content) { o.held[rel] = content }

// sync writes through the mount, so that running processes see each change as they would see a save.
func (o *overlay) sync(ctx context.Context, want layer, spoiled map[string]bool) error {
	if _, err := o.keeper.ask(request{}); err != nil {
		return err
	}
	disk, err := os.OpenRoot(o.shadow.top)
	if err != nil {
		return err
	}
	defer disk.Close()
	paths := slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(o.held)), slices.Collect(maps.Keys(spoiled)))
	for dir := range o.masks {
		eachFile(filepath.Join(o.ws.Root(), dir), func(inner string) { paths = append(paths, path.Join(dir, inner)) })
	}
	slices.Sort(paths)
	for _, rel := range slices.Compact(paths) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := o.syncFile(disk, rel, want, spoiled[rel]); err != nil {
			return fmt.Errorf("%s: %w", rel, err)
		}
	}
	return nil
}

func (o *overlay) syncFile(disk *os.Root, rel string, want layer, spoiled bool) error {
	name := o.fromTop(rel)
	was, known := o.held[rel]
	content, wanted := want[rel]
	if !wanted {
		info, err := disk.Lstat(name)
		if err == nil && (!info.Mode().IsRegular() || info.Size() > workspace.MaxFileSize) {
			return o.copyOther(disk, rel, info)
		}
		content, _ = workspace.ReadDisk(disk, name) // what the user cannot read is absent
	}
	if known && !spoiled && was == content {
		return nil
	}
	if slices.ContainsFunc(strings.Split(name, "/"), workspace.IsVersionControl) {
		return nil // frozen, and without its logins
	}
	o.held[rel] = content
	o.forgetBytecode(name)
	if !content.Exists {
		return o.remove(name)
	}
	if err := o.write(name, content.Mode, strings.NewReader(string(content.Bytes()))); err != nil {
		return err
	}
	// A source that goes back to an earlier text must look new to make and Cargo, and an output must not.
	if info, err := disk.Stat(name); err == nil && !wanted && spoiled && newLeftOut(o.shadow).name(rel) != "" {
		return o.merged.Chtimes(name, info.ModTime(), info.ModTime())
	}
	return nil
}

// forgetBytecode removes what Python has compiled from a file. It would take a new
// text of the same size, written in the same second, for the one that it knows.
func (o *overlay) forgetBytecode(name string) {
	module, isPython := strings.CutSuffix(path.Base(name), ".py")
	if !isPython {
		return
	}
	cache := path.Join(path.Dir(name), "__pycache__")
	for _, e := range readDir(filepath.Join(o.shadow.top, cache)) {
		if strings.HasPrefix(e.Name(), module+".") {
			_ = o.merged.Remove(path.Join(cache, e.Name()))
		}
	}
}

// copyOther restores something that no layer can hold: a folder, a link or a large file.
func (o *overlay) copyOther(disk *os.Root, rel string, info fs.FileInfo) error {
	name := o.fromTop(rel)
	delete(o.held, rel)
	switch {
	case info.IsDir():
		o.masks[rel] = true
		return o.mkdirAll(name)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := disk.Readlink(name)
		if err != nil {
			return err
		}
		return errors.Join(o.mkdirAll(path.Dir(name)), o.merged.RemoveAll(name), o.merged.Symlink(target, name))
	case info.Mode().IsRegular():
		source, err := disk.Open(name)
		if err != nil {
			return err
		}
		defer source.Close()
		return o.write(name, info.Mode(), source)
	}
	return nil
}

// write replaces whatever is at name. It does not write into the file, which may be read-only or a link.
func (o *overlay) write(name string, mode fs.FileMode, content io.Reader) error {
	if err := o.mkdirAll(path.Dir(name)); err != nil {
		return err
	}
	relock := o.unlock(path.Dir(name))
	defer relock()
	if err := o.merged.RemoveAll(name); err != nil {
		return err
	}
	file, err := o.merged.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

// remove takes a file out of the view, and the folders that this leaves empty and that the disk lacks.
func (o *overlay) remove(name string) error {
	info, err := o.merged.Lstat(name)
	if err != nil || info.IsDir() {
		return nil // it is gone, or other paths lie in it
	}
	relock := o.unlock(path.Dir(name))
	err = o.merged.Remove(name)
	relock()
	for dir := path.Dir(name); !exists(filepath.Join(o.shadow.top, dir)) && o.merged.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return err
}

func (o *overlay) removeEmpty(folders []string) {
	names := slices.Clone(o.baseFolders)
	for _, rel := range folders {
		names = append(names, o.fromTop(rel))
	}
	removeEmptyIn(o.merged, names)
}

// mkdirAll makes a folder, in place of any file or link that a command has put in its way.
func (o *overlay) mkdirAll(dir string) error {
	info, err := o.merged.Lstat(dir)
	if err == nil && info.IsDir() {
		return nil
	}
	if err := o.mkdirAll(path.Dir(dir)); err != nil {
		return err
	}
	relock := o.unlock(path.Dir(dir))
	defer relock()
	_ = o.merged.Remove(dir)
	return o.merged.Mkdir(dir, 0o755)
}

// unlock makes a read-only folder writable until relock is called.
func (o *overlay) unlock(dir string) (relock func()) {
	info, err := o.merged.Stat(dir)
	if err != nil || info.Mode()&0o700 == 0o700 || o.merged.Chmod(dir, info.Mode()|0o700) != nil {
		return func() {}
	}
	return func() { _ = o.merged.Chmod(dir, info.Mode()) }
}

func (o *overlay) touched(skip func(rel, dir string) bool) (touches, error) {
	t := touches{present: map[string]bool{}, store: o.upper, prefix: o.prefix, elsewhere: o.elsewhere}
	var skipped []string
	err := filepath.WalkDir(o.upper, func(file string, e fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || file == o.upper {
			return nil
		}
		if err != nil {
			return err
		}
		name := file[len(o.upper)+1:]
		rel, real := o.fromRoot(name), filepath.Join(o.shadow.top, name)
		switch {
		case !e.IsDir():
			whiteout := e.Type()&fs.ModeCharDevice != 0
			wasFolder := o.removed(rel, skip, t.present)
			if !whiteout || !wasFolder {
				t.present[rel] = !whiteout
			}
		case o.histories[name] && exists(real), skip(rel, file), skip(rel, real):
			skipped = append(skipped, rel+"/")
			return fs.SkipDir
		default:
			if info, err := os.Lstat(real); err == nil && !info.IsDir() {
				t.present[rel] = false // a folder has taken a file's place
			}
			openToOwner(file, e)
			if opaque(file) {
				o.removed(rel, skip, t.present)
			}
		}
		return nil
	})
	// A file that only upper had leaves no trace there when it is removed.
	for rel, content := range o.held {
		_, seen := t.present[rel]
		if content.Exists && !seen && !slices.ContainsFunc(skipped, func(dir string) bool { return strings.HasPrefix(rel, dir) }) {
			t.present[rel] = false
		}
	}
	return t, err
}

// openToOwner lets pillion list a folder that a command has closed.
func openToOwner(dir string, e fs.DirEntry) {
	if info, err := e.Info(); err == nil && info.Mode()&0o500 != 0o500 {
		_ = syscall.Chmod(dir, 0o700)
	}
}

// removed marks as gone the disk's files in the folder rel, if it is one. A file that
// the user has added since an earlier removal was never in the view, and is not marked.
func (o *overlay) removed(rel string, skip func(rel, dir string) bool, present map[string]bool) (isFolder bool) {
	dir := filepath.Join(o.ws.Root(), rel)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return false
	}
	since := o.originals.lastSync().UnixNano()
	_ = filepath.WalkDir(dir, func(file string, e fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		inner := relative(o.ws.Root(), file)
		if e.IsDir() && skip(inner, file) {
			return fs.SkipDir
		}
		info, err := e.Info()
		if err == nil && !e.IsDir() && (!o.masks[rel] || stampOf(info).Changed < since) {
			present[inner] = false
		}
		return nil
	})
	if !newLeftOut(o.shadow).folder(rel) && !buildCache(dir) {
		o.masks[rel] = true
	}
	return true
}
