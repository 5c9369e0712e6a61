package markup

import (
	"strings"
	"testing"
)

// In each text, ‸ marks the cursor.
func TestAltText(t *testing.T) {
	for _, c := range []struct{ text, source, alt, want string }{
		{"a ![](x.png‸) b", "x.png", "A cat", "a ![A cat](x.png) b"},
		{"‸see ![old [1]](<my shot.png> \"t\")", "my shot.png", "A\n cat", "see ![A cat](<my shot.png> \"t\")"},
		{"![](a.png) ![‸](b_(1).png)", "b_(1).png", "B", "![](a.png) ![B](b_(1).png)"},
		{"[![‸](a.png?x=1&amp;y)](link)", "a.png?x=1&y", "A", "[![A](a.png?x=1&amp;y)](link)"},
		{"![‸](a.png)", "a.png", "x](evil) <b> |", `![x\](evil) \<b\> \|](a.png)`},
		{"![‸][Ref]\n\n[ref]: r.png 'title'\n", "r.png", "R", "![R][Ref]\n\n[ref]: r.png 'title'\n"},
		{"![logo‸]\n\n[logo]: <l l.png>\n", "l l.png", "L", "![L][logo]\n\n[logo]: <l l.png>\n"},
		{"![logo‸][]\n[logo]: l.png", "l.png", "L", "![L][logo]\n[logo]: l.png"},
		{`<p>‸<IMG SRC=a.png></p>`, "a.png", `"><x> {{y}}`, `<p><IMG SRC=a.png alt="&quot;&gt;&lt;x&gt; &#123;&#123;y&#125;&#125;"></p>`},
		{"<img alt='a > b'\r\n‸  data-src=\"no.png\"\r\n  src=\"a.png\" />", "a.png", "A",
			"<img alt=\"A\"\r\n  data-src=\"no.png\"\r\n  src=\"a.png\" />"},
		{`<img ‸src="a.png" title="alt=x" alt>`, "a.png", "A", `<img src="a.png" title="alt=x" alt="A">`},
		{`<Image ‸onLoad={() => f({})} src="/a.png" alt={name} />`, "/a.png", "A", `<Image onLoad={() => f({})} src="/a.png" alt="A" />`},
		{`<img ‸src={logo}>`, "", "", ""},
		{"![](a.png)\n‸text\n![](b.png)", "", "", ""},
		{"vec‸![1, 2]", "", "", ""},
		{"‸", "", "", ""},
	} {
		text := strings.Replace(c.text, "‸", "", 1)
		img, ok := ImageAt(text, strings.Index(c.text, "‸"))
		if img.Source != c.source || ok != (c.source != "") {
			t.Errorf("%q: found %q, want %q", c.text, img.Source, c.source)
		} else if ok && img.WithAlt(text, c.alt) != c.want {
			t.Errorf("%q: got %q, want %q", c.text, img.WithAlt(text, c.alt), c.want)
		}
	}
}
