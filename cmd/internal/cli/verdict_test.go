//go:build unix

package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/workspace/proposal"
)

var sumModule = map[string]string{
	"go.mod":     "module m\n\ngo 1.22\n",
	"lib/lib.go": "package lib\n\nfunc Add(a, b int) int { return a + b }\n",
	"main.go":    "package main\n\nimport \"m/lib\"\n\nfunc main() { println(lib.Add(1, 2)) }\n",
}

// newCompilingUser returns a user who has diagnostics on, and a program that the test needs.
func newCompilingUser(t testing.TB, program string, files map[string]string) *user {
	testenv.Need(t, program)
	u := newUser(t, files)
	u.env = append(append(u.env, testenv.GoEnv(t)...), "PILLION_DIAGNOSTICS=on")
	return u
}

const patiently = "diagnostics-timeout: 5m\n"

var (
	thirdParameter = finalEdit("lib/lib.go", "a, b int", "a, b, c int")
	thirdArgument  = finalEdit("main.go", "1, 2", "1, 2, 3")
)

type diagnosedTurn struct {
	Requests int
	Answer   string
	Proposal struct {
		Files       []struct{ Path string }
		Diagnostics *proposal.Diagnostics
	}
}

func (u *user) askDiagnosed(prompt string) (result diagnosedTurn) {
	u.t.Helper()
	u.run("ask", "--propose", "--json", prompt).ok().decode(&result)
	return result
}

func wantVerdict(t testing.TB, d *proposal.Diagnostics, want string) {
	t.Helper()
	got := "none"
	if d != nil {
		got = fmt.Sprint(d.State, " by ", strings.Join(d.By, ", "))
		for _, e := range d.Errors {
			got += fmt.Sprintf(" %s:%d", e.Path, e.Line)
		}
	}
	if got != want {
		t.Errorf("the verdict is %q, want %q: %+v", got, want, d)
	}
}

func TestABrokenCallerGoesBackToTheModel(t *testing.T) {
	u := newCompilingUser(t, "gopls", sumModule)
	model := u.model(patiently, thirdParameter, thirdArgument)
	result := u.askDiagnosed("add a parameter in lib/lib.go")
	wantVerdict(t, result.Proposal.Diagnostics, "clean by gopls")
	wantIn(t, model.Requests()[1].Last().Text, "main.go:5: not enough arguments", "println(lib.Add(1, 2))")
	u.wantTree(sumModule)

	// The user takes half of it, in each of the ways that there are.
	const broken = "ithout hunk 2, main.go:5 no longer compiles: not enough arguments"
	wantIn(t, u.run("proposal", "accept", "--hunk", "1").ok().stdout, broken)
	u.run("proposal", "undo").ok()
	u.run("proposal", "check", "--hunk", "1").exits(1, broken)
	wantIn(t, u.run("proposal", "accept", "--hunk", "1").ok().stdout, "ithout hunk 2, main.go:5 still does not compile")
	u.run("proposal", "undo").ok()
	u.run("proposal", "check").ok()
	var decision struct {
		Verdict  string
		Proposal struct{ Diagnostics *proposal.Diagnostics }
	}
	u.run("proposal", "reject", "--hunk", "2", "--json").ok().decode(&decision)
	wantIn(t, decision.Verdict, broken)
	wantVerdict(t, decision.Proposal.Diagnostics, "errors by gopls main.go:5")
	if decision.Proposal.Diagnostics.Stale {
		t.Error("the new verdict is stale")
	}
}

func TestWhatErrorsCostInRequests(t *testing.T) {
	edit := func(old, text string) llmtest.Reply { return finalEdit("a.json", old, text) }
	halfway := llmtest.Calls(llmtest.Call("fs_replace", map[string]any{"path": "a.json", "old_text": "1", "new_text": "[1"}))
	for name, c := range map[string]struct {
		settings string
		replies  []llmtest.Reply
		want     string
	}{
		"a clean edit":     {"", []llmtest.Reply{edit("1", "2")}, "clean by json"},
		"a half-made edit": {"", []llmtest.Reply{halfway, edit("[1", "[1]")}, "clean by json"},
		"it is meant":      {"", []llmtest.Reply{edit("1", "x"), llmtest.Text("That is meant.")}, "errors by json a.json:1"},
		"no retries":       {"check-retries: 0", []llmtest.Reply{edit("1", "x")}, "errors by json a.json:1"},
		"retries run out":  {"", []llmtest.Reply{edit("1", "x"), edit("x", "y"), edit("y", "z")}, "errors by json a.json:1"},
		"prose":            {"", []llmtest.Reply{finalEdit("a.md", "one", "{")}, "none"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newCompilingUser(t, "go", map[string]string{"a.json": `{"a": 1}`, "a.md": "one\n"})
			model := u.model(c.settings, c.replies...)
			result := u.askDiagnosed("edit it")
			wantVerdict(t, result.Proposal.Diagnostics, c.want)
			if result.Requests != len(c.replies) {
				t.Errorf("%d requests, want %d", result.Requests, len(c.replies))
			}
			if slices.Contains(model.Requests()[0].ToolNames(), "code_find") {
				t.Error("code_find is offered where there is no code")
			}
		})
	}
}

