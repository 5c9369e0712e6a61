package lsp

import (
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/commands/config"
	"pillion/engines/lspwire"
	"pillion/workspace"
	"pillion/workspace/text"
)

// A document is an open file. Its fields are guarded by s.mu.
type document struct {
	*lspwire.Mapper // replaced by each change
	path            string
	uri             uri.URI // as the client spelled it
	language        string
	version         int32
	dirty           bool
	saves           int
	outside         string          // its root, if it was opened outside every folder
	about           *about          // set if it is one of the server's own documents
	opened          *lspwire.Mapper // the text that such a document was opened with
	placeholder     *placeholder    // set from the accept of a new file until it is saved

	// compare is set when the text is yet to be compared with the disk.
	compare bool
	// lost is set when a change could not be read, so that the text is no
	// longer the editor's. A change that gives the whole text clears it.
	lost bool

	// Found in the text by the publisher, if this is a settings file.
	problems   []config.Problem
	problemsOf *lspwire.Mapper
	// Found in the text on demand, if this is a review diff.
	headings   []heading
	headingsOf *lspwire.Mapper

	moves []move // the latest, oldest first
	moved int    // how many there have ever been
}

// A move says that a change replaced the lines from first through last, and
// shifted those below by delta.
type move struct{ first, last, delta int }

// keptMoves is far more than can arrive before the publisher has caught up.
const keptMoves = 256

func (mv move) follow(line int) int {
	if line > mv.last {
		return line + mv.delta
	}
	return min(line, max(mv.first, mv.last+mv.delta))
}

// follow returns where a line is now, given d.moved when it was noted.
func (d *document) follow(line, since int) int {
	for _, mv := range d.moves[len(d.moves)-min(max(d.moved-since, 0), len(d.moves)):] {
		line = mv.follow(line)
	}
	return line
}

// A place is a line of a file, from 0. The zero place is nowhere.
type place struct {
	path string
	line int
}

func (p *place) follow(path string, mv move) {
	if p.path == path {
		p.line = mv.follow(p.line)
	}
}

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

