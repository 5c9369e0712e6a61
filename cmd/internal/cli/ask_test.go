package cli

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

func TestWhatAskSends(t *testing.T) {
	roleServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served role") }))
	defer roleServer.Close()
	files := map[string]string{
		"AGENTS.md": "\ufeffUse tabs.\r\n", "src/a.go": "package alpha\n", "other.go": "package other\n",
		".env": "TOKEN=made-up-123\n", "role.txt": "filed role",
	}
	for name, c := range map[string]struct {
		settings, stdin string
		args            []string
		has, lacks      []string
	}{
		"instructions and named files": {args: []string{"look at `src/a.go:1`,", "and .env"},
			has: []string{"Use tabs.", "package alpha"}, lacks: []string{"package other", "made-up-123"}},
		"no instructions":              {args: []string{"--no-instructions", "hi"}, lacks: []string{"Use tabs."}},
		"stdin after the prompt":       {args: []string{"sum"}, stdin: "1\n2\n", has: []string{`sum\n\n1\n2\n`}},
		"stdin alone":                  {stdin: "just this", has: []string{`"just this"`}},
		"stdin in UTF-16":              {args: []string{"x"}, stdin: "\xff\xfeh\x00\xe9\x00", has: []string{"hé"}},
		"stdin that starts like a BMP": {args: []string{"x"}, stdin: "BMW,Audi\n", has: []string{"BMW,Audi"}},
		"stdin left out":               {args: []string{"--no-stdin", "x"}, stdin: "unwanted", lacks: []string{"unwanted"}},
		"a bare format":                {args: []string{"-f", "json", "please"}, has: []string{"as Markdown", "json please"}},
		"JSON":                         {args: []string{"--format=json", "x"}, has: []string{"json_object"}},
		"a format of the user's": {settings: "format-text: {csv: Answer in CSV.}", args: []string{"-f=csv", "x"},
			has: []string{"Answer in CSV."}},
		"minimal": {args: []string{"--minimal", "x"}, has: []string{"own line"},
			lacks: []string{"You are pillion", "Use tabs."}},
		"a role": {settings: "roles: {r: [plain role, 'file://role.txt', '" + roleServer.URL + "']}",
			args: []string{"-r", "r", "x"}, has: []string{"plain role", "filed role", "served role"}},
		"a replaced prompt": {settings: "prompts: {identity: You are Bob.}", args: []string{"x"},
			has: []string{"You are Bob."}, lacks: []string{"You are pillion"}},
		"tools for any words": {args: []string{"hello"}, has: []string{"fs_replace", "shell_run"}, lacks: []string{"web_search"}},
		"tools switched off": {settings: "builtin-tools: {filesystem: false, shell: false}",
			args: []string{"see other.go"}, lacks: []string{"fs_", "shell_run", "package other"}},
		"a format switched off":     {settings: "format: json", args: []string{"-f=false", "x"}, lacks: []string{"json_object"}},
		"a folder after the prompt": {args: []string{"my words", "--skills-dirs", "src"}, has: []string{`"my words"`}},
		"the configured workspace": {settings: "builtin-tools: {workspace: src}", args: []string{"see a.go"},
			has: []string{"package alpha"}, lacks: []string{"Use tabs."}},
		"another model": {args: []string{"-m", "unlisted", "x"}, has: []string{`"unlisted"`}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files)
			server := u.model(c.settings, llmtest.Text("{", "}"))
			if got := u.pipe(strings.NewReader(c.stdin), append([]string{"ask"}, c.args...)...).ok(); got.stdout != "{}\n" || got.stderr != "" {
				t.Errorf("stdout %q, stderr %q", got.stdout, got.stderr)
			}
			wantIn(t, server.Wait(1).Body, c.has...)
			wantNotIn(t, server.Wait(1).Body, c.lacks...)
		})
	}
}

