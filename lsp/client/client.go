// Package client is the editor as the server knows it: what it can do, its quirks by
// name, and the messages that it is sent.
package client

import (
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/workspace/proposal"
)

// Client is the editor. Its fields are set once, by Initialize.
type Client struct {
	Encoding           lspwire.Encoding
	ShowsProgress      bool
	ShowsDocuments     bool
	RefreshesLenses    bool
	AppliesEdits       bool     // it takes workspace/applyEdit
	DocumentChanges    bool     // with versions and file operations
	ResourceOperations []string // which of "create", "rename" and "delete"

	Extension       bool // it opted into the pillion/… notifications
	HunkDiagnostics bool

	Quirks

	conn jsonrpc2.Conn
}

// New returns the editor at the other end of conn.
func New(conn jsonrpc2.Conn) *Client { return &Client{conn: conn} }

// Introduction is what an editor says of itself in initialize. It is read field by field:
// decoding the whole would fail for a fault in a part that we do not need, such as the []
// that Lua sends for an empty object.
type Introduction struct {
	ClientInfo            protocol.LSPAny `json:"clientInfo"`
	Capabilities          protocol.LSPAny `json:"capabilities"`
	InitializationOptions protocol.LSPAny `json:"initializationOptions"`
}

// Initialize notes what the editor can do.
func (c *Client) Initialize(p Introduction) {
	ofWorkspace := field(p.Capabilities, protocol.LSPAny(nil), "workspace")
	c.Encoding = lspwire.ChooseEncoding(field(p.Capabilities, []protocol.PositionEncodingKind{}, "general", "positionEncodings"))
	c.ShowsProgress = field(p.Capabilities, false, "window", "workDoneProgress")
	c.ShowsDocuments = field(p.Capabilities, false, "window", "showDocument", "support")
	c.RefreshesLenses = field(ofWorkspace, false, "codeLens", "refreshSupport")
	c.AppliesEdits = field(ofWorkspace, false, "applyEdit")
	c.DocumentChanges = field(ofWorkspace, false, "workspaceEdit", "documentChanges")
	c.ResourceOperations = field(ofWorkspace, []string{}, "workspaceEdit", "resourceOperations")
	c.Extension = field(p.InitializationOptions, false, "extension")
	c.HunkDiagnostics = field(p.InitializationOptions, true, "hunkDiagnostics")
	c.addQuirks(
		field(p.ClientInfo, "", "name"),
		field(ofWorkspace, "", "workspaceEdit", "failureHandling"),
		field(p.InitializationOptions, false, "keepsCarriageReturns"),
	)
}

// field returns the value at a path of keys, or fallback if there is none of type T.
func field[T any](object protocol.LSPAny, fallback T, path ...string) T {
	for _, key := range path {
		var fields map[string]protocol.LSPAny
		if protocol.Unmarshal(object, &fields) != nil {
			return fallback
		}
		object = fields[key]
	}
	var value *T
	if protocol.Unmarshal(object, &value) != nil || value == nil {
		return fallback
	}
	return *value
}

// Supports reports whether the client can make that kind of change.
func (c *Client) Supports(kind proposal.Kind) bool {
	operation, needed := map[proposal.Kind]string{proposal.Create: "create", proposal.Move: "rename", proposal.Delete: "delete"}[kind]
	if !needed {
		return c.AppliesEdits
	}
	return c.AppliesEdits && c.DocumentChanges && slices.Contains(c.ResourceOperations, operation)
}
