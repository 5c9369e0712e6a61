package helix

import (
	"fmt"
	"runtime"
	"strings"
)

// here returns the argument that names the current file. In a review diff it tells the
// server which revision of which proposal is meant, and in a chat which conversation.
func here() string {
	if runtime.GOOS == "windows" {
		return "" // Helix would not escape the path's backslashes
	}
	return ` {"uri":"%{buffer_name}"}`
}

// sendBinding sends a chat's draft. Helix does not scroll for an edit, so the key also makes room for the answer.
func sendBinding() string {
	return fmt.Sprintf(`[':lsp-workspace-command pillion.send%s', "align_view_center"]`, here())
}

// menu returns the body of the table for Space i. pages is the folder of the prompt pages.
func menu(pages string) string {
	var table strings.Builder
	for _, p := range prompts {
		fmt.Fprintf(&table, "%s = %s\n", p.key, p.binding(pages))
	}

	fmt.Fprintf(&table, "ret = %s\n", sendBinding())
	for _, binding := range []struct{ key, command string }{
		{"t", "chat" + here()},
		{"T", `chat {"new":true}`},
		{"o", "open"},
		{"r", "review"},
		{"A", "accept" + here()},
		{"X", "reject" + here()},
		{"u", "undo"},
		{"y", "approve"},
		{"n", "deny"},
		{"c", "cancel" + here()},
	} {
		fmt.Fprintf(&table, "%s = ':lsp-workspace-command pillion.%s'\n", binding.key, binding.command)
	}
	return table.String()
}

// keysBlock returns the Space i menu for each mode in which the user has not
// taken that key, and a note for each mode in which they have.
func keysBlock(config file) (block string, notes []string, err error) {
	var user struct {
		Keys map[string]map[string]any `toml:"keys"`
	}
	if err := config.decode(&user); err != nil {
		return "", nil, err
	}
	for _, mode := range []string{"normal", "select"} {
		table := fmt.Sprintf("[keys.%s.space.i]\n%s", mode, menu(pagesFolder(config)))
		space, _ := user.Keys[mode]["space"].(map[string]any)
		switch {
		case space["i"] != nil:
			notes = append(notes, fmt.Sprintf("Space i is yours in %s mode, so it was left alone.", mode))
		case !config.takes(table):
			const note = "Space i was not bound in %s mode: %s sets keys.%[1]s.space in a form that cannot be added to."
			notes = append(notes, fmt.Sprintf(note, mode, config.path))
		default:
			block += table
		}
	}
	// TOML cannot add a key to a table that the user has written.
	send := "[keys.insert]\nA-ret = " + sendBinding() + "\n"
	if user.Keys["insert"]["A-ret"] == nil && config.takes(block+send) {
		block += send
	} else if user.Keys["insert"]["A-ret"] == nil {
		notes = append(notes, "To send a chat message with Alt-Enter, add this to your [keys.insert]: A-ret = "+sendBinding())
	}
	if block != "" {
		block = "# Written by `pillion setup helix`; --no-keys takes it out.\n" + block
	}
	return block, notes, nil
}
