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
)

func newVSCodeWorld(t testing.TB, files map[string]string) *world {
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
	menuItem     = `.monaco-menu .action-label`
	treeRow      = `.sidebar .monaco-list-row`
	activeTab    = `.editor-group-container.active .tab.active`
)

// The parts of the chat's page.
const (
	header     = `chat:header`
	transcript = `chat:.turns`
	lastTurn   = `chat:.turns > :last-child`
	liveCard   = `chat:.card.pending`
	question   = `chat:.question`
	notice     = `chat:.notice`
	composer   = `chat:textarea`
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
	v.command("View: Show Explorer")
	v.insist("Analyze Image", func() { v.do("rightClick", ".explorer-item", image) }, v.showing(menuItem, "Analyze Image"))
	v.choose("Analyze Image")
	v.edit("client.go")
}

// choose clicks an item of the open menu, which ignores a click that comes just after it opened.
func (v vscode) choose(item string) {
	v.insist("the menu close", func() { _, _ = v.try(patience/8, "click", menuItem, item) },
		func() bool { return v.read(".monaco-menu") == "" })
}

func (v vscode) ask(prompt string) {
	v.do("press", "Control+Alt+p")
	v.enter("Ask pillion", prompt)
}

// say sends a message from the chat's composer.
func (v vscode) say(text string) {
	v.do("click", composer, "")
	v.do("type", text)
	v.do("press", "Enter")
}

// press clicks the chat's last button with that label or text.
func (v vscode) press(label string) {
	v.t.Helper()
	v.do("click", fmt.Sprintf(`chat:button:is([aria-label=%q], :text-is(%[1]q)):visible >> nth=-1`, label), "")
}

// evaluates waits until an expression has that value in the chat's page.
func (v vscode) evaluates(script, want string) {
	v.t.Helper()
	v.await(fmt.Sprintf("%s be %q", script, want), func() bool {
		got, _ := v.try(patience, "evaluate", script)
		return got == want
	})
}

// reload reloads the "Window" or the "Webviews", and waits for the chat's new page.
func (v vscode) reload(what string) {
	v.evaluates(`window.isOld = true`, "true")
	v.command("Developer: Reload " + what)
	v.evaluates(`!window.isOld`, "true")
}

func (v vscode) seesDraft(text string) { v.evaluates(`document.querySelector("textarea").value`, text) }

func (v vscode) seesAnswer(text string) { v.sees(lastTurn, regexp.QuoteMeta(text)) }

func (v vscode) showProposals() { v.command("pillion: Focus on Proposals View") }

func (v vscode) approve(command string) {
	v.sees(question, regexp.QuoteMeta(command))
	v.press("Approve")
	v.await("the question go", func() bool { return v.read(question) == "" })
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
		v.do("click", `.codelens-decoration a:text-is("Accept")`, "")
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

func (v vscode) save() { v.command("File: Save All Files") }
