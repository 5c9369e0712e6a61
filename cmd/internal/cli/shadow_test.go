//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
	"pillion/workspace/proposal"
)

var calcModule = map[string]string{
	"go.mod":  "module calc\n\ngo 1.22\n",
	"calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
	"calc_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n" +
		"\tif got := Add(2, 3); got != 5 {\n\t\tt.Fatalf(\"Add gave %d\", got)\n\t}\n}\n",
}

const goTest = "go test -vet=off ./..."

// eachShadow runs test with the best mechanism and with the mirror.
func eachShadow(t *testing.T, files map[string]string, test func(*testing.T, *user)) {
	for _, mechanism := range []string{"auto", "mirror"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, files)
			u.env = append(u.env, "PILLION_SHADOW="+mechanism)
			test(t, u)
		})
	}
}

// repairing scripts an agent that breaks Add, runs the tests and mends it.
func repairing(u *user) *llmtest.Server {
	replace := func(from, to string) llmtest.Reply {
		return llmtest.Calls(llmtest.Call("fs_replace", map[string]any{"path": "calc.go", "old_text": from, "new_text": to}))
	}
	return u.model("review-mode: never\nbuiltin-tools: {shell-timeout: 10m}\ncheck: "+goTest,
		replace("a + b", "b - a"), runs(goTest), replace("b - a", "b + a"), runs(goTest), llmtest.Text("Swapped them."))
}

func wantRepaired(u *user, model *llmtest.Server, o outcome) {
	u.t.Helper()
	var result struct{ Proposal proposal.Proposal }
	o.ok().decode(&result)
	requests := model.Requests()
	wantIn(u.t, requests[2].Body, "calc_test.go:7: Add gave 1", "[exit 1]")
	wantIn(u.t, requests[4].Body, "[exit 0]")
	if c := result.Proposal.Check; c == nil || c.Outcome != proposal.Passed {
		u.t.Errorf("the check is %+v", c)
	}
	u.wantTree(calcModule)
}

func TestAgentSeesRealTestsFailAndPassWithTheTreeUntouched(t *testing.T) {
	eachShadow(t, calcModule, func(t *testing.T, u *user) {
		u.env = append(u.env, testenv.GoEnv(t)...)
		model := repairing(u)
		wantRepaired(u, model, u.run("ask", "--propose", "--json", "swap the operands"))
		// What one check has built lasts for the next. The conversation's own check lay over the agent's layers, which others do not trust.
		u.run("proposal", "check").ok()
		wantIn(t, u.run("proposal", "check", "--json").ok().stdout, "(cached)")
		u.run("proposal", "accept").ok()
		wantIn(t, tree(t, u.dir)["calc.go"], "b + a")
	})
}

func TestACheckThatWasGivenAsAFlagCanBeRenewed(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	u.model("check-retries: 0", threeHunks)
	u.run("ask", "--propose", "--check", "test -e ready", "shout")
	u.run("proposal", "check").exits(1, "test -e ready")
	testenv.WriteFiles(t, u.dir, map[string]string{"ready": ""})
	u.run("proposal", "check").ok()
}

