//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/agent/event"
	"pillion/engines/llm/llmtest"
)

// Each turn is killed just after one of its events, which is at any point of the work that follows it.
func TestAKilledConversationLosesNothingThatWasShown(t *testing.T) {
	t.Parallel()
	const turns, eventsInATurn = 30, 14
	u := newUser(t, twoFiles)
	model := u.model("", llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		if strings.HasSuffix(r.Last().Text, "!") {
			return llmtest.Text("Looking.").WithCalls(llmtest.Call("fs_read_file", `{"path":"a.txt"}`))
		}
		return toolCall("fs_write_file", "path", fmt.Sprint("new", len(r.Messages)), "content", "x\n", "final", "Add")
	})))
	u.run("ask", "--propose", "begin!").ok()

	random := rand.New(rand.NewPCG(1, 2))
	var begun []string
	var session string
	for turn := range turns {
		prompt := fmt.Sprintf("turn %d!", turn)
		for _, e := range u.killedAfter(1+random.IntN(eventsInATurn), "ask", "-c", "--propose", "--events", prompt) {
			if _, ok := e.Data.(event.TurnStarted); ok {
				begun, session = append(begun, prompt), e.Session
			}
		}
	}

	// The scripted server refuses a history whose calls and results are not paired.
	u.run("ask", "-c", "--propose", "end!").ok()
	requests := model.Requests()
	wantIn(t, requests[len(requests)-1].Body, begun...)
	events := storedEvents(t, u.inEditor(), session)
	wantIn(t, fmt.Sprint(eventsOf[event.TurnStarted](events)), begun...)
	wantEqual(t, "turns that ended", len(eventsOf[event.TurnEnded](events)), len(eventsOf[event.TurnStarted](events)))
	u.wantTree(twoFiles)
	for _, id := range u.allProposals() {
		u.run("proposal", "show", id).ok()
	}
}

func TestAKilledTurnsEditsComeBackWhenItGoesOn(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.txt": twoFiles["a.txt"], "wide.txt": "\xff\xfeh\x00i\x00", "old.txt": "moved\n"}
	u := newUser(t, files)
	move := llmtest.Call("fs_apply_patch", map[string]string{
		"patch": "*** Begin Patch\n*** Update File: old.txt\n*** Move to: new.txt\n*** End Patch",
	})
	never, _ := llmtest.Held(llmtest.Text("never"))
	model := u.model("", finalEdit("a.txt", "top", "TOP"), llmtest.Calls(move, replaceCall("wide.txt", "hi", "ho", "")), never,
		finalEdit("a.txt", "bottom", "BOTTOM"))
	u.run("ask", "--propose", "first").ok()
	cmd := u.command("ask", "-c", "--propose", "second")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	model.Wait(3)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()

	testenv.WriteFiles(t, u.dir, map[string]string{"a.txt": strings.Replace(files["a.txt"], "4", "four", 1)})
	u.run("ask", "-c", "--propose", "go on").ok()
	u.run("proposal", "accept").ok()
	u.wantTree(map[string]string{
		"a.txt": strings.Replace(edited(1, 2)["a.txt"], "4", "four", 1), "wide.txt": "\xff\xfeh\x00o\x00", "new.txt": "moved\n",
	})
	wantEqual(t, "saved drafts", len(tree(t, filepath.Join(u.home, ".local/share/pillion/sessions/drafts"))), 0)
}

func TestAHunkThatWasRejectedAfterAKillStaysRejected(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	never, _ := llmtest.Held(llmtest.Text("never"))
	model := u.model("", finalEdit("a.txt", "top", "TOP"), llmtest.Calls(replaceCall("a.txt", "bottom", "BOTTOM", "")), never,
		llmtest.Text("That was all."))
	u.run("ask", "--propose", "first").ok()
	cmd := u.command("ask", "-c", "--propose", "second")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	model.Wait(3)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()

	u.run("proposal", "reject").ok()
	u.run("ask", "-c", "--propose", "go on").ok()
	wantIn(t, model.Wait(4).Last().Text, "The user rejected", "+TOP")
	u.run("proposal", "accept").ok()
	u.wantTree(edited(2))
}

// killedAfter runs a command until it has printed some events, and returns them.
func (u *user) killedAfter(count int, args ...string) []event.Event {
	cmd := u.command(args...)
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	printed := outcome{t: u.t}
	for n := 0; n < count && lines.Scan(); n++ {
		printed.stdout += lines.Text() + "\n"
	}
	_ = cmd.Process.Kill() // it may have ended
	_ = cmd.Wait()
	return printed.events()
}
