package proposal

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// locatedFile is a File laid over what its path holds now.
type locatedFile struct {
	file  *File
	now   workspace.File
	hunks []HunkStatus
	err   error // why now could not be read
	// unsaved is set when now is from the disk, but another editor has changes.
	unsaved bool

	before, after, lines []text.Line  // the texts of Before, After and now; nil without sites
	expected             []text.Line  // Before with the applied sites switched
	places               []text.Place // of the sites, in lines
}

// locate lays each file of p over the workspace. The disk says nothing about a
// file in dirty, whose text is in some other editor.
func (p *Proposal) locate(ws *workspace.Workspace, dirty map[string]bool) []*locatedFile {
	files := make([]*locatedFile, len(p.Files))
	for i := range p.Files {
		l := p.Files[i].locate(ws)
		l.unsaved = !l.now.Open && dirty[filepath.Join(ws.Root(), l.now.Path)]
		for k := range l.hunks {
			h := &l.hunks[k]
			h.File = i
			if l.unsaved {
				h.State = l.file.Hunks[k].Recorded
				h.Conflict = false
				h.Unsaved = true
			}
		}
		files[i] = l
	}
	return files
}

// locate reads the file from the workspace, and lays f over it.
func (f *File) locate(ws *workspace.Workspace) *locatedFile {
	now, err := ws.Lookup(f.recordedPath())
	bothExist := false
	if f.Kind == Move && err == nil {
		now, bothExist = f.followMove(ws, now)
	}
	if err == nil && now.Open && !now.Dirty {
		switch {
		case now.Ghost && (f.Kind == Create || f.Kind == Delete):
			now.Content = workspace.Content{}
		case slices.ContainsFunc(f.Hunks, func(h Hunk) bool { return h.Kind == Replace }):
			now.Content, err = ws.OnDisk(now.Path) // a buffer does not show its bytes
		}
	}
	now.Path = cmp.Or(now.Path, f.recordedPath())
	l := f.layOver(now)
	l.err = err
	for i, h := range f.Hunks {
		if err != nil || bothExist && h.Kind == Move {
			l.hunks[i].State = h.Recorded
			l.hunks[i].Conflict = true
		}
	}
	return l
}

// recordedPath returns where the file is by the record.
func (f *File) recordedPath() string {
	if f.Kind == Move && f.Hunks[0].Recorded != Accepted {
		return f.From
	}
	return f.Path
}

// followMove returns the file from whichever of its two paths holds it, given what the recorded one does.
func (f *File) followMove(ws *workspace.Workspace, recorded workspace.File) (now workspace.File, bothExist bool) {
	otherPath := f.From
	if recorded.Path == f.From {
		otherPath = f.Path
	}
	other, err := ws.Lookup(otherPath)
	// An editor may keep a buffer for a path whose file has moved away.
	onDisk := func(f workspace.File) bool { return f.Exists && !f.Ghost }
	if !onDisk(recorded) && onDisk(other) {
		return other, false
	}
	return recorded, err != nil || onDisk(other)
}

// reading says whether a hunk's place reads as before the hunk, and as after it.
type reading struct{ before, after bool }

// layOver finds the state of each hunk in the given content. It does no I/O.
func (f *File) layOver(now workspace.File) *locatedFile {
	l := &locatedFile{file: f, now: now, hunks: make([]HunkStatus, len(f.Hunks))}
	readings := make([]reading, len(f.Hunks))
	for i, h := range f.Hunks {
		l.hunks[i] = HunkStatus{Number: h.Number, Path: now.Path, State: h.Recorded, Line: -1}
		readings[i] = f.read(h.Kind, now)
	}
	l.track()
	for i, s := range f.sites {
		if s.Hunk == commentSite {
			continue
		}
		place, status, r := l.places[i], &l.hunks[s.Hunk], &readings[s.Hunk]
		if status.Line < 0 {
			status.Line = place.Line
		}
		status.End = max(status.End, status.Line, place.End)
		status.Conflict = status.Conflict || place.Lost
		r.before = r.before && !place.Lost && !l.applied(i)
		r.after = r.after && !place.Lost && l.applied(i)
	}
	for i, h := range f.Hunks {
		status := &l.hunks[i]
		status.Line = max(status.Line, 0)
		switch r := readings[i]; {
		case r.after:
			status.State = Accepted
		case r.before && h.Recorded == Accepted:
			status.State = Pending
		case !r.before && h.Kind != Edit:
			status.Conflict = true
		}
	}
	return l
}

