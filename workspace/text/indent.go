package text

import (
	"slices"
	"strings"
)

// reindent turns a model's indentation into the file's. The zero value changes nothing.
type reindent struct {
	tabWidth int
	shift    int  // in columns
	tabs     bool // the file indents with tabs
}

// wideTab is a tab width at which no run of spaces adds up to a tab.
const wideTab = 1 << 10

// findReindent returns the one change of indentation that makes every quoted
// line the found one and that the replacement can follow.
func findReindent(found, quoted, replacement []string) (reindent, bool) {
	if slices.EqualFunc(found, quoted, func(a, b string) bool { return blank(a) || indentOf(a) == indentOf(b) }) {
		return reindent{}, true
	}
	starts := func(lines []string, with string) bool {
		return slices.ContainsFunc(lines, func(l string) bool { return !blank(l) && strings.HasPrefix(l, with) })
	}
	model := slices.Concat(quoted, replacement)
	modelTabs := starts(model, "\t")
	tabs := starts(found, "\t") || modelTabs && !starts(found, " ")

	widths := []int{4, 2, 8, 3}
	switch {
	case tabs == modelTabs:
		widths = append([]int{wideTab}, widths...)
	case tabs && slices.ContainsFunc(model, func(l string) bool { return !blank(l) && columns(l, 4)%4 == 2 }):
		widths = []int{2, 4, 8, 3}
	}
	var fitting []reindent
	for _, width := range widths {
		r := reindent{tabWidth: width, tabs: tabs}
		if r.fit(found, quoted, replacement) {
			fitting = append(fitting, r)
		}
	}
	if len(fitting) == 0 {
		return reindent{}, false
	}
	// Tabs for spaces alone is likelier than that and a shift as well.
	return fitting[max(0, slices.IndexFunc(fitting, func(r reindent) bool { return r.shift == 0 }))], true
}

// fit sets r.shift and reports whether it holds for every line.
func (r *reindent) fit(found, quoted, replacement []string) bool {
	first := true
	for i, line := range found {
		if blank(line) {
			continue
		}
		shift := columns(line, r.tabWidth) - columns(quoted[i], r.tabWidth)
		if !first && shift != r.shift {
			return false
		}
		r.shift, first = shift, false
	}
	return !slices.ContainsFunc(replacement, func(l string) bool { return !blank(l) && columns(l, r.tabWidth)+r.shift < 0 })
}

func (r reindent) apply(line string) string {
	if r.tabWidth == 0 {
		return line
	}
	body := strings.TrimLeft(line, " \t")
	if body == "" {
		return ""
	}
	n := columns(line, r.tabWidth) + r.shift
	if r.tabs {
		return strings.Repeat("\t", n/r.tabWidth) + strings.Repeat(" ", n%r.tabWidth) + body
	}
	return strings.Repeat(" ", n) + body
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func columns(line string, tabWidth int) int {
	indent := indentOf(line)
	return len(indent) + strings.Count(indent, "\t")*(tabWidth-1)
}
