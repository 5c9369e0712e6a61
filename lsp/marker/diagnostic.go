package marker

import (
	"fmt"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
)

// Source names our diagnostics, and tells them from other servers'.
const Source = "pillion"

// maxDiagnostics bounds a file's diagnostics. Markers past it keep their actions.
const maxDiagnostics = 200

// Diagnostics returns the diagnostics of a file.
func (s *Scene) Diagnostics(path string) []protocol.Diagnostic {
	diagnostics := []protocol.Diagnostic{}
	for _, m := range s.markers(path) {
		if m.describe != nil {
			m.message = m.describe()
		}
		if m.message == "" {
			continue
		}
		diagnostics = append(diagnostics, protocol.Diagnostic{
			Range: s.rangeOf(m, path), Severity: m.severity, Source: protocol.NewOptional(Source), Message: protocol.String(m.message),
		})
		if len(diagnostics) == maxDiagnostics {
			break
		}
	}
	return diagnostics
}

// rangeOf returns the range at which a marker is shown.
func (s *Scene) rangeOf(m marker, path string) protocol.Range {
	d := s.Documents.ByPath[path]
	if d == nil && s.Client.FailsOnStrayDiagnostic {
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

// LensKey returns a value that changes when the lenses of a file do. It is nil if there are none.
func (s *Scene) LensKey(path string) (key []byte) {
	for _, m := range s.markers(path) {
		if m.lenses > 0 {
			key = fmt.Append(key, m.line, m.key, ";")
		}
	}
	return key
}

// Lenses returns the code lenses of a file.
func (s *Scene) Lenses(path string) []protocol.CodeLens {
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
	return lenses
}

// MessageOf returns the text of a diagnostic.
func MessageOf(d protocol.Diagnostic) string {
	switch message := d.Message.(type) {
	case protocol.String:
		return string(message)
	case *protocol.MarkupContent:
		return message.Value
	}
	return ""
}
