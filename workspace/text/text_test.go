package text

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// lines makes a text of one line for each character of s. A space is a blank line.
func lines(s string) string {
	var b strings.Builder
	for _, r := range s {
		b.WriteString(strings.TrimSpace(string(r)) + "\n")
	}
	return b.String()
}

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		data, text string
		enc        Encoding
	}{
		{"", "", Plain},
		{"caf\xe9\r\n", "caf\xe9\r\n", Plain},
		{"\xef\xbb\xbfa\n", "a\n", UTF8BOM},
		{"\xef\xbb\xbf\xef\xbb\xbfa", BOM + "a", UTF8BOM},
		{"\xff\xfea\x00\xe9\x00\n\x00", "aé\n", UTF16LE},
		{"\xfe\xff\xd8\x3d\xde\x42", "🙂", UTF16BE},
		{"\xff\xfea", "\xff\xfea", Binary},
		{"\xff\xfe\x3d\xd8", "\xff\xfe\x3d\xd8", Binary},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "\xff\xfe\x00\x00a\x00\x00\x00", Binary},
		{"a\x00b", "a\x00b", Binary},
	} {
		if s, enc := Decode([]byte(c.data)); s != c.text || enc != c.enc || string(enc.Encode(s)) != c.data {
			t.Errorf("Decode(%q) = %q, %q; encodes as %q", c.data, s, enc, enc.Encode(s))
		}
	}
}

