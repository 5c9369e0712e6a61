package terminal

import (
	"os"
	"time"
	"unicode/utf16"

	console "github.com/charmbracelet/x/windows"
	"golang.org/x/sys/windows"
)

const consoleDevice = "CONIN$"

// readInput reads the characters typed at a console, or returns nothing after
// the timeout. It reads events, since a key's release would block a plain read.
func readInput(device *os.File, timeout time.Duration) ([]byte, error) {
	handle := windows.Handle(device.Fd())
	deadline := time.Now().Add(timeout)
	var typed []uint16
	for len(typed) == 0 {
		wait := max(time.Until(deadline), 0)
		state, err := windows.WaitForSingleObject(handle, uint32(wait.Milliseconds()))
		if err != nil || state != windows.WAIT_OBJECT_0 {
			return nil, err
		}
		var events [256]console.InputRecord
		var count uint32
		if err := console.ReadConsoleInput(handle, &events[0], uint32(len(events)), &count); err != nil {
			return nil, err
		}
		for _, event := range events[:count] {
			key := event.KeyEvent()
			if event.EventType == console.KEY_EVENT && key.KeyDown && key.Char != 0 {
				typed = append(typed, uint16(key.Char))
			}
		}
	}
	return []byte(string(utf16.Decode(typed))), nil
}
