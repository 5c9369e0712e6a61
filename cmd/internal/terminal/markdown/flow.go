package markdown

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A pen is a text style. Colours are the terminal's sixteen, so they follow
// the user's theme; the zero value, which would be black, means none.
type pen struct {
	bold, faint, italic, underline, strike bool
	color                                  ansi.BasicColor
}

func (p pen) paint(text string) string {
	if p == (pen{}) || text == "" {
		return text
	}
	var s ansi.Style
	if p.bold {
		s = s.Bold()
	}
	if p.faint {
		s = s.Faint()
	}
	if p.italic {
		s = s.Italic(true)
	}
	if p.underline {
		s = s.Underline(true)
	}
	if p.strike {
		s = s.Strikethrough(true)
	}
	if p.color != 0 {
		s = s.ForegroundColor(p.color)
	}
	return s.Styled(text)
}

type span struct {
	text string
	pen  pen
}

// A flow lays words out in lines. No style outlasts a word, so output may stop
// at any point and leave the terminal as it was.
type flow struct {
	bytes.Buffer
	width int
	color bool

	margin string // begins each line that wrapping adds
	column int
	start  int  // the column at which the line's text begins
	space  *pen // a space is owed before the next word
}

func (f *flow) beginLine(first, others string) {
	f.margin = others
	f.column = 0
	f.space = nil
	f.put([]span{{first, pen{faint: true}}})
	f.start = f.column
}

func (f *flow) endLine() { f.WriteByte('\n') }

// room returns the columns left on this line.
func (f *flow) room() int { return f.width - f.column }

// put writes spans without wrapping.
func (f *flow) put(spans []span) {
	for _, s := range spans {
		f.column += ansi.StringWidth(s.text)
		if f.color && (s.pen.underline || strings.TrimSpace(s.text) != "") {
			s.text = s.pen.paint(s.text)
		}
		f.WriteString(s.text)
	}
}

// text writes spans that end at the end of a word, wrapping between words. A
// word wider than the line, such as a URL, stays whole.
func (f *flow) text(spans []span) {
	var word []span
	var last rune
	for _, s := range spans {
		from := 0
		cut := func(to int) {
			if to > from {
				word = append(word, span{s.text[from:to], s.pen})
			}
			from = to
		}
		for i, r := range s.text {
			if r == ' ' || r == '\t' {
				cut(i)
				f.word(word)
				word = word[:0]
				from = i + 1
				f.space = &s.pen
			} else if isIdeograph(last) && isIdeograph(r) {
				cut(i)
				f.word(word)
				word = word[:0]
			}
			last = r
		}
		cut(len(s.text))
	}
	f.word(word)
}

func (f *flow) word(word []span) {
	width := widthOf(word)
	if len(word) == 0 {
		return
	}
	if f.space != nil {
		width++
	}
	switch {
	case f.column == f.start:
	case width > f.room():
		f.endLine()
		f.beginLine(f.margin, f.margin)
	case f.space != nil:
		f.put([]span{{" ", *f.space}})
	}
	f.space = nil
	f.put(word)
}

func widthOf(spans []span) (width int) {
	for _, s := range spans {
		width += ansi.StringWidth(s.text)
	}
	return width
}
