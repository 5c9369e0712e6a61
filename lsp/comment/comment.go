// Package comment finds the prompts that are written in a file's comments.
package comment

import (
	"slices"
	"strings"

	"pillion/engines/lspwire"
)

// A Comment is a prompt written in a file, such as "// pillion: add retries".
type Comment struct {
	Mode       Mode
	Prompt     string
	First      int // its lines, from 0, inclusive
	Last       int
	Start, End int // its bytes, from the opening mark through the closing one
}

// Mode is the word between "pillion" and the colon. It says what to do with the prompt.
type Mode string

// The modes.
const (
	Ask    Mode = ""
	Search Mode = "search" // search the web for it
	Plan   Mode = "plan"   // ask for a plan first
	Web    Mode = "web"    // ask, with the web at hand
)

var modes = []Mode{Ask, Search, Plan, Web}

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

// At returns the prompt comment that covers a line, or nil.
func At(m *lspwire.Mapper, language string, line int) *Comment {
	for first := line; first >= max(line-maxCommentLines, 0); first-- {
		if c := parseComment(m, language, first); c != nil {
			if c.Last < line {
				return nil
			}
			return c
		}
	}
	return nil
}

// parseComment returns the prompt comment that starts on line n, or nil.
func parseComment(m *lspwire.Mapper, language string, n int) *Comment {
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
		suffix, prompt, found := strings.Cut(line[from:min(from+16, len(line))], ":")
		mode := Mode(strings.TrimSpace(suffix))
		wordEnds := suffix == "" || suffix[0] == ' '
		isPath := strings.HasPrefix(prompt, ":") // as in pillion::run
		if !found || !wordEnds || isPath || !slices.Contains(modes, mode) {
			continue
		}
		mark, at, ok := markBefore(line[:word], language)
		if !ok {
			continue
		}
		c := &Comment{Mode: mode, First: n, Last: n, Start: m.LineStart(n) + at}
		body := m.LineStart(n) + from + len(suffix) + 1
		if mark.close == "" || !c.readBlock(m, body, mark.close) {
			c.readLines(m, body, line[:word], at, language)
		}
		if c.Prompt == "" {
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
func (c *Comment) readBlock(m *lspwire.Mapper, body int, closer string) bool {
	inside, _, found := strings.Cut(m.Text[body:], closer)
	if !found {
		return false
	}
	c.End = body + len(inside) + len(closer)
	c.Last = m.LineAt(c.End - 1)
	var parts []string
	for line := range strings.Lines(inside) {
		parts = append(parts, strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "* ")))
	}
	c.Prompt = strings.TrimSpace(strings.Join(parts, "\n"))
	return true
}

// readLines takes the prompt from body to the end of its line, and from the
// lines below that begin with the same head and are then indented further. A
// line that is not indented is some other comment, which must not be removed.
func (c *Comment) readLines(m *lspwire.Mapper, body int, head string, at int, language string) {
	c.End = m.LineStart(c.First) + len(m.Line(c.First))
	c.Prompt = strings.TrimSpace(m.Text[body:c.End])
	if inside, closed := strings.CutSuffix(c.Prompt, "*/"); closed && strings.TrimSpace(head) == "*" {
		c.Prompt, c.End = strings.TrimSpace(inside), body+strings.LastIndex(m.Text[body:c.End], "*/")
		return
	}
	if language == "diff" && head == "" { // the indented lines below are the hunk's context
		return
	}
	parts := []string{c.Prompt}
	for strings.TrimSpace(head[:at]) == "" {
		line := m.Line(c.Last + 1)
		more, ok := strings.CutPrefix(line, head)
		if !ok || strings.TrimSpace(more) == "" || more[0] != ' ' && more[0] != '\t' {
			break
		}
		c.Last++
		c.End = m.LineStart(c.Last) + len(line)
		parts = append(parts, strings.TrimSpace(more))
	}
	c.Prompt = strings.TrimSpace(strings.Join(parts, "\n"))
}
