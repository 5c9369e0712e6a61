package review

import (
	"fmt"
	"strings"

	"pillion/cmd/internal/terminal"
	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// Heading names the current hunk's file.
func (r *Review) Heading(p terminal.Palette) string {
	return fileHeading(p, r.view, r.diff, r.current())
}

// Lines draws the current hunk.
func (r *Review) Lines(p terminal.Palette) []string { return diffLines(p, r.current()) }

func diffLines(p terminal.Palette, h proposal.DiffHunk) []string {
	return strings.Split(strings.TrimSuffix(p.Diff(h.Text), "\n"), "\n")
}

// Remarks draws what belongs under the current hunk: its errors, its state and the user's comment.
func (r *Review) Remarks(p terminal.Palette) []string {
	lines := remarks(p, r.view, r.status(r.at))
	if comment := r.Comment(); comment != "" {
		lines = append(lines, p.Cyan("Your comment: ")+terminal.OneLine(comment))
	}
	return lines
}

// Pending draws all of a proposal's pending hunks, each with its errors.
func Pending(p terminal.Palette, v *project.ProposalView) (lines []string) {
	diff := v.Diff()
	file := -1
	for _, number := range v.Numbers(proposal.Pending) {
		h := diff.Hunks[number-1]
		if h.File != file {
			lines = append(lines, fileHeading(p, v, diff, h))
			file = h.File
		}
		lines = append(lines, diffLines(p, h)...)
		lines = append(lines, remarks(p, v, v.Status.Hunks[number-1])...)
	}
	return lines
}

func remarks(p terminal.Palette, v *project.ProposalView, h proposal.HunkStatus) (lines []string) {
	if d := v.Overview(v.Status).Diagnostics; d != nil {
		for _, problem := range d.In(h.Number) {
			line := fmt.Sprintf("✗ line %d: %s", problem.Line, terminal.OneLine(problem.Message))
			if d.Stale {
				lines = append(lines, p.Yellow(line+" (stale)"))
			} else {
				lines = append(lines, p.Bold(p.Red(line)))
			}
		}
	}
	switch {
	case h.Conflict:
		lines = append(lines, p.Yellow("These lines have been edited since, so this hunk cannot be applied. A comment on it has it redone."))
	case h.State != proposal.Pending:
		lines = append(lines, p.Yellow("This hunk is "+string(h.State)+"."))
	}
	return lines
}

// fileHeading names a hunk's file, with what the diff says of it besides text:
// that it is new, deleted, renamed or changes mode.
func fileHeading(p terminal.Palette, v *project.ProposalView, diff proposal.Diff, h proposal.DiffHunk) string {
	var notes []string
	for _, line := range strings.SplitN(diff.Text, "\n", h.Line+2)[h.FileLine+1 : h.Line+1] {
		if strings.HasPrefix(line, "---") || strings.HasPrefix(line, "@@") || strings.HasPrefix(line, "# ") {
			break
		}
		notes = append(notes, line)
	}
	path := v.Status.Hunks[h.Number-1].Path
	return strings.TrimSpace(p.Bold(terminal.Visible(path)) + " " + p.Dim(terminal.Visible(strings.Join(notes, ", "))))
}

// Verdict draws what is known of a proposal.
func Verdict(p terminal.Palette, overview proposal.Overview) (lines []string) {
	paints := map[proposal.Tone]func(string) string{proposal.Good: p.Green, proposal.Doubtful: p.Yellow, proposal.Bad: p.Red}
	outputLines := 15
	if overview.Check != nil && overview.Check.Outcome == proposal.Passed {
		outputLines = 3
	}
	for _, note := range overview.Notes(outputLines) {
		line := terminal.Sanitize(note.Text)
		if note.Tone == proposal.Detail {
			lines = append(lines, p.Dim(line))
			continue
		}
		label, rest, _ := strings.Cut(line, ": ")
		lines = append(lines, paints[note.Tone](strings.ToLower(label)+":")+" "+rest)
	}
	return lines
}

// Evidence lists the pages that a proposal relies on, and its pictures.
func Evidence(p *proposal.Proposal) (lines []string) {
	add := func(format string, args ...any) {
		lines = append(lines, terminal.Sanitize(fmt.Sprintf(format, args...)))
	}
	for _, url := range p.Sources {
		add("source: %s", url)
	}
	for _, picture := range p.Pictures {
		if picture.Before != "" {
			add("%s before: %s", picture.Page, picture.Before)
		}
		add("%s after: %s", picture.Page, picture.After)
	}
	return lines
}
