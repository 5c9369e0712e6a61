package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/engines/agent/policy"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

type tree = map[string]string

// fileRig runs the file tools over a folder.
type fileRig struct {
	t      *testing.T
	dir    string
	draft  *workspace.Draft
	tools  []Tool // of that draft
	answer policy.Answer
	asked  []string
}

func newFileRig(t *testing.T, files tree) *fileRig {
	r := &fileRig{t: t, dir: testenv.TempDir(t)}
	testenv.WriteFiles(t, r.dir, files)
	ws, err := workspace.Open(r.dir, workspace.Options{Buffers: workspace.NewBuffers()})
	if err != nil {
		t.Fatal(err)
	}
	r.draft = ws.NewDraft()
	return r
}

// call takes the arguments as names and values in turn.
func (r *fileRig) call(name string, args ...any) (Result, error) {
	fields := map[string]any{}
	for pair := range slices.Chunk(args, 2) {
		fields[fmt.Sprint(pair[0])] = pair[1]
	}
	raw, _ := json.Marshal(fields)
	if r.tools == nil {
		r.tools = Files(NewViewer(r.draft), policy.NewGate(policy.Auto, func(_ context.Context, q policy.Question) (policy.Answer, error) {
			r.asked = append(r.asked, q.Detail)
			return r.answer, nil
		}, nil))
	}
	tool := Strict(r.tools)[slices.IndexFunc(r.tools, func(t Tool) bool { return t.Name == name })]
	tool.Subject(raw)
	return tool.Run(r.t.Context(), raw)
}

func (r *fileRig) ok(name string, args ...any) string {
	r.t.Helper()
	result, err := r.call(name, args...)
	if err != nil {
		r.t.Fatalf("%s: %v", name, err)
	}
	return result.Text
}

func (r *fileRig) fails(want, name string, args ...any) {
	r.t.Helper()
	if _, err := r.call(name, args...); err == nil || !strings.Contains(err.Error(), want) {
		r.t.Fatalf("%s: got %v, want %q", name, err, want)
	}
}

func (r *fileRig) open(path, text string, dirty bool) {
	r.draft.Workspace().Buffers().Set(workspace.Buffer{Path: filepath.Join(r.dir, path), Text: text, Dirty: dirty})
}

// accepts stores the draft, accepts it, compares the folder and starts a new draft.
func (r *fileRig) accepts(want tree) {
	r.t.Helper()
	store, ws := proposal.OpenStore(r.t.TempDir()), r.draft.Workspace()
	p, err := store.Create(r.draft, proposal.Meta{})
	if p != nil {
		_, err = store.Accept(r.t.Context(), ws, p.ID, proposal.Choice{}, proposal.Disk{})
	}
	if diff := cmp.Diff(want, readTree(r.t, r.dir)); err != nil || diff != "" {
		r.t.Fatalf("%v (-want +got):\n%s", err, diff)
	}
	r.draft, r.tools = ws.NewDraft(), nil
}

func readTree(t *testing.T, dir string) tree {
	files := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, path))
			files[path] = string(data)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return files
}

func TestFileToolDefinitionsAreShort(t *testing.T) {
	var wire []any
	for _, tool := range Files(NewViewer(nil), nil) {
		wire = append(wire, map[string]any{"type": "function",
			"function": map[string]any{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}})
	}
	data, err := json.Marshal(wire)
	t.Logf("%d bytes", len(data))
	if err != nil || len(wire) != 5 || len(data) >= 2300 {
		t.Error(err)
	}
}