// asNobody hands the user's folders to an ordinary user, and runs the binary as them.
func (u *user) asNobody(args ...string) outcome {
	const nobody = 65534
	if os.Geteuid() != 0 {
		u.t.Skip("the other tests already run as an ordinary user")
	}
	bin := filepath.Join(u.home, "pillion")
	if err := exec.Command("cp", u.bin, bin).Run(); err != nil {
		u.t.Fatal(err)
	}
	handOver := func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }
	if err := filepath.WalkDir(filepath.Dir(u.home), handOver); err != nil {
		u.t.Skip("cannot become another user:", err)
	}
	var stdout, stderr strings.Builder
	cmd := u.command(args...)
	cmd.Path, cmd.Stdout, cmd.Stderr = bin, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	err := cmd.Run()
	if cmd.ProcessState == nil {
		u.t.Skip("cannot become another user:", err)
	}
	return outcome{u.t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func TestAgentRepairsAsAnOrdinaryUser(t *testing.T) {
	if os.Getenv("PILLION_TEST_STRICT") == "" {
		t.Skip("another user has to compile the standard library first; set PILLION_TEST_STRICT")
	}
	u := newUser(t, calcModule)
	u.env = append(u.env, "CGO_ENABLED=0")
	if u.asNobody("stage", "go version").code != 0 {
		t.Skip("another user cannot run this Go")
	}
	for _, mechanism := range []string{"auto", "mirror"} {
		u.env = append(u.env, "PILLION_SHADOW="+mechanism)
		wantRepaired(u, repairing(u), u.asNobody("ask", "--propose", "--json", "swap the operands"))
	}
}

var unformatted = map[string]string{"main.go": "package main\nfunc  main( ){}\n", "sub/sub.go": "package sub\nvar  X=1\n"}

func TestStageAFormatter(t *testing.T) {
	testenv.Need(t, "gofmt")
	eachShadow(t, unformatted, func(t *testing.T, u *user) {
		u.configure("review-mode: never\n")
		staged := u.run("stage", "--", "gofmt", "-w", ".").ok("gofmt -w .", "2 files", "pillion proposal accept")
		wantIn(t, staged.stdout, "-var  X=1\n", "+var X = 1\n", "+func main() {}\n")
		u.wantTree(unformatted)
		u.run("proposal", "accept", "--hunk", "2").ok()
		u.wantTree(map[string]string{"main.go": unformatted["main.go"], "sub/sub.go": "package sub\n\nvar X = 1\n"})

		u.dir = filepath.Join(u.dir, "sub")
		if o := u.run("stage", "gofmt", "-w", ".").ok("Nothing to propose"); o.stdout != "" {
			t.Errorf("stdout has %q", o.stdout)
		}
	})
}

func TestStageAsAnOrdinaryUserAtHome(t *testing.T) {
	eachShadow(t, nil, func(t *testing.T, u *user) {
		u.dir = filepath.Join(u.home, "project")
		testenv.WriteFiles(t, u.dir, unformatted)
		wantIn(t, u.asNobody("stage", "echo // >> sub/sub.go").ok().stdout, "+//\n")
		u.wantTree(unformatted)
	})
}

func TestStageKeepsModesThroughAcceptAndUndo(t *testing.T) {
	eachShadow(t, map[string]string{"go.sh": "true\n", "cfg": "a\n"}, func(t *testing.T, u *user) {
		modes := map[string]fs.FileMode{"go.sh": 0o750, "cfg": 0o600}
		for name, mode := range modes {
			if err := os.Chmod(filepath.Join(u.dir, name), mode); err != nil {
				t.Fatal(err)
			}
		}
		wantNotIn(t, u.run("stage", "./go.sh && echo : | tee -a go.sh >> cfg").ok("2 hunks").stdout, "mode")
		for _, step := range []string{"accept", "undo"} {
			u.run("proposal", step).ok()
			for name, mode := range modes {
				if info, err := os.Stat(filepath.Join(u.dir, name)); err != nil || info.Mode() != mode {
					t.Errorf("after %s, %s is %v (%v)", step, name, info.Mode(), err)
				}
			}
		}
	})
}

func TestStageSaysWhatWentWrong(t *testing.T) {
	u := newUser(t, map[string]string{"a": "a\n", ".gitignore": "*.log\n"})
	u.run("stage").exits(2, "no command")
	u.run("stage", "no-such-program", "x").exits(1, "no-such-program: command not found", "127")
	u.run("stage", "echo x > out.log").ok("dropped: out.log", "Nothing to propose")
	u.run("stage", "ln -s a b").exits(1, "b is a symbolic link")
	wantIn(t, u.run("stage", "echo fixed > a; echo one fault is left; exit 3").exits(1, "one fault is left", "status 3").stdout, "+fixed")
	u.configure("check-timeout: 200ms\n")
	u.run("stage", "sleep 600").exits(1, "timed out", "check-timeout")
}

func TestStageHandsOverInputAndPromptAsText(t *testing.T) {
	u := newUser(t, map[string]string{"a": ""})
	var result struct{ Diff, Output string }
	const prompt, script = "$(touch x); `y`", `cat > a; echo "$PILLION_PROMPT" >> a; echo done`
	u.pipe(strings.NewReader("piped\n"), "stage", "--json", "--prompt", prompt, script).ok().decode(&result)
	if !strings.HasSuffix(result.Diff, "+piped\n+"+prompt+"\n") || result.Output != "done\n" {
		t.Errorf("got %+v", result)
	}
}

func TestCheckGoesStaleAndRunsAgainOnChosenHunks(t *testing.T) {
	u := newUser(t, map[string]string{"bad": "ok\n", "good": "ok\n"})
	u.run("stage", "echo other > good").ok()
	u.run("proposal", "check").exits(1, "no check is set")
	u.run("proposal", "reject").ok()
	u.configure("check: 'touch litter; ! grep broken bad good'\n")
	u.run("stage", "echo broken > bad; echo better > good").ok("check failed", "bad:broken", "2 hunks")
	u.run("proposal", "check").exits(1, "check failed")
	u.run("proposal", "check", "--hunk", "2").ok("check passed")
	u.run("proposal", "check").exits(1, "check failed")
	u.run("proposal", "reject", "--hunk", "1").ok()
	u.run("proposal", "show").ok("stale")
	wantNotIn(t, u.run("proposal", "check").ok("check passed").stderr, "stale")
	u.wantTree(map[string]string{"bad": "ok\n", "good": "ok\n"})
}

func TestAProjectsCheckDoesNotRunUntrusted(t *testing.T) {
	witness := filepath.Join(t.TempDir(), "ran")
	u := newUser(t, map[string]string{"a": "a\n", ".pillion.yml": "check: touch " + witness + "\n"})
	u.configure("review-mode: never\n")
	u.run("stage", "echo b > a").exits(1, "check not run", "not trusted")
	if _, err := os.Stat(witness); err == nil {
		t.Error("it ran")
	}
}

// wantAllEnded has start run a command with a process in its background, calls
// the function that start returns, and wants both gone.
func wantAllEnded(t *testing.T, start func(command string) (end func())) {
	t.Helper()
	// The pipe ends when the last process that holds it does.
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	end := start("exec >" + fifo + "; sleep 600 & head -c 1000000 /dev/zero >&2; echo started; wait")
	pipe, err := os.Open(fifo)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	_ = pipe.SetReadDeadline(time.Now().Add(time.Minute))
	_, _ = bufio.NewReader(pipe).ReadString('\n')
	end()
	if _, err := io.ReadAll(pipe); err != nil {
		t.Errorf("a process is left: %v", err)
	}
}

func TestCommandsEndWithTheirJob(t *testing.T) {
	eachShadow(t, map[string]string{"a": ""}, func(t *testing.T, u *user) {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
			wantAllEnded(t, func(command string) func() {
				cmd := u.command("stage", command)
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				return func() { _, _ = cmd.Process.Signal(signal), cmd.Wait() }
			})
		}
		editor := lsptest.Launch(t, lsptest.Neovim(), u.command("lsp"), lsptest.Options{Folders: []string{u.dir}})
		for _, end := range []func(){func() { editor.Do("pillion.cancel") }, editor.Disconnect} {
			wantAllEnded(t, func(command string) func() {
				editor.Do("pillion.stage", lsptest.Object{"command": command})
				return end
			})
		}
	})
}

