package fit

import (
	"slices"
	"strings"
)

// followRename gives a definition the new name that the reply has for it, with its uses in the file,
// which the reply may have left out. The request must have both names.
func (f *fitter) followRename(old, reply []line) ([]line, []line) {
	if !f.asks(forRenaming) {
		return old, reply
	}
	ours, theirs := names(outline(old)), names(outline(reply))
	from := slices.DeleteFunc(slices.Clone(ours), func(name string) bool { return !f.names(name) })
	if len(from) > 1 {
		from = slices.DeleteFunc(from, func(name string) bool { return slices.Contains(theirs, name) })
	}
	to := slices.DeleteFunc(theirs, func(name string) bool { return !f.names(name) || slices.Contains(ours, name) })
	if len(from) != 1 || len(to) != 1 {
		return old, reply
	}
	if f.onlyRenames(from[0], to[0]) {
		reply = nil // whatever else it changes is a slip
	}
	isMember := !slices.ContainsFunc(outline(old), func(p part) bool { return p.name == from[0] && p.owner == "" })
	f.revises = true
	return renamed(old, from[0], to[0], isMember), renamed(reply, from[0], to[0], isMember)
}

// onlyRenames reports whether the request has no words but those of "rename the function from to to in the file".
func (f *fitter) onlyRenames(from, to string) bool {
	plain := strings.Fields(strings.ToLower("please rename the function method class type constant variable in to file " + from + " " + to))
	return !slices.ContainsFunc(f.lower, func(word string) bool { return !slices.Contains(plain, word) })
}

// renamed replaces a name in code, in calls that are quoted, and at the start of a comment.
// After a dot it may be another type's, so there it is replaced only for a member of self or this.
func renamed(lines []line, from, to string, isMember bool) []line {
	lines = slices.Clone(lines)
	for i, l := range lines {
		for end := len(l.text); ; {
			at := strings.LastIndex(l.text[:end], from)
			if at < 0 {
				break
			}
			end = at
			if isUse(l, at, at+len(from), isMember) {
				l = l.spliced(at, at+len(from), to)
			}
		}
		lines[i] = l
	}
	return lines
}

func isUse(l line, from, to int, isMember bool) bool {
	before, after := l.text[:from], l.text[to:]
	switch {
	case strings.TrimRightFunc(before, isWord) != before, strings.TrimLeftFunc(after, isWord) != after:
		return false
	case strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..."):
		return isMember && (strings.HasSuffix(before, "self.") || strings.HasSuffix(before, "this."))
	case l.classes[from] == inComment:
		return len(words(before)) == 0
	}
	return l.classes[from] == inCode && !isMember || strings.HasPrefix(after, "(")
}
