package proposal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// EditHunk gives a hunk that is not accepted other new lines, in place of its
// DiffHunk.New, as "e" does in git add -p. The choice names that one hunk. The
// result is the next revision, in which every hunk keeps its number, this one is
// pending, and the verdict is stale. No file changes.
func (s *Store) EditHunk(ctx context.Context, ws *workspace.Workspace, id string, c Choice, lines []string) (*Proposal, error) {
	if len(c.Hunks) != 1 {
		return nil, errors.New("name the one hunk that is to be edited")
	}
	number := c.Hunks[0]
	return s.update(ctx, ws, s.named(ws, id), c.Revision, func(p *Proposal) error {
		if err := p.Validate(c); err != nil {
			return err
		}
		status := hunksOf(p.locate(ws, s.dirtyElsewhere()))[number-1]
		if status.State == Accepted {
			return fmt.Errorf("hunk %d is accepted; edit the file, or undo the hunk first", number)
		}
		f := &p.Files[status.File]
		if err := f.editHunk(number-f.Hunks[0].Number, p.Diff(number).Hunks[0], lines, p.Comment); err != nil {
			return fmt.Errorf("hunk %d cannot be edited so: %w", number, err)
		}
		p.Revision++
		return s.save(p)
	})
}

// ReadEdit returns the new lines of a hunk whose Text the user has edited, for
// EditHunk. As in git, added lines may be changed, added or removed, and a
// removed line is kept by turning its "-" into a space.
func (h DiffHunk) ReadEdit(edited string) ([]string, error) {
	wantOld, _, _ := sides(h.Text)
	old, next, err := sides(edited)
	if err != nil {
		return nil, err
	}
	// An editor may trim the ends of lines, and blank lines at the end.
	alike := func(a, b string) bool { return strings.TrimRight(a, " \t") == strings.TrimRight(b, " \t") }
	for len(old) > len(wantOld) && len(next) > 0 && old[len(old)-1] == "" && next[len(next)-1] == "" {
		old, next = old[:len(old)-1], next[:len(next)-1]
	}
	for len(old) < len(wantOld) && alike(wantOld[len(old)], "") {
		old, next = append(old, ""), append(next, "")
	}
	if !slices.EqualFunc(old, wantOld, alike) {
		return nil, fmt.Errorf("in hunk %d, a line that starts with a space or - was changed; only those with + can be", h.Number)
	}
	above, below := wantOld[:h.context], wantOld[h.context+len(h.Old):]
	end := len(next) - len(below)
	if end < len(above) || !slices.EqualFunc(next[:len(above)], above, alike) || !slices.EqualFunc(next[end:], below, alike) {
		return nil, fmt.Errorf("the edit reaches into the lines around hunk %d; accept the hunk, and make that change in the file", h.Number)
	}
	return next[len(above):end], nil
}

// sides returns the lines before and after of one hunk of a unified diff.
func sides(hunk string) (old, next []string, err error) {
	for line := range strings.Lines(text.LF(hunk)) {
		line = strings.TrimSuffix(line, "\n")
		if line == "" {
			line = " "
		}
		switch line[0] {
		case '@', '#', '\\':
		case ' ':
			old, next = append(old, line[1:]), append(next, line[1:])
		case '-':
			old = append(old, line[1:])
		case '+':
			next = append(next, line[1:])
		default:
			return nil, nil, fmt.Errorf("the line %q starts with none of a space, + and -", text.Clip(line, 80))
		}
	}
	return old, next, nil
}

// editHunk puts lines in place of the new lines of the hunk with index i, which is shown as given.
func (f *File) editHunk(i int, shown DiffHunk, lines []string, comment *Comment) error {
	h := &f.Hunks[i]
	if h.Kind != Edit && (h.Kind != Create || f.After.Binary()) {
		return errors.New("only one that changes lines or creates a text file can")
	}
	// The file with this hunk alone, first as it is and then as it is to be.
	alone := f.After.Text
	if h.Kind == Edit {
		alone = text.Join(text.Switch(text.Split(f.Before.Text), f.groups([]int{i})[0]))
	}
	edited, err := spliceLines(alone, shown.start, len(shown.New), lines)
	if err != nil {
		return err
	}
	after := f.After
	after.Text = edited
	if err := errors.Join(after.CheckLimits(f.Path), workspace.CheckEncoding(f.Path, f.After, after)); err != nil {
		return err
	}
	h.Recorded = Pending
	if h.Kind == Create {
		f.After = after
		h.Added = lineCount(after)
		return nil
	}
	return f.replaceSites(i, shown.start, shown.start+len(shown.Old), text.Split(edited), comment)
}

// spliceLines replaces n lines of s, from index start on. The text keeps its line endings, and its final newline or lack of one.
func spliceLines(s string, start, n int, lines []string) (string, error) {
	plain := text.Valid(text.LF(s))
	all := strings.Split(strings.TrimSuffix(plain, "\n"), "\n")[:text.CountLines(plain)]
	all = slices.Replace(all, start, start+n, lines...)
	edited := strings.Join(all, "\n")
	if len(all) > 0 && (plain == "" || strings.HasSuffix(plain, "\n")) {
		edited += "\n"
	}
	if strings.Contains(edited, "\x00") {
		return "", errors.New("a NUL character would make the file binary")
	}
	return text.Restore(s, edited)
}

// replaceSites gives hunk i the sites that turn Before into edited. The two differ only in the lines [from, to) of Before.
func (f *File) replaceSites(i, from, to int, edited []text.Line, comment *Comment) error {
	before, after := text.Split(f.Before.Text), text.Split(f.After.Text)
	if to == lineCount(f.Before) {
		to = len(before) // the final newline may change too
	}
	// The other sites stay, but for that of the Comment if it lies among the hunk's lines.
	type wordedSite struct {
		site
		lines []text.Line // its wording in After
	}
	var sites []wordedSite
	var among *site
	for _, s := range f.sites {
		switch {
		case s.Hunk == commentSite && s.A < to && s.AEnd > from:
			among = &s
			from, to = min(from, s.A), max(to, s.AEnd)
		case s.Hunk != i:
			sites = append(sites, wordedSite{s, after[s.B:s.BEnd]})
		}
	}
	if among == nil {
		comment = nil
	}
	found, next := diffSites(before[from:to], edited[from:len(edited)-(len(before)-to)], to == len(before), comment)
	h := &f.Hunks[i]
	h.Added, h.Removed = 0, 0
	for _, s := range found {
		s.Seen = -1
		if s.Hunk == commentSite {
			s.Applied, s.Endings = among.Applied, among.Endings
		} else {
			s.Hunk = i
			h.Added += s.BEnd - s.B
			h.Removed += s.AEnd - s.A
		}
		lines := next[s.B:s.BEnd]
		s.LineRange = s.Shifted(from)
		sites = append(sites, wordedSite{s, lines})
	}
	if h.Added+h.Removed == 0 {
		return errors.New("it would change nothing; reject it instead")
	}

	slices.SortStableFunc(sites, func(a, b wordedSite) int { return (a.A + a.AEnd) - (b.A + b.AEnd) })
	f.sites = nil
	var switches []text.Site
	shift := 0
	for _, s := range sites {
		s.B = s.A + shift
		s.BEnd = s.B + len(s.lines)
		shift = s.BEnd - s.AEnd
		f.sites = append(f.sites, s.site)
		switches = append(switches, text.Site{Line: s.A, Have: before[s.A:s.AEnd], Other: s.lines})
	}
	f.After.Text = text.Join(text.Switch(before, switches))
	if !f.consistent() {
		return errors.New("its lines would run into those of another hunk")
	}
	return nil
}
