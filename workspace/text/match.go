package text

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

// The steps of the ladder, from the strictest. Each allows what those before it do.
const (
	stepExact = iota
	stepTrailingSpace
	stepIndent
	stepPunctuation
	stepNone
)

// maxComparisons bounds the work of one match in a file of lines that are all alike.
const maxComparisons = 250_000

// maxTotalComparisons bounds that of all the matches of one Finder, and so of a patch to one file.
const maxTotalComparisons = 2_000_000

var (
	errRepetitive = errors.New("the text could be in too many places; quote a line that is not repeated throughout the file")
	errExhausted  = errors.New("too many hunks quote only repeated lines; send fewer at a time, or give exact line numbers")
)

// Finder looks for runs of whole lines in a text, as a model quotes them.
type Finder struct {
	lines []string
	index map[string][]int // by looseKey
	spent int              // comparisons
}

// NewFinder indexes lines, which have no endings.
func NewFinder(lines []string) *Finder {
	f := &Finder{lines: lines, index: make(map[string][]int, len(lines))}
	for i, l := range lines {
		key := looseKey(l)
		f.index[key] = append(f.index[key], i)
	}
	return f
}

// Match is one place where quoted lines were found.
type Match struct {
	Line   int // index of the first
	found  []string
	quoted []string
	indent reindent
}

// Find returns the places at or after line from that hold quoted, which is not
// empty and is to be replaced by replacement. It tries an exact match, then
// ignores trailing space, then allows one uniform change of indentation, then
// typographic punctuation, and returns all matches of the first step that has any.
func (f *Finder) Find(quoted, replacement []string, from int) ([]Match, error) {
	rarest, candidates := 0, f.index[looseKey(quoted[0])]
	for i, q := range quoted {
		if at := f.index[looseKey(q)]; len(at) < len(candidates) {
			rarest, candidates = i, at
		}
	}
	if len(candidates)*len(quoted) > maxComparisons {
		return nil, errRepetitive
	}
	f.spent += len(candidates) * len(quoted)
	if f.spent > maxTotalComparisons {
		return nil, errExhausted
	}
	var matches []Match
	best := stepPunctuation
	for _, at := range candidates {
		line := at - rarest
		if line < from || line+len(quoted) > len(f.lines) {
			continue
		}
		m := Match{Line: line, found: f.lines[line : line+len(quoted)], quoted: quoted}
		step := m.climb(replacement, best)
		if step < best {
			best, matches = step, nil
		}
		if step == best {
			matches = append(matches, m)
		}
	}
	return matches, nil
}

// At returns the match of quoted at line, if it is there exactly.
func (f *Finder) At(quoted []string, line int) (Match, bool) {
	if line < 0 || line+len(quoted) > len(f.lines) {
		return Match{}, false
	}
	m := Match{Line: line, found: f.lines[line : line+len(quoted)], quoted: quoted}
	return m, slices.Equal(m.found, quoted)
}

// climb returns the first step, up to limit, at which m holds.
func (m *Match) climb(replacement []string, limit int) int {
	equal := func(key func(string) string) bool {
		return slices.EqualFunc(m.found, m.quoted, func(a, b string) bool { return a == b || key(a) == key(b) })
	}
	switch {
	case slices.Equal(m.found, m.quoted):
		return stepExact
	case limit >= stepTrailingSpace && equal(trimEnd):
		return stepTrailingSpace
	case limit < stepIndent || !equal(looseKey):
		return stepNone
	}
	indent, uniform := findReindent(m.found, m.quoted, replacement)
	if !uniform {
		return stepNone
	}
	m.indent = indent
	if equal(func(s string) string { return strings.Trim(s, " \t") }) {
		return stepIndent
	}
	return stepPunctuation
}

// Rewrite returns the lines that take the match's place. What replacement
// shares with the quote stays as the file has it, and the rest is indented as
// the file is.
func (m Match) Rewrite(replacement []string) []string {
	if slices.Equal(m.found, m.quoted) {
		return replacement
	}
	var out []string
	at := 0
	for _, c := range Diff(AsLines(m.quoted), AsLines(replacement)) {
		out = append(out, m.found[at:c.A]...)
		for i, line := range replacement[c.B:c.BEnd] {
			if c.AEnd-c.A == c.BEnd-c.B {
				found, quoted := m.found[c.A+i], m.quoted[c.A+i]
				line = keepPunctuation(found, quoted, line)
				if !blank(found) && !blank(line) && trimEnd(quoted) == quoted && trimEnd(line) == line {
					line += found[len(trimEnd(found)):] // in Markdown it is a line break
				}
			}
			out = append(out, m.indent.apply(line))
		}
		at = c.AEnd
	}
	return append(out, m.found[at:]...)
}

// keepPunctuation returns line with the start and the end that it shares with
// quoted spelled as in found.
func keepPunctuation(found, quoted, line string) string {
	found, quoted = strings.Trim(found, " \t"), strings.Trim(quoted, " \t")
	body := strings.Trim(line, " \t")
	if found == quoted || utf8.RuneCountInString(found) != utf8.RuneCountInString(quoted) {
		return line
	}
	// Each loop takes a rune off all three. A byte that is not UTF-8 counts as one.
	f, q, b := found, quoted, body
	for q != "" && firstRune(q) == firstRune(b) {
		n := len(firstRune(q))
		f, q, b = f[len(firstRune(f)):], q[n:], b[n:]
	}
	head, rest := found[:len(found)-len(f)], f
	for q != "" && lastRune(q) == lastRune(b) {
		n := len(lastRune(q))
		f, q, b = f[:len(f)-len(lastRune(f))], q[:len(q)-n], b[:len(b)-n]
	}
	return strings.Replace(line, body, head+b+rest[len(f):], 1)
}

func firstRune(s string) string {
	_, n := utf8.DecodeRuneInString(s)
	return s[:n]
}

func lastRune(s string) string {
	_, n := utf8.DecodeLastRuneInString(s)
	return s[len(s)-n:]
}

// AsLines returns texts as lines without endings, for Diff.
func AsLines(texts []string) []Line {
	lines := make([]Line, len(texts))
	for i, t := range texts {
		lines[i].Text = t
	}
	return lines
}

func trimEnd(s string) string { return strings.TrimRight(s, " \t") }

// looseKey is equal for two lines that any step could match.
func looseKey(s string) string { return strings.Trim(fold(s), " \t") }

// fold makes typographic punctuation ASCII, rune for rune. A byte that is not
// UTF-8 becomes U+FFFD, which is how a model saw it.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case r >= '\u2010' && r <= '\u2015', r == '\u2212':
			return '-'
		case r >= '\u2018' && r <= '\u201B':
			return '\''
		case r >= '\u201C' && r <= '\u201F':
			return '"'
		case r >= '\u2002' && r <= '\u200A', r == '\u00A0', r == '\u202F', r == '\u205F', r == '\u3000':
			return ' '
		}
		return r
	}, s)
}
