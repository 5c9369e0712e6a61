package langserver

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/workspace/proposal"
)

// A contest sets the verdict against a language's batch tool, on a real project.
type contest struct {
	language string
	project  string // the folder, or empty if none was given
	batch    []string
	// failure matches an error in the batch tool's output, and captures its file and message.
	failure *regexp.Regexp
	// stopsEarly says that the batch tool leaves out the dependents of what fails.
	stopsEarly bool
	// function matches a top-level function, and captures its name and the place of its first parameter.
	function           *regexp.Regexp
	parameter, comment string
	good, bad          string // declarations, with %d for a number
}

func contests() []contest {
	return []contest{{
		language: "go", project: testenv.Root(), batch: []string{"go", "vet", "./..."}, stopsEarly: true,
		failure:   regexp.MustCompile(`(?m)^(?:vet: )?(?:\./)?(\S+\.go):\d+:\d+: (.*)`),
		function:  regexp.MustCompile(`(?m)^func ([A-Za-z]\w*)\(()\w+ \S`),
		parameter: "seeded chan int, ", comment: "// Seeded.\n",
		good: "func seeded%d() int { return 1 }\n", bad: "func seeded%d() int { return \"\" }\n",
	}, {
		language: "typescript", project: os.Getenv("PILLION_BENCH_TYPESCRIPT"), batch: []string{"tsc", "--noEmit", "--pretty", "false"},
		failure:   regexp.MustCompile(`(?m)^(\S+)\(\d+,\d+\): error (TS\d+)`),
		function:  regexp.MustCompile(`(?m)^export function (\w+)(?:<[^(\n]*>)?\(()`),
		parameter: "seeded: symbol, ", comment: "// Seeded.\n",
		good: "export const seeded%d: number = 1;\n", bad: "export const seeded%d: number = \"\";\n",
	}, {
		language: "python", project: os.Getenv("PILLION_BENCH_PYTHON"), batch: []string{"ty", "check", "--output-format", "concise"},
		failure:   regexp.MustCompile(`(?m)^(\S+):\d+:\d+: error(\[\S+\])`),
		function:  regexp.MustCompile(`(?m)^def (\w+)\(()`),
		parameter: "seeded: bytes, ", comment: "# Seeded.\n",
		good: "seeded%d: int = 1\n", bad: "seeded%d: int = \"\"\n",
	}}
}

// edit returns the nth edit of a text that has a function. Odd ones try to break something.
func (c contest) edit(random *rand.Rand, n int, text string) string {
	functions := c.function.FindAllStringSubmatchIndex(text, -1)
	at := functions[random.IntN(len(functions))]
	insert := func(offset int, s string) string { return text[:offset] + s + text[offset:] }
	if n%2 == 0 {
		return []string{insert(at[0], c.comment), text + "\n" + fmt.Sprintf(c.good, n)}[random.IntN(2)]
	}
	return []string{insert(at[3], "Seeded"), insert(at[4], c.parameter), text + "\n" + fmt.Sprintf(c.bad, n)}[random.IntN(3)]
}

// errorsIn runs the batch tool, and counts its errors by file and message.
func (c contest) errorsIn(dir string) map[[2]string]int {
	cmd := exec.Command(c.batch[0], c.batch[1:]...)
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	counts := map[[2]string]int{}
	for _, m := range c.failure.FindAllStringSubmatch(withoutRoot(dir, string(out)), -1) {
		counts[[2]string{m[1], m[2]}]++
	}
	return counts
}

// readProject returns a project's files, without hidden folders and dependencies.
func readProject(b testing.TB, dir string) files {
	content := files{}
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != dir && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() || entry.Name() == ".git" {
			return err
		}
		data, err := os.ReadFile(path)
		rel, _ := relativeTo(dir, path)
		content[rel] = string(data)
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return content
}

