//go:build unix

package editors_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
)

// inNeovimChat runs a test in each Neovim, with the plugin, a scripted model and more settings.
func inNeovimChat(t *testing.T, files map[string]string, settings string, test func(neovim, *llmtest.Server)) {
	inEachNeovim(t, files, func(w *world) {
		model := w.setUp("neovim")
		w.writeHome(".config/pillion/config.yml", model.Config()+settings)
		test(openNeovim(w), model)
	})
}

// toPrompt goes to the chat's prompt, in Insert mode, from the code.
func (n neovim) toPrompt() {
	n.t.Helper()
	n.Type(`\it`)
	n.sees(`(?s)Enter sends.*-- INSERT --`)
}

// toCode goes from the prompt's Insert mode to the code.
func (n neovim) toCode() {
	n.escape()
	n.Type("\x17t")
}

// idle waits until no turn is running, and text is in the chat.
func (n neovim) idle(text string) {
	n.t.Helper()
	shown, running := n.showing(text), n.showing(`Esc stops|Steer it`)
	n.await(fmt.Sprintf("%q after the turn's end", text), func() bool { return shown() && !running() })
}

func (n neovim) seesNo(pattern string) {
	n.t.Helper()
	shown := n.showing(pattern)
	n.await(fmt.Sprintf("%q go", pattern), func() bool { return !shown() })
}

// answer presses a key that answers the question, until done is on screen. The plugin takes
// an answer that follows the last too closely for a key that was pressed twice.
func (n neovim) answer(keys, done string) {
	n.t.Helper()
	answered, refused := n.showing(done), n.showing(`read the question`)
	n.await(fmt.Sprintf("%q", done), func() bool {
		n.Type(":echo\r")
		n.seesNo(`read the question`)
		n.Type(keys)
		n.await("an answer or a refusal", func() bool { return answered() || refused() })
		return answered()
	})
}

// choose answers vim.ui.select with the entry that matches.
func (n neovim) choose(pattern string) {
	n.t.Helper()
	entry := `(?m)^(\d+): .*` + pattern
	n.sees(entry + `(?s:.*)Type number`)
	n.Type(regexp.MustCompile(entry).FindStringSubmatch(n.Text())[1] + "\r")
	n.seesNo(`Type number`)
}

func wantNotIn(t testing.TB, text, phrase string) {
	t.Helper()
	if strings.Contains(text, phrase) {
		t.Fatalf("%q is in:\n%s", phrase, text)
	}
}

// shellCall needs approval, since it asks for the network.
func shellCall(command string) llm.Call {
	return llmtest.Call("shell_run", map[string]any{"command": command, "network": true})
}

