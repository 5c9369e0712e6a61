package fit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An entry is a field of a type, a key with its value, an item of a list, or a name in one of Go's groups.

var entryStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:(?:pub|readonly) +)?(?:"([^"]*)"|'([^']*)'|([\w.]+))(\??:)?`)
})

// leadingName returns the name or string that an entry starts with, and whether a colon follows that.
func leadingName(entry part) (name string, hasColon bool) {
	groups := entryStart().FindStringSubmatch(entry.body[0].text)
	if groups == nil {
		return "", false
	}
	return groups[1] + groups[2] + groups[3], groups[4] != ""
}

func hasKey(entry part) bool {
	_, hasColon := leadingName(entry)
	return hasColon
}

// entriesOf returns the entries of a part that lists them below its first line, and what each is known by.
// That is its name if it has one, or else all its text.
func entriesOf(p part) (entries []part, keys []string) {
	_, entries, end := p.open()
	// C's fields start with their type, as in "int size;".
	startsWithName := isGroup(p) || p.kind == record && (uses(p.body[:1], "type") || uses(p.body[:1], "interface"))
	isCollection := p.kind == variable || hasKey(p) || p.kind == record && slices.ContainsFunc(entries, hasKey)
	if len(end) == 0 || !startsWithName && !isCollection || !isGroup(p) && !p.body[0].endsWith("{") && !p.body[0].endsWith("[") {
		return nil, nil
	}
	for _, entry := range entries {
		key, hasColon := leadingName(entry)
		switch {
		case entry.kind == remark:
			key = ""
		case entry.kind == function:
			key = entry.role() + entry.name
		case !hasColon && !startsWithName:
			key = strings.TrimSuffix(keyOf(entry.body), ",")
		}
		keys = append(keys, key)
	}
	return entries, keys
}

func keyOf(lines []line) (key string) {
	for _, l := range lines {
		key += l.key()
	}
	return key
}

// isSeveral reports whether an entry is really several that share a line.
func isSeveral(entry part) bool {
	l := entry.body[0]
	return !strings.Contains(l.code(), "<") && len(separatorsIn(l, 0, l.codeEnd()-1, ',')) > 0
}

// separatorsIn returns where l has the separator in [from, to), outside the brackets that open there.
func separatorsIn(l line, from, to int, separator byte) (found []int) {
	for at := from; at < to; at++ {
		if l.text[at] == separator && l.classes[at] == inCode && unclosed([]line{l.slice(from, at)}) == 0 {
			found = append(found, at)
		}
	}
	return found
}

// sharesEntry reports whether two parts have an entry of the same name.
func sharesEntry(p, q part) bool {
	_, ours := entriesOf(p)
	_, theirs := entriesOf(q)
	return slices.ContainsFunc(ours, func(key string) bool { return key != "" && slices.Contains(theirs, key) })
}

// leavesOut reports whether next is short for a version of old, so that the entries which it lacks are to stay.
// A reply with as many entries is a whole version, which may rename or reorder them.
func (f *fitter) leavesOut(old, next part) bool {
	ours, ourKeys := entriesOf(old)
	theirs, theirKeys := entriesOf(next)
	isList := old.kind != record && !isGroup(old) && !slices.ContainsFunc(ours, hasKey)
	switch {
	case len(ours) == 0, len(theirs) == 0, slices.ContainsFunc(slices.Concat(ours, theirs), isSeveral):
		return false
	case f.asks(forRemoval + " rename replace"):
		return false
	case isList:
		return len(theirs) < len(ours) && f.asks("add append")
	}
	isMissing := func(key string) bool { return key != "" && !slices.Contains(theirKeys, key) }
	return len(theirs) < len(ours) || f.asks("add") && slices.ContainsFunc(ourKeys, isMissing)
}

