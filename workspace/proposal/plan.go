package proposal

import (
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// result is a file once some of its hunks have been switched.
type result struct {
	path    string
	content workspace.Content
	lines   []text.Line
	sites   []site
}

// merge switches the picked hunks to their After side, or back, and likewise
// the comment. It leaves alone a hunk that is in conflict.
func (v *view) merge(picked func(number int) bool, forward, comment bool) result {
	f := v.file
	r := result{path: v.now.Path, content: v.now.Content, sites: slices.Clone(f.sites)}
	side, path := f.Before, f.origin()
	if forward {
		side, path = f.After, f.Path
	}
	moves := func(i int) bool { return picked(f.Hunks[i].Number) && !v.hunks[i].Conflict }
	for i, h := range f.Hunks {
		if !moves(i) {
			continue
		}
		switch h.Kind {
		case Create, Delete:
			r.content = side
		case Move:
			r.path = path
		case Mode:
			r.content.Mode = side.Mode
		case Replace:
			r.content.Text, r.content.Encoding = side.Text, side.Encoding
		}
	}
	if v.lines == nil {
		return r
	}
	adapt := text.Adapter(v.expected, v.lines)
	readapt := adapt
	if !forward && f.snapshot.ending != "" {
		readapt = text.Adapter(f.snapshot.lines(), v.lines)
	}
	var switches []text.Site
	shift := 0
	for i, s := range f.sites {
		p := v.places[i]
		// A comment that the user removed is not for an undo to bring back.
		if p.Lost || s.Hunk == commentSite && p.Switched && !s.Applied {
			r.sites[i].Seen = -1
			continue
		}
		r.sites[i].Applied, r.sites[i].Seen = v.applied(i), v.frame.Lines+p.Line+shift
		if v.applied(i) != forward && (s.Hunk == commentSite && comment || s.Hunk != commentSite && moves(s.Hunk)) {
			change := v.wordings(i, p.Line, !forward)
			if forward || s.Endings == "" {
				change.Other = adapt(change.Other)
			} else {
				change.Other = readapt(withEndings(change.Other, s.Endings))
			}
			if r.sites[i].Endings = ""; forward {
				r.sites[i].Endings = endingsOf(v.lines[p.Line:p.End])
			}
			switches, shift = append(switches, change), shift+len(change.Other)-len(change.Have)
			r.sites[i].Applied = forward
		}
	}
	r.lines = text.Switch(v.lines, switches)
	r.content.Text = v.frame.Join(r.lines, f.Before.Text, f.After.Text)
	return r
}

func endingsOf(lines []text.Line) string {
	endings := make([]string, len(lines))
	for i, l := range lines {
		endings[i] = l.End
	}
	return strings.Join(endings, ",")
}

func withEndings(lines []text.Line, endings string) []text.Line {
	lines = slices.Clone(lines)
	for i := range lines {
		lines[i].End, endings, _ = strings.Cut(endings, ",")
	}
	return lines
}

// record notes in the file where r has left its sites.
func (v *view) record(r result) {
	if v.lines == nil {
		return
	}
	f := v.file
	f.sites, f.snapshot = r.sites, snapshot{}
	expected, _ := v.expect()
	switch {
	case slices.Equal(expected, r.lines):
	case len(r.lines) == 0:
		f.snapshot.ending = noLines
	case len(v.frame.Split(r.content.Text)) == len(r.lines): // unless a "\r" and a "\n" have fused
		f.snapshot = snapshot{r.content.Text, r.lines[len(r.lines)-1].End}
	}
}

// Draft returns a draft that holds the given hunks, or else every pending one,
// merged with the files as they are now. It leaves out the hunks that are in
// conflict, and returns their numbers.
func (p *Proposal) Draft(ws *workspace.Workspace, hunks ...int) (d *workspace.Draft, conflicts []int, err error) {
	chosen, err := p.chosen(hunks)
	if err != nil {
		return nil, nil, err
	}
	var changes []workspace.Change
	for i := range p.Files {
		v := p.Files[i].look(ws)
		picked := map[int]bool{}
		for _, h := range v.hunks {
			picked[h.Number] = chosen[h.Number] && h.State != Accepted || chosen == nil && h.State == Pending
			if picked[h.Number] && h.Conflict {
				conflicts = append(conflicts, h.Number)
			}
		}
		r := v.merge(func(n int) bool { return picked[n] }, true, false)
		c := workspace.Change{Path: r.path, Before: v.now.Content, After: r.content}
		if r.path != v.now.Path {
			c.From = v.now.Path
		}
		changes = append(changes, c)
	}
	d = ws.NewDraft()
	return d, conflicts, d.Absorb(changes)
}
