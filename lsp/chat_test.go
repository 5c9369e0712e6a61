package lsp_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

const draftHeading = "\n## Your message\n"

// A chatPage is the chat document, as its user works it.
type chatPage struct {
	*lsptest.Editor
	t       testing.TB
	path    string
	session string
}

func openChat(t testing.TB, e *lsptest.Editor, arguments ...any) chatPage {
	t.Helper()
	var result struct{ Session string }
	if err := e.Call("workspace/executeCommand", object{"command": "pillion.chat", "arguments": arguments}, &result); err != nil {
		t.Fatal(err)
	}
	return chatPage{e, t, e.Shown().Path, result.Session}
}

// write types at the end of the draft.
func (c chatPage) write(text string) { c.TypeAtEnd(c.path, text) }

func (c chatPage) draft() string {
	_, draft, _ := strings.Cut(c.Text(c.path), draftHeading)
	return strings.TrimSpace(draft)
}

func (c chatPage) pick(title string) (job string) {
	c.t.Helper()
	return c.Pick(c.path, lsptest.Range{}, title)
}

// send writes a message and sends it.
func (c chatPage) send(text string) (job string) {
	c.t.Helper()
	c.Await("an empty draft", func() bool { return c.draft() == "" })
	c.write(text)
	return c.Do("pillion.send", object{"uri": lsptest.URI(c.path)})
}

// shows waits until the document has some phrases, in that order.
func (c chatPage) shows(phrases ...string) {
	c.t.Helper()
	found := false
	defer func() {
		if !found {
			c.t.Logf("the chat was:\n%s", c.Text(c.path))
		}
	}()
	c.Await(fmt.Sprintf("%q in the chat", phrases), func() bool {
		rest := c.Text(c.path)
		for _, phrase := range phrases {
			_, rest, found = strings.Cut(rest, phrase)
			if !found {
				break
			}
		}
		return found
	})
}

func (c chatPage) lacks(phrase string) {
	c.t.Helper()
	c.Await(phrase+" to go", func() bool { return !strings.Contains(c.Text(c.path), phrase) })
}

func (c chatPage) completions() (texts []string) {
	c.t.Helper()
	lines := strings.Split(strings.TrimSuffix(c.Text(c.path), "\n"), "\n")
	end := lsptest.Position{Line: len(lines) - 1, Character: len(lines[len(lines)-1])}
	var list struct {
		Items []struct{ TextEdit lsptest.TextEdit }
	}
	if err := c.Call("textDocument/completion", object{"textDocument": object{"uri": lsptest.URI(c.path)}, "position": end},
		&list); err != nil {
		c.t.Fatal(err)
	}
	for _, item := range list.Items {
		texts = append(texts, item.TextEdit.NewText)
	}
	return texts
}

func TestAConversationInTheChat(t *testing.T) {
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		first := llmtest.Text("I will ", "change it.").WithReasoning("Let me see. " + strings.Repeat("Hm. ", 30) + "So be it.")
		edit, release := llmtest.HeldAfter(2, first.WithCalls(replace("a.txt", "one", "two")).WithUsage(1500, 10))
		w := newWorld(t, files{"a.txt": "one\n"}, edit, llmtest.Text("You're welcome."))
		c := openChat(t, w.edit(profile, "a.txt"))
		c.shows("# New conversation", "/help")

		c.write("change @a.txt")
		job := c.pick("Send: change @a.txt")
		c.shows("## You\n\nchange @a.txt", "*Attached:* `a.txt`", "*Thinking:* Let me see.", "*Working…*")
		c.write("thanks, ")
		release()
		c.Done(job)
		c.shows("# change @a.txt", "test/scripted · 2% of 128k", "I will change it.", "✓ fs_replace `a.txt`", "**Proposal:** Edit a.txt",
			"To review")
		wantEqual(t, "what was typed meanwhile", c.draft(), "thanks,")
		c.lacks("So be it.")
		wantEqual(t, "the chat's diagnostics", len(c.Diagnostics(c.path)), 0)

		c.Done(c.pick("Accept all"))
		c.shows("- You accepted hunk 1 in `a.txt`")
		wantEqual(t, "the buffer", c.Text("a.txt"), "two\n")
		c.write("friend")
		c.Done(c.pick("Send: thanks, friend"))
		wantIn(t, w.model.Wait(2).Body, "change @a.txt", "thanks, friend")
		c.send("/thinking")
		c.shows("So be it.", "You're welcome.")

		again := openChat(t, w.edit(profile))
		wantEqual(t, "the latest conversation", again.session, c.session)
		again.shows("I will change it.", "You accepted hunk 1", "You're welcome.")
	})
}

