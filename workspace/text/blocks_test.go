package text

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A shape is a kind of block. In its lines, # stands for what tells one block from another.
type shape struct {
	name  string
	lines []string
}

var shapes = []shape{
	{"a function", []string{"func F#() error {", "\tv, err := load#()", "\tif err != nil {", "\t\treturn err", "\t}",
		"\treturn use#(v)", "}", ""}},
	{"a function with one name", []string{"func F#() error {", "\terr := run()", "\tif err != nil {", "\t\treturn err", "\t}",
		"\treturn nil", "}", ""}},
	{"a function with a long tail", []string{"func F#() {", "\tsetUp#()", "", "\tlock()", "\twork()", "\tunlock()", "}", ""}},
	{"a decorated function", []string{"@login_required", "@cached", "def f#(request):", "    check(request)", "    return render#()", ""}},
	{"a JSON object", []string{"  {", `    "enabled": true,`, `    "name": "#",`, `    "retries": 3`, "  },"}},
	{"a YAML item", []string{"- enabled: true", "  name: n#", "  retries: 3", "  image: i#"}},
	{"a section", []string{"[s#]", "enabled = true", "retries = 3", ""}},
}

// block is lines that know which block they belong to: the oracle of these tests.
type block struct {
	id    int
	lines []string
}

func (s shape) block(id int) block {
	b := block{id: id}
	for _, line := range s.lines {
		b.lines = append(b.lines, strings.ReplaceAll(line, "#", fmt.Sprint(id)))
	}
	return b
}

func (s shape) names() int { return strings.Count(strings.Join(s.lines, ""), "#") }

func joinBlocks(blocks []block) string {
	s := "top\n\n"
	for _, b := range blocks {
		s += strings.Join(b.lines, "\n") + "\n"
	}
	return s + "end\n"
}

// agentEdit changes or adds one line of the block with an id.
type agentEdit struct {
	id, line int
	inserts  bool
}

func (e agentEdit) on(blocks []block) []block {
	blocks = slices.Clone(blocks)
	for i, b := range blocks {
		if b.id != e.id {
			continue
		}
		blocks[i].lines = slices.Clone(b.lines)
		if e.inserts {
			blocks[i].lines = slices.Insert(blocks[i].lines, e.line, indentOf(b.lines[e.line])+"ADDED")
		} else {
			blocks[i].lines[e.line] += " EDITED"
		}
	}
	return blocks
}

func randomCase(rng *rand.Rand) (shape, []block, agentEdit) {
	s := shapes[rng.IntN(len(shapes))]
	var blocks []block
	for id := range 2 + rng.IntN(5) {
		blocks = append(blocks, s.block(id))
	}
	edit := agentEdit{id: rng.IntN(len(blocks)), line: rng.IntN(len(s.lines) - 1), inserts: rng.IntN(3) == 0}
	if edit.inserts {
		edit.line = max(edit.line, 1)
	}
	return s, blocks, edit
}

// rearrange does to whole blocks what a user might. A new block gets the given id.
func rearrange(rng *rand.Rand, s shape, blocks []block, id int) (string, []block) {
	blocks = slices.Clone(blocks)
	i, j := rng.IntN(len(blocks)), rng.IntN(len(blocks))
	switch kind := rng.IntN(6); {
	case kind == 0:
		blocks[i], blocks[j] = blocks[j], blocks[i]
		return "swapped", blocks
	case kind == 1:
		moved := blocks[i]
		return "moved", slices.Insert(slices.Delete(blocks, i, i+1), j, moved)
	case kind == 2 && len(blocks) > 1:
		return "removed", slices.Delete(blocks, i, i+1)
	case kind == 3 && s.names() > 1: // with one name, this is the same text as a renaming
		blocks[i] = s.block(id)
		return "replaced", blocks
	case kind == 4:
		duplicate := block{id, slices.Clone(blocks[i].lines)}
		named := slices.IndexFunc(s.lines, func(l string) bool { return strings.Contains(l, "#") })
		duplicate.lines[named] = s.block(id).lines[named]
		return "duplicated", slices.Insert(blocks, j, duplicate)
	}
	return "added", slices.Insert(blocks, j, s.block(id))
}

func TestAMergeNeverLandsInAnotherBlock(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	const rounds = 20_000
	merged := 0
	for range rounds {
		s, base, edit := randomCase(rng)
		what, now := rearrange(rng, s, base, 10)
		// To add one block and take away another can give the same text as to rename it.
		more, again := rearrange(rng, s, now, 11)
		takesAway := func(what string) bool { return what == "removed" || what == "replaced" }
		if rng.IntN(2) == 0 && takesAway(what) == takesAway(more) {
			what, now = what+" and "+more, again
		}
		got, ok := Merge(joinBlocks(base), joinBlocks(edit.on(base)), joinBlocks(now))
		if !ok {
			continue
		}
		merged++
		if want := joinBlocks(edit.on(now)); got != want || !strings.Contains(got, "ED") {
			t.Fatalf("%s, %s: %+v of %d blocks gave %q", s.name, what, edit, len(base), got)
		}
	}
	if merged < rounds*6/10 {
		t.Errorf("only %d of %d merged", merged, rounds)
	}
}

func TestOrdinaryTypingAmongLookalikesStillMerges(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	for range 10_000 {
		s, base, edit := randomCase(rng)
		// Reword a line, add one below it, or remove it.
		at, line, kind := rng.IntN(len(base)), rng.IntN(len(s.lines)-1), rng.IntN(3)
		if at == edit.id && (line == edit.line || edit.inserts && line == edit.line-1) {
			continue
		}
		typing := func(blocks []block, line int) string {
			blocks = slices.Clone(blocks)
			old := blocks[at].lines[line]
			indent := indentOf(old + "x")
			if old == "" || indent == "" && kind == 1 {
				indent = indentOf(blocks[at].lines[line+1])
			}
			typed := [][]string{{indent + "typed"}, {old, indent + "typed"}, nil}[kind]
			blocks[at].lines = slices.Replace(slices.Clone(blocks[at].lines), line, line+1, typed...)
			return joinBlocks(blocks)
		}
		shifted := line
		if at == edit.id && edit.inserts && line >= edit.line {
			shifted++
		}
		got, ok := Merge(joinBlocks(base), joinBlocks(edit.on(base)), typing(base, line))
		if !ok || got != typing(edit.on(base), shifted) {
			t.Fatalf("%s: %+v gave %t and\n%s\nafter typing\n%s", s.name, edit, ok, got, typing(base, line))
		}
	}
}
