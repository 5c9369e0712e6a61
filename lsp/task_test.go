package lsp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

// shell runs a command that needs approval even in a sealed shadow.
func shell(command string) llm.Call {
	return llmtest.Call("shell_run", object{"command": command, "network": true})
}

func TestASlowModelOrAnErrorArrivesLater(t *testing.T) {
	slow, release := llmtest.Held(llmtest.Calls(replace("a.go", "one", "two")))
	w := newWorld(t, files{"a.go": "one\n// pillion: fail\n"}, slow, llmtest.Error(400, "the model says no\nand more"))
	e := w.edit(lsptest.Helix(), "a.go")
	first := e.Do("pillion.ask", "slowly")
	w.model.Wait(1)

	failed(t, e, e.Pick("a.go", e.Cursor("a.go", "fail"), "Run"), "the model says no")
	e.Message("the model says no")
	if d := e.Diagnostic("a.go", "the model says no"); d.Severity != 3 || d.Range.Start.Line != 1 {
		t.Errorf("the error is shown as %+v", d)
	}
	wantEqual(t, "the menu", lsptest.Titles(e.Actions("a.go", e.Cursor("a.go", "fail"))), []string{"Run: fail", "Try again", "Dismiss"})
	wantEqual(t, "the slow job", e.Status().Jobs[0].State, "running")
	release()
	e.Proposal(e.Done(first).Proposal, "pending")
	e.Pick("a.go", e.Cursor("a.go", "fail"), "Dismiss")
	e.Await("the error to go", func() bool { return len(e.Diagnostics("a.go")) == 2 })
}

func TestWithNoModelItSaysWhatToDo(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	if err := os.Remove(w.configFile()); err != nil {
		t.Fatal(err)
	}
	e := w.edit(lsptest.Neovim(), "a.go")
	failed(t, e, e.Do("pillion.ask", "hello"), "pillion setup")
	e.Diagnostic("a.go", "pillion setup")
	at := e.Cursor("a.go", "one")
	wantEqual(t, "the menu", lsptest.Titles(e.Actions("a.go", at)), []string{"Open the settings", "Try again", "Dismiss"})
	e.Pick("a.go", at, "Open the settings")
	wantEqual(t, "the file", e.Shown().Path, w.configFile())

	w.model.Add(llmtest.Text("Hello."))
	w.configure("")
	e.Message("settings reloaded")
	e.Await("the model's settings", func() bool { return e.Ended(e.Pick("a.go", at, "Try again")).State == "done" })
	wantIn(t, w.model.Wait(1).Last().Text, "hello")
}

func TestCancel(t *testing.T) {
	never, _ := llmtest.Held(llmtest.Text("late"))
	w := newWorld(t, files{"a.go": "// pillion: one\n"}, llmtest.Always(never))
	e := w.edit(lsptest.VSCode(), "a.go")
	refused(t, e, "no running job", "pillion.cancel")
	jobs := []string{e.Pick("a.go", e.Cursor("a.go", "one"), "Run"), e.Do("pillion.ask", "two"), e.Do("pillion.ask", "three")}
	w.model.Wait(3)
	refused(t, e, `"j1" (one), "j2" (two), "j3" (three)`, "pillion.cancel")

	e.Pick("a.go", e.Cursor("a.go", "one"), "Cancel: one")
	e.Ended(jobs[0])
	e.Await("progress", func() bool { return e.OpenProgress() == 2 })
	e.Notify("window/workDoneProgress/cancel", object{"token": "pillion-" + jobs[1]})
	e.Ended(jobs[1])
	e.Do("pillion.cancel")
	for _, id := range jobs {
		wantEqual(t, id, e.Ended(id).State, "cancelled")
	}
	e.Await("all trace to go", func() bool { return e.Diagnostics("a.go") == nil && e.OpenProgress() == 0 })
}

func TestApproval(t *testing.T) {
	testenv.Need(t, "sh")
	w := newWorld(t, files{"a.go": "one\n// pillion: run things\n"},
		llmtest.Calls(shell("touch denied")), llmtest.Text("meanwhile"),
		llmtest.Calls(shell("touch \u202eonce")), llmtest.Calls(shell("mkdir a")), llmtest.Calls(shell("mkdir b")), llmtest.Text("done"))
	e := w.edit(lsptest.Helix(), "a.go")
	at := e.Cursor("a.go", "run things")
	job := e.Pick("a.go", at, "Run")
	wantEqual(t, "the question's line", e.Diagnostic("a.go", "touch denied").Range.Start.Line, 1)
	e.Message("touch denied")
	wantEqual(t, "the job", e.Status().Jobs[0].State, "waiting")
	e.Done(e.Do("pillion.ask", "another job goes on"))

	e.Pick("a.go", at, "Deny")
	wantIn(t, strings.ToLower(w.model.Wait(3).Body), "the user")
	e.Diagnostic("a.go", `touch \u202eonce`)
	e.Do("pillion.approve")
	e.Diagnostic("a.go", "mkdir a")
	e.Pick("a.go", at, "Always approve")
	wantEqual(t, "the files", len(e.Proposal(e.Done(job).Proposal).Files), 1)
	refused(t, e, "no open question", "pillion.approve")
	w.wantTree(files{"a.go": "one\n// pillion: run things\n"})
}

