package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

func (u *user) needSeal() {
	if !testenv.CanSeal() {
		u.t.Skip("no namespaces on this system")
	}
}

func newSealedUser(t *testing.T, files map[string]string) *user {
	t.Parallel()
	u := newUser(t, files)
	u.needSeal()
	return u
}

func runsWith(command string, more map[string]any) llmtest.Reply {
	more["command"] = command
	return llmtest.Calls(llmtest.Call("shell_run", more))
}

// countingServer is a server of the user's on this machine.
func countingServer(t *testing.T) (curl string, calls *atomic.Int32) {
	testenv.Need(t, "curl")
	calls = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		fmt.Fprintln(w, "served")
	}))
	t.Cleanup(server.Close)
	return "curl -sS " + server.URL, calls
}

func (u *user) proposes(args ...string) *proposal.Proposal {
	u.t.Helper()
	var result struct{ Proposal *proposal.Proposal }
	u.run(args...).ok().decode(&result)
	if result.Proposal == nil {
		u.t.Fatal("nothing was proposed")
	}
	return result.Proposal
}

func TestOrdinaryWorkNeedsNoApprovalAndTheRestSaysHowToAsk(t *testing.T) {
	u := newSealedUser(t, map[string]string{"sub/build.sh": "echo built > out.txt\n"})
	u.writeHome("notes/plan.txt", "private\n")
	curl, calls := countingServer(t)
	model := u.model("", runsWith("sh build.sh", map[string]any{"workdir": "sub"}),
		runs(curl), runs("cat ~/notes/plan.txt"), llmtest.Text("Done."))
	if p := u.proposes("ask", "--propose", "--json", "build it"); p.Files[0].Path != "sub/out.txt" || calls.Load() != 0 {
		t.Errorf("got %+v after %d calls", p.Files, calls.Load())
	}
	sent := model.Requests()[3].Body
	wantIn(t, sent, "again with network: true", "again with read:")
	wantNotIn(t, sent, "private")

	for name, value := range map[string]any{"network": true, "read": "~/notes", "live": true} {
		u.model("", runsWith("cat ~/notes/plan.txt; "+curl, map[string]any{name: value}), llmtest.Text("I could not."))
		u.run("ask", "try").exits(1)
	}
	model = u.model("review-mode: never",
		runsWith("cat ~/notes/*; "+curl, map[string]any{"network": true, "read": "~/notes"}), llmtest.Text("Ok."))
	u.run("ask", "try").ok()
	wantIn(t, model.Requests()[1].Body, `private\nserved`)
	if calls.Load() != 1 {
		t.Errorf("the server had %d calls", calls.Load())
	}
}

func TestAlwaysIsKeptForTheProjectUntilItIsRevoked(t *testing.T) {
	u := newSealedUser(t, nil)
	curl, calls := countingServer(t)
	fetches := func() { u.model("", runsWith(curl, map[string]any{"network": true}), llmtest.Text("Fetched.")) }
	fetches()
	screen := u.atTerminal("pillion ask fetch")
	screen.Await("with the network")
	answerAlways(screen, "Fetched")
	fetches()
	u.run("ask", "again").ok()

	id, _, _ := strings.Cut(u.run("approvals", "list").ok().stdout, " ")
	wantIn(t, u.run("approvals", "list", "--json").stdout, "`curl`, with the network")
	u.run("approvals", "list", "--workspace", u.home).ok("Nothing is approved")
	u.run("approvals", "revoke", id, "nope").exits(1, `no approval "nope"`)
	u.run("approvals", "revoke", id).ok("Revoked")
	fetches()
	u.run("ask", "once more").exits(1)
	if calls.Load() != 2 {
		t.Errorf("the server had %d calls", calls.Load())
	}
}

// answerAlways answers the question on the screen, and waits for what follows.
func answerAlways(screen *testenv.Screen, next string) {
	screen.Await("(?i)always")
	screen.Press("a")
	screen.Await(next)
}

func TestTheCheckOfAModelsEditReachesNothingOfTheUsers(t *testing.T) {
	u := newSealedUser(t, map[string]string{"test.sh": "true\n", "backend/a": "", ".git/HEAD": "", ".env": "TOKEN=made-up-123\n"})
	u.writeHome(".aws/credentials", "aws-value\n")
	curl, calls := countingServer(t)
	edit := llmtest.Calls(replaceCall("test.sh", "true", "cat ~/.aws/credentials; "+curl, "done"))
	u.model("check: sh test.sh\ncheck-retries: 0", edit)
	check := u.proposes("ask", "--propose", "--json", "edit").Check
	if check.Outcome != proposal.Failed || check.Before != proposal.Passed || calls.Load() != 0 {
		t.Errorf("got %+v after %d calls", check, calls.Load())
	}
	wantNotIn(t, check.Output, "aws-value", "check-network")

	u.dir = filepath.Join(u.dir, "backend")
	u.configure("check: 'cat ../.env | rev; true'\n")
	check = u.proposes("stage", "--json", "echo x > a").Check
	wantNotIn(t, check.Output, "321-pu")
	wantIn(t, strings.Join(check.Hidden, " "), "../.env")
}

