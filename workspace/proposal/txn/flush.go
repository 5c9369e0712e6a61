package txn

import (
	"os"

	"golang.org/x/sync/errgroup"

	"pillion/workspace/atomicfile"
)

// parallelFlushes lets a file system serve many flushes with one commit.
const parallelFlushes = 32

// flushFolders puts the names in some folders on the device. It reports no
// failure, since some systems cannot flush a folder and keep names in order anyway.
func flushFolders(dirs ...string) {
	var all errgroup.Group
	all.SetLimit(parallelFlushes)
	for _, dir := range dirs {
		all.Go(func() error {
			f, err := os.Open(dir)
			if err != nil {
				return err
			}
			return atomicfile.FlushAndClose(f)
		})
	}
	_ = all.Wait()
}
