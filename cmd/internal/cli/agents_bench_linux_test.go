package cli

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/acp/acptest"
	"pillion/engines/agent/event"
	"pillion/lsp/lsptest"
)

// bareAgent starts the fake agent with nothing around it, and returns what prompts it and what ends it.
func bareAgent(b *testing.B, u *user) (prompt func(text string), end func()) {
	cmd := exec.Command(must(os.Executable()))
	cmd.Dir, cmd.Env = u.dir, append(u.env, "ACPTEST_FAKE=")
	in, out := must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	request := func(method, params string) {
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":7,"method":%q,"params":%s}`+"\n", method, params)
		for out.Scan() && !strings.HasPrefix(out.Text(), `{"id":7`) {
		}
	}
	request("initialize", "{}")
	request("session/new", "{}")
	prompt = func(text string) { request("session/prompt", fmt.Sprintf(`{"prompt":[{"text":%q}]}`, text)) }
	return prompt, func() { _, _ = in.Close(), cmd.Wait() }
}

// BenchmarkOutsideAgent is an agent that answers at once, through pillion and alone. The difference is what pillion adds:
// to a whole run from the command line, of which ready-ms pass before the agent is prompted, and
// to a later turn in an editor that answers or edits.
func BenchmarkOutsideAgent(b *testing.B) {
	for _, files := range []int{100, 11_000} {
		u := newUser(b, numbered(files))
		u.other("git").run("init", "-q").ok()
		u.other("find").run(".", "-exec", "touch", "-t", "202001010000", "{}", "+").ok() // as old as a project's files are
		u.other("git").run("add", "*.go").ok()
		u.configure(acptest.Fake(b))
		b.Run(fmt.Sprint(files, "-files/start"), func(b *testing.B) {
			var ready []time.Duration
			run := func() {
				began := time.Now()
				events := u.run("ask", "--events", steps("say ok")).ok().events()
				prompted := slices.IndexFunc(events, func(e event.Event) bool { return e.Data.Type() == event.TurnStarted{}.Type() })
				ready = append(ready, events[prompted].Time.Sub(began))
			}
			testenv.Versus(b, "alone", run, func() {
				prompt, end := bareAgent(b, u)
				prompt(steps("say ok"))
				end()
			})
			slices.Sort(ready)
			b.ReportMetric(float64(ready[len(ready)/2])/float64(time.Millisecond), "ready-ms")
		})
		for name, step := range map[string]string{"answer": "say ok", "edit": "sh echo more >>notes.md"} {
			b.Run(fmt.Sprint(files, "-files/", name), func(b *testing.B) {
				options := lsptest.Options{Folders: []string{u.dir}, Init: lsptest.Object{"extension": true}}
				e := lsptest.Launch(b, lsptest.Neovim(), u.command("lsp"), options)
				session := e.Done(e.Do("pillion.ask", "hello")).Session
				prompt, end := bareAgent(b, &user{dir: b.TempDir(), env: u.env})
				defer end()
				turn := func() { e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "prompt": steps(step)})) }
				testenv.Versus(b, "alone", turn, func() { prompt(steps(step)) })
			})
		}
	}
}
