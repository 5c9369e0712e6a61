package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/uri"

	"pillion/engines/lspwire"
	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/workspace/proposal"
)

// WriteDiff puts a proposal's review document on the shelf. It returns the
// path, and the line of the given hunk, or 0.
func (r *Review) WriteDiff(shelf document.Shelf, number int) (path string, line int, err error) {
	var head strings.Builder
	say := func(text string) {
		for line := range strings.SplitSeq(label.EscapeInvisible(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")), "\n") {
			head.WriteString(strings.TrimRight("# "+line, " ") + "\n")
		}
	}
	for _, line := range r.Header(r.Status) {
		say(line)
	}
	for _, picture := range r.Pictures {
		if picture.Before != "" {
			say(picture.Page + " before: " + string(uri.File(picture.Before)))
		}
		say(picture.Page + " after: " + string(uri.File(picture.After)))
	}
	say("")
	say("Use code actions to accept, reject or undo a hunk, a file or all of it.")
	say("To change a hunk yourself, edit its + lines and accept it.")
	say("To ask for changes, add lines that start with \"pillion:\" and run their action.")
	head.WriteString("\n")

	if i := slices.IndexFunc(r.diff.Hunks, func(h proposal.DiffHunk) bool { return h.Number == number }); i >= 0 {
		line = strings.Count(head.String(), "\n") + r.diff.Hunks[i].Line
	}
	meta := document.Meta{Root: r.Workspace.Abs("."), Proposal: r.ID, Revision: r.Revision}
	name := fmt.Sprintf("%s-r%d.diff", r.ID, r.Revision)
	path, err = shelf.Put(name, head.String()+r.diff.Text, meta)
	return path, line, err
}

// A Heading is where a hunk stands in a review diff.
type Heading struct {
	Number      int
	Line        int // its "@@" or "# hunk" line
	First, Last int // the lines on which its actions are offered
}

// Headings finds the hunks in a diff as it is now, since the user may have added lines.
func Headings(m *lspwire.Mapper) (headings []Heading) {
	body, file := false, -1 // file is the first line of a file's heading that no hunk has yet followed
	for n := range m.Lines() {
		line, digits := m.Line(n), ""
		switch {
		case !body:
			body = line == "" // the summary above could hold anything
		case strings.HasPrefix(line, "diff --git "):
			file = n
		case strings.HasPrefix(line, "@@ "):
			_, digits, _ = strings.Cut(line, " @@ hunk ")
		case strings.HasPrefix(line, "# hunk "):
			digits, _, _ = strings.Cut(line[len("# hunk "):], ":")
		}
		number, err := strconv.Atoi(digits)
		if err != nil {
			continue
		}
		h := Heading{Number: number, Line: n, First: n, Last: m.Lines()}
		if file >= 0 && line[0] == '@' {
			h.First = file
		}
		file = -1
		if len(headings) > 0 {
			headings[len(headings)-1].Last = h.First - 1
		}
		headings = append(headings, h)
	}
	return headings
}
