package fit

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"pillion/workspace/text"
)

// The classes of a line's bytes.
const (
	inCode    = 'c'
	inString  = 's'
	inComment = '#' // a docstring too
)

// line is a line of a file or of a reply, without its ending.
type line struct {
	text    string
	classes string // one for each byte of text
	// inside says that the line starts within a string or comment, where indentation means nothing.
	inside bool
	// goesOn says that the line ends within a string or comment, or with a backslash.
	goesOn bool
}

// dialect is as much as fitting needs to know of a language.
type dialect struct {
	extension string
	comment   string // starts a comment that runs to the end of the line
	// flat is set for prose, markup and data, which define nothing and are compared line by line.
	flat bool
}

func dialectOf(file string) dialect {
	d := dialect{extension: strings.ToLower(strings.TrimPrefix(path.Ext(file), "."))}
	among := func(list string) bool { return slices.Contains(strings.Fields(list), d.extension) }
	switch {
	case among("py pyi rb sh bash zsh pl r ex exs jl nim"):
		d.comment = "#"
	case among("lua"):
		d.comment = "--"
	case among("go js jsx mjs cjs ts tsx mts cts rs c h cc cpp hpp java kt cs swift scala php dart zig"):
		d.comment = "//"
	default:
		d.flat = true
	}
	return d
}

