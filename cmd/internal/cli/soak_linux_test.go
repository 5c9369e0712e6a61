package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/acp/acptest"
	"pillion/engines/agent/event"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

// Each conversation leaves a command running in its shadow, and has its edit compiled.
// Every third is another agent's, and every tenth looks at a page.
func TestManyConversationsKeepFewProcessesAndLeaveNone(t *testing.T) {
	const conversations, keptOpen = 30, 8
	testenv.Need(t, "chromium")
	files := maps.Clone(sumModule)
	files["index.html"] = buttonPage
	u := newCompilingUser(t, "gopls", files)
	u.needSeal()
	temporary := testenv.TempDir(t)
	u.env = append(u.env, "TMPDIR="+temporary)
	model := u.model(patiently + acptest.Fake(t))
	running := func(word string) []string {
		commands := slices.Collect(maps.Values(u.processes("none")))
		return slices.DeleteFunc(commands, func(command string) bool { return !strings.HasPrefix(command, word) })
	}

	e := u.inEditor()
	e.Open("main.go")
	for i := 1; i <= conversations; i++ {
		from, to := fmt.Sprintf("Add(%d,", i), fmt.Sprintf("Add(%d,", i+1)
		args := lsptest.Object{"prompt": "count up", "model": llmtest.Model}
		if i%3 == 0 {
			args = lsptest.Object{"agent": "fake", "prompt": steps(fmt.Sprintf("sh sed -i 's/%s/%s/' main.go", from, to))}
		} else {
			if i%10 == 0 {
				model.Add(toolCall("see_image", "path", "index.html"))
			}
			model.Add(runsWith("echo up; exec sleep 600", map[string]any{"background": true}), finalEdit("main.go", from, to))
		}
		job := e.Done(e.Do("pillion.ask", args))
		proposed := eventsOf[event.Proposed](storedEvents(t, e, job.Session))
		wantVerdict(t, proposed[0].Diagnostics, "clean by gopls")
		e.Done(e.Do("pillion.accept", job.Proposal))
		wantIn(t, e.Text("main.go"), to)
	}
	if len(running("sleep")) == 0 {
		t.Error("the latest conversations' commands are not running")
	}
	awaitNone(t, "commands of closed conversations", func() []string {
		sleeping := running("sleep")
		return sleeping[min(keptOpen, len(sleeping)):]
	})

	e.Disconnect()
	awaitNone(t, "still running", func() []string { return running("") })
	wantNotIn(t, string(must(os.ReadFile("/proc/self/mountinfo"))), u.dir, u.home)
	for _, dir := range []string{filepath.Join(u.home, ".cache/pillion/shadows/overlays"), temporary} {
		awaitNone(t, "left behind", func() []string { return must(filepath.Glob(dir + "/*")) })
	}
	u.wantTree(files)
}