// TestSeededEdits makes seeded edits, half of them meant to break something, and
// fails where the verdict and the batch tool disagree. It stops early rather than time
// out, and logs how many edits it made. It runs only when asked:
//
//	PILLION_SEEDED_EDITS=200 PILLION_BENCH_TYPESCRIPT=DIR PILLION_BENCH_PYTHON=DIR go test ./engines/langserver -run Seeded -v -timeout 2h
func TestSeededEdits(t *testing.T) {
	edits := number(os.Getenv("PILLION_SEEDED_EDITS"))
	if edits == 0 {
		t.Skip("PILLION_SEEDED_EDITS gives no number")
	}
	for _, c := range contests() {
		t.Run(c.language, func(t *testing.T) {
			deadline, limited := t.Deadline()
			t.Log(c.run(t, func(n int) bool { return n == 0 || n < edits && (!limited || time.Until(deadline) > 2*time.Minute) }))
		})
	}
}

// BenchmarkVerdict times the verdict of a warm server and the batch tool, after each of those edits.
func BenchmarkVerdict(b *testing.B) {
	for _, c := range contests() {
		b.Run(c.language, func(b *testing.B) {
			for unit, value := range c.run(b, func(int) bool { return b.Loop() }) {
				b.ReportMetric(value, unit)
			}
		})
	}
}

// run makes edits for as long as goOn holds, and returns its measurements by their unit.
func (c contest) run(b testing.TB, goOn func(n int) bool) map[string]float64 {
	if c.project == "" {
		b.Skip("PILLION_BENCH_" + strings.ToUpper(c.language) + " names no project")
	}
	testenv.Need(b, c.batch[0])
	content := readProject(b, c.project)
	r, copied := newRig(b, content, nil), testenv.TempDir(b)
	testenv.WriteFiles(b, copied, content)
	editable := slices.DeleteFunc(slices.Sorted(maps.Keys(content)), func(file string) bool {
		l := languageOf(builtIn(), file)
		// The batch tool passes over Go files that are for another system.
		forOthers := strings.Contains(content[file], "//go:build") || strings.Contains(file, "_windows") || strings.Contains(file, "_darwin")
		return l == nil || l.name != c.language || forOthers || isOutsideGoBuild(file) || !c.function.MatchString(content[file])
	})
	old := c.errorsIn(copied)
	start := time.Now()
	r.diagnose(files{editable[0]: content[editable[0]] + "\n" + fmt.Sprintf(c.bad, 0)})
	cold := time.Since(start)

	random := rand.New(rand.NewPCG(15, 1))
	var ours, theirs []time.Duration
	broken := 0
	for n := 0; goOn(n); n++ {
		file := editable[random.IntN(len(editable))]
		edit := files{file: c.edit(random, n, content[file])}
		start := time.Now()
		verdict := r.diagnose(edit)
		ours = append(ours, time.Since(start))

		testenv.WriteFiles(b, copied, edit)
		start = time.Now()
		now := c.errorsIn(copied)
		theirs = append(theirs, time.Since(start))
		testenv.WriteFiles(b, copied, files{file: content[file]})

		if !c.agree(verdict, old, now) {
			b.Errorf("edit %d of %s: the verdict is %+v\nthe batch tool adds errors to %v", n, file, verdict, filesWithMore(old, now))
		}
		broken += min(len(verdict.Errors), 1)
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	median, batch := ours[len(ours)/2], theirs[len(theirs)/2]
	return map[string]float64{
		"ns/op": 0, "edits": float64(len(ours)), "breaking": float64(broken), "cold-ms": float64(cold.Milliseconds()),
		"ms": float64(median.Milliseconds()), "p90-ms": float64(ours[len(ours)*9/10].Milliseconds()),
		"batch-ms": float64(batch.Milliseconds()), "x-batch": float64(median) / float64(batch),
	}
}

func filesWithMore(old, now map[[2]string]int) map[string]bool {
	more := map[string]bool{}
	for key, count := range now {
		if count > old[key] {
			more[key[0]] = true
		}
	}
	return more
}

// agree reports whether a verdict has errors in just the files to which the batch tool adds some.
func (c contest) agree(verdict *proposal.Diagnostics, old, now map[[2]string]int) bool {
	want, got := filesWithMore(old, now), map[string]bool{}
	for _, e := range verdict.Errors {
		got[e.Path] = true
	}
	if c.stopsEarly && len(want) > 0 {
		maps.DeleteFunc(got, func(file string, _ bool) bool { return !want[file] })
	}
	return len(verdict.Unchecked) == 0 && maps.Equal(got, want)
}
