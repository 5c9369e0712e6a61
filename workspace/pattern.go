package workspace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"pillion/workspace/text"
)

// maxPatternBytes bounds the work of compiling a search.
const maxPatternBytes = 4096

// pattern finds the lines that a regular expression matches. Package regexp is
// a hundred times slower than a byte search, so it sees only the lines that
// hold a literal which every match needs.
type pattern struct {
	re      *regexp.Regexp
	needles []needle // a matching line holds one of them; none if that is unknown
	folded  bool     // they are to be sought in the text made lower-case
}

func compilePattern(expr string) (*pattern, error) {
	if expr == "" || len(expr) > maxPatternBytes {
		return nil, fmt.Errorf("a search needs a regular expression of 1 to %d bytes", maxPatternBytes)
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf(`%w (the syntax is RE2's; put \ before a special character to match it as it is)`, err)
	}
	p := &pattern{}
	if p.re, err = regexp.Compile(expr); err != nil {
		return nil, err
	}
	literals := p.required(tree)
	for _, l := range literals {
		if strings.Contains(l, "\n") && len(literals) == 1 {
			return nil, errors.New("a search matches one line at a time, so it cannot hold a line break")
		}
		if p.folded {
			l = string(lowerASCII(nil, []byte(l)))
		}
		p.needles = append(p.needles, newNeedle(l))
	}
	return p, nil
}

// maxLiterals is where searching for each in turn stops paying.
const maxLiterals = 24

// required returns literals of which every match of re holds one, or nil.
func (p *pattern) required(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		// U+FFFD also matches bytes that are not UTF-8, and only ASCII is folded here.
		runs := strings.FieldsFunc(string(re.Rune), func(r rune) bool { return r == utf8.RuneError || fold && r >= utf8.RuneSelf })
		if len(runs) == 0 {
			return nil
		}
		literals := []string{slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) })}
		if fold {
			p.folded = true
			if strings.ContainsAny(literals[0], "kK") {
				literals = append(literals, "\u212A") // the Kelvin sign
			}
			if strings.ContainsAny(literals[0], "sS") {
				literals = append(literals, "\u017F") // the long s
			}
		}
		return literals
	case syntax.OpCapture, syntax.OpPlus:
		return p.required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return p.required(re.Sub[0])
		}
	case syntax.OpConcat:
		var best []string
		for _, sub := range re.Sub {
			if literals := p.required(sub); literals != nil && (best == nil || commonness(literals) < commonness(best)) {
				best = literals
			}
		}
		return best
	case syntax.OpAlternate:
		var all []string
		for _, sub := range re.Sub {
			literals := p.required(sub)
			if all = append(all, literals...); literals == nil || len(all) > maxLiterals {
				return nil
			}
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	return nil
}

// byCommonness lists bytes as often as source code has them. Others are rarer.
const byCommonness = " \te\ntr0nasio,c/lx.ud)(pf1m\"h2g=:b_TSAvEy3RI4C86O{}NwDMPL5-kFV7U9B*[]G"

// frequency is a rough share of the bytes of source code that are c.
func frequency(c byte) float64 {
	if rank := strings.IndexByte(byCommonness, c); rank >= 0 {
		return 0.15 / float64(rank+2)
	}
	return 0.001
}

// commonness guesses how often some of the literals occurs.
func commonness(literals []string) (sum float64) {
	for _, l := range literals {
		chance := 1.0
		for i := range len(l) {
			chance *= min(1, 8*frequency(l[i])) // letters come in words, not by chance
		}
		sum += chance
	}
	return sum
}

// needle is a literal, sought by its rarest byte.
type needle struct {
	text []byte
	rare int // index in text
}

func newNeedle(s string) needle {
	n := needle{text: []byte(s)}
	for i, c := range n.text {
		if frequency(c) < frequency(n.text[n.rare]) {
			n.rare = i
		}
	}
	return n
}

// index returns the first place at or after from that holds n, or len(data).
func (n needle) index(data []byte, from int) int {
	for at := from + n.rare; at < len(data); at++ {
		i := bytes.IndexByte(data[at:], n.text[n.rare])
		if i < 0 {
			break
		}
		if at += i; data[at-n.rare] == n.text[0] && bytes.HasPrefix(data[at-n.rare:], n.text) {
			return at - n.rare
		}
	}
	return len(data)
}

// lines yields where each matching line of data starts and ends.
func (p *pattern) lines(data []byte, memory *scratch) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		haystack := data
		if p.folded && p.needles != nil {
			memory.lower = lowerASCII(memory.lower, data)
			haystack = memory.lower
		}
		next := slices.Repeat([]int{-1}, len(p.needles))
		for start := 0; start < len(data); {
			if p.needles != nil {
				for i, n := range p.needles {
					if next[i] < start {
						next[i] = n.index(haystack, start)
					}
				}
				at := slices.Min(next)
				if at == len(data) {
					return
				}
				start += bytes.LastIndexByte(data[start:at], '\n') + 1
			}
			end := len(data)
			if i := bytes.IndexByte(data[start:], '\n'); i >= 0 {
				end = start + i
			}
			if p.re.Match(data[start:end]) && !yield(start, end) {
				return
			}
			start = end + 1
		}
	}
}

// excerpt returns a matching line, or of a long one the part around its first match.
func (p *pattern) excerpt(line []byte) string {
	from, lead := 0, ""
	if len(line) > MaxHitBytes {
		for from = max(p.re.FindIndex(line)[0]-MaxHitBytes/3, 0); from > 0 && !utf8.RuneStart(line[from]); {
			from--
		}
	}
	if from > 0 {
		lead = "…"
	}
	return lead + text.Valid(text.Clip(string(line[from:min(from+MaxHitBytes+1, len(line))]), MaxHitBytes))
}

// lowerASCII copies src over dst with A to Z made lower-case, eight bytes at a
// time. Unlike bytes.ToLower, it keeps every offset.
func lowerASCII(dst, src []byte) []byte {
	const ones = 0x0101010101010101
	dst = slices.Grow(dst[:0], len(src))[:len(src)]
	out := dst
	for ; len(src) >= 8 && len(out) >= 8; src, out = src[8:], out[8:] {
		word := binary.LittleEndian.Uint64(src)
		low := word & (0x7f * ones)
		upper := (low + (0x80-'A')*ones) &^ (low + (0x80-'Z'-1)*ones) &^ word & (0x80 * ones)
		binary.LittleEndian.PutUint64(out, word|upper>>2)
	}
	for i, c := range src {
		if out[i] = c; 'A' <= c && c <= 'Z' {
			out[i] += 'a' - 'A'
		}
	}
	return dst
}
