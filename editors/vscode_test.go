//go:build unix

package editors_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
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
	w.writeHome(".config/pillion/config.yml", model.Config())
	w.pillion("setup", "vscode")
	wantIn(t, w.pillion("setup", "vscode"), "already set up")
	w.writeHome(".local/share/code-server/Machine/settings.json", `{"pillion.path": "~/bin/absent"}`)
	v := vscode{w.openBrowser(w.startCodeServer())}

	t.Log("nothing starts in Restricted Mode")
	v.do("click", ".monaco-dialog-box .monaco-button", "No, I don't trust")
	v.do("click", statusItem, "")
	v.sees(notification, "only once you trust")
	if shown := v.read(notification); strings.Contains(shown, "Cannot run") {
		t.Fatalf("the server was started in Restricted Mode:\n%s", shown)
	}

	t.Log("a missing binary is named, and the next command finds it once it is there")
	v.do("click", notification+" .monaco-button", "Manage Trust")
	v.do("click", ".workspace-trust-editor .monaco-button", "Trust")
	v.sees(notification, `Cannot run .*/absent.*pillion setup vscode`)
	w.insist("the error go", func() { v.command("Notifications: Clear All Notifications") }, func() bool { return v.read(notification) == "" })
	w.provideAs("absent", testenv.Binary(t))
	v.edit("client.go")

	t.Log("an answer streams, and loads no image")
	answer, release := llmtest.HeldAfter(1, llmtest.Text("First ![a chart](chart.png) <img src=\"b.png\"> half,", " second half."))
	model.Add(answer)
	v.ask("explain")
	v.seesAnswer(`First a chart <img src="b.png"> half,`)
	release()
	v.seesAnswer("second half.")
	v.sees(activeTab, `client\.go`) // the preview took no focus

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
	v.command("View: Show pillion")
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

	t.Log("the next window has no dead diff or preview")
	v.command("Developer: Reload Window")
	v.await("both go", func() bool {
		tabs := v.read(".tab")
		return strings.Contains(tabs, "client.go") && !strings.Contains(tabs, "pillion.md") && !strings.Contains(tabs, "Review")
	})
	v.seesProposal(1)
	v.edit("client.go")
	model.Add(llmtest.Text("After ", "the reload."))
	v.ask("again")
	v.sees(preview, `again\s+After the reload`)

	w.pillion("setup", "vscode", "--remove")
	if list := w.run(filepath.Join(w.bin, "code-server"), "--list-extensions"); strings.Contains(list, "pillion.pillion") {
		t.Errorf("after removal: %s", list)
	}
}

func newVSCodeWorld(t *testing.T, files map[string]string) *world {
	testenv.Need(t, "chromium")
	testenv.Need(t, "./vscode/node_modules/.bin/playwright-core") // from `npm ci` there
	w := newWorld(t, files, "node", "npm")
	// conda's launcher needs the Node.js beside it, and would share one extensions folder.
	launcher := testenv.Need(t, "code-server")
	const script = `PATH='%s':$PATH exec '%s' --extensions-dir "$HOME/extensions" "$@"`
	w.writeProgram("code-server", fmt.Sprintf(script, filepath.Dir(launcher), launcher))
	// Set-up builds the extension from what that `npm ci` has cached.
	for _, setting := range []string{"cache", "registry"} {
		value, err := exec.Command("npm", "config", "get", setting).Output()
		if err != nil {
			t.Fatal(err)
		}
		w.env = append(w.env, "npm_config_"+setting+"="+strings.TrimSpace(string(value)))
	}
	w.env = append(w.env, "npm_config_offline=true", "npm_config_update_notifier=false", "EXTENSIONS_GALLERY={}")
	w.writeHome(".local/share/code-server/User/settings.json", `{
		"files.autoSave": "off", "workbench.startupEditor": "none", "workbench.tips.enabled": false,
		"workbench.colorTheme": "Dark Modern", "workbench.secondarySideBar.defaultVisibility": "hidden",
		"chat.disableAIFeatures": true, "git.enabled": false, "editor.minimap.enabled": false,
		"extensions.autoCheckUpdates": false, "extensions.autoUpdate": false, "workbench.enableExperiments": false,
		"remote.autoForwardPorts": false
	}`)
	return w
}

const (
	statusItem   = `.statusbar-item[id="pillion.pillion.status"]`
	quickInput   = `.quick-input-widget:visible`
	notification = `.notification-list-item`
	dialog       = `.monaco-dialog-box`
	preview      = `.markdown-body > .markdown-body, div.markdown-body`
	treeRow      = `.sidebar .monaco-list-row`
	activeTab    = `.editor-group-container.active .tab.active`
)

