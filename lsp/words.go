package lsp

import (
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"pillion/engines/prose"
)

// The lengths, in characters, to which text is cut.
const (
	messageWidth = 200 // a window/showMessage
	titleWidth   = 60  // a quotation in a title
)

// exactly returns s with its invisible characters spelled out, so that a
// question shows all of what it asks about.
func exactly(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// shortPath returns the last two elements of a path.
func shortPath(path string) string {
	return filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
}

// fileName makes a file's name from a title.
func fileName(title, extension string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.TrimRight(prose.Line(strings.Join(words, "-"), 40), "-…") + extension
}

func capitalize(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

// clipLines returns the first lines of s, and says so if there are more.
func clipLines(s string, most int) string {
	lines := strings.SplitN(s, "\n", most+1)
	if len(lines) > most {
		lines[most] = "…"
	}
	return strings.Join(lines, "\n")
}
