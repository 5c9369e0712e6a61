//go:build unix

package terminal

import (
	"os"
	"syscall"
)

const consoleDevice = "/dev/tty"

// flushInput drops unread input from a terminal in raw mode.
func flushInput(f *os.File) error {
	fd := int(f.Fd())
	if err := syscall.SetNonblock(fd, true); err != nil {
		return err
	}
	buf := make([]byte, 1024)
	for n := 1; n > 0; {
		n, _ = syscall.Read(fd, buf) // EAGAIN ends it
	}
	return syscall.SetNonblock(fd, false)
}
