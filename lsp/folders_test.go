package lsp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pillion/editors/testenv"
	"pillion/lsp/lsptest"
)

func TestHelixWorksInTheRepositoryWhicheverFileIsFirst(t *testing.T) {
	w := newWorld(t, files{".git/HEAD": "", "api.go": "one\n", "web/package.json": "{}\n"})
	e := w.editWith(lsptest.Helix(), lsptest.Options{Folders: []string{filepath.Join(w.root, "web")}}, "package.json")
	wantEqual(t, "the root", e.Proposal(w.propose(e, replace("api.go", "one", "two"))).Root, lsptest.URI(w.root))
}

func TestAHomeOfDotfilesIsNoWorkspace(t *testing.T) {
	w := newWorld(t, nil)
	testenv.WriteFiles(t, w.home, files{".git/HEAD": "", "notes/a.md": "one\n"})
	notes := filepath.Join(w.home, "notes")
	for _, folder := range []string{w.root, notes} {
		e := w.editWith(lsptest.Helix(), lsptest.Options{Folders: []string{folder}}, filepath.Join(notes, "a.md"))
		wantEqual(t, "the root", e.Proposal(w.propose(e, replace("a.md", "one", "two"))).Root, lsptest.URI(notes))
	}
}

func TestSeveralFoldersAndALinkedRoot(t *testing.T) {
	w := newWorld(t, files{"a.go": "first\n"})
	real, link := testenv.TempDir(t), filepath.Join(testenv.TempDir(t), "link")
	testenv.WriteFiles(t, real, files{"a.go": "second\n"})
	if err := os.Symlink(real, link); err != nil {
		t.Skip(err)
	}
	e := w.edit(lsptest.VSCode(), "a.go")
	first := w.propose(e, replace("a.go", "first", "1"))
	e.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{"added": []object{{"uri": lsptest.URI(link), "name": "link"}},
		"removed": []object{}}})
	other := filepath.Join(link, "a.go")
	e.Open(other)
	second := w.propose(e, replace("a.go", "second", "2"))
	e.Diagnostic(other, "Hunk 1")

	refused(t, e, fmt.Sprintf("%q (Edit a.go), %q", first, second), "pillion.accept")
	e.Done(e.Do("pillion.accept", second))
	wantEqual(t, "the buffers", e.Text("a.go")+e.Text(other), "first\n2\n")
	e.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{"removed": []object{{"uri": lsptest.URI(w.root), "name": "root"}}}})
	refused(t, e, "no pending proposal", "pillion.accept")
	e.Await("the removed folder's markers to go", func() bool { return e.Diagnostics("a.go") == nil })
}

func TestAFileOutsideEveryFolderWorksInItsRepository(t *testing.T) {
	w := newWorld(t, nil)
	repo := testenv.TempDir(t)
	testenv.WriteFiles(t, repo, files{".git/HEAD": "", "sub/a.go": "one\n"})
	e := w.edit(lsptest.Neovim(), filepath.Join(repo, "sub", "a.go"))
	wantEqual(t, "the root", e.Proposal(w.propose(e, replace("sub/a.go", "one", "two"))).Root, lsptest.URI(repo))
	e.Disconnect()
	w.edit(lsptest.Neovim(), filepath.Join(repo, "sub", "a.go")).Diagnostic(filepath.Join(repo, "sub", "a.go"), "Hunk 1 of 1")
}
