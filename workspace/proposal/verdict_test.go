package proposal

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func cleanVerdict() Meta {
	return Meta{Check: &Check{Command: "make", Outcome: Passed}, Diagnostics: &Diagnostics{State: Clean, By: []string{"gopls"}}}
}

func (r *rig) wantStale(p *Proposal, want bool) {
	r.t.Helper()
	if s := r.status(p); s.CheckStale != want || s.Diagnostics.Stale != want {
		r.t.Fatalf("stale: the check %t, the diagnostics %t; want %t", s.CheckStale, s.Diagnostics.Stale, want)
	}
}

func TestAnyChangeInTheTreeMakesAVerdictStale(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(r *rig)
		stale     bool
	}{
		"another proposal is accepted": {func(r *rig) { r.must(r.accept(r.propose(files{"lib": "func renamed\n"}))) }, true},
		"a file is saved":              {func(r *rig) { r.write("lib", "func renamed\n") }, true},
		"a file is added":              {func(r *rig) { r.write("deep/new", "") }, true},
		"a file is removed":            {func(r *rig) { r.must(os.Remove(filepath.Join(r.dir, "lib"))) }, true},
		"a file is typed in":           {func(r *rig) { r.typeIn("lib", "func g\n") }, true},
		"more is typed":                {func(r *rig) { r.typeIn("notes", "typed more\n") }, true},
		"typing is discarded":          {func(r *rig) { r.buffers.Close(filepath.Join(r.dir, "notes")) }, true},
		"typing is saved":              {func(r *rig) { r.write("notes", "typed\n") }, false},
		"typing is taken back":         {func(r *rig) { r.typeIn("lib", "func f\n") }, false},
		"an ignored file changes":      {func(r *rig) { r.write("out/log", "built\n") }, false},
		"a commit is made":             {func(r *rig) { r.write(".git/HEAD", "other\n") }, false},
		"another proposal is made":     {func(r *rig) { r.propose(files{"lib": "func g\n"}) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, files{"lib": "func f\n", "main": "\n", "notes": "\n", ".gitignore": "out\n", ".git/HEAD": ""})
			r.typeIn("notes", "typed\n")
			p := r.create(r.draft(files{"main": "lib.f\n"}), cleanVerdict())
			r.wantStale(p, false)
			c.meanwhile(r)
			r.wantStale(p, c.stale)
		})
	}
}

func TestAVerdictIsStaleIfAFileWasSavedWhileItRan(t *testing.T) {
	r := newRig(t, files{"lib": "1\n", "main": "1\n"})
	m := cleanVerdict()
	m.Check.Started = time.Now().Add(-time.Hour)
	m.Diagnostics.Started = m.Check.Started
	r.wantStale(r.create(r.draft(files{"main": "2\n"}), m), true)
}

func TestAVerdictIsAboutOneChoiceOfHunks(t *testing.T) {
	r := newRig(t, files{"f": lines("abcdef")})
	p := r.create(r.draft(files{"f": lines("AbcdeF")}), cleanVerdict())
	if some, all := r.store.Status(r.ws, p, 1), r.store.Status(r.ws, p, 1, 2); !some.CheckStale || !some.Diagnostics.Stale || all.CheckStale {
		t.Errorf("for one hunk: %+v; for both: %+v", some, all)
	}
	r.must(r.reject(p, 2))
	r.wantStale(p, true)
	_, err := r.store.Reopen(t.Context(), r.ws, "", Choice{})
	r.must(err)
	r.wantStates(p, "p p")
	r.wantStale(p, false)
}

func TestTheVerdictInWords(t *testing.T) {
	r := newRig(t, files{"a.go": lines("abcdefg"), "b.sql": "1\n"})
	d := r.draft(files{"a.go": lines("AbcdeXYg"), "b.sql": "2\n"})
	d.NoteMissing("big.bin is too large")
	r.create(d, Meta{
		Summary: "Rename",
		Check:   &Check{Command: "make", Outcome: Failed, Output: "no\n", Before: Passed, Hidden: []string{".env"}},
		Diagnostics: &Diagnostics{
			State: HasErrors, By: []string{"gopls"},
			Errors:    []Problem{{Path: "a.go", Line: 7, Message: "undefined: Y"}, {Path: "c.go", Line: 1, Message: "two\nlines"}},
			Unchecked: []Unchecked{{"b.sql", "no language server"}},
		},
	})
	p, err := r.store.Find(r.ws, "", Choice{})
	r.must(err)
	status := r.status(p)
	want := []string{
		"Proposal " + p.ID + ", revision 1",
		"Rename",
		"Incomplete: big.bin is too large",
		"Diagnostics: 2 new errors (gopls)",
		"  a.go:7: undefined: Y (hunk 2)",
		"  c.go:1: two; lines",
		"  b.sql was not checked: no language server",
		"Check failed: make",
		"  It passed without this proposal.",
		"  It ran without these secret files: .env",
		"  no",
		"3 hunks in 2 files, incomplete, 2 new errors, check failed",
	}
	if diff := cmp.Diff(want, append(p.Header(status), p.Overview(status).String())); diff != "" {
		t.Error(diff)
	}

	p, err = r.store.SetDiagnostics(t.Context(), d, p.ID, 1, &Diagnostics{State: NotChecked})
	r.must(err)
	r.must(r.reject(p, 1))
	status = r.status(p)
	const stale = "3 hunks in 2 files, 1 rejected, incomplete, not checked for errors (stale), check failed (stale)"
	if got := p.Overview(status).String(); got != stale {
		t.Error(got)
	}
	data, err := json.Marshal(struct {
		*Proposal
		Status
	}{p, status})
	if !strings.Contains(string(data), `"diagnostics":{"state":"unchecked","by":[],"errors":[],"unchecked":[],"stale":true}`) {
		t.Errorf("%s, %v", data, err)
	}
}

