package cli

import (
	"os"
	"slices"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/acp/acptest"
	"pillion/engines/llm/llmtest"
)

// BenchmarkPeers asks one question of pillion and of another tool, whose model is the same server on
// loopback. Codex and opencode come from .ci/agents, and Aider from PATH.
func BenchmarkPeers(b *testing.B) {
	if os.Getenv("PILLION_BENCH_PEERS") == "" {
		b.Skip("set PILLION_BENCH_PEERS=1")
	}
	const answer = "A title" // which is also what the server says to a request without tools
	for name, peer := range map[string]struct {
		setUpAs string
		command []string
	}{
		"codex":    {"codex", []string{"codex-acp", "cli", "exec", "--skip-git-repo-check"}},
		"opencode": {"opencode", []string{"opencode", "run"}},
		"aider": {"opencode", []string{
			"aider", "--model=openai/m", "--no-git", "--no-check-update", "--analytics-disable", "--no-show-model-warnings",
			"--no-show-release-notes", "--yes-always", "--no-pretty", "--message",
		}},
	} {
		b.Run(name, func(b *testing.B) {
			u := newUser(b, nil)
			agent := acptest.NewReal(b, peer.setUpAs, u.home)
			u.configure(agent.Model.Config())
			other := u.other(peer.command[0])
			other.env = slices.Concat(u.env, agent.Env, []string{"NO_PROXY=127.0.0.1"})
			other.env = append(other.env, "OPENAI_API_BASE="+agent.Model.URL+"/v1", "OPENAI_API_KEY=x", "LITELLM_LOCAL_MODEL_COST_MAP=True")
			u.env = append(u.env, "PILLION_DIAGNOSTICS=on")

			sent := map[*user]int{}
			asking := func(who *user, args ...string) func() {
				return func() {
					agent.Replace(llmtest.Text(answer))
					before := len(agent.Model.Requests())
					wantIn(b, who.run(append(args, "hello")...).ok().stdout, answer)
					sent[who] = 0
					for _, r := range agent.Model.Requests()[before:] {
						sent[who] += len(r.Body)
					}
				}
			}
			testenv.Versus(b, name, asking(u, "ask"), asking(other, peer.command[1:]...))
			b.ReportMetric(float64(sent[u]), "bytes")
			b.ReportMetric(float64(sent[other]), name+"-bytes")
		})
	}
}
