package lsp

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/workspace/proposal"
)

// client is what the server has to know about its editor.
type client struct {
	encoding    lspwire.Encoding
	progress    bool // it shows $/progress
	lensRefresh bool
	// batches is set if it checks the version of every file in a WorkspaceEdit.
	// Neovim checks only the first, and says nothing of how it handles failure.
	batches bool
	helix   bool
	neovim  bool

	applyEdit          bool     // it takes workspace/applyEdit
	documentChanges    bool     // with versions and file operations
	resourceOperations []string // which of "create", "rename" and "delete"
	showDocument       bool
	// checksUnopened is set if an edit for version 0 applies to a file that is not
	// open, but is refused by a changed buffer of which the server was never told.
	checksUnopened bool
	// stripsCR is set if it turns each CR of an edit into a line break.
	stripsCR bool

	extension       bool // it opted into the pillion/… notifications
	hunkDiagnostics bool
}

// supports reports whether the client can make that kind of change.
func (c client) supports(kind proposal.Kind) bool {
	operation, needed := map[proposal.Kind]string{proposal.Create: "create", proposal.Move: "rename", proposal.Delete: "delete"}[kind]
	if !needed {
		return c.applyEdit
	}
	return c.applyEdit && c.documentChanges && slices.Contains(c.resourceOperations, operation)
}

// crEndsLines reports whether the client ends a line of text at a lone CR, as
// the protocol says. Helix never does, and Neovim only in a file with no LF.
func (c client) crEndsLines(text string) bool {
	return !c.helix && (!c.neovim || !strings.Contains(text, "\n") && strings.Contains(text, "\r"))
}

// mapper returns a mapper for text as this client would hold it.
func (c client) mapper(text string) *lspwire.Mapper {
	return lspwire.NewMapper(text, c.encoding, c.crEndsLines(text))
}

// initializeParams is the part of protocol.InitializeParams that we read.
// Decoding the whole would fail for a fault in a part that we do not, such as
// the [] that Lua sends for an empty object.
type initializeParams struct {
	ClientInfo            protocol.LSPAny `json:"clientInfo"`
	RootURI               string          `json:"rootUri"`
	RootPath              string          `json:"rootPath"`
	WorkspaceFolders      []documentID    `json:"workspaceFolders"`
	Capabilities          protocol.LSPAny `json:"capabilities"`
	InitializationOptions protocol.LSPAny `json:"initializationOptions"`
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

// newClient reads what the editor says of itself, and adds what it is known to leave out.
func newClient(p *initializeParams) client {
	name := strings.ToLower(field(p.ClientInfo, "", "name"))
	ofWorkspace := field(p.Capabilities, protocol.LSPAny(nil), "workspace")
	failureHandling := field(ofWorkspace, "", "workspaceEdit", "failureHandling")
	helix := name == "helix"
	neovim := name == "neovim"
	vscode := failureHandling == "textOnlyTransactional" // its forks have many names, but one client library
	return client{
		encoding:    lspwire.ChooseEncoding(field(p.Capabilities, []protocol.PositionEncodingKind{}, "general", "positionEncodings")),
		progress:    field(p.Capabilities, false, "window", "workDoneProgress"),
		lensRefresh: field(ofWorkspace, false, "codeLens", "refreshSupport"),
		batches:     failureHandling != "",
		helix:       helix,
		neovim:      neovim,

		applyEdit:          field(ofWorkspace, false, "applyEdit"),
		documentChanges:    neovim || field(ofWorkspace, false, "workspaceEdit", "documentChanges"),
		resourceOperations: field(ofWorkspace, []string{}, "workspaceEdit", "resourceOperations"),
		showDocument:       helix || field(p.Capabilities, false, "window", "showDocument", "support"),
		checksUnopened:     helix || neovim || vscode,
		stripsCR:           neovim && !field(p.InitializationOptions, false, "keepsCarriageReturns"),

		extension:       field(p.InitializationOptions, false, "extension"),
		hunkDiagnostics: field(p.InitializationOptions, true, "hunkDiagnostics"),
	}
}

func (s *server) initialize(p *initializeParams) (*protocol.InitializeResult, error) {
	s.client = newClient(p)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase = serving
	if len(p.WorkspaceFolders) == 0 {
		p.WorkspaceFolders = []documentID{{URI: p.RootURI}}
	}
	s.addFolders(p.WorkspaceFolders)
	if len(s.folders) == 0 && filepath.IsAbs(p.RootPath) {
		s.addFolders([]documentID{{URI: string(s.uriOf(p.RootPath))}})
	}

	result := &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "pillion", Version: protocol.NewOptional(s.Version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: protocol.PositionEncodingKind(s.client.encoding),
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true),
				Change:    new(protocol.TextDocumentSyncKindIncremental),
				Save:      &protocol.SaveOptions{},
			},
			CodeActionProvider: &protocol.CodeActionOptions{
				CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix, protocol.CodeActionKindRefactor},
			},
			CodeLensProvider:       &protocol.CodeLensOptions{},
			ExecuteCommandProvider: protocol.ExecuteCommandOptions{Commands: commandNames()},
			// Without this, Helix starts another server for each nested root.
			Workspace: &protocol.WorkspaceOptions{WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{
				Supported: new(true), ChangeNotifications: protocol.Boolean(true),
			}},
		},
	}
	if s.client.helix { // its keys send prompts as renames
		result.Capabilities.RenameProvider = protocol.Boolean(true)
		result.Capabilities.ExecuteCommandProvider.Commands = append(commandNames(), promptCommand)
	}
	return result, nil
}

// begin starts the work that goes on beside the handlers. None of it may send
// anything before the client has the reply to initialize, as any later message
// shows that it has.
func (s *server) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	store := s.service.Proposals
	s.background(s.publisher.run)
	s.background(func() {
		<-s.ctx.Done()
		s.removePlaceholders()
	})
	s.background(func() {
		store.PublishDirty(s.ctx, s.buffers, func(err error) {
			s.say(protocol.MessageTypeWarning, "other pillion processes cannot be told of unsaved files: "+err.Error())
		})
	})
	s.background(func() {
		if err := store.Recover(); err != nil {
			s.say(protocol.MessageTypeError, err.Error())
		}
		if err := store.Prune(time.Now()); err != nil {
			s.Log.Warn("pruning proposals", "error", err)
		}
		s.shelf.prune()
	})
}
