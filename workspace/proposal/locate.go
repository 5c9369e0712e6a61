package proposal

import (
	"cmp"
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// HunkStatus is a hunk as the files show it now.
type HunkStatus struct {
	Number int    `json:"number"`
	File   int    `json:"-"`    // index in Proposal.Files; zero from File.Locate
	Path   string `json:"path"` // where the file is now
	State  State  `json:"state"`
	// Conflict is set when the hunk's lines have been edited, so that it can be
	// neither accepted nor undone.
	Conflict bool `json:"conflict,omitempty"`
	// Unsaved is set when another process's editor has unsaved changes to the
	// file. State is then the recorded one.
	Unsaved bool `json:"unsaved,omitempty"`
	// Line and End are the lines that it covers now: [Line, End), from 0. They
	// are equal where lines are yet to be added, and zero for a whole file.
	Line int `json:"-"`
	End  int `json:"-"`
}

// Locate returns the status of the file's hunks, given that it holds the text
// now. It does no I/O and takes time in proportion to the text. Hunks that a
// text cannot speak for (move, mode, replace) have their recorded state.
func (f *File) Locate(now string) []HunkStatus {
	content := workspace.Content{Exists: true, Text: now, Encoding: f.Before.Encoding, Mode: f.Before.Mode}
	statuses := f.view(workspace.File{Path: f.recordedPath(), Content: content}).hunks
	for i, h := range f.Hunks {
		if h.Kind == Move || h.Kind == Mode || h.Kind == Replace {
			statuses[i].State, statuses[i].Conflict = h.Recorded, false
		}
	}
	return statuses
}

func (f *File) recordedPath() string {
	if f.Kind == Move && f.Hunks[0].Recorded != Accepted {
		return f.From
	}
	return f.Path
}

// view is a File laid over what its path holds now.
type view struct {
	file  *File
	now   workspace.File
	hunks []HunkStatus
	err   error // why now could not be read
	// unsaved is set when now is from the disk, but another editor has changes.
	unsaved bool

	frame                text.Frame // lines are those inside it, and are counted from there
	before, after, lines []text.Line
	expected             []text.Line  // Before with the applied sites switched
	places               []text.Place // of the sites, in lines
}

// look reads the file from the workspace.
func (f *File) look(ws *workspace.Workspace) *view {
	now, err := ws.Lookup(f.recordedPath())
	crowded := false
	if f.Kind == Move && err == nil {
		path := f.From
		if now.Path == f.From {
			path = f.Path
		}
		other, otherErr := ws.Lookup(path)
		// An editor may keep a buffer for a path whose file has moved away.
		onDisk := func(f workspace.File) bool { return f.Exists && !f.Ghost }
		if crowded = otherErr != nil || onDisk(other); !onDisk(now) && onDisk(other) {
			now, crowded = other, false
		}
	}
	if err == nil && now.Open && !now.Dirty {
		if now.Ghost && (f.Kind == Create || f.Kind == Delete) {
			now.Content = workspace.Content{}
		} else if slices.ContainsFunc(f.Hunks, func(h Hunk) bool { return h.Kind == Replace }) {
			now.Content, err = ws.OnDisk(now.Path) // a buffer does not show its bytes
		}
	}
	now.Path = cmp.Or(now.Path, f.recordedPath())
	v := f.view(now)
	for i, h := range f.Hunks {
		if err != nil || crowded && h.Kind == Move {
			v.hunks[i].State, v.hunks[i].Conflict = h.Recorded, true
		}
	}
	v.err = err
	return v
}

func (f *File) view(now workspace.File) *view {
	v := &view{file: f, now: now, hunks: make([]HunkStatus, len(f.Hunks))}
	// For each hunk, whether what is there reads as before it, and as after it.
	undone, done := make([]bool, len(f.Hunks)), make([]bool, len(f.Hunks))
	for i, h := range f.Hunks {
		v.hunks[i] = HunkStatus{Number: h.Number, Path: now.Path, Line: -1}
		switch h.Kind {
		case Create:
			// An editor's undo leaves the file, empty.
			done[i] = sameText(now.Content, f.After)
			undone[i] = !now.Exists || !done[i] && strings.Trim(now.Text, "\r\n") == ""
		case Delete:
			undone[i], done[i] = sameText(now.Content, f.Before), !now.Exists
		case Move:
			undone[i], done[i] = now.Exists && now.Path == f.From, now.Exists && now.Path == f.Path
		case Mode:
			undone[i], done[i] = now.Exists && now.Mode == f.Before.Mode, now.Exists && now.Mode == f.After.Mode
		case Replace:
			undone[i], done[i] = sameBytes(now.Content, f.Before), sameBytes(now.Content, f.After)
		default:
			undone[i], done[i] = true, true // until a site says otherwise
		}
	}
	v.track()
	for i, s := range f.sites {
		if s.Hunk == commentSite {
			continue
		}
		p, h := v.places[i], &v.hunks[s.Hunk]
		if h.Line < 0 {
			h.Line = v.frame.Lines + p.Line
		}
		h.End, h.Conflict = max(h.End, h.Line, v.frame.Lines+p.End), h.Conflict || p.Lost
		undone[s.Hunk] = undone[s.Hunk] && !p.Lost && !v.applied(i)
		done[s.Hunk] = done[s.Hunk] && !p.Lost && v.applied(i)
	}
	for i, h := range f.Hunks {
		status := &v.hunks[i]
		status.State, status.Line = h.Recorded, max(status.Line, 0)
		switch {
		case done[i]:
			status.State = Accepted
		case undone[i] && h.Recorded == Accepted:
			status.State = Pending
		case !undone[i] && h.Kind != Edit:
			status.Conflict = true
		}
	}
	return v
}

// sameText overlooks what an editor changes by itself: line endings and the final newline.
func sameText(a, b workspace.Content) bool {
	if !a.Exists || !b.Exists || a.Binary() || b.Binary() {
		return sameBytes(a, b)
	}
	return strings.TrimSuffix(text.LF(a.Text), "\n") == strings.TrimSuffix(text.LF(b.Text), "\n")
}

// applied reports whether site i now reads as After.
func (v *view) applied(i int) bool { return v.file.sites[i].Applied != v.places[i].Switched }

// wordings returns site i as it reads when it is applied or not, placed at line.
func (v *view) wordings(i, line int, applied bool) text.Site {
	s := v.file.sites[i].Shifted(-v.frame.Lines)
	before, after := v.before[s.A:s.AEnd], v.after[s.B:s.BEnd]
	if applied {
		return text.Site{Line: line, Have: after, Other: before}
	}
	return text.Site{Line: line, Have: before, Other: after}
}

// expect returns Before with the applied sites switched, and the sites in it.
func (v *view) expect() ([]text.Line, []text.Site) {
	var switches []text.Site
	sites := make([]text.Site, len(v.file.sites))
	shift := 0
	for i, s := range v.file.sites {
		s.LineRange = s.Shifted(-v.frame.Lines)
		sites[i] = v.wordings(i, s.A+shift, s.Applied)
		if s.Applied {
			switches = append(switches, v.wordings(i, s.A, false))
			shift += (s.BEnd - s.B) - (s.AEnd - s.A)
		}
	}
	if switches == nil {
		return v.before, sites
	}
	return text.Switch(v.before, switches), sites
}

// split cuts the texts into lines, within a frame if that holds every site.
func (v *view) split() {
	f := v.file
	if f.snapshot.ending == "" {
		v.frame = text.NewFrame(f.Before.Text, f.After.Text, v.now.Text)
	}
	v.before = v.frame.Split(f.Before.Text)
	if f.sites[0].A < v.frame.Lines || f.sites[len(f.sites)-1].AEnd > v.frame.Lines+len(v.before) {
		v.frame, v.before = text.Frame{}, text.Split(f.Before.Text)
	}
	v.after, v.lines = v.frame.Split(f.After.Text), v.frame.Split(v.now.Text)
}

// track finds the sites in the text as it is now.
func (v *view) track() {
	f := v.file
	if len(f.sites) == 0 {
		return
	}
	if !v.now.Exists || v.now.Binary() {
		v.places = slices.Repeat([]text.Place{{Lost: true}}, len(f.sites))
		return
	}
	v.split()
	var sites []text.Site
	v.expected, sites = v.expect()
	last := len(v.lines) - 1
	if f.snapshot.ending == "" {
		if len(v.lines) == len(v.expected) && slices.Equal(v.lines[:last], v.expected[:last]) {
			v.lines[last].End = v.expected[last].End
		}
		v.places = text.Track(v.expected, sites, v.lines)
		return
	}

	then := f.snapshot.lines()
	if v.now.Text == f.snapshot.text {
		v.lines = then
	} else if v.places = text.TrackExactly(v.expected, sites, v.lines); v.places != nil {
		return
	}
	var known []int
	var seen []text.Site
	for i, s := range f.sites {
		if s.Seen >= 0 {
			known, seen = append(known, i), append(seen, v.wordings(i, s.Seen, s.Applied))
		}
	}
	recent := text.Track(then, seen, v.lines)
	if len(known) == len(sites) {
		v.places = recent
		return
	}
	// A site that was in conflict then has no place in the snapshot.
	v.places = text.Track(v.expected, sites, v.lines)
	for k, i := range known {
		v.places[i] = recent[k]
	}
	// The places from the snapshot are surer, so the others must fit between them.
	limit := len(v.lines)
	for i, p := range slices.Backward(v.places) {
		if f.sites[i].Seen < 0 && p.End > limit {
			v.places[i].Lost, v.places[i].Switched = true, false
		} else if f.sites[i].Seen >= 0 && !p.Lost {
			limit = p.Line
		}
	}
	text.Untangle(v.places)
}
