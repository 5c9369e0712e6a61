package cli

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

const filler = "1\n2\n3\n4\n5\n6\n7\n8\n"

var twoFiles = map[string]string{"a.txt": "top\n" + filler + "bottom\n", "b.txt": "red\r\nblue\r\n"}

func replaceCall(path, old, replacement, final string) llm.Call {
	return llmtest.Call("fs_replace", map[string]string{"path": path, "old_text": old, "new_text": replacement, "final": final})
}

func shellCall(command string, live bool) llmtest.Reply {
	return llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": command, "live": live}))
}

// threeHunks edits both of twoFiles and ends the turn.
var threeHunks = llmtest.Calls(
	replaceCall("a.txt", "top", "TOP", ""),
	replaceCall("a.txt", "bottom", "BOTTOM", ""),
	replaceCall("b.txt", "red\nblue", "red\ngreen\nblue", "Shout, and add green"),
)

// edited returns twoFiles with the given ones of threeHunks applied.
func edited(hunks ...int) map[string]string {
	files := maps.Clone(twoFiles)
	for _, n := range hunks {
		edit := [][3]string{{"a.txt", "top", "TOP"}, {"a.txt", "bottom", "BOTTOM"}, {"b.txt", "blue", "green\r\nblue"}}[n-1]
		files[edit[0]] = strings.Replace(files[edit[0]], edit[1], edit[2], 1)
	}
	return files
}

type listedProposal struct {
	ID, State, Summary string
	Revision           int
	Hunks              []struct{ State string }
}

func (u *user) proposals() (list []listedProposal) {
	u.t.Helper()
	u.run("proposal", "list", "--json").ok().decode(&list)
	return list
}

func TestAScriptProposesAcceptsRejectsAndUndoes(t *testing.T) {
	u := newUser(t, twoFiles)
	server := u.model("", threeHunks)
	patch := u.run("ask", "--propose", "shout").ok("Shout, and add green", "3 hunks in 2 files", "pillion proposal accept").stdout
	u.wantTree(twoFiles)
	if shown := u.run("proposal", "show").ok().stdout; shown != patch || len(server.Requests()) != 1 {
		t.Errorf("after %d requests, show prints\n%s\nand ask printed\n%s", len(server.Requests()), shown, patch)
	}

	typed := func(files map[string]string) map[string]string {
		files["a.txt"] = strings.Replace(files["a.txt"], "4\n", "4\ntyped meanwhile\n", 1)
		return files
	}
	testenv.WriteFiles(t, u.dir, typed(edited()))
	wantIn(t, u.run("proposal", "accept", "--hunk", "1,3").ok().stdout, "Accepted hunks 1, 3 in a.txt, b.txt; 1 pending")
	u.run("proposal", "reject", "--hunk", "2").ok()
	u.wantTree(typed(edited(1, 3)))
	u.run("proposal", "undo", "--hunk", "3").ok()
	u.wantTree(typed(edited(1)))

	var states []string
	for _, h := range u.proposals()[0].Hunks {
		states = append(states, h.State)
	}
	if got := strings.Join(states, " "); got != "accepted rejected pending" {
		t.Errorf("the hunks are %s", got)
	}
	wantNotIn(t, u.run("proposal", "list").ok().stdout, "\x1b")
}

func TestThePrintedPatchAppliesWithGit(t *testing.T) {
	git := testenv.Need(t, "git")
	u := newUser(t, twoFiles)
	u.model("", llmtest.Text("Some remarks first.").WithCalls(replaceCall("a.txt", "top", "TOP", ""),
		replaceCall("b.txt", "blue", "green\nblue", "x")))
	apply := exec.Command(git, "apply")
	apply.Dir, apply.Env, apply.Stdin = u.dir, u.env, strings.NewReader(u.run("ask", "--propose", "go").ok("Some remarks").stdout)
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	u.wantTree(edited(1, 3))
}

func TestReviewModesWithoutATerminal(t *testing.T) {
	brokenOff := []llmtest.Reply{llmtest.Calls(replaceCall("a.txt", "top", "TOP", "")), llmtest.Error(400, "no more")}
	for name, c := range map[string]struct {
		flags   []string
		replies []llmtest.Reply
		code    int
		says    string
		applied []int
		state   string
	}{
		"auto":              {nil, []llmtest.Reply{threeHunks}, 3, "pillion proposal accept", nil, "pending"},
		"always":            {[]string{"-V", "always"}, []llmtest.Reply{threeHunks}, 3, "pillion proposal accept", nil, "pending"},
		"never":             {[]string{"-V", "never"}, []llmtest.Reply{threeHunks}, 0, "pillion proposal undo", []int{1, 2, 3}, "accepted"},
		"never, to propose": {[]string{"-N", "--propose"}, []llmtest.Reply{threeHunks}, 0, "Nothing was applied", nil, "pending"},
		"never, but failed": {[]string{"-N"}, brokenOff, 1, "no more", nil, "pending"},
		"never, but an edit was skipped": {[]string{"-N"}, []llmtest.Reply{
			llmtest.Calls(replaceCall("a.txt", "top", "TOP", ""), replaceCall("b.txt", "absent", "x", "")), llmtest.Text("All done!"),
		}, 1, "gave up on an edit", nil, "pending"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, twoFiles)
			u.model("", c.replies...)
			u.run(append([]string{"ask", "go"}, c.flags...)...).exits(c.code, c.says)
			u.wantTree(edited(c.applied...))
			if list := u.proposals(); len(list) != 1 || list[0].State != c.state {
				t.Errorf("proposals: %+v", list)
			}
		})
	}
}