func TestRestore(t *testing.T) {
	for _, c := range []struct{ name, old, edited, want string }{
		{"CRLF", "red\r\nblue\r\n", "red\ngreen\nblue\n", "red\r\ngreen\r\nblue\r\n"},
		{"mixed", "a\r\nb\nc\r\nd\n e\r\n", "a\nb\nC\nd\n e\n", "a\r\nb\nC\r\nd\n e\r\n"},
		{"CRLF from the author", "a\nb\n", "a\r\nB\r\n", "a\nB\n"},
		{"append without a final newline", "a\r\nb", "a\nb\nc", "a\r\nb\r\nc"},
		{"a stray CR is data", "s = \"a\rb\"\n\n", "t = \"a\nb\"\n\n", "t = \"a\rb\"\n\n"},
		{"a blank line after a stray CR", "a\rb\n\n", "a\n\nb\n\n", "a\r\r\nb\n\n"},
		{"legacy bytes as JSON gave them", "caf\xe9\nn=1\n", "caf\uFFFD\nn=2\n", "caf\xe9\nn=2\n"},
		{"legacy bytes on the edited line", "caf\xe9=1\n", "caf\xe9=2\n", "caf\xe9=2\n"},
	} {
		if got, err := Restore(c.old, c.edited); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
	if _, err := Restore("caf\xe9=1\n", "caf\uFFFD=2\n"); !errors.Is(err, ErrLossy) {
		t.Errorf("overwriting a legacy byte: %v", err)
	}
}

func TestReplace(t *testing.T) {
	for _, c := range []struct {
		name, text, old, new string
		all                  bool
		want, fails          string
	}{
		{name: "ends in mid-line", text: "a()\n// sum of rows\n", old: "a()\n// sum", new: "b()\n// total", want: "b()\n// total of rows\n"},
		{name: "repeated", text: "n++\nlog()\nn++\n", old: "n++", new: "n--", fails: "lines 1, 3"},
		{name: "repeated, all", text: "n++\nlog()\nn++\n", old: "n++", new: "n--", all: true, want: "n--\nlog()\nn--\n"},
		{name: "overlapping itself", text: "aaa", old: "aa", new: "b", fails: "2 places"},
		{name: "line endings", text: "a\r\nb\r\n", old: "a\nb", new: "c", want: "c\n"},
		{name: "newline that the file lacks", text: "a\nb", old: "b\n", new: "c\n", want: "a\nc"},
		{name: "trailing space that was not quoted stays", text: "a  \nb\t\nc\n", old: "a\nb\nc", new: "a\nB\nc", want: "a  \nB\t\nc\n"},
		{name: "trailing space in a part of a line", text: "x = f(a, \n  b) + 1\n", old: "f(a,\n  b)", new: "f(a,\n  c)",
			want: "x = f(a, \n  c) + 1\n"},
		{name: "exact wins over loose", text: "a \nb\na\nb\n", old: "a\nb", new: "c", want: "a \nb\nc\n"},
		{name: "loosely repeated", text: "a \nb\na\t\nb\n", old: "a\nb", new: "c", fails: "lines 1, 3"},
		{name: "deeper", text: "    if a:\n        b\n", old: "if a:\n    b\n", new: "if a:\n    b\n\n    c\n",
			want: "    if a:\n        b\n\n        c\n"},
		{name: "shallower", text: "a\n  b\n", old: "    a\n      b", new: "    a\n      c", want: "a\n  c\n"},
		{name: "spaces for tabs", text: "\tif a {\n\t\tb()\n\t}\n", old: "    if a {\n        b()",
			new: "    if a {\n        for {\n            b()\n        }", want: "\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\t}\n"},
		{name: "two spaces for tabs", text: "\tb()\n", old: "  b()", new: "  if a {\n    b()\n  }", want: "\tif a {\n\t\tb()\n\t}\n"},
		{name: "tabs for spaces", text: "  a\n    b\n", old: "\ta\n\t\tb", new: "\ta\n\t\tc", want: "  a\n    c\n"},
		{name: "alignment after tabs", text: "\t\tf(a,\n\t\t     b)\n", old: "\tf(a,\n\t     b)", new: "\tf(a,\n\t     c)",
			want: "\t\tf(a,\n\t\t     c)\n"},
		{name: "uneven indent", text: "if a:\n    b\nc\n", old: "if a:\n    b\n    c", new: "x", fails: "At line 3 you wrote:     c"},
		{name: "replacement cannot follow the shift", text: "a\nb\n", old: "    a\n    b", new: "    a\nc", fails: "not found"},
		{name: "punctuation is kept", text: "say “hi” – now\nit’s 1 o’clock\n", old: "say \"hi\" - now\nit's 1 o'clock",
			new: "say \"hi\" - now\nit's 2 o'clock", want: "say “hi” – now\nit’s 2 o’clock\n"},
		{name: "punctuation in a part of a line", text: "é: it’s 1.\n", old: "it's 1", new: "it's 2", want: "é: it’s 2.\n"},
		{name: "legacy bytes", text: "caf\xe9 = 1\n", old: "caf\uFFFD = 1", new: "caf\uFFFD = 2", want: "caf\xe9 = 2\n"},
		{name: "never by similarity", text: "func a() {\n\tsave(1)\n}\n", old: "func a() {\n\tsave(2)\n}", new: "", fails: "2\t\tsave(1)"},
		{name: "nearest by words", text: "a\nlimit := maximum(5)\n", old: "limit = maximum(6)", new: "", fails: "2\tlimit := maximum(5)"},
		{name: "nothing near", text: "a\n", old: "zzz", new: "", fails: "no line is like it"},
		{name: "only space", text: "a\n\nb\n", old: "  \n", new: "x", fails: "not found"},
		{name: "lines that are all alike", text: strings.Repeat("a\n", 1<<16), old: strings.Repeat("  a\n", 1000), new: "b",
			fails: "too many places"},
		{name: "explosion", text: strings.Repeat("a", 1<<16), old: "a", new: strings.Repeat("b", 1<<16), all: true, fails: "MiB"},
	} {
		got, _, err := Replace(c.text, c.old, c.new, c.all)
		if c.fails != "" && (err == nil || !strings.Contains(err.Error(), c.fails)) || c.fails == "" && (err != nil || got != c.want) {
			t.Errorf("%s: got %q, %v; want %q%s", c.name, got, err, c.want, c.fails)
		}
	}
}

func TestALooseMatchOfALongLineTakesLittleMemory(t *testing.T) {
	found, quoted := strings.Repeat("“x” ", 100_000), strings.Repeat(`"x" `, 100_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, _, err := Replace(found+"old "+found+".", quoted+"old "+quoted+".", quoted+"new "+quoted+".", false)
	runtime.ReadMemStats(&after)
	if err != nil || got != found+"new "+found+"." {
		t.Fatalf("got %.40q, %v", got, err)
	}
	if times := (after.TotalAlloc - before.TotalAlloc) / uint64(len(got)); times > 20 {
		t.Errorf("allocated %d times the line", times)
	}
}

func TestPlaceholder(t *testing.T) {
	old := "func a() {}\n" + strings.Repeat("func b() {}\n", 9)
	for line, want := range map[string]bool{
		"// ...other functions as before":      true,
		"# ... existing code ...":              true,
		"/* rest of the file unchanged */":     true,
		"<!-- the rest of the page -->":        true,
		"  // …":                               true,
		"{/* remaining items omitted */}":      true,
		"// b was removed: nothing called it.": false,
		"// Other callers use a.":              false,
		"f(a, ...rest)":                        false,
		"  ...rest,":                           false,
		"...":                                  false,
	} {
		if _, got := Placeholder(old, "func a() {}\n"+line+"\n"); got != want {
			t.Errorf("%q: got %t", line, got)
		}
		if _, got := Placeholder(old, old+line+"\n"); got {
			t.Errorf("%q was refused in a file that grew", line)
		}
	}
}

func TestMerge(t *testing.T) {
	const conflict = "!"
	for _, c := range []struct{ name, base, changed, now, want string }{
		{"typed above", "abc", "aBc", "xabc", "xaBc"},
		{"typed on both neighbours", "abc", "aBc", "AbC", "ABC"},
		{"inserted on both sides", "abc", "aBc", "axbyc", "axByc"},
		{"neighbour deleted", "abc", "aBc", "bc", "Bc"},
		{"same line", "abc", "aBc", "axc", conflict},
		{"line deleted", "abc", "aBc", "ac", conflict},
		{"typed inside", "abcd", "aXd", "abycd", conflict},
		{"same change", "abc", "aBc", "xaBc", "xaBc"},
		{"same insertion", "ac", "abc", "xabcy", "xabcy"},
		{"same deletion", "abcd", "acd", "acdy", "acdy"},
		{"a reworded line is not a deleted one", "abc", "ac", "axc", conflict},
		{"both insert at one point", "ac", "abc", "axc", "axbc"},
		{"insertion into a rewritten block", "abcd", "abXcd", "ayd", conflict},
		{"insertion of a line like its neighbour", "a}b", "a}}b", "xa}b", "xa}}b"},
		{"lookalike block deleted", "fr} gr} h", "fr} gR} h", "fr} h", conflict},
		{"lookalike block added", "fr} h", "fR} h", "fr} gr} h", "fR} gr} h"},
		{"block with the same head deleted", "@fr} @gs} ", "#fr} @gs} ", "@gs} ", conflict},
	} {
		got, ok := Merge(lines(c.base), lines(c.changed), lines(c.now))
		if ok != (c.want != conflict) || ok && got != lines(c.want) {
			t.Errorf("%s: got %q, %t; want %q", c.name, got, ok, c.want)
		}
	}
	for _, c := range []struct{ name, base, changed, now, want string }{
		{"the editor added a final newline", "a\nb", "a\nB", "a\nb\n", "a\nB\n"},
		{"and the change appends", "a", "a\nb", "a\n", "a\nb\n"},
		{"both add it, and lines", "a\ne", "a\ne\nf\n", "a\ne\n", "a\ne\nf\n"},
		{"both add it, after typing", "a\nb\ne", "a\nb\nE\n", "A\nb\ne\n", "A\nb\nE\n"},
		{"both add it, and lines, after typing", "a\ne", "a\ne\nf\n", "A\ne\n", "A\ne\nf\n"},
		{"converted to CRLF", "a\nb\n", "a\nx\nb\n", "a\r\nb\r\n", "a\r\nx\r\nb\r\n"},
	} {
		if got, _ := Merge(c.base, c.changed, c.now); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestDiffKeepsScatteredChangesApart(t *testing.T) {
	for name, line := range map[string]func(int) string{
		"distinct lines": func(i int) string { return fmt.Sprint(i) },
		"repeated lines": func(i int) string { return fmt.Sprint(i % 7) },
	} {
		var a, b []string
		for i := range 10_000 {
			a, b = append(a, line(i)), append(b, line(i))
			if i%10 == 5 {
				b[i] = "changed"
			}
		}
		changed := 0
		for _, c := range Diff(AsLines(a), AsLines(b)) {
			changed += c.AEnd - c.A
		}
		if changed > 1100 {
			t.Errorf("%s: 1,000 changed lines became %d", name, changed)
		}
	}
}

// checkTexts holds what must be true of any three texts.
func checkTexts(t *testing.T, base, changed, now string) {
	t.Helper()
	if s, enc := Decode([]byte(base)); !bytes.Equal(enc.Encode(s), []byte(base)) || Join(Split(base)) != base {
		t.Fatalf("%q does not survive decoding and splitting", base)
	}
	a, b := Split(base), Split(changed)
	var sites []Site
	for i, c := range Diff(a, b) {
		if i > 0 && c.A <= sites[i-1].end() {
			t.Fatalf("Diff(%q, %q) has changes that touch", base, changed)
		}
		sites = append(sites, Site{c.A, a[c.A:c.AEnd], b[c.B:c.BEnd]})
	}
	if !Same(Switch(a, sites), b) {
		t.Fatalf("Diff(%q, %q) does not lead there", base, changed)
	}
	checkEdits(t, base, changed)
	checkTrack(t, base, changed, now, sites)
}

func checkEdits(t *testing.T, base, changed string) {
	t.Helper()
	edited, edits := base, Edits(base, changed)
	for i, e := range slices.Backward(edits) {
		if i > 0 && e.Start <= edits[i-1].End {
			t.Fatalf("Edits(%q, %q) touch", base, changed)
		}
		edited = edited[:e.Start] + e.New + edited[e.End:]
	}
	if edited != changed {
		t.Fatalf("Edits(%q, %q) give %q", base, changed, edited)
	}
	if restored, err := Restore(base, LF(changed)); err == nil && Valid(LF(restored)) != Valid(LF(changed)) {
		t.Fatalf("Restore(%q, %q) = %q", base, changed, restored)
	}
}

func checkTrack(t *testing.T, base, changed, now string, sites []Site) {
	t.Helper()
	current, end := Split(now), 0
	for i, p := range Track(Split(base), sites, current) {
		want := sites[i].Have
		if p.Switched {
			want = sites[i].Other
		}
		if p.Lost {
			continue
		}
		if p.Line < end || !Same(current[p.Line:p.End], want) {
			t.Fatalf("Track(%q, %q, %q) misplaces site %d", base, changed, now, i)
		}
		end = p.End
	}
	if got, ok := Merge(base, changed, changed); !ok || LF(got) != LF(changed) && len(sites) == 1 {
		t.Fatalf("Merge(%q, %q) into its own result gives %q, %t", base, changed, got, ok)
	}
}

func TestRandomTexts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a\n", "b\n", "c\n", "d\n", "}\n", "\n", "\n", "a\r\n", "\r", "e", "\xe9\n"}
	random := func() string {
		var b strings.Builder
		for range rng.IntN(14) {
			b.WriteString(pieces[rng.IntN(len(pieces))])
		}
		return b.String()
	}
	for range 10_000 {
		checkTexts(t, random(), random(), random())
	}
}

// With distinct lines a merge has one right answer, which is known line by line.
func TestMergeOfDisjointEditsKeepsBoth(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		var base, ours, theirs, want string
		for i := range 12 {
			line := fmt.Sprintf("line %d\n", i)
			switch base += line; rng.IntN(6) {
			case 0:
				edit := strings.Repeat("our "+line, rng.IntN(3))
				ours, theirs, want = ours+edit, theirs+line, want+edit
			case 1:
				edit := strings.Repeat("their "+line, rng.IntN(3))
				ours, theirs, want = ours+line, theirs+edit, want+edit
			default:
				ours, theirs, want = ours+line, theirs+line, want+line
			}
		}
		if got, ok := Merge(base, ours, theirs); !ok || got != want {
			t.Fatalf("ours:\n%stheirs:\n%sgot %t:\n%s", ours, theirs, ok, got)
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nB\nc", "x\r\na\r\nb\r\n")
	f.Add("\xff\xfea\x00", "\r\r\n", "\n\n\n")
	f.Fuzz(checkTexts)
}

func FuzzReplace(f *testing.F) {
	f.Add("\tit’s a\n\t\tb \n", "  it's a\n    b\n", "  c\n")
	f.Add("x caf\xe9 \ny z", "caf\uFFFD\ny", "q")
	f.Fuzz(func(t *testing.T, s, old, replacement string) {
		got, n, err := Replace(s, old, replacement, true)
		if old != "" && strings.Contains(LF(s), LF(old)) && got != strings.ReplaceAll(LF(s), LF(old), LF(replacement)) {
			t.Fatalf("an exact match gave %q, %v", got, err)
		}
		if (err == nil) != (n > 0) {
			t.Fatalf("%d places and %v", n, err)
		}
		if same, _, err := Replace(s, old, old, true); err == nil && same != LF(s) {
			t.Fatalf("replacing %q by itself gave %q", old, same)
		}
	})
}
