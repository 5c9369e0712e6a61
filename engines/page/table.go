package page

import (
	"strconv"
	"strings"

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
	columns := 0
	for _, row := range grid {
		columns = max(columns, len(row))
	}
	if columns < 2 {
		return false
	}
	if caption != nil {
		r.node(caption)
	}
	for i, row := range grid {
		if i == 0 {
			row = append(row, make([]*node, columns-len(row))...)
		}
		line := []byte{'|'}
		for _, cell := range row {
			line = append(append(append(line, ' '), r.cellText(cell)...), " |"...)
		}
		r.raw(string(line))
		r.lineBreak(1)
		if i == 0 {
			r.raw("|" + strings.Repeat(" --- |", columns))
			r.lineBreak(1)
		}
	}
	return true
}

func (r *renderer) cellText(cell *node) []byte {
	if cell == nil {
		return nil
	}
	outer := r.writer
	r.writer = writer{flat: 1, cell: true}
	r.children(cell)
	text := r.out
	r.writer = outer
	return text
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
		var row []*node
		for _, cell := range n.kids {
			if cell.tag != atom.Td && cell.tag != atom.Th {
				continue
			}
			for len(row) < maxColumns && covered[len(row)] > len(grid) {
				row = append(row, nil)
			}
			if len(row) == maxColumns || cell.text > maxCell {
				data = false
				return false
			}
			for i := range min(spanOf(cell, "colspan"), maxColumns-len(row)) {
				covered[len(row)] = len(grid) + spanOf(cell, "rowspan")
				if i == 0 && !cell.dropped {
					row = append(row, cell)
				} else {
					row = append(row, nil)
				}
			}
		}
		for len(row) > 0 && row[len(row)-1] == nil {
			row = row[:len(row)-1]
		}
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

func spanOf(cell *node, name string) int {
	value := cell.attr(name)
	if value == "" {
		return 1
	}
	span, _ := strconv.Atoi(value)
	return min(max(span, 1), 1000)
}
