package shadow

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

// MaxCacheSize is how many bytes the layers, installs and mirrors of all projects may take
// together. Once a day, those that were used longest ago are removed to keep within it.
const MaxCacheSize = 10 << 30

// The folders of the cache, each of which holds one folder for each view or layer.
const (
	overlaysFolder = "overlays" // of open views
	layersFolder   = "layers"   // over build caches
	keptFolder     = "kept"     // see View.Keep
	mirrorsFolder  = "mirrors"
	asideFolder    = "aside" // see Report.Aside
)

// Usage is how many bytes the parts of a cache take.
type Usage struct {
	Views    int64 // open overlays, mirrors, and files that were set aside
	Installs int64 // packages that wait for their proposal
	Layers   int64 // what commands have added to build caches
}

// DiskUsage measures the cache that was given to New.
func DiskUsage(cache string) Usage {
	size := func(folder string) int64 { return SizeOf(filepath.Join(cache, folder)) }
	return Usage{
		Views: size(overlaysFolder) + size(mirrorsFolder) + size(asideFolder), Installs: size(keptFolder), Layers: size(layersFolder),
	}
}

// SizeOf returns the bytes in the files below a folder, without following links.
func SizeOf(dir string) int64 {
	var size atomic.Int64
	_ = walk(dir, func(_ string, info fs.FileInfo) error {
		if info.Mode().IsRegular() {
			size.Add(info.Size())
		}
		return nil
	})
	return size.Load()
}

// tidyDaily keeps the cache within its limits of age and size, if that was last done a day ago.
func tidyDaily(cache string) {
	marker := filepath.Join(cache, "tidied")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()).Abs() < 24*time.Hour {
		return
	}
	if os.WriteFile(marker, []byte(time.Now().String()), 0o600) == nil {
		tidy(cache, MaxCacheSize)
	}
}

// tidy removes what is too old, and then the least recently used until at most limit bytes are left. It spares what is in use.
func tidy(cache string, limit int64) {
	prune(filepath.Join(cache, overlaysFolder), abandonedAfter)
	prune(filepath.Join(cache, asideFolder), unusedAfter)
	type entry struct {
		dir  string
		used time.Time
		size int64
	}
	var entries []entry
	var total int64
	for _, folder := range []string{layersFolder, keptFolder, mirrorsFolder} {
		prune(filepath.Join(cache, folder), unusedAfter)
		for _, e := range readDir(filepath.Join(cache, folder)) {
			info, err := e.Info()
			if err != nil {
				continue
			}
			dir := filepath.Join(cache, folder, e.Name())
			size := SizeOf(dir)
			entries = append(entries, entry{dir, info.ModTime(), size})
			total += size
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(a.used.Compare(b.used), cmp.Compare(a.dir, b.dir)) })
	for _, e := range entries {
		if total > limit && removeUnused(e.dir) {
			total -= e.size
		}
	}
}
