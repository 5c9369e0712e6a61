//go:build unix

package cli

import (
	"fmt"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

const sampleAnswer = "## Retries\n\nThe client now **retries** a request that fails with `429` or a 5xx status, and waits twice as long before each new attempt.\n\n" +
	"1. Count the attempts\n   - stop after five\n\n```go\nfunc wait(n int) time.Duration {\n\treturn time.Second << n // doubles\n}\n```\n\n" +
	"| Status | What happens |\n|--:|---|\n| 429 | retried |\n| 401 | reported at once, since a key that was refused will be refused again a second later |\n"

func TestAnswerIsRenderedAsItStreams(t *testing.T) {
	atBothWidths(t, func(u *user, columns int) {
		first, rest, _ := strings.Cut(sampleAnswer, "or a 5xx")
		reply, release := llmtest.HeldAfter(1, llmtest.Text(first, "or a 5xx"+rest))
		u.configure(llmtest.New(u.t, reply).Config() + "word-wrap: 0\n")
		s := u.screen("pillion ask explain", columns)
		s.Await(`^The client now retries a request that fails with 429$`)
		release()
		text := s.Await(`^ +429 │ retried\n[\s\S]*\[exit 0\]`)
		if wide := strings.Contains(text, "status, and waits twice as long before each new attempt"); wide != (columns == 200) {
			u.t.Errorf("the lines do not follow the terminal's width:\n%s", text)
		}
		if styled := s.Styled(); !strings.Contains(styled, "\x1b[35mreturn") {
			u.t.Errorf("the code is not highlighted: %q", styled)
		}
	})
}

func TestNoColor(t *testing.T) {
	u := newShellUser(t)
	u.configure(llmtest.New(t, llmtest.Text(sampleAnswer)).Config())
	s := u.screen("NO_COLOR=1 pillion ask explain", 80)
	s.Await("^## Retries[\\s\\S]*`429`[\\s\\S]*\\[exit 0\\]")
	if styled := s.Styled(); strings.Contains(styled, "\x1b") {
		t.Errorf("%q", styled)
	}
}

func TestChatComposer(t *testing.T) {
	atBothWidths(t, func(u *user, columns int) {
		model := llmtest.New(u.t, llmtest.Text("first answer"), llmtest.Text("second answer"), llmtest.Text("third answer"))
		u.configure(model.Config())
		const ready = `\n>\n +Enter sends`
		s := u.screen("echo; pillion ask --chat", columns)
		s.Await(ready)
		long := "two " + strings.Repeat("é界 word ", 30) + "end"
		s.Press("Enter") // sends nothing
		s.Type("one")
		s.Press("C-j")
		s.Type(long)
		s.Await(`^> one\n  two [\s\S]*end\n +Enter sends`)
		s.Press("Enter")
		s.Await(`first answer\n` + ready)

		const makefile = "all:\n\tgo build\n"
		s.Type("fix ")
		s.Paste(makefile)
		s.Await(`> fix \[paste 1: 2 lines\]\n +Enter sends`)
		s.Press("Enter")
		s.Await(`second answer\n` + ready)

		s.Press("Up", "Up", "Down")
		s.Await(`second answer\n\n> \[paste \d: 2 lines\]`)
		s.Press("Enter")
		s.Await(`third answer\n` + ready)
		s.Type("unsent")
		s.Press("C-c")
		if text := s.Await(`--continue \w{7} --chat\n\[exit 0\]`); strings.Contains(text, "Enter sends") {
			u.t.Errorf("the composer is still on the screen:\n%s", text)
		}

		for i, want := range []string{"one\n" + long, "fix all:\n\tgo build", "fix all:\n\tgo build"} {
			if got := model.Requests()[i].Last().Text; !strings.Contains(got, want) {
				u.t.Errorf("message %d is %q, want %q", i+1, got, want)
			}
		}
	})
}

func TestAChatReviewsEachTurn(t *testing.T) {
	atBothWidths(t, func(u *user, columns int) {
		testenv.WriteFiles(u.t, u.dir, twoFiles)
		u.model("", threeHunks, llmtest.Text("as you wish"))
		s := u.screen("echo piped | pillion ask --chat shout", columns)
		for i, key := range []string{"y", "n", "y"} {
			s.Await(fmt.Sprintf(`Apply %d/3\?[^?]*quit\z`, i+1))
			s.Press(key)
		}
		s.Await(`Undo with[\s\S]*Enter sends`)
		u.wantTree(edited(1, 3))
		s.Type("thanks\r")
		s.Await(`as you wish[\s\S]*Enter sends`)
		s.Press("C-d")
		s.Await(`\[exit 0\]`)
	})
}

func TestCtrlCInAChatStopsOnlyTheTurn(t *testing.T) {
	u := newShellUser(t)
	held, _ := llmtest.HeldAfter(1, llmtest.Text("so far ", "never"))
	model := llmtest.New(t, llmtest.Text("hello"), held, llmtest.Text("shorter answer"))
	u.writeHome(".config/mods/mods.yml", model.Config())
	u.sh("mods greet me", 0)
	s := u.screen("mods --chat --continue-last", 80)
	s.Await(`Continuing \w{7}: greet me[\s\S]*Enter sends`)
	s.Press("Up")
	s.Await(`> greet me`)
	s.Type(" at length\r")
	s.Await(`so far`)
	s.Press("C-c")
	s.Await(`Stopped[\s\S]*Enter sends`)
	s.Type("briefly\r")
	s.Await(`shorter answer[\s\S]*Enter sends`)
	s.Press("C-c")
	s.Await(`Continue with: mods --continue \w{7} --chat\n\[exit 0\]`)
	wantIn(t, model.Wait(3).Body, "hello", "greet me at length", "briefly")
}

func TestAPlanThatGoesToAFileIsShownBeforeItIsApproved(t *testing.T) {
	u := newShellUser(t)
	u.model("", llmtest.Text("1. Shout"))
	s := u.screen("pillion ask --plan go >plan.md", 80)
	s.Await(`Shout\nRun this plan.*stop`)
	s.Press("q")
	s.Await(`Run the plan with[\s\S]*\[exit 3\]`)
	u.wantTree(map[string]string{"plan.md": "1. Shout\n"})
}

func TestAPromptWrittenInTheEditorIsNotLost(t *testing.T) {
	u := newShellUser(t)
	model := u.model("", llmtest.Text("ok"))
	u.env = append(u.env, "EDITOR=echo ' and more' >>")
	u.sh("pillion ask -e begun", 0, "ok")
	wantIn(t, model.Wait(1).Last().Text, "begun and more")
	u.sh("pillion ask -e --role none begun", 1, "begun and more", "no role")
}

func TestSessionBrowser(t *testing.T) {
	atBothWidths(t, func(u *user, columns int) {
		var long strings.Builder
		for i := range 60 {
			fmt.Fprintf(&long, "- step %d\n", i)
		}
		long.WriteString("\nA Needle here.\n\n```\n" + strings.Repeat("log ", 70) + "needle\n```\n")
		u.configure(llmtest.New(u.t, llmtest.Text(long.String()), llmtest.Text("b"), llmtest.Text(sampleAnswer)).Config())
		u.sh(`pillion ask "list the steps"; pillion ask "scratch"; pillion ask "add retries"`, 0)

		s := u.screen("mods --list-sessions", columns)
		s.Await(`1 of 3\n> \w{7} .* add retries\n.*scratch\n.*list the steps`)
		s.Press("j", "d")
		s.Await(`Delete "scratch"\?`)
		s.Press("n", "d", "y")
		s.Await(`2 of 2\n.*add retries\n> .*list the steps`)
		s.Type("/RETR\r")
		s.Await(`1 of 1\n> .*add retries`)
		s.Press("Enter")
		s.Await(`func wait`)
		s.Press("q")
		s.Await(`Esc shows all`)
		s.Press("Escape")
		s.Await(`1 of 2`)

		s.Press("G", "Enter")
		s.Await(`• step 0`)
		s.Type("/needle\r")
		s.Await(`A Needle here[\s\S]*^log .*\n.*log[\s\S]*/needle: 1 of 2`)
		s.Press("w")
		s.Await(`^log .*\n─+\n[\s\S]*w wrap`)
		s.Press("n")
		s.Await(`log needle\n[\s\S]*2 of 2`)
		s.Press("N")
		s.Await(`A Needle here[\s\S]*1 of 2`)
		s.Resize(50, 10)
		s.Await(`\Alist the steps +\d+-\d+ of \d+\n(.*\n){8}/needle`)
		s.Press("c")
		s.Await(`Enter sends`)
		s.Press("C-c")
		s.Await(`\[exit 0\]`)
		if left := u.sh("pillion session list", 0, "add retries", "list the steps"); strings.Contains(left, "scratch") {
			u.t.Error(left)
		}
	})
}
