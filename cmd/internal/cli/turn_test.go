package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/agent/event"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

// inEditor starts the user's language server, for a client that is sent events.
func (u *user) inEditor() *lsptest.Editor {
	options := lsptest.Options{Folders: []string{u.dir}, Init: lsptest.Object{"extension": true}}
	return lsptest.Launch(u.t, lsptest.Neovim(), u.command("lsp"), options)
}

func storedEvents(t *testing.T, e *lsptest.Editor, session string) []event.Event {
	t.Helper()
	var history struct{ Events []event.Event }
	params := lsptest.Object{"command": "pillion.history", "arguments": []any{session}}
	if err := e.Call("workspace/executeCommand", params, &history); err != nil {
		t.Fatal(err)
	}
	return history.Events
}

// eventsOf returns the data of the events of one type.
func eventsOf[T event.Data](events []event.Event) (found []T) {
	for _, e := range events {
		if data, ok := e.Data.(T); ok {
			found = append(found, data)
		}
	}
	return found
}

func awaitEvent[T event.Data](e *lsptest.Editor) {
	var want T
	e.Await("the event "+want.Type(), func() bool { return len(eventsOf[T](lsptest.Received[event.Event](e, "pillion/event"))) > 0 })
}

func (o outcome) events() (events []event.Event) {
	o.t.Helper()
	for line := range strings.Lines(o.stdout) {
		var e event.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			o.t.Fatalf("%v in %s", err, line)
		}
		events = append(events, e)
	}
	return events
}

// lastingTypes lists the types of the events that a conversation stores, without repeats.
func lastingTypes(events []event.Event) string {
	var types []string
	for _, e := range events {
		if event.Lasts(e.Data) {
			types = append(types, e.Data.Type())
		}
	}
	return strings.Join(slices.Compact(types), " ")
}

func TestEventsArePrintedSentAndStoredAlike(t *testing.T) {
	t.Parallel()
	const want = "turnStarted reasoning text usage toolStarted toolEnded usage toolStarted toolEnded proposed turnEnded"
	u := newUser(t, twoFiles)
	read := llmtest.Text("Let me ", "look.").WithReasoning("hmm").WithCalls(llmtest.Call("fs_read_file", `{"path":"a.txt"}`))
	edit := llmtest.Calls(replaceCall("a.txt", "top", "TOP", "Shout"))
	u.model("", read, edit, read, edit)

	printed := u.run("ask", "--events", "--propose", "shout").ok().events()
	for i := 1; i < len(printed); i++ {
		if printed[i].Seq <= printed[i-1].Seq {
			t.Errorf("event %d follows %d", printed[i].Seq, printed[i-1].Seq)
		}
	}
	started, ended := eventsOf[event.ToolStarted](printed), eventsOf[event.ToolEnded](printed)
	if len(ended) != 2 || started[0].ID == started[1].ID || started[1].ID != ended[1].ID {
		t.Errorf("the calls' ids: %+v, %+v", started, ended)
	}
	wantEqual(t, "printed", lastingTypes(printed), want)

	e := u.inEditor()
	wantEqual(t, "stored", lastingTypes(storedEvents(t, e, printed[0].Session)), want)
	e.Done(e.Do("pillion.ask", "shout"))
	wantEqual(t, "sent", lastingTypes(lsptest.Received[event.Event](e, "pillion/event")), want)
}

func TestAMessageSentInMidTurnJoinsIt(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]llmtest.Reply{
		"after a read":       llmtest.Calls(llmtest.Call("fs_read_file", `{"path":"a.txt"}`)),
		"after a final edit": llmtest.Calls(replaceCall("a.txt", "top", "TOP", "Shout")),
		"after an answer":    llmtest.Text("Here you are."),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, twoFiles)
			held, release := llmtest.Held(first)
			model := u.model("", held, llmtest.Text("That too."))
			e := u.inEditor()
			job := e.Do("pillion.ask", "begin")
			model.Wait(1)
			session := e.Status().Jobs[0].Session
			second := e.Do("pillion.ask", lsptest.Object{"session": session, "prompt": "mind @b.txt"})
			awaitEvent[event.Queued](e)
			release()
			e.Done(second)
			e.Done(job)

			wantIn(t, model.Wait(2).Last().Text, "mind @b.txt", "blue")
			events := storedEvents(t, e, session)
			wantEqual(t, "turns", len(eventsOf[event.TurnStarted](events)), 1)
			wantEqual(t, "steering", fmt.Sprint(eventsOf[event.Steered](events)), "[{mind @b.txt [{file b.txt}]}]")
		})
	}
}

