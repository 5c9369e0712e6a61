//go:build unix

package process

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Group is a command and its descendants.
type Group struct {
	target   int // as kill(2) takes it: negative for a process group
	watchdog *exec.Cmd
}

// watch reads a target, and kills it once its input ends. Only we hold the other
// end of that pipe, so the kernel closes it however we die, SIGKILL included.
const watch = `read -r target || exit; read -r _; kill -s KILL -- "$target"`

// Start starts cmd. With terminal, the command shares our process group and so
// our terminal, and its descendants are left to AdoptOrphans.
func Start(cmd *exec.Cmd, terminal bool) (*Group, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	g := &Group{watchdog: exec.Command("/bin/sh", "-c", watch, "pillion-watchdog")}
	g.watchdog.Env = []string{}
	g.watchdog.Dir = "/"
	g.watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := g.watchdog.StdinPipe() // g.watchdog keeps it open until Wait
	if err == nil {
		err = g.watchdog.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting a watchdog: %w", err)
	}

	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	// A session rather than a bare group: a command that opens /dev/tty to
	// prompt then fails at once, instead of stopping until its timeout.
	cmd.SysProcAttr.Setsid = !terminal
	if err := cmd.Start(); err != nil {
		g.Close()
		return nil, err
	}
	g.target = -cmd.Process.Pid
	if terminal {
		g.target = cmd.Process.Pid
	}
	fmt.Fprintln(lifeline, g.target)
	return g, nil
}

// Stop asks the processes to end.
func (g *Group) Stop() { _ = syscall.Kill(g.target, syscall.SIGTERM) }

// Kill ends the processes.
func (g *Group) Kill() { _ = syscall.Kill(g.target, syscall.SIGKILL) }

// Close ends whatever the command left running, and reports whether there was any.
func (g *Group) Close() (leftRunning bool) {
	if g.target < 0 {
		leftRunning = syscall.Kill(g.target, syscall.SIGKILL) == nil
	}
	_ = g.watchdog.Process.Kill()
	_ = g.watchdog.Wait()
	return leftRunning
}

// ExitCode returns a process's status, or 128 plus the number of the signal that ended it.
func ExitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
