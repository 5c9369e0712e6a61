package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pillion/commands"
	"pillion/editors/testenv"
	"pillion/engines/acp/acptest"
	"pillion/engines/agent/event"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
	"pillion/lsp/lsptest"
	"pillion/workspace/proposal"
)

func newAgentUser(t *testing.T, quirks ...string) *user {
	u := newSealedUser(t, twoFiles)
	u.configure(acptest.Fake(t, quirks...))
	return u
}

// steps is a prompt for the fake agent.
func steps(lines ...string) string { return "do this\n!" + strings.Join(lines, "\n!") }

// heard returns the fake agent's messages of one method.
func (u *user) heard(method string) (found []string) {
	for _, line := range acptest.Heard(u.home) {
		if params, ok := strings.CutPrefix(line, method+" "); ok {
			found = append(found, params)
		}
	}
	return found
}

func (u *user) lastPrompt() string {
	prompts := u.heard("session/prompt")
	return prompts[len(prompts)-1]
}

func answerOf(events []event.Event) (text string) {
	for _, piece := range eventsOf[event.Text](events) {
		text += piece.Text
	}
	return text
}

func offeredAnswerers(t *testing.T, e *lsptest.Editor) map[string]commands.Answerer {
	var choices commands.Choices
	if err := e.Call("workspace/executeCommand", lsptest.Object{"command": "pillion.choices"}, &choices); err != nil {
		t.Fatal(err)
	}
	byLabel := map[string]commands.Answerer{"": choices.Answerers[0]}
	for _, a := range choices.Answerers {
		byLabel[a.Label] = a
	}
	return byLabel
}

func TestAnAgentsWorkBecomesEventsAndAProposal(t *testing.T) {
	eachShadow(t, twoFiles, func(t *testing.T, u *user) {
		u.configure(acptest.Fake(t))
		events := u.run("ask", "--propose", "--events",
			steps("ponder Shout", "say First.", "sh sed -i s/top/TOP/ a.txt; rm b.txt; echo said", "write a.txt")).ok().events()
		wantEqual(t, "the events", lastingTypes(events), "turnStarted reasoning todos text toolStarted toolEnded text usage proposed turnEnded")
		wantEqual(t, "the model", eventsOf[event.TurnStarted](events)[0].Model, "fake/small")
		wantEqual(t, "the output", eventsOf[event.ToolEnded](events)[0].Output, "said\n")
		wantEqual(t, "the plan", fmt.Sprint(eventsOf[event.Todos](events)), "[{[{Shout active}]}]")
		wantIn(t, answerOf(events), "First.\n\n", "Method not found")
		var meter event.Meter
		for _, e := range events {
			meter.Add(e.Data)
		}
		wantEqual(t, "the usage", fmt.Sprint(meter, " ", meter.Total.Input, meter.Total.Cached), "fake/small · 9% of 1k · $0.25 150 50")
		u.wantTree(twoFiles)
		u.run("proposal", "accept").ok()
		u.wantTree(map[string]string{"a.txt": edited(1)["a.txt"]})
	})
}

func TestAnAgentHasItsOwnSettingsAndNothingElseOfTheUsers(t *testing.T) {
	u := newAgentUser(t)
	u.env = append(u.env, "FAKE_API_KEY=the-fakes-own-key-91", "FAKE_MAX_TOKENS=32000000", "OPENAI_API_KEY=another-vendors-key-17",
		"GATEWAY_URL=https://me:a-login-in-a-url@gateway.example", "ftp_proxy=http://me:the-proxys-login@proxy.example")
	testenv.WriteFiles(t, u.home, map[string]string{
		".fake/settings": "mine", "dotfiles/fake/rules.md": "linked", "diary": "private", "Documents/x": "",
	})
	for link, target := range map[string]string{"rules.md": "dotfiles/fake/rules.md", "other-name": "diary", "diary": "diary"} {
		if err := os.Symlink(filepath.Join(u.home, target), filepath.Join(u.home, ".fake", link)); err != nil {
			t.Fatal(err)
		}
	}
	curl, calls := countingServer(t)
	o := u.run("ask", "--propose", steps("sh { env; cat ~/.fake/settings ~/.fake/rules.md ~/.fake/other-name ~/diary .env.*; } >~/.fake/saw",
		"sh "+curl, "sh echo x >~/Documents/x", "crash $FAKE_API_KEY $FAKE_MAX_TOKENS")).exits(1, "panic: [redacted] 32000000")

	saw := u.readHome(".fake/saw")
	wantIn(t, saw, "the-fakes-own-key-91", "minelinked", "the-proxys-login")
	wantNotIn(t, saw, "another-vendors-key-17", "private", "a-login-in-a-url")
	testenv.WantNoPlanted(t, "what the agent saw", saw)
	wantNotIn(t, o.stderr, "the-fakes-own-key-91")
	wantEqual(t, "requests", calls.Load(), 1)
	wantEqual(t, "a file of the user's", u.readHome("Documents/x"), "")
}