func TestTheModelIsToldWhyItWasDenied(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	model := u.model("review-mode: always", llmtest.Calls(replaceCall("a.txt", "top", "TOP", "Shout")), llmtest.Text("Very well."))
	e := u.inEditor()
	job := e.Do("pillion.ask", "shout")
	e.Do("pillion.deny", lsptest.Object{"question": e.Question().ID, "reason": "that file is generated"})
	wantEqual(t, "the proposal", e.Ended(job).Proposal, "")
	wantIn(t, model.Wait(2).Body, "that file is generated")
}

func TestWorkThatWasCutOffSaysSo(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*lsptest.Editor, string){
		"by a cancel": func(e *lsptest.Editor, job string) { e.Do("pillion.cancel", job) },
		"by quitting": func(e *lsptest.Editor, _ string) { e.Disconnect() },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, twoFiles)
			halfSaid, _ := llmtest.HeldAfter(1, llmtest.Text("The rest is ", "never said"))
			model := u.model("", llmtest.Calls(replaceCall("a.txt", "top", "TOP", "")), halfSaid, llmtest.Text("ok"))
			var session string
			t.Run("in the editor", func(t *testing.T) { // whose end waits for the server to exit
				e := (&user{t, u.bin, u.home, u.dir, u.env}).inEditor()
				job := e.Do("pillion.ask", "shout twice")
				awaitEvent[event.Text](e)
				session = e.Status().Jobs[0].Session
				stop(e, job)
			})

			var shown struct{ Incomplete string }
			u.run("proposal", "show", "--json").ok().decode(&shown)
			wantIn(t, shown.Incomplete, "cancelled")
			wantIn(t, u.run("session", "show", session).ok().stdout, "The rest is")
			wantEqual(t, "the end", eventsOf[event.TurnEnded](storedEvents(t, u.inEditor(), session))[0].End, event.Cancelled)
			u.run("ask", "-c", "--propose", "go on").ok()
			wantIn(t, model.Wait(3).Body, "[cut off]")
		})
	}
}

func TestTheNextTurnKnowsWhatWasDecided(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	model := u.model("", threeHunks, llmtest.Text("ok"))
	e := u.inEditor()
	first := e.Done(e.Do("pillion.ask", "shout"))
	e.Done(e.Do("pillion.reject", lsptest.Object{"proposal": first.Proposal, "hunks": []int{2}}))
	e.Done(e.Do("pillion.accept", lsptest.Object{"proposal": first.Proposal, "hunks": []int{1, 3}}))
	e.Done(e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "you missed some"}))
	told := model.Wait(2).Last().Text
	wantIn(t, told, "accepted", "rejected", "+BOTTOM")
	wantNotIn(t, told, "+TOP")
}

func TestRewindingTakesBackTurnsAndTheirEdits(t *testing.T) {
	t.Parallel()
	for name, acceptFirst := range map[string]bool{"after an accepted turn": true, "after a pending turn": false} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, twoFiles)
			model := u.model("", finalEdit("a.txt", "top", "TOP"), finalEdit("a.txt", "bottom", "BOTTOM"), llmtest.Text("ok"))
			e := u.inEditor()
			e.Open("a.txt")
			first := e.Done(e.Do("pillion.ask", "apples"))
			if acceptFirst {
				e.Done(e.Do("pillion.accept", first.Proposal))
			}
			second := e.Done(e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "pears"}))
			e.Done(e.Do("pillion.accept", second.Proposal))
			e.Type("a.txt", "4\n", "four\n")

			rewound := e.Done(e.Do("pillion.rewind", lsptest.Object{"session": first.Session, "turn": 2}))
			if !acceptFirst {
				wantNotIn(t, e.Text("a.txt"), "TOP")
				e.Done(e.Do("pillion.accept", rewound.Proposal))
			}
			wantEqual(t, "the file", e.Text("a.txt"), strings.Replace(edited(1)["a.txt"], "4\n", "four\n", 1))
			e.Done(e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "plums"}))
			wantIn(t, model.Wait(3).Body, "apples")
			wantNotIn(t, model.Wait(3).Body, "pears", "BOTTOM")
		})
	}
}

