//go:build !linux

package harness

import (
	"os/exec"
	"runtime"
	"strconv"
	"strings"
)

// process returns the parent and arguments of pid, or zero values. Windows has
// no ps, so only variables identify an agent there.
func process(pid int) (parent int, args []string) {
	if runtime.GOOS == "windows" {
		return 0, nil
	}
	out, _ := exec.Command("ps", "-o", "ppid=", "-o", "args=", "-p", strconv.Itoa(pid)).Output()
	words := strings.Fields(string(out))
	if len(words) == 0 {
		return 0, nil
	}
	parent, _ = strconv.Atoi(words[0])
	return parent, words[1:]
}
