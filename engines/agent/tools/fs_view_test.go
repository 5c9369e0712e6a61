package tools

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func draftedText(t *testing.T, v *Viewer) string {
	t.Helper()
	changes := v.Draft().Changes()
	if len(changes) != 1 {
		t.Fatalf("the draft has %d changes", len(changes))
	}
	return changes[0].After.Text
}

func TestReplaceLinesMeansTheLinesThatWereShown(t *testing.T) {
	r := newFileRig(t, tree{"f": "a\r\nb\r\nc"})
	v := NewViewer(r.draft)
	if _, err := v.Show("f", 2, 3); err != nil {
		t.Fatal(err)
	}
	r.open("f", "typed\r\na\r\nb\r\nc", true)
	if err := v.ReplaceLines("f", 2, 2, "B\nB"); err != nil {
		t.Fatal(err)
	}
	if got, before := draftedText(t, v), r.draft.Changes()[0].Before.Text; got != "a\r\nB\r\nB\r\nc" || before != "a\r\nb\r\nc" {
		t.Errorf("%q became %q", before, got)
	}
}

func TestReplaceLinesFitsTheAnswerToTheSelection(t *testing.T) {
	const head, tail = "import os\ndef f():\n", "    }\nend\n"
	for answer, want := range map[string]string{
		"    b\n":               "    b\n",
		"if b:\n\n    c":        "    if b:\n\n        c\n",
		"3\t    b\n4\t    c\n":  "    b\n    c\n",
		head + "    b\n" + tail: "    b\n",
		head + "    b\n":        "    b\n",
		"    if b {\n    }\n":   "    if b {\n    }\n",
		"    a\n    b\n" + tail: "    a\n    b\n",
	} {
		v := NewViewer(newFileRig(t, tree{"f": head + "    a\n" + tail}).draft)
		if err := v.ReplaceLines("f", 3, 3, answer); err != nil || draftedText(t, v) != head+want+tail {
			t.Errorf("%q gave %q, %v", answer, draftedText(t, v), err)
		}
	}
}

func TestOnlyWhatAModelStillHasMayBeReplaced(t *testing.T) {
	d := newFileRig(t, tree{"f": strings.Repeat("a line\n", 150)}).draft
	v := NewViewer(d)
	v.Limit(1500)
	show := func(first int) Excerpt {
		excerpt, err := v.Show("f", first, 0)
		if err != nil {
			t.Fatal(err)
		}
		return excerpt
	}
	top := show(0)
	if len(top.String()) > 1500 || v.ReplaceLines("f", 1, 150, "x") == nil || d.Write("f", "x") == nil {
		t.Fatalf("replaced after an excerpt of %d bytes, up to line %d", len(top.String()), top.Last)
	}
	show(top.Last + 1)
	v.Forget()
	if d.Write("f", "x") == nil {
		t.Fatal("overwritten from an excerpt that was forgotten")
	}
	show(top.Last + 1)
	show(0)
	if err := d.Write("f", "x"); err != nil {
		t.Error(err)
	}
}

func TestALineOfAnyLengthCanBeReadToItsEndAndOverwritten(t *testing.T) {
	readOn := regexp.MustCompile(`\n\[.*read on with offset (\d+)(?: and column (\d+))?\]\n$`)
	for _, characters := range []int{720, 60_000} {
		content := "# 題\n" + strings.Repeat("あ", characters) + "終\nend\n"
		r := newFileRig(t, tree{"a.md": content})
		read := ""
		for next := []string{"", "1", ""}; next != nil; {
			got := r.ok("fs_read_file", "path", "a.md", "offset", next[1], "column", next[2])
			next = readOn.FindStringSubmatch(got)
			read += readOn.ReplaceAllString(got, "")
		}
		if strings.Count(read, "あ") != characters || !strings.Contains(read, "終") {
			t.Fatalf("read %d of %d characters", strings.Count(read, "あ"), characters)
		}
		r.ok("fs_write_file", "path", "a.md", "content", "短い\n")
		r.accepts(tree{"a.md": "短い\n"})
	}
}

func TestNoEditMixesEncodings(t *testing.T) {
	for name, c := range map[string]struct{ content, added string }{
		"windows-1252": {"caf\xe9\nn = 1\n", "héllo"},
		"GBK":          {"\xd6\xd0\xce\xc4\nn = 1\n", "你好"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFileRig(t, tree{"f": c.content})
			if got := r.ok("fs_read_file", "path", "f"); !strings.Contains(got, "not UTF-8") {
				t.Errorf("the model is not told: %q", got)
			}
			r.fails("would mix two encodings", "fs_replace", "path", "f", "old_text", "n = 1", "new_text", c.added)
			r.fails("would mix two encodings", "fs_apply_patch", "patch", "*** Update File: f\n n = 1\n+"+c.added+"\n")
			r.fails("would mix two encodings", "fs_write_file", "path", "f", "content", c.added+"\n")
			r.ok("fs_replace", "path", "f", "old_text", "n = 1", "new_text", "n = 2")
			r.accepts(tree{"f": strings.Replace(c.content, "1", "2", 1)})
		})
	}
}

