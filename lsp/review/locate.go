package review

import (
	"maps"
	"slices"
	"strings"

	"pillion/engines/lspwire"
	"pillion/lsp/document"
	"pillion/workspace/proposal"
)

// A textStamp changes when a file does, in the editor or on disk.
type textStamp struct {
	disk document.FileStamp

	mapper        *lspwire.Mapper // nil if the file is not open
	version       int32
	moves         int
	dirty, unseen bool
}

// stampsOf returns the stamps of a review's files. Without disk it takes files on disk to be as they were.
func (t *Tracker) stampsOf(r *Review, disk bool) map[string]textStamp {
	stamps := make(map[string]textStamp, len(r.Files))
	for _, f := range r.Files {
		for _, rel := range []string{f.Path, f.From} {
			if rel == "" {
				continue
			}
			path := r.Workspace.Abs(rel)
			was, known := r.stamps[path]
			stamp := textStamp{disk: was.disk, unseen: t.documents.Unseen(path)}
			if disk || !known {
				stamp.disk = document.StampOf(path)
			}
			if d := t.documents.Get(path); d != nil {
				stamp.mapper, stamp.version, stamp.moves, stamp.dirty = d.Mapper, d.Version, d.Moves, d.Dirty
			}
			stamps[path] = stamp
		}
	}
	return stamps
}

// locate returns r laid over the files as they are now, or r itself if none has changed.
func (t *Tracker) locate(r *Review, disk bool) *Review {
	stamps := t.stampsOf(r, disk)
	// No stamp shows that another editor has discarded its unsaved changes.
	elsewhere := disk && slices.ContainsFunc(r.Located, func(h Hunk) bool { return h.Unsaved })
	unchanged := !elsewhere && maps.Equal(stamps, r.stamps)
	// Nor does any show that another file has changed, which makes a verdict stale.
	mayBeStale := disk && r.Pending() && r.HasVerdict()
	if unchanged && !mayBeStale {
		return r
	}
	status := t.proposals.Status(r.Workspace, r.Proposal)
	if unchanged && r.Overview(status).Verdict() == r.Overview(r.Status).Verdict() {
		return r
	}

	next := *r
	next.stamps, next.Status = stamps, status
	next.Located = nil // until it is arranged
	return &next
}

// arrange fills in the hunks of a review that has been located.
func (r *Review) arrange() {
	if r.diff == nil {
		r.diff = new(r.Diff())
	}
	sides := make([]proposal.DiffHunk, r.Hunks())
	for _, h := range r.diff.Hunks {
		sides[h.Number-1] = h
	}
	r.Located, r.ByPath = make(Hunks, 0, len(r.Status.Hunks)), map[string]Hunks{}
	for _, f := range r.Files {
		if len(f.Hunks) == 0 {
			continue
		}
		first := len(r.Located)
		path := r.Workspace.Abs(r.Status.Hunks[first].Path)
		editorLine := lineCounter(r.stamps[path].mapper)
		for _, stored := range f.Hunks {
			i := stored.Number - 1
			h := Hunk{HunkStatus: r.Status.Hunks[i], AbsPath: path, Kind: stored.Kind, Old: sides[i].Old, New: sides[i].New}
			switch {
			case h.Kind == proposal.Create && h.State == proposal.Accepted:
				h.End = len(h.New)
			case h.Kind == proposal.Delete && h.State != proposal.Accepted:
				h.End = len(h.Old)
			}
			h.Line, h.End = editorLine(h.Line), editorLine(h.End)
			r.Located = append(r.Located, h)
		}
		r.ByPath[path] = r.Located[first:len(r.Located):len(r.Located)]
	}
}

// lineCounter converts a line of the merge's counting, in which a lone CR ends
// a line, to the editor's.
func lineCounter(m *lspwire.Mapper) func(int) int {
	if m == nil || m.LoneCR || !strings.Contains(m.Text, "\r") {
		return func(line int) int { return line }
	}
	merged := lspwire.NewMapper(m.Text, m.Encoding, true)
	return func(line int) int { return m.LineAt(merged.LineStart(line)) }
}
