package cli

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// numbered returns files of 200 lines each, of which every twentieth says "old".
func numbered(count int) map[string]string {
	var text strings.Builder
	for i := range 200 {
		if i%20 == 1 {
			text.WriteString("\t// old\n")
		}
		fmt.Fprintf(&text, "\tvalue%d := compute(%d)\n", i, i)
	}
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("pkg%d/file%d.go", i/20, i)] = text.String()
	}
	return files
}

const rewrite = "perl -pi -e s/old/new/ */*.go"

// BenchmarkStage is a process that makes a proposal of a command's changes,
// against the command and git diff in a plain repository.
func BenchmarkStage(b *testing.B) {
	for _, count := range []int{1, 500} {
		b.Run(fmt.Sprint(count, "-files"), func(b *testing.B) {
			u, plain := newUser(b, numbered(count)), newUser(b, numbered(count)).other("sh")
			plain.run("-c", "git init -q && git add pkg*").ok()
			testenv.Versus(b, "git",
				func() { wantIn(b, u.run("stage", "--", "sh", "-c", rewrite).ok().stdout, "+\t// new") },
				func() { plain.run("-c", "perl -pi -e 's/old/new/ or s/new/odd/ or s/odd/new/' */*.go; git diff").ok() })
		})
	}
}

// BenchmarkAcceptAndUndo is two processes, with ten hunks in each file, against
// git apply and git apply -R of the same patch.
func BenchmarkAcceptAndUndo(b *testing.B) {
	for _, count := range []int{1, 50, 500} {
		b.Run(fmt.Sprint(count, "-files"), func(b *testing.B) {
			u, git := newUser(b, numbered(count)), newUser(b, numbered(count)).other("git")
			testenv.WriteFiles(b, git.dir, map[string]string{"patch": u.run("stage", "--", "sh", "-c", rewrite).ok().stdout})
			testenv.Versus(b, "git",
				func() { u.run("proposal", "accept").ok(); u.run("proposal", "undo").ok() },
				func() { git.run("apply", "patch").ok(); git.run("apply", "-R", "patch").ok() })
		})
	}
}

// BenchmarkAgentSearch is a whole ask in which the model searches Go's source
// tree once, against ripgrep.
func BenchmarkAgentSearch(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	for name, query := range map[string]string{"literal": "errNegativeWrite", "regexp": `func \(\w+ \*\w+\) WriteTo\w+\(`} {
		b.Run(name, func(b *testing.B) {
			u := newUser(b, nil)
			u.dir = filepath.Join(strings.TrimSpace(string(goroot)), "src")
			u.model("", llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
				if results := r.Last().Results; len(results) > 0 {
					wantIn(b, r.Body, ".go")
					return llmtest.Text("found")
				}
				return llmtest.Calls(llmtest.Call("fs_search", map[string]string{"query": query}))
			})))
			rg := u.other("rg")
			testenv.Versus(b, "ripgrep", func() { u.run("ask", "find it").ok() },
				func() { rg.run("--no-config", "--hidden", "-n", "-e", query, ".").ok() })
		})
	}
}