// idle is the status item's text with nothing to do.
const idle = `^\s*pillion\s*$`

type vscode struct{ *browser }

// quickPick types into the box that keys open, and takes the entry that then comes first.
func (v vscode) quickPick(keys, text, entry string) {
	v.t.Helper()
	v.insist(entry, func() {
		v.do("press", "Escape")
		v.do("press", keys)
		if within(patience/8, func() bool { return v.read(quickInput) != "" }) {
			v.do("type", text)
		}
	}, v.showing(quickInput+" .monaco-list-row.focused", regexp.QuoteMeta(entry)))
	v.do("press", "Enter")
}

func (v vscode) command(title string) { v.quickPick("F1", title, title) }

func (v vscode) edit(file string) {
	v.do("press", "Control+1")
	v.quickPick("Control+p", file, file)
	v.sees(activeTab, regexp.QuoteMeta(file))
}

// enter answers the input box that has that title.
func (v vscode) enter(title, text string) {
	v.sees(quickInput+" .quick-input-title", title)
	v.do("type", text)
	v.do("press", "Enter")
	v.await("the box close", func() bool { return v.read(quickInput) == "" })
}

func (v vscode) search(query string) {
	v.command("Pillion: Search the Web")
	v.enter("Search the web", query)
}

func (v vscode) describe(image string) {
	v.insist("Analyze Image", func() { v.do("rightClick", ".explorer-item", image) }, v.showing(".monaco-menu .action-label", "Analyze Image"))
	// A menu ignores a click that comes just after it opened.
	v.insist("the menu close", func() { _, _ = v.try(patience/8, "click", ".monaco-menu .action-label", "Analyze Image") },
		func() bool { return v.read(".monaco-menu") == "" })
	v.edit("client.go")
}

func (v vscode) ask(prompt string) {
	v.do("press", "Control+Alt+p")
	v.enter("Ask pillion", prompt)
}

func (v vscode) seesAnswer(text string) { v.sees(preview, regexp.QuoteMeta(text)) }

func (v vscode) approve(command string) {
	v.sees(notification, regexp.QuoteMeta(command))
	v.do("click", notification+" a", "Approve")
	v.await("the question go", func() bool { return !strings.Contains(v.read(notification), command) })
}

func (v vscode) appendToFirstLine(text string) {
	v.do("click", ".view-line", "package")
	v.do("press", "End")
	v.do("type", text)
	v.sees(".view-line", regexp.QuoteMeta(text))
}

func (v vscode) seesProposal(hunks int) { v.sees(statusItem, fmt.Sprintf(`pillion: %d hunks?`, hunks)) }

// decide accepts by the first lens, and rejects by the key.
func (v vscode) decide(verb, old string, left int) {
	if verb == "accept" {
		v.do("click", ".codelens-decoration a", "Accept hunk 1")
	} else {
		v.do("click", ".view-line", old)
		v.do("press", "Control+Alt+n")
	}
	v.seesProposal(left)
}

// acceptAll opens the multi-file diff and the Proposals view first.
func (v vscode) acceptAll() {
	v.do("press", "Control+Alt+r")
	v.sees(".multiDiffEditor", `Three tries\.`)
	v.sees(".multiDiffEditor .codelens-decoration", `Accept`)
	v.sees(treeRow, `(?s)Retry failed requests.*Check passed.*retry\.go`)
	v.do("click", `.editor-actions .action-label[aria-label^="Accept All"]`, "")
	v.sees(statusItem, idle)
	v.await("the diff close", func() bool { return v.read(".multiDiffEditor") == "" })
	v.edit("client.go")
}

func (v vscode) undo(pending int) {
	v.command("Pillion: Undo Last Accept")
	v.seesProposal(pending)
	v.edit("client.go")
}

// rowButton clicks a button of a row in the Proposals view, which shows on hover.
func (v vscode) rowButton(row, button string) {
	selector := fmt.Sprintf(`%s:has-text(%q) [aria-label=%q]`, treeRow, row, button)
	v.await(button+" on "+row, func() bool {
		v.do("hover", treeRow, row)
		_, err := v.try(patience/8, "hover", selector, "")
		return err == nil
	})
	v.do("click", selector, "")
}

func (v vscode) closeTab(name string) {
	v.do("hover", ".tab", name)
	v.do("click", fmt.Sprintf(`.tab:has-text(%q) .tab-actions .action-label`, name), "")
	v.await("the tab close", func() bool { return !strings.Contains(v.read(".tab"), name) })
}

func (v vscode) save() { v.command("File: Save All Files") }
