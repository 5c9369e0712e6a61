package page

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func convert(t testing.TB, address, source string) *Page {
	t.Helper()
	return value(FromHTML(t.Context(), []byte(source), value(url.Parse(address))(t)))(t)
}

const manual = "https://example.com/docs/page"

func TestMarkdown(t *testing.T) {
	// A tilde in want stands for a backtick.
	for name, c := range map[string]struct{ html, want string }{
		"headings":                      {`<h1>A</h1><h3 id=b>B <a href="#b">¶</a></h3><h2><a href="#c">C</a></h2>`, "# A\n\n### B\n\n## C"},
		"a heading that unfolds":        {`<h2><button>Why?</button></h2><p>Because.`, "## Why?\n\nBecause."},
		"entities":                      {`<p>a &mdash; b &amp; c&nbsp;d &#x732B;`, "a — b & c d 猫"},
		"no end of head":                {`<html><head><title>T</title><body><p>text`, "text"},
		"emphasis keeps spaces outside": {`<p>a<b> b </b>c <i>d</i><i>e</i> <b></b>f`, "a **b** c *de* f"},
		"a space before punctuation":    {`<p>run <code>go test ./...</code> or go vet ./... now`, "run ~go test ./...~ or go vet ./... now"},
		"backticks in code":             {"<p><code>a`b</code>", "~~ a~b ~~"},
		"markup in text stays text": {
			`<p># a *b* snake_case __init__ &lt;div&gt; [c](d) 2 * 3<p>1. x`,
			`\# a \*b\* snake_case \_\_init\_\_ \<div> [c\](d) 2 * 3` + "\n\n" + `1\. x`,
		},
		"powers":   {`<p>2<sup>32</sup> on the 1<sup>st</sup>`, "2^32 on the 1st"},
		"formulas": {`<p>so <math alttext="x^2"><mi>x</mi></math>`, "so $x^2$"},
		"links": {
			`<p><a href="../a b(1)">x [1]</a> <a href="javascript:f()">y</a>`,
			`[x \[1\]](https://example.com/a%20b%281%29) y`,
		},
		"base": {`<base href="/v2/"><p><a href=x>x</a>`, "[x](https://example.com/v2/x)"},
		"the next page": {
			`<p>Next: <a rel=next href=/b>B</a></p><a rel=next href=/b>Next</a>`,
			"Next: [B](https://example.com/b)",
		},
		"a link around blocks": {`<a href=/x><h3>T</h3><p>d</p></a>`, "### [T](https://example.com/x)\n\nd"},
		"lists":                {`<ol start=9><li>a<ul><li>b<li>c</ul><li>d</ol>`, "9. a\n   - b\n   - c\n10. d"},
		"quotations":           {`<p>x<blockquote><p>a<p>b</blockquote>`, "x\n\n> a\n>\n> b"},
		"code keeps its bytes": {
			"<pre><code class=language-go>if a {\n\tb( ) \n\n  <span class=comment>// c</span>\n}\n</code></pre>",
			"~~~go\nif a {\n\tb( ) \n\n  // c\n}\n~~~",
		},
		"a fence in code": {"<pre>```\nx\n```</pre>", "~~~~\n~~~\nx\n~~~\n~~~~"},
		"code in a list":  {"<ol><li>run<pre> a\nb</pre>then<li>stop</ol>", "1. run\n\n~~~\n a\nb\n~~~\n\nthen\n2. stop"},
		"an element for each line": {
			`<pre><div>a</div><div><br></div><div>  b</div><div></div><div>c</div><button>Copy</button></pre>`,
			"~~~\na\n\n  b\n\nc\n~~~",
		},
		"line numbers": {
			"<pre><div><span>1</span><div>a</div></div><div><span class=lineno>2</span>b</div></pre>",
			"~~~\na\nb\n~~~",
		},
		"line numbers in a table": {"<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\nb</pre></table>", "~~~\na\nb\n~~~"},
		"code without pre":        {"<div><code>a\n  b</code></div>", "~~~\na\n  b\n~~~"},
		"code as rows": {
			"<div class=fragment><div class=line>a <span class=comment>// b</span></div>\n" +
				"<div class=line></div>\n<div class=line>  c</div>\n<div class=tip>d</div></div>",
			"~~~\na // b\n\n  c\n~~~",
		},
		"a web component": {
			`<x-a><template shadowrootmode=open><h2><slot name=t>Untitled</slot></h2><slot name=none>Note</slot>` +
				`<x-b><template shadowrootmode=open><b><slot></slot></b></template><slot></slot></x-b></template><i slot=t>T</i> text</x-a>`,
			"## *T*\n\nNote **text**",
		},
		"an example in two forms": {
			`<pre><input><code class=language-js>a // b</code><code class=language-ts>c</code><button>copy</button></pre>`,
			"~~~js\na // b\n~~~\n\n~~~ts\nc\n~~~",
		},
		"verse as rows": {`<div class=line-block><div class=line>a</div><div class=line>b</div></div>`, "a\n\nb"},
		"a signature in parts": {
			`<dl><dt><span class=a>json.</span><span class=b>dump</span><span class=c>()</span> <span class=d>**</span><span class=e>kw</span></dl>`,
			`json.dump() \*\*kw`,
		},
		"labels that touch": {`<div><label>one</label><label>two</label></div>`, "one two"},
		"formulas for a script": {
			`<p>so <span class=math>\(a_{i} * \pi\)</span>, not <span class=x>\(a\) \(b\)</span>`,
			`so $a_{i} * \pi$, not \\(a\\) \\(b\\)`,
		},
		"a heading styled for a menu": {`<h2 id=a class=anchorTargetStickyNavbar>A</h2><div class=text-with-sidebar>b</div>`, "## A\n\nb"},
		"a folded answer":             {`<p>a<div hidden role=region aria-labelledby=q>b</div>`, "a\n\nb"},
		"spacers and icons in a table": {
			`<table><tr><th>a<td>&nbsp;<th>b<tr><td colspan=3><tr><td>-<td><img alt=dot><td><img alt=yes></table>`,
			"| a | b |\n| --- | --- |\n| - | yes |",
		},
		"a note laid out as a table": {`<table><tr><td rowspan=2><img alt=icon><th>Tip<tr><td>a</table>`, "Tip\n\na"},
		"code in a hidden tab":       {`<p>x<div hidden><pre>a</pre></div><p hidden>y`, "x\n\n~~~\na\n~~~"},
		"tables": {
			`<table><tr><th>a<th>b<tr><td><code>x|y</code><td>1<br>2</table>`,
			"| a | b |\n| --- | --- |\n| ~x\\|y~ | 1 2 |",
		},
		"spanning cells": {
			`<table><tr><th colspan=2>a<th>c<tr><td rowspan=2>1<td>2<td>3<tr><td>4<td>5</table>`,
			"| a |  | c |\n| --- | --- | --- |\n| 1 | 2 | 3 |\n|  | 4 | 5 |",
		},
		"columns named like furniture": {
			`<table><tr><th>a<th>b<tr class=share><td class=menu>1<td>2</table>`,
			"| a | b |\n| --- | --- |\n| 1 | 2 |",
		},
		"generated class names": {
			`<div class="table_root__adKqa">a</div><div class="css-1ad2x">b</div><div class=ad>c</div>`,
			"a\n\nb",
		},
		"a section named like furniture": {`<section id=cookies><h2>Cookies</h2><p>a</section>`, "## Cookies\n\na"},
		"parts streamed after the page": {
			`<main><p>a</p><template id="B:1"></template><p>c</p></main><div hidden id="S:1"><p>b</p><template id="B:1"></template></div>`,
			"a\n\nb\n\nc",
		},
		"hundreds of unclosed tags": {strings.Repeat("<div><font>", 600) + "<h2>T</h2>a<pre> b</pre><script>c</script>",
			"## T\n\na\n\n~~~\n b\n~~~"},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(strings.ReplaceAll(c.want, "~", "`"), convert(t, manual, c.html).Content); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func paragraphs(word string, n int) string {
	return strings.Repeat("<p>"+word+" is followed by enough further words to read as a real sentence of running text.</p>", n)
}

func links(word string, n int) string { return strings.Repeat("<p><a href=/a>"+word+"</a></p>", n) }

func TestExtraction(t *testing.T) {
	menu := "<nav>" + strings.Repeat(`<a href="/menu">MENU</a>`, 30) + "</nav>"
	for name, c := range map[string]struct {
		address, html string
		keep, drop    string
	}{
		"an article": {
			"https://example.com/2026/story",
			`<meta property=og:type content=article>` + menu + `<article><p class=byline>BYLINE</p><div>` +
				paragraphs("ONE", 5) + `<figure><figcaption>CAPTION</figcaption></figure>` +
				`<p><a href=/more>TEASER</a></p></div><div class=ad>ADVERT</div><div>` + paragraphs("TWO", 4) + `</div></article>` +
				`<div id=comments>` + paragraphs("COMMENT", 20) + `</div><footer>FOOTER</footer>`,
			"ONE TWO", "MENU BYLINE CAPTION TEASER ADVERT COMMENT FOOTER",
		},
		"a manual": {
			manual,
			menu + `<div class=layout-sidebar><main><a href=/>TRAIL</a><h1>TITLE</h1>` + paragraphs("TEXT", 5) + `<aside>NOTE</aside>` +
				`<ul><li><a href=/a>LINK</a></ul><div><h2>LABEL</h2>` + menu + `</div></main></div>`,
			"TITLE TEXT NOTE LINK", "MENU TRAIL LABEL",
		},
		"a question and its answers": {
			"https://example.com/q/1",
			`<body itemtype="https://schema.org/QAPage">` + menu + `<main><div>` + paragraphs("QUESTION", 6) +
				`</div><div class=comment>` + paragraphs("ANSWER", 1) + `</div></main>`,
			"QUESTION ANSWER", "MENU",
		},
		"a forum that needs scripts but has a noscript copy": {
			"https://example.com/t/1", `<script></script><div id=app></div><noscript>` + paragraphs("POST", 5) + `</noscript>`, "POST", "",
		},
		"a page that is all comments": {
			"https://example.com/item/1", menu + "<div>" + strings.Repeat(`<div class=comment>`+paragraphs("REPLY", 1)+`</div>`, 20) + "</div>",
			"REPLY", "MENU",
		},
		"an index whose only prose is its footer": {
			"https://example.com/", `<div><h1>TITLE</h1>` + links("SECTION", 20) + `</div><div class=footer>` + paragraphs("LICENCE", 5) + `</div>`,
			"TITLE SECTION", "LICENCE",
		},
		"a page with no prose, in a frame named like a menu": {
			"https://example.com/", `<div class=grid-for-nav>` + menu + `<div><h1>TITLE</h1></div>` + links("ENTRY", 20) + `</div>`,
			"TITLE ENTRY", "MENU",
		},
		"a book's index below its abstract": {
			"https://example.com/", `<div><div><h1>T</h1>` + paragraphs("TEXT", 9) + `</div><div class=toc>` +
				links("SECTION", 200) + `</div></div>`, "TEXT SECTION", "",
		},
		"a class with no code blocks, on a site that calls it an article": {
			"https://example.com/class", `<meta property=og:type content=article>` + menu + `<div><h1>TITLE</h1><div>` +
				links("MEMBER", 30) + `</div><div><div>` + paragraphs("TEXT", 2) + `</div></div></div>`,
			"TITLE MEMBER TEXT", "MENU",
		},
		"columns laid out as a table": {
			manual, `<table><tr><td><h2>A</h2>` + paragraphs("TEXT", 3) + `<td>b</table>`, "## TEXT", "|",
		},
		"signposts": {
			manual, `<main>` + paragraphs("TEXT", 9) + `<p><a href=/m>Next</a>` +
				`<div><a href=/n><i>Next</i> <b>FOLLOWING</b></a></div><div>Last updated YESTERDAY</div></main>`,
			"TEXT [Next]", "FOLLOWING YESTERDAY",
		},
		"a chapter's index": {
			manual, `<div><h1>T</h1><div class=toc>` + links("SECTION", 20) + `</div>` + paragraphs("TEXT", 1) + `</div>`, "SECTION TEXT", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := convert(t, c.address, c.html)
			for _, word := range strings.Fields(c.keep + " " + c.drop) {
				if strings.Contains(p.Content, word) != strings.Contains(c.keep, word) {
					t.Errorf("%s is wrongly kept or dropped in:\n%s", word, p.Content)
				}
			}
			if slices.ContainsFunc(p.Links, func(l Link) bool { return l.Text == "MENU" }) || p.NeedsBrowser && len(p.Content) > 2*Thin {
				t.Errorf("links %v, needs a browser: %v", p.Links, p.NeedsBrowser)
			}
		})
	}
}

func TestTooManyTags(t *testing.T) {
	_, err := FromHTML(t.Context(), []byte(strings.Repeat("<p>", maxTags+1)), &url.URL{})
	if !errors.Is(err, ErrUnreadable) {
		t.Fatal(err)
	}
}

// shapes are pages that grow by repeating a part.
var shapes = map[string]func(size int) string{
	"prose": repeating("", `<h2>Title</h2><p>Some <b>words</b> and <a href="/x">a link</a> `+
		`that fill a line of ordinary running text.</p><pre>a := 1</pre>`),
	"table": repeating("<table>", `<tr><td colspan=999>one</td><td rowspan=999>two</td></tr>`),
	"deep":  repeating("", `<div class=sidebar><blockquote>Words that go on for long enough to count as a paragraph of prose.`),
	"nested": repeating("", strings.Repeat(`<div class=menu><ul><li>`+
		`Words that go on for long enough to count as a paragraph of prose.`, 150)+strings.Repeat("</li></ul></div>", 150)),
	"hollow":   repeating(paragraphs("It", 9)+strings.Repeat("<figure><span><table><tr><td>", 80), `<a href=/a>a link</a><br>`),
	"contents": repeating(strings.Repeat(`<div class=toc><h2>`, 200)+paragraphs("It", 2), `<div><a href=/a>Next</a></div>`),
	"unclosed": func(size int) string {
		var open strings.Builder
		for i := range 400 {
			fmt.Fprintf(&open, "<b id=%d>", i)
		}
		return repeating("<p>"+open.String(), "<p>a few words here")(size)
	},
	"attributes": func(size int) string {
		var b strings.Builder
		for i := 0; b.Len() < size; i++ {
			fmt.Fprintf(&b, " a%d=1", i)
		}
		return "<p" + b.String() + ">text"
	},
	"long base": repeating(`<base href="/`+strings.Repeat("x", 2000)+`/">`, `<p><a href=a>a link</a>`),
}

func repeating(start, part string) func(int) string {
	return func(size int) string { return start + strings.Repeat(part, max(1, (size-len(start))/len(part))) }
}

func TestOutputIsBounded(t *testing.T) {
	for name, shape := range shapes {
		source := shape(128 << 10)
		if got := len(convert(t, manual, source).Content); got == 0 || got > 4*len(source)+addressBudget*strings.Count(name, "base") {
			t.Errorf("%s: %d bytes became %d", name, len(source), got)
		}
	}
}

// BenchmarkLinearity compares the time for each byte at the size limit with
// that at a tenth of it. Linear is 1.
func BenchmarkLinearity(b *testing.B) {
	for name, shape := range shapes {
		b.Run(name, func(b *testing.B) {
			var perByte [2]float64
			for b.Loop() {
				for i, size := range []int{MaxText / 10, MaxText} {
					source := shape(size)
					start := time.Now()
					convert(b, "https://example.com/page", source)
					perByte[i] += time.Since(start).Seconds() / float64(len(source))
				}
			}
			b.ReportMetric(perByte[1]/perByte[0], "x-tenth")
			b.ReportMetric(float64(b.N)/perByte[1]/1e6, "MB/s")
		})
	}
}

func FuzzFromHTML(f *testing.F) {
	f.Add(`<main><h1>T</h1><ul><li><a href=/x><b>a</b><pre>b</pre></a></ul><table><tr><td rowspan=2>c<td><i>d</table>`)
	f.Add(`<div class=toc><code>a<br>b</code></div><template id=B:0></template><div id=S:0>2<sup>3</sup><math><mi>x`)
	f.Add(`<li><h2><button>a</button></h2><blockquote><ol><li>` + paragraphs("It", 2))
	f.Fuzz(func(t *testing.T, source string) {
		for _, address := range []string{manual, "https://example.com/story"} {
			if p := convert(t, address, source); utf8.ValidString(source) && !utf8.ValidString(p.Content) {
				t.Errorf("not UTF-8: %q", p.Content)
			}
		}
	})
}

// Whatever a page's text is, a Markdown parser reads that text back.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"# a", "a `b` *c* _d_", "<b>x</b> [a](b) ![c]", "- - -", "1. a", `a\*b`, "```\nx",
		"[a]: b", `\_\_`, "~~a~~", "~~~", "~0~", "&amp;",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(c rune) bool { return c < ' ' && c != '\n' }) || oneLine(text) == "" {
			t.Skip()
		}
		content := convert(t, manual, "<p>"+html.EscapeString(text)+"<pre>\n"+html.EscapeString(text)+"</pre>").Content
		plain, listings := rendered(content)
		if oneLine(plain) != oneLine(text+" "+text) || len(listings) != 1 || listings[0] != strings.Trim(text, "\n")+"\n" {
			t.Errorf("%q became %q, which reads %q", text, content, plain)
		}
	})
}
