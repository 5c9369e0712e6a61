package shadow

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"pillion/workspace"
)

// Command is something to run in a view.
type Command struct {
	// Script is text for the shell. Without it, Argv is run as it is.
	Script string
	Argv   []string
	// Strict is for a verdict. Script fails with any of its lines or any part of a pipeline,
	// and Run first removes the empty folders that accepting the draft would not leave.
	Strict bool
	Dir    string   // relative to the root
	Env    []string // besides the view's
	// Network gives the command the machine's network in place of the view's own.
	Network bool

	// Output receives both streams as whole lines, with the view's paths spelled as
	// the workspace's. Unless the view is the user's own, it is plain text
	// without secrets. Without Output, Start gives the process pipes and ignores Stdin.
	Output io.Writer
	Stdin  io.Reader
	// Terminal says that Stdin and Output are one, which the command then gets itself.
	Terminal bool
	// Scrub, if set, rewrites any Output but a terminal's.
	Scrub func(string) string

	// Guest marks a program that reads what it likes unasked. A mirror then denies it the user's
	// own secret files, and all in the home folder that an overlay would not show. Only Linux honours it.
	Guest bool

	// Harvest has Run add what the command changes to the draft. For Start it says that
	// Harvest will be called, so that a file which the user saves meanwhile can be merged.
	Harvest bool

	// The other fields are for Run.

	Timeout time.Duration // zero means none
	// Rebase, if set, may replace each change before it joins the draft, or refuse it.
	Rebase func(workspace.Change) (workspace.Change, error)
	// Searched lists the folders that a command reads through which nobody approved
	// and no seal holds. It may re-encode what it finds, so all that file tools withhold
	// is absent from them, and so are the settings of version control, unless it runs Git.
	Searched []string
	Git      bool
}

// launch is a command as a view starts it.
type launch struct {
	Argv []string
	// Interpret says that the only argument is a script for the built-in shell.
	Interpret bool
	Dir       string
	Env       []string
	Network   bool
	Terminal  bool
	streams   [3]*os.File
	guest     bool
	secrets   []string // that a guest must not read, by absolute path
}

// launchAt spells c for a view that has the workspace at in.to.
func (c Command) launchAt(in relocation, viewEnv []string) launch {
	l := launch{Dir: filepath.Join(in.to, c.Dir), Network: c.Network, Terminal: c.Terminal, guest: c.Guest}
	if c.Script == "" {
		l.Argv = in.each(c.Argv)
	} else {
		l.Argv, l.Interpret = shell(in.script(c.Script), c.Strict)
	}
	l.Env = lastOfEach(slices.Concat(in.each(viewEnv), in.each(c.Env), []string{"PWD=" + l.Dir}))
	return l
}

// shell returns the arguments that run script. Models and most people write for
// bash; Windows has neither that nor sh, so there the helper interprets it.
func shell(script string, strict bool) (argv []string, interpret bool) {
	if strict {
		script = strictly(script)
	}
	if runtime.GOOS == "windows" {
		return []string{script}, true
	}
	if bash, err := exec.LookPath("bash"); err == nil {
		return []string{bash, "-c", script}, false
	}
	return []string{"/bin/sh", "-c", script}, false
}

// environ adapts an environment so that a command behaves in a view as its text says.
func environ(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, "CDPATH=") })
	return append(env,
		"GIT_OPTIONAL_LOCKS=0",              // git status would refresh the index
		"GIT_DISCOVERY_ACROSS_FILESYSTEM=1", // .git may lie above an overlay
		"PYTHONDONTWRITEBYTECODE=1",         // Python takes two edits of one size in one second for the same text
	)
}

// lastOfEach keeps one entry for each variable.
func lastOfEach(env []string) []string {
	return (&exec.Cmd{Env: env}).Environ()
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