func TestNeovimTranscript(t *testing.T) {
	files := project()
	files["slow.sh"] = "printf '\\033[31mfirst\\033[0m\\n10%%\\r99%%\\n'; sleep 60\n"
	files["fail.sh"] = "echo the cause; exit 3\n"
	inNeovimChat(t, files, "", func(n neovim, model *llmtest.Server) {
		t := n.t
		t.Log("reasoning and output are folded, though they came in Insert mode")
		steps := llmtest.Call("todo_write", map[string]any{"items": []map[string]string{{"text": "Find it", "state": "active"}}})
		model.Add(
			llmtest.Text("Looking.").WithReasoning("a private thought").WithCalls(steps, shellCall("sh fail.sh")),
			llmtest.Text("It is **bold**, see client.go:11.\n\n```go\nfunc x() {}\n```\nThe end.").WithUsage(5000, 10),
		)
		n.toPrompt()
		n.sees(`A new conversation`)
		n.Type("why\r")
		n.sees(`│sh fail\.sh`)
		n.escape()
		n.Type(`\iyi`)
		n.idle(`(?s)scripted.*(5k tokens|% of).*› why.*Thought ▸.*Looking.*▸ Find it.*✗ shell_run .*exit 3.*It is bold,.*func x.*The end`)
		n.seesNo(`private thought|the cause`)

		t.Log("Enter opens a fold, and a file at its line")
		n.escape()
		n.Type("\x17k[[\t\t\r")
		n.sees(`│ the cause`)
		n.Type("zR")
		n.sees(`a private thought`)
		n.Type("zM/client.go:11\r\r:echo 'at' expand('%') line('.')\r")
		n.sees(`at client\.go 11`)

		t.Log("output is live, a message waits for the next round, and Esc keeps the work")
		model.Add(llmtest.Calls(replace("client.go", attemptsEdit)), llmtest.Calls(shellCall("sh slow.sh")))
		n.toPrompt()
		n.Type("more\r")
		n.sees(`│sh slow\.sh`)
		n.escape()
		n.answer(`\iy`, `│ first\s*\n.*│ 99%`)
		n.escape()
		n.idle(`(?s)Incomplete.*Stopped.*\[Go on\]`)
		n.seesProposal(1)

		t.Log("going on, with a message that steers it and a denial with a reason")
		held, release := llmtest.Held(llmtest.Calls(shellCall("sh fail.sh")))
		model.Add(held, llmtest.Text("Understood."))
		n.Type(`\im`)
		n.choose("Go on")
		wantIn(t, model.Wait(5).Last().Text, "Go on from where you stopped")
		n.Type("iin the tests too\r")
		n.sees(`» in the tests too · joins`)
		release()
		n.sees(`│sh fail\.sh`)
		n.escape()
		n.answer(`\iN`, `Deny: why`)
		n.Type("it is broken\r")
		wantIn(t, model.Wait(6).Body, "it is broken")
		wantIn(t, model.Wait(6).Body, "in the tests too")
		n.idle(`(?s)fail\.sh · denied.*it is broken.*» in the tests too.*Understood`)
		n.seesNo(`joins the next`)

		t.Log("a narrow window has the chat below, and :quit in the code quits")
		n.Resize(70, 30)
		n.sees(`(?m)^ Understood`)
		n.Type("\x17t:q\r")
		n.sees(`\[exit 0\]`)
	})
}

func TestNeovimConversations(t *testing.T) {
	settings := "      other: {endpoint: chat-completions}\nroles: {terse: [Answer in one word.]}\n"
	inNeovimChat(t, project(), settings, func(n neovim, model *llmtest.Server) {
		t := n.t
		t.Log("asking continues, after an accept and after a restart")
		model.Add(llmtest.Calls(lastReplace("client.go", attemptsEdit, "Try thrice")), llmtest.Text("Apples."))
		n.ask("first wish")
		n.seesProposal(1)
		n.acceptAll()
		n.idle(`1 accepted`)
		n.Type(":wqa\r")
		n.sees(`\[exit 0\]`)
		n = openNeovim(n.world)
		n.ask("second wish")
		wantIn(t, model.Wait(2).Body, "first wish")
		n.idle(`(?s)› first wish.*Try thrice.*1 accepted.*› second wish.*Apples`)

		t.Log("a retry with another model and a role, and an edit of the last message")
		model.Add(llmtest.Text("Bananas."), llmtest.Text("Cherries."))
		n.Type(`\iM`)
		n.choose("other")
		n.toPrompt()
		n.Type("/role terse\r")
		n.sees(`other · terse`)
		n.Type("/retry\r")
		n.idle(`Bananas`)
		n.seesNo(`Apples`)
		wantIn(t, model.Wait(3).Field("model"), "other")
		wantIn(t, model.Wait(3).Body, "Answer in one word.")
		n.Type("/add notes.md\r/edit\r")
		n.sees(`(?s)Replaces your last.*second wish`)
		n.Type(", changed\r")
		n.idle(`(?s)› second wish, changed.*notes\.md.*Cherries`)
		wantIn(t, model.Wait(4).Body, "No retries.")
		wantNotIn(t, model.Wait(4).Body, "Bananas")

		t.Log("a mistyped command is not sent, and is not lost")
		n.Type("/retyr\r")
		n.sees(`(?s)no command /retyr.*│ /retyr`)
		n.Type("\x1b[27ucc/help\r")
		n.sees(`/rewind \[TURN\]`)

		t.Log("a new conversation is one key, and a code action starts another")
		model.Add(llmtest.Text("Dates."), llmtest.Text("Explained."), llmtest.Text("Figs."))
		n.escape()
		n.Type("\x0e")
		n.sees(`A new conversation`)
		n.Type("third wish\r")
		n.idle(`Dates`)
		wantNotIn(t, model.Wait(5).Body, "first wish")
		n.toCode()
		n.Type("6GVjjgra")
		n.choose("Explain")
		n.idle(`Explained`)
		n.seesNo(`Dates`)
		n.escape()
		n.ask("and then")
		wantIn(t, model.Wait(7).Body, "Explained.")
		wantNotIn(t, model.Wait(7).Body, "third wish")
		n.idle(`Figs`)

		t.Log("a past conversation is picked, and a rewind undoes its edit")
		n.Type(`\ih`)
		n.choose("second wish")
		n.sees(`Cherries`)
		n.Type(":Pillion rewind\r")
		n.choose("turn 1: first wish")
		n.sees(`(?s)A new conversation.*│ first wish`)
		n.saved(n.save, project())
	})
}

