package terminal

import (
	"context"
	"fmt"
	"strings"

	"pillion/workspace/proposal"
)

// Verdict is the hunks that a review decided on. The others stay pending.
type Verdict struct{ Accept, Reject []int }

// Review shows hunks of a diff one at a time and collects the user's verdict.
// It changes nothing itself.
func (c *Console) Review(ctx context.Context, diff proposal.Diff, hunks []proposal.HunkStatus) (Verdict, error) {
	chosen := make([]proposal.State, len(hunks))
	lines := strings.SplitAfter(diff.Text, "\n")
	for i := 0; i < len(hunks); {
		h := hunks[i]
		at := diff.Hunks[h.Number-1]
		fmt.Fprintln(c.Out)
		if i == 0 || hunks[i-1].File != h.File {
			fmt.Fprintln(c.Out, c.fileHeading(lines[at.FileLine:], h.Path))
		}
		fmt.Fprint(c.Out, c.Diff(at.Text))
		if h.Conflict {
			fmt.Fprintln(c.Out, c.Yellow("These lines have been edited since, so this hunk cannot be applied; `pillion proposal refine` redoes it."))
		}

		key, err := c.Choose(ctx, fmt.Sprintf("Apply %d/%d?", i+1, len(hunks)), reviewOptions(hunks, i)...)
		if err != nil {
			return Verdict{}, err
		}
		if key == 'b' {
			i--
			continue
		}
		state, end := decisionOf(key, hunks, i)
		for ; i < end; i++ {
			chosen[i] = state
			if state == proposal.Accepted && hunks[i].Conflict {
				chosen[i] = proposal.Pending // or it would hold back the others
			}
		}
	}

	var v Verdict
	for i, state := range chosen {
		switch state {
		case proposal.Accepted:
			v.Accept = append(v.Accept, hunks[i].Number)
		case proposal.Rejected:
			v.Reject = append(v.Reject, hunks[i].Number)
		}
	}
	return v, nil
}

// decisionOf returns the state that key gives to hunks[i:end].
func decisionOf(key byte, hunks []proposal.HunkStatus, i int) (state proposal.State, end int) {
	end = i + 1
	switch key {
	case 'f', 'x':
		for end < len(hunks) && hunks[end].File == hunks[i].File {
			end++
		}
	case 'a', 'd', 'q':
		end = len(hunks)
	}
	switch key {
	case 'y', 'f', 'a':
		return proposal.Accepted, end
	case 'n', 'x', 'd':
		return proposal.Rejected, end
	}
	return proposal.Pending, end
}

// reviewOptions offers only the keys that make a difference at hunk i.
func reviewOptions(hunks []proposal.HunkStatus, i int) []Option {
	options := []Option{{'y', "yes"}, {'n', "no"}, {'s', "skip"}}
	if hunks[i].Conflict {
		options = options[1:]
	}
	if i+1 < len(hunks) {
		if hunks[i+1].File == hunks[i].File {
			options = append(options, Option{'f', "yes to file"}, Option{'x', "no to file"})
		}
		options = append(options, Option{'a', "yes to all"}, Option{'d', "no to all"})
	}
	if i > 0 {
		options = append(options, Option{'b', "back"})
	}
	return append(options, Option{'q', "quit"})
}

// fileHeading names a file, with what its part of the diff says besides text:
// that it is new, deleted, renamed or changes mode.
func (c *Console) fileHeading(lines []string, path string) string {
	var notes []string
	for _, line := range lines[1:] {
		if strings.HasPrefix(line, "---") || strings.HasPrefix(line, "@@") || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "diff ") {
			break
		}
		notes = append(notes, strings.TrimSpace(line))
	}
	return strings.TrimSpace(c.Bold(Visible(path)) + " " + c.Dim(Visible(strings.Join(notes, ", "))))
}
