package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
)

// printRows writes a listing: tab-separated for scripts, and on a terminal in
// columns, one line a row.
func (a *app) printRows(rows [][]string) error {
	a.host.pause()
	var b strings.Builder
	for _, row := range rows {
		for i := range row {
			row[i] = terminal.OneLine(row[i])
		}
		b.WriteString(strings.Join(row, "\t") + "\n")
	}
	text := b.String()
	if terminal.IsTerminal(a.stdout) {
		var aligned strings.Builder
		w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
		fmt.Fprint(w, text)
		w.Flush()
		b.Reset()
		width := terminal.Width(a.stdout)
		for line := range strings.Lines(aligned.String()) {
			b.WriteString(ansi.Truncate(strings.TrimSuffix(line, "\n"), width, "…") + "\n")
		}
		text = b.String()
	}
	_, err := fmt.Fprint(a.stdout, text)
	return err
}
