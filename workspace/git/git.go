// Package git runs git to read a repository. Nobody approves those commands, so they
// start no program that the repository's settings name, fetch nothing and take no lock.
package git

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// safeOptions come before every command.
var safeOptions = []string{
	"--no-optional-locks", "--literal-pathspecs",
	"-c", "core.fsmonitor=", // a program that watches the files
	"-c", "protocol.allow=never",
	"-c", "safe.bareRepository=explicit", // a folder that is itself a bare repository could bring settings
}

// noFetching keeps a partial clone from fetching what it lacks. An older git knows only the second variable.
var noFetching = []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="}

// Command returns a git command that runs in dir. Its environment is PATH and env, a list
// of NAME=value. A command that reads the working tree's files also runs the repository's
// filters, which its caller must switch off.
func Command(ctx context.Context, dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(safeOptions, args)...)
	cmd.Dir = dir
	cmd.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH")}, env, noFetching)
	cmd.WaitDelay = time.Second
	return cmd
}

// UserSettings returns the variables by which git finds the user's own settings.
func UserSettings() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		wanted := name == "HOME" || name == "USERPROFILE" || name == "XDG_CONFIG_HOME" || strings.HasPrefix(name, "GIT_CONFIG")
		return !wanted
	})
}
