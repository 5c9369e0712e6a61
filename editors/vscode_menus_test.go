//go:build unix

package editors_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// TestVSCodeMenus covers what is reached by a menu or a button, and what outlives a window.
func TestVSCodeMenus(t *testing.T) {
	files := project()
	files["broken.json"] = `{"tries": }` + "\n"
	w := newVSCodeWorld(t, files)
	git := testenv.Need(t, "git")
	w.run(git, "add", ".")
	w.run(git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Begin")
	testenv.WriteFiles(t, w.project, map[string]string{"todo.txt": "add jitter\n"})
	v := openVSCodeChat(w, "      gpt-4o: {}\nsearch: {allow-private-network: true}\n")

	v.addsFromMenus()
	v.linksOnlyInside()
	v.runsAPlan()
	v.explainsASelection()
	v.keepsWhatWasTyped()
	v.showsEarlierTurns()
}

// addFromMenu picks an item of the composer's + menu.
func (v vscodeChat) addFromMenu(item string) {
	v.press("Add to the message")
	v.sees(quickInput+" .quick-input-title", "Add to the next message")
	v.do("click", quickInput+" .monaco-list-row", item)
}

func (v vscodeChat) addsFromMenus() {
	const chips = "chat:.composer .chips"
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, "Double the pause after each try.")
	}))
	defer page.Close()

	v.t.Log("the problems, the git diff, a URL and a file of the explorer go with one message")
	v.say("/model gpt-4o")
	v.sees(header, "gpt-4o")
	v.edit("broken.json")
	v.sees(`.statusbar-item[id="status.problems"]`, `1\s+0`)
	v.addFromMenu("Problems")
	v.sees(chips, "1 problem")
	v.addFromMenu("Git diff")
	v.sees(chips, "git diff")
	v.addFromMenu("URL")
	v.enter("Add a page", page.URL+"/backoff")
	v.sees(chips, "/backoff")
	v.command("View: Show Explorer")
	v.insist("the menu", func() { v.do("rightClick", ".explorer-item", "legacy.go") }, v.showing(menuItem, "Add to Chat"))
	v.choose("Add to Chat")
	v.sees(chips, `legacy\.go`)
	v.model.Add(llmtest.Text("Read.").WithUsage(100_000, 0))
	v.say("look")
	sent := v.answers("Read.").Last().Text
	for _, part := range []string{"broken.json:1: Value expected", "+add jitter", "Double the pause", "func legacy() {}"} {
		wantIn(v.t, sent, part)
	}

	v.t.Log("the header has the cost, at the catalogue's $2.50 a million")
	v.sees(header, `(?s)% of 128k.*\$0\.25`)
	v.screenshot("cost")
	v.say("/new")
	v.sees("chat:.welcome:visible", "Ask for a change")
}

func (v vscodeChat) linksOnlyInside() {
	v.t.Log("a symbolic link out of the workspace opens nothing")
	v.writeHome("outside.txt", "not the project's\n")
	if err := os.Symlink(filepath.Join(v.home, "outside.txt"), filepath.Join(v.project, "link.txt")); err != nil {
		v.t.Fatal(err)
	}
	v.model.Add(llmtest.Text("See [this](link.txt)."))
	v.say("where")
	v.answers("See this.")
	v.do("click", "chat:.answer [data-link]", "")
	v.sees(notice, `“link\.txt” is no file of this workspace`)
	if err := os.Remove(filepath.Join(v.project, "link.txt")); err != nil {
		v.t.Fatal(err)
	}
}

func (v vscodeChat) runsAPlan() {
	v.t.Log("a plan is run by its button, and Always answers the next question too")
	v.addFromMenu("Plan first")
	v.sees("chat:.composer .chips", "Plan first")
	v.model.Add(llmtest.Text("1. List the files."))
	v.say("plan it")
	v.answers("List the files.")
	list := llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": "ls todo.txt", "network": true}))
	v.model.Add(list, list, llmtest.Text("Listed."))
	v.press("Run the plan")
	v.sees(question, `(?s)ls todo\.txt.*Always approves`)
	v.press("Always")
	v.answers("Listed.")
	v.sees(lastTurn, `(?s)exit 0.*exit 0`)
}

func (v vscodeChat) explainsASelection() {
	v.t.Log("a code action starts a conversation of its own, which a message continues")
	const action = ".action-widget .monaco-list-row"
	v.edit("client.go")
	v.do("click", ".view-line", "const Attempts")
	v.do("press", "Control+l")
	v.insist("the actions", func() { v.do("press", "Control+.") }, v.showing(action, "Explain"))
	v.await("Explain be chosen", func() bool {
		v.do("press", "ArrowDown")
		return v.showing(action+".focused", "Explain")()
	})
	v.model.Add(llmtest.Text("Explained."), llmtest.Calls(lastReplace("client.go", attemptsEdit, "Try three times")))
	v.do("press", "Enter")
	wantNotIn(v.t, v.answers("Explained.").Body, "Listed.")
	wantNotIn(v.t, v.read(transcript), "Listed.")
	v.say("raise it")
	wantIn(v.t, v.answers("Try three times").Body, "Explained.")
}

func (v vscodeChat) keepsWhatWasTyped() {
	v.t.Log("a comment, a draft and the edit that had set it aside outlive the window")
	v.press("Comment on hunk 1")
	v.enter("Comment on hunk 1", "make it five")
	v.sees(liveCard+" .comment", "make it five")
	v.do("click", composer, "")
	v.do("type", "half a thought")
	v.press("Edit this message")
	v.seesDraft("raise it")
	v.do("click", ".view-line", "package") // or the Esc before a command would end the edit
	v.reload("Window")
	v.sees(liveCard+" .comment", "make it five")
	v.seesDraft("raise it\n\nhalf a thought")
}

func (v vscodeChat) showsEarlierTurns() {
	v.t.Log("a long conversation opens at its end, and each earlier turn comes once, in full")
	const answers = `[...document.querySelector(".turns").textContent.matchAll(/End of long (\d+)/g)].map((one) => one[1]).join(" ")`
	v.storeConversation("long", 22)
	v.command("Pillion: Past Conversations")
	v.enter("Conversations", "long")
	v.evaluates(answers, "13 14 15 16 17 18 19 20 21 22")
	v.evaluates(`document.querySelector(".earlier").click() || document.querySelector(".earlier").hidden`, "true")
	v.evaluates(answers, "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22")
}
