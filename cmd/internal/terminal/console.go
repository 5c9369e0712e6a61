package terminal

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Console is a dialogue with the user. It reads the terminal itself and not
// standard input, which may be a pipe.
type Console struct {
	Palette
	In  *Keyboard
	Out io.Writer
}

// OpenConsole returns a console that writes to out, or nil if out is not a
// terminal: then nobody is watching.
func OpenConsole(out io.Writer) *Console {
	if !IsTerminal(out) {
		return nil
	}
	device, err := os.OpenFile(consoleDevice, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	return &Console{Palette: PaletteOf(out), In: newKeyboard(device), Out: out}
}

// Option is one answer to a prompt.
type Option struct {
	Key   byte // a lower-case letter or a sign
	Label string
}

// Choose shows options and waits for one's key. Typing answers nothing: it is
// kept for the next Compose. Ctrl+C is ErrInterrupted.
func (c *Console) Choose(ctx context.Context, lead string, options ...Option) (byte, error) {
	var keys []byte
	for _, option := range options {
		keys = append(keys, option.Key)
	}
	view := &menuView{console: c, menu: strings.Join(c.Menu(lead, options, Width(c.Out)), "\r\n") + " "}
	var key byte
	err := c.In.raw(func() (err error) {
		key, err = c.In.choose(ctx, string(keys), view)
		return err
	})
	if err != nil {
		fmt.Fprintln(c.Out)
		return 0, err
	}
	fmt.Fprintf(c.Out, "%c\n", key)
	return key, nil
}

// Menu lays options out in rows of less than width columns, with room for an answer after the last.
func (p Palette) Menu(lead string, options []Option, width int) []string {
	rows := []string{p.Bold(lead)}
	for _, option := range options {
		item := fmt.Sprintf(" [%s] %s", p.Bold(string(option.Key)), option.Label)
		if ansi.StringWidth(rows[len(rows)-1]+item+" k") >= width {
			rows = append(rows, "")
		}
		rows[len(rows)-1] += item
	}
	rows[0] = strings.TrimPrefix(rows[0], " ")
	return rows
}

// A menuView draws a menu, or in its place the text that is being typed, on a
// terminal in raw mode.
type menuView struct {
	console   *Console
	menu      string
	menuShown bool   // the cursor is at the end of the menu
	typing    string // the line that the cursor is on, if it shows typing
}

func (v *menuView) showMenu() {
	if v.typing != "" {
		fmt.Fprint(v.console.Out, "\r\n")
	}
	fmt.Fprint(v.console.Out, v.menu)
	v.menuShown = true
	v.typing = ""
}

func (v *menuView) showTyping(text string) {
	const label = "Typed, not an answer: "
	out := v.console.Out
	if v.menuShown {
		fmt.Fprint(out, "\r\n")
	}
	text = OneLine(text)
	room := Width(out) - len(label) - 2
	if excess := ansi.StringWidth(text) - room; excess > 0 {
		text = ansi.TruncateLeft(text, excess, "…")
	}
	v.menuShown = false
	v.typing = v.console.Dim(label) + text
	fmt.Fprint(out, "\r"+v.typing+ansi.EraseLineRight)
}
