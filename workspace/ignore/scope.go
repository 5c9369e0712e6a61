package ignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace/text"
)

// Scope decides about the entries of one folder. It is safe for concurrent use.
// All paths that it takes are absolute.
type Scope struct {
	repo   *repository
	edited Edited
	files  []ruleFile // that apply here, outermost first
	// shut is set in a folder that is excluded, and entered only because it holds tracked files.
	shut bool
}

// Edited has texts that count in place of those on disk, by the path of the ignore file.
type Edited map[string]string

// ruleFile is the rules of an ignore file, and the folder that they are relative to.
type ruleFile struct {
	dir   string // with forward slashes and a final one
	rules Rules
}

const maxRuleFileSize = 16 << 20

// At returns the scope in the folder dir, of the repository whose top is given.
// top is dir itself outside a repository. A folder that its repository excludes
// counts as a project of its own.
func At(top, dir string, edited Edited) *Scope {
	var below []string
	for d := dir; d != top && d != filepath.Dir(d); d = filepath.Dir(d) {
		below = append(below, d)
	}
	s := atTop(top, edited)
	for _, d := range slices.Backward(below) {
		if s.excludes(d, true) {
			return atTop(dir, edited)
		}
		s = s.Enter(d)
	}
	return s
}

// atTop returns the scope at the top of a repository, where no rule from above it counts.
func atTop(top string, edited Edited) *Scope {
	repo := openRepository(top)
	s := &Scope{repo: repo, edited: edited}
	for _, file := range append(repo.excludeFiles(), filepath.Join(top, ".gitignore")) {
		s.add(top, file)
	}
	return s
}

// Enter returns the scope in dir, a folder in that of s.
func (s *Scope) Enter(dir string) *Scope {
	return s.EnterListed(dir, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// EnterListed is Enter for a caller that knows which names dir holds.
func (s *Scope) EnterListed(dir string, holds func(name string) bool) *Scope {
	if holds(".git") || holds(".jj") {
		return atTop(dir, s.edited)
	}
	inner := *s
	inner.shut = s.excludes(dir, true)
	if holds(".gitignore") || len(s.edited) > 0 {
		inner.add(dir, filepath.Join(dir, ".gitignore"))
	}
	return &inner
}

// Opened returns the scope for somebody who has asked for its folder by name,
// so that only the entries that are themselves excluded are left out.
func (s *Scope) Opened() *Scope {
	opened := *s
	opened.shut = false
	return &opened
}

// add appends the rules of a file, if there is one, whose patterns are relative to dir.
func (s *Scope) add(dir, file string) {
	content, isEdited := s.edited[file]
	if !isEdited {
		content = readRuleFile(file)
	}
	if content != "" {
		s.files = append(slices.Clip(s.files), ruleFile{withSlash(dir), Parse(strings.Split(content, "\n"))})
	}
}

// readRuleFile treats a file that cannot be read as empty, as git does.
func readRuleFile(file string) string {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxRuleFileSize {
		return ""
	}
	data, _ := os.ReadFile(file)
	content, _ := text.Decode(data)
	return content
}

func withSlash(dir string) string { return strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/" }

// Ignores reports whether git leaves out an entry of the scope's folder. It does
// not leave out a tracked file, nor a folder that holds one.
func (s *Scope) Ignores(path string, isDir bool) bool {
	return s.excludes(path, isDir) && !s.repo.tracks(path)
}

// Tracks reports whether git tracks a file, or any file in a folder.
func (s *Scope) Tracks(path string) bool { return s.repo.tracks(path) }

// excludes reports what the ignore files say of an entry.
func (s *Scope) excludes(path string, isDir bool) bool {
	if s.shut {
		return true
	}
	path = filepath.ToSlash(path)
	for _, f := range slices.Backward(s.files) {
		if excluded, decided := f.rules.Decide(path[len(f.dir):], isDir); decided {
			return excluded
		}
	}
	return false
}
