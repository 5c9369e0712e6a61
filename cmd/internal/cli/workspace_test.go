package cli

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// toolCall scripts one call, whose arguments are names and values in turn.
func toolCall(name string, args ...any) llmtest.Reply {
	fields := map[string]any{}
	for i := 0; i < len(args); i += 2 {
		fields[args[i].(string)] = args[i+1]
	}
	return llmtest.Calls(llmtest.Call(name, fields))
}

// toolResult returns what the model was told in answer to its nth reply, from 1.
func toolResult(server *llmtest.Server, n int) string {
	return server.Requests()[n].Last().Results[0].Text
}

func TestAnEditNeverLandsInTheFunctionThatTookItsPlace(t *testing.T) {
	function := func(name string) string {
		return "func " + name + "() error {\n\terr := load()\n\tif err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}\n\n"
	}
	order, user, item := function("Order"), function("User"), function("Item")
	u := newUser(t, map[string]string{"a.txt": order + user + item})
	u.model("", llmtest.Calls(replaceCall("a.txt", order, strings.Replace(order, "return err", "return wrap(err)", 1), "Wrap")))
	u.run("ask", "--propose", "wrap it").ok()
	swapped := map[string]string{"a.txt": user + order + item}
	testenv.WriteFiles(t, u.dir, swapped)
	if o := u.run("proposal", "accept"); o.code == 0 || !strings.Contains(o.stderr, "conflicts with later changes") {
		t.Errorf("exit %d: %s", o.code, o.stderr)
	}
	u.wantTree(swapped)
}

func TestATrackedFileUnderAnIgnoredFolderIsSearchedAndStaged(t *testing.T) {
	git := testenv.Need(t, "git")
	u := newUser(t, map[string]string{".gitignore": "build/\n", "src/build/gen.py": "old_name\n", "src/build/out.py": "old_name\n"})
	for _, args := range [][]string{{"init", "-q"}, {"add", "-f", "src/build/gen.py"}} {
		cmd := exec.Command(git, args...)
		cmd.Dir, cmd.Env = u.dir, u.env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	server := u.model("", toolCall("fs_search", "pattern", "old_name"), llmtest.Text("Found."))
	u.run("ask", "where is it?").ok()
	wantIn(t, toolResult(server, 1), "src/build/gen.py:1:old_name\n")
	wantNotIn(t, toolResult(server, 1), "out.py")
	patch := u.run("stage", "--", "sh", "-c", "echo new_name | tee src/build/gen.py src/build/out.py >/dev/null").ok().stdout
	wantIn(t, patch, "+++ b/src/build/gen.py")
	wantNotIn(t, patch, "out.py")
}

func TestFilesAsPeopleHaveThem(t *testing.T) {
	paragraph := strings.Repeat("あ", 719) + "終\n"
	u := newUser(t, map[string]string{"legacy.txt": "caf\xe9\nend\n", "ja.md": paragraph, "cafe\u0301.txt": "1\n"})
	server := u.model("",
		toolCall("fs_read_file", "path", "legacy.txt"),
		toolCall("fs_replace", "path", "legacy.txt", "old_text", "end", "new_text", "héllo"),
		toolCall("fs_replace", "path", "legacy.txt", "old_text", "end", "new_text", "hello"),
		toolCall("fs_read_file", "path", "ja.md"),
		toolCall("fs_write_file", "path", "ja.md", "content", "短い\n"),
		toolCall("fs_replace", "file_path", "caf\u00e9.txt", "old_string", "1", "new_string", 5),
		toolCall("shell_run", "command", "rm ja.md", "as_user", "root"),
		llmtest.Text("Done."))
	u.run("ask", "--propose", "edit them").ok()
	for n, want := range map[int]string{1: "not UTF-8", 2: "would mix two encodings", 4: paragraph, 7: `no argument "as_user"`} {
		wantIn(t, toolResult(server, n), want)
	}
	u.run("proposal", "accept").ok()
	u.wantTree(map[string]string{"legacy.txt": "caf\xe9\nhello\n", "ja.md": "短い\n", "cafe\u0301.txt": "5\n"})
}

func TestACommandDoesNotMixEncodings(t *testing.T) {
	u := newUser(t, map[string]string{"legacy.txt": "caf\xe9\n"})
	appends := toolCall("shell_run", "command", "echo héllo >> legacy.txt")
	server := u.model("review-mode: never\n", appends, llmtest.Always(llmtest.Text("No.")))
	u.run("ask", "add a line")
	wantIn(t, toolResult(server, 1), "would mix two encodings")
	u.wantTree(map[string]string{"legacy.txt": "caf\xe9\n"})
}

func TestAPictureIsFoundHoweverItsNameIsComposed(t *testing.T) {
	u := newUser(t, map[string]string{"cafe\u0301.png": whitePNG, "Shot 9.41\u202fAM.png": whitePNG})
	for _, typed := range []string{"caf\u00e9.png", "Shot 9.41 AM.png"} {
		u.run("see", typed).ok()
	}
}

func TestASkillWithANoBreakSpaceInItsHeaderIsOffered(t *testing.T) {
	u, skills := newUser(t, nil), testenv.TempDir(t)
	testenv.WriteFiles(t, skills, map[string]string{"one/SKILL.md": "---\nname:\u00a0forms\ndescription:\u00a0Fill in forms\n---\nSteps.\n"})
	server := u.model("skills-dirs: ['"+skills+"']\n", toolCall("load_skill", "name", "forms"), llmtest.Text("Done."))
	u.run("ask", "fill it in").ok()
	wantIn(t, server.Requests()[0].Field("tools"), "forms: Fill in forms")
	wantIn(t, toolResult(server, 1), "Steps.")
}

func TestACheckIsStaleOnceAnotherProposalIsAccepted(t *testing.T) {
	u := newUser(t, map[string]string{"lib.txt": "f\n", "main.txt": "\n"})
	u.configure("check: grep -qx f lib.txt\n")
	u.run("stage", "--", "sh", "-c", "echo lib.f > main.txt").ok()
	caller := u.proposals()[0].ID
	stale := func() bool {
		var shown struct{ CheckStale bool }
		u.run("proposal", "show", caller, "--json").ok().decode(&shown)
		return shown.CheckStale
	}
	u.run("stage", "--", "sh", "-c", "echo renamed > lib.txt")
	if stale() {
		t.Fatal("stale before anything has changed")
	}
	u.run("proposal", "accept", u.proposals()[0].ID).ok()
	if !stale() {
		t.Error("not stale after the function was renamed")
	}
}

// in returns the user at work in a folder of the workspace.
func (u *user) in(folder string) *user {
	there := *u
	there.dir = filepath.Join(u.dir, folder)
	return &there
}

func TestAProposalMadeInAFolderIsDecidedFromAbove(t *testing.T) {
	for name, marker := range map[string]string{"a repository": ".jj/repo", "a plain folder": "notes.txt"} {
		t.Run(name, func(t *testing.T) {
			before := map[string]string{marker: "", "sub/a.txt": "1\n", "other/b.txt": ""}
			u := newUser(t, before)
			u.configure("check: grep -rqx 2 .\n")
			u.in("sub").run("stage", "--", "sh", "-c", "echo 2 > a.txt").ok()
			if len(u.proposals()) != 1 || len(u.in("other").proposals()) != 0 {
				t.Fatalf("listed above: %v; beside: %v", u.proposals(), u.in("other").proposals())
			}
			wantIn(t, u.run("proposal", "show").ok().stdout, "+++ b/sub/a.txt")
			u.run("proposal", "check").ok()
			wantIn(t, u.run("proposal", "accept").ok().stdout, "in sub/a.txt")
			u.in("sub").wantTree(map[string]string{"a.txt": "2\n"})
			u.run("proposal", "undo").ok()
			u.wantTree(before)
		})
	}
}