func TestAConflictAppliesNothingAndCanBeRedone(t *testing.T) {
	u := newUser(t, twoFiles)
	server := u.model("", threeHunks, llmtest.Calls(replaceCall("a.txt", "my top", "MY TOP", "Shout again")))
	u.run("ask", "--propose", "shout").ok()
	mine := edited()
	mine["a.txt"] = "my " + mine["a.txt"]
	testenv.WriteFiles(t, u.dir, mine)

	var refusal struct{ Conflicts, Rest []int }
	u.run("proposal", "accept", "--json").exits(1, "hunk 1", "--hunk 2,3", "pillion proposal refine").decode(&refusal)
	u.wantTree(mine)
	if len(refusal.Conflicts) != 1 || len(refusal.Rest) != 2 {
		t.Errorf("%+v", refusal)
	}

	u.run("proposal", "refine").exits(3)
	wantIn(t, server.Requests()[1].Last().Text, "has since changed", "+TOP")
	u.run("proposal", "accept", "--revision", "1").exits(1, "revised")
	u.run("proposal", "accept").ok()
	want := edited(1, 2, 3)
	want["a.txt"] = "MY " + want["a.txt"]
	u.wantTree(want)
}

func TestContinuingASessionRefinesItsProposal(t *testing.T) {
	u := newUser(t, twoFiles)
	server := u.model("", threeHunks, llmtest.Text("Because."), llmtest.Calls(replaceCall("a.txt", "TOP", "TOP!", "Louder")))
	u.run("ask", "--propose", "shout").ok()
	u.run("proposal", "reject", "--hunk", "2").ok()
	u.run("ask", "-c", "-N", "why?").ok("still waiting for review")
	wantIn(t, server.Requests()[1].Last().Text, "rejected these edits", "+BOTTOM")
	u.wantTree(twoFiles)

	u.run("ask", "-c", "--propose", "louder").ok()
	if list := u.proposals(); len(list) != 1 || list[0].Revision != 2 || list[0].Summary != "Louder" {
		t.Fatalf("proposals: %+v", list)
	}
	u.run("proposal", "accept").ok()
	want := edited(1, 3)
	want["a.txt"] = strings.Replace(want["a.txt"], "TOP", "TOP!", 1)
	u.wantTree(want)
}

func TestFindingTheProposalThatIsMeant(t *testing.T) {
	u := newUser(t, twoFiles)
	root := u.dir
	u.model("", threeHunks, llmtest.Calls(replaceCall("a.txt", "4", "four", "Spell it")))
	u.run("proposal", "accept").exits(1)
	u.run("ask", "--propose", "one").ok()
	u.run("ask", "--propose", "two").ok()
	list := u.proposals()
	u.run("proposal", "accept").exits(1, list[0].ID, list[1].ID)
	u.run("proposal", "accept", list[1].ID, "--hunk", "9").exits(1, "9")
	u.run("proposal", "accept", "--hunk", "x").exits(2, "--hunk")
	u.run("proposal", "bogus").exits(2, "bogus")

	u.dir = u.home // an id is enough from anywhere
	u.run("proposal", "reject", list[0].ID).ok()
	u.dir = filepath.Join(root, "sub")
	if err := os.Mkdir(u.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	u.run("proposal", "accept").ok()
	u.dir = root
	u.wantTree(edited(1, 2, 3))
}

func TestALiveCommandWaitsForTheEdits(t *testing.T) {
	edit := llmtest.Calls(replaceCall("a.txt", "top", "TOP", ""))
	t.Run("accepted", func(t *testing.T) {
		u := newUser(t, twoFiles)
		u.model("", edit, shellCall("head -1 a.txt > seen.txt", true), llmtest.Calls(replaceCall("a.txt", "bottom", "BOTTOM", "done")))
		u.run("ask", "-N", "go").ok()
		want := edited(1, 2)
		want["seen.txt"] = "TOP\n"
		u.wantTree(want)
	})
	t.Run("with no edit after it", func(t *testing.T) {
		u := newUser(t, twoFiles)
		u.model("", edit, shellCall("true", true), llmtest.Text("Done."))
		u.run("ask", "-N", "go").ok("Applied")
	})
	t.Run("with an edit after it that fails the check", func(t *testing.T) {
		u := newUser(t, twoFiles)
		u.model("check: '! grep BOTTOM a.txt'\ncheck-retries: 0", edit, shellCall("true", true),
			llmtest.Calls(replaceCall("a.txt", "bottom", "BOTTOM", "done")))
		var result struct{ Applied bool }
		u.run("ask", "-N", "--json", "go").exits(1).decode(&result)
		if result.Applied {
			t.Error("the second proposal is reported as applied")
		}
		u.wantTree(edited(1))
	})
	t.Run("with a repair that is taken back", func(t *testing.T) {
		u := newUser(t, twoFiles)
		u.model("check: '! grep TOP a.txt'", edit, llmtest.Text("Done."), llmtest.Calls(replaceCall("a.txt", "TOP", "Top", "")),
			shellCall("true", true), llmtest.Calls(replaceCall("a.txt", "Top", "TOP", "done")))
		u.run("ask", "go").exits(3, "check failed")
	})
	for name, flags := range map[string][]string{"unreviewed": {"ask", "go"}, "only proposed": {"ask", "-N", "--propose", "go"}} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, twoFiles)
			u.model("", edit, shellCall("touch seen.txt", true), llmtest.Text("Run it yourself."))
			u.run(flags...)
			u.wantTree(twoFiles)
			if list := u.proposals(); len(list) != 1 || list[0].State != "pending" {
				t.Errorf("proposals: %+v", list)
			}
		})
	}
}
