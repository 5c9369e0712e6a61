package proposal

import (
	"time"

	"pillion/workspace"
)

// Status is a proposal as the files show it now.
type Status struct {
	// State is Pending while any hunk is, then Accepted if any hunk is.
	State State        `json:"state"`
	Hunks []HunkStatus `json:"hunks"` // hunk n is Hunks[n-1]
	// CheckStale is set when accepting would no longer give the files that were
	// checked: the choice of hunks is another, or some file has changed since.
	CheckStale bool `json:"checkStale,omitempty"`
	// Diagnostics are the proposal's, with Stale set by the same rule. In a struct
	// that embeds both a Proposal and a Status, these are the ones that count.
	Diagnostics *Diagnostics `json:"diagnostics,omitempty"`
}

// HunkStatus is a hunk as the files show it now.
type HunkStatus struct {
	Number int    `json:"number"`
	File   int    `json:"-"`    // index in Proposal.Files
	Path   string `json:"path"` // where the file is now
	State  State  `json:"state"`
	// Conflict is set when the hunk's lines have been edited or their place is in
	// doubt, so that it can be neither accepted nor undone.
	Conflict bool `json:"conflict,omitempty"`
	// Unsaved is set when another process's editor has unsaved changes to the
	// file. State is then the recorded one.
	Unsaved bool `json:"unsaved,omitempty"`
	// Line and End are the lines that it covers now: [Line, End), from 0. They
	// are equal where lines are yet to be added, and zero for a whole file.
	Line int `json:"-"`
	End  int `json:"-"`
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

// Status reads the proposal's files and says where each hunk stands, and whether
// the verdict holds for accepting the given hunks, or else all that are pending.
//
// For a pending proposal with a verdict it also looks at the size and time of
// every file around it; of a large tree, a recent look is used again. So to
// learn that a verdict has gone stale, call it from time to time.
func (s *Store) Status(ws *workspace.Workspace, p *Proposal, hunks ...int) Status {
	if within, ok := p.Within(ws.Root()); ok {
		p = within
	}
	files := p.locate(ws, s.dirtyElsewhere())
	status := Status{Hunks: hunksOf(files)}
	status.State = Summarize(status.Hunks)
	if !p.HasVerdict() {
		return status
	}
	checkDiffers, diagnosticsDiffer := p.compareFiles(files, newHunkSet(hunks))
	undecided := status.State == Pending || len(hunks) > 0
	now := time.Now()
	if p.Check != nil {
		status.CheckStale = checkDiffers || undecided && s.treeDiffers(p, ws.Buffers(), p.checkTree, now)
	}
	if p.Diagnostics != nil {
		status.Diagnostics = p.Diagnostics.clone()
		status.Diagnostics.Stale = diagnosticsDiffer || undecided && s.treeDiffers(p, ws.Buffers(), p.diagnosticsTree, now)
	}
	return status
}

// HasVerdict reports whether p has a check or diagnostics, which can go stale.
func (p *Proposal) HasVerdict() bool { return p.Check != nil || p.Diagnostics != nil }

func hunksOf(files []*locatedFile) []HunkStatus {
	var hunks []HunkStatus
	for _, l := range files {
		hunks = append(hunks, l.hunks...)
	}
	return hunks
}
