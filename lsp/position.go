package lsp

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// An encoding is the unit in which a position counts columns.
type encoding protocol.PositionEncodingKind

const (
	utf8Columns  = encoding(protocol.PositionEncodingKindUTF8)
	utf16Columns = encoding(protocol.PositionEncodingKindUTF16)
	utf32Columns = encoding(protocol.PositionEncodingKindUTF32)
)

// chooseEncoding picks among a client's offers. UTF-16 wins because a byte
// that is not UTF-8 reaches us as U+FFFD: still one UTF-16 unit, but three
// bytes, which would put every later UTF-8 column on its line out of step.
func chooseEncoding(offers []protocol.PositionEncodingKind) encoding {
	for _, e := range []encoding{utf16Columns, utf8Columns, utf32Columns} {
		if slices.Contains(offers, protocol.PositionEncodingKind(e)) {
			return e
		}
	}
	return utf16Columns
}

// width returns the columns taken by r, which is size bytes long.
func (e encoding) width(r rune, size int) int {
	switch e {
	case utf8Columns:
		return size
	case utf32Columns:
		return 1
	default:
		return utf16.RuneLen(r)
	}
}

// A mapper converts between byte offsets in a text and the client's positions.
// All other code counts in bytes. A mapper is never modified.
type mapper struct {
	text   string
	starts []int32 // the offset of each line; there is always one
	enc    encoding
	loneCR bool // a CR with no LF after it ends a line
}

func newMapper(text string, enc encoding, loneCR bool) *mapper {
	m := &mapper{text: text, enc: enc, loneCR: loneCR}
	m.starts = m.appendStarts(make([]int32, 1, strings.Count(text, "\n")+1), 0, len(text))
	return m
}

// appendStarts appends the start of each line that follows a break in
// text[from:to].
func (m *mapper) appendStarts(starts []int32, from, to int) []int32 {
	for i := from; i < to; i++ {
		c := m.text[i]
		if c == '\n' || c == '\r' && m.loneCR && !strings.HasPrefix(m.text[i+1:], "\n") {
			starts = append(starts, int32(i+1))
		}
	}
	return starts
}

// replace returns the mapper of the text with s in place of text[start:end].
// It scans only the new bytes and their neighbours.
func (m *mapper) replace(start, end int, s string) *mapper {
	next := &mapper{text: m.text[:start] + s + m.text[end:], enc: m.enc, loneCR: m.loneCR}
	from := max(start-1, 0) // the edit can join a CR to an LF, or part them
	kept, tail := m.starts[:m.lineAt(from)+1], m.starts[m.lineAt(end)+1:]
	next.starts = append(make([]int32, 0, len(kept)+len(tail)+2), kept...)
	next.starts = next.appendStarts(next.starts, from, start+len(s))
	for _, offset := range tail {
		next.starts = append(next.starts, offset+int32(len(s)-(end-start)))
	}
	return next
}

// lineAt returns the line, from 0, that holds offset.
func (m *mapper) lineAt(offset int) int {
	i, found := slices.BinarySearch(m.starts, int32(offset))
	if found {
		return i
	}
	return i - 1
}

// lastLine returns the last line that a cursor can be on in every editor: not
// the empty one after a final newline.
func (m *mapper) lastLine() int { return m.lineAt(max(len(m.text)-1, 0)) }

// lineStart returns the offset of line n, or the text's length past the last.
func (m *mapper) lineStart(n int) int {
	if n >= len(m.starts) {
		return len(m.text)
	}
	return int(m.starts[n])
}

// line returns line n without its ending, and "" past the last.
func (m *mapper) line(n int) string {
	line, lf := strings.CutSuffix(m.text[m.lineStart(n):m.lineStart(n+1)], "\n")
	if lf || m.loneCR {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

// offset returns the byte offset of p. A position past the end of its line or
// of the text means that end, and one inside a character means its start.
func (m *mapper) offset(p protocol.Position) int {
	line := m.line(int(p.Line))
	i := 0
	for left := int(p.Character); i < len(line); {
		r, size := utf8.DecodeRuneInString(line[i:])
		if left -= m.enc.width(r, size); left < 0 {
			break
		}
		i += size
	}
	return m.lineStart(int(p.Line)) + i
}

// span returns the offsets of r, in order.
func (m *mapper) span(r protocol.Range) (start, end int) {
	start, end = m.offset(r.Start), m.offset(r.End)
	return min(start, end), max(start, end)
}

// position returns the position of a byte offset.
func (m *mapper) position(offset int) protocol.Position {
	n := m.lineAt(offset)
	columns := 0
	for s := m.text[m.starts[n]:offset]; s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		columns += m.enc.width(r, size)
		s = s[size:]
	}
	return protocol.Position{Line: uint32(n), Character: uint32(columns)}
}

// rangeOf returns the range of text[start:end].
func (m *mapper) rangeOf(start, end int) protocol.Range {
	return protocol.Range{Start: m.position(start), End: m.position(end)}
}

// lineRange returns the range of line n without its indent. Past the end it
// gives the last line.
func (m *mapper) lineRange(n int) protocol.Range {
	n = min(n, m.lastLine())
	line, start := m.line(n), m.lineStart(n)
	return m.rangeOf(start+len(line)-len(strings.TrimLeft(line, " \t")), start+len(line))
}

// wholeLines returns the range from the start of one line to that of another.
func wholeLines(from, to int) protocol.Range {
	return protocol.Range{Start: protocol.Position{Line: uint32(from)}, End: protocol.Position{Line: uint32(to)}}
}
