package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Respell returns the path of the file that a person means by path. That is
// path itself, unless it does not exist and exactly one name differs from it
// only in what cannot be seen: how an accent is composed, the kind of a space,
// or a character of no width. macOS puts such things in the names that it makes.
func Respell(path string) string { return new(spellings).respell(path) }

// Respell is the function Respell for a path that may be relative to the root.
func (w *Workspace) Respell(path string) string {
	abs := w.absolute(path)
	if respelled := w.spellings.respell(abs); respelled != abs {
		return respelled
	}
	return path
}

// spellings remembers the odd names of folders, so that creating many files in
// a large folder does not list it for each.
type spellings struct {
	mu      sync.Mutex
	folders map[string]oddNames
}

// oddNames holds the names in a folder that differ from their appearance.
type oddNames struct {
	modified     time.Time // of the folder
	byAppearance map[string][]string
}

func (s *spellings) respell(path string) string {
	clean := filepath.Clean(path)
	parent := filepath.Dir(clean)
	if exists(path) || parent == clean {
		return path
	}
	dir := s.respell(parent)
	name := filepath.Base(clean)
	if !exists(filepath.Join(dir, name)) {
		name = s.lookalike(dir, name)
	}
	if respelled := filepath.Join(dir, name); respelled != clean {
		return respelled
	}
	return path
}

// lookalike returns the only name in dir that looks like name, or else name.
func (s *spellings) lookalike(dir, name string) string {
	plain := appearance(name)
	found := s.oddNamesIn(dir)[plain]
	plainExists := plain != name && filepath.IsLocal(plain) && plain != "." && exists(filepath.Join(dir, plain))
	switch {
	case plainExists && len(found) == 0:
		return plain
	case !plainExists && len(found) == 1:
		return found[0]
	}
	return name
}

func (s *spellings) oddNamesIn(dir string) map[string][]string {
	info, err := os.Stat(dir)
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.folders[dir]; ok && known.modified.Equal(info.ModTime()) {
		return known.byAppearance
	}
	odd := map[string][]string{}
	entries, _ := readDir(dir) // a folder that cannot be listed offers no other name
	for _, e := range entries {
		if plain := appearance(e.Name()); plain != e.Name() {
			odd[plain] = append(odd[plain], e.Name())
		}
	}
	if s.folders == nil {
		s.folders = map[string]oddNames{}
	}
	s.folders[dir] = oddNames{info.ModTime(), odd}
	return odd
}

// appearance returns the same string for any two names that look the same.
func appearance(name string) string {
	visible := strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
			return r
		case unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return r
	}, name)
	return norm.NFC.String(strings.Trim(visible, " "))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