// split cuts a text into lines, and finds their strings and comments. It drops a byte-order mark.
func (d dialect) split(s string) (lines []line) {
	s = strings.TrimPrefix(s, text.BOM)
	classes := d.classify(s)
	at := 0
	for whole := range strings.Lines(s) {
		body := strings.TrimSuffix(whole, "\n")
		l := line{text: body, classes: classes[at : at+len(body)], inside: at > 0 && classes[at-1] != inCode}
		at += len(whole)
		l.goesOn = body != whole && classes[at-1] != inCode || strings.HasSuffix(body, `\`)
		lines = append(lines, l)
	}
	return lines
}

func (d dialect) classify(s string) string {
	classes := make([]byte, 0, len(s))
	for len(classes) < len(s) {
		at := len(classes)
		size, class := d.token(s[:at], s[at:])
		for range size {
			classes = append(classes, class)
		}
	}
	return string(classes)
}

// token measures the string or comment at the start of rest. Anything else is one byte of code.
func (d dialect) token(before, rest string) (size int, class byte) {
	if d.flat {
		return len(rest), inCode
	}
	restOfLine := func() string {
		first, _, _ := strings.Cut(rest, "\n")
		return first
	}
	switch {
	case strings.HasPrefix(rest, d.comment):
		return len(restOfLine()), inComment
	case strings.HasPrefix(rest, `"""`), strings.HasPrefix(rest, "'''"):
		size, class = delimited(rest, rest[:3], true), inString
		if lead := strings.TrimRight(before, " \t"); strings.HasSuffix(lead, ":\n") || lead == "" {
			class = inComment
		}
	case strings.HasPrefix(rest, "/*") && d.comment == "//":
		size, class = delimited(rest, "*/", false), inComment
	case rest[0] == '`':
		size, class = delimited(rest, "`", d.extension != "go"), inString
	case rest[0] == '/' && d.isJavaScript() && expectsValue(before):
		size, class = delimited(restOfLine(), "/", true), inString
	case rest[0] == '\'' && d.extension == "rs" && isLifetime(rest):
	case rest[0] == '"', rest[0] == '\'':
		size, class = delimited(restOfLine(), rest[:1], true), inString
	}
	if size == 0 {
		return 1, inCode
	}
	return size, class
}

// expectsValue reports whether a slash after this code starts a regular expression, and is no division.
func expectsValue(code string) bool {
	code = strings.TrimRight(code, " ")
	return strings.TrimRight(code, "(,=:[!&|?") != code || strings.HasSuffix(code, "return") || strings.HasSuffix(code, "=>")
}

// isLifetime tells Rust's 'a from 'a'.
func isLifetime(s string) bool {
	afterName := strings.TrimLeftFunc(s[1:], isWord)
	return afterName != s[1:] && !strings.HasPrefix(afterName, "'")
}

// delimited measures s from its opening delimiter, which is as long as end, through end. It returns 0 if there is no end.
func delimited(s, end string, hasEscapes bool) int {
	for i := len(end); i < len(s); i++ {
		if strings.HasPrefix(s[i:], end) {
			return i + len(end)
		}
		if hasEscapes && s[i] == '\\' {
			i++
		}
	}
	return 0
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

func (l line) indent() string { return l.text[:len(l.text)-len(strings.TrimLeft(l.text, " \t"))] }

// code returns the line with spaces in place of its strings and comments.
func (l line) code() string {
	code := []byte(l.text)
	for i := range code {
		if l.classes[i] != inCode {
			code[i] = ' '
		}
	}
	return string(code)
}

func (l line) isComment() bool {
	return !l.blank() && strings.TrimSpace(l.code()) == "" && !strings.ContainsRune(l.classes, inString)
}

// codeEnd returns the length of the line without a trailing comment.
func (l line) codeEnd() int {
	return len(strings.TrimRight(l.text[:len(strings.TrimRight(l.classes, string(inComment)))], " \t"))
}

func (l line) endsWith(suffix string) bool { return strings.HasSuffix(l.text[:l.codeEnd()], suffix) }

// startsWith reports whether the first word of a line's code is one of the keywords.
func startsWith(l line, keywords ...string) bool {
	found := words(l.code())
	return len(found) > 0 && slices.Contains(keywords, found[0])
}

// firstString returns the content of the line's first string, or "".
func (l line) firstString() string {
	at := strings.IndexByte(l.classes, inString)
	if at < 0 {
		return ""
	}
	end := len(l.classes) - len(strings.TrimLeft(l.classes[at:], string(inString)))
	return strings.Trim(l.text[at:end], "\"'`")
}

// spliced returns the line with code in place of the bytes [from, to).
func (l line) spliced(from, to int, code string) line {
	l.text = l.text[:from] + code + l.text[to:]
	l.classes = l.classes[:from] + strings.Repeat(string(inCode), len(code)) + l.classes[to:]
	return l
}

// slice returns the bytes [from, to) of the line.
func (l line) slice(from, to int) line {
	return line{text: l.text[from:to], classes: l.classes[from:to]}
}

// key is the same for lines that differ only in spacing, quotes, a last semicolon or a trailing comment.
func (l line) key() string {
	if l.isComment() {
		return strings.Join(strings.Fields(l.text), " ")
	}
	var key []byte
	spaced := false
	for i, b := range []byte(l.text) {
		switch class := l.classes[i]; {
		case class == inComment:
		case class == inString && b == ' ' && i > 0 && l.text[i-1] == ' ': // doubled, as in code
		case class == inString && b == '\'':
			key = append(key, '"')
		case class == inCode && (b == ' ' || b == '\t'):
			spaced = true
		default:
			if spaced && len(key) > 0 && isWord(rune(key[len(key)-1])) && isWord(rune(b)) {
				key = append(key, ' ')
			}
			key = append(key, b)
			spaced = false
		}
	}
	return strings.TrimSuffix(string(key), ";")
}

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// words returns the names and numbers in s, in order.
func words(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return !isWord(r) }) }

func join(lines []line) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.text + "\n")
	}
	return b.String()
}

// codeOf joins lines without their strings and comments.
func codeOf(lines []line) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.code() + "\n")
	}
	return b.String()
}

// uses reports whether the code of some lines has a name.
func uses(lines []line, name string) bool { return slices.Contains(words(codeOf(lines)), name) }

// similarity is the share of their words that two texts have in common, from 0 to 1.
func similarity(a, b string) float64 {
	ours, theirs := words(a), words(b)
	total := len(ours) + len(theirs)
	for _, word := range ours {
		if i := slices.Index(theirs, word); i >= 0 {
			theirs = slices.Delete(theirs, i, i+1)
		}
	}
	shared := total - len(ours) - len(theirs)
	return float64(2*shared) / float64(max(total, 1))
}
