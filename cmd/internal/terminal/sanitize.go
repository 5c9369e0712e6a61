// Package terminal draws pillion for people at a terminal: answers, diffs,
// questions and the interactive screens.
package terminal

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Sanitize removes escape sequences and control characters, other than
// newlines and tabs, from text that a model, page or tool wrote. A sequence
// that is split between two calls loses its introducer and so is inert.
func Sanitize(s string) string {
	if !strings.ContainsFunc(s, isControl) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return -1
		}
		return r
	}, ansi.Strip(s))
}

// Visible shows control characters as symbols instead of removing them. It is
// for text that the user approves, where nothing may be hidden.
func Visible(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !isControl(r):
			return r
		case r < ' ':
			return '␀' + r
		default:
			return unicode.ReplacementChar
		}
	}, s)
}

// isControl includes the overrides that make text read in another order than
// it runs.
func isControl(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' ||
		'\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}
