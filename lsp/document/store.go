package document

import (
	"sync"
	"weak"

	"go.lsp.dev/uri"

	"pillion/engines/lspwire"
	"pillion/lsp/client"
	"pillion/workspace"
)

// Store holds the open documents, and passes their text on to the jobs' buffers.
// It is safe for concurrent use.
type Store struct {
	client  *client.Client
	shelf   Shelf
	buffers *workspace.Buffers
	changed func(typing bool)

	mu       sync.Mutex
	open     map[string]*entry
	active   Place
	anchors  []weak.Pointer[Anchor]
	watchers map[string]func(*Document)
	unseen   map[string]FileStamp // see Assume; each file as it was on disk
}

// An entry is an open file.
type entry struct {
	// Document has no Mapper from a change until it is next asked for.
	Document
	lines    []string // the text, from the first change on
	encoding lspwire.Encoding
	loneCR   bool

	saves       int
	uncompared  bool         // the text is yet to be compared with the disk
	placeholder *Placeholder // set from the accept of a new file until it is saved
}

// NewStore returns an empty store. It calls changed, which must not block, after a
// document has changed; with typing, more changes are likely to follow.
func NewStore(c *client.Client, shelf Shelf, buffers *workspace.Buffers, changed func(typing bool)) *Store {
	return &Store{
		client: c, shelf: shelf, buffers: buffers, changed: changed,
		open: map[string]*entry{}, watchers: map[string]func(*Document){}, unseen: map[string]FileStamp{},
	}
}

// Get returns the document at path, or nil if it is not open.
func (s *Store) Get(path string) *Document {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open[path].document()
}

// document returns a copy of the document. e may be nil.
func (e *entry) document() *Document {
	if e == nil {
		return nil
	}
	if e.Mapper == nil {
		e.Mapper = lspwire.JoinLines(e.lines, e.encoding, e.loneCR)
	}
	return new(e.Document)
}

// Snapshot returns all open documents.
func (s *Store) Snapshot() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := Snapshot{ByPath: make(map[string]*Document, len(s.open)), Active: s.active}
	for path, e := range s.open {
		now.ByPath[path] = e.document()
	}
	return now
}

// URI is Snapshot.URI.
func (s *Store) URI(path string) uri.URI { return uriOf(s.Get(path), path) }

// Active returns where the user was last seen.
func (s *Store) Active() Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.active
}

// SetActive notes where the user is.
func (s *Store) SetActive(at Place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active = at
}

// Watch is for a file that the server is editing. Until stop is called, each text that the
// file has in the editor goes to notice, which must not block or use the store. Such a change
// is not taken for the user's, and is not reported to the store's own callback.
func (s *Store) Watch(path string, notice func(*Document)) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[path] = notice
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, path)
		s.changed(true)
	}
}

// Open adds a document. The caller gives its Path, URI, Language and Version.
func (s *Store) Open(d Document, content string) *Document {
	d.Mapper, d.Meta = s.client.Mapper(content), s.shelf.Meta(d.Path)
	if d.Meta != nil {
		d.Opened = d.Mapper
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, d.Dirty = s.unseen[d.Path]
	delete(s.unseen, d.Path)
	e := &entry{Document: d, encoding: d.Encoding, loneCR: d.LoneCR, uncompared: true}
	s.open[d.Path] = e
	s.synced(e, 0, false)
	return e.document()
}

// Close removes a document.
func (s *Store) Close(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.open[path]
	if e == nil {
		return
	}
	if e.placeholder != nil {
		e.placeholder.remove()
	}
	delete(s.open, path)
	s.buffers.Close(path)
	if s.active.Path == path {
		s.active = Place{}
		for other := range s.open {
			s.active.Path = max(s.active.Path, other)
		}
	}
	s.changed(false)
}

// synced passes a document's new text on to those who read it. The caller holds s.mu.
func (s *Store) synced(e *entry, line int, typing bool) {
	s.setDirty(e, e.Dirty)
	if notice := s.watchers[e.Path]; notice != nil {
		notice(e.document())
		return
	}
	s.active = Place{e.Path, line}
	s.changed(typing)
}