type contentChange struct {
	Range *protocol.Range `json:"range"`
	Text  *string         `json:"text"`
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
	d := &document{
		Mapper: s.client.mapper(*item.Text), path: path, uri: uri.URI(item.URI),
		language: item.LanguageID, version: item.Version, about: s.shelf.about(path), compare: true,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.documents[path] = d
	if d.about != nil {
		d.opened = d.Mapper
	}
	if d.about != nil && d.about.Proposal != "" && s.reviewOf(d.about.Proposal) == nil {
		s.publisher.reload(d.about.Proposal) // the diff of one that is no longer pending
	}
	if d.about != nil || s.folderOf(path) == "" {
		d.outside = s.rootOf(path)
	}
	if _, ok := s.unseen[path]; ok {
		delete(s.unseen, path)
		d.dirty = true
	}
	s.synced(d, 0, s.publisher.wake)
	return nil
}

func (s *server) didChange(p *didChangeParams) error {
	var changes []contentChange
	err := protocol.Unmarshal(p.ContentChanges, &changes)
	path, _ := lspwire.PathOf(p.TextDocument.URI)
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.documents[path]
	if d == nil {
		return nil
	}
	if err != nil || slices.ContainsFunc(changes, func(c contentChange) bool { return c.Text == nil }) {
		s.lose(d)
		return fmt.Errorf("a change to %s is malformed", path)
	}
	line := 0
	for _, c := range changes {
		line = s.change(d, c)
		if w := s.deliveries[path]; w != nil {
			w.notice(d.Text)
		}
	}
	d.version, d.dirty, d.compare = p.TextDocument.Version, true, !d.lost
	s.synced(d, line, s.publisher.wakeSoon)
	return nil
}

// lose stops the use of a document, one of whose changes could not be read.
func (s *server) lose(d *document) {
	d.lost, d.dirty, d.compare = true, true, false
	s.synced(d, 0, s.publisher.wake)
	s.say(protocol.MessageTypeError, errLost(d.path).Error())
}

// skipped loses the document of a change that was too long to read. Its name
// is at one of the message's ends, since the text fills the middle.
func (s *server) skipped(ends string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.documents {
		name := d.uri[strings.LastIndex(string(d.uri), "/"):]
		if strings.Contains(ends, "didChange") && strings.Contains(ends, string(name)+`"`) {
			s.lose(d)
		}
	}
}

// change applies one change and returns its first line.
func (s *server) change(d *document, c contentChange) int {
	old, inserted := d.Mapper, *c.Text
	var start, end int
	if c.Range == nil {
		prefix, suffix := lspwire.CommonEnds(old.Text, inserted)
		start, end = prefix, len(old.Text)-suffix
		inserted = inserted[prefix : len(inserted)-suffix]
		d.lost = false
	} else {
		start, end = old.Span(*c.Range)
		if s.client.neovim {
			start = pastCR(old, start, c.Range.Start)
			end = pastCR(old, end, c.Range.End)
		}
		// Neovim counts a line ending after the last line even if the file has none.
		if int(c.Range.Start.Line) >= old.Lines() && old.Line(old.Lines()-1) != "" {
			inserted = text.Ending(old.Text) + inserted
		}
	}
	d.Mapper = old.Replace(start, end, inserted)

	mv := move{first: old.LineAt(start), last: old.LineAt(end), delta: d.Lines() - old.Lines()}
	if mv.delta == 0 {
		return mv.first
	}
	if strings.TrimSpace(old.Text[old.LineStart(mv.last):end]) == "" {
		mv.last-- // the change ends before that line's text, which moves as a whole
	}
	d.moves, d.moved = append(d.moves[max(len(d.moves)-keptMoves, 0):], mv), d.moved+1
	for _, t := range s.tasks {
		t.at.follow(d.path, mv)
	}
	for _, r := range s.reviews {
		r.at.follow(d.path, mv)
	}
	return mv.first
}

// pastCR moves an offset over the CR of a CRLF, if the position that it came
// from lies beyond that CR. In a file with mixed endings, Neovim counts a CR as
// the last character of its line.
func pastCR(m *lspwire.Mapper, offset int, position protocol.Position) int {
	if !strings.HasPrefix(m.Text[offset:], "\r\n") {
		return offset
	}
	if position.Character > m.RangeOf(offset, offset).Start.Character {
		return offset + 1
	}
	return offset
}

// synced passes a document's new text on to those who read it.
func (s *server) synced(d *document, line int, wake func()) {
	if d.about == nil {
		s.buffers.Set(workspace.Buffer{Path: d.path, Text: d.Text, Version: d.version, Dirty: d.dirty})
	}
	if w := s.deliveries[d.path]; w != nil {
		w.notice(d.Text) // the publisher is woken once, when all files have arrived
		return
	}
	s.active = place{d.path, line}
	wake()
}

func (s *server) didSave(p *documentParams) error {
	path, _ := lspwire.PathOf(p.TextDocument.URI)
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.documents[path]; d != nil {
		d.compare = true // Neovim also reports a save that failed
		d.saves++
		d.placeholder = nil
		s.setDirty(d, d.lost)
		s.publisher.wakeSoon()
	}
	return nil
}

func (s *server) didClose(p *documentParams) error {
	path, _ := lspwire.PathOf(p.TextDocument.URI)
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.documents[path]
	if d == nil {
		return nil
	}
	if d.placeholder != nil {
		d.placeholder.remove()
	}
	delete(s.documents, path)
	s.buffers.Close(path)
	if s.active.path == path {
		s.active = place{}
		for other := range s.documents {
			s.active.path = max(s.active.path, other)
		}
	}
	s.publisher.wake()
	return nil
}

func errLost(path string) error {
	return fmt.Errorf("a change to %s could not be read: save the file and open it again", shortPath(path))
}
