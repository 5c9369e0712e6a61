//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// group is a command and its descendants.
type group struct {
	target   int // as kill(2) takes it: negative for a process group
	watchdog *exec.Cmd
}

// watch kills its argument once its input ends. Only we hold the other end of
// that pipe, so the kernel closes it however we die, SIGKILL included.
const watch = `read -r _; kill -s KILL -- "$1"`

func start(cmd *exec.Cmd, terminal bool) (*group, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	// A session rather than a bare group: a command that opens /dev/tty to
	// prompt then fails at once, instead of stopping until its timeout.
	cmd.SysProcAttr.Setsid = !terminal
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{target: -cmd.Process.Pid}
	if terminal {
		g.target = cmd.Process.Pid
	}
	g.watchdog = exec.Command("/bin/sh", "-c", watch, "pillion-watchdog", strconv.Itoa(g.target))
	g.watchdog.Env, g.watchdog.Dir = []string{}, "/"
	g.watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	_, err := g.watchdog.StdinPipe() // g.watchdog keeps it open until Wait
	if err == nil {
		err = g.watchdog.Start()
	}
	if err != nil {
		g.kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("watching %s: %w", cmd.Path, err)
	}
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
