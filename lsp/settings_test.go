package lsp_test

import (
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

func TestSettingsReload(t *testing.T) {
	held, release := llmtest.Held(llmtest.Calls(replace("a.go", "one", "two")))
	w := newWorld(t, files{"a.go": "one\n"}, held, llmtest.Text("still works"))
	e := w.edit(lsptest.Helix(), "a.go")
	job := e.Do("pillion.ask", "go")
	w.model.Wait(1)

	w.configure("review-mode: never\nactions: [{title: Fresh, prompt: x}]\n")
	e.Message("settings reloaded")
	e.Offered("a.go", e.Select("a.go", "one"), "Fresh")
	release()
	e.Proposal(e.Done(job).Proposal, "pending") // it kept the review mode that it began with

	w.configure("review-mode: sometimes\n")
	wantIn(t, e.Message("keeping the last good settings"), "config.yml:")
	e.Offered("a.go", e.Select("a.go", "one"), "Fresh")
	e.Done(e.Do("pillion.ask", "again"))

	w.configure("")
	testenv.WriteFiles(t, w.root, files{".pillion.yml": "actions: [{title: Of the project, prompt: x}]\n"})
	e.Offered("a.go", e.Select("a.go", "one"), "Of the project")
}

func TestMistakesAreMarkedAsTheyAreTyped(t *testing.T) {
	w := newWorld(t, files{".pillion.yml": "check: make\n", "config.yml": "reviw-mode: auto\n"})
	e := w.edit(lsptest.VSCode(), w.configFile(), ".pillion.yml", "config.yml")
	e.Splice(w.configFile(), 0, 0, "# é\nreviw-mode: auto\n")
	if d := e.Diagnostic(w.configFile(), "review-mode"); d.Severity != 2 || d.Range.Start.Line != 1 {
		t.Errorf("an unknown key is shown as %+v", d)
	}
	e.Type(w.configFile(), "reviw-mode: auto", "review-mode: sometimes")
	if d := e.Diagnostic(w.configFile(), "sometimes"); d.Severity != 1 {
		t.Errorf("a bad value is shown as %+v", d)
	}
	e.Type(w.configFile(), "sometimes", "always")
	e.Await("the mistake to go", func() bool { return e.Diagnostics(w.configFile()) == nil })

	e.Type(".pillion.yml", "check: make", "review-mode: never")
	e.Diagnostic(".pillion.yml", "review-mode")
	wantEqual(t, "diagnostics of another program's config.yml", len(e.Diagnostics("config.yml")), 0)
}

func TestSettingsThatWereNeverUsableFailJobs(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"}, llmtest.Text("fine"))
	w.configure("review-mode: [\n")
	e := w.edit(lsptest.Neovim(), "a.go")
	failed(t, e, e.Do("pillion.ask", "go"), "config.yml")
	e.Offered("a.go", e.Select("a.go", "one"), "Explain")
	w.configure("")
	e.Message("settings reloaded")
	e.Done(e.Do("pillion.ask", "go"))
}
