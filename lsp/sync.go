package lsp

import (
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/engines/lspwire"
	"pillion/lsp/document"
)

// documentID stands for the protocol's identifiers, whose decoding respells a URI.
type documentID struct {
	URI     string `json:"uri"`
	Version int32  `json:"version,omitzero"`
}

type documentParams struct {
	TextDocument documentID `json:"textDocument"`
}

type didOpenParams struct {
	TextDocument struct {
		URI        string  `json:"uri"`
		LanguageID string  `json:"languageId"`
		Version    int32   `json:"version"`
		Text       *string `json:"text"`
	} `json:"textDocument"`
}

type didChangeParams struct {
	TextDocument documentID `json:"textDocument"`
	// ContentChanges is decoded later, when a fault can be put down to its document.
	ContentChanges protocol.LSPAny `json:"contentChanges"`
}

func (s *server) didOpen(p *didOpenParams) error {
	item := p.TextDocument
	path, ok := lspwire.PathOf(item.URI)
	if !ok {
		return nil // a scratch buffer, which no edit could be saved to
	}
	if isPromptPage(path) {
		return nil // no part of the user's work
	}
	if item.Text == nil {
		return fmt.Errorf("%s was opened with no text", path)
	}
	d := s.documents.Open(document.Document{Path: path, URI: uri.URI(item.URI), Language: item.LanguageID, Version: item.Version}, *item.Text)
	if d.Meta != nil || s.folders.holding(path) == "" {
		s.folders.openedOutside(path, s.rootOf(path))
		s.publisher.wakeSoon()
	}
	if d.IsChat() {
		s.followChat(d)
	}
	if id := d.Proposal(); id != "" && s.reviews.List().Get(id) == nil {
		s.publisher.reload(id) // the diff of one that is no longer pending
	}
	return nil
}

func (s *server) didChange(p *didChangeParams) error {
	var changes []document.Change
	err := protocol.Unmarshal(p.ContentChanges, &changes)
	path, _ := lspwire.PathOf(p.TextDocument.URI)
	if err != nil || slices.ContainsFunc(changes, func(c document.Change) bool { return c.Text == nil }) {
		s.documents.Lose(path)
		return fmt.Errorf("a change to %s is malformed", path)
	}
	s.documents.Change(path, p.TextDocument.Version, changes)
	return nil
}

// skipped loses the document of a change that was too long to read. Its name
// is at one of the message's ends, since the text fills the middle.
func (s *server) skipped(ends string) {
	for path, d := range s.documents.Snapshot().ByPath {
		name := d.URI[strings.LastIndex(string(d.URI), "/"):]
		if strings.Contains(ends, "didChange") && strings.Contains(ends, string(name)+`"`) {
			s.documents.Lose(path)
		}
	}
}

func (s *server) didSave(p *documentParams) error {
	path, _ := lspwire.PathOf(p.TextDocument.URI)
	s.documents.Saved(path)
	return nil
}

func (s *server) didClose(p *documentParams) error {
	path, _ := lspwire.PathOf(p.TextDocument.URI)
	if c := s.chats.At(path); c != nil {
		c.Unfollow()
	}
	s.folders.closed(path)
	s.documents.Close(path)
	return nil
}
