// Package document keeps the editor's open files: their text, whether it is saved, and
// places in them that follow the typing. It also writes the files that the server has
// the editor open, on the [Shelf].
package document

import (
	"fmt"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/commands/project"
	"pillion/engines/lspwire"
	"pillion/lsp/label"
)

// A Document is an open file at one moment. It is never modified.
type Document struct {
	*lspwire.Mapper
	Path     string
	URI      uri.URI // as the editor spelled it
	Language string
	Version  int32
	Dirty    bool
	// Lost is set when a change could not be read, so that the text is no
	// longer the editor's. A change that gives the whole text clears it.
	Lost bool

	// Meta is set for a document of the shelf, and Opened is then the text that it was opened with.
	Meta   *Meta
	Opened *lspwire.Mapper

	// Moves counts the changes that have moved lines. See Follow.
	Moves  int
	recent []move // the latest of them, oldest first
}

// Proposal returns the id of the proposal that d is the review diff of, or "". d may be nil.
func (d *Document) Proposal() string {
	if d == nil || d.Meta == nil {
		return ""
	}
	return d.Meta.Proposal
}

// IsChat reports whether d is a chat document. d may be nil.
func (d *Document) IsChat() bool { return d != nil && d.Meta != nil && d.Meta.Chat }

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

// Follow returns where a line is now, given d.Moves when it was noted.
func (d *Document) Follow(line, since int) int {
	missed := min(max(d.Moves-since, 0), len(d.recent))
	for _, mv := range d.recent[len(d.recent)-missed:] {
		line = mv.follow(line)
	}
	return line
}

// A Snapshot is the open documents at one moment.
type Snapshot struct {
	ByPath map[string]*Document
	Active Place // where the user was last seen
}

// URI returns the URI of path: the editor's own spelling if the file is
// open, because Neovim and Helix compare spellings.
func (s Snapshot) URI(path string) uri.URI { return uriOf(s.ByPath[path], path) }

func uriOf(d *Document, path string) uri.URI {
	if d != nil {
		return d.URI
	}
	return uri.File(path)
}

// LostError is the error for a document that is Lost.
func LostError(path string) error {
	return fmt.Errorf("a change to %s could not be read: save the file and open it again", label.Path(path))
}

// LinesOf returns the lines of a range. One that ends at the start of a line
// does not take that line in.
func LinesOf(r protocol.Range) project.Lines {
	if r.End.Line < r.Start.Line {
		r.Start, r.End = r.End, r.Start
	}
	lines := project.Lines{First: int(r.Start.Line) + 1, Last: int(r.End.Line) + 1}
	if r.End.Character == 0 && lines.Last > lines.First {
		lines.Last--
	}
	return lines
}
