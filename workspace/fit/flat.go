package fit

import (
	"slices"
	"strings"
)

// fitFlat fits a reply into prose, markup or data.
func (f *fitter) fitFlat(old, reply []line) ([]line, error) {
	from, to := f.sectionFor(old, reply)
	if fitted, ok := f.revisePiece(old[from:to], reply); ok {
		f.revises = true
		return slices.Concat(old[:from], fitted, old[to:]), nil
	}
	switch {
	case all(reply, isProse) && !slices.ContainsFunc(old, isProse) && !slices.Contains([]string{"md", "rst"}, f.extension):
		return nil, ErrNoPlace // such as "I cannot do that."
	case f.asks("add append"):
		return slices.Concat(old, reply), nil
	case len(old) == len(reply): // as in a translation
		return reply, nil
	}
	return nil, ErrNoPlace
}

// sectionFor returns the range of the shortest section that the request names and that has a version of each line of the
// reply, since other sections may have the same keys. Without one, it is all of old.
func (f *fitter) sectionFor(old, reply []line) (from, to int) {
	to = len(old)
	for i, heading := range old {
		title := words(strings.ToLower(heading.text))
		if len(title) == 0 || !slices.Contains(f.lower, title[len(title)-1]) {
			continue
		}
		section, _ := cut(old[i+1:], func(l line) bool {
			if strings.HasPrefix(heading.text, "[") {
				return !strings.HasPrefix(l.text, "[")
			}
			return l.blank() || len(l.indent()) > len(heading.indent())
		})
		if len(section) < to-from && all(reply, func(l line) bool { return likest(section, l) >= 0 }) {
			from, to = i+1, i+1+len(section)
		}
	}
	return from, to
}
