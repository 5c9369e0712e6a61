//go:build unix

package lsp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

// sidecar starts the real binary under an editor.
func (w *world) sidecar(profile lsptest.Profile, open ...string) (*lsptest.Editor, *exec.Cmd) {
	w.t.Helper()
	cmd := w.pillion("lsp")
	e := lsptest.Launch(w.t, profile, cmd, lsptest.Options{Folders: []string{w.root}})
	for _, path := range open {
		e.Open(path)
	}
	return e, cmd
}

func namedPipe(t *testing.T) string {
	pipe := filepath.Join(testenv.TempDir(t), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	return pipe
}

// outlive waits for a process to open a pipe, calls end, and waits for the
// process to die, which closes the pipe.
func outlive(e *lsptest.Editor, pipe string, end func()) {
	opened, closed := make(chan bool, 1), make(chan bool, 1)
	go func() {
		if f, err := os.Open(pipe); err == nil {
			opened <- true
			_, _ = io.Copy(io.Discard, f)
			closed <- f.Close() == nil
		}
	}()
	e.Await("the grandchild to start", func() bool { return len(opened) > 0 })
	end()
	e.Await("the grandchild to end", func() bool { return len(closed) > 0 })
}

func TestChildrenEndWithTheirJob(t *testing.T) {
	testenv.Need(t, "sh")
	for name, end := range map[string]func(*lsptest.Editor, *exec.Cmd){
		"cancel":       func(e *lsptest.Editor, _ *exec.Cmd) { e.Do("pillion.cancel") },
		"end of input": func(e *lsptest.Editor, _ *exec.Cmd) { e.Disconnect() },
		"shutdown":     func(e *lsptest.Editor, _ *exec.Cmd) { _ = e.Call("shutdown", nil, nil) },
		"SIGTERM":      func(_ *lsptest.Editor, cmd *exec.Cmd) { _ = cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a.go": "one\n"})
			pipe := namedPipe(t)
			e, cmd := w.sidecar(lsptest.Helix(), "a.go")
			e.Do("pillion.stage", "sleep 600 > "+pipe+" & wait")
			outlive(e, pipe, func() { end(e, cmd) })
		})
	}
}

func TestTheCommandLineAndTheEditorShareProposals(t *testing.T) {
	w := newWorld(t, files{"a.go": "one" + gap + "two\n"}, llmtest.Calls(replace("a.go", "one", "1"), replace("a.go", "two", "2")))
	e, _ := w.sidecar(lsptest.Helix(), "a.go")
	e.Status()
	if out, err := w.pillion("ask", "--no-stdin", "--propose", "count").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	e.Message("proposal ready")
	e.Diagnostic("a.go", "Hunk 2 of 2")
	e.Done(e.Pick("a.go", e.Cursor("a.go", "one"), "Accept hunk 1"))

	w.awaitDirty(e, 1)
	out, err := w.pillion("proposal", "accept").CombinedOutput()
	wantIn(t, string(out), "a.go", "unsaved")
	if err == nil {
		t.Error("the command line wrote under an unsaved buffer")
	}
	e.SaveAll()
	e.Close("a.go")
	w.awaitDirty(e, 0)
	if out, err := w.pillion("proposal", "accept").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	w.wantTree(files{"a.go": "1" + gap + "2\n"})
	e.Await("the markers to go", func() bool { return e.Diagnostics("a.go") == nil })
	e.Done(e.Do("pillion.undo"))
	wantEqual(t, "the buffer", e.Text("a.go"), "1"+gap+"two\n")
}

func TestDirtyMeansUnlikeTheDisk(t *testing.T) {
	w := newWorld(t, files{"a.go": "one\n", "b.go": "saved\n"})
	e := w.edit(lsptest.Helix(), "a.go")
	e.Type("a.go", "one", "two")
	w.awaitDirty(e, 1)
	e.Type("a.go", "two", "one")
	w.awaitDirty(e, 0)
	// A server that is started again is given buffers that were changed before.
	e.Notify("textDocument/didOpen", object{"textDocument": object{"uri": w.uri("b.go"), "version": 7, "text": "unsaved\n"}})
	w.awaitDirty(e, 1)
	e.Notify("textDocument/didSave", object{"textDocument": object{"uri": w.uri("b.go")}}) // a save that failed
	e.Status()
	w.awaitDirty(e, 1)
}

// Twenty processes each propose a change to their own line of one file, accept
// it and set a key of the settings. Meanwhile two editors do as much in files
// of their own, and then race to accept one and the same proposal.
func TestTwoSidecarsAndTwentyProcesses(t *testing.T) {
	const processes, turns = 20, 5
	var before, after string
	for i := range processes {
		before += fmt.Sprintf("slot%d = old%s", i, gap)
		after += fmt.Sprintf("slot%d = new%s", i, gap)
	}
	w := newWorld(t, files{"shared.go": before, "0.go": "end\n", "1.go": "end\n", "race.go": "end\n"},
		llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
			_, order, _ := strings.Cut(r.Last().Text, "change|")
			words := strings.Split(order, "|")
			return llmtest.Calls(replace(words[0], words[1], words[2]))
		})))
	helix, _ := w.sidecar(lsptest.Helix(), "0.go")
	neovim, _ := w.sidecar(lsptest.Neovim(), "1.go")
	editors := []*lsptest.Editor{helix, neovim}

	var running sync.WaitGroup
	defer running.Wait()
	for i := range processes {
		running.Go(func() {
			run := func(args ...string) string {
				var stderr strings.Builder
				cmd := w.pillion(args...)
				cmd.Stderr = &stderr
				out, err := cmd.Output()
				if err != nil {
					t.Errorf("%q: %v: %s", args, err, &stderr)
				}
				return string(out)
			}
			out := run("ask", "--no-stdin", "--propose", "--json", fmt.Sprintf("change|shared.go|slot%d = old|slot%[1]d = new", i))
			var result struct{ Proposal struct{ ID string } }
			if err := json.Unmarshal([]byte(out), &result); err != nil {
				t.Errorf("%v: %s", err, out)
			}
			run("config", "set", fmt.Sprintf("apis.extra%d.base-url", i), "http://127.0.0.1:1/v1")
			run("proposal", "accept", result.Proposal.ID)
		})
	}
	for range turns {
		for i, e := range editors {
			job := e.Done(e.Do("pillion.ask", fmt.Sprintf("change|%d.go|end|more\nend", i)))
			e.Done(e.Do("pillion.accept", job.Proposal))
		}
	}
	running.Wait()

	id := helix.Done(helix.Do("pillion.ask", "change|race.go|end|once\nend")).Proposal
	jobs := []string{helix.Do("pillion.accept", id), neovim.Do("pillion.accept", id)}
	won := 0
	for i, e := range editors {
		if job := e.Ended(jobs[i]); job.State == "done" && !strings.Contains(job.Message, "already accepted") {
			won++
		}
	}
	wantEqual(t, "accepts that went through", won, 1)
	for _, e := range editors {
		e.SaveAll()
	}
	grown := strings.Repeat("more\n", turns) + "end\n"
	w.wantTree(files{"shared.go": after, "0.go": grown, "1.go": grown, "race.go": "once\nend\n"})
	wantEqual(t, "keys that were set", strings.Count(read(t, w.configFile()), "extra"), processes)
	for _, e := range editors {
		e.Await("nothing to be pending", func() bool {
			return !slices.ContainsFunc(e.Status().Proposals, func(p lsptest.Proposal) bool { return p.State == "pending" })
		})
	}
}
