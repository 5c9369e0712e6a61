package process

import (
	"fmt"
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Group is a command and its descendants: a job object, whose processes
// Windows ends when our handle closes, however we die.
type Group struct{ job windows.Handle }

// Start starts cmd.
func Start(cmd *exec.Cmd, _ bool) (*Group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	g := &Group{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	// Joining fails for a process that has already exited, which needs no job.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	return g, nil
}

// Stop ends the processes, since Windows has no way to ask.
func (g *Group) Stop() { g.Kill() }

// Kill ends the processes.
func (g *Group) Kill() { _ = windows.TerminateJobObject(g.job, 1) }

// Close ends whatever the command left running. It cannot tell whether there was any.
func (g *Group) Close() (leftRunning bool) {
	_ = windows.CloseHandle(g.job)
	return false
}

// ExitCode returns a process's status.
func ExitCode(state *os.ProcessState) int { return state.ExitCode() }
