package fit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/workspace/text"
)

type example struct{ name, file, old, request, reply, want string }

// examples reads testdata. There, "=== file NAME" gives the file for the cases below it, and
// each case has a request, a reply, and the changes that are wanted.
func examples(t testing.TB) (all []example) {
	names, _ := filepath.Glob("testdata/*.txt")
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		var e example
		for _, section := range strings.Split("\n"+strings.TrimSuffix(string(data), "\n"), "\n=== ")[1:] {
			title, body, _ := strings.Cut(section+"\n", "\n")
			if file, ok := strings.CutPrefix(title, "file "); ok {
				e.file, e.old = file, body
				continue
			}
			e.name = e.file + "/" + title
			e.request, body, _ = strings.Cut(body, "\n--- reply\n")
			e.reply, e.want, _ = strings.Cut(body, "--- changes\n")
			all = append(all, e)
		}
	}
	if len(all) == 0 {
		t.Fatal("no examples")
	}
	return all
}

func changes(before, after string) (diff string) {
	a, b := text.Split(before), text.Split(after)
	for _, c := range text.Diff(a, b) {
		diff += fmt.Sprintf("@%d\n", c.A+1)
		for _, l := range a[c.A:c.AEnd] {
			diff += "-" + l.Text + "\n"
		}
		for _, l := range b[c.B:c.BEnd] {
			diff += "+" + l.Text + "\n"
		}
	}
	return diff
}

func TestReplies(t *testing.T) {
	for _, e := range examples(t) {
		result, err := Code(e.file, e.old, e.reply, Request{Text: e.request})
		got := changes(e.old, result.Text)
		if len(result.Slips) > 0 {
			got += "slips: " + strings.Join(result.Slips, " ") + "\n"
		}
		if err != nil {
			got += "error: " + err.Error() + "\n"
		}
		if got != e.want {
			t.Errorf("%s: got\n%swant\n%s", e.name, got, e.want)
		}
	}
}

// A random module, and a reply that changes one of its functions, leaves some out and re-spaces the rest.
func TestOnlyTheEditArrives(t *testing.T) {
	forms := map[string]string{
		"m.py": "# About %[1]s.\ndef %[1]s(a, b):\n\tif a > b:\n\t\treturn 'x'\n\treturn a + %[2]d\n",
		"m.go": "// About %[1]s.\nfunc %[1]s(a, b int) int {\n\tif a > b {\n\t\treturn 0\n\t}\n\treturn a + %[2]d\n}\n",
		"m.js": "// About %[1]s.\nfunction %[1]s(a, b) {\n\tif (a > b) {\n\t\treturn 'x';\n\t}\n\treturn a + %[2]d;\n}\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range 300 {
		file, level, theirLevel := pick("m.py", "m.go", "m.js"), pick("\t", "  ", "    "), pick("\t", "  ", "    ")
		count := 1 + random.IntN(5)
		edited := random.IntN(count)
		var old, want, reply []string
		for i := range count {
			function := func(n int) string { return fmt.Sprintf(forms[file], fmt.Sprint("f", i), n) }
			next := function(i)
			if i == edited {
				next = function(99)
			}
			old, want = append(old, function(i)), append(want, next)
			if random.IntN(2) == 0 {
				_, next, _ = strings.Cut(next, "\n")
			}
			if i == edited || random.IntN(2) == 0 {
				reply = append(reply, strings.NewReplacer(" > ", pick(">", "  > "), "'", pick("'", `"`), "\t", theirLevel).Replace(next))
			}
		}
		random.Shuffle(len(reply), func(i, j int) { reply[i], reply[j] = reply[j], reply[i] })
		whole := func(functions []string) string { return strings.ReplaceAll(strings.Join(functions, "\n"), "\t", level) }
		code := strings.Join(reply, pick("", "\n", "\n\n"))
		result, err := Code(file, whole(old), code, Request{Text: pick("add 99 instead", fmt.Sprint("fix f", edited))})
		if diff := cmp.Diff(whole(want), result.Text); diff != "" || err != nil {
			t.Fatalf("%v\n%s\nfrom the reply:\n%s", err, diff, code)
		}
	}
}

