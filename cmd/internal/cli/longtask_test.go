package cli

import (
	"fmt"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/agent/event"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

func TestACallThatIsWrittenAsTextRuns(t *testing.T) {
	t.Parallel()
	const call = `{"name":"fs_write_file","arguments":{"path":"n.txt","content":"hi\n","final":"Add"}}`
	for name, replies := range map[string][]llmtest.Reply{
		"bare":   {llmtest.Text(call[:9], call[9:])},
		"fenced": {llmtest.Text("I will write it.\n```json\n" + call + "\n```")},
		"tagged": {llmtest.Text("<tool_call>\n" + call + "\n</tool_call>")},
		"as Qwen writes": {llmtest.Text("<tool_call>\n<function=fs_write_file>\n<parameter=path>\nn.txt\n</parameter>\n" +
			"<parameter=content>\nhi\n\n</parameter>\n<parameter=final>\nAdd\n</parameter>\n</function>\n</tool_call>")},
		"amid prose at first": {llmtest.Text("```json\n" + call + "\n```\nThis adds it."), llmtest.Text(call)},
		"by other names":      {toolCall("Write", "file_path", "n.txt", "content", "hi\n", "description", "Adds it"), llmtest.Text("Done.")},
		"malformed at first":  {llmtest.Text("<tool_call>" + call[:40] + "</tool_call>"), llmtest.Text(call)},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, nil)
			u.model("review-mode: never", replies...)
			answer := u.run("ask", "x").ok().stdout
			if !strings.Contains(name, "prose") {
				wantNotIn(t, answer, "fs_write_file")
			}
			u.wantTree(map[string]string{"n.txt": "hi\n"})
		})
	}
}

func TestALoopIsCaughtByItsRepetition(t *testing.T) {
	t.Parallel()
	for name, files := range map[string][]string{"one call": {"a.txt"}, "two by turns": {"a.txt", "b.txt"}} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, twoFiles)
			model := u.model("", llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
				return toolCall("fs_read_file", "path", files[len(r.Messages)/2%len(files)])
			})))
			u.run("ask", "x").exits(1, "same call")
			wantIn(t, model.Wait(len(files)+2).Last().Text, "same call before")
			if n := len(model.Requests()); n > len(files)+4 {
				t.Errorf("%d requests", n)
			}
		})
	}
}

func TestACallThatStaysTextFailsTheTurn(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.model("", llmtest.Always(llmtest.Text("<fs_write_file>\n<path>n.txt</path>\n</fs_write_file>")))
	u.run("ask", "x").exits(1, "written as text")
}

func TestALoopThatFillsTheWindowIsCaught(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"big.txt": strings.Repeat("a line of the file\n", 900)})
	model := u.model("max-input-chars: 32000", llmtest.Always(toolCall("fs_read_file", "path", "big.txt")))
	u.run("ask", "x").exits(1, "same call")
	if n := len(model.Requests()); n > 8 {
		t.Errorf("%d requests", n)
	}
}

func TestLookingAgainAfterAnEditIsNoLoop(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoFiles)
	search := toolCall("fs_search", "query", "TODO")
	model := u.model("", search, toolCall("fs_write_file", "path", "n.txt", "content", "x"), search, llmtest.Text("Done."))
	u.run("ask", "--propose", "x").ok()
	wantNotIn(t, model.Wait(4).Body, "same call before")
}

func TestOnlyAChangeToTheSameFileMakesUpForAFailedEdit(t *testing.T) {
	t.Parallel()
	write := func(path string) llmtest.Reply { return toolCall("fs_write_file", "path", path, "content", "new\n") }
	for name, c := range map[string]struct {
		next    llmtest.Reply
		makesUp bool
	}{
		"a command that changes nothing":      {runs("cat a.txt"), false},
		"a command that changes another file": {runs("cp a.txt copy.txt"), false},
		"a name that ends the same":           {write("data.txt"), false},
		"the same name in another folder":     {write("sub/a.txt"), false},
		"a command that does not name it":     {runs("for f in a.*; do echo more >> $f; done"), true},
		"another spelling":                    {toolCall("fs_replace", "path", "./a.txt", "old_text", "one", "new_text", "1"), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, map[string]string{"a.txt": "one\n"})
			miss := toolCall("fs_replace", "path", "a.txt", "old_text", "absent", "new_text", "x")
			model := u.model("review-mode: never", miss, c.next, llmtest.Always(llmtest.Text("Done.")))
			result := u.run("ask", "x").ok()
			if c.makesUp {
				wantNotIn(t, result.stderr, "edit of a.txt failed")
				return
			}
			wantIn(t, result.stderr, "edit of a.txt failed")
			wantIn(t, model.Wait(4).Last().Text, "has not been made again")
		})
	}
}

