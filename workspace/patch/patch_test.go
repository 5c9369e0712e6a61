package patch

import (
	"fmt"
	"strings"
	"testing"
)

func FuzzPatch(f *testing.F) {
	f.Add("diff --git a/f b/g\nrename from f\nrename to g\n--- a/f\n+++ b/g\n@@ -1,2 +1,2 @@\n a\n-b\n\\ No newline at end of file\n+c\n",
		"a\nb")
	f.Add("*** Begin Patch\n*** Update File: f\n@@ a\n-\tb\n+c\n\n d\n*** End of File\n*** Add File: g\n+x\n*** End Patch\n", "a\n  b\n\nd\n")
	f.Fuzz(func(t *testing.T, patch, text string) {
		files, _ := Parse(patch)
		for _, file := range files {
			edited, err := file.Apply(text)
			grown := 0
			for _, h := range file.hunks {
				grown += len(h.new) - len(h.old)
			}
			// Give or take the final newline, the patch says how many lines there are to be.
			if off := strings.Count(edited, "\n") - strings.Count(text, "\n") - grown; err == nil && (off < -1 || off > 1) {
				t.Fatalf("%q became %q", text, edited)
			}
		}
	})
}

// anchored returns a text of n functions, a patch with an anchored hunk for each, and its result.
func anchored(t testing.TB, n int, anchor, body string) (before string, patch File, after string) {
	var a, p, b strings.Builder
	p.WriteString("*** Update File: f\n")
	for i := range n {
		number := strings.NewReplacer("#", fmt.Sprint(i))
		a.WriteString(number.Replace("func f#() {\n\t" + body + "\n}\n"))
		p.WriteString(number.Replace("@@ " + anchor + "\n-\t" + body + "\n+\tnew#\n"))
		b.WriteString(number.Replace("func f#() {\n\tnew#\n}\n"))
	}
	files, err := Parse(p.String())
	if err != nil {
		t.Fatal(err)
	}
	return a.String(), files[0], b.String()
}

func TestManyAnchorsAreFoundAsFewAre(t *testing.T) {
	for anchor, body := range map[string]string{"f#(": "same", "missing#": "old#", "func": "old#"} {
		before, patch, want := anchored(t, 3*scansBeforeIndex, anchor, body)
		if got, err := patch.Apply(before); err != nil || got != want {
			t.Errorf("with the anchor %q: %v", anchor, err)
		}
	}
}

// BenchmarkMissingAnchors shows whether ten times the hunks take ten times as long.
func BenchmarkMissingAnchors(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("hunks=", n), func(b *testing.B) {
			before, patch, _ := anchored(b, n, "missing#", "old#")
			for b.Loop() {
				if _, err := patch.Apply(before); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
