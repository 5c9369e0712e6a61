package lsp

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
)

func at(line, character uint32) protocol.Position {
	return protocol.Position{Line: line, Character: character}
}

func TestOffset(t *testing.T) {
	for _, c := range []struct {
		name, text string
		enc        encoding
		loneCR     bool
		at         protocol.Position
		before     string
	}{
		{"end of an accented line", "naïve\nx", utf16Columns, true, at(0, 5), "naïve"},
		{"inside a character", "naïve", utf8Columns, true, at(0, 3), "na"},
		{"between surrogates", "a🙂b", utf16Columns, true, at(0, 2), "a"},
		{"code points", "a🙂b", utf32Columns, true, at(0, 2), "a🙂"},
		{"past the line", "ab\r\ncd", utf16Columns, true, at(0, 99), "ab"},
		{"past the text", "ab\ncd", utf16Columns, true, at(7, 1), "ab\ncd"},
		{"a lone CR ends a line", "a\rb\nc", utf16Columns, true, at(1, 1), "a\rb"},
		{"a lone CR is a character", "a\rb\nc", utf16Columns, false, at(1, 1), "a\rb\nc"},
	} {
		if got := c.text[:newMapper(c.text, c.enc, c.loneCR).offset(c.at)]; got != c.before {
			t.Errorf("%s: %v is after %q, want %q", c.name, c.at, got, c.before)
		}
	}
}

func TestChooseEncoding(t *testing.T) {
	for offers, want := range map[string]encoding{
		"": utf16Columns, "utf-8 utf-32 utf-16": utf16Columns, "utf-32 utf-8": utf8Columns, "utf-32": utf32Columns, "ebcdic": utf16Columns,
	} {
		var kinds []protocol.PositionEncodingKind
		for name := range strings.FieldsSeq(offers) {
			kinds = append(kinds, protocol.PositionEncodingKind(name))
		}
		if got := chooseEncoding(kinds); got != want {
			t.Errorf("offered %q: got %s, want %s", offers, got, want)
		}
	}
}

// A mapper kept up by replace equals one made from the whole text, also when
// an edit joins a CR to an LF or parts them.
func TestReplaceEqualsRescan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func(n int) string {
		var b strings.Builder
		for range r.IntN(n) {
			b.WriteByte("ab\r\n\n"[r.IntN(5)])
		}
		return b.String()
	}
	for _, loneCR := range []bool{true, false} {
		m := newMapper(random(20), utf16Columns, loneCR)
		for range 20000 {
			start := r.IntN(len(m.text) + 1)
			end, s := start+r.IntN(min(len(m.text)-start, 6)+1), random(5)
			next := m.replace(start, end, s)
			if want := newMapper(next.text, m.enc, loneCR); !slices.Equal(next.starts, want.starts) {
				t.Fatalf("%q[%d:%d] = %q: lines start at %v, want %v", m.text, start, end, s, next.starts, want.starts)
			}
			m = next
		}
	}
}

func TestSpellingsOfOneFile(t *testing.T) {
	for _, pair := range [][2]string{
		{"file:///d%3A/w/m.go", "file:///D:/w/m.go"},
		{"file:///w/a+@%c3%a9.go", "file:///w/a%2B%40%C3%A9.go"},
		{"file:///w/x/../a%20b.go", "file:///w/a b.go"},
	} {
		a, ok := pathOf(pair[0])
		if b, _ := pathOf(pair[1]); !ok || a != b {
			t.Errorf("%s is %q, but %s is %q", pair[0], a, pair[1], b)
		}
	}
	for _, other := range []string{"", "untitled:Untitled-1", "https://example.com/a.go", "a.go"} {
		if path, ok := pathOf(other); ok {
			t.Errorf("%q is no file URI, but gave %q", other, path)
		}
	}
}
