//go:build unix

package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// idle matches the end of a conversation's screen while nothing runs.
const idle = `[\s\S]*Enter sends · .*\z`

// converse opens a conversation in a workspace of twoFiles.
func (u *user) converse(script string) *testenv.Screen {
	testenv.WriteFiles(u.t, u.dir, twoFiles)
	s := u.atTerminal(script)
	s.Await(`^>`)
	return s
}

// choose picks an option of the menu that is on the screen, or is about to be.
func choose(s *testenv.Screen, label string) {
	selected := regexp.MustCompile(`❯ (.+?)(  |\n)`)
	text := s.Await(`(?s)` + label + `.*Enter chooses`)
	for at := selected.FindStringSubmatch(text)[1]; !strings.HasPrefix(at, label); at = selected.FindStringSubmatch(text)[1] {
		s.Press("Tab")
		text = s.Await(`^.*[^❯] ` + regexp.QuoteMeta(at) + `(  |$)`)
	}
	s.Press("Enter")
}

func TestChatComposer(t *testing.T) {
	atBothWidths(t, func(u *user, columns int) {
		model := u.model("", llmtest.Text("first answer"), llmtest.Text("second answer"), llmtest.Text("third answer"))
		s := u.screen("pillion", columns)
		s.Await(`^>$` + idle)
		long := "two " + strings.Repeat("é界 word ", 30) + "end"
		s.Press("Enter") // sends nothing
		s.Type("one")
		s.Press("C-j")
		s.Type(long)
		s.Await(`^> one\n  two [\s\S]*end\n─`)
		s.Press("Enter")
		s.Await(`first answer` + idle)

		s.Type("fix ")
		s.Paste("all:\n\tgo build\n")
		s.Await(`> fix \[paste 1: 2 lines\]\n─`)
		s.Press("Enter")
		s.Await(`second answer` + idle)

		s.Press("Up", "Up", "Down")
		s.Await(`─\n> fix \[paste 1: 2 lines\]`)
		s.Press("Enter")
		s.Await(`third answer` + idle)
		s.Type("unsent")
		s.Press("C-c", "Up")
		s.Await(`^> unsent\n─`)
		s.Press("C-c", "C-c")
		if text := s.Await(`--continue \w{7} --chat\n\[exit 0\]`); strings.Contains(text, "Enter sends") {
			u.t.Errorf("the composer is still on the screen:\n%s", text)
		}
		for i, want := range []string{"one\n" + long, "fix all:\n\tgo build", "fix all:\n\tgo build"} {
			wantIn(u.t, model.Requests()[i].Last().Text, want)
		}
	})
}

func TestBarePillionPrintsItsHelpIntoAPipe(t *testing.T) {
	t.Parallel()
	newUser(t, nil).run().ok().wantOut("Available Commands")
}

func TestARunIsSeenAndSteered(t *testing.T) {
	u := newShellUser(t)
	todos := llmtest.Call("todo_write", map[string]any{"items": []map[string]string{{"text": "Count", "state": "active"}}})
	command := llmtest.Call("shell_run", map[string]any{"command": "seq 20; until [ -e go ]; do sleep 0.05; done; exit 3", "live": true})
	last, release := llmtest.HeldAfter(1, llmtest.Text("Half a wo", "rd."))
	model := u.model("review-mode: never",
		llmtest.Calls(todos, command).WithReasoning("First line.\n"+strings.Repeat("More. ", 30)+"Needle"), last)
	s := u.converse("pillion ask --chat count")
	s.Await(`∴ Thought: First line.*Ctrl\+O[\s\S]*^● shell_run seq 20.*\n.*….*\n  │ 17\n[\s\S]*│ 20\n\n▸ Count[\s\S]*Esc stops`)
	s.Type("in French\r")
	s.Await(`> in French \(joins at the next round\)`)
	testenv.WriteFiles(t, u.dir, map[string]string{"go": ""})
	s.Await(`^✗ shell_run .* · exit 3[\s\S]*^> in French\n\nHalf a wo$`)
	release()
	wantNotIn(t, s.Await(`Half a word\.`+idle), "Needle", "│ 1\n")
	wantIn(t, model.Wait(2).Last().Text, "in French")

	s.Press("C-o")
	s.Await(`\ATranscript[\s\S]*Needle[\s\S]*│ 1\n[\s\S]*Half a word`)
	s.Press("q")
	s.Await(`Half a word\.` + idle)
}

