package terminal

import (
	"io"
	"os"

	"golang.org/x/term"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Width returns the columns of the terminal that w is, or 80.
func Width(w io.Writer) int {
	width, _ := Size(w)
	return width
}

// Size returns the columns and rows of the terminal that w is, or 80 and 24.
func Size(w io.Writer) (width, height int) {
	if f, ok := w.(*os.File); ok {
		if width, height, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			return width, height
		}
	}
	return 80, 24
}

// Palette colours text with the terminal's own colours, or, when false, leaves
// it plain.
type Palette bool

// PaletteOf returns the palette for w: plain unless it is a terminal whose user
// wants colour.
func PaletteOf(w io.Writer) Palette {
	return Palette(IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// Bold marks a heading or a key.
func (p Palette) Bold(s string) string { return p.paint("1", s) }

// Dim marks what is secondary.
func (p Palette) Dim(s string) string { return p.paint("2", s) }

// Red marks a failure or a removal.
func (p Palette) Red(s string) string { return p.paint("31", s) }

// Green marks a success or an addition.
func (p Palette) Green(s string) string { return p.paint("32", s) }

// Yellow marks what needs attention.
func (p Palette) Yellow(s string) string { return p.paint("33", s) }

// Cyan marks a position.
func (p Palette) Cyan(s string) string { return p.paint("36", s) }

// Selected marks what Enter would choose.
func (p Palette) Selected(s string) string { return p.paint("1;7", s) }

func (p Palette) paint(code, s string) string {
	if !p || s == "" {
		return s
	}
	return "\x1b[" + code + "m" + s + "\x1b[0m"
}
