package shadow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"pillion/workspace"
)

// mirror is a view that is a copy of the workspace in the cache. It stays there
// between views, so that the next one copies only what differs and build
// tools find their caches valid.
type mirror struct {
	*View
	dir  string // holds the tree, the ledger and the lock
	tree string
	lock *flock.Flock
	// links says that large folders are linked to instead of copied.
	links  bool
	ledger ledger
	synced bool // in this view
}

func openMirror(s *View) (*mirror, error) {
	m := &mirror{View: s, links: (s.shadow.guarded || s.options.MayExpose) && canLink(s.shadow.cache)}
	name := sha256.Sum256(fmt.Append(nil, s.ws.Root(), m.links))
	var err error
	m.dir, m.lock, err = claim(filepath.Join(s.shadow.cache, mirrorsFolder), fmt.Sprintf("%x", name[:6]))
	if err != nil {
		return nil, err
	}
	m.tree = filepath.Join(m.dir, "tree", filepath.Base(s.ws.Root()))
	if m.links {
		// The mirror has the workspace's whole path under it, so that ../library and a go.work or .git further up are found.
		root := s.ws.Root()
		m.tree = filepath.Join(m.dir, "tree", root[len(filepath.VolumeName(root)):])
	}
	if err := m.surround(); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

// maxNeighbours bounds the links that are made for one folder above the workspace.
const maxNeighbours = 1000

// surround makes the folders above the tree, and in each a link to whatever
// else its original holds.
func (m *mirror) surround() error {
	// A command may have left a link in the tree's place, and sync must not follow it.
	if real, err := filepath.EvalSymlinks(m.tree); err != nil || real != m.tree {
		if err := removeAll(filepath.Join(m.dir, "tree")); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(m.tree, 0o700); err != nil || !m.links {
		return err
	}
	for real, copied := m.ws.Root(), m.tree; real != filepath.Dir(real); real, copied = filepath.Dir(real), filepath.Dir(copied) {
		if err := m.linkNeighbours(real, copied); err != nil {
			return err
		}
	}
	return nil
}

// linkNeighbours makes the folder around copied hold a link to each neighbour of real, and nothing else.
func (m *mirror) linkNeighbours(real, copied string) error {
	neighbours := readDir(filepath.Dir(real))
	missing := map[string]bool{}
	for _, e := range neighbours {
		secret := !m.options.User && m.ws.Secret(filepath.Join(filepath.Dir(real), e.Name()))
		missing[e.Name()] = !secret && (len(neighbours) <= maxNeighbours || strings.HasPrefix(e.Name(), ".git"))
	}
	for _, e := range readDir(filepath.Dir(copied)) {
		if e.Name() == filepath.Base(copied) || missing[e.Name()] && e.Type() == fs.ModeSymlink {
			missing[e.Name()] = false
		} else if err := removeAll(filepath.Join(filepath.Dir(copied), e.Name())); err != nil {
			return err
		}
	}
	for name, isMissing := range missing {
		if isMissing { // and stays so where the user may not make links
			_ = os.Symlink(filepath.Join(filepath.Dir(real), name), filepath.Join(filepath.Dir(copied), name))
		}
	}
	return nil
}

func (m *mirror) root() string { return m.tree }
func (m *mirror) temp() string { return filepath.Join(m.dir, "tmp") }

func (m *mirror) holds(rel string) (workspace.Content, bool) {
	content, ok := m.layer[rel]
	return content, ok
}

// harvested has nothing to record, since the view's layer says what a mirror holds.
func (m *mirror) harvested(string, workspace.Content) {}

func (m *mirror) dial(ctx context.Context, port int) (net.Conn, error) {
	return dialLoopback(ctx, port)
}

// dialLoopback connects to a port of the machine's own loopback.
func dialLoopback(ctx context.Context, port int) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort("localhost", strconv.Itoa(port)))
}

// close leaves no copy of a secret file in the cache.
func (m *mirror) close() {
	if tree, err := os.OpenRoot(m.tree); err == nil {
		for rel := range m.ledger {
			if m.ws.SecretName(rel) && !strings.Contains(rel, ".git/") {
				_ = tree.Remove(rel)
			}
		}
		tree.Close()
	}
	_ = removeAll(m.temp())
	_ = m.lock.Close()
}

func (m *mirror) touched(skip func(rel, dir string) bool) (touches, error) {
	now, err := m.scan(skip)
	if err != nil {
		return touches{}, err
	}
	t := touches{present: map[string]bool{}, store: m.tree, prefix: ".", elsewhere: []string{m.temp()}, strays: m.strays()}
	for _, rel := range slices.Concat(slices.Collect(maps.Keys(m.ledger)), slices.Collect(maps.Keys(m.layer))) {
		is, found := now[rel]
		// A file in a skipped folder is not in the scan, and not gone either.
		gone := is.Mode.IsDir() || !found && !exists(filepath.Join(m.tree, rel))
		if gone {
			t.present[rel] = false
		}
	}
	for rel, is := range now {
		if !is.Mode.IsDir() && is != m.ledger[rel].Copy {
			t.present[rel] = true
		}
	}
	return t, nil
}

// strays names what commands made in the folders above the tree. They lie in the
// cache, so the write succeeded, and is about to vanish.
func (m *mirror) strays() (strays []error) {
	for dir := m.tree; dir != filepath.Join(m.dir, "tree") && workspace.Within(m.dir, dir); dir = filepath.Dir(dir) {
		for _, e := range readDir(filepath.Dir(dir)) {
			if e.Name() != filepath.Base(dir) && e.Type() != fs.ModeSymlink {
				strays = append(strays, fmt.Errorf("%s %w", relative(m.tree, filepath.Join(filepath.Dir(dir), e.Name())), workspace.ErrOutside))
			}
		}
	}
	return strays
}

// scan returns what the tree holds, but for the folders for which skip holds.
func (m *mirror) scan(skip func(rel, dir string) bool) (map[string]stamp, error) {
	var mu sync.Mutex
	found := make(map[string]stamp, len(m.ledger)*9/8)
	err := walk(m.tree, func(rel string, info fs.FileInfo) error {
		if info.IsDir() {
			dir := filepath.Join(m.tree, rel)
			if skip(rel, dir) {
				return fs.SkipDir
			}
			if info.Mode()&0o700 != 0o700 {
				_ = os.Chmod(dir, info.Mode()|0o700)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		found[rel] = stampOf(info)
		return nil
	})
	return found, err
}

// editedPackages has none, since no other view starts from a mirror.
func (m *mirror) editedPackages(func(time.Time) bool) []string { return nil }
