package process

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// AdoptOrphans tracks what a command on the terminal leaves running, which has no group
// of its own to be ended by. end kills every child that this process has gained
// since, so the caller must start no others meanwhile. A daemon, which has left
// the terminal's session, is spared.
func AdoptOrphans() (end func()) {
	earlier := children()
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return func() {
		session, _ := unix.Getsid(0)
		for killed := true; killed; { // each death hands us that process's children
			killed = false
			for _, pid := range children() {
				sid, _ := unix.Getsid(pid)
				orphan := sid == session && !slices.Contains(earlier, pid)
				if orphan && unix.Kill(pid, unix.SIGKILL) == nil {
					_, _ = unix.Wait4(pid, nil, 0, nil)
					killed = true
				}
			}
		}
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
	}
}

func children() (pids []int) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(data)) {
			if pid, err := strconv.Atoi(word); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
