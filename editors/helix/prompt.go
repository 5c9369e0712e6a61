package helix

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pillion/editors/install"
)

// promptLanguage is the language of the prompt pages, and their extension. Only pillion serves it.
const promptLanguage = "pillion-prompt"

// A prompt is a key that asks for text. Helix's command line would read that
// text as JSON with % expansions, so the key opens a page and starts a rename
// there: the one box whose text reaches a server as typed.
type prompt struct {
	key     string
	command string // names the page, which tells the server what to run
	help    string
}

var prompts = []prompt{
	{"i", "ask", "Ask pillion about the lines that you selected: a change to make, or a question.\nIt remembers what you asked before."},
	{"I", "new", "Ask pillion about the lines that you selected, in a new conversation."},
	{"N", "deny", "Deny the waiting question: what should pillion do instead?"},
	{"s", "search", "Search the web."},
	{"p", "see", "Describe a picture: its path, its URL, or clipboard:"},
	{"f", "refine", "Refine the proposal: what should be different?"},
}

func pagesFolder(config file) string { return filepath.Join(filepath.Dir(config.path), "pillion") }

func (p prompt) page() string { return p.command + "." + promptLanguage }

// text starts with an empty line, since Helix fills the box with the word under the cursor.
func (p prompt) text() string {
	return "\n" + p.help + `

Type in the box at the bottom, which Helix labels "rename-to:".

  Enter      sends it, and takes you back to your file
  Esc, g a   goes back without sending
`
}

// binding returns the key's commands, as a TOML array.
func (p prompt) binding(folder string) string {
	const origin = `:lsp-workspace-command pillion.prompt "%{buffer_name}" %{selection_line_start} %{selection_line_end}`
	open := ":open '" + strings.ReplaceAll(filepath.Join(folder, p.page()), "'", "''") + "'"
	return fmt.Sprintf(`['%s', %q, "goto_file_start", "rename_symbol"]`, origin, open)
}

// planPages adds the step that writes the prompt pages or, if they are not wanted, removes them.
func planPages(plan *install.Plan, folder string, wanted bool) error {
	pages := map[string]string{}
	for _, p := range prompts {
		pages[p.page()] = p.text()
	}
	return planFiles(plan, "the prompt pages", folder, pages, wanted)
}

// planFiles adds the step that writes some files of ours into a folder or, if they are not wanted, removes them.
func planFiles(plan *install.Plan, what, folder string, texts map[string]string, wanted bool) error {
	files, verb := texts, "write"
	if !wanted {
		files, verb = map[string]string{}, "remove"
		for name := range texts {
			files[name] = ""
		}
	}
	changes, err := install.Outdated(folder, files)
	if err != nil || len(changes) == 0 {
		return err
	}
	plan.Add(verb+" "+what+" in "+folder, func(context.Context) error {
		err := install.WriteAll(folder, changes)
		if !wanted {
			_ = os.Remove(folder) // it stays if the user has put something there
		}
		return err
	})
	return nil
}
