package proposal

import (
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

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
			f.Hunks[i].Number = number
			f.Hunks[i].Recorded = Pending
		}
	}
	if number == 0 {
		return nil
	}
	return files
}

// divide sets the file's kind, hunks and sites.
func (f *File) divide(comment *Comment) {
	whole := func(kind Kind) Hunk { return Hunk{Kind: kind, Added: lineCount(f.After), Removed: lineCount(f.Before)} }
	switch {
	case !f.Before.Exists:
		f.Kind, f.Hunks = Create, []Hunk{whole(Create)}
		return
	case !f.After.Exists:
		f.Kind, f.Hunks = Delete, []Hunk{whole(Delete)}
		return
	case f.From != "":
		f.Kind, f.Hunks = Move, []Hunk{{Kind: Move}}
	}
	if f.Before.Mode != f.After.Mode {
		f.Hunks = append(f.Hunks, Hunk{Kind: Mode})
	}
	byLines := f.findSites(comment)
	if !byLines && !f.Before.SameBytes(f.After) {
		f.Hunks = append(f.Hunks, whole(Replace))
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
		h.Added += s.BEnd - s.B
		h.Removed += s.AEnd - s.A
		f.sites[i].Hunk = len(f.Hunks) - 1
		end = s.AEnd
	}
}

// findSites sets the file's sites, and reports whether switching them turns Before into After.
func (f *File) findSites(comment *Comment) bool {
	if f.Before.Binary() || f.Before.Encoding != f.After.Encoding {
		return false
	}
	before := text.Split(f.Before.Text)
	sites, after := diffSites(before, text.Split(f.After.Text), true, comment)
	switches := make([]text.Site, len(sites))
	for i, s := range sites {
		switches[i] = text.Site{Line: s.A, Have: before[s.A:s.AEnd], Other: after[s.B:s.BEnd]}
	}
	result := text.Join(text.Switch(before, switches))
	if result != text.Join(after) || text.Endings(result)+1 != len(after) {
		return false
	}
	f.sites = sites
	f.After.Text = result
	return true
}

// diffSites returns the sites at which two runs of lines differ; atEnd says that
// they end their file. If before holds the comment, its removal is a site too,
// and after is returned without it.
func diffSites(before, after []text.Line, atEnd bool, comment *Comment) ([]site, []text.Line) {
	diff := text.Diff
	if atEnd {
		diff = text.DiffToMerge
	}
	if removal, ok := comment.find(before); ok {
		return comment.sitesAround(removal, before, after, diff)
	}
	var sites []site
	for _, r := range diff(before, after) {
		sites = append(sites, site{LineRange: r})
	}
	return sites, after
}

func lineCount(c workspace.Content) int {
	if c.Binary() {
		return 0
	}
	return text.CountLines(text.LF(c.Text))
}
