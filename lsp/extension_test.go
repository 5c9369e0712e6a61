package lsp_test

import (
	"strings"
	"testing"

	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

func TestExtensionIsOptIn(t *testing.T) {
	w := newWorld(t, nil, llmtest.Text("Hello."))
	e := w.edit(lsptest.Neovim())
	e.Done(e.Do("pillion.ask", "hi"))
	for _, method := range []string{"pillion/state", "pillion/text", "pillion/done"} {
		wantEqual(t, method, len(lsptest.Received[object](e, method)), 0)
	}
}

func TestExtension(t *testing.T) {
	reply, release := llmtest.HeldAfter(1, llmtest.Text("Working ", "on it.").WithCalls(patch(
		"*** Update File: a.go\n@@\n top\n-one\n+1\n+2\n*** Add File: new.go\n+hello\n"+
			"*** Update File: old.go\n*** Move to: renamed.go\n@@\n-old\n+new\n")))
	w := newWorld(t, files{"a.go": "top\none\nend\n", "old.go": "old\n"}, reply)
	e := w.editWith(lsptest.VSCode(), lsptest.Options{Init: object{"extension": true}}, "a.go")
	streamed := func() (text string) {
		for _, piece := range lsptest.Received[struct{ Job, Text string }](e, "pillion/text") {
			text += piece.Text
		}
		return text
	}
	latest := func() lsptest.State {
		states := lsptest.Received[lsptest.State](e, "pillion/state")
		return states[len(states)-1]
	}

	id := e.Do("pillion.ask", object{"prompt": "go", "uri": w.uri("a.go"), "range": e.Cursor("a.go", "end")})
	e.Await("the first words", func() bool { return streamed() == "Working " })
	release()
	e.Await("the job's end", func() bool { return len(lsptest.Received[object](e, "pillion/done")) == 1 })
	done, p := lsptest.Received[lsptest.Job](e, "pillion/done")[0], latest().Proposals[0]
	wantEqual(t, "the job", []any{done.ID, done.State, done.Proposal, done.URI, done.Line}, []any{id, "done", p.ID, w.uri("a.go"), 2})
	wantEqual(t, "the document", read(t, lsptest.Path(done.Document)), "# go\n\nWorking on it.\n")
	wantIn(t, streamed(), "Working on it.")
	wantEqual(t, "messages", len(lsptest.Received[object](e, "window/showMessage")), 0)

	lines := func(from, to int) lsptest.Range {
		return lsptest.Range{Start: lsptest.Position{Line: from}, End: lsptest.Position{Line: to}}
	}
	var kinds []string
	for _, f := range p.Files {
		kinds = append(kinds, strings.TrimSpace(f.Kind+" "+f.Path+" "+f.NewPath))
	}
	wantEqual(t, "the files", kinds, []string{"edit a.go", "create new.go", "move old.go renamed.go"})
	wantEqual(t, "a hunk", p.Files[0].Hunks, []lsptest.Hunk{{Number: 1, State: "pending", Range: lines(1, 2), Old: []string{"one"},
		New: []string{"1", "2"}}})

	e.Type("a.go", "top", "typed\ntop")
	e.Await("the hunk to move", func() bool {
		f := latest().Proposals[0].Files[0]
		return f.Hunks[0].Range == lines(2, 3) && *f.Version == 1
	})
	for path, want := range map[string][2]string{
		"a.go": {"typed\ntop\none\nend\n", "typed\ntop\n1\n2\nend\n"}, "new.go": {"", "hello\n"}, "old.go": {"old\n", "new\n"},
	} {
		var got struct{ Before, After string }
		if err := e.Call("pillion/diff", object{"proposal": p.ID, "path": path}, &got); err != nil {
			t.Fatal(err)
		}
		wantEqual(t, path, [2]string{got.Before, got.After}, want)
	}
	if err := e.Call("pillion/diff", object{"proposal": p.ID, "path": "../secret"}, nil); err == nil {
		t.Error("pillion/diff read a file outside the proposal")
	}

	e.Done(e.Do("pillion.accept", 1))
	wantEqual(t, "an accepted hunk's range", e.Proposal(p.ID).Files[0].Hunks[0].Range, lines(2, 4))
	for _, state := range lsptest.Received[object](e, "pillion/state") {
		if state["jobs"] == nil || state["questions"] == nil || state["proposals"] == nil {
			t.Errorf("an array is null: %v", state)
		}
	}
}
