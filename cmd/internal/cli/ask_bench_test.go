package cli

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/agent/session"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// replay returns a run of curl that posts a request that the server has seen.
func replay(b *testing.B, server *llmtest.Server, r llmtest.Request) func() {
	curl, dir := testenv.Need(b, "curl"), b.TempDir()
	testenv.WriteFiles(b, dir, map[string]string{"body": r.Body})
	return func() {
		cmd := exec.Command(
			curl, "-fsS", "--noproxy", "*", "-H", "Expect:", "-H", "Authorization: Bearer "+llmtest.Key, "--json",
			"@"+filepath.Join(dir, "body"), server.URL+r.Path,
		)
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
}

// BenchmarkAsk is a whole process against curl making the same POST.
func BenchmarkAsk(b *testing.B) {
	for _, c := range []struct {
		name          string
		stdin, chunks int
	}{{"small", 0, 20}, {"1MB-stdin", 1 << 20, 20}, {"10000-chunks", 0, 10_000}} {
		b.Run(c.name, func(b *testing.B) {
			u := newUser(b, nil)
			server := u.model("", llmtest.Always(llmtest.Text(strings.SplitAfter(strings.Repeat("word ", c.chunks), " ")...)))
			stdin := strings.Repeat("a line of a log\n", c.stdin/16)
			ask := func() { u.pipe(strings.NewReader(stdin), "ask", "hello").ok() }
			ask()
			testenv.Versus(b, "curl", ask, replay(b, server, server.Wait(1)))
		})
	}
}

// BenchmarkAskInARepository has the default diagnostics, and tells the model the git status,
// against git status and then curl.
func BenchmarkAskInARepository(b *testing.B) {
	for _, files := range []int{100, 11_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			u := newUser(b, numbered(files))
			u.env = append(u.env, "PILLION_DIAGNOSTICS=on")
			git := u.other("git")
			git.run("init", "-q").ok()
			u.other("find").run(".", "-name", "*.go", "-exec", "touch", "-t", "202001010000", "{}", "+").ok() // so git trusts their times
			git.run("add", "*.go").ok()
			git.run("-c", "user.name=n", "-c", "user.email=e@example.org", "-c", "gc.auto=0", "commit", "-qm", "m").ok()
			server := u.model("", llmtest.Always(llmtest.Text("ok")))
			ask := func() { u.run("ask", "hello").ok() }
			ask()
			curl := replay(b, server, server.Wait(1))
			b.Run("curl", func(b *testing.B) { testenv.Versus(b, "curl", ask, curl) })
			b.Run("git-and-curl", func(b *testing.B) {
				testenv.Versus(b, "both", ask, func() {
					git.run("status", "--short").ok()
					curl()
				})
			})
		})
	}
}

// BenchmarkEdit is a process that reads a file, edits it and accepts, against
// curl making one POST.
func BenchmarkEdit(b *testing.B) {
	for _, lines := range []int{100, 20_000} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			var text strings.Builder
			for i := range lines {
				fmt.Fprintf(&text, "\tvalue%d := compute(%d)\n", i, i)
			}
			u := newUser(b, map[string]string{"a.go": text.String() + "version = 0;\n"})
			version := 0
			server := u.model("", llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
				if len(r.Last().Results) == 0 {
					return llmtest.Calls(llmtest.Call("fs_read_file", map[string]string{"path": "a.go"}))
				}
				version++
				return llmtest.Calls(replaceCall("a.go", fmt.Sprintf("version = %d;", version-1), fmt.Sprintf("version = %d;", version), "Bump"))
			})))
			edit := func() { u.run("ask", "-N", "bump the version").ok("Applied") }
			edit()
			testenv.Versus(b, "curl", edit, replay(b, server, server.Wait(1)))
		})
	}
}

// BenchmarkSessions has 10,000 saved sessions.
func BenchmarkSessions(b *testing.B) {
	u := newUser(b, nil)
	server := u.model("", llmtest.Always(llmtest.Text("ok")))
	store := session.OpenStore(filepath.Join(u.home, ".local/share/pillion/sessions"))
	var ids []string
	for i := range 10_000 {
		s := store.New()
		turn := session.Turn{Prompt: fmt.Sprint("prompt number ", i), Root: u.dir}
		if err := errors.Join(s.Lock(), s.Begin(turn), s.Add(llm.Message{Role: llm.User, Text: "hi"}), s.Unlock()); err != nil {
			b.Fatal("saving a session: ", err)
		}
		ids = append(ids, s.ID)
	}
	u.run("ask", "x").ok()
	curl := replay(b, server, server.Wait(1))
	b.Run("list", func(b *testing.B) { testenv.Versus(b, "curl", func() { u.run("session", "list").ok() }, curl) })
	b.Run("resume", func(b *testing.B) {
		testenv.Versus(b, "curl", func() { u.run("ask", "-C", ids[0], "x").ok(); ids = ids[1:] }, curl)
	})
}
