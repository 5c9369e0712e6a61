package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// atTerminal runs a script on a screen that is tall enough for a whole review.
func (u *user) atTerminal(script string) *testenv.Screen {
	return testenv.OpenScreen(u.t, testenv.ScreenCommand{
		Script: "PATH='" + filepath.Dir(u.bin) + "':$PATH; " + script, Dir: u.dir, Env: u.env, Columns: 80, Rows: 60,
	})
}

func TestReviewAtATerminal(t *testing.T) {
	for name, c := range map[string]struct {
		keys, exit, states string
		applied            []int
	}{
		"by hunk":                {"y n y", "0", "accepted rejected accepted", []int{1, 3}},
		"by file":                {"f s", "0", "accepted accepted pending", []int{1, 2}},
		"not this file":          {"x Y", "0", "rejected rejected accepted", []int{3}},
		"all":                    {"a", "0", "accepted accepted accepted", []int{1, 2, 3}},
		"none":                   {"d", "0", "rejected rejected rejected", nil},
		"back, then quit":        {"n b y q", "0", "accepted pending pending", []int{1}},
		"Ctrl+C applies nothing": {"y C-c", "130", "pending pending pending", nil},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, twoFiles)
			u.model("", threeHunks)
			screen := u.atTerminal("echo piped | pillion ask shout")
			for i, key := range strings.Fields(c.keys) {
				screen.Await(`(?s)` + strings.Repeat(`Apply \d/3\?.*`, i+1) + `quit`)
				screen.Press(key)
			}
			screen.Await(`\[exit ` + c.exit + `\]`)
			u.wantTree(edited(c.applied...))
			var states []string
			for _, h := range u.proposals()[0].Hunks {
				states = append(states, h.State)
			}
			if got := strings.Join(states, " "); got != c.states {
				t.Errorf("the hunks are %s", got)
			}
		})
	}
}

func TestYesToAllLeavesOutAConflict(t *testing.T) {
	u := newUser(t, twoFiles)
	u.model("", threeHunks)
	u.run("ask", "--propose", "shout").ok()
	want := edited(1, 2)
	want["b.txt"] = "mine\n"
	testenv.WriteFiles(t, u.dir, map[string]string{"b.txt": want["b.txt"]})
	screen := u.atTerminal("pillion proposal review")
	screen.Await(`(?s)Apply 1/3.*quit`)
	screen.Press("a")
	screen.Await(`(?s)proposal refine.*\[exit 0\]`)
	u.wantTree(want)
}

func TestApprovalAtATerminal(t *testing.T) {
	u := newUser(t, twoFiles)
	server := u.model("",
		onlineCall("touch one"), onlineCall("touch two\rls"), onlineCall("touch three"), onlineCall("touch four"), onlineCall("rm a.txt"))
	screen := u.atTerminal("pillion ask go </dev/null")
	for _, step := range [][2]string{{"touch one", "y"}, {"touch two␍ls", "n"}, {"touch three", "a"}, {"rm a.txt", "c"}} {
		screen.Await(`(?s)  ` + step[0] + `\nAllow.*cancel the run`)
		screen.Press(step[1])
	}
	screen.Await(`\[exit 130\]`)
	wantIn(t, server.Wait(3).Last().Results[0].Text, "denied")
	u.wantTree(twoFiles)
	patch := u.run("proposal", "show").ok().stdout
	wantIn(t, patch, "one", "three", "four")
	wantNotIn(t, patch, "two", "a.txt")
}

func TestAPlanIsRevisedAndRunAtATerminal(t *testing.T) {
	u := newUser(t, twoFiles)
	server := u.model("", llmtest.Text("1. Whisper"), llmtest.Text("1. Shout"), threeHunks)
	screen := u.atTerminal("pillion ask --plan --no-save go")
	screen.Await(`(?s)Whisper.*Run this plan.*stop`)
	screen.Press("m")
	screen.Await(`(?i)enter`)
	screen.Type("louder")
	screen.Press("Enter")
	screen.Await(`(?s)Shout.*Run this plan.*stop`)
	screen.Press("y")
	screen.Await(`(?s)Apply 1/3.*quit`)
	screen.Press("a")
	screen.Await(`\[exit 0\]`)
	u.wantTree(edited(1, 2, 3))
	wantIn(t, server.Wait(3).Body, "Whisper", "louder", "approved")
}

func TestAHunkIsEditedAndCommentedOnAtATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	// The first edit spoils a line of context, and the second finds that edit again.
	script := "if grep -q '^-spoilt' $1; then sed -i.bak s/^-spoilt/-top/ $1; else sed -i.bak 's/^-top/-spoilt/; s/+TOP/+Top/' $1; fi"
	testenv.WriteFiles(t, u.home, map[string]string{"edit.sh": script})
	u.env = append(u.env, "EDITOR=sh "+filepath.Join(u.home, "edit.sh"))
	server := u.model("", threeHunks, llmtest.Text("noted"))
	screen := u.atTerminal("pillion ask shout")
	for _, step := range [][2]string{{`Apply 1/3`, "e"}, {`as it was.*Apply 1/3`, "e"}, {`\+Top.*Apply 1/3`, "y"}, {`Apply 2/3`, "c"}} {
		screen.Await(`(?s)` + step[0] + `[^/]*quit\z`)
		screen.Press(step[1])
	}
	screen.Await(`Enter sends`)
	screen.Type("quieter\r")
	screen.Await(`(?s)Apply 3/3.*quit`)
	screen.Press("q")
	screen.Await(`noted`)
	wantIn(t, server.Wait(2).Last().Text, "On hunk 2: quieter")
	wantIn(t, tree(t, u.dir)["a.txt"], "Top\n", "bottom")
}
