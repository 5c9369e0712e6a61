//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// withOnlyGo is the settings of a machine that has no gopls, and may be slow.
const withOnlyGo = "language-servers: {go: {command: go}}\n" + patiently

func TestTheReadmesFirstCommandProposesAnEdit(t *testing.T) {
	testenv.Need(t, "gofmt")
	_, command, _ := strings.Cut(projectFile(t, "README.md"), "\ngo run ./cmd/pillion ")
	command, _, _ = strings.Cut(command, "\n")
	u := newCompilingUser(t, "go", map[string]string{"go.mod": projectFile(t, "go.mod")})
	u.configure(withOnlyGo)
	if err := os.CopyFS(filepath.Join(u.dir, "docs", "example"), os.DirFS(filepath.Join(testenv.Root(), "docs", "example"))); err != nil {
		t.Fatal(err)
	}
	before := tree(t, u.dir)
	staged := u.other("sh").run("-c", `"$0" `+command, u.bin).ok("2 hunks in 2 files", "no new errors (go vet)")
	wantIn(t, staged.stdout, "+++ b/stats.go")
	u.wantTree(before)
}

// tutorialReplies change Mean and its test, miss the caller, and mend it when told of the error.
func tutorialReplies() []llmtest.Reply {
	replace := func(path, old, text string) llm.Call {
		return llmtest.Call("fs_replace", map[string]any{"path": path, "old_text": old, "new_text": text})
	}
	const summary = "Return an error from Mean for an empty list"
	finish := func(path, old, text string) llm.Call {
		return llmtest.Call("fs_replace", map[string]any{"path": path, "old_text": old, "new_text": text, "final": summary})
	}
	return []llmtest.Reply{
		llmtest.Calls(llmtest.Call("fs_read_file", map[string]any{"path": "mean_test.go"})),
		llmtest.Calls(
			replace("mean.go", "func Mean(values []int) int {\n", "import \"errors\"\n\nfunc Mean(values []int) (int, error) {\n"+
				"\tif len(values) == 0 {\n\t\treturn 0, errors.New(\"no values\")\n\t}\n"),
			replace("mean.go", "sum / len(values)", "sum / len(values), nil"),
			finish("mean_test.go", "got := Mean([]int{1, 3}); got != 2", "got, err := Mean([]int{1, 3}); got != 2 || err != nil"),
		),
		llmtest.Calls(finish("main.go", "\tfmt.Println(\"mean:\", Mean([]int{70, 80, 90}))\n",
			"\tmean, err := Mean([]int{70, 80, 90})\n\tif err != nil {\n\t\tpanic(err)\n\t}\n\tfmt.Println(\"mean:\", mean)\n")),
	}
}

// withoutIDsAndTimes hides what differs from run to run, and the space that a page cannot show.
func withoutIDsAndTimes(output string) string {
	output = regexp.MustCompile(`\b[0-9a-f]{7,40}\b`).ReplaceAllString(output, "ID")
	output = regexp.MustCompile(`\b[0-9.]+ ?m?s\b|\(cached\)`).ReplaceAllString(output, "TIME")
	return strings.TrimSpace(regexp.MustCompile(`(?m)[ \t]+$`).ReplaceAllString(output, ""))
}

// The page's bash block makes the project. In its console blocks, what follows a command is that command's output.
func TestTheTutorialsOutputIsTrue(t *testing.T) {
	if !testenv.CanSeal() {
		t.Skip("the tutorial shows a sealed shadow")
	}
	testenv.Need(t, "git")
	testenv.Need(t, "gofmt")
	u := newCompilingUser(t, "go", nil)
	u.model(withOnlyGo, tutorialReplies()...)
	bin := testenv.TempDir(t)
	if err := os.Symlink(u.bin, filepath.Join(bin, "pillion")); err != nil {
		t.Fatal(err)
	}
	shell := u.other("bash")
	shell.env = append(shell.env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	page := projectFile(t, "docs/tutorial.md")
	_, makeProject, _ := strings.Cut(page, "```bash\n")
	makeProject, _, _ = strings.Cut(makeProject, "```")
	shell.dir = strings.TrimSpace(shell.run("-ec", makeProject+"pwd").ok().stdout)

	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(page, -1) {
		for _, step := range strings.Split(block[1], "\n$ ")[1:] {
			command, want, _ := strings.Cut(step, "\n")
			got := shell.run("-c", "exec 2>&1; "+command).stdout
			if diff := cmp.Diff(withoutIDsAndTimes(want), withoutIDsAndTimes(got)); diff != "" {
				t.Errorf("$ %s\n%s\n(-page +got):\n%s", command, got, diff)
			}
		}
	}
	wantIn(t, tree(t, shell.dir)["mean.go"], `errors.New("no values")`, "TODO")
}
