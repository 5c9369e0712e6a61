package terminal

import (
	"bytes"
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// ErrInterrupted reports that the user pressed Ctrl+C at a prompt.
var ErrInterrupted = errors.New("interrupted")

// A Keyboard is a terminal's input. It tells an answer from typing, since a
// prompt may appear while the user writes their next message: an answer is one
// key with a pause on either side, and everything else is typeahead, which it
// keeps for the next composer. It is not safe for concurrent use.
type Keyboard struct {
	*os.File
	// read returns the input that is waiting, or the first that arrives within
	// the timeout, or nothing.
	read      func(timeout time.Duration) ([]byte, error)
	typeahead []byte
}

const (
	// typingPause is the silence after which typing counts as having stopped.
	typingPause = time.Second
	// answerPause is the silence that must follow a key for it to be an answer,
	// and not the first letter of a word. It is typingPause while a message is
	// half written, since the user may only have stopped to think.
	answerPause = 300 * time.Millisecond
	// pollInterval is how often a wait for a key looks at its context.
	pollInterval = 100 * time.Millisecond
)

const (
	ctrlC     = 0x03
	ctrlD     = 0x04
	ctrlH     = 0x08
	ctrlU     = 0x15
	ctrlW     = 0x17
	backspace = 0x7f
)

// escapeSequence matches what an arrow, a function key or Alt with a letter
// sends. Such a sequence ends in a letter that must not count as one.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|O[ -~]|[ -~])?`)
})

func newKeyboard(device *os.File) *Keyboard {
	read := func(timeout time.Duration) ([]byte, error) { return readInput(device, timeout) }
	return &Keyboard{File: device, read: read}
}

// TakeTypeahead returns the text that was typed across prompts, and forgets it.
func (k *Keyboard) TakeTypeahead() string {
	text := Sanitize(strings.ToValidUTF8(string(k.typeahead), ""))
	k.typeahead = nil
	return text
}

// raw runs do while keys arrive one by one, without an echo.
func (k *Keyboard) raw(do func() error) error {
	fd := int(k.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return err
	}
	return errors.Join(do(), term.Restore(fd, state))
}

// A promptView draws what a Keyboard is waiting for.
type promptView interface {
	showMenu()
	showTyping(text string)
}

// choose waits until one of keys, which are lower-case, is pressed as an answer.
// It shows the menu only while a key can be one.
func (k *Keyboard) choose(ctx context.Context, keys string, view promptView) (byte, error) {
	typed, err := k.next(ctx, 0)
	for err == nil {
		if err := k.followTyping(ctx, typed, view); err != nil {
			return 0, err
		}
		view.showMenu()
		typed, err = k.nextBurst(ctx, keys)
		key, isAnswer := answerIn(typed, keys)
		if err == nil && isAnswer {
			return key, nil
		}
	}
	return 0, err
}

// followTyping keeps typed, and all that follows it until the typing stops.
func (k *Keyboard) followTyping(ctx context.Context, typed []byte, view promptView) error {
	if k.isStray(typed) {
		return nil
	}
	for len(typed) > 0 {
		k.keep(typed)
		view.showTyping(string(k.typeahead))
		var err error
		typed, err = k.next(ctx, typingPause)
		if err != nil {
			return err
		}
	}
	return nil
}

// nextBurst waits for input. While that could be an answer it reads on, to see
// whether more follows.
func (k *Keyboard) nextBurst(ctx context.Context, keys string) ([]byte, error) {
	var burst []byte
	for k.isStray(burst) {
		var err error
		burst, err = k.next(ctx, typingPause)
		if err != nil {
			return nil, err
		}
	}
	pause := answerPause
	if len(k.typeahead) > 0 {
		pause = typingPause
	}
	for {
		if _, isAnswer := answerIn(burst, keys); !isAnswer {
			return burst, nil
		}
		more, err := k.next(ctx, pause)
		if err != nil || len(more) == 0 {
			return burst, err
		}
		burst = append(burst, more...)
	}
}

// isStray reports whether input neither begins a message nor continues one.
func (k *Keyboard) isStray(input []byte) bool {
	isText := func(r rune) bool { return !unicode.IsSpace(r) && !unicode.IsControl(r) }
	return len(input) == 0 || len(k.typeahead) == 0 && !bytes.ContainsFunc(input, isText)
}

// answerIn reports whether input is one of keys. Many press Enter after it.
func answerIn(input []byte, keys string) (key byte, ok bool) {
	input = bytes.TrimRight(input, "\r\n")
	if len(input) != 1 {
		return 0, false
	}
	key = bytes.ToLower(input)[0]
	return key, strings.IndexByte(keys, key) >= 0
}

// next returns the next input without its escape sequences, or nothing if none
// comes within the timeout. Ctrl+C and Ctrl+D are ErrInterrupted.
func (k *Keyboard) next(ctx context.Context, timeout time.Duration) ([]byte, error) {
	for ctx.Err() == nil {
		wait := min(timeout, pollInterval)
		input, err := k.read(wait)
		if err != nil {
			return nil, err
		}
		input = escapeSequence().ReplaceAll(input, nil)
		if bytes.IndexByte(input, ctrlC) >= 0 || bytes.IndexByte(input, ctrlD) >= 0 {
			return nil, ErrInterrupted
		}
		timeout -= wait
		if len(input) > 0 || timeout <= 0 {
			return input, nil
		}
	}
	return nil, context.Cause(ctx)
}

// keep adds input to the typeahead, and obeys the keys that correct a line.
func (k *Keyboard) keep(input []byte) {
	for _, key := range bytes.ReplaceAll(input, []byte("\r\n"), []byte("\n")) {
		text := k.typeahead
		switch key {
		case backspace, ctrlH:
			_, size := utf8.DecodeLastRune(text)
			text = text[:len(text)-size]
		case ctrlW:
			text = text[:bytes.LastIndexAny(bytes.TrimRight(text, " "), " \n")+1]
		case ctrlU:
			text = text[:bytes.LastIndexByte(text, '\n')+1]
		case '\r':
			text = append(text, '\n')
		default:
			text = append(text, key)
		}
		k.typeahead = text
	}
}
