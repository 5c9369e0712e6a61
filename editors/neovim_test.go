//go:build unix

package editors_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// inEachNeovim runs a test in the current Neovim and in the oldest supported one.
func inEachNeovim(t *testing.T, files map[string]string, test func(*world)) {
	t.Parallel()
	for _, program := range []string{"nvim", "nvim-0.11"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			path, w := testenv.Need(t, program), newWorld(t, files)
			w.provideAs("nvim", path)
			test(w)
		})
	}
}

func TestNeovimStory(t *testing.T) {
	inEachNeovim(t, storyProject(), func(w *world) {
		tellStory(w, "neovim", func() editor { return openNeovim(w) })
	})
}

func TestStockNeovim(t *testing.T) {
	inEachNeovim(t, commentedProject(), func(w *world) {
		w.writeHome(".config/nvim/init.lua", snippet(w.t, "neovim.md", "Set up by hand", "lua"))
		tellStockStory(w, func() stockEditor { return openNeovim(w) })
	})
}

func TestNeovimFixesGoplsDiagnostic(t *testing.T) {
	w := newWorld(t, brokenProject(), "nvim")
	w.writeHome(".config/nvim/init.lua", `vim.lsp.config("gopls", { cmd = { "gopls" }, filetypes = { "go" }, root_markers = { "go.mod" } })
		vim.lsp.enable("gopls")`)
	tellGoplsStory(w, "neovim", func() stockEditor { return openNeovim(w) })
}

func TestNeovimInterface(t *testing.T) { inEachNeovim(t, project(), useNeovimInterface) }

// useNeovimInterface covers what the story leaves out.
func useNeovimInterface(w *world) {
	t := w.t
	model := llmtest.New(t)
	w.writeHome(".config/pillion/config.yml", model.Config())
	w.pillion("setup", "neovim")
	n := openNeovim(w)

	t.Log("an answer about a range streams into a split, which takes no focus")
	answer, release := llmtest.HeldAfter(1, llmtest.Text("First half,", " second half."))
	model.Add(answer)
	n.Type(`6GVjj\ii`)
	n.sees(`Ask pillion · client\.go:6-8`)
	n.Type("what is this\nexactly\r")
	n.seesAnswer("First half,")
	wantIn(t, model.Wait(1).Last().Text, "what is this\nexactly")
	n.appendToFirstLine(" " + typed)
	release()
	n.seesAnswer("second half.")
	n.Type(":only\r")

	t.Log("the end of a job leaves a list on screen")
	answer, release = llmtest.Held(llmtest.Text("Later."))
	model.Add(answer)
	n.Type(":Pillion ask later\r")
	n.sees(`Working: later`)
	n.Type(`:autocmd User PillionState if v:lua.require'pillion'.status() == '' | call writefile([], $HOME . '/ended') | endif` + "\r")
	n.Type(":call inputlist(['1: a choice'])\r")
	n.sees(`Type number`)
	release()
	w.await("the job end", func() bool { _, err := os.Stat(filepath.Join(w.home, "ended")); return err == nil })
	n.Type("1")
	n.sees(`(?m)^1: a choice\nType number.*1$`)
	n.Type("\r:only | redraw\r")

	t.Log("cancel")
	never, _ := llmtest.Held(llmtest.Text("never"))
	model.Add(never)
	n.Type(":Pillion ask wait\r")
	model.Wait(3)
	n.sees(`Working: wait`)
	n.Type(`\ic`)
	n.sees(`cancelled`)

	t.Log("hunks in the side-by-side diff, a new file, and the review document")
	model.Add(llmtest.Calls(
		replace("client.go", getEdit),
		replace("notes.md", notesEdit),
		llmtest.Call("fs_write_file", map[string]any{"path": "retry.go", "content": retryGo}),
		lastReplace("client.go", attemptsEdit, "Retry"),
	))
	n.Type(":Pillion ask add retries\r")
	n.seesProposal(4)
	n.Type(`\id`)
	n.sees(`const Attempts = 1 .*const Attempts = 3`)
	n.Type(`\ij\ia`)
	n.seesProposal(3)
	n.sees(`const Attempts = 3 .*const Attempts = 3`)
	n.Type(`qG\ij`)
	n.sees(`Three tries`)
	n.Type(`\ij`)
	n.sees(`(?s)create this file.*func retry`)
	n.Type(`\ia`)
	n.seesProposal(2)
	n.Type(`\ir`)
	n.inReview()
	n.goTo("Three tries")
	n.Type(`\ix`)
	n.seesProposal(1)
	want := edited(project(), "client.go", typing, attemptsEdit)
	want["retry.go"] = retryGo
	w.saved(n.save, want)

	t.Log("typing into a hunk makes it a conflict, which a new server also sees")
	n.edit("client.go")
	n.goTo("http.Get(url)")
	n.Type("A // mine")
	n.escape()
	n.sees(`overlaps your edit`)
	n.Type(":Pillion restart\r")
	n.sees(`restarted`)
	n.sees(`overlaps your edit`)
}

