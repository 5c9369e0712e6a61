// Package fullscreen has what takes the whole terminal: the list of sessions, and a pager for their transcripts.
package fullscreen

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/markdown"
)

// Item is one row of the session browser.
type Item struct{ ID, Title, Age string }

// Sessions is what the browser shows, and how it reaches the store.
type Sessions struct {
	Items      []Item                          // in the order to show
	Transcript func(id string) (string, error) // as Markdown
	Delete     func(id string) error
}

// Browse lets the user read, search and delete sessions on the whole screen.
// It returns the id of the one that they chose to continue, or "".
func Browse(ctx context.Context, in *terminal.Keyboard, out io.Writer, sessions Sessions) (string, error) {
	sessions.Items = slices.Clone(sessions.Items)
	b := &browser{Palette: terminal.PaletteOf(out), Sessions: sessions, shown: sessions.Items}
	err := terminal.RunScreen(ctx, in, out, b)
	return b.chosen, err
}

type browser struct {
	terminal.Palette
	Sessions
	width, height int

	filter      query
	shown       []Item // the items that pass the filter
	cursor, top int
	deleting    bool
	notice      string
	reader      *pager // the open transcript
	chosen      string
}

func (b *browser) Init() tea.Cmd { return nil }

// rows is the height left by the heading and the line of help.
func (b *browser) rows() int { return max(b.height-2, 1) }

func (b *browser) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var quit bool
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		b.width = msg.Width
		b.height = msg.Height
		if b.reader != nil {
			b.reader.layout(b.width, b.rows())
		}
	case tea.PasteMsg:
		quit = b.press(tea.KeyPressMsg{Code: tea.KeyExtended, Text: terminal.OneLine(msg.Content)}, true)
	case tea.KeyPressMsg:
		quit = b.press(msg, false)
	}
	b.cursor = max(min(b.cursor, len(b.shown)-1), 0)
	b.top = max(min(b.top, b.cursor, len(b.shown)-b.rows()), b.cursor-b.rows()+1, 0)
	if quit {
		return b, tea.Quit
	}
	return b, nil
}

// press handles a key. Pasted text may be searched for, but is no command.
func (b *browser) press(msg tea.KeyPressMsg, pasted bool) (quit bool) {
	b.notice = ""
	key := msg.String()
	switch {
	case key == "ctrl+c" && !pasted:
		return true
	case b.reader != nil && b.reader.search.typing:
		b.reader.search.press(msg)
		b.reader.find()
	case b.filter.typing:
		b.filter.press(msg)
		b.cursor = 0
		b.applyFilter()
	case pasted:
	case b.deleting:
		b.deleting = false
		if key == "y" {
			b.delete(b.shown[b.cursor].ID)
		}
	case key == "c" && len(b.shown) > 0:
		b.chosen = b.shown[b.cursor].ID
		return true
	case b.reader != nil:
		if closed := b.reader.press(key); closed {
			b.reader = nil
		}
	default:
		return b.pressInList(key)
	}
	return false
}

func (b *browser) pressInList(key string) (quit bool) {
	switch {
	case key == "/":
		b.filter.typing = true
	case key == "esc" && b.filter.text != "":
		b.filter = query{}
		b.applyFilter()
	case key == "q", key == "esc":
		return true
	case len(b.shown) == 0:
	case key == "d", key == "delete":
		b.deleting = true
	case key == "enter":
		text, err := b.Transcript(b.shown[b.cursor].ID)
		if err != nil {
			b.notice = err.Error()
			break
		}
		render := func(width int) string { return markdown.Render(text, width, bool(b.Palette)) }
		b.reader = &pager{Palette: b.Palette, render: render, otherKeys: " · c continue", wrap: true}
		b.reader.layout(b.width, b.rows())
	default:
		b.cursor += distanceOf(key, b.rows(), len(b.shown))
	}
	return false
}

// distanceOf returns the lines by which a key moves through total lines.
func distanceOf(key string, page, total int) int {
	switch key {
	case "down", "j":
		return 1
	case "up", "k":
		return -1
	case "pgdown", "space", "f", "ctrl+f":
		return page
	case "pgup", "b", "ctrl+b":
		return -page
	case "ctrl+d":
		return page / 2
	case "ctrl+u":
		return -page / 2
	case "end", "G":
		return total
	case "home", "g":
		return -total
	}
	return 0
}

func (b *browser) applyFilter() {
	want := strings.ToLower(b.filter.text)
	b.shown = slices.DeleteFunc(slices.Clone(b.Items), func(s Item) bool {
		return !strings.HasPrefix(s.ID, want) && !strings.Contains(strings.ToLower(s.Title), want)
	})
}

func (b *browser) delete(id string) {
	if err := b.Delete(id); err != nil {
		b.notice = err.Error()
		return
	}
	b.Items = slices.DeleteFunc(b.Items, func(s Item) bool { return s.ID == id })
	b.applyFilter()
}

func (b *browser) View() tea.View {
	var heading, position, help string
	var body []string
	if b.reader != nil {
		heading = terminal.OneLine(b.shown[b.cursor].Title)
		body, position, help = b.reader.view()
	} else {
		heading = "Sessions"
		position = fmt.Sprintf("%d of %d", min(b.cursor+1, len(b.shown)), len(b.shown))
		body = b.list()
		help = b.help()
	}
	return page(spread(b.Bold(heading), b.Dim(position), b.width), body, help, b.width, b.rows())
}

// page fills the screen with a heading, a body of rows lines, and a line of help.
func page(heading string, body []string, help string, width, rows int) tea.View {
	lines := append([]string{heading}, body...)
	for len(lines) <= rows {
		lines = append(lines, "")
	}
	view := tea.NewView(strings.Join(append(lines, ansi.Truncate(help, width, "…")), "\n"))
	view.AltScreen = true
	return view
}

func (b *browser) list() (lines []string) {
	if len(b.shown) == 0 {
		return []string{b.Dim("  No sessions.")}
	}
	for i := b.top; i < min(len(b.shown), b.top+b.rows()); i++ {
		s := b.shown[i]
		mark := "  "
		title := terminal.OneLine(s.Title)
		if i == b.cursor {
			mark = b.Cyan("> ")
			title = b.Bold(title)
		}
		row := fmt.Sprintf("%s%s  %s  %s", mark, b.Yellow(s.ID[:min(len(s.ID), 7)]), b.Dim(fmt.Sprintf("%14s", s.Age)), title)
		lines = append(lines, ansi.Truncate(row, b.width, "…"))
	}
	return lines
}

func (b *browser) help() string {
	switch {
	case b.notice != "":
		return b.Red(terminal.OneLine(b.notice))
	case b.deleting:
		return b.Yellow(fmt.Sprintf("Delete %q? [y] yes [n] no", ansi.Truncate(terminal.OneLine(b.shown[b.cursor].Title), 40, "…")))
	case b.filter.typing:
		return b.filter.view()
	case b.filter.text != "":
		return "/" + b.filter.text + b.Dim("  Esc shows all · Enter read · c continue · d delete · q quit")
	}
	return b.Dim("Enter read · c continue · / filter · d delete · q quit")
}

// spread puts left and right at the two ends of a line.
func spread(left, right string, width int) string {
	room := max(width-ansi.StringWidth(right)-1, 0)
	left = ansi.Truncate(left, room, "…")
	return left + strings.Repeat(" ", max(room-ansi.StringWidth(left), 0)+1) + right
}
