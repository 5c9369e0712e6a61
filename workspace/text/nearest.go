package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// NotFound returns the error for quoted lines that match nowhere. It shows the
// lines that come nearest and the first that differs. Similarity only ever
// picks what to show, never what to edit.
func (f *Finder) NotFound(quoted []string) error {
	start, ok := f.nearest(quoted)
	if !ok {
		return errors.New("the text was not found, and no line is like it; read the file again")
	}
	differs := 0
	for _, key := range []func(string) string{looseKey, trimEnd} {
		for differs = 0; differs < len(quoted) && start+differs < len(f.lines); differs++ {
			if key(quoted[differs]) != key(f.lines[start+differs]) {
				break
			}
		}
		if differs < len(quoted) {
			break
		}
	}
	const around, width = 6, 300
	var b strings.Builder
	b.WriteString("the text was not found\nThe nearest lines are:")
	for i := max(start-1, start+differs-around, 0); i < min(start+len(quoted)+1, start+differs+around, len(f.lines)); i++ {
		fmt.Fprintf(&b, "\n%d\t%s", i+1, Clip(f.lines[i], width))
	}
	if differs < len(quoted) {
		fmt.Fprintf(&b, "\nAt line %d you wrote: %s", start+differs+1, Clip(quoted[differs], width))
	}
	return errors.New(b.String())
}

// nearest returns the start at which most quoted lines agree, or else where the
// longest of them shares most words.
func (f *Finder) nearest(quoted []string) (start int, ok bool) {
	votes := map[int]int{}
	best, longest := 0, 0
	for i, q := range quoted {
		key := looseKey(q)
		if len(q) > len(quoted[longest]) {
			longest = i
		}
		if at := f.index[key]; len(at) <= 50 && strings.ContainsFunc(key, isWord) {
			for _, line := range at {
				s := max(line-i, 0)
				votes[s] += len(key)
				if votes[s] > best {
					start, best = s, votes[s]
				}
			}
		}
	}
	if best > 0 {
		return start, true
	}
	notWord := func(r rune) bool { return !isWord(r) }
	words := map[string]int{} // to the last line, from 1, that scored for it
	for w := range strings.FieldsFuncSeq(quoted[longest], notWord) {
		words[w] = 0
	}
	for i, line := range f.lines {
		score := 0
		for w := range strings.FieldsFuncSeq(line, notWord) {
			if scored, wanted := words[w]; wanted && scored != i+1 {
				score, words[w] = score+len(w), i+1
			}
		}
		if score > best {
			start, best = max(i-longest, 0), score
		}
	}
	return start, best > 0
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Clip returns s, or if it is longer than limit bytes, its start and an ellipsis.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return Prefix(s, limit) + "…"
}

// Prefix returns the longest start of s that has at most limit bytes and splits no character.
func Prefix(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}