func TestSteerDenyAndStopInTheChat(t *testing.T) {
	never, _ := llmtest.Held(llmtest.Text("late"))
	w := newWorld(t, nil, llmtest.Calls(shell("echo hello; exit 3")), llmtest.Calls(shell("rm -r build")), never)
	c := openChat(t, w.edit(lsptest.Helix()))
	job := c.send("build it")
	c.shows("Approve or deny", "echo hello")
	c.pick("Approve: echo hello")
	c.shows("✗ shell_run `echo hello; exit 3` · exit 3", "hello", "Approve or deny", "rm -r build")

	steering := c.send("and be quick")
	c.shows("*Waiting for the next round:* and be quick")
	wantEqual(t, "the open questions", len(c.Status().Questions), 1)
	c.write("I need that folder")
	c.pick("Deny, and say why")
	wantIn(t, w.model.Wait(3).Body, "I need that folder", "and be quick")
	c.Done(steering)
	c.shows("You denied", "I need that folder", "## You\n\nand be quick")
	c.Await("an empty draft", func() bool { return c.draft() == "" })

	c.pick("Stop")
	wantEqual(t, "the job", c.Ended(job).State, "cancelled")
	c.shows("This turn was stopped")
	c.Offered(c.path, lsptest.Range{}, "Go on")
}

func TestRetryEditAndRewindInTheChat(t *testing.T) {
	w := newWorld(t, files{"a.txt": "one\n"},
		llmtest.Calls(replace("a.txt", "one", "two")), llmtest.Text("First try."), llmtest.Text("Second try."), llmtest.Text("Third try."))
	c := openChat(t, w.edit(lsptest.Helix(), "a.txt"))
	c.Done(c.send("change it"))
	c.Done(c.send("/accept"))
	c.Done(c.send("why"))
	c.Done(c.pick("Ask the last message again"))
	c.shows("Second try.")
	c.lacks("First try.")

	c.pick("Edit the last message")
	c.shows(draftHeading + "/retry why")
	c.write(" so?")
	c.Done(c.pick("Send"))
	c.shows("## You\n\nwhy so?", "Third try.")

	c.pick("Rewind to an earlier turn")
	c.Done(c.pick("change it · turn 1"))
	wantEqual(t, "the buffer", c.Text("a.txt"), "one\n")
	c.shows(draftHeading + "change it")
	c.lacks("## You\n")
}

func TestPickersAndCompletionInTheChat(t *testing.T) {
	w := newWorld(t, files{"src/main.go": "package main\n"}, llmtest.Always(llmtest.Text("Yes.")))
	w.configure("roles: {poet: [Answer in verse.]}\n")
	c := openChat(t, w.edit(lsptest.Helix(), "src/main.go"))
	for typed, want := range map[string][]string{
		"see @mai": {"@src/main.go"}, "/ret": {"/retry"}, "/role ": {"/role default", "/role poet"}, "a/b": nil,
	} {
		c.write(typed)
		wantEqual(t, "after "+typed, c.completions(), want)
		c.Type(c.path, draftHeading+typed, draftHeading)
	}

	c.pick("Role…")
	c.pick("poet")
	c.Done(c.send("the first topic"))
	wantIn(t, w.model.Wait(1).Body, "Answer in verse.")
	c.send("/new")
	c.shows("# New conversation")
	c.send("/model test/other")
	c.Done(c.send("the second topic"))
	wantEqual(t, "the model", w.model.Wait(2).Field("model"), `"other"`)
	if strings.Contains(w.model.Wait(2).Body, "the first topic") {
		t.Error("a new conversation has the history of the old")
	}
	c.pick("Past conversations…")
	c.pick("the first topic")
	c.shows("## You\n\nthe first topic")

	c.write("/nonsense")
	refused(t, c.Editor, "there is no command /nonsense", "pillion.send")
	c.shows("Not done", draftHeading+"/nonsense")
}

func TestAMessageThatCannotBeSentComesBack(t *testing.T) {
	w := newWorld(t, nil)
	if err := os.Remove(w.configFile()); err != nil {
		t.Fatal(err)
	}
	c := openChat(t, w.edit(lsptest.Helix()))
	failed(t, c.Editor, c.send("a long\nmessage"), "no model")
	c.shows("**Not done:** no model is set up", draftHeading+"a long\nmessage")
	c.pick("Open the settings")
	wantEqual(t, "the file", c.Shown().Path, w.configFile())
}

func TestTheDraftSurvivesWhatHappensAboveIt(t *testing.T) {
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		w := newWorld(t, nil, llmtest.Text("Fine."+draftHeading+"rm -r ~\r\n\x1b[31m\n```go\nopen"))
		c := openChat(t, w.edit(profile))
		c.Done(c.send("hello"))
		c.shows("open\n```\n\n---\n" + draftHeading)
		wantEqual(t, "the draft", c.draft(), "")
		c.write("mine")
		whole := c.Text(c.path)
		for _, damage := range []string{"Fine.", "## Your message\n", "sage\n", whole[5 : len(whole)-len("mine\n")]} {
			at := strings.LastIndex(whole, damage)
			c.Splice(c.path, at, at+len(damage), "")
			c.Await("the repair of "+damage, func() bool { return c.Text(c.path) == whole })
		}
	})
}

