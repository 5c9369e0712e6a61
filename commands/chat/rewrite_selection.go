package chat

import (
	"slices"
	"strings"
	"unicode"

	"pillion/commands/project"
	"pillion/workspace/fit"
)

// maxLeadIn is room for a fence and "Here is the new version:", in bytes.
const maxLeadIn = 60

// rewritesSelection reports whether an answer that calls no tool may be the selection's new text.
func (a *AskArgs) rewritesSelection() bool {
	place := a.Place
	if place.Path == "" || place.Lines == nil || place.Comment != nil || a.intent() == wantsAnswer {
		return false
	}
	if p, ok := presetOf(a.Action); ok {
		return p.rewrites
	}
	return place.Selects
}

func linesOf(text string, lines project.Lines) string {
	all := strings.SplitAfter(text, "\n")
	return strings.Join(all[min(lines.First-1, len(all)):min(lines.Last, len(all))], "")
}

// isRewrite reports whether a block of an answer is a new version of the selection, and no example or quotation.
func isRewrite(selection, block, answer string, isPreset bool) bool {
	trimmed := strings.TrimSpace(answer)
	hasProse := !strings.HasPrefix(trimmed, "```") || !strings.HasSuffix(trimmed, "```")
	mayExplain := hasProse && !isPreset
	return !usesSelection(selection, block, mayExplain) && (!mayExplain || isNewVersion(selection, block))
}

// hasWholeDefinition reports whether block is a version of a definition that the lines hold whole, or lie inside.
// Any other block stands for just those lines.
func hasWholeDefinition(file fit.File, lines project.Lines, block string) bool {
	selected, written := definitions(linesOf(file.Text, lines)), definitions(block)
	found := false
	for _, d := range fit.Definitions(file.Path, file.Text) {
		if d.Last < lines.First || d.First > lines.Last || !slices.Contains(written, d.Name) {
			continue
		}
		if slices.Contains(selected, d.Name) && d.Last > lines.Last {
			return false
		}
		found = true
	}
	return found
}

// losesDefinitions reports whether block, put in place of the selection, would delete what that defines. A block that has
// as many definitions may give them new names, unless the request is to add one.
func losesDefinitions(selection, block, request string) bool {
	selected, written := definitions(selection), definitions(block)
	if !slices.ContainsFunc(selected, func(name string) bool { return !slices.Contains(written, name) }) {
		return false
	}
	return len(written) < len(selected) || slices.Contains(words(strings.ToLower(request)), "add")
}

// definitions returns the names of the functions and types that code defines.
func definitions(code string) (names []string) {
	for _, d := range fit.Definitions("", code) {
		names = append(names, d.Name)
	}
	return names
}

// usesSelection reports whether block shows how to use what the selection defines: it names
// that without defining it or, in an answer with prose, repeats it and adds a call.
func usesSelection(selection, block string, hasProse bool) bool {
	defined := definitions(selection)
	if len(defined) == 0 {
		return false
	}
	name, written := defined[0], definitions(block)
	if !slices.Contains(written, name) {
		used := words(block)
		return slices.ContainsFunc(defined, func(name string) bool { return slices.Contains(used, name) && !slices.Contains(written, name) })
	}
	addsCalls := strings.Count(block, name+"(") > strings.Count(selection, name+"(")
	return hasProse && addsCalls && strings.Contains(unspaced(block), unspaced(selection))
}

// isNewVersion reports whether block reads as an edit of the selection: it shares half its
// words with it, and is not a mere quotation from it.
func isNewVersion(selection, block string) bool {
	old, next := words(selection), words(block)
	if strings.Contains(unspaced(selection), unspaced(block)) {
		return false
	}
	shared := 0
	for _, word := range next {
		if _, found := slices.BinarySearch(old, word); found {
			shared++
		}
	}
	return 2*shared >= min(len(old), len(next))
}

func unspaced(code string) string { return strings.Join(strings.Fields(code), " ") }

// words returns the distinct names and numbers in code, sorted.
func words(code string) []string {
	all := strings.FieldsFunc(code, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(all)
	return slices.Compact(all)
}
