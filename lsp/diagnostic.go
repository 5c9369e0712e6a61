package lsp

import (
	"fmt"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
)

// Markers as diagnostics and as code lenses; menu.go has them as code actions.

// source names our diagnostics, and tells them from other servers'.
const source = "pillion"

// maxDiagnostics bounds a file's diagnostics. Markers past it keep their actions.
const maxDiagnostics = 200

func (s *server) diagnosticsOf(path string, markers []marker) []protocol.Diagnostic {
	diagnostics := []protocol.Diagnostic{}
	for _, m := range markers {
		if m.describe != nil {
			m.message = m.describe()
		}
		if m.message == "" {
			continue
		}
		diagnostics = append(diagnostics, protocol.Diagnostic{
			Range: s.rangeOf(m, path), Severity: m.severity, Source: protocol.NewOptional(source), Message: protocol.String(m.message),
		})
		if len(diagnostics) == maxDiagnostics {
			break
		}
	}
	return diagnostics
}

// rangeOf returns the range at which a marker is shown.
func (s *server) rangeOf(m marker, path string) protocol.Range {
	d := s.documents[path]
	if d == nil && s.client.neovim {
		// A diagnostic past the end of a file fails Neovim's loading of it, and
		// :wa then skips that buffer. Only the first line is sure to be there.
		return lspwire.WholeLines(0, 0)
	}
	if d == nil {
		return lspwire.WholeLines(m.line, m.line)
	}
	r := d.LineRange(m.line)
	if m.column > 0 {
		characters := d.WithEncoding(lspwire.UTF32)
		r.Start = d.Position(characters.Offset(protocol.Position{Line: r.Start.Line, Character: uint32(m.column)}))
	}
	return r
}

// lensKey changes when the lenses of markers do. It is nil if they have none.
func lensKey(markers []marker) (key []byte) {
	for _, m := range markers {
		if m.lenses > 0 {
			key = fmt.Append(key, m.line, m.key, ";")
		}
	}
	return key
}

func (s *server) codeLens(p *documentParams) ([]protocol.CodeLens, error) {
	path, _ := lspwire.PathOf(p.TextDocument.URI)
	s.mu.Lock()
	defer s.mu.Unlock()
	lenses := []protocol.CodeLens{}
	for _, m := range s.markers(path) {
		if m.lenses == 0 || len(lenses) > 2*maxDiagnostics {
			continue
		}
		actions := m.actions()
		for _, action := range actions[:min(m.lenses, len(actions))] {
			lenses = append(lenses, protocol.CodeLens{Range: s.rangeOf(m, path), Command: action})
		}
	}
	return lenses, nil
}