func TestNeovimGoesOnFromElsewhere(t *testing.T) {
	inNeovimChat(t, project(), "", func(n neovim, model *llmtest.Server) {
		t := n.t
		n.writeHome(".config/pillion/config.yml", strings.Replace(model.Config(), "max-retries: 0", "max-retries: 1\nmax-tool-rounds: 2", 1))
		n.Type(":Pillion restart\r")
		n.sees(`restarted`)

		t.Log("a conversation goes from the command line to the editor, and back")
		model.Add(llmtest.Text("Apples."), llmtest.Text("Bananas."), llmtest.Text("Half a rep").Cut(), llmtest.Text("A plan."))
		n.pillion("ask", "first wish")
		n.Type(`\io`)
		n.sees(`(?s)› first wish.*Apples`)
		n.pillion("ask", "--continue-last", "second wish")

		t.Log("a reply that broke off is replaced, and a plan waits to be run")
		n.toPrompt()
		n.Type("/plan third wish\r")
		n.idle(`(?s)Apples.*Bananas.*› third wish.*A plan.*\[Run the plan\]`)
		n.seesNo(`Half a rep`)

		t.Log("the limit of rounds offers to go on, and a second accept is no error")
		read := llmtest.Call("fs_read_file", map[string]any{"path": "todo.txt"})
		model.Add(llmtest.Calls(replace("client.go", attemptsEdit)), llmtest.Calls(read), llmtest.Calls(read))
		model.Add(llmtest.Always(llmtest.Text("So far.")))
		n.Type("/run\r")
		n.idle(`(?s)limit of rounds.*\[Go on\]`)
		n.toCode()
		n.Type(`\ij\ia\ia`)
		n.sees(`already accepted|no hunk is pending`)
		n.saved(n.save, edited(project(), "client.go", attemptsEdit))
	})
}

func TestNeovimTakesBackOnlyWhatItHasShown(t *testing.T) {
	inNeovimChat(t, project(), "", func(n neovim, model *llmtest.Server) {
		model.Add(llmtest.Text("\x1b[31mApples\x1b[0m."), llmtest.Text("Bananas."), llmtest.Text("Cherries."), llmtest.Text("Dates."))
		n.toPrompt()
		n.Type("first wish\r")
		n.idle(`│ Apples\.`)
		n.pillion("ask", "--continue-last", "second wish")
		n.Type("/retry")
		n.sees(`Take the last turn`)
		n.Type("\r")
		n.idle(`(?s)Bananas.*gone on elsewhere`)
		n.seesNo(`Take the last turn`)

		n.Type("/edit\r")
		n.sees(`Replaces your last message`)
		n.pillion("ask", "--continue-last", "third wish")
		n.Type("\r")
		n.idle(`(?s)Cherries.*gone on elsewhere.*│ second wish`)
		n.seesNo(`Replaces your last message`)
		n.Type("\r")
		n.idle(`Dates`)
		wantIn(n.t, model.Wait(4).Body, "Bananas.")
		wantIn(n.t, model.Wait(4).Body, "Cherries.")
	})
}

