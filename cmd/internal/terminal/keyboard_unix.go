//go:build unix

package terminal

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const consoleDevice = "/dev/tty"

// readInput reads from a terminal in raw mode, or returns nothing after the
// timeout. It uses select because poll does not work on macOS's terminals.
func readInput(device *os.File, timeout time.Duration) ([]byte, error) {
	fd := int(device.Fd())
	for {
		var readable unix.FdSet
		readable.Set(fd)
		limit := unix.NsecToTimeval(timeout.Nanoseconds())
		ready, err := unix.Select(fd+1, &readable, nil, nil, &limit)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || ready == 0 {
			return nil, err
		}
		input := make([]byte, 4096)
		n, err := device.Read(input)
		return input[:n], err
	}
}
