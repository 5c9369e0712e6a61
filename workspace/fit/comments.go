package fit

import (
	"slices"
	"strings"
)

// docstringOf returns the lines of a function's docstring, if it has one.
func docstringOf(function []line) []line {
	body := function[headLength(function):]
	if len(body) == 0 || !body[0].isComment() || !strings.ContainsAny(strings.TrimSpace(body[0].text)[:1], `"'`) {
		return nil
	}
	more, _ := cut(body[1:], func(l line) bool { return l.inside })
	return body[:1+len(more)]
}

// withDocstring returns next, a new version of a function, with the docstring that it has dropped.
func (f *fitter) withDocstring(old, next []line) []line {
	at := headLength(next)
	if f.asks(forComments) || docstringOf(next) != nil || !next[at-1].opensBlock() {
		return next
	}
	return slices.Concat(next[:at], docstringOf(old), next[at:])
}

// withComments gives the lines of next the comments that their old versions have above them and at their ends.
func withComments(old, next []line) (result []line) {
	hasOwn := slices.ContainsFunc(next, line.isComment)
	for len(old) > 0 {
		var above []line
		if above, old = cut(old, line.isComment); len(old) == 0 {
			break
		}
		l, end := old[0], old[0].codeEnd()
		old = old[1:]
		at := likest(next, l.spliced(end, len(l.text), ""))
		if at < 0 {
			continue
		}
		version := next[at]
		if comment := l.text[end:]; strings.TrimSpace(comment) != "" && version.codeEnd() == len(version.text) && !version.goesOn {
			version.text += comment
			version.classes += l.classes[end:]
		}
		if hasOwn || version.inside || len(above) > 0 && above[0].inside {
			above = nil
		}
		result = slices.Concat(result, next[:at], reindented(above, l.indent(), version.indent(), ""), []line{version})
		next = next[at+1:]
	}
	return append(result, next...)
}