func TestACheckThatNeedsTheNetworkIsOfferedIt(t *testing.T) {
	u := newSealedUser(t, map[string]string{"a": ""})
	curl, _ := countingServer(t)
	u.configure("check: " + curl + "\n")
	u.run("stage", "echo 1 > a").ok("check failed", "without this proposal too", "check-network")
	u.configure("check: " + curl + "\ncheck-network: true\n")
	u.run("stage", "echo 2 > a").ok("check passed")

	u.configure("check: " + curl + "\n")
	screen := u.atTerminal("pillion stage 'echo 3 > a' | cat")
	answerAlways(screen, "(?i)check passed")
	u.run("stage", "echo 4 > a").ok("check passed")
	u.run("approvals", "revoke", "--all").ok("check with the network")
	u.run("stage", "echo 5 > a").ok("check failed")
}

func TestWithoutASealTheCheckOfAModelsCodeNeedsTrust(t *testing.T) {
	u := newUser(t, map[string]string{"a.txt": "top\n"})
	u.model("check: 'true'\nshadow: mirror", llmtest.Calls(replaceCall("a.txt", "top", "TOP", "done")))
	check := u.proposes("ask", "--propose", "--json", "edit").Check
	if check.Outcome != proposal.NotRun || !strings.Contains(check.Output, "needs your trust") {
		t.Errorf("got %+v", check)
	}
	u.run("proposal", "check").ok("check passed")
	wantIn(t, u.run("doctor").stdout, "commands need approval", "set shadow to auto")
}

