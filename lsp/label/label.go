// Package label fits text into an editor's menus, messages and diagnostics.
package label

import (
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"pillion/engines/prose"
)

// The sizes to which text is cut.
const (
	MessageWidth = 200 // characters of a window/showMessage
	TitleWidth   = 60  // characters of a quotation in a title
	OutputLines  = 30  // lines of an error, or of a failed check's output
)

// Title puts s on one line that fits a menu.
func Title(s string) string { return prose.Line(s, TitleWidth) }

// Message puts s on one line that fits a message.
func Message(s string) string { return prose.Line(s, MessageWidth) }

// EscapeInvisible returns s with its invisible characters spelled out, so that a
// question shows all of what it asks about.
func EscapeInvisible(s string) string {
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

// Path returns the last two elements of a path.
func Path(path string) string {
	return filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
}

// FileName makes a file's name from a title.
func FileName(title, extension string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.TrimRight(prose.Line(strings.Join(words, "-"), 40), "-…") + extension
}

// ClipLines returns the first lines of s, and says so if there are more.
func ClipLines(s string, most int) string {
	lines := strings.SplitN(s, "\n", most+1)
	if len(lines) > most {
		lines[most] = "…"
	}
	return strings.Join(lines, "\n")
}