func TestStageAtATerminal(t *testing.T) {
	t.Run("a command that handles Ctrl+C keeps its work", func(t *testing.T) {
		u := newUser(t, map[string]string{"a": "a\n", "agent": "trap 'echo caught' INT; echo b > a; echo ready; until read -r line; do :; done"})
		screen := u.atTerminal("trap : INT; pillion stage sh agent")
		screen.Await("ready")
		for i := range 2 {
			screen.Press("C-c")
			screen.Await("(?s)" + strings.Repeat("caught.*", i+1))
		}
		screen.Press("Enter")
		screen.Await(`(?s)\+b.*Apply`)
	})
	t.Run("one that dies of it is not reviewed", func(t *testing.T) {
		u := newUser(t, map[string]string{"a": "a\n"})
		screen := u.atTerminal(`trap : INT; pillion stage 'echo b > a; echo ready; sleep 600'; echo "status $?"`)
		screen.Await("ready")
		screen.Press("C-c")
		screen.Await("(?s)proposal accept.*status 130")
	})
	t.Run("an interactive shell gives the terminal back", func(t *testing.T) {
		u := newUser(t, map[string]string{"a": "a\n"})
		screen := u.atTerminal("PS1=ready: pillion stage -- " + testenv.Need(t, "bash") + " --norc -i")
		screen.Await(`ready:|bash-\d`)
		screen.Type("echo b > a; exit")
		screen.Press("Enter")
		screen.Await(`(?s)\+b.*Apply`)
	})
	t.Run("what it leaves in the background ends", func(t *testing.T) {
		if _, err := os.Stat("/proc/thread-self/children"); err != nil {
			t.Skip("this system does not list a process's children")
		}
		wantAllEnded(t, func(command string) func() {
			u := newUser(t, map[string]string{"job": strings.Replace(command, "1000000", "1", 1)})
			screen := u.atTerminal(`pillion stage 'sh job & read -r line'; echo "status $?"; read -r line`)
			return func() { screen.Press("Enter"); screen.Await("status 0") }
		})
	})
}

