package terminal

import (
	"fmt"
	"strings"
	"unicode"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// PromptSign stands before what the user writes.
const PromptSign = "> "

// ComposerRows is the most rows that a composer takes.
const ComposerRows = 10

// A Composer is where the user writes a message of several lines. Its owner decides what Enter does.
type Composer struct {
	palette Palette
	area    textarea.Model
	history []string // oldest first; the last entry is the draft
	at      int      // the entry that is shown
	pastes  []string // pairs of a placeholder and its text
}

// NewComposer returns an empty composer.
func NewComposer(p Palette, width int) *Composer {
	area := textarea.New()
	area.ShowLineNumbers = false
	area.MaxHeight = 0
	area.MaxWidth = 0
	area.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	area.SetStyles(textarea.Styles{Cursor: textarea.CursorStyle{Blink: true}})
	area.SetVirtualCursor(false)
	area.Prompt = "  "
	area.Focus()
	c := &Composer{palette: p, area: area, history: []string{""}}
	c.Resize(width, ComposerRows)
	return c
}

// Resize sets the width, and the most rows to take.
func (c *Composer) Resize(width, rows int) {
	c.area.SetWidth(width)
	c.area.SetHeight(max(min(rows, ComposerRows), 1))
}

// Empty reports whether there is nothing to send.
func (c *Composer) Empty() bool { return strings.TrimSpace(c.area.Value()) == "" }

// Shown returns the message as the user sees it, with a placeholder for each long paste.
func (c *Composer) Shown() string { return c.area.Value() }

// Text returns the message.
func (c *Composer) Text() string { return strings.TrimSpace(c.unfold(c.area.Value())) }

// SetText replaces the message.
func (c *Composer) SetText(text string) { c.show(c.fold(text)) }

func (c *Composer) show(shown string) {
	c.area.SetValue(shown)
	c.Update(nil) // which scrolls to the cursor
}

// Take returns the message, adds it to the history, and empties the composer.
func (c *Composer) Take() string {
	text := c.Text()
	c.Remember(strings.TrimSpace(c.area.Value()))
	c.show("")
	return text
}

// Remember adds a message to the history, which Up and Down walk through.
func (c *Composer) Remember(text string) {
	past := c.history[:len(c.history)-1]
	if text != "" && (len(past) == 0 || past[len(past)-1] != text) {
		past = append(past, text)
	}
	c.history = append(past, "")
	c.at = len(past)
}

// WordBeforeCursor returns the text between the last space and the cursor.
func (c *Composer) WordBeforeCursor() string {
	line := []rune(strings.Split(c.area.Value(), "\n")[c.area.Line()])
	start := c.area.Column()
	for start > 0 && !unicode.IsSpace(line[start-1]) {
		start--
	}
	return string(line[start:c.area.Column()])
}

// ReplaceBeforeCursor replaces old, which ends at the cursor, with text.
func (c *Composer) ReplaceBeforeCursor(old, text string) {
	for range old {
		c.Update(tea.KeyPressMsg{Code: tea.KeyBackspace})
	}
	c.Update(tea.PasteMsg{Content: text})
}

// Update takes a key or a paste.
func (c *Composer) Update(msg tea.Msg) {
	switch m := msg.(type) {
	case tea.PasteMsg:
		msg = tea.PasteMsg{Content: c.fold(m.Content)}
	case tea.KeyPressMsg:
		row := c.area.LineInfo()
		onFirstRow := c.area.Line() == 0 && row.RowOffset == 0
		onLastRow := c.area.Line() == c.area.LineCount()-1 && row.RowOffset == row.Height-1
		switch key := m.String(); {
		case key == "ctrl+j", key == "shift+enter", key == "alt+enter":
			msg = tea.KeyPressMsg{Code: tea.KeyEnter}
		case key == "up" && onFirstRow:
			c.recall(c.at - 1)
			return
		case key == "down" && onLastRow:
			c.recall(c.at + 1)
			return
		}
	}
	c.area, _ = c.area.Update(msg) // its commands serve the clipboard and a drawn cursor, which are off
}

func (c *Composer) recall(at int) {
	if at < 0 || at >= len(c.history) {
		return
	}
	if c.at == len(c.history)-1 {
		c.history[c.at] = c.area.Value()
	}
	c.at = at
	c.SetText(c.history[at])
}

// fold returns a placeholder for text that the editor would change, by
// expanding its tabs, or that would fill it.
func (c *Composer) fold(text string) string {
	const longest = 2000
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := 1 + strings.Count(strings.TrimSuffix(text, "\n"), "\n")
	if lines <= ComposerRows && len(text) < longest && !strings.Contains(text, "\t") {
		return text
	}
	placeholder := fmt.Sprintf("[paste %d: %d lines]", len(c.pastes)/2+1, lines)
	c.pastes = append(c.pastes, placeholder, c.unfold(text))
	return placeholder
}

func (c *Composer) unfold(text string) string { return strings.NewReplacer(c.pastes...).Replace(text) }

// Rows draws the composer, and returns the cursor's place in it.
func (c *Composer) Rows() ([]string, *tea.Cursor) {
	cursor := c.area.Cursor()
	rows := strings.Split(ansi.Strip(c.area.View()), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	for len(rows) > cursor.Y+1 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	rows[0] = c.palette.Cyan(PromptSign) + strings.TrimPrefix(rows[0], c.area.Prompt)
	return rows, cursor
}