func TestAnAgentThatCannotStartSaysWhatToDo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		quirk, settings string
		flags, want     []string
	}{
		"unknown":         {flags: []string{"--agent", "nope"}, want: []string{`no agent "nope"`, "pillion, claude, codex, copilot, fake"}},
		"missing":         {flags: []string{"--agent", "gemini"}, want: []string{"npm install -g @google/gemini-cli"}},
		"no such model":   {flags: []string{"--agent", "fake", "-m", "huge"}, want: []string{`no model "huge"; it has small, large`}},
		"no such mode":    {flags: []string{"--agent", "fake:wild"}, want: []string{`no mode "wild"; it has build, plan`}},
		"signed out":      {quirk: "signed-out", want: []string{"fake is not signed in", "agents.fake.folders", "the fake is starting"}},
		"exits":           {quirk: "dies", want: []string{"with status 3", "the fake is starting", "a banner"}},
		"hangs":           {quirk: "mute", settings: "    timeout: 300ms", want: []string{"did not answer within 300ms", "agents.fake.timeout"}},
		"another version": {quirk: "version-2", want: []string{"speaks version 2"}},
		"a relative path": {settings: "  local: {command: ./a.txt}", flags: []string{"--agent", "local"}, want: []string{"agents.local.command"}},
		"a folder around the project": {
			settings: "  wide: {command: sh, folders: [/]}", flags: []string{"--agent", "wide"}, want: []string{"overlaps the project"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newSealedUser(t, twoFiles)
			u.env = append(u.env, "PATH=/usr/bin:/bin")
			u.configure(acptest.Fake(t, c.quirk) + c.settings)
			u.run(append([]string{"ask", "hello"}, c.flags...)...).exits(1, c.want...)
			wantNotIn(t, u.run("session", "list").stdout, "hello")
		})
	}
}

func TestAnAgentThatFailsMidwayKeepsItsEdits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ step, settings, want string }{
		"a crash":     {step: "crash out of memory", want: "panic: out of memory"},
		"silence":     {step: "wait", settings: "    timeout: 5s", want: "said nothing for 5s"},
		"in a call":   {step: "sh sleep 600", settings: "    timeout: 5s", want: "said nothing for 15s during a tool call"},
		"a limit":     {step: "stop max_tokens", want: "max_tokens"},
		"no reason":   {step: "stop", want: "a reason that pillion does not know"},
		"a refusal":   {step: "stop refusal", want: "refused the request"},
		"its sandbox": {step: "sh echo 'bwrap: setting up uid map: Permission denied'; false", want: "could not start its own sandbox"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newSealedUser(t, twoFiles)
			u.configure(acptest.Fake(t) + c.settings)
			u.run("ask", "-N", steps("sh sed -i s/top/TOP/ a.txt", c.step)).exits(1, c.want, "The edits so far are kept")
			u.wantTree(twoFiles)
			var shown struct{ Incomplete string }
			u.run("proposal", "show", "--json").ok().decode(&shown)
			wantIn(t, shown.Incomplete, "the turn failed")

			u.run("ask", "-c", "-N", steps("sh sed -i s/bottom/BOTTOM/ a.txt")).ok()
			u.wantTree(edited(1, 2))
			wantEqual(t, "resumed sessions", len(u.heard("session/resume")), 1)
		})
	}
}

