package lsp_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

func TestCreateChangeMoveDeleteAndUndo(t *testing.T) {
	before := files{"keep.go": "a\n", "old.go": "one\ntwo\n", "gone.go": "bye\n"}
	after := files{"keep.go": "a\nb\n", "deep/er/new.go": "one\n2\n", "made/fresh.go": "hello\n"}
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		for name, open := range map[string][]string{"closed": nil, "open": {"keep.go", "old.go", "gone.go"}} {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, before)
				e := w.edit(profile, open...)
				id := w.propose(e, patch("*** Update File: keep.go\n@@\n a\n+b\n*** Add File: made/fresh.go\n+hello\n"+
					"*** Update File: old.go\n*** Move to: deep/er/new.go\n@@\n one\n-two\n+2\n*** Delete File: gone.go\n"))
				w.wantTree(before)
				for range 2 {
					e.Done(e.Do("pillion.accept"))
					e.Proposal(id, "accepted", "accepted", "accepted", "accepted", "accepted")
					e.SaveAll()
					w.wantTree(after)
					e.Done(e.Do("pillion.undo"))
					e.SaveAll()
					w.wantTree(before)
					for _, folder := range []string{"deep", "made"} {
						if _, err := os.Stat(filepath.Join(w.root, folder)); err == nil {
							t.Errorf("the undo left the folder %s", folder)
						}
					}
					e.Proposal(id, "pending", "pending", "pending", "pending", "pending")
				}
			})
		}
	})
}

func TestUndoOfAnUnsavedNewFileLeavesNothingToSave(t *testing.T) {
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		w := newWorld(t, files{"a.go": "a\n"})
		e := w.edit(profile, "a.go")
		w.propose(e, patch("*** Add File: new.go\n+hello\n"))
		e.Done(e.Do("pillion.accept"))
		wantEqual(t, "the new buffer", e.Text("new.go"), "hello\n")
		e.Done(e.Do("pillion.undo"))
		e.SaveAll()
		w.wantTree(files{"a.go": "a\n"})
	})
}

func TestARetryTakesFilesBackAsAnUndoDoes(t *testing.T) {
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		before := files{"a.go": "a\n", "gone.go": "bye\n"}
		w := newWorld(t, before, llmtest.Calls(patch("*** Add File: new.go\n+hello\n*** Delete File: gone.go\n")), llmtest.Text("ok"))
		e := w.edit(profile, "a.go")
		session := e.Done(e.Do("pillion.ask", "change it")).Session
		e.Done(e.Do("pillion.accept"))
		e.Done(e.Do("pillion.ask", object{"session": session, "retry": true}))
		e.SaveAll()
		w.wantTree(before)
	})
}

func TestAFileGainsItsFinalNewline(t *testing.T) {
	before := files{"closed.go": "a", "open.go": "a", "only.go": "a", "dirty.go": "top\na"}
	after := files{"closed.go": "a\nb\n", "open.go": "a\nb\n", "only.go": "a\n", "dirty.go": "top\na\n"}
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		w := newWorld(t, before)
		id := w.stored(before, after).ID
		e := w.edit(profile, "open.go", "only.go")
		e.Type("dirty.go", "top", "typed")
		e.Done(e.Do("pillion.accept"))
		e.SaveAll()
		w.wantTree(files{"closed.go": "a\nb\n", "open.go": "a\nb\n", "only.go": "a\n", "dirty.go": "typed\na\n"})
		e.Proposal(id, "accepted", "accepted", "accepted", "accepted")
	})
}

func TestEditCoversOnlyWhatChanges(t *testing.T) {
	for encoding, column := range map[string]int{"utf-8": 15, "utf-16": 12, "utf-32": 11} {
		t.Run(encoding, func(t *testing.T) {
			w := newWorld(t, files{"a.go": "s := \"🙂é\"; x\n"})
			e := w.edit(lsptest.Helix().Offering(encoding), "a.go")
			w.propose(e, replace("a.go", "; x", "; y"))
			e.Done(e.Do("pillion.accept"))
			wantEqual(t, "the edits", e.Changes()[0].Edits, []lsptest.TextEdit{{
				Range: lsptest.Range{Start: lsptest.Position{Character: column}, End: lsptest.Position{Character: column + 1}}, NewText: "y",
			}})
			wantEqual(t, "the buffer", e.Text("a.go"), "s := \"🙂é\"; y\n")
		})
	}
}

func TestEditsGoBackUnderTheClientsSpelling(t *testing.T) {
	w := newWorld(t, files{"a+é.go": "one\n"})
	e := w.editWith(lsptest.VSCode(), lsptest.Options{Spell: func(uri string) string { return strings.ReplaceAll(uri, "%C3%A9", "%c3%a9") }})
	e.Type("a+é.go", "one", "unsaved")
	w.model.Add(llmtest.Calls(replace("a+é.go", "unsaved", "two")))
	e.Done(e.Do("pillion.ask", object{"prompt": "go", "uri": lsptest.URI(w.root) + "/%61%2B%C3%A9.go"}))
	wantIn(t, w.model.Wait(1).Last().Text, "unsaved")
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "the edit's URI", e.Changes()[0].TextDocument.URI, lsptest.URI(w.root)+"/a+%c3%a9.go")
}

