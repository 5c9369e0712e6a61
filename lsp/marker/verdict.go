package marker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/commands/project"
	"pillion/engines/lspwire"
	"pillion/lsp/command"
	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/lsp/review"
	"pillion/workspace/proposal"
)

// A proposal's verdict, as markers.

// severityOf returns how a proposal as a whole is marked. It is never red, since the user's code is not at fault.
func severityOf(r *review.Review) protocol.DiagnosticSeverity {
	failed := r.Check != nil && r.Check.Outcome != proposal.Passed
	if errs, _ := errorsOf(r); failed || len(errs) > 0 || r.Incomplete != "" {
		return protocol.DiagnosticSeverityWarning
	}
	return protocol.DiagnosticSeverityInformation
}

// errorsOf returns the errors that a proposal adds, and whether they may no longer hold.
func errorsOf(r *review.Review) (errs []proposal.Problem, stale bool) {
	if d := cmp.Or(r.Status.Diagnostics, r.Diagnostics); d != nil {
		return d.Errors, d.Stale
	}
	return nil, false
}

func errorText(e proposal.Problem, stale bool) string {
	text := fmt.Sprintf("%s:%d: %s", e.Path, e.Line, label.Message(e.Message))
	if stale {
		text += " (stale)"
	}
	return text
}

// errorsOn returns a line for each error that is on a hunk.
func errorsOn(r *review.Review, hunk int) (lines []string) {
	errs, stale := errorsOf(r)
	for _, e := range errs {
		if e.Hunk == hunk {
			lines = append(lines, "adds an error: "+errorText(e, stale))
		}
	}
	return lines
}

// errorMarkers marks each new error in a review diff: on its line, or at the top if it is in no hunk.
func errorMarkers(r *review.Review, d *document.Document, headings []review.Heading) (markers []marker) {
	errs, stale := errorsOf(r)
	for _, e := range errs {
		m := markerAt(0)
		if i := slices.IndexFunc(headings, func(h review.Heading) bool { return h.Number == e.Hunk }); i >= 0 {
			m = markerAt(lineInHunk(d.Mapper, headings[i], e.Line))
		}
		m.severity, m.message = protocol.DiagnosticSeverityError, errorText(e, stale)
		if stale {
			m.severity = protocol.DiagnosticSeverityWarning
		}
		markers = append(markers, m)
	}
	return markers
}

// lineInHunk returns the line of a diff that adds a line of the new file, or else its hunk's heading.
func lineInHunk(m *lspwire.Mapper, h review.Heading, newLine int) int {
	var next int
	_, newSide, _ := strings.Cut(m.Line(h.Line), " +")
	if _, err := fmt.Sscanf(newSide, "%d", &next); err != nil {
		return h.Line
	}
	for n := h.Line + 1; n <= h.Last; n++ {
		line := m.Line(n)
		added := strings.HasPrefix(line, "+")
		if added && next == newLine {
			return n
		}
		if added || line == "" || line[0] == ' ' {
			next++
		}
	}
	return h.Line
}

// pictureActions open the pictures of the pages that a proposal changes.
func pictureActions(r *review.Review) (actions []protocol.Command) {
	for _, p := range r.Pictures {
		args := command.PictureArgs{HunkRef: project.HunkRef{ID: r.ID}, Page: p.Page}
		actions = append(actions, command.New("Look at "+label.Title(p.Page)+" after", "picture", args))
		if p.Before != "" {
			args.Before = true
			actions = append(actions, command.New("Look at "+label.Title(p.Page)+" before", "picture", args))
		}
	}
	return actions
}
