package proposal

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pillion/workspace"
)

// Each step is "type TEXT", "accept|reject|undo [HUNKS]", "conflict VERB [HUNKS]",
// "text TEXT" or "states STATES". A text has a line for each character.
func TestStories(t *testing.T) {
	for _, c := range []struct{ name, before, after, steps string }{
		{"by hunk", "abcdefghijk", "AbcdEfghIjk",
			"accept 1,3; reject 2; text AbcdefghIjk; states a r a; undo 1; text abcdefghIjk; states p r a; accept 2; text abcdEfghIjk"},
		{"typed above", "abc", "aBc", "type xabc; accept; text xaBc; undo; text xabc"},
		{"typed on the line", "abcdefg", "aBcdeFg", "type axcdefg; states p! p; conflict accept; text axcdefg; accept 2; text axcdeFg"},
		{"a conflict goes when the typing does", "abcdefg", "aBcdeFg",
			"type axcdefg; accept 2; type abcdeFgz; states p a; accept; text aBcdeFgz"},
		{"typed right next to it", "abc", "aBc", "type AbC; accept; text ABC; undo; text AbC"},
		{"typed between the changes of one hunk", "abcde", "aBcDe", "type abxde; states p; accept; text aBxDe"},
		{"undo after more typing", "abcd", "abXYcd", "accept; type 1aBXY2cd; undo; text 1aB2cd; states p"},
		{"undo of a deletion after more typing", "abcd", "ad", "accept; type 1ad2; undo; text 1abcd2"},
		{"typed inside an accepted hunk", "ac", "abc", "accept; type axc; states a!; conflict undo; text axc"},
		{"the editor's undo and redo", "abcdefg", "aBcdeFg",
			"accept 1; accept 2; type aBcdefg; states a p; type abcdefg; states p p; type aBcdeFg; states a a"},
		{"the editor's undo beside earlier typing", "abc", "abXc",
			"type aBC; type aBc; accept; text aBXc; type aBc; states p; accept; text aBXc"},
		{"the editor's undo and then typing", "abcdef", "abXcdef", "accept; type abcdeF; states p; accept; text abXcdeF"},
		{"the editor's undo among equal lines", "aaaa", "aaaaa", "accept; type aaaa; states p"},
		{"quit without saving", "abc", "aBc", "type xabc; accept; type abc; states p; accept; text aBc"},
		{"typed by hand", "abcdefg", "aBcdeFg", "type xaBcdefg; states a p; accept; text xaBcdeFg; undo; text xabcdefg"},
		{"a hunk in conflict can be rejected", "abc", "aBc", "type axc; reject; states r!"},
	} {
		for _, where := range []string{"disk", "editor"} {
			t.Run(c.name+"/"+where, func(t *testing.T) {
				r := newRig(t, files{"f": lines(c.before)})
				p, put := r.propose(files{"f": lines(c.after)}), r.write
				if where == "editor" {
					r.applier, put = editor{r}, r.typeIn
				}
				verbs := map[string]func(*Proposal, ...int) error{"accept": r.accept, "reject": r.reject, "undo": r.undo}
				for step := range strings.SplitSeq(c.steps, "; ") {
					step, conflicts := strings.CutPrefix(step, "conflict ")
					switch verb, arg, _ := strings.Cut(step, " "); verb {
					case "type":
						put("f", lines(arg))
					case "text":
						r.wantText("f", lines(arg))
					case "states":
						r.wantStates(p, arg)
					default:
						var hunks []int
						for _, s := range strings.FieldsFunc(arg, func(r rune) bool { return r == ',' }) {
							n, _ := strconv.Atoi(s)
							hunks = append(hunks, n)
						}
						err := verbs[verb](p, hunks...)
						if conflicts {
							_ = wantError[*ConflictError](t, err)
						} else {
							r.must(err)
						}
					}
				}
			})
		}
	}
}

func TestFinalNewlineThatTheEditorAddedIsNotDoubled(t *testing.T) {
	r := newRig(t, files{"f": "a\ne"})
	p := r.propose(files{"f": "a\ne\nf\n"})
	r.write("f", "a\ne\n")
	r.must(r.accept(p))
	r.wantText("f", "a\ne\nf\n")
}

