//go:build unix

package editors_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/engines/acp/acptest"
	"pillion/engines/llm/llmtest"
)

func TestHelixReviewsARealAgentsEdits(t *testing.T) {
	if !testenv.CanSeal() {
		t.Skip("the script has the workspace's own paths, which a mirror lacks")
	}
	for _, name := range acptest.RealAgents {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, project(), "hx")
			agent := acptest.NewReal(t, name, w.home)
			w.provide(agent.Program)
			w.env = append(w.env, agent.Env...)
			w.pillion("config", "set", "default-agent", name)
			w.pillion("setup", "helix")
			before := w.files()

			t.Log("the agent edits two files, one with unsaved text, and the disk stays as it is")
			h := openHelix(w)
			h.appendToFirstLine(" " + typed)
			agent.Add(agent.Edit(w.project, "client.go", "const Attempts = 1", "const Attempts = 3")...)
			agent.Add(agent.Edit(w.project, "todo.txt", "back off", "jitter")...)
			agent.Add(llmtest.Text("Three tries."))
			h.ask("add retries")
			h.seesProposal(2)
			wantIn(t, agent.LastRound(), typed)
			if diff := cmp.Diff(before, w.files()); diff != "" {
				t.Fatalf("the files changed before the review:\n%s", diff)
			}

			t.Log("one hunk is accepted")
			h.decide("accept", "const Attempts", 1)
			want := edited(before, "client.go", typing, attemptsEdit)
			w.saved(h.save, want)
			h.Type(":quit-all\r")

			t.Log("new processes go on with the agent's session and the pending hunk")
			agent.Add(agent.Edit(w.project, "todo.txt", "jitter", "full jitter")...)
			agent.Add(llmtest.Text("Done."))
			w.pillion("ask", "--continue-last", "--propose", "say which jitter")
			wantIn(t, agent.LastRound(), "const Attempts = 3")
			wantIn(t, agent.LastRound(), "The user accepted")
			w.pillion("proposal", "accept")
			w.saved(func() {}, edited(want, "todo.txt", [2]string{"back off", "full jitter"}))
		})
	}
}
