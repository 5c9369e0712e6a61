package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

func TestSessionsAreContinuedByIDTitleOrRecency(t *testing.T) {
	u := newUser(t, nil)
	server := u.model("", llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply { return llmtest.Text("re " + r.Last().Text) })))
	var apples struct{ Session string }
	u.run("ask", "--json", "apples").ok().decode(&apples)
	u.run("ask", "pears").ok()
	for i, c := range []struct {
		args    []string
		history string
	}{
		{[]string{"-c", "ripe"}, "pears,re pears,ripe"},
		{[]string{"-C", apples.Session[:6], "green"}, "apples,re apples,green"},
		{[]string{"--continue", "ripe", "--no-save", "unsaved"}, "pears,re pears,ripe,re ripe,unsaved"},
		{[]string{"--continue-last", "sour"}, "apples,re apples,green,re green,sour"},
		{[]string{"-n", "secret"}, "secret"},
	} {
		u.run(append([]string{"ask"}, c.args...)...).ok()
		var texts []string
		for _, m := range server.Wait(i + 3).Messages {
			texts = append(texts, m.Text)
		}
		if got := strings.Join(texts, ","); got != c.history {
			t.Errorf("%v sent %s", c.args, got)
		}
	}

	list := u.run("ask", "--list-sessions").ok().stdout
	if !strings.HasPrefix(list, apples.Session[:7]+"\tsour\t") || strings.Count(list, "\n") != 2 {
		t.Errorf("the list:\n%s", list)
	}
	wantIn(t, u.run("session", "show", "ripe").ok().stdout, "## You\n\npears", "re ripe")
	u.run("session", "delete", "sour").ok()
	for name, content := range tree(t, filepath.Join(u.home, ".local")) {
		wantNotIn(t, name+content, "apples", "secret", "unsaved", llmtest.Key)
	}
}

func TestASessionMovesBetweenEditorAndTerminal(t *testing.T) {
	u := newUser(t, nil)
	server := u.model("", llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply { return llmtest.Text("re " + r.Last().Text) })))
	e := lsptest.Launch(t, lsptest.Helix(), u.command("lsp"), lsptest.Options{Folders: []string{u.dir}})
	begun := e.Done(e.Do("pillion.ask", "apples"))
	u.run("ask", "--continue-last", "pears").ok()
	e.Done(e.Do("pillion.ask", map[string]string{"prompt": "plums", "session": begun.Session}))
	wantIn(t, server.Wait(2).Body, "re apples")
	wantIn(t, server.Wait(3).Body, "re apples", "re pears", "plums")
}

func TestAFailedRunIsSavedWithItsReasoning(t *testing.T) {
	for _, protocol := range []llm.Protocol{llm.Anthropic, llm.Gemini, llm.Responses} {
		u := newUser(t, twoFiles)
		read := llmtest.Calls(llmtest.Call("fs_read_file", map[string]string{"path": "a.txt"})).WithReasoning("hmm")
		server := llmtest.New(t, read, llmtest.Error(400, "down"), llmtest.Text("ok"))
		u.configure(server.ConfigFor(protocol))
		u.run("ask", "x").exits(1, "down")
		u.run("ask", "-c", "again").ok()
		wantIn(t, server.Wait(3).Body, llmtest.Signature, "bottom")
	}
}
