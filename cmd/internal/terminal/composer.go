package terminal

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// Compose reads one message below the text on the screen, and leaves it there.
// Enter sends, Ctrl+J breaks a line, Up and Down walk through history (oldest
// first). It begins with the keyboard's typeahead.
// It returns io.EOF when the user leaves, with Ctrl+C or Ctrl+D.
func Compose(ctx context.Context, in *Keyboard, out io.Writer, history []string) (string, error) {
	area := textarea.New()
	area.ShowLineNumbers = false
	area.MaxHeight = 0
	area.MaxWidth = 0
	area.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	area.SetStyles(textarea.Styles{Cursor: textarea.CursorStyle{Blink: true}})
	area.SetVirtualCursor(false)
	area.Prompt = "  "
	area.SetWidth(Width(out))
	area.SetHeight(composerRows)
	area.Focus()

	c := &composer{Palette: PaletteOf(out), area: area, keyboard: in, history: append(slices.Clone(history), ""), at: len(history)}
	c.area.SetValue(c.fold(in.TakeTypeahead()))
	if err := RunScreen(ctx, in, out, c); err != nil {
		return "", err
	}
	if !c.sent {
		return "", io.EOF
	}
	typed := strings.TrimSpace(c.area.Value())
	shown := ansi.Wrap(typed, max(Width(out)-len(promptSign), 1), "")
	fmt.Fprintf(out, "%s%s\n\n", c.Cyan(promptSign), strings.ReplaceAll(shown, "\n", "\n  "))
	return strings.NewReplacer(c.pastes...).Replace(typed), nil
}

const (
	promptSign   = "> "
	composerRows = 10
)

type composer struct {
	Palette
	area     textarea.Model
	keyboard *Keyboard
	history  []string // the last entry is the draft
	at       int
	pastes   []string // pairs of a placeholder and its text
	width    int
	sent     bool
	done     bool
}

func (c *composer) Init() tea.Cmd { return nil }

func (c *composer) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if c.done {
		if key, ok := msg.(tea.KeyPressMsg); ok { // it was read along with Enter
			c.keyboard.keep([]byte(key.Text))
		}
		return c, nil
	}
	switch m := msg.(type) {
	case tea.WindowSizeMsg:
		c.width = m.Width
		c.area.SetWidth(m.Width)
		c.area.SetHeight(min(composerRows, m.Height-2))
	case tea.PasteMsg:
		msg = tea.PasteMsg{Content: c.fold(m.Content)}
	case tea.KeyPressMsg:
		empty := strings.TrimSpace(c.area.Value()) == ""
		row := c.area.LineInfo()
		key := m.String()
		switch {
		case key == "ctrl+c", key == "ctrl+d" && empty, key == "enter" && !empty:
			c.sent = key == "enter"
			c.done = true
			return c, tea.Quit
		case key == "enter":
			return c, nil
		case key == "ctrl+j", key == "shift+enter", key == "alt+enter":
			msg = tea.KeyPressMsg{Code: tea.KeyEnter}
		case key == "up" && c.area.Line() == 0 && row.RowOffset == 0:
			c.recall(c.at - 1)
			return c, nil
		case key == "down" && c.area.Line() == c.area.LineCount()-1 && row.RowOffset == row.Height-1:
			c.recall(c.at + 1)
			return c, nil
		}
	}
	var cmd tea.Cmd
	c.area, cmd = c.area.Update(msg)
	return c, cmd
}

func (c *composer) recall(at int) {
	if at >= 0 && at < len(c.history) {
		c.history[c.at] = c.area.Value()
		c.at = at
		c.area.SetValue(c.fold(c.history[at]))
	}
}

// fold returns a placeholder for text that the editor would change, by
// expanding its tabs, or that would fill it.
func (c *composer) fold(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := 1 + strings.Count(strings.TrimSuffix(text, "\n"), "\n")
	if lines <= composerRows && len(text) < 2000 && !strings.Contains(text, "\t") {
		return text
	}
	placeholder := fmt.Sprintf("[paste %d: %d lines]", len(c.pastes)/2+1, lines)
	c.pastes = append(c.pastes, placeholder, strings.NewReplacer(c.pastes...).Replace(text))
	return placeholder
}

func (c *composer) View() tea.View {
	if c.done {
		return tea.NewView("")
	}
	cursor := c.area.Cursor()
	rows := strings.Split(ansi.Strip(c.area.View()), "\n")
	for len(rows) > cursor.Y+1 && strings.TrimSpace(rows[len(rows)-1]) == "" {
		rows = rows[:len(rows)-1]
	}
	rows[0] = c.Cyan(promptSign) + strings.TrimPrefix(rows[0], c.area.Prompt)
	help := ansi.Truncate("  Enter sends · Ctrl+J breaks a line · Ctrl+C leaves", c.width, "")
	view := tea.NewView(strings.Join(append(rows, c.Dim(help)), "\n"))
	view.Cursor = cursor
	return view
}
