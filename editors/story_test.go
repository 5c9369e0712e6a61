//go:build unix

package editors_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
)

// An editor is a real one, worked through its own keys and widgets. It starts
// with client.go open, and each method leaves the cursor in that file.
type editor interface {
	search(query string)
	describe(image string)
	// seesAnswer waits for text in the latest answer.
	seesAnswer(text string)
	ask(prompt string)
	// approve waits for the question about a command, and says yes.
	approve(command string)
	// appendToFirstLine types text at the end of client.go's first line.
	appendToFirstLine(text string)
	// seesProposal waits for a proposal of that many pending hunks.
	seesProposal(hunks int)
	// decide accepts or rejects the hunk of client.go that replaces old, and
	// waits until only left hunks are pending.
	decide(verb, old string, left int)
	acceptAll()
	// undo takes back the last accept, after which that many hunks are pending.
	undo(pending int)
	save()
}

// tellStory sets an editor up with `pillion setup` in a fresh home, and uses
// every part of pillion through it.
func tellStory(w *world, name string, open func() editor) {
	t := w.t
	model := llmtest.New(t)
	config := model.Config() + fmt.Sprintf("check: test -s retry.go\nvision: {provider: %s}\n", llmtest.API)
	w.writeHome(".config/pillion/config.yml", config)
	w.env = append(w.env, "PILLION_SEARCH_ENGINES=tavily", "TAVILY_API_KEY=tavily-key", "TAVILY_BASE_URL="+searchServer(t))
	wantIn(t, w.pillion("setup", name), "then press")
	before := w.files()
	e := open()

	t.Log("a search")
	e.search("retry backoff")
	e.seesAnswer("Backoff with jitter")

	t.Log("an image")
	model.Add(llmtest.Text(visiontest.Answer))
	e.describe("login.png")
	e.seesAnswer("A login form.")

	t.Log("an agent edit, with a command approved and typing meanwhile")
	const command = "sh count.sh"
	edits, release := llmtest.Held(llmtest.Calls(
		llmtest.Call("fs_write_file", map[string]any{"path": "retry.go", "content": retryGo}),
		llmtest.Call("fs_apply_patch", map[string]any{"patch": "*** Begin Patch\n*** Delete File: legacy.go\n" +
			"*** Update File: todo.txt\n*** Move to: docs/todo.txt\n*** End Patch\n"}),
		replace("client.go", getEdit),
		replace("notes.md", notesEdit),
		lastReplace("client.go", attemptsEdit, "Retry failed requests"),
	))
	model.Add(llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": command, "network": true})), edits)
	e.ask("add retries")
	e.approve(command)
	wantIn(t, model.Wait(3).Body, "lines: 14")
	e.appendToFirstLine(" " + typed)
	release()
	e.seesProposal(6)
	want := edited(before, "client.go", typing)
	w.saved(e.save, want)

	t.Log("a partial accept")
	e.decide("accept", "return http.Get(url)", 5)
	e.decide("reject", "const Attempts = 1", 4)
	partial := edited(want, "client.go", getEdit)
	w.saved(e.save, partial)

	t.Log("the rest: a file created, one changed, one moved and one deleted")
	e.acceptAll()
	whole := edited(partial, "notes.md", notesEdit)
	maps.Copy(whole, map[string]string{"retry.go": retryGo, "docs/todo.txt": before["todo.txt"]})
	delete(whole, "legacy.go")
	delete(whole, "todo.txt")
	w.saved(e.save, whole)

	t.Log("an undo")
	e.undo(4)
	w.saved(e.save, partial)

	t.Log("a config reload")
	second := llmtest.New(t, llmtest.Always(llmtest.Text("The second ", "model answers.")))
	model.Add(llmtest.Always(llmtest.Text("The first model answers.")))
	w.writeHome(".config/pillion/config.yml", second.Config())
	w.await("a request to the new model", func() bool {
		// The old model answers until the server has noticed the save.
		asked := len(model.Requests())
		e.ask("who answers")
		w.await("a request", func() bool { return len(model.Requests())+len(second.Requests()) > asked })
		if len(second.Requests()) == 0 {
			e.seesAnswer("The first model answers.")
		}
		return len(second.Requests()) > 0
	})
	e.seesAnswer("The second model answers.")
}

func storyProject() map[string]string {
	files := project()
	files["login.png"] = string(visiontest.PNG(visiontest.Screenshot(320, 200, "Sign in")))
	files["count.sh"] = "echo lines: $(wc -l <client.go)\n"
	return files
}

// searchServer answers as Tavily does.
func searchServer(t testing.TB) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results": [{"title": "Backoff with jitter", "url": "https://example.com/backoff", "content": "Spread retries out."}]}`)
	}))
	t.Cleanup(server.Close)
	return server.URL
}
