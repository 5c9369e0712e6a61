package lsp

import (
	"bytes"
	"context"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

const (
	// Hunks are located anew once changes have paused for typingPause, or have
	// gone on for typingLimit.
	typingPause = 40 * time.Millisecond
	typingLimit = 500 * time.Millisecond
	// pollPause is how often the files under a proposal are looked at on disk.
	// Of the three editors, only VS Code would tell us of changes there.
	pollPause = 2 * time.Second
	// writePause is how long after a proposal's record its files are looked at
	// again. Another process writes the record first.
	writePause = 200 * time.Millisecond
)

// The publisher tells the editor what has changed. Each pass works out all that
// should be showing, and sends what differs from the pass before.
type publisher struct {
	*server
	now, soon   chan struct{}
	refreshing  atomic.Bool // a codeLens/refresh awaits its reply
	lensesStale bool
	loadedOnce  bool
	listed      []string // the roots whose proposals have been read

	// What the editor was last sent.
	diagnostics map[string]published
	state       protocol.LSPAny
	stateSent   time.Time
	lenses      map[string][]byte

	wishes  sync.Mutex
	ids     map[string]bool // the proposals to read anew; "" means all
	disk    bool            // look at the disk
	next    chan struct{}   // closed by the next pass that begins
	passing chan struct{}   // closed by the next pass that ends
}

type published struct {
	uri         uri.URI
	diagnostics []byte
}

func newPublisher(s *server) *publisher {
	return &publisher{
		server: s, now: make(chan struct{}, 1), soon: make(chan struct{}, 1), next: make(chan struct{}), passing: make(chan struct{}),
		diagnostics: map[string]published{}, ids: map[string]bool{},
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// wake asks for a pass, and wakeSoon for one after a pause. Neither waits.
func (p *publisher) wake()     { signal(p.now) }
func (p *publisher) wakeSoon() { signal(p.soon) }

// reload asks for a pass that reads a proposal anew, or with "" all of them.
func (p *publisher) reload(id string) {
	p.wishes.Lock()
	p.ids[id] = true
	p.wishes.Unlock()
	p.wake()
}

// await returns once done, which is called with s.mu held and again after each
// pass, reports true.
func (p *publisher) await(ctx context.Context, done func() bool) error {
	for {
		p.wishes.Lock()
		passed := p.passing
		p.wishes.Unlock()
		p.mu.Lock()
		ok := done()
		p.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-passed:
		case <-ctx.Done():
			return ctx.Err()
		case <-p.ctx.Done():
			return p.ctx.Err()
		}
	}
}

// settle returns once the reviews reflect all that has happened so far.
func (p *publisher) settle(ctx context.Context) error {
	p.wishes.Lock()
	passed := p.next
	p.disk = true
	p.wishes.Unlock()
	p.wake()
	select {
	case <-passed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-p.ctx.Done():
		return p.ctx.Err()
	}
}

func (p *publisher) run() {
	watching := p.service.Proposals.Watch(p.ctx, p.reload)
	if watching != nil {
		p.Log.Warn("polling for other processes' proposals", "error", watching)
	}
	var typing <-chan time.Time
	var typingSince time.Time
	var took time.Duration // the last pass; a huge proposal stretches the pauses
	poll := time.NewTimer(pollPause)
	defer poll.Stop()
	for {
		disk := false
		select {
		case <-p.ctx.Done():
			return
		case <-p.soon:
			if typing == nil {
				typingSince = time.Now()
			}
			if typing == nil || time.Since(typingSince) < typingLimit {
				typing = time.After(max(typingPause, 4*took))
			}
			continue
		case <-typing:
			typing = nil
		case <-poll.C:
			disk = true
			poll.Reset(pollPause)
			if watching != nil {
				p.reload("")
			}
		case <-p.now:
		}
		began := time.Now()
		reloaded := p.pass(disk, typing == nil)
		if took = time.Since(began); reloaded {
			poll.Reset(max(writePause, 4*took))
		}
	}
}

// pass reports whether it read any proposal anew.
func (p *publisher) pass(disk, paused bool) (reloaded bool) {
	// Tasks first: one that has ended has by then asked for its proposal.
	ended, roots := p.endedTasks()
	p.wishes.Lock()
	ids, passed := p.ids, p.next
	disk = disk || p.disk || len(ids) > 0
	p.ids, p.disk, p.next = map[string]bool{}, false, make(chan struct{})
	p.wishes.Unlock()
	defer func() {
		if r := recover(); r != nil {
			p.Log.Error("panic in the publisher", "value", r, "stack", string(debug.Stack()))
		}
		close(passed)
		p.wishes.Lock()
		defer p.wishes.Unlock()
		close(p.passing)
		p.passing = make(chan struct{})
	}()

	if ids[""] {
		for _, root := range roots {
			_, _ = p.configs.Current(root) // from now on it reports to settingsChanged
		}
	}
	if disk {
		p.noticeSaves()
	}
	if disk || paused {
		p.compareWithDisk()
		p.checkSettings()
	}
	reviews := p.updateReviews(ids, disk)

	p.mu.Lock()
	arrived := p.install(reviews)
	for _, t := range ended {
		p.conclude(t)
	}
	for _, r := range reviews {
		p.anchor(r)
	}
	p.dropOldTasks()
	tasks := slices.Clone(p.tasks)
	p.mu.Unlock()

	p.publishMarkers()
	for _, t := range tasks {
		p.reportProgress(t)
	}
	p.publishState(len(ended) > 0)
	p.announce(ended, arrived)
	return len(ids) > 0
}

// publishMarkers sends the diagnostics that have changed, and has the editor
// ask again for lenses if those have.
func (p *publisher) publishMarkers() {
	p.mu.Lock()
	paths := p.markedPaths()
	p.mu.Unlock()
	for path := range p.diagnostics {
		paths[path] = true
	}
	lenses := map[string][]byte{}
	for path := range paths {
		p.mu.Lock()
		markers := p.markers(path)
		params := &protocol.PublishDiagnosticsParams{URI: p.uriOf(path), Diagnostics: p.diagnosticsOf(path, markers)}
		var shown []byte
		if p.client.lensRefresh && p.documents[path] != nil {
			shown = lensKey(markers)
		}
		p.mu.Unlock()
		if shown != nil {
			lenses[path] = shown
		}

		was, ok := p.diagnostics[path]
		if ok && was.uri != params.URI { // the file has been opened or closed under another spelling
			p.notify(protocol.MethodTextDocumentPublishDiagnostics, &protocol.PublishDiagnosticsParams{URI: was.uri, Diagnostics: []protocol.Diagnostic{}})
		}
		data, _ := protocol.Marshal(params) // it holds nothing that JSON cannot
		if len(params.Diagnostics) == 0 {
			delete(p.diagnostics, path)
		} else {
			p.diagnostics[path] = published{params.URI, data}
		}
		if (ok || len(params.Diagnostics) > 0) && !bytes.Equal(data, was.diagnostics) {
			p.notify(protocol.MethodTextDocumentPublishDiagnostics, protocol.LSPAny(data))
		}
	}

	p.lensesStale = p.lensesStale || !maps.EqualFunc(lenses, p.lenses, bytes.Equal)
	p.lenses = lenses
	if p.lensesStale && p.refreshing.CompareAndSwap(false, true) {
		p.lensesStale = false
		p.helpers.Go(func() {
			_, _ = p.conn.Call(p.ctx, protocol.MethodWorkspaceCodeLensRefresh, nil, nil) // lenses are an extra
			p.refreshing.Store(false)
			p.wakeSoon()
		})
	}
}

// publishState sends the state if it has changed. It is the whole state each
// time, so unless it is urgent it waits out a burst of changes.
func (p *publisher) publishState(urgent bool) {
	if !p.client.extension {
		return
	}
	if !urgent && time.Since(p.stateSent) < typingPause {
		p.wakeSoon()
		return
	}
	if data := p.snapshot(); !bytes.Equal(data, p.state) {
		p.state, p.stateSent = data, time.Now()
		p.notify(methodState, data)
	}
}
