package shadow

import (
	"context"
	"fmt"
	"hash/crc64"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pillion/workspace"
)

// The most that a mirror copies.
const (
	maxMirrorFiles = 500_000
	maxMirrorSize  = 8 << 30
)

// An ignored folder with more than this is linked to rather than copied.
const (
	maxIgnoredFiles = 1000
	maxIgnoredSize  = 64 << 20
)

// source says what one path of a mirror is made from.
type source struct {
	// stamp is the original's, or for a link or a file of the layer a digest.
	stamp stamp
	link  string // the target, if it is to be a link
	laid  bool
}

func digested(data []byte, mode fs.FileMode) stamp {
	return stamp{Size: int64(len(data)), Inode: crc64.Checksum(data, crc64.MakeTable(crc64.ECMA)), Mode: mode}
}

func linkTo(target string) source {
	return source{stamp: digested([]byte(target), fs.ModeSymlink), link: target}
}

// sources returns all that the mirror should hold.
func (m *mirror) sources(ctx context.Context) (map[string]source, error) {
	s := sourcer{
		mirror: m, ignorer: m.ws.Ignorer(),
		found: make(map[string]source, len(m.ledger)*9/8), bulky: map[string]bool{}, pinned: map[string]bool{},
	}
	pin := func(dir string) {
		for ; dir != "." && dir != ".."; dir = path.Dir(dir) {
			s.pinned[dir] = true
		}
	}
	for rel := range m.layer {
		pin(path.Dir(rel))
	}
	for _, dir := range m.searched {
		pin(dir)
	}
	err := walk(m.ws.Root(), func(rel string, info fs.FileInfo) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return s.visit(rel, info)
	})
	if err != nil {
		return nil, err
	}
	for rel, content := range m.layer {
		if !content.Exists {
			continue
		}
		s.found[rel] = source{stamp: digested(content.Bytes(), content.Mode), laid: true}
		for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
			s.found[dir] = source{stamp: stamp{Mode: fs.ModeDir}}
		}
	}
	return s.found, nil
}

type sourcer struct {
	*mirror
	pinned map[string]bool // the folders that cannot be links: those searched, or above the layer's files

	mu      sync.Mutex
	ignorer *workspace.Ignorer
	found   map[string]source
	bulky   map[string]bool // folders whose entries are links
	size    int64
}

func (s *sourcer) visit(rel string, info fs.FileInfo) error {
	if _, laid := s.layer[rel]; laid && !info.IsDir() {
		return nil
	}
	original := s.ws.Root() + string(filepath.Separator) + filepath.FromSlash(rel)
	if info.IsDir() && !s.pinned[rel] && (original == s.shadow.cache || buildCache(original)) {
		return fs.SkipDir
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch inBulk := s.bulky[path.Dir(rel)]; {
	case info.Mode()&fs.ModeSymlink != 0:
		s.found[rel] = linkTo(s.retarget(original))
	case info.IsDir():
		return s.visitFolder(rel, inBulk)
	case !info.Mode().IsRegular():
	case inBulk || info.Size() > maxIgnoredSize && s.links:
		s.found[rel] = linkTo(original)
	default:
		s.found[rel] = source{stamp: stampOf(info)}
		s.size += info.Size()
	}
	if len(s.found) > maxMirrorFiles || s.size > maxMirrorSize {
		return fmt.Errorf("%s holds more than %d files or %d GiB; work in a smaller folder, or list what is bulky under ignore",
			s.ws.Root(), maxMirrorFiles, maxMirrorSize>>30)
	}
	return nil
}

// visitFolder links to .git as a whole. A bulky folder is instead made anew and
// filled with links, so that a tool can keep its cache in there, and the links
// in it that lead back into the workspace lead into the mirror.
func (s *sourcer) visitFolder(rel string, inBulk bool) error {
	name, original := path.Base(rel), filepath.Join(s.ws.Root(), rel)
	linkable := inBulk && !s.pinned[rel]
	switch {
	case linkable && (name == ".cache" || strings.HasPrefix(name, ".vite")):
		return fs.SkipDir
	case s.links && workspace.IsVersionControl(name), linkable && name != ".bin" && name[0] != '@':
		s.found[rel] = linkTo(original)
		return fs.SkipDir
	case slices.Contains(s.searched, rel): // a search does not follow links
	case inBulk || dependencies(name):
		s.bulky[rel] = s.links
	case s.largeAndIgnored(rel):
		if !s.links && !s.pinned[rel] && name != "vendor" && name != "venv" {
			return fs.SkipDir
		}
		s.bulky[rel] = s.links
	}
	s.found[rel] = source{stamp: stamp{Mode: fs.ModeDir}}
	return nil
}

// largeAndIgnored reports whether rel is an outermost ignored folder that is too large to copy.
func (s *sourcer) largeAndIgnored(rel string) bool {
	outermost := s.ignorer.Ignored(rel, true) && !s.ignorer.Ignored(path.Dir(rel), true)
	return outermost && !workspace.IsVersionControl(path.Base(rel)) && large(filepath.Join(s.ws.Root(), rel))
}

// retarget returns a target that means in the mirror what the link's does in the workspace.
func (s *sourcer) retarget(link string) string {
	target, _ := os.Readlink(link)
	if filepath.IsAbs(target) {
		return relocation{s.ws.Root(), s.tree}.text(target)
	}
	if absolute := filepath.Join(filepath.Dir(link), target); !s.links && !workspace.Within(s.ws.Root(), absolute) {
		return absolute
	}
	return target
}

func large(dir string) bool {
	files, size := 0, int64(0)
	_ = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		if err == nil {
			if info, err := e.Info(); err == nil {
				files, size = files+1, size+info.Size()
			}
		}
		if files > maxIgnoredFiles || size > maxIgnoredSize {
			return fs.SkipAll
		}
		return nil
	})
	return files > maxIgnoredFiles || size > maxIgnoredSize
}
