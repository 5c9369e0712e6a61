package grep

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxPatternBytes bounds the work of compiling a search.
const maxPatternBytes = 4096

// pattern finds the lines that a regular expression matches. Package regexp is
// far too slow to see them all. It confirms those that hold a literal which
// every match needs, and that the automaton cannot rule out.
type pattern struct {
	re      *regexp.Regexp
	prog    *syntax.Prog
	needles []needle // a matching line holds one of them; none if that is unknown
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
	p.re, err = regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	p.prog, err = syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	p.needles = required(tree)
	if len(p.needles) == 1 && bytes.Contains(p.needles[0].text, []byte("\n")) {
		return nil, errors.New("a search matches one line at a time, so it cannot hold a line break")
	}
	return p, nil
}

// lines yields where each matching line of data starts and ends.
func (p *pattern) lines(data []byte, memory *scratch) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		if memory.automaton == nil {
			memory.automaton = newAutomaton(p.prog)
		}
		next := slices.Repeat([]int{-1}, len(p.needles))
		for start := 0; start < len(data); {
			for i, n := range p.needles {
				if next[i] < start {
					next[i] = n.index(data, start)
				}
			}
			var at int
			if p.needles != nil {
				at = slices.Min(next)
			} else {
				at = memory.automaton.index(data, start)
			}
			if at == len(data) {
				return
			}
			start += bytes.LastIndexByte(data[start:at], '\n') + 1
			end := len(data)
			if i := bytes.IndexByte(data[at:], '\n'); i >= 0 {
				end = at + i
			}
			through := data[:min(end+1, len(data))]
			possible := p.needles == nil || memory.automaton.index(through, start) < len(through)
			if possible && p.re.Match(data[start:end]) && !yield(start, end) {
				return
			}
			start = end + 1
		}
	}
}

// excerpt returns a matching line, or of a long one the part around its first match.
func (p *pattern) excerpt(line []byte) string {
	from := 0
	if len(line) > MaxLineBytes {
		from = max(p.re.FindIndex(line)[0]-MaxLineBytes/3, 0)
	}
	for from > 0 && !utf8.RuneStart(line[from]) {
		from--
	}
	if from > 0 {
		return "…" + clip(line[from:])
	}
	return clip(line)
}
