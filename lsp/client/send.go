package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/engines/lspwire"
	"pillion/engines/prose"
	"pillion/lsp/label"
)

// replyWait is how long the editor may take to answer. Neovim holds a reply back at a prompt.
const replyWait = time.Minute

// ErrNoReply is the error of an edit whose fate is unknown.
var ErrNoReply = errors.New("the editor did not answer the edit, and may yet make it")

// Notify sends a notification. It never waits, and a failure means that the
// editor has gone, which ends the server by itself.
func (c *Client) Notify(method string, params any) {
	_ = c.conn.Notify(context.Background(), method, params)
}

// Call sends a request whose result says nothing, and waits for the reply.
func (c *Client) Call(ctx context.Context, method string, params any) error {
	_, err := c.conn.Call(ctx, method, params, nil)
	return err
}

// ShowMessage shows a message, on one line.
func (c *Client) ShowMessage(kind protocol.MessageType, message string) {
	c.Notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: kind, Message: "pillion: " + label.Message(message)})
}

// quietWidth is the room for a message in an 80-column Neovim, after its own prefix.
const quietWidth = 48

const writeAllHint = "; :wa saves"

// ShowQuietly is ShowMessage for what a marker also tells, and so must not interrupt.
func (c *Client) ShowQuietly(kind protocol.MessageType, message string) {
	if !c.StallsOnLongMessages {
		c.ShowMessage(kind, message)
		return
	}
	head, unsaved := strings.CutSuffix(prose.Line(message, 2*label.MessageWidth), writeAllHint)
	message = ansi.Truncate(head, quietWidth, "…")
	if unsaved {
		message = ansi.Truncate(head, quietWidth-len(writeAllHint), "…") + writeAllHint
	}
	c.Notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: kind, Message: message})
}

// SaveHint returns the end of a message about changes that are yet to be saved.
func (c *Client) SaveHint() string {
	if c.HasWriteAll {
		return writeAllHint
	}
	return "; not saved yet"
}

// ShowDocument opens a file, at a selection if there is one. Call it only because
// the user asked: a document that opens by itself receives their keystrokes.
func (c *Client) ShowDocument(ctx context.Context, file uri.URI, selection *protocol.Range) error {
	return c.show(ctx, &protocol.ShowDocumentParams{URI: file, TakeFocus: new(true), Selection: selection})
}

// ShowExternally opens a file in the program that the system has for it.
func (c *Client) ShowExternally(ctx context.Context, file uri.URI) error {
	return c.show(ctx, &protocol.ShowDocumentParams{URI: file, External: new(true)})
}

func (c *Client) show(ctx context.Context, params *protocol.ShowDocumentParams) error {
	path, _ := lspwire.PathOf(string(params.URI))
	if !c.ShowsDocuments {
		return fmt.Errorf("this editor cannot be asked to open a file: open %s", path)
	}
	ctx, cancel := context.WithTimeout(ctx, replyWait)
	defer cancel()
	var result protocol.ShowDocumentResult
	if _, err := c.conn.Call(ctx, protocol.MethodWindowShowDocument, params, &result); err != nil || !result.Success {
		return fmt.Errorf("the editor did not open %s", path)
	}
	return nil
}

// EditVersion returns the version that an edit of a document states.
func (c *Client) EditVersion(version int32) *int32 {
	if c.SkipsVersionZero {
		version = max(version, 1)
	}
	return &version
}

// ApplyEdit sends an edit, and returns what the editor claims. A true may be false.
func (c *Client) ApplyEdit(ctx context.Context, steps []protocol.DocumentChange) (applied bool, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, replyWait, ErrNoReply)
	defer cancel()
	var result protocol.ApplyWorkspaceEditResult
	params := &protocol.ApplyWorkspaceEditParams{Label: new("pillion"), Edit: c.workspaceEdit(steps)}
	if _, err := c.conn.Call(ctx, protocol.MethodWorkspaceApplyEdit, params, &result); err != nil {
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		return false, fmt.Errorf("the editor failed to apply an edit: %w", err)
	}
	return result.Applied, nil
}

// workspaceEdit puts steps in the form that the client reads.
func (c *Client) workspaceEdit(steps []protocol.DocumentChange) protocol.WorkspaceEdit {
	if c.DocumentChanges {
		return protocol.WorkspaceEdit{DocumentChanges: steps}
	}
	changes := map[uri.URI][]protocol.TextEdit{}
	for _, step := range steps {
		if edit, ok := step.(*protocol.TextDocumentEdit); ok { // such a client is given no other kind
			changes[edit.TextDocument.URI] = PlainEdits(edit.Edits)
		}
	}
	return protocol.WorkspaceEdit{Changes: changes}
}

// PlainEdits unwraps the edits that lspwire.TextEdits returns.
func PlainEdits(elements []protocol.TextDocumentEditElement) []protocol.TextEdit {
	var edits []protocol.TextEdit
	for _, element := range elements {
		if edit, ok := element.(*protocol.TextEdit); ok {
			edits = append(edits, *edit)
		}
	}
	return edits
}

// Marshal encodes the server's own types, which hold nothing that JSON cannot.
func Marshal(v any) protocol.LSPAny {
	data, _ := protocol.Marshal(v)
	return data
}
