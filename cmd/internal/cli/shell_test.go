//go:build unix

package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"pillion/commands/config"
	"pillion/editors/testenv"
)

const settingsFile = ".config/pillion/config.yml"

// newShellUser returns a user who has pillion and its three links on PATH, and
// makes the test a parallel one.
func newShellUser(t *testing.T) *user {
	t.Parallel()
	u := newUser(t, nil)
	bin := filepath.Join(u.home, "bin")
	err := os.Mkdir(bin, 0o755)
	for _, name := range []string{"pillion", "mods", "modsearch", "modlens"} {
		err = errors.Join(err, os.Symlink(u.bin, filepath.Join(bin, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env, "PATH="+bin+":"+os.Getenv("PATH"))
	return u
}

// atBothWidths runs a test on a narrow and on a wide terminal.
func atBothWidths(t *testing.T, test func(u *user, columns int)) {
	t.Parallel()
	for _, columns := range []int{80, 200} {
		t.Run(fmt.Sprint(columns), func(t *testing.T) { test(newShellUser(t), columns) })
	}
}

// sh runs a script, checks its exit code and that it printed each phrase, and
// returns all that it printed.
func (u *user) sh(script string, code int, phrases ...string) string {
	u.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = u.dir, u.env
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		u.t.Fatalf("%s\nexit code %d, want %d:\n%s", script, cmd.ProcessState.ExitCode(), code, out)
	}
	wantIn(u.t, string(out), phrases...)
	return string(out)
}

// screen runs a script on a terminal.
func (u *user) screen(script string, columns int) *testenv.Screen {
	return testenv.OpenScreen(u.t, testenv.ScreenCommand{Script: script, Dir: u.dir, Env: u.env, Columns: columns, Rows: 24})
}

func (u *user) writeHome(path, content string) {
	testenv.WriteFiles(u.t, u.home, map[string]string{path: content})
}

func (u *user) readHome(path string) string {
	data, _ := os.ReadFile(filepath.Join(u.home, path)) // a missing file reads as empty
	return string(data)
}

// settings returns what the user's file says, which must have no mistakes.
func (u *user) settings() *config.Config {
	u.t.Helper()
	cfg, err := config.LoadFile(filepath.Join(u.home, settingsFile), "")
	if err != nil || cfg.Warnings != nil {
		u.t.Fatalf("%v\n%s", err, u.readHome(settingsFile))
	}
	return cfg
}
