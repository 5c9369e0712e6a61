package markdown

import (
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"pillion/cmd/internal/terminal"
)

// inlineParser reads any text as one paragraph. It leaves HTML alone, since in
// an answer <T> is far more often a type than a tag.
var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized(parser.NewEmphasisParser(), 4),
			util.Prioritized(tildes{}, 5),
		),
	)
})

// maxStyled is the longest line that is parsed. On some text, the cost of that
// grows with the square of the length.
const maxStyled = 8 << 10

// inline styles the text of one line. It is settled if no text that follows
// could change the result.
func inline(line string, base pen, color bool) (spans []span, settled bool) {
	if len(line) > maxStyled || !strings.ContainsAny(line, "*_`[<~\\&") {
		return []span{{line, base}}, true
	}
	trimmed := strings.TrimLeft(line, " \t")
	r := inlineReader{source: []byte(trimmed), color: color}
	if trimmed != line {
		r.add(" ", base)
	}
	r.children(inlineParser().Parse(text.NewReader(r.source)), base)
	if strings.TrimRight(line, " \t") != line {
		r.add(" ", base)
	}
	return r.spans, !mayOpen(r.literal.String())
}

type inlineReader struct {
	source  []byte
	color   bool
	spans   []span
	literal strings.Builder // the text that was not markup
}

func (r *inlineReader) add(text string, p pen) { r.spans = append(r.spans, span{text, p}) }

func (r *inlineReader) children(parent ast.Node, p pen) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		inner := p
		switch n := n.(type) {
		case *ast.Text:
			// The parser cuts text at every would-be marker, and so between
			// an escape's two characters.
			segment := n.Segment
			for next, ok := n.NextSibling().(*ast.Text); ok && next.Segment.Start == segment.Stop; next, ok = n.NextSibling().(*ast.Text) {
				segment.Stop = next.Segment.Stop
				parent.RemoveChild(parent, next)
			}
			value := segment.Value(r.source)
			if !n.IsRaw() {
				r.literal.Write(value)
				value = unescape(value)
			}
			r.add(string(value), p)
			continue
		case *ast.CodeSpan:
			inner.color = ansi.Cyan
			r.marked(n, inner, "`")
		case *struck:
			inner.strike = true
			r.marked(n, inner, "~~")
		case *ast.Emphasis:
			inner.bold = p.bold || n.Level == 2
			inner.italic = p.italic || n.Level == 1
			r.children(n, inner)
		case *ast.AutoLink:
			r.add(string(n.Label(r.source)), linkPen)
		case *ast.Link:
			r.link(n, string(unescape(n.Destination)), p)
		case *ast.Image:
			r.add("image: ", pen{faint: true})
			r.link(n, string(unescape(n.Destination)), p)
		default:
			r.children(n, p)
		}
		r.literal.WriteByte('.')
	}
}

// marked keeps a span's markers where no style can stand in for them.
func (r *inlineReader) marked(n ast.Node, p pen, marker string) {
	if r.color {
		marker = ""
	}
	if marker != "" {
		r.add(marker, p)
		defer r.add(marker, p)
	}
	r.children(n, p)
}

var linkPen = pen{underline: true, color: ansi.Blue}

// link always shows the address: a label alone could lead anywhere.
func (r *inlineReader) link(n ast.Node, address string, p pen) {
	before := len(r.spans)
	r.children(n, p)
	label := r.spans[before:]
	switch {
	case len(label) == 0, len(label) == 1 && label[0].text == address:
		r.spans = append(r.spans[:before], span{address, linkPen})
	default:
		r.spans = append(r.spans, span{" (", p}, span{address, linkPen}, span{")", p})
	}
}

// unescape sanitizes again, because &#27; is an escape character too.
func unescape(value []byte) []byte {
	value = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(value)))
	return []byte(strings.ReplaceAll(terminal.Sanitize(string(value)), "\n", " "))
}

// mayOpen reports whether text that parsed as plain holds a marker that later
// text might close.
func mayOpen(literal string) bool {
	openBracket := strings.LastIndex(literal, "[") > strings.LastIndex(literal, "]") ||
		strings.Count(literal, "[") > strings.Count(literal, "]")
	if openBracket || strings.Contains(literal, "`") || strings.Contains(literal, "](") {
		return true
	}
	runes := []rune(" " + literal + " ")
	for i := 1; i < len(runes)-1; i++ {
		before := runes[i-1]
		r := runes[i]
		after := runes[i+1]
		inWord := unicode.IsLetter(before) || unicode.IsDigit(before)
		if !unicode.IsSpace(after) && (r == '*' || r == '_' && !inWord || r == '~' && before == '~') {
			return true
		}
	}
	return false
}

// tildes parses ~~struck~~ text. goldmark's extension for it would add half a
// millisecond to every start of the program.
type tildes struct{}

type struck struct{ ast.Emphasis }

func (tildes) Trigger() []byte                                { return []byte{'~'} }
func (tildes) IsDelimiter(b byte) bool                        { return b == '~' }
func (tildes) CanOpenCloser(opener, _ *parser.Delimiter) bool { return opener.Char == '~' }
func (tildes) OnMatch(int) ast.Node                           { return &struck{} }

func (t tildes) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	d := parser.ScanDelimiter(line, block.PrecendingCharacter(), 2, t)
	if d == nil {
		return nil
	}
	d.Segment = segment.WithStop(segment.Start + d.OriginalLength)
	block.Advance(d.OriginalLength)
	pc.PushDelimiter(d)
	return d
}