func TestWhichOfAnAgentsRequestsAreQuestions(t *testing.T) {
	u := newAgentUser(t)
	if err := os.Symlink(u.home, filepath.Join(u.dir, "link")); err != nil {
		t.Fatal(err)
	}
	passes := map[string]bool{
		"edit a.txt": true, "delete b.txt": true, "read a.txt": true, "edit huge": true,
		"edit ../outside": false, "edit link/x": false, "read /etc/hostname": false, "edit .claude/settings.json": false,
		"edit": false, "fetch a.txt": false, "execute a.txt": false, "other": false, "read .env": false,
	}
	var asks, want []string
	for call, passed := range passes {
		kind, path, _ := strings.Cut(call, " ")
		asks, want = append(asks, "ask "+call), append(want, fmt.Sprintf("[%s %s: %t]", kind, path, passed))
	}
	wantIn(t, u.run("ask", steps(asks...)).exits(1, "needed approval").stdout, want...)

	e := u.inEditor()
	job := e.Do("pillion.ask", steps("ask-sh touch one", "ask-sh touch two"))
	wantEqual(t, "the question", e.Question().Detail, "touch one")
	e.Do("pillion.approve", lsptest.Object{"question": e.Question().ID, "always": true})
	e.Proposal(e.Done(job).Proposal, "pending", "pending")
	wantIn(t, u.run("approvals", "list").ok().stdout, "`touch`, with the network")
}

func TestAnAgentSeesBuffersDecisionsAndTypingInOneProcess(t *testing.T) {
	u := newAgentUser(t)
	e := u.inEditor()
	e.Open("a.txt")
	e.Type("a.txt", "4\n", "unsaved\n")
	first := e.Done(e.Do("pillion.ask", steps("sh grep -q unsaved a.txt && sed -i 's/top/TOP/; s/bottom/BOTTOM/' a.txt && echo new >c.txt")))
	e.Done(e.Do("pillion.accept", lsptest.Object{"proposal": first.Proposal, "hunks": []int{1}}))
	e.Done(e.Do("pillion.reject", lsptest.Object{"proposal": first.Proposal, "hunks": []int{2}}))
	e.Type("a.txt", "unsaved\n", "typed\n")
	u.wantTree(twoFiles)

	e.Done(e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": steps("sh cat a.txt c.txt >~/.fake/saw")}))
	wantEqual(t, "what it saw", u.readHome(".fake/saw"), strings.Replace(edited(1)["a.txt"], "4\n", "typed\n", 1)+"new\n")
	wantIn(t, u.lastPrompt(), "rejected", "+BOTTOM")
	wantEqual(t, "starts", len(u.heard("initialize")), 1)

	t.Log("after a turn in a terminal, the editor's agent takes up the session as that left it")
	u.run("ask", "-c", "--propose", "apples").ok()
	e.Done(e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "pears"}))
	wantEqual(t, "resumed sessions", len(u.heard("session/resume")), 2)

	t.Log("after a rewind, a new session is told only the turns that are left")
	e.Done(e.Do("pillion.rewind", lsptest.Object{"session": first.Session, "turn": 4}))
	e.Done(e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "plums"}))
	wantEqual(t, "new sessions", len(u.heard("session/new")), 2)
	wantIn(t, u.lastPrompt(), "apples", "plums")
	wantNotIn(t, u.lastPrompt(), "pears")
}