func TestEscStopsAndKeepsTheWork(t *testing.T) {
	u := newShellUser(t)
	held, _ := llmtest.HeldAfter(1, llmtest.Text("so far ", "never"))
	model := u.model("", llmtest.Calls(replaceCall("a.txt", "top", "TOP", "")), held, llmtest.Text("finished"))
	s := u.converse("pillion ask --chat shout")
	s.Await(`so far`)
	s.Type("waiting\r")
	s.Await(`joins at the next round`)
	s.Press("Escape")
	s.Await(`\+TOP[\s\S]*incomplete: the turn was cancelled[\s\S]*Stopped[\s\S]*Go on[\s\S]*^> waiting\n─`)
	s.Press("C-u")
	choose(s, "Go on")
	s.Await(`finished` + idle)
	wantIn(t, model.Wait(3).Body, "Go on from where you stopped")
	choose(s, "Accept all")
	s.Await(`Accepted hunk 1`)
	u.wantTree(edited(1))
}

func TestGoOnAtTheRoundLimit(t *testing.T) {
	u := newShellUser(t)
	read := llmtest.Calls(llmtest.Call("fs_read_file", map[string]string{"path": "a.txt"}))
	u.model("", llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(r.Body, "Go on from") {
			return llmtest.Text("all done")
		}
		return read
	})))
	s := u.converse("pillion ask --chat --max-tool-rounds 1 read")
	choose(s, "Go on")
	s.Await(`all done` + idle)
}

func TestAConversationIsResumedWithItsHistory(t *testing.T) {
	u := newShellUser(t)
	held, _ := llmtest.HeldAfter(1, llmtest.Text("so far ", "never"))
	model := llmtest.New(t, llmtest.Text("hello"), held, llmtest.Text("shorter answer"))
	u.writeHome(".config/mods/mods.yml", model.Config())
	u.sh("mods greet me", 0)
	s := u.converse("mods --chat --continue-last")
	s.Await(`Continuing \w{7}: greet me\n\n> greet me\n\nhello` + idle)
	s.Press("Up")
	s.Type(" at length\r")
	s.Await(`so far`)
	s.Press("C-c")
	s.Await(`Stopped` + idle)
	s.Type("briefly\r")
	s.Await(`shorter answer` + idle)
	s.Press("C-d")
	s.Await(`Continue with: mods --continue \w{7} --chat\n\[exit 0\]`)
	wantIn(t, model.Wait(3).Body, "hello", "greet me at length", "briefly")
}

func TestCommandsNeverReachTheModel(t *testing.T) {
	u := newShellUser(t)
	testenv.WriteFiles(t, u.dir, map[string]string{"docs/my notes.md": "the needle\n"})
	model := u.model("", llmtest.Always(llmtest.Text("answered")))
	s := u.converse("pillion")
	s.Type("/help\r")
	s.Await(`^/rewind \[TURN\] +Take back[\s\S]*^Ctrl\+O`)
	s.Type("/hlep me\r")
	s.Await(`no command /hlep[\s\S]*^> /hlep me\n─`)
	s.Press("C-u")
	s.Type("/etc/hosts and @not")
	s.Await(`❯ docs/my notes.md`)
	s.Press("Tab", "Enter")
	wantNotIn(t, s.Await(`with docs/my notes.md\n\nanswered`+idle), "not attached")
	wantIn(t, model.Wait(1).Last().Text, "/etc/hosts and", "the needle")
	wantNotIn(t, model.Wait(1).Body, "/help", "/hlep")
}

func TestPickers(t *testing.T) {
	u := newShellUser(t)
	model := u.model("roles: {terse: [Use few words]}", llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		return llmtest.Text(fmt.Sprint(len(r.Messages), " messages"))
	})))
	u.sh("pillion ask an old topic; pillion ask another topic", 0)
	s := u.converse("pillion")
	s.Type("/sessions\r")
	s.Await(`❯ another topic`)
	s.Type("old\r")
	s.Await(`Continuing \w{7}: an old topic` + idle)
	s.Type("/role\r")
	s.Await(`terse`)
	s.Press("Up", "Enter")
	s.Await(`role terse`)
	s.Type("/model\r")
	s.Await(`Who answers\?[\s\S]*Set up another model`)
	s.Press("Enter")
	s.Type("/model bigger\r")
	s.Await(`bigger answers from`)
	s.Type("more\r")
	s.Await(`3 messages` + idle)
	wantIn(t, model.Wait(3).Body, "an old topic", "Use few words", `"model":"bigger"`)

	s.Press("C-n")
	s.Type("afresh\r")
	s.Await(`New conversation[\s\S]*1 messages`)
}

