package lsp_test

import (
	"path/filepath"
	"strings"
	"testing"

	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// elsewhere makes a proposal as another process would, in a folder of the workspace.
func (w *world) elsewhere(folder string, meta proposal.Meta, changed files) string {
	w.t.Helper()
	ws, err := workspace.Open(filepath.Join(w.root, folder), workspace.Options{})
	if err != nil {
		w.t.Fatal(err)
	}
	draft := ws.NewDraft()
	for path, text := range changed {
		if err := draft.Edit(path, func(string) (string, error) { return text, nil }); err != nil {
			w.t.Fatal(err)
		}
	}
	p, err := w.store().Create(draft, meta)
	if err != nil {
		w.t.Fatal(err)
	}
	return p.ID
}

func brokenLine(path string, line int) *proposal.Diagnostics {
	problem := proposal.Problem{Path: path, Line: line, Message: "undefined: x"}
	return &proposal.Diagnostics{State: proposal.HasErrors, By: []string{"gopls"}, Errors: []proposal.Problem{problem}}
}

func TestAProposalOfASubfolderArrivesWhileATurnRuns(t *testing.T) {
	never, _ := llmtest.Held(llmtest.Text("late"))
	w := newWorld(t, files{"sub/a.go": "one\n"}, never)
	e := w.edit(lsptest.Helix(), "sub/a.go")
	e.Status()
	e.Do("pillion.ask", "wait")
	id := w.elsewhere("sub", proposal.Meta{Summary: "From a shell"}, files{"a.go": "two\n"})
	e.Message("proposal ready: From a shell")
	wantEqual(t, "the path", e.Proposal(id).Files[0].Path, "sub/a.go")
	e.Done(e.Do("pillion.accept", id))
	wantIn(t, e.Done(e.Do("pillion.accept", id)).Message, "already accepted")
	wantEqual(t, "the buffer", e.Text("sub/a.go"), "two\n")
}

func TestTheStateHasTheVerdict(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	meta := proposal.Meta{Summary: "Break it", Session: "s1", Incomplete: "it was cancelled", Diagnostics: brokenLine("a.go", 1)}
	id := w.elsewhere(".", meta, files{"a.go": "x\n"})
	e := w.edit(lsptest.VSCode(), "a.go")
	p := e.Proposal(id)
	wantEqual(t, "the verdict", []string{p.Session, p.Incomplete, p.Verdict}, []string{"s1", "it was cancelled", "incomplete, 1 new error"})
	wantEqual(t, "the error's hunk", p.Diagnostics.Errors[0].Hunk, 1)
	wantEqual(t, "a note", p.Notes[1].Tone+" "+p.Notes[1].Text, "bad Diagnostics: 1 new error (gopls)")
	wantEqual(t, "the first action", p.Actions[0].Title, "Accept all")

	var raw struct{ Proposals []object }
	if err := e.Call("workspace/executeCommand", object{"command": "pillion.status"}, &raw); err != nil {
		t.Fatal(err)
	}
	for _, list := range strings.Fields("pictures notes actions sources") {
		if raw.Proposals[0][list] == nil {
			t.Errorf("%s is null", list)
		}
	}
}

func TestEachErrorIsOnItsHunk(t *testing.T) {
	w := newWorld(t, files{"a.go": "one" + gap + "two\n", "caller.go": "call\n"})
	broken := brokenLine("a.go", 12)
	broken.Errors = append(broken.Errors, proposal.Problem{Path: "caller.go", Line: 1, Message: "too few arguments"})
	pictures := []proposal.Picture{{Page: "index.html", Before: filepath.Join(w.home, "b.png"), After: filepath.Join(w.home, "a.png")}}
	w.elsewhere(".", proposal.Meta{Summary: "Break it", Diagnostics: broken, Pictures: pictures}, files{"a.go": "1" + gap + "2\nx\n"})
	e := w.edit(lsptest.Helix(), "a.go")
	inSource := e.Diagnostic("a.go", "Hunk 2 of 2 adds an error: a.go:12: undefined: x")
	wantEqual(t, "the source's marker", []int{inSource.Severity, inSource.Range.Start.Line}, []int{2, 10})
	wantEqual(t, "the other hunk's", e.Diagnostic("a.go", "Hunk 1").Severity, 3)

	e.Do("pillion.review")
	diff := e.Shown().Path
	wantIn(t, e.Text(diff), "# Diagnostics: 2 new errors (gopls)", "undefined: x (hunk 2)", "index.html before: file://")
	inDiff := e.Diagnostic(diff, "undefined: x")
	wantEqual(t, "the diff's marker", []int{inDiff.Severity, inDiff.Range.Start.Line}, []int{1, e.Select(diff, "+x").Start.Line})
	wantEqual(t, "an error in no hunk", e.Diagnostic(diff, "caller.go:1: too few arguments").Range.Start.Line, 0)

	e.Pick(diff, e.Cursor(diff, "# Proposal"), "Look at index.html before")
	wantEqual(t, "the picture", e.Shown().Path, pictures[0].Before)
}