func TestTypingBeforeAccept(t *testing.T) {
	const text = "one\ntwo" + gap + "three\n"
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		w := newWorld(t, files{"a.go": text})
		e := w.edit(profile, "a.go")
		id := w.propose(e, replace("a.go", "two", "2"), replace("a.go", "three", "3"))
		e.Type("a.go", "one", "zero\none")
		e.Type("a.go", "two", "two, mine")
		e.Diagnostic("a.go", "Hunk 1 conflicts")

		job := failed(t, e, e.Do("pillion.accept"), "hunk 1", "nothing was changed")
		wantEqual(t, "edits sent", len(e.Changes()), 0)
		titles := []string{job.Actions[0].Title, job.Actions[1].Title}
		wantEqual(t, "the ways on", titles, []string{"Accept the rest, without hunk 1", "Redo hunk 1"})
		e.Done(e.Pick("a.go", e.Cursor("a.go", "two"), "Accept the rest"))
		wantEqual(t, "the buffer", e.Text("a.go"), "zero\none\ntwo, mine"+gap+"3\n")

		w.model.Add(llmtest.Calls(replace("a.go", "two, mine", "2, mine")))
		e.Done(e.Pick("a.go", e.Cursor("a.go", "two"), "Redo hunk 1"))
		wantEqual(t, "the revision", e.Proposal(id, "pending").Revision, 2)
		refused(t, e, "revised", "pillion.accept", object{"proposal": id, "revision": 1})
		e.Done(e.Do("pillion.accept"))
		wantEqual(t, "the buffer", e.Text("a.go"), "zero\none\n2, mine"+gap+"3\n")
	})
}

func TestKeystrokeWhileTheEditIsOnItsWay(t *testing.T) {
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		w := newWorld(t, files{"a.go": "a\n", "b.go": "top\n\nb\n"})
		e := w.edit(profile, "a.go", "b.go")
		id := w.propose(e, replace("a.go", "a", "A"), replace("b.go", "b", "B"))

		t.Log("elsewhere in the file, it is merged")
		e.BeforeApply(sync.OnceFunc(func() { e.TypeUnsent("b.go", "top", "typed\ntop") }))
		e.Done(e.Do("pillion.accept"))
		wantEqual(t, "the buffers", e.Text("a.go")+e.Text("b.go"), "A\ntyped\ntop\n\nB\n")
		e.Done(e.Do("pillion.undo"))

		t.Log("on the hunk, the other file is put back")
		e.BeforeApply(sync.OnceFunc(func() { e.TypeUnsent("b.go", "b", "mine") }))
		failed(t, e, e.Do("pillion.accept"), "b.go", "nothing was changed")
		wantEqual(t, "the buffers", e.Text("a.go")+e.Text("b.go"), "a\ntyped\ntop\n\nmine\n")
		e.Proposal(id, "pending", "conflict")
	})
}

func TestTheEditorsOwnUndoMakesAHunkPending(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	e := w.edit(lsptest.Neovim(), "a.go")
	id := w.propose(e, replace("a.go", "one", "two"))
	e.Done(e.Do("pillion.accept"))
	e.Type("a.go", "two", "one")
	e.Diagnostic("a.go", "Hunk 1 of 1")
	e.Done(e.Do("pillion.accept"))
	e.Proposal(id, "accepted")
	e.Close("a.go")
	e.Proposal(id, "pending")
}

func TestFileOperationsThatWouldLoseWork(t *testing.T) {
	for _, c := range []struct {
		name, patch, why string
		meanwhile        func(*world, *lsptest.Editor)
	}{
		{"create over a file", "*** Add File: new.go\n+x\n", "new.go", func(w *world, _ *lsptest.Editor) {
			testenv.WriteFiles(w.t, w.root, files{"new.go": "mine\n"})
		}},
		{"move onto a file", "*** Update File: b.go\n*** Move to: new.go\n@@\n-b\n+x\n", "new.go", func(w *world, _ *lsptest.Editor) {
			testenv.WriteFiles(w.t, w.root, files{"new.go": "mine\n"})
		}},
		{"move onto an unsaved buffer", "*** Update File: b.go\n*** Move to: new.go\n@@\n-b\n+x\n", "new.go", func(_ *world, e *lsptest.Editor) {
			e.Splice("new.go", 0, 0, "mine\n")
		}},
		{"delete a changed buffer", "*** Delete File: b.go\n", "b.go", func(_ *world, e *lsptest.Editor) { e.Type("b.go", "b", "mine") }},
		{"delete a buffer that the agent read unsaved", "*** Delete File: unsaved.go\n", "unsaved changes", func(*world, *lsptest.Editor) {}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, files{"a.go": "a\n", "b.go": "b\n", "unsaved.go": "u\n"})
			e := w.edit(lsptest.Helix(), "a.go")
			e.Type("unsaved.go", "u", "mine")
			w.propose(e, patch("*** Update File: a.go\n@@\n-a\n+A\n"+c.patch))
			c.meanwhile(w, e)
			failed(t, e, e.Do("pillion.accept"), c.why, "nothing was changed")
			wantEqual(t, "edits sent", len(e.Changes()), 0)
		})
	}
}

