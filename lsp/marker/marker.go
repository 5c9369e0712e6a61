// Package marker works out what the user sees and can do in a file: its diagnostics, code
// lenses and code actions. They are functions of a [Scene], so it has no state and no lock.
package marker

import (
	"math"
	"slices"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/config"
	"pillion/lsp/client"
	"pillion/lsp/command"
	"pillion/lsp/document"
	"pillion/lsp/review"
	"pillion/lsp/task"
)

// A Scene is all that markers are made from, at one moment.
type Scene struct {
	Client    *client.Client
	Documents document.Snapshot
	Reviews   review.List
	Tasks     []*task.Task
	Problems  map[string][]config.Problem // the mistakes in open settings files, by path
}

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

// Paths returns the files that may have markers.
func (s *Scene) Paths() map[string]bool {
	paths := map[string]bool{}
	for _, t := range s.Tasks {
		paths[s.shownAt(t.At.Place()).Path] = true
	}
	for _, r := range s.Reviews {
		paths[r.At.Place().Path] = true
		for path := range r.ByPath {
			paths[path] = true
		}
	}
	for path, d := range s.Documents.ByPath {
		if d.Meta != nil || len(s.Problems[path]) > 0 {
			paths[path] = true
		}
	}
	delete(paths, "")
	return paths
}

// shownAt returns where something is shown: at its own place while that is
// open, and otherwise at the top of the last active buffer.
func (s *Scene) shownAt(at document.Place) document.Place {
	if s.Documents.ByPath[at.Path] != nil || s.Documents.Active.Path == "" {
		return s.reachable(at)
	}
	return document.Place{Path: s.Documents.Active.Path}
}

// reachable returns the nearest place that a cursor can be on, in a file that
// may have been reopened shorter.
func (s *Scene) reachable(at document.Place) document.Place {
	if d := s.Documents.ByPath[at.Path]; d != nil {
		at.Line = min(at.Line, d.LastLine())
	}
	return at
}

// markers returns the markers of a file, the most pressing first.
func (s *Scene) markers(path string) []marker { return s.markersOn(path, 0, math.MaxInt) }

// markersOn returns those that offer their actions on some line from first through last.
func (s *Scene) markersOn(path string, first, last int) (markers []marker) {
	d := s.Documents.ByPath[path]
	if d.IsChat() { // its text tells of them
		return nil
	}
	for _, t := range slices.Backward(s.Tasks) {
		if t.Dismissed {
			continue
		}
		if at := s.shownAt(t.At.Place()); at.Path == path && first <= at.Line && at.Line <= last {
			markers = append(markers, s.taskMarkers(t, at.Line)...)
		}
	}
	for _, r := range slices.Backward(s.Reviews) {
		if r.At.Place().Path == path && r.Pending() && d.Proposal() != r.ID {
			markers = append(markers, s.proposalMarker(r, s.reachable(r.At.Place()).Line))
		}
		markers = s.appendSourceMarkers(markers, r, path, first, last)
	}
	switch {
	case d == nil:
	case d.Meta == nil:
		markers = append(markers, problemMarkers(s.Problems[path])...)
	case d.Meta.Proposal != "":
		markers = append(markers, s.diffMarkers(d)...)
	case d.Meta.Plan:
		m := markerAt(0)
		m.last, m.lenses, m.key = d.Lines(), 1, "plan"
		m.message = "Run this plan from the code actions, or add a \"pillion:\" line to revise it"
		m.actions = func() []protocol.Command {
			return []protocol.Command{command.Of(commands.RunPlan(d.Meta.Session), command.Where{URI: string(d.URI)})}
		}
		markers = append(markers, m)
	}
	return slices.DeleteFunc(markers, func(m marker) bool { return m.last < first || last < m.first })
}

// problemMarkers marks each mistake from its column to the end of its line.
func problemMarkers(problems []config.Problem) (markers []marker) {
	for _, p := range problems {
		line := max(p.Line-1, 0)
		m := markerAt(line)
		m.column, m.severity, m.message = max(p.Column-1, 0), protocol.DiagnosticSeverityError, p.Message
		if p.Warning {
			m.severity = protocol.DiagnosticSeverityWarning
		}
		markers = append(markers, m)
	}
	return markers
}