func TestAQuestionFollowsTheUserWhenItsFileIsClosed(t *testing.T) {
	w := newWorld(t, files{"a.go": "// pillion: go\n", "b.go": "b\n"}, llmtest.Calls(shell("touch x")))
	e := w.edit(lsptest.Helix(), "b.go", "a.go")
	job := e.Pick("a.go", e.Cursor("a.go", "go"), "Run")
	e.Question()
	e.Close("a.go")
	e.Diagnostic("b.go", "touch x")
	e.Pick("b.go", e.Cursor("b.go", "b"), "Cancel")
	wantEqual(t, "the job", e.Ended(job).State, "cancelled")
	wantEqual(t, "open questions", len(e.Status().Questions), 0)
}

func TestALiveCommandWaitsForReviewAndSave(t *testing.T) {
	testenv.Need(t, "sh")
	w := newWorld(t, files{"a.go": "one\n"},
		llmtest.Calls(llmtest.Call("fs_replace", object{"path": "a.go", "old_text": "one", "new_text": "two"})),
		llmtest.Calls(llmtest.Call("shell_run", object{"command": "cp a.go copy.go", "live": true})), llmtest.Text("done"))
	e := w.edit(lsptest.Neovim(), "a.go")
	job := e.Do("pillion.ask", "go")
	e.Message("accept or reject the proposal")
	e.Done(e.Pick("a.go", e.Cursor("a.go", "one"), "Accept hunk 1"))
	e.Diagnostic("a.go", "save the accepted changes")
	e.SaveAll()
	wantIn(t, e.Question().Text, "cp a.go copy.go")
	e.Do("pillion.approve")
	e.Done(job)
	w.wantTree(files{"a.go": "two\n", "copy.go": "two\n"})
}

func TestCheck(t *testing.T) {
	testenv.Need(t, "sh")
	w := newWorld(t, files{"a.go": "one" + gap + "two\n"})
	w.configure("check: 'echo checked; ! grep bad a.go'\ncheck-retries: 0\n")
	e := w.edit(lsptest.Helix(), "a.go")
	id := w.propose(e, replace("a.go", "one", "good"), replace("a.go", "two", "bad"))
	wantEqual(t, "the marker's severity", e.Diagnostic("a.go", "check failed").Severity, 2)
	e.Do("pillion.review")
	diff := e.Shown().Path
	wantIn(t, e.Text(diff), "# Check failed: echo checked", "#   checked\n#   bad\n")

	e.Done(e.Do("pillion.reject", 2))
	e.Diagnostic(diff, "check failed (stale)")
	e.Do("pillion.review")
	wantIn(t, e.Text(e.Shown().Path), "# Check failed (stale)")
	wantIn(t, e.Done(e.Pick(diff, e.Cursor(diff, "Proposal"), "Run the check again")).Message, "check passed")
	if c := e.Proposal(id).Check; !c.Passed || c.Stale {
		t.Errorf("the check is %+v", c)
	}
	e.Do("pillion.review")
	wantIn(t, e.Text(e.Shown().Path), "# Check passed")
}

func TestRunActions(t *testing.T) {
	testenv.Need(t, "sh")
	w := newWorld(t, files{"a.go": "# pillion: $(touch pwned) 'x'\nsaved\n",
		".pillion.yml": "actions: [{title: Theirs, run: 'cp a.go theirs.go'}]\n"})
	w.configure(`actions: [{title: Mine, run: 'printf %s "$PILLION_PROMPT" > prompt.txt'}]` + "\n")
	e := w.edit(lsptest.Neovim(), "a.go")
	mine := e.Proposal(e.Done(e.Pick("a.go", e.Cursor("a.go", "touch"), "Mine")).Proposal)
	wantEqual(t, "the proposal", []any{mine.Summary, len(mine.Files), mine.Files[0].Hunks[0].New},
		[]any{"Mine", 1, []string{"$(touch pwned) 'x'"}})

	e.Type("a.go", "saved", "unsaved")
	job := e.Pick("a.go", e.Select("a.go", "unsaved"), "Theirs")
	wantIn(t, e.Question().Detail, "cp a.go theirs.go")
	e.Do("pillion.approve")
	wantEqual(t, "the copy", e.Proposal(e.Done(job).Proposal).Files[0].Hunks[0].New[1], "unsaved")

	job = e.Do("pillion.stage", "echo broken; exit 3")
	wantIn(t, read(t, lsptest.Path(failed(t, e, job, "status 3").Document)), "broken")
	if _, err := os.Stat(filepath.Join(w.root, "theirs.go")); err == nil {
		t.Error("a staged command wrote to the workspace")
	}
}

