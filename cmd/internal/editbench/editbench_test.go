package main

import (
	"os"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// This runs two programs for each task, so it is left to the strict run.
func TestEachTestFailsBeforeAndPassesWithTheSolution(t *testing.T) {
	if os.Getenv("PILLION_TEST_STRICT") == "" {
		t.Skip("PILLION_TEST_STRICT is not set")
	}
	tasks, err := loadTasks()
	if err != nil {
		t.Fatal(err)
	}
	for _, task := range tasks {
		t.Run(task.name, func(t *testing.T) {
			t.Parallel()
			judge := func(files map[string]string) error {
				dir := t.TempDir()
				testenv.WriteFiles(t, dir, files)
				return task.judge(t.Context(), dir)
			}
			if judge(task.files) == nil {
				t.Error("the test passes without an edit")
			}
			if err := judge(task.solved()); err != nil {
				t.Errorf("the solution fails: %v", err)
			}
		})
	}
}

func TestARunCountsWhatWasSolved(t *testing.T) {
	testenv.Need(t, "python3")
	program := testenv.Binary(t)
	edit := llmtest.Call("fs_replace", map[string]string{"path": "grades.py", "old_text": "= 50", "new_text": "= 60", "final": "Done"})
	server := llmtest.New(t, llmtest.Always(llmtest.Calls(edit)))
	home, env := testenv.Environ(t)
	testenv.WriteFiles(t, home, map[string]string{".config/pillion/config.yml": server.Config()})
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}

	var out strings.Builder
	if err := (options{pillion: program, only: "grades.py", timeout: testTimeout}).run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	printed := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"grades.py/empty failed", "grades.py/constant solved", "1 of 4 solved 4 requests 40 tokens in 20 out"} {
		if !strings.Contains(printed, want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
	if got := aider.cost([]byte("Tokens: 812 sent, 90 received.\nTokens: 1.2k sent, 10 received.\n")); got != (cost{2, 2012, 100, 0}) {
		t.Errorf("Aider's cost is read as %v", got)
	}
}