type neovim struct{ *terminal }

// neovimStatus shows what the tests wait for: whether the server is attached,
// and the plugin's status if there is a plugin.
const neovimStatus = `
vim.o.timeout = false
vim.o.statusline = "%t %m %{v:lua.Status()}"
function Status()
  local attached = #vim.lsp.get_clients({ bufnr = 0, name = "pillion" }) > 0
  return ("[%s]%s"):format(vim.g.loaded_pillion and require("pillion").status() or "", attached and " attached" or "")
end
vim.api.nvim_create_autocmd("LspAttach", { command = "redrawstatus" })
`

func openNeovim(w *world) neovim {
	w.writeHome(".config/nvim/plugin/status.lua", neovimStatus)
	n := neovim{w.openTerminal("nvim client.go")}
	n.sees(`client\.go +\[\] attached`)
	return n
}

func (n neovim) edit(file string) {
	n.Type(":edit " + file + "\r")
	n.sees(regexp.QuoteMeta(file) + ` .*\[.*\]`)
}

func (n neovim) goTo(text string) { n.Type(`gg/\V` + strings.ReplaceAll(text, "/", `\/`) + "\r") }

func (n neovim) pick(title string) {
	n.t.Helper()
	entry := regexp.MustCompile(`(?m)^(\d+): .*` + title)
	answered := n.showing(`Type number and <Enter>|No code actions available`)
	n.await(fmt.Sprintf("the action %q", title), func() bool {
		n.Type("gra")
		within(patience/8, answered) // a message can swallow a key
		match := entry.FindStringSubmatch(n.Text())
		if match != nil {
			n.Type(match[1] + "\r")
		} else {
			n.escape()
		}
		n.Type(":redraw | echo\r")
		n.await("the list go", func() bool { return !answered() })
		return match != nil
	})
}

func (n neovim) inReview() { n.sees(`\.diff .* attached`) }

// prompt opens a prompt box and sends text from it.
func (n neovim) prompt(keys, text string) {
	n.Type(keys)
	n.sees(`Esc Esc close`)
	n.Type(text + "\r")
	n.await("the box close", func() bool { return !n.showing(`Esc Esc close`)() })
}

func (n neovim) search(query string)    { n.prompt(`\is`, query) }
func (n neovim) describe(image string)  { n.Type(":Pillion see " + image + "\r") }
func (n neovim) ask(prompt string)      { n.prompt(`\ii`, prompt) }
func (n neovim) seesAnswer(text string) { n.sees(regexp.QuoteMeta(text)) }
func (n neovim) acceptAll()             { n.Type(`\iA`); n.sees(`client\.go.* \[\]`) }
func (n neovim) undo(pending int)       { n.Type(`\iu`); n.seesProposal(pending) }
func (n neovim) save()                  { n.Type(":silent wall\r") }
func (n neovim) seesProposal(hunks int) { n.sees(fmt.Sprintf(`\[pillion: %d hunks?\]`, hunks)) }

func (n neovim) approve(command string) {
	n.sees(`│` + regexp.QuoteMeta(command))
	n.Type(`\iy`)
}

func (n neovim) appendToFirstLine(text string) {
	n.Type("ggA" + text)
	n.escape()
	n.sees(regexp.QuoteMeta(text))
}

func (n neovim) decide(verb, old string, left int) {
	n.sees(`\\ia accept.*\n- \s*` + regexp.QuoteMeta(old)) // drawn inline
	n.goTo(old)
	n.Type(map[string]string{"accept": `\ia`, "reject": `\ix`}[verb])
	n.seesProposal(left)
}
