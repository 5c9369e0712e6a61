package lsp

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/lsp/client"
)

// Helix reads its command line as JSON with % expansions, so text typed there
// does not arrive as typed. The one input box that it passes on untouched is
// that of a rename. So a key such as Space i i sends pillion.prompt with the
// user's place, opens a page that only pillion serves, and starts a rename on
// it. The page's name is the command, and the "new name" is its text.
const (
	promptCommand   = "pillion.prompt"
	promptExtension = ".pillion-prompt"
)

// promptFields maps a page's name to the field of its command that the text fills.
// The page "new" is ask, in a new conversation.
var promptFields = map[string]string{
	"ask": "prompt", "new": "prompt", "refine": "prompt", "search": "query", "see": "image", "deny": "reason",
}

// A promptOrigin is where the user was when they opened a prompt box.
type promptOrigin struct {
	path        string
	first, last int    // the selected lines, from 1
	question    string // the only one that was open, if so
}

func isPromptPage(path string) bool { return filepath.Ext(path) == promptExtension }

// beginPrompt notes the origin of a prompt. Its arguments are a path, and the first and last line.
func (s *server) beginPrompt(values []protocol.LSPAny) error {
	if len(values) != 3 {
		return errors.New(promptCommand + " takes a path, a first line and a last line")
	}
	var name string
	var origin promptOrigin
	err := errors.Join(
		protocol.Unmarshal(values[0], &name),
		protocol.Unmarshal(values[1], &origin.first),
		protocol.Unmarshal(values[2], &origin.last),
	)
	if err != nil {
		return err
	}
	if isPromptPage(name) { // the user left a box, and opened another from its page
		return nil
	}
	origin.path = s.pathNamed(name)
	if q, err := s.onlyQuestion(""); err == nil {
		origin.question = q.ID
	}
	s.promptOrigin = origin
	return nil
}

type renameParams struct {
	TextDocument documentID `json:"textDocument"`
	NewName      string     `json:"newName"`
}

// submitPrompt takes the user back to their file, and runs the page's command on the text.
func (s *server) submitPrompt(ctx context.Context, p *renameParams) (any, error) {
	page, _ := lspwire.PathOf(p.TextDocument.URI)
	name := strings.TrimSuffix(filepath.Base(page), promptExtension)
	textField, known := promptFields[name]
	if !isPromptPage(page) || !known {
		return nil, errors.New("no language server of this file can rename")
	}

	asks := name == "ask" || name == "new"
	fields := map[string]any{textField: p.NewName}
	origin := s.promptOrigin
	s.promptOrigin = promptOrigin{}
	if origin.path == "" {
		s.returnTo(s.documents.Active().Path)
	} else {
		s.returnTo(origin.path)
		fields["uri"] = s.documents.URI(origin.path)
	}
	if origin.path != "" && asks { // the others would take a range for their subject
		fields["range"] = lspwire.WholeLines(max(origin.first, 1)-1, max(origin.first, origin.last, 1))
	}

	if strings.TrimSpace(p.NewName) == "" {
		return nil, nil
	}
	switch {
	case asks:
		if err := s.continueConversation(fields, origin, name == "new"); err != nil {
			return nil, err
		}
		name = "ask"
	case name == "deny" && origin.question == "":
		return nil, errors.New("no single question was waiting: deny it from the code actions")
	case name == "deny":
		fields["question"] = origin.question
	}
	params := &protocol.ExecuteCommandParams{Command: "pillion." + name, Arguments: []protocol.LSPAny{client.Marshal(fields)}}
	_, err := s.execute(ctx, params)
	return nil, err
}

// continueConversation puts the fields of an ask in the workspace's current conversation, or in
// a new one. A prompt in a diff, in an answer or on a pending hunk stays with what it is about.
func (s *server) continueConversation(fields map[string]any, origin promptOrigin, startNew bool) error {
	d := s.documents.Get(origin.path)
	inOwnDocument := d != nil && d.Meta != nil && !d.IsChat()
	onHunk := len(s.reviews.List().PendingAt(origin.path, d, origin.first-1, origin.last-1)) == 1
	if !startNew && (inOwnDocument || onHunk) {
		return nil
	}
	c := s.chats.For(s.rootOf(cmp.Or(origin.path, s.documents.Active().Path)))
	if startNew || c.State().Session == "" {
		if err := c.Switch(""); err != nil {
			return err
		}
	}
	state := c.State()
	fields["session"], fields["role"] = state.Session, state.Role
	fields["model"], fields["agent"] = state.Answerer.Model, state.Answerer.Agent
	return nil
}

// returnTo shows an open file again, with its selection as it was.
func (s *server) returnTo(path string) {
	if path == "" {
		return
	}
	s.helpers.Go(func() {
		if err := s.client.ShowDocument(s.ctx, s.documents.URI(path), nil); err != nil {
			s.Log.Warn("returning from a prompt", "error", err)
		}
	})
}
