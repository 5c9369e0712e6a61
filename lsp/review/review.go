// Package review lays stored proposals over the open documents, and writes and reads
// the diffs in which the user reviews them.
package review

import (
	"slices"
	"time"

	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// A Review is a stored proposal, laid over the files as they were a moment ago.
// It is replaced, never changed.
type Review struct {
	*proposal.Proposal
	Workspace *workspace.Workspace
	Status    proposal.Status
	Located   Hunks            // hunk n is at n-1
	ByPath    map[string]Hunks // by the absolute path at which the file is now
	Tests     string           // the command that could test it, if nothing has
	// At is where the proposal as a whole is marked, if anywhere. The review's successors share it.
	At *document.Anchor

	diff   *proposal.Diff
	stamps map[string]textStamp
	loaded time.Time // when its record last changed
}

// A Hunk is a hunk's status, with its lines as the editor counts them.
type Hunk struct {
	proposal.HunkStatus
	AbsPath  string
	Kind     proposal.Kind
	Old, New []string
}

// HunkState is a proposal.State, with conflicts set apart from the other pending hunks.
type HunkState string

// The states of a hunk.
const (
	Pending  = HunkState(proposal.Pending)
	Accepted = HunkState(proposal.Accepted)
	Rejected = HunkState(proposal.Rejected)
	Conflict = HunkState("conflict")
)

// Shown returns the state that the user is shown.
func (h Hunk) Shown() HunkState {
	if h.Conflict && h.State == proposal.Pending {
		return Conflict
	}
	return HunkState(h.State)
}

// Hunks are some hunks of one review, in order.
type Hunks []Hunk

// Numbers returns the numbers of the hunks that are shown in a state.
func (hunks Hunks) Numbers(state HunkState) (found []int) {
	for _, h := range hunks {
		if h.Shown() == state {
			found = append(found, h.Number)
		}
	}
	return found
}

// Pending reports whether any hunk is yet to be decided.
func (r *Review) Pending() bool { return r.Status.State == proposal.Pending }

// Tally says in a few words how the proposal stands.
func (r *Review) Tally() string { return r.Overview(r.Status).String() }

// Ready announces the proposal.
func (r *Review) Ready() string {
	return "proposal ready: " + label.Title(r.Summary) + " (" + r.Tally() + ")"
}

// Saved reports whether every accepted hunk is on disk.
func (r *Review) Saved() bool {
	return !slices.ContainsFunc(r.Located, func(h Hunk) bool {
		stamp := r.stamps[h.AbsPath]
		return h.State == proposal.Accepted && (stamp.dirty || stamp.unseen)
	})
}

// OnDisk reports whether one of the proposal's files exists on disk.
func (r *Review) OnDisk(path string) bool { return r.stamps[path].disk.Exists }

// VersionOf returns the version of the document over which a file's hunks were laid, or nil if it was not open.
func (r *Review) VersionOf(path string) *int32 {
	if stamp := r.stamps[path]; stamp.mapper != nil {
		return &stamp.version
	}
	return nil
}

// LinesIn returns the lines on which a hunk is marked, following what has been typed
// since it was located. d is its file, or nil if that is not open.
func (r *Review) LinesIn(d *document.Document, h Hunk) (first, last int) {
	first, last = h.Line, max(h.End-1, h.Line)
	if h.Kind != proposal.Edit {
		last = first // or the whole file would have a menu
	}
	if d == nil {
		return first, last
	}
	if stamp := r.stamps[h.AbsPath]; stamp.mapper != nil {
		first, last = d.Follow(first, stamp.moves), d.Follow(last, stamp.moves)
	}
	return min(first, d.LastLine()), min(last, d.LastLine())
}

// A List is the reviews at one moment, oldest first.
type List []*Review

// Get returns the review of a proposal, or nil.
func (l List) Get(id string) *Review {
	for _, r := range l {
		if r.ID == id {
			return r
		}
	}
	return nil
}

// PendingAt returns the reviews that have a pending hunk on some lines of a file.
// d is that file, or nil if it is not open.
func (l List) PendingAt(path string, d *document.Document, first, last int) (found List) {
	for _, r := range l {
		if slices.ContainsFunc(r.ByPath[path], func(h Hunk) bool {
			top, bottom := r.LinesIn(d, h)
			return h.State == proposal.Pending && top <= last && first <= bottom
		}) {
			found = append(found, r)
		}
	}
	return found
}
