package shadow

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// This file runs in the keeper.

// remains is what pillion would leave behind if it were killed.
type remains struct {
	scratch string   // the view's folder
	parent  *os.Root // of that, to which no path leads once the tree is built
	mounts  []mount  // below the root, once the tree is built
}

// remainsOf must be called before the tree is built. If it cannot reach the
// view's folder, that is left for a later view to remove.
func remainsOf(scratch string) remains {
	// This copy of the mount has no other mounts in it, so a removal cannot stray into the user's files.
	alone, err := unix.OpenTree(unix.AT_FDCWD, filepath.Dir(scratch), unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return remains{}
	}
	defer unix.Close(alone)
	parent, err := os.OpenRoot(descriptorPath(alone))
	if err != nil {
		return remains{}
	}
	return remains{scratch: scratch, parent: parent}
}

// remove ends every command, and removes the view's folder.
func (r *remains) remove() {
	if r.parent == nil || os.Getpid() != 1 {
		return
	}
	_ = unix.Kill(-1, unix.SIGKILL) // every other process of this namespace
	for {
		if _, err := unix.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
			break
		}
	}
	for _, m := range slices.Backward(r.mounts) { // a mount point cannot be removed
		_ = unix.Unmount(m.Path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
	}
	_ = r.parent.RemoveAll(filepath.Base(r.scratch))
}
