package markdown

import (
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
)

var markdownCases = []struct{ name, in, want string }{
	{"wraps between words", "one two three four five six seven eight", "one two three four five six\nseven eight\n"},
	{"a long URL stays whole", "see https://example.test/aaaaaaaaaaaaaaaaaaaaaa now",
		"see\nhttps://example.test/aaaaaaaaaaaaaaaaaaaaaa\nnow\n"},
	{"wraps Chinese", "这是一个没有空格的很长很长的中文句子。", "这是一个没有空格的很长很长的中\n文句子。\n"},
	{"emphasis", "a **b c** *d* ~~e f~~ `g  *h*`", "a b c d ~~e f~~ `g *h*`\n"},
	{"not emphasis", "snake_case_name 2 * 3 List<T>", "snake_case_name 2 * 3 List<T>\n"},
	{"escapes", `\*a\* &lt; b & c \[d]`, "*a* < b & c [d]\n"},
	{"unclosed markers", "a `b and *c [d", "a `b and *c [d\n"},
	{"links show their address", "[the docs](http://d.test) <http://e.test>", "the docs (http://d.test)\nhttp://e.test\n"},
	{"headings", "# One\n\n\n\ntext\n#tag", "# One\n\ntext\n#tag\n"},
	{"lists hang", "- one two three four five six seven\n  - inner\n10. ten\n  - under",
		"• one two three four five six\n  seven\n  • inner\n10. ten\n    • under\n"},
	{"tasks", "- [ ] open\n- [x] done", "• [ ] open\n• [x] done\n"},
	{"quotes", "> one two three four five six seven\n>\n> - a\n\nafter", "│ one two three four five six\n│ seven\n│ \n│ • a\n\nafter\n"},
	{"code is verbatim", "```go\n\tx := *p // **a very long line, never wrapped**\n\n# b\n```\nafter",
		"── go ────────────────────────\n\tx := *p // **a very long line, never wrapped**\n\n# b\n──────────────────────────────\nafter\n"},
	{"a longer fence holds a shorter", "````\n```\n````", "──────────────────────────────\n```\n──────────────────────────────\n"},
	{"code in a list", "1. run\n   ```\n   ls\n   ```\n2. see",
		"1. run\n   ───────────────────────────\n   ls\n   ───────────────────────────\n2. see\n"},
	{"a cut fence is closed", "```\nx", "──────────────────────────────\nx\n──────────────────────────────\n"},
	{"indented code", "a\n\n    x = *y*  z\n", "a\n\n    x = *y*  z\n"},
	{"rule", "* * *", "──────────────────────────────\n"},
	{"table", "| a | n |\n|---|--:|\n| x\\|y | 100 |\nafter", "a   │   n\n────┼────\nx|y │ 100\nafter\n"},
	{"a wide table wraps", "|k|v|\n|-|-|\n|a|one two three four five six seven|",
		"k │ v\n──┼───────────────────────────\na │ one two three four five\n  │ six seven\n"},
	{"not a table", "| just a bar", "| just a bar\n"},
	{"CRLF", "a b\r\n\r\n- c\r\n", "a b\n\n• c\n"},
	{"control sequences", "a\x1b[2Jb \x1b]52;c;eA==\x07c &#27;[31md \xff", "ab c d \uFFFD\n"},
	{"nothing", "\n\n", ""},
}

func TestMarkdown(t *testing.T) {
	for _, c := range markdownCases {
		if got := Render(c.in, 30, false); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestMarkdownDoesNotDependOnHowTextArrives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var doc string
		for range 3 {
			doc += markdownCases[random.IntN(len(markdownCases))].in + "\n"
		}
		var got strings.Builder
		m := NewWriter(&got, 30, true)
		for rest := doc; rest != ""; {
			n := min(1+random.IntN(6), len(rest))
			_, _ = io.WriteString(m, rest[:n])
			rest = rest[n:]
		}
		m.Close()
		if want := Render(doc, 30, true); got.String() != want {
			t.Fatalf("%q in pieces:\n got %q\nwant %q", doc, got.String(), want)
		}
	}
}

func TestMarkdownShowsWordsBeforeTheLineEnds(t *testing.T) {
	var got strings.Builder
	m := NewWriter(&got, 80, false)
	for _, step := range []struct{ write, shown string }{
		{"- Hello wor", "• Hello"},
		{"ld ", "• Hello world"},
		{"**very ", "• Hello world"},
		{"bold** x", "• Hello world very bold"},
	} {
		_, _ = io.WriteString(m, step.write)
		if got.String() != step.shown {
			t.Fatalf("after %q the screen has %q, want %q", step.write, got.String(), step.shown)
		}
	}
}

func TestAVeryLongLineIsShownAsItIs(t *testing.T) {
	line := "**b**" + strings.Repeat("[a](", 50_000)
	if got := Render(line, 80, true); got != line+"\n" {
		t.Errorf("got %.100q", got)
	}
}

func TestHighlighting(t *testing.T) {
	green, magenta, faint := pen{color: ansi.Green}, pen{color: ansi.Magenta}, pen{faint: true}
	for _, c := range []struct{ label, code, want string }{
		{"go", "func f() {}", magenta.paint("func")},
		{"go", "s := `one\nfunc two\n`", green.paint("func two")},
		{"go", "/* one\nfunc */\nvar x", faint.paint("func */") + "\n" + magenta.paint("var")},
		{"py", "s = \"\"\"one\nif two\n\"\"\"\nif x:", green.paint("if two")},
		{"js", "// it's\nreturn", magenta.paint("return")},
		{"json", "{\n  \"key\": 1\n}", pen{color: ansi.Blue}.paint(`"key"`)},
		{"diff", "-old", pen{color: ansi.Red}.paint("-old")},
		{"src/main.rs", "fn main() {}", magenta.paint("fn")},
		{"no-such-language", "func f", "\nfunc f\n"},
	} {
		got := Render("```"+c.label+"\n"+c.code+"\n```", 80, true)
		if !strings.Contains(got, c.want) || !strings.Contains(ansi.Strip(got), c.code) {
			t.Errorf("%s: %q lacks %q", c.label, got, c.want)
		}
	}
}

func TestEveryLexerLoads(t *testing.T) {
	files, _ := fs.Glob(lexerFiles, "lexers/*.xml")
	if len(files) != len(lexers().Lexers) {
		t.Errorf("%d files make %d lexers", len(files), len(lexers().Lexers))
	}
	for _, lexer := range lexers().Lexers {
		if _, err := lexer.Tokenise(nil, "x\n"); err != nil {
			t.Errorf("%s: %v", lexer.Config().Name, err)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	for _, c := range markdownCases {
		f.Add(c.in, 30)
	}
	f.Fuzz(func(t *testing.T, doc string, width int) {
		if got := Render(doc, width%300, false); strings.ContainsFunc(got, terminal.IsControl) {
			t.Errorf("%q prints a control character: %q", doc, got)
		}
	})
}

func BenchmarkMarkdownStream(b *testing.B) {
	doc := strings.Repeat("## Title\n\nSome **bold** words and `code` in a line of ordinary length, as models write them.\n\n"+
		"```go\nfunc f(n int) error {\n\tif n > 1 {\n\t\treturn errors.New(\"too many\")\n\t}\n\treturn nil\n}\n```\n", 50)
	b.SetBytes(int64(len(doc)))
	for b.Loop() {
		m := NewWriter(io.Discard, 80, true)
		for i := 0; i < len(doc); i += 4 {
			_, _ = io.WriteString(m, doc[i:min(i+4, len(doc))])
		}
		m.Close()
	}
}