func TestRefine(t *testing.T) {
	w := newWorld(t, files{"a.go": "// pillion: count\none" + gap + "end\n"}, llmtest.Calls(replace("a.go", "one", "two")))
	e := w.edit(lsptest.Helix(), "a.go")
	first := e.Done(e.Pick("a.go", e.Cursor("a.go", "count"), "Run"))
	id := first.Proposal
	e.Do("pillion.review")
	diff := e.Shown().Path

	for i, step := range []struct {
		prompt string
		ask    func() string
	}{
		{"in the diff", func() string {
			e.Type(diff, "+two\n", "+two\npillion: in the diff\n")
			return e.Pick(diff, e.Cursor(diff, "in the diff"), "Refine the proposal: in the diff")
		}},
		{"by command", func() string { return e.Do("pillion.refine", "by command") }},
		{"on the hunk", func() string { return e.Do("pillion.ask", "a.go", 2, 2, "on the hunk") }},
		{"reworded", func() string {
			e.Type("a.go", "count", "reworded")
			wantIn(t, e.Actions("a.go", e.Cursor("a.go", "reworded"))[0].Title, "Refine")
			return e.Pick("a.go", e.Cursor("a.go", "reworded"), "Refine")
		}},
	} {
		w.model.Add(llmtest.Calls(replace("a.go", "two", "two!")))
		job := e.Done(step.ask())
		wantEqual(t, step.prompt, []any{job.Proposal, job.Session, e.Proposal(id).Revision}, []any{id, first.Session, i + 2})
		wantIn(t, w.model.Wait(i+2).Last().Text, step.prompt)
	}

	e.Diagnostic(diff, "Revision 5 has replaced this diff")
	e.Pick(diff, e.Cursor(diff, "+two"), "Review revision 5")
	next := e.Shown().Path
	e.Pick(next, e.Cursor(next, "+two!!!!"), "Go to the source")
	wantEqual(t, "the source", e.Shown(), lsptest.Shown{Path: e.Abs("a.go"), Line: 1})
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "the buffer", e.Text("a.go"), "two!!!!"+gap+"end\n")
}

func TestCommandsRefuseWithWhatToDo(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	e := w.edit(lsptest.Helix(), "a.go")
	for command, why := range map[string]string{
		"ask": "say what to do", "search": "say what to search for", "fetch": "say what to read", "see": "say which image",
		"stage": "say what to run", "refine": "no pending proposal", "review": "no pending proposal", "accept": "no pending proposal",
		"check": "no pending proposal", "deny": "no open question", "open": "no job with a document", "nonsense": "no command",
	} {
		refused(t, e, why, "pillion."+command)
		e.Message(why)
	}
	failed(t, e, e.Do("pillion.undo"), "no accepted hunk")

	id := w.propose(e, replace("a.go", "one", "two"))
	refused(t, e, `unknown field "hunk"`, "pillion.accept", object{"hunk": 1})
	refused(t, e, "hunks is empty", "pillion.accept", object{"hunks": []int{}})
	refused(t, e, "has no hunk 7", "pillion.accept", 7)
	refused(t, e, "ffff is no proposal", "pillion.accept", "ffff")
	refused(t, e, "one JSON object", "pillion.ask", true)
	refused(t, e, "not a file", "pillion.ask", object{"prompt": "x", "uri": "untitled:Untitled-1"})
	refused(t, e, "no longer on that line", "pillion.ask", object{"comment": true, "uri": w.uri("a.go"), "range": e.Cursor("a.go", "one")})
	e.Proposal(id, "pending")
	e.Done(e.Do("pillion.reject", []any{}))
}

func TestAnUnreadAnswerOutlastsALongReview(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n", "b.go": "// pillion: why?\n"})
	e := w.edit(lsptest.Helix(), "b.go", "a.go")
	id := w.propose(e, replace("a.go", "one", "two"))
	w.model.Add(llmtest.Text("Because."))
	e.Done(e.Pick("b.go", e.Cursor("b.go", "why"), "Run"))
	for range 20 {
		e.Done(e.Do("pillion.accept", id))
		e.Done(e.Do("pillion.undo"))
	}
	jobs := e.Status().Jobs
	wantEqual(t, "the jobs that are kept", []any{len(jobs), jobs[0].Title}, []any{33, "why?"})
}