func TestTurnsThatWereTakenBackStillCountInTheCost(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.model("", llmtest.Text("one").WithUsage(100, 1), llmtest.Text("two").WithUsage(200, 2), llmtest.Text("again").WithUsage(400, 4))
	e := u.inEditor()
	session := e.Done(e.Do("pillion.ask", "apples")).Session
	e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "prompt": "pears"}))
	e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "retry": true}))
	e.Done(e.Do("pillion.rewind", lsptest.Object{"session": session}))

	var meter event.Meter
	for _, stored := range storedEvents(t, u.inEditor(), session) {
		meter.Add(stored.Data)
	}
	wantEqual(t, "tokens paid for", meter.Total.Input+meter.Total.Output, 707)
	wantEqual(t, "tokens in the window", meter.Used, 100)
}

func TestAHunkThatIsRejectedDuringATurnCanBeRestored(t *testing.T) {
	t.Parallel()
	for _, hunk := range []int{2, 3} { // in the file that the turn edits, and in another
		t.Run(fmt.Sprint(hunk), func(t *testing.T) {
			u := newUser(t, twoFiles)
			held, release := llmtest.Held(finalEdit("a.txt", "TOP", "Top"))
			model := u.model("check: 'true'", threeHunks, held)
			e := u.inEditor()
			first := e.Done(e.Do("pillion.ask", "shout"))
			second := e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": "less so"})
			model.Wait(2)
			e.Done(e.Do("pillion.reject", lsptest.Object{"proposal": first.Proposal, "hunks": []int{hunk}}))
			release()
			e.Done(second)

			shown := u.run("proposal", "show").ok(fmt.Sprint("rejected: hunk ", hunk))
			wantNotIn(t, shown.stderr, "stale")
			e.Done(e.Do("pillion.restore", first.Proposal))
			u.run("proposal", "accept").ok()
			want := edited(1, 2, 3)
			want["a.txt"] = strings.Replace(want["a.txt"], "TOP", "Top", 1)
			u.wantTree(want)
		})
	}
}

func TestOnlyTheLastTurnThatWasSeenIsTakenBack(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	model := u.model("", llmtest.Error(400, "down"), llmtest.Always(llmtest.Text("ok")))
	e := u.inEditor()
	failed := e.Ended(e.Do("pillion.ask", "apples"))
	seen := storedEvents(t, e, failed.Session)[0].Time
	u.run("ask", "-c", "pears").ok()

	tryAgain := failed.Actions[slices.IndexFunc(failed.Actions, func(c lsptest.Command) bool { return c.Title == "Try again" })]
	for _, refused := range []string{
		e.Do(tryAgain.Command, tryAgain.Arguments[0]),
		e.Do("pillion.ask", lsptest.Object{"session": failed.Session, "seen": seen, "retry": true, "prompt": "plums"}),
		e.Do("pillion.rewind", lsptest.Object{"session": failed.Session, "seen": seen, "turn": 1}),
	} {
		wantIn(t, e.Ended(refused).Error, "gone on elsewhere")
	}
	wantEqual(t, "requests", len(model.Requests()), 2)
	wantEqual(t, "turns", len(eventsOf[event.TurnStarted](storedEvents(t, e, failed.Session))), 2)
}

func TestARewindThatWouldLoseTypingIsRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	u.model("", finalEdit("a.txt", "top", "TOP"))
	e := u.inEditor()
	e.Open("a.txt")
	turn := e.Done(e.Do("pillion.ask", "shout"))
	e.Done(e.Do("pillion.accept", turn.Proposal))
	e.Type("a.txt", "TOP", "TOP, and mine")
	wantIn(t, e.Ended(e.Do("pillion.rewind", lsptest.Object{"session": turn.Session})).Error, "not rewound")
	wantIn(t, e.Text("a.txt"), "TOP, and mine")
	wantEqual(t, "turns", len(eventsOf[event.TurnStarted](storedEvents(t, e, turn.Session))), 1)
}

func TestARefusedRewindUndoesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	u.model("", finalEdit("a.txt", "top", "TOP"), finalEdit("a.txt", "bottom", "BOTTOM"))
	e := u.inEditor()
	e.Open("a.txt")
	session := e.Done(e.Do("pillion.ask", "one")).Session
	e.Done(e.Do("pillion.accept"))
	e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "prompt": "two"}))
	e.Done(e.Do("pillion.accept"))
	e.Type("a.txt", "TOP", "TOP, and mine")
	wantIn(t, e.Ended(e.Do("pillion.rewind", lsptest.Object{"session": session, "turn": 1})).Error, "not rewound")
	wantIn(t, e.Text("a.txt"), "TOP, and mine", "BOTTOM")
}

func TestARetryThatCannotStartCanBeRetried(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	model := u.model("", finalEdit("a.txt", "top", "TOP"), llmtest.Always(llmtest.Text("ok")))
	e := u.inEditor()
	e.Open("a.txt")
	session := e.Done(e.Do("pillion.ask", "one")).Session
	e.Done(e.Do("pillion.accept"))
	e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "prompt": "two"}))
	wantIn(t, e.Ended(e.Do("pillion.ask", lsptest.Object{"session": session, "retry": true, "role": "typo"})).Error, "no role")
	e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "retry": true}))
	wantIn(t, model.Wait(3).Last().Text, "two")
	wantIn(t, e.Text("a.txt"), "TOP")
}

func TestARetryAsksAgainFromTheSamePlace(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	model := u.model("", finalEdit("a.txt", "top", "TOP"), llmtest.Error(400, "down"), finalEdit("a.txt", "bottom", "BOTTOM"))
	e := u.inEditor()
	e.Open("a.txt")
	at := lsptest.Object{"prompt": "shout", "uri": lsptest.URI(e.Abs("a.txt")), "range": e.Select("a.txt", "bottom")}
	session := e.Done(e.Do("pillion.ask", at)).Session
	e.Ended(e.Do("pillion.ask", lsptest.Object{"session": session, "retry": true}))
	wantEqual(t, "the request", model.Wait(2).Body, model.Wait(1).Body)

	e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "retry": true, "prompt": "yell"}))
	wantEqual(t, "messages", len(model.Wait(3).Messages), 1)
	wantIn(t, model.Wait(3).Last().Text, "selected line 10", "yell")
	e.Done(e.Do("pillion.accept"))
	wantEqual(t, "the file", e.Text("a.txt"), edited(2)["a.txt"])
}

func TestARetryCarriesWhatWasAddedSince(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	model := u.model("", llmtest.Always(llmtest.Text("ok")))
	e := u.inEditor()
	session := e.Done(e.Do("pillion.ask", lsptest.Object{"prompt": "why", "input": "the first log"})).Session
	retry := lsptest.Object{"session": session, "retry": true, "prompt": "how", "input": "the second log", "plan": true}
	wantEqual(t, "planned", e.Done(e.Do("pillion.ask", retry)).Plan, true)
	wantIn(t, model.Wait(2).Last().Text, "how", "the first log", "the second log")
}