func TestAProposalFromAFolderBelow(t *testing.T) {
	before := files{".git/HEAD": "", "top": "1\n", "sub/f": lines("abcdef"), "sub/old": "moved\n", "subway/f": "1\n"}
	repo := newRig(t, before)
	sub := openRig(t, filepath.Join(repo.dir, "sub"), repo.store.dir)
	sibling := openRig(t, filepath.Join(repo.dir, "subway"), repo.store.dir)
	m := cleanVerdict()
	m.Diagnostics.Unchecked = []Unchecked{{Path: "f"}}
	made := sub.create(sub.draft(files{"f": lines("AbcdeF"), "old": gone, "new/g": "moved\n"}), m)
	status := func(r *rig) Status {
		t.Helper()
		p, err := r.store.Find(r.ws, made.ID, Choice{})
		r.must(err)
		return r.store.Status(r.ws, p)
	}

	p, err := repo.store.Only(repo.ws)
	repo.must(err)
	got := fmt.Sprint(p.Root == repo.dir, " ", p.Files[1].From, " ", p.Files[1].Path, " ", p.Diagnostics.Unchecked[0].Path)
	if got != "true sub/old sub/new/g sub/f" || !strings.Contains(p.Patch(), "--- a/sub/f") || status(repo).CheckStale {
		t.Fatalf("seen from above: %s\n%s", got, p.Patch())
	}
	beside, _ := sibling.store.List(sibling.dir)
	if len(beside) > 0 || sibling.accept(p) == nil || sibling.store.RootFor(sibling.dir) != sibling.dir {
		t.Error("a folder beside it has the proposal")
	}
	if root := repo.store.RootFor(filepath.Join(sub.dir, "deeper")); root != sub.dir {
		t.Errorf("a folder below it means %s", root)
	}

	repo.write("top", "1, changed\n")
	if !status(sub).CheckStale {
		t.Error("a change elsewhere in the repository does not count")
	}
	d, _, err := made.Draft(repo.ws)
	repo.must(err)
	_, err = repo.store.SetCheck(t.Context(), d, p.ID, 1, m.Check)
	repo.must(err)
	if status(sub).CheckStale || status(repo).CheckStale {
		t.Error("stale after a check from above")
	}

	repo.must(repo.accept(p))
	sub.wantTree(files{"f": lines("AbcdeF"), "new/g": "moved\n"})
	sub.must(sub.undo(p, 3))
	_, err = repo.store.Undo(t.Context(), repo.ws, "", Choice{}, Disk{})
	repo.must(err)
	repo.wantTree(changed(before, files{"top": "1, changed\n"}))

	// A revision that reaches out of the folder belongs to the workspace that made it.
	next, err := repo.store.Revise(t.Context(), p.ID, repo.draft(files{"top": "2\n"}), Meta{})
	repo.must(err)
	repo.must(repo.accept(next))
	if all, err := sub.store.List(sub.dir); len(all) > 0 || err != nil {
		t.Errorf("%d proposals are left below: %v", len(all), err)
	}
}

// The fixture was staged by the first release, which then accepted its second hunk below a line of typing.
func TestAProposalOfTheFirstReleaseOpens(t *testing.T) {
	const rest = "3\n4\n5\n6\n7\n8\n9\n10\n"
	before := files{"list.txt": "typed\n1\ntwo\n" + rest + "11\n12\n", "old.txt": "moved\n", "gone.txt": "bye\n"}
	r := newRig(t, before)
	p, err := load("testdata/released.proposal")
	r.must(err)
	p.Root = r.dir
	r.must(r.store.save(p))
	if got := p.Overview(r.status(p)).String(); got != "5 hunks in 4 files, 1 accepted, check passed (stale)" {
		t.Error(got)
	}
	r.must(r.accept(p))
	r.wantTree(files{"list.txt": "typed\n1\ntwo\n" + rest + "eleven\n12\n", "renamed.txt": "moved\n", "made.txt": "hi\n"})
	r.must(r.undo(p))
	r.wantTree(changed(before, files{"list.txt": "typed\n1\n2\n" + rest + "11\n12\n"}))
}

func TestTextFromAnEditorIsNotMixedIntoALegacyFile(t *testing.T) {
	editor := newRig(t, files{"f": "caf\xe9\n1\n"})
	editor.typeIn("f", "café\n1\n")
	p := editor.propose(files{"f": "café\n1\nhéllo\n"})
	shell := openRig(t, editor.dir, editor.store.dir)
	if err := shell.accept(p); err == nil || !strings.Contains(err.Error(), "mix two encodings") {
		t.Errorf("got %v", err)
	}
	shell.wantTree(files{"f": "caf\xe9\n1\n"})
}
