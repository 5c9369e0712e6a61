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
			return e.Diagnostic("a.go", "Proposal ready").Range.Start.Line == at.Start.Line &&
				strings.Contains(e.Actions("a.go", at)[0].Title, "Review")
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

// reviewOfThree opens the diff of a proposal with three hunks in one file.
func reviewOfThree(t *testing.T) (w *world, e *lsptest.Editor, diff string) {
	w = newWorld(t, files{"a.go": "one" + gap + "two" + gap + "three\n"})
	e = w.edit(lsptest.Helix(), "a.go")
	e.Do("pillion.review", w.propose(e, replace("a.go", "one", "1"), replace("a.go", "two", "2"), replace("a.go", "three", "3 ")))
	return w, e, e.Shown().Path
}

func TestAHunkIsAcceptedAsItWasEditedInTheDiff(t *testing.T) {
	for name, c := range map[string]struct{ old, new, want string }{
		"rewritten":      {"+2", "+22", "22"},
		"extended":       {"+2\n", "+2\npillion: no part of it\n+3\n", "2\n3"},
		"a line is kept": {"-two", " two", "two\n2"},
	} {
		t.Run(name, func(t *testing.T) {
			_, e, diff := reviewOfThree(t)
			e.Type(diff, "+3 \n", "+3\n") // a trim is no edit
			e.Type(diff, "+1\n", "+11\n")
			e.Type(diff, c.old, c.new)
			e.Done(e.Pick(diff, e.Cursor(diff, " @@ hunk 2"), "Accept your edit of hunk 2"))
			wantEqual(t, "the buffer", e.Text("a.go"), "one"+gap+c.want+gap+"three\n")

			next := e.Shown().Path
			wantIn(t, e.Text(next), "revision 3", "+11\n")
			e.Done(e.Do("pillion.accept", object{"uri": lsptest.URI(next)}))
			wantEqual(t, "the buffer", e.Text("a.go"), "11"+gap+c.want+gap+"3 \n")
		})
	}
}

func TestAHunkThatWasSpoiledInTheDiffIsNotAccepted(t *testing.T) {
	for name, edit := range map[string][2]string{"an old line": {"-two", "-too"}, "its heading": {" @@ hunk 2", ""}} {
		t.Run(name, func(t *testing.T) {
			_, e, diff := reviewOfThree(t)
			shown := e.Text(diff)
			e.Type(diff, edit[0], edit[1])
			refused(t, e, "hunk", "pillion.accept")
			refused(t, e, "hunk", "pillion.accept", 2)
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

func TestCommentsOnHunksAreOneRefinement(t *testing.T) {
	w, e, diff := reviewOfThree(t)
	e.Type(diff, "+1\n", "+1\npillion: spell it out\n")
	e.Type(diff, "+3 \n", "+3 \npillion: no trailing space\n")
	w.model.Add(llmtest.Calls(replace("a.go", "3 \n", "3\n")))
	job := e.Done(e.Pick(diff, e.Cursor(diff, "+2"), "Send 2 comments as one refinement"))
	wantIn(t, w.model.Wait(2).Last().Text, "On hunk 1: spell it out", "On hunk 3: no trailing space")
	wantEqual(t, "the revision", e.Proposal(job.Proposal).Revision, 2)
}

func TestARefinementBuildsOnWhatWasEditedInTheDiff(t *testing.T) {
	w, e, diff := reviewOfThree(t)
	e.Type(diff, "+1\n", "+11\n")
	e.Type(diff, "+2\n", "+22\npillion: no trailing space below\n")
	w.model.Add(llmtest.Calls(replace("a.go", "3 \n", "3\n")))
	e.Done(e.Pick(diff, e.Cursor(diff, "pillion: no"), "Refine the proposal"))
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "the buffer", e.Text("a.go"), "11"+gap+"22"+gap+"3\n")
}

func TestARejectionIsTakenBack(t *testing.T) {
	_, e, diff := reviewOfThree(t)
	id := e.Done(e.Pick(diff, e.Cursor(diff, "+2"), "Reject hunk 2")).Proposal
	e.Proposal(id, "pending", "rejected", "pending")
	e.Done(e.Pick(diff, e.Cursor(diff, "+2"), "Take back the rejection of hunk 2"))
	e.Proposal(id, "pending", "pending", "pending")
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