func TestNeovimNamesNoAgentThatWouldNotAnswer(t *testing.T) {
	inEachNeovim(t, project(), func(w *world) {
		w.setUp("neovim")
		w.writeHome(".config/pillion/config.yml", "agents: {other: {command: cat}}\n")
		n := openNeovim(w)
		n.toPrompt()
		n.sees(`(?s)no model.*\[Set a model up\]`)
	})
}

func TestNeovimFollowsTheEndBelowAWrappedParagraph(t *testing.T) {
	inNeovimChat(t, project(), "", func(n neovim, model *llmtest.Server) {
		model.Add(llmtest.Text(strings.Repeat("word ", 250) + "Apples."))
		n.toPrompt()
		n.Type("wish\r")
		n.idle(`Apples`)
		for i := range 8 { // which push the paragraph over the window's top
			answer := fmt.Sprint("Answer ", i)
			model.Add(llmtest.Text(answer))
			n.Type("more\r")
			n.idle(answer)
		}
	})
}

func TestNeovimOutlinesTheStartOfALongConversation(t *testing.T) {
	inNeovimChat(t, project(), "", func(n neovim, _ *llmtest.Server) {
		s := session.OpenStore(filepath.Join(n.home, ".local/share/pillion/sessions")).New()
		err := s.Lock()
		for turn := 1; turn <= 32; turn++ {
			prompt := fmt.Sprint("wish ", turn)
			err = errors.Join(err, s.Begin(session.Turn{Prompt: prompt, Root: n.project}))
			s.Record(event.TurnStarted{Turn: turn, Prompt: prompt})
			s.Record(event.Text{Text: fmt.Sprintf("Answer %d.", turn)})
			s.Record(event.Usage{Model: "test/scripted", Usage: llm.Usage{Input: 10, Cost: new(0.25)}})
			s.Record(event.TurnEnded{End: event.Done})
		}
		if err := errors.Join(err, s.Unlock()); err != nil {
			n.t.Fatal(err)
		}
		n.toPrompt()
		n.sees(`(?s)\$8\.00.*Answer 32\.`)
		n.escape()
		n.Type("\x17kgg")
		n.sees(`(?s)wish 2.*Show them in full.*Answer 3\.`)
		n.seesNo(`Answer 2\.`)
		n.Type("\t\r")
		n.sees(`(?s)\$8\.00.*wish 2.*Answer 2\.`)
	})
}

func TestNeovimContext(t *testing.T) {
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Wait longer each time.") }))
	t.Cleanup(page.Close)
	files := project()
	files["my notes.txt"] = "a name with a space\n"
	files["login.png"] = string(visiontest.PNG(visiontest.Screenshot(320, 200, "Sign in")))
	inNeovimChat(t, files, "search: {allow-private-network: true}\n", func(n neovim, model *llmtest.Server) {
		t := n.t
		n.run("git", "add", ".")
		n.run("git", "-c", "user.name=u", "-c", "user.email=u@example.com", "commit", "-qm", "start")
		testenv.WriteFiles(t, n.project, map[string]string{"todo.txt": "back off slowly\n"})

		t.Log("@ completes, and Enter takes only a name that was selected")
		model.Add(llmtest.Text("One."), llmtest.Text("Two."), llmtest.Text("Three."))
		n.toPrompt()
		n.Type("see @leg")
		n.sees(`legacy\.go`)
		n.Type("\t\r and @my")
		n.sees(`my notes\.txt`)
		n.Type("\t\r for @ana\r")
		for _, phrase := range []string{"func legacy()", "a name with a space", "see @legacy.go and @my notes.txt for @ana"} {
			wantIn(t, model.Wait(1).Last().Text, phrase)
		}
		n.idle(`One\.`)

		t.Log("a selection follows its lines, and goes with diagnostics, the diff, a page and a picture")
		n.toCode()
		n.Type(`:lua vim.diagnostic.set(vim.api.nvim_create_namespace("l"), 0, {{lnum = 12, col = 0, message = "too few"}})` + "\r")
		n.Type(`6GVjj\i+`)
		n.sees(`(?s)\+ client\.go:6-8.*-- INSERT --`)
		n.toCode()
		n.Type("ggo")
		n.escape()
		n.Type(`\i+`)
		n.choose("diagnostics")
		n.sees(`(?s)\+ client\.go:7-9, 1 diagnostic.*-- INSERT --`)
		n.Type("/add diff\r/add login.png\r/add " + page.URL + "\rall of it\r")
		sent := model.Wait(2).Last()
		for _, phrase := range []string{"lines 7-9", "too few", "+back off slowly", "Wait longer each time.", "login.png"} {
			wantIn(t, sent.Text, phrase)
		}
		n.idle(`(?s)› all of it.*lines 7-9 of.*diff.*login\.png.*Two\.`)

		t.Log("a page that is read joins the next message, which has no attachment of the last")
		n.Type("/fetch " + page.URL + "\r")
		n.idle(`(?s)≡ fetch.*Wait longer`)
		n.Type("so\r")
		wantIn(t, model.Wait(3).Last().Text, "The user looked this up")
		wantNotIn(t, model.Wait(3).Last().Text, "back off slowly")
	})
}

