// Package markdown renders Markdown for a terminal while it streams in.
package markdown

import (
	"bytes"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
)

// A Writer renders Markdown as it arrives. It only ever appends to the screen,
// so scrollback, resizing and lines written by others are all safe. The price
// is that it holds back what it cannot judge yet: the word being written, an
// open `span`, a line of code, a table. Blocks are therefore recognised here,
// line by line; goldmark, which needs whole documents, reads what is in a line.
type Writer struct {
	w   io.Writer
	out flow

	raw     []byte // input that does not end in a whole word yet
	line    string // the part of the current line that is not printed yet
	begun   bool   // the current line's markers have been printed
	heading pen    // the current line's style

	open    []container
	fence   *fence
	table   []string
	gap     bool // a blank line is owed
	started bool // something has been printed
	inText  bool // the last line was running text
}

// A container is a quote or a list item that the current line lies in.
type container struct {
	indent int    // columns of source that a list item's lines are indented by; 0 for a quote
	marker string // printed on its first line
	margin string // printed on the others
}

type fence struct {
	marker string
	indent int
	code   *highlighter
}

// NewWriter returns a writer that renders Markdown to w in lines of at most
// width columns, without the control sequences that the text holds. Styles use
// the terminal's own palette; without color none are written. Close prints what
// is held back and ends the line; later writes begin a new document.
func NewWriter(w io.Writer, width int, color bool) *Writer {
	if width <= 0 {
		width = 80
	}
	return &Writer{w: w, out: flow{width: width, color: color}}
}

// Render renders a whole document as NewWriter does.
func Render(text string, width int, color bool) string {
	var b strings.Builder
	m := NewWriter(&b, width, color)
	m.feed([]byte(text))
	_ = m.Close() // a Builder cannot fail
	return b.String()
}

// Held returns, unstyled, the text that has been written and is not printed yet.
func (m *Writer) Held() string {
	held := m.line + terminal.Sanitize(strings.ToValidUTF8(string(m.raw), ""))
	if m.begun && m.out.space != nil {
		held = " " + held
	}
	if len(m.table) > 0 {
		const lastRows = 50
		held = strings.Join(m.table[max(len(m.table)-lastRows, 0):], "\n") + "\n" + held
	}
	return held
}

// Write implements io.Writer.
func (m *Writer) Write(p []byte) (int, error) {
	m.feed(p)
	return len(p), m.flush()
}

// Close implements io.Closer.
func (m *Writer) Close() error {
	if len(m.raw) > 0 || m.line != "" || m.begun {
		m.feed([]byte("\n"))
	}
	m.endTable()
	m.endFence()
	err := m.flush()
	*m = *NewWriter(m.w, m.out.width, m.out.color)
	return err
}

func (m *Writer) flush() error {
	_, err := m.out.WriteTo(m.w)
	return err
}

func (m *Writer) feed(p []byte) {
	for {
		line, rest, whole := bytes.Cut(p, []byte("\n"))
		seen := len(m.raw)
		m.raw = append(m.raw, line...)
		p = rest
		if whole {
			m.take(len(m.raw))
			m.advance(true)
			continue
		}
		if n := lastBreak(m.raw, seen); n > 0 {
			m.take(n)
			m.advance(false)
		}
		return
	}
}

func (m *Writer) take(n int) {
	m.line += terminal.Sanitize(strings.ToValidUTF8(string(m.raw[:n]), "\uFFFD"))
	m.raw = m.raw[:copy(m.raw, m.raw[n:])]
}

// lastBreak returns the last offset in text, not far before from, at which it
// can be cut without changing how it reads: after a space, or between two
// letters of a script that has no spaces.
func lastBreak(text []byte, from int) int {
	var next rune
	for end := len(text); end > 0 && end > from-2*utf8.UTFMax; {
		r, size := utf8.DecodeLastRune(text[:end])
		if r == ' ' || isIdeograph(r) && isIdeograph(next) {
			return end
		}
		next = r
		end = end - size
	}
	return 0
}

