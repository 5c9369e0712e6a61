package lsp_test

import (
	"path/filepath"
	"strings"
	"testing"

	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

func TestAskReviewAccept(t *testing.T) {
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		t.Run("minimal", func(t *testing.T) { mainStory(t, profile) })
		t.Run("recorded", func(t *testing.T) { mainStory(t, profile.Recorded(t)) })
	})
}

// mainStory writes a comment, keeps typing while the agent edits two files,
// accepts two hunks in the diff, rejects one and undoes one, with nothing but
// code actions.
func mainStory(t *testing.T, profile lsptest.Profile) {
	const fetch = "package web\n\nfunc Fetch() { get() }" + gap + "const timeout = 5\n"
	const config = "\ufeffpackage web\r\n\r\nvar retries = 0\r\n"
	reply, release := llmtest.Held(llmtest.Calls(
		replace("config.go", "retries = 0", "retries = 3"),
		replace("fetch.go", "{ get() }", "{\n\tretry(get)\n}"),
		replace("fetch.go", "timeout = 5", "timeout = 50"),
	))
	w := newWorld(t, files{"fetch.go": fetch, "config.go": config}, reply)
	e := w.edit(profile, "fetch.go")

	e.Type("fetch.go", "func Fetch", "// pillion: add retries\nfunc Fetch")
	menu := e.Actions("fetch.go", e.Cursor("fetch.go", "add retries"))
	wantEqual(t, "the menu", lsptest.Titles(menu), []string{"Run: add retries"})
	job := e.Do(menu[0].Command.Command, menu[0].Command.Arguments...)
	wantIn(t, w.model.Wait(1).Last().Text, "// pillion: add retries", "func Fetch")

	e.Type("fetch.go", "package web\n", "// Package web fetches.\npackage web\n")
	e.Await("the marker to follow the comment", func() bool { return e.Diagnostic("fetch.go", "Working: add retries").Range.Start.Line == 3 })
	wantEqual(t, "the menu", lsptest.Titles(e.Actions("fetch.go", e.Cursor("fetch.go", "add retries"))), []string{"Cancel: add retries"})
	e.Await("progress", func() bool { return e.OpenProgress() == 1 })
	release()
	id := e.Done(job).Proposal
	e.Message("proposal ready")
	wantEqual(t, "progress still open", e.OpenProgress(), 0)
	wantEqual(t, "documents opened unasked", len(lsptest.Received[object](e, "window/showDocument")), 0)
	wantIn(t, e.Diagnostic("fetch.go", "Proposal ready").Message, "3 hunks in 2 files")
	w.wantTree(files{"fetch.go": fetch, "config.go": config})

	wantIn(t, e.Actions("fetch.go", e.Cursor("fetch.go", "add retries"))[0].Title, "Review")
	e.Pick("fetch.go", e.Cursor("fetch.go", "add retries"), "Review")
	diff := e.Shown().Path
	if filepath.Ext(diff) != ".diff" || strings.HasPrefix(diff, w.root) {
		t.Errorf("the review is at %s", diff)
	}
	e.Done(e.Pick(diff, e.Cursor(diff, "+var retries = 3"), "Accept hunk 1"))
	e.Done(e.Pick(diff, e.Cursor(diff, "retry(get)"), "Accept hunk 2"))
	e.Done(e.Pick(diff, e.Cursor(diff, "timeout = 50"), "Reject hunk 3"))
	e.Proposal(id, "accepted", "accepted", "rejected")
	wantEqual(t, "the line of a hunk's state", e.Diagnostic(diff, "Hunk 3: rejected").Range.Start.Line,
		e.Select(diff, " @@ hunk 3").Start.Line)
	e.SaveAll()
	accepted := "// Package web fetches.\npackage web\n\nfunc Fetch() {\n\tretry(get)\n}" + gap + "const timeout = 5\n"
	w.wantTree(files{"fetch.go": accepted, "config.go": strings.Replace(config, "0", "3", 1)})
	e.Await("the markers to go", func() bool { return e.Diagnostics("fetch.go") == nil })

	e.Done(e.Pick("config.go", e.Cursor("config.go", "retries"), "Undo hunk 1"))
	e.Proposal(id, "pending", "accepted", "rejected")
	e.SaveAll()
	w.wantTree(files{"fetch.go": accepted, "config.go": config})
	wantEqual(t, "model requests", len(w.model.Requests()), 1)
}
