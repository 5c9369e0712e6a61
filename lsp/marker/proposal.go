package marker

import (
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/prose"
	"pillion/lsp/command"
	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/lsp/review"
	"pillion/workspace/proposal"
)

func (s *Scene) proposalMarker(r *review.Review, line int) marker {
	m := markerAt(line)
	m.message = "Proposal ready: " + label.Message(r.Summary) + " (" + r.Tally() + ")"
	m.severity = severityOf(r)
	m.lenses, m.key = 3, fmt.Sprint(r.ID, r.Revision, r.Tally())
	m.actions = func() []protocol.Command {
		return append([]protocol.Command{onHunks(r, "Review: "+label.Title(r.Summary), "review")}, s.ProposalActions(r)...)
	}
	return m
}

// onHunks returns a command on some hunks of this revision, or on all.
func onHunks(r *review.Review, title, name string, hunks ...int) protocol.Command {
	return command.New(title, name, project.HunkRef{ID: r.ID, Revision: r.Revision, Hunks: hunks})
}

// ProposalActions returns what can be done with a whole proposal.
func (s *Scene) ProposalActions(r *review.Review) (actions []protocol.Command) {
	clean, conflicts := r.Located.Numbers(review.Pending), r.Located.Numbers(review.Conflict)
	switch {
	case conflicts == nil && clean != nil:
		actions = append(actions, onHunks(r, "Accept all", "accept"))
	case clean != nil:
		actions = append(actions, onHunks(r, "Accept the rest, without "+commands.HunkList(conflicts), "accept", clean...))
	}
	if r.Pending() {
		actions = append(actions, onHunks(r, "Reject all", "reject"))
	}
	if conflicts != nil {
		actions = append(actions, onHunks(r, "Redo "+commands.HunkList(conflicts), "refine", conflicts...))
	}
	if r.Located.Numbers(review.Accepted) != nil {
		actions = append(actions, onHunks(r, "Undo all", "undo"))
	}
	if r.Located.Numbers(review.Rejected) != nil {
		actions = append(actions, onHunks(r, "Take the rejection back", "restore"))
	}
	if r.Pending() {
		actions = append(actions, checkActions(r)...)
	}
	if !s.Client.Extension { // a plugin shows them itself
		actions = append(actions, pictureActions(r)...)
	}
	for _, t := range slices.Backward(s.Tasks) {
		if t.Concluded && t.Proposal == r.ID && t.DocumentPath != "" {
			return append(actions, command.New("Open the "+t.Document.Noun+": "+t.Title, "open", command.JobArgs{Job: t.ID}))
		}
	}
	return actions
}

func checkActions(r *review.Review) (actions []protocol.Command) {
	if r.Check != nil {
		actions = append(actions, onHunks(r, "Run the check again", "check"))
	} else if r.Diagnostics != nil {
		actions = append(actions, onHunks(r, "Compile it again", "check"))
	}
	if r.Tests != "" {
		actions = append(actions, command.Of(commands.RunTests(r.ID, r.Tests), command.Where{}))
	}
	return actions
}

// hunkMarker returns a hunk's marker, yet to be placed. The action elsewhere
// leads from the source to the diff, or back. With edited, the user has rewritten the hunk in the diff.
func (s *Scene) hunkMarker(r *review.Review, h review.Hunk, edited bool, elsewhere, name string) marker {
	m := marker{hunk: true, severity: protocol.DiagnosticSeverityInformation}
	state := h.Shown()
	switch state {
	case review.Pending:
		m.lenses = 2
	case review.Conflict:
		m.lenses, m.severity = 2, protocol.DiagnosticSeverityWarning
	}
	m.key = string(state)
	m.actions = func() (actions []protocol.Command) {
		one := func(verb, name string) {
			actions = append(actions, onHunks(r, verb+" "+commands.HunkList([]int{h.Number}), name, h.Number))
		}
		switch state {
		case review.Pending:
			if edited {
				one("Accept your edit of", "accept")
				actions = append(actions, onHunks(r, "Keep your edits, and compile them", "check"))
			} else {
				one("Accept", "accept")
			}
			one("Reject", "reject")
		case review.Conflict:
			one("Redo", "refine")
			one("Reject", "reject")
		case review.Accepted:
			one("Undo", "undo")
		case review.Rejected:
			one("Accept", "accept")
			one("Take back the rejection of", "restore")
		}
		if file := r.ByPath[h.AbsPath].Numbers(review.Pending); len(file) > 1 && len(r.ByPath) > 1 {
			actions = append(actions, onHunks(r, "Accept this file", "accept", file...), onHunks(r, "Reject this file", "reject", file...))
		}
		actions = append(actions, onHunks(r, elsewhere, name, h.Number))
		if len(r.Located) > 1 || r.Check != nil {
			actions = append(actions, s.ProposalActions(r)...)
		}
		return actions
	}
	return m
}

