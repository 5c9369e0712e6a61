//go:build unix

package editors_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

func TestVSCodeStory(t *testing.T) {
	w := newVSCodeWorld(t, storyProject())
	tellStory(w, "vscode", func() editor {
		v := vscode{w.openBrowser(w.startCodeServer("--disable-workspace-trust"))}
		v.sees(statusItem, `pillion`)
		v.edit("client.go")
		return v
	})
}

// TestVSCodeInterface covers what the story leaves out. It is one test because
// a window takes long to start.
func TestVSCodeInterface(t *testing.T) {
	w := newVSCodeWorld(t, project())
	model := llmtest.New(t)
	w.pillion("setup", "vscode")
	wantIn(t, w.pillion("setup", "vscode"), "already set up")
	w.writeHome(".local/share/code-server/Machine/settings.json", `{"pillion.path": "~/bin/absent"}`)
	v := vscode{w.openBrowser(w.startCodeServer())}

	t.Log("nothing starts in Restricted Mode")
	v.do("click", ".monaco-dialog-box .monaco-button", "No, I don't trust")
	v.do("click", statusItem, "")
	v.sees(notice, "only once you trust")
	if shown := v.read(notification); strings.Contains(shown, "Cannot run") {
		t.Fatalf("the server was started in Restricted Mode:\n%s", shown)
	}

	t.Log("a missing binary is named, and the next command finds it once it is there")
	v.do("click", "chat:.notice button", "Manage Trust")
	v.do("click", ".workspace-trust-editor .monaco-button", "Trust")
	v.sees(notification, `Cannot run .*/absent.*pillion setup vscode`)
	w.insist("the error go", func() { v.command("Notifications: Clear All Notifications") }, func() bool { return v.read(notification) == "" })
	w.provideAs("absent", testenv.Binary(t))
	v.edit("client.go")

	t.Log("with no model the message is kept, and a button leads to set-up")
	v.ask("explain")
	v.sees(notice, `(?s)model.*Set up a model`)
	v.seesDraft("explain")
	v.screenshot("first run")
	v.do("click", notice+" button", "Set up a model")
	v.sees(".part.panel", "pillion setup")
	v.command("Terminal: Kill All Terminals")

	t.Log("settings that cannot be read are named, until they are mended")
	w.writeHome(".config/pillion/config.yml", "default-model: [\n")
	v.command("Pillion: Restart Server")
	v.sees(notice, `(?s)config\.yml.*Edit the settings`)
	w.writeHome(".config/pillion/config.yml", model.Config())
	w.insist("the model", func() {
		v.edit("client.go")
		v.do("click", composer, "")
	}, v.showing(header, llmtest.Model))

	t.Log("an answer streams, stays text, and takes no focus")
	v.edit("client.go")
	const markup = `![a chart](https://example.com/chart.png) <img src="b.png"> [quit](command:workbench.action.quit)`
	answer, release := llmtest.HeldAfter(1, llmtest.Text("First "+markup+" half,", " second half."))
	model.Add(answer)
	v.ask("explain")
	v.seesAnswer(`First a chart <img src="b.png"> quit half,`)
	release()
	v.seesAnswer("second half.")
	v.sees(".editor-group-container .monaco-editor.focused", "package fetch")
	v.evaluates(`document.querySelectorAll(".turns :is(img, [href])").length`, "0")
	v.sees("chat:.answer [data-link]", `^a chart$`)

	t.Log("the status bar leads to a question, and cancels")
	never, _ := llmtest.Held(llmtest.Text("never"))
	model.Add(llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": "sh one.sh\nsh two.sh", "network": true})), never)
	v.ask("wait")
	v.do("click", statusItem, "approve?")
	v.sees(".monaco-dialog-box", `sh one\.sh\nsh two\.sh`)
	v.do("click", ".monaco-dialog-box .monaco-button", "Deny")
	wantIn(t, strings.ToLower(model.Wait(3).Body), "denied")
	v.do("click", statusItem+":has(.codicon-debug-stop)", "")
	v.sees(statusItem, idle)

	t.Log("a hunk is accepted and undone from its row")
	model.Add(llmtest.Calls(replace("client.go", getEdit), lastReplace("client.go", attemptsEdit, "Retry")))
	v.ask("add retries")
	v.seesProposal(2)
	v.showProposals()
	v.rowButton("const Attempts = 3", "Accept")
	v.seesProposal(1)
	w.saved(v.save, edited(project(), "client.go", attemptsEdit))
	v.rowButton("const Attempts = 3", "Undo")
	v.seesProposal(2)
	w.saved(v.save, project())

	t.Log("the diff follows what is decided in it")
	v.do("press", "Control+Alt+r")
	v.sees(".multiDiffEditor", `const Attempts = 3`)
	v.rowButton("const Attempts = 3", "Reject")
	v.await("the rejected hunk go", func() bool {
		shown := v.read(".multiDiffEditor")
		return strings.Contains(shown, "return retry") && !strings.Contains(shown, "Attempts = 3")
	})

	t.Log("the next window has no dead diff, and goes on with the conversation")
	v.command("Developer: Reload Window")
	v.await("the diff go", func() bool {
		tabs := v.read(".tab")
		return strings.Contains(tabs, "client.go") && !strings.Contains(tabs, "Review")
	})
	v.seesProposal(1)
	v.edit("client.go")
	model.Add(llmtest.Text("After ", "the reload."))
	v.ask("again")
	v.sees(transcript, `(?s)second half.*add retries.*Rejected hunk 2.*again.*After the reload`)
	wantIn(t, model.Wait(5).Body, "second half.")

	w.pillion("setup", "vscode", "--remove")
	if list := w.run(filepath.Join(w.bin, "code-server"), "--list-extensions"); strings.Contains(list, "pillion.pillion") {
		t.Errorf("after removal: %s", list)
	}
}

// TestVSCodeAccidents does what loses work, or decides something unseen, if an editor is driven carelessly.
func TestVSCodeAccidents(t *testing.T) {
	w := newVSCodeWorld(t, project())
	model := w.setUp("vscode")
	v := vscode{w.openBrowser(w.startCodeServer("--disable-workspace-trust"))}
	v.sees(statusItem, `pillion`)
	v.edit("client.go")

	t.Log("keys that were on their way do not answer a question")
	model.Add(llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": "sh count.sh", "live": true})), llmtest.Calls(deleteLegacy))
	v.ask("drop it")
	v.do("click", statusItem, "approve?")
	v.sees(dialog, `sh count\.sh`)
	v.do("press", "Enter")
	v.await("the dialog close", func() bool { return v.read(dialog) == "" })
	v.sees(question, `sh count\.sh`)

	t.Log("a question that the chat no longer shows comes as a notification")
	v.command("View: Show Explorer")
	v.do("click", notification+" a", "Deny")
	wantIn(t, strings.ToLower(model.Wait(2).Body), "denied")

	t.Log("a deletion that is undone is back on disk, unsaved")
	v.seesProposal(1)
	v.command("Pillion: Accept All")
	v.sees(statusItem, idle)
	v.undo(1)
	w.onDisk(project())

	t.Log("Accept All decides the diff below it, though the other's title starts alike")
	model.Add(llmtest.Calls(lastPatch("*** Add File: fresh.go\n+package fetch // fresh\n", "Drop legacy and add fresh")))
	v.command("Pillion: New Conversation")
	v.sees("chat:.welcome:visible", "Ask for a change")
	v.say("add it")
	v.seesProposal(2)
	v.showProposals()
	for _, summary := range []string{"Drop legacy and add fresh", "Drop legacy"} {
		v.do("click", treeRow+` .label-name:has(:text-is("`+summary+`"))`, "")
		v.sees(activeTab, w.pendingIDs()[summary])
		v.do("doubleClick", activeTab, "") // which keeps it open
	}
	v.do("click", ".tab", "Drop legacy and add fresh")
	v.sees(activeTab, "add fresh")
	v.do("click", `.editor-actions .action-label[aria-label^="Accept All"]`, "")
	v.seesProposal(1)
	if _, err := os.Stat(filepath.Join(w.project, "legacy.go")); err != nil {
		t.Fatalf("the other proposal was accepted: %v", err)
	}

	t.Log("a new file that is not saved leaves nothing")
	v.do("click", `.tab[data-resource-name="fresh.go"] .tab-actions .action-label`, "")
	v.do("click", dialog+" .monaco-button", "Don't Save")
	w.onDisk(project())
	v.seesProposal(2)
}