func isIdeograph(r rune) bool {
	return r >= 0x3000 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// advance prints as much of the current line as is certain.
func (m *Writer) advance(whole bool) {
	if !m.begun && !m.beginLine(whole) {
		if whole {
			m.line = ""
		}
		return
	}
	spans, settled := inline(m.line, m.heading, m.out.color)
	if whole || settled || len(m.line) > maxHeld {
		m.out.text(spans)
		m.line = ""
	}
	if whole {
		m.out.endLine()
		m.begun = false
	}
}

// beginLine deals with the current line's block markers. It reports true if
// text follows them, which it leaves in m.line; otherwise it has printed the
// whole line or, if the line is not whole, done nothing.
func (m *Writer) beginLine(whole bool) bool {
	markersMayGoOn := !strings.ContainsFunc(m.line, unicode.IsLetter)
	if !whole && (m.fence != nil || markersMayGoOn) {
		return false
	}
	rest, kept := m.continued(m.line)
	if m.fence != nil && kept == len(m.open) {
		m.codeLine(rest)
		return false
	}
	rest, opened := openContainers(rest, m.inText && kept == len(m.open))
	text := strings.TrimLeft(rest, " \t")
	code := indentOf(rest) >= 4 && !m.inText && len(opened) == 0
	isRow := strings.HasPrefix(text, "|") && !code
	needsWholeLine := code || isRow || fenceMarker(text) != ""
	if needsWholeLine && !whole {
		return false
	}

	if !isRow || kept < len(m.open) || len(opened) > 0 {
		m.endTable()
	}
	m.endFence()
	m.open = m.open[:kept]
	if text == "" && len(opened) == 0 {
		m.gap = m.started
		m.inText = false
		return false
	}
	m.payGap()
	m.open = append(m.open, opened...)
	m.beginBlock(rest, code, isRow)
	return m.begun
}

// beginBlock prints a line that has lost its containers' markers, unless it is
// running text or a heading: that it leaves in m.line.
func (m *Writer) beginBlock(rest string, code, isRow bool) {
	m.inText = false
	m.heading = pen{}
	text := strings.TrimLeft(rest, " \t")
	level := headingLevel(text)
	switch {
	case code:
		m.verbatim(rest)
	case isRow:
		m.table = append(m.table, text)
	case isFence(text):
		m.beginFence(text, indentOf(rest))
	case isRule(text):
		m.rule("", 2*fenceWidth)
	default:
		if level > 0 {
			m.heading = pen{bold: true, underline: level == 1}
			if level <= 2 {
				m.heading.color = ansi.Magenta
			}
			if m.out.color {
				text = text[level:]
			}
		}
		m.margins()
		m.line = text
		m.begun = true
		m.inText = level == 0
	}
}

// continued strips the margins of the open containers that line stays in, and
// counts them.
func (m *Writer) continued(line string) (rest string, kept int) {
	for _, c := range m.open {
		text := strings.TrimLeft(line, " \t")
		switch {
		case c.indent == 0 && strings.HasPrefix(text, ">"):
			line = strings.TrimPrefix(text[1:], " ")
		// Models nest under "1. " with two spaces, and mean it.
		case c.indent > 0 && (text == "" || indentOf(line) >= 2):
			line = unindent(line, c.indent)
		default:
			return line, kept
		}
		kept++
	}
	return line, kept
}

// openContainers strips the markers of the quotes and list items that begin on
// this line.
func openContainers(line string, inText bool) (rest string, opened []container) {
	for len(opened) < maxNesting && (indentOf(line) < 4 || inText) {
		text := strings.TrimLeft(line, " \t")
		marker, after, _ := strings.Cut(text, " ")
		switch {
		case strings.HasPrefix(text, ">"):
			line = strings.TrimPrefix(text[1:], " ")
			opened = append(opened, container{marker: "│ ", margin: "│ "})
		case isListMarker(marker) && !isRule(text):
			c := container{indent: indentOf(line) + len(marker) + 1}
			if len(marker) == 1 {
				marker = "•"
			}
			c.marker = marker + " "
			c.margin = strings.Repeat(" ", utf8.RuneCountInString(marker)+1)
			line = after
			opened = append(opened, c)
		default:
			return line, opened
		}
	}
	return line, opened
}

// margins begins a line of output inside the open containers.
func (m *Writer) margins() {
	var first, others string
	for i, c := range m.open[:min(len(m.open), maxNesting)] {
		first = first + c.marker
		others = others + c.margin
		m.open[i].marker = c.margin
	}
	m.out.beginLine(first, others)
	m.started = true
}

func (m *Writer) payGap() {
	if m.gap {
		m.verbatim("")
		m.gap = false
	}
}

func (m *Writer) verbatim(line string) { m.unwrapped([]span{{text: line}}) }

func (m *Writer) unwrapped(spans []span) {
	m.margins()
	m.out.put(spans)
	m.out.endLine()
}

func (m *Writer) rule(label string, width int) {
	if label != "" {
		label = "── " + label + " "
	}
	m.margins()
	fill := min(width, m.out.room()) - ansi.StringWidth(label)
	m.out.put([]span{{label + strings.Repeat("─", max(fill, 0)), pen{faint: true}}})
	m.out.endLine()
}

// beginFence sets code off with rules and not with a margin, so that it can be
// copied from the screen as it is.
func (m *Writer) beginFence(text string, indent int) {
	marker := fenceMarker(text)
	label := strings.TrimSpace(text[len(marker):])
	m.fence = &fence{marker: marker, indent: indent}
	if m.out.color {
		m.fence.code = newHighlighter(label)
	}
	m.rule(label, fenceWidth)
}

func (m *Writer) codeLine(line string) {
	text := strings.TrimSpace(line)
	if strings.HasPrefix(text, m.fence.marker) && text == fenceMarker(text) && indentOf(line) < m.fence.indent+4 {
		m.endFence()
		return
	}
	m.unwrapped(m.fence.code.line(unindent(line, m.fence.indent)))
}

func (m *Writer) endFence() {
	if m.fence != nil {
		m.fence = nil
		m.rule("", fenceWidth)
	}
}

const (
	fenceWidth = 40
	maxNesting = 12
	// maxHeld is how many bytes may wait for an opening ` or * to be closed.
	maxHeld = 1000
)

func fenceMarker(text string) string {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return ""
	}
	return text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
}

func isFence(text string) bool {
	marker := fenceMarker(text)
	return marker != "" && !strings.Contains(text[len(marker):], "`")
}

func isRule(text string) bool {
	if text == "" || !strings.Contains("-*_=", text[:1]) {
		return false
	}
	return strings.Trim(text, text[:1]+" ") == "" && strings.Count(text, text[:1]) >= 3
}

func headingLevel(text string) int {
	level := len(text) - len(strings.TrimLeft(text, "#"))
	if level > 6 || !strings.HasPrefix(text[level:], " ") {
		return 0
	}
	return level
}

func isListMarker(word string) bool {
	end := strings.TrimLeft(word, "0123456789")
	if digits := len(word) - len(end); digits > 0 {
		return digits <= 9 && (end == "." || end == ")")
	}
	return word == "-" || word == "*" || word == "+"
}

func indentOf(line string) (columns int) {
	margin := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(margin) + 3*strings.Count(margin, "\t")
}

// unindent removes up to columns of indentation.
func unindent(line string, columns int) string {
	for columns > 0 && line != "" && indentOf(line[:1]) > 0 {
		columns = columns - indentOf(line[:1])
		line = line[1:]
	}
	return line
}