// reviseEntries returns the body of a type, a variable or a group with the changes that next makes to it.
func (f *fitter) reviseEntries(old, next part) []line {
	isPiece := len(next.body) < len(old.body) && len(next.body) > 1
	ours, _ := entriesOf(old)
	hasSharedLine := slices.ContainsFunc(ours, isSeveral)
	if len(ours) > 0 && len(next.body) == 1 && !hasSharedLine {
		next = unfoldedLike(old, next)
	}
	written := next
	written.body = slices.Concat(next.body[:1], slices.DeleteFunc(slices.Clone(next.body[1:]), isPlaceholder))
	theirs, _ := entriesOf(written)
	head, _, end := old.open()
	switch {
	case f.leavesOut(old, written):
		return slices.Concat(f.revise(head, next.body[:1], false), flatten(f.mergeEntries(old, written)), end)
	case old.kind == record && hasSharedLine && len(theirs) > 0 && f.asks("add"): // such as "X, Y int", which has no one name
		return slices.Concat(head, interleave(flatten(ours), flatten(theirs), 0), end)
	}
	return f.revise(old.body, next.body, isPiece)
}

// mergeEntries returns all entries of old, with the changes and additions of next.
func (f *fitter) mergeEntries(old, next part) []part {
	ours, ourKeys := entriesOf(old)
	theirs, theirKeys := entriesOf(next)

	// A new entry goes before the next that the file has, or else last.
	added := make([][]part, len(ours)+1)
	before := len(ours)
	for i, entry := range slices.Backward(theirs) {
		switch at := slices.Index(ourKeys, theirKeys[i]); {
		case entry.kind == remark:
		case at >= 0:
			ours[at].body, before = f.revisePart(ours[at], entry).body, at
		default:
			entry.gap = nil
			added[before] = slices.Insert(added[before], 0, entry)
		}
	}
	var entries []part
	for i, entry := range ours {
		entries = append(append(entries, added[i]...), entry)
	}
	return separated(old, append(entries, added[len(ours)]...))
}

// separator returns the comma or semicolon that a part ends with, or "".
func (p part) separator() string {
	for _, mark := range []string{",", ";"} {
		if p.body[len(p.body)-1].endsWith(mark) {
			return mark
		}
	}
	return ""
}

// separators returns what a part has between its entries, and after the last.
func (p part) separators() (between, atEnd string) {
	entries, _ := entriesOf(p)
	if !isGroup(p) && p.kind != record {
		between = ","
	}
	for _, entry := range entries {
		if entry.kind != remark {
			atEnd = entry.separator()
			between = cmp.Or(between, atEnd)
		}
	}
	return between, atEnd
}

// separated ends entries as old ends its own.
func separated(old part, entries []part) []part {
	between, atEnd := old.separators()
	for i, entry := range entries {
		mark := between
		if i == len(entries)-1 {
			mark = atEnd
		}
		if entry.kind != remark && entry.separator() == "" {
			body, last := slices.Clone(entry.body), len(entry.body)-1
			body[last] = body[last].spliced(body[last].codeEnd(), body[last].codeEnd(), mark)
			entries[i].body = body
		}
	}
	return entries
}

// unfoldedLike returns next, which is one line, with a line for each of its entries, as old has.
func unfoldedLike(old, next part) part {
	ours, _ := entriesOf(old)
	between, _ := old.separators()
	long := next
	opener := old.body[0].text[old.body[0].codeEnd()-1]
	long.body = unfolded(next.body[0], opener, cmp.Or(between, ";")[0], ours[0].margin())
	theirs, _ := entriesOf(long)
	if len(theirs) == 0 {
		return next
	}
	head, _, end := long.open()
	long.body = slices.Concat(head, flatten(separated(old, theirs)), end)
	return long
}

// unfolded breaks a line at the brackets around its entries, and after each separator. The entries get the margin.
func unfolded(l line, opener, separator byte, margin string) []line {
	code := l.code()
	value := strings.IndexByte(code, '=') + 1 // a type before it may have brackets too
	first, last := value+strings.IndexByte(code[value:], opener), strings.LastIndexAny(code, "}]")
	if first < value || last < first || unclosed([]line{l.slice(first, last)}) != 1 {
		return []line{l}
	}
	lines := []line{l.slice(0, first+1)}
	from := first + 1
	for _, at := range append(separatorsIn(l, from, last, separator), last-1) {
		if entry := l.slice(from, at+1); !entry.blank() {
			entry = entry.slice(0, entry.codeEnd())
			lines = append(lines, entry.spliced(0, len(entry.indent()), margin))
		}
		from = at + 1
	}
	return append(lines, l.spliced(len(l.indent()), last, ""))
}
