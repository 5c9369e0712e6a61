package grep

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/workspace"
)

func newWorkspace(t *testing.T, files map[string]string) *workspace.Workspace {
	dir := testenv.TempDir(t)
	testenv.WriteFiles(t, dir, files)
	w, err := workspace.Open(dir, workspace.Options{Buffers: workspace.NewBuffers()})
	must(t, err)
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestGrepAndListSeeTheDraftsView(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		".gitignore": "gen\n", "gen/a.go": "hit\n", "a.go": "no\r\nhit\r\n", "b.txt": "\xef\xbb\xbfhit", "bin": "hit\n\x00",
		"wide":    "\xff\xfeh\x00i\x00t\x00",
		"open.go": "hit on disk\n", "removed.go": "hit\n", "sub/deep/c.go": "hit\n",
		"long": strings.Repeat("é", 1<<19) + "needle" + strings.Repeat("é", 500),
	})
	w.Buffers().Set(workspace.Buffer{Path: w.Abs("open.go"), Text: "\n\nhit\n", Dirty: true})
	d := w.NewDraft()
	must(t, errors.Join(d.Delete("removed.go"), d.Write("new/n.go", "hit\n")))
	for q, want := range map[Query]string{
		{Limit: 9}:                                  "a.go:2 b.txt:1 new/n.go:1 open.go:3 sub/deep/c.go:1 wide:1",
		{Limit: 2}:                                  "a.go:2 b.txt:1 cut",
		{Limit: 2, Glob: "!*.go"}:                   "b.txt:1 wide:1",
		{Limit: 9, Glob: "{a,c}.go"}:                "a.go:2 sub/deep/c.go:1",
		{Limit: 9, Path: "sub", Glob: "deep/*"}:     "sub/deep/c.go:1",
		{Limit: 9, Path: "gen"}:                     "gen/a.go:1",
		{Limit: 9, Path: "new"}:                     "new/n.go:1",
		{Limit: 9, Path: "open.go"}:                 "open.go:3",
		{Limit: 9, Path: "missing"}:                 "missing: file does not exist",
		{Limit: 9, Glob: "[a"}:                      `"[a" is not a valid glob`,
		{Limit: 9, Pattern: `hit\nno`}:              "a search matches one line at a time, so it cannot hold a line break",
		{Limit: 9, Pattern: `\w{1000}\w{1000}\d+x`}: "",
	} {
		if q.Pattern == "" {
			q.Pattern = "^hit$"
		}
		found, err := Search(t.Context(), d, q)
		var got []string
		for _, h := range found.Hits {
			got = append(got, fmt.Sprintf("%s:%d", h.Path, h.Line))
		}
		if found.Cut {
			got = append(got, "cut")
		}
		if err != nil {
			got = append(got, err.Error())
		}
		equal(t, want, strings.Join(got, " "))
	}
	found, err := Search(t.Context(), d, Query{Pattern: "needle", Limit: 1})
	must(t, err)
	equal(t, []Hit{{Path: "long", Line: 1, Text: "…" + strings.Repeat("é", 50) + "needle" + strings.Repeat("é", 97) + "…"}}, found.Hits)

	for dir, want := range map[string]string{".": ".gitignore a.go b.txt bin long new/ open.go sub/ wide", "new": "n.go", "gen": "a.go"} {
		names, err := d.List(dir)
		must(t, err)
		equal(t, want, strings.Join(names, " "))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Search(ctx, d, Query{Pattern: "x"}); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}
}

// checkPattern holds the shortcuts of a pattern to what package regexp says of each line.
func checkPattern(t *testing.T, expr, data string) {
	p, err := compilePattern(expr)
	if err != nil {
		return
	}
	var got, want []string
	for start, end := range p.lines([]byte(data), &scratch{}) {
		got = append(got, data[start:end])
	}
	re := regexp.MustCompile(expr)
	for line := range strings.Lines(data) {
		line = strings.TrimSuffix(line, "\n")
		if re.MatchString(line) {
			want = append(want, line)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %q: got %q, want %q", expr, data, got, want)
	}
}

func TestPatternAgreesWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	random := func(n int, pieces ...string) (s string) {
		for range 1 + rng.IntN(n) {
			s += pieces[rng.IntN(len(pieces))]
		}
		return s
	}
	for range 10_000 {
		checkPattern(t,
			random(6, "a", "b", "ab", "K", "s", "é", "É", "\uFFFD", ".", "*", "+", "?", "|", "(a|bs)", "(?i)", "(?s)", "(?m)", `\b`, `\B`,
				`\w`, `\s`, `\A`, `\z`, `\pL`, "^", "$", "[^a]", "[a-k]", "{2}", "{0,1}", " "),
			random(60, "a", "b", "ab", "A", "B", "k", "K", "\u212A", "s", "ſ", "é", "É", "\xe9", "\xc3", "🙂", " ", "_", "\n", "\n"))
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?i)err(or)?s\b|\d+`, "Errors\nerrſ\n\n12")
	f.Fuzz(checkPattern)
}

// BenchmarkGrep searches Go's own source, beside a run of ripgrep.
func BenchmarkGrep(b *testing.B) {
	rg := testenv.Need(b, "rg")
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	w, err := workspace.Open(filepath.Join(strings.TrimSpace(string(goroot)), "src"), workspace.Options{})
	must(b, err)
	for _, c := range [][2]string{
		{"literal", "ErrShortWrite"},
		{"common-letters", "a tree is not"},
		{"method", `func \(\w+ \*\w+\) ReadFrom\(`},
		{"suffix", `\w+Deadlock\b`},
		{"any-case", `(?i)deadline exceeded`},
		{"alternatives", `FIXME|XXX:|HACK|BUG\(`},
		{"weak-literal", `\b[A-Z]{9}_[0-9]{3}\b`},
		{"no-literal", `[a-z]{12}[A-Z][a-z]{12}`},
	} {
		b.Run(c[0], func(b *testing.B) {
			var baseline time.Duration
			for b.Loop() {
				// No limit, so that both read everything.
				found, err := Search(b.Context(), w.NewDraft(), Query{Pattern: c[1], Limit: 1 << 20})
				must(b, err)
				b.StopTimer()
				start := time.Now()
				out, _ := exec.Command(rg, "--no-config", "--hidden", "-n", "-e", c[1], w.Root()).Output() // exit 1 is no match
				baseline += time.Since(start)
				if want := strings.Count(string(out), "\n"); len(found.Hits) != want {
					b.Errorf("%d hits, and ripgrep has %d", len(found.Hits), want)
				}
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(baseline), "x-ripgrep")
		})
	}
}
