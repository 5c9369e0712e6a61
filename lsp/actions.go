package lsp

import (
	"go.lsp.dev/protocol"

	"pillion/commands/config"
	"pillion/engines/lspwire"
	"pillion/lsp/document"
)

func (s *server) codeAction(p *protocol.CodeActionParams) ([]protocol.CodeAction, error) {
	path, _ := lspwire.PathOf(string(p.TextDocument.URI))
	scene := s.scene()
	d := scene.Documents.ByPath[path]
	if d == nil {
		return []protocol.CodeAction{}, nil
	}
	scene.Documents.Active = document.Place{Path: path, Line: document.LinesOf(p.Range).First - 1}
	s.documents.SetActive(scene.Documents.Active)
	settings, _ := s.configs.Current(s.folders.holding(path))
	if settings == nil {
		settings = &config.Config{} // the mistake has been reported, and any job will repeat it
	}
	var leading []protocol.Command
	if c := s.chats.At(path); c != nil {
		leading = c.Actions(scene)
	}
	return scene.Actions(d, p, settings, leading), nil
}

func (s *server) codeLens(p *documentParams) ([]protocol.CodeLens, error) {
	path, _ := lspwire.PathOf(p.TextDocument.URI)
	return s.scene().Lenses(path), nil
}
