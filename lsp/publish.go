package lsp

import (
	"bytes"
	"maps"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/lsp/client"
	"pillion/lsp/marker"
)

// sent is what the editor was last sent.
type sent struct {
	diagnostics map[string]published
	state       protocol.LSPAny
	stateTime   time.Time
	lenses      map[string][]byte
	lensesStale bool
	refreshing  atomic.Bool // a codeLens/refresh awaits its reply
}

type published struct {
	uri         uri.URI
	diagnostics []byte
}

// publishMarkers sends the diagnostics that have changed, and has the editor
// ask again for lenses if those have.
func (p *publisher) publishMarkers(scene *marker.Scene) {
	paths := scene.Paths()
	for path := range p.sent.diagnostics {
		paths[path] = true
	}
	lenses := map[string][]byte{}
	for path := range paths {
		p.publishDiagnostics(path, scene.Documents.URI(path), scene.Diagnostics(path))
		if !scene.Client.RefreshesLenses || scene.Documents.ByPath[path] == nil {
			continue
		}
		if key := scene.LensKey(path); key != nil {
			lenses[path] = key
		}
	}

	p.sent.lensesStale = p.sent.lensesStale || !maps.EqualFunc(lenses, p.sent.lenses, bytes.Equal)
	p.sent.lenses = lenses
	if p.sent.lensesStale && p.sent.refreshing.CompareAndSwap(false, true) {
		p.sent.lensesStale = false
		p.s.helpers.Go(func() {
			_ = p.s.client.Call(p.s.ctx, protocol.MethodWorkspaceCodeLensRefresh, nil) // lenses are an extra
			p.sent.refreshing.Store(false)
			p.wakeSoon()
		})
	}
}

func (p *publisher) publishDiagnostics(path string, file uri.URI, diagnostics []protocol.Diagnostic) {
	const method = protocol.MethodTextDocumentPublishDiagnostics
	was, marked := p.sent.diagnostics[path]
	if marked && was.uri != file { // the file has been opened or closed under another spelling
		p.s.client.Notify(method, &protocol.PublishDiagnosticsParams{URI: was.uri, Diagnostics: []protocol.Diagnostic{}})
	}
	data := client.Marshal(&protocol.PublishDiagnosticsParams{URI: file, Diagnostics: diagnostics})
	if len(diagnostics) == 0 {
		delete(p.sent.diagnostics, path)
	} else {
		p.sent.diagnostics[path] = published{file, data}
	}
	if (marked || len(diagnostics) > 0) && !bytes.Equal(data, was.diagnostics) {
		p.s.client.Notify(method, data)
	}
}

// publishState sends the state if it has changed. It is the whole state each
// time, so unless it is urgent it waits out a burst of changes.
func (p *publisher) publishState(urgent bool) {
	if !p.s.client.Extension {
		return
	}
	if !urgent && time.Since(p.sent.stateTime) < typingPause {
		p.wakeSoon()
		return
	}
	if data := p.s.state(); !bytes.Equal(data, p.sent.state) {
		p.sent.state, p.sent.stateTime = data, time.Now()
		p.s.client.Notify(methodState, data)
	}
}
