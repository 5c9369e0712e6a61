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
	"pillion/lsp/command"
	"pillion/lsp/comment"
	"pillion/lsp/document"
	"pillion/lsp/marker"
	"pillion/lsp/review"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// A request is where a command was given, among the open documents.
type request struct {
	command.Where
	path   string             // the file that it names, if any
	doc    *document.Document // that file, if it is open
	at     document.Place     // where to show it: in that file, or where the user last was
	root   string
	source string // the text of the comment that it stands for, if any

	// hunkEdits are the user's changes to hunks in a diff, which its job first makes part of the proposal.
	hunkEdits []review.HunkEdit
	// again repeats the request, if it can be repeated as it was given.
	again *protocol.Command
	// ended, if set, is told how its job ended.
	ended func(commands.Outcome, error)
}

// requestAt finds the file, line and workspace of a command.
func (s *server) requestAt(where command.Where) (*request, error) {
	r := &request{Where: where, at: s.documents.Active()}
	if where.URI != "" {
		var isFileURI bool
		r.path, isFileURI = lspwire.PathOf(where.URI)
		if !isFileURI && (strings.Contains(where.URI, "://") || strings.HasPrefix(where.URI, "untitled:")) {
			return nil, fmt.Errorf("%s is not a file: save it first", where.URI)
		}
		if !isFileURI {
			r.path = s.pathNamed(where.URI)
		}
		r.doc = s.documents.Get(r.path)
		if r.path != r.at.Path {
			r.at = document.Place{Path: r.path}
		}
		if where.Range != nil {
			r.at.Line = int(min(where.Range.Start.Line, where.Range.End.Line))
		}
	}
	r.root = s.rootOf(r.at.Path)
	if c := s.chats.At(r.path); c != nil && r.Session == "" {
		r.Session = c.State().Session
	}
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
	if r.doc != nil && r.doc.Lost && commands.RefOf(args) == nil {
		return p, document.LostError(r.path)
	}
	p.Path = r.path
	s.addSelection(&p, r)
	p.Diagnostics, err = othersDiagnostics(r.Diagnostics)
	if err != nil {
		return p, err
	}

	switch {
	case r.doc != nil && r.doc.Meta != nil:
		s.placeInOwnDocument(&p, r)
	case s.shelf.Holds(r.path):
		p.Path, p.Lines = "", nil
	case p.Lines != nil && r.Title == "":
		if under := s.reviews.List().PendingAt(r.path, r.doc, p.Lines.First-1, p.Lines.Last-1); len(under) == 1 {
			p.Proposal = proposalPlace(under[0], r)
		}
	}
	return p, nil
}

func (s *server) addSelection(p *project.Place, r *request) {
	if s.documents.Get(r.at.Path) != nil {
		p.Cursor = project.Cursor{Path: r.at.Path, Line: r.at.Line + 1}
	}
	if p.Comment != nil {
		p.Lines = &p.Comment.Lines
		return
	}
	if r.Range == nil || r.path == "" {
		return
	}
	p.Lines = new(document.LinesOf(*r.Range))
	p.Selects = r.Range.Start != r.Range.End
	if r.doc == nil {
		return
	}
	start, end := r.doc.Span(*r.Range)
	p.Language, p.Selection = r.doc.Language, r.doc.Text[start:end]
	p.Cursor.Column = start - r.doc.LineStart(r.doc.LineAt(start))
	if s.client.BlockCursor && utf8.RuneCountInString(p.Selection) == 1 {
		p.Selects = false
	}
}

// placeInOwnDocument adjusts a place that is in a diff, an answer or a page. Such a document is no
// file of the workspace: it stands for its proposal or its conversation.
func (s *server) placeInOwnDocument(p *project.Place, r *request) {
	meta := r.doc.Meta
	p.Path, p.Lines, p.Diagnostics = "", nil, nil
	p.Session, p.InPlan = cmp.Or(p.Session, meta.Session), meta.Plan
	if p.Comment != nil {
		p.Comment.Source = nil
	}
	switch {
	case meta.Proposal != "":
		if under := s.reviews.List().Get(meta.Proposal); under != nil {
			p.Proposal = proposalPlace(under, r)
			p.Proposal.Revision = meta.Revision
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
	d := s.documents.Get(r.at.Path)
	if d == nil || d.IsChat() || !r.Comment && !implied {
		return nil, nil
	}
	c := comment.At(d.Mapper, d.Language, r.at.Line)
	if c == nil && r.Comment {
		return nil, errors.New("the comment is no longer on that line: pick its action again")
	}
	if c == nil {
		return nil, nil
	}
	r.path, r.doc, r.at.Line, r.source = d.Path, d, c.First, d.Text[c.Start:c.End]
	return &project.PromptComment{
		Source: &proposal.Comment{Path: d.Path, Line: c.First + 1, Text: r.source},
		Lines:  project.Lines{First: c.First + 1, Last: c.Last + 1},
		Prompt: c.Prompt, Web: c.Mode == comment.Web, Plan: c.Mode == comment.Plan,
	}, nil
}

// othersDiagnostics decodes the diagnostics that are not our own.
func othersDiagnostics(all []protocol.LSPAny) (others []project.Diagnostic, err error) {
	for _, raw := range all {
		var d protocol.Diagnostic
		if err := protocol.Unmarshal(raw, &d); err != nil {
			return nil, fmt.Errorf("diagnostics: %w", err)
		}
		if from, _ := d.Source.Get(); from != marker.Source {
			others = append(others, project.Diagnostic{Line: int(d.Range.Start.Line) + 1, Message: marker.MessageOf(d), Source: from})
		}
	}
	return others, nil
}

// pathNamed returns the file that Helix calls name: a path from its working
// folder, which need not be ours, or from the home folder.
func (s *server) pathNamed(name string) string {
	name = workspace.ExpandHome(filepath.Clean(name))
	if filepath.IsAbs(name) {
		return name
	}
	ends := func(path string) bool { return strings.HasSuffix(path, string(filepath.Separator)+name) }
	guess := filepath.Join(s.rootOf(s.documents.Active().Path), name)
	if s.documents.Get(guess) != nil {
		return guess
	}
	if ends(s.documents.Active().Path) {
		return s.documents.Active().Path
	}
	for path := range s.documents.Snapshot().ByPath {
		if ends(path) {
			return path
		}
	}
	return guess
}