func TestRetryEditAndRewind(t *testing.T) {
	for name, flags := range map[string]string{"saved": "", "unsaved": "--no-save"} {
		t.Run(name, func(t *testing.T) {
			u := newShellUser(t)
			model := u.model("", threeHunks, llmtest.Text("one"), llmtest.Text("two"), llmtest.Text("three"))
			s := u.converse("echo piped | pillion ask --chat " + flags + " shout")
			choose(s, "Accept all")
			s.Await(`Accepted hunks 1, 2, 3` + idle)
			for _, step := range [][2]string{{"why\r", "one"}, {"/retry\r", "two"}, {"/edit\r so\r", "three"}} {
				s.Type(step[0])
				s.Await(`^` + step[1] + `$` + idle)
			}
			wantIn(t, model.Wait(4).Body, "piped", "why so")
			wantNotIn(t, model.Wait(4).Body, `"one"`, `"two"`)

			s.Type("/rewind\r")
			s.Await(`❯ why so +turn 2`)
			s.Press("Down", "Enter")
			s.Await(`3 accepted hunks undone[\s\S]*^> shout\n─`)
			u.wantTree(twoFiles)
			if listed := u.run("session", "list").ok().stdout; flags != "" && listed != "" {
				t.Errorf("saved: %s", listed)
			}
		})
	}
}

func TestAConversationThatGoesOnElsewhere(t *testing.T) {
	u := newShellUser(t)
	model := u.model("", llmtest.Text("one"), llmtest.Text("two"), llmtest.Text("three"), llmtest.Text("four"),
		threeHunks, llmtest.Text("six"))
	s := u.converse("pillion ask --chat first")
	s.Await(`^one$` + idle)

	t.Log("a retry does not take back a turn that was never shown")
	u.run("ask", "-c", "second").ok()
	s.Type("/retry\r")
	s.Await(`^> second\n\ntwo\n[\s\S]*gone on elsewhere[\s\S]*^> /retry\n─`)
	s.Press("C-u")

	t.Log("a message follows the turns that were missed, which keep their numbers")
	u.run("ask", "-c", "third").ok()
	s.Type("fourth\r")
	s.Await(`^> third\n\nthree\n\n> fourth\n\nfour$` + idle)
	wantIn(t, model.Wait(4).Body, "second", "third")
	s.Type("/rewind\r")
	s.Await(`❯ fourth +turn 4`)
	s.Press("C-c")

	t.Log("a proposal is offered as it arrives, and a later turn does not warn of it")
	u.run("ask", "-c", "--propose", "shout").ok()
	s.Await(`Not applied yet: 3 hunks`)
	s.Type("why\r")
	wantNotIn(t, s.Await(`^six$[\s\S]*Not applied yet: 3 hunks`+idle), "still waiting")
}

func TestWhatIsDecidedDuringATurnHolds(t *testing.T) {
	u := newShellUser(t)
	u.env = append(u.env, "EDITOR=sed -i.bak s/+TOP/+Top/")
	create := func(path, final string) llmtest.Reply {
		return llmtest.Calls(llmtest.Call("fs_write_file", map[string]string{"path": path, "content": "new\n", "final": final}))
	}
	held, release := llmtest.HeldAfter(1, llmtest.Text("so far ", "so good"))
	u.model("", threeHunks, create("c.txt", "Add c"), create("d.txt", ""), held)
	testenv.WriteFiles(t, u.dir, twoFiles)
	u.sh("pillion ask --propose shout; pillion ask -c --propose add c", 0)
	s := u.converse("pillion ask -c --chat add d")
	s.Await(`so far`)
	s.Type("/review\r")
	s.Await(`Apply 1/4`)
	s.Type("e")
	s.Await(`Edited hunk 1[\s\S]*^\+Top\n[\s\S]*Apply 1/4`)
	s.Type("snyn")
	s.Await(`Rejected hunks 2, 4`)
	release()
	choose(s, "Accept all")
	s.Await(`so good[\s\S]*Accepted hunk` + idle)
	want := edited(3)
	want["a.txt"], want["d.txt"] = strings.Replace(want["a.txt"], "top", "Top", 1), "new\n"
	u.wantTree(want)
}

