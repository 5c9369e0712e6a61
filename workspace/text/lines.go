package text

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// Line is one line and its ending. Lines are compared by Text alone.
type Line struct{ Text, End string }

// Split cuts s at each "\n", "\r\n" and "\r". What follows the last ending is
// a line too, so a final newline is an empty last line and the result is never
// empty. That line is given the usual ending, in case others come to follow it.
func Split(s string) []Line {
	lines := make([]Line, 0, Endings(s)+1)
	if strings.IndexByte(s, '\r') < 0 {
		for line := range strings.SplitSeq(s, "\n") {
			lines = append(lines, Line{line, "\n"})
		}
		return lines
	}
	usual := Ending(s)
	for {
		i := strings.IndexAny(s, "\r\n")
		if i < 0 {
			return append(lines, Line{s, usual})
		}
		next := i + 1
		if strings.HasPrefix(s[i:], "\r\n") {
			next++
		}
		lines = append(lines, Line{s[:i], s[i:next]})
		s = s[next:]
	}
}

// Join is the inverse of Split: it leaves out the last line's ending.
func Join(lines []Line) string {
	size := 0
	for _, l := range lines {
		size += len(l.Text) + len(l.End)
	}
	var b strings.Builder
	b.Grow(size)
	for i, l := range lines {
		b.WriteString(l.Text)
		if i < len(lines)-1 {
			b.WriteString(l.End)
		}
	}
	return b.String()
}

// Ending returns the commonest line ending of s, or "\n" if it has none.
func Ending(s string) string {
	crlf := strings.Count(s, "\r\n")
	lf, cr := strings.Count(s, "\n")-crlf, strings.Count(s, "\r")-crlf
	switch {
	case crlf > lf && crlf >= cr:
		return "\r\n"
	case cr > lf:
		return "\r"
	}
	return "\n"
}

// Endings counts the line endings of s.
func Endings(s string) int {
	n := strings.Count(s, "\n")
	if cr := strings.Count(s, "\r"); cr > 0 {
		n += cr - strings.Count(s, "\r\n")
	}
	return n
}

// LF returns s with every line ending written as "\n".
func LF(s string) string {
	if strings.IndexByte(s, '\r') < 0 {
		return s
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// Canonical returns s without what an editor may change by itself: with "\n" endings, and no final one.
func Canonical(s string) string { return strings.TrimSuffix(LF(s), "\n") }

// Valid returns s as JSON carries it: with U+FFFD for each byte that is not UTF-8.
func Valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// ErrLossy refuses an edit that would overwrite bytes which its author could not see.
var ErrLossy = errors.New("the edit would replace bytes that are not UTF-8 (shown as \uFFFD); change only the text around them")

// Restore gives edited, a new version of old, what its author could not see.
// Lines that are unchanged keep their ending and any bytes that are not UTF-8;
// the others take old's usual ending.
func Restore(old, edited string) (string, error) {
	valid := utf8.ValidString(old)
	if valid && !strings.Contains(old, "\r") {
		return LF(edited), nil
	}
	was, lines := Split(old), Split(edited)
	seen, shown := was, lines
	if !valid || !utf8.ValidString(edited) {
		seen, shown = Split(Valid(old)), Split(Valid(edited))
	}
	usual := was[len(was)-1].End
	at := 0
	for _, c := range Diff(seen, shown) {
		copy(lines[c.B-(c.A-at):], was[at:c.A])
		for i := c.B; i < c.BEnd; i++ {
			if !valid && strings.Contains(lines[i].Text, "\uFFFD") {
				return "", ErrLossy
			}
			lines[i].End = usual
		}
		// A stray carriage return may be data in the middle of a line.
		if c.A < c.AEnd && c.B < c.BEnd && was[c.AEnd-1].End == "\r" {
			lines[c.BEnd-1].End = "\r"
		}
		at = c.AEnd
	}
	copy(lines[len(lines)-(len(was)-at):], was[at:])
	for i := 1; i < len(lines)-1; i++ {
		if lines[i-1].End == "\r" && lines[i] == (Line{"", "\n"}) {
			lines[i].End = "\r\n" // or the two endings would read as one
		}
	}
	return Join(lines), nil
}

// Same reports whether two runs of lines are equal but for their endings.
func Same(a, b []Line) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if a[i].Text != b[i].Text {
			return false
		}
	}
	return true
}

func blank(s string) bool { return strings.TrimLeft(s, " \t") == "" }

// CountLines returns the number of lines of a text with "\n" endings, as a person counts them.
func CountLines(s string) int {
	n := strings.Count(s, "\n")
	if s != "" && !strings.HasSuffix(s, "\n") {
		n++
	}
	return n
}

// EndLike returns s with a final newline exactly if example has one.
func EndLike(example, s string) string {
	switch {
	case example == "" || s == "":
		return s
	case !strings.HasSuffix(example, "\n"):
		return strings.TrimSuffix(s, "\n")
	case !strings.HasSuffix(s, "\n"):
		return s + "\n"
	}
	return s
}

// shared returns how many bytes a and b have in common at their start, and then at their end.
func shared(a, b string) (head, tail int) {
	most := min(len(a), len(b))
	for _, step := range []int{256, 1} { // comparing a block costs little more than a byte
		for head+step <= most && a[head:head+step] == b[head:head+step] {
			head += step
		}
	}
	for _, step := range []int{256, 1} {
		for head+tail+step <= most && a[len(a)-tail-step:len(a)-tail] == b[len(b)-tail-step:len(b)-tail] {
			tail += step
		}
	}
	return head, tail
}
