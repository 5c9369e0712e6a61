package lspwire

import (
	"strings"

	"go.lsp.dev/protocol"

	"pillion/workspace/text"
)

// FinalNewline returns the line ending at the end of s, or "".
func FinalNewline(s string) string {
	if strings.HasSuffix(s, "\r\n") {
		return "\r\n"
	}
	return s[len(strings.TrimSuffix(s, "\n")):]
}

// WithFinalNewlineOf returns s, ending in a newline if and as other does.
func WithFinalNewlineOf(other, s string) string {
	return strings.TrimSuffix(s, FinalNewline(s)) + FinalNewline(other)
}

// TextEdits returns the edits from the text of m to after, which neither
// overlap nor reach past the last line's text. With narrow they cover only the
// characters that change, which keeps the user's cursor and marks; that needs
// m to be the editor's own text.
func TextEdits(m *Mapper, after string, narrow bool) []protocol.TextDocumentEditElement {
	if m.Text == "" {
		// Neovim's empty buffer has one line, which this range replaces.
		return []protocol.TextDocumentEditElement{&protocol.TextEdit{Range: WholeLines(0, 1), NewText: after}}
	}
	var edits []protocol.TextDocumentEditElement
	for _, e := range text.Edits(m.Text, after) {
		if e.End == len(m.Text) {
			e = beforeFinalNewline(m.Text, e)
		}
		if narrow {
			prefix, suffix := CommonEnds(m.Text[e.Start:e.End], e.New)
			e = text.Edit{Start: e.Start + prefix, End: e.End - suffix, New: e.New[prefix : len(e.New)-suffix]}
		}
		edits = append(edits, &protocol.TextEdit{Range: m.RangeOf(e.Start, e.End), NewText: e.New})
	}
	return edits
}

// beforeFinalNewline restates an edit at the end of a text so that it leaves
// the final newline alone. Neovim adds a blank line to what is put after it.
func beforeFinalNewline(before string, e text.Edit) text.Edit {
	above := FinalNewline(before[:e.Start])
	inserted, last := above+e.New, FinalNewline(before)
	if last == "" || FinalNewline(inserted) != last {
		return e
	}
	return text.Edit{Start: e.Start - len(above), End: e.End - len(last), New: strings.TrimSuffix(inserted, last)}
}

// CommonEnds returns how many bytes a and b share at their starts and, in what
// is left, at their ends. It parts neither a character nor a CRLF.
func CommonEnds(a, b string) (prefix, suffix int) {
	whole := func(s string, i int) bool {
		return i == 0 || i == len(s) || s[i]&0xC0 != 0x80 && s[i-1:i+1] != "\r\n"
	}
	for prefix < min(len(a), len(b)) && a[prefix] == b[prefix] {
		prefix++
	}
	for !whole(a, prefix) || !whole(b, prefix) {
		prefix--
	}
	for suffix < min(len(a), len(b))-prefix && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	for !whole(a, len(a)-suffix) || !whole(b, len(b)-suffix) {
		suffix--
	}
	return prefix, suffix
}