// read returns the reading of a hunk that is about the whole file.
func (f *File) read(kind Kind, now workspace.File) reading {
	switch kind {
	case Create:
		created := sameText(now.Content, f.After)
		emptied := !created && strings.Trim(now.Text, "\r\n") == "" // as an editor's undo leaves it
		return reading{!now.Exists || emptied, created}
	case Delete:
		return reading{sameText(now.Content, f.Before), !now.Exists}
	case Move:
		return reading{now.Exists && now.Path == f.From, now.Exists && now.Path == f.Path}
	case Mode:
		return reading{now.Exists && now.Mode == f.Before.Mode, now.Exists && now.Mode == f.After.Mode}
	case Replace:
		return reading{now.SameBytes(f.Before), now.SameBytes(f.After)}
	}
	return reading{true, true} // until one of its sites says otherwise
}

// sameText compares two contents but for what an editor changes by itself: line endings and the final newline.
func sameText(a, b workspace.Content) bool {
	if !a.Exists || !b.Exists || a.Binary() || b.Binary() {
		return a.SameBytes(b)
	}
	return text.Canonical(a.Text) == text.Canonical(b.Text)
}

// applied reports whether site i now reads as After.
func (l *locatedFile) applied(i int) bool { return l.file.sites[i].Applied != l.places[i].Switched }

// wordings returns site i as it reads when it is applied or not, placed at line.
func (l *locatedFile) wordings(i, line int, applied bool) text.Site {
	s := l.file.sites[i]
	before, after := l.before[s.A:s.AEnd], l.after[s.B:s.BEnd]
	if applied {
		return text.Site{Line: line, Have: after, Other: before}
	}
	return text.Site{Line: line, Have: before, Other: after}
}

// expect returns Before with the applied sites switched, and the sites in it.
func (l *locatedFile) expect() ([]text.Line, []text.Site) {
	var switches []text.Site
	sites := make([]text.Site, len(l.file.sites))
	shift := 0
	for i, s := range l.file.sites {
		sites[i] = l.wordings(i, s.A+shift, s.Applied)
		if s.Applied {
			switches = append(switches, l.wordings(i, s.A, false))
			shift += (s.BEnd - s.B) - (s.AEnd - s.A)
		}
	}
	if switches == nil {
		return l.before, sites
	}
	return text.Switch(l.before, switches), sites
}

// track finds the sites in the text as it is now.
func (l *locatedFile) track() {
	f := l.file
	if len(f.sites) == 0 {
		return
	}
	if !l.now.Exists || l.now.Binary() {
		l.places = slices.Repeat([]text.Place{{Lost: true}}, len(f.sites))
		return
	}
	l.before, l.after, l.lines = text.Split(f.Before.Text), text.Split(f.After.Text), text.Split(l.now.Text)
	var sites []text.Site
	l.expected, sites = l.expect()
	if f.snapshot.exists() {
		l.trackFromSnapshot(sites)
		return
	}
	// The last line has no ending of its own, so it keeps the one that it was given.
	last := len(l.lines) - 1
	if len(l.lines) == len(l.expected) && slices.Equal(l.lines[:last], l.expected[:last]) {
		l.lines[last].End = l.expected[last].End
	}
	l.places = text.Track(l.expected, sites, l.lines)
}

// trackFromSnapshot is track for a file with a snapshot. The sites are given as they lie in l.expected.
func (l *locatedFile) trackFromSnapshot(sites []text.Site) {
	f := l.file
	then := f.snapshot.lines()
	if l.now.Text == f.snapshot.text {
		l.lines = then
	} else {
		l.places = text.TrackExactly(l.expected, sites, l.lines)
		if l.places != nil {
			return
		}
	}
	var indexes []int // of the sites that have a place in the snapshot
	var inSnapshot []text.Site
	for i, s := range f.sites {
		if s.Seen >= 0 {
			indexes = append(indexes, i)
			inSnapshot = append(inSnapshot, l.wordings(i, s.Seen, s.Applied))
		}
	}
	recent := text.Track(then, inSnapshot, l.lines)
	if len(indexes) == len(sites) {
		l.places = recent
		return
	}
	// A site that was in conflict then has no place in the snapshot.
	l.places = text.Track(l.expected, sites, l.lines)
	for k, i := range indexes {
		l.places[i] = recent[k]
	}
	// The places from the snapshot are surer, so the others must fit between them.
	limit := len(l.lines)
	for i, p := range slices.Backward(l.places) {
		switch seen := f.sites[i].Seen >= 0; {
		case !seen && p.End > limit:
			l.places[i].Lost, l.places[i].Switched = true, false
		case seen && !p.Lost:
			limit = p.Line
		}
	}
	text.Untangle(l.places)
}
