// Package prose writes counts and durations for people, and fits outside text into a
// line or a Markdown document.
package prose

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Line puts s on one line of at most limit characters, ending in an ellipsis
// if it was cut. Control characters, on which a terminal might act, count as
// white space.
func Line(s string, limit int) string {
	s = strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	count, last := 0, 0
	for i := range s {
		count++
		if count > limit {
			return s[:last] + "…"
		}
		last = i
	}
	return s
}

// Headline returns the start of text's first line.
func Headline(text string) string {
	const most = 120
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if short := fmt.Sprintf("%.*s", most, line); short != line {
		return short + "…"
	}
	return strings.TrimSpace(line)
}

// Count returns "1 hunk" or "2 hunks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Duration writes a duration for people: 0.5s, 48s, 45m, 94h19m.
func Duration(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.2gs", d.Seconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0fs", d.Seconds())
	}
	return strings.Replace(strings.TrimSuffix(d.Round(time.Minute).String(), "0s"), "h0m", "h", 1)
}

// Capitalize puts the first letter of s in upper case.
func Capitalize(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

// Fence returns code as a Markdown code block that nothing in it can end. The
// block has no final newline.
func Fence(language, code string) string {
	ticks := backticks(code, 3)
	return ticks + language + "\n" + strings.TrimSuffix(code, "\n") + "\n" + ticks
}

// Code returns s as a Markdown code span that nothing in it can end.
func Code(s string) string {
	ticks := backticks(s, 1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// backticks returns a run of at least n backticks, longer than any in s.
func backticks(s string, n int) string {
	run := 0
	for i := range len(s) {
		run++
		if s[i] != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}