func TestAStagedCommandGetsOnlyTheKeysThatItNames(t *testing.T) {
	const agent = `[ -n "$OPENAI_API_KEY" ] || { echo no API key; exit 1; }; echo ${#OPENAI_API_KEY} > a; env`
	u := newUser(t, map[string]string{"a": "", "agent": agent})
	u.env = append(u.env, "OPENAI_API_KEY=made-up-123")
	u.configure("apis: {mine: {base-url: 'http://127.0.0.1:1', api-key: made-up-456}}\n")
	u.run("stage", "sh", "agent").exits(1, "'export OPENAI_API_KEY; COMMAND'")
	o := u.run("stage", "--json", "export OPENAI_API_KEY; sh agent; : made-up-123").ok("OPENAI_API_KEY=[redacted]")
	wantIn(t, o.stdout, "+11")
	wantNotIn(t, o.stdout+o.stderr+u.run("proposal", "list").stdout, "made-up")
}

func TestAgentsCommandsRevealNoSecretAndNeedApproval(t *testing.T) {
	files := map[string]string{".env": "TOKEN=made-up-123\n", "in": "a\na\n", "out": "precious\n", ".git/config": "token = made-up-789\n"}
	eachShadow(t, files, func(t *testing.T, u *user) {
		u.env = append(u.env, "VENDOR_API_KEY=made-up-456")
		model := u.model("", runs("grep -r . . | tr - _"), onlineCall("uniq in out"), llmtest.Text("I could not."))
		u.run("ask", "tidy up").exits(1, "uniq in out")
		wantIn(t, model.Requests()[1].Body, "precious")
		wantNotIn(t, model.Requests()[1].Body, "made_up")

		model = u.model("review-mode: never", runs("env; cat .env"), llmtest.Text("Done."))
		u.run("ask", "look around").ok()
		wantNotIn(t, model.Requests()[1].Body, "made-up")
		u.wantTree(map[string]string{".env": files[".env"], "in": files["in"], "out": files["out"]})
	})
}

func TestDoctorNamesTheMechanism(t *testing.T) {
	u := newUser(t, nil)
	u.configure("shadow: mirror\n")
	wantIn(t, u.run("doctor").stdout, "mirror in ")
}

func TestAMoveArrivesWholeOrNotAtAll(t *testing.T) {
	files := map[string]string{"notes.md": "notes\n", "other": "", ".gitignore": "archive/\n", "archive/old.md": "old\n"}
	eachShadow(t, files, func(t *testing.T, u *user) {
		half := u.run("stage", "echo x > other; mv notes.md .env").exits(1, "notes.md stays where it is")
		wantNotIn(t, half.stdout, "notes")
		u.run("proposal", "reject").ok()
		u.run("stage", "tar czf archive/all.tar.gz notes.md && rm notes.md").exits(1, "may have gone into archive/all.tar.gz")
		u.run("stage", "mv notes.md archive/").ok()
		u.run("proposal", "accept").ok()
		u.wantTree(map[string]string{"other": "", ".gitignore": "archive/\n", "archive/old.md": "old\n", "archive/notes.md": "notes\n"})
	})
}

func TestACommandThatWritesFromMemoryKeepsTheUsersLine(t *testing.T) {
	const text = "one\ntwo\nthree\nfour\nfive\n"
	for name, read := range map[string]llmtest.Reply{
		"a file tool": llmtest.Calls(llmtest.Call("fs_read_file", map[string]any{"path": "a.txt"})), "cat": runs("cat a.txt"),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, map[string]string{"a.txt": text})
			save := llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": "echo six >> a.txt", "live": true}))
			u.model("review-mode: never", read, save,
				runs(`printf 'One\ntwo\nthree\nfour\nfive\n' > a.txt`), runs(`printf 'ONE\ntwo\nthree\nfour\nfive\n' > a.txt`), llmtest.Text("Done."))
			u.run("ask", "edit").ok()
			u.wantTree(map[string]string{"a.txt": "ONE\ntwo\nthree\nfour\nfive\nsix\n"})
		})
	}
}

func TestOrdinaryValuesAreNoSecretsAndAStandInNeverLands(t *testing.T) {
	files := map[string]string{
		".env": "HOST=127.0.0.1\nDB_PASSWORD=postgres\nTOKEN=made-up-123\n", "db.txt": "postgresql://db\n", "log.txt": "made-up-123\n",
	}
	u := newUser(t, files)
	write := llmtest.Calls(llmtest.Call("fs_write_file", map[string]any{"path": "copy.txt", "content": "[redacted]\n"}))
	model := u.model("review-mode: never", runs("cat db.txt log.txt; echo 127.0.0.1 > host.txt"), write,
		llmtest.Calls(llmtest.Call("fs_write_file", map[string]any{"path": "copy.txt", "content": "none\n"})), llmtest.Text("Done."))
	u.run("ask", "edit").ok()
	wantIn(t, model.Requests()[2].Body, `postgresql://db\n[redacted]`, "only stands for a secret")
	if got := tree(t, u.dir); got["host.txt"] != "127.0.0.1\n" || got["copy.txt"] != "none\n" {
		t.Errorf("got %q", got)
	}
}

