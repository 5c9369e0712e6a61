package terminal

import (
	"errors"
	"strings"
	"testing"
	"time"
)

// A keystroke is input that comes some time after the one before it.
type keystroke struct {
	after time.Duration
	input string
}

// typing types text at 8 keys a second, beginning after a delay.
func typing(delay time.Duration, text string) (keys []keystroke) {
	for _, r := range text {
		keys = append(keys, keystroke{delay, string(r)})
		delay = time.Second / 8
	}
	return keys
}

// scriptedKeyboard plays keys on a clock of its own. A minute after the last
// one it presses Ctrl+C.
func scriptedKeyboard(keys []keystroke) *Keyboard {
	keys = append(keys, keystroke{time.Minute, "\x03"})
	return &Keyboard{read: func(timeout time.Duration) ([]byte, error) {
		if keys[0].after > timeout {
			keys[0].after -= timeout
			return nil, nil
		}
		input := keys[0].input
		keys = keys[1:]
		return []byte(input), nil
	}}
}

type silentView struct{}

func (silentView) showMenu()         {}
func (silentView) showTyping(string) {}

func TestAnAnswerIsToldFromTyping(t *testing.T) {
	const later = 3 * time.Second
	for name, c := range map[string]struct {
		keys         []keystroke
		answer, kept string
	}{
		"one key":                   {typing(time.Millisecond, "y"), "y", ""},
		"upper case, with Enter":    {typing(later, "Y\r"), "y", ""},
		"after a stray Enter":       {typing(0, "\rn"), "n", ""},
		"a key before the prompt":   {typing(0, "y"), "", "y"},
		"a line before the prompt":  {[]keystroke{{0, "yes\n"}, {later, "n"}}, "n", "yes\n"},
		"typing across the prompt":  {append(typing(0, "oh wait also"), keystroke{later, "n"}), "n", "oh wait also"},
		"typing that ends in a key": {typing(0, "add a"), "", "add a"},
		"typing that begins later":  {typing(later, "also any"), "", "also any"},
		"a pause to think":          {append(typing(0, "oh "), typing(later, "and no")...), "", "oh and no"},
		"slow typing":               {[]keystroke{{0, "o"}, {later, "a"}, {time.Second * 2 / 3, "n"}}, "", "oan"},
		"a paste":                   {[]keystroke{{later, "a\r\ny\r"}}, "", "a\ny\n"},
		"arrows and Alt":            {[]keystroke{{later, "\x1b[A"}, {later, "\x1bOA"}, {later, "\x1ba"}}, "", ""},
		"corrections":               {typing(0, "no\x15é界\x7f one two\x17"), "", "é one "},
	} {
		keyboard := scriptedKeyboard(c.keys)
		key, err := keyboard.choose(t.Context(), "yna", silentView{})
		answer := strings.Trim(string(key), "\x00")
		kept := keyboard.TakeTypeahead()
		if answer != c.answer || kept != c.kept || errors.Is(err, ErrInterrupted) != (c.answer == "") {
			t.Errorf("%s: answered %q, kept %q, error %v", name, answer, kept, err)
		}
	}
}
