package shadow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// helperName is the argv[0] under which this executable is the helper. Mounts
// and Landlock bind a process for good, so they are set up in a new one, which
// then becomes the command.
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
	// Failure names a file for the reason, should the plan fail.
	Failure string
	// Overlay, if set, is mounted first.
	Overlay *overlayPlan
	// Confine denies writes outside Writable and inside Protected. Where one
	// lies in the other, the inner one decides.
	Confine             bool
	Writable, Protected []string
	// Interpret says that the only argument is a script for the built-in shell.
	Interpret bool
}

type overlayPlan struct {
	Root, Scratch string
	Shared        string   // a second folder whose changes are thrown away
	ReadOnly      []string // absolute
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

// The exit statuses of the helper, which are those of env(1).
const (
	exitSetup    = 125
	exitNotRun   = 126
	exitNotFound = 127
)

func helper(encoded string, argv []string) int {
	var p plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		fmt.Fprintln(os.Stderr, helperName+":", err)
		return exitSetup
	}
	failure := os.Stderr
	if p.Failure != "" {
		// Opened now, while it is sure to be writable.
		if f, err := os.Create(p.Failure); err == nil {
			failure = f
		}
	}
	if err := enter(p); err != nil {
		fmt.Fprint(failure, err)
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
