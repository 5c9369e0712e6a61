package proposal

import (
	"slices"
	"strings"
	"time"

	"pillion/workspace"
	"pillion/workspace/text"
)

// Proposal is a stored set of changes. The store returns a new value for each
// step and never changes one that it has returned.
type Proposal struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"` // from 1
	Root     string `json:"root"`     // workspace.Workspace.Root
	Meta
	Created time.Time `json:"created"`
	Files   []File    `json:"files"` // by path

	madeIn string // the root under which it is stored, if that is a folder below Root
	// The files around the proposal as its Check and its Diagnostics found them, if known.
	checkTree, diagnosticsTree *treeStamp
}

// Meta is what a proposal's author says about it.
type Meta struct {
	Summary string   `json:"summary"`
	Session string   `json:"session,omitempty"`
	Sources []string `json:"sources,omitempty"` // URLs that informed it
	Comment *Comment `json:"comment,omitempty"`
	Check   *Check   `json:"check,omitempty"` // run on the draft that is being stored
	// Diagnostics were found in the draft that is being stored.
	Diagnostics *Diagnostics `json:"diagnostics,omitempty"`
	// Incomplete says why the proposal is only a part of what was meant: its turn was
	// cancelled or failed, or a change is missing. Storing adds the draft's Missing to it.
	Incomplete string `json:"incomplete,omitempty"`
	// Pictures show the pages that its author looked at.
	Pictures []Picture `json:"pictures,omitempty"`
	// Restorable is for Revise, and is not stored. Those of these hunks of the earlier
	// revision that are rejected are carried into the next, so that they can still be restored.
	Restorable []int `json:"-"`
}

// withMissing returns m with the parts that d lacks added to Incomplete.
func (m Meta) withMissing(d *workspace.Draft) Meta {
	for _, why := range d.Missing() {
		switch {
		case m.Incomplete == "":
			m.Incomplete = why
		case !strings.Contains(m.Incomplete, why):
			m.Incomplete += "; " + why
		}
	}
	return m
}

// Kind says what is done to a file, or by a hunk.
type Kind string

// A File or a FileOp has one of the first four kinds.
const (
	Create  Kind = "create"
	Edit    Kind = "edit"
	Move    Kind = "move"
	Delete  Kind = "delete"
	Mode    Kind = "mode"    // a hunk that changes permissions
	Replace Kind = "replace" // a hunk that swaps all the bytes: binary, or a new encoding or line ending
)

// State is where a hunk or a proposal stands.
type State string

// The states. An undone hunk is pending again.
const (
	Pending  State = "pending"
	Accepted State = "accepted"
	Rejected State = "rejected"
)

// File is the part of a proposal that concerns one file.
type File struct {
	Path string `json:"path"`           // relative to the root
	From string `json:"from,omitempty"` // the old path of a moved file
	Kind Kind   `json:"kind"`
	// Hunks is empty for a file that only loses the Comment.
	Hunks []Hunk `json:"hunks"`

	Before, After workspace.Content `json:"-"`

	sites     []site
	snapshot  snapshot
	made      string // the topmost folder that accepting created
	checked   string // fingerprint of what the Check ran on
	diagnosed string // likewise for the Diagnostics
}

// Hunk is what the user accepts or rejects as one.
type Hunk struct {
	Number int  `json:"number"` // from 1, across the proposal
	Kind   Kind `json:"kind"`
	// Recorded is the last decision. Store.Status gives the state now.
	Recorded   State     `json:"state"`
	AcceptedAt time.Time `json:"acceptedAt,omitzero"`
	Added      int       `json:"added"` // lines
	Removed    int       `json:"removed"`
}

// site is one run of changed lines: [A, AEnd) of Before and [B, BEnd) of After.
type site struct {
	text.LineRange
	Hunk    int  // index in File.Hunks, or commentSite
	Applied bool // when the file was last written
	Seen    int  // its line in the snapshot, or -1
	// Endings are those of the lines that accepting removed, joined by commas.
	// They need not be Before's, and undo restores them.
	Endings string
}

// commentSite marks the removal of the Comment, which belongs to no hunk.
const commentSite = -1

// snapshot is the text that the last accept or undo left, kept if it held work
// of the user's. Sites are then found from there, not all the way from Before.
type snapshot struct {
	text   string
	ending string // given to its last line; empty if there is no snapshot
}

// noLines is the ending of a snapshot from which every line was removed, even
// the empty last one that any text has.
const noLines = "none"

func (s snapshot) exists() bool { return s.ending != "" }

func (s snapshot) lines() []text.Line {
	if s.ending == noLines {
		return []text.Line{}
	}
	lines := text.Split(s.text)
	lines[len(lines)-1].End = s.ending
	return lines
}

// origin is the file's path before the proposal.
func (f *File) origin() string {
	if f.From != "" {
		return f.From
	}
	return f.Path
}

// Hunks returns the number of hunks, which are numbered from 1 to it.
func (p *Proposal) Hunks() int {
	n := 0
	for _, f := range p.Files {
		n += len(f.Hunks)
	}
	return n
}

func (p *Proposal) anyRecorded(state State) bool {
	return slices.ContainsFunc(p.Files, func(f File) bool {
		return slices.ContainsFunc(f.Hunks, func(h Hunk) bool { return h.Recorded == state })
	})
}
