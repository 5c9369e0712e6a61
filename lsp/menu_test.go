package lsp_test

import (
	"testing"

	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

func TestMenu(t *testing.T) {
	const code = "package p\n\n// pillion search: go backoff\n// pillion plan: split it\n// pillion: match shot.png\n" +
		"// pillion: copy the id to the clipboard\n// See https://example.com/a_(b), too.\nvar logo = \"img/my logo.png\"\nvar naïve = 1\n"
	const page = "Text ![](a.png) and <img src=\"https://example.com/i\">\n"
	selection := []string{"Explain", "Refactor", "Document", "Write tests", "Table tests", "Search the web for the selection"}
	image := func(name string, more ...string) []string {
		return append(append([]string{"Describe " + name, "Insert the text of " + name + " here"}, more...), "Build this: "+name)
	}
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		w := newWorld(t, files{"a.go": code, "a.md": page})
		w.configure("actions: [{title: Table tests, prompt: x, languages: [go]}, {title: Type hints, prompt: x, languages: [python]}]\n")
		e := w.edit(profile, "a.go", "a.md")
		for _, c := range []struct {
			file, cursor string
			want         []string
		}{
			{"a.go", "package", nil},
			{"a.go", "ïve", nil},
			{"a.go", "See", nil},
			{"a.go", "backoff", []string{"Search the web: go backoff"}},
			{"a.go", "split", []string{"Plan: split it"}},
			{"a.go", "match", append([]string{"Run: match shot.png"}, image("shot.png")...)},
			{"a.go", "copy", append([]string{"Run: copy the id to the clipboard"}, image("the clipboard's image")...)},
			{"a.go", "example", []string{"Read https://example.com/a_(b)"}},
			{"a.go", "img/", image("my logo.png")},
			{"a.md", "a.png", image("a.png", "Write alt text for a.png")},
			{"a.md", "example", image("i", "Write alt text for i")},
		} {
			wantEqual(t, "at "+c.cursor, lsptest.Titles(e.Actions(c.file, e.Cursor(c.file, c.cursor))), c.want)
		}
		wantEqual(t, "a selection", lsptest.Titles(e.Actions("a.go", e.Select("a.go", "var naïve = 1"))), selection)
		wantEqual(t, "a closed file", len(e.Actions("closed.go", lsptest.Range{})), 0)

		at := e.Cursor("a.go", "naïve")
		wantEqual(t, "our own diagnostic", len(e.Actions("a.go", at, lsptest.Diagnostic{Range: at, Source: "pillion", Message: "Working"})), 0)
		wantEqual(t, "a diagnostic", lsptest.Titles(e.Actions("a.go", at,
			lsptest.Diagnostic{Range: at, Severity: 2, Message: "unused"}, lsptest.Diagnostic{Range: at, Severity: 1, Message: "undefined: x"},
		)), []string{"Fix: undefined: x", "Search and fix", "Search the web for this error"})

		var onSave []object
		params := object{"textDocument": object{"uri": w.uri("a.go")}, "range": e.Select("a.go", "var naïve"),
			"context": object{"only": []string{"source.fixAll"}}}
		if err := e.Call("textDocument/codeAction", params, &onSave); err != nil || len(onSave) > 0 {
			t.Errorf("actions on save: %v, %v", onSave, err)
		}
	})
}

