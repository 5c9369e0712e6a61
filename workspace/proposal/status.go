package proposal

import (
	"path/filepath"

	"pillion/workspace"
)

// Status is a proposal as the files show it now.
type Status struct {
	// State is Pending while any hunk is, then Accepted if any hunk is.
	State State        `json:"state"`
	Hunks []HunkStatus `json:"hunks"` // hunk n is Hunks[n-1]
	// CheckStale is set when accepting the pending hunks would no longer give
	// the proposal's files the text that was checked.
	CheckStale bool `json:"checkStale,omitempty"`
	// Diagnostics are the proposal's, with Stale set by the same rule.
	Diagnostics *Diagnostics `json:"-"`
}

// Numbers returns the numbers of the hunks that are in a state.
func (s Status) Numbers(state State) []int {
	var numbers []int
	for _, h := range s.Hunks {
		if h.State == state {
			numbers = append(numbers, h.Number)
		}
	}
	return numbers
}

// Summarize returns the state of a proposal whose hunks are as given.
func Summarize(hunks []HunkStatus) State {
	state := Rejected
	for _, h := range hunks {
		if h.State == Pending {
			return Pending
		}
		if h.State == Accepted {
			state = Accepted
		}
	}
	return state
}

// Status reads the proposal's files and says where each hunk stands.
func (s *Store) Status(ws *workspace.Workspace, p *Proposal) Status {
	views := look(ws, p, s.dirtyElsewhere())
	hunks := hunksOf(views)
	status := Status{State: Summarize(hunks), Hunks: hunks}
	if p.Check != nil {
		status.CheckStale = p.isStale(views, func(f *File) string { return f.checked })
	}
	if p.Diagnostics != nil {
		status.Diagnostics = p.Diagnostics.withStale(p.isStale(views, func(f *File) string { return f.diagnosed }))
	}
	return status
}

// look lays each file of p over the workspace. The disk says nothing about a
// file in dirty, whose text is in some other editor.
func look(ws *workspace.Workspace, p *Proposal, dirty map[string]bool) []*view {
	views := make([]*view, len(p.Files))
	for i := range p.Files {
		f := &p.Files[i]
		v := f.look(ws)
		v.unsaved = !v.now.Open && dirty[filepath.Join(ws.Root(), v.now.Path)]
		for k := range v.hunks {
			h := &v.hunks[k]
			if h.File = i; v.unsaved {
				h.State, h.Conflict, h.Unsaved = f.Hunks[k].Recorded, false, true
			}
		}
		views[i] = v
	}
	return views
}

func hunksOf(views []*view) []HunkStatus {
	var hunks []HunkStatus
	for _, v := range views {
		hunks = append(hunks, v.hunks...)
	}
	return hunks
}
