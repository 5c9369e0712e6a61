package cli

import (
	"fmt"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/acp/acptest"
	"pillion/engines/agent/event"
)

func TestNoiseOnAnAgentsStdoutCostsNoMessage(t *testing.T) {
	u := newAgentUser(t)
	u.configure(acptest.Fake(t) + "    timeout: 20s")
	answer := u.run("ask", steps("noise \ufeff", "say a", "noise \x1b]0;a title\a", "say b",
		`noise {"level":"info"} {`, "say c", "noise 50%")).ok().stdout
	wantEqual(t, "the answer", strings.TrimSpace(answer), "abc")
}

func TestAKeyThatAnAgentStreamsInPiecesIsHidden(t *testing.T) {
	u := newAgentUser(t)
	u.env = append(u.env, "FAKE_API_KEY=the-fakes-own-key-91")
	events := u.run("ask", "--events", steps("spell thought the $FAKE_API_KEY, the", "spell message I have $FAKE_API_KEY, not the-fakes",
		"sh true", "spell message That is it")).ok().events()
	thought := ""
	for _, piece := range eventsOf[event.Reasoning](events) {
		thought += piece.Text
	}
	wantEqual(t, "the thought", thought, "the [redacted], the")
	wantEqual(t, "the answer", answerOf(events), "I have [redacted], not the-fakes\n\nThat is it")
	wantNotIn(t, fmt.Sprint(tree(t, u.home)), "own-key-91")
}

func TestAnAgentThatStopsAtADenialLeavesAnIncompleteProposal(t *testing.T) {
	const stopped = "fake stopped at a call that was denied"
	for next, want := range map[string]string{"stop end_turn": stopped, "stop cancelled": stopped, "say Done without it.": "", "sh true": ""} {
		t.Run(next, func(t *testing.T) {
			u := newAgentUser(t)
			events := u.run("ask", "--propose", "--events", steps("edit c.txt", "ask-sh touch d.txt", next)).ok().events()
			wantEqual(t, "what it lacks", eventsOf[event.Proposed](events)[0].Incomplete, want)
		})
	}
}

func TestAnAgentsTurnOfWhichNothingCameFails(t *testing.T) {
	u := newAgentUser(t)
	u.run("ask", steps("stop end_turn")).exits(1, "fake: the model sent an empty answer")
	u.run("ask", "/review\n!stop end_turn").ok()

	u.other("git").run("init", "-q").ok()
	testenv.WriteFiles(t, u.dir, map[string]string{"sub/c.txt": "c\n"})
	u.run("ask", "--workspace", "sub", "-N", steps("edit ../a.txt", "say Done.")).
		exits(1, "none of fake's changes can be proposed: ../a.txt is outside the workspace")
	u.run("ask", steps("sh ln -s a.txt left-by-a-test", "say The tests pass.")).ok("left-by-a-test is a symbolic link")
}
