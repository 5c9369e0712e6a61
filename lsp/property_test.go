package lsp_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/lsp/lsptest"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

func randomText(r *rand.Rand, pieces []string, most int) string {
	var b strings.Builder
	for range r.IntN(most + 1) {
		b.WriteString(pieces[r.IntN(len(pieces))])
	}
	return b.String()
}

// boundary returns a random offset at which an editor can put its cursor.
func boundary(r *rand.Rand, text string, from, to int) int {
	i := from + r.IntN(min(to, len(text))-from+1)
	for i > from && i < len(text) && (text[i]&0xC0 == 0x80 || text[i-1:i+1] == "\r\n") {
		i--
	}
	return i
}

func (w *world) store() *proposal.Store {
	return proposal.OpenStore(filepath.Join(w.home, ".local", "share", "pillion", "proposals"))
}

// stored proposes, as another process would, that files become what they are in after.
func (w *world) stored(before, after files) *proposal.Proposal {
	w.t.Helper()
	ws, err := workspace.Open(w.root, workspace.Options{})
	if err != nil {
		w.t.Fatal(err)
	}
	var changes []workspace.Change
	for path, text := range after {
		changes = append(changes, workspace.Change{
			Path: path, Before: workspace.NewContent([]byte(before[path]), 0o644), After: workspace.NewContent([]byte(text), 0o644),
		})
	}
	draft := ws.NewDraft()
	if err := draft.Absorb(changes); err != nil {
		w.t.Fatal(err)
	}
	p, err := w.store().Create(draft, proposal.Meta{Summary: "Stored"})
	if err != nil {
		w.t.Fatal(err)
	}
	return p
}

func TestIncrementalSyncEqualsTheFullText(t *testing.T) {
	pieces := []string{"a", "bc", " ", "é", "猫", "🙂", "\n", "\n", "\r\n"}
	for _, encoding := range []string{"utf-8", "utf-16", "utf-32"} {
		t.Run(encoding, func(t *testing.T) {
			r := rand.New(rand.NewPCG(2, uint64(len(encoding))+uint64(encoding[4])))
			w := newWorld(t, files{"a.txt": "a\n"})
			id := w.stored(files{"a.txt": "a\n"}, files{"a.txt": "b\n"}).ID
			e := w.edit(lsptest.VSCode().Offering(encoding), "a.txt")
			for round := range 100 {
				for range 20 {
					text := e.Text("a.txt")
					start := boundary(r, text, 0, len(text))
					e.Splice("a.txt", start, boundary(r, text, start, start+12), randomText(r, pieces, 5))
				}
				if round%10 == 0 { // a change may also carry the whole text
					for _, text := range []string{randomText(r, pieces, 30), e.Text("a.txt")} {
						e.Notify("textDocument/didChange", object{"textDocument": object{"uri": w.uri("a.txt")}, "contentChanges": []object{{"text": text}}})
					}
				}
				var server struct{ Before string }
				if err := e.Call("pillion/diff", object{"proposal": id, "path": "a.txt"}, &server); err != nil {
					t.Fatal(err)
				}
				wantEqual(t, fmt.Sprint("the text after round ", round), server.Before, e.Text("a.txt"))
			}
		})
	}
}

// Some hunks are accepted through an editor, after typing there. The same
// hunks are accepted on disk, in a twin file that has had the same typing.
func TestTheWorkspaceEditEqualsTheMerge(t *testing.T) {
	words := []string{"x", "y", "é", "🙂", " ", "\t", "}"}
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		r := rand.New(rand.NewPCG(3, uint64(len(profile.ClientName))))
		w := newWorld(t, nil)
		e := w.edit(profile)
		ws, err := workspace.Open(w.root, workspace.Options{})
		if err != nil {
			t.Fatal(err)
		}
		accepted := 0
		for round := range 60 {
			eol := []string{"\n", "\n", "\r\n"}[r.IntN(3)]
			base, changed := "first"+eol, "first"+eol
			for i := range r.IntN(40) {
				line := randomText(r, words, 3) + strings.Repeat(fmt.Sprint(i), r.IntN(2)) + eol
				base += line
				switch r.IntN(24) {
				case 0:
				case 1:
					changed += line + randomText(r, words, 3) + eol
				case 2:
					changed += randomText(r, words, 2) + line
				default:
					changed += line
				}
			}
			changed += strings.Repeat("last"+eol, r.IntN(3))
			if r.IntN(4) == 0 {
				base, changed = base+"end", changed+"end"
			}
			if base == changed {
				continue
			}
			name, twin := fmt.Sprint(round, ".txt"), fmt.Sprint(round, ".twin")
			testenv.WriteFiles(t, w.root, files{name: base, twin: base})
			p, onDisk := w.stored(files{name: base}, files{name: changed}), w.stored(files{twin: base}, files{twin: changed})
			if r.IntN(4) > 0 {
				at := boundary(r, base, 0, len(base))
				e.Splice(name, at, at, "typed"+strings.Repeat(eol, r.IntN(2)))
			}
			typed := e.Text(name)
			testenv.WriteFiles(t, w.root, files{twin: typed})
			hunks := r.Perm(p.Hunks())[:1+r.IntN(p.Hunks())]
			for i := range hunks {
				hunks[i]++
			}

			job := e.Ended(e.Do("pillion.accept", object{"proposal": p.ID, "hunks": hunks}))
			_, err := w.store().Accept(t.Context(), ws, onDisk.ID, proposal.Choice{Hunks: hunks}, proposal.Disk{})
			what := fmt.Sprintf("round %d: %q to %q, typed %q, hunks %v", round, base, changed, typed, hunks)
			wantEqual(t, what+": "+job.Error, job.State == "done", err == nil)
			wantEqual(t, what, e.Text(name), read(t, filepath.Join(w.root, twin)))
			if err == nil {
				accepted++
				e.Done(e.Do("pillion.undo", p.ID))
				wantEqual(t, what+", undone", e.Text(name), typed)
			}
			e.Close(name)
			for _, id := range []string{p.ID, onDisk.ID} {
				_, _ = w.store().Reject(t.Context(), ws, id, proposal.Choice{}) // the twin may have nothing pending
			}
			if err := os.Remove(filepath.Join(w.root, twin)); err != nil {
				t.Fatal(err)
			}
		}
		if accepted < 30 {
			t.Errorf("only %d rounds had no conflict", accepted)
		}
	})
}
