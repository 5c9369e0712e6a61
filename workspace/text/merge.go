package text

import (
	"slices"
	"sort"
)

// Site is a place in a text that can be switched between two wordings: it has
// the lines Have, starting at index Line, and could have Other instead.
// Accepting a change and undoing it are both a switch.
type Site struct {
	Line        int
	Have, Other []Line
}

func (s Site) end() int { return s.Line + len(s.Have) }

// Place says what became of a Site in a later text.
type Place struct {
	Line, End int  // the lines that it covers; for a Lost site, roughly
	Switched  bool // it now reads as Other
	Lost      bool // it reads as neither: somebody edited it
}

// Switch returns lines with the sites switched. They must be in order.
func Switch(lines []Line, sites []Site) []Line {
	out := make([]Line, 0, len(lines)+len(sites))
	at := 0
	for _, s := range sites {
		out = append(append(out, lines[at:s.Line]...), s.Other...)
		at = s.end()
	}
	return append(out, lines[at:]...)
}

// DiffToMerge is Diff, except that adding a final newline is a change of its
// own. Editors add one on saving, and a merge must not add a second.
func DiffToMerge(a, b []Line) []LineRange {
	changes := Diff(a, b)
	if len(changes) == 0 {
		return nil
	}
	last := &changes[len(changes)-1]
	adds := last.BEnd == len(b) && last.B < last.BEnd && b[len(b)-1].Text == "" && a[len(a)-1].Text != ""
	if !adds || last.A == last.AEnd && last.BEnd-last.B == 1 {
		return changes
	}
	last.BEnd--
	return append(changes, LineRange{len(a), len(a), len(b) - 1, len(b)})
}

// Merge makes the changes from base to changed in now, another descendant of
// base. It fails if they overlap what was changed there.
func Merge(base, changed, now string) (string, bool) {
	if now == base {
		return changed, true
	}
	a, b, lines := Split(base), Split(changed), Split(now)
	var sites, todo []Site
	for _, c := range DiffToMerge(a, b) {
		sites = append(sites, Site{c.A, a[c.A:c.AEnd], b[c.B:c.BEnd]})
	}
	adapt := Adapter(a, lines)
	for i, p := range Track(a, sites, lines) {
		if p.Lost {
			return "", false
		}
		if !p.Switched {
			todo = append(todo, Site{p.Line, sites[i].Have, adapt(sites[i].Other)})
		}
	}
	return Join(Switch(lines, todo)), true
}

// Adapter returns a function that fits lines written for then into now. They
// keep their endings, unless now has been converted to one ending throughout.
func Adapter(then, now []Line) func([]Line) []Line {
	differs := func(l Line) bool { return l.End != now[0].End }
	if len(now) <= 1 || slices.ContainsFunc(now, differs) || !slices.ContainsFunc(then, differs) {
		return func(lines []Line) []Line { return lines }
	}
	return func(lines []Line) []Line {
		lines = slices.Clone(lines)
		for i := range lines {
			lines[i].End = now[0].End
		}
		return lines
	}
}

// Track finds the sites of then in now. The places that are not Lost are in
// order and do not overlap.
//
// Only an edit to a site's own lines loses it; one on the line beside it does
// not. Where lines were typed at the very point of an empty site, it comes
// after them. A site that could be in more than one place is lost too: see landmarks.
func Track(then []Line, sites []Site, now []Line) []Place {
	if places := TrackExactly(then, sites, now); places != nil {
		return places
	}
	edits := alignment(Diff(then, now))
	marks := newLandmarks(then, now, edits)
	places := make([]Place, len(sites))
	var suspects []int
	var switches []Site
	for i, s := range sites {
		places[i] = edits.place(s.Line, s.end(), now)
		places[i].Lost = places[i].Lost || !marks.confirm(s.Line, s.end(), places[i])
		if places[i].Lost || len(s.Have) == 0 && edits.added(s, now) {
			suspects, switches = append(suspects, i), append(switches, s)
		}
	}
	if len(suspects) == 0 {
		return places
	}

	// See which of them are explained by their other wording.
	then = Switch(then, switches)
	edits = Diff(then, now)
	marks = newLandmarks(then, now, edits)
	shift := 0
	for _, i := range suspects {
		s := sites[i]
		from, to := s.Line+shift, s.Line+shift+len(s.Other)
		shift += len(s.Other) - len(s.Have)
		// Lines count only next to an unchanged neighbour, and their absence
		// only between two: a line that was reworded has not been removed.
		above, below := edits.touches(from), edits.touches(to)
		p := edits.place(from, to, now)
		if !p.Lost && (!above || !below) && marks.confirm(from, to, p) {
			places[i] = Place{Line: p.Line, End: p.End, Switched: true}
		}
	}
	Untangle(places)
	return places
}

