package lspwire

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// An Encoding is the unit in which a position counts columns.
type Encoding protocol.PositionEncodingKind

// The encodings of the protocol.
const (
	UTF8  = Encoding(protocol.PositionEncodingKindUTF8)
	UTF16 = Encoding(protocol.PositionEncodingKindUTF16)
	UTF32 = Encoding(protocol.PositionEncodingKindUTF32)
)

// ChooseEncoding picks among a client's offers. UTF-16 wins because a byte
// that is not UTF-8 reaches us as U+FFFD: still one UTF-16 unit, but three
// bytes, which would put every later UTF-8 column on its line out of step.
func ChooseEncoding(offers []protocol.PositionEncodingKind) Encoding {
	for _, e := range []Encoding{UTF16, UTF8, UTF32} {
		if slices.Contains(offers, protocol.PositionEncodingKind(e)) {
			return e
		}
	}
	return UTF16
}

// width returns the columns taken by r, which is size bytes long.
func (e Encoding) width(r rune, size int) int {
	switch e {
	case UTF8:
		return size
	case UTF32:
		return 1
	default:
		return utf16.RuneLen(r)
	}
}

// A Mapper converts between byte offsets in a text and the protocol's positions.
// All other code counts in bytes. A mapper is never modified.
type Mapper struct {
	Text     string
	Encoding Encoding
	LoneCR   bool    // a CR with no LF after it ends a line
	starts   []int32 // the offset of each line; there is always one
}

// WithEncoding returns a mapper of the same text that counts columns in enc.
func (m *Mapper) WithEncoding(enc Encoding) *Mapper {
	other := *m
	other.Encoding = enc
	return &other
}

// Lines returns the number of lines, counting the empty one after a final newline.
func (m *Mapper) Lines() int { return len(m.starts) }

// NewMapper indexes the lines of text.
func NewMapper(text string, enc Encoding, loneCR bool) *Mapper {
	m := &Mapper{Text: text, Encoding: enc, LoneCR: loneCR}
	m.starts = m.appendStarts(make([]int32, 1, strings.Count(text, "\n")+1), 0, len(text))
	return m
}

// JoinLines returns the mapper of some lines, at least one, as SplitLines gives them. It scans none of them.
func JoinLines(lines []string, enc Encoding, loneCR bool) *Mapper {
	m := &Mapper{Text: strings.Join(lines, ""), Encoding: enc, LoneCR: loneCR, starts: make([]int32, len(lines))}
	for i := 1; i < len(lines); i++ {
		m.starts[i] = m.starts[i-1] + int32(len(lines[i-1]))
	}
	return m
}

// SplitLines returns each line with its ending.
func (m *Mapper) SplitLines() []string {
	lines := make([]string, m.Lines())
	for n := range lines {
		lines[n] = m.Text[m.LineStart(n):m.LineStart(n+1)]
	}
	return lines
}

// appendStarts appends the start of each line that follows a break in
// text[from:to].
func (m *Mapper) appendStarts(starts []int32, from, to int) []int32 {
	for i := from; i < to; i++ {
		c := m.Text[i]
		if c == '\n' || c == '\r' && m.LoneCR && !strings.HasPrefix(m.Text[i+1:], "\n") {
			starts = append(starts, int32(i+1))
		}
	}
	return starts
}

// Replace returns the mapper of the text with s in place of text[start:end].
// It scans only the new bytes and their neighbours.
func (m *Mapper) Replace(start, end int, s string) *Mapper {
	next := &Mapper{Text: m.Text[:start] + s + m.Text[end:], Encoding: m.Encoding, LoneCR: m.LoneCR}
	from := max(start-1, 0) // the edit can join a CR to an LF, or part them
	kept, tail := m.starts[:m.LineAt(from)+1], m.starts[m.LineAt(end)+1:]
	next.starts = append(make([]int32, 0, len(kept)+len(tail)+2), kept...)
	next.starts = next.appendStarts(next.starts, from, start+len(s))
	for _, offset := range tail {
		next.starts = append(next.starts, offset+int32(len(s)-(end-start)))
	}
	return next
}

// LineAt returns the line, from 0, that holds offset.
func (m *Mapper) LineAt(offset int) int {
	i, found := slices.BinarySearch(m.starts, int32(offset))
	if found {
		return i
	}
	return i - 1
}

// LastLine returns the last line that a cursor can be on in every editor: not
// the empty one after a final newline.
func (m *Mapper) LastLine() int { return m.LineAt(max(len(m.Text)-1, 0)) }

// LineStart returns the offset of line n, or the text's length past the last.
func (m *Mapper) LineStart(n int) int {
	if n >= len(m.starts) {
		return len(m.Text)
	}
	return int(m.starts[n])
}

// Line returns line n without its ending, and "" past the last.
func (m *Mapper) Line(n int) string {
	line, lf := strings.CutSuffix(m.Text[m.LineStart(n):m.LineStart(n+1)], "\n")
	if lf || m.LoneCR {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

// Offset returns the byte offset of p. A position past the end of its line or
// of the text means that end, and one inside a character means its start.
func (m *Mapper) Offset(p protocol.Position) int {
	line := m.Line(int(p.Line))
	i := 0
	for left := int(p.Character); i < len(line); {
		r, size := utf8.DecodeRuneInString(line[i:])
		left -= m.Encoding.width(r, size)
		if left < 0 {
			break
		}
		i += size
	}
	return m.LineStart(int(p.Line)) + i
}

// Span returns the offsets of r, in order.
func (m *Mapper) Span(r protocol.Range) (start, end int) {
	start, end = m.Offset(r.Start), m.Offset(r.End)
	return min(start, end), max(start, end)
}

// Position returns the position of a byte offset.
func (m *Mapper) Position(offset int) protocol.Position {
	n := m.LineAt(offset)
	columns := 0
	for s := m.Text[m.starts[n]:offset]; s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		columns += m.Encoding.width(r, size)
		s = s[size:]
	}
	return protocol.Position{Line: uint32(n), Character: uint32(columns)}
}

// RangeOf returns the range of text[start:end].
func (m *Mapper) RangeOf(start, end int) protocol.Range {
	return protocol.Range{Start: m.Position(start), End: m.Position(end)}
}

// LineRange returns the range of line n without its indent. Past the end it
// gives the last line.
func (m *Mapper) LineRange(n int) protocol.Range {
	n = min(n, m.LastLine())
	line, start := m.Line(n), m.LineStart(n)
	return m.RangeOf(start+len(line)-len(strings.TrimLeft(line, " \t")), start+len(line))
}

// WholeLines returns the range from the start of one line to that of another.
func WholeLines(from, to int) protocol.Range {
	return protocol.Range{Start: protocol.Position{Line: uint32(from)}, End: protocol.Position{Line: uint32(to)}}
}
