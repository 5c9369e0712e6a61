// Package proposal stores finished drafts and is the only way by which they
// reach the user's files.
//
// A proposal records, for each file, the content before and after and the
// sites at which they differ. Accepting and undoing both find those sites in
// the text as it is now and switch them. The state of a hunk is read from that
// text too; the record decides only where the text cannot.
package proposal

import (
	"fmt"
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
	// Recorded is the last decision. Store.Status and File.Locate give the state now.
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

func (s snapshot) lines() []text.Line {
	if s.ending == noLines {
		return []text.Line{}
	}
	lines := text.Split(s.text)
	lines[len(lines)-1].End = s.ending
	return lines
}

// hunkGap is the number of unchanged lines that separates two hunks.
const hunkGap = 3

// newFiles turns a draft into files with numbered hunks, or nil if it changes nothing.
func newFiles(d *workspace.Draft, comment *Comment) []File {
	changes := d.Changes()
	commented := ""
	if comment != nil {
		// The comment goes even if the model changed only other files.
		if f, err := d.Workspace().Read(comment.Path); err == nil {
			commented = f.Path
			if !slices.ContainsFunc(changes, func(c workspace.Change) bool { return c.Path == f.Path || c.From == f.Path }) {
				changes = append(changes, workspace.Change{Path: f.Path, Before: f.Content, After: f.Content})
			}
		}
	}
	var files []File
	for _, c := range changes {
		f := File{Path: c.Path, From: c.From, Kind: Edit, Before: c.Before, After: c.After}
		if f.origin() == commented {
			f.divide(comment)
		} else {
			f.divide(nil)
		}
		if len(f.Hunks) > 0 || len(f.sites) > 0 {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	number := 0
	for _, f := range files {
		for i := range f.Hunks {
			number++
			f.Hunks[i].Number, f.Hunks[i].Recorded = number, Pending
		}
	}
	if number == 0 {
		return nil
	}
	return files
}

// origin is the file's path before the proposal.
func (f *File) origin() string {
	if f.From != "" {
		return f.From
	}
	return f.Path
}

// divide sets the file's kind, hunks and sites.
func (f *File) divide(comment *Comment) {
	whole := Hunk{Kind: Replace, Added: lineCount(f.After), Removed: lineCount(f.Before)}
	switch {
	case !f.Before.Exists:
		f.Kind, whole.Kind = Create, Create
		f.Hunks = []Hunk{whole}
		return
	case !f.After.Exists:
		f.Kind, whole.Kind = Delete, Delete
		f.Hunks = []Hunk{whole}
		return
	case f.From != "":
		f.Kind, f.Hunks = Move, []Hunk{{Kind: Move}}
	}
	if f.Before.Mode != f.After.Mode {
		f.Hunks = append(f.Hunks, Hunk{Kind: Mode})
	}
	if !f.findSites(comment) && !sameBytes(f.Before, f.After) {
		f.Hunks = append(f.Hunks, whole)
	}
	end := -hunkGap
	for i, s := range f.sites {
		if s.Hunk == commentSite {
			continue
		}
		if s.A-end >= hunkGap {
			f.Hunks = append(f.Hunks, Hunk{Kind: Edit})
		}
		h := &f.Hunks[len(f.Hunks)-1]
		h.Added, h.Removed = h.Added+s.BEnd-s.B, h.Removed+s.AEnd-s.A
		f.sites[i].Hunk, end = len(f.Hunks)-1, s.AEnd
	}
}

// findSites reports whether switching lines can turn Before into After.
func (f *File) findSites(comment *Comment) bool {
	if f.Before.Binary() || f.Before.Encoding != f.After.Encoding {
		return false
	}
	var frame text.Frame
	if comment == nil {
		frame = text.NewFrame(f.Before.Text, f.After.Text)
	}
	before, after := frame.Split(f.Before.Text), frame.Split(f.After.Text)
	if removal, ok := comment.find(before); ok {
		f.sites, after = sitesAround(comment, removal, before, after)
	} else {
		for _, c := range text.DiffToMerge(before, after) {
			f.sites = append(f.sites, site{LineRange: c})
		}
	}
	switches := make([]text.Site, len(f.sites))
	for i, s := range f.sites {
		switches[i] = text.Site{Line: s.A, Have: before[s.A:s.AEnd], Other: after[s.B:s.BEnd]}
		f.sites[i].LineRange = s.Shifted(frame.Lines)
	}
	result := text.Join(text.Switch(before, switches))
	if result != text.Join(after) || len(text.Split(result)) != len(after) {
		f.sites = nil
		return false
	}
	if comment != nil {
		f.After.Text = result
	}
	return true
}

func lineCount(c workspace.Content) int {
	if c.Binary() || c.Text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text.LF(c.Text), "\n"), "\n") + 1
}

func sameBytes(a, b workspace.Content) bool {
	return a.Exists == b.Exists && a.Text == b.Text && a.Encoding == b.Encoding
}

// Hunks returns the number of hunks, which are numbered from 1 to it.
func (p *Proposal) Hunks() int {
	n := 0
	for _, f := range p.Files {
		n += len(f.Hunks)
	}
	return n
}

// chosen returns the given hunk numbers as a set, or nil for none.
func (p *Proposal) chosen(numbers []int) (map[int]bool, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	set, count := map[int]bool{}, p.Hunks()
	for _, n := range numbers {
		if n < 1 || n > count {
			return nil, fmt.Errorf("proposal %s has no hunk %d: its hunks are 1 to %d", p.ID, n, count)
		}
		set[n] = true
	}
	return set, nil
}
