//go:build unix

package editors_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// These tests do what loses work, or decides something unseen, if an editor is driven carelessly.

// setUp installs pillion into an editor, with a scripted model.
func (w *world) setUp(editor string) *llmtest.Server {
	model := llmtest.New(w.t)
	w.writeHome(".config/pillion/config.yml", model.Config())
	w.pillion("setup", editor)
	return model
}

// onDisk waits until the project is exactly want, and saves nothing.
func (w *world) onDisk(want map[string]string) {
	w.t.Helper()
	if !within(patience, func() bool { return cmp.Equal(want, w.files()) }) {
		w.t.Fatalf("(-want +on disk)\n%s\nThe editor shows:\n%s", cmp.Diff(want, w.files()), w.screen())
	}
}

// pendingIDs returns the ids of the pending proposals, by their summaries.
func (w *world) pendingIDs() map[string]string {
	w.t.Helper()
	var proposals []struct{ ID, Summary string }
	if err := json.Unmarshal([]byte(w.pillion("proposal", "list", "--json")), &proposals); err != nil {
		w.t.Fatal(err)
	}
	ids := map[string]string{}
	for _, p := range proposals {
		ids[p.Summary] = p.ID
	}
	return ids
}

func lastPatch(body, summary string) llm.Call {
	return llmtest.Call("fs_apply_patch", map[string]any{"patch": "*** Begin Patch\n" + body + "*** End Patch\n", "final": summary})
}

var (
	deleteLegacy = lastPatch("*** Delete File: legacy.go\n", "Drop legacy")
	addFresh     = lastPatch("*** Add File: fresh.go\n+package fetch // fresh\n", "Add fresh")
)

// awkwardPrompt has all that a command line, a shell or JSON would read as syntax.
const awkwardPrompt = `rename "s" to it's \n C:\dir\ 100% %% %{selection} %sh{x} $HOME ` + "`id` {é 日本 🙂"

func TestHelixSendsAPromptAsTyped(t *testing.T) {
	w := newWorld(t, project(), "hx")
	model := w.setUp("helix")
	model.Add(llmtest.Text("Fine."))
	h := openHelix(w)
	h.prompt("6Gxxx ii", awkwardPrompt)
	sent := model.Wait(1).Last().Text
	wantIn(t, sent, awkwardPrompt)
	wantIn(t, sent, "lines 6-8")
	h.sees(`NOR +client\.go`)
}

func TestHelixAccidents(t *testing.T) {
	w := newWorld(t, project(), "hx")
	model := w.setUp("helix")
	h := openHelix(w)

	t.Log("a deletion that is undone is back on disk, unsaved")
	model.Add(llmtest.Calls(deleteLegacy))
	h.ask("drop it")
	h.sees(`(?i)proposal ready`)
	h.command(" iA", `accepted`)
	h.command(" iu", `undid`)
	w.onDisk(project())

	t.Log("with two proposals pending, the keys in a diff decide that one")
	model.Add(llmtest.Calls(addFresh))
	h.prompt("gg iI", "add it") // in a new conversation, or it would join the first proposal
	w.await("the second proposal", func() bool { return len(w.pendingIDs()) == 2 })
	h.Type(`:lsp-workspace-command pillion.review "` + w.pendingIDs()["Add fresh"] + "\"\r")
	h.inReview()
	h.Type(" iA")
	h.sees(`accepted`)
	h.edit("fresh.go")
	h.sees(`// fresh`)

	t.Log("a new file that is not saved leaves nothing")
	h.Type(":quit-all!\r")
	h.sees(`\[exit 0\]`)
	w.onDisk(project())
}

func TestHelixKeepsMixedLineEndings(t *testing.T) {
	files := map[string]string{"client.go": "package fetch\n// one\r\n// two\r\n"}
	w := newWorld(t, files, "hx")
	model := w.setUp("helix")
	model.Add(llmtest.Calls(lastReplace("client.go", [2]string{"// one\n", "// one\n// new\n"}, "Add a line")))
	h := openHelix(w)
	h.ask("add a line")
	h.sees(`(?i)proposal ready`)
	h.command(" iA", `accepted`)
	w.saved(h.save, edited(files, "client.go", [2]string{"// two", "// new\r\n// two"}))
}

func TestNeovimAccidents(t *testing.T) { inEachNeovim(t, project(), haveNeovimAccidents) }

func haveNeovimAccidents(w *world) {
	t := w.t
	model := w.setUp("neovim")
	n := openNeovim(w)

	t.Log("keys typed as a question arrives are text, and one that is out of sight takes no answer")
	question, release := llmtest.Held(llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": "sh count.sh", "live": true})))
	model.Add(question, llmtest.Calls(deleteLegacy))
	n.ask("drop it")
	n.Type("ggA oh wait")
	release()
	n.sees(`│sh count\.sh`)
	n.Type(` also y \iy \iA`)
	n.sees(regexp.QuoteMeta(`package fetch oh wait also y \iy \iA`))
	n.escape()
	n.Type("u:fclose\r" + `\iy`)
	n.sees(`read the question`)
	n.Type(`\in`)
	wantIn(t, strings.ToLower(model.Wait(2).Body), "denied")

	t.Log("a deletion that is undone is back on disk, unsaved")
	n.seesProposal(1)
	n.acceptAll()
	n.undo(1)
	w.onDisk(project())

	t.Log("the keys in a review decide the revision that it shows")
	n.Type(`\ir`)
	n.inReview()
	model.Add(llmtest.Calls(addFresh))
	n.prompt(`\if`, "add one too")
	n.seesProposal(2)
	n.Type(`\iA`)
	n.sees(`revised`)
	w.onDisk(project())

	t.Log("a new file that is not saved leaves nothing")
	n.Type(":only\r")
	n.edit("client.go")
	n.acceptAll()
	n.Type(":qall!\r")
	n.sees(`\[exit 0\]`)
	want := project()
	delete(want, "legacy.go")
	w.onDisk(want)
}

func TestNeovimKeepsMixedLineEndings(t *testing.T) {
	// A new line takes the file's commonest ending.
	for name, c := range map[string]struct{ before, ending string }{
		"mostly CRLF":       {"package fetch\n// one\r\n\r\n\r\n\r\n// é four\r\n", "\r\n"},
		"CRLF but the last": {"package fetch\n// one\r\n\r\n\r\n\r\n// é four\n", "\r\n"},
		"LF but the last":   {"package fetch\n// one\r\n\n\n\n// é four\r\n", "\n"},
	} {
		undone := strings.Replace(c.before, "fetch", "fetch // mine", 1)
		accepted := strings.Replace(undone, "// one\r\n", "// one\r\n// new"+c.ending, 1) + "// last" + c.ending
		t.Run(name, func(t *testing.T) {
			inEachNeovim(t, map[string]string{"client.go": c.before}, func(w *world) {
				model := w.setUp("neovim")
				model.Add(llmtest.Calls(
					replace("client.go", [2]string{"// one\n", "// one\n// new\n"}),
					lastReplace("client.go", [2]string{"four\n", "four\n// last\n"}, "Add lines"),
				))
				n := openNeovim(w)
				n.ask("add lines")
				n.seesProposal(2)
				n.appendToFirstLine(" // mine")
				n.acceptAll()
				w.saved(n.save, map[string]string{"client.go": accepted})
				n.undo(2)
				w.saved(n.save, map[string]string{"client.go": undone})
			})
		})
	}
}