func TestAskRefusesBadInputBeforeAnyRequest(t *testing.T) {
	for name, c := range map[string]struct {
		args  []string
		stdin io.Reader
		code  int
		says  string
	}{
		"nothing":               {nil, nil, 2, "nothing to ask"},
		"an unknown flag":       {[]string{"--bogus", "x"}, nil, 2, "--bogus"},
		"a review mode":         {[]string{"-V", "sometimes", "x"}, nil, 2, "auto, always or never"},
		"chat in a script":      {[]string{"--chat"}, nil, 2, "needs a terminal"},
		"binary stdin":          {[]string{"x"}, strings.NewReader("\x00\x01\x02"), 2, "neither text nor an image"},
		"endless stdin":         {[]string{"x"}, endless{}, 1, "limit of 8 MiB"},
		"a role":                {[]string{"-r", "nope", "x"}, nil, 1, `no role "nope"`},
		"a format":              {[]string{"-f=nope", "x"}, nil, 1, `no format "nope"`},
		"a session":             {[]string{"-C", "nope", "x"}, nil, 1, "no session"},
		"an empty session name": {[]string{"-C", "", "x"}, nil, 1, "no session"},
		"a negative number":     {[]string{"--max-retries", "-1", "x"}, nil, 2, "from 0 up"},
		"no image piped in":     {[]string{"--stdin-image", "x"}, strings.NewReader("words"), 1, "not an image"},
		"no last session":       {[]string{"-c", "x"}, nil, 1, "no saved session"},
		"a missing folder":      {[]string{"--workspace", "nowhere", "x"}, nil, 1, "nowhere"},
		"an API of nobody's":    {[]string{"-a", "nope", "x"}, nil, 1, "nope"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, nil)
			u.model("")
			if got := u.pipe(c.stdin, append([]string{"ask"}, c.args...)...).exits(c.code, c.says); got.stdout != "" {
				t.Errorf("stdout: %s", got.stdout)
			}
			u.run("session", "list").ok("no saved sessions")
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("y\n", len(p))), nil }

func TestWithNoModelAskSaysWhatToDo(t *testing.T) {
	said := newUser(t, nil).run("ask", "hi").exits(1, "OPENAI_API_KEY", "pillion setup").stderr
	if n := strings.Count(said, "\n"); n > 3 {
		t.Errorf("%d lines:\n%s", n, said)
	}
}

func TestTheFirstRequestIsSmall(t *testing.T) {
	u := newUser(t, nil)
	server := u.model("", llmtest.Text("ok"))
	u.run("ask", "--web-search", "x").ok()
	r := server.Wait(1)
	if len(r.Body) > 7500 || len(r.Tools) < 8 {
		t.Errorf("%d bytes with the tools %v", len(r.Body), r.ToolNames())
	}
	t.Log(len(r.Body), "bytes with", r.ToolNames())
}

func TestASilentStdinIsMentioned(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	server := u.model("", llmtest.Text("ok"))
	cmd := u.command("ask", "x")
	stdin, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	wantIn(t, line, "--no-stdin")
	fmt.Fprint(stdin, "late input")
	stdin.Close()
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	wantIn(t, server.Wait(1).Body, "late input")
}

func TestAPipeNeverGetsHalfAnAnswerAndThenAWholeOne(t *testing.T) {
	u := newUser(t, nil)
	u.model("", llmtest.Text("half").Cut(), llmtest.Text("whole"), llmtest.Text("half").Cut(), llmtest.Always(llmtest.Text("whole")))
	if got := u.run("ask", "--max-retries", "1", "x").ok().stdout; got != "whole\n" {
		t.Errorf("stdout %q", got)
	}
	if got := u.run("ask", "--max-retries", "1", "--raw", "x").exits(1, "broke off").stdout; got != "half\n" {
		t.Errorf("raw stdout %q", got)
	}
}

func TestRawStreamsAndAnInterruptKeepsTheEdits(t *testing.T) {
	u := newUser(t, twoFiles)
	held, _ := llmtest.HeldAfter(1, llmtest.Text("so far\n", "never"))
	u.model("", llmtest.Calls(replaceCall("a.txt", "top", "TOP", "")), held)
	cmd := u.command("ask", "--raw", "-N", "x")
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Skip(err)
	}
	err := cmd.Wait()
	if line != "so far\n" || cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("%q, %v", line, err)
	}
	u.wantTree(twoFiles)
	u.run("proposal", "accept").ok()
	u.wantTree(edited(1))
}

func TestStatusGoesToStderrAndCanBeHidden(t *testing.T) {
	u := newUser(t, twoFiles)
	read := llmtest.Text("Let me look.").WithCalls(llmtest.Call("fs_read_file", map[string]string{"path": "a.txt"}))
	u.model("", read, llmtest.Text("a\nb"), read, llmtest.Text("a\nb"))
	if got := u.run("ask", "-s", "x").ok("✓ fs_read_file: a.txt", "20 input", "30 total").stdout; got != "Let me look.\n\na\nb\n" {
		t.Errorf("stdout %q", got)
	}
	if got := u.run("ask", "--hide-tool-status", "--minimal", "x").ok(); got.stderr != "" || got.stdout != "a\nb\n" {
		t.Errorf("stdout %q, stderr %q", got.stdout, got.stderr)
	}
}

