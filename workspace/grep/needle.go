package grep

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// needle is a literal, sought by its two rarest bytes.
type needle struct {
	text        []byte
	fold        bool // text is ASCII, in any case
	rare, other int  // indexes in text
}

func newNeedle(s string, fold bool) needle {
	if fold {
		s = strings.ToLower(s)
	}
	order := make([]int, len(s))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(frequency(s[a]), frequency(s[b])) })
	return needle{[]byte(s), fold, order[0], order[min(1, len(s)-1)]}
}

// maxNeedles is where seeking each in turn costs more than the automaton.
const maxNeedles = 8

// required returns needles of which every match of re holds one, or nil.
func required(re *syntax.Regexp) []needle {
	switch re.Op {
	case syntax.OpLiteral:
		return literalNeedles(re)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		var best []needle
		for _, sub := range re.Sub {
			if needles := required(sub); needles != nil && (best == nil || commonness(needles) < commonness(best)) {
				best = needles
			}
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			needles := required(sub)
			all = append(all, needles...)
			if needles == nil || len(all) > maxNeedles {
				return nil
			}
		}
		return all
	}
	return nil
}

// literalNeedles is required for a literal.
func literalNeedles(re *syntax.Regexp) []needle {
	fold := re.Flags&syntax.FoldCase != 0
	// U+FFFD also matches bytes that are not UTF-8, and only ASCII is folded here.
	runs := strings.FieldsFunc(string(re.Rune), func(r rune) bool { return r == utf8.RuneError || fold && r >= utf8.RuneSelf })
	if len(runs) == 0 {
		return nil
	}
	run := slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) })
	needles := []needle{newNeedle(run, fold)}
	if fold && strings.ContainsAny(run, "kK") {
		needles = append(needles, newNeedle("\u212A", false)) // the Kelvin sign
	}
	if fold && strings.ContainsAny(run, "sS") {
		needles = append(needles, newNeedle("\u017F", false)) // the long s
	}
	return needles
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

// commonness guesses how often one of the needles occurs.
func commonness(needles []needle) (sum float64) {
	for _, n := range needles {
		chance := 1.0
		for _, c := range n.text {
			chance *= 8 * frequency(c) // letters come in words, not by chance
		}
		sum += chance
	}
	return sum
}

// index returns the first place at or after from that holds n, or len(data).
func (n needle) index(data []byte, from int) int {
	last := len(data) - len(n.text)
	if n.fold || len(n.text) > 1 && frequency(n.text[n.rare]) > 0.003 {
		return n.indexByPair(data, from, last)
	}
	for ; from <= last; from++ {
		i := bytes.IndexByte(data[from+n.rare:last+n.rare+1], n.text[n.rare])
		if i < 0 {
			break
		}
		from += i
		if data[from+n.other] == n.text[n.other] && n.isAt(data, from) {
			return from
		}
	}
	return len(data)
}

// indexByPair tests both bytes at eight places at once, ignoring the bit that
// tells upper case from lower. It suits bytes too common to stop at each.
func (n needle) indexByPair(data []byte, from, last int) int {
	const ones = 0x0101010101010101
	rare, other := uint64(n.text[n.rare])*ones, uint64(n.text[n.other])*ones
	for ; from+7 <= last; from += 8 {
		a, b := from+n.rare, from+n.other
		differ := ((binary.LittleEndian.Uint64(data[a:a+8]) ^ rare) | (binary.LittleEndian.Uint64(data[b:b+8]) ^ other)) &^ (0x20 * ones)
		for zeros := (differ - ones) &^ differ & (0x80 * ones); zeros != 0; zeros &= zeros - 1 {
			if at := from + bits.TrailingZeros64(zeros)/8; n.isAt(data, at) {
				return at
			}
		}
	}
	for ; from <= last; from++ {
		if n.isAt(data, from) {
			return from
		}
	}
	return len(data)
}

func (n needle) isAt(data []byte, at int) bool {
	if n.fold {
		return bytes.EqualFold(data[at:at+len(n.text)], n.text)
	}
	return bytes.HasPrefix(data[at:], n.text)
}