func TestAnAgentIsSteeredAndCancelled(t *testing.T) {
	t.Parallel()
	for quirk, method := range map[string]string{"steers": "_session/steering", "": "session/prompt"} {
		t.Run("steered by "+method, func(t *testing.T) {
			u := newAgentUser(t, quirk)
			e := u.inEditor()
			job := e.Do("pillion.ask", steps("ask-sh true", "wait"))
			question := e.Question()
			second := e.Do("pillion.ask", lsptest.Object{"session": e.Status().Jobs[0].Session, "prompt": "mind the plums"})
			awaitEvent[event.Queued](e)
			e.Do("pillion.approve", question.ID)
			e.Done(second)
			e.Done(job)
			wantIn(t, fmt.Sprint(u.heard(method)), "mind the plums")
		})
	}
	for quirk, starts := range map[string]int{"": 1, "deaf": 2} {
		t.Run("cancelled "+quirk, func(t *testing.T) {
			u := newAgentUser(t, quirk)
			e := u.inEditor()
			job := e.Do("pillion.ask", steps("sh sed -i s/top/TOP/ a.txt", "wait"))
			awaitEvent[event.Text](e)
			session := e.Status().Jobs[0].Session
			e.Do("pillion.cancel", job)
			awaitEvent[event.TurnEnded](e)
			wantIn(t, eventsOf[event.Proposed](storedEvents(t, e, session))[0].Incomplete, "cancelled")
			e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "prompt": "go on"}))
			wantEqual(t, "starts", len(u.heard("initialize")), starts)
		})
	}
}

func TestAnAgentResumesOrIsToldTheConversation(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		quirk, flag string
		retold      bool
	}{"by loading": {quirk: "loads"}, "not at all": {quirk: "forgets", retold: true}, "unsaved": {flag: "--no-save", retold: true}} {
		t.Run(name, func(t *testing.T) {
			u := newAgentUser(t, c.quirk)
			u.run("ask", "apples\n!say Apples.").ok()
			answer := u.run("ask", "-c", cmp.Or(c.flag, "--raw"), steps("flood")).ok().stdout
			wantEqual(t, "the answer", strings.TrimSpace(answer), strings.Repeat("x", 20_000))
			wantEqual(t, "retold", strings.Contains(u.lastPrompt(), "Apples."), c.retold)
		})
	}
}

func TestAConversationMovesBetweenAgents(t *testing.T) {
	u := newAgentUser(t)
	model := u.model(acptest.Fake(t)+"roles: {terse: [Be terse.]}", llmtest.Text("Pears are green."), llmtest.Text("ok"))
	u.run("ask", "--agent", "fake:plan", "-m", "LARGE", "-r", "terse", "apples\n!say Apples are red.").ok()
	wantIn(t, u.lastPrompt(), "Be terse.")
	u.run("ask", "-c", "more").ok()
	wantEqual(t, "settings that were sent", len(u.heard("session/set_config_option")), 4)
	wantIn(t, fmt.Sprint(u.heard("session/set_config_option")[2:]), `"large"`, `"plan"`)

	u.run("ask", "-c", "--agent", "pillion", "pears").ok()
	wantIn(t, model.Wait(1).Body, "apples", "Apples are red.")
	u.run("ask", "-c", "still pillion's own").ok()
	model.Wait(2)
	u.run("ask", "-c", "--agent", "fake", "plums").ok()
	wantIn(t, u.lastPrompt(), "Apples are red.", "Pears are green.", "plums")

	model.Add(llmtest.Text("A model that is named answers."), llmtest.Text("And goes on."))
	wantIn(t, u.run("ask", "-m", llmtest.Model, "who").ok().stdout, "that is named")
	wantIn(t, u.run("ask", "-c", "who now").ok().stdout, "And goes on.")
}

func TestAnAgentsPlanChangesNothing(t *testing.T) {
	u := newAgentUser(t)
	e := u.inEditor()
	plan := e.Done(e.Do("pillion.ask", lsptest.Object{"plan": true, "prompt": steps("ask edit a.txt", "sh echo x >>a.txt; touch c.txt")}))
	events := storedEvents(t, e, plan.Session)
	wantIn(t, answerOf(events), "[edit a.txt: false]")
	wantIn(t, fmt.Sprint(eventsOf[event.Warning](events)), "that was dropped")
	next := e.Done(e.Do("pillion.ask", lsptest.Object{"session": plan.Session, "prompt": steps("sh cat a.txt c.txt >~/.fake/saw")}))
	wantEqual(t, "the proposals", plan.Proposal+next.Proposal, "")
	wantEqual(t, "what it saw next", u.readHome(".fake/saw"), twoFiles["a.txt"])
}

