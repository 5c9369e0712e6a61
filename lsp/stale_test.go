package lsp_test

import (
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