func TestCommentsThatAreRefusedReturnToTheComposer(t *testing.T) {
	u := newShellUser(t)
	u.model("", threeHunks, finalEdit("a.txt", "TOP", "TOP!"))
	s := u.converse("pillion ask --chat shout")
	choose(s, "Review")
	s.Await(`Apply 1/3`)
	s.Type("cquieter\r")
	u.run("ask", "-c", "--propose", "louder").ok()
	s.Type("q")
	s.Await(`^> On a.txt: quieter\n─`)
}

func TestARewindEndsTheEditOfAMessage(t *testing.T) {
	u := newShellUser(t)
	model := u.model("", llmtest.Text("one"), llmtest.Text("two"), llmtest.Text("three"))
	u.sh("pillion ask first; pillion ask -c second", 0)
	s := u.converse("pillion -c")
	s.Type("/edit\r\x15/rewind 2\r")
	s.Await(`taken back[\s\S]*^> second\n─` + idle)
	s.Press("Enter")
	s.Await(`^three$`)
	wantIn(t, model.Wait(3).Body, `"one"`)
}

func TestQuickMessagesKeepTheirOrder(t *testing.T) {
	u := newShellUser(t)
	u.model("", llmtest.Always(llmtest.Text("ok")))
	s := u.converse("pillion")
	s.Type("alpha\rbeta\rgamma\r")
	s.Await(`^> alpha$[\s\S]*^> beta$[\s\S]*^> gamma\n\nok` + idle)
}

func TestAPlanIsAskedForAgain(t *testing.T) {
	u := newShellUser(t)
	model := u.model("", llmtest.Text("plan A"), llmtest.Text("plan B"))
	s := u.converse("pillion ask --chat --plan shout")
	choose(s, "Plan again")
	s.Await(`plan B[\s\S]*Run the plan` + idle)
	wantIn(t, model.Wait(2).Last().Text, "another approach")
}

func TestQuestionsInAConversation(t *testing.T) {
	u := newShellUser(t)
	model := u.model("", shellCall("touch one\rls", true), shellCall("touch two", true), llmtest.Text("done"))
	s := u.converse("pillion ask --chat go")
	s.Await(`^  touch one␍ls`)
	choose(s, "Deny with a reason")
	s.Type("call it two\r")
	s.Await(`because: call it two[\s\S]*^  touch two\n❯ Allow once`)
	s.Type("y\r")
	s.Await(`done` + idle)
	wantIn(t, model.Wait(2).Body, "call it two")
	if _, made := tree(t, u.dir)["two"]; !made {
		t.Error("the allowed command did not run")
	}
}

func TestReviewInPlace(t *testing.T) {
	u := newShellUser(t)
	u.env = append(u.env, "EDITOR=sed -i.bak s/+TOP/+Top/")
	model := u.model("", threeHunks, llmtest.Text("noted"))
	s := u.converse("pillion ask --chat shout")
	choose(s, "Reject all")
	s.Await(`Rejected hunks` + idle)
	s.Type("/review\r")
	s.Await(`This hunk is rejected.\nApply 1/3`)
	s.Type("uuu")
	s.Await(`Restored hunks 1, 2, 3`)

	choose(s, "Review")
	s.Await(`Apply 1/3`)
	s.Type("e")
	s.Await(`Edited hunk 1[\s\S]*^\+Top\n[\s\S]*Apply 1/3`)
	s.Type("ycquieter\rcno green\r")
	s.Await(`noted` + idle)
	wantIn(t, model.Wait(2).Last().Text, "On hunk 2: quieter", "On hunk 3: no green", "+BOTTOM")
	want := edited()
	want["a.txt"] = strings.Replace(want["a.txt"], "top", "Top", 1)
	u.wantTree(want)
}

