package workspace

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pillion/workspace/text"
)

// rule is one line of a .gitignore file.
type rule struct {
	glob     string
	literal  bool // glob has no wildcard
	negated  bool
	dirOnly  bool
	anchored bool // glob is matched against the path, not the last name
}

func parseRules(lines []string) []rule {
	var rules []rule
	for _, line := range lines {
		line = strings.TrimSuffix(line, "\r")
		trimmed := strings.TrimRight(line, " ")
		if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
			trimmed += " "
		}
		if line = trimmed; line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		line = strings.TrimPrefix(line, "/")
		r.glob, r.literal = line, !strings.ContainsAny(line, `*?[\`)
		if !r.literal {
			r.glob = translateGlob(line)
		}
		rules = append(rules, r)
	}
	return rules
}

// translateGlob rewrites git's pattern syntax as doublestar's.
func translateGlob(glob string) string {
	var b strings.Builder
	inClass := false
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\' && i+1 < len(glob):
			b.WriteString(glob[i : i+2])
			i++
		case c == '{' || c == '}':
			b.WriteString(`\` + string(c))
		case strings.HasPrefix(glob[i:], "***"): // more stars than two mean two
		case c == '[' && !inClass:
			inClass = true
			b.WriteByte('[')
			// No class matches a slash.
			if strings.HasPrefix(glob[i:], "[!") || strings.HasPrefix(glob[i:], "[^") {
				b.WriteString("!/-/")
				i++
			}
			if strings.HasPrefix(glob[i+1:], "]") || strings.HasPrefix(glob[i+1:], "-") {
				b.WriteString(`\` + glob[i+1:i+2])
				i++
			}
		case c == '/' && inClass:
			b.WriteByte(0)
		case c == ']':
			inClass = false
			b.WriteByte(c)
		default:
			if name, _, ok := strings.Cut(glob[i:], ":]"); ok && posixClass(name) != "" {
				b.WriteString(posixClass(name))
				i += len(name) + 1
			} else {
				b.WriteByte(c)
			}
		}
	}
	if s := b.String(); strings.HasSuffix(s, "/**") {
		return s + "/*" // what is inside the folder, not the folder itself
	}
	return b.String()
}

func posixClass(opening string) string {
	switch opening {
	case "[:alnum":
		return "a-zA-Z0-9"
	case "[:alpha":
		return "a-zA-Z"
	case "[:digit":
		return "0-9"
	case "[:lower":
		return "a-z"
	case "[:upper":
		return "A-Z"
	case "[:xdigit":
		return "0-9a-fA-F"
	case "[:blank", "[:space":
		return " \t"
	case "[:punct":
		return "\\!-.:-@\\[-`\\{-~"
	}
	return ""
}

// decide returns what the last rule that matches rel says, if one does.
func decide(rules []rule, rel string, isDir bool) (listed, decided bool) {
	base := path.Base(rel)
	for i := len(rules) - 1; i >= 0; i-- {
		r, name := rules[i], base
		if r.anchored {
			name = rel
		}
		if (isDir || !r.dirOnly) && (r.literal && r.glob == name || !r.literal && doublestar.MatchUnvalidated(r.glob, name)) {
			return !r.negated, true
		}
	}
	return false, false
}

// scope is the ignore files that apply in one folder, innermost first.
type scope struct {
	parent *scope
	dir    string // absolute, with forward slashes and a final one
	rules  []rule
}

// with returns s extended by the ignore file of the given name, whose patterns are relative to dir.
func (s *scope) with(dir, file string) *scope {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return s
	}
	data, _ := os.ReadFile(file) // like git, treat an unreadable file as empty
	content, _ := text.Decode(data)
	return &scope{s, strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/", parseRules(strings.Split(content, "\n"))}
}

// enter returns the scope inside the folder dir.
func (s *scope) enter(dir string) *scope { return s.with(dir, filepath.Join(dir, ".gitignore")) }

// outerScope returns what applies to the root from outside it: the user's
// global ignore file, and the rules of the repository that the root lies in.
func (w *Workspace) outerScope() *scope {
	var above []string
	top := w.root
	for {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			break
		}
		parent := filepath.Dir(top)
		if parent == top {
			top, above = w.root, nil
			break
		}
		top, above = parent, append(above, parent)
	}
	s := (*scope)(nil).with(top, excludesFile()).with(top, filepath.Join(top, ".git", "info", "exclude"))
	for i := len(above) - 1; i >= 0; i-- {
		// A root that its repository ignores is a project of its own.
		if s = s.enter(above[i]); s.ignores(filepath.ToSlash(append([]string{w.root}, above...)[i]), true) {
			return nil
		}
	}
	return s
}

// excludesFile returns the user's global ignore file: core.excludesFile, or git's default.
func excludesFile() string {
	home, _ := os.UserHomeDir()
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git") // on every system
	file := filepath.Join(dir, "ignore")
	for _, config := range []string{filepath.Join(dir, "config"), filepath.Join(home, ".gitconfig")} {
		data, _ := os.ReadFile(config) // it need not exist
		for line := range strings.Lines(string(data)) {
			if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), "excludesFile") {
				file = strings.Trim(value, "\" \t\r\n")
			}
		}
	}
	return ExpandHome(file)
}

func (s *scope) ignores(abs string, isDir bool) bool {
	for ; s != nil; s = s.parent {
		if ignored, decided := decide(s.rules, abs[len(s.dir):], isDir); decided {
			return ignored
		}
	}
	return false
}

// skips reports whether the entry rel, whose folder has scope s, is left out of walks.
func (w *Workspace) skips(s *scope, rel string, isDir bool) bool {
	if IsVersionControl(path.Base(rel)) {
		return true
	}
	if ignored, decided := decide(w.ignore, rel, isDir); decided {
		return ignored
	}
	return s != nil && s.ignores(filepath.ToSlash(w.onDisk(rel)), isDir)
}

// Ignorer answers many questions about what is ignored, reading each ignore
// file once. It is not safe for concurrent use.
type Ignorer struct {
	w      *Workspace
	scopes map[string]*scope // by folder
}

// Ignorer returns a new Ignorer.
func (w *Workspace) Ignorer() *Ignorer { return &Ignorer{w, map[string]*scope{}} }

// Ignored reports whether .gitignore files or the ignore setting exclude rel, a
// result of Rel, or a folder above it. So is all of version control's own folder.
func (g *Ignorer) Ignored(rel string, isDir bool) bool { return g.ignoredBelow(".", rel, isDir) }

// ignoredBelow is Ignored for somebody who has asked for the folder top by name.
func (g *Ignorer) ignoredBelow(top, rel string, isDir bool) bool {
	if rel == top || rel == "." {
		return false
	}
	dir := path.Dir(rel)
	return g.ignoredBelow(top, dir, true) || g.w.skips(g.scope(dir), rel, isDir)
}

func (g *Ignorer) scope(dir string) *scope {
	s, ok := g.scopes[dir]
	if !ok {
		if dir == "." {
			s = g.w.outerScope()
		} else {
			s = g.scope(path.Dir(dir))
		}
		s = s.enter(g.w.onDisk(dir))
		g.scopes[dir] = s
	}
	return s
}

// Ignored is Ignorer.Ignored for one path. A path outside the root is not ignored.
func (w *Workspace) Ignored(path string) bool {
	rel, err := w.Rel(path)
	if err != nil {
		return false
	}
	info, err := os.Stat(w.onDisk(rel))
	return w.Ignorer().Ignored(rel, err == nil && info.IsDir())
}
