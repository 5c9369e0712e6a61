//go:build unix

package editors_test

import (
	"path/filepath"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// A stockEditor is worked with nothing but code actions. It starts with
// client.go open.
type stockEditor interface {
	edit(file string)
	// goTo puts the cursor on the first line that holds text.
	goTo(text string)
	// pick runs the code action whose title matches, once it is offered.
	pick(title string)
	// inReview waits for the review diff to be the current file.
	inReview()
	appendToFirstLine(text string)
	save()
}

var comment = [2]string{"// Get downloads", "// pillion: add retries\n// Get downloads"}

func commentedProject() map[string]string { return edited(project(), "client.go", comment) }

// tellStockStory is the main job with no plugin: a comment is the prompt, the
// user types on while the agent works, then accepts two hunks, rejects one and
// undoes one.
func tellStockStory(w *world, open func() stockEditor) {
	edits, release := llmtest.Held(llmtest.Calls(
		replace("client.go", getEdit),
		replace("notes.md", notesEdit),
		lastReplace("client.go", attemptsEdit, "Retry failed requests"),
	))
	model := llmtest.New(w.t, edits)
	w.writeHome(".config/pillion/config.yml", model.Config())
	w.provideAs("pillion", testenv.Binary(w.t))
	e := open()

	e.goTo("pillion: add")
	e.pick(`Run: add retries`)
	wantIn(w.t, model.Wait(1).Body, "add retries")
	e.appendToFirstLine(" " + typed)
	release()
	e.goTo("return http.Get(url)")
	e.pick(`Review in the diff`)
	e.inReview()
	w.saved(e.save, edited(commentedProject(), "client.go", typing))

	// Each step is saved before the next, which also waits for it.
	want := edited(project(), "client.go", typing, getEdit)
	e.goTo("return retry(")
	e.pick(`Accept hunk`)
	w.saved(e.save, want)

	e.goTo("Three tries.")
	e.pick(`Accept hunk`)
	want = edited(want, "notes.md", notesEdit)
	w.saved(e.save, want)

	e.goTo("Attempts = 3")
	e.pick(`Reject hunk`)

	e.goTo("return retry(")
	e.pick(`Undo hunk`)
	w.saved(e.save, edited(want, "client.go", [2]string{getEdit[1], getEdit[0]}))

	// All that is left is the undone hunk, not the rejected one.
	e.pick(`Accept all`)
	w.saved(e.save, want)
}

var typo = [2]string{"http.Get(url)", "http.Got(url)"}

func brokenProject() map[string]string { return edited(project(), "client.go", typo) }

// tellGoplsStory has pillion fix what real gopls, running beside it, reports.
func tellGoplsStory(w *world, name string, open func() stockEditor) {
	w.provide("gopls")
	w.provide("go")
	// Go's own telemetry process would outlive the test.
	w.run(filepath.Join(w.bin, "go"), "telemetry", "off")
	w.env = append(w.env, "GOPROXY=off", "GOTOOLCHAIN=local", "CGO_ENABLED=0")
	model := llmtest.New(w.t, llmtest.Calls(lastReplace("client.go", [2]string{typo[1], typo[0]}, "Fix a typo")))
	w.writeHome(".config/pillion/config.yml", model.Config())
	w.pillion("setup", name)
	e := open()

	e.goTo("Got(url)")
	e.pick(`Fix: undefined`)
	wantIn(w.t, model.Wait(1).Body, "undefined: http.Got")
	e.pick(`Accept hunk`)
	w.saved(e.save, project())
}
