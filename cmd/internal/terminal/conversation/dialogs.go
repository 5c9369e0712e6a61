package conversation

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
)

// A lineDialog asks for some text, such as a reason.
type lineDialog struct {
	*screen
	title  string
	input  *terminal.Composer
	done   func(text string)
	cancel func()
	above  func(rows int) []string // if set, draws what the text is about
}

func (s *screen) askLine(title string, done func(string), cancel func()) *lineDialog {
	d := &lineDialog{screen: s, title: title, input: terminal.NewComposer(s.Palette, s.width), done: done, cancel: cancel}
	s.openDialog(d)
	return d
}

func (d *lineDialog) update(msg tea.Msg) {
	switch keyOf(msg) {
	case "enter":
		d.closeDialog()
		d.done(d.input.Text())
	case "esc", "ctrl+c":
		d.cancel()
	default:
		d.input.Update(msg)
	}
}

func (d *lineDialog) draw(rows int) ([]string, *tea.Cursor) {
	d.input.Resize(d.width, rows/3)
	lines, cursor := d.input.Rows()
	title := strings.Split(ansi.Wrap(d.title, d.width-1, ""), "\n")
	for i := range title {
		title[i] = d.Bold(title[i])
	}
	lines, cursor = stack(title, append(lines, d.Dim("  Enter confirms · Esc goes back")), cursor)
	if d.above == nil {
		return lines, cursor
	}
	return stack(d.above(rows-len(lines)), lines, cursor)
}

// keyOf names the key that msg is, or returns "".
func keyOf(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}

// An item is one row of a list.
type item struct {
	label, detail string
	pick          func()
}

// A list is items of which one is selected.
type list struct {
	items []item
	at    int
}

// move obeys a key that moves the selection, and reports whether it is one.
func (l *list) move(key string) bool {
	switch key {
	case "down", "ctrl+n":
		l.at++
	case "up", "ctrl+p", "shift+tab":
		l.at += len(l.items) - 1
	default:
		return false
	}
	l.at %= max(len(l.items), 1)
	return true
}

// drawList draws the items around the selection, in at most rows lines.
func (s *screen) drawList(l list, rows int) (lines []string) {
	rows = max(rows, 1)
	top := max(min(l.at-rows/2, len(l.items)-rows), 0)
	shown := l.items[top:min(top+rows, len(l.items))]
	column := 0
	for _, it := range l.items {
		column = max(column, ansi.StringWidth(it.label))
	}
	column = min(column, 2*s.width/3)
	for i, it := range shown {
		label := terminal.OneLine(it.label)
		if it.detail != "" {
			label = ansi.Truncate(label, column, "…")
		}
		detail := strings.Repeat(" ", max(column-ansi.StringWidth(label), 0)+2) + s.Dim(terminal.OneLine(it.detail))
		if top+i == l.at {
			label = s.Cyan(s.Bold("❯ " + label))
		} else {
			label = "  " + label
		}
		lines = append(lines, strings.TrimRight(label+detail, " "))
	}
	return lines
}

// A picker is a list that typing narrows down.
type picker struct {
	*screen
	title  string
	all    []item
	shown  list
	filter *terminal.Composer
}

func (s *screen) pick(title, filter string, items []item) {
	p := &picker{screen: s, title: title, all: items, filter: terminal.NewComposer(s.Palette, s.width)}
	p.filter.SetText(filter)
	p.narrow()
	if filter != "" && len(p.shown.items) == 1 {
		p.shown.items[0].pick()
		return
	}
	s.openDialog(p)
}

// narrow shows the items that have every word of the filter.
func (p *picker) narrow() {
	words := strings.Fields(strings.ToLower(p.filter.Text()))
	p.shown = list{items: slices.DeleteFunc(slices.Clone(p.all), func(it item) bool {
		text := strings.ToLower(it.label + " " + it.detail)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})}
}

func (p *picker) update(msg tea.Msg) {
	switch key := keyOf(msg); {
	case key == "esc", key == "ctrl+c":
		p.closeDialog()
	case key == "enter" && len(p.shown.items) > 0:
		p.closeDialog()
		p.shown.items[p.shown.at].pick()
	case key == "enter", p.shown.move(key):
	default:
		p.filter.Update(msg)
		p.narrow()
	}
}

func (p *picker) draw(rows int) ([]string, *tea.Cursor) {
	const most = 10
	p.filter.Resize(p.width, 1)
	lines, cursor := p.filter.Rows()
	lines = append(lines, p.drawList(p.shown, min(rows-3, most))...)
	help := fmt.Sprintf("  %d of %d · type to filter · Enter picks · Esc closes", len(p.shown.items), len(p.all))
	return stack([]string{p.Bold(p.title)}, append(lines, p.Dim(help)), cursor)
}
