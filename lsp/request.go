package lsp

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/lspwire"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// A request is where a command was given, among the open documents. Whoever uses one holds s.mu.
type request struct {
	whereArgs
	path   string    // the file that it names, if any
	doc    *document // that file, if it is open
	at     place     // where to show it: in that file, or where the user last was
	root   string
	source string // the text of the comment that it stands for, if any
}

// requestAt finds the file, line and workspace of a command.
func (s *server) requestAt(where whereArgs) (*request, error) {
	r := &request{whereArgs: where, at: s.active}
	if where.URI != "" {
		var isFileURI bool
		r.path, isFileURI = lspwire.PathOf(where.URI)
		if !isFileURI && (strings.Contains(where.URI, "://") || strings.HasPrefix(where.URI, "untitled:")) {
			return nil, fmt.Errorf("%s is not a file: save it first", where.URI)
		}
		if !isFileURI {
			r.path = s.pathNamed(where.URI)
		}
		r.doc = s.documents[r.path]
		if r.path != r.at.path {
			r.at = place{path: r.path}
		}
		if where.Range != nil {
			r.at.line = int(min(where.Range.Start.Line, where.Range.End.Line))
		}
	}
	r.root = s.rootOf(r.at.path)
	return r, nil
}

// placeOf tells a verb, from memory, all that is known of where a request was made.
func (s *server) placeOf(r *request, args any) (p project.Place, err error) {
	p = project.Place{InEditor: true, Session: r.Session}
	asksNothing, can := args.(interface{ Empty() bool })
	p.Comment, err = s.commentOf(r, can && asksNothing.Empty())
	if err != nil {
		return p, err
	}
	if r.doc != nil && r.doc.lost && commands.RefOf(args) == nil {
		return p, errLost(r.path)
	}
	p.Path = r.path
	s.addSelection(&p, r)
	p.Diagnostics, err = othersDiagnostics(r.Diagnostics)
	if err != nil {
		return p, err
	}

	switch {
	case r.doc != nil && r.doc.about != nil:
		s.placeInOwnDocument(&p, r)
	case s.shelf.holds(r.path):
		p.Path, p.Lines = "", nil
	case p.Lines != nil && r.Title == "":
		if under := s.pendingAt(r.path, p.Lines.First-1, p.Lines.Last-1); len(under) == 1 {
			p.Proposal = s.proposalPlace(under[0], r)
		}
	}
	return p, nil
}

func (s *server) addSelection(p *project.Place, r *request) {
	if s.documents[r.at.path] != nil {
		p.Cursor = project.Cursor{Path: r.at.path, Line: r.at.line + 1}
	}
	if p.Comment != nil {
		p.Lines = &p.Comment.Lines
		return
	}
	if r.Range == nil || r.path == "" {
		return
	}
	p.Lines = new(linesOf(*r.Range))
	p.Selects = r.Range.Start != r.Range.End
	if r.doc == nil {
		return
	}
	start, end := r.doc.Span(*r.Range)
	p.Language, p.Selection = r.doc.language, r.doc.Text[start:end]
	p.Cursor.Column = start - r.doc.LineStart(r.doc.LineAt(start))
	if s.client.helix && utf8.RuneCountInString(p.Selection) == 1 { // its cursor covers one character
		p.Selects = false
	}
}

// placeInOwnDocument adjusts a place that is in a diff, an answer or a page. Such a document is no
// file of the workspace: it stands for its proposal or its conversation.
func (s *server) placeInOwnDocument(p *project.Place, r *request) {
	about := r.doc.about
	p.Path, p.Lines, p.Diagnostics = "", nil, nil
	p.Session, p.InPlan = cmp.Or(p.Session, about.Session), about.Plan
	if p.Comment != nil {
		p.Comment.Source = nil
	}
	switch {
	case about.Proposal != "":
		if under := s.reviewOf(about.Proposal); under != nil {
			p.Proposal = s.proposalPlace(under, r)
			p.Proposal.Revision = about.Revision
		}
	case p.Session == "":
		p.Reading = "The user is reading this:\n\n" + r.doc.Text
	case p.Selects:
		p.Reading = "The user selected this in your answer:\n\n" + p.Selection
	}
}

// commentOf returns the comment that a request stands for. One that asks nothing, as from
// Helix's command picker, implies the comment at the cursor.
func (s *server) commentOf(r *request, implied bool) (*project.PromptComment, error) {
	d := s.documents[r.at.path]
	if d == nil || !r.Comment && !implied {
		return nil, nil
	}
	c := commentAt(d.Mapper, d.language, r.at.line)
	if c == nil && r.Comment {
		return nil, errors.New("the comment is no longer on that line: pick its action again")
	}
	if c == nil {
		return nil, nil
	}
	r.path, r.doc, r.at.line, r.source = d.path, d, c.first, d.Text[c.start:c.end]
	return &project.PromptComment{
		Source: &proposal.Comment{Path: d.path, Line: c.first + 1, Text: r.source},
		Lines:  project.Lines{First: c.first + 1, Last: c.last + 1},
		Prompt: c.prompt, Web: c.verb == "web", Plan: c.verb == "plan",
	}, nil
}

// othersDiagnostics decodes the diagnostics that are not our own.
func othersDiagnostics(all []protocol.LSPAny) (others []project.Diagnostic, err error) {
	for _, raw := range all {
		var d protocol.Diagnostic
		if err := protocol.Unmarshal(raw, &d); err != nil {
			return nil, fmt.Errorf("diagnostics: %w", err)
		}
		if from, _ := d.Source.Get(); from != source {
			others = append(others, project.Diagnostic{Line: int(d.Range.Start.Line) + 1, Message: messageOf(d), Source: from})
		}
	}
	return others, nil
}

// pathNamed returns the file that Helix calls name: a path from its working
// folder, which need not be ours, or from the home folder.
func (s *server) pathNamed(name string) string {
	if name = workspace.ExpandHome(filepath.Clean(name)); filepath.IsAbs(name) {
		return name
	}
	ends := func(path string) bool { return strings.HasSuffix(path, string(filepath.Separator)+name) }
	guess := filepath.Join(s.rootOf(s.active.path), name)
	if s.documents[guess] != nil {
		return guess
	}
	if ends(s.active.path) {
		return s.active.path
	}
	for path := range s.documents {
		if ends(path) {
			return path
		}
	}
	return guess
}

// linesOf returns the lines of a range. One that ends at the start of a line
// does not take that line in.
func linesOf(r protocol.Range) project.Lines {
	if r.End.Line < r.Start.Line {
		r.Start, r.End = r.End, r.Start
	}
	lines := project.Lines{First: int(r.Start.Line) + 1, Last: int(r.End.Line) + 1}
	if r.End.Character == 0 && lines.Last > lines.First {
		lines.Last--
	}
	return lines
}

func messageOf(d protocol.Diagnostic) string {
	switch message := d.Message.(type) {
	case protocol.String:
		return string(message)
	case *protocol.MarkupContent:
		return message.Value
	}
	return ""
}
