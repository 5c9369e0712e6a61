package lsp

import (
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// The markers of proposals and their hunks. The caller holds s.mu throughout.

func (s *server) proposalMarker(r *review, line int) marker {
	m := markerAt(line)
	m.message = "Proposal ready: " + prose.Line(r.Summary, messageWidth) + " (" + r.tally() + ")"
	if r.Check != nil && r.Check.Outcome != proposal.Passed {
		m.severity = protocol.DiagnosticSeverityWarning
	}
	m.lenses, m.key = 3, fmt.Sprint(r.ID, r.Revision, r.tally())
	m.actions = func() []protocol.Command {
		return append([]protocol.Command{r.command("Review: "+prose.Line(r.Summary, titleWidth), "review")}, s.wholeActions(r)...)
	}
	return m
}

// command returns a command on some hunks of this revision, or on all.
func (r *review) command(title, name string, hunks ...int) protocol.Command {
	return command(title, name, project.HunkRef{ID: r.ID, Revision: r.Revision, Hunks: hunks})
}

// wholeActions returns what can be done with a whole proposal.
func (s *server) wholeActions(r *review) (actions []protocol.Command) {
	clean, conflicts := numbers(r.hunks, "pending"), numbers(r.hunks, "conflict")
	switch {
	case conflicts == nil && clean != nil:
		actions = append(actions, r.command("Accept all", "accept"))
	case clean != nil:
		actions = append(actions, r.command("Accept the rest, without "+commands.HunkList(conflicts), "accept", clean...))
	}
	if r.pending() {
		actions = append(actions, r.command("Reject all", "reject"))
	}
	if conflicts != nil {
		actions = append(actions, r.command("Redo "+commands.HunkList(conflicts), "refine", conflicts...))
	}
	if numbers(r.hunks, "accepted") != nil {
		actions = append(actions, r.command("Undo all", "undo"))
	}
	if numbers(r.hunks, "rejected") != nil {
		actions = append(actions, r.command("Take the rejection back", "restore"))
	}
	if r.Check != nil && r.pending() {
		actions = append(actions, r.command("Run the check again", "check"))
	} else if r.Diagnostics != nil && r.pending() {
		actions = append(actions, r.command("Compile it again", "check"))
	}
	if r.tests != "" && r.pending() {
		actions = append(actions, commandOf(commands.RunTests(r.ID, r.tests), whereArgs{}))
	}
	for _, t := range slices.Backward(s.tasks) {
		if t.concluded && t.Proposal == r.ID && t.document != "" {
			return append(actions, command("Open the "+t.Document.Noun+": "+t.title, "open", jobArgs{Job: t.ID}))
		}
	}
	return actions
}

// hunkMarker returns a hunk's marker, yet to be placed. The action elsewhere
// leads from the source to the diff, or back.
func (s *server) hunkMarker(r *review, h hunk, elsewhere, name string) marker {
	m := marker{hunk: true, severity: protocol.DiagnosticSeverityInformation}
	state := h.state()
	switch state {
	case "pending":
		m.lenses = 2
	case "conflict":
		m.lenses, m.severity = 2, protocol.DiagnosticSeverityWarning
	}
	m.key = state
	m.actions = func() (actions []protocol.Command) {
		one := func(verb, name string) {
			actions = append(actions, r.command(verb+" "+commands.HunkList([]int{h.Number}), name, h.Number))
		}
		switch state {
		case "pending":
			one("Accept", "accept")
			one("Reject", "reject")
		case "conflict":
			one("Redo", "refine")
			one("Reject", "reject")
		case "accepted":
			one("Undo", "undo")
		case "rejected":
			one("Accept", "accept")
		}
		if file := numbers(r.byPath[h.path], "pending"); len(file) > 1 && len(r.byPath) > 1 {
			actions = append(actions, r.command("Accept this file", "accept", file...), r.command("Reject this file", "reject", file...))
		}
		actions = append(actions, r.command(elsewhere, name, h.Number))
		if len(r.hunks) > 1 || r.Check != nil {
			actions = append(actions, s.wholeActions(r)...)
		}
		return actions
	}
	return m
}

// appendSourceMarkers marks the hunks of a proposal in one of its files.
func (s *server) appendSourceMarkers(markers []marker, r *review, path string, first, last int) []marker {
	d, stamp := s.documents[path], r.stamps[path]
	for _, h := range r.byPath[path] {
		if h.State == proposal.Rejected || d == nil && (h.State != proposal.Pending || !stamp.disk.exists) {
			continue
		}
		top, bottom := s.linesNow(r, h)
		if bottom < first || last < top {
			continue
		}
		m := s.hunkMarker(r, h, "Review in the diff", "review")
		m.first, m.last = top, bottom
		m.line, m.key = m.first, r.ID+m.key
		if h.State == proposal.Pending && s.client.hunkDiagnostics {
			m.describe = func() string { return r.describe(h) }
		}
		markers = append(markers, m)
		if d == nil {
			break // one is enough to list the file
		}
	}
	return markers
}

// linesNow returns the lines on which a hunk is marked, following what has been
// typed since it was located.
func (s *server) linesNow(r *review, h hunk) (first, last int) {
	first, last = h.Line, max(h.End-1, h.Line)
	if h.kind != proposal.Edit {
		last = first // or the whole file would have a menu
	}
	d, stamp := s.documents[h.path], r.stamps[h.path]
	if d == nil {
		return first, last
	}
	if stamp.mapper != nil {
		first, last = d.follow(first, stamp.moved), d.follow(last, stamp.moved)
	}
	return min(first, d.LastLine()), min(last, d.LastLine())
}

// describe previews a pending hunk.
func (r *review) describe(h hunk) string {
	const most = 8
	head := fmt.Sprintf("Hunk %d of %d: %s", h.Number, len(r.hunks), prose.Line(r.Summary, titleWidth))
	lines, file := r.lines[h.Number-1], r.Files[h.File]
	switch {
	case h.Conflict:
		return fmt.Sprintf("Hunk %d conflicts with what was changed here since: redo or reject it", h.Number)
	case h.kind == proposal.Move:
		return head + "\nmoves this file to " + file.Path
	case h.kind == proposal.Delete:
		return head + "\ndeletes this file"
	case len(lines.new) == 0 && len(lines.old) > 0:
		return head + "\nremoves " + prose.Count(len(lines.old), "line")
	case len(lines.new) == 0:
		return head
	}
	var preview []string
	for _, line := range lines.new[:min(len(lines.new), most+1)] {
		preview = append(preview, "+ "+prose.Line(line, messageWidth))
	}
	return head + "\n" + clipLines(strings.Join(preview, "\n"), most)
}

// diffMarkers returns the markers of a review diff.
func (s *server) diffMarkers(d *document) []marker {
	top, r := markerAt(0), s.reviewOf(d.about.Proposal)
	switch {
	case r == nil:
		return nil
	case r.Revision != d.about.Revision:
		top.last, top.lenses, top.key = d.Lines(), 1, fmt.Sprint(r.Revision)
		top.severity, top.message = protocol.DiagnosticSeverityWarning, fmt.Sprintf("Revision %d has replaced this diff", r.Revision)
		top.actions = func() []protocol.Command {
			return []protocol.Command{r.command(fmt.Sprintf("Review revision %d", r.Revision), "review")}
		}
		return []marker{top}
	}
	headings := d.hunkHeadings()
	top = s.proposalMarker(r, 0)
	top.message, top.actions = r.tally(), func() []protocol.Command { return s.wholeActions(r) }
	if len(headings) > 0 {
		top.last = headings[0].first - 1
	}
	markers := []marker{top}
	for _, at := range headings {
		if at.number < 1 || at.number > len(r.hunks) {
			continue
		}
		h := r.hunks[at.number-1]
		m := s.hunkMarker(r, h, "Go to the source", "source")
		m.line, m.first, m.last, m.lenses = at.line, at.first, at.last, max(m.lenses, 1)
		m.describe = func() string { return fmt.Sprintf("Hunk %d: %s", h.Number, h.state()) }
		if h.State != proposal.Pending {
			m.severity = protocol.DiagnosticSeverityHint
		}
		markers = append(markers, m)
	}
	return markers
}
