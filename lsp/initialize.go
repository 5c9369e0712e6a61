package lsp

import (
	"path/filepath"
	"time"

	"go.lsp.dev/protocol"

	"pillion/lsp/client"
)

// initializeParams is the part of protocol.InitializeParams that we read.
type initializeParams struct {
	client.Introduction
	RootURI          string       `json:"rootUri"`
	RootPath         string       `json:"rootPath"`
	WorkspaceFolders []documentID `json:"workspaceFolders"`
}

func (s *server) initialize(p *initializeParams) (*protocol.InitializeResult, error) {
	s.client.Initialize(p.Introduction)
	s.phase = serving
	if len(p.WorkspaceFolders) == 0 {
		p.WorkspaceFolders = []documentID{{URI: p.RootURI}}
	}
	s.addFolders(p.WorkspaceFolders)
	if s.folders.first() == "" && filepath.IsAbs(p.RootPath) {
		s.addFolders([]documentID{{URI: string(s.documents.URI(p.RootPath))}})
	}

	result := &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "pillion", Version: protocol.NewOptional(s.Version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: protocol.PositionEncodingKind(s.client.Encoding),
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
	if !s.client.Extension { // for the chat document; a plugin has its own view
		result.Capabilities.CompletionProvider = &protocol.CompletionOptions{TriggerCharacters: []string{"@", "/"}}
	}
	if s.client.PromptsByRename {
		result.Capabilities.RenameProvider = protocol.Boolean(true)
		result.Capabilities.ExecuteCommandProvider.Commands = append(commandNames(), promptCommand)
	}
	return result, nil
}

// begin starts the work that goes on beside the handlers. None of it may send
// anything before the client has the reply to initialize, as any later message
// shows that it has.
func (s *server) begin() {
	store := s.service.Proposals
	s.helpers.Go(s.publisher.run)
	s.helpers.Go(func() {
		<-s.ctx.Done()
		s.documents.RemovePlaceholders()
	})
	s.helpers.Go(func() {
		store.PublishDirty(s.ctx, s.buffers, func(err error) {
			s.client.ShowMessage(protocol.MessageTypeWarning, "other pillion processes cannot be told of unsaved files: "+err.Error())
		})
	})
	s.helpers.Go(func() {
		if err := store.Recover(); err != nil {
			s.client.ShowMessage(protocol.MessageTypeError, err.Error())
		}
		if err := store.Prune(time.Now()); err != nil {
			s.Log.Warn("pruning proposals", "error", err)
		}
		s.shelf.Prune()
	})
}
