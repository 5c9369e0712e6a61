package shadow

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/workspace"
)

// What an overlay takes over from the view that it starts from: see Options.Base.

// base returns the overlay of Options.Base, or an empty one.
func (o *overlay) base() *overlay {
	if o.options.Base != nil && o.options.Base.shadow.top == o.shadow.top {
		if base, ok := o.options.Base.backend.(*overlay); ok {
			return base
		}
	}
	return &overlay{}
}

// inheritedLayers returns the base's layers that this overlay lies on, by the path that they are mounted on.
func (o *overlay) inheritedLayers() map[string]string {
	base := o.base()
	if !o.options.BuildsOnly || base.View == nil {
		return base.uppers
	}
	layers := map[string]string{}
	for _, cache := range o.places().caches() {
		if dir := workspace.RealPath(cache.dir); cache.builds && base.uppers[dir] != "" {
			layers[dir] = base.uppers[dir]
		}
	}
	if !base.changedIgnoredFolder() {
		layers[o.shadow.top] = base.upper
	}
	return layers
}

// changedIgnoredFolder reports whether commands have changed an ignored folder that is no build cache.
func (o *overlay) changedIgnoredFolder() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	leftOut, changed := o.leftOutInView(), false
	_, err := o.touched(func(rel, dir string) bool {
		if buildCache(dir) || buildCache(filepath.Join(o.ws.Root(), rel)) {
			return true
		}
		skipped := leftOut.folder(rel) || leftOut.cache(rel, dir)
		changed = changed || skipped
		return skipped
	})
	return changed || err != nil
}

// inherit has the first sync restore all that the base, or the view that was kept, has changed outside ignored folders.
func (o *overlay) inherit() error {
	base := o.base()
	switch {
	case o.resumed:
		base = o
	case o.inherited[o.shadow.top] == "":
		return nil
	}
	base.mu.Lock()
	defer base.mu.Unlock()
	leftOut := base.leftOutInView()
	changed, err := base.touched(func(rel, dir string) bool {
		skipped := leftOut.folder(rel) || leftOut.cache(rel, dir)
		if name := base.fromTop(rel); !skipped && !exists(filepath.Join(o.shadow.top, name)) {
			o.baseFolders = append(o.baseFolders, name)
		}
		return skipped
	})
	if err != nil {
		return err
	}
	for rel := range changed.present {
		o.spoiled[o.fromRoot(base.fromTop(rel))] = true
	}
	for rel := range base.held {
		o.spoiled[o.fromRoot(base.fromTop(rel))] = true
	}
	return nil
}

// editedPackages implements View.EditedPackages.
func (o *overlay) editedPackages(during func(time.Time) bool) []string {
	var mu sync.Mutex
	var edited []string
	for mounted, upper := range o.uppers {
		_ = walk(upper, func(rel string, info fs.FileInfo) error {
			file := path.Join(mounted, rel)
			switch {
			case info.IsDir() && (info.Name() == "__pycache__" || exists(filepath.Join(upper, rel, cacheTag)) && !isEnvironment(file, info)):
				return fs.SkipDir
			case info.IsDir() || !inPackage(file) || !during(time.Unix(0, stampOf(info).Changed)):
				return nil
			}
			if mounted == o.shadow.top {
				file = o.fromRoot(rel)
			}
			mu.Lock()
			defer mu.Unlock()
			edited = append(edited, file)
			return nil
		})
	}
	slices.Sort(edited)
	return edited
}

// isEnvironment reports whether a folder holds packages, though its tool tags it as a cache.
func isEnvironment(dir string, info fs.FileInfo) bool {
	return dependencies(info.Name()) || exists(filepath.Join(dir, "pyvenv.cfg"))
}

// inPackage reports whether a file is a part of an installed package. The hidden
// folders in node_modules are not, since tools keep their caches there.
func inPackage(file string) bool {
	if i := strings.LastIndex(file, "/node_modules/"); i >= 0 {
		return !strings.HasPrefix(file[i:], "/node_modules/.")
	}
	isGoModule := strings.Contains(file, "@v") && !strings.Contains(file, "/@v/")
	return isGoModule || strings.Contains(file, "/site-packages/") || strings.Contains(file, "/registry/src/")
}

// reconcile readies a lasting layer for another mount. What it holds must only add to the user's
// cache: a removal, an older index or an edited package would hide what the user has.
func reconcile(layer string, cache toolCache, lower string) {
	upper := filepath.Join(layer, "upper")
	_ = removeAll(filepath.Join(layer, "work")) // the kernel has marked it as used
	for _, top := range slices.Concat(glob(upper, "*"), glob(upper, "mod", "*")) {
		if info, err := os.Lstat(top); err == nil && (info.Mode()&fs.ModeCharDevice != 0 || opaque(top)) {
			_ = removeAll(top)
		}
	}
	if lower == "" {
		return
	}
	if cache.packages != "" {
		dropCopies(upper, lower, cache.packages)
	}
	eachFile(filepath.Join(upper, "index"), func(rel string) {
		ours, err := os.Stat(filepath.Join(upper, "index", rel))
		theirs, theirErr := os.Stat(filepath.Join(lower, "index", rel))
		if err == nil && theirErr == nil && theirs.ModTime().After(ours.ModTime()) {
			_ = os.Remove(filepath.Join(upper, "index", rel))
		}
	})
}

// dropCopies removes from a layer each unpacked package, under the folder rel, that the user has too.
func dropCopies(upper, lower, rel string) {
	if info, err := os.Lstat(filepath.Join(upper, rel)); err != nil || !info.IsDir() { // a link could lead out of the layer
		return
	}
	for _, e := range readDir(filepath.Join(upper, rel)) {
		inner := path.Join(rel, e.Name())
		theirs := filepath.Join(lower, inner)
		switch {
		case e.Name() == "cache" || !exists(theirs):
		case strings.Contains(e.Name(), "@v") || exists(filepath.Join(theirs, "Cargo.toml")) || !e.IsDir():
			_ = removeAll(filepath.Join(upper, inner))
		default:
			dropCopies(upper, lower, inner)
		}
	}
}