func TestConflictNamesTheHunkAndChangesNoFile(t *testing.T) {
	r := newRig(t, files{"a": "1\n", "b": lines("xyz")})
	p := r.propose(files{"a": "2\n", "b": lines("xYz"), "c": "new\n"})
	r.write("b", lines("wx!z"))
	e := wantError[*ConflictError](t, r.accept(p))
	if !slices.Equal(e.Hunks, []int{2}) || !slices.Equal(e.Rest, []int{1, 3}) || !strings.Contains(e.Error(), "hunk 2 (b:3)") {
		t.Errorf("got %+v: %v", *e, e)
	}
	r.wantTree(files{"a": "1\n", "b": lines("wx!z")})
}

func TestComment(t *testing.T) {
	const c = "// pillion: do it"
	for _, tc := range []struct{ name, before, model, typed, want string }{
		{"directly above the hunk", "a\n\t@\nb\n", "a\n\t@\nB\n", "", "a\nB\n"},
		{"removed by the model", "a\n@\nb\n", "a\nB\n", "", "a\nB\n"},
		{"replaced by the model", "a\n@\nb\n", "a\nx\nb\n", "", "a\nx\nb\n"},
		{"inside the change", "a\n@\nb\nc\n", "x\nc\n", "", "x\nc\n"},
		{"moved by the model", "a\n@\nb\n", "a\nb\n@\nc\n", "", "a\nb\nc\n"},
		{"reworded since", "a\n@\nb\n", "a\n@\nB\n", "a\n@ now\nb\n", "a\n@ now\nB\n"},
		{"reworded since, and removed by the model", "a\n@\nb\n", "a\nB\n", "a\n@ now\nb\n", "a\n@ now\nB\n"},
		{"removed by the user", "a\n@\nb\n", "a\n@\nB\n", "a\nb\n", "a\nB\n"},
		{"after code", "a\nb @\nc\n", "a\nb @\nC\n", "", "a\nb\nC\n"},
		{"after code that changes", "a\nb @\nc\n", "a\nB @\nc\n", "", "a\nB\nc\n"},
		{"after code, with lines added above", "a\nb @\n", "a\nx\nb @\n", "", "a\nx\nb\n"},
		{"an equal one elsewhere", "a\n@\nb\nc\n@\n", "a\nB\nc\n@\n", "", "a\nB\nc\n@\n"},
		{"CRLF", "a\r\n@\r\nb\r\n", "a\r\n@\r\nB\r\n", "", "a\r\nB\r\n"},
		{"the last line, unended", "a\n@", "A\n@", "", "A"},
		{"the whole file", "@\n", "@\nx\n", "", "x\n"},
		{"the whole file, unended", "@", "x\n", "", "x\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			spell := strings.NewReplacer("@", c).Replace
			start := spell(tc.before)
			r := newRig(t, files{"f": start})
			p := r.create(r.draft(files{"f": spell(tc.model)}), Meta{Comment: &Comment{"f", 2, c}})
			if tc.typed != "" {
				start = spell(tc.typed)
				r.write("f", start)
			}
			r.must(r.accept(p))
			r.wantText("f", spell(tc.want))
			r.must(r.undo(p))
			r.wantText("f", start)
		})
	}

	t.Run("in a file that is not otherwise changed", func(t *testing.T) {
		before := files{"f": "a\n# pillion: one\n# two\n", "g": lines("abcdef")}
		r := newRig(t, before)
		p := r.create(r.draft(files{"g": lines("AbcdeF")}), Meta{Comment: &Comment{filepath.Join(r.dir, "f"), 2, "# pillion: one\n# two"}})
		r.must(r.accept(p))
		r.must(r.undo(p, 1))
		r.wantText("f", "a\n")
		r.must(r.undo(p, 2))
		r.wantTree(before)
	})
	t.Run("its removal alone is no proposal", func(t *testing.T) {
		r := newRig(t, files{"f": c + "\na\n"})
		if p := r.create(r.draft(files{"f": "a\n"}), Meta{Comment: &Comment{"f", 1, c}}); p != nil {
			t.Error(p.Patch())
		}
	})
}

