package proposal

import (
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// hunkSet holds hunk numbers.
type hunkSet map[int]bool

// newHunkSet returns nil for no numbers.
func newHunkSet(numbers []int) hunkSet {
	if len(numbers) == 0 {
		return nil
	}
	set := hunkSet{}
	for _, n := range numbers {
		set[n] = true
	}
	return set
}

// toAccept returns the file's hunks that accepting the chosen ones would take. With nil those are the pending ones.
func (l *locatedFile) toAccept(chosen hunkSet) hunkSet {
	picked := hunkSet{}
	for _, h := range l.hunks {
		picked[h.Number] = chosen[h.Number] && h.State != Accepted || chosen == nil && h.State == Pending
	}
	return picked
}

// merged is a file once some of its hunks have been switched.
type merged struct {
	path    string
	content workspace.Content
	lines   []text.Line
	sites   []site
}

// merge switches the picked hunks to their After side if forward is set, and
// otherwise back; with withComment, the Comment too. It leaves alone a hunk
// that is in conflict.
func (l *locatedFile) merge(picked hunkSet, forward, withComment bool) merged {
	f := l.file
	m := merged{path: l.now.Path, content: l.now.Content, sites: slices.Clone(f.sites)}
	side, path := f.Before, f.origin()
	if forward {
		side, path = f.After, f.Path
	}
	switches := func(hunk int) bool {
		if hunk == commentSite {
			return withComment
		}
		return picked[f.Hunks[hunk].Number] && !l.hunks[hunk].Conflict
	}
	for i, h := range f.Hunks {
		if !switches(i) {
			continue
		}
		switch h.Kind {
		case Create, Delete:
			m.content = side
		case Move:
			m.path = path
		case Mode:
			m.content.Mode = side.Mode
		case Replace:
			m.content.Text, m.content.Encoding = side.Text, side.Encoding
		}
	}
	if l.lines != nil {
		m.lines = l.switchSites(m.sites, switches, forward)
		m.content.Text = text.Join(m.lines)
	}
	return m
}

// switchSites returns the file's lines with the sites of some hunks switched, and notes in sites where each is then.
func (l *locatedFile) switchSites(sites []site, switches func(hunk int) bool, forward bool) []text.Line {
	f := l.file
	fitEndings := text.Adapter(l.expected, l.lines)
	fitRecordedEndings := fitEndings
	if !forward && f.snapshot.exists() {
		fitRecordedEndings = text.Adapter(f.snapshot.lines(), l.lines)
	}
	var todo []text.Site
	shift := 0
	for i, s := range f.sites {
		place := l.places[i]
		// A comment that the user removed is not for an undo to bring back.
		removedByUser := s.Hunk == commentSite && place.Switched && !s.Applied
		if place.Lost || removedByUser {
			sites[i].Seen = -1
			continue
		}
		sites[i].Applied = l.applied(i)
		sites[i].Seen = place.Line + shift
		if l.applied(i) == forward || !switches(s.Hunk) {
			continue
		}
		change := l.wordings(i, place.Line, !forward)
		if forward || s.Endings == "" {
			change.Other = fitEndings(change.Other)
		} else {
			change.Other = fitRecordedEndings(withEndings(change.Other, s.Endings))
		}
		sites[i].Applied = forward
		sites[i].Endings = ""
		if forward {
			sites[i].Endings = endingsOf(l.lines[place.Line:place.End])
		}
		todo = append(todo, change)
		shift += len(change.Other) - len(change.Have)
	}
	return text.Switch(l.lines, todo)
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

// record notes in the file where m has left its sites, with a snapshot if m holds work of the user's.
func (l *locatedFile) record(m merged) {
	if l.lines == nil {
		return
	}
	f := l.file
	f.sites = m.sites
	f.snapshot = snapshot{}
	expected, _ := l.expect()
	switch {
	case slices.Equal(expected, m.lines):
	case len(m.lines) == 0:
		f.snapshot.ending = noLines
	case text.Endings(m.content.Text)+1 == len(m.lines): // unless a "\r" and a "\n" have fused
		f.snapshot = snapshot{m.content.Text, m.lines[len(m.lines)-1].End}
	}
}

// Draft returns a draft that holds the given hunks, or else every pending one,
// merged with the files as they are now. It leaves out the hunks that are in
// conflict, and returns their numbers.
func (p *Proposal) Draft(ws *workspace.Workspace, hunks ...int) (d *workspace.Draft, conflicts []int, err error) {
	p, err = p.in(ws)
	if err != nil {
		return nil, nil, err
	}
	if err := p.Validate(Choice{Hunks: hunks}); err != nil {
		return nil, nil, err
	}
	chosen := newHunkSet(hunks)
	var changes []workspace.Change
	for _, l := range p.locate(ws, nil) {
		picked := l.toAccept(chosen)
		for _, h := range l.hunks {
			if picked[h.Number] && h.Conflict {
				conflicts = append(conflicts, h.Number)
			}
		}
		m := l.merge(picked, true, false)
		c := workspace.Change{Path: m.path, Before: l.now.Content, After: m.content}
		if m.path != l.now.Path {
			c.From = l.now.Path
		}
		changes = append(changes, c)
	}
	d = ws.NewDraft()
	return d, conflicts, d.Absorb(changes)
}
