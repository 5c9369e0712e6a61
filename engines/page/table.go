package page

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	maxColumns = 64
	// maxCell is the most text in a cell of data. More is a page's layout.
	maxCell = 2000
)

// table writes a table of data. It reports false, having written nothing, for
// one that Markdown cannot hold: a layout, or cells with listings in them.
func (r *renderer) table(table *node) bool {
	grid, caption := gridOf(table)
	// Rows and columns with no text are rules, spacers and icons.
	var used [maxColumns]bool
	var columns []int
	for _, row := range grid {
		for i, cell := range row {
			used[i] = used[i] || cell != nil && cell.text > 0 && cell.plain() != ""
		}
	}
	for i := range used {
		if used[i] {
			columns = append(columns, i)
		}
	}
	if len(columns) < 2 {
		return false
	}
	if caption != nil {
		r.node(caption)
	}
	rule := "|" + strings.Repeat(" --- |", len(columns))
	for _, row := range grid {
		line := "|"
		for _, i := range columns {
			if i < len(row) {
				line += " " + r.cellText(row[i]) + " |"
			} else if rule != "" {
				line += "  |" // the first row sets the width
			}
		}
		if strings.Trim(line, "| ") == "" {
			continue
		}
		r.raw(line)
		r.lineBreak(1)
		if rule != "" {
			r.raw(rule)
			r.lineBreak(1)
			rule = ""
		}
	}
	return true
}

func (r *renderer) cellText(cell *node) string {
	if cell == nil {
		return ""
	}
	outer := r.writer
	r.writer = writer{flat: 1, cell: true}
	r.children(cell)
	if len(r.out) == 0 {
		r.text(iconLabel(cell.src))
	}
	text := string(r.out)
	r.writer = outer
	return text
}

// iconLabel is the name of the first picture in a cell: a tick or a cross may
// be all that it has to say.
func iconLabel(cell *html.Node) string {
	for n := range cell.Descendants() {
		if label := cmp.Or(attr(n, "alt"), attr(n, "aria-label")); label != "" && len(label) < minProse {
			return label
		}
	}
	return ""
}

// gridOf places a table's cells in their columns. The places that a spanning
// cell covers are nil. The grid is empty if the table is not data.
func gridOf(table *node) (grid [][]*node, caption *node) {
	if table.pres > 0 || table.text == 0 || table.attr("role") == "presentation" || table.holds(atom.Table) {
		return nil, nil
	}
	var covered [maxColumns]int // by column, the first row that no cell above spans
	data := true
	table.walk(func(n *node) bool {
		if n.tag == atom.Caption {
			caption = n
			return false
		}
		if n.tag != atom.Tr {
			return true
		}
		row, fits := placeCells(n, len(grid), &covered)
		data = data && fits
		if len(row) > 0 {
			grid = append(grid, row)
		}
		return false
	})
	if !data {
		return nil, nil
	}
	return grid, caption
}

// placeCells places the cells of the row with an index, and records in covered how
// far down they span. It reports false for a row that is too wide, or is a page's layout.
func placeCells(tr *node, index int, covered *[maxColumns]int) (row []*node, fits bool) {
	for _, cell := range tr.kids {
		if cell.tag != atom.Td && cell.tag != atom.Th {
			continue
		}
		for len(row) < maxColumns && covered[len(row)] > index {
			row = append(row, nil)
		}
		if len(row) == maxColumns || isColumnOfPage(cell) {
			return nil, false
		}
		first := len(row)
		for range min(spanOf(cell, "colspan"), maxColumns-first) {
			covered[len(row)] = index + spanOf(cell, "rowspan")
			row = append(row, nil)
		}
		if !cell.dropped {
			row[first] = cell
		}
	}
	for len(row) > 0 && row[len(row)-1] == nil {
		row = row[:len(row)-1]
	}
	return row, true
}

// isColumnOfPage reports whether a cell holds a part of a page, and not a value.
func isColumnOfPage(cell *node) bool {
	heading := cell.find((*node).isHeading)
	return cell.text > maxCell || heading != nil && cell.text-heading.text > 2*minProse
}

func spanOf(cell *node, name string) int {
	value := cell.attr(name)
	if value == "" {
		return 1
	}
	span, _ := strconv.Atoi(value)
	return min(max(span, 1), 1000)
}
