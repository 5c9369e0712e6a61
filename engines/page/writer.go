package page

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"pillion/engines/prose"
)

// writer lays out Markdown in one pass. Breaks, list markers and the openers
// of inline spans wait until there is text to follow them, so an empty element
// leaves nothing behind.
type writer struct {
	out     []byte
	frames  []frame
	spans   []span
	breaks  int  // line ends owed before the next text
	space   bool // a space is owed before the next text
	midLine bool
	heading int  // the level of the heading being written
	flat    int  // above zero, breaks become spaces: in a heading or a table cell
	cell    bool // a bar would end the table cell
}

// frame is an open list item or quotation.
type frame struct {
	marker string // starts its first line
	indent string // starts the others
}

// span is an open emphasis or link.
type span struct {
	open, close string
	written     bool
}

// maxFrames bounds the indentation, and with it the size of the output.
const maxFrames = 12

// lineBreak asks for a new line (1) or a new paragraph (2).
func (w *writer) lineBreak(n int) {
	if w.flat > 0 {
		w.space = true
		return
	}
	if last := len(w.frames) - 1; last >= 0 && w.frames[last].marker != "" {
		return // the item has not begun
	}
	w.breaks = max(w.breaks, n)
}

// begin writes the breaks, markers and openers that wait for text.
// It reports whether the text will be the first thing on its line.
func (w *writer) begin() (first bool) {
	if w.breaks > 0 {
		w.endLine()
	}
	first = !w.midLine
	if first {
		w.indent()
		if w.heading > 0 {
			w.out = append(append(w.out, "######"[:w.heading]...), ' ')
			first = false
		}
	} else if w.space {
		w.out = append(w.out, ' ')
	}
	w.midLine, w.space = true, false
	for i := range w.spans {
		if s := &w.spans[i]; !s.written && s.open != "" {
			w.out = append(w.out, s.open...)
			s.written, first = true, false
		}
	}
	return first
}

// endLine writes the breaks that are owed. Spans cannot cross them: emphasis
// opens again on the next line, and a link is written once.
func (w *writer) endLine() {
	for i := len(w.spans) - 1; i >= 0; i-- {
		if s := &w.spans[i]; s.written {
			w.out = append(w.out, s.close...)
			s.written = false
			if s.open == "[" {
				s.open = ""
			}
		}
	}
	if len(w.out) > 0 {
		w.out = append(w.out, '\n')
		if w.breaks > 1 {
			var quote string
			for _, f := range w.frames[:min(len(w.frames), maxFrames)] {
				if f.marker == "" {
					quote += f.indent
				}
			}
			w.out = append(append(w.out, strings.TrimRight(quote, " ")...), '\n')
		}
	}
	w.breaks, w.midLine = 0, false
}

func (w *writer) indent() {
	for i := range w.frames {
		f := &w.frames[i]
		switch {
		case i >= maxFrames:
		case f.marker != "":
			w.out = append(w.out, f.marker...)
		default:
			w.out = append(w.out, f.indent...)
		}
		f.marker = ""
	}
}

func (w *writer) inFrame(f frame, body func()) {
	w.frames = append(w.frames, f)
	body()
	w.frames = w.frames[:len(w.frames)-1]
}

// inSpan wraps what body writes, unless a span of the same kind is open.
func (w *writer) inSpan(open, close string, body func()) {
	for _, s := range w.spans {
		if s.open == open || s.open == "" && open == "[" {
			body()
			return
		}
	}
	s := span{open: open, close: close}
	// "**a****b**" is not two strong words, so carry on with the first.
	end := len(w.out) - len(close)
	touches := w.midLine && !w.space && w.breaks == 0 && end > 0
	if open == close && touches && string(w.out[end:]) == close && w.out[end-1] != '*' && w.out[end-1] != '\\' {
		w.out, s.written = w.out[:end], true
	}
	w.spans = append(w.spans, s)
	body()
	last := len(w.spans) - 1
	if w.spans[last].written {
		w.out = append(w.out, close...)
	}
	w.spans = w.spans[:last]
}

// raw writes Markdown that needs no escaping.
func (w *writer) raw(markdown string) {
	w.begin()
	if w.cell {
		markdown = strings.ReplaceAll(markdown, "|", `\|`)
	}
	w.out = append(w.out, markdown...)
}

// text writes a run of the page's text, with white space collapsed.
func (w *writer) text(s string) {
	for s != "" {
		end := strings.IndexFunc(s, unicode.IsSpace)
		if end == 0 {
			_, size := utf8.DecodeRuneInString(s)
			w.space, s = true, s[size:]
			continue
		}
		if end < 0 {
			end = len(s)
		}
		w.word(s[:end])
		s = s[end:]
		plain := plainWords(s)
		w.out = append(w.out, s[:plain]...)
		s = s[plain:]
	}
}

// plainWords measures the whole words at the start of a text that can be copied
// as they are: each follows one space, and has nothing that could need escaping.
func plainWords(s string) (length int) {
	for i := range len(s) {
		c := s[i]
		switch {
		case c == ' ' && (i == 0 || s[i-1] != ' '):
			length = i
		case c <= ' ' || c >= utf8.RuneSelf || isMarkup(c):
			return length
		}
	}
	return length
}

func isMarkup(c byte) bool {
	switch c {
	case '`', '*', '_', '\\', '<', '[', ']', '|', '~', '&':
		return true
	}
	return false
}

// word escapes only what a Markdown parser would act on: the text is read as
// often as it is rendered, and snake_case should survive both.
func (w *writer) word(s string) {
	marker := -1
	startsLine := w.begin()
	if startsLine && !w.cell {
		marker = blockMarker(s)
	}
	for i := range len(s) {
		if i == marker || isMarkup(s[i]) && w.needsEscape(s, i) {
			w.out = append(w.out, '\\')
		}
		w.out = append(w.out, s[i])
	}
}

// needsEscape reports whether the mark at an index of a word would act as Markdown there.
func (w *writer) needsEscape(word string, i int) bool {
	inSpan := len(w.spans) > 0
	before, _ := utf8.DecodeLastRuneInString(word[:i])
	after, _ := utf8.DecodeRuneInString(word[i+1:])
	beforeWord := i+1 < len(word) && isWordByte(word[i+1])
	switch word[i] {
	case '*':
		return len(word) > 1 || inSpan
	case '_':
		return !isAlphanumeric(before) || !isAlphanumeric(after)
	case '\\':
		return !beforeWord
	case '<':
		return beforeWord || strings.ContainsRune("/!?", after)
	case '[':
		return inSpan
	case ']':
		return inSpan || after == '(' || after == ':'
	case '|':
		return w.cell
	case '~':
		return i > 0 || after == '~' // "~/bin" can close nothing
	case '&':
		return strings.Contains(word[i:min(i+32, len(word))], ";")
	}
	return true
}

// blockMarker finds the byte that would make a line's first word start a
// heading, list, quotation or rule. It returns -1 if there is none.
func blockMarker(word string) int {
	if word[0] == '>' || strings.Trim(word, "#") == "" || strings.Trim(word, "-+*=") == "" {
		return 0
	}
	if rest := strings.TrimLeft(word, "0123456789"); len(word) > 1 && (rest == "." || rest == ")") {
		return len(word) - 1
	}
	return -1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return c >= utf8.RuneSelf || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// code writes an inline code span.
func (w *writer) code(s string) { w.raw(prose.Code(s)) }

// fence writes a code block. It stands at the margin even inside a list, so
// that its lines are the page's own, byte for byte; the list's text goes on
// from the margin after it.
func (w *writer) fence(language, code string) {
	// A label above the block that only names its language is now on the fence.
	label := "\n\n" + language
	labelStart := len(w.out) - len(label)
	if language != "" && labelStart > 0 && strings.EqualFold(string(w.out[labelStart:]), label) {
		w.out = w.out[:labelStart]
	}
	frames := w.frames
	w.frames, w.breaks = nil, 2
	w.endLine()
	w.out = append(w.out, prose.Fence(language, code)...)
	for i := range frames {
		frames[i].marker = ""
		frames[i].indent = strings.TrimLeft(frames[i].indent, " ")
	}
	w.frames, w.breaks, w.midLine = frames, 2, true
}
