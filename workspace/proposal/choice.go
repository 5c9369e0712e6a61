package proposal

import "pillion/workspace"

// Effect returns what the proposal does in all, if the given hunks join those
// that are accepted: a draft that leads from the files without any of its hunks
// to the files with both. It is for judging a choice, and cannot be proposed.
// A hunk that is in conflict stays as it is.
func (p *Proposal) Effect(ws *workspace.Workspace, hunks []int) (*workspace.Draft, error) {
	if err := p.Validate(Choice{Hunks: hunks}); err != nil {
		return nil, err
	}
	var changes []workspace.Change
	for _, l := range p.locate(ws, nil) {
		accepted, joining := hunkSet{}, hunkSet{}
		if len(hunks) > 0 {
			joining = l.toAccept(newHunkSet(hunks))
		}
		for _, h := range l.hunks {
			accepted[h.Number] = h.State == Accepted
		}
		without, with := l.merge(accepted, false, false), l.merge(joining, true, false)
		c := workspace.Change{Path: with.path, Before: without.content, After: with.content}
		if with.path != without.path {
			c.From = without.path
		}
		changes = append(changes, c)
	}
	d := ws.NewDraft()
	return d, d.Absorb(changes)
}

// Beyond returns the errors that other, which may be nil, does not have. It goes by
// file and message, since lines shift with the hunks that are chosen.
func (d *Diagnostics) Beyond(other *Diagnostics) []Problem {
	known := map[Problem]int{}
	if other != nil {
		for _, p := range other.Errors {
			known[Problem{Path: p.Path, Message: p.Message}]++
		}
	}
	var beyond []Problem
	for _, p := range d.Errors {
		key := Problem{Path: p.Path, Message: p.Message}
		known[key]--
		if known[key] < 0 {
			beyond = append(beyond, p)
		}
	}
	return beyond
}
