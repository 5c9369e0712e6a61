package shadow

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"pillion/workspace"
)

// overlay is a view that is mounted over the repository's own path, in namespaces
// that end with the view. The kernel puts every change in the folder upper.
type overlay struct {
	*View
	baseFolders []string // that the base's commands made and the disk lacks, from the repository's top

	dir     string         // scratch space
	lasting string         // holds the layers over caches that outlive the view; may be empty
	locks   []*flock.Flock // keep others out of those two
	keeper  *keeperProcess
	merged  *os.Root // the repository as commands see it
	prefix  string   // from there to the workspace's root

	upper     string
	uppers    map[string]string // of every overlay, by the path that it is mounted on
	inherited map[string]string // likewise, those of the base that lie under them
	elsewhere []string          // see touches
	histories map[string]bool   // the frozen folders, from the top
	hints     []string          // what commands need to be told

	// held has each file that is known to be in upper, or to be removed there. The
	// disk's version no longer shows, so sync must keep it up to date.
	held layer
	// masks are the folders that commands removed, in which the user's new files do not show either.
	masks map[string]bool
}

func openOverlay(ctx context.Context, s *View) (backend, error) {
	o := &overlay{
		View: s, prefix: relative(s.shadow.top, s.ws.Root()),
		uppers: map[string]string{}, histories: map[string]bool{}, held: layer{}, masks: map[string]bool{},
	}
	if err := o.open(ctx); err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

func (o *overlay) open(ctx context.Context) (err error) {
	o.dir = filepath.Join(o.scratchParent(), scratchPrefix+rand.Text()[:12])
	if err := os.MkdirAll(filepath.Dir(o.dir), 0o700); err != nil {
		return err
	}
	o.keeper, err = startKeeper(!o.options.User, o.dir)
	if err != nil {
		return err
	}
	var found findings
	var surveys errgroup.Group
	surveys.Go(func() (err error) {
		found, err = o.survey(ctx)
		return err
	})
	var l *layout
	err = o.makeScratch()
	if err == nil {
		o.inherited = o.inheritedLayers()
		l = o.layOut(ctx)
	}
	if err = errors.Join(err, surveys.Wait()); err != nil {
		return err
	}
	t, err := l.finish(found.repositories)
	if err != nil {
		return err
	}
	o.adopt(found.foreign)
	files, err := o.keeper.ask(request{Build: &t})
	if err != nil {
		return err
	}
	defer closeDescriptors(files)
	o.merged, err = os.OpenRoot(descriptorPath(files[0]))
	if err != nil {
		return err
	}
	o.hints = l.toolHints()
	return o.inherit()
}

// survey finds the repository's histories and, for an ordinary user, its foreign files.
func (o *overlay) survey(ctx context.Context) (findings, error) {
	switch {
	case os.Geteuid() != 0:
		return o.shadow.surveyOwners(ctx)
	case o.options.User:
		found := findings{}
		for _, name := range []string{".git", ".hg", ".jj"} {
			found.repositories = append(found.repositories, name, path.Join(o.prefix, name))
		}
		return found, nil
	}
	return o.shadow.survey.run(ctx)
}

// cacheIsInside reports whether the repository holds the cache. The kernel refuses a layer inside another.
func (o *overlay) cacheIsInside() bool { return workspace.Within(o.shadow.top, o.shadow.cache) }

func (o *overlay) scratchParent() string {
	if o.cacheIsInside() {
		return workspace.RealPath(os.TempDir())
	}
	return filepath.Join(o.shadow.cache, overlaysFolder)
}

func (o *overlay) makeScratch() error {
	if !o.cacheIsInside() {
		if err := o.claimLasting(); err != nil {
			return err
		}
	}
	sweepScratch(filepath.Dir(o.dir))
	lock, err := makeLocked(o.dir)
	if err != nil {
		return err
	}
	o.locks = append(o.locks, lock)
	o.elsewhere = []string{filepath.Join(o.dir, "tmp")}
	if o.options.Name != "" && os.Rename(o.keptLayers(), o.layers()) == nil {
		o.resumed = true
	}
	return nil
}

// layers returns the folder of the layers that are the view's own.
func (o *overlay) layers() string { return filepath.Join(o.dir, "layers") }

// keptLayers returns where those wait for the next view of the same name.
func (o *overlay) keptLayers() string {
	name := sha256.Sum256([]byte(o.shadow.top + "\x00" + o.options.Name))
	return filepath.Join(o.shadow.cache, keptFolder, fmt.Sprintf("%x", name[:8]))
}

// keep moves the layers out of the scratch space, without any copy of a secret file.
func (o *overlay) keep() {
	for _, work := range glob(o.layers(), "*", "work") {
		_ = removeAll(work)
	}
	changed, _ := o.touched(func(rel, dir string) bool { return dependencies(path.Base(rel)) || buildCache(dir) })
	for rel := range changed.present {
		if o.ws.SecretName(rel) {
			_ = os.Remove(filepath.Join(o.upper, o.fromTop(rel)))
		}
	}
	kept, now := o.keptLayers(), time.Now()
	prune(filepath.Dir(kept), unusedAfter)
	// If any of this fails, the next view starts afresh and says so.
	_ = errors.Join(os.MkdirAll(filepath.Dir(kept), 0o700), removeAll(kept), os.Rename(o.layers(), kept), os.Chtimes(kept, now, now))
}

// claimLasting takes layers that no other repository, purpose or kind of view has written to.
func (o *overlay) claimLasting() error {
	name := sha256.Sum256(fmt.Append(nil, o.shadow.top, "\x00", o.options.Purpose, o.options.User))
	dir, lock, err := claim(filepath.Join(o.shadow.cache, layersFolder), fmt.Sprintf("%x", name[:6]))
	if err != nil {
		return err
	}
	o.lasting = dir
	o.locks = append(o.locks, lock)
	return nil
}

// toolHints returns variables for tools that notice that their cache is on another mount than the project.
func (l *layout) toolHints() []string {
	env := []string{"UV_LINK_MODE=copy"}
	if l.has("pnpm-lock.yaml") || l.has("pnpm-workspace.yaml") {
		env = append(env, "npm_config_store_dir="+l.pnpmStore(), "pnpm_config_store_dir="+l.pnpmStore())
	}
	if l.options.User { // the user's own server would compile the real files
		env = append(env, "SCCACHE_SERVER_UDS="+filepath.Join(l.inCache(""), filepath.Base(l.dir)+".sccache"))
	}
	return env
}

// adopt copies foreign files and folders into upper, where they are the user's own and can change.
func (o *overlay) adopt(foreign []string) {
	const mostFiles = 5000
	disk, err := os.OpenRoot(o.shadow.top)
	if err != nil {
		return
	}
	defer disk.Close()
	slices.Sort(foreign)
	for _, name := range foreign {
		if o.mkdirInUpper(path.Dir(name)) != nil || path.Base(name) == "." || len(o.held) >= mostFiles {
			continue
		}
		content, err := workspace.ReadDisk(disk, name)
		info, statErr := disk.Stat(name)
		rel, file := o.fromRoot(name), filepath.Join(o.upper, name)
		if err != nil || statErr != nil || !o.options.User && o.ws.SecretName(rel) {
			continue
		}
		if writeFile(file, content.Bytes(), content.Mode) == nil && os.Chtimes(file, info.ModTime(), info.ModTime()) == nil {
			o.held[rel] = content
		}
	}
}

// mkdirInUpper makes a folder with the mode that it has on the disk, since the topmost folder's mode is the one that shows.
func (o *overlay) mkdirInUpper(name string) error {
	dir := filepath.Join(o.upper, name)
	if exists(dir) {
		return nil
	}
	if err := o.mkdirInUpper(path.Dir(name)); err != nil {
		return err
	}
	return mkdirLike(dir, filepath.Join(o.shadow.top, name))
}

// fromTop and fromRoot convert between paths from the repository's top and from the workspace's root.
func (o *overlay) fromTop(rel string) string { return path.Join(o.prefix, rel) }

func (o *overlay) fromRoot(name string) string {
	if o.prefix == "." {
		return name
	}
	if rel, inside := strings.CutPrefix(name, o.prefix+"/"); inside {
		return rel
	}
	return relative(o.ws.Root(), filepath.Join(o.shadow.top, name))
}

func (o *overlay) root() string  { return o.ws.Root() }
func (o *overlay) doubt() string { return "" }

func (o *overlay) start(l launch) (child, error) {
	l.Env = lastOfEach(slices.Concat(o.hints, l.Env))
	c, err := o.keeper.send(request{Launch: &l}, int(l.streams[0].Fd()), int(l.streams[1].Fd()), int(l.streams[2].Fd()))
	if l.Terminal {
		return keptChild{call: c, terminal: l.streams[1]}, err
	}
	return keptChild{call: c}, err
}

func (o *overlay) dial(ctx context.Context, port int) (net.Conn, error) {
	if port < 1 || port > 65535 {
		return nil, fmt.Errorf("%d is not a port", port)
	}
	if o.options.Network {
		return dialLoopback(ctx, port)
	}
	files, err := o.keeper.ask(request{Port: port})
	if err != nil {
		return nil, err
	}
	return socketConn(files[0])
}

func (o *overlay) close() {
	if o.merged != nil {
		o.merged.Close()
	}
	if o.keeper != nil {
		o.keeper.close()
	}
	if o.kept {
		o.keep()
	}
	// Removing a folder mostly waits for the disk, and there are several for each overlay.
	var removals sync.WaitGroup
	for _, dir := range slices.Concat(glob(o.layers(), "*"), glob(o.lasting, "*", "work")) {
		removals.Go(func() { _ = removeAll(dir) })
	}
	removals.Wait()
	if o.dir != "" {
		_ = removeAll(o.dir)
	}
	for _, lock := range o.locks {
		_ = lock.Close()
	}
}

// opaque reports whether a folder was made anew, and so hides what was there.
func opaque(dir string) bool {
	var value [1]byte
	n, err := unix.Lgetxattr(dir, "user.overlay.opaque", value[:])
	return err == nil && n == 1 && value[0] == 'y'
}