func TestAPathFindsTheFileThatLooksTheSame(t *testing.T) {
	for stored, typed := range map[string]string{
		"cafe\u0301.txt":         "caf\u00e9.txt",
		"caf\u00e9/menu.txt":     "cafe\u0301/menu.txt",
		"Shot 9.41\u202fAM.txt":  "Shot 9.41 AM.txt",
		"two words.txt":          "two\u00a0words.txt",
		"zero\u200bwidth.txt":    "zerowidth.txt",
		"\u304b\u3099/notes.txt": "\u304c/notes.txt",
	} {
		r := newFileRig(t, tree{stored: "1\n"})
		r.ok("fs_read_file", "path", typed)
		r.ok("fs_search", "query", "1", "path", typed)
		r.ok("fs_replace", "path", typed, "old_text", "1", "new_text", "2")
		r.ok("fs_write_file", "path", typed, "content", "3\n")
		r.accepts(tree{stored: "3\n"})
	}
	r := newFileRig(t, tree{"a\u00a0b": "", "a\u202fb": "", ".env": "KEY=1\n"})
	r.fails("does not exist", "fs_read_file", "path", "a b")
	r.fails("withheld", "fs_read_file", "path", ".env\u200b")
}

const sampleNotebook = `{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "a1",
   "metadata": {},
   "source": "Sum <it> up"
  },
  {
   "cell_type": "code",
   "execution_count": 3,
   "id": "b2",
   "metadata": {"tags": ["x"]},
   "outputs": [{"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo"}}],
   "source": [
    "a = \"1\"\n",
    "print(a)"
   ]
  }
 ],
 "metadata": {"kernelspec": {"name": "python3"}},
 "nbformat": 4,
 "nbformat_minor": 5
}
`

func TestANotebookIsReadAndEditedByCell(t *testing.T) {
	const cells = "# %% [markdown] cell 1\nSum <it> up\n# %% [code] cell 2\na = \"1\"\nprint(a)\n"
	edited := strings.Replace(sampleNotebook, `"a = \"1\"\n",`, `"a = \"2\"\n",`+"\n"+`    "b = a < 3\n",`, 1)
	for tool, args := range map[string][]any{
		"fs_replace":     {"path", "n.ipynb", "old_text", `a = "1"`, "new_text", "a = \"2\"\nb = a < 3"},
		"fs_write_file":  {"path", "n.ipynb", "content", strings.Replace(cells, `"1"`, "\"2\"\nb = a < 3", 1)},
		"fs_apply_patch": {"patch", "*** Update File: n.ipynb\n-a = \"1\"\n+a = \"2\"\n+b = a < 3\n print(a)\n"},
	} {
		r := newFileRig(t, tree{"n.ipynb": sampleNotebook})
		if got := r.ok("fs_read_file", "path", "n.ipynb"); !strings.Contains(got, "4\ta = \"1\"\n") || strings.Contains(got, "iVBOR") {
			t.Fatalf("read %q", got)
		}
		r.ok(tool, args...)
		r.accepts(tree{"n.ipynb": edited})
	}

	r := newFileRig(t, tree{"n.ipynb": sampleNotebook})
	r.ok("fs_replace", "path", "n.ipynb", "old_text", "python3", "new_text", "julia")
	r.accepts(tree{"n.ipynb": strings.Replace(sampleNotebook, "python3", "julia", 1)})
}

func TestCellsAreAddedMovedAndRemoved(t *testing.T) {
	r := newFileRig(t, tree{"n.ipynb": sampleNotebook})
	r.ok("fs_read_file", "path", "n.ipynb")
	r.fails("starts with a line such as", "fs_write_file", "path", "n.ipynb", "content", "print(1)\n")
	r.ok("fs_write_file", "path", "n.ipynb", "content", "# %% [code] cell 2\na = \"1\"\nprint(a)\n# %% [code]\nnew()\n")
	r.ok("fs_write_file", "path", "made.ipynb", "content", "# %% [markdown]\nHello\n")
	for path, want := range map[string]string{"n.ipynb": `b2 1 a = "1"|code 0 new()|`, "made.ipynb": "markdown 0 Hello|"} {
		f, _ := r.draft.Read(path)
		var book struct {
			Cells []struct {
				Kind    string `json:"cell_type"`
				ID      string
				Outputs []any
				Source  []string
			}
		}
		if err := json.Unmarshal([]byte(f.Text), &book); err != nil {
			t.Fatalf("%v in %s", err, f.Text)
		}
		got := ""
		for _, c := range book.Cells {
			if len(c.ID) != 8 {
				c.Kind = c.ID // it is not new
			}
			got += c.Kind + " " + string(rune('0'+len(c.Outputs))) + " " + strings.TrimSpace(c.Source[0]) + "|"
		}
		if got != want {
			t.Errorf("%s has %s, want %s", path, got, want)
		}
	}
	if data, _ := os.ReadFile(filepath.Join(r.dir, "n.ipynb")); string(data) != sampleNotebook {
		t.Error("the file on disk has changed")
	}
}
