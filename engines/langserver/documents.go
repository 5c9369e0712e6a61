package langserver

import (
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"pillion/workspace/text"
)

// follow tells the server that the place now holds t. It reports false if only
// a new server can be relied on to see that.
func (s *server) follow(t *tree) bool {
	s.tree = t
	differing := t.differences(s.told)
	onlyOnDisk := func(file string) bool {
		_, isOpen := s.documents[file]
		return s.language.isSource(file) && (!isOpen || !t.has(file))
	}
	mayMiss := s.server.lags && slices.ContainsFunc(differing, onlyOnDisk)
	configChanged := !s.server.rereadsConfig && slices.ContainsFunc(differing, s.language.isConfig)
	installed := !s.server.rereadsConfig && !maps.Equal(t.packages, s.told.packages)
	switch {
	case mayMiss || configChanged || installed || !s.alive():
		return false
	case s.isReady():
		s.announce()
	}
	return true
}

// announce sends the changes that the server has not heard of.
func (s *server) announce() {
	var events []object
	differing := s.tree.differences(s.told)
	for _, file := range differing {
		if !s.language.owns(file) && !s.language.isData(file) {
			continue
		}
		_, existed := s.told.files[file]
		_, isOpen := s.documents[file]
		kind := protocol.FileChangeTypeChanged
		switch {
		case !s.tree.has(file):
			kind = protocol.FileChangeTypeDeleted
			s.close(file)
		case isOpen:
			s.open(file)
		case !existed:
			kind = protocol.FileChangeTypeCreated
		}
		s.reload = s.reload || kind != protocol.FileChangeTypeChanged || s.language.isData(file)
		events = append(events, object{"uri": s.uri(file), "type": kind})
	}
	s.told = s.tree
	if len(events) == 0 {
		return
	}
	s.notify(protocol.MethodWorkspaceDidChangeWatchedFiles, object{"changes": events})
	if !s.server.opensChanged {
		return
	}
	for _, file := range differing {
		if s.language.isSource(file) && s.tree.has(file) {
			s.open(file)
		}
	}
}

// open gives the server a file's text, unless it has that already.
func (s *server) open(file string) {
	content, _ := s.tree.read(file)
	s.send(file, text.Valid(content))
}

// send opens a file with some text, or changes it to that.
func (s *server) send(file, content string) {
	sent, isOpen := s.documents[file]
	if isOpen && sent == content {
		return
	}
	s.documents[file] = content
	s.version++
	document := object{"uri": s.uri(file), "version": s.version}
	if isOpen {
		s.notify(protocol.MethodTextDocumentDidChange, object{"textDocument": document, "contentChanges": []object{{"text": content}}})
		return
	}
	if s.server.beforeOpen != nil {
		s.server.beforeOpen(s, file)
	}
	document["languageId"], document["text"] = s.language.id(file), content
	s.notify(protocol.MethodTextDocumentDidOpen, object{"textDocument": document})
}

func (s *server) close(file string) {
	if _, isOpen := s.documents[file]; isOpen {
		delete(s.documents, file)
		s.notify(protocol.MethodTextDocumentDidClose, s.about(file))
	}
}

func (s *server) closeAll() {
	for file := range s.documents {
		s.close(file)
	}
}

// about returns the parameters of a message about a file.
func (s *server) about(file string) object { return object{"textDocument": object{"uri": s.uri(file)}} }

// at returns the parameters of a request about a position.
func (s *server) at(file string, position protocol.Position) object {
	params := s.about(file)
	params["position"] = position
	return params
}
