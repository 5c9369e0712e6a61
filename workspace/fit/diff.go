package fit

import (
	"slices"
	"strings"
)

// edit is one hunk of a diff. Each line starts with a sign: '-', '+', or ' ' for context.
type edit []string

// IsDiff reports whether code is written as a diff, or as search and replace blocks, for a file of that name.
func IsDiff(file, code string) bool {
	d := dialectOf(file)
	if d.extension == "diff" || d.extension == "patch" {
		return false
	}
	return slices.ContainsFunc(d.split(code), func(l line) bool {
		if strings.HasPrefix(l.text, "@@ ") || strings.HasPrefix(l.text, "+++ ") || strings.HasPrefix(l.text, "<<<<<<< SEARCH") {
			return true
		}
		// In prose and data, a sign may start an item of a list.
		isSigned := strings.HasPrefix(l.code(), "-") || strings.HasPrefix(l.code(), "+")
		isOperator := strings.HasPrefix(l.text, "--") || strings.HasPrefix(l.text, "++")
		return !d.flat && isSigned && !isOperator
	})
}

// editsOf reads the hunks of a diff. It ignores line numbers, which models get wrong.
func editsOf(diff string) []edit {
	edits := []edit{nil}
	blockSign := "" // within a search and replace block
	for l := range strings.SplitSeq(strings.TrimRight(diff, "\n"), "\n") {
		startsWith := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(l, prefix) })
		}
		last := len(edits) - 1
		switch {
		case startsWith("<<<<<<<"):
			edits, blockSign = append(edits, nil), "-"
		case startsWith("=======") && blockSign != "":
			blockSign = "+"
		case startsWith(">>>>>>>", "@@", "--- ", "+++ ", "diff --git", `\ No newline`):
			edits, blockSign = append(edits, nil), ""
		case blockSign != "", startsWith("-", "+"):
			edits[last] = append(edits[last], blockSign+l)
		default:
			edits[last] = append(edits[last], " "+l)
		}
	}
	return slices.DeleteFunc(edits, func(e edit) bool {
		return !slices.ContainsFunc(e, func(l string) bool { return l[0] != ' ' })
	})
}

// patched returns old with a diff applied. Ok is false unless each hunk has exactly one place.
func patched(old, diff string) (result string, ok bool) {
	lines := strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	for _, e := range editsOf(diff) {
		var versions [][]string
		for at := range lines {
			if version, fits := e.apply(lines[at:]); fits {
				versions = append(versions, slices.Concat(lines[:at], version))
			}
		}
		versions = slices.CompactFunc(versions, slices.Equal)
		if len(versions) != 1 {
			return old, false
		}
		lines = versions[0]
	}
	return strings.Join(lines, "\n") + "\n", true
}

// apply applies the hunk to the start of lines, whatever their spacing. Ok is false if they are other lines.
func (e edit) apply(lines []string) (result []string, ok bool) {
	unspaced := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for _, l := range e {
		sign, content := l[0], l[1:]
		switch {
		case sign == '+':
			result = append(result, content)
		case len(lines) > 0 && unspaced(lines[0]) == unspaced(content):
			if sign == ' ' {
				result = append(result, lines[0])
			}
			lines = lines[1:]
		case unspaced(content) != "":
			return nil, false
		}
	}
	return append(result, lines...), true
}