func TestEveryWayOfEditingKeepsTheOtherBytes(t *testing.T) {
	for name, c := range map[string][2]string{
		"CRLF":             {"red\r\nblue\r\nend\r\n", "red\r\ngreen\r\nblue\r\nend\r\n"},
		"mixed":            {"red\r\nblue\nend\r\n", "red\r\ngreen\r\nblue\nend\r\n"},
		"BOM":              {"\xef\xbb\xbfred\nblue\nend\n", "\xef\xbb\xbfred\ngreen\nblue\nend\n"},
		"no final newline": {"red\nblue\nend", "red\ngreen\nblue\nend"},
		"Latin-1":          {"red\nblue\ncaf\xe9\n", "red\ngreen\nblue\ncaf\xe9\n"},
		"UTF-16":           {"\xff\xfe" + wide("red\r\nblue\r\nend"), "\xff\xfe" + wide("red\r\ngreen\r\nblue\r\nend")},
	} {
		for way, edit := range map[string]func(r *fileRig){
			"replace": func(r *fileRig) {
				r.ok("fs_replace", "path", "f", "old_text", "red\nblue", "new_text", "red\ngreen\nblue")
			},
			"write": func(r *fileRig) {
				_, last, _ := strings.Cut(r.ok("fs_read_file", "path", "f"), "3\t")
				last, _, _ = strings.Cut(last, "[this file is not UTF-8")
				r.ok("fs_write_file", "path", "f", "content", "\uFEFFred\ngreen\nblue\n"+last)
			},
			"diff": func(r *fileRig) {
				r.ok("fs_apply_patch", "patch", "--- a/f\n+++ b/f\n@@ -1,2 +1,3 @@\n red\n+green\n blue\n")
			},
			"envelope": func(r *fileRig) {
				r.ok("fs_apply_patch", "patch", "*** Begin Patch\n*** Update File: f\n red\n+green\n*** End Patch")
			},
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				r := newFileRig(t, tree{"f": c[0]})
				edit(r)
				r.accepts(tree{"f": c[1]})
			})
		}
	}
}

func wide(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }

func TestWriteNeverUndoesTheUsersWork(t *testing.T) {
	r := newFileRig(t, nil)
	r.ok("fs_write_file", "path", "f", "content", "limit = 5\nname = a\n")
	r.accepts(tree{"f": "limit = 5\nname = a\n"})

	// A later turn writes from memory.
	testenv.WriteFiles(t, r.dir, tree{"f": "limit = 8\nname = a\n"})
	r.fails("1\tlimit = 8", "fs_write_file", "path", "f", "content", "limit = 5\nname = b\n")

	// The user changes the line that the model is changing, and then another.
	testenv.WriteFiles(t, r.dir, tree{"f": "limit = 8\nname = mine\n"})
	r.fails("changed by the user", "fs_write_file", "path", "f", "content", "limit = 8\nname = b\n")
	testenv.WriteFiles(t, r.dir, tree{"f": "limit = 9\nname = mine\n"})
	r.ok("fs_write_file", "path", "f", "content", "limit = 8\nname = b\n")
	r.ok("fs_replace", "path", "f", "old_text", "name = b", "new_text", "name = c")
	r.ok("fs_write_file", "path", "f", "content", "limit = 8\nname = c\nmore\n")
	r.accepts(tree{"f": "limit = 9\nname = c\nmore\n"})
}

func TestWriteNeedsTheWholeFileRead(t *testing.T) {
	r := newFileRig(t, tree{"f": strings.Repeat("x\n", MaxExcerptLines+1)})
	got := r.ok("fs_read_file", "path", "f")
	if !strings.HasSuffix(got, "2000\tx\n[lines 1-2000 of 2001; read on with offset 2001]\n") {
		t.Errorf("it ends with %q", got[len(got)-80:])
	}
	r.fails("not been read to its end", "fs_write_file", "path", "f", "content", "y\n")
	r.ok("fs_read_file", "path", "f", "offset", "2001")
	r.fails("would take the place of real code", "fs_write_file", "path", "f", "content", "x\n// ...other functions as before\n")
	r.ok("fs_write_file", "path", "f", "content", "y\n")
	r.accepts(tree{"f": "y\n"})
}

func TestReadAndEditAgreeOnAStaleBuffer(t *testing.T) {
	r := newFileRig(t, tree{"f": "v2\n"})
	r.open("f", "v1\n", false)
	if got := r.ok("fs_read_file", "path", "f"); !strings.HasPrefix(got, "1\tv1\n") || !strings.Contains(got, "on disk has changed") {
		t.Errorf("read %q", got)
	}
	r.ok("fs_replace", "path", "f", "old_text", "v1", "new_text", "v3")
}

