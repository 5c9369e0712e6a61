package terminal

import "testing"

func TestControlSequences(t *testing.T) {
	for _, c := range []struct{ in, clean, visible string }{
		{"a\tb\né", "a\tb\né", "a\tb\né"},
		{"\x1b[31mred\x1b[0m", "red", "␛[31mred␛[0m"},
		{"\x1b]52;c;eA==\x07x", "x", "␛]52;c;eA==␇x"},
		{"rm -rf x\rls", "rm -rf xls", "rm -rf x␍ls"},
		{"a\u202eb", "ab", "a\ufffdb"},
	} {
		if got := Sanitize(c.in); got != c.clean {
			t.Errorf("Sanitize(%q) = %q, want %q", c.in, got, c.clean)
		}
		if got := Visible(c.in); got != c.visible {
			t.Errorf("Visible(%q) = %q, want %q", c.in, got, c.visible)
		}
	}
}
