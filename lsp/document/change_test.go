package document

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/lsp/client"
	"pillion/workspace"
)

func newStore(text string) *Store {
	c := client.New(nil)
	c.Initialize(client.Introduction{})
	s := NewStore(c, "shelf", workspace.NewBuffers(), func(bool) {})
	s.Open(Document{Path: "/a"}, text)
	return s
}

// Changing a few lines at a time must give what changing the whole text gives.
func TestChangesAgreeWithTheWholeText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", "😀", "\n", "\n", "\r\n", "\r", ""}
	someText := func(n int) (text string) {
		for range n {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 200 {
		want := lspwire.NewMapper(someText(40), lspwire.UTF16, true)
		s := newStore(want.Text)
		for range 30 {
			position := func() protocol.Position {
				return protocol.Position{Line: uint32(random.IntN(want.Lines())), Character: uint32(random.IntN(4))}
			}
			r, inserted := protocol.Range{Start: position(), End: position()}, someText(random.IntN(8))
			start, end := want.Span(r)
			want = lspwire.NewMapper(want.Text[:start]+inserted+want.Text[end:], lspwire.UTF16, true)
			s.Change("/a", 1, []Change{{Range: &r, Text: &inserted}})
			buffer, _ := s.buffers.Get("/a")
			if got := s.Get("/a"); !slices.Equal(got.SplitLines(), want.SplitLines()) || buffer.Text != want.Text {
				t.Fatalf("after %q at %v: got %q, want %q", inserted, r, got.SplitLines(), want.SplitLines())
			}
		}
	}
}

// BenchmarkKeystroke types in a short file and in a long one.
func BenchmarkKeystroke(b *testing.B) {
	for _, lines := range []int{50, 10000} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			s := newStore(strings.Repeat("value := compute(ctx, input.Field, 1) // a comment\n", lines))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				at := protocol.Position{Line: uint32(i * 37 % lines)}
				over := protocol.Range{Start: at, End: protocol.Position{Line: at.Line, Character: 1}}
				s.Change("/a", int32(i), []Change{{Range: &over, Text: new("x")}})
			}
		})
	}
}
