package prose

import (
	"testing"
	"time"
)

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

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		time.Millisecond: "0.001s", 437 * time.Millisecond: "0.44s", 9990 * time.Millisecond: "10s", 48 * time.Second: "48s",
		10 * time.Minute: "10m", 24 * time.Hour: "24h", 94*time.Hour + 19*time.Minute + 9*time.Second: "94h19m",
	} {
		if got := Duration(d); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
