package shadow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"pillion/workspace"
)

const overlays = true

// overlay is a view mounted over the workspace's own path, in a user and mount
// namespace that end with the command. Its scratch folder holds the layer, and
// above that "upper", where the kernel puts every change.
type overlay struct {
	*job
	dir  string
	lock *flock.Flock // keeps prune away
	// shared is a folder outside the workspace that gets an overlay too.
	shared string
}

func openOverlay(j *job) (view, error) {
	parent := filepath.Join(j.cache, "overlays")
	if workspace.Within(j.ws.Root(), parent) {
		parent = os.TempDir() // the kernel refuses a layer inside another
	} else if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	} else {
		prune(parent, abandonedAfter)
	}
	dir, err := os.MkdirTemp(parent, "pillion-")
	if err != nil {
		return nil, err
	}
	o := &overlay{job: j, dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := errors.Join(o.lock.Lock(), o.lay()); err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

func (o *overlay) lay() error {
	for _, name := range []string{"upper", "work", "layer"} {
		if err := o.mkdirLike(name, "."); err != nil {
			return err
		}
	}
	for rel, content := range o.layer {
		if !content.Exists && !exists(filepath.Join(o.ws.Root(), rel)) {
			continue
		}
		if err := o.mkdirLike("layer", path.Dir(rel)); err != nil {
			return err
		}
		var err error
		if file := filepath.Join(o.dir, "layer", rel); content.Exists {
			err = writeFile(file, content.Bytes(), content.Mode)
		} else if !o.layer.under(rel) {
			err = unix.Mknod(file, unix.S_IFCHR, 0) // a whiteout
		}
		if err != nil {
			return fmt.Errorf("laying %s over the workspace: %w", rel, err)
		}
	}
	return nil
}

// mkdirLike makes a folder in one of the layers with the mode that it has in
// the workspace, since the topmost folder's mode is the one that shows.
func (o *overlay) mkdirLike(layer, rel string) error {
	dir := filepath.Join(o.dir, layer, rel)
	if exists(dir) {
		return nil
	}
	if rel != "." {
		if err := o.mkdirLike(layer, path.Dir(rel)); err != nil {
			return err
		}
	}
	return mkdirLike(dir, filepath.Join(o.ws.Root(), rel))
}

func (o *overlay) root() string    { return o.ws.Root() }
func (o *overlay) scratch() string { return o.dir }

func (o *overlay) private(shared string) string {
	_ = errors.Join(os.MkdirAll(shared, 0o755), o.mkdirLike("upper2", "."), o.mkdirLike("work2", "."))
	o.shared, _ = filepath.EvalSymlinks(shared)
	return shared
}

func (o *overlay) close() {
	_ = removeAll(o.dir)
	_ = o.lock.Close()
}

func (o *overlay) prepare(p *plan, cmd *exec.Cmd) {
	// Mounts do the protecting here: they can make part of a writable tree read-only.
	readOnly := slices.DeleteFunc(p.Protected, func(path string) bool { return path == o.root() })
	for _, rel := range o.found.repositories {
		readOnly = append(readOnly, filepath.Join(o.root(), rel))
	}
	slices.Sort(readOnly)
	p.Overlay, p.Protected = &overlayPlan{Root: o.root(), Scratch: o.dir, Shared: o.shared, ReadOnly: slices.Compact(readOnly)}, nil
	if o.shared != "" {
		p.Writable = append(p.Writable, o.shared)
	}

	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS}
	if uid, gid := os.Geteuid(), os.Getegid(); uid == 0 {
		attr.UidMappings, attr.GidMappings = everyID("/proc/self/uid_map"), everyID("/proc/self/gid_map")
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attr.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
	} else {
		// The user stays who they are, and the helper borrows what mounting takes.
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
	}
	cmd.SysProcAttr = attr
}

// everyID maps each id that this process knows to itself.
func everyID(file string) []syscall.SysProcIDMap {
	data, _ := os.ReadFile(file)
	var ids []syscall.SysProcIDMap
	for line := range strings.Lines(string(data)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
		}
	}
	return ids
}

