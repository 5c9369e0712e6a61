package shadow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"pillion/workspace/process"
)

// helperName is the argv[0] under which this executable is the helper. Landlock
// binds a process for good, so it is set up in a new one, which then becomes the command.
const helperName = "pillion-shadow-helper"

// Doing this before main serves every program that links the package, test
// binaries included, and keeps the helper on one thread.
func init() {
	if len(os.Args) > 2 && os.Args[0] == helperName {
		os.Exit(helper(os.Args[1], os.Args[2:]))
	}
}

// plan is what the helper does before the command.
type plan struct {
	Dir string
	// Confine denies writes outside Writable and inside Protected. Where one
	// lies in the other, the inner one decides.
	Confine             bool
	Writable, Protected []string
	// Private, if set, is a folder in which only Readable and Writable can be read,
	// and Offline denies other hosts and local daemons. Only macOS honours these, but see Guest.
	Private  string
	Readable []string
	Offline  bool
	// Guest has Linux honour Private too, and deny reading the files in Secrets.
	Guest   bool
	Secrets []string
	// Interpret says that the only argument is a script for the built-in shell.
	Interpret bool
}

// invoke makes cmd a run of the helper.
func (p plan) invoke(cmd *exec.Cmd, argv []string) error {
	encoded, err := json.Marshal(p)
	if err != nil {
		return err
	}
	cmd.Args = append([]string{helperName, string(encoded)}, argv...)
	cmd.Path, err = self()
	return err
}

// helperChild is a command that was started through the helper.
type helperChild struct {
	cmd        *exec.Cmd
	endOrphans func()

	mu    sync.Mutex
	group *process.Group // nil once the command has exited
}

func startHelper(p plan, l launch) (child, error) {
	p.Dir, p.Interpret = l.Dir, l.Interpret
	p.Guest, p.Secrets = l.guest, l.secrets
	c := &helperChild{cmd: &exec.Cmd{Env: l.Env, Stdin: l.streams[0], Stdout: l.streams[1], Stderr: l.streams[2]}, endOrphans: func() {}}
	err := p.invoke(c.cmd, l.Argv)
	if err != nil {
		return nil, err
	}
	if l.Terminal {
		c.endOrphans = process.AdoptOrphans()
	}
	c.group, err = process.Start(c.cmd, l.Terminal)
	if err != nil {
		c.endOrphans()
		return nil, err
	}
	return c, nil
}

func (c *helperChild) stop() { c.signal((*process.Group).Stop) }
func (c *helperChild) kill() { c.signal((*process.Group).Kill) }

func (c *helperChild) signal(send func(*process.Group)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.group != nil {
		send(c.group)
	}
}

func (c *helperChild) wait() (Exit, error) {
	err := c.cmd.Wait()
	if c.cmd.ProcessState != nil {
		err = nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	exit := Exit{ExitCode: process.ExitCode(c.cmd.ProcessState), LeftRunning: c.group.Close()}
	c.group = nil
	c.endOrphans()
	return exit, err
}

// The exit statuses of the helper, which are those of env(1).
const (
	exitSetup    = 125
	exitNotRun   = 126
	exitNotFound = 127
)

func helper(encoded string, argv []string) int {
	var p plan
	err := json.Unmarshal([]byte(encoded), &p)
	if err == nil {
		err = enter(p)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, helperName+":", err)
		return exitSetup
	}
	if err := os.Chdir(p.Dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return exitNotRun
	}
	if p.Interpret {
		return interpret(argv[0])
	}
	program, err := exec.LookPath(argv[0])
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
		fmt.Fprintf(os.Stderr, "%s: command not found\n", argv[0])
		return exitNotFound
	}
	if err == nil || errors.Is(err, exec.ErrDot) {
		err = become(p, program, argv)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", argv[0], err)
	return exitNotRun
}

func interpret(script string) int {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "sh")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}
	runner, err := interp.New(interp.StdIO(os.Stdin, os.Stdout, os.Stderr))
	if err == nil {
		err = runner.Run(context.Background(), file)
	}
	if status, ok := errors.AsType[interp.ExitStatus](err); ok || err == nil {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, err)
	return exitNotRun
}