func TestWithoutReviewErrorsAreAppliedAndNamed(t *testing.T) {
	u := newCompilingUser(t, "go", map[string]string{"a.json": `{"a": 1}`})
	u.model("check-retries: 0", finalEdit("a.json", "1", "x"))
	o := u.run("ask", "--review-mode", "never", "--json", "break it").ok()
	var result diagnosedTurn
	o.decode(&result)
	wantVerdict(t, result.Proposal.Diagnostics, "errors by json a.json:1")
	wantIn(t, o.stderr, "a.json:1: invalid character 'x'")
	u.wantTree(map[string]string{"a.json": `{"a": x}`})
}

func TestAStagedCommandIsCompiled(t *testing.T) {
	eachShadow(t, sumModule, func(t *testing.T, u *user) {
		u.env = append(append(u.env, testenv.GoEnv(t)...), "PILLION_DIAGNOSTICS=on")
		u.configure(patiently + "language-servers: {go: {command: go}}")
		var result diagnosedTurn
		u.run("stage", "--json", "--", "sed", "-i.tmp", "s/a, b int/a, b, c int/", "lib/lib.go").decode(&result)
		wantVerdict(t, result.Proposal.Diagnostics, "errors by go vet main.go:5")
	})
}

func TestARenameAcrossFiftyFilesIsOneRequest(t *testing.T) {
	files := maps.Clone(sumModule)
	for i := range 48 {
		files[fmt.Sprintf("use%d.go", i)] = "package main\n\nimport \"m/lib\"\n\nvar _ = lib.Add\n"
	}
	u := newCompilingUser(t, "gopls", files)
	symbol := map[string]any{"path": "lib/lib.go", "line": 3, "symbol": "Add"}
	rename := map[string]any{"new_name": "Sum", "final": "Rename Add"}
	maps.Copy(rename, symbol)
	model := u.model(patiently, llmtest.Calls(llmtest.Call("code_rename", rename)))
	result := u.askDiagnosed("rename Add to Sum")
	wantVerdict(t, result.Proposal.Diagnostics, "clean by gopls")
	if result.Requests != 1 || len(result.Proposal.Files) != 50 {
		t.Errorf("%d requests for %d files", result.Requests, len(result.Proposal.Files))
	}

	model.Add(llmtest.Calls(llmtest.Call("code_find", symbol)), llmtest.Text("Many."))
	u.run("ask", "who calls Add?").ok()
	wantIn(t, model.Requests()[2].Body, "func Add(a int, b int) int", "49 references", "main.go:5: func main()")
}

func TestImportsFollowTheAgentsMove(t *testing.T) {
	u := newCompilingUser(t, "tsc", map[string]string{
		"tsconfig.json": `{"compilerOptions": {"module": "preserve", "lib": ["es5"]}}`,
		"one.ts":        "export const one = 1;\n",
		"main.ts":       "export { one } from \"./one\";\n",
	})
	patch := "*** Begin Patch\n*** Update File: one.ts\n*** Move to: lib/one.ts\n*** End Patch"
	u.model(patiently, llmtest.Calls(llmtest.Call("fs_apply_patch", map[string]any{"patch": patch, "final": "Move it"})))
	wantVerdict(t, u.askDiagnosed("move one.ts to lib").Proposal.Diagnostics, "clean by tsc")
	u.run("proposal", "accept").ok()
	wantIn(t, tree(t, u.dir)["main.ts"], `"./lib/one"`)
}

