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
	if !slices.ContainsFunc(ours, f.names) { // it is defined in another file
		ours, theirs = importedBy(old), importedBy(reply)
	}
	from := slices.DeleteFunc(slices.Clone(ours), func(name string) bool { return !f.names(name) })
	if len(from) > 1 {
		from = slices.DeleteFunc(from, func(name string) bool { return slices.Contains(theirs, name) })
	}
	to := slices.DeleteFunc(theirs, func(name string) bool { return !f.names(name) || slices.Contains(ours, name) })
	if len(from) != 1 || len(to) != 1 {
		return old, reply
	}
	r := renaming{from: from[0], to: to[0]}
	isGlobal := func(p part) bool { return p.name == r.from && p.owner == "" }
	r.isMember = !slices.ContainsFunc(outline(old), isGlobal) && !slices.Contains(importedBy(old), r.from)
	// Other types have a get or an add, but hardly a count_of. In Go, a lower-case method is the package's own.
	isUnique := len(subword().FindAllString(r.from, -1)) > 1 || f.extension == "go" && r.from == strings.ToLower(r.from)
	r.afterAnyDot = r.isMember && isUnique
	if f.onlyRenames(r.from, r.to) {
		reply = nil // whatever else it changes is a slip
	}
	f.revises = true
	return r.apply(old), r.apply(reply)
}

func importedBy(lines []line) (found []string) {
	for _, p := range ofKind(outline(lines), imports) {
		found = append(found, boundBy(p)...)
	}
	return found
}

// renaming is the change of one name.
type renaming struct {
	from, to string
	isMember bool
	// afterAnyDot says that x.from is this member whatever x is. Otherwise x must be self or this.
	afterAnyDot bool
}

// onlyRenames reports whether the request has no words but those of "rename the function from to to in the file".
func (f *fitter) onlyRenames(from, to string) bool {
	plain := strings.Fields(strings.ToLower("please rename the function method class type constant variable in to file " + from + " " + to))
	return !slices.ContainsFunc(f.lower, func(word string) bool { return !slices.Contains(plain, word) })
}

// apply replaces the name in code, in calls that are quoted, and at the start of a comment.
func (r renaming) apply(lines []line) []line {
	lines = slices.Clone(lines)
	for i, l := range lines {
		for end := len(l.text); ; {
			at := strings.LastIndex(l.text[:end], r.from)
			if at < 0 {
				break
			}
			end = at
			if r.isUse(l, at) {
				l = l.spliced(at, at+len(r.from), r.to)
			}
		}
		lines[i] = l
	}
	return lines
}

func (r renaming) isUse(l line, at int) bool {
	before, after := l.text[:at], l.text[at+len(r.from):]
	switch {
	case strings.TrimRightFunc(before, isWord) != before, strings.TrimLeftFunc(after, isWord) != after:
		return false
	case strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..."):
		return r.afterAnyDot || r.isMember && (strings.HasSuffix(before, "self.") || strings.HasSuffix(before, "this."))
	case l.classes[at] == inComment:
		return len(words(before)) == 0
	}
	return l.classes[at] == inCode && !r.isMember || strings.HasPrefix(after, "(")
}