// Real code that comes back as it is, or in part, changes nothing.
func TestAnEchoChangesNothing(t *testing.T) {
	sources, _ := filepath.Glob("../*.go")
	files := map[string]string{}
	for _, name := range sources[:min(len(sources), 8)] {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(data)
	}
	for _, e := range examples(t) {
		files[e.file] = e.old
	}
	for name, old := range files {
		echoes := []string{old}
		for _, d := range Definitions(name, old) {
			echoes = append(echoes, strings.Join(strings.SplitAfter(old, "\n")[d.First-1:d.Last], ""))
		}
		for _, echo := range echoes[:min(len(echoes), 6)] {
			result, err := Code(name, old, echo, Request{Text: "improve it"})
			if err != nil || result.Text != old {
				t.Errorf("%s: %v\n%s", name, err, changes(old, result.Text))
			}
		}
	}
}

// Whatever lines a reply is made of, the file keeps its definitions.
func TestNoReplyDeletesADefinition(t *testing.T) {
	all := examples(t)
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		e := all[random.IntN(len(all))]
		pool := strings.SplitAfter(e.old+e.reply+all[random.IntN(len(all))].reply, "\n")
		var reply string
		for range random.IntN(5) {
			from := random.IntN(len(pool))
			reply += strings.Join(pool[from:min(from+1+random.IntN(6), len(pool))], "")
		}
		wantKept(t, e.file, e.old, reply)
		_, _ = Code(e.file, e.old, reply[:random.IntN(len(reply)+1)], Request{Text: e.request}) // cut anywhere, it must not panic
	}
}

func FuzzCode(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.file, e.old, e.reply, e.request)
	}
	f.Fuzz(func(_ *testing.T, file, old, reply, request string) {
		_, _ = Code(file, old, reply, Request{Text: request}) // it must not panic
		Request{Text: request}.Excerpt(file, old, 40)
		for _, b := range Blocks(reply) {
			b.Split([]File{{file, old}, {"other.py", "def one():\n    pass\n"}})
		}
	})
}

func wantKept(t *testing.T, file, old, reply string) {
	result, _ := Code(file, old, reply, Request{Text: "improve it"})
	for _, d := range Definitions(file, old) {
		if !slices.Contains(words(result.Text), d.Name) {
			t.Fatalf("%s is lost to the reply:\n%s", d.Name, reply)
		}
	}
}

func TestWhichFileABlockIsFor(t *testing.T) {
	files := []File{{"a.py", "def one():\n    pass\n"}, {"lib/b.py", "def two():\n    pass\n"}, {"c.go", "package c\n"}, {"new.py", ""}}
	for reply, want := range map[string]int{
		"```python\ndef two():\n    return 2\n```":            1,
		"In **b.py**:\n\n```python\ndef three(): pass\n```":   1,
		"```python\n# lib/b.py\ndef one(): pass\n```":         1,
		"<file path=\"a.py\">\n1\tdef two(): pass\n</file>":   0,
		"```\ndef three(): pass\n```":                         3,
		"Here are the tests for a.py:\n```\nimport a\n```":    3,
		"```go\nfunc one() {}\n```":                           2,
		"Run a.py:\n```bash\npython a.py\n```":                -1,
		"def one():\n    return 1\n\nThis now returns a one.": 0,
		"Sure! Here it is:\n\ndef two():\n    return 2":       1,
		"```diff\n def two():\n-    pass\n+    return 2\n```": 1,
	} {
		if blocks := Blocks(reply); len(blocks) != 1 || blocks[0].Target(files) != want {
			t.Errorf("%q gave %+v, want one block for file %d", reply, blocks, want)
		}
	}
}

func TestAnExcerptCutsNoDefinition(t *testing.T) {
	const one, two = "def one():\n    return 1\n", "def two():\n    a = 2\n    return a\n"
	if got := (Request{Text: "fix two"}).Excerpt("a.py", one+two, 10); got != two {
		t.Errorf("got %q", got)
	}
	if got := (Request{Text: "fix it"}).Excerpt("a.py", one+two, len(one+two)-3); !strings.HasPrefix(got, one+"[") {
		t.Errorf("got %q", got)
	}
}

func TestAFileKeepsItsMarkAndItsLackOfAFinalNewline(t *testing.T) {
	const old = text.BOM + "def one():\n\treturn 1"
	result, err := Code("a.py", old, "def one():\n    return 2\n", Request{Text: "fix one"})
	if want := text.BOM + "def one():\n\treturn 2"; result.Text != want || err != nil {
		t.Errorf("got %q and %v, want %q", result.Text, err, want)
	}
}