func TestRunningTheTestsOnceAndKeepingThem(t *testing.T) {
	u := newCompilingUser(t, "go", sumModule)
	u.model(patiently+"language-servers: {go: {command: off}}", finalEdit("main.go", "1, 2", "2, 1"), finalEdit("main.go", "1, 2", "3, 4"))
	u.run("ask", "--propose", "swap them").ok("--tests")
	u.run("proposal", "check", "--tests").ok("go test ./...", "--keep")
	u.wantTree(sumModule)
	u.run("proposal", "check", "--keep").ok()
	wantIn(t, tree(t, u.dir)[".pillion.yml"], "check: go test ./...")

	var result struct{ Proposal proposal.Proposal }
	u.run("ask", "--propose", "--json", "change them").ok().decode(&result)
	if c := result.Proposal.Check; c == nil || c.Outcome != proposal.Passed {
		t.Errorf("the kept check gave %+v", c)
	}
}

func TestDoctorSaysWhatCompilesEachLanguage(t *testing.T) {
	u := newCompilingUser(t, "go", nil)
	u.configure("language-servers: {go: {command: go}, zig: {command: no-such-zls}}")
	o := u.run("doctor")
	wantIn(t, o.stdout, "Languages", "go vet", "install no-such-zls")
}

func TestPythonCallersAreFoundInEveryLayout(t *testing.T) {
	const sums, manifest = "def add(a: int, b: int) -> int:\n    return a + b\n", "[project]\nname = \"p\"\nversion = \"1\"\n"
	calls := func(module string) string { return "from " + module + " import add\n\nadd(1, 2)\n" }
	for name, c := range map[string]struct {
		changed string
		files   map[string]string
		want    string // the first error's place, or "" for a file that is not checked
	}{
		"src": {"src/core/sums.py", map[string]string{"pyproject.toml": manifest, "tests/t.py": calls("core.sums")}, "tests/t.py:3"},
		"src in a subfolder": {"api/src/core/sums.py", map[string]string{
			"api/pyproject.toml": manifest, "api/src/core/__init__.py": "", "api/tests/t.py": calls("core.sums"),
		}, "api/tests/t.py:3"},
		"two packages": {"libs/a/core/sums.py", map[string]string{
			"pyrightconfig.json": "{}", "libs/a/setup.py": "from setuptools import setup\n", "libs/a/core/__init__.py": "",
			"libs/a/tests/__init__.py": "", "b/tests/__init__.py": "", "b/setup.py": "", "b/app.py": calls("core.sums"),
		}, "b/app.py:3"},
		"a shared namespace": {"a/src/acme/core/sums.py", map[string]string{
			"a/pyproject.toml": manifest, "a/src/acme/core/__init__.py": "from .sums import add as add\n",
			"b/pyproject.toml": manifest, "b/src/acme/app/__init__.py": calls("acme.core"),
		}, "b/src/acme/app/__init__.py:3"},
		"one name in two packages": {"b/sums.py", map[string]string{
			"a/pyproject.toml": manifest, "a/sums.py": sums, "a/use.py": calls("sums"), "b/pyproject.toml": manifest, "b/use.py": calls("sums"),
		}, "b/use.py:3"},
		"a path that only the running code sets": {"lib/core/sums.py", map[string]string{"tools/use.py": calls("core.sums")}, ""},
	} {
		for _, server := range []string{"ty", "pyright"} {
			t.Run(name+"/"+server, func(t *testing.T) {
				files := maps.Clone(c.files)
				files[c.changed] = sums
				u := newCompilingUser(t, server, files)
				u.model(patiently+"check-retries: 0\nlanguage-servers: {python: {command: "+server+"}}",
					finalEdit(c.changed, "b: int)", "b: int, c: int)"))
				want := "errors by " + server + " " + c.want
				if c.want == "" {
					want = "unchecked by " + server
				}
				wantVerdict(t, u.askDiagnosed("add a parameter").Proposal.Diagnostics, want)
			})
		}
	}
}

func TestAFailureThatIsRepairedIsShownOnStderr(t *testing.T) {
	u := newCompilingUser(t, "go", map[string]string{"a.json": `{"a": 1}`})
	edit := func(old, text string) llmtest.Reply { return finalEdit("a.json", old, text) }
	u.model("check: grep -q 3 a.json", edit("1", "x"), edit("x", "2"), edit("2", "3"), edit("3", "y"), edit("y", "33"))
	stderr := u.run("ask", "-N", "edit it").ok("✗ compile: a.json:1: invalid character 'x'", "✗ check: grep -q 3 a.json · failed").stderr
	wantEqual(t, "failures", strings.Count(stderr, "✗"), 2)
	wantNotIn(t, u.run("ask", "-N", "--hide-tool-status", "again").ok().stderr, "✗")
}