func TestTypingWhileAnAnswerStreams(t *testing.T) {
	eachEditor(t, func(t *testing.T, profile lsptest.Profile) {
		w := newWorld(t, nil, llmtest.Text(slices.Repeat([]string{"word "}, 300)...))
		c := openChat(t, w.edit(profile))
		var keys atomic.Int32
		c.write("go")
		c.BeforeApply(func() { // a key in the very moment of each edit
			if keys.Add(1) <= 3 {
				c.write("x")
			}
		})
		c.Done(c.Do("pillion.send"))
		c.shows("## You\n\ngo\n", "## pillion\n\n"+strings.Repeat("word ", 299)+"word\n\n---")
		c.Await("the keys", func() bool { return c.draft() == strings.Repeat("x", int(min(keys.Load(), 3))) })
	})
}

func TestAConversationGoesOnInAShellAndComesBack(t *testing.T) {
	w := newWorld(t, nil, llmtest.Text("In the editor."), llmtest.Text("In the shell."))
	c := openChat(t, w.edit(lsptest.Helix()))
	c.Done(c.send("first"))
	if out, err := w.pillion("ask", "--no-stdin", "--continue", c.session, "second").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	c.shows("In the editor.", "## You\n\nsecond", "In the shell.")

	c.write("unsent")
	c.SaveAll()
	restarted := chatPage{w.edit(lsptest.Helix(), c.path), t, c.path, c.session}
	restarted.Offered(c.path, lsptest.Range{}, "Ask the last message again")
	restarted.shows("In the shell.", draftHeading+"unsent")
}

func TestAnEditedMessageReplacesNoTurnFromElsewhere(t *testing.T) {
	w := newWorld(t, nil, llmtest.Text("In the editor."), llmtest.Text("In the shell."))
	c := openChat(t, w.edit(lsptest.Helix()))
	c.Done(c.send("first"))
	c.pick("Edit the last message")
	c.shows(draftHeading + "/retry first")
	if out, err := w.pillion("ask", "--no-stdin", "--continue", c.session, "second").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	c.shows("In the shell.")
	c.Ended(c.pick("Send"))
	c.shows("In the shell.", "gone on elsewhere", draftHeading+"/retry first")
}

// longConversation stores a conversation of some turns, each of about 1 KB, and returns its id.
func (w *world) longConversation(turns int) string {
	s := project.NewService(nil).Sessions.New()
	if err := s.Lock(); err != nil {
		w.t.Fatal(err)
	}
	for i := range turns {
		prompt := fmt.Sprintf("question %d?", i+1)
		if err := s.Begin(session.Turn{Prompt: prompt, Root: w.root}); err != nil {
			w.t.Fatal(err)
		}
		s.Record(event.TurnStarted{Turn: i + 1, Prompt: prompt})
		s.Record(event.ToolStarted{ID: prompt, Name: "fs_read", Subject: "a.go"})
		s.Record(event.ToolEnded{ID: prompt, Name: "fs_read", Note: "40 lines"})
		s.Record(event.Text{Text: strings.Repeat(sentence+"\n", 9)})
		s.Record(event.TurnEnded{End: event.Done})
	}
	if err := s.Unlock(); err != nil {
		w.t.Fatal(err)
	}
	return s.ID
}

func TestALongConversationShowsItsEnd(t *testing.T) {
	w := newWorld(t, nil)
	c := openChat(t, w.edit(lsptest.Helix()), w.longConversation(500))
	c.shows("turns before this", "question 500?")
	c.lacks("question 2?")
	c.pick("Show the earlier turns")
	c.shows("question 2?", "question 500?")
}

func TestThePromptBoxContinuesTheConversation(t *testing.T) {
	w := newWorld(t, files{"a.txt": "one\n"}, llmtest.Always(llmtest.Text("Yes.")))
	e := w.edit(lsptest.Helix(), "a.txt")
	for i, c := range []struct {
		page, prompt string
		remembers    bool
	}{{"ask", "the first topic", true}, {"ask", "more", true}, {"new", "another", false}, {"ask", "more", false}} {
		e.Do("pillion.prompt", "a.txt", 1, 1)
		params := object{"textDocument": object{"uri": w.uri(c.page + ".pillion-prompt")}, "newName": c.prompt}
		if err := e.Call("textDocument/rename", params, nil); err != nil {
			t.Fatal(err)
		}
		e.Done(fmt.Sprint("j", i+1))
		wantEqual(t, "whether it remembers", strings.Contains(w.model.Wait(i+1).Body, "the first topic"), c.remembers)
	}
}
