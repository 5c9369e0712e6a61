//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// group is a command and its descendants.
type group struct {
	target   int // as kill(2) takes it: negative for a process group
	watchdog *exec.Cmd
}

// watch reads a target, and kills it once its input ends. Only we hold the other
// end of that pipe, so the kernel closes it however we die, SIGKILL included.
const watch = `read -r target || exit; read -r _; kill -s KILL -- "$target"`

func start(cmd *exec.Cmd, terminal bool) (*group, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	g := &group{watchdog: exec.Command("/bin/sh", "-c", watch, "pillion-watchdog")}
	g.watchdog.Env, g.watchdog.Dir = []string{}, "/"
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
		g.close()
		return nil, err
	}
	if g.target = -cmd.Process.Pid; terminal {
		g.target = cmd.Process.Pid
	}
	fmt.Fprintln(lifeline, g.target)
	return g, nil
}

func (g *group) stop() { _ = syscall.Kill(g.target, syscall.SIGTERM) }
func (g *group) kill() { _ = syscall.Kill(g.target, syscall.SIGKILL) }

// close ends whatever the command left running.
func (g *group) close() {
	if g.target < 0 {
		g.kill()
	}
	_ = g.watchdog.Process.Kill()
	_ = g.watchdog.Wait()
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