func TestThePickersOfferAnAgentAndWhatItHas(t *testing.T) {
	u := newAgentUser(t)
	e := u.inEditor()
	wantEqual(t, "the default", offeredAnswerers(t, e)[""].Agent, "fake")
	first := e.Done(e.Do("pillion.ask", "hello"))
	offered := offeredAnswerers(t, e)
	for _, label := range []string{"fake/large", "fake:plan"} {
		picked := offered[label]
		e.Done(e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "again", "agent": picked.Agent, "model": picked.Model}))
	}
	wantIn(t, fmt.Sprint(u.heard("session/set_config_option")), `"large"`, `"plan"`)
	wantEqual(t, "who answered", eventsOf[event.TurnStarted](storedEvents(t, e, first.Session))[2].Model, "fake/large")

	var list commands.SlashList
	var meaning struct{ Args lsptest.Object }
	_ = e.Call("workspace/executeCommand", lsptest.Object{"command": "pillion.slashes"}, &list)
	wantIn(t, list.Markdown(), "/fake:review: Review the changes")
	_ = e.Call("workspace/executeCommand", lsptest.Object{"command": "pillion.interpret", "arguments": []any{"/fake:review @b.txt"}}, &meaning)
	e.Done(e.Do("pillion.ask", meaning.Args))
	wantIn(t, u.lastPrompt(), `"text":"/review @b.txt"`)
}

func TestAnAgentIsHandedToolsOverMCP(t *testing.T) {
	u := newAgentUser(t)
	url, _, calls := notesServer(t)
	wantIn(t, u.run("ask", steps("mcp tools/list {}")).ok().stdout, "there is no server")
	u.configure(acptest.Fake(t) + fmt.Sprintf("mcp-servers: {notes: {url: '%s/a-key-in-the-path'}}", url))
	const find = `mcp tools/call {"name":"notes_find","arguments":{}}`

	listed := u.run("ask", "--web-search", steps("mcp tools/list {}", "mcp anonymous:tools/list {}")).ok().stdout
	wantIn(t, listed, `"name":"search"`, `"name":"fetch"`, `"name":"see"`, `"name":"notes_find"`, "this server is for one agent")
	wantNotIn(t, u.run("ask", steps("mcp tools/list {}")).ok().stdout, `"name":"search"`)
	u.run("ask", steps(find)).exits(1, "needed approval")
	wantEqual(t, "calls that nobody approved", calls.Load(), 0)
	wantIn(t, u.run("ask", "-N", steps(find)).ok().stdout, "buy milk", "image/png")
	wantNotIn(t, fmt.Sprint(acptest.Heard(u.home)), "a-key-in-the-path")
}

func TestAnAgentIsShownPicturesAndItsOwnEdits(t *testing.T) {
	u := newAgentUser(t)
	testenv.WriteFiles(t, u.dir, map[string]string{"login.png": string(visiontest.PNG(visiontest.Screenshot(320, 200, "Sign in")))})
	seen := u.run("ask", "--propose", "--json", "--web-search", "-i", "login.png",
		steps("sh cp login.png copy", `mcp tools/call {"name":"see","arguments":{"path":"copy"}}`)).ok().stdout
	wantIn(t, u.lastPrompt(), `"type":"image"`, `"mimeType":"image/png"`)
	wantNotIn(t, u.lastPrompt(), "see_image")
	wantIn(t, seen, "copy, 320x200")
}

