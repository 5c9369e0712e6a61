package review

import (
	"fmt"
	"slices"
	"strings"

	"pillion/commands/chat"
	"pillion/engines/lspwire"
	"pillion/lsp/document"
	"pillion/workspace/proposal"
)

// What the user writes in a review diff: changes to hunks, and comments on them.

// changesIn returns the lines that a review diff shows each hunk to remove and
// add, without the trailing space that an editor may trim.
func changesIn(m *lspwire.Mapper) map[int][]string {
	changes := map[int][]string{}
	for _, h := range Headings(m) {
		changes[h.Number] = []string{"@@"}
		for n := h.Line; n <= h.Last; n++ {
			if line := m.Line(n); strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") {
				changes[h.Number] = append(changes[h.Number], strings.TrimRight(line, " \t\r"))
			}
		}
	}
	return changes
}

// EditedIn returns the hunks that the user has rewritten or cut in a review diff.
func EditedIn(d *document.Document) (edited []int) {
	if d.Opened == d.Mapper {
		return nil
	}
	now := changesIn(d.Mapper)
	for number, was := range changesIn(d.Opened) {
		if !slices.Equal(was, now[number]) {
			edited = append(edited, number)
		}
	}
	slices.Sort(edited)
	return edited
}

// A HunkEdit is the new side that the user has given a hunk.
type HunkEdit struct {
	Hunk  int
	Lines []string
}

// EditsInDiff returns nothing unless the user has edited one of some hunks in an open diff. It then
// returns their edits to every hunk that is not accepted, since the diff will be replaced.
func (r *Review) EditsInDiff(open document.Snapshot, hunks []int) (edits []HunkEdit, err error) {
	for _, d := range open.ByPath {
		if d.Proposal() != r.ID || d.Meta.Revision != r.Revision {
			continue
		}
		edited := EditedIn(d)
		if !slices.ContainsFunc(edited, func(n int) bool { return slices.Contains(hunks, n) }) {
			continue
		}
		for _, shown := range r.diff.Hunks {
			state := r.Located[shown.Number-1].State
			matters := state == proposal.Pending || slices.Contains(hunks, shown.Number)
			if !matters || !slices.Contains(edited, shown.Number) {
				continue
			}
			lines, err := readEdit(d.Mapper, shown)
			if err != nil {
				return nil, err
			}
			edits = append(edits, HunkEdit{shown.Number, append([]string{}, lines...)})
		}
		return edits, nil
	}
	return nil, nil
}

// readEdit returns the new lines of a hunk as it now stands in a diff.
func readEdit(m *lspwire.Mapper, shown proposal.DiffHunk) ([]string, error) {
	headings := Headings(m)
	i := slices.IndexFunc(headings, func(h Heading) bool { return h.Number == shown.Number })
	if i < 0 {
		return nil, fmt.Errorf("the @@ line of hunk %d is gone from the diff: put it back, or reject the hunk", shown.Number)
	}
	var hunk strings.Builder
	for n := headings[i].Line; n <= min(headings[i].Last, m.LastLine()); n++ {
		line := m.Line(n)
		if strings.HasPrefix(line, "diff --git ") {
			break
		}
		if !strings.HasPrefix(line, commentPrefix) {
			hunk.WriteString(line + "\n")
		}
	}
	return shown.ReadEdit(hunk.String())
}

const commentPrefix = "pillion:"

// CommentsIn returns what the "pillion:" lines of a diff ask: of the whole proposal, and of single hunks.
func CommentsIn(m *lspwire.Mapper) (general []string, comments []chat.HunkComment) {
	headings := Headings(m)
	for n := range m.Lines() {
		comment, found := strings.CutPrefix(m.Line(n), commentPrefix)
		comment = strings.TrimSpace(comment)
		if !found || comment == "" {
			continue
		}
		if i := slices.IndexFunc(headings, func(h Heading) bool { return h.First <= n && n <= h.Last }); i >= 0 {
			comments = append(comments, chat.HunkComment{Hunk: headings[i].Number, Text: comment})
		} else {
			general = append(general, comment)
		}
	}
	return general, comments
}
