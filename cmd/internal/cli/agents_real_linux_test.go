package cli

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pillion/engines/acp/acptest"
	"pillion/engines/agent/event"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

// eachRealAgent runs test with each agent in turn, since one takes up to 600 MiB.
func eachRealAgent(t *testing.T, test func(*testing.T, *user, *acptest.Real)) {
	t.Parallel()
	for _, name := range acptest.RealAgents {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, twoFiles)
			u.needSeal()
			u.other("git").run("init", "-q").ok()
			agent := acptest.NewReal(t, name, u.home)
			u.env = append(u.env, agent.Env...)
			u.env = append(u.env, "PILLION_AGENT="+name)
			test(t, u, agent)
		})
	}
}

func TestARealAgentProposesIsRepairedAndResumes(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, u *user, agent *acptest.Real) {
		url, _, lookups := notesServer(t)
		u.configure(fmt.Sprintf("check: grep -q mended new.txt\nreview-mode: never\nmcp-servers: {notes: {url: %q}}", url))
		agent.Add(agent.Edit(u.dir, "a.txt", "top", "TOP")...)
		agent.Add(agent.Use("notes_find", map[string]any{}), agent.Run("env; cat .env.*; echo first >new.txt"), llmtest.Text("Done."))
		agent.Add(agent.Run("echo mended >new.txt"), llmtest.Text("Mended."))
		first := u.run("ask", "--propose", "--events", "shout about apples").ok().events()

		proposed := eventsOf[event.Proposed](first)[0]
		wantEqual(t, "the proposal", fmt.Sprint(proposed.Paths, proposed.Check.Outcome, proposed.Incomplete), "[a.txt new.txt]passed")
		wantEqual(t, "calls of the user's MCP server", lookups.Load(), 1)
		wantIn(t, agent.LastRound(), "`grep -q mended new.txt` fails", "buy milk")
		wantIn(t, fmt.Sprint(eventsOf[event.ToolStarted](first)), "edit edit a.txt}", "run run echo mended >new.txt}")
		wantIn(t, lastingTypes(first), "text usage")
		u.wantTree(twoFiles)

		t.Log("a new process resumes the agent's own session, and tells it what was decided")
		u.run("proposal", "reject", "--hunk", "1").ok()
		agent.Add(agent.Run("head -1 a.txt new.txt | tr a-z A-Z | tr '\\n' ,; head -1 a.txt | rev"), llmtest.Text("Seen."))
		u.run("ask", "-c", "--propose", "and pears").ok()
		wantIn(t, agent.LastRound(), "shout about apples", "buy milk", "rejected these edits", "MENDED,pot")
		wantNotIn(t, agent.LastRound(), "The conversation so far")

		u.run("proposal", "accept").ok()
		want := maps.Clone(twoFiles)
		want["new.txt"] = "mended\n"
		u.wantTree(want)
	})
}

func TestARealAgentAsksIsSteeredAndIsCancelled(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, u *user, agent *acptest.Real) {
		e := u.inEditor()

		t.Log("a command is a question, and the agent learns why it was denied")
		agent.Add(agent.Run("echo no >denied.txt"), llmtest.Text("As you wish."), llmtest.Text("As you wish."), llmtest.Text("As you wish."))
		job := e.Do("pillion.ask", "begin")
		question := e.Question()
		wantIn(t, question.Detail, "echo no >denied.txt")
		e.Do("pillion.deny", lsptest.Object{"question": question.ID, "reason": "that file is generated"})
		first := e.Done(job)
		wantEqual(t, "the proposal", first.Proposal, "")
		wantIn(t, agent.LastRound(), "that file is generated")

		t.Log("a message joins while a command waits; then the turn is cancelled")
		agent.Replace(append(agent.Edit(u.dir, "a.txt", "top", "TOP"), agent.Run("echo yes >allowed.txt"))...)
		never, _ := llmtest.Held(llmtest.Text("never"))
		untilSteered := llmtest.Func(func(r llmtest.Request) llmtest.Reply {
			if strings.Contains(r.Body, "mind the plums") {
				return never
			}
			return agent.Edit(u.dir, "a.txt", "bottom", "BOTTOM")[0] // the message missed this round
		})
		agent.Add(untilSteered, untilSteered, never)
		job = e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "go on"})
		question = e.Question()
		steering := e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "mind the plums"})
		awaitEvent[event.Queued](e)
		e.Do("pillion.approve", question.ID)
		e.Done(steering)
		e.Await("the message at the model", func() bool { return strings.Contains(agent.LastRound(), "mind the plums") })
		e.Do("pillion.cancel", job)
		e.Ended(job)
		e.Await("the proposal", func() bool { return len(e.Status().Proposals) > 0 })
		wantIn(t, e.Status().Proposals[0].Incomplete, "cancelled")
		wantIn(t, u.run("proposal", "show").ok().stdout, "+TOP", "+yes")

		t.Log("it goes on, in a model or mode from the picker")
		picked := map[string]string{"claude": "claude/haiku", "codex": "codex:read-only", "opencode": "opencode/mock/n"}[agent.Name]
		agent.Replace(llmtest.Text("Back again."))
		choice := offeredAnswerers(t, e)[picked]
		e.Done(e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "again", "agent": choice.Agent, "model": choice.Model}))
		shows := map[string]string{"claude": `"model":"claude-haiku`, "codex": "`sandbox_mode` is `read-only`", "opencode": `"model":"n"`}
		wantIn(t, agent.LastRound(), shows[agent.Name])
		u.wantTree(twoFiles)
	})
}

func TestARealAgentInAMirror(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, u *user, agent *acptest.Real) {
		u.configure("shadow: mirror\nreview-mode: never")
		if agent.Name == "codex" {
			u.run("ask", "--propose", "add a file").exits(1, "could not start its own sandbox", "agents.codex.mode agent-full-access")
			u.run("config", "set", "agents.codex.mode", "agent-full-access").ok()
			agent.Add(agent.Sandboxed("echo new >new.txt"), llmtest.Text("Done."))
		} else {
			agent.Add(agent.Run("echo new >new.txt"), llmtest.Text("Done."))
		}
		wantIn(t, u.run("ask", "--propose", "add a file").ok().stdout, "+new")
		u.wantTree(twoFiles)
	})
}

func TestCodexKeepsItsSandboxAndAFailureOfItsModelIsOne(t *testing.T) {
	u := newSealedUser(t, twoFiles)
	u.other("git").run("init", "-q").ok()
	agent := acptest.NewReal(t, "codex", u.home)
	u.env = append(u.env, agent.Env...)
	curl, calls := countingServer(t)
	agent.Add(agent.Sandboxed("echo new >new.txt; "+curl+" --noproxy '*'"), llmtest.Error(400, "the plan has run out"))
	u.run("ask", "--agent", "codex", "--propose", "add a file").exits(1, "codex failed", "the plan has run out", "The edits so far are kept")
	wantEqual(t, "requests from its sandbox", calls.Load(), 0)
	wantIn(t, u.run("proposal", "show").ok().stdout, "+new")
}

func TestARealAgentOfAnOrdinaryUser(t *testing.T) {
	eachRealAgent(t, func(t *testing.T, u *user, agent *acptest.Real) {
		if u.asNobody("stage", "--", agent.Program, "--version").code != 0 {
			t.Skip("another user cannot run this agent")
		}
		agent.Add(append(agent.Edit(u.dir, "a.txt", "top", "TOP"), llmtest.Text("Done."))...)
		wantIn(t, u.asNobody("ask", "--propose", "shout").ok().stdout, "+TOP")
		u.wantTree(twoFiles)
	})
}
