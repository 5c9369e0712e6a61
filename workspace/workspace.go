// Package workspace reads a folder as the user sees it, with unsaved editor
// buffers over the disk, and holds a job's edits in a Draft. It writes nothing.
//
// Functions take a path that is absolute or relative to the root. The paths
// that they return are relative, with forward slashes and links resolved.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"pillion/workspace/ignore"
)

// ErrOutside is the error for a path that leaves the root, by name or through a link.
var ErrOutside = errors.New("is outside the workspace")

// Options configures a Workspace.
type Options struct {
	Buffers      *Buffers // nil without an editor
	Ignore       []string // patterns as in .gitignore, relative to the root
	AllowSecrets []string // likewise: secret files that a model may read
}

// Workspace is a root folder. It holds nothing open and is safe for concurrent use.
type Workspace struct {
	root    string // links resolved
	spelled string // as it was given
	buffers *Buffers
	ignore  ignore.Rules
	allowed ignore.Rules

	spellings spellings
}

// Open returns the workspace at root. It walks nothing.
func Open(root string, o Options) (*Workspace, error) {
	spelled, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(spelled)
	if err != nil {
		return nil, fmt.Errorf("workspace %s: %w", root, cause(err))
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("workspace %s is not a folder", root)
	}
	return &Workspace{
		root: resolved, spelled: spelled, buffers: o.Buffers,
		ignore: ignore.Parse(o.Ignore), allowed: ignore.Parse(o.AllowSecrets),
	}, nil
}

// Root returns the absolute path of the root, with links resolved.
func (w *Workspace) Root() string { return w.root }

// Buffers returns the open buffers, which may be nil.
func (w *Workspace) Buffers() *Buffers { return w.buffers }

// Abs returns the absolute path of a result of Rel, as the editor spells it.
func (w *Workspace) Abs(rel string) string {
	if buf, ok := w.buffers.Get(w.onDisk(rel)); ok {
		return buf.Path
	}
	return filepath.Join(w.spelled, filepath.FromSlash(rel))
}

// onDisk is filepath.Join for a clean rel, at a fraction of the cost.
func (w *Workspace) onDisk(rel string) string {
	if rel == "." {
		return w.root
	}
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(w.root, separator) + separator + filepath.FromSlash(rel)
}

// Resolve returns path as an absolute path with links resolved. It need not
// exist, nor lie in the workspace.
func (w *Workspace) Resolve(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	resolved, err := resolve(w.absolute(path))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, cause(err))
	}
	return resolved, nil
}

func (w *Workspace) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(w.root, path)
}

// Rel returns the one name by which the workspace knows path, or ErrOutside.
// The file need not exist. The root is ".".
func (w *Workspace) Rel(path string) (string, error) {
	resolved, err := w.Resolve(path)
	if err != nil {
		return "", err
	}
	rel, ok := w.within(resolved)
	if !ok {
		return "", fmt.Errorf("%s %w %s", path, ErrOutside, w.spelled)
	}
	return rel, nil
}

func (w *Workspace) within(abs string) (string, bool) {
	rel, err := filepath.Rel(w.root, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// resolve is filepath.EvalSymlinks for a path whose end need not exist.
func resolve(abs string) (string, error) {
	missing := ""
	for links := 0; links < 40; {
		resolved, err := filepath.EvalSymlinks(abs)
		if err == nil {
			return filepath.Join(resolved, missing), nil
		}
		dir := filepath.Dir(abs)
		if !absent(err) || dir == abs {
			return "", err
		}
		target, err := os.Readlink(abs)
		if err != nil {
			abs, missing = dir, filepath.Join(filepath.Base(abs), missing)
			continue
		}
		// A dangling link stands for the place that it points to.
		if !filepath.IsAbs(target) {
			dir, err = filepath.EvalSymlinks(dir)
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		abs = filepath.Clean(target)
		links++
	}
	return "", errors.New("too many links")
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// cause strips the system call and its path from err.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// under reports whether rel is dir or lies in it.
func under(rel, dir string) bool {
	rest, ok := strings.CutPrefix(rel, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}
