package prose

import "testing"

func TestOutsideTextStaysInItsPlace(t *testing.T) {
	for _, c := range [][2]string{
		{Line(" a\r\n\tb\x1b[0m ", 20), "a b [0m"},
		{Line("naïve", 5), "naïve"},
		{Line("naïve", 4), "naï…"},
		{Fence("go", "x\n"), "```go\nx\n```"},
		{Fence("", "````\ny"), "`````\n````\ny\n`````"},
		{Code("x"), "`x`"},
		{Code("`x"), "`` `x ``"},
	} {
		if c[0] != c[1] {
			t.Errorf("%q, want %q", c[0], c[1])
		}
	}
}
