package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

const consoleDevice = "CONIN$"

// flushInput drops unread input from a console.
func flushInput(f *os.File) error {
	return windows.FlushConsoleInputBuffer(windows.Handle(f.Fd()))
}
