package deps

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// maxPlaces bounds how many of a long trace's files are worth looking for.
const maxPlaces = 50

// placePattern matches a.go:12, a.ts(12,5) and Python's "a.py", line 12.
var placePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((?:\b[A-Za-z]:)?[\pL\pN_@~./\\+-]+\.\w+)(?::|\(|", line )(\d+)`)
})

// Places returns the files and lines that an error names, the innermost first,
// without those in installed packages. It does not read them, so Source is empty.
func Places(text string) []Origin {
	text = ansi.Strip(text[:min(len(text), maxText)])
	var places []Origin
	for _, match := range placePattern().FindAllStringSubmatch(text, -1) {
		line, _ := strconv.Atoi(match[2]) // past the end of any file, if it is too large
		place := Origin{Path: match[1], First: line}
		isInstalled := strings.Contains(place.Path, "node_modules") || strings.Contains(place.Path, "site-packages")
		if place.ecosystem() != "" && !isInstalled {
			places = append(places, place)
		}
	}
	if isPythonTraceback(text) {
		slices.Reverse(places)
	}
	return places[:min(len(places), maxPlaces)]
}