func TestNeovimHunks(t *testing.T) {
	inNeovimChat(t, project(), "check: grep -q 'Attempts = [345]' client.go\n", func(n neovim, model *llmtest.Server) {
		t := n.t
		model.Add(llmtest.Calls(replace("client.go", getEdit), lastReplace("client.go", attemptsEdit, "Retry")))
		n.ask("add retries")
		n.seesProposal(2)

		t.Log("the verdict is above a hunk, whose new lines have syntax colours")
		n.sees(`hunk 1/2 · check passed`)
		n.await("a keyword in its own style", func() bool {
			return regexp.MustCompile(`return(\x1b\[[0-9;]*m)+ retry\(`).MatchString(n.Styled())
		})

		t.Log("a rejection is taken back")
		n.Type(`\ij\ix`)
		n.seesProposal(1)
		n.Type(`gg\iU`)
		n.seesProposal(2)

		t.Log("comments on two hunks are one refinement")
		model.Add(llmtest.Calls(lastReplace("client.go", [2]string{"Attempts = 3", "Attempts = 4"}, "Retry more")))
		n.prompt(`\ij\iC`, "name the closure")
		n.prompt(`\ij\iC`, "make it four")
		n.sees(`(?s)» name the closure.*» make it four`)
		n.prompt(`\if`, "")
		wantIn(t, model.Wait(2).Last().Text, "On hunk 1: name the closure\nOn hunk 2: make it four")
		n.idle(`(?s)revised below.*Retry more`)
		n.seesNo(`» make it four`)

		t.Log("a hunk is edited, and the file is not")
		n.Type(`G\ie`)
		n.sees(`New lines of hunk 2`)
		n.Type(":s/4/5/\r:wq\r")
		n.seesNo(`New lines of`)
		n.sees(`- const Attempts = 1.*\n +const Attempts = 5`)

		t.Log("a second Enter on a button presses no other")
		n.Type("\x17l/Accept all\r\r")
		n.sees(`\[Undo all\]`)
		n.Type("\r")
		n.sees(`Do what`)
		n.escape()
		n.Type(":redraw | echo\r\x17t")
		n.saved(n.save, edited(project(), "client.go", getEdit, [2]string{"Attempts = 1", "Attempts = 5"}))

		t.Log("a proposal from the command line is announced")
		n.pillion("stage", "--", "sh", "-c", "echo more >>todo.txt")
		n.sees(`a proposal is waiting`)
		n.seesProposal(1)
	})
}

func TestNeovimSaysOnceThatAProposalWasRevised(t *testing.T) {
	inNeovimChat(t, project(), "", func(n neovim, model *llmtest.Server) {
		n.toPrompt()
		for i := 1; i <= 3; i++ {
			edit := [2]string{fmt.Sprint("Attempts = ", i), fmt.Sprint("Attempts = ", i+1)}
			model.Add(llmtest.Calls(lastReplace("client.go", edit, fmt.Sprint("Step ", i))))
			n.Type("more\r")
			n.idle(fmt.Sprint("◆ Step ", i))
		}
		n.sees(`Step 2 · revised below`)
		n.seesNo(`(?s)revised below.*revised below`)
	})
}

