package lsp

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/engines/secret"
	"pillion/workspace/proposal"
)

// source names our diagnostics, and tells them from other servers'.
const source = "pillion"

// A marker is something in a file that the user can see or act on: a job, a
// question, a proposal or a hunk. Diagnostics, code actions and lenses are three
// views of the markers, so an editor that shows only the first two has it all.
type marker struct {
	line        int // where it is shown
	column      int // in characters; 0 means after the indent
	first, last int // the lines on which its actions are offered
	severity    protocol.DiagnosticSeverity
	// message is its diagnostic, unless describe gives that. With neither it has none.
	message  string
	describe func() string
	actions  func() []protocol.Command
	hunk     bool
	lenses   int    // how many of the first actions are also lenses
	key      string // changes when those do
}

func markerAt(line int) marker {
	return marker{line: line, first: line, last: line, severity: protocol.DiagnosticSeverityInformation}
}

// markedPaths returns the files that may have markers. The caller holds s.mu,
// as for everything in this file.
func (s *server) markedPaths() map[string]bool {
	paths := map[string]bool{}
	for _, t := range s.tasks {
		paths[s.shownAt(t.at).path] = true
	}
	for _, r := range s.reviews {
		paths[r.at.path] = true
		for path := range r.byPath {
			paths[path] = true
		}
	}
	for path, d := range s.documents {
		paths[path] = paths[path] || d.about != nil || len(d.problems) > 0
		if !paths[path] {
			delete(paths, path)
		}
	}
	delete(paths, "")
	return paths
}

// shownAt returns where something is shown: at its own place while that is
// open, and otherwise at the top of the last active buffer.
func (s *server) shownAt(at place) place {
	if s.documents[at.path] != nil || s.active.path == "" {
		return at
	}
	return place{path: s.active.path}
}

// markers returns the markers of a file, the most pressing first.
func (s *server) markers(path string) []marker { return s.markersOn(path, 0, math.MaxInt) }

// markersOn returns those that offer their actions on some line from first through last.
func (s *server) markersOn(path string, first, last int) (markers []marker) {
	d := s.documents[path]
	for _, t := range slices.Backward(s.tasks) {
		if t.dismissed {
			continue
		}
		if at := s.shownAt(t.at); at.path == path && first <= at.line && at.line <= last {
			markers = append(markers, s.taskMarkers(t, at.line)...)
		}
	}
	for _, r := range slices.Backward(s.reviews) {
		if r.at.path == path && r.pending() && (d == nil || d.about == nil || d.about.Proposal != r.ID) {
			markers = append(markers, s.proposalMarker(r, r.at.line))
		}
		markers = s.appendSourceMarkers(markers, r, path, first, last)
	}
	switch {
	case d == nil:
	case d.about == nil:
		markers = append(markers, problemMarkers(d)...)
	case d.about.Proposal != "":
		markers = append(markers, s.diffMarkers(d)...)
	case d.about.Plan:
		m := markerAt(0)
		m.last, m.lenses, m.key = len(d.starts), 1, "plan"
		m.message = "Run this plan from the code actions, or add a \"pillion:\" line to revise it"
		m.actions = func() []protocol.Command { return []protocol.Command{runPlan(d.about.Session, string(d.uri))} }
		markers = append(markers, m)
	}
	return slices.DeleteFunc(markers, func(m marker) bool { return m.last < first || last < m.first })
}

func (s *server) taskMarkers(t *task, line int) (markers []marker) {
	status := t.status()
	for _, q := range status.Questions {
		m := markerAt(line)
		m.severity, m.message, m.lenses, m.key = protocol.DiagnosticSeverityWarning, questionText(q), 3, q.ID
		m.actions = func() []protocol.Command {
			actions := []protocol.Command{command("Approve: "+oneLine(exactly(q.Detail), titleWidth), "approve", arguments{Question: q.ID})}
			if q.Always != "" {
				actions = append(actions, command("Always approve "+oneLine(q.Always, titleWidth), "approve", arguments{Question: q.ID, Always: true}))
			}
			return append(actions, command("Deny", "deny", arguments{Question: q.ID}))
		}
		markers = append(markers, m)
	}

	m := markerAt(line)
	m.actions, m.lenses, m.key = func() []protocol.Command { return s.taskActions(t) }, 3, fmt.Sprint(t.ID, t.concluded)
	switch {
	case !t.concluded && t.quick():
		return markers
	case len(markers) > 0: // the question says it all
	case !t.concluded:
		m.message = "Working: " + t.title
		if status.State == commands.JobWaiting {
			m.severity, m.message = protocol.DiagnosticSeverityWarning, "Waiting: "+t.title
		}
		if status.Progress != "" {
			m.message += " (" + oneLine(status.Progress, messageWidth) + ")"
		}
	case status.Err != nil:
		m.severity, m.message = protocol.DiagnosticSeverityError, capitalize(t.kind+" failed: "+clipLines(exactly(secret.Hide(status.Err.Error())), checkTail))
	default:
		if m.message = capitalize(t.message); len(t.warned()) > 0 {
			m.severity = protocol.DiagnosticSeverityWarning
		}
	}
	return append(markers, m)
}

