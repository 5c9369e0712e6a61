package text

import (
	"slices"
	"strings"
)

// FitSelection returns a model's new text for lines[from:to], which have their
// "\n" endings, without three habits of small models: copying line numbers,
// repeating the lines around the selection, and moving it to the left margin.
func FitSelection(lines []string, from, to int, replacement string) string {
	block := slices.Collect(strings.Lines(replacement))
	old, above, below := lines[from:to], lines[:from], lines[to:]
	if !slices.ContainsFunc(lines, numbered) && !slices.ContainsFunc(block, func(l string) bool { return !numbered(l) }) {
		for i, line := range block {
			_, block[i], _ = strings.Cut(line, "\t")
		}
	}
	backward := func(lines []string) []string {
		lines = slices.Clone(lines)
		slices.Reverse(lines)
		return lines
	}
	top := echoed(above, block, old)
	bottom := echoed(backward(below), backward(block[top:]), backward(old))
	// One line, such as a closing brace, may be alike by chance.
	if top+bottom > 1 && margin(block[top:len(block)-bottom]) == margin(old) {
		return strings.Join(block[top:len(block)-bottom], "")
	}
	indent := margin(old)
	if margin(block) == "" && top+bottom == 0 {
		for i, line := range block {
			if strings.TrimSpace(line) != "" {
				block[i] = indent + line
			}
		}
	}
	return strings.Join(block, "")
}

func numbered(line string) bool {
	rest := strings.TrimLeft(line, "0123456789")
	return rest != line && strings.HasPrefix(rest, "\t")
}

// echoed returns how many lines at the start of block repeat the end of above,
// unless the old selection starts with those lines too.
func echoed(above, block, old []string) int {
	alike := func(a, b string) bool { return strings.TrimRight(a, " \t\n") == strings.TrimRight(b, " \t\n") }
	for n := min(len(above), len(block)-1); n > 0; n-- {
		if slices.EqualFunc(above[len(above)-n:], block[:n], alike) && !slices.EqualFunc(old[:min(n, len(old))], block[:n], alike) {
			return n
		}
	}
	return 0
}

// margin returns the indentation that all lines with text share.
func margin(lines []string) string {
	lines = slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return strings.TrimSpace(l) == "" })
	if len(lines) == 0 {
		return ""
	}
	common := indentOf(lines[0])
	for _, line := range lines {
		head, _ := shared(common, line)
		common = common[:head]
	}
	return common
}
