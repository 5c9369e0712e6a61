package lsp_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"pillion/lsp/lsptest"
)

// otherEditor is a client that pillion knows only by its workspace capabilities.
func otherEditor(workspace string) lsptest.Profile {
	return lsptest.Profile{Name: "other", ClientName: "other", Capabilities: json.RawMessage(`{"workspace": ` + workspace + `}`)}
}

func TestWhatAClientCannotDoIsDoneOnDisk(t *testing.T) {
	for name, workspace := range map[string]string{
		"no edits":           `{}`,
		"no file operations": `{"applyEdit": true, "workspaceEdit": {"documentChanges": true}}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"old.go": "one\ntwo\n"})
			e := w.edit(otherEditor(workspace))
			w.propose(e, patch("*** Update File: old.go\n*** Move to: new.go\n@@\n one\n-two\n+2\n"))
			refusedToOpen := "cannot be asked to open"
			e.Do("pillion.review")
			e.Message(refusedToOpen)
			e.Done(e.Do("pillion.accept"))
			wantEqual(t, "edits sent", len(e.Changes()), 0)
			w.wantTree(files{"new.go": "one\n2\n"})
		})
	}
}

func TestAFileThatIsNotOpenHasNoVersion(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	e := w.edit(otherEditor(`{"applyEdit": true, "workspaceEdit": {"documentChanges": true}}`))
	w.propose(e, replace("a.go", "one", "two"))
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "the edit's version", string(e.Changes()[0].TextDocument.Version), "null")
}

func TestAClientWithoutDocumentChangesGetsPlainChanges(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n"})
	e := w.edit(otherEditor(`{"applyEdit": true}`), "a.go")
	w.propose(e, replace("a.go", "one", "two"))
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "document changes sent", len(e.Changes()), 0)
	wantEqual(t, "the buffer", e.Text("a.go"), "two\n")
}

func TestDiscardingABufferLeavesTheOldTextOrNoFile(t *testing.T) {
	before := files{"gone.go": "bye\n"}
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		w := newWorld(t, before)
		e := w.edit(profile)
		id := w.propose(e, patch("*** Add File: made/new.go\n+hello\n*** Delete File: gone.go\n"))
		e.Done(e.Do("pillion.accept"))
		e.Close("made/new.go")
		e.Status()
		if _, err := os.Stat(filepath.Join(w.root, "made")); err == nil {
			t.Error("the discarded file left its folder")
		}
		e.Done(e.Do("pillion.undo"))
		e.Close("gone.go")
		e.Proposal(id, "pending", "pending")
		w.wantTree(before)
	})
}

func TestNeovimIsSentNoCarriageReturnThatItWouldDrop(t *testing.T) {
	w := newWorld(t, files{"a.txt": "a\r\nb\r\nc\n"})
	e := w.edit(lsptest.Neovim(), "a.txt")
	w.propose(e, replace("a.txt", "a\n", "a\nnew\n"))
	e.Type("a.txt", "c", "mine")
	failed(t, e, e.Do("pillion.accept"), "mixed line endings", "save it")
	e.SaveAll()
	wantIn(t, e.Done(e.Do("pillion.accept")).Message, "reload it")
	w.wantTree(files{"a.txt": "a\r\nnew\r\nb\r\nmine\n"})
}