// Untangle marks as Lost each place that starts before the end of an earlier
// one, as can happen when they come from different comparisons.
func Untangle(places []Place) {
	end := 0
	for i, p := range places {
		switch {
		case p.Lost:
		case p.Line < end:
			places[i].Lost, places[i].Switched = true, false
		default:
			end = p.End
		}
	}
}

// TrackExactly is Track for a text that differs from then only in which sites
// are switched, as after an editor's undo. It returns nil for any other text.
// Repeated lines, which can mislead a diff, do not mislead it.
func TrackExactly(then []Line, sites []Site, now []Line) []Place {
	places := make([]Place, len(sites))
	failed := map[[2]int]bool{}
	budget := 8*len(sites) + 256 // of dead ends; a text that needs more goes to the diff
	holds := func(at int, lines []Line) bool {
		return at+len(lines) <= len(now) && Same(now[at:at+len(lines)], lines)
	}
	// fits reports whether now[at:] is then[from:] with some of sites[i:] switched.
	var fits func(i, from, at int) bool
	fits = func(i, from, at int) bool {
		if i == len(sites) {
			return Same(then[from:], now[at:])
		}
		s, key := sites[i], [2]int{i, at}
		if failed[key] || len(failed) > budget || !holds(at, then[from:s.Line]) {
			return false
		}
		at += s.Line - from
		for side, lines := range [][]Line{s.Have, s.Other} {
			if holds(at, lines) && fits(i+1, s.end(), at+len(lines)) {
				places[i] = Place{Line: at, End: at + len(lines), Switched: side == 1}
				return true
			}
		}
		failed[key] = true
		return false
	}
	if !fits(0, 0, 0) {
		return nil
	}
	return places
}

// alignment is a diff, used to carry line numbers from its old text to its new.
type alignment []LineRange

// from returns the index of the first change that ends at or after line.
func (a alignment) from(line int) int {
	return sort.Search(len(a), func(i int) bool { return a[i].AEnd >= line })
}

// touches reports whether a change reaches the boundary above line.
func (a alignment) touches(line int) bool {
	i := a.from(line)
	return i < len(a) && a[i].A <= line
}

// place returns where the old lines [from, to) are in now.
func (a alignment) place(from, to int, now []Line) Place {
	i := a.from(from + 1) // a[:i] lie wholly above
	line := from
	if i > 0 {
		line += a[i-1].BEnd - a[i-1].AEnd
	}
	if i == len(a) || a[i].A >= to {
		// Stay above a final newline that an editor added on saving.
		if from == to && i > 0 && line == len(now) && a[i-1].BEnd == line && a[i-1].B < line && now[line-1].Text == "" {
			line--
		}
		return Place{Line: line, End: line + to - from}
	}
	last := a[max(i, sort.Search(len(a), func(k int) bool { return a[k].A >= to })-1)]
	return Place{Line: min(line, a[i].B), End: last.BEnd + max(0, to-last.AEnd), Lost: true}
}

// added reports whether every line of s.Other was added close to s.
func (a alignment) added(s Site, now []Line) bool {
	reach := len(s.Other)
	count := map[string]int{}
	for _, c := range a[a.from(s.Line-reach):] {
		if c.A > s.Line+reach {
			break
		}
		for _, l := range now[c.B:c.BEnd] {
			count[l.Text]++
		}
	}
	for _, l := range s.Other {
		count[l.Text]--
		if count[l.Text] < 0 {
			return false
		}
	}
	return true
}
