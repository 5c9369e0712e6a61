package markdown

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	columnGap = " │ "
	minColumn = 6
)

// endTable prints the rows that were held back, as plain lines if they turn
// out not to be a table.
func (m *Writer) endTable() {
	rows := m.table
	m.table = nil
	if len(rows) < 2 || strings.Trim(rows[1], "|:- \t") != "" || !strings.Contains(rows[1], "-") {
		for _, row := range rows {
			m.verbatim(row)
		}
		return
	}
	alignments := cellsOf(rows[1])
	var cells [][][]span
	var widths []int
	for i, row := range slices.Delete(rows, 1, 2) {
		var styled [][]span
		for column, cell := range cellsOf(row) {
			spans, _ := inline(strings.ReplaceAll(cell, "<br>", " "), pen{bold: i == 0}, m.out.color)
			if column == len(widths) {
				widths = append(widths, 1)
			}
			widths[column] = max(widths[column], widthOf(spans))
			styled = append(styled, spans)
		}
		cells = append(cells, styled)
	}

	room := m.out.width - ansi.StringWidth(columnGap)*(len(widths)-1)
	for _, c := range m.open {
		room -= ansi.StringWidth(c.margin)
	}
	wrapped := shrink(widths, room)
	for i, row := range cells {
		if i == 1 || i > 1 && wrapped {
			m.tableRule(widths)
		}
		m.tableRow(row, widths, alignments)
	}
}

func cellsOf(row string) []string {
	// The text is sanitized, so NUL is free to stand for an escaped bar.
	row = strings.ReplaceAll(strings.TrimSpace(row), `\|`, "\x00")
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return cells
}

// shrink narrows the widest columns until all fit, and reports whether it did.
func shrink(widths []int, room int) (narrowed bool) {
	total := func(limit int) (sum int) {
		for _, w := range widths {
			sum += min(w, limit)
		}
		return sum
	}
	limit := max(room, minColumn)
	for limit > minColumn && total(limit) > room {
		limit--
	}
	for i, w := range widths {
		narrowed = narrowed || w > limit
		widths[i] = min(w, limit)
	}
	return narrowed
}

func (m *Writer) tableRule(widths []int) {
	parts := make([]string, len(widths))
	for i, w := range widths {
		parts[i] = strings.Repeat("─", w)
	}
	m.unwrapped([]span{{strings.Join(parts, "─┼─"), pen{faint: true}}})
}

func (m *Writer) tableRow(row [][]span, widths []int, alignments []string) {
	lines := make([][]string, len(widths))
	height := 1
	for i, cell := range row {
		f := flow{width: widths[i], color: m.out.color}
		f.text(cell)
		lines[i] = CutLines(f.String(), widths[i])
		height = max(height, len(lines[i]))
	}
	for y := range height {
		var spans []span
		for i, width := range widths {
			text := ""
			before := 0
			if y < len(lines[i]) {
				text = lines[i][y]
			}
			spare := max(width-ansi.StringWidth(text), 0)
			if i < len(alignments) && strings.HasSuffix(alignments[i], ":") {
				before = spare
				if strings.HasPrefix(alignments[i], ":") {
					before /= 2
				}
			}
			spans = append(spans, span{text: strings.Repeat(" ", before) + text})
			if i < len(widths)-1 {
				spans = append(spans, span{text: strings.Repeat(" ", spare-before)}, span{columnGap, pen{faint: true}})
			}
		}
		m.unwrapped(spans)
	}
}

// CutLines splits styled text into lines of at most width columns, each with
// its own styles.
func CutLines(text string, width int) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if ansi.StringWidth(line) <= width {
			lines = append(lines, line)
			continue
		}
		from := 0
		for piece := range strings.SplitSeq(ansi.Hardwrap(ansi.Strip(line), width, true), "\n") {
			to := from + ansi.StringWidth(piece)
			if strings.Contains(line, "\x1b") {
				piece = ansi.Cut(line, from, to)
			}
			lines = append(lines, piece)
			from = to
		}
	}
	return lines
}