// unmappable returns the name of something in dir that the user may change but
// an overlay cannot. An ordinary user can map no ids but their own, and an
// overlay fails with EOVERFLOW to change a file if it, or a folder on the way to
// it, has others.
func unmappable(dir string, isRoot bool, entries []fs.DirEntry) string {
	uid, gid := uint32(os.Geteuid()), uint32(os.Getegid())
	if uid == 0 || len(entries) == 0 {
		return ""
	}
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	foreign := func(name string) bool {
		return unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && (st.Uid != uid || st.Gid != gid)
	}
	inForeign := !isRoot && foreign(".")
	for _, e := range entries {
		if e.Type()&^fs.ModeDir == 0 && !versionControl(e.Name()) && (foreign(e.Name()) || inForeign) &&
			(st.Uid == uid || unix.Faccessat(fd, e.Name(), unix.W_OK, 0) == nil) {
			return e.Name()
		}
	}
	return ""
}

// mountOverlay runs in the helper.
func mountOverlay(p *overlayPlan) error {
	if err := os.Chdir(p.Scratch); err != nil {
		return err
	}
	protect := func(inside bool) error {
		for _, path := range p.ReadOnly {
			if workspace.Within(p.Root, path) != inside {
				continue
			}
			err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, "")
			if err == nil {
				err = unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
			}
			if err != nil {
				return fmt.Errorf("making %s read-only: %w", path, err)
			}
		}
		return nil
	}
	if err := protect(false); err != nil {
		return err
	}
	if err := mountOver(p.Root, "upperdir=upper,workdir=work,lowerdir=layer:"); err != nil {
		return err
	}
	if p.Shared != "" {
		if err := mountOver(p.Shared, "upperdir=upper2,workdir=work2,lowerdir="); err != nil {
			return err
		}
	}
	if err := protect(true); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

// mountOver mounts an overlay on dir, which is its lowest layer. The layers have
// short names, because mount options have no safe way to quote a path.
func mountOver(dir, layers string) error {
	lower, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err == nil {
		// volatile spares the sync of the cache's whole file system when the mount ends.
		err = unix.Mount("overlay", dir, "overlay", 0, fmt.Sprintf("%s/proc/self/fd/%d,userxattr,volatile", layers, lower))
	}
	if err != nil {
		return fmt.Errorf("mounting an overlay on %s: %w", dir, err)
	}
	return nil
}

func (o *overlay) touched(skip func(rel, dir string) bool) (map[string]string, error) {
	touched := map[string]string{}
	upper := filepath.Join(o.dir, "upper")
	err := filepath.WalkDir(upper, func(file string, e fs.DirEntry, err error) error {
		if err != nil || file == upper {
			return err
		}
		rel := file[len(upper)+1:]
		switch {
		case e.IsDir() && skip(rel, file), e.IsDir() && skip(rel, filepath.Join(o.root(), rel)):
			return fs.SkipDir
		case e.IsDir():
			_ = os.Chmod(file, 0o700)
			if opaque(file) {
				o.removed(rel, skip, touched)
			}
		default:
			o.removed(rel, skip, touched) // it may stand where a folder did
			if e.Type()&fs.ModeCharDevice == 0 {
				touched[rel] = file
			}
		}
		return nil
	})
	return touched, err
}

// opaque reports whether a folder was made anew, and so hides what was there.
func opaque(dir string) bool {
	var value [1]byte
	n, err := unix.Lgetxattr(dir, "user.overlay.opaque", value[:])
	return err == nil && n == 1 && value[0] == 'y'
}

// removed marks as gone all that the view had at rel or below it.
func (o *overlay) removed(rel string, skip func(rel, dir string) bool, touched map[string]string) {
	_ = filepath.WalkDir(filepath.Join(o.root(), rel), func(file string, e fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		inner, _ := filepath.Rel(o.root(), file)
		if !e.IsDir() {
			touched[inner] = ""
		} else if skip(inner, file) {
			return fs.SkipDir
		}
		return nil
	})
	for laid := range o.layer {
		if laid == rel || strings.HasPrefix(laid, rel+"/") {
			touched[laid] = ""
		}
	}
}
