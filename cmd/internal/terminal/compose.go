package terminal

import (
	"context"
	"fmt"
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// An Editor has the user edit text in their own editor, in a file whose name ends in name.
type Editor func(name, text string) (string, error)

// Compose reads one message below the text on the screen, and leaves it there. It begins
// with the keyboard's typeahead. It returns io.EOF when the user leaves without sending.
func Compose(ctx context.Context, in *Keyboard, out io.Writer) (string, error) {
	p := PaletteOf(out)
	s := &composeScreen{palette: p, composer: NewComposer(p, Width(out)), keyboard: in}
	s.composer.SetText(in.TakeTypeahead())
	if err := RunScreen(ctx, in, out, s); err != nil {
		return "", err
	}
	if !s.sent {
		return "", io.EOF
	}
	shown := ansi.Wrap(strings.TrimSpace(s.composer.Shown()), max(Width(out)-len(PromptSign), 1), "")
	fmt.Fprintf(out, "%s%s\n\n", p.Cyan(PromptSign), strings.ReplaceAll(shown, "\n", "\n  "))
	return s.composer.Text(), nil
}

type composeScreen struct {
	palette    Palette
	composer   *Composer
	keyboard   *Keyboard
	width      int
	sent, done bool
}

func (s *composeScreen) Init() tea.Cmd { return nil }

func (s *composeScreen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch m := msg.(type) {
	case tea.WindowSizeMsg:
		s.width = m.Width
		s.composer.Resize(m.Width, m.Height-2)
	case tea.PasteMsg:
		s.composer.Update(m)
	case tea.KeyPressMsg:
		empty := s.composer.Empty()
		switch key := m.String(); {
		case s.done: // it was read along with Enter
			s.keyboard.keep([]byte(m.Text))
		case key == "ctrl+c", key == "ctrl+d" && empty, key == "enter" && !empty:
			s.sent = key == "enter"
			s.done = true
			return s, tea.Quit
		case key != "enter":
			s.composer.Update(m)
		}
	}
	return s, nil
}

func (s *composeScreen) View() tea.View {
	if s.done {
		return tea.NewView("")
	}
	rows, cursor := s.composer.Rows()
	help := ansi.Truncate("  Enter sends · Ctrl+J breaks a line · Ctrl+C leaves", s.width, "")
	view := tea.NewView(strings.Join(append(rows, s.palette.Dim(help)), "\n"))
	view.Cursor = cursor
	return view
}