func (s *server) taskActions(t *task) []protocol.Command {
	job := arguments{Job: t.ID}
	if !t.concluded {
		return []protocol.Command{command("Cancel: "+t.title, "cancel", job)}
	}
	var actions []protocol.Command
	if t.document != "" {
		actions = append(actions, command("Open the "+t.noun()+": "+t.title, "open", job))
	}
	actions = append(actions, t.next...)
	if !t.dismissed {
		actions = append(actions, command("Dismiss", "dismiss", job))
	}
	return actions
}

// noun says what a task's document is.
func (t *task) noun() string {
	switch {
	case t.plan:
		return "plan"
	case t.kind == "search":
		return "results"
	case t.kind == "fetch":
		return "page"
	case t.kind == "see":
		return "description"
	case t.kind == "stage":
		return "output"
	}
	return "answer"
}

func (s *server) proposalMarker(r *review, line int) marker {
	m := markerAt(line)
	m.message = "Proposal ready: " + oneLine(r.Summary, messageWidth) + " (" + r.tally() + ")"
	if r.Check != nil && r.Check.Outcome != proposal.Passed {
		m.severity = protocol.DiagnosticSeverityWarning
	}
	m.lenses, m.key = 3, fmt.Sprint(r.ID, r.Revision, r.tally())
	m.actions = func() []protocol.Command {
		return append([]protocol.Command{r.command("Review: "+oneLine(r.Summary, titleWidth), "review")}, s.wholeActions(r)...)
	}
	return m
}

// command returns a command on some hunks of this revision, or on all.
func (r *review) command(title, name string, hunks ...int) protocol.Command {
	return command(title, name, arguments{Proposal: r.ID, Revision: r.Revision, Hunks: hunks})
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
	if r.Check != nil && r.pending() {
		actions = append(actions, r.command("Run the check again", "check"))
	}
	for _, t := range slices.Backward(s.tasks) {
		if t.concluded && t.proposal == r.ID && t.document != "" {
			return append(actions, command("Open the "+t.noun()+": "+t.title, "open", arguments{Job: t.ID}))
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
	return min(first, d.lastLine()), min(last, d.lastLine())
}

// describe previews a pending hunk.
func (r *review) describe(h hunk) string {
	const most = 8
	head := fmt.Sprintf("Hunk %d of %d: %s", h.Number, len(r.hunks), oneLine(r.Summary, titleWidth))
	lines, file := r.lines[h.Number-1], r.Files[h.File]
	switch {
	case h.Conflict:
		return fmt.Sprintf("Hunk %d conflicts with what was changed here since: redo or reject it", h.Number)
	case h.kind == proposal.Move:
		return head + "\nmoves this file to " + file.Path
	case h.kind == proposal.Delete:
		return head + "\ndeletes this file"
	case len(lines.new) == 0 && len(lines.old) > 0:
		return head + "\nremoves " + commands.Count(len(lines.old), "line")
	case len(lines.new) == 0:
		return head
	}
	var preview []string
	for _, line := range lines.new[:min(len(lines.new), most+1)] {
		preview = append(preview, "+ "+oneLine(line, messageWidth))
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
		top.last, top.lenses, top.key = len(d.starts), 1, fmt.Sprint(r.Revision)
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

// maxDiagnostics bounds a file's diagnostics. Markers past it keep their actions.
const maxDiagnostics = 200

func (s *server) diagnosticsOf(path string, markers []marker) []protocol.Diagnostic {
	diagnostics := []protocol.Diagnostic{}
	for _, m := range markers {
		if m.describe != nil {
			m.message = m.describe()
		}
		if m.message == "" {
			continue
		}
		diagnostics = append(diagnostics, protocol.Diagnostic{
			Range: s.rangeOf(m, path), Severity: m.severity, Source: protocol.NewOptional(source), Message: protocol.String(m.message),
		})
		if len(diagnostics) == maxDiagnostics {
			break
		}
	}
	return diagnostics
}

// rangeOf returns the range at which a marker is shown.
func (s *server) rangeOf(m marker, path string) protocol.Range {
	d := s.documents[path]
	if d == nil && s.client.neovim {
		// A diagnostic past the end of a file fails Neovim's loading of it, and
		// :wa then skips that buffer. Only the first line is sure to be there.
		return wholeLines(0, 0)
	}
	if d == nil {
		return wholeLines(m.line, m.line)
	}
	r := d.lineRange(m.line)
	if m.column > 0 {
		characters := mapper{text: d.text, starts: d.starts, enc: utf32Columns, loneCR: d.loneCR}
		r.Start = d.position(characters.offset(protocol.Position{Line: r.Start.Line, Character: uint32(m.column)}))
	}
	return r
}

// lensKey changes when the lenses of markers do. It is nil if they have none.
func lensKey(markers []marker) (key []byte) {
	for _, m := range markers {
		if m.lenses > 0 {
			key = fmt.Append(key, m.line, m.key, ";")
		}
	}
	return key
}

func (s *server) codeLens(p *documentParams) ([]protocol.CodeLens, error) {
	path, _ := pathOf(p.TextDocument.URI)
	s.mu.Lock()
	defer s.mu.Unlock()
	lenses := []protocol.CodeLens{}
	for _, m := range s.markers(path) {
		if m.lenses == 0 || len(lenses) > 2*maxDiagnostics {
			continue
		}
		actions := m.actions()
		for _, action := range actions[:min(m.lenses, len(actions))] {
			lenses = append(lenses, protocol.CodeLens{Range: s.rangeOf(m, path), Command: action})
		}
	}
	return lenses, nil
}