func TestWhatARequestAttaches(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"pkg/cut_test.go": "package cutting\n", "x/same.go": "package x\n", "y/same.go": "package y\n",
		"pkg/Dockerfile": "FROM a\n", "pkg/deep/shot.png": whitePNG, "my notes.txt": "noted\n",
		"pkg/設計.md": "designed\n", "資料/a.txt": "",
		"my dir/to do": "listed\n", "it's,ok.txt": "fine\n", "shot (1).png": whitePNG, "copy(1)": "copied\n",
	}
	for prompt, c := range map[string]struct{ attached, sent, warning string }{
		"see @cut_test.go":                 {attached: "[{file pkg/cut_test.go}]", sent: "package cutting"},
		"see @pkg/, please":                {attached: "[{folder pkg/}]", sent: "cut_test.go"},
		"see @Dockerfile":                  {attached: "[{file pkg/Dockerfile}]", sent: "FROM"},
		`see @"my notes.txt"`:              {attached: "[{file my notes.txt}]", sent: "noted"},
		"see @my notes.txt.":               {attached: "[{file my notes.txt}]", sent: "noted"},
		"see @my dir/ and @it's,ok.txt":    {attached: "[{folder my dir/} {file it's,ok.txt}]", sent: "fine"},
		"is @my dir/to do done?":           {attached: "[{file my dir/to do}]", sent: "listed"},
		"see (@copy(1))":                   {attached: "[{file copy(1)}]", sent: "copied"},
		"see @shot (1).png":                {attached: "[{image shot (1).png}]"},
		`url = @"http://localhost:1/a.b";`: {attached: "[]"},
		"see @deep/":                       {attached: "[{folder pkg/deep/}]", sent: "shot.png"},
		"see @shot.png":                    {attached: "[{image shot.png}]"},
		"see @gone.png":                    {attached: "[]", warning: "@gone.png was not attached"},
		"cut_test.go is odd: @cut_test.go": {attached: "[{file pkg/cut_test.go}]"},
		"see @same.go":                     {attached: "[]", warning: "2 files have that name"},
		"see @gone.go":                     {attached: "[]", warning: "@gone.go was not attached"},
		"add an @Override":                 {attached: "[]"},
		"@x/same.goを説明して":                  {attached: "[{file x/same.go}]", sent: "@x/same.goを説明して"},
		"请看@cut_test.go和@y/same.go，谢谢":     {attached: "[{file pkg/cut_test.go} {file y/same.go}]"},
		"@設計.mdと@資料を読んで":                   {attached: "[{file pkg/設計.md} {folder 資料}]", sent: "designed"},
		"（@shot.png）を見て":                   {attached: "[{image shot.png}]"},
		"@diff를 설명해":                       {attached: "[{diff git diff}]"},
		"@pkg/仕様.mdを読んで":                   {attached: "[]", warning: "@pkg/仕様.md was not attached"},
		"田中@example.comに送る":                {attached: "[]"},
		"what is in @diff ?":               {attached: "[{diff git diff}]", sent: "+package changed"},
	} {
		t.Run(prompt, func(t *testing.T) {
			u := newUser(t, files)
			u.other("sh").run("-c", "git init -q && git add pkg x y && git -c user.name=n -c user.email=e@example.org commit -qm m").ok()
			testenv.WriteFiles(t, u.dir, map[string]string{"x/same.go": "package changed\n"})
			model := u.model("", llmtest.Text("ok"))
			events := u.run("ask", "--events", prompt).ok().events()
			wantEqual(t, "attached", fmt.Sprint(eventsOf[event.TurnStarted](events)[0].Attached), c.attached)
			wantIn(t, model.Wait(1).Last().Text, c.sent)
			warnings := eventsOf[event.Warning](events)
			wantIn(t, fmt.Sprint(warnings), c.warning)
			wantEqual(t, "warned", len(warnings) > 0, c.warning != "")
		})
	}
}

func TestACursorIsNoSelection(t *testing.T) {
	t.Parallel()
	for _, profile := range lsptest.Profiles() {
		u := newUser(t, twoFiles)
		model := u.model("", llmtest.Text("ok"))
		e := lsptest.Launch(t, profile, u.command("lsp"), lsptest.Options{Folders: []string{u.dir}})
		e.Open("a.txt")
		e.Done(e.Do("pillion.ask", lsptest.Object{"prompt": "x", "uri": lsptest.URI(e.Abs("a.txt")), "range": e.Cursor("a.txt", "bottom")}))
		wantIn(t, model.Wait(1).Last().Text, "cursor is on line 10")
	}
}

func TestAnExampleDoesNotReplaceTheSelection(t *testing.T) {
	t.Parallel()
	const function = "def mean(xs):\n    return sum(xs) / len(xs)\n"
	for _, c := range []struct {
		prompt, answer string
		proposes       bool
	}{
		{"give me an example of calling this", "Like so:\n```python\nprint(mean([1, 2]))\n```", false},
		{"usage please", "```python\nmean([1, 2])\n```", false},
		{"the same in Go", "Sure:\n```go\nfunc Average(values []float64) (total float64)\n```", false},
		{"return 0 for none", "```python\ndef mean(xs):\n    return sum(xs) / len(xs) if xs else 0\n```", true},
	} {
		u := newUser(t, map[string]string{"m.py": function})
		u.model("diagnostics: off", llmtest.Text(c.answer))
		e := u.inEditor()
		e.Open("m.py")
		at := lsptest.Object{"prompt": c.prompt, "uri": lsptest.URI(e.Abs("m.py")), "range": e.Select("m.py", function)}
		wantEqual(t, c.prompt, e.Done(e.Do("pillion.ask", at)).Proposal != "", c.proposes)
	}
}

