package shadow

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// sync brings the mirror in step with the workspace and the view's layer. It
// compares every file, and so finds the spoiled ones by itself.
func (m *mirror) sync(ctx context.Context, _ layer, _ map[string]bool) error {
	file := filepath.Join(m.dir, "ledger-1")
	m.ledger = loadLedger(file)
	began := time.Now()
	want, err := m.sources(ctx)
	if err != nil {
		return err
	}
	have, err := m.scanReplaceable(want)
	if err != nil {
		return err
	}
	first := len(m.ledger) == 0
	unwanted, folders, files := m.compare(want, have)
	m.synced = true
	if len(unwanted)+len(folders)+len(files) == 0 {
		return nil
	}

	for _, rel := range unwanted {
		if err := removeAll(filepath.Join(m.tree, rel)); err != nil {
			return err
		}
	}
	slices.Sort(folders)
	for _, rel := range folders {
		if err := mkdirLike(filepath.Join(m.tree, rel), filepath.Join(m.ws.Root(), rel)); err != nil {
			return err
		}
	}
	slices.Sort(files)
	if err := m.place(ctx, files, want, first); err != nil {
		return err
	}
	return m.ledger.save(file, began)
}

func (m *mirror) removeEmpty(folders []string) {
	if tree, err := os.OpenRoot(m.tree); err == nil {
		defer tree.Close()
		removeEmptyIn(tree, folders)
	}
}

// scanReplaceable returns what the tree holds, without what is the mirror's own: tagged
// caches such as Cargo's target folder, and the ignored files that this view's commands made.
func (m *mirror) scanReplaceable(want map[string]source) (map[string]stamp, error) {
	leftOut := m.leftOutInView()
	made := func(rel string) bool {
		_, wanted := want[rel]
		_, copied := m.ledger[rel]
		return !wanted && !copied
	}
	have, err := m.scan(func(rel, dir string) bool {
		if !made(rel) || filepath.Base(dir) == "__pycache__" {
			return false
		}
		return buildCache(dir) || m.synced && (leftOut.folder(rel) || leftOut.cache(rel, dir)) && !m.ledger.under(rel)
	})
	maps.DeleteFunc(have, func(rel string, is stamp) bool {
		return m.synced && !is.Mode.IsDir() && made(rel) && leftOut.name(rel) != "" && !m.ws.SecretName(rel)
	})
	return have, err
}

// compare returns what to remove and what to make, and leaves in the ledger what stays.
func (m *mirror) compare(want map[string]source, have map[string]stamp) (unwanted, folders, files []string) {
	old := m.ledger
	m.ledger = make(ledger, len(want))
	for rel, is := range have {
		src, wanted := want[rel]
		switch {
		case wanted && src.stamp.Mode.IsDir() && is.Mode.IsDir():
		case wanted && old[rel] == entry{src.stamp, is}:
			m.ledger[rel] = old[rel]
		default:
			unwanted = append(unwanted, rel)
		}
	}
	for rel, src := range want {
		_, kept := m.ledger[rel]
		switch {
		case kept:
		case !src.stamp.Mode.IsDir():
			files = append(files, rel)
		case !have[rel].Mode.IsDir():
			folders = append(folders, rel)
		}
	}
	return unwanted, folders, files
}

// place makes the files, and enters them in the ledger.
func (m *mirror) place(ctx context.Context, files []string, want map[string]source, first bool) error {
	var mu sync.Mutex
	ignorer := m.ws.Ignorer()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, rel := range files {
		src := want[rel]
		// make and Cargo rebuild what is older than its sources. A source that goes
		// back to an earlier text must therefore look new, and an output must not.
		modified := time.Now()
		if !src.laid && (first || ignorer.Ignored(rel, false)) {
			modified = time.Unix(0, src.stamp.Modified)
		}
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			file := filepath.Join(m.tree, rel)
			err := m.create(rel, src, modified)
			gone := errors.Is(err, fs.ErrNotExist)
			closed := errors.Is(err, fs.ErrPermission) && !src.laid // to the command too
			noLinks := err != nil && src.link != "" && !canLink(m.dir)
			if gone || closed || noLinks {
				return nil
			}
			info, statErr := os.Lstat(file)
			if err != nil || statErr != nil {
				return errors.Join(err, statErr)
			}
			mu.Lock()
			defer mu.Unlock()
			m.ledger[rel] = entry{src.stamp, stampOf(info)}
			return nil
		})
	}
	return group.Wait()
}

func (m *mirror) create(rel string, src source, modified time.Time) (err error) {
	file := filepath.Join(m.tree, rel)
	switch {
	case src.link != "":
		return os.Symlink(src.link, file)
	case src.laid:
		err = writeFile(file, m.layer[rel].Bytes(), src.stamp.Mode)
	default:
		err = copyFile(filepath.Join(m.ws.Root(), rel), file, src.stamp.Mode)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(file, modified, modified)
}