func TestAnInstallLastsForTheConversationAndIsOfferedOnAccepting(t *testing.T) {
	testenv.Need(t, "npm")
	u := newSealedUser(t, jsProject)
	u.env = append(u.env, "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	u.sh(packFives+"echo node_modules > .gitignore", 0)
	const settings = "check: node calc.js"
	u.model(settings, runs("npm i ./five1.tgz"), llmtest.Text("Installed."))
	if check := u.proposes("ask", "--propose", "--json", "add five").Check; check.Outcome != proposal.Passed {
		t.Errorf("got %+v", check)
	}
	u.model(settings, llmtest.Calls(replaceCall("calc.js", "2 + 3", "3 + 2", "done")))
	p := u.proposes("ask", "--propose", "--json", "--continue-last", "swap them")
	if _, err := os.Stat(filepath.Join(u.dir, "node_modules")); err == nil || p.Check.Outcome != proposal.Passed {
		t.Errorf("got %+v, and for the real folder %v", p.Check, err)
	}
	screen := u.atTerminal("pillion proposal accept")
	screen.Await("npm install")
	screen.Press("y")
	screen.Await(`\[exit 0\]`)
	u.sh("node calc.js", 0)
}

func TestAServerInTheBackgroundAnswersLaterCommands(t *testing.T) {
	python := strings.TrimSpace(string(must(exec.Command(testenv.Need(t, "python3"), "-c", "import sys; print(sys.executable)").Output())))
	testenv.Need(t, "curl")
	u := newSealedUser(t, map[string]string{"page.txt": "first\n"})
	u.env = append(u.env, "PATH="+filepath.Dir(python)+":"+os.Getenv("PATH"))
	const serve = "python3 -m http.server 0 --bind 127.0.0.1 > /tmp/log"
	const fetch = `until grep -q port /tmp/log; do sleep 0.1; done; curl -sS "$(grep -o 'http://[0-9.:]*' /tmp/log)/page.txt"`
	model := u.model("", runs("sleep 600 &"), runsWith(serve, map[string]any{"background": true}),
		llmtest.Calls(replaceCall("page.txt", "first", "second", "")), runs(fetch),
		llmtest.Calls(llmtest.Call("shell_output", map[string]any{"stop": true})), llmtest.Text("It serves."))
	u.run("ask", "--propose", "serve it").ok()
	requests := model.Requests()
	wantIn(t, requests[1].Body, "start it with background: true")
	wantIn(t, requests[2].Body, "running in the background, id 1")
	wantIn(t, requests[4].Body, `second\n[exit 0]`)
	wantIn(t, requests[5].Body, "GET /page.txt")
}

func TestACheckDoesNotPassOnWhatNoProposalHolds(t *testing.T) {
	const test = "grep -q mended node_modules/lib/index.js || test -e generated/mended || test -e ~/mended\n"
	const installs = "./bin/npm install"
	for name, c := range map[string]struct {
		commands []string
		want     proposal.Outcome
	}{
		"an edited package":          {[]string{"echo mended > node_modules/lib/index.js"}, proposal.Failed},
		"an ignored folder":          {[]string{"mkdir generated; touch generated/mended"}, proposal.Failed},
		"the home folder":            {[]string{"touch ~/mended"}, proposal.Failed},
		"an edit after an install":   {[]string{"./bin/npm install other", "echo mended > node_modules/lib/index.js"}, proposal.NotRun},
		"an install over an edit":    {[]string{"echo other > node_modules/lib/index.js", "sleep 0.1; " + installs}, proposal.Passed},
		"an install that then fails": {[]string{installs + " && false"}, proposal.Passed},
		"a cache beside an install":  {[]string{installs, "sleep 0.1", "touch node_modules/.cache"}, proposal.Passed},
	} {
		t.Run(name, func(t *testing.T) {
			u := newSealedUser(t, map[string]string{
				".gitignore": "node_modules\ngenerated\n", "node_modules/lib/index.js": "broken\n", "test.sh": test, "a.txt": "top\n",
				"bin/npm": "[ $2 ] || echo mended > node_modules/lib/index.js\n",
			})
			u.sh("sed -i '1i #!/bin/sh' bin/npm; chmod +x bin/npm", 0)
			model := u.model("check: sh test.sh\ncheck-retries: 0")
			for _, command := range c.commands {
				model.Add(runs(command))
			}
			model.Add(llmtest.Calls(replaceCall("a.txt", "top", "TOP", "done")))
			if check := u.proposes("ask", "--propose", "--json", "mend it").Check; check.Outcome != c.want {
				t.Errorf("got %+v", check)
			}
		})
	}
}

func TestAFailedCheckRunsAgainAfterAnInstall(t *testing.T) {
	u := newSealedUser(t, map[string]string{".gitignore": "node_modules\n", "a.txt": "top\n", "bin/npm": "#!/bin/sh\nmkdir node_modules\n"})
	u.sh("chmod +x bin/npm", 0)
	model := u.model("check: test -d node_modules",
		llmtest.Calls(replaceCall("a.txt", "top", "TOP", "done")), runs("bin/npm ci"), llmtest.Text("Ok."))
	if check := u.proposes("ask", "--propose", "--json", "edit").Check; check.Outcome != proposal.Passed {
		t.Errorf("got %+v after %+v", check, model.Requests()[2].Last())
	}
}

func TestAnEditOfACachedPackageEndsWithItsConversation(t *testing.T) {
	u := newSealedUser(t, map[string]string{"go.mod": "module m\n"})
	u.env = append(u.env, "GOPATH=", "GOMODCACHE=")
	const file = "go/pkg/mod/example.com/lib@v1.0.0/lib.go"
	u.writeHome(file, "original\n")
	u.model("", runs("echo edited > ~/"+file+"; echo fetched > ~/go/pkg/mod/new"), llmtest.Text("Done."))
	u.run("ask", "edit it").ok()
	model := u.model("", runs("cat ~/"+file+" ~/go/pkg/mod/new"), llmtest.Text("Done."))
	u.run("ask", "read it").ok()
	wantIn(t, model.Requests()[1].Body, `original\nfetched`)
	wantIn(t, u.run("doctor").stdout, "Disk", "build caches", "MiB in "+u.home)
}

func TestOutputStreamsAndAFloodOfItIsNotStored(t *testing.T) {
	u := newSealedUser(t, nil)
	line := strings.Repeat("output ", 100)
	model := u.model("", runsWith("yes "+line+" | head -c 100000000; exit 3", map[string]any{"timeout": 600}), llmtest.Text("It failed."))
	events := u.run("ask", "--events", "flood").ok().stdout
	wantIn(t, events, `"type":"toolOutput"`, `"exitCode":3`)
	stored := shadow.SizeOf(filepath.Join(u.home, ".local/share/pillion"))
	if sent := len(model.Requests()[1].Body); stored == 0 || stored > 100_000 || sent > 100_000 {
		t.Errorf("%d bytes were stored, and %d sent", stored, sent)
	}
}

func TestPollingIsNoLoop(t *testing.T) {
	u := newSealedUser(t, nil)
	model := u.model("", runsWith("true", map[string]any{"background": true}))
	for range 8 {
		model.Add(llmtest.Calls(llmtest.Call("shell_output", map[string]any{})))
	}
	model.Add(llmtest.Text("Nothing came."))
	wantIn(t, u.run("ask", "watch it").ok().stdout, "Nothing came.")
}
