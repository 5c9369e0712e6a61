//go:build unix

package cli

import (
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// typeAcross types a message at eight keys a second, and calls release near its start.
func typeAcross(screen *testenv.Screen, message string, release func()) {
	pace := time.NewTicker(time.Second / 8)
	defer pace.Stop()
	for i, key := range message {
		if i == len("oh w") {
			release()
		}
		screen.Type(string(key))
		<-pace.C
	}
}

func TestTypingAcrossAPromptAnswersNothing(t *testing.T) {
	t.Parallel()
	const message = "oh wait also say why and fix my docs" // holds a key of every prompt
	for name, c := range map[string]struct {
		flags string
		reply llmtest.Reply
		// prompt and key are those of a single request, and menu is what a conversation shows.
		prompt, key, menu string
	}{
		"a question": {"", shellCall("touch new", true), `Allow\?`, "c", "Allow once"},
		"a plan":     {"--plan", llmtest.Text("1. Shout"), `Run this plan\?`, "q", "Run the plan"},
		"a review":   {"", threeHunks, `Apply 1/3\?`, "q", "Accept all"},
	} {
		typed := func(t *testing.T, flags string) (*user, *llmtest.Server, *testenv.Screen) {
			u := newShellUser(t)
			testenv.WriteFiles(t, u.dir, twoFiles)
			reply, release := llmtest.HeldAfter(0, c.reply)
			model := u.model("", reply, llmtest.Always(llmtest.Text("heard")))
			screen := u.atTerminal("pillion ask " + flags + " shout")
			model.Wait(1)
			typeAcross(screen, message, release)
			return u, model, screen
		}
		t.Run(name, func(t *testing.T) {
			u, _, screen := typed(t, c.flags)
			screen.Await(`(?s)not an answer: ` + message + `\n` + c.prompt)
			screen.Press(c.key)
			screen.Await(`\[exit \d+\]`)
			u.wantTree(twoFiles)
		})
		t.Run(name+" in a conversation", func(t *testing.T) {
			u, model, screen := typed(t, "--chat "+c.flags)
			screen.Await(`(?s)` + c.menu + `.*Typing answers nothing.*^> ` + message + `$`)
			screen.Press("Enter") // sends the message
			if name == "a question" {
				screen.Await(`joins at the next round`)
				choose(screen, "Deny")
			}
			screen.Await(`heard`)
			wantIn(t, model.Wait(2).Body, message)
			wantNotIn(t, model.Wait(2).Body, "The plan is approved")
			u.wantTree(twoFiles)
		})
	}
}
