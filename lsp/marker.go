package lsp

import (
	"fmt"
	"math"
	"slices"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/job"
	"pillion/engines/prose"
	"pillion/engines/secret"
)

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
		return s.reachable(at)
	}
	return place{path: s.active.path}
}

// reachable returns the nearest place that a cursor can be on, in a file that
// may have been reopened shorter.
func (s *server) reachable(at place) place {
	if d := s.documents[at.path]; d != nil {
		at.line = min(at.line, d.LastLine())
	}
	return at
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
			markers = append(markers, s.proposalMarker(r, s.reachable(*r.at).line))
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
		m.last, m.lenses, m.key = d.Lines(), 1, "plan"
		m.message = "Run this plan from the code actions, or add a \"pillion:\" line to revise it"
		m.actions = func() []protocol.Command {
			return []protocol.Command{commandOf(commands.RunPlan(d.about.Session), whereArgs{URI: string(d.uri)})}
		}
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
			actions := []protocol.Command{command("Approve: "+prose.Line(exactly(q.Detail), titleWidth), "approve", answerArgs{Question: q.ID})}
			if q.Always != "" {
				actions = append(actions, command("Always approve "+prose.Line(exactly(q.Always), titleWidth), "approve", answerArgs{Question: q.ID, Always: true}))
			}
			return append(actions, command("Deny", "deny", answerArgs{Question: q.ID}))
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
		if status.State == job.Waiting {
			m.severity, m.message = protocol.DiagnosticSeverityWarning, "Waiting: "+t.title
		}
		if status.Progress != "" {
			m.message += " (" + prose.Line(status.Progress, messageWidth) + ")"
		}
	case status.Err != nil:
		m.severity, m.message = protocol.DiagnosticSeverityError, capitalize(t.verb.Kind+" failed: "+clipLines(exactly(secret.Hide(status.Err.Error())), checkTail))
	default:
		if m.message = capitalize(t.Message); len(t.warned()) > 0 {
			m.severity = protocol.DiagnosticSeverityWarning
		}
	}
	return append(markers, m)
}

func (s *server) taskActions(t *task) []protocol.Command {
	args := jobArgs{Job: t.ID}
	if !t.concluded {
		return []protocol.Command{command("Cancel: "+t.title, "cancel", args)}
	}
	var actions []protocol.Command
	if t.document != "" {
		actions = append(actions, command("Open the "+t.Document.Noun+": "+t.title, "open", args))
	}
	actions = append(actions, t.next...)
	if !t.dismissed {
		actions = append(actions, command("Dismiss", "dismiss", args))
	}
	return actions
}