// writer is a model that writes a new file of 3 KB in every round, and sums up when it is asked to.
func writer(summary llmtest.Reply) llmtest.Reply {
	written := 0
	return llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		switch last := r.Last().Text; {
		case strings.Contains(last, "Write your notes now"):
			return summary
		case strings.Contains(last, "no rounds left"):
			return llmtest.Text("Most are written.")
		case strings.HasSuffix(last, "go on"):
			return llmtest.Text("Going on.")
		}
		written++
		content := strings.Repeat(fmt.Sprintf("line of part %d\n", written), 200)
		calls := []llm.Call{llmtest.Call("fs_write_file", map[string]string{"path": fmt.Sprintf("part%d.txt", written), "content": content})}
		if written == 1 {
			calls = append(calls, llmtest.Call("todo_write", `{"items":[{"text":"write the index last","state":"pending"}]}`))
		}
		return llmtest.Calls(calls...)
	}))
}

func TestALongTaskSurvivesItsWindowAndItsRounds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		summary llmtest.Reply
		notes   string
	}{
		"summed up":             {llmtest.Text("Parts are numbered."), "Parts are numbered."},
		"when summing up fails": {llmtest.Error(400, "no"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, nil)
			model := u.model("max-tool-rounds: 30\nmax-input-chars: 40000", writer(c.summary))
			events := u.run("ask", "--events", "--propose", "Write forty parts, and never use tabs.").exits(1, "30 rounds").events()
			wantEqual(t, "the end", eventsOf[event.TurnEnded](events)[0].End, event.AtLimit)
			wantIn(t, fmt.Sprint(eventsOf[event.Text](events)), "Most are written.")
			wantIn(t, fmt.Sprint(eventsOf[event.Todos](events)), "write the index last")

			u.run("ask", "--continue-last", "--propose", "go on").ok()
			requests := model.Requests()
			last := requests[len(requests)-1]
			wantIn(t, last.Body, "never use tabs", "write the index last", "part1.txt", "part30.txt", c.notes)
			wantIn(t, fmt.Sprint(requests), "Only 5 rounds")
			wantEqual(t, "the system prompt", last.System, requests[0].System)
			if len(last.Body) > 48000 {
				t.Errorf("the last request has %d bytes", len(last.Body))
			}
		})
	}
}

func TestInstructionsAreSentFromWhereTheyLie(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{
		".git/HEAD": "ref: refs/heads/main\n", "CLAUDE.md": "top rule",
		"apps/AGENTS.md": "apps rule", "apps/CLAUDE.md": "shadowed rule",
		"apps/web/AGENTS.md": "\n", "apps/web/CLAUDE.md": "web rule",
		"apps/web/cart.js": "one\n", "apps/api/main.txt": "two\n",
	})
	testenv.WriteFiles(t, u.home, map[string]string{".config/pillion/AGENTS.md": "own rule"})
	read := toolCall("fs_read_file", "path", "apps/web/cart.js")
	ok := llmtest.Text("ok")
	model := u.model("", ok, ok, read, toolCall("fs_read_file", "path", "apps/web"), ok)

	u.in("apps/api").run("ask", "x").ok()
	wantIn(t, model.Wait(1).System, "own rule", "top rule", "apps rule")
	wantNotIn(t, model.Wait(1).Body, "shadowed rule", "web rule")

	u.run("ask", "tidy apps/web/cart.js").ok()
	wantIn(t, model.Wait(2).Body, "top rule", "apps rule", "web rule")

	u.run("ask", "x").ok()
	wantNotIn(t, model.Wait(3).Body, "web rule")
	wantIn(t, model.Wait(4).Body, "web rule")
	wantEqual(t, "copies", strings.Count(model.Wait(5).Body, "web rule"), 1)
}

func TestTheFirstRequestOrientsTheModel(t *testing.T) {
	t.Parallel()
	files := map[string]string{"backend/main.txt": ""}
	for i := range 300 {
		files[fmt.Sprintf("some-long-file-name-%d.txt", i)] = ""
	}
	u := newUser(t, files)
	u.other("git").run("init", "-q", "-b", "topic").ok()
	model := u.model("", llmtest.Always(llmtest.Text("ok")))
	u.run("ask", "--check", "npx vitest run", "x").ok()
	wantIn(t, model.Wait(1).System, "backend/", "topic", "?? backend/", "npx vitest run", "by itself")

	empty := *u
	empty.dir = testenv.TempDir(t)
	empty.run("ask", "x").ok()
	if more := len(model.Wait(1).Body) - len(model.Wait(2).Body); more > 1500 {
		t.Errorf("%d bytes are about the project", more)
	}
}

func TestLookingAtARepositoryRunsNoneOfItsPrograms(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"a.txt": "old\n", ".gitattributes": "*.txt filter=x=y diff=x\n"})
	u.other("sh").run("-ec", `git init -q; git add a.txt; git -c user.name=n -c user.email=e@example.org commit -qm m
		for key in filter.x=y.clean diff.x.textconv diff.external core.fsmonitor; do git config "$key" 'touch ran; cat'; done
		git config filter.x=y.required true; echo new >a.txt`).ok()
	model := u.model("", llmtest.Text("ok"))
	u.run("ask", "explain @diff").ok()
	wantIn(t, model.Wait(1).Body, " M a.txt", "+new")
	wantEqual(t, "files", len(tree(t, u.dir)), 2)
}