// everyKind has a file of each kind of change and of each way of storing text.
func everyKind() (before, changes files) {
	before, changes = files{}, files{}
	for path, c := range map[string][2]string{
		"bom":            {"\xef\xbb\xbfsize=1\n", "\xef\xbb\xbfsize=2\n"},
		"bom-top":        {"\xef\xbb\xbfa\nb\n", "\xef\xbb\xbfx\na\nb\n"},
		"bom-dropped":    {"\xef\xbb\xbfa\n", "a\n"},
		"crlf":           {"red\r\nblue\r\n", "red\r\ngreen\r\nblue\r\n"},
		"mixed":          {"a\r\nb\nc\rd\n", "A\nb\nc\rd\n"},
		"converted":      {"a\r\nb\r\n", "a\nB\n"},
		"latin1":         {"caf\xe9\nn=1\n", "caf\xe9\nn=2\n"},
		"utf16":          {"\xff\xfea\x00\n\x00b\x00", "\xff\xfea\x00\n\x00c\x00"},
		"unended":        {"a\nb", "a\nb\nc"},
		"ended":          {"a", "a\n"},
		"emptied":        {"a\n", ""},
		"filled":         {"", "a\n"},
		"binary":         {"\x00\x01", "\x00\x00\x00\x00\x00\x02"},
		"old/deleted":    {"bye\n", gone},
		"old/kept":       {"kept\n", "kept\n"},
		"old/empty":      {"", gone},
		"old/moved":      {"same\n", gone},
		"new/sub/moved":  {gone, "same\n"},
		"new/sub/made":   {gone, "hello"},
		"new/empty":      {gone, ""},
		"new/binary":     {gone, "\x00" + strings.Repeat("random enough? 123", 9)},
		"with space é.c": {"1\n", "2\n"},
	} {
		before[path], changes[path] = c[0], c[1]
	}
	return changed(before, nil), changes
}

func TestEveryKindOfChangeIsAcceptedAndUndone(t *testing.T) {
	before, changes := everyKind()
	r := newRig(t, before)
	p := r.propose(changes)
	r.wantTree(before)
	r.must(r.accept(p))
	r.wantTree(changed(before, changes))
	r.wantStates(p, strings.TrimSpace(strings.Repeat("a ", p.Hunks())))
	r.must(r.undo(p))
	r.wantTree(before)
	r.wantStates(p, strings.TrimSpace(strings.Repeat("p ", p.Hunks())))
}

func TestWholeFileHunksSpareTheUsersWork(t *testing.T) {
	for name, c := range map[string]struct{ changes, meanwhile files }{
		"create over a new file":  {files{"n": "a\n"}, files{"n": "mine\n"}},
		"delete an edited file":   {files{"f": gone}, files{"f": "mine\n"}},
		"move onto a new file":    {files{"f": gone, "n": "text\n"}, files{"n": "mine\n"}},
		"replace an edited file":  {files{"f": "\x00"}, files{"f": "mine\n"}},
		"create over a new group": {files{"n": "a\n"}, files{"n/x": "mine\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			before := files{"f": "text\n"}
			r := newRig(t, before)
			p := r.propose(c.changes)
			for path, data := range c.meanwhile {
				r.write(path, data)
			}
			_ = wantError[*ConflictError](t, r.accept(p))
			r.wantTree(changed(before, c.meanwhile))
		})
	}
}

func TestMoveAndEditAreSeparateHunks(t *testing.T) {
	r := newRig(t, files{"a": lines("abcde")})
	d := r.ws.NewDraft()
	r.must(replace(d, "a", "a", "A"))
	r.must(d.Move("a", "sub/b"))
	p := r.create(d, Meta{})
	r.write("a", lines("abcdex"))
	r.must(r.accept(p, 1))
	r.wantTree(files{"sub/b": lines("abcdex")})
	r.must(r.accept(p, 2))
	r.must(r.undo(p, 1))
	r.wantTree(files{"a": lines("Abcdex")})
	r.must(r.accept(p))
	r.must(r.undo(p))
	r.wantTree(files{"a": lines("abcdex")})
}

func TestCreatedFileEmptiedByTheEditorsUndoIsPending(t *testing.T) {
	r := newRig(t, nil)
	r.applier = editor{r}
	p := r.propose(files{"n": "a\n"})
	r.must(r.accept(p))
	r.typeIn("n", "\n")
	r.wantStates(p, "p")
	r.must(r.accept(p))
	r.wantText("n", "a\n")
}

func TestModesAndLinksSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no modes")
	}
	r := newRig(t, files{"go.sh": "1\n", "cfg": "1\n", "shared": "1\n", "private": "x\n", "tool": "y\n", "target": "1\n"})
	modes := map[string]os.FileMode{"go.sh": 0o750, "cfg": 0o600, "shared": 0o666, "private": 0o400, "tool": 0o640}
	for path, mode := range modes {
		r.must(os.Chmod(filepath.Join(r.dir, path), mode))
	}
	r.must(os.Symlink("target", filepath.Join(r.dir, "link")))
	check := func(modes map[string]os.FileMode) {
		t.Helper()
		for path, mode := range modes {
			if info, err := os.Lstat(filepath.Join(r.dir, path)); err != nil || info.Mode() != mode {
				t.Errorf("%s: %v, %v; want %v", path, info, err, mode)
			}
		}
		if to, err := os.Readlink(filepath.Join(r.dir, "link")); to != "target" {
			t.Errorf("the link is gone: %v", err)
		}
	}
	d := r.draft(files{"go.sh": "2\n", "cfg": "2\n", "shared": "2\n", "private": gone})
	r.must(errors.Join(d.SetExecutable("tool", true), replace(d, "link", "1", "2")))
	p := r.create(d, Meta{})
	r.must(r.accept(p))
	r.wantText("target", "2\n")
	after := maps.Clone(modes)
	after["tool"] = 0o750
	delete(after, "private")
	check(after)
	r.must(r.undo(p))
	check(modes)
}

// remover deletes files as an editor does, leaving their folders.
type remover struct{}

func (remover) Apply(_ context.Context, changes []FileOp) error {
	defer changes[0].Tidy()
	return os.Remove(changes[0].Path)
}

func TestTidyRemovesOnlyTheFoldersThatWereMade(t *testing.T) {
	r := newRig(t, nil)
	r.must(os.Mkdir(filepath.Join(r.dir, "old"), 0o755))
	p := r.propose(files{"old/new/deep/f": "x\n"})
	r.must(r.accept(p))
	r.applier = remover{}
	r.must(r.undo(p))
	r.wantTree(files{"old/": ""})
}

func TestAFolderGoesWithItsLastFile(t *testing.T) {
	before := files{"old/src/a": "a\n", "half/b": "b\n", "half/c": "c\n", "open/d": "d\n", "here/e": "e\n"}
	r := newRig(t, before)
	d := r.draft(files{"new/a": "a\n"})
	for _, rel := range []string{"old/src/a", "half/b", "open/d", "here/e"} {
		r.must(d.Delete(rel))
	}
	p := r.create(d, Meta{Summary: "test"})
	r.ws.Buffers().Set(workspace.Buffer{Path: filepath.Join(r.dir, "open", "unsaved"), Text: "typed\n", Dirty: true})
	t.Chdir(filepath.Join(r.dir, "here"))
	r.must(r.accept(p))
	r.wantTree(files{"new/a": "a\n", "half/c": "c\n", "open/": "", "here/": ""})
	r.must(r.undo(p))
	r.wantTree(before)
}

type failing struct{}

func (failing) Apply(context.Context, []FileOp) error { return errors.New("refused") }

func TestFailedApplyLeavesTheProposalAsItWas(t *testing.T) {
	r := newRig(t, files{"f": "a\n"})
	p := r.propose(files{"f": "b\n"})
	r.applier = failing{}
	if r.accept(p) == nil {
		t.Fatal("no error")
	}
	r.write("f", "c\n")
	r.wantStates(p, "p!")
}