func TestACheckFailsWithAnyLineAndGetsOrdinaryVariables(t *testing.T) {
	u := newUser(t, map[string]string{"a": ""})
	u.env = append(u.env, "SORT_KEY=created_at")
	u.configure("check: |\n  grep -q good a && true\n  yes | head -1\n  test \"$SORT_KEY\" = created_at\n")
	u.run("stage", "echo bad > a").ok("check failed", "without this proposal too")
	u.run("stage", "echo good > a").ok("check passed")
}

func TestAFirstGoGet(t *testing.T) {
	testenv.Need(t, "zip")
	eachShadow(t, map[string]string{"go.mod": "module app\n\ngo 1.22\n"}, func(t *testing.T, u *user) {
		proxy := testenv.TempDir(t)
		const module = "module example.com/lib\n"
		testenv.WriteFiles(t, proxy, map[string]string{
			"example.com/lib/@v/v1.0.0.mod": module, "example.com/lib/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
			"example.com/lib/@v/list":       "v1.0.0\n",
			"example.com/lib@v1.0.0/go.mod": module, "example.com/lib@v1.0.0/lib.go": "package lib\n",
		})
		u.sh("cd '"+proxy+"' && zip -qrD example.com/lib/@v/v1.0.0.zip example.com/lib@v1.0.0", 0)
		u.env = append(u.env, "GOPROXY=file://"+proxy, "GOSUMDB=off", "GOTOOLCHAIN=local", "GOFLAGS=-modcacherw")
		u.configure("check: GOPROXY=off go list example.com/lib\n")
		wantIn(t, u.run("stage", "go get example.com/lib@v1.0.0").ok("check passed").stdout, "+require example.com/lib")
		u.run("proposal", "check").ok("check passed")
	})
}

func TestMovingThousandsOfFiles(t *testing.T) {
	files := map[string]string{}
	for i := range 5001 { // more than half the limit of one proposal
		files[fmt.Sprint("old/", i)] = fmt.Sprintln(i)
	}
	u := newUser(t, files)
	u.run("stage", "mv old new").ok("5001 files")
}

func TestDeletingAFileThatWasSavedSinceItWasReadIsAConflict(t *testing.T) {
	read := llmtest.Calls(llmtest.Call("fs_read_file", map[string]any{"path": "a.txt"}))
	edit := llmtest.Calls(llmtest.Call("fs_replace", map[string]any{"path": "a.txt", "old_text": "one", "new_text": "1"}))
	patch := llmtest.Calls(llmtest.Call("fs_apply_patch", map[string]any{"patch": "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch\n"}))
	const saved = "one\r\ntwo\r\nthree\r\nmine\r\n"
	for name, c := range map[string]struct {
		replies []llmtest.Reply
		want    map[string]string // nil for a conflict
	}{
		"by a command":       {replies: []llmtest.Reply{runs("rm *.txt")}},
		"by a patch":         {replies: []llmtest.Reply{patch}},
		"after an edit":      {replies: []llmtest.Reply{edit, runs("rm a.txt")}},
		"after another read": {[]llmtest.Reply{edit, read, runs("rm a.txt")}, map[string]string{}},
		"a move":             {[]llmtest.Reply{runs("mv a.txt b.txt")}, map[string]string{"b.txt": saved}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, map[string]string{"a.txt": "one\r\ntwo\r\nthree\r\n"})
			save := llmtest.Func(func(llmtest.Request) llmtest.Reply {
				testenv.WriteFiles(t, u.dir, map[string]string{"a.txt": saved})
				return c.replies[0]
			})
			model := u.model("", read, save)
			model.Add(c.replies[1:]...)
			model.Add(llmtest.Text("Done."))
			wantNotIn(t, u.run("ask", "-N", "--propose", "tidy up").ok().stderr, "✗")
			accepted := u.run("proposal", "accept")
			if c.want == nil {
				wantIn(t, accepted.stderr, "conflicts", "a.txt has changed")
				c.want = map[string]string{"a.txt": saved}
			}
			u.wantTree(c.want)
		})
	}
}
