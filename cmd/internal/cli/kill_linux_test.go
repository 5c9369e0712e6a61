package cli

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// processes returns the command line of each process that has the user's home folder or is a child of pid, by its folder in /proc.
func (u *user) processes(pid string) map[string]string {
	found := map[string]string{}
	for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
		environ, _ := os.ReadFile(dir + "/environ")
		status, _ := os.ReadFile(dir + "/status")
		command, _ := os.ReadFile(dir + "/cmdline")
		if bytes.Contains(environ, []byte("HOME="+u.home+"\x00")) || bytes.Contains(status, []byte("\nPPid:\t"+pid+"\n")) {
			found[dir] = strings.ReplaceAll(string(command), "\x00", " ")
		}
	}
	return found
}

// awaitNone waits until list is empty.
func awaitNone(t *testing.T, what string, list func() []string) {
	t.Helper()
	deadline, tick := time.After(time.Minute), time.Tick(20*time.Millisecond)
	for left := list(); len(left) > 0; left = list() {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("%s: %q", what, left)
		}
	}
}

func TestAKilledPillionLeavesNoProcessMountOrFolder(t *testing.T) {
	testenv.Need(t, "gopls")
	eachShadow(t, sumModule, func(t *testing.T, u *user) {
		temporary := t.TempDir()
		u.env = append(append(u.env, testenv.GoEnv(t)...), "PILLION_DIAGNOSTICS=on", "TMPDIR="+temporary)
		model := u.model(patiently+"review-mode: never",
			llmtest.Calls(llmtest.Call("code_find", map[string]any{"path": "lib/lib.go", "line": 3, "symbol": "Add"})),
			runsWith("mkdir -p locked/in && chmod 0 locked; echo up; sleep 601 & sleep 602", map[string]any{"background": true}),
			runsWith("sleep 603", map[string]any{"timeout": 600}))
		cmd := u.command("ask", "--propose", "work")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = cmd.Process.Kill() }()
		model.Wait(3)
		var running map[string]string
		awaitNone(t, "not started", func() (missing []string) {
			running = u.processes(strconv.Itoa(cmd.Process.Pid))
			all := strings.Join(slices.Collect(maps.Values(running)), "\n") + "\n"
			return slices.DeleteFunc([]string{"gopls \n", "sleep 601 \n", "sleep 602 \n", "sleep 603 \n"}, func(command string) bool {
				return strings.Contains(all, command)
			})
		})
		_, _ = cmd.Process.Kill(), cmd.Wait()

		awaitNone(t, "still running", func() (left []string) {
			for dir, command := range running {
				if now, _ := os.ReadFile(dir + "/cmdline"); len(now) > 0 && strings.ReplaceAll(string(now), "\x00", " ") == command {
					left = append(left, command)
				}
			}
			return left
		})
		wantNotIn(t, string(must(os.ReadFile("/proc/self/mountinfo"))), u.dir, u.home)
		for _, dir := range []string{filepath.Join(u.home, ".cache/pillion/shadows/overlays"), temporary} {
			if left := must(filepath.Glob(dir + "/*")); len(left) > 0 {
				t.Errorf("left behind: %q", left)
			}
		}
		u.wantTree(sumModule)
		u.run("stage", "echo x > notes.md").ok("1 hunk")
	})
}

// killWhileOpening kills a stage, alone or with its process group, as soon as it has made a folder in dir.
func (u *user) killWhileOpening(dir string, group bool) {
	watcher := must(fsnotify.NewWatcher())
	defer watcher.Close()
	cmd := u.command("stage", "sleep 600")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(os.MkdirAll(dir, 0o700), watcher.Add(dir), cmd.Start()); err != nil {
		u.t.Fatal(err)
	}
	select {
	case <-watcher.Events:
	case <-time.After(time.Minute):
		u.t.Error("no folder was made")
	}
	pid := cmd.Process.Pid
	if group {
		pid = -pid
	}
	_, _ = syscall.Kill(pid, syscall.SIGKILL), cmd.Wait()
}

func TestAKillWhileAShadowOpensLeavesNoFolder(t *testing.T) {
	for name, cacheInProject := range map[string]bool{"in the cache": false, "among temporary files": true} {
		t.Run(name, func(t *testing.T) {
			u := newSealedUser(t, twoFiles)
			dir := filepath.Join(u.home, ".cache/pillion/shadows/overlays")
			if cacheInProject {
				dir = testenv.TempDir(t)
				u.env = append(u.env, "TMPDIR="+dir, "XDG_CACHE_HOME="+filepath.Join(u.dir, ".cache"))
			}
			left := func() []string { return must(filepath.Glob(dir + "/*")) }
			u.killWhileOpening(dir, false)
			awaitNone(t, "left by the keeper", left)

			u.killWhileOpening(dir, true)
			u.run("stage", "echo x > notes.md").ok("1 hunk")
			wantEqual(t, "folders after the next run", len(left()), 0)
		})
	}
}
