package client

import (
	"strings"

	"pillion/engines/lspwire"
)

// Quirks are the ways in which editors depart from the protocol, or from each other.
// Only this file knows an editor by its name.
type Quirks struct {
	// ChecksAllVersions: it checks the version of every file in a WorkspaceEdit. Neovim
	// checks only the first, and says nothing of how it handles failure.
	ChecksAllVersions bool
	// ChecksUnopened: an edit for version 0 applies to a file that is not open, but is
	// refused by a changed buffer of which the server was never told.
	ChecksUnopened bool
	// SkipsVersionZero: it never checks version 0, and counts on from 2 or more.
	SkipsVersionZero bool
	// OpensMissingFiles: it edits a missing file as an empty buffer, and so needs none on disk.
	OpensMissingFiles bool
	// KeepsDeletedBuffers: a deleted file's buffer stays, and saving it brings the file back.
	KeepsDeletedBuffers bool

	// KeepsFinalNewline: it holds the final newline outside the text, where no edit
	// reaches it. It adds one when it saves, and never tells of that.
	KeepsFinalNewline bool
	// CountsCR: in a file with mixed endings, a CR is the last character of its line.
	// A lone CR ends a line only in a file with no LF.
	CountsCR bool
	// IgnoresLoneCR: a CR with no LF after it never ends a line.
	IgnoresLoneCR bool
	// StripsCR: it turns each CR of an edit into a line break.
	StripsCR bool

	// BlockCursor: its bare cursor is a selection of one character.
	BlockCursor bool
	// AnnouncesNestedRoots: it adds each folder with a go.mod or a package.json to the
	// workspace, as its files are opened.
	AnnouncesNestedRoots bool
	// PromptsByRename: the box of a rename is the only one whose text it passes on as typed.
	PromptsByRename bool

	// FailsOnStrayDiagnostic: a diagnostic past the end of a file fails its loading of that file.
	FailsOnStrayDiagnostic bool
	// ProgressErasesMessage: the end of a progress report erases the message that is showing.
	ProgressErasesMessage bool
	// ShowsCommandErrors: it shows why a command was refused. Helix only logs that.
	ShowsCommandErrors bool
	// StallsOnLongMessages: a message wider than its window raises a prompt, which
	// swallows a key and holds up edits.
	StallsOnLongMessages bool
	// HasWriteAll: the user saves with :wa.
	HasWriteAll bool
	// ActionsKey names what opens the code actions, to end a sentence such as "Send it with".
	ActionsKey string
}

// addQuirks adds what is known of an editor to what it has said of itself.
func (c *Client) addQuirks(name, failureHandling string, keepsCR bool) {
	c.ActionsKey = "a code action"
	switch strings.ToLower(name) {
	case "helix":
		c.ShowsDocuments = true // though it does not say so
		c.Quirks = Quirks{
			ChecksUnopened: true, OpensMissingFiles: true, KeepsDeletedBuffers: true, IgnoresLoneCR: true,
			BlockCursor: true, AnnouncesNestedRoots: true, PromptsByRename: true, ProgressErasesMessage: true, HasWriteAll: true,
			ActionsKey: "`Space a`",
		}
	case "neovim":
		c.DocumentChanges = true // likewise
		c.Quirks = Quirks{
			ChecksUnopened: true, SkipsVersionZero: true, KeepsFinalNewline: true, CountsCR: true, StripsCR: !keepsCR,
			FailsOnStrayDiagnostic: true, ShowsCommandErrors: true, StallsOnLongMessages: true, HasWriteAll: true,
			ActionsKey: "`gra`",
		}
	}
	if failureHandling == "textOnlyTransactional" { // VS Code, whose forks have many names but one client library
		c.ChecksUnopened = true
	}
	c.ChecksAllVersions = failureHandling != ""
}

// Mapper returns a mapper for text as the editor would hold it.
func (c *Client) Mapper(text string) *lspwire.Mapper {
	crEndsLines := !c.IgnoresLoneCR
	if c.CountsCR {
		crEndsLines = !strings.Contains(text, "\n") && strings.Contains(text, "\r")
	}
	return lspwire.NewMapper(text, c.Encoding, crEndsLines)
}
