package shadow

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// sync brings the mirror in step with the workspace and the layer.
func (m *mirror) sync(ctx context.Context) error {
	file := filepath.Join(m.dir, "ledger-1")
	m.ledger = loadLedger(file)
	began := time.Now()
	want, err := m.sources(ctx)
	if err != nil {
		return err
	}
	// A tagged cache such as Cargo's target folder is the mirror's own, and stays.
	have, err := m.scan(func(rel, dir string) bool {
		_, wanted := want[rel]
		return !wanted && filepath.Base(dir) != "__pycache__" && buildCache(dir)
	})
	if err != nil {
		return err
	}

	old := m.ledger
	m.ledger = make(ledger, len(want))
	var unwanted, folders, files []string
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
		if _, kept := m.ledger[rel]; !kept && !src.stamp.Mode.IsDir() {
			files = append(files, rel)
		} else if !kept && !have[rel].Mode.IsDir() {
			folders = append(folders, rel)
		}
	}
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
	if err := m.place(ctx, files, want, len(old) == 0); err != nil {
		return err
	}
	return m.ledger.save(file, began)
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
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && !src.laid || err != nil && src.link != "" && !canLink(m.dir) {
				return nil // gone meanwhile, closed to the command too, or a link where none can be made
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
