//go:build unix

package cli

import (
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

func TestTypingAcrossAPromptAnswersNothing(t *testing.T) {
	const message = "oh wait also say why and fix my docs" // holds a key of every prompt
	for name, c := range map[string]struct {
		flags     string
		reply     llmtest.Reply
		menu, key string
	}{
		"a question": {"", shellCall("touch new", true), `Allow\?`, "c"},
		"a plan":     {"--plan", llmtest.Text("1. Shout"), `Run this plan\?`, "q"},
		"a review":   {"", threeHunks, `Apply 1/3\?`, "q"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newShellUser(t)
			testenv.WriteFiles(t, u.dir, twoFiles)
			reply, release := llmtest.HeldAfter(0, c.reply)
			model := u.model("", reply)
			screen := u.atTerminal("pillion ask --chat " + c.flags + " shout")
			model.Wait(1)

			pace := time.NewTicker(time.Second / 8)
			defer pace.Stop()
			for i, key := range message {
				if i == len("oh w") {
					release()
				}
				screen.Type(string(key))
				<-pace.C
			}
			screen.Await(`(?s)not an answer: ` + message + `\n` + c.menu)
			screen.Press(c.key)
			screen.Await(`^> ` + message + `$`)
			u.wantTree(twoFiles)
		})
	}
}
