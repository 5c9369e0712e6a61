package chat

import (
	"fmt"
	"slices"

	"pillion/workspace"
	"pillion/workspace/proposal"
)

// The user can reject or edit a pending hunk while a turn builds on it. The turn's
// revision must not bring the old hunk back.

// followDecisions brings the draft in line with what the user has done to its base meanwhile.
func (t *turn) followDecisions() {
	if t.base == nil || t.isProposedEarly() || !t.changed() && t.early == nil {
		return // the base stays as the user has left it
	}
	if latest, err := t.Proposals.Find(t.Workspace, t.base.ID, proposal.Choice{}); err == nil {
		t.absorbDecisions(t.base, latest)
		t.base = latest
	}
}

// absorbDecisions changes the draft from holding the pending hunks of one state of a proposal to holding those of a later one.
func (t *turn) absorbDecisions(earlier, latest *proposal.Proposal) {
	rejected := func(p *proposal.Proposal) []int { return t.View(p).Numbers(proposal.Rejected) }
	if earlier.Revision == latest.Revision && slices.Equal(rejected(earlier), rejected(latest)) {
		return
	}
	changes, err := t.pendingDifference(earlier, latest)
	if err != nil {
		t.Warn("what you decided during this turn may be proposed again: " + err.Error())
	}
	for _, c := range changes {
		if t.draft.Absorb([]workspace.Change{c}) != nil {
			t.Warn(fmt.Sprintf("the agent has changed lines of %s that you rejected or edited meanwhile; its version is proposed", c.Path))
		}
	}
}

// pendingDifference returns the changes that lead from the files with one proposal's pending hunks to those with another's.
func (t *turn) pendingDifference(earlier, latest *proposal.Proposal) (changes []workspace.Change, err error) {
	was, _, err := earlier.Draft(t.Workspace)
	if err != nil {
		return nil, err
	}
	is, _, err := latest.Draft(t.Workspace)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, c := range slices.Concat(was.Changes(), is.Changes()) {
		paths = append(paths, c.Path, c.From)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if path == "" || was.Changed(path) && !t.draft.Changed(path) { // the agent has taken those edits back itself
			continue
		}
		before, err := was.Lookup(path)
		if err != nil {
			return nil, err
		}
		after, err := is.Lookup(path)
		if err != nil {
			return nil, err
		}
		if before.Content != after.Content {
			changes = append(changes, workspace.Change{Path: path, Before: before.Content, After: after.Content})
		}
	}
	return changes, nil
}
