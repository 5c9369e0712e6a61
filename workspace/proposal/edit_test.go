package proposal

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pillion/workspace/text"
)

func (r *rig) edit(p *Proposal, hunk int, lines ...string) (*Proposal, error) {
	return r.store.EditHunk(r.t.Context(), r.ws, p.ID, Choice{Revision: p.Revision, Hunks: []int{hunk}}, lines)
}

func TestEditingAHunkKeepsTheOtherDecisions(t *testing.T) {
	r := newRig(t, files{"f": lines("abcdefghijklm")})
	p := r.create(r.draft(files{"f": lines("AbcdEfghIjklM"), "new": "1\n"}), cleanVerdict())
	r.write("f", lines("0abcdefghijklm"))
	r.must(errors.Join(r.accept(p, 3), r.reject(p, 1, 2)))
	next, err := r.edit(p, 2, "X", "Y")
	r.must(err)
	if _, err := r.edit(p, 4, "Z"); !errors.Is(err, ErrStale) {
		t.Errorf("an edit of the old revision: %v", err)
	}
	for hunk, want := range map[int]string{3: "undo the hunk first", 4: "reject it instead", 9: "no hunk 9"} {
		if _, err := r.edit(next, hunk, "m"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("hunk %d: got %v, want %q", hunk, err, want)
		}
	}
	_, err = r.edit(next, 5, "2", "3")
	r.must(err)
	r.wantStates(p, "r p a p p")
	r.wantStale(p, true)
	r.must(r.accept(p))
	r.wantTree(files{"f": lines("0abcdXYfghIjklM"), "new": "2\n3\n"})
	r.must(r.undo(p))
	r.wantTree(files{"f": lines("0abcdefghijklm")})
}

func TestEditingAHunkKeepsTheFilesWays(t *testing.T) {
	const c = "# pillion: go"
	for name, tc := range map[string]struct{ before, after, typed, want string }{
		"CRLF":               {"a\r\nb\r\n", "a\r\nB\r\n", "x y", "a\r\nx\r\ny\r\n"},
		"no final newline":   {"a\nb", "a\nb\nc", "b x", "a\nb\nx"},
		"bytes not in UTF-8": {"a\n\xe9\nb\n", "A\n\xe9\nB\n", "x \uFFFD y", "x\n\xe9\ny\n"},
		"around the comment": {"a\n" + c + "\nb\n", "A\n" + c + "\nB\n", "x @ y z", "x\ny\nz\n"},
		"below the comment":  {c + "\na\n", c + "\nA\n", "x", "x\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, files{"f": tc.before})
			p := r.create(r.draft(files{"f": tc.after}), Meta{Comment: &Comment{"f", 1, c}})
			typed := strings.Fields(tc.typed)
			if i := slices.Index(typed, "@"); i >= 0 {
				typed[i] = c
			}
			_, err := r.edit(p, 1, typed...)
			r.must(errors.Join(err, r.accept(p)))
			r.wantText("f", tc.want)
			r.must(r.undo(p))
			r.wantText("f", tc.before)
		})
	}
}

func TestAnyHunkTakesAnyEdit(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for range 1500 {
		before, change := randomFile(rng)
		f := File{Path: "f", Kind: Edit, Before: content(before), After: content(change(before))}
		f.divide(nil)
		if len(f.sites) == 0 {
			continue
		}
		for i := range f.Hunks {
			f.Hunks[i].Number = i + 1
		}
		p := &Proposal{Files: []File{f}}
		i := rng.IntN(len(f.Hunks))
		shown, others := p.Diff(i + 1).Hunks[0], p.Diff()
		typed := slices.Insert(slices.Clone(shown.New), rng.IntN(len(shown.New)+1), "typed")
		err := p.Files[0].editHunk(i, shown, typed, nil)
		if errors.Is(err, text.ErrLossy) {
			continue
		}
		if err != nil || !strings.Contains(p.Diff(i+1).Text, "\n+typed\n") || len(p.Diff().Hunks) != len(others.Hunks) {
			t.Fatalf("hunk %d of\n%s\nbecame %v:\n%s", i+1, others.Text, err, p.Diff().Text)
		}
		if grown := lineCount(p.Files[0].After) - lineCount(f.After); grown != 1 {
			t.Fatalf("hunk %d of\n%s\ngrew by %d:\n%s", i+1, others.Text, grown, p.Diff().Text)
		}
	}
}

func TestReadingAnEditedDiff(t *testing.T) {
	r := newRig(t, files{"f": "a\nb\nc\n\n"})
	h := r.propose(files{"f": "a\nB\nc\n\n"}).Diff().Hunks[0]
	for edited, want := range map[string]string{
		h.Text: "B",
		"# help\n@@ -1 +1 @@\n a\n-b\n+x\n+y\n c\n": "x y",
		" a\r\n b\r\n+B\r\n c\r\n\r\n\r\n":          "b B",
		" a\n-b\n c\n \n":                           "",
		" a\n-typo\n+B\n c\n \n":                    "only those with + can be",
		"+top\n a\n-b\n+B\n c\n \n":                 "make that change in the file",
		" a\n-b\nB\n c\n \n":                        "starts with none of a space, + and -",
	} {
		lines, err := h.ReadEdit(edited)
		if got := strings.Join(lines, " "); err == nil && got != want || err != nil && (want == "" || !strings.HasSuffix(err.Error(), want)) {
			t.Errorf("%q: got %q, %v; want %q", edited, got, err, want)
		}
	}
}

func TestAHunkDoesNotLandInAFunctionThatTookItsPlace(t *testing.T) {
	function := func(name, failure string) string {
		return "func " + name + "() error {\n\terr := load()\n\tif err != nil {\n\t\treturn " + failure + "\n\t}\n\treturn nil\n}\n\n"
	}
	order, user, item := function("Order", "err"), function("User", "err"), function("Item", "err")
	r := newRig(t, files{"f": order + user + item})
	p := r.propose(files{"f": function("Order", "wrap(err)") + user + item})
	r.must(os.WriteFile(r.ws.Abs("f"), []byte(user+order+item), 0o644))
	_ = wantError[*ConflictError](t, r.accept(p))
	r.wantText("f", user+order+item)
}
