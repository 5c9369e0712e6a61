package lsp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/uri"

	"pillion/engines/lspwire"
	"pillion/workspace/proposal"
)

// checkTail is how many lines of a failed check's output are shown.
const checkTail = 30

// writeDiff puts a proposal's review document on the shelf. It returns the
// path, and the line of the given hunk, or 0.
func (s *server) writeDiff(r *review, number int) (path string, line int, err error) {
	var head strings.Builder
	say := func(text string) {
		for line := range strings.SplitSeq(exactly(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")), "\n") {
			head.WriteString(strings.TrimRight("# "+line, " ") + "\n")
		}
	}
	for _, line := range r.Header(r.status) {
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
	say("To ask for changes, add a line that starts with \"pillion:\" and run its action.")
	head.WriteString("\n")

	if i := slices.IndexFunc(r.diff.Hunks, func(h proposal.DiffHunk) bool { return h.Number == number }); i >= 0 {
		line = strings.Count(head.String(), "\n") + r.diff.Hunks[i].Line
	}
	name := fmt.Sprintf("%s-r%d.diff", r.ID, r.Revision)
	path, err = s.shelf.put(name, head.String()+r.diff.Text, about{Root: r.ws.Abs("."), Proposal: r.ID, Revision: r.Revision})
	return path, line, err
}

// A heading is where a hunk stands in a review diff.
type heading struct {
	number      int
	line        int // its "@@" or "# hunk" line
	first, last int // the lines on which its actions are offered
}

// hunkHeadings finds the hunks in the text as it is now, since the user may
// have added lines. The caller holds s.mu.
func (d *document) hunkHeadings() []heading {
	if d.headingsOf != d.Mapper {
		d.headings, d.headingsOf = headingsIn(d.Mapper), d.Mapper
	}
	return d.headings
}

func headingsIn(m *lspwire.Mapper) (headings []heading) {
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
		h := heading{number: number, line: n, first: n, last: m.Lines()}
		if file >= 0 && line[0] == '@' {
			h.first = file
		}
		if file = -1; len(headings) > 0 {
			headings[len(headings)-1].last = h.first - 1
		}
		headings = append(headings, h)
	}
	return headings
}

// changesIn returns the lines that a review diff shows each hunk to remove and
// add, without the trailing space that an editor may trim.
func changesIn(m *lspwire.Mapper) map[int][]string {
	changes := map[int][]string{}
	for _, h := range headingsIn(m) {
		changes[h.number] = []string{"@@"}
		for n := h.line; n <= h.last; n++ {
			if line := m.Line(n); strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") {
				changes[h.number] = append(changes[h.number], strings.TrimRight(line, " \t\r"))
			}
		}
	}
	return changes
}

// editedInDiff returns those of some hunks that the user has rewritten or cut
// in an open diff. Accepting them would give other text than the user sees.
// The caller holds s.mu.
func (s *server) editedInDiff(r *review, hunks []int) []int {
	for _, d := range s.documents {
		if d.about == nil || d.about.Proposal != r.ID || d.about.Revision != r.Revision || d.opened == d.Mapper {
			continue
		}
		was, now := changesIn(d.opened), changesIn(d.Mapper)
		if edited := slices.DeleteFunc(slices.Clone(hunks), func(n int) bool { return slices.Equal(was[n], now[n]) }); len(edited) > 0 {
			return edited
		}
	}
	return nil
}
