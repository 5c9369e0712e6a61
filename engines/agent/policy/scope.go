package policy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"pillion/workspace"
)

// Scope is the workspace that a command is judged against.
type Scope struct {
	Root string // absolute, with links resolved
	// Staged lists the files that the shadow lays over the disk, relative to
	// Root and with slashes.
	Staged []string
	// Secret reports whether such a path is hidden from the model. It may be nil.
	Secret func(rel string) bool
	// ReadOnly is the user's own list of reading commands, each a program and
	// any leading arguments.
	ReadOnly []string
}

// maxGlobbed bounds the folders listed for one command's patterns.
const maxGlobbed = 2000

// expand returns the arguments that words become in dir. It fails for words
// that depend on more than the names of the workspace's files.
func (s Scope) expand(dir string, words ...*syntax.Word) (args []string, ok bool) {
	for _, w := range words {
		if !static(w.Parts) || !portable(w) {
			return nil, false
		}
	}
	listed, escaped := 0, false
	cfg := &expand.Config{
		Env: expand.ListEnviron("PWD="+dir, "?=0"),
		ReadDir2: func(folder string) ([]fs.DirEntry, error) {
			listed++
			if listed > maxGlobbed || !s.readable(dir, folder) {
				escaped = true
				return nil, fs.ErrPermission
			}
			return s.list(folder)
		},
	}
	args, err := expand.Fields(cfg, words...)
	return args, err == nil && !escaped
}

func static(parts []syntax.WordPart) bool {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
		case *syntax.SglQuoted:
			if part.Dollar {
				return false
			}
		case *syntax.DblQuoted:
			if part.Dollar || !static(part.Parts) {
				return false
			}
		case *syntax.ParamExp:
			if !part.Short || part.Index != nil || part.Param.Value != "?" && part.Param.Value != "PWD" {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// portable reports whether a static word expands here as it will in any shell.
// That rules out home folders, brackets, all braces but one plain list, and
// patterns such as .*, which some shells match against "..".
func portable(w *syntax.Word) bool {
	var bare string // what is not in quotes
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			bare += lit.Value
		}
	}
	expands := strings.Contains(bare, "{") && (strings.Contains(bare, ",") || strings.Contains(bare, ".."))
	if homeOrBracket().MatchString(bare) || expands && (strings.Contains(bare, "..") || !plainList().MatchString(w.Lit())) {
		return false
	}
	if !strings.ContainsAny(bare, "*?") {
		return true
	}
	patterns, err := expand.Fields(&expand.Config{Env: expand.ListEnviron()}, w) // lists no folder
	return err == nil && !slices.ContainsFunc(patterns, matchesParent().MatchString)
}

var (
	homeOrBracket = lazyRegexp(`(^|[=:])~|\[.|.\[`)
	plainList     = lazyRegexp(`^[^{}~\\]*\{[^{}~\\]*,[^{}~\\]*\}[^{}~\\]*$`)
	matchesParent = lazyRegexp(`(^|/)\.[.*?]+(/|$)`)
)

// list returns a folder's entries on disk and in the draft.
func (s Scope) list(folder string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(folder)
	for _, staged := range s.Staged {
		rel, relErr := filepath.Rel(folder, filepath.Join(s.Root, staged))
		if relErr != nil || rel == "." || !filepath.IsLocal(rel) {
			continue
		}
		name, _, nested := strings.Cut(rel, string(filepath.Separator))
		if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
			entries, err = append(entries, stagedEntry{name, nested}), nil
		}
	}
	return entries, err
}

type stagedEntry struct {
	name string
	dir  bool
}

func (e stagedEntry) Name() string               { return e.name }
func (e stagedEntry) IsDir() bool                { return e.dir }
func (e stagedEntry) Info() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (e stagedEntry) Type() fs.FileMode {
	if e.dir {
		return fs.ModeDir
	}
	return 0
}

// readable reports whether every path, taken from dir, leads to a place in the
// workspace that is not secret.
func (s Scope) readable(dir string, paths ...string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		if path == "/dev/null" {
			return false
		}
		real, ok := resolve(dir, path)
		return !ok || !workspace.Within(s.Root, real) || s.secret(real)
	})
}

func (s Scope) secret(path string) bool {
	rel, err := filepath.Rel(s.Root, path)
	return err == nil && s.Secret != nil && s.Secret(filepath.ToSlash(rel))
}

// enter returns the folder that cd goes to from dir. It refuses links, after
// which the shell and the kernel disagree about "..".
func (s Scope) enter(dir string, args []string) (string, bool) {
	if len(args) != 1 || strings.HasPrefix(args[0], "-") {
		return dir, false
	}
	real, ok := resolve(dir, args[0])
	return real, ok && real == absolute(dir, args[0]) && workspace.Within(s.Root, real)
}

// resolve follows the links in a path that need not exist.
func resolve(dir, path string) (string, bool) {
	// Where ".." leads after a name depends on what that name is in the shadow.
	descended := false
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if name == ".." && descended {
			return "", false
		}
		descended = descended || name != ".." && name != "."
	}
	missing := ""
	for path = absolute(dir, path); ; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
			real, err := filepath.EvalSymlinks(path)
			return filepath.Join(real, missing), err == nil
		}
		missing = filepath.Join(filepath.Base(path), missing)
	}
}

func absolute(dir, path string) string {
	// On Windows \x and C:x are not absolute, but neither are they under dir.
	if filepath.VolumeName(path) != "" || path != "" && os.IsPathSeparator(path[0]) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
