//go:build !linux && !darwin

package shadow

import (
	"io/fs"
	"os"
	"os/exec"
)

const guardName = ""

func canConfine() bool { return false }

func self() (string, error) { return os.Executable() }

func enter(plan) error { return nil }

// become runs the program as a child, since Windows cannot replace a process.
func become(_ plan, program string, argv []string) error {
	cmd := &exec.Cmd{Path: program, Args: argv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	err := cmd.Run()
	if cmd.ProcessState != nil {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return err
}

func identity(info fs.FileInfo) (changed int64, inode uint64) { return info.ModTime().UnixNano(), 0 }

func clone(_, _ string) bool { return false }
