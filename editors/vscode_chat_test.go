//go:build unix

package editors_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
)

// vscodeChat is a window whose chat has a scripted model.
type vscodeChat struct {
	vscode
	model *llmtest.Server
}

func openVSCodeChat(w *world, settings string) vscodeChat {
	model := llmtest.New(w.t)
	w.writeHome(".config/pillion/config.yml", model.Config()+settings)
	w.pillion("setup", "vscode")
	v := vscodeChat{vscode{w.openBrowser(w.startCodeServer("--disable-workspace-trust"))}, model}
	v.sees(statusItem, `pillion`)
	v.edit("client.go")
	v.do("press", "Control+Alt+j")
	v.sees(header, llmtest.Model)
	v.sees("chat:.composer:has(textarea:focus)", `client\.go`)
	return v
}

// answers waits for the end of a turn with that answer, and returns its last request.
func (v vscodeChat) answers(text string) llmtest.Request {
	v.t.Helper()
	v.seesAnswer(text)
	v.sees(lastTurn+" .ending .time", ` s`)
	v.evaluates(`document.querySelector(".turns").ariaBusy`, "false")
	requests := v.model.Requests()
	return requests[len(requests)-1]
}

// TestVSCodeChat holds one conversation, with all that can be said and attached.
func TestVSCodeChat(t *testing.T) {
	files := project()
	files["slow.sh"] = "echo started; sleep 600\n"
	w := newVSCodeWorld(t, files)
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, "Double the pause after each try.")
	}))
	t.Cleanup(page.Close)
	search := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"results": [{"title": "Backoff", "url": %q, "content": "Spread retries out."}]}`, page.URL+"/backoff")
	}))
	t.Cleanup(search.Close)
	w.env = append(w.env, "PILLION_SEARCH_ENGINES=tavily,local", "TAVILY_API_KEY=tavily-key", "TAVILY_BASE_URL="+search.URL)
	v := openVSCodeChat(w, "      other: {vision: true}\nroles: {terse: [Say little.]}\nsearch: {allow-private-network: true}\n")
	v.screenshot("empty")

	v.mentionsAndLinks()
	v.steersAndStops()
	v.attaches()
	v.goesBack()
	v.movesBetweenFronts()
}

func (v vscodeChat) mentionsAndLinks() {
	v.t.Log("@ completes a file, reasoning is folded, and only a real file is a link")
	v.model.Add(llmtest.Text("See `legacy.go:3`, not `http.Get`.\n\n```go\nfunc legacy() {}\n```\n").WithReasoning("Thinking it over."))
	v.do("type", "what is @leg")
	v.sees("chat:.completion [aria-selected=true]", `legacy\.go`)
	v.do("press", "Tab")
	v.seesDraft("what is @legacy.go ")
	v.do("press", "Enter")
	wantIn(v.t, v.answers("not http.Get").Last().Text, "func legacy() {}")
	v.sees("chat:.message .chips", `(?s)client\.go.*legacy\.go`)
	v.sees(header, `10 tokens|% of`)
	wantNotIn(v.t, v.read(transcript), "Thinking it over.")
	v.do("click", "chat:.reasoning summary", "")
	v.seesAnswer("Thinking it over.")
	v.sees("chat:.answer [data-link]", `^legacy\.go:3$`)
	v.do("click", "chat:.answer [data-link]", "")
	v.sees(activeTab, `legacy\.go`)
	v.sees(".statusbar", `Ln 3,`)

	v.t.Log("a mistyped command is kept, and goes to no model")
	v.say("/hlep")
	v.sees(notice, `no command /hlep`)
	v.seesDraft("/hlep")
	v.do("press", "Shift+Home")
	v.do("type", "/help")
	v.do("press", "Enter")
	v.sees("chat:.completion", `(?s)/new.*/rewind`)
	v.do("press", "Backspace")
}

func (v vscodeChat) steersAndStops() {
	v.t.Log("a denial has a reason, a message joins the running turn, and Esc stops it")
	run := func(command string, network bool) llmtest.Reply {
		return llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": command, "network": network}))
	}
	steps := []map[string]string{{"text": "Look around", "state": "done"}, {"text": "Time it", "state": "active"}}
	failing, release := llmtest.Held(run("echo broken; exit 3", false))
	v.model.Add(llmtest.Calls(llmtest.Call("todo_write", map[string]any{"items": steps})))
	v.model.Add(run("sh fetch.sh", true), failing, run("sh slow.sh", false))
	v.say("time it")
	v.sees(question, `sh fetch\.sh`)
	v.screenshot("question")
	v.do("click", question+" input", "")
	v.do("type", "stay offline")
	v.do("press", "Enter")
	wantIn(v.t, v.model.Wait(4).Body, "stay offline")
	v.say("use slow.sh")
	v.sees("chat:.queued", `use slow\.sh`)
	release()
	wantIn(v.t, v.model.Wait(5).Body, "use slow.sh")
	v.sees("chat:.tool.running", `(?s)sh slow\.sh.*started`)
	v.sees(lastTurn, `(?s)1 of 2 done.*Denied: sh fetch\.sh.*stay offline.*exit 3 ?.*broken.*use slow\.sh`)
	v.evaluates("document.getAnimations().length", "0")
	v.sees("chat:.progress", `\d s`)
	v.screenshot("running")
	v.do("press", "Escape")
	v.seesAnswer("Stopped.")
	v.model.Add(llmtest.Text("Timed."))
	v.press("Go on")
	wantIn(v.t, v.answers("Timed.").Last().Text, "Go on")
}

func (v vscodeChat) attaches() {
	v.t.Log("a search shows its hosts, and its page is read")
	v.say("/search backoff")
	v.sees("chat:.found li", `(?s)Backoff.*127\.0\.0\.1:\d+`)
	v.press("Read this page")
	v.sees("chat:.found .title", `/backoff`)

	v.t.Log("the next message has that page, a selection and a pasted picture, for the model and role that were picked")
	v.do("click", header+" .model", "")
	v.enter("Who answers", "other")
	v.say("/role terse")
	v.sees("chat:.role", "terse")
	v.edit("client.go")
	v.do("click", ".view-line", "const Attempts")
	v.do("press", "Control+l")
	v.insist("the menu", func() { v.do("press", "Shift+F10") }, v.showing(menuItem, "Add Selection to Chat"))
	v.choose("Add Selection to Chat")
	v.sees("chat:.composer:has(textarea:focus) .chips", `client\.go:14`)
	v.do("pastePicture", base64.StdEncoding.EncodeToString(visiontest.PNG(visiontest.Screenshot(320, 200, "Sign in"))))
	v.sees("chat:.composer .chip:has(img)", `pasted\.png`)
	v.screenshot("attachments")
	v.model.Add(llmtest.Text("Seen."))
	v.say("look")
	sent := v.answers("Seen.")
	for _, part := range []string{`"other"`, "Say little.", "Double the pause", "selected this in client.go:14", "data:image/"} {
		wantIn(v.t, sent.Body, part)
	}
	v.sees(lastTurn+" .message", `(?s)client\.go:14.*pasted\.png`)
}

func (v vscodeChat) goesBack() {
	v.t.Log("a failure is tried again, and the last message is edited")
	v.model.Add(llmtest.Error(http.StatusInternalServerError, "out of order"), llmtest.Text("Mended."))
	v.say("frist")
	v.seesAnswer("out of order")
	v.screenshot("failure of a turn")
	v.press("Try again")
	v.answers("Mended.")
	v.model.Add(llmtest.Calls(lastReplace("client.go", attemptsEdit, "Try three times")))
	v.do("click", composer, "")
	v.do("press", "ArrowUp")
	v.seesDraft("frist")
	v.do("press", "Shift+Home")
	v.do("type", "first")
	v.do("pastePicture", base64.StdEncoding.EncodeToString(visiontest.PNG(visiontest.Screenshot(300, 100, "Retry"))))
	v.sees("chat:.composer .chip:has(img)", `pasted\.png`)
	v.do("press", "Enter")
	replacement := v.answers("Try three times")
	wantNotIn(v.t, replacement.Body, "frist")
	wantIn(v.t, replacement.Body, "300x100")
	wantNotIn(v.t, v.read(transcript), "Mended.")

	v.t.Log("a double click accepts once, and a rewind takes the edit back")
	before := v.files()
	v.do("doubleClick", liveCard+" .actions button", "Accept all")
	v.seesAnswer("Accepted hunk 1")
	v.saved(v.save, edited(before, "client.go", attemptsEdit))
	v.press("Rewind to before this message")
	v.do("click", dialog+" .monaco-button", "Rewind")
	v.seesDraft("first")
	v.seesAnswer("Seen.")
	v.saved(v.save, before)
}

func (v vscodeChat) movesBetweenFronts() {
	v.t.Log("a new conversation is one key")
	v.do("click", composer, "")
	v.do("press", "Control+n")
	v.sees("chat:.welcome:visible", "Ask for a change")

	v.t.Log("a proposal from the terminal is announced, and its conversation goes on here")
	v.model.Add(llmtest.Calls(addFresh), llmtest.Text("Still here."))
	v.pillion("ask", "--propose", "begun in a terminal")
	v.sees(notification, "Proposal ready: Add fresh")
	v.command("Pillion: Past Conversations")
	v.enter("Conversations", "begun")
	v.sees(liveCard, "Add fresh")
	v.say("") // the draft is still there
	wantIn(v.t, v.answers("Still here.").Body, "begun in a terminal")

	v.t.Log("the thread survives a restart of the server")
	v.command("Pillion: Restart Server")
	v.model.Add(llmtest.Text("Back."))
	v.sees(liveCard, "Add fresh")
	v.say("there?")
	wantIn(v.t, v.answers("Back.").Body, "Still here.")
}

func TestVSCodeChatLosesNothing(t *testing.T) {
	w := newVSCodeWorld(t, project())
	search := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(search.Close)
	w.env = append(w.env, "PILLION_SEARCH_ENGINES=tavily", "TAVILY_API_KEY=tavily-key", "TAVILY_BASE_URL="+search.URL)
	v := openVSCodeChat(w, "")

	t.Log("a search that fails is given back")
	v.say("/search backoff")
	v.sees(notice, `404`)
	v.seesDraft("/search backoff")
	v.do("press", "Control+a")
	v.do("press", "Backspace")

	t.Log("an edited message does not replace a turn from another front")
	v.model.Add(llmtest.Text("Apples."), llmtest.Text("Bananas."))
	v.say("first")
	v.answers("Apples.")
	v.do("press", "ArrowUp")
	v.seesDraft("first")
	v.pillion("ask", "--continue-last", "second")
	v.do("press", "Enter")
	v.sees(notice, `gone on elsewhere`)
	v.seesAnswer("Bananas.")
	v.seesDraft("first")

	t.Log("what is attached outlives the view, and the window")
	v.do("pastePicture", base64.StdEncoding.EncodeToString(visiontest.PNG(visiontest.Screenshot(320, 200, "Sign in"))))
	v.sees("chat:.composer .chip:has(img)", `pasted\.png`)
	for _, what := range []string{"Webviews", "Window"} {
		v.reload(what)
		v.sees("chat:.composer .chip:has(img)", `pasted\.png`)
	}
}

// TestVSCodeReview takes proposals from their verdicts to their last hunks.
func TestVSCodeReview(t *testing.T) {
	files := project()
	files["index.html"] = `<body style="background: navy">` + "\n"
	w := newVSCodeWorld(t, files)
	w.writeHome(".local/share/code-server/Machine/settings.json", `{"workbench.colorTheme": "Light Modern"}`)
	// VS Code takes its PATH from a login shell.
	path := []string{filepath.Dir(testenv.Need(t, "go")), filepath.Dir(testenv.Need(t, "gopls")), "$PATH"}
	w.writeHome(".profile", fmt.Sprintf("PATH=%q\n", strings.Join(path, ":")))
	w.env = append(append(w.env, testenv.GoEnv(t)...), "PILLION_DIAGNOSTICS=on", "SHELL=/bin/sh")
	v := openVSCodeChat(w, "      other: {vision: true}\ncheck-retries: 0\ndiagnostics-timeout: 5m\n")
	v.say("/model other")
	v.sees(header, "other")

	v.mendsAHunk()
	v.commentsOnHunks()
	v.meetsAConflict()

	t.Log("a page that was looked at has its pictures")
	v.model.Add(
		llmtest.Calls(replace("index.html", [2]string{"navy", "teal"})),
		llmtest.Calls(llmtest.Call("see_image", map[string]any{"path": "index.html", "width": 400})),
		llmtest.Text("It is teal."))
	v.say("recolour it")
	v.answers("It is teal.")
	v.evaluates(`[...document.querySelectorAll(".pictures img")].map((one) => one.alt + one.naturalWidth)`, "Before400,After400")
	v.screenshot("pictures")

	t.Log("a conversation with verdicts is drawn whole from its history")
	v.reload("Webviews")
	v.sees(transcript, `(?s)Try three times.*Try five times.*It is teal\.`)

	t.Log("nothing is wider than a narrow sidebar")
	v.do("narrowSidebar", "192")
	v.do("resize", "640", "720")
	const fits = `[...document.querySelectorAll("body, .scroller")].every((one) => one.scrollWidth <= innerWidth)`
	v.evaluates("innerWidth < 220 && "+fits, "true")
	v.screenshot("narrow")
}

func (v vscodeChat) mendsAHunk() {
	v.t.Log("an error shows on its hunk: in the card, in the file and in the tree")
	v.model.Add(llmtest.Calls(
		replace("client.go", [2]string{"return http.Get", "return http.Head"}),
		lastReplace("client.go", [2]string{"Attempts = 1", "Attempts = three"}, "Try three times")))
	v.say("try more often")
	v.sees(liveCard, `1 new error \(gopls`)
	v.sees(liveCard+" .hunk:has(.error)", `(?s)^Hunk 2.*undefined: three`)
	v.sees(".codelens-decoration", `undefined: three`)
	v.showProposals()
	v.do("click", ".pane-header .title", "Chat") // a tree has only the rows that fit
	v.sees(treeRow, `(?s)1 new error.*Run the tests.*Attempts = three.*undefined: three`)
	v.screenshot("error")
	v.do("click", ".pane-header .title", "Chat")
	v.do("click", ".pane-header .title", "Proposals")

	v.t.Log("the hunk is edited, and the tests are run on the result")
	v.press("Edit hunk 2")
	v.sees(activeTab, `Hunk 2 of client\.go`)
	v.sees(".monaco-editor.focused", `Attempts = three`)
	v.do("press", "Control+a")
	v.do("type", "const Attempts = 4")
	v.do("press", "Control+s")
	v.sees(activeTab, `^\s*client\.go`)
	v.sees(liveCard, `Attempts = 4`)
	v.press("Run the tests: go test ./...")
	v.sees(liveCard, `(?s)no new errors.*Check passed: go test`)
	v.sees(notice, "Keep `go test")
	v.press("Dismiss")

	v.t.Log("a rejection is taken back")
	v.press("Reject hunk 1")
	v.seesProposal(1)
	v.press("Restore hunk 1")
	v.seesProposal(2)
}

func (v vscodeChat) commentsOnHunks() {
	v.t.Log("two comments go as one request")
	for hunk, text := range map[string]string{"1": "keep the body", "2": "five"} {
		v.press("Comment on hunk " + hunk)
		v.enter("Comment on hunk "+hunk, text)
		v.sees(liveCard+" .comment", text)
	}
	v.screenshot("comments")
	v.model.Add(llmtest.Calls(
		replace("client.go", [2]string{"http.Head", "http.DefaultClient.Get"}),
		lastReplace("client.go", [2]string{"Attempts = 4", "Attempts = 5"}, "Try five times")))
	v.press("Send 2 comments")
	wantIn(v.t, v.answers("Try five times").Last().Text, "On hunk 1: keep the body\nOn hunk 2: five")
	v.sees("chat:.card.revised", "Try three times")
}

func (v vscodeChat) meetsAConflict() {
	v.t.Log("two proposals on one line are named by their summaries")
	v.model.Add(llmtest.Calls(lastReplace("client.go", [2]string{"Attempts = 1", "Attempts = 9"}, "Try nine times")))
	v.pillion("ask", "--propose", "nine")
	v.sees(".codelens-decoration", `(?s)Accept “Try five times”.*Accept “Try nine times”`)
	v.command("Notifications: Clear All Notifications")

	v.t.Log("the one that is left conflicts, and shows both sides")
	v.do("click", ".codelens-decoration a", "Accept “Try nine times”")
	v.sees(liveCard+" .conflict", `(?s)Yours.*Attempts = 9.*Proposed.*Attempts = 5`)
	v.do("click", ".codelens-decoration a", "“Try five times” conflicts")
	v.sees(".monaco-diff-editor", `(?s)Attempts = 9.*Attempts = 5`)
	v.screenshot("conflict")
	v.press("Reject all")
	v.sees(statusItem, idle)
}