func TestSelectionActions(t *testing.T) {
	const code = "package p\n\nvar naïve = x\n"
	block := llmtest.Text("Like so:\n```go\nvar naïve = 1\n```\n")
	w := newWorld(t, files{"a.go": code}, llmtest.Always(block))
	w.configure("actions: [{title: Mine, prompt: do my thing}]\n")
	e := w.edit(lsptest.Neovim(), "a.go")
	at := e.Select("a.go", "var naïve = x")
	problem := lsptest.Diagnostic{Range: at, Source: "compiler", Message: "undefined: x"}
	for i, c := range []struct {
		ask      func() string
		sent     string
		proposes bool
	}{
		{func() string { return e.Pick("a.go", at, "Fix", problem) }, "line 3: compiler: undefined: x", true},
		{func() string { return e.Pick("a.go", at, "Refactor") }, "Refactor these lines", true},
		{func() string { return e.Pick("a.go", at, "Document") }, "documentation comments", true},
		{func() string { return e.Pick("a.go", at, "Mine") }, "do my thing", true},
		{func() string { return e.Do("pillion.ask", "a.go", 3, 3, "make it 1") }, "make it 1", true},
		{func() string { return e.Pick("a.go", at, "Explain") }, "Explain these lines", false},
		{func() string { return e.Pick("a.go", at, "Write tests") }, "Write tests", false},
		{func() string { return e.Do("pillion.ask", "a.go", 3, 3, "what would fix this") }, "what would", false},
	} {
		job := e.Done(c.ask())
		wantIn(t, w.model.Wait(i+1).Last().Text, c.sent, "selected line 3 of a.go")
		wantEqual(t, c.sent+": proposes", job.Proposal != "", c.proposes)
		if c.proposes {
			wantEqual(t, "the new lines", e.Proposal(job.Proposal).Files[0].Hunks[0].New, []string{"var naïve = 1"})
			e.Done(e.Do("pillion.reject"))
		}
	}
}

func TestCommentsAreRemovedByAccept(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"a.py":   {"x = 1  # pillion: change y\ny = 1\n", "x = 1\ny = 2\n"},
		"a.html": {"<!-- pillion: change\n  y -->\ny = 1\n", "y = 2\n"},
		"a.go":   {"// pillion: change\r\n//   y\r\n// Y is kept.\r\ny = 1\r\n", "// Y is kept.\r\ny = 2\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{name: c.before}, llmtest.Calls(replace(name, "y = 1", "y = 2")))
			e := w.edit(lsptest.Helix(), name)
			e.Actions(name, e.Cursor(name, "change"))
			e.Done(e.Do("pillion.ask")) // as from Helix's command picker
			e.Done(e.Do("pillion.accept"))
			wantEqual(t, "the buffer", e.Text(name), c.after)
			e.Done(e.Do("pillion.undo"))
			wantEqual(t, "the buffer", e.Text(name), c.before)
		})
	}
}

func TestActionsOnHunksFollowTyping(t *testing.T) {
	w := newWorld(t, files{"a.go": "top" + gap + "one" + gap + "two\n", "b.go": "b\n"})
	e := w.editWith(lsptest.VSCode(), lsptest.Options{Init: object{"hunkDiagnostics": false}}, "a.go")
	w.propose(e, replace("a.go", "one", "1"), replace("a.go", "two", "2"), replace("b.go", "b", "B"))
	wantEqual(t, "diagnostics", len(e.Diagnostics("a.go")), 1)
	e.Type("a.go", "// 1\n", "x\ny\nz\n")
	wantEqual(t, "the menu", lsptest.Titles(e.Actions("a.go", e.Cursor("a.go", "two"))), []string{
		"Accept hunk 2", "Reject hunk 2", "Accept this file", "Reject this file", "Review in the diff", "Accept all", "Reject all",
	})
	lenses := e.Lenses("a.go")
	wantEqual(t, "the lenses", lsptest.Titles(lenses)[3:], []string{"Accept hunk 1", "Reject hunk 1", "Accept hunk 2", "Reject hunk 2"})
	wantEqual(t, "a lens's line", lenses[5].Range.Start.Line, e.Select("a.go", "two").Start.Line)
	e.Await("a lens refresh", func() bool { return len(lsptest.Received[any](e, "workspace/codeLens/refresh")) > 0 })

	e.Pick("a.go", e.Cursor("a.go", "two"), "Review in the diff")
	shown := e.Shown()
	wantEqual(t, "the diff's line", shown.Line, e.Select(shown.Path, " @@ hunk 2").Start.Line)
	e.Done(e.Pick("a.go", e.Cursor("a.go", "two"), "Accept this file"))
	wantEqual(t, "the other file", e.Text("b.go"), "b\n")
}
