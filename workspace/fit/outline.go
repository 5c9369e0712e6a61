package fit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type kind int

const (
	statement kind = iota
	remark         // comments that stand alone
	imports        // and a package clause
	variable
	record // a type that lists fields
	function
	class // or anything else that holds functions
)

// part is one item at the top of a file, or of a class.
type part struct {
	gap  []line // the blank lines above
	lead []line // comments and decorators
	body []line
	kind kind
	name string
	// owner is the receiver's type, for a Go method.
	owner string
	// fitted marks a part of the file that stands in for some of the reply, whose changes it already has.
	fitted bool
}

func (p part) defines() bool { return p.kind >= record }

func (p part) lines() []line { return slices.Concat(p.lead, p.body) }

func (p part) margin() string { return p.body[0].indent() }

// outline cuts lines into parts, by their indentation. Blank lines at the end belong to no part.
func outline(lines []line) (parts []part) {
	for {
		var p part
		p.gap, lines = cut(lines, line.blank)
		if len(lines) == 0 {
			return parts
		}
		p.lead, lines = cut(lines, leads)
		if len(lines) == 0 || lines[0].blank() {
			p.kind, p.lead, p.body = remark, nil, p.lead
		} else {
			n := bodyLength(lines)
			p.body, lines = lines[:n], lines[n:]
			p.identify()
		}
		parts = append(parts, p)
	}
}

// cut splits lines before the first that is not wanted.
func cut(lines []line, wanted func(line) bool) (head, rest []line) {
	n := 0
	for n < len(lines) && wanted(lines[n]) {
		n++
	}
	return lines[:n], lines[n:]
}

func leads(l line) bool {
	code := strings.TrimSpace(l.code())
	return l.isComment() || l.inside && l.blank() || strings.HasPrefix(code, "@") || strings.HasPrefix(code, "#[")
}

var continuation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:[)\]}{]|(?:end|else|elif|elsif|except|finally|catch|rescue|where|then|do|done|fi|esac)\b *(?:[^=( ]|$))`)
})

// directive matches the lines of C's preprocessor that may stand within a function.
var directive = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^# *(?:if|ifdef|ifndef|elif|else|endif|define|undef|pragma|error|region|endregion)(?:\s|$)`)
})

// bodyLength counts the lines of the part that starts at the first.
func bodyLength(lines []line) int {
	margin, length := len(lines[0].indent()), 1
	for i, l := range lines[1:] {
		code := strings.TrimSpace(l.code())
		isLabel := strings.HasSuffix(code, ":") && len(words(code)) == 1 && code != "try:" && code != "else:"
		// Models shift a definition by a space.
		deeper := len(l.indent()) > margin && (l.indent() != lines[0].indent()+" " || !isHead(l))
		switch {
		case l.inside && l.classes != "" && l.classes[0] == inString:
			length = i + 2
		case l.blank(), l.isComment(), isLabel && !deeper, directive().MatchString(code):
			// These may stand at any margin, so the lines after them decide.
			if deeper && length == i+1 && isIndentedRemark(l, lines[0]) {
				length = i + 2
			}
		case deeper, i == 0 && startsWithReturnType(lines), len(l.indent()) == margin && continuation().MatchString(code):
			length = i + 2
		default:
			return length
		}
	}
	return length
}

func isHead(l line) bool {
	p := part{body: []line{l}}
	p.identify()
	return p.defines()
}

// isIndentedRemark tells a comment in a body from one that a model has shifted by a space.
func isIndentedRemark(l, head line) bool {
	return l.inside || l.isComment() && l.indent() != head.indent()+" "
}

// open splits a class into its head, its members and its closing lines.
func (p part) open() (head []line, members []part, end []line) {
	shallow := func(l line) bool { return !l.blank() && !l.inside && len(l.indent()) <= len(p.margin()) }
	below, inner := cut(p.body[1:], shallow)
	head = p.body[:1+len(below)]
	members = outline(inner)
	if n := len(inner); n > 0 && shallow(inner[n-1]) {
		members = outline(inner[:n-1])
	}
	return head, members, inner[len(flatten(members)):]
}

func flatten(parts []part) (lines []line) {
	for _, p := range parts {
		lines = append(lines, p.gap...)
		lines = append(lines, p.lines()...)
	}
	return lines
}

// walk calls visit for each part and each member of a class, with the index of its first line.
func walk(parts []part, at int, visit func(p part, at int)) {
	for _, p := range parts {
		at += len(p.gap)
		visit(p, at)
		if p.kind == class {
			head, members, _ := p.open()
			walk(members, at+len(p.lead)+len(head), visit)
		}
		at += len(p.lead) + len(p.body)
	}
}

// names returns what the parts and their members define or assign.
func names(parts []part) (found []string) {
	walk(parts, 0, func(p part, _ int) {
		if p.name != "" {
			found = append(found, p.name)
		}
	})
	return found
}

// Definition is a function, a type or a class, and its lines, counted from 1 with the comment above it.
type Definition struct {
	Name        string
	First, Last int
	head        int // its first line after that comment
	isClass     bool
}

// Definitions lists what a text defines, methods too. It reads a text of no known language as C-like.
func Definitions(file, text string) (found []Definition) {
	d := dialectOf(file)
	if d.flat && d.extension != "" {
		return nil
	}
	d.flat, d.comment = false, cmp.Or(d.comment, "//")
	walk(outline(d.split(text)), 0, func(p part, at int) {
		if p.defines() {
			found = append(found, Definition{
				Name: p.name, First: at + 1, Last: at + len(p.lines()), head: at + len(p.lead) + 1, isClass: p.kind == class,
			})
		}
	})
	return found
}
