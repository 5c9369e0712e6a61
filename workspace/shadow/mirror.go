package shadow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"pillion/workspace"
)

// mirror is a view that is a copy of the workspace in the cache. It stays there
// between commands, so that the next one copies only what differs and build
// tools find their caches valid.
type mirror struct {
	*job
	dir  string // holds the tree, the ledger and the lock
	tree string
	lock *flock.Flock
	// links says that large folders are linked to instead of copied.
	links  bool
	ledger ledger
	built  string // see private
}

func openMirror(ctx context.Context, j *job) (*mirror, error) {
	m := &mirror{job: j, links: (j.guarded || j.MayExpose) && canLink(j.cache)}
	if err := m.claim(); err != nil {
		return nil, err
	}
	// With links, the mirror has the workspace's whole path under it, so that
	// ../library and a go.work or .git further up are found.
	root := j.ws.Root()
	if m.tree = filepath.Join(m.dir, "tree", filepath.Base(root)); m.links {
		m.tree = filepath.Join(m.dir, "tree", root[len(filepath.VolumeName(root)):])
	}
	err := m.surround()
	if err == nil {
		err = m.sync(ctx)
	}
	if err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

// claim takes the first of the workspace's mirrors that no other command is using.
func (m *mirror) claim() error {
	parent := filepath.Join(m.cache, "mirrors")
	name := sha256.Sum256(fmt.Append(nil, m.ws.Root(), m.links))
	defer prune(parent, unusedAfter)
	for n := 0; ; n++ {
		m.dir = filepath.Join(parent, fmt.Sprintf("%x-%d", name[:6], n))
		if err := os.MkdirAll(m.dir, 0o700); err != nil {
			return err
		}
		m.lock = flock.New(filepath.Join(m.dir, "lock"))
		if free, err := m.lock.TryLock(); err != nil || free {
			now := time.Now()
			_ = os.Chtimes(m.dir, now, now)
			return err
		}
	}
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
		neighbours := readDir(filepath.Dir(real))
		wanted := map[string]bool{}
		for _, e := range neighbours {
			wanted[e.Name()] = len(neighbours) <= maxNeighbours || strings.HasPrefix(e.Name(), ".git")
		}
		for _, e := range readDir(filepath.Dir(copied)) {
			if e.Name() == filepath.Base(copied) || wanted[e.Name()] && e.Type() == fs.ModeSymlink {
				wanted[e.Name()] = false
			} else if err := removeAll(filepath.Join(filepath.Dir(copied), e.Name())); err != nil {
				return err
			}
		}
		for name, missing := range wanted {
			if missing { // and stays so where the user may not make links
				_ = os.Symlink(filepath.Join(filepath.Dir(real), name), filepath.Join(filepath.Dir(copied), name))
			}
		}
	}
	return nil
}

func (m *mirror) root() string    { return m.tree }
func (m *mirror) scratch() string { return m.dir }
func (m *mirror) temp() string    { return filepath.Join(m.dir, "tmp") }

func (m *mirror) private(string) string {
	m.built = filepath.Join(m.dir, "built")
	_ = os.Mkdir(m.built, 0o700)
	return m.built
}

// close leaves no copy of a secret file in the cache.
func (m *mirror) close() {
	if tree, err := os.OpenRoot(m.tree); err == nil {
		for rel := range m.ledger {
			if !m.ForModel && m.ws.SecretName(rel) && !strings.Contains(rel, ".git/") {
				_ = tree.Remove(rel)
			}
		}
		tree.Close()
	}
	_ = removeAll(m.temp())
	_ = os.Remove(failureFile(m))
	_ = m.lock.Close()
}

func (m *mirror) prepare(p *plan, cmd *exec.Cmd) {
	if m.built != "" {
		p.Writable = append(p.Writable, m.built)
	}
	// Nothing new can be made in a folder that holds something protected.
	temp, _ := filepath.EvalSymlinks(os.TempDir())
	if p.Confine && slices.ContainsFunc(p.Protected, func(path string) bool { return workspace.Within(temp, path) }) {
		_ = os.Mkdir(m.temp(), 0o700)
		p.Writable, cmd.Env = append(p.Writable, m.temp()), append(cmd.Env, "TMPDIR="+m.temp())
	}
	// A Python project is usually installed as a pointer to its real folder, and
	// its tests would then pass on the code that the draft replaces.
	if exists(filepath.Join(m.tree, "pyproject.toml")) || exists(filepath.Join(m.tree, "setup.py")) {
		paths := append([]string{filepath.Join(m.tree, "src"), m.tree}, filepath.SplitList(getenv(cmd.Env, "PYTHONPATH"))...)
		cmd.Env = append(cmd.Env, "PYTHONPATH="+strings.Join(paths, string(filepath.ListSeparator)))
	}
}

func (m *mirror) touched(skip func(rel, dir string) bool) (map[string]string, error) {
	now, err := m.scan(skip)
	if err != nil {
		return nil, err
	}
	m.reportStrays()
	touched := map[string]string{}
	for rel := range m.ledger {
		// A file in a skipped folder is not in the scan, and not gone either.
		if is, ok := now[rel]; is.Mode.IsDir() || !ok && !exists(filepath.Join(m.tree, rel)) {
			touched[rel] = ""
		}
	}
	for rel, is := range now {
		if !is.Mode.IsDir() && is != m.ledger[rel].Copy {
			touched[rel] = filepath.Join(m.tree, rel)
		}
	}
	return touched, nil
}

// reportStrays names what the command made in the folders above the tree. They
// lie in the cache, so the write succeeded, and is about to vanish.
func (m *mirror) reportStrays() {
	for dir := m.tree; dir != filepath.Join(m.dir, "tree") && workspace.Within(m.dir, dir); dir = filepath.Dir(dir) {
		for _, e := range readDir(filepath.Dir(dir)) {
			if e.Name() != filepath.Base(dir) && e.Type() != fs.ModeSymlink {
				rel, _ := filepath.Rel(m.tree, filepath.Join(filepath.Dir(dir), e.Name()))
				m.report.Lost = append(m.report.Lost, fmt.Errorf("%s %w", filepath.ToSlash(rel), workspace.ErrOutside))
			}
		}
	}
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
