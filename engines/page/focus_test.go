package page

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestFocus(t *testing.T) {
	var filler string
	for i := range 400 {
		filler += fmt.Sprintf("## Topic %d\n\n%s\n\n", i, strings.Repeat("How the other things work. ", 10))
	}
	code := "```sh\n# not a heading\n\n" + strings.Repeat("export TIMEOUT=5\n", 300) + "```"
	for name, c := range map[string]struct{ text, query, want string }{
		"far into a long page":  {filler + "## Retries\n\nThree times.\n\n" + filler, "how do I retry?", "## Retries\n\nThree times."},
		"in the page's order":   {"# A\n\ncats\n\n# B\n\nother\n\n# C\n\ncats cats\n", "cat", "# A\n\ncats\n\n\n[…]\n\n# C\n\ncats cats"},
		"code is never cut":     {filler + "## Set-up\n\n" + code + "\n\n" + filler, "timeout", "## Set-up\n\n" + code},
		"Chinese":               {filler + "## 其他\n\n无关内容\n\n## 设置\n\n如何配置超时时间\n", "超时", "## 设置\n\n如何配置超时时间"},
		"only common words":     {"# A\n\nx\n\n# B\n\nthe for statement\n", "for", "# B\n\nthe for statement"},
		"under its own heading": {"# Long\n\n" + strings.Repeat("x ", 1100) + "\n\nneedle\n", "needle", "# Long\n\nneedle"},
		"no match":              {filler, "zebra", ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, ok := Focus(c.text, c.query, 4000)
			if diff := cmp.Diff(c.want, got); diff != "" || ok != (c.want != "") {
				t.Error(ok, diff)
			}
		})
	}
	line := strings.Repeat(`{"a":"é"},`, 20000)
	if got, _ := Focus(line+`{"needle":1},`+line, "needle", 4000); !strings.Contains(got, "needle") || len(got) > 5000 {
		t.Errorf("one long line gave %d bytes", len(got))
	}
}

// Passages and windows both lose nothing, and split no character.
func FuzzDivision(f *testing.F) {
	f.Add("# a\n\nb 🙂 é\n```\nc\n```\nhttp://x/y", 3, 1)
	f.Add("猫🙂", 1, 900)
	f.Fuzz(func(t *testing.T, part string, size, times int) {
		if !utf8.ValidString(part) || size <= 0 || times <= 0 || times > 1000 || len(part) > 100 {
			t.Skip()
		}
		var joined strings.Builder
		text := strings.Repeat(part, times)
		for _, p := range split(text) {
			joined.WriteString(p.text)
			if !utf8.ValidString(p.text) {
				t.Fatalf("passage %q", p.text)
			}
		}
		paged := ""
		for w := Cut(part, 0, size); w.Text != ""; w = Cut(part, w.End, size) {
			paged += w.Text
			if w.End-w.Start > max(size, 2) {
				t.Fatalf("window %+v", w)
			}
		}
		if joined.String() != text || paged != part {
			t.Errorf("%q came back as %q and %q", part, joined.String(), paged)
		}
		Focus(text, part, size)
	})
}
