// Package terminal draws pillion for people at a terminal: diffs, questions,
// the status line and the composer.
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
	if !strings.ContainsFunc(s, IsControl) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if IsControl(r) {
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
		case !IsControl(r):
			return r
		case r < ' ':
			return '␀' + r
		default:
			return unicode.ReplacementChar
		}
	}, s)
}

// IsControl reports whether r would act on a terminal instead of showing. That
// includes the overrides that make text read in another order than it runs.
func IsControl(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' ||
		'\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}
