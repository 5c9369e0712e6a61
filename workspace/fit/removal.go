package fit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// noun is what a request may call a name, before or after it.
const noun = `(?: (?:function|method|class|type|constant|variable|field|key|setting|line|entry)s?)?`

// removal matches "remove the functions a and b from c". Its groups are the list of names, and the place.
var removal = sync.OnceValue(func() *regexp.Regexp {
	const (
		list  = `(\w+(?:(?:,| and|, and) \w+)*)`
		place = ` (?:from|in) ([^,;]*?)(?:$|[.,;] | and | because )`
		end   = `[.,;!]?$|[.,;] | (?:and|because|since|as)\b`
	)
	return regexp.MustCompile(`(?i:remove|delete|drop)(?: the)?(?: unused| old| dead)?` + noun + " " + list + noun +
		`(?:` + place + `|` + end + `)`)
})

// removedBy returns the names that a request says in so many words to remove from a file of these parts.
func removedBy(request string, parts []part) (removed []string) {
	var functions []string
	walk(parts, 0, func(p part, _ int) {
		if p.kind == function {
			functions = append(functions, p.name)
		}
	})
	request = strings.NewReplacer("`", "", "()", "").Replace(strings.TrimSpace(request))
	for _, groups := range removal().FindAllStringSubmatch(request, -1) {
		// "Drop last from the result of area" is about area's code, whatever else is called last.
		place := words(fileName().ReplaceAllString(groups[2], ""))
		isWithinFunction := slices.ContainsFunc(place, func(word string) bool { return slices.Contains(functions, word) })
		list := slices.DeleteFunc(words(groups[1]), func(word string) bool { return word == "and" })
		// In "remove duplicates and sort", sort is a verb.
		if slices.ContainsFunc(list, func(word string) bool { return !slices.Contains(names(parts), word) }) {
			list = list[:min(len(list), 1)]
		}
		if isWithinFunction {
			list = slices.DeleteFunc(list, func(word string) bool { return slices.Contains(names(parts), word) })
		}
		removed = append(removed, list...)
	}
	return removed
}

func (f *fitter) removes(name string) bool { return slices.Contains(f.removed, name) }
