package harness

import (
	"fmt"
	"os"
	"strings"
)

// process returns the parent and arguments of pid, or zero values.
func process(pid int) (parent int, args []string) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if _, rest, ok := strings.Cut(string(status), "\nPPid:"); ok {
		_, _ = fmt.Sscan(rest, &parent)
	}
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return parent, strings.Split(string(command), "\x00")
}
