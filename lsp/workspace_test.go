package lsp_test

import (
	"path/filepath"
	"testing"

	"pillion/editors/testenv"
	"pillion/lsp/lsptest"
)

func TestACheckGoesStaleWhenAnotherFileChanges(t *testing.T) {
	testenv.Need(t, "sh")
	w := newWorld(t, files{"a.txt": "one\n", "lib.txt": "f\n"})
	w.configure("check: 'true'\n")
	e := w.edit(lsptest.Helix(), "a.txt", "lib.txt")
	id := w.propose(e, replace("a.txt", "one", "two"))
	await := func(what string, stale bool) {
		t.Helper()
		e.Await(what, func() bool { return e.Proposal(id).Check.Stale == stale })
	}
	wantEqual(t, "stale at first", e.Proposal(id).Check.Stale, false)
	e.Type("lib.txt", "f", "g")
	await("typing to make the check stale", true)
	e.Type("lib.txt", "g", "f")
	await("the check to hold again", false)
	testenv.WriteFiles(t, w.root, files{"new.txt": "x\n"})
	await("a new file to make the check stale", true)
}

func TestAProposalMadeInAFolderIsShownAndDecidedInTheEditor(t *testing.T) {
	testenv.Need(t, "sh")
	w := newWorld(t, files{"sub/a.txt": "one\n"})
	e := w.edit(lsptest.Neovim(), "sub/a.txt")
	stage := w.pillion("stage", "--", "sh", "-c", "echo two > a.txt")
	stage.Dir = filepath.Join(w.root, "sub")
	if out, err := stage.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	e.Await("the proposal", func() bool { return len(e.Status().Proposals) == 1 })
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "the accepted text", e.Text("sub/a.txt"), "two\n")
	e.Done(e.Do("pillion.undo"))
	wantEqual(t, "the undone text", e.Text("sub/a.txt"), "one\n")
	later := w.edit(lsptest.Helix())
	later.Await("the proposal after a start", func() bool { return len(later.Status().Proposals) == 1 })
}
