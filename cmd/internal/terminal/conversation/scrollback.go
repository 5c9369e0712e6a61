package conversation

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal/markdown"
)

// scrollback prints lines above the frame, in order. Bubble Tea can insert no more rows
// at once than the frame leaves free, and runs commands in any order, so lines go a piece at a time.
type scrollback struct {
	waiting  []string
	printing bool // a piece is on its way
	// mark is invisible, ends the frame, and changes with each piece. Printing moves the
	// cursor, which Bubble Tea puts back only with a frame that differs from the last.
	mark string
}

// printedMsg says that a piece is on the screen.
type printedMsg struct{}

// print returns the command that prints as many of the waiting lines as fit in rows.
func (b *scrollback) print(width, rows int) tea.Cmd {
	rows = max(rows, 1)
	if rowsOf(b.waiting[0], width) > rows { // any other line is left for the terminal to wrap, so that it can be copied whole
		b.waiting = slices.Concat(markdown.CutLines(b.waiting[0], width), b.waiting[1:])
	}
	n := 1
	for rows -= rowsOf(b.waiting[0], width); n < len(b.waiting) && rowsOf(b.waiting[n], width) <= rows; n++ {
		rows -= rowsOf(b.waiting[n], width)
	}
	piece := strings.Join(b.waiting[:n], "\n")
	if piece == "" { // which would be taken for nothing to print
		piece = " "
	}
	b.waiting = b.waiting[n:]
	b.printing = true
	return tea.Sequence(tea.Println(piece), func() tea.Msg { return printedMsg{} })
}

func (b *scrollback) printed() {
	b.printing = false
	if b.mark == "" {
		b.mark = ansi.ResetStyle
	} else {
		b.mark = ""
	}
}

// rowsOf returns the rows that a line takes on the screen.
func rowsOf(line string, width int) int { return max((ansi.StringWidth(line)+width-1)/width, 1) }