func TestReadsAndSearches(t *testing.T) {
	r := newFileRig(t, tree{
		"a": "1\n2\n3\n", "empty": "", "bin": "\x00", "many": strings.Repeat("hit\n", 101), "sub/long": strings.Repeat("x", 900_000),
		".env": "TOKEN=made-up-123\n", ".env.example": "TOKEN=\n", ".gitignore": "out\n", "out/a": "TOKEN\n",
	})
	r.open(".env", "TOKEN=made-up-123\n", true)
	for _, c := range [][2]string{
		{r.ok("fs_read_file", "path", "a", "offset", 2, "limit", 1), "2\t2\n[lines 2-2 of 3; read on with offset 3]\n"},
		{r.ok("fs_read_file", "path", "a", "start_line", 2, "end_line", 9), "2\t2\n3\t3\n"},
		{r.ok("fs_read_file", "path", "empty"), "[empty file]\n"},
		{r.ok("fs_read_file", "path", "sub/long"),
			"1\t" + strings.Repeat("x", MaxExcerptBytes) + "\n[line 1 of 1 is cut; read on with offset 1 and column 65537]\n"},
		{r.ok("fs_read_file", "path", "."), ".env\n.env.example\n.gitignore\na\nbin\nempty\nmany\nsub/"},
		{r.ok("fs_search", "query", "TOKEN"), ".env.example:1:TOKEN=\n[not searched (may hold secrets): .env]\n"},
		{r.ok("fs_search", "query", "y", "path", "sub"), "[no match]\n"},
	} {
		got, want := c[0], c[1]
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	got := r.ok("fs_search", "query", "h.t", "glob", "m*")
	if !strings.HasSuffix(got, "many:100:hit\n[cut at 100 hits; narrow the query, path or glob]\n") {
		t.Errorf("got %q", got)
	}
	r.fails("allow-secrets", "fs_read_file", "path", ".env")
	r.fails("not a text file", "fs_read_file", "path", "bin")
	r.fails("only 3 lines", "fs_read_file", "path", "a", "offset", 4)
	r.fails("b: file does not exist", "fs_read_file", "path", "b")
	r.fails("missing closing )", "fs_search", "query", "f(")
}

func TestOutsideTheWorkspace(t *testing.T) {
	r, outside := newFileRig(t, nil), testenv.TempDir(t)
	testenv.WriteFiles(t, outside, tree{"notes": "hello\n", ".env": "hello\n"})
	if err := os.Symlink(outside, filepath.Join(r.dir, "link")); err != nil {
		t.Skip(err)
	}
	_, err := r.call("fs_read_file", "path", "link/notes")
	if !errors.Is(err, policy.ErrDenied) || !strings.Contains(r.asked[0], filepath.Join(outside, "notes")) {
		t.Fatalf("got %v after asking %q", err, r.asked)
	}
	r.answer = policy.AllowOnce
	got := r.ok("fs_read_file", "path", "link/notes") + r.ok("fs_search", "query", "hello", "path", outside)
	if !strings.HasPrefix(got, "1\thello\n"+filepath.Join(outside, "notes")+":1:hello\n[not searched") {
		t.Errorf("got %q", got)
	}
	r.fails("withheld", "fs_read_file", "path", "link/.env")
	r.fails("outside the workspace", "fs_write_file", "path", "link/new", "content", "x")
	r.fails("outside the workspace", "fs_replace", "path", "link/notes", "old_text", "hello", "new_text", "x")
}

func TestFileToolArguments(t *testing.T) {
	r := newFileRig(t, tree{"f": "a a\n"})
	r.fails(`"new_text" is missing`, "fs_replace", "path", "f", "old_text", "a a")
	r.fails(`"content" must be a string`, "fs_write_file", "path", "g", "content", []int{1})
	r.fails(`"offset" must be a whole number`, "fs_read_file", "path", "f", "offset", -1)
	r.fails("are the same", "fs_replace", "path", "f", "old_text", "a", "new_text", "a")
	r.fails("2 places", "fs_replace", "path", "f", "old_text", "a", "new_text", "b", "final", "Done")
	r.accepts(tree{"f": "a a\n"})
	for final, want := range map[any]string{"Made g": "Made g", true: "Wrote g.", false: "", nil: "", " ": ""} {
		if result, err := r.call("fs_write_file", "path", "g", "content", "", "final", final); err != nil || result.Final != want {
			t.Errorf("final %v: got %q, %v", final, result.Final, err)
		}
	}
	r.ok("fs_replace", "path", "f", "old_text", "a", "new_text", "", "all", "true")
	r.accepts(tree{"f": " \n", "g": ""})
}

func TestARepeatedEditLandsOnce(t *testing.T) {
	r := newFileRig(t, tree{"f": "a\nb\nc\n"})
	for range 2 {
		r.ok("fs_replace", "path", "f", "old_text", "a\n", "new_text", "a\nx\n")
		r.ok("fs_apply_patch", "patch", "--- f\n+++ f\n@@\n b\n+y\n")
		r.ok("fs_replace", "path", "f", "old_text", "c", "new_text", "C")
	}
	// One that was taken back is made again.
	r.ok("fs_replace", "path", "f", "old_text", "C", "new_text", "c")
	r.ok("fs_replace", "path", "f", "old_text", "c", "new_text", "C")
	r.accepts(tree{"f": "a\nx\nb\ny\nC\n"})
}

func TestDeletingAndAddingAFileIsOverwritingIt(t *testing.T) {
	const patch = "*** Delete File: f\n*** Add File: f\n+a\n+B\n"
	r := newFileRig(t, tree{"f": "\xef\xbb\xbfa\r\nb\r\n"})
	r.fails("2\tb", "fs_apply_patch", "patch", patch)
	r.ok("fs_apply_patch", "patch", patch)
	r.accepts(tree{"f": "\xef\xbb\xbfa\r\nB\r\n"})
	r.ok("fs_apply_patch", "patch", "*** Update File: f\n*** Move to: g\n*** Add File: f\n+new\n")
	r.accepts(tree{"f": "new\n", "g": "\xef\xbb\xbfa\r\nB\r\n"})
}

func TestLineNumbersAreNotWrittenIntoAFile(t *testing.T) {
	r := newFileRig(t, tree{"f": "a\nb\n", "table": "1\ta\n"})
	r.fails("line numbers", "fs_write_file", "path", "f", "content", strings.Replace(r.ok("fs_read_file", "path", "f"), "b", "B", 1))
	r.fails("line numbers", "fs_replace", "path", "f", "old_text", "b\n", "new_text", "2\tb\n3\tc\n")
	r.ok("fs_replace", "path", "table", "old_text", "a\n", "new_text", "a\n2\tb\n")
	r.accepts(tree{"f": "a\nb\n", "table": "1\ta\n2\tb\n"})
}

func TestPathsAsModelsSpellThem(t *testing.T) {
	r := newFileRig(t, tree{"pillion-src/f": "1\n"})
	t.Setenv("HOME", r.dir)
	for i, path := range []string{r.dir + "/pillion-src/f", "./pillion-src/../pillion-src/f", "~/pillion-src/f",
		"file://" + r.dir + "/pillion%2Dsrc/f"} {
		r.ok("fs_read_file", "path", path)
		r.ok("fs_replace", "path", path, "old_text", fmt.Sprint(i+1), "new_text", fmt.Sprint(i+2))
	}
	r.fails("the workspace has ./pillion-src/f", "fs_read_file", "path", "/pillion-src/f")
	r.fails("names a folder", "fs_write_file", "path", "new/", "content", "")
	r.ok("fs_apply_patch", "patch", "*** Add File: ~/g\n+g\n")
	r.accepts(tree{"pillion-src/f": "5\n", "g": "g\n"})
}

func TestPatches(t *testing.T) {
	before := tree{"f": "a\nb\nc\n", "twins": "def a():\n  go()\n  end()\ndef b():\n  go()\n  end()\ndef c():\n  go()\n  end()\n",
		"sql": "-- a\nx", "a b": "1\n"}
	twins := func(n int) tree {
		parts := strings.SplitAfter(before["twins"], "go()")
		parts[n] = strings.Replace(parts[n], "go()", "run()", 1)
		return tree{"twins": strings.Join(parts, "")}
	}
	const head, update = "--- a/f\n+++ b/f\n", "*** Begin Patch\n*** Update File: "
	for _, c := range []struct {
		name, patch string
		want        tree // "-" is deleted
		fails       string
	}{
		{name: "wrong numbers and counts", patch: head + "@@ -40,9 +40,1 @@\n a\n-b\n+B\n c\n", want: tree{"f": "a\nB\nc\n"}},
		{name: "no numbers, in a fence", patch: "```diff\n--- f\n+++ f\n@@\n-b\n+B\n\n```\n", want: tree{"f": "a\nB\nc\n"}},
		{name: "time stamps and CRLF", patch: "--- f.orig\t2020-01-01\r\n+++ f\t2020-01-02\r\n@@ -2 +2 @@\r\n-b\r\n+B\r\n",
			want: tree{"f": "a\nB\nc\n"}},
		{name: "no context", patch: head + "@@ -0,0 +1 @@\n+top\n@@ -2,0 +4 @@\n+x\n", want: tree{"f": "top\na\nb\nx\nc\n"}},
		{name: "out of order, sharing context", patch: head + "@@\n b\n-c\n+C\n@@\n-a\n+A\n b\n", want: tree{"f": "A\nb\nC\n"}},
		{name: "final newline removed", patch: head + "@@ -3 +3 @@\n-c\n+c\n\\ No newline at end of file\n", want: tree{"f": "a\nb\nc"}},
		{name: "final newline added", patch: "--- sql\n+++ sql\n@@ -2 +2 @@\n-x\n\\ No newline at end of file\n+x\n",
			want: tree{"sql": "-- a\nx\n"}},
		{name: "lines that look like names",
			patch: "--- sql\n+++ sql\n@@ -1,2 +1,2 @@\n--- a\n+++ b\n x\n\\ No newline at end of file\n",
			want:  tree{"sql": "++ b\nx"}},
		{name: "the number settles a doubt", patch: "--- twins\n+++ twins\n@@ -5,2 +5,2 @@\n-  go()\n+  run()\n   end()\n", want: twins(1)},
		{name: "a wrong number does not", patch: "--- twins\n+++ twins\n@@ -4,2 +4,2 @@\n-  go()\n+  run()\n   end()\n", fails: "lines 2, 5, 8"},
		{name: "the anchor settles a doubt", patch: update + "twins\n@@ def b():\n-  go()\n+  run()\n", want: twins(1)},
		{name: "so does part of a line", patch: update + "twins\n@@ def b\n-  go()\n+  run()\n", want: twins(1)},
		{name: "a doubtful anchor does not", patch: update + "twins\n@@ def\n-  go()\n+  run()\n", fails: "3 places"},
		{name: "the end of the file settles a doubt", patch: update + "twins\n-  go()\n+  run()\n   end()\n*** End of File\n", want: twins(2)},
		{name: "addition after an anchor", patch: update + "f\n@@ a\n+x\n", want: tree{"f": "a\nx\nb\nc\n"}},
		{name: "context keeps the file's indent", patch: update + "twins\n def b():\n-\tgo()\n+\trun()\n \tend()\n", want: twins(1)},
		{name: "git's create, delete and rename", patch: "diff --git a/n b/n\nnew file mode 100644\nindex 0..1\n" +
			"--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+n\n" +
			"diff --git a/e b/e\nnew file mode 100644\ndiff --git a/a b b/a b\ndeleted file mode 100644\n" +
			"diff --git a/f \"b/\\303\\251\"\nsimilarity index 60%\nrename from f\nrename to \"\\303\\251\"\n" +
			"--- a/f\n+++ \"b/\\303\\251\"\n@@ -1 +1 @@\n-a\n+A\n",
			want: tree{"n": "n\n", "e": "", "a b": "-", "f": "-", "é": "A\nb\nc\n"}},
		{name: "a new file without /dev/null", patch: "--- a/n\n+++ b/n\n@@ -0,0 +1 @@\n+n\n", want: tree{"n": "n\n"}},
		{name: "the second edit misses", patch: update + "f\n@@\n-a\n+A\n@@\n-absent\n+x\n", fails: "f: hunk 2 of 2"},
		{name: "the second file is missing", patch: head + "@@\n-a\n+A\n--- a/g\n+++ b/g\n@@\n-a\n+A\n", fails: "g: file does not exist"},
		{name: "overlapping hunks", patch: head + "@@\n-a\n-b\n+x\n@@\n-b\n+y\n", fails: "hunks 1 and 2 change the same lines"},
		{name: "a line without its mark", patch: head + "@@\n-a\nb\n-c\n", fails: `line 5 of the patch, "b"`},
		{name: "edits before any hunk", patch: head + "-a\n+A\n", fails: "and then @@"},
		{name: "no file", patch: "@@\n-a\n+A\n", fails: "names no file"},
		{name: "only context", patch: head + "@@\n a\n", fails: "changes nothing"},
		{name: "binary", patch: "diff --git a/f b/f\nGIT binary patch\n", fails: "binary"},
		{name: "outside", patch: "*** Add File: ../x\n+x\n", fails: "outside the workspace"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, want := newFileRig(t, before), maps.Clone(before)
			if c.fails != "" {
				r.fails(c.fails, "fs_apply_patch", "patch", c.patch)
			} else {
				r.ok("fs_apply_patch", "patch", c.patch)
			}
			maps.Copy(want, c.want)
			maps.DeleteFunc(want, func(_, text string) bool { return text == "-" })
			r.accepts(want)
		})
	}
}