func TestAnErrorIsShownOnItsHunk(t *testing.T) {
	u := newShellUser(t)
	u.env = append(u.env, "PILLION_DIAGNOSTICS=on")
	testenv.WriteFiles(t, u.dir, map[string]string{"c.json": "{\"a\": 1}\n"})
	u.model("", llmtest.Calls(replaceCall("c.json", "1}", "}", "Break it")), llmtest.Always(llmtest.Text("as it is")))
	s := u.converse("pillion ask --chat break")
	choose(s, "Review")
	s.Await(`^\+\{"a": \}\n✗ line \d: .*\nApply 1/1`)
}

func TestALiveCommandWaitsForTheReview(t *testing.T) {
	u := newShellUser(t)
	u.model("", llmtest.Calls(replaceCall("a.txt", "top", "TOP", "")), shellCall("head -1 a.txt", true), llmtest.Text("done"))
	s := u.converse("pillion ask --chat go")
	s.Await(`needs these edits`)
	s.Type("/accept\r")
	choose(s, "Allow once")
	s.Await(`│ TOP[\s\S]*done` + idle)
}

func TestAProposalFromElsewhereIsAnnounced(t *testing.T) {
	u := newShellUser(t)
	u.model("")
	s := u.converse("pillion")
	u.run("stage", "--json", "echo text > new.txt").ok()
	s.Await(`A proposal has arrived: echo text`)
	s.Type("/proposals\r")
	s.Await(`❯ echo text`)
	s.Press("Enter")
	s.Await(`\+text[\s\S]*Not applied yet`)
	u.run("proposal", "accept").ok()
	wantNotIn(t, s.Await(`Decided elsewhere: .*1 accepted`), "Accept all")
}

func TestWhatIsLookedUpGoesWithTheNextMessage(t *testing.T) {
	u := newShellUser(t)
	u.searchable()
	model := llmtest.New(t, llmtest.Text("read it"))
	u.configure(u.readHome(settingsFile) + "\n" + model.Config())
	s := u.converse("pillion")
	s.Type("/search ownership\r")
	found := regexp.MustCompile(`http\S+`).FindString(s.Await(`◇ search: ownership\n  1\. [\s\S]*next message carries` + idle))
	s.Type("and?\r")
	s.Await(`read it`)
	wantIn(t, model.Wait(1).Last().Text, found)
}

func TestEveryErrorComesWithItsRemedy(t *testing.T) {
	u := newShellUser(t)
	model := llmtest.New(t, llmtest.Error(500, "overloaded"), llmtest.Text("at last"))
	u.writeHome("mended.yml", model.Config())
	u.env = append(u.env, "EDITOR=cp "+u.home+"/mended.yml")
	s := u.converse("pillion")
	choose(s, "Set up a model")
	s.Await(`Setting up pillion[\s\S]*Another endpoint`)
	s.Press("C-c")
	s.Await(`No model is set up` + idle)

	s.Type("hello\r")
	s.Await(`✗ [\s\S]*Edit the settings[\s\S]*^> hello\n─`)
	s.Press("Tab", "Tab", "Tab")
	s.Await(`❯ Edit the settings`)
	s.Press("Enter")
	s.Await(`^  \S+/\S+ +Enter sends`)
	s.Press("Enter")
	s.Await(`overloaded`)
	choose(s, "Try again")
	s.Await(`at last`)
}

func TestARefusedKeyComesWithTheWayToAnother(t *testing.T) {
	u := newShellUser(t)
	u.model("", llmtest.Error(401, "Incorrect API key"))
	s := u.converse("pillion")
	s.Type("hello\r")
	s.Await(`Incorrect API key[\s\S]*Set up a model[\s\S]*Try again`)
}

func TestALongAnswerReachesTheScrollbackWhole(t *testing.T) {
	u := newShellUser(t)
	var answer, want strings.Builder
	for i := range 100 {
		fmt.Fprintf(&answer, "- line %d\x1b[2J\n", i)
		fmt.Fprintf(&want, "• line %d\n", i)
	}
	u.model("", llmtest.Text(strings.SplitAfter(answer.String(), "9")...))
	s := u.screen("pillion ask --chat go >answer.md", 80)
	s.Await(`line 99` + idle)
	s.Resize(50, 24)
	s.Await(`^─{49}\n>\n─{49}$`)
	s.Resize(50, 130) // which brings the scrollback into view
	s.Await(`^> go\n\n` + want.String() + `\n─{49}\n>\n─{49}\n.*\z`)
	wantIn(t, tree(t, u.dir)["answer.md"], "- line 99")
}
