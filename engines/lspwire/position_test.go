package lspwire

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
		enc        Encoding
		loneCR     bool
		at         protocol.Position
		before     string
	}{
		{"end of an accented line", "naïve\nx", UTF16, true, at(0, 5), "naïve"},
		{"inside a character", "naïve", UTF8, true, at(0, 3), "na"},
		{"between surrogates", "a🙂b", UTF16, true, at(0, 2), "a"},
		{"code points", "a🙂b", UTF32, true, at(0, 2), "a🙂"},
		{"past the line", "ab\r\ncd", UTF16, true, at(0, 99), "ab"},
		{"past the text", "ab\ncd", UTF16, true, at(7, 1), "ab\ncd"},
		{"a lone CR ends a line", "a\rb\nc", UTF16, true, at(1, 1), "a\rb"},
		{"a lone CR is a character", "a\rb\nc", UTF16, false, at(1, 1), "a\rb\nc"},
	} {
		if got := c.text[:NewMapper(c.text, c.enc, c.loneCR).Offset(c.at)]; got != c.before {
			t.Errorf("%s: %v is after %q, want %q", c.name, c.at, got, c.before)
		}
	}
}

func TestChooseEncoding(t *testing.T) {
	for offers, want := range map[string]Encoding{
		"": UTF16, "utf-8 utf-32 utf-16": UTF16, "utf-32 utf-8": UTF8, "utf-32": UTF32, "ebcdic": UTF16,
	} {
		var kinds []protocol.PositionEncodingKind
		for name := range strings.FieldsSeq(offers) {
			kinds = append(kinds, protocol.PositionEncodingKind(name))
		}
		if got := ChooseEncoding(kinds); got != want {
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
		m := NewMapper(random(20), UTF16, loneCR)
		for range 20000 {
			start := r.IntN(len(m.Text) + 1)
			end, s := start+r.IntN(min(len(m.Text)-start, 6)+1), random(5)
			next := m.Replace(start, end, s)
			if want := NewMapper(next.Text, m.Encoding, loneCR); !slices.Equal(next.starts, want.starts) {
				t.Fatalf("%q[%d:%d] = %q: lines start at %v, want %v", m.Text, start, end, s, next.starts, want.starts)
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
		a, ok := PathOf(pair[0])
		if b, _ := PathOf(pair[1]); !ok || a != b {
			t.Errorf("%s is %q, but %s is %q", pair[0], a, pair[1], b)
		}
	}
	for _, other := range []string{"", "untitled:Untitled-1", "https://example.com/a.go", "a.go"} {
		if path, ok := PathOf(other); ok {
			t.Errorf("%q is no file URI, but gave %q", other, path)
		}
	}
}