// appendSourceMarkers marks the hunks of a proposal in one of its files.
func (s *Scene) appendSourceMarkers(markers []marker, r *review.Review, path string, first, last int) []marker {
	d := s.Documents.ByPath[path]
	for _, h := range r.ByPath[path] {
		if h.State == proposal.Rejected || d == nil && (h.State != proposal.Pending || !r.OnDisk(path)) {
			continue
		}
		top, bottom := r.LinesIn(d, h)
		if bottom < first || last < top {
			continue
		}
		m := s.hunkMarker(r, h, false, "Review in the diff", "review")
		m.first, m.last = top, bottom
		m.line, m.key = m.first, r.ID+m.key
		if h.State == proposal.Pending && s.Client.HunkDiagnostics {
			m.describe = func() string { return preview(r, h) }
			if errorsOn(r, h.Number) != nil {
				m.severity = protocol.DiagnosticSeverityWarning
			}
		}
		markers = append(markers, m)
		if d == nil {
			break // one is enough to list the file
		}
	}
	return markers
}

// preview describes a pending hunk, with its first new lines.
func preview(r *review.Review, h review.Hunk) string {
	const most = 8
	head := fmt.Sprintf("Hunk %d of %d: %s", h.Number, len(r.Located), label.Title(r.Summary))
	if errs := errorsOn(r, h.Number); errs != nil { // on the first line, which is all that some editors show
		head = fmt.Sprintf("Hunk %d of %d %s", h.Number, len(r.Located), label.ClipLines(strings.Join(errs, "\n"), most))
	}
	file := r.Files[h.File]
	switch {
	case h.Conflict:
		return fmt.Sprintf("Hunk %d conflicts with what was changed here since: redo or reject it", h.Number)
	case h.Kind == proposal.Move:
		return head + "\nmoves this file to " + file.Path
	case h.Kind == proposal.Delete:
		return head + "\ndeletes this file"
	case len(h.New) == 0 && len(h.Old) > 0:
		return head + "\nremoves " + prose.Count(len(h.Old), "line")
	case len(h.New) == 0:
		return head
	}
	var added []string
	for _, line := range h.New[:min(len(h.New), most+1)] {
		added = append(added, "+ "+label.Message(line))
	}
	return head + "\n" + label.ClipLines(strings.Join(added, "\n"), most)
}

// diffMarkers returns the markers of a review diff.
func (s *Scene) diffMarkers(d *document.Document) []marker {
	top, r := markerAt(0), s.Reviews.Get(d.Meta.Proposal)
	switch {
	case r == nil:
		return nil
	case r.Revision != d.Meta.Revision:
		top.last, top.lenses, top.key = d.Lines(), 1, fmt.Sprint(r.Revision)
		top.severity, top.message = protocol.DiagnosticSeverityWarning, fmt.Sprintf("Revision %d has replaced this diff", r.Revision)
		top.actions = func() []protocol.Command {
			return []protocol.Command{onHunks(r, fmt.Sprintf("Review revision %d", r.Revision), "review")}
		}
		return []marker{top}
	}
	headings := review.Headings(d.Mapper)
	top = s.proposalMarker(r, 0)
	top.message, top.actions = r.Tally(), func() []protocol.Command { return s.ProposalActions(r) }
	if len(headings) > 0 {
		top.last = headings[0].First - 1
	}
	markers := append([]marker{top}, errorMarkers(r, d, headings)...)
	edited := review.EditedIn(d)
	for _, at := range headings {
		if at.Number < 1 || at.Number > len(r.Located) {
			continue
		}
		h := r.Located[at.Number-1]
		m := s.hunkMarker(r, h, slices.Contains(edited, h.Number), "Go to the source", "source")
		m.line, m.first, m.last, m.lenses = at.Line, at.First, at.Last, max(m.lenses, 1)
		m.describe = func() string { return fmt.Sprintf("Hunk %d: %s", h.Number, h.Shown()) }
		if h.State != proposal.Pending {
			m.severity = protocol.DiagnosticSeverityHint
		}
		markers = append(markers, m)
	}
	return markers
}
