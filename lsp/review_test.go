package lsp_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

func TestAProposalStaysOnItsComment(t *testing.T) {
	w := newWorld(t, files{"a.go": "top\n// pillion: count\nmid\none\n"}, llmtest.Calls(replace("a.go", "one", "two")))
	e := w.edit(lsptest.Helix(), "a.go")
	onComment := func(when string) {
		e.Await("the marker "+when, func() bool {
			at := e.Cursor("a.go", "count")
			return e.Diagnostic("a.go", "Proposal ready").Range.Start.Line == at.Start.Line && strings.Contains(e.Actions("a.go", at)[0].Title, "Review")
		})
	}
	e.Type("a.go", "top", "un\nsaved\nlines\nabove\ntop")
	e.Done(e.Pick("a.go", e.Cursor("a.go", "count"), "Run"))
	e.Close("a.go")
	e.Open("a.go")
	onComment("after reopening")
	e.Done(e.Do("pillion.accept"))
	e.Done(e.Do("pillion.undo"))
	onComment("after an undo")
	e.Disconnect()
	e = w.edit(lsptest.Helix(), "a.go")
	onComment("after a restart")
}

func TestAMarkerPastTheEndOfAReopenedFileKeepsItsActions(t *testing.T) {
	never, _ := llmtest.Held(llmtest.Text("late"))
	w := newWorld(t, files{"a.go": "one\n"}, never)
	e := w.edit(lsptest.Helix(), "a.go")
	e.Type("a.go", "one", "one\n\n\n// pillion: wait")
	job := e.Pick("a.go", e.Cursor("a.go", "wait"), "Run")
	e.Close("a.go")
	e.Open("a.go")
	e.Pick("a.go", e.Cursor("a.go", "one"), "Cancel")
	wantEqual(t, "the job", e.Ended(job).State, "cancelled")
}

func TestTheDiffOfAnAcceptedProposalWorksAfterARestart(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	e := w.edit(lsptest.Helix(), "a.go")
	e.Do("pillion.review", w.propose(e, replace("a.go", "one", "two")))
	diff := e.Shown().Path
	e.Done(e.Do("pillion.accept"))
	w.awaitDirty(e, 1)
	e.SaveAll()
	w.awaitDirty(e, 0)
	e.Disconnect()
	e = w.edit(lsptest.Helix())
	e.Status()
	e.Open(diff)
	e.Done(e.Pick(diff, e.Cursor(diff, "+two"), "Undo hunk 1"))
	wantEqual(t, "the buffer", e.Text("a.go"), "one\n")
}

func TestAHunkThatWasEditedInTheDiffIsNotAccepted(t *testing.T) {
	for name, edit := range map[string][2]string{"rewritten": {"+2", "+22"}, "extended": {"+2\n", "+2\n+3\n"}, "cut": {" @@ hunk 2", ""}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a.go": "one" + gap + "two" + gap + "three\n"})
			e := w.edit(lsptest.Helix(), "a.go")
			e.Do("pillion.review", w.propose(e, replace("a.go", "one", "1"), replace("a.go", "two", "2"), replace("a.go", "three", "3 ")))
			diff := e.Shown().Path
			shown := e.Text(diff)
			e.Type(diff, "+3 \n", "+3\npillion: neither a trim nor a prompt is an edit\n")
			e.Type(diff, edit[0], edit[1])
			refused(t, e, "in the diff", "pillion.accept")
			refused(t, e, "edit to hunk 2", "pillion.accept", 2)
			e.Done(e.Do("pillion.accept", 3))

			e.SaveAll()
			e.Close(diff)
			e.Do("pillion.review")
			wantEqual(t, "the diff, opened again", e.Text(e.Shown().Path), shown)
			e.Done(e.Do("pillion.accept"))
			wantEqual(t, "the buffer", e.Text("a.go"), "1"+gap+"2"+gap+"3 \n")
		})
	}
}

// Past 68 columns, its own prefix included, Neovim stops at a prompt.
func TestNoMessageAboutAJobInterruptsNeovim(t *testing.T) {
	name := strings.Repeat("猫", 30) + ".go"
	w := newWorld(t, files{name: "one\n"}, llmtest.Error(400, strings.Repeat("no ", 50)), llmtest.Calls(shell("touch "+name)))
	e := w.edit(lsptest.Neovim(), name)
	failed(t, e, e.Do("pillion.ask", "fail"))
	job := e.Do("pillion.ask", "ask me")
	e.Message("approve or deny")
	e.Do("pillion.cancel")
	e.Ended(job)
	e.Done(e.Do("pillion.accept", w.propose(e, replace(name, "one", "two"))))
	e.Message("…; :wa saves")
	for _, m := range lsptest.Received[struct{ Message string }](e, "window/showMessage") {
		if shown := "LSP[pillion][Info] " + m.Message; ansi.StringWidth(shown) > 68 {
			t.Errorf("too wide: %s", shown)
		}
	}
}

func TestWhatAnotherEditorDiscardsIsPendingAgain(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	here, there := w.edit(lsptest.Helix()), w.edit(lsptest.Neovim())
	there.Type("a.go", "one", "typed\n\none")
	w.awaitDirty(there, 1)
	id := w.propose(there, replace("a.go", "one", "two"))
	here.Proposal(id, "pending")
	there.Done(there.Do("pillion.accept"))
	here.Proposal(id, "accepted")
	there.Close("a.go")
	here.Await("the hunk not to be accepted", func() bool { return here.Proposal(id).State == "pending" })
}

func TestDecisionsTakeEffectInTheOrderOfTheKeys(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	e := w.edit(lsptest.Neovim(), "a.go")
	id := w.propose(e, replace("a.go", "one", "two"))
	for range 5 {
		for _, command := range []string{"pillion.accept", "pillion.undo"} {
			e.Notify("workspace/executeCommand", object{"command": command}) // which waits for no reply
		}
	}
	e.Done(e.Do("pillion.reject"))
	e.Proposal(id, "rejected")
	wantEqual(t, "edits sent", len(e.Changes()), 10)
	wantEqual(t, "the buffer", e.Text("a.go"), "one\n")
}
