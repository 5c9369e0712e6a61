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
