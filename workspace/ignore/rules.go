// Package ignore decides which files git leaves out of a working tree: those
// that an ignore file excludes and that are not tracked.
package ignore

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rules are the patterns of one .gitignore file.
type Rules []rule

// rule is one line of a .gitignore file.
type rule struct {
	glob     string
	literal  bool // glob has no wildcard
	negated  bool
	dirOnly  bool
	anchored bool // glob is matched against the path, not the last name
}

// Parse reads the lines of a .gitignore file.
func Parse(lines []string) Rules {
	var rules Rules
	for _, line := range lines {
		line = trimEnd(line)
		if line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		r.glob = strings.TrimPrefix(line, "/")
		r.literal = !strings.ContainsAny(r.glob, `*?[\`)
		if !r.literal {
			r.glob = translateGlob(r.glob)
		}
		rules = append(rules, r)
	}
	return rules
}

// trimEnd removes the spaces at the end of a line, but for one that a backslash escapes.
func trimEnd(line string) string {
	line = strings.TrimSuffix(line, "\r")
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// Decide returns what the last rule that matches the relative path rel says, if one does.
func (rules Rules) Decide(rel string, isDir bool) (listed, decided bool) {
	base := path.Base(rel)
	for i := len(rules) - 1; i >= 0; i-- {
		r, name := rules[i], base
		if r.anchored {
			name = rel
		}
		if (isDir || !r.dirOnly) && r.matches(name) {
			return !r.negated, true
		}
	}
	return false, false
}

func (r rule) matches(name string) bool {
	if r.literal {
		return r.glob == name
	}
	return doublestar.MatchUnvalidated(r.glob, name)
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
			opening, size := openClass(glob[i:])
			b.WriteString(opening)
			i += size - 1
		case c == '/' && inClass:
			b.WriteByte(0) // no class matches a slash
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

// openClass translates the start of a character class, and returns how many bytes that took.
func openClass(glob string) (opening string, size int) {
	opening, size = "[", 1
	if strings.HasPrefix(glob, "[!") || strings.HasPrefix(glob, "[^") {
		opening, size = "[!/-/", 2 // not even a negated class matches a slash
	}
	if strings.HasPrefix(glob[size:], "]") || strings.HasPrefix(glob[size:], "-") {
		return opening + `\` + glob[size:size+1], size + 1
	}
	return opening, size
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