func TestAnExampleOfALaterFunctionDoesNotReplaceTheSelection(t *testing.T) {
	t.Parallel()
	const functions = "def low(xs):\n    return min(xs)\n\ndef high(xs):\n    return max(xs)\n"
	u := newUser(t, map[string]string{"m.py": functions})
	u.model("", llmtest.Text("```python\nhigh([1, 2])\n```"))
	e := u.inEditor()
	e.Open("m.py")
	at := lsptest.Object{"prompt": "usage please", "uri": lsptest.URI(e.Abs("m.py")), "range": e.Select("m.py", functions)}
	wantEqual(t, "the proposal", e.Done(e.Do("pillion.ask", at)).Proposal, "")
}

func TestTheLastSessionIsThisProjects(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	model := u.model("", llmtest.Always(llmtest.Text("ok")))
	elsewhere, fresh := *u, *u
	elsewhere.dir, fresh.dir = testenv.TempDir(t), testenv.TempDir(t)
	u.run("ask", "apples").ok()
	elsewhere.run("ask", "pears").ok()
	u.run("ask", "--continue-last", "ripe").ok()
	wantIn(t, model.Wait(3).Body, "apples")
	wantNotIn(t, model.Wait(3).Body, "pears")
	fresh.run("ask", "--continue-last", "ripe").exits(1, "no saved session")
}

func TestAnAnswerThatMustBeJSONIs(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.model("", llmtest.Text("Sure thing."), llmtest.Text(`{"a":1}`), llmtest.Text("Sure."), llmtest.Text(`{"a":`))
	wantEqual(t, "stdout", u.run("ask", "-f=json", "x").ok().stdout, `{"a":1}`+"\n")
	u.run("ask", "-f=json", "x").exits(1, "not valid JSON")
}

func TestATurnThatEndsOnAnEditStillAnswersInJSON(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	u.model("", finalEdit("a.txt", "top", "TOP"), llmtest.Text(`{"edited":1}`), finalEdit("a.txt", "bottom", "BOTTOM"), llmtest.Text("Sure."))
	answered := u.run("ask", "-N", "-f=json", "x").ok("1 file: Done")
	wantEqual(t, "stdout", answered.stdout, `{"edited":1}`+"\n")
	wantNotIn(t, answered.stderr, "warning")
	u.run("ask", "-N", "-f=json", "x").exits(1, "not valid JSON", "The edits so far are kept")
	u.wantTree(edited(1))
}

func TestAFailedCommandIsShownAsOne(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	failing := shellCall("echo "+strings.Repeat("long ", 60)+"; exit 3", false)
	done := llmtest.Text("It failed.")
	u.model("review-mode: never", failing, done, failing, done)
	said := u.run("ask", "x").ok("✗", "exit 3").stderr
	wantNotIn(t, said, "✓")
	ended := eventsOf[event.ToolEnded](u.run("ask", "--events", "x").ok().events())[0]
	if !ended.Failed || ended.ExitCode == nil || *ended.ExitCode != 3 {
		t.Errorf("%+v", ended)
	}
}

func TestASummaryThatSaysMoreThanAHeadlineIsShownWhole(t *testing.T) {
	t.Parallel()
	long := "Shout" + strings.Repeat(" loudly", 20) + ", but only in a.txt"
	for name, c := range map[string]struct{ summary, answer string }{
		"a short line": {"Shout", ""},
		"a long line":  {long, long},
		"two lines":    {"Shout\nb.txt still whispers", "Shout\nb.txt still whispers"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, twoFiles)
			u.model("", llmtest.Calls(replaceCall("a.txt", "top", "TOP", c.summary)))
			shown := ""
			for _, text := range eventsOf[event.Text](u.run("ask", "--events", "--propose", "shout").ok().events()) {
				shown += text.Text
			}
			wantEqual(t, "the answer", shown, c.answer)
		})
	}
}
