package notebook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// editedCell is a cell as an edited text has it.
type editedCell struct {
	kind   string
	number int // as in its heading; 0 if that has none
	source string
	old    *cell // the cell that it continues; nil for a new one
}

// WithText returns the notebook's JSON with the cells of an edited Text. Cells
// may be changed, added, removed and moved. One that stays keeps its outputs.
func (n *Notebook) WithText(edited string) (string, error) {
	cells, err := n.parseText(edited)
	if err != nil {
		return "", err
	}
	n.pair(cells)
	layout := n.layout()
	parts := make([]string, len(cells))
	for i, c := range cells {
		switch old := c.old; {
		case old == nil:
			parts[i] = n.newCell(c, i, layout)
		case old.source == c.source:
			parts[i] = n.json[old.at.from:old.at.to]
		default:
			source := layout.encode(sourceLines(c.source), 3)
			parts[i] = n.json[old.at.from:old.sourceAt.from] + source + n.json[old.sourceAt.to:old.at.to]
		}
	}
	if len(cells) > 0 && len(n.cells) > 0 {
		head, tail := n.json[:n.cells[0].at.from], n.json[n.cells[len(n.cells)-1].at.to:]
		return head + strings.Join(parts, n.separator(layout)) + tail, nil
	}
	list := "[]"
	if len(cells) > 0 {
		list = "[" + layout.newline(2) + strings.Join(parts, n.separator(layout)) + layout.newline(1) + "]"
	}
	return n.json[:n.list.from] + list + n.json[n.list.to:], nil
}

func (n *Notebook) separator(l layout) string {
	if len(n.cells) > 1 {
		return n.json[n.cells[0].at.to:n.cells[1].at.from]
	}
	return "," + l.newline(2)
}

func (n *Notebook) parseText(s string) ([]editedCell, error) {
	var cells []editedCell
	var bodies [][]string
	for line := range strings.Lines(s) {
		c, isHeading := n.parseHeading(line)
		switch {
		case isHeading:
			cells = append(cells, c)
			bodies = append(bodies, nil)
		case len(cells) > 0:
			bodies[len(bodies)-1] = append(bodies[len(bodies)-1], line)
		case strings.TrimSpace(line) != "":
			return nil, fmt.Errorf("each cell of a notebook starts with a line such as %q or %q", n.heading+" [code]", n.heading+" [markdown]")
		}
	}
	for i, body := range bodies {
		cells[i].source = strings.TrimSuffix(strings.Join(body, ""), "\n")
	}
	return cells, nil
}

// parseHeading reads "# %% [code] cell 3". The number may be left out, and so may "[code]".
func (n *Notebook) parseHeading(line string) (editedCell, bool) {
	rest, ok := strings.CutPrefix(strings.TrimRight(line, " \n"), n.heading)
	if !ok {
		return editedCell{}, false
	}
	c := editedCell{kind: "code"}
	for _, kind := range kinds {
		if after, ok := strings.CutPrefix(rest, " ["+kind+"]"); ok {
			c.kind, rest = kind, after
			break
		}
	}
	if digits, ok := strings.CutPrefix(rest, " cell"); ok {
		c.number, _ = strconv.Atoi(strings.TrimSpace(digits)) // anything else is no number
		return c, true
	}
	return c, rest == ""
}

// pair finds the old cell that each edited one continues. Content counts before
// the number, which is out of date once a cell has been added above.
func (n *Notebook) pair(cells []editedCell) {
	taken := make([]bool, len(n.cells))
	pass := func(fits func(c editedCell, old int) bool) {
		for i, c := range cells {
			for old := 0; old < len(n.cells) && cells[i].old == nil; old++ {
				if !taken[old] && n.cells[old].kind == c.kind && fits(c, old) {
					cells[i].old = &n.cells[old]
					taken[old] = true
				}
			}
		}
	}
	sameSource := func(c editedCell, old int) bool { return n.cells[old].source == c.source }
	sameNumber := func(c editedCell, old int) bool { return c.number == old+1 }
	pass(func(c editedCell, old int) bool { return sameNumber(c, old) && sameSource(c, old) })
	pass(sameSource)
	pass(sameNumber)
}

func (n *Notebook) newCell(c editedCell, index int, l layout) string {
	fields := map[string]any{"cell_type": c.kind, "metadata": map[string]any{}, "source": sourceLines(c.source)}
	if c.kind == "code" {
		fields["execution_count"] = nil
		fields["outputs"] = []any{}
	}
	if n.hasIDs {
		sum := sha256.Sum256(fmt.Append(nil, len(n.json), index, c.source))
		fields["id"] = fmt.Sprintf("%x", sum[:4])
	}
	return l.encode(fields, 2)
}

func sourceLines(source string) []string { return slices.AppendSeq([]string{}, strings.Lines(source)) }

// layout is how the JSON is indented: by one level, or "" if it is on one line.
type layout string

func (n *Notebook) layout() layout {
	_, rest, _ := strings.Cut(strings.TrimSpace(n.json), "\n")
	return layout(rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))])
}

func (l layout) newline(depth int) string {
	if l == "" {
		return ""
	}
	return "\n" + strings.Repeat(string(l), depth)
}

// encode writes a value as Jupyter would at the given depth.
func (l layout) encode(value any, depth int) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(string(l), depth), string(l))
	_ = encoder.Encode(value) // strings, lists and maps always encode
	return strings.TrimSuffix(b.String(), "\n")
}
