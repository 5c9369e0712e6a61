package helix

import (
	"path/filepath"

	"pillion/editors/install"
)

// chatLanguage is Markdown under another name. So a chat's lines wrap, and the user's
// Markdown servers and formatter leave it alone, with no change to their own Markdown files.
const chatLanguage = "pillion-chat"

func chatEntry() language {
	return language{
		Name: chatLanguage, Scope: "source." + chatLanguage, Grammar: "markdown",
		FileTypes:      []any{map[string]any{"glob": "pillion/documents/*/chat.md"}},
		SoftWrap:       map[string]any{"enable": true},
		PathCompletion: new(false), // a / starts a command
	}
}

// chatQueries are the files that give the chat Markdown's colours. Helix finds them by the language's name.
var chatQueries = map[string]string{"highlights.scm": "; inherits: markdown\n", "injections.scm": "; inherits: markdown\n"}

// planChat adds the step that writes those files or, if they are not wanted, removes them.
func planChat(plan *install.Plan, config file, wanted bool) error {
	folder := filepath.Join(filepath.Dir(config.path), "runtime", "queries", chatLanguage)
	return planFiles(plan, "the chat's colours", folder, chatQueries, wanted)
}
