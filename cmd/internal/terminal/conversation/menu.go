package conversation

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
)

// A menu can appear while the user types, so no letter answers it: letters always go to the
// composer. Enter answers it once the user has turned to it, with Tab or an arrow, or has
// had time to see it with nothing half written.
const (
	typingPause = time.Second            // the silence after which typing has stopped
	seeingPause = 400 * time.Millisecond // less than it takes to read a menu
)

// A menu stands above the composer, and offers a few options.
type menu struct {
	lead    []string // drawn above the options
	options []option
	// waits is set if a job waits for the answer. Otherwise Esc dismisses the menu.
	waits bool

	at      int
	shown   time.Time
	engaged bool // the user has turned to it since they last typed
}

type option struct {
	label string
	words []string // that choose it, when one is sent as a whole message
	do    func()
}

// menu returns the menu that is shown, or nil.
func (s *screen) menu() *menu {
	m := s.offers
	if len(s.questions) > 0 {
		m = s.questions[0]
	}
	if s.dialog != nil {
		return nil
	}
	if m != nil && m.shown.IsZero() {
		m.shown = time.Now()
	}
	return m
}

// openDialog hides the menus. When they come back, the user has yet to see them.
func (s *screen) openDialog(d dialog) {
	s.dialog = d
	for _, m := range append(slices.Clip(s.questions), s.offers) {
		if m != nil {
			m.shown, m.engaged = time.Time{}, false
		}
	}
}

func (s *screen) closeDialog() { s.dialog = nil }

// enterChooses reports whether Enter is now an answer to m.
func (s *screen) enterChooses(m *menu) bool {
	return m.engaged || s.composer.Empty() && time.Since(s.lastTyped) >= typingPause && time.Since(m.shown) >= seeingPause
}

// pressInMenu reports whether the key was for the menu.
func (s *screen) pressInMenu(m *menu, key string) bool {
	arrowsMove := m.engaged || s.composer.Empty()
	upAndDownMove := m.engaged || arrowsMove && m.waits // otherwise they recall a message
	switch {
	case key == "tab" && !s.enterChooses(m) && !s.composer.Empty():
		m.move(0)
	case key == "tab", key == "right" && arrowsMove, key == "down" && upAndDownMove:
		m.move(1)
	case key == "shift+tab", key == "left" && arrowsMove, key == "up" && upAndDownMove:
		m.move(-1)
	case key == "enter" && s.enterChooses(m):
		m.options[m.at].do()
	case key == "enter":
		return s.chooseByWord(m)
	default:
		m.engaged = false
		return false
	}
	return true
}

func (m *menu) move(by int) {
	m.at = (m.at + by + len(m.options)) % len(m.options)
	m.engaged = true
}

// chooseByWord takes a message such as "y" for an answer, if it was begun with the menu in view.
func (s *screen) chooseByWord(m *menu) bool {
	word := strings.ToLower(s.composer.Text())
	i := slices.IndexFunc(m.options, func(o option) bool { return slices.Contains(o.words, word) })
	if i < 0 || s.draft.begun.Sub(m.shown) < seeingPause {
		return false
	}
	s.composer.SetText("")
	m.options[i].do()
	return true
}

func (s *screen) drawMenu(m *menu) []string {
	ready := s.enterChooses(m)
	var items []string
	for i, o := range m.options {
		label := terminal.Visible(strings.Join(strings.Fields(o.label), " "))
		if i == m.at && ready {
			items = append(items, s.Selected("❯ "+label+" "))
		} else {
			items = append(items, "  "+label+" ")
		}
	}
	rows := []string{strings.Join(items, " ")}
	if ansi.StringWidth(rows[0]) >= s.width {
		rows = strings.Split(ansi.Wrap(strings.Join(items, "\n"), s.width-1, ""), "\n")
	}

	var hint string
	switch {
	case ready && len(m.options) == 1:
		hint = "Enter chooses"
	case ready:
		hint = "Enter chooses · Tab moves"
	case !s.composer.Empty():
		hint = "Typing answers nothing · Tab turns to this"
	}
	if ready && !m.waits {
		hint += " · Esc hides"
	}
	return slices.Concat(m.lead, rows, []string{"  " + s.Dim(hint)})
}