func TestLocate(t *testing.T) {
	r := newRig(t, files{"f": lines("abcdefghij")})
	p := r.propose(files{"f": lines("aBcdeXfghJ")})
	want := []HunkStatus{
		{Number: 1, Path: "f", State: Accepted, Line: 3, End: 4},
		{Number: 2, Path: "f", State: Pending, Line: 7, End: 7},
		{Number: 3, Path: "f", State: Pending, Conflict: true, Line: 10, End: 12},
	}
	r.write("f", lines("12aBcdefghi!"))
	if got := r.status(p).Hunks; !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// randomFile returns a file, and a function that edits any text somewhat.
// Lines repeat often, which is what misleads a diff.
func randomFile(rng *rand.Rand) (string, func(string) string) {
	endings := [][]string{{"\n"}, {"\n"}, {"\r\n"}, {"\n", "\r\n"}}[rng.IntN(4)]
	variety := []int{3, 12, 1000}[rng.IntN(3)]
	some := func(n int) (s string) {
		for range n {
			s += []string{"", "}", "caf\xe9", "l" + strconv.Itoa(rng.IntN(variety))}[min(rng.IntN(9), 3)] + endings[rng.IntN(len(endings))]
		}
		return s
	}
	// Some files have a long start and end that no edit touches.
	var head, tail string
	if rng.IntN(3) == 0 {
		head, tail = some(30+rng.IntN(20)), some(30+rng.IntN(20))
	}
	edit := func(s string) (out string) {
		s, bom := strings.CutPrefix(s, "\xef\xbb\xbf")
		if bom {
			out = "\xef\xbb\xbf"
		}
		if inner, ok := strings.CutPrefix(s, head); ok {
			s, out = inner, out+head
		}
		s, tailed := strings.CutSuffix(s, tail)
		for line := range strings.Lines(s) {
			if rng.IntN(12) == 0 {
				out += some(1 + rng.IntN(2))
			}
			if rng.IntN(12) > 0 {
				out += line
			}
		}
		if tailed {
			out += tail
		}
		if rng.IntN(8) == 0 {
			out = strings.TrimRight(out, "\r\n")
		}
		return out
	}
	s := []string{"", "", "\xef\xbb\xbf"}[rng.IntN(3)] + head + some(rng.IntN(40)) + tail
	if rng.IntN(4) == 0 {
		s = strings.TrimRight(s, "\r\n")
	}
	return s, edit
}

func TestAnySubsetAcceptedAndUndoneGivesBackTheBytes(t *testing.T) {
	if dir, err := os.MkdirTemp("/dev/shm", ""); err == nil { // spares a disk thousands of flushes
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		t.Setenv("TMPDIR", dir)
	}
	rng := rand.New(rand.NewPCG(3, 3))
	r := newRig(t, nil)
	for round := range 600 {
		before, edit := randomFile(rng)
		r.buffers.Close(filepath.Join(r.dir, "f"))
		var m Meta
		if at := strings.LastIndex(before[:len(before)/2], "\n"); round%5 < 2 && at > 0 {
			m.Comment = &Comment{"f", 1, "# pillion: go"}
			before = before[:at+1] + []string{"", "code "}[round%5] + "# pillion: go\n" + before[at+1:]
		}
		r.write("f", before)
		after := edit(before)
		p := r.create(r.draft(files{"f": after}), m)
		if p == nil {
			continue
		}
		typed := round%2 == 1
		if typed {
			before = edit(before)
			r.write("f", before)
		}
		r.applier = Disk{}
		if round%3 == 0 && p.Files[0].Hunks[0].Kind == Edit {
			r.applier = editor{r}
		}
		bytes := func() string {
			f, _ := r.ws.Read("f")
			return string(f.Bytes())
		}
		subset := someAcceptableHunks(rng, r, p)
		for _, step := range []func(*Proposal, ...int) error{r.accept, r.undo} {
			rng.Shuffle(len(subset), func(i, j int) { subset[i], subset[j] = subset[j], subset[i] })
			for hunks := range slices.Chunk(subset, 1+rng.IntN(3)) {
				if err := step(p, hunks...); err != nil {
					t.Fatalf("round %d: %v\n%q\n%s", round, err, before, p.Patch())
				}
			}
			if got := bytes(); !typed && m.Comment == nil && len(subset) == p.Hunks() && got != after && got != before {
				t.Fatalf("round %d: all of\n%s gave %q, want %q", round, p.Patch(), got, after)
			}
		}
		if got := bytes(); got != before {
			t.Fatalf("round %d: hunks %v of\n%s left\n%q, want\n%q", round, subset, p.Patch(), got, before)
		}
		r.must(os.Remove(r.store.recordPath(p.ID, p.Root)))
	}
}

func someAcceptableHunks(rng *rand.Rand, r *rig, p *Proposal) (subset []int) {
	for _, h := range r.status(p).Hunks {
		// A hunk that the user has partly typed is undone whole.
		if h.State == Pending && !h.Conflict && rng.IntN(4) > 0 && !partlyTyped(r.ws, p, h.Number) {
			subset = append(subset, h.Number)
		}
	}
	return subset
}

func partlyTyped(ws *workspace.Workspace, p *Proposal, number int) bool {
	v := p.Files[0].locate(ws)
	for i, s := range v.file.sites {
		if s.Hunk == number-1 && v.applied(i) {
			return true
		}
	}
	return false
}
