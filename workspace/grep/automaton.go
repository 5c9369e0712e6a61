package grep

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// automaton finds the lines that a regular expression may match, with one table
// look-up for each byte. It is a DFA that is built as it goes from the program
// that package regexp would interpret. It is exact for ASCII; a line that it
// cannot rule out is left to regexp. It is not safe for concurrent use.
//
// RE2 compiled to Go (wasilibs/go-re2) costs 3 MiB of binary, and is too slow
// where a pattern's literals are common: see weak-literal in BenchmarkGrep.
type automaton struct {
	prog   *syntax.Prog
	states []state
	known  map[string]int32 // offset in next, by state
	// next has 256 entries for each state: the offset of the state that a byte leads to.
	next []int32
}

// state is a set of threads of the program, and the kind of rune before them.
type state struct {
	threads []uint32
	before  rune // -1 at the start of a line, 'a' after a word character, else ' '
}

// Entries of next that are not offsets.
const (
	unknown = -1
	matched = -2
)

// maxStates keeps the table within 2 MiB. Beyond it, regexp decides.
const maxStates = 2048

func newAutomaton(prog *syntax.Prog) *automaton {
	a := &automaton{prog: prog, known: map[string]int32{}}
	a.intern(state{before: -1}) // at offset 0
	return a
}

// index returns an offset in the first line at or after from, the start of a
// line, that may match. Without one it returns len(data).
func (a *automaton) index(data []byte, from int) int {
	at, table := int32(0), a.next
	for i, c := range data[from:] {
		to := table[at+int32(c)]
		if to < 0 {
			if to == unknown {
				to = a.step(a.states[at>>8], c)
				table = a.next
				table[at+int32(c)] = to
			}
			if to == matched {
				return from + i
			}
		}
		at = to
	}
	if from < len(data) && !bytes.HasSuffix(data, []byte("\n")) {
		return len(data) - 1 // no newline has tested the last line's end
	}
	return len(data)
}

// step returns the entry of next for a state and a byte.
func (a *automaton) step(s state, c byte) int32 {
	after, kind := rune(c), ' '
	if c == '\n' {
		after = -1
	} else if syntax.IsWordChar(after) {
		kind = 'a'
	}
	context := syntax.EmptyOpContext(s.before, after)
	var threads []uint32
	if c >= utf8.RuneSelf && !utf8.RuneStart(c) {
		// This byte may be the rest of a rune that the threads have taken already.
		threads = slices.Clone(s.threads)
	}
	seen := make([]bool, len(a.prog.Inst))
	for stack := append(slices.Clone(s.threads), uint32(a.prog.Start)); len(stack) > 0; {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &a.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				stack = append(stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if mayTake(inst, c) {
				threads = append(threads, inst.Out)
			}
		}
	}
	if c == '\n' {
		return 0
	}
	slices.Sort(threads)
	return a.intern(state{slices.Compact(threads), kind})
}

// mayTake reports whether inst may match the rune that c is, or is a part of.
func mayTake(inst *syntax.Inst, c byte) bool {
	if c < utf8.RuneSelf {
		return inst.MatchRune(rune(c))
	}
	return syntax.Flags(inst.Arg)&syntax.FoldCase != 0 || len(inst.Rune) > 0 && inst.Rune[len(inst.Rune)-1] >= utf8.RuneSelf
}

func (a *automaton) intern(s state) int32 {
	key := []byte{byte(s.before)}
	for _, pc := range s.threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	if offset, ok := a.known[string(key)]; ok {
		return offset
	}
	if len(a.states) == maxStates {
		return matched
	}
	offset := int32(len(a.next))
	a.known[string(key)] = offset
	a.states = append(a.states, s)
	a.next = append(a.next, slices.Repeat([]int32{unknown}, 256)...)
	return offset
}
