package document

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/workspace/text"
)

// A Change replaces a range of a document or, with none, all of it.
type Change struct {
	Range *protocol.Range `json:"range"`
	Text  *string         `json:"text"`
}

// Change applies the changes that lead to a version. Each must have a Text.
func (s *Store) Change(path string, version int32, changes []Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.open[path]
	if e == nil {
		return
	}
	line := 0
	for i, c := range changes {
		if notice := s.watchers[path]; notice != nil && i > 0 { // typing may follow our edit in one message
			notice(e.document())
		}
		line = s.apply(e, c)
	}
	e.Version, e.Dirty, e.uncompared = version, true, !e.Lost
	s.synced(e, line, true)
}

// Lose stops the use of a document, one of whose changes could not be read.
func (s *Store) Lose(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.open[path]
	if e == nil {
		return
	}
	e.Lost, e.Dirty, e.uncompared = true, true, false
	s.synced(e, 0, false)
	s.client.ShowMessage(protocol.MessageTypeError, LostError(path).Error())
}

// TakeFinalNewlineOf gives our copy of a document the final newline of another text.
// It is for an editor that KeepsFinalNewline.
func (s *Store) TakeFinalNewlineOf(other, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.open[path]; e != nil {
		s.apply(e, Change{Text: new(lspwire.WithFinalNewlineOf(other, e.document().Text))})
		s.setDirty(e, e.Dirty)
	}
}

// apply makes one change and returns its first line. It reads only the lines that the change
// touches and their neighbours, so a keystroke costs the same in any file. The caller holds s.mu.
func (s *Store) apply(e *entry, c Change) int {
	if e.lines == nil {
		e.lines = e.SplitLines()
	}
	from, to := 0, len(e.lines)
	if c.Range == nil {
		e.Lost = false
	} else {
		r := *c.Range
		from = max(min(int(r.Start.Line), int(r.End.Line), to-1)-1, 0)
		to = min(int(max(r.Start.Line, r.End.Line))+2, to)
		r.Start.Line -= uint32(from)
		r.End.Line -= uint32(from)
		c.Range = &r
	}
	old := lspwire.JoinLines(e.lines[from:to], e.encoding, e.loneCR)
	start, end, inserted := s.spanOf(c, old)
	next := old.Replace(start, end, inserted)
	e.lines, e.Mapper = slices.Replace(e.lines, from, to, next.SplitLines()...), nil

	mv := move{first: from + old.LineAt(start), last: from + old.LineAt(end), delta: next.Lines() - old.Lines()}
	if mv.delta == 0 {
		return mv.first
	}
	if strings.TrimSpace(old.Text[old.LineStart(old.LineAt(end)):end]) == "" {
		mv.last-- // the change ends before that line's text, which moves as a whole
	}
	e.recent = append(e.recent[max(len(e.recent)-keptMoves, 0):], mv)
	e.Moves++
	for _, pointer := range s.anchors {
		if a := pointer.Value(); a != nil {
			a.follow(e.Path, mv)
		}
	}
	return mv.first
}

// spanOf returns the bytes of old that a change replaces, and what with.
func (s *Store) spanOf(c Change, old *lspwire.Mapper) (start, end int, inserted string) {
	inserted = *c.Text
	if c.Range == nil {
		prefix, suffix := lspwire.CommonEnds(old.Text, inserted)
		return prefix, len(old.Text) - suffix, inserted[prefix : len(inserted)-suffix]
	}
	start, end = old.Span(*c.Range)
	if s.client.CountsCR {
		start = pastCR(old, start, c.Range.Start)
		end = pastCR(old, end, c.Range.End)
	}
	// Neovim counts a line ending after the last line even if the file has none.
	if int(c.Range.Start.Line) >= old.Lines() && old.Line(old.Lines()-1) != "" {
		inserted = text.Ending(old.Text) + inserted
	}
	return start, end, inserted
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
