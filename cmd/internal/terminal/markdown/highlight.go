package markdown

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/charmbracelet/x/ansi"
)

// Chroma's own lexers package would add some 14 ms to every start, so a choice
// of its definitions is embedded here and read at the first code block.
// .ci/lexers copies them anew.
//
//go:embed lexers/*.xml
var lexerFiles embed.FS

var lexers = sync.OnceValue(func() *chroma.LexerRegistry {
	registry := chroma.NewLexerRegistry()
	names, _ := fs.Glob(lexerFiles, "lexers/*.xml")
	for _, name := range names {
		registry.Register(chroma.MustNewXMLLexer(lexerFiles, name))
	}
	return registry
})

const (
	maxHighlighted = 500 // bytes in a line
	maxOutline     = 8   // enclosing lines
	// lookahead follows each line. If its x reads as part of a string or
	// comment, the line left one open; the rest closes the kinds that a lexer
	// only recognises once it has seen their end.
	lookahead = "\nx */ ` --> ]]\n"
)

// A highlighter colours a code block a line at a time. Chroma cannot resume, so
// each line is lexed after its outline: the lines that enclose it, and the one
// that opened the string or comment it lies in. That keeps the cost linear.
type highlighter struct {
	lexer   chroma.Lexer
	outline []string
	quoted  bool // the last line of outline left a string or comment open
}

// newHighlighter takes a fence's label: a language, an extension or a file
// name. For one that it does not know it returns nil, which colours nothing.
func newHighlighter(label string) *highlighter {
	name, _, _ := strings.Cut(strings.ToLower(label), " ")
	name, _, _ = strings.Cut(name, ",")
	if name == "" {
		return nil
	}
	if lexer := lexers().Get(name); lexer != nil {
		return &highlighter{lexer: lexer}
	}
	return nil
}

func (h *highlighter) line(line string) []span {
	if h == nil || len(line) > maxHighlighted || strings.TrimSpace(line) == "" {
		return []span{{text: line}}
	}
	for n := len(h.outline); !h.quoted && n > 0 && indentOf(h.outline[n-1]) >= indentOf(line); n-- {
		h.outline = h.outline[:n-1]
	}
	before := strings.Join(h.outline, "\n")
	if before != "" {
		before += "\n"
	}
	spans, quoted := h.lex(before, line)
	switch {
	case h.quoted && !quoted:
		h.outline = h.outline[:len(h.outline)-1]
	case !h.quoted && (quoted || len(h.outline) < maxOutline):
		h.outline = append(h.outline, line)
	}
	h.quoted = quoted
	return spans
}

func (h *highlighter) lex(before, line string) (spans []span, quoted bool) {
	plain := []span{{text: line}}
	defer func() {
		if recover() != nil { // Chroma's way to report a rule that went wrong
			spans = plain
			quoted = false
		}
	}()
	next, err := h.lexer.Tokenise(nil, before+line+lookahead)
	if err != nil {
		return plain, false
	}
	var shown strings.Builder
	at := -len(before)
	for token := next(); token != chroma.EOF; token = next() {
		end := at + len(token.Value)
		if from, to := max(at, 0), min(end, len(line)); from < to {
			spans = append(spans, span{token.Value[from-at : to-at], penFor(token.Type)})
			shown.WriteString(spans[len(spans)-1].text)
		}
		at = end
		if at > len(line)+1 {
			quoted = token.Type.InCategory(chroma.Comment) || token.Type.InSubCategory(chroma.LiteralString)
			break
		}
	}
	if shown.String() != line { // a lexer may drop text; the user must see all of it
		return plain, false
	}
	return spans, quoted
}

func penFor(t chroma.TokenType) pen {
	switch {
	case t == chroma.KeywordType, t == chroma.NameBuiltin, t == chroma.NameClass, t == chroma.NameAttribute,
		t == chroma.NameVariable, t == chroma.GenericSubheading:
		return pen{color: ansi.Cyan}
	case t.InSubCategory(chroma.LiteralNumber), t == chroma.KeywordConstant, t == chroma.NameDecorator:
		return pen{color: ansi.Yellow}
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t == chroma.CommentPreproc:
		return pen{color: ansi.Magenta}
	case t.InCategory(chroma.Comment), t == chroma.GenericPrompt:
		return pen{faint: true}
	case t.InSubCategory(chroma.LiteralString), t == chroma.GenericInserted:
		return pen{color: ansi.Green}
	case t == chroma.NameFunction, t == chroma.NameTag:
		return pen{color: ansi.Blue}
	case t == chroma.GenericDeleted:
		return pen{color: ansi.Red}
	case t == chroma.GenericHeading:
		return pen{bold: true}
	}
	return pen{}
}
