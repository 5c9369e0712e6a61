package shadow

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// relocation respells paths under one folder as paths under another. It lets a
// command and its reader both believe that a mirror is the workspace.
type relocation struct{ from, to string }

// text replaces the folder's path where it stands whole.
func (r relocation) text(s string) string {
	if r.from == r.to || !strings.Contains(s, r.from) {
		return s
	}
	var b strings.Builder
	for done := 0; ; {
		i := strings.Index(s[done:], r.from)
		if i < 0 {
			return b.String() + s[done:]
		}
		start, end := done+i, done+i+len(r.from)
		b.WriteString(s[done:start])
		if continuesBefore(s[:start]) || continuesAfter(s[end:]) {
			b.WriteString(r.from)
		} else {
			b.WriteString(r.to)
		}
		done = end
	}
}

// continuesBefore reports whether a path that follows s is the end of a longer
// one. An option such as -I or a colour sequence is not a path.
func continuesBefore(s string) bool {
	start := len(s)
	for start > 0 && inName(s[start-1]) {
		start--
	}
	word := s[start:]
	return word != "" && word[0] != '-' && !colour().MatchString(s[max(0, len(s)-32):])
}

var colour = pattern(`\x1b\[[0-9;]*[mK]$`)

func continuesAfter(s string) bool {
	s = strings.TrimPrefix(s, ".") // perhaps a full stop
	return s != "" && inName(s[0])
}

func inName(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c >= 0x80 || c == '-' || c == '_' || c == '.'
}

func (r relocation) each(list []string) []string {
	moved := make([]string, len(list))
	for i, s := range list {
		moved[i] = r.text(s)
	}
	return moved
}

// script is text for shell code, where the new path must be quoted to suit its place.
func (r relocation) script(code string) string {
	if r.from == r.to {
		return code
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(code), "")
	if err != nil {
		return code // for the shell to complain about
	}
	bare := relocation{escape(r.from, ` '"$&;()<>|*?[]#!\`+"`"), escape(r.to, ` '"$&;()<>|*?[]#!\`+"`")}
	double := relocation{r.from, escape(r.to, `"$\`+"`")}
	single := relocation{r.from, strings.ReplaceAll(r.to, `'`, `'\''`)}

	changed := false
	move := func(value *string, how relocation) {
		moved := how.text(*value)
		changed, *value = changed || moved != *value, moved
	}
	heredocs := map[*syntax.Word]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		var parts []syntax.WordPart
		how := double
		switch node := node.(type) {
		case *syntax.Redirect:
			heredocs[node.Hdoc] = true
		case *syntax.SglQuoted:
			move(&node.Value, single)
		case *syntax.DblQuoted:
			parts = node.Parts
		case *syntax.Word:
			parts, how = node.Parts, bare
			if heredocs[node] {
				how = r
			}
		}
		for _, part := range parts {
			if lit, ok := part.(*syntax.Lit); ok {
				move(&lit.Value, how)
			}
		}
		return true
	})
	var b strings.Builder
	if !changed || syntax.NewPrinter().Print(&b, file) != nil {
		return code
	}
	return b.String()
}

func escape(s, special string) string {
	var b strings.Builder
	for _, c := range s {
		if strings.ContainsRune(special, c) {
			b.WriteByte('\\')
		}
		b.WriteRune(c)
	}
	return b.String()
}