func TestNeovimGivesBackASearchThatFails(t *testing.T) {
	search := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(search.Close)
	inEachNeovim(t, project(), func(w *world) {
		w.setUp("neovim")
		w.env = append(w.env, "PILLION_SEARCH_ENGINES=tavily", "TAVILY_API_KEY=tavily-key", "TAVILY_BASE_URL="+search.URL)
		n := openNeovim(w)
		n.toPrompt()
		n.Type("/search backoff\r")
		n.sees(`(?s)404.*/search backoff`)
	})
}

func TestNeovimShowsErrorsOnTheirHunks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(), "nvim", "gopls", "go")
	w.run(filepath.Join(w.bin, "go"), "telemetry", "off") // its process would outlive the test
	w.env = append(w.env, "PILLION_DIAGNOSTICS=on")
	w.env = append(w.env, testenv.GoEnv(t)...)
	model := w.setUp("neovim")
	model.Add(llmtest.Calls(replace("client.go", getEdit), lastReplace("client.go", attemptsEdit, "Retry")))
	model.Add(llmtest.Always(llmtest.Text("I cannot mend that.")))
	n := openNeovim(w)
	n.ask("add retries")
	n.sees(`(?s)hunk 1/2 · 1 new error · \\iT run the tests.*✗ client\.go:7: undefined: retry.*hunk 2/2`)
	n.Type(`\iT`)
	n.sees(`hunk 1/2 · 1 new error, check failed`)
}

func TestNeovimOpensAProposalsPictures(t *testing.T) {
	t.Parallel()
	files := project()
	files["index.html"] = "<!doctype html><h1>Shop</h1>\n"
	w := newWorld(t, files, "nvim", "chromium")
	for _, viewer := range []string{"xdg-open", "open"} {
		w.writeProgram(viewer, `cp "$1" "$HOME/viewing" && mv "$HOME/viewing" "$HOME/viewed"`)
	}
	model := w.setUp("neovim")
	look := llmtest.Call("see_image", map[string]any{"path": "index.html"})
	model.Add(llmtest.Calls(replace("index.html", [2]string{"Shop", "Store"})), llmtest.Calls(look))
	model.Add(llmtest.Always(llmtest.Text(visiontest.Answer)))
	n := openNeovim(w)
	n.ask("rename it")
	n.sees(`\[index\.html before\] \[index\.html after\]`)
	n.Type("\x17l/html after\r\r")
	w.await("the picture in the viewer", func() bool {
		data, _ := os.ReadFile(filepath.Join(w.home, "viewed"))
		return strings.HasPrefix(string(data), "\x89PNG")
	})
}

func TestNeovimMendsErrors(t *testing.T) {
	inEachNeovim(t, project(), func(w *world) {
		t := w.t
		w.pillion("setup", "neovim")
		n := openNeovim(w)

		t.Log("with no model, the message is kept and the code has no mark")
		n.toPrompt()
		n.sees(`(?s)no model.*\[Set a model up\]`)
		n.Type("my long message\r")
		n.idle(`(?s)✗ no model is set up.*\[Set a model up\].*│ my long message`)
		n.seesNo(`(?m)^E |Ask failed`)
		n.escape()
		n.Type(`\im`)
		n.choose("Open the settings")
		n.sees(`(?m)^config\.yml .*\[`)
		if _, err := os.Stat(filepath.Join(w.home, ".config/pillion/config.yml")); err != nil {
			t.Fatal(err)
		}

		t.Log("a turn that fails can be tried again")
		model := llmtest.New(t, llmtest.Error(http.StatusInternalServerError, "out of order"), llmtest.Text("Here now."))
		w.writeHome(".config/pillion/config.yml", model.Config())
		n.Type(":bdelete\r")
		n.sees(`(?s)package fetch.*my long message`)
		n.Type(":Pillion restart\r")
		n.sees(`restarted`)
		n.toPrompt()
		n.Type("\r")
		n.idle(`(?s)› my long message.*order.*\[Try again\]`)
		n.Type("/menu\r")
		n.choose("Try again")
		n.idle(`Here now`)
		n.seesNo(`order`)
	})
}