func TestCodexPatchScenarios(t *testing.T) {
	dirs, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, "patches"), "scenarios", "*"))
	if len(dirs) != 25 {
		t.Fatalf("%d scenarios", len(dirs))
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			input, patch := readTree(t, filepath.Join(dir, "input")), readTree(t, dir)["patch.txt"]
			r := newFileRig(t, input)
			switch filepath.Base(dir)[:3] {
			case "005", "006", "007", "008", "009", "012", "013", "015": // Codex keeps half of the last
				r.fails("no part of the patch was applied", "fs_apply_patch", "patch", patch)
				r.accepts(input)
				return
			case "010", "011": // Codex overwrites a file unread
				r.fails("read", "fs_apply_patch", "patch", patch)
				r.accepts(input)
				for path := range input {
					r.ok("fs_read_file", "path", path)
				}
			}
			r.ok("fs_apply_patch", "patch", patch)
			r.accepts(readTree(t, filepath.Join(dir, "expected")))
		})
	}
}

// Searching for each of these hunks would be past the limit, so the patch with
// line numbers can apply only without a search.
func TestManyHunksOfIdenticalLines(t *testing.T) {
	const hunks = 3000
	patch := func(removed string) string {
		var b strings.Builder
		b.WriteString("--- a\n+++ a\n")
		for i := range hunks {
			fmt.Fprintf(&b, "@@ -%d,2 +%[1]d,2 @@\n same\n-%s\n+other\n", 3*i+1, removed)
		}
		return b.String()
	}
	r := newFileRig(t, tree{"a": strings.Repeat("same\n", 3*hunks)})
	r.fails("send fewer at a time", "fs_apply_patch", "patch", patch("same "))
	r.ok("fs_apply_patch", "patch", patch("same"))
	r.accepts(tree{"a": strings.Repeat("same\nother\nsame\n", hunks)})
}
