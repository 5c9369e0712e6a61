package fit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func (d dialect) isJavaScript() bool {
	return slices.Contains(strings.Fields("js jsx mjs cjs ts tsx mts cts"), d.extension)
}

func isExported(head line) bool { return strings.HasPrefix(strings.TrimSpace(head.text), "export ") }

// exportedLike returns head with the keyword export exactly if example has it.
func exportedLike(example, head line) line {
	at := len(head.indent())
	switch {
	case isExported(example) && !isExported(head):
		keywords := "export "
		if strings.Contains(example.text, "export default ") {
			keywords += "default "
		}
		return head.spliced(at, at, keywords)
	case !isExported(example) && isExported(head):
		bare := strings.TrimPrefix(strings.TrimPrefix(head.text[at:], "export "), "default ")
		return head.spliced(at, len(head.text)-len(bare), "")
	}
	return head
}

var visibility = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*((?:pub(?:\([a-z]+\))?|public|private|protected) )`)
})

// visibleLike returns head with the visibility of example, if it states none.
func visibleLike(example, head line) line {
	groups := visibility().FindStringSubmatch(example.code())
	if groups == nil || visibility().MatchString(head.code()) {
		return head
	}
	return head.spliced(len(head.indent()), len(head.indent()), groups[1])
}

// isExportList reports whether a part lists what a JavaScript module exports.
func isExportList(p part) bool {
	return (p.name == "module.exports" || p.name == "export") && strings.Contains(p.body[0].code(), "{") &&
		!strings.ContainsAny(codeOf(p.body), "(:") && strings.Contains(p.body[len(p.body)-1].code(), "}")
}

// listItems returns the names between the braces of a list.
func listItems(lines []line) []string {
	_, inner, _ := strings.Cut(codeOf(lines), "{")
	inner, _, _ = strings.Cut(inner, "}")
	return words(inner)
}

// withItems returns a list with those of the items that it lacks, at its end.
func withItems(list []line, items []string) []line {
	list = slices.Clone(list)
	for _, item := range items {
		if slices.Contains(listItems(list), item) {
			continue
		}
		last := len(list) - 1
		inner := strings.TrimRight(list[last].code()[:strings.LastIndexByte(list[last].code(), '}')], " ,")
		switch {
		case strings.HasSuffix(inner, "{"):
			list[last] = list[last].spliced(len(inner), len(inner), item)
		case strings.TrimSpace(inner) != "":
			list[last] = list[last].spliced(len(inner), len(inner), ", "+item)
		default:
			above := list[last-1]
			if end := len(strings.TrimRight(above.code(), " ")); end > 0 && !strings.ContainsAny(above.text[end-1:end], ",{") {
				list[last-1] = above.spliced(end, end, ",")
			}
			list = slices.Insert(list, last, line{}.spliced(0, 0, above.indent()+item+","))
		}
	}
	return list
}

// withExports exports new definitions in the way of the file, whichever way the reply took.
func (f *fitter) withExports(old, merged []part) []part {
	list := slices.IndexFunc(merged, isExportList)
	if !f.isJavaScript() || list < 0 {
		return merged
	}
	known := names(old)
	for i, p := range merged {
		if !p.defines() || slices.Contains(known, p.name) || strings.Contains(p.name, ".") {
			continue
		}
		if isExported(p.body[0]) || f.asks(forExporting) && f.names(p.name) {
			merged[i].body = slices.Concat([]line{exportedLike(line{}, p.body[0])}, p.body[1:])
			merged[list].body = withItems(merged[list].body, []string{p.name})
		}
	}
	return merged
}