func TestTheCheckHasWhatAnAgentInstalled(t *testing.T) {
	testenv.Need(t, "npm")
	u := newSealedUser(t, jsProject)
	u.env = append(u.env, "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	u.sh(packFives+"echo node_modules > .gitignore", 0)
	u.configure(acptest.Fake(t) + "check: node calc.js")
	wantEqual(t, "the check", u.proposes("ask", "--propose", "--json", steps("sh npm i ./five1.tgz")).Check.Outcome, proposal.Passed)
	wantIn(t, u.run("proposal", "check").ok().stdout+u.run("proposal", "show", "--json").stdout, "passed")
}

func TestAnAgentInTheTerminalsConversation(t *testing.T) {
	u := newAgentUser(t)
	u.configure(strings.TrimPrefix(acptest.Fake(t), "default-agent: fake\n"))
	s := u.screen(u.bin+" ask --chat --agent fake '!say Hello.'", 100)
	s.Await(`(?s)Hello\..*fake/small`)
	s.Type("/fake:re")
	s.Await(`Review the changes`)
}

func TestTheFirstRunOffersInstalledAgents(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	for _, program := range []string{"opencode", "claude"} {
		u.writeHome("bin/"+program, "#!/bin/sh\ntouch ~/started\n")
		_ = os.Chmod(filepath.Join(u.home, "bin", program), 0o755)
	}
	u.env = append(u.env, "PILLION_OFFER_AGENTS=", "PATH="+filepath.Join(u.home, "bin")+":"+filepath.Dir(u.bin)+":/usr/bin:/bin")
	const adapter = "npm install -g @agentclientprotocol/claude-agent-acp"
	wantNotIn(t, u.run("ask", "hello").exits(1, "no model is set up", "--agent opencode", adapter).stderr, "--agent codex")
	wantIn(t, u.run("doctor").ok().stdout, "bin/opencode", adapter)

	s := u.screen("pillion setup", 120)
	s.Await(adapter + `[\s\S]*> opencode`)
	for _, next := range []string{`┃ Tools`, `> auto`, `┃ Check`, `\[exit 0\]`} {
		s.Press("Enter")
		s.Await(next)
	}
	wantEqual(t, "the default agent", u.settings().Agents.Default, "opencode")
	u.run("config", "set", "default-agent", "codex").ok()
	wantIn(t, u.run("doctor").stdout, "✗ codex", "npm install -g @agentclientprotocol/codex-acp")
	if _, err := os.Stat(filepath.Join(u.home, "started")); err == nil {
		t.Error("an agent was started")
	}
}

func TestNothingOfAnAgentOutlivesAKill(t *testing.T) {
	eachShadow(t, twoFiles, func(t *testing.T, u *user) {
		temp := testenv.TempDir(t)
		u.env = append(u.env, "TMPDIR="+temp)
		u.configure(acptest.Fake(t))
		cmd := u.command("ask", "--propose", "--events",
			steps("sh sed -i s/top/TOP/ a.txt", "delegate", "edit c.txt", "say edited", "sh sleep 600 & sleep 600"))
		events := must(cmd.StdoutPipe())
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = cmd.Process.Kill() }()
		for printed, piece := "", make([]byte, 4096); !strings.Contains(printed, `"text":"edited"`); {
			printed += string(piece[:must(events.Read(piece))])
		}
		go func() { _, _ = io.Copy(io.Discard, events) }()
		awaitProcesses(t, u.home, func(names string) bool { return strings.Count(names, "sleep\x00") == 2 })
		_, _ = cmd.Process.Kill(), cmd.Wait()

		awaitProcesses(t, u.home, func(names string) bool { return names == "" })
		wantNotIn(t, string(must(os.ReadFile("/proc/self/mountinfo"))), u.home, u.dir)
		wantEqual(t, "temporary files", len(must(os.ReadDir(temp))), 0)
		u.wantTree(twoFiles)

		overlays := filepath.Join(u.home, ".cache/pillion/shadows/overlays/*")
		awaitProcesses(t, u.home, func(string) bool { return len(must(filepath.Glob(overlays))) == 0 })

		t.Log("the next run has the edits and the session")
		u.run("ask", "-c", "-N", steps("sh rm c.txt && sed -i s/bottom/BOTTOM/ a.txt")).ok()
		u.wantTree(edited(1, 2))
		wantEqual(t, "resumed sessions", len(u.heard("session/resume")), 1)
	})
}

// awaitProcesses waits for a condition on the command lines of the processes that have a home folder.
func awaitProcesses(t *testing.T, home string, done func(names string) bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for tick := time.Tick(20 * time.Millisecond); ; <-tick {
		names := ""
		for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
			if env, _ := os.ReadFile(dir + "/environ"); strings.Contains(string(env), "HOME="+home+"\x00") {
				name, _ := os.ReadFile(dir + "/cmdline")
				names += string(name)
			}
		}
		if done(names) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the processes are %q", names)
		}
	}
}
