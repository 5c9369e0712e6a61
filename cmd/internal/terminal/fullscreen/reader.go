package fullscreen

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"pillion/cmd/internal/terminal"
)

// Read shows a text on the whole screen, from its end, until the user goes back. render draws it at a width.
func Read(ctx context.Context, c *terminal.Console, title string, render func(width int) string) error {
	return terminal.RunScreen(ctx, c.In, c.Out, &reader{title: title, pager: pager{Palette: c.Palette, render: render, wrap: true}})
}

// A reader is a pager by itself.
type reader struct {
	pager
	title string
}

func (r *reader) Init() tea.Cmd { return nil }

func (r *reader) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		opening := r.lines == nil
		r.layout(msg.Width, max(msg.Height-2, 1))
		if opening {
			r.scrollTo(len(r.lines))
		}
	case tea.KeyPressMsg:
		switch key := msg.String(); {
		case key == "ctrl+c", key == "ctrl+o":
			return r, tea.Quit
		case r.search.typing:
			r.search.press(msg)
			r.find()
		case r.press(key):
			return r, tea.Quit
		}
	}
	return r, nil
}

func (r *reader) View() tea.View {
	body, position, help := r.view()
	return page(spread(r.Bold(r.title), r.Dim(position), r.width), body, help, r.width, r.height)
}
