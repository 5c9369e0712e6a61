package cli

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/agent/event"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

// An everydayTask is a scripted model's way through one common request, under the default settings.
type everydayTask struct {
	needs     []string
	files     map[string]string
	prompt    string
	path      string // the file that the user is in
	selection string
	web       bool
	script    func(*user) [][]llm.Call // the calls of each reply; a reply with none is an answer
	questions int
	result    string // in the proposal
}

func scripted(replies ...[]llm.Call) func(*user) [][]llm.Call {
	return func(*user) [][]llm.Call { return replies }
}

func callOf(name string, args lsptest.Object) []llm.Call { return []llm.Call{llmtest.Call(name, args)} }

var wrongSum = map[string]string{
	"go.mod":       calcModule["go.mod"],
	"calc.go":      "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
	"calc_test.go": calcModule["calc_test.go"],
}

var everydayTasks = map[string]everydayTask{
	"a selection edit": {
		needs: []string{"gopls"}, files: sumModule, prompt: "swap the operands", path: "lib/lib.go", selection: "a + b",
		script: scripted([]llm.Call{replaceCall("lib/lib.go", "a + b", "b + a", "Swap them")}),
		result: "b + a",
	},
	"a rename": {
		needs: []string{"gopls"}, files: sumModule, prompt: "call this Sum", path: "lib/lib.go", selection: "Add",
		script: scripted(callOf("code_rename", lsptest.Object{
			"path": "lib/lib.go", "line": 3, "symbol": "Add", "new_name": "Sum", "final": "Rename Add",
		})),
		result: "lib.Sum(1, 2)",
	},
	"fix a failing test": {
		needs: []string{"gopls"}, files: wrongSum, prompt: "the tests fail, fix it",
		script: scripted(
			callOf("shell_run", lsptest.Object{"command": goTest}),
			callOf("fs_read_file", lsptest.Object{"path": "calc.go"}),
			[]llm.Call{replaceCall("calc.go", "a - b", "a + b", "Add"), llmtest.Call("shell_run", lsptest.Object{"command": goTest})},
		),
		result: "a + b",
	},
	"add a dependency": {
		needs: []string{"npm"}, files: map[string]string{"package.json": "{}\n", "main.js": "console.log(5)\n"},
		prompt: "get the number in main.js from the package five",
		script: func(u *user) [][]llm.Call {
			return [][]llm.Call{
				callOf("shell_run", lsptest.Object{"command": "npm i --no-audit --no-update-notifier " + u.servedPackage(), "network": true}),
				{replaceCall("main.js", "5", "require('five')", "Use five"), llmtest.Call("shell_run", lsptest.Object{"command": "node main.js"})},
			}
		},
		questions: 1, result: "node_modules/five",
	},
	"look up an error": {
		needs: []string{"gopls"}, files: wrongSum, prompt: "look up why this gives -1, and fix it", path: "calc.go", web: true,
		script: func(u *user) [][]llm.Call {
			u.searchable()
			u.env = append(u.env, "PILLION_SEARCH_ALLOW_PRIVATE_NETWORK=true")
			return [][]llm.Call{
				callOf("web_search", lsptest.Object{"query": "go testing gives -1", "read": 3}),
				{replaceCall("calc.go", "a - b", "a + b", "Add")},
			}
		},
		result: "a + b",
	},
	"build a page": {
		needs: []string{"chromium"}, prompt: "build a page with a blue button",
		script: scripted([]llm.Call{
			llmtest.Call("fs_write_file", lsptest.Object{"path": "index.html", "content": buttonPage}),
			llmtest.Call("fs_write_file", lsptest.Object{"path": "style.css", "content": buttonStyle(blue)}),
			llmtest.Call("see_image", lsptest.Object{"path": "index.html", "width": 400}),
		}, nil),
		result: blue,
	},
}

// servedPackage returns the address of an npm package.
func (u *user) servedPackage() string {
	packer := u.other("tar")
	packer.dir = testenv.TempDir(u.t)
	testenv.WriteFiles(u.t, packer.dir, map[string]string{
		"package/package.json": `{"name":"five","version":"1.0.0"}`, "package/index.js": "module.exports = 5\n",
	})
	packer.run("czf", "five.tgz", "package").ok()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(packer.dir, "five.tgz"))
	}))
	u.t.Cleanup(server.Close)
	return server.URL + "/five.tgz"
}

// With -v this prints the table of docs/performance.md. A request beyond the script fails the test.
func TestWhatEverydayTasksCost(t *testing.T) {
	t.Parallel()
	for name, task := range everydayTasks {
		t.Run(name, func(t *testing.T) {
			for _, program := range task.needs {
				testenv.Need(t, program)
			}
			u := newCompilingUser(t, "go", task.files)
			u.needSeal()
			model := u.model(patiently)
			for _, calls := range task.script(u) {
				if calls == nil {
					model.Add(llmtest.Text("Done."))
				} else {
					model.Add(llmtest.Calls(calls...))
				}
			}

			e := u.inEditor()
			args := lsptest.Object{"prompt": task.prompt, "web": task.web}
			if task.path != "" {
				e.Open(task.path)
				args["uri"] = lsptest.URI(e.Abs(task.path))
			}
			if task.selection != "" {
				args["range"] = e.Select(task.path, task.selection)
			}
			job, questions := askAndApprove(e, args)
			wantEqual(t, "the job's error", job.Error, "")
			wantEqual(t, "questions", questions, task.questions)
			wantIn(t, u.run("proposal", "show").ok().stdout, task.result)
			for _, call := range eventsOf[event.ToolEnded](storedEvents(t, e, job.Session)) {
				if call.Failed && call.ExitCode == nil {
					t.Errorf("%+v", call)
				}
			}

			sent := 0
			for _, r := range model.Requests() {
				sent += len(r.Body)
			}
			t.Logf("%d requests, %d bytes, %d questions", len(model.Requests()), sent, questions)
		})
	}
}

// askAndApprove runs a request to its end, and counts the questions that it needed.
func askAndApprove(e *lsptest.Editor, args lsptest.Object) (job lsptest.Job, questions int) {
	id := e.Do("pillion.ask", args)
	approved := map[string]bool{}
	e.Await("the end of the job", func() bool {
		state := e.Status()
		for _, q := range state.Questions {
			if !approved[q.ID] {
				approved[q.ID] = true
				e.Do("pillion.approve", q.ID)
			}
		}
		return state.Jobs[0].State != "running" && state.Jobs[0].State != "waiting"
	})
	return e.Ended(id), len(approved)
}
