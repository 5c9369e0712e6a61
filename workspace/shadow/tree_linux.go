package shadow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// tree describes the files that an overlay's commands see. The keeper builds it.
type tree struct {
	Root   string // an empty folder to build it in
	Top    string // the repository
	Sealed bool
	// Mounts has the outer ones first, beginning with "/".
	Mounts []mount
	Links  map[string]string // path to target
}

type mountKind int

const (
	bound     mountKind = iota // shows Source
	layered                    // an overlay of Layer over Lower
	memory                     // an empty file system in memory
	frozen                     // makes what is there read-only
	processes                  // /proc
	terminals                  // /dev/pts
)

type mount struct {
	Kind     mountKind
	Path     string // without links
	Source   string
	Writable bool
	Layer    string   // a folder that holds "upper" and "work"
	Lower    []string // topmost first
	// Required makes the tree fail without this mount. Any other is left out, and an
	// overlay is replaced by its Source, read-only.
	Required bool
}

// enter builds the tree and makes it the process's root. It returns the root folder of each overlay.
func (t tree) enter() (overlays []int, err error) {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, fmt.Errorf("%s that it may mount in: %w", errNoNamespaces.Error(), err)
	}
	if err := t.Mounts[0].attach(t.Root); err != nil {
		return nil, fmt.Errorf("mounting a root: %w", err)
	}
	// Commands of an earlier view may have left links in a layer, which must not lead out of the tree.
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, m := range t.Mounts[1:] {
		overlay, err := m.mountIn(root)
		if err != nil && m.Kind == layered && !m.Required && m.Source != "" {
			_, err = mount{Path: m.Path, Source: m.Source}.mountIn(root)
		}
		if err != nil && m.Required {
			return nil, fmt.Errorf("mounting %s: %w", m.Path, err)
		}
		if overlay > 0 {
			overlays = append(overlays, overlay)
		}
	}
	for path, target := range t.Links {
		// It fails where the link is there already, as a part of some mount.
		_ = root.MkdirAll(filepath.Dir(path[1:]), 0o755)
		_ = root.Symlink(target, path[1:])
	}
	return overlays, t.pivot()
}

func (t tree) pivot() error {
	err := errors.Join(unix.Chdir(t.Root), unix.PivotRoot(".", "."))
	if err == nil {
		err = errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
	}
	if err == nil {
		err = unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	}
	if err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	return nil
}

// mountIn mounts m under root. For an overlay it returns its root folder.
func (m mount) mountIn(root *os.Root) (overlay int, err error) {
	name := m.Path[1:]
	if err := m.makeMountPoint(root, name); err != nil {
		return 0, err
	}
	target, err := root.OpenFile(name, unix.O_PATH, 0)
	if err != nil {
		return 0, err
	}
	defer target.Close()
	if err := m.attach(descriptorPath(int(target.Fd()))); err != nil || m.Kind != layered {
		return 0, err
	}
	mounted, err := root.OpenFile(name, unix.O_PATH, 0)
	if err != nil {
		return 0, err
	}
	defer mounted.Close()
	return unix.FcntlInt(mounted.Fd(), unix.F_DUPFD_CLOEXEC, 0)
}

func (m mount) makeMountPoint(root *os.Root, name string) error {
	if _, err := root.Lstat(name); m.Kind == frozen || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if info, err := os.Stat(m.Source); err != nil || info.IsDir() {
		return root.MkdirAll(name, 0o755)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, nil, 0o600)
}

func (m mount) attach(target string) error {
	switch m.Kind {
	case layered:
		return m.attachOverlay(target)
	case memory:
		return unix.Mount("tmpfs", target, "tmpfs", unix.MS_NOSUID, "mode=1777")
	case processes:
		return unix.Mount("proc", target, "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	case terminals:
		return unix.Mount("devpts", target, "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666")
	case frozen:
		return bind(target, target, false)
	default:
		return bind(m.Source, target, m.Writable)
	}
}

func bind(source, target string, writable bool) error {
	clone, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return err
	}
	defer unix.Close(clone)
	if !writable {
		err := unix.MountSetattr(clone, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		if err != nil {
			return err
		}
	}
	const moveToLink = 0x10 // MOVE_MOUNT_T_SYMLINKS, for a target in /proc/self/fd
	return unix.MoveMount(clone, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH|moveToLink)
}

// attachOverlay names the layers by descriptor, because mount options have no safe way to quote a path.
func (m mount) attachOverlay(target string) error {
	var paths []string
	for _, dir := range append([]string{filepath.Join(m.Layer, "upper"), filepath.Join(m.Layer, "work")}, m.Lower...) {
		fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		paths = append(paths, descriptorPath(fd))
	}
	// volatile spares the sync of the cache's whole file system when the mount ends.
	// Without an index or xino, the kernel allows for lower layers that change.
	const options = "upperdir=%s,workdir=%s,lowerdir=%s,userxattr,volatile,index=off,xino=off"
	return unix.Mount("overlay", target, "overlay", 0, fmt.Sprintf(options, paths[0], paths[1], strings.Join(paths[2:], ":")))
}

func descriptorPath(fd int) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }
