package comment

import (
	"strings"
	"testing"

	"pillion/engines/lspwire"
)

// In each text, « and » enclose the comment. Without them there must be none.
func TestComments(t *testing.T) {
	for _, c := range []struct{ language, text, mode, prompt string }{
		{"go", "\t«// pillion: add retries»\nfunc f() {}", "", "add retries"},
		{"go", "«//pillion:add retries»", "", "add retries"},
		{"go", "«// Pillion: add retries»\r\n", "", "add retries"},
		{"rust", "«/// pillion: a»", "", "a"},
		{"rust", "fn f<'a>(x: &'a str) {} «// pillion: a»", "", "a"},
		{"go", `c := '"' «// pillion: a»`, "", "a"},
		{"go", `get("http://x") «// pillion: use https»`, "", "use https"},
		{"python", "x = 1  «# pillion: naïve 🙂»", "", "naïve 🙂"},
		{"python", `    «"""pillion: document"""»`, "", "document"},
		{"sql", "«-- pillion search: window functions»", "search", "window functions"},
		{"lisp", "«;;; pillion plan: split this»", "plan", "split this"},
		{"latex", "«% pillion web: cite it»", "web", "cite it"},
		{"fortran", "«! pillion: a»", "", "a"},
		{"vim", `«" pillion: a»`, "", "a"},
		{"vb", "«' pillion: a»", "", "a"},
		{"bat", "«REM pillion: a»", "", "a"},
		{"c", "f(«/* pillion: name this */» 3);", "", "name this"},
		{"c", "«/* pillion: one\n * two\n */»\nint x;", "", "one\ntwo"},
		{"c", "/*\n «* pillion: one»\n */", "", "one"},
		{"html", "«<!-- pillion: a -->»", "", "a"},
		{"javascriptreact", "«{/* pillion: a */}»", "", "a"},
		{"ocaml", "«(* pillion: a *)»", "", "a"},
		{"haskell", "«{- pillion: a -}»", "", "a"},
		{"jinja", "«{# pillion: a #}»", "", "a"},
		{"markdown", "«pillion: and why?»", "", "and why?"},
		{"diff", "+new\n«pillion: shorter»\n context\n", "", "shorter"},
		{"go", "«// pillion: one\n//   two»\n// Fetch is documented here.", "", "one\ntwo"},
		{"go", "«// pillion:\n//   on the next line»", "", "on the next line"},

		{"go", `errors.New("// pillion: no")`, "", ""},
		{"go", "s := `# pillion: no`", "", ""},
		{"python", `print('# pillion: no')`, "", ""},
		{"go", `"pillion: no",`, "", ""},
		{"yaml", "pillion: true", "", ""},
		{"make", "pillion: main.go", "", ""},
		{"rust", "// pillion::run starts it", "", ""},
		{"go", "// see pillion: the manual", "", ""},
		{"go", "// pillions: two", "", ""},
		{"go", "// million: no", "", ""},
		{"go", "// pillion:", "", ""},
		{"go", "// pillion rider: no", "", ""},
	} {
		start, end := strings.Index(c.text, "«"), strings.Index(c.text, "»")-len("«")
		m := lspwire.NewMapper(strings.NewReplacer("«", "", "»", "").Replace(c.text), lspwire.UTF16, true)
		for line := range m.Lines() {
			got := At(m, c.language, line)
			switch covered := start >= 0 && m.LineAt(start) <= line && line <= m.LineAt(end); {
			case !covered && got != nil:
				t.Errorf("%q: line %d has the comment %+v", c.text, line, got)
			case covered && (got == nil || got.Mode != Mode(c.mode) || got.Prompt != c.prompt || got.Start != start || got.End != end):
				t.Errorf("%q: line %d: got %+v", c.text, line, got)
			}
		}
	}
}

func TestALongCommentIsTakenWhole(t *testing.T) {
	for _, text := range []string{
		"/* pillion: start\n" + strings.Repeat("more\n", 500) + "end */",
		"// pillion: start\n" + strings.Repeat("//   more\n", 500) + "//   end",
	} {
		c := At(lspwire.NewMapper(text+"\ncode\n", lspwire.UTF16, true), "c", 0)
		if c.End != len(text) || !strings.HasSuffix(c.Prompt, "more\nend") {
			t.Errorf("%.20q ends on line %d", text, c.Last)
		}
	}
}

func FuzzComment(f *testing.F) {
	f.Add("x /* pillion: a\n*/ y\r\n// pillion:\n//  b")
	f.Fuzz(func(t *testing.T, text string) {
		m := lspwire.NewMapper(text, lspwire.UTF16, true)
		for line := range m.Lines() {
			if c := At(m, "markdown", line); c != nil && !strings.Contains(text[c.Start:c.End], "illion") {
				t.Errorf("the comment is %q", text[c.Start:c.End])
			}
		}
	})
}
