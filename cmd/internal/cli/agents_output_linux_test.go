package cli

import (
	"strings"
	"testing"

	"pillion/engines/acp/acptest"
)

func TestNoiseOnAnAgentsStdoutCostsNoMessage(t *testing.T) {
	u := newAgentUser(t)
	u.configure(acptest.Fake(t) + "    timeout: 20s")
	answer := u.run("ask", steps("noise \ufeff", "say a", "noise \x1b]0;a title\a", "say b",
		`noise {"level":"info"} {`, "say c", "noise 50%")).ok().stdout
	wantEqual(t, "the answer", strings.TrimSpace(answer), "abc")
}
