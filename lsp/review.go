package lsp

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"pillion/engines/lspwire"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// A review is a stored proposal, laid over the files as they were a moment ago.
// The publisher makes them, and replaces one instead of changing it.
type review struct {
	*proposal.Proposal
	ws     *workspace.Workspace
	diff   proposal.Diff
	lines  []hunkLines // of hunk n at n-1
	status proposal.Status
	hunks  []hunk            // likewise
	byPath map[string][]hunk // by the absolute path at which the file is now
	stamps map[string]textStamp
	tests  string    // the command that could test it, if nothing has
	loaded time.Time // when its record last changed

	// at is where the proposal as a whole is marked, if anywhere. It is shared
	// by the review's successors and guarded by s.mu.
	at *place
}

type hunkLines struct{ old, new []string }

// A hunk is a hunk's status with its lines as the editor counts them.
type hunk struct {
	proposal.HunkStatus
	path string
	kind proposal.Kind
}

func (h hunk) state() string {
	if h.Conflict && h.State == proposal.Pending {
		return "conflict"
	}
	return string(h.State)
}

// A fileStamp changes when a file on disk does.
type fileStamp struct {
	exists         bool
	size, modified int64
	mode           os.FileMode
}

func stampOf(path string) fileStamp {
	info, err := os.Stat(path)
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{true, info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

// A textStamp changes when a file does, in the editor or on disk.
type textStamp struct {
	disk fileStamp
	bufferStamp
}

type bufferStamp struct {
	mapper        *lspwire.Mapper // nil if the file is not open
	version       int32
	moved         int
	dirty, unseen bool
}

// bufferStamp returns the stamp of path's buffer. The caller holds s.mu.
func (s *server) bufferStamp(path string) bufferStamp {
	if d := s.documents[path]; d != nil {
		return bufferStamp{mapper: d.Mapper, version: d.version, moved: d.moved, dirty: d.dirty}
	}
	_, unseen := s.unseen[path]
	return bufferStamp{unseen: unseen}
}

func (r *review) pending() bool { return r.status.State == proposal.Pending }

// numbers returns the hunks whose state, as hunk.state gives it, is among states.
func numbers(hunks []hunk, states ...string) (found []int) {
	for _, h := range hunks {
		if slices.Contains(states, h.state()) {
			found = append(found, h.Number)
		}
	}
	return found
}

// tally says in a few words how the proposal stands.
func (r *review) tally() string { return r.Overview(r.status).String() }

// reviewOf returns the review of a proposal, or nil. The caller holds s.mu.
func (s *server) reviewOf(id string) *review {
	for _, r := range s.reviews {
		if r.ID == id {
			return r
		}
	}
	return nil
}

// read fills in what depends on the proposal alone.
func (r *review) read() {
	r.diff, r.lines = r.Diff(), make([]hunkLines, r.Hunks())
	for _, h := range r.diff.Hunks {
		r.lines[h.Number-1] = hunkLines{h.Old, h.New}
	}
}

// locate returns r laid over the files as they are now, or r itself if none
// has changed. Without disk it takes files on disk to be as they were.
func (s *server) locate(r *review, disk bool) *review {
	stamps := make(map[string]textStamp, len(r.Files))
	for _, f := range r.Files {
		for _, rel := range []string{f.Path, f.From} {
			if rel == "" {
				continue
			}
			path := r.ws.Abs(rel)
			stamp, known := r.stamps[path]
			if disk || !known {
				stamp.disk = stampOf(path)
			}
			s.mu.Lock()
			stamp.bufferStamp = s.bufferStamp(path)
			s.mu.Unlock()
			stamps[path] = stamp
		}
	}
	// No stamp shows that another editor has discarded its unsaved changes.
	elsewhere := disk && slices.ContainsFunc(r.hunks, func(h hunk) bool { return h.Unsaved })
	unchanged := !elsewhere && maps.Equal(stamps, r.stamps)
	// Nor does any show that another file has changed, which makes a verdict stale.
	mayBeStale := disk && r.pending() && r.HasVerdict()
	if unchanged && !mayBeStale {
		return r
	}
	status := s.service.Proposals.Status(r.ws, r.Proposal)
	if unchanged && r.Overview(status).Verdict() == r.Overview(r.status).Verdict() {
		return r
	}

	next := *r
	next.stamps, next.status = stamps, status
	return &next
}

// arrange fills in the hunks of a review that has been located.
func (r *review) arrange() {
	if r.lines == nil {
		r.read()
	}
	r.hunks, r.byPath = make([]hunk, 0, len(r.status.Hunks)), map[string][]hunk{}
	for _, f := range r.Files {
		if len(f.Hunks) == 0 {
			continue
		}
		first := len(r.hunks)
		path := r.ws.Abs(r.status.Hunks[first].Path)
		editorLine := lineCounter(r.stamps[path].mapper)
		for _, stored := range f.Hunks {
			h := hunk{r.status.Hunks[stored.Number-1], path, stored.Kind}
			switch lines := r.lines[h.Number-1]; {
			case h.kind == proposal.Create && h.State == proposal.Accepted:
				h.End = len(lines.new)
			case h.kind == proposal.Delete && h.State != proposal.Accepted:
				h.End = len(lines.old)
			}
			h.Line, h.End = editorLine(h.Line), editorLine(h.End)
			r.hunks = append(r.hunks, h)
		}
		r.byPath[path] = r.hunks[first:len(r.hunks):len(r.hunks)]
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
