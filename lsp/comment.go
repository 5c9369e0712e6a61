package lsp

import (
	"slices"
	"strings"

	"pillion/engines/lspwire"
)

// A comment is a prompt written in a file, such as "// pillion: add retries".
type comment struct {
	verb       string // the word between "pillion" and the colon, or ""
	prompt     string
	first      int // its lines, from 0, inclusive
	last       int
	start, end int // its bytes, from the opening mark through the closing one
}

// commentVerbs are the words that may stand between "pillion" and the colon.
var commentVerbs = []string{"", "search", "plan", "web"}

// maxCommentLines is how far below its first line the cursor finds a comment.
const maxCommentLines = 40

// A commentMark opens a comment in some language. Knowing the marks instead of
// the languages makes a prompt work in a language that we never heard of.
type commentMark struct {
	open, close string
	trailing    bool     // it may follow code
	only        []string // the languages in which it is a comment, if it is code elsewhere
}

// commentMarks has the longer mark first wherever one ends in another.
var commentMarks = []commentMark{
	{open: "{/*", close: "*/}", trailing: true},
	{open: "/**", close: "*/", trailing: true},
	{open: "/*", close: "*/", trailing: true},
	{open: "<!--", close: "-->", trailing: true},
	{open: "{{!--", close: "--}}", trailing: true},
	{open: "{{!", close: "}}", trailing: true},
	{open: "<%--", close: "--%>", trailing: true},
	{open: "<%#", close: "%>", trailing: true},
	{open: "<#", close: "#>", trailing: true},
	{open: "{#", close: "#}", trailing: true},
	{open: "{-", close: "-}", trailing: true},
	{open: "(*", close: "*)", trailing: true},
	{open: "@*", close: "*@", trailing: true},
	{open: "--[[", close: "]]", trailing: true},
	{open: "#=", close: "=#", trailing: true},
	{open: "#|", close: "|#", trailing: true},
	{open: `"""`, close: `"""`},
	{open: "//!", trailing: true},
	{open: "//", trailing: true},
	{open: "#", trailing: true},
	{open: "--", trailing: true},
	{open: ";", trailing: true},
	{open: "%", trailing: true},
	{open: "!", trailing: true},
	{open: "*>", trailing: true},
	{open: "*"},
	{open: ".."},
	{open: "::"},
	{open: "REM"},
	{open: "rem"},
	{open: `\`},
	{open: `"`, only: []string{"vim", "viml"}},
	{open: "'", trailing: true, only: []string{"vb", "vbnet", "basic", "freebasic"}},
}

// proseLanguages have no comments, so a line that begins "pillion:" is a
// prompt. In YAML or a Makefile that line is code.
var proseLanguages = []string{"", "markdown", "plaintext", "text", "txt", "asciidoc", "org", "diff", "gitcommit", "git-commit"}

// commentAt returns the prompt comment that covers a line, or nil.
func commentAt(m *lspwire.Mapper, language string, line int) *comment {
	for first := line; first >= max(line-maxCommentLines, 0); first-- {
		if c := parseComment(m, language, first); c != nil {
			if c.last < line {
				return nil
			}
			return c
		}
	}
	return nil
}

// parseComment returns the prompt comment that starts on line n, or nil.
func parseComment(m *lspwire.Mapper, language string, n int) *comment {
	line := m.Line(n)
	for from := 0; ; {
		i := strings.Index(line[from:], "illion")
		if i < 0 {
			return nil
		}
		word := from + i - 1
		from += i + len("illion")
		if word < 0 || line[word] != 'p' && line[word] != 'P' {
			continue
		}
		verb, prompt, found := strings.Cut(line[from:min(from+16, len(line))], ":")
		if verb != "" && verb[0] != ' ' || !found || !slices.Contains(commentVerbs, strings.TrimSpace(verb)) || strings.HasPrefix(prompt, ":") {
			continue
		}
		mark, at, ok := markBefore(line[:word], language)
		if !ok {
			continue
		}
		c := &comment{verb: strings.TrimSpace(verb), first: n, last: n, start: m.LineStart(n) + at}
		body := m.LineStart(n) + from + len(verb) + 1
		if mark.close == "" || !c.readBlock(m, body, mark.close) {
			c.readLines(m, body, line[:word], at)
		}
		if c.prompt == "" {
			return nil
		}
		return c
	}
}

// markBefore finds the comment mark at the end of head and its index there.
func markBefore(head, language string) (mark commentMark, at int, ok bool) {
	trimmed := strings.TrimRight(head, " \t")
	if trimmed == "" {
		return commentMark{}, len(head), slices.Contains(proseLanguages, language)
	}
	for _, mark := range commentMarks {
		code, found := strings.CutSuffix(trimmed, mark.open)
		if !found || mark.only != nil && !slices.Contains(mark.only, language) {
			continue
		}
		if mark.close == "" && mark.open != `"` { // "///", ";;" and "###" are marks too
			longer := strings.TrimRight(code, mark.open[:1])
			if longer == "" || strings.HasSuffix(longer, " ") || strings.HasSuffix(longer, "\t") {
				code = longer
			}
		}
		if strings.TrimSpace(code) == "" || mark.trailing && !endsInString(code) {
			return mark, len(code), true
		}
	}
	return commentMark{}, 0, false
}

// endsInString reports whether code leaves a quotation open. An apostrophe
// counts only as the last character, since it also marks lifetimes and types.
func endsInString(code string) bool {
	var quote byte
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case c == '\\':
			i++
		case quote == 0 && strings.HasPrefix(code[i:], `'"'`):
			i += 2
		case quote == 0 && (c == '"' || c == '`'):
			quote = c
		case c == quote:
			quote = 0
		}
	}
	return quote != 0 || strings.HasSuffix(code, "'") && strings.Count(code, "'")%2 == 1
}

// readBlock takes the prompt from body up to a closing mark, if there is one.
func (c *comment) readBlock(m *lspwire.Mapper, body int, closer string) bool {
	inside, _, found := strings.Cut(m.Text[body:], closer)
	if !found {
		return false
	}
	c.end = body + len(inside) + len(closer)
	c.last = m.LineAt(c.end - 1)
	var parts []string
	for line := range strings.Lines(inside) {
		parts = append(parts, strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "* ")))
	}
	c.prompt = strings.TrimSpace(strings.Join(parts, "\n"))
	return true
}

// readLines takes the prompt from body to the end of its line, and from the
// lines below that begin with the same head and are then indented further. A
// line that is not indented is some other comment, which must not be removed.
func (c *comment) readLines(m *lspwire.Mapper, body int, head string, at int) {
	c.end = m.LineStart(c.first) + len(m.Line(c.first))
	c.prompt = strings.TrimSpace(m.Text[body:c.end])
	if inside, closed := strings.CutSuffix(c.prompt, "*/"); closed && strings.TrimSpace(head) == "*" {
		c.prompt, c.end = strings.TrimSpace(inside), body+strings.LastIndex(m.Text[body:c.end], "*/")
		return
	}
	parts := []string{c.prompt}
	for strings.TrimSpace(head[:at]) == "" {
		line := m.Line(c.last + 1)
		more, ok := strings.CutPrefix(line, head)
		if !ok || strings.TrimSpace(more) == "" || more[0] != ' ' && more[0] != '\t' {
			break
		}
		c.last++
		c.end = m.LineStart(c.last) + len(line)
		parts = append(parts, strings.TrimSpace(more))
	}
	c.prompt = strings.TrimSpace(strings.Join(parts, "\n"))
}
