package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// ErrInterrupted reports that the user pressed Ctrl+C at a prompt.
var ErrInterrupted = errors.New("interrupted")

// Console is a dialogue with the user. It reads the terminal itself and not
// standard input, which may be a pipe.
type Console struct {
	Palette
	In  *os.File
	Out io.Writer
}

// OpenConsole returns a console that writes to out, or nil if out is not a
// terminal: then nobody is watching.
func OpenConsole(out io.Writer) *Console {
	if !IsTerminal(out) {
		return nil
	}
	in, err := os.OpenFile(consoleDevice, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	return &Console{Palette: PaletteOf(out), In: in, Out: out}
}

// Option is one answer to a prompt.
type Option struct {
	Key   byte // a lower-case letter or a sign
	Label string
}

// Choose shows options and waits for one's key. Ctrl+C is ErrInterrupted.
func (c *Console) Choose(ctx context.Context, lead string, options ...Option) (byte, error) {
	var key byte
	err := c.raw(func() error {
		fmt.Fprint(c.Out, strings.ReplaceAll(c.menu(lead, options), "\n", "\r\n"))
		for {
			var err error
			if key, err = c.key(ctx); err != nil {
				fmt.Fprint(c.Out, "\r\n")
				return err
			}
			for _, o := range options {
				if o.Key == key {
					fmt.Fprintf(c.Out, "%c\r\n", key)
					return nil
				}
			}
		}
	})
	return key, err
}

// menu lays options out in lines that fit the terminal.
func (c *Console) menu(lead string, options []Option) string {
	text, column, width := c.Bold(lead), len([]rune(lead)), Width(c.Out)
	for _, o := range options {
		n := len([]rune(o.Label)) + len(" [k] ")
		if column+n+len(" k") >= width {
			text, column = text+"\n", 0
		}
		text, column = fmt.Sprintf("%s [%s] %s", text, c.Bold(string(o.Key)), o.Label), column+n
	}
	return strings.TrimPrefix(text, " ") + " "
}

// DiscardTypeahead forgets keys that were pressed before now, so that they do
// not answer a question that the user has yet to see.
func (c *Console) DiscardTypeahead() {
	_ = c.raw(func() error { return flushInput(c.In) }) // at worst the keys stay
}

func (c *Console) raw(do func() error) error {
	fd := int(c.In.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return err
	}
	return errors.Join(do(), term.Restore(fd, state))
}

// key returns the next key in lower case, or zero for one that sends a
// sequence: an arrow key ends in a letter that must not count as one.
func (c *Console) key(ctx context.Context) (byte, error) {
	const ctrlC, ctrlD, escape = 3, 4, 27
	key, err := c.readByte(ctx)
	switch {
	case err != nil:
		return 0, err
	case key == ctrlC || key == ctrlD:
		return 0, ErrInterrupted
	case key == escape:
		return 0, flushInput(c.In)
	case 'A' <= key && key <= 'Z':
		key += 'a' - 'A'
	}
	return key, nil
}

func (c *Console) readByte(ctx context.Context) (byte, error) {
	var b [1]byte
	done := make(chan error, 1)
	go func() {
		_, err := io.ReadFull(c.In, b[:])
		done <- err
	}()
	select {
	case err := <-done:
		return b[0], err
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}
