package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
)

type files = map[string]string

func newWorkspace(t testing.TB, content files, o Options) *Workspace {
	t.Helper()
	dir := testenv.TempDir(t)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	testenv.WriteFiles(t, dir, content)
	o.Buffers = NewBuffers()
	w, err := Open(dir, o)
	must(t, err)
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func link(t *testing.T, target, name string) {
	t.Helper()
	if err := os.Symlink(target, name); err != nil {
		t.Skip(err)
	}
}

func typeIn(w *Workspace, rel, text string) {
	w.buffers.Set(Buffer{Path: w.onDisk(rel), Text: text, Dirty: true})
}

func TestRelConfinesToTheRoot(t *testing.T) {
	w, outside := newWorkspace(t, files{"sub/a": ""}, Options{}), t.TempDir()
	for name, target := range map[string]string{
		"in": "sub", "abs": w.onDisk("sub/a"), "out": outside, "dangling-in": "sub/new", "dangling-out": filepath.Join(outside, "new"),
		"loop": "loop",
	} {
		link(t, target, w.onDisk(name))
	}
	for path, want := range map[string]string{
		".": ".", "./sub//a": "sub/a", "sub/../b": "b", w.onDisk("sub/a"): "sub/a", "in/new/deep": "sub/new/deep", "abs": "sub/a",
		"dangling-in": "sub/new", "..a": "..a",
		"..": "", "../x": "", outside: "", "out/new": "", "dangling-out": "", w.root + "2/a": "",
	} {
		if got, err := w.Rel(path); got != want || (want == "") != errors.Is(err, ErrOutside) {
			t.Errorf("Rel(%q) = %q, %v; want %q", path, got, err, want)
		}
	}
	for _, path := range []string{"", "loop", "a\x00b"} {
		if rel, err := w.Rel(path); err == nil {
			t.Errorf("Rel(%q) = %q", path, rel)
		}
	}
}

func TestBufferIsFoundThroughLinks(t *testing.T) {
	w := newWorkspace(t, files{"a": "\xef\xbb\xbfdisk\n"}, Options{})
	spelled := filepath.Join(t.TempDir(), "project")
	link(t, w.root, spelled)
	spelled = filepath.Join(spelled, "a")
	w.buffers.Set(Buffer{Path: spelled, Text: "typed\n", Version: 7, Dirty: true})
	f, err := w.Read("a")
	must(t, err)
	equal(t, []any{"\xef\xbb\xbftyped\n", int32(7), spelled, []string{w.onDisk("a")}},
		[]any{string(f.Bytes()), f.Version, w.Abs("a"), w.buffers.Dirty()})
	w.buffers.Close(spelled)
	f, _ = w.Read("a")
	equal(t, "disk\n", f.Text)
}

// summary lists a draft's changes as "from>path=bytes".
func summary(d *Draft) (all []string) {
	for _, c := range d.Changes() {
		s := strings.TrimPrefix(c.From+">"+c.Path, ">")
		if c.After.Exists {
			s += "=" + string(c.After.Bytes())
		}
		all = append(all, s)
	}
	return all
}

func TestChangesCollapse(t *testing.T) {
	for steps, want := range map[string][]string{
		"mv a x; mv x y":            {"a>y=A\n"},
		"mv a x; mv x a":            nil,
		"mv a x; put x new":         {"a>x=new\n"},
		"put x new; rm x":           nil,
		"put x new; mv x y":         {"y=new\n"},
		"mv a x; rm x":              {"a"},
		"mv a x; put a new":         {"a=new\n", "x=A\n"},
		"rm a; put x A":             {"a>x=A\n"},
		"mv a x; mv b a; mv x b":    {"a=B\n", "b=A\n"},
		"rm b; mv a b":              {"a", "b=A\n"},
		"put a new; put a A; rm b ": {"b"},
	} {
		d := newWorkspace(t, files{"a": "A\n", "b": "B\n"}, Options{}).NewDraft()
		d.NoteRead("a", "A\n")
		for step := range strings.SplitSeq(steps, ";") {
			switch w := strings.Fields(step); w[0] {
			case "mv":
				must(t, d.Move(w[1], w[2]))
			case "rm":
				must(t, d.Delete(w[1]))
			case "put":
				must(t, d.Write(w[1], w[2]+"\n"))
			}
		}
		if got := summary(d); !cmp.Equal(want, got) {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
}

func TestDraftRefuses(t *testing.T) {
	w := newWorkspace(t, files{"a": "A\n", "b": "B\n", "sub/c": "", "big": ""}, Options{})
	must(t, os.Truncate(w.onDisk("big"), 1<<34))
	link(t, "a", w.onDisk("link"))
	d := w.NewDraft()
	must(t, d.Write("new/file", ""))
	_, readErr := d.Read("big")
	var many []Change
	for i := range MaxDraftFiles + 1 {
		many = append(many, Change{Path: fmt.Sprint(i), Before: NewContent("", 0)})
	}
	for i, c := range []struct {
		err  error
		want string
	}{
		{readErr, "big is larger than the limit of 16 MiB"},
		{d.Write("huge", strings.Repeat("x", MaxFileSize+1)), "huge is larger"},
		{d.Absorb(many), "at most 10000 files"},
		{d.Absorb([]Change{{Path: "../x", After: NewContent("", 0)}}), "outside"},
		{d.Absorb([]Change{{Path: "sub", After: NewContent("", 0)}}), "sub is a folder"},
		{d.Write("../x", ""), "outside"},
		{d.Write(".git/hooks/pre-commit", ""), "version control"},
		{d.Write("a/b", ""), "a is a file"},
		{d.Write("new/file/b", ""), "new/file is a file"},
		{d.Write("new", ""), "new is a folder"},
		{d.Delete("sub"), "sub is a folder"},
		{d.Delete("link"), "symbolic link"},
		{d.Delete("missing"), fs.ErrNotExist.Error()},
		{d.Move("a", "b"), "b already exists"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("%d: got %v, want %q", i, c.err, c.want)
		}
	}
	equal(t, []string{"new/file="}, summary(d))
}

func TestDraftTakesNothingThatCouldNotBeAcceptedOrUndone(t *testing.T) {
	d := newWorkspace(t, files{"f": "a\n"}, Options{}).NewDraft()
	set := func(s string) error { return d.Edit("f", func(string) (string, error) { return s, nil }) }
	for i, err := range []error{set("\x00\n"), d.Write("new/a\x00b", ""), d.Write("new/"+strings.Repeat("a", 256), "")} {
		if err == nil {
			t.Errorf("edit %d was taken", i)
		}
	}
	must(t, set("\uFEFFb\n"))
	equal(t, []string{"f=b\n"}, summary(d))
}

func replace(d *Draft, path, old, replacement string) error {
	return d.Edit(path, func(s string) (string, error) { return strings.Replace(s, old, replacement, 1), nil })
}

func TestOverlayAndAbsorb(t *testing.T) {
	w := newWorkspace(t, files{"clean": "c\n", "dirty": "\xff\xfed\x00", "edited": "1\n2\n3\n", "gone": "g\n"}, Options{})
	w.buffers.Set(Buffer{Path: w.onDisk("clean"), Text: "c\n"})
	typeIn(w, "dirty", "e")
	d := w.NewDraft()
	must(t, errors.Join(d.Delete("gone"), replace(d, "edited", "1", "one")))
	overlay, err := d.Overlay()
	must(t, err)
	var got []string
	for _, f := range overlay {
		got = append(got, fmt.Sprintf("%s %t %s", f.Path, f.Exists, f.Bytes()))
	}
	equal(t, []string{"dirty true \xff\xfee\x00", "edited true one\n2\n3\n", "gone false "}, got)

	started := overlay[1].Content
	ran := func(text string) error {
		return d.Absorb([]Change{{Path: "made", After: NewContent([]byte(text[:1]), 0o755)},
			{Path: "edited", Before: started, After: NewContent([]byte(text), started.Mode)}})
	}
	must(t, replace(d, "edited", "2", "two"))
	if err := ran("one\nII\n3\n"); err == nil || len(d.Changes()) != 2 {
		t.Errorf("an overlapping change gave %v and %q", err, summary(d))
	}
	must(t, ran("one\n2\nthree\n"))
	equal(t, []string{"edited=one\ntwo\nthree\n", "gone", "made=o"}, summary(d))
}