func TestAskPrintsJSON(t *testing.T) {
	u := newUser(t, twoFiles)
	u.model("", threeHunks, llmtest.Error(401, "bad key "+llmtest.Key))
	var got struct {
		Session, Error string
		Applied        bool
		Requests       int
		Tools          []struct{ Name, Subject string }
		Proposal       struct{ ID, Summary string }
	}
	u.run("ask", "--json", "x").exits(3).decode(&got)
	if len(got.Session) != 40 || got.Error != "" || got.Applied || got.Requests != 1 || len(got.Tools) != 3 ||
		got.Proposal.ID != u.proposals()[0].ID {
		t.Errorf("%+v", got)
	}
	failed := u.run("ask", "--json", "x").exits(1, "bad key")
	failed.decode(&got)
	wantIn(t, got.Error, "bad key")
	wantNotIn(t, failed.stdout+failed.stderr, llmtest.Key)

	u.configure("raw: maybe")
	u.run("ask", "--json", "x").exits(1).decode(&got)
	wantIn(t, got.Error, "raw takes")
}

func TestAQuestionThatNobodyCanAnswerFailsTheRun(t *testing.T) {
	u := newUser(t, twoFiles)
	server := u.model("", onlineCall("rm a.txt"), llmtest.Text("I could not."))
	u.run("ask", "x").exits(1, "rm a.txt", "--review-mode never")
	wantIn(t, server.Wait(2).Last().Results[0].Text, "approval")
	u.wantTree(twoFiles)
}

func TestAPlanChangesNothingUntilItIsApproved(t *testing.T) {
	u := newUser(t, twoFiles)
	server := u.model("prompts: {plan: Plan it my way.}", llmtest.Text("1. Shout"), threeHunks)
	wantIn(t, u.run("ask", "--plan", "shout").exits(3, "--continue").stdout, "1. Shout")
	planning := server.Wait(1)
	if names := planning.ToolNames(); !slices.Contains(names, "fs_search") || slices.Contains(names, "fs_replace") {
		t.Errorf("the tools while planning: %v", names)
	}
	wantIn(t, planning.Last().Text, "Plan it my way.")
	u.run("ask", "-c", "-N", "go ahead").ok()
	u.wantTree(edited(1, 2, 3))
}

func TestRunningAPlanKeepsTheSessionsTitle(t *testing.T) {
	u := newUser(t, nil)
	u.model("", llmtest.Text("1. Do it"), llmtest.Text("Done."))
	u.run("ask", "--plan", "tidy the shed").exits(3)
	u.run("ask", "-c", "--run-plan").ok()
	wantIn(t, u.run("session", "list").ok().stdout, "tidy the shed")
}

func TestTokensAreCountedAcrossAPlanAndItsRun(t *testing.T) {
	u := newUser(t, nil)
	u.model("", llmtest.Text("1. Do it").WithUsage(100, 20), llmtest.Text("Done.").WithUsage(3, 4))
	u.run("ask", "--plan", "-N", "-s", "x").ok("103 input", "127 total")
}

func TestSkillsAreLoadedOnDemand(t *testing.T) {
	u := newUser(t, nil)
	testenv.WriteFiles(t, u.home, map[string]string{
		".agents/skills/x/SKILL.md": "---\nname: deploy\ndescription: old\n---\nold steps",
		"more/y/SKILL.md":           "---\r\nname: deploy\r\ndescription: How to ship\r\n---\r\nnew steps",
		"private.txt":               "not a skill's",
	})
	load := func(file string) llmtest.Reply {
		return llmtest.Calls(llmtest.Call("load_skill", map[string]string{"name": "deploy", "file": file}))
	}
	wantIn(t, u.run("ask", "--list-skills").ok().stdout, "deploy\told")
	server := u.model("", load(""), load("../../private.txt"), llmtest.Text("ok"))
	u.run("ask", "--skills-dirs", filepath.Join(u.home, "more"), "ship it").ok()
	wantIn(t, server.Wait(1).Body, "deploy: How to ship", `"ship it"`)
	wantNotIn(t, server.Wait(1).Body, "new steps")
	wantIn(t, server.Wait(3).Body, "new steps")
	wantNotIn(t, server.Wait(3).Body, "not a skill's")
}

func TestListings(t *testing.T) {
	u := newUser(t, nil)
	u.model("roles: {shell: [x]}")
	for flag, want := range map[string]string{
		"--list-roles": "default\nshell\n", "--list-prompts": "## plan", "--list-tools": "fs_apply_patch\t", "--help": "--review-mode",
		"--skills-dirs": filepath.Join(u.home, ".agents", "skills") + "\n", "--list-roles --json": `"name": "shell"`,
		"--list-prompts --json": `"text": "Plan first`, "--list-mcps --json": "[]", "--dirs --json": `"portable": false`,
	} {
		got := u.run(strings.Fields("ask " + flag)...).ok().stdout
		wantIn(t, got, want)
		wantNotIn(t, got, "\x1b")
	}
}
