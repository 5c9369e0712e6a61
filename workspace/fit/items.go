package fit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// collectionStart matches a variable whose value is a tuple, a list, a set or a map, through its opening bracket.
var collectionStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^=]*= *(?:[\w.\[\]]*\{|[(\[])`)
})

// itemsOf returns the items of a collection that is written on one line, and the offset after the last.
func itemsOf(l line) (items []line, end int) {
	start := collectionStart().FindStringIndex(l.code())
	closer := strings.LastIndexAny(l.code(), ")]}")
	if start == nil || closer < start[1] || strings.Trim(l.text[closer+1:l.codeEnd()], " ;") != "" {
		return nil, 0
	}
	from := start[1]
	for _, to := range append(separatorsIn(l, from, closer, ','), closer) {
		item := l.slice(from, to)
		if unclosed([]line{item}) != 0 || strings.Contains(item.code(), "=>") {
			return nil, 0
		}
		if !item.blank() {
			items, end = append(items, item.slice(len(item.indent()), item.codeEnd())), from+item.codeEnd()
		}
		from = to + 1
	}
	return items, end
}

// withItemsKept returns the new version of a collection on one line. If the request adds items to it, and next
// has those in place of the others, that is old with the items added.
func (f *fitter) withItemsKept(old, next line) line {
	ours, end := itemsOf(old)
	theirs, _ := itemsOf(next)
	if len(ours) == 0 || !f.asks(forAdding) || f.asks(forRemoval+" rename replace instead change") {
		return next
	}
	added := slices.DeleteFunc(slices.Clone(theirs), func(item line) bool { return hasItem(ours, item) })
	keepsAll := all(ours, func(item line) bool { return hasItem(theirs, item) })
	if keepsAll || len(added) == 0 || !all(added, func(item line) bool { return f.isNewItem(ours, item) }) {
		return next
	}
	for _, item := range slices.Backward(added) {
		old.text = old.text[:end] + ", " + item.text + old.text[end:]
		old.classes = old.classes[:end] + strings.Repeat(string(inCode), len(", ")) + item.classes + old.classes[end:]
	}
	return old
}

func hasItem(items []line, item line) bool {
	return slices.ContainsFunc(items, func(other line) bool { return other.key() == item.key() })
}

// isNewItem reports whether the request names an item, and that is no new value for a key among items.
func (f *fitter) isNewItem(items []line, item line) bool {
	firstWord := func(l line) string { return strings.Join(words(l.text)[:min(len(words(l.text)), 1)], "") }
	name := firstWord(item)
	return slices.Contains(f.lower, strings.ToLower(name)) && !slices.ContainsFunc(items, func(l line) bool { return firstWord(l) == name })
}