func TestAFileThatTheEditorDoesNotSync(t *testing.T) {
	w := newWorld(t, files{"notes.xyz": "one\n"})
	e := w.editWith(lsptest.Helix(), lsptest.Options{Detached: func(path string) bool { return filepath.Ext(path) == ".xyz" }})
	id := w.propose(e, replace("notes.xyz", "one\n", "one\ntwo\n"))
	wantIn(t, e.Done(e.Do("pillion.accept")).Message, "unverified")
	wantEqual(t, "the edit's version", string(e.Changes()[0].TextDocument.Version), "0")
	e.Proposal(id, "accepted")
	wantIn(t, e.Done(e.Do("pillion.accept", id)).Message, "already accepted")
	failed(t, e, e.Do("pillion.undo"), "save and close")
	e.SaveAll()
	w.wantTree(files{"notes.xyz": "one\ntwo\n"})

	// Helix has changed that buffer, so it refuses version 0 from now on.
	e.Status()
	failed(t, e, e.Do("pillion.undo"), "refused", "save and close")
	wantEqual(t, "the buffer", e.Text("notes.xyz"), "one\ntwo\n")
	e.Close("notes.xyz")
	e.Done(e.Do("pillion.undo"))
	wantEqual(t, "the buffer", e.Text("notes.xyz"), "one\n")
}

func TestWhatNoEditorCanHoldGoesToDisk(t *testing.T) {
	w := newWorld(t, files{"latin.txt": "caf\xe9\nn=1\n", "mixed.txt": "a\r\nb\nn=1\n"})
	e := w.edit(lsptest.VSCode())
	w.propose(e, replace("latin.txt", "n=1", "n=2"), replace("mixed.txt", "n=1", "n=2"))
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "edits sent", len(e.Changes()), 0)
	w.wantTree(files{"latin.txt": "caf\xe9\nn=2\n", "mixed.txt": "a\r\nb\nn=2\n"})
}

func TestAnOpenBufferIsWhatTheAgentReadsAndEdits(t *testing.T) {
	w := newWorld(t, files{"a.go": "v1\n"},
		llmtest.Calls(llmtest.Call("fs_read_file", object{"path": "a.go"})), llmtest.Calls(replace("a.go", "v1", "v3")))
	e := w.edit(lsptest.Neovim(), "a.go")
	e.Status()
	testenv.WriteFiles(t, w.root, files{"a.go": "v2\n"})
	e.Done(e.Do("pillion.ask", "change it"))
	body := w.model.Wait(2).Body
	wantIn(t, body, "v1", "disk")
	if strings.Contains(body, "v2") {
		t.Errorf("the model read the disk: %s", body)
	}
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "the buffer", e.Text("a.go"), "v3\n")
}

func TestAnOpenSecretReachesNoModel(t *testing.T) {
	w := newWorld(t, files{".env": "TOKEN=made-up-123\n", ".env.example": "TOKEN=sample\n"}, llmtest.Calls(
		llmtest.Call("fs_read_file", object{"path": ".env"}), llmtest.Call("fs_search", object{"query": "TOKEN"}),
	), llmtest.Text("done"))
	e := w.edit(lsptest.VSCode(), ".env")
	e.Type(".env", "TOKEN", "OTHER=made-up-456\nTOKEN")
	e.Done(e.Do("pillion.ask", "look at .env"))
	failed(t, e, e.Pick(".env", e.Select(".env", "TOKEN=made-up-123"), "Explain"), "allow-secrets")
	wantIn(t, w.model.Wait(2).Body, "TOKEN=sample")
	for _, request := range w.model.Requests() {
		if strings.Contains(request.Body, "made-up") {
			t.Errorf("a secret was sent: %s", request.Body)
		}
	}
}

func TestNeverAppliesThroughTheEditor(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	w.configure("review-mode: never\n")
	e := w.edit(lsptest.Helix(), "a.go")
	e.Proposal(w.propose(e, replace("a.go", "one", "two")), "accepted")
	e.Message("applied")
	wantEqual(t, "the buffer", e.Text("a.go"), "two\n")
	w.wantTree(files{"a.go": "one\n"})
}
