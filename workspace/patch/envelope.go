package patch

import (
	"slices"
	"strings"
)

// envelope reads Codex's patch format.
type envelope struct{ *parser }

func isEnvelopeMarker(line string) bool {
	markers := []string{"Begin Patch", "End Patch", "End of File", "Add File:", "Update File:", "Delete File:", "Move to:"}
	rest, starred := strings.CutPrefix(strings.TrimSpace(line), "*** ")
	return starred && slices.ContainsFunc(markers, func(marker string) bool { return strings.HasPrefix(rest, marker) })
}

func (e envelope) isHeading(index int) bool {
	return isEnvelopeMarker(e.lines[index]) || strings.HasPrefix(e.lines[index], "@@")
}

func (e envelope) updating() bool { return e.file != nil && !e.file.Add && !e.file.Remove }

func (e envelope) read(line string) error {
	switch {
	case e.readMarker(line):
		return nil
	case e.file == nil || strings.HasPrefix(line, "***"):
		return e.refuse("expected *** Add File:, *** Update File: or *** Delete File:")
	case e.updating():
		return e.readUpdate(line)
	case e.file.Remove && line[0] == '-':
		return nil
	case e.hunk == nil || line[0] != '+':
		return e.refuse("each line of an added file must start with +, and a deleted one has none")
	}
	return e.readBody(line)
}

// readMarker takes a line that starts with "***", and reports whether it is one that may stand here.
func (e envelope) readMarker(line string) bool {
	marker, path, _ := strings.Cut(strings.TrimSpace(line), ":")
	path = strings.TrimSpace(path)
	switch {
	case marker == "*** Begin Patch", marker == "*** End Patch":
		e.file, e.hunk = nil, nil
	case marker == "*** Add File":
		e.startFile(File{Path: path, Add: true})
		e.startHunk()
	case marker == "*** Update File":
		e.startFile(File{Path: path})
	case marker == "*** Delete File":
		e.startFile(File{Path: path, Remove: true})
	case marker == "*** Move to" && e.updating() && path != "":
		e.file.MoveTo = path
	case marker == "*** End of File" && e.hunk != nil:
		e.hunk.atEnd = true
		e.hunk = nil
	default:
		return false
	}
	return true
}

// readUpdate takes a line of an "*** Update File" section.
func (e envelope) readUpdate(line string) error {
	switch {
	case strings.HasPrefix(line, "@@"):
		// Several "@@" lines in a row belong to one hunk.
		if e.hunk == nil || len(e.hunk.old)+len(e.hunk.new) > 0 {
			e.startHunk()
		}
		e.hunk.readHeading(line)
		if anchor := strings.Trim(line, "@ \t"); anchor != "" && !hasLineNumbers(line) {
			e.hunk.anchors = append(e.hunk.anchors, anchor)
		}
		return nil
	case strings.HasPrefix(line, `\ `) && e.hunk != nil:
		e.readNoNewline()
		return nil
	case e.hunk == nil:
		e.startHunk()
	}
	return e.readBody(line)
}

func hasLineNumbers(heading string) bool {
	var h hunk
	h.readHeading(heading)
	return h.numbered
}
