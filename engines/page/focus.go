package page

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	passageSize = 2000 // bytes at which a section is divided, where it can be
	// Gap stands in a focused text for the passages that were left out.
	Gap = "[…]"
)

// passage is a section, or a part of a long one.
type passage struct {
	text    string
	heading string // the heading line that it stands under
	score   float64
}

// Focus returns the passages of a Markdown or plain text that bear on a query,
// in their own order and in about size bytes at most. It reports false when no
// word of the query occurs.
func Focus(text, query string, size int) (string, bool) {
	passages := split(text)
	rank(passages, query)
	order := make([]int, len(passages))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(passages[b].score, passages[a].score) })
	if len(order) == 0 || passages[order[0]].score == 0 {
		return "", false
	}
	var chosen []int
	for _, i := range order {
		p := passages[i]
		size -= len(p.text) + len(p.heading) + len(Gap) + 4
		if len(chosen) > 0 && (size < 0 || p.score < 0.5*passages[order[0]].score) {
			break
		}
		chosen = append(chosen, i)
	}
	slices.Sort(chosen)

	var out strings.Builder
	for n, i := range chosen {
		p := passages[i]
		if n == 0 || chosen[n-1] != i-1 {
			if n > 0 {
				out.WriteString("\n" + Gap + "\n\n")
			}
			if !strings.HasPrefix(p.text, p.heading) && (n == 0 || passages[chosen[n-1]].heading != p.heading) {
				out.WriteString(p.heading + "\n")
			}
		}
		out.WriteString(p.text)
	}
	return strings.TrimRight(out.String(), "\n"), true
}

// split cuts a text at headings, and a long section at blank lines, else at
// line ends, else between words. A code block is never cut.
func split(text string) []passage {
	var passages []passage
	start, at, heading := 0, 0, ""
	var code fenceTracker
	cut := func(end int) {
		if end > start {
			passages = append(passages, passage{text: text[start:end], heading: heading})
		}
		start = end
	}
	blank := false
	for line := range strings.Lines(text) {
		end := at + len(line)
		switch {
		case code.inCode(line):
		case line[0] == '#' && strings.HasPrefix(strings.TrimLeft(line, "#"), " ") && len(line) < 300:
			cut(at)
			heading = line
		default:
			if blank && at-start > passageSize || at-start > 2*passageSize {
				cut(at)
			}
			for next := max(at, start) + passageSize; end-next > passageSize; next = start + passageSize {
				for i := 0; i < 3 && !utf8.RuneStart(text[next]); i++ {
					next++
				}
				cut(next + strings.IndexAny(text[next:next+100], " ,") + 1)
			}
		}
		at = end
		blank = strings.TrimSpace(line) == ""
	}
	cut(len(text))
	return passages
}

// rank scores passages by BM25, with a bonus for words in the heading.
func rank(passages []passage, query string) {
	index := map[string]int{}
	for _, skipCommon := range []bool{true, false} {
		if len(index) > 0 {
			break
		}
		terms(query, func(term string) {
			if _, seen := index[term]; !seen && len(index) < 64 && (!skipCommon || !isCommon(term)) {
				index[term] = len(index)
			}
		})
	}
	count := func(text string) []float64 {
		counts := make([]float64, len(index))
		terms(text, func(term string) {
			if i, ok := index[term]; ok {
				counts[i]++
			}
		})
		return counts
	}
	counts := make([][]float64, len(passages))
	holders := make([]float64, len(index))
	total := 0.0
	for i, p := range passages {
		counts[i] = count(p.text)
		total += float64(len(p.text))
		for term, n := range counts[i] {
			holders[term] += min(n, 1)
		}
	}
	all := float64(len(passages))
	for i := range passages {
		p := &passages[i]
		length := 0.5 + 0.5*float64(len(p.text))*all/total
		for term, inHeading := range count(p.heading) {
			rarity := math.Log(1 + (all-holders[term]+0.5)/(holders[term]+0.5))
			n := counts[i][term]
			p.score += rarity * (n*2.2/(n+1.2*length) + min(inHeading, 1))
		}
	}
}

// terms yields a text's words, in lower case and without common English
// endings. Scripts that are written without spaces yield each character, and
// each pair.
func terms(text string, yield func(string)) {
	start, previous := -1, -1
	for i, c := range text + " " {
		unspaced := c >= 0x0E00 && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
		if inWord := !unspaced && isAlphanumeric(c); inWord && start < 0 {
			start = i
		} else if !inWord && start >= 0 {
			yield(stem(strings.ToLower(text[start:i])))
			start = -1
		}
		if !unspaced {
			previous = -1
			continue
		}
		end := i + utf8.RuneLen(c)
		yield(text[i:end])
		if previous >= 0 {
			yield(text[previous:end])
		}
		previous = i
	}
}

func stem(word string) string {
	for _, ending := range [...]string{"ations", "ation", "ing", "ies", "ied", "ed", "es", "s", "e", "y"} {
		if root, ok := strings.CutSuffix(word, ending); ok && len(root) >= 3 && !strings.HasSuffix(word, "ss") {
			return root
		}
	}
	return word
}

// isCommon reports whether a stemmed word says nothing about a topic.
func isCommon(term string) bool {
	return strings.Contains(" a an and are as at be by can do doe for from how i in is it me my of on or that the thi to "+
		"was what when wher which who why with you ", " "+term+" ")
}
