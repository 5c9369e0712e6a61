package shadow

import (
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	guardName   = "sandbox-exec"
	sandboxExec = "/usr/bin/sandbox-exec"
)

// canConfine tries it, because a process that is in a sandbox cannot enter another.
var canConfine = sync.OnceValue(func() bool {
	return exec.Command(sandboxExec, "-p", "(version 1)(allow default)", "/usr/bin/true").Run() == nil
})

func self() (string, error) { return os.Executable() }

func enter(plan) error { return nil }

func become(p plan, program string, argv []string) error {
	if p.Confine {
		program, argv = sandboxExec, slices.Concat(seatbelt(p), []string{program}, argv[1:])
	}
	return syscall.Exec(program, argv, os.Environ())
}

func identity(info fs.FileInfo) (changed int64, inode uint64) {
	st := info.Sys().(*syscall.Stat_t)
	return st.Ctimespec.Nano(), st.Ino
}

func clone(from, to string) bool { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil }
