//go:build unix

package cli

import (
	"fmt"
	"strings"
	"testing"

	"pillion/engines/llm/llmtest"
)

const sampleAnswer = "## Retries\n\n" +
	"The client now **retries** a request that fails with `429` or a 5xx status, and waits twice as long before each new attempt.\n\n" +
	"1. Count the attempts\n   - stop after five\n\n```go\n" +
	"func wait(n int) time.Duration {\n\treturn time.Second << n // doubles\n}\n```\n\n" +
	"| Status | What happens |\n|--:|---|\n| 429 | retried |\n" +
	"| 401 | reported at once, since a key that was refused will be refused again a second later |\n"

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
		s.Await(`needle\n─+\n\n─+\n>$`)
		s.Press("C-c")
		s.Await(`\[exit 0\]`)
		if left := u.sh("pillion session list", 0, "add retries", "list the steps"); strings.Contains(left, "scratch") {
			u.t.Error(left)
		}
	})
}
